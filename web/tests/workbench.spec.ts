import { mkdirSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, shell, test } from "./lab";

const PAIR = `[runner]
order = "shuffle"
[resources]
dirty = false
[tests]
victim = "expect not dirty"
polluter = "write dirty = true"
`;

test("it opens on the rates of sleep-vs-poll, which follow the pause", async ({ lab, page }) => {
  await lab.open();
  expect(await lab.printed()).toBe(shell("flakesim run sleep-vs-poll"));
  await page.getByRole("slider", { name: "pause" }).press("ArrowRight");
  const longer = "flakesim run sleep-vs-poll --set params.pause=5ms";
  expect(await lab.command()).toBe(longer);
  expect(await lab.printed()).toBe(shell(longer));
});

test("each view prints what its command prints", async ({ lab, page }) => {
  await lab.open("lesson=shared-registry&runs=1000");
  await page.getByRole("slider", { name: "retries" }).press("ArrowRight");
  for (const tab of await page.getByRole("tab").all()) {
    await tab.click();
    expect(await lab.printed()).toBe(shell(await lab.command()));
  }
});

test("a figure and its data download as the command line writes them", async ({ lab }, {
  outputDir,
}) => {
  await lab.open("lesson=env-race");
  mkdirSync(outputDir, { recursive: true });
  const svg = await lab.download("Download SVG");
  const width = /width="(\d+)"/.exec(svg)?.[1] ?? "";
  const plot = `flakesim run env-race --plot f.svg --size ${width} &>/dev/null`;
  expect(svg).toBe(shell(`${plot}; cat f.svg`, outputDir));
  expect(await lab.download("Download CSV")).toBe(shell("cat f.csv", outputDir));
  expect(await lab.download("Download JSON")).toBe(shell("flakesim run env-race --json"));
  expect(await lab.download("Save")).toBe(shell("flakesim show env-race"));
});

test("the editor colours steps, completes them and marks an error in place", async ({
  lab,
  page,
}) => {
  await lab.open();
  await lab.write(`title = "😀 é"\n${PAIR}third = 'expect dirti'`);
  await expect(page.locator(".cm-lintRange-error")).toHaveText("dirti");
  await expect(lab.button(/^Line 9: .*dirty/s)).toBeVisible();
  await expect(page.locator(".code-step")).toHaveText(["expect", "write", "expect"]);

  const first = page.getByRole("listbox").getByRole("option").first();
  for (const [text, typed, offered] of [
    [`${PAIR}third = '''\n`, "spa", "spawn"],
    [`${PAIR}third = 'expect `, "dir", "dirty"],
    ["[runner]\n", "thr", "threads"],
    ['[runner]\norder = "', "shu", "shuffle"],
    ["[variants.v]\nresources.r = { ", "sco", "scope"],
  ] as const) {
    await lab.write(text);
    await page.keyboard.type(typed);
    await expect(first).toContainText(offered);
    await page.keyboard.press("Escape");
  }
});

test("stepping moves the line, the resources and the timeline together", async ({ lab, page }) => {
  await lab.open("view=replay");
  await lab.write(PAIR);
  const [line, resources] = [
    page.locator(".this-step"),
    page.getByLabel("Resources after this step"),
  ];
  await expect(line).toContainText("expect not dirty");
  await expect(resources).toContainText("dirty = true");
  const atFailure = await lab.figure.getAttribute("src");

  await lab.button("First step").click();
  await expect(resources).toContainText("dirty = false");
  await expect(line).toHaveCount(0);
  await lab.button("Step forward").click();
  await expect(line).toContainText("write dirty = true");
  await expect(resources).toContainText("dirty = truejust written");
  expect(await lab.figure.getAttribute("src")).not.toBe(atFailure);
  await lab.button("Step back").click();
  await expect(resources).toContainText("dirty = false");
});

test("reordering by button, by drag and by tick shows who fails", async ({ lab, page }) => {
  await lab.open("view=order");
  await lab.write(PAIR);
  const rows = page.getByRole("list", { name: "Tests, in the order to run" }).getByRole("listitem");
  await expect(rows).toHaveText([/victim\s*passed/, /polluter\s*passed/]);
  await lab.button("Move victim down").press("Enter");
  await expect(rows).toHaveText([/polluter\s*passed/, /victim\s*failed/]);
  await expect(lab.button("Move victim down")).toBeFocused();
  await rows.last().dragTo(rows.first());
  await expect(rows).toHaveText([/victim\s*passed/, /polluter\s*passed/]);
  await page.getByRole("checkbox", { name: "victim" }).uncheck();
  await expect(rows).toHaveText([/polluter\s*passed/, /victim$/]);
});

test("a cure is applied with one click, and undone with another", async ({ lab }, {
  outputDir,
}) => {
  const changes = "--set params.pause=3ms --runs 2000";
  await lab.open("lesson=sleep-vs-poll&view=diagnosis&set=params.pause=3ms&runs=2000");
  await lab.button("Apply the cure").click();
  await expect(lab.button("Undo")).toBeVisible();
  mkdirSync(outputDir, { recursive: true });
  const fix = `flakesim fix sleep-vs-poll ${changes} --out cured.toml &>/dev/null; cat cured.toml`;
  expect(await lab.download("Save")).toBe(shell(fix, outputDir));

  await lab.tab("Rates");
  await lab.button("Undo").click();
  expect(await lab.command()).toBe(`flakesim run sleep-vs-poll ${changes}`);
});

test("a link and a reload show the same thing", async ({ lab, page, browser }) => {
  await lab.open("lesson=env-race");
  await lab.write(`# ünïcode & more\n${PAIR}`);
  await page.getByRole("slider", { name: "threads" }).press("End");
  await lab.tab("One run");
  await lab.button("Last step").click();
  await expect(page).toHaveURL(/v=1.*step=\d/);
  const figure = (await lab.figure.getAttribute("src")) ?? "";
  await lab.button("Share").click();
  const link = await page.getByLabel("Link", { exact: true }).inputValue();

  await page.reload();
  await expect(lab.figure).toHaveAttribute("src", figure);
  const stranger = await browser.newPage();
  await stranger.goto(link);
  await expect(stranger.locator(".view img")).toHaveAttribute("src", figure);
  await expect(stranger.getByLabel("Scenario", { exact: true })).toContainText("ünïcode & more");
  await stranger.close();
});

test("an embedded figure follows its slider, even in a sandbox", async ({ lab, page }, {
  outputDir,
}) => {
  await lab.open();
  await lab.button("Share").click();
  const html = await page.getByLabel("HTML to embed").inputValue();
  mkdirSync(outputDir, { recursive: true });
  writeFileSync(
    `${outputDir}/docs.html`,
    html.replace("<iframe", '<iframe sandbox="allow-scripts"'),
  );
  await page.goto(pathToFileURL(`${outputDir}/docs.html`).href);
  const frame = page.frameLocator("iframe");
  await expect(frame.getByRole("img")).toHaveAttribute("alt", /^sleeps fails in 5\d/);
  await frame.getByRole("slider", { name: "pause" }).press("Home");
  await expect(frame.getByRole("img")).toHaveAttribute("alt", /^sleeps (always )?fails(?! in 5)/);
  await expect(frame.getByRole("textbox")).toHaveCount(0);
});
