import { gzipSync } from "node:zlib";
import { expect, test } from "./lab";

const MINE = 'tests.mine = "expect chance(50%)"';

function packed(text: string): string {
  return gzipSync(text).toString("base64url");
}

test("names from a link stay text in every view", async ({ lab, page }) => {
  const name = "<img src=x onerror=alert(1)></svg><b>";
  const text = `title = "${name}"\nabout = "${name}\\u001b[31m"\nparams.p = 1\nvariants."${name}".params.p = 2
[tests]\n"${name}" = 'expect chance(50%) "${name}"'`;
  await lab.open(new URLSearchParams({ name, text: packed(text), runs: "100" }).toString());
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(name);
  for (const tab of await page.getByRole("tab").all()) {
    await tab.click();
    expect(await lab.printed()).toContain(name);
    await expect(page.locator("b, img[src=x]")).toHaveCount(0);
    for (const image of await lab.figure.all()) {
      await image.evaluate((image: HTMLImageElement) => image.decode());
    }
  }
});

test("a broken link says why, and leaves the text alone", async ({ lab, page }) => {
  await lab.open();
  await lab.write(MINE);
  for (const [fragment, reason] of [
    ["lesson=nope", "no lesson called “nope”"],
    [`text=${packed(MINE).slice(0, -6)}`, "cut short"],
    ["text=%%%", "damaged"],
    [`text=${packed(" ".repeat(50e6))}`, "up to 1 MB"],
    ["v=2&lesson=env-race", "newer version"],
    ["runs=many", "“runs” is not valid"],
    ["leson=env-race", "unknown part"],
  ] as const) {
    await page.evaluate((fragment) => (location.hash = fragment), fragment);
    await expect(page.getByRole("alert")).toContainText(reason);
    await expect(lab.editor).toHaveText(MINE);
  }
  await lab.open("lesson=nope");
  await expect(page.getByRole("alert")).toContainText("could not be opened");
  await expect(lab.figure).toBeVisible();
});

test("a link that is opened over unsaved work loses none of it", async ({ lab, page }) => {
  await lab.open();
  await lab.write(MINE);
  await lab.follow(`name=sleep-vs-poll.toml&text=${packed('tests.theirs = "work 1ms"')}`);
  await lab.write('tests.other = "work 2ms"');
  await lab.button("Go back to them").click();
  await expect(lab.editor).toHaveText(MINE);

  await lab.open("lesson=env-race");
  await lab.button("Lessons and files").click();
  const drafts = page.getByRole("button", { name: /^sleep-vs-poll.toml edited/ });
  await expect(drafts).toHaveCount(2);
  await drafts.last().click();
  await expect(lab.editor).toHaveText(MINE);
});

test("after a syntax error the old result is marked, and cannot be taken away", async ({ lab }) => {
  await lab.open();
  await expect(lab.figure).toBeVisible();
  await lab.write("[tests");
  await expect(lab.view.getByLabel("Error")).toContainText("sleep-vs-poll.toml:1:");
  await expect(lab.view).toContainText("out of date");
  await expect(lab.figure).toHaveCount(0);
  await expect(lab.view.locator("[aria-label='Download SVG']")).toBeDisabled();
  await lab.editor.press("ControlOrMeta+z");
  await expect(lab.figure).toBeVisible();
});

test("an endless loop ends with its place", async ({ lab }) => {
  await lab.open();
  await lab.write('resources.n = 0\ntests.spins = "while true { write n += 1 }"');
  await expect(lab.view.getByLabel("Error")).toContainText(/limit of \d+ steps.*toml:2:/s, {
    timeout: 100_000,
  });
});

test("long work shows progress, lets the user type, and stops", async ({ lab, page }) => {
  await lab.open("lesson=env-race&runs=10000000000");
  await expect(lab.view).toContainText(/[1-9][\d,]* of 10,000,000,000 runs/);
  await lab.write(MINE);
  await expect(lab.editor).toHaveText(MINE);
  await lab.button("Stop").click();
  await expect(lab.view).toContainText("Stopped.");
  // The one that is left checks the text.
  await expect.poll(() => page.workers().length).toBe(1);
  await page.getByRole("combobox", { name: "Runs" }).selectOption("1000");
  expect(await lab.printed()).toContain("mine");
});

test("a crash of the engine is reported, and the next try works", async ({ lab, page }) => {
  await lab.open();
  await expect(lab.figure).toBeVisible();
  for (const worker of page.workers()) {
    await worker
      .evaluate("host.advance = () => { throw new WebAssembly.RuntimeError('trap') }; 0")
      .catch(() => undefined);
  }
  await lab.write(MINE);
  await expect(lab.view).toContainText(/The engine crashed.*trap/);
  await expect(lab.editor).toHaveText(MINE);
  await lab.button("Try again").click();
  expect(await lab.printed()).toContain("mine");
});

test("a huge file or paste is refused, and pasted text is kept", async ({ lab, page }) => {
  await lab.open();
  await lab.upload("huge.toml", Buffer.alloc(20e6, "#\n"));
  await expect(page.getByRole("alert")).toContainText("huge.toml is too large");
  await lab.button("Close").click();

  const text = `${MINE}\n${`# ${"x".repeat(97)}\n`.repeat(11_000)}`;
  await lab.editor.press("ControlOrMeta+a");
  await lab.editor.evaluate((editor, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, text);
  await expect(lab.view).toContainText("up to 1 MB");
  expect(await lab.download("Save")).toBe(text);
});

test("a file from Windows gives the result of a clean one", async ({ lab }) => {
  const text = `# é\n${MINE}\n`;
  const windows = `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const printed = new Set<string>();
  for (const file of [Buffer.from(text), Buffer.from(windows), Buffer.from(windows, "utf16le")]) {
    await lab.open("lesson=shared-registry");
    await lab.upload("mine.toml", file);
    await expect(lab.editor).toContainText("# é");
    printed.add(await lab.printed());
  }
  expect(printed.size).toBe(1);
});

test("without storage the page works, and warns that it cannot save", async ({ lab, page }) => {
  await page.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await lab.open();
  await lab.write(MINE);
  await expect(page.getByRole("alert")).toContainText("Save it to a file");
  await lab.follow("lesson=env-race");
  await lab.button("Go back to them").click();
  await expect(lab.editor).toHaveText(MINE);
});
