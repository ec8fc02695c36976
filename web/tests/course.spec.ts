import { expect, type Lab, lessons, test } from "./lab";

async function predict(lab: Lab): Promise<void> {
  await lab.page.getByRole("radio", { name: "40 to 60%" }).check();
  await lab.button("Run it").click();
}

test("every exercise fails as it is set, and is solved by its answer", async ({ lab, page }) => {
  const names = lessons();
  test.setTimeout(names.length * 60_000);
  await lab.open("mode=course");
  await page.getByRole("link", { name: "Start", exact: true }).click();
  const verdict = page.locator(".answer:not(.stale) .verdict");
  for (const name of names) {
    await expect(page.locator(".file")).toHaveText(`${name}.toml`);
    await predict(lab);
    await lab.button("Judge my fix").click();
    await expect.soft(verdict, name).toContainText("Not yet");
    await lab.button("Show the answer").click();
    await lab.button("Put it in the editor").click();
    await lab.button("Judge my fix").click();
    await expect(verdict, name).toContainText("Solved");
    await page.getByRole("link", { name: /Next exercise|Back to the course/ }).click();
  }
  await expect(page.getByRole("main")).toContainText(`${names.length} of ${names.length} solved`);
});

test("hints come one at a time, and work survives a reload until it is reset", async ({
  lab,
  page,
}) => {
  await lab.open("mode=course&lesson=shared-registry");
  await page.getByRole("checkbox", { name: "first_registration" }).check();
  await predict(lab);
  await expect(page.getByText("As you said")).toHaveCount(2);
  const original = await lab.download("Save");
  expect(original).not.toMatch(/about|hints|claims|variants|scope/);

  const hints = page.getByRole("list", { name: "Hints" }).getByRole("listitem");
  await expect(hints).toHaveCount(0);
  await lab.button(/^Hint/).click();
  await expect(hints).toHaveCount(1);

  await lab.write(original.replace('"shuffle"', '"declared"'));
  await lab.button("Judge my fix").click();
  await expect(page.locator(".verdict")).toContainText("Not yet");
  await lab.write(original.replace("registry = 0", 'registry = { initial = 0, scope = "test" }'));
  await expect(page.locator(".stale .verdict")).toHaveCount(1);
  await lab.button("Judge my fix").click();
  await expect(page.getByRole("link", { name: "Next exercise" })).toBeVisible();

  await page.reload();
  await expect(lab.editor).toContainText('scope = "test"');
  await expect(hints).toHaveCount(1);
  await lab.follow("mode=course");
  await expect(page.getByRole("main")).toContainText(/(?<!\d)1 of \d+ solved/);
  page.once("dialog", (dialog) => void dialog.accept());
  await lab.button("Reset the course").click();
  await expect(page.getByRole("main")).toContainText(/(?<!\d)0 of \d+ solved/);
  await lab.follow("mode=course&lesson=shared-registry");
  expect(await lab.download("Save")).toBe(original);
});
