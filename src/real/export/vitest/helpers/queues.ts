// Queues with the rules of Go's channels: whoever has waited longest is served first.

import { ok } from "node:assert";
import { changed, onCancel, until, type Patience } from "./timing.ts";

/** A send or a receive that is on offer. */
export interface Case<T> {
  readonly queue: Queue<T>;
  readonly sends: boolean;
  item: T;
  taken: boolean;
}

interface Limit {
  timeout?: number;
  message?: string;
}

/** The cases of each `choose` that is waiting. */
const waiting = new Set<readonly Case<unknown>[]>();

export class Queue<T> {
  items: T[];
  readonly capacity: number;
  readonly #start: readonly T[];

  constructor(start: readonly T[] = [], capacity = Infinity) {
    this.items = [...start];
    this.capacity = capacity;
    this.#start = start;
  }

  sending(item: T): Case<T> {
    return { queue: this, sends: true, item, taken: false };
  }

  /** Its `item` is set once it is taken. */
  receiving(): Case<T> {
    return { queue: this, sends: false, item: undefined as T, taken: false };
  }

  /** Sends where there is sure to be room. */
  push(item: T): void {
    perform(this.sending(item));
  }

  async send(item: T, { timeout, message }: Limit = {}): Promise<void> {
    ok(await choose([this.sending(item)], { timeout }), message ?? "timed out sending");
  }

  async receive({ timeout, message }: Limit = {}): Promise<T> {
    const offer = this.receiving();
    ok(await choose([offer], { timeout }), message ?? "timed out receiving");
    return offer.item;
  }

  reset(): void {
    this.items = [];
    for (const item of this.#start) this.push(item);
    while (this.items.length < this.capacity) {
      const sender = takePartner(this.receiving());
      if (!sender) break;
      this.items.push(sender.item);
    }
    changed();
  }
}

function findPartner<T>(offer: Case<T>): [readonly Case<unknown>[], Case<T>] | undefined {
  for (const cases of waiting) {
    const partner = cases.find((it) => it.queue === offer.queue && it.sends !== offer.sends);
    if (partner) return [cases, partner as Case<T>];
  }
  return undefined;
}

function takePartner<T>(offer: Case<T>): Case<T> | undefined {
  const found = findPartner(offer);
  if (!found) return undefined;
  const [cases, partner] = found;
  waiting.delete(cases);
  partner.taken = true;
  return partner;
}

function isReady(offer: Case<unknown>): boolean {
  const { items, capacity } = offer.queue;
  return (offer.sends ? items.length < capacity : items.length > 0) || !!findPartner(offer);
}

function perform<T>(offer: Case<T>): void {
  const { items } = offer.queue;
  const partner = takePartner(offer);
  const [sender, receiver] = offer.sends ? [offer, partner] : [partner, offer];
  if (sender) items.push(sender.item);
  if (receiver) receiver.item = items.shift() as T;
  offer.taken = true;
  changed();
}

/** Tells whether a case was taken in time. */
async function choose(cases: readonly Case<unknown>[], patience: Patience): Promise<boolean> {
  const ready = cases.filter(isReady);
  const chosen = ready[Math.floor(Math.random() * ready.length)];
  if (chosen) perform(chosen);
  if (chosen || patience.timeout === 0 || patience.after === 0) return !!chosen;
  waiting.add(cases);
  const forget = onCancel(() => waiting.delete(cases));
  try {
    return await until(() => !waiting.has(cases), patience);
  } finally {
    forget();
    waiting.delete(cases);
  }
}

/** Takes one of the ready cases, with equal chances, or else the first to become ready. */
export async function select<const Cases extends readonly Case<unknown>[]>(
  cases: Cases,
  { after }: { after?: number } = {},
): Promise<Cases> {
  await choose(cases, { after });
  return cases;
}

export function sameItems<T>(a: readonly T[], b: readonly T[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}
