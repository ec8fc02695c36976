// The JSON that goes to and from the crate in web/engine.

export interface Source {
  name: string;
  text: string;
  variants: string[];
  set: string[];
}

export interface Mystery {
  kind: string;
  tests: number;
  seed: number;
}

/** How rates are found: from plain runs, with `--rare` too, or with `--exact`. */
export const METHODS = ["sampled", "rare", "exact"] as const;
export type Method = (typeof METHODS)[number];

interface Batch {
  source: Source;
  runs: number;
}

/** For each kind of question: its fields, and its answer. */
interface Exchanges {
  catalogue: [object, Catalogue];
  outline: [{ source: Source }, Outline];
  run: [Batch & { method: Method; chart: string }, Output & { rare_runs: RareRun[] }];
  graph: [Batch, Output];
  diagnose: [Batch, Output & { curable: boolean }];
  fix: [Batch, Output & { cure: Cure | null }];
  compare: [Batch & { rare: boolean }, Output];
  sweep: [Batch & { rare: boolean; over: string[]; chart: string }, Output];
  replay: [Batch & { with: string[]; seed?: string; step?: number }, Replay];
  judge: [{ source: Source; against: string }, Output];
  mystery: [{ mystery: Mystery }, Output & { victim: string; tests: string[] }];
  probe: [{ mystery: Mystery; orders: string[][] }, { runs: Output[] }];
  accuse: [{ mystery: Mystery; suspects: string[] }, Solution];
}

export type Kind = keyof Exchanges;
export type Question<K extends Kind> = { ask: K } & Exchanges[K][0];
export type Answer<K extends Kind> = Exchanges[K][1];

export interface Drawing {
  width: number;
  dark: boolean;
}

export interface Lesson {
  name: string;
  theme: string;
  title: string;
  text: string;
  worksheet: Worksheet | null;
}

export interface Worksheet {
  task: string;
  hints: string[];
  /** The lesson without anything that gives the answer away. */
  text: string;
  /** The same text, fixed. */
  answer: string;
  explanation: string[];
}

export interface Schema {
  description?: string;
  type?: string | string[];
  enum?: string[];
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | false;
}

export interface Catalogue {
  runs: number;
  lessons: Lesson[];
  vocabulary: Record<"steps" | "keywords" | "functions" | "builtins", string[]>;
  schema: Schema;
}

export type Control = { key: string; about: string; value: string } & (
  { widget: "slider" | "menu"; values: string[] } | { widget: "text" }
);

export interface Outline {
  title: string | null;
  about: string | null;
  /** The first thousand. */
  tests: string[];
  variants: string[];
  params: Control[];
  runner: Control[];
}

export interface Figure {
  title: string;
  description: string;
  svg: string;
  csv: string;
}

/** What a command prints. `text` holds ANSI styles, and `json` is that of `--json`, or empty if huge. */
export interface Output {
  text: string;
  notes: string[];
  holds: boolean;
  json: string;
  command: string;
  figure?: Figure;
}

/** A run in which a test fails rarely: the arguments of `replay` that pin its draws, and its seed. */
export interface RareRun {
  test: string;
  /** What it takes, in a sentence. */
  about: string;
  with: string[];
  seed: string;
}

export interface Cure {
  summary: string;
  /** The patched file, with the variants and settings written into it. */
  text: string;
}

export interface Moment {
  time: string;
  who: string;
  text: string;
  line: number | null;
  fails: boolean;
}

export interface Replay extends Output {
  seed: string;
  moments: Moment[];
  /** Whether the run goes on after the last moment. */
  cut: boolean;
  step: number;
  holdings: { name: string; value: string; shared_by: string; written: boolean }[];
}

export interface Solution extends Output {
  correct: boolean;
  causes: string[][];
  searches: Output[];
}

export interface Mark {
  from: number;
  to: number;
  message: string;
}

export interface Refusal {
  message: string;
  marks: Mark[];
}

export interface Progress {
  done: number;
  total: number;
  unit: string;
}

export interface Job {
  question: string;
  drawing: string;
}

export type Reply<A = unknown> = { answer: A } | { refusal: Refusal } | { crash: string };
export type Report = Reply | { progress: Progress };

// The fields of `--json` that the page reads.

export interface RunJson {
  suite: { rate: number | null };
  tests: { name: string; rate: number | null }[];
}

export interface ReplayJson {
  executions: { test: string; outcome: string }[];
  failed: string[];
}

export interface BisectJson {
  algorithm: string;
  probes: number;
  test_executions: number;
  correct: boolean;
}
