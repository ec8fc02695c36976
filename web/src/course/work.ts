// A student's work on one exercise, as it is saved.

import * as v from "valibot";
import { forget, keysUnder, load, save } from "../state/storage";

const WorkSchema = v.object({
  /** The index of the predicted band of rates. */
  band: v.optional(v.number()),
  /** The tests that were predicted to fail. */
  suspects: v.optional(v.array(v.string()), []),
  ran: v.optional(v.boolean(), false),
  text: v.optional(v.string()),
  hints: v.optional(v.number(), 0),
  sawAnswer: v.optional(v.boolean(), false),
  solved: v.optional(v.boolean(), false),
});
export type Work = v.InferOutput<typeof WorkSchema>;

export function workOn(lesson: string): Work {
  return load(`course/${lesson}`, WorkSchema) ?? v.parse(WorkSchema, {});
}

export function record(lesson: string, change: Partial<Work>): void {
  save(`course/${lesson}`, { ...workOn(lesson), ...change });
}

export function resetExercise(lesson: string): void {
  forget(`course/${lesson}`);
}

export function resetCourse(): void {
  keysUnder("course/").forEach(forget);
}
