import { statSync } from "node:fs";
import { COMMITTED, expect, lessons, shell, test } from "./lab";

const STALE = "reports/lab.html differs from the command line; run web/build";

test("the committed page gives the command line's results for every lesson", async ({ lab }) => {
  const names = lessons();
  test.setTimeout(names.length * 60_000);
  expect(statSync(new URL(COMMITTED)).size).toBeLessThanOrEqual(4e6);
  await lab.open("", COMMITTED);
  for (const name of names) {
    await lab.follow(`lesson=${name}`);
    expect(await lab.download("Save"), STALE).toBe(shell(`flakesim show ${name}`));
    expect(await lab.printed(), STALE).toBe(shell(`flakesim run ${name}`));
    expect(await lab.download("Download JSON"), STALE).toBe(shell(`flakesim run ${name} --json`));
    for (const tab of ["One run", "Graph", "Diagnosis", "Variants"]) {
      await lab.tab(tab);
      expect(await lab.printed(), STALE).toBe(shell(await lab.command()));
    }
  }
});
