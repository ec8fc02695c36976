import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Editor } from "../editor/Editor";
import type { Source } from "../engine/protocol";
import { current, useAnswer } from "../engine/useAnswer";
import { Printed, Result } from "../results/Result";
import { Text } from "../results/Text";
import { Views } from "../results/Views";
import type { ScreenProps } from "../shell/App";
import { download } from "../shell/download";
import { Icon } from "../shell/Icon";
import { useTitle } from "../shell/useTitle";
import { keepDraft } from "../state/drafts";
import { isTooLarge, link } from "../state/place";
import { go } from "../state/usePlace";
import { Changes } from "../workbench/Controls";
import type { Assigned } from "./Course";
import { Outturn, Predict } from "./Prediction";
import { Primer } from "./Primer";
import { record, type Work, workOn } from "./work";

/** The views that show what happens without naming the cure. */
const TOOLS = ["rates", "replay", "order", "graph"] as const;

interface Props extends ScreenProps {
  lesson: Assigned;
  next?: Assigned;
  position: string;
  onReset: () => void;
}

export function Exercise({ lesson, next, position, place, change, onReset }: Props) {
  const { name, title, worksheet } = lesson;
  useTitle(title);
  const work = workOn(name);
  const update = (change: Partial<Work>) => record(name, change);
  const asSet: Source = { name: `${name}.toml`, text: worksheet.text, variants: [], set: [] };
  const own = { ...asSet, text: work.text ?? worksheet.text };
  const outline = useAnswer(isTooLarge(own.text) ? null : { ask: "outline", source: own });
  const [line, setLine] = useState<number>();
  const [isNew] = useState(!work.ran);

  return (
    <div class="split">
      <div class="results">
        <div class="heading">
          <div>
            <a class="eyebrow" href={link({ mode: "course" })}>
              <Icon name="back" /> {position}
            </a>
            <h1>{title}</h1>
          </div>
        </div>
        <Primer />
        <Stage number={1} title="Predict and run" done={work.ran}>
          {work.ran ? (
            <details open={isNew}>
              <summary>The scenario as it was set</summary>
              <Outturn source={asSet} work={work} />
            </details>
          ) : (
            <Predict source={asSet} {...{ work, update }} />
          )}
        </Stage>
        <Stage number={2} title="Fix it" done={work.solved}>
          {work.ran && <Fix {...{ lesson, next, work, update }} source={own} />}
        </Stage>
        {work.ran && (
          <>
            <h2 class="eyebrow">Your version, as you edit it</h2>
            <Changes {...{ place, change }} />
            <Views
              views={TOOLS}
              source={{ ...own, set: place.set }}
              outline={outline.answer}
              onLine={setLine}
              {...{ place, change }}
            />
          </>
        )}
      </div>
      <section class="source" aria-label="Source">
        <div class="row spread toolbar">
          <code class="file">{own.name}</code>
          <div class="row">
            <button class="quiet" onClick={onReset}>
              Reset
            </button>
            <button class="quiet" onClick={() => void go({ name: own.name, text: own.text })}>
              To workbench
            </button>
            <button class="quiet" onClick={() => download(own.name, own.text)}>
              <Icon name="download" /> Save
            </button>
          </div>
        </div>
        <Editor text={own.text} onEdit={(text) => update({ text })} {...{ outline, line }} />
      </section>
    </div>
  );
}

function Stage({
  number,
  title,
  done,
  children,
}: {
  number: number;
  title: string;
  done: boolean;
  children: ComponentChildren;
}) {
  return (
    <section class={children ? "card stage" : "card stage later"}>
      <h2>
        <span class={done ? "number done" : "number"}>{done ? <Icon name="check" /> : number}</span>
        {title}
      </h2>
      {children}
    </section>
  );
}

interface FixProps extends Pick<Props, "lesson" | "next"> {
  source: Source;
  work: Work;
  update: (change: Partial<Work>) => void;
}

function Fix({ lesson: { name, worksheet }, next, source, work, update }: FixProps) {
  const [submitted, setSubmitted] = useState<string>();
  const asked = useAnswer(
    submitted === source.text ? { ask: "judge", source, against: name } : null,
  );
  const isFixed = current(asked)?.holds ?? false;
  useEffect(() => {
    if (isFixed) record(name, { solved: true });
  }, [isFixed, name]);
  const ruling = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (asked.status.is !== "unasked") ruling.current?.scrollIntoView({ block: "nearest" });
  }, [asked.status.is]);
  const [showsAnswer, setShowsAnswer] = useState(false);
  const showAnswer = () => {
    setShowsAnswer(!showsAnswer);
    if (!work.solved) update({ sawAnswer: true });
  };
  const takeAnswer = () => {
    if (work.text !== undefined) keepDraft(source.name, work.text, work.text);
    update({ text: worksheet.answer });
  };
  const { task, hints, explanation, answer } = worksheet;
  const before = new Set(worksheet.text.split("\n"));
  const marked = answer
    .split("\n")
    .map((line) => (before.has(line) ? line : `\x1b[1;32m${line}\x1b[0m`));
  return (
    <>
      <p class="task">{task}</p>
      <ol class="hints" aria-label="Hints" aria-live="polite">
        {hints.slice(0, work.hints).map((hint) => (
          <li key={hint}>{hint}</li>
        ))}
      </ol>
      <div class="row">
        <button
          class="primary"
          disabled={isTooLarge(source.text)}
          onClick={() => setSubmitted(source.text)}
        >
          Judge my fix
        </button>
        <button
          aria-disabled={work.hints >= hints.length}
          onClick={() => update({ hints: Math.min(work.hints + 1, hints.length) })}
        >
          Hint ({Math.max(hints.length - work.hints, 0)} left)
        </button>
        <button class="quiet" aria-expanded={showsAnswer} onClick={showAnswer}>
          {showsAnswer ? "Hide" : "Show"} the answer
        </button>
      </div>
      {submitted !== undefined && (
        <div ref={ruling} class="ruling">
          <Result asked={asked}>
            {(verdict) => (
              <div class={verdict.holds ? "verdict good" : "verdict bad"} role="status">
                <h3>{verdict.holds ? "Solved" : "Not yet"}</h3>
                <Printed output={verdict} />
              </div>
            )}
          </Result>
        </div>
      )}
      {(isFixed || showsAnswer) &&
        explanation.map((paragraph) => <p key={paragraph}>{paragraph}</p>)}
      {showsAnswer && (
        <>
          <Text label="Answer" text={marked.join("\n")} />
          <div class="row">
            <button onClick={takeAnswer}>Put it in the editor</button>
          </div>
        </>
      )}
      {work.solved && (
        <div class="row">
          <a
            class={isFixed ? "button primary" : "button"}
            href={link({ mode: "course", lesson: next?.name })}
          >
            {next ? "Next exercise" : "Back to the course"} <Icon name="forward" />
          </a>
        </div>
      )}
    </>
  );
}
