import { useCatalogue } from "../engine/catalogue";
import { useAnswer } from "../engine/useAnswer";
import { OneView } from "../results/Views";
import type { ScreenProps } from "../shell/App";
import { link, sourceOf, type View, writePlace } from "../state/place";
import { Knobs } from "./Controls";
import { useEffect, useState } from "preact/hooks";

export function canEmbed(view: View): boolean {
  return view !== "order" && view !== "diagnosis";
}

/** One figure with its sliders, for an `<iframe>`: the params, and the runner's keys in the link. */
export function Embed({ place, change }: ScreenProps) {
  const source = sourceOf(place, useCatalogue());
  const outline = useAnswer({ ask: "outline", source }).answer;
  const view = canEmbed(place.view) ? place.view : "rates";
  const [linked] = useState(place.set);
  const controls = [
    ...(outline?.params ?? []).filter(({ widget }) => widget !== "text"),
    ...(outline?.runner ?? []).filter(({ key }) => linked.some((it) => it.startsWith(`${key}=`))),
  ];
  const swept = view === "sweep" ? place.over : [];

  const [whole, setWhole] = useState(link({}));
  useEffect(() => void writePlace({ ...place, mode: "workbench" }).then(setWhole), [place]);
  return (
    <>
      <h1 class="unseen">{outline?.title ?? source.name}</h1>
      <div class="knobs">
        <Knobs
          controls={controls.filter(
            ({ key }) => !swept.some((range) => range.startsWith(`${key}=`)),
          )}
          {...{ place, change }}
        />
      </div>
      <OneView {...{ view, source, outline, place, change }} bare />
      <a href={whole} target="_blank" rel="noreferrer">
        Open in the flakesim lab
      </a>
    </>
  );
}
