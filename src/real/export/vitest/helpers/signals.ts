import { changed, until } from "./timing.ts";

/** Wakes whoever is waiting at that moment, and is otherwise lost. Each key has its own. */
export class Signal {
  readonly #counts = new Map<number | undefined, number>();

  notify(key?: number): void {
    this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
    changed();
  }

  /** Tells whether it came in time. */
  next({ key, timeout }: { key?: number; timeout?: number } = {}): Promise<boolean> {
    const seen = this.#counts.get(key);
    return until(() => this.#counts.get(key) !== seen, { timeout });
  }
}
