// Prints a line of JSON for each test that ran, in order, and for each unhandled error.

import type { Reporter, SerializedError, TestCase, TestModule } from "vitest/node";

function names(task: TestCase | TestCase["parent"]): string[] {
  return task.type === "module" ? [task.relativeModuleId] : [...names(task.parent), task.name];
}

export default class JsonLines implements Reporter {
  onTestCaseResult(test: TestCase): void {
    const { state, errors = [] } = test.result();
    if (state === "skipped") return;
    const kinds = errors.map((error) => error.name);
    console.log(JSON.stringify({ name: names(test).join("::"), state, kinds }));
  }

  onTestRunEnd(_: readonly TestModule[], unhandled: readonly SerializedError[]): void {
    for (const error of unhandled) console.log(JSON.stringify({ unhandled: error.message }));
  }
}
