// The controls of `--rare`.

import type { RareRun } from "../engine/protocol";
import type { ScreenProps } from "../shell/App";
import type { Change } from "../state/place";

export function RareBox({ place, change }: ScreenProps) {
  return (
    <div class="options">
      <label>
        <input
          type="checkbox"
          checked={place.method === "rare"}
          onChange={(event) => change({ method: event.currentTarget.checked ? "rare" : "sampled" })}
        />
        Find rare failures
      </label>
    </div>
  );
}

interface Props {
  runs: RareRun[];
  isStale: boolean;
  change: Change;
}

/** Each rare failure, with a button that opens its run. */
export function RareRuns({ runs, isStale, change }: Props) {
  return runs.map(({ test, about, ...run }) => (
    <p key={test} class="banner">
      <span class="grow">{about}</span>
      <button
        aria-label={`Replay a rare failure of ${test}`}
        disabled={isStale}
        onClick={() => change({ ...run, view: "replay", step: undefined, chart: undefined })}
      >
        Replay
      </button>
    </p>
  ));
}
