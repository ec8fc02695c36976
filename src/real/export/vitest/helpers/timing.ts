// Sleeping, waiting and background tasks. Durations are in milliseconds.
//
// A task runs until it sleeps or has to wait. An `await` that need not wait lets nobody else in.

import { ok } from "node:assert";
import { AsyncLocalStorage } from "node:async_hooks";

/** `setTimeout` fires at once if it is given more than this. */
const LONGEST_TIMER = 2 ** 31 - 1;

interface Timers {
  setTimeout: typeof setTimeout;
  clearTimeout: typeof clearTimeout;
}

interface Task {
  name: string;
  controller: AbortController;
  timers: () => Timers;
}

/** Kept from before any test calls `vi.useFakeTimers`. */
const REAL = { setTimeout, clearTimeout, setImmediate };

const current = new AsyncLocalStorage<Task>();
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
function setTimer(timers: Timers, duration: number, action: () => void): () => void {
  const { setTimeout, clearTimeout } = timers;
  let timer: NodeJS.Timeout | undefined;
  const arm = (left: number): void => {
    const next = left > LONGEST_TIMER ? () => arm(left - LONGEST_TIMER) : action;
    timer = setTimeout(next, Math.min(left, LONGEST_TIMER));
  };
  // Fake timers would cut off a fraction, and so fire before their time.
  if (duration < Infinity) arm(setTimeout === REAL.setTimeout ? duration : Math.ceil(duration));
  return () => clearTimeout(timer);
}

/** Calls `action` as soon as this task is cancelled, unless the result is called first. */
export function onCancel(action: () => void): () => void {
  const signal = current.getStore()?.controller.signal;
  signal?.addEventListener("abort", action);
  return () => signal?.removeEventListener("abort", action);
}

/** Stops until the `wake` that `arm` is given is called. Throws if the task is cancelled. */
async function pause(arm: (wake: () => void) => () => void): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const wake = (): void => schedule(resolve);
  const disarm = arm(wake);
  const forget = onCancel(wake);
  await promise;
  forget();
  disarm();
  current.getStore()?.controller.signal.throwIfAborted();
}

/** Fake timers are for the test that asked for them, and its own tasks. */
function ownTimers(): Timers {
  return current.getStore()?.timers() ?? globalThis;
}

export function sleep(duration: number): Promise<void> {
  return pause((wake) => setTimer(ownTimers(), duration, wake));
}

/** Takes real time, also under fake timers. */
export function work(duration: number): Promise<void> {
  return pause((wake) => setTimer(REAL, duration, wake));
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
  /** A timeout that follows fake timers. */
  after?: number;
}

/** Tells whether `ready` held in time. */
export async function until(ready: () => boolean, patience: Patience = {}): Promise<boolean> {
  const { every, timeout = Infinity, after } = patience;
  const timers = after === undefined ? REAL : ownTimers();
  let late = false;
  let resume = (): void => {};
  const giveUp = (): void => {
    late = true;
    resume();
  };
  // The other real timers of the same instant go first.
  const isReal = timers.setTimeout === REAL.setTimeout;
  const expire = isReal ? () => REAL.setImmediate(giveUp) : giveUp;
  const stopTimer = setTimer(timers, after ?? timeout, expire);
  try {
    while (!ready()) {
      if (late) return false;
      await pause((wake) => {
        resume = wake;
        if (every !== undefined) return setTimer(REAL, every, wake);
        waiting.add(wake);
        return () => waiting.delete(wake);
      });
    }
    return true;
  } finally {
    stopTimer();
  }
}

type Body<Copies extends unknown[]> = (...copies: Copies) => unknown;

/** The tasks of one test. */
export class Tasks {
  readonly #live = new Set<Task>();
  readonly #failures: unknown[] = [];
  #timers: Timers = { setTimeout, clearTimeout };
  #finished = false;

  /** Tasks that belong to no test, so that each failure is an unhandled rejection. */
  static background(): Tasks {
    const tasks = new Tasks();
    tasks.#finished = true;
    return tasks;
  }

  /** Starts `body` once its parent stops. */
  spawn<Copies extends unknown[]>(body: Body<Copies>, ...copies: Copies): void {
    this.spawnAs("", body, ...copies);
  }

  spawnAs<Copies extends unknown[]>(name: string, body: Body<Copies>, ...copies: Copies): void {
    const task = { name, controller: new AbortController(), timers: () => this.#timers };
    const { signal } = task.controller;
    this.#live.add(task);
    void current.run(task, async () => {
      try {
        await new Promise<void>(schedule);
        signal.throwIfAborted();
        await body(...copies);
      } catch (failure) {
        if (signal.aborted) return;
        // With no test left to fail, it is an unhandled rejection.
        if (this.#finished) throw failure;
        this.#failures.push(failure);
      } finally {
        this.#live.delete(task);
        changed();
      }
    });
  }

  /** Waits for the other tasks with this name, or with none for all. */
  async join(name?: string): Promise<void> {
    await until(() => this.#others(name).length === 0);
  }

  /** Stops them where they stand. They unwind, and free their locks, once the caller stops. */
  cancel(name?: string): void {
    for (const task of this.#others(name)) {
      this.#live.delete(task);
      task.controller.abort();
    }
  }

  /** Lets the tasks that are due run, and fails the test if any of its tasks has failed. */
  async finish({ forbidLeaks = false } = {}): Promise<void> {
    do await new Promise<void>(schedule);
    while (due.length > 0);
    this.#finished = true;
    this.#timers = REAL;
    if (this.#failures.length > 0) throw this.#failures[0];
    ok(!forbidLeaks || this.#live.size === 0, "a task outlives the test");
  }

  #others(name: string | undefined): Task[] {
    const others = [...this.#live].filter((task) => task !== current.getStore());
    return others.filter((task) => name === undefined || task.name === name);
  }
}
