// Drives the page as its user does. Every test also fails on a console error or a request.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { test as base, expect, type Locator, type Page } from "@playwright/test";

const ROOT = resolve(import.meta.dirname, "../..");
const BINARY = resolve(ROOT, process.env.FLAKESIM ?? "target/debug/flakesim");
export const BUILT = pathToFileURL(resolve(ROOT, "web/dist/index.html")).href;
export const COMMITTED = pathToFileURL(resolve(ROOT, "reports/lab.html")).href;

/** What a shell prints for a `flakesim` command, whatever its exit status. */
export function shell(command: string, cwd = ROOT): string {
  const script = `flakesim() { "$0" "$@"; }; ${command} 2>/dev/null || true`;
  return execFileSync("bash", ["-c", script, BINARY], { cwd, encoding: "utf8" });
}

export function lessons(): string[] {
  const { scenarios } = JSON.parse(shell("flakesim list --json")) as {
    scenarios: { name: string }[];
  };
  return scenarios.map(({ name }) => name);
}

export class Lab {
  readonly editor: Locator;
  readonly view: Locator;
  readonly figure: Locator;

  constructor(readonly page: Page) {
    this.editor = page.getByRole("textbox", { name: "Scenario" });
    this.view = page.locator(".view");
    this.figure = this.view.locator(".answer:not(.stale) img");
  }

  /** Loads the page afresh. */
  async open(fragment = "", address = BUILT): Promise<void> {
    await this.page.goto("about:blank");
    await this.page.goto(`${address}#${fragment}`);
    await expect(this.page.getByRole("main")).toBeVisible();
  }

  /** Follows a link within the open page. */
  async follow(fragment: string): Promise<void> {
    const screen = await this.page.locator("main > div").first().elementHandle();
    await this.page.evaluate((fragment) => (location.hash = fragment), fragment);
    await screen.waitForElementState("hidden");
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  async tab(name: string): Promise<void> {
    await this.page.getByRole("tab", { name }).click();
  }

  /** Replaces all of the editor's text. */
  async write(text: string): Promise<void> {
    await this.editor.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  /** The text of the view's current result, once there is one. */
  async printed(): Promise<string> {
    const lines = this.view.locator(".answer:not(.stale) [aria-label=Result] > div");
    await lines.first().waitFor({ state: "attached" });
    return (await lines.allTextContents()).join("\n") + "\n";
  }

  async command(): Promise<string> {
    return this.view.locator(".answer:not(.stale)").getByLabel("Command").inputValue();
  }

  /** The file that a button saves. */
  async download(name: string): Promise<string> {
    const [file] = await Promise.all([
      this.page.waitForEvent("download"),
      this.button(name).click(),
    ]);
    return readFileSync(await file.path(), "utf8");
  }

  async upload(name: string, buffer: Buffer): Promise<void> {
    await this.button("Lessons and files").click();
    await this.page
      .getByLabel("Open a file")
      .setInputFiles({ name, mimeType: "text/plain", buffer });
  }

  async settled(): Promise<void> {
    await expect(this.page.locator("[aria-busy=true]")).toHaveCount(0);
  }
}

export const test = base.extend<{ lab: Lab }>({
  lab: async ({ page, context }, run) => {
    const faults: string[] = [];
    context.on("console", (message) => {
      if (["error", "warning"].includes(message.type())) faults.push(message.text());
    });
    context.on("weberror", (error) => faults.push(error.error().message));
    context.on("request", (request) => {
      const isOwn = request.isNavigationRequest() || /^(data|blob):/.test(request.url());
      if (!isOwn) faults.push(`request for ${request.url()}`);
    });
    await run(new Lab(page));
    expect(faults).toEqual([]);
  },
});
export { expect };
