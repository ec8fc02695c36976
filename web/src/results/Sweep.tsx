import type { Control } from "../engine/protocol";
import { useAnswer } from "../engine/useAnswer";
import { Choice } from "./Choice";
import { Field } from "./Field";
import { RareBox } from "./Rare";
import { Whole } from "./Result";
import type { ViewProps } from "./Views";

const MOST_POINTS = 10;

/** A range for `--over`: the control's values, thinned out. */
function rangeOf(control: Control): string {
  if (control.widget === "text") return `${control.key}=${control.value}`;
  const stride = Math.ceil(control.values.length / MOST_POINTS);
  const values = control.values.filter((_, index) => (index + 1) % stride === 0);
  return `${control.key}=${values.join(",")}`;
}

export function Sweep({ source, runs, drawing, outline, place, change, bare }: ViewProps) {
  const controls = [...(outline?.params ?? []), ...(outline?.runner ?? [])];
  const usual = controls.find(({ widget }) => widget === "slider");
  const over = place.over.length > 0 || !usual ? place.over : [rangeOf(usual)];
  const chart = over.length === 1 ? (place.chart ?? "rates") : "rates";
  // Until there is an outline to choose from, any key lets the engine say what is wrong.
  const ranges = over.length > 0 ? over : ["runner.threads=1"];
  const rare = place.method === "rare";
  const asked = useAnswer({ ask: "sweep", source, runs, rare, over: ranges, chart }, drawing);

  const put = (index: number, range?: string) => {
    const next = [over[0], over[1]].with(index, range);
    change({ over: next.filter((range) => range !== undefined) });
  };
  const row = (label: string, index: number) => {
    const [key = "", values = ""] = over[index]?.split(/=(.*)/s) ?? [];
    const choose = (key: string) => {
      const control = controls.find((control) => control.key === key);
      put(index, control && rangeOf(control));
    };
    return (
      <div class="options">
        <label>
          {label}
          <select value={key} onChange={(event) => choose(event.currentTarget.value)}>
            {index > 0 && <option value="">nothing else</option>}
            {[...new Set([...controls.map(({ key }) => key), key])].filter(Boolean).map((key) => (
              <option key={key}>{key}</option>
            ))}
          </select>
        </label>
        {key && (
          <label class="grow">
            over
            <Field
              class="grow"
              placeholder="1,2,4 or 1ms..8ms:1ms"
              value={values}
              onCommit={(values) => put(index, `${key}=${values}`)}
            />
          </label>
        )}
        {!key && over.length === 1 && (
          <Choice
            label="Chart"
            value={chart}
            options={{ rates: "Rates", time: "Rate against time" }}
            onChoose={(chart) => change({ chart })}
          />
        )}
      </div>
    );
  };
  return (
    <>
      {!bare && row("Vary", 0)}
      {!bare && row("and", 1)}
      {!bare && <RareBox {...{ place, change }} />}
      <Whole asked={asked} stem="sweep" bare={bare} />
    </>
  );
}
