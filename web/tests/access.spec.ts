import AxeBuilder from "@axe-core/playwright";
import { expect, type Lab, test } from "./lab";

/** A fragment, and the buttons to press there. */
const SCREENS: [string, ...(string | RegExp)[]][] = [
  ["lesson=sleep-vs-poll&set=params.pause=5ms&runs=1000"],
  [
    "lesson=sleep-vs-poll&set=params.job=lognormal(5ms,0.5)&set=params.pause=100ms&method=rare",
    "Replay a rare failure of sleeps",
  ],
  ["lesson=env-race&view=replay"],
  ["lesson=fake-clock&view=order"],
  ["lesson=shared-registry&view=diagnosis"],
  ["lesson=sleep-vs-poll&view=sweep&runs=100"],
  ["lesson=env-race&set=runner.threads=many"],
  ["lesson=fake-clock", "Lessons and files"],
  ["lesson=fake-clock", "Share"],
  ["mode=embed"],
  ["mode=course"],
  ["mode=course&lesson=shared-registry", /^Hint/, "Judge my fix", "Show the answer"],
  ["mode=course&lesson=fake-clock"],
  ["mode=detective", /^Run \d+ tests/],
  ["mode=detective&accused="],
];

async function check(lab: Lab, label: string): Promise<void> {
  await lab.page.waitForTimeout(300);
  await lab.settled();
  const { violations } = await new AxeBuilder({ page: lab.page }).setLegacyMode().analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const found = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  expect.soft(found, label).toEqual([]);
  const overflow = await lab.page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect.soft(overflow, label).toBeLessThanOrEqual(0);
}

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 390],
] as const) {
  test(`no screen has a serious finding or overflows, ${colorScheme} at ${width} px`, async ({
    lab,
    page,
  }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await lab.open("mode=course&lesson=shared-registry");
    await page.getByRole("radio").first().check();
    await lab.button("Run it").click();
    for (const [fragment, ...buttons] of SCREENS) {
      await lab.follow(fragment);
      for (const name of buttons) await lab.button(name).click();
      await check(lab, fragment);
      await page.keyboard.press("Escape");
    }
  });
}

test("the keyboard moves through the tabs, and out of the editor", async ({ lab, page }) => {
  await lab.open();
  await page.getByRole("tab", { name: "Rates" }).press("ArrowRight");
  await expect(page.getByRole("tab", { name: "One run", selected: true })).toBeFocused();
  await lab.editor.press("Shift+Tab");
  await expect(lab.button("Save")).toBeFocused();
});
