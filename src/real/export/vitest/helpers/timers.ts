// Timers on the real clock, or on Vitest's fake one. Durations are in milliseconds.

/** Calls `action` after `duration`, unless the function that it returns is called first. */
export type Clock = (duration: number, action: () => void) => () => void;

/** `setTimeout` fires at once if it is given more than this. */
const LONGEST = 2 ** 31 - 1;

// Kept from before any test calls `vi.useFakeTimers`.
const real = { setTimeout, clearTimeout, setImmediate, clearImmediate };
const now = performance.now.bind(performance);

/** Earliest first. */
let timers: { at: number; action: () => void }[] = [];
let disarm = (): void => {};

/** `setTimeout` counts whole milliseconds, so the last of them are spent polling. */
function arm(): void {
  disarm();
  if (!timers[0]) return;
  const left = timers[0].at - now();
  if (left < 2) {
    const poll = real.setImmediate(fire);
    disarm = () => real.clearImmediate(poll);
  } else {
    const timeout = real.setTimeout(fire, Math.min(left - 1, LONGEST));
    disarm = () => real.clearTimeout(timeout);
  }
}

function fire(): void {
  disarm = () => {};
  if (timers[0] && timers[0].at <= now()) timers.shift()?.action();
  arm();
}

export const realClock: Clock = (duration, action) => {
  if (duration === Infinity) return () => {};
  const timer = { at: now() + duration, action };
  timers.splice(timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
  arm();
  return () => {
    timers = timers.filter((other) => other !== timer);
    arm();
  };
};

/** Vitest's fake clock if it is installed, and else the real one. */
export function installedClock(): Clock {
  const { setTimeout, clearTimeout } = globalThis;
  if (setTimeout === real.setTimeout) return realClock;
  return (duration, action) => {
    let timer: NodeJS.Timeout | undefined;
    const set = (left: number): void => {
      const next = left > LONGEST ? () => set(left - LONGEST) : action;
      timer = setTimeout(next, Math.min(left, LONGEST));
    };
    // It would cut off a fraction, and so fire before its time.
    if (duration < Infinity) set(Math.ceil(duration));
    return () => clearTimeout(timer);
  };
}
