// Sleeping, waiting and background tasks. Durations are in milliseconds.
//
// A task runs until it sleeps or has to wait. An `await` that need not wait lets nobody else in.

import { AsyncLocalStorage } from "node:async_hooks";

/** `setTimeout` fires at once if it is given more than this. */
const LONGEST_TIMER = 2 ** 31 - 1;

const cancellation = new AsyncLocalStorage<AbortSignal>();
const waiting = new Set<() => void>();
const due: (() => void)[] = [];

/** Resumes tasks one at a time, each once the last has stopped, and all before the next timer. */
function schedule(resume: () => void): void {
  const takeTurn = (): void =>
    queueMicrotask(() =>
      process.nextTick(() => {
        due.shift()?.();
        if (due.length > 0) takeTurn();
      }),
    );
  if (due.push(resume) === 1) takeTurn();
}

/** Calls `action` after `duration`, unless the function that it returns is called first. */
function after(duration: number, action: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  const arm = (left: number): void => {
    const next = left > LONGEST_TIMER ? () => arm(left - LONGEST_TIMER) : action;
    timer = setTimeout(next, Math.min(left, LONGEST_TIMER));
  };
  if (duration < Infinity) arm(duration);
  return () => clearTimeout(timer);
}

/** Stops until the `wake` that `arm` is given is called. Throws if the task is cancelled. */
async function pause(arm: (wake: () => void) => () => void): Promise<void> {
  const signal = cancellation.getStore();
  const { promise, resolve } = Promise.withResolvers<void>();
  const wake = (): void => schedule(resolve);
  const disarm = arm(wake);
  signal?.addEventListener("abort", wake);
  await promise;
  signal?.removeEventListener("abort", wake);
  disarm();
  signal?.throwIfAborted();
}

export function sleep(duration: number): Promise<void> {
  return pause((wake) => after(duration, wake));
}

/** Has everyone in `until` look again. */
export function changed(): void {
  for (const wake of waiting) wake();
  waiting.clear();
}

export interface Patience {
  /** Polls at this interval, instead of looking after each `changed()`. */
  every?: number;
  timeout?: number;
}

/** Tells whether `ready` held in time. */
export async function until(ready: () => boolean, patience: Patience = {}): Promise<boolean> {
  const { every, timeout = Infinity } = patience;
  let late = false;
  let resume = (): void => {};
  const stopTimer = after(timeout, () => {
    late = true;
    resume();
  });
  try {
    while (!ready()) {
      if (late) return false;
      await pause((wake) => {
        resume = wake;
        if (every !== undefined) return after(every, wake);
        waiting.add(wake);
        return () => waiting.delete(wake);
      });
    }
    return true;
  } finally {
    stopTimer();
  }
}

/** The background tasks of one test. */
export class Tasks {
  readonly #live = new Set<AbortController>();
  readonly #failures: unknown[] = [];
  #finished = false;

  /** Starts `task` once its parent stops. */
  spawn<Copies extends unknown[]>(task: (...copies: Copies) => unknown, ...copies: Copies): void {
    const controller = new AbortController();
    this.#live.add(controller);
    void cancellation.run(controller.signal, async () => {
      try {
        await new Promise<void>(schedule);
        controller.signal.throwIfAborted();
        await task(...copies);
      } catch (failure) {
        if (controller.signal.aborted) return;
        // With no test left to fail, it is an unhandled rejection.
        if (this.#finished) throw failure;
        this.#failures.push(failure);
      } finally {
        this.#live.delete(controller);
        changed();
      }
    });
  }

  async join(): Promise<void> {
    await until(() => this.#live.size === 0);
  }

  async cancel(): Promise<void> {
    for (const controller of this.#live) controller.abort();
    await this.join();
  }

  /** Lets the tasks that are due run, and fails the test if any of its tasks has failed. */
  async finish({ forbidLeaks = false } = {}): Promise<void> {
    do await new Promise<void>(schedule);
    while (due.length > 0);
    this.#finished = true;
    if (this.#failures.length > 0) throw this.#failures[0];
    if (forbidLeaks && this.#live.size > 0) throw new Error("a task outlives the test");
  }
}
