import { changed, until } from "./timing.ts";

/** A mutex for each key, handed on in order of arrival. */
export class Lock {
  readonly #claims: { key: number | undefined }[] = [];

  async acquire(key?: number): Promise<Disposable> {
    const claim = { key };
    const release = (): void => {
      this.#claims.splice(this.#claims.indexOf(claim), 1);
      changed();
    };
    this.#claims.push(claim);
    try {
      await until(() => this.#claims.find((other) => other.key === key) === claim);
    } catch (cancelled) {
      release();
      throw cancelled;
    }
    return { [Symbol.dispose]: release };
  }
}
