import { useLayoutEffect, useState } from "preact/hooks";
import { current, useAnswer } from "../engine/useAnswer";
import { Printed, Result, Whole } from "./Result";
import type { ViewProps } from "./Views";

export function Diagnosis({ source, runs, onCure }: ViewProps) {
  const diagnosis = useAnswer({ ask: "diagnose", source, runs });
  // A cure is for one text: an edit while it is being made calls it off.
  const subject = JSON.stringify([source, runs]);
  const [wanted, setWanted] = useState<string>();
  const fix = useAnswer(wanted === subject ? { ask: "fix", source, runs } : null);
  const cure = current(fix)?.cure;
  useLayoutEffect(() => {
    if (cure || wanted !== subject) setWanted(undefined);
    if (cure) onCure?.(cure);
  }, [cure, onCure, wanted, subject]);

  return (
    <>
      {wanted === subject ? (
        <Result asked={fix}>{(output) => <Printed output={output} />}</Result>
      ) : (
        current(diagnosis)?.curable && (
          <div class="options">
            <span class="muted">The cure below was simulated, and passed the judge.</span>
            <button class="primary" onClick={() => setWanted(subject)}>
              Apply the cure
            </button>
          </div>
        )
      )}
      <Whole asked={diagnosis} stem="diagnosis" />
    </>
  );
}
