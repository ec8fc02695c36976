import { useRef } from "preact/hooks";
import { useCatalogue } from "../engine/catalogue";
import type { Cure, Drawing, Method, Outline, Source } from "../engine/protocol";
import { useAnswer } from "../engine/useAnswer";
import type { ScreenProps } from "../shell/App";
import { isTooLarge, TOO_LARGE, type View } from "../state/place";
import { Choice } from "./Choice";
import { Diagnosis } from "./Diagnosis";
import { RareBox, RareRuns } from "./Rare";
import { Reorder } from "./Reorder";
import { count, Whole } from "./Result";
import { Stepper } from "./Stepper";
import { Sweep } from "./Sweep";
import { useDrawing } from "./useDrawing";

interface Props extends ScreenProps {
  source: Source;
  /** The last outline, which may be of an earlier text. */
  outline?: Outline;
  /** Whether to show the figure alone. */
  bare?: boolean;
  onLine?: (line?: number) => void;
  onCure?: (cure: Cure) => void;
}

export interface ViewProps extends Props {
  runs: number;
  drawing: Drawing;
}

const VIEWS = {
  rates: ["Rates", Rates],
  replay: ["One run", Stepper],
  order: ["Reorder", Reorder],
  graph: ["Graph", Graph],
  diagnosis: ["Diagnosis", Diagnosis],
  variants: ["Variants", Variants],
  sweep: ["Sweep", Sweep],
} as const;

/** A tab for each of `views`, and the one that is chosen. */
export function Views({ views, ...props }: Props & { views: readonly View[] }) {
  const view = views.includes(props.place.view) ? props.place.view : "rates";
  const choose = (view: View) => props.change({ view, chart: undefined });
  const onKeyDown = (event: KeyboardEvent) => {
    const at = views.indexOf(view);
    const moves: Record<string, number> = {
      ArrowLeft: at - 1,
      ArrowRight: at + 1,
      Home: 0,
      End: -1,
    };
    const to = moves[event.key];
    const next = to === undefined ? undefined : views.at(to % views.length);
    if (!next) return;
    event.preventDefault();
    choose(next);
    document.getElementById(`tab-${next}`)?.focus();
  };
  return (
    <div class="card">
      <div class="tabs" role="tablist" aria-label="Results" onKeyDown={onKeyDown}>
        {views.map((each) => (
          <button
            key={each}
            id={`tab-${each}`}
            role="tab"
            aria-selected={each === view}
            tabIndex={each === view ? 0 : -1}
            onClick={() => choose(each)}
          >
            {VIEWS[each][0]}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-labelledby={`tab-${view}`}>
        <OneView {...props} view={view} />
      </div>
    </div>
  );
}

export function OneView({ view, ...props }: Props & { view: View }) {
  const element = useRef<HTMLDivElement>(null);
  const drawing = useDrawing(element);
  const catalogue = useCatalogue();
  const Shown = VIEWS[view][1];
  return (
    <div ref={element} class="view">
      {isTooLarge(props.source.text) ? (
        <p class="banner bad">{TOO_LARGE}</p>
      ) : (
        drawing && <Shown {...props} drawing={drawing} runs={props.place.runs ?? catalogue.runs} />
      )}
    </div>
  );
}

function Rates({ source, runs, drawing, place, change, bare }: ViewProps) {
  const chart = place.chart ?? "rates";
  const { method } = place;
  const asked = useAnswer({ ask: "run", source, runs, method, chart }, drawing);
  const batches = [...new Set([1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, runs])].sort((a, b) => a - b);
  return (
    <>
      {!bare && (
        <div class="options">
          <Choice
            label="Chart"
            value={chart}
            options={{ rates: "How often it fails", chance: "Chance of seeing it" }}
            onChoose={(chart) => change({ chart })}
          />
          <label>
            Method
            <select
              value={method}
              onChange={(event) => change({ method: event.currentTarget.value as Method })}
            >
              <option value="sampled">Plain runs</option>
              <option value="rare">Find rare failures</option>
              <option value="exact">Exact fractions</option>
            </select>
          </label>
          <label>
            Runs
            <select
              disabled={method === "exact"}
              value={runs}
              onChange={(event) => change({ runs: Number(event.currentTarget.value) })}
            >
              {batches.map((runs) => (
                <option key={runs} value={runs}>
                  {count(runs)}
                </option>
              ))}
            </select>
          </label>
        </div>
      )}
      <Whole asked={asked} stem={chart} bare={bare}>
        {({ rare_runs }, isStale) => <RareRuns runs={rare_runs} {...{ isStale, change }} />}
      </Whole>
    </>
  );
}

function Graph({ source, runs, drawing, bare }: ViewProps) {
  return (
    <Whole asked={useAnswer({ ask: "graph", source, runs }, drawing)} stem="graph" bare={bare} />
  );
}

function Variants({ source, runs, drawing, place, change, bare }: ViewProps) {
  const asked = useAnswer({ ask: "compare", source, runs, rare: place.method === "rare" }, drawing);
  return (
    <>
      {!bare && <RareBox {...{ place, change }} />}
      <Whole asked={asked} stem="variants" bare={bare} />
    </>
  );
}
