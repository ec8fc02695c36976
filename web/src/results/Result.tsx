// The parts that every result is shown with.

import type { ComponentChildren } from "preact";
import type { Output } from "../engine/protocol";
import type { Asked } from "../engine/useAnswer";
import { Copy } from "../shell/Copy";
import { download } from "../shell/download";
import { Icon } from "../shell/Icon";
import { Text } from "./Text";

interface Props<A> {
  asked: Asked<A>;
  children: (answer: A, isStale: boolean) => ComponentChildren;
}

/** An answer under its status. One to an earlier question is faded, and says so. */
export function Result<A>({ asked, children }: Props<A>) {
  const { answer, status, stop, retry } = asked;
  const isStale = status.is !== "answered";
  const old = answer ? " The result below is out of date." : "";
  return (
    <div class="result" data-status={status.is} aria-busy={status.is === "working"}>
      {status.is === "working" && (
        <div class="working">
          <progress
            aria-label="Progress"
            {...(status.progress && { value: status.progress.done, max: status.progress.total })}
          />
          <span>
            {status.progress
              ? `${count(status.progress.done)} of ${count(status.progress.total)} ${status.progress.unit}.`
              : "Working."}
            {old}
          </span>
          <button onClick={stop}>Stop</button>
        </div>
      )}
      <div role="status">
        {status.is === "stopped" && (
          <p class="banner">
            <span>Stopped.{old}</span>
            <button onClick={retry}>Run again</button>
          </p>
        )}
        {status.is === "crashed" && (
          <div class="banner bad">
            <span>
              <strong>The engine crashed,</strong> or ran out of memory. Your text is safe.{old}
              <br />
              <code>{status.message}</code>
            </span>
            <button onClick={retry}>Try again</button>
          </div>
        )}
        {status.is === "refused" && (
          <div class="refusal">
            <Text label="Error" text={status.refusal.message} />
            {old && <p>{old}</p>}
          </div>
        )}
        {status.is === "unasked" && old && <p class="banner">{old}</p>}
      </div>
      {answer && (
        <div class={isStale ? "answer stale" : "answer"} inert={isStale && status.is !== "working"}>
          {children(answer, isStale)}
        </div>
      )}
    </div>
  );
}

export function count(number: number): string {
  return number.toLocaleString("en");
}

export function Picture({ output: { figure } }: { output: Output }) {
  if (!figure) return null;
  const src = `data:image/svg+xml,${encodeURIComponent(figure.svg)}`;
  return <img class="figure" src={src} alt={`${figure.title}. ${figure.description}`} />;
}

/** What the command prints, with its notes. */
export function Printed({ output }: { output: Output }) {
  return (
    <>
      <Text label="Result" text={output.text} />
      {output.notes.map((note) => (
        <p key={note} class="note">
          <strong>Note:</strong> {note}
        </p>
      ))}
    </>
  );
}

/** The command that gives `output`, and its files. */
export function Takeaways({
  output,
  stem,
  isStale,
}: {
  output: Output;
  stem: string;
  isStale: boolean;
}) {
  const files = { svg: output.figure?.svg, csv: output.figure?.csv, json: output.json };
  return (
    <div class="takeaways">
      <Copy what="Command" text={output.command} disabled={isStale} />
      <div class="row">
        {Object.entries(files).map(
          ([kind, text]) =>
            text && (
              <button
                key={kind}
                class="quiet"
                aria-label={`Download ${kind.toUpperCase()}`}
                disabled={isStale}
                onClick={() => download(`${stem}.${kind}`, text)}
              >
                <Icon name="download" /> {kind.toUpperCase()}
              </button>
            ),
        )}
      </div>
    </div>
  );
}

/** A result in full: its figure, any `children`, its text, and what to take away. */
export function Whole<A extends Output>({
  asked,
  stem,
  bare,
  children,
}: Partial<Props<A>> & { asked: Asked<A>; stem: string; bare?: boolean }) {
  return (
    <Result asked={asked}>
      {(output, isStale) => (
        <>
          <Picture output={output} />
          <p class="unseen" role="status">
            {output.figure?.title}
          </p>
          {!bare && children?.(output, isStale)}
          {!bare && <Printed output={output} />}
          {!bare && <Takeaways {...{ output, stem, isStale }} />}
        </>
      )}
    </Result>
  );
}
