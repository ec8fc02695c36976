// Every text that was edited in the workbench, so that opening something else loses nothing.

import * as v from "valibot";
import { forget, keysUnder, load, save } from "./storage";

const DraftSchema = v.object({ name: v.string(), text: v.string(), time: v.number() });
export type Draft = v.InferOutput<typeof DraftSchema> & { key: string };

/** The latest first. */
export function drafts(): Draft[] {
  const all = keysUnder("draft/").flatMap((key) => {
    const draft = load(key, DraftSchema);
    return draft ? [{ ...draft, key }] : [];
  });
  return all.sort((a, b) => b.time - a.time);
}

/**
 * Records that `before` was edited to `text`, or back to its lesson if there is no `text`. Only a
 * draft that still holds `before` is replaced, so work from another tab or link never is.
 */
export function keepDraft(name: string, before: string, text: string | undefined): void {
  const key = drafts().find((draft) => draft.name === name && draft.text === before)?.key;
  if (text !== undefined) {
    save(key ?? `draft/${Math.random().toString(36).slice(2)}`, { name, text, time: Date.now() });
  } else if (key) {
    forget(key);
  }
}

/** The draft that was last worked on, if `text` has taken its place and the user was not yet told. */
export function displacedBy(text: string): Draft | undefined {
  const [last] = drafts();
  return last?.text === text || last?.time === load("offered", v.number()) ? undefined : last;
}

export function markOffered({ time }: Draft): void {
  save("offered", time);
}
