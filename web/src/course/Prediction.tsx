import { useRef } from "preact/hooks";
import { useCatalogue } from "../engine/catalogue";
import type { RunJson, Source } from "../engine/protocol";
import { useAnswer } from "../engine/useAnswer";
import { Choice } from "../results/Choice";
import { Picture, Result } from "../results/Result";
import { useDrawing } from "../results/useDrawing";
import { Icon } from "../shell/Icon";
import type { Work } from "./work";

/** Each band of rates, and where it ends. No end is a fraction that lessons favour. */
const BANDS = [
  ["under 2%", 0.02],
  ["2 to 15%", 0.15],
  ["15 to 40%", 0.4],
  ["40 to 60%", 0.6],
  ["over 60%", Infinity],
] as const;

interface Props {
  /** The exercise as it was set. */
  source: Source;
  work: Work;
  update: (change: Partial<Work>) => void;
}

export function Predict({ source, work: { band, suspects }, update }: Props) {
  const tests = useAnswer({ ask: "outline", source }).answer?.tests ?? [];
  const toggle = (test: string) => {
    const others = suspects.filter((other) => other !== test);
    update({ suspects: suspects.includes(test) ? others : [...others, test] });
  };
  return (
    <>
      <p>Read the scenario, and guess before you run it. A wrong guess costs nothing.</p>
      <fieldset>
        <legend>Which tests can fail?</legend>
        <Ticks tests={tests} ticked={suspects} toggle={toggle} />
      </fieldset>
      <fieldset>
        <legend>In how many runs does the suite fail?</legend>
        <Choice
          label="Share of runs"
          value={band?.toString()}
          options={Object.fromEntries(BANDS.map(([label], index) => [index, label]))}
          onChoose={(index) => update({ band: Number(index) })}
        />
      </fieldset>
      <div class="row">
        <button class="primary" disabled={band === undefined} onClick={() => update({ ran: true })}>
          Run it
        </button>
      </div>
    </>
  );
}

export function Ticks({
  tests,
  ticked,
  toggle,
}: {
  tests: string[];
  ticked: string[];
  toggle: (test: string) => void;
}) {
  return (
    <div class="row">
      {tests.map((test) => (
        <label key={test} class="tick">
          <input type="checkbox" checked={ticked.includes(test)} onChange={() => toggle(test)} />
          <code>{test}</code>
        </label>
      ))}
    </div>
  );
}

/** The prediction beside what the runs gave. */
export function Outturn({ source, work: { band, suspects } }: Omit<Props, "update">) {
  const element = useRef<HTMLDivElement>(null);
  const drawing = useDrawing(element);
  const { runs } = useCatalogue();
  const asked = useAnswer(
    drawing ? { ask: "run", source, runs, method: "sampled", chart: "rates" } : null,
    drawing,
  );
  return (
    <div ref={element}>
      <Result asked={asked}>
        {(output) => {
          const { suite, tests } = JSON.parse(output.json) as RunJson;
          const failing = tests.filter(({ rate }) => rate).map(({ name }) => name);
          const found = BANDS.find(([, end]) => (suite.rate ?? 0) < end);
          const names = (tests: string[]) => tests.toSorted().join(", ") || "none";
          return (
            <>
              <Guess what="Tests that failed" said={names(suspects)} found={names(failing)} />
              <Guess what="Runs that failed" said={BANDS[band ?? 0]?.[0]} found={found?.[0]} />
              <Picture output={output} />
            </>
          );
        }}
      </Result>
    </div>
  );
}

function Guess({ what, said, found }: { what: string; said?: string; found?: string }) {
  return (
    <p class="guess">
      <span class={said === found ? "badge good" : "badge doubtful"}>
        <Icon name={said === found ? "check" : "cross"} />
        {said === found ? "As you said" : "A surprise"}
      </span>
      <span>
        {what}: <strong>{found}</strong>.
        {said !== found && <span class="muted"> You said: {said}.</span>}
      </span>
    </p>
  );
}
