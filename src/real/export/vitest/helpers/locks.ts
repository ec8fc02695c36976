import { changed, until } from "./timing.ts";

interface Claim {
  key: number | undefined;
  shared: boolean;
  held: boolean;
}

/** A lock for each key, for one writer or many readers. A waiting writer holds back new readers. */
export class Lock {
  #claims: Claim[] = [];

  acquire(key?: number): Promise<Disposable> {
    return this.#take({ key, shared: false, held: false });
  }

  acquireShared(key?: number): Promise<Disposable> {
    return this.#take({ key, shared: true, held: false });
  }

  async #take(claim: Claim): Promise<Disposable> {
    const release = (): void => {
      this.#claims = this.#claims.filter((other) => other !== claim);
      this.#admit(claim.key, claim.held && !claim.shared);
      changed();
    };
    this.#claims.push(claim);
    this.#admit(claim.key, false);
    try {
      await until(() => claim.held);
    } catch (cancelled) {
      release();
      throw cancelled;
    }
    return { [Symbol.dispose]: release };
  }

  #admit(key: number | undefined, afterWriter: boolean): void {
    const claims = this.#claims.filter((claim) => claim.key === key);
    if (afterWriter || claims.every((claim) => claim.shared)) {
      for (const claim of claims) claim.held ||= claim.shared;
    }
    if (claims[0] && !claims.some((claim) => claim.held)) claims[0].held = true;
  }
}
