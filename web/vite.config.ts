import { readFileSync } from "node:fs";
import { constants, zstdCompressSync } from "node:zlib";
import { defineConfig, type Plugin } from "vite";
import { viteSingleFile } from "vite-plugin-singlefile";

const LICENCES = "licences.md";

/** `import packed from "./file?packed"` gives the file as base64 of its zstd, a fifth smaller than gzip. */
const packed: Plugin = {
  name: "packed",
  enforce: "pre",
  load(id) {
    if (!id.endsWith("?packed")) return null;
    const params = { [constants.ZSTD_c_compressionLevel]: 19 };
    const bytes = zstdCompressSync(readFileSync(id.replace("?packed", "")), { params });
    return `export default "${bytes.toString("base64")}"`;
  },
};

/** The page travels alone, so it carries the notices of the packages and fonts in it. */
const notices: Plugin = {
  name: "notices",
  enforce: "post",
  generateBundle: {
    order: "post",
    handler(_, bundle) {
      const [page, licences] = [bundle["index.html"], bundle[LICENCES]];
      if (page?.type !== "asset" || licences?.type !== "asset")
        this.error("no page or no licences");
      const fonts = ["inter", "jetbrains-mono"].map((font) =>
        readFileSync(`node_modules/@fontsource-variable/${font}/LICENSE`, "utf8"),
      );
      const text = [String(licences.source), ...fonts].join("\n").replaceAll(/--+/g, "-");
      page.source = `${String(page.source)}<!--\n${text}-->\n`;
    },
  },
};

export default defineConfig({
  plugins: [packed, viteSingleFile(), notices],
  build: { license: { fileName: LICENCES }, reportCompressedSize: false, modulePreload: false },
});
