import type { ReplayJson } from "../engine/protocol";
import { current, useAnswer } from "../engine/useAnswer";
import { OrderList, Outcome } from "./OrderList";
import { Printed, Result, Takeaways } from "./Result";
import type { ViewProps } from "./Views";

const MOST_TESTS = 200;

/** One run in an order that is arranged by hand. */
export function Reorder({ source, runs, outline, place, change }: ViewProps) {
  const tests = outline?.tests ?? [];
  const chosen = place.order.filter((test) => tests.includes(test));
  const order = chosen.length > 0 ? [...new Set(chosen)] : tests;
  const others = source.set.filter((setting) => !setting.startsWith("runner.order="));
  const set = outline ? [...others, `runner.order=${JSON.stringify(order)}`] : others;
  const seed = place.seed ?? "0";
  const fits = tests.length <= MOST_TESTS;
  const asked = useAnswer(
    fits ? { ask: "replay", source: { ...source, set }, runs, with: [], seed } : null,
  );
  if (!fits) return <p class="banner">Up to {MOST_TESTS} tests can be reordered by hand.</p>;

  const replay = current(asked);
  const { executions = [], failed = [] } = replay?.json
    ? (JSON.parse(replay.json) as ReplayJson)
    : {};
  const badge = (test: string) => {
    const outcomes = executions.filter((run) => run.test === test).map((run) => run.outcome);
    return [...new Set(outcomes)].map((outcome) => <Outcome key={outcome} outcome={outcome} />);
  };
  return (
    <>
      <div class="options">
        <span class="muted">Drag a test, or untick it. The seed stays {seed}.</span>
        <div class="row">
          <button onClick={() => change({ order: order.toReversed() })}>Reverse</button>
          <button onClick={() => change({ order: [] })}>As declared</button>
          <button onClick={() => change({ view: "replay", set, seed, step: undefined })}>
            Step through it
          </button>
        </div>
      </div>
      <OrderList
        tests={tests}
        order={order}
        badge={badge}
        onChange={(next) => change({ order: next.length > 0 ? next : order })}
      />
      <p class="unseen" role="status">
        {replay?.json && `Failed: ${failed.join(", ") || "none"}`}
      </p>
      <Result asked={asked}>
        {(output, isStale) => (
          <>
            <Printed output={output} />
            <Takeaways output={{ ...output, figure: undefined }} stem="run" isStale={isStale} />
          </>
        )}
      </Result>
    </>
  );
}
