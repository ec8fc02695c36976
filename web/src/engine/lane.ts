import { decompress } from "fzstd";
import packed from "../../generated/engine_bg.wasm?packed";
import { fromBase64 } from "../state/packing";
import type { Catalogue, Job, Reply, Report } from "./protocol";
import EngineWorker from "./worker?worker&inline";

/** A job that is no longer wanted may run this long, which spares starting a new worker. */
const GRACE_MS = 250;

let engine: WebAssembly.Module | undefined;

/** Compiles the engine, once for all workers, and asks it what it holds. */
export async function startEngine(): Promise<Catalogue> {
  engine = await WebAssembly.compile(decompress(fromBase64(packed)) as Uint8Array<ArrayBuffer>);
  const reply = await new Promise<Report>((resolve) => {
    const lane = new Lane((_, report) => {
      lane.stop();
      resolve(report);
    });
    lane.ask({ question: '{"ask":"catalogue"}', drawing: '{"width":0,"dark":false}' });
  });
  if ("answer" in reply) return (reply as Extract<Reply<Catalogue>, { answer: object }>).answer;
  throw new Error(JSON.stringify(reply));
}

/** A worker that does the latest job that it was given, and drops those before it. */
export class Lane {
  private worker?: Worker;
  private running?: Job;
  private waiting?: Job;
  private startedAt = 0;
  private timer?: number;

  constructor(private readonly hear: (job: Job, report: Report) => void) {}

  ask(job: Job): void {
    clearTimeout(this.timer);
    if (!this.running) {
      this.start(job);
      return;
    }
    this.waiting = job;
    // The same question in another size needs the answer that is on its way.
    if (job.question === this.running.question) return;
    const replace = () => {
      this.stop();
      this.start(job);
    };
    this.timer = window.setTimeout(replace, this.startedAt + GRACE_MS - performance.now());
  }

  /** Ends all work at once. The next job gets a new worker. */
  stop(): void {
    clearTimeout(this.timer);
    this.worker?.terminate();
    this.worker = this.running = this.waiting = undefined;
  }

  private start(job: Job): void {
    this.worker ??= this.spawn();
    this.running = job;
    this.startedAt = performance.now();
    this.worker.postMessage(job);
  }

  private spawn(): Worker {
    const worker = new EngineWorker();
    const receive = (report: Report) => {
      if (worker === this.worker) this.receive(report);
    };
    worker.onmessage = ({ data }: MessageEvent<Report>) => receive(data);
    worker.onerror = ({ message }) => receive({ crash: message || "the worker did not start" });
    worker.postMessage(engine);
    return worker;
  }

  private receive(report: Report): void {
    const { running, waiting } = this;
    if (!running) return;
    if (!("progress" in report)) {
      // A module that trapped may have left its memory in any state.
      if ("crash" in report) this.stop();
      clearTimeout(this.timer);
      this.running = this.waiting = undefined;
      if (waiting) this.start(waiting);
    }
    this.hear(running, report);
  }
}
