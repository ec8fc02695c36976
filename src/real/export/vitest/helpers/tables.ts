/** A value for every integer key. */
export class Table<T> {
  readonly #cells = new Map<number, T>();
  readonly #initial: T;

  constructor(initial: T) {
    this.#initial = initial;
  }

  get(key: number): T {
    return this.#cells.get(key) ?? this.#initial;
  }

  set(key: number, value: T): void {
    this.#cells.set(key, value);
  }

  add(this: Table<number>, key: number, amount: number): void {
    this.set(key, this.get(key) + amount);
  }

  /** Without a key, it resets every cell. */
  reset(key?: number): void {
    if (key === undefined) this.#cells.clear();
    else this.#cells.delete(key);
  }

  /** Tells how many keys differ from the initial value. */
  count(): number {
    return [...this.#cells.values()].filter((value) => value !== this.#initial).length;
  }
}
