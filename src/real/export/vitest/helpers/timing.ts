// Sleeping, waiting and background tasks. Durations are in milliseconds.
//
// A task runs until it sleeps or has to wait. An `await` that need not wait lets nobody else in.

import { ok } from "node:assert";
import { AsyncLocalStorage } from "node:async_hooks";
import { installedClock, realClock, type Clock } from "./timers.ts";

/** A real deadline is this late, so that timers meant for the same instant go first. */
const GRACE = 0.25;

interface Task {
  name: string;
  controller: AbortController;
  clock: () => Clock;
}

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
function ownClock(): Clock {
  return current.getStore()?.clock() ?? installedClock();
}

export function sleep(duration: number): Promise<void> {
  return pause((wake) => ownClock()(duration, wake));
}

/** Takes real time, also under fake timers. */
export function work(duration: number): Promise<void> {
  return pause((wake) => realClock(duration, wake));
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
  const clock = after === undefined ? realClock : ownClock();
  let late = false;
  let resume = (): void => {};
  const limit = (after ?? timeout) + (clock === realClock ? GRACE : 0);
  const stopTimer = clock(limit, () => {
    late = true;
    resume();
  });
  try {
    while (!ready()) {
      if (late) return false;
      await pause((wake) => {
        resume = wake;
        if (every !== undefined) return realClock(every, wake);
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
  #clock = installedClock();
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
    const task = { name, controller: new AbortController(), clock: () => this.#clock };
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
    this.#clock = realClock;
    if (this.#failures.length > 0) throw this.#failures[0];
    ok(!forbidLeaks || this.#live.size === 0, "a task outlives the test");
  }

  #others(name: string | undefined): Task[] {
    const others = [...this.#live].filter((task) => task !== current.getStore());
    return others.filter((task) => name === undefined || task.name === name);
  }
}
