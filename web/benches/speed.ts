// The page's runs per CPU-second against the command line's, on the workloads of `cargo bench --bench
// peers`. Run `node benches/speed.ts` in web/, after `web/build` and `cargo build --release`.

import { execSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { chromium } from "@playwright/test";

const ROOT = resolve(import.meta.dirname, "../..");
const BINARY = resolve(ROOT, process.env.FLAKESIM ?? "target/release/flakesim");
const WORKLOADS = { sleep: 12_000_000, order: 1_000_000, parallel: 600_000 };
/** The two take turns this often and the best of each counts, as noise only ever slows one. */
const ROUNDS = 3;

const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim();
const browser = await chromium.launch({ executablePath });
const session = await browser.newBrowserCDPSession();
const page = await browser.newPage();
await page.goto(pathToFileURL(resolve(ROOT, "web/dist/index.html")).href);
await page.locator(".view img").waitFor();

/** The CPU-seconds of the page's live workers, from Linux's `/proc`. */
async function workerSeconds(): Promise<Map<string, number>> {
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const seconds = new Map<string, number>();
  for (const { id } of processInfo.filter(({ type }) => type === "renderer")) {
    for (const thread of readdirSync(`/proc/${id}/task`)) {
      const read = (file: string) => readFileSync(`/proc/${id}/task/${thread}/${file}`, "utf8");
      if (read("comm").startsWith("DedicatedWorker"))
        seconds.set(thread, parseInt(read("schedstat")) / 1e9);
    }
  }
  return seconds;
}

async function inPage(file: string, runs: number): Promise<number> {
  const text = gzipSync(readFileSync(file)).toString("base64url");
  const before = await workerSeconds();
  await page.evaluate((hash) => (location.hash = hash), `runs=${runs}&text=${text}`);
  await page.locator(`.view img[alt*="${runs.toLocaleString("en")} runs"]`).waitFor({ timeout: 0 });
  const after = [...(await workerSeconds())];
  return after.reduce((sum, [thread, seconds]) => sum + seconds - (before.get(thread) ?? 0), 0);
}

function native(file: string, runs: number): number {
  const run = `"${BINARY}" run "${file}" --runs ${runs} --jobs 1 &>/dev/null`;
  const times = execSync(`TIMEFORMAT='%U %S'; { time ${run}; } 2>&1`, { shell: "bash" });
  return String(times)
    .split(" ")
    .reduce((sum, seconds) => sum + Number(seconds), 0);
}

const rows = Object.entries(WORKLOADS).map(([workload, runs]) => ({
  workload,
  runs,
  page: Infinity,
  native: Infinity,
}));
for (let round = 0; round < ROUNDS; round++) {
  for (const row of rows) {
    const file = resolve(ROOT, `benches/simulators/workloads/${row.workload}.toml`);
    row.page = Math.min(row.page, await inPage(file, row.runs));
    row.native = Math.min(row.native, native(file, row.runs));
  }
}
console.table(rows.map((row) => ({ ...row, ratio: (row.page / row.native).toFixed(2) })));
await browser.close();
