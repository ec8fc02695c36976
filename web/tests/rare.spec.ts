import { expect, shell, test } from "./lab";

const LONG_SLEEP =
  "lesson=sleep-vs-poll&set=params.job=lognormal(5ms,0.5)&set=params.pause=100ms&runs=1000";

test("a rare failure is measured, replayed and linked to", async ({ lab, page }) => {
  await lab.open(LONG_SLEEP);
  expect(await lab.printed()).not.toContain("at least");
  await page.getByLabel("Method").selectOption("Find rare failures");
  await expect(lab.figure).toHaveAttribute("alt", /^sleeps fails in at least 1 in [\d.]+ billion/);
  await expect(page.getByText("can fail when `sleep job` takes about 100ms or more")).toBeVisible();
  const printed = await lab.printed();
  expect(printed).toBe(shell(await lab.command()));

  await lab.button("Replay a rare failure of sleeps").click();
  const failure = page.getByRole("list", { name: "Steps" }).locator("[aria-current]");
  await expect(failure).toContainText("the job is not done yet");
  const command = await lab.command();
  expect(printed).toContain(`  ${command}\n`);
  expect(await lab.printed()).toBe(shell(command));

  await expect(page).toHaveURL(/with=--pin/);
  await page.reload();
  await expect(failure).toContainText("the job is not done yet");
  await lab.button("Unpin").click();
  expect(await lab.command()).not.toContain("--pin");
});

test("variants and sweeps find rare failures as their commands do", async ({ lab, page }) => {
  for (const view of ["view=variants&variant=busy_ci", "view=sweep&over=params.pause=60ms,100ms"]) {
    await lab.open(`${LONG_SLEEP}&${view}`);
    await page.getByRole("checkbox", { name: "Find rare failures" }).check();
    const command = await lab.command();
    expect(command).toContain("--rare");
    expect(await lab.printed()).toBe(shell(command));
  }
});

test("exact rates are the command line's", async ({ lab }) => {
  await lab.open("lesson=sleep-vs-poll&method=exact");
  expect(await lab.printed()).toBe(shell("flakesim run sleep-vs-poll --exact"));
});

test("a link cannot give a run other flags than pins and settings", async ({ lab, page }) => {
  await lab.open("view=replay&seed=0&with=--trace&with=x.json");
  await expect(page.getByLabel("Error")).toContainText("`--trace` is no `--set` or `--pin`");
});

test("a paragraph of a diagnosis wraps as one, and a diff keeps its lines", async ({ lab }) => {
  await lab.open("lesson=sleep-vs-poll&view=diagnosis&runs=1000");
  const block = (text: string) => lab.view.locator(".prose", { hasText: text });
  await expect(block("The test needs a task's")).toContainText(/too\s+long\./);
  await expect(block("-sleep pause")).toHaveText("-sleep pause");
});
