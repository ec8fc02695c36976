// Runs the engine off the page's thread. It is sent the compiled module, then one job at a time.

import { ask, initSync } from "../../generated/engine";
import type { Job, Progress, Reply, Report } from "./protocol";

const MS_BETWEEN_REPORTS = 100;

let progress: Progress = { done: 0, total: 0, unit: "" };
let reportedAt = 0;
let panic = "";

function report(message: Report): void {
  postMessage(message);
}

// What web/engine/src/host.rs calls.
const host = {
  begin(total: number, unit: string): void {
    progress = { done: 0, total, unit };
  },
  advance(done: number): void {
    progress.done += done;
    if (performance.now() - reportedAt < MS_BETWEEN_REPORTS) return;
    reportedAt = performance.now();
    report({ progress });
  },
  panicked(message: string): void {
    panic = message;
  },
};
Object.assign(globalThis, { host });

onmessage = ({ data }: MessageEvent<WebAssembly.Module | Job>) => {
  try {
    if ("question" in data) {
      reportedAt = performance.now();
      report(JSON.parse(ask(data.question, data.drawing)) as Reply);
    } else {
      initSync({ module: data });
    }
  } catch (error) {
    report({ crash: panic || String(error) });
  }
};
