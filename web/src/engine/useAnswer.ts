import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Lane } from "./lane";
import type { Answer, Drawing, Kind, Progress, Question, Refusal } from "./protocol";

/** Where the present question stands. */
export type Status =
  | { is: "answered" | "unasked" | "stopped" }
  | { is: "working"; progress?: Progress }
  | { is: "refused"; refusal: Refusal }
  | { is: "crashed"; message: string };

export interface Asked<A> {
  /** The last answer, which is to an earlier question unless the status is `answered`. */
  answer?: A;
  status: Status;
  stop: () => void;
  retry: () => void;
}

interface Heard<A> {
  question?: string;
  status: Status;
  answer?: A;
}

const ANY_DRAWING: Drawing = { width: 640, dark: false };

/** Keeps a worker answering `question` as it changes. */
export function useAnswer<K extends Kind>(
  asked: Question<K> | null,
  room: Drawing = ANY_DRAWING,
): Asked<Answer<K>> {
  const [question, drawing] = [asked ? JSON.stringify(asked) : undefined, JSON.stringify(room)];
  const [heard, setHeard] = useState<Heard<Answer<K>>>({ status: { is: "unasked" } });
  const [stopped, setStopped] = useState<string>();
  const [attempt, setAttempt] = useState(0);

  const lane = useMemo(
    () =>
      new Lane(({ question }, report) => {
        setHeard(({ answer }) => {
          if ("answer" in report) {
            return { question, answer: report.answer as Answer<K>, status: { is: "answered" } };
          }
          if ("crash" in report) {
            return { question, answer, status: { is: "crashed", message: report.crash } };
          }
          if ("refusal" in report)
            return { question, answer, status: { is: "refused", ...report } };
          return { question, answer, status: { is: "working", ...report } };
        });
      }),
    [],
  );
  const isStopped = question !== undefined && stopped === question;
  useLayoutEffect(() => () => lane.stop(), [lane]);
  useLayoutEffect(() => {
    if (question === undefined || isStopped) {
      lane.stop();
    } else {
      setStopped(undefined);
      lane.ask({ question, drawing });
    }
  }, [lane, question, drawing, isStopped, attempt]);

  // Worked out as it is drawn, so no frame shows an old answer as the current one.
  let status: Status = heard.question === question ? heard.status : { is: "working" };
  if (question === undefined) status = { is: "unasked" };
  if (isStopped) status = { is: "stopped" };
  return {
    answer: heard.answer,
    status,
    stop: () => setStopped(question),
    retry() {
      setHeard({ answer: heard.answer, status: { is: "working" } });
      setStopped(undefined);
      setAttempt(attempt + 1);
    },
  };
}

/** The answer, only if it is to the present question. */
export function current<A>({ answer, status }: Asked<A>): A | undefined {
  return status.is === "answered" ? answer : undefined;
}
