// Runs the Vitest tests that a file lists, in that order, for `flakesim hunt command` and `scan command`.
// Copy it into the project, and then:
//
//   npx vitest list > order.txt
//   flakesim hunt command --order order.txt --victim 'a.test.ts > cart > is empty' -- node vitest-order.ts {}
//
// It exits with 0 if the last test passed, 1 if it failed, and 2 if it did not run. Vitest keeps each
// file and `describe` together, so each stands where the last of its listed tests does.

import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { type RunnerTask, type RunnerTestFile, TestRunner } from "vitest";

const orderFile = (process.env.FLAKESIM_ORDER ??= process.argv[2]);
const order = readFileSync(orderFile, "utf8").split("\n").filter(Boolean);
const fileOf = (name: string): string => name.split(" > ")[0];

/** Sorts the tests under `task`, skips those that are not listed, and returns its place in the order. */
function arrange(task: RunnerTask, name: string): number {
  let place = order.indexOf(name);
  if (task.type === "suite") {
    const places = new Map(task.tasks.map((it) => [it, arrange(it, `${name} > ${it.name}`)]));
    task.tasks.sort((a, b) => (places.get(a) ?? -1) - (places.get(b) ?? -1));
    task.shuffle = false;
    place = Math.max(-1, ...places.values());
  }
  if (place < 0) task.mode = "skip";
  return place;
}

/** Vitest loads this file again in each worker, for this class. */
export default class OrderedRunner extends TestRunner {
  onBeforeRunFiles(files?: RunnerTestFile[]): void {
    for (const file of files ?? []) arrange(file, file.name);
  }
}

if (import.meta.filename === process.argv[1]) {
  const { BaseSequencer, createVitest } = await import("vitest/node");
  const pathOf = (it: { moduleId: string }): string => relative(".", it.moduleId).replaceAll("\\", "/");
  const placeOf = (it: { moduleId: string }): number => order.map(fileOf).lastIndexOf(pathOf(it));
  class InOrder extends BaseSequencer {
    override async sort<File extends { moduleId: string }>(files: File[]): Promise<File[]> {
      return files.toSorted((a, b) => placeOf(a) - placeOf(b));
    }
  }

  let status = 2;
  try {
    const vitest = await createVitest("test", {
      watch: false,
      cache: false,
      update: "none",
      reporters: ["dot"],
      coverage: { enabled: false },
      retry: 0,
      bail: 0,
      fileParallelism: false,
      runner: import.meta.filename,
      sequence: { sequencer: InOrder, shuffle: false },
    });
    const files = (await vitest.globTestSpecifications()).filter((it) => placeOf(it) >= 0);
    await vitest.standalone();
    for (const module of (await vitest.runTestSpecifications(files)).testModules) {
      for (const test of module.children.allTests()) {
        if (`${pathOf(module)} > ${test.fullName}` === order.at(-1)) {
          status = { passed: 0, failed: 1, skipped: 2, pending: 2 }[test.result().state];
        }
      }
    }
    await vitest.close();
  } catch (error) {
    console.error(error);
  }
  process.exit(status);
}
