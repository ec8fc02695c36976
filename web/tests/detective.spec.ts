import { mkdirSync } from "node:fs";
import { expect, shell, test } from "./lab";

test("halving by hand finds the polluter, with the source hidden until then", async ({
  lab,
  page,
}) => {
  await lab.open("mode=detective&case=3");
  const runs = page.getByRole("log").locator(".probe");
  const ticked = page.locator(".order li:not(.left-out) code");
  await expect(ticked.first()).toBeVisible();
  let count = 0;
  while ((await ticked.count()) > 2) {
    const victim = await page.locator(".order li:has(.badge) code").textContent();
    const all = await ticked.allTextContents();
    const before = all.slice(0, all.indexOf(victim ?? ""));
    await lab.button("First half").click();
    const tried = await ticked.allTextContents();
    await lab.button(/^Run \d+ tests?$/).click();
    await expect(runs).toHaveCount(++count);
    if ((await runs.last().locator(".badge").first().textContent())?.includes("failed")) continue;
    for (const name of before) {
      await page
        .locator(".order")
        .getByRole("checkbox", { name, exact: true })
        .setChecked(!tried.includes(name));
    }
  }
  await expect(page.getByRole("main")).not.toContainText("expect");

  const name = (await ticked.first().textContent()) ?? "";
  await page.locator(".tick").getByRole("checkbox", { name, exact: true }).check();
  await lab.button("Accuse").click();
  await expect(page.getByRole("heading", { name: "Case closed" })).toBeVisible();
  await expect(page).toHaveURL(/accused=/);
  await page.reload();
  await expect(page.getByRole("row", { name: /^you/ }).getByRole("cell").first()).toHaveText(
    String(count),
  );
  await expect(page.getByLabel("Source")).toContainText("expect");
});

test("at every level the verdict agrees with the generator's answer", async ({ lab, page }, {
  outputDir,
}) => {
  mkdirSync(outputDir, { recursive: true });
  await lab.open("mode=detective");
  const levels = page.getByRole("combobox", { name: "Level" }).getByRole("option");
  for (const kind of await levels.evaluateAll((all: HTMLOptionElement[]) =>
    all.map((it) => it.value),
  )) {
    const generate = `flakesim generate --tests 12 --groups 0 --kinds ${kind} --flakes 1 --seed 1 --out ${kind}.toml`;
    const { flakes } = JSON.parse(
      shell(`${generate} 2>/dev/null; cat ${kind}.answer.json`, outputDir),
    ) as {
      flakes: [{ victim: string; culprits: string[][] }];
    };
    const [{ victim, culprits }] = flakes;
    const right = culprits[0] ?? [];
    await lab.follow(`mode=detective&kind=${kind}&accused=${right.join()}`);
    await expect(page.getByRole("heading", { name: "Case closed" }), kind).toBeVisible();
    await lab.follow(`mode=detective&kind=${kind}&accused=${[...right, victim].join()}`);
    await expect(page.getByRole("heading", { name: "Not the culprit" }), kind).toBeVisible();
  }
});
