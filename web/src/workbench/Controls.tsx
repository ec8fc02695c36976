import { useId } from "preact/hooks";
import type { Control, Outline } from "../engine/protocol";
import { Field } from "../results/Field";
import type { ScreenProps } from "../shell/App";
import { Icon } from "../shell/Icon";

/** The runner's keys that are always in sight. */
const USUAL = ["runner.order", "runner.threads", "runner.retries", "runner.load"];

function isUsual({ key, widget }: Control): boolean {
  return key.startsWith("params.") ? widget !== "text" : USUAL.includes(key);
}

function keyOf(setting: string): string {
  return setting.split("=", 1)[0] ?? "";
}

interface Props extends ScreenProps {
  outline?: Outline;
}

/** The variant, the params and the runner. They change the results as `--set` does, not the text. */
export function Controls({ outline, place, change }: Props) {
  const { variants = [], params = [], runner = [] } = outline ?? {};
  const [variant = ""] = place.variant;
  const controls = [...params, ...runner];
  const id = useId();
  return (
    <section class="card controls" aria-label="Settings">
      <div class="knobs">
        {variants.length > 0 && (
          <div class="knob">
            <label for={id}>variant</label>
            <select
              id={id}
              value={variant}
              onChange={({ currentTarget: { value } }) => change({ variant: value ? [value] : [] })}
            >
              <option value="">as written</option>
              {variants.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </div>
        )}
        <Knobs controls={controls.filter(isUsual)} {...{ place, change }} />
      </div>
      <details>
        <summary>More settings</summary>
        <div class="knobs">
          <Knobs
            controls={controls.filter((control) => !isUsual(control))}
            {...{ place, change }}
          />
        </div>
      </details>
      <Changes {...{ place, change }} />
    </section>
  );
}

/** Every change that is in force, each with a button that takes it back. */
export function Changes({ place, change }: ScreenProps) {
  const chip = (list: "variant" | "set", item: string) => (
    <button
      key={list + item}
      class="chip"
      aria-label={`--${list} ${item}: take it back`}
      onClick={() => change({ [list]: place[list].filter((other) => other !== item) })}
    >
      <code>
        --{list} {item}
      </code>
      <Icon name="cross" />
    </button>
  );
  return (
    <div class="row changes">
      {place.variant.map((name) => chip("variant", name))}
      {place.set.map((setting) => chip("set", setting))}
    </div>
  );
}

export function Knobs({ controls, place, change }: ScreenProps & { controls: Control[] }) {
  return controls.map((control) => {
    const { key } = control;
    const set = place.set.findLast((setting) => keyOf(setting) === key)?.slice(key.length + 1);
    const onSet = (value: string) => {
      const others = place.set.filter((setting) => keyOf(setting) !== key);
      change({ set: value === "" ? others : [...others, `${key}=${value}`] });
    };
    return <Knob key={key} {...{ control, set, onSet }} />;
  });
}

function Knob({
  control,
  set,
  onSet,
}: {
  control: Control;
  set?: string;
  onSet: (value: string) => void;
}) {
  const id = useId();
  const value = set ?? control.value;
  const name = control.key.replace(/^\w+\./, "");
  return (
    <div class={set === undefined ? "knob" : "knob changed"} title={control.about}>
      <label for={id}>{name}</label>
      {control.widget === "text" && <Field id={id} value={value} onCommit={onSet} />}
      {control.widget === "menu" && (
        <select id={id} value={value} onChange={(event) => onSet(event.currentTarget.value)}>
          {[...new Set([...control.values, value])].map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
      )}
      {control.widget === "slider" && (
        <>
          <code aria-hidden="true">{value}</code>
          <input
            id={id}
            type="range"
            max={control.values.length - 1}
            value={control.values.indexOf(control.values.includes(value) ? value : control.value)}
            aria-valuetext={value}
            onInput={(event) => onSet(control.values[event.currentTarget.valueAsNumber] ?? "")}
          />
        </>
      )}
    </div>
  );
}
