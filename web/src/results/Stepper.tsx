import { useLayoutEffect, useRef } from "preact/hooks";
import type { Replay } from "../engine/protocol";
import { useAnswer } from "../engine/useAnswer";
import { Icon } from "../shell/Icon";
import { Field } from "./Field";
import { count, Picture, Printed, Result, Takeaways } from "./Result";
import type { ViewProps } from "./Views";

/** One run, a step at a time. All that moves is drawn from one answer, so it moves together. */
export function Stepper({ source, runs, drawing, place, change, bare, onLine }: ViewProps) {
  const { seed, step } = place;
  const asked = useAnswer({ ask: "replay", source, runs, with: place.with, seed, step }, drawing);
  const { answer, status } = asked;

  const line = status.is === "answered" ? answer?.moments[answer.step]?.line : undefined;
  useLayoutEffect(() => {
    if (status.is !== "working") onLine?.(line ?? undefined);
  }, [onLine, line, status.is]);
  useLayoutEffect(() => () => onLine?.(), [onLine]);

  const pick = (seed?: string) => change({ with: [], seed, step: undefined });
  return (
    <>
      {!bare && (
        <div class="options">
          <label>
            Seed
            <Field
              class="seed"
              value={seed ?? answer?.seed ?? ""}
              onCommit={(seed) => pick(seed || undefined)}
            />
          </label>
          <div class="row">
            <button onClick={() => pick()}>Find a failing run</button>
            <button onClick={() => pick(String(Math.floor(Math.random() * 65_536)))}>
              Any run
            </button>
          </div>
        </div>
      )}
      {!bare && place.with.length > 0 && (
        <p class="banner">
          <span>This is a rare failure, so its unusual draws are pinned.</span>
          <button onClick={() => pick()}>Unpin</button>
        </p>
      )}
      <Result asked={asked}>
        {(replay, isStale) => {
          const last = replay.moments.length - 1;
          // Keeping the seed spares each step the search for a failing run.
          const goTo = (step: number) =>
            change({ seed: isStale ? seed : replay.seed, step: Math.min(Math.max(step, 0), last) });
          return (
            <>
              {last >= 0 && (
                <Transport at={Math.min(step ?? replay.step, last)} last={last} goTo={goTo} />
              )}
              {last >= 0 && <State replay={replay} goTo={goTo} />}
              {replay.cut && (
                <p class="note">The run goes on after these {count(last + 1)} steps.</p>
              )}
              <Picture output={replay} />
              {!bare && (
                <details>
                  <summary>The whole story</summary>
                  <Printed output={replay} />
                </details>
              )}
              {!bare && <Takeaways output={replay} stem="timeline" isStale={isStale} />}
            </>
          );
        }}
      </Result>
    </>
  );
}

function Transport({ at, last, goTo }: { at: number; last: number; goTo: (step: number) => void }) {
  const button = (label: string, icon: "first" | "back" | "forward" | "last", to: number) => (
    <button
      aria-label={label}
      title={label}
      aria-disabled={to === at || to < 0 || to > last}
      onClick={() => goTo(to)}
    >
      <Icon name={icon} />
    </button>
  );
  return (
    <div class="transport">
      {button("First step", "first", 0)}
      {button("Step back", "back", at - 1)}
      {button("Step forward", "forward", at + 1)}
      {button("Last step", "last", last)}
      <input
        type="range"
        aria-label="Step"
        aria-valuetext={`${at + 1} of ${last + 1}`}
        max={last}
        value={at}
        onInput={(event) => goTo(event.currentTarget.valueAsNumber)}
      />
      <span class="muted">
        {at + 1} of {last + 1}
      </span>
    </div>
  );
}

function State({ replay, goTo }: { replay: Replay; goTo: (step: number) => void }) {
  const { moments, step, holdings } = replay;
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const row = list.current?.children[step];
    if (!list.current || !(row instanceof HTMLElement)) return;
    list.current.scrollTop = row.offsetTop - (list.current.clientHeight - row.clientHeight) / 2;
  }, [step, moments]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    event.preventDefault();
    goTo(step + (event.key === "ArrowUp" ? -1 : 1));
  };
  const now = moments[step];
  return (
    <div class="state">
      <ol class="moments" ref={list} aria-label="Steps" tabIndex={0} onKeyDown={onKeyDown}>
        {moments.map(({ time, who, text, fails }, index) => (
          <li
            key={index}
            class={fails ? "fails" : undefined}
            aria-current={index === step ? "step" : undefined}
            onClick={() => goTo(index)}
          >
            <span class="muted">{time}</span>
            <strong>{who}</strong>
            <code>{text}</code>
          </li>
        ))}
      </ol>
      <div class="holdings" role="group" aria-label="Resources after this step" tabIndex={0}>
        <span class="eyebrow">Resources</span>
        {holdings.length === 0 && <p class="muted">None here.</p>}
        {holdings.map(({ name, value, shared_by, written }) => (
          <p key={name} class={written ? "written" : undefined}>
            <code>
              {name} = <strong>{value}</strong>
            </code>
            <small class="muted">
              {written ? "just written, " : ""}in {shared_by}
            </small>
          </p>
        ))}
      </div>
      <p class="unseen" role="status">
        {now?.time}: {now?.who} {now?.text}
      </p>
    </div>
  );
}
