// All that the page shows, and its form in the address. docs/lab.md describes that form.

import * as v from "valibot";
import { type Catalogue, METHODS, type Source } from "../engine/protocol";
import { pack, unpack } from "./packing";

/** The version of links and of saved work. A link without one is read as version 1. */
export const FORMAT = 1;
/** The most bytes of a scenario. Packed, that fits the longest address that Chromium takes. */
export const MOST_BYTES = 1_000_000;
export const TOO_LARGE =
  "The page takes scenarios of up to 1 MB; the command line takes larger ones.";

export const VIEWS = [
  "rates",
  "replay",
  "order",
  "graph",
  "diagnosis",
  "variants",
  "sweep",
] as const;
export type View = (typeof VIEWS)[number];

const text = v.optional(v.string());
const list = v.optional(v.array(v.string()), []);
const whole = v.optional(v.pipe(v.string(), v.regex(/^\d{1,15}$/), v.transform(Number)));
const PlaceSchema = v.object({
  mode: v.optional(v.picklist(["workbench", "embed", "course", "detective"]), "workbench"),
  theme: v.optional(v.picklist(["light", "dark"])),
  lesson: text,
  name: text,
  variant: list,
  set: list,
  view: v.optional(v.picklist(VIEWS), "rates"),
  chart: text,
  runs: whole,
  method: v.optional(v.picklist(METHODS), "sampled"),
  with: list,
  seed: text,
  step: whole,
  order: list,
  over: list,
  kind: text,
  tests: whole,
  case: whole,
  ran: list,
  accused: text,
  text,
});
export type Place = v.InferOutput<typeof PlaceSchema>;
export type Change = (change: Partial<Place>) => void;

export const START: Place = v.parse(PlaceSchema, {});
const FIRST_LESSON = "sleep-vs-poll";

/** The place that a fragment names. It throws an error whose message is for the user. */
export async function readPlace(hash: string, { lessons }: Catalogue): Promise<Place> {
  const params = new URLSearchParams(hash.slice(1));
  if ((params.get("v") ?? String(FORMAT)) !== String(FORMAT)) {
    throw new Error("It was made by a newer version of the lab.");
  }
  const fields = [...params.keys()].map((key) => [
    key,
    Array.isArray(START[key as keyof Place]) ? params.getAll(key) : params.get(key),
  ]);
  const unknown = [...params.keys()].find((key) => key !== "v" && !(key in PlaceSchema.entries));
  if (unknown !== undefined) throw new Error(`It has an unknown part, “${unknown.slice(0, 60)}”.`);
  const parsed = v.safeParse(PlaceSchema, Object.fromEntries(fields));
  if (!parsed.success)
    throw new Error(`Its “${v.getDotPath(parsed.issues[0]) ?? ""}” is not valid.`);

  const place = parsed.output;
  if (place.lesson !== undefined && !lessons.some(({ name }) => name === place.lesson)) {
    throw new Error(`There is no lesson called “${place.lesson.slice(0, 60)}”.`);
  }
  if (place.text === undefined) return place;
  try {
    return { ...place, text: tidy(new TextDecoder().decode(await unpack(place.text, MOST_BYTES))) };
  } catch (cause) {
    const damaged = "Its scenario is damaged; the link may have been cut short.";
    throw new Error(cause instanceof RangeError ? TOO_LARGE : damaged, { cause });
  }
}

/** The fragment for a place that has no text of its own. */
export function link(place: Partial<Place>): string {
  const params = new URLSearchParams({ v: String(FORMAT) });
  for (const key of Object.keys(PlaceSchema.entries) as (keyof Place)[]) {
    const value = place[key];
    if (value === undefined || value === START[key]) continue;
    for (const item of [value].flat()) params.append(key, String(item));
  }
  return `#${params.toString()}`;
}

/** The fragment for any place. */
export async function writePlace(place: Place): Promise<string> {
  return link({ ...place, text: place.text === undefined ? undefined : await pack(place.text) });
}

/** The scenario of a workbench. Edited, a lesson is named as the file that it saves to. */
export function sourceOf(place: Place, { lessons }: Catalogue): Source {
  const changes = { variants: place.variant, set: place.set };
  if (place.text !== undefined) {
    return {
      name: place.name ?? `${place.lesson ?? "scenario"}.toml`,
      text: place.text,
      ...changes,
    };
  }
  const name = place.lesson ?? FIRST_LESSON;
  return { name, text: lessons.find((lesson) => lesson.name === name)?.text ?? "", ...changes };
}

/** The text as the editor holds it, so that the engine's places are the editor's. */
export function tidy(text: string): string {
  return text.replace(/^\uFEFF/, "").replaceAll(/\r\n?/g, "\n");
}

export function isTooLarge(text: string): boolean {
  return text.length > MOST_BYTES / 3 && new Blob([text]).size > MOST_BYTES;
}
