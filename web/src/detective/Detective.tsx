import { useState } from "preact/hooks";
import { Ticks } from "../course/Prediction";
import type { Mystery, Output, ReplayJson } from "../engine/protocol";
import { useAnswer } from "../engine/useAnswer";
import { Field } from "../results/Field";
import { OrderList, Outcome } from "../results/OrderList";
import { Result } from "../results/Result";
import type { ScreenProps } from "../shell/App";
import { useTitle } from "../shell/useTitle";
import { go } from "../state/usePlace";
import { Solution } from "./Solution";

/** The kinds of `flakesim generate --kinds` that need no second thread, the easiest first. */
const LEVELS = {
  single: "One polluter",
  brittle: "A missing setup",
  cleaners: "Polluters and cleaners",
  joint: "Two together",
  intermittent: "A polluter, sometimes",
  noisy: "A polluter, and noise",
  "single,brittle,joint,intermittent,innocent": "Anything, or nobody",
};
const SIZES = [8, 12, 16, 24, 40];

export function Detective({ place, change }: ScreenProps) {
  useTitle("Detective");
  const mystery = { kind: place.kind ?? "single", tests: place.tests ?? 12, seed: place.case ?? 1 };
  const asked = useAnswer({ ask: "mystery", mystery });
  const start = (other: Partial<Mystery>) => {
    const { kind, tests, seed } = { ...mystery, ...other };
    change({ kind, tests, case: seed, ran: [], accused: undefined, order: [] });
  };
  return (
    <div class="page">
      <div class="hero">
        <h1>Who broke the test?</h1>
        <p class="lead">
          A test failed in CI, and you cannot read the source. Choose what to run, watch the
          outcomes, and name the culprit in as few runs as you can.
        </p>
        <div class="options">
          <label>
            Level
            <select
              value={mystery.kind}
              onChange={(event) => start({ kind: event.currentTarget.value })}
            >
              {Object.entries(LEVELS).map(([kind, label]) => (
                <option key={kind} value={kind}>
                  {label}
                </option>
              ))}
            </select>
          </label>
          <label>
            Tests
            <select
              value={mystery.tests}
              onChange={(event) => start({ tests: Number(event.currentTarget.value) })}
            >
              {[...new Set([...SIZES, mystery.tests])].map((size) => (
                <option key={size}>{size}</option>
              ))}
            </select>
          </label>
          <label>
            Case
            <Field
              class="short"
              value={String(mystery.seed)}
              onCommit={(seed) => /^\d{1,15}$/.test(seed) && start({ seed: Number(seed) })}
            />
          </label>
          <button
            onClick={() =>
              void go({
                mode: "detective",
                kind: mystery.kind,
                tests: mystery.tests,
                case: mystery.seed + 1,
              })
            }
          >
            Next case
          </button>
        </div>
      </div>
      <Result asked={asked}>
        {(failure, isStale) =>
          !isStale && (
            <Inquiry key={JSON.stringify(mystery)} {...{ mystery, failure, place, change }} />
          )
        }
      </Result>
    </div>
  );
}

interface InquiryProps extends ScreenProps {
  mystery: Mystery;
  failure: Output & { victim: string; tests: string[] };
}

function Inquiry({ mystery, failure, place, change }: InquiryProps) {
  const { victim, tests } = failure;
  const failing = (JSON.parse(failure.json) as ReplayJson).executions.map(({ test }) => test);
  const chosen = [...new Set(place.order)].filter((test) => tests.includes(test));
  const order = chosen.length > 0 ? chosen : failing;
  const orders = place.ran.map((names) => names.split(","));
  const probes = useAnswer({ ask: "probe", mystery, orders });
  const [suspects, setSuspects] = useState<string[]>([]);
  const accused = place.accused?.split(",").filter(Boolean);

  // Only what runs before the victim can have affected it.
  const at = order.indexOf(victim);
  const others = at > 0 ? order.slice(0, at) : order.filter((test) => test !== victim);
  const half = Math.ceil(others.length / 2);
  const choose = (order: string[]) => change({ order: order.length > 0 ? order : [victim] });
  // A test that is ticked goes before the victim, where it can matter.
  const arrange = (next: string[]) => {
    const isAdded = next.length > order.length && order.at(-1) === victim;
    choose(isAdded ? [...next.filter((test) => test !== victim), victim] : next);
  };
  const toggle = (test: string) => {
    setSuspects(
      suspects.includes(test) ? suspects.filter((it) => it !== test) : [...suspects, test],
    );
  };
  if (accused) return <Solution {...{ mystery, victim, accused, orders }} />;
  return (
    <div class="columns">
      <section class="card stage">
        <h2>Your next run</h2>
        <div class="row">
          <button class="primary" onClick={() => change({ ran: [...place.ran, order.join(",")] })}>
            Run {order.length === 1 ? "1 test" : `${order.length} tests`}
          </button>
          <button onClick={() => choose([victim])}>Victim alone</button>
          <button onClick={() => choose([...others.slice(0, half), victim])}>First half</button>
          <button onClick={() => choose([...others.slice(half), victim])}>Second half</button>
        </div>
        <OrderList
          tests={failing}
          order={order}
          onChange={arrange}
          badge={(test) => test === victim && <span class="badge doubtful">victim</span>}
        />
      </section>
      <div class="stack">
        <section class="card stage">
          <h2>
            <span>
              What became of <code>{victim}</code>
            </span>
          </h2>
          <Run label="In CI" output={failure} victim={victim} choose={choose} />
          <Result asked={probes}>
            {({ runs }) => (
              <div role="log" class="stack">
                {runs.map((output, index) => (
                  <Run key={index} label={`Run ${index + 1}`} {...{ output, victim, choose }} />
                ))}
              </div>
            )}
          </Result>
        </section>
        <section class="card stage">
          <h2>Name the culprit</h2>
          <p class="muted">
            Tick the fewest tests that change the victim's fate: they make it fail, or it fails
            without them. If there are several such sets, any one will do.
          </p>
          <Ticks
            tests={tests.filter((test) => test !== victim).toSorted()}
            ticked={suspects}
            toggle={toggle}
          />
          <div class="row">
            <button
              class="primary"
              disabled={suspects.length === 0}
              onClick={() => change({ accused: suspects.join(",") })}
            >
              Accuse
            </button>
            <button onClick={() => change({ accused: "" })}>Nobody: it fails by chance</button>
          </div>
        </section>
      </div>
    </div>
  );
}

interface RunProps {
  label: string;
  output: Output;
  victim: string;
  choose: (order: string[]) => void;
}

function Run({ label, output, victim, choose }: RunProps) {
  const { executions } = JSON.parse(output.json) as ReplayJson;
  const own = executions.find(({ test }) => test === victim);
  return (
    <div class="probe">
      <div class="row spread">
        <span class="row">
          <strong>{label}</strong> <Outcome outcome={own?.outcome ?? "not_run"} />
        </span>
        <button
          class="quiet"
          aria-label={`Use this order (${label})`}
          onClick={() => choose(executions.map(({ test }) => test))}
        >
          Use this order
        </button>
      </div>
      <div class="row tight">
        {executions.map(({ test, outcome }) => (
          <Outcome key={test} outcome={outcome}>
            <code class={test === victim ? "bold" : undefined}>{test}</code>
          </Outcome>
        ))}
      </div>
    </div>
  );
}
