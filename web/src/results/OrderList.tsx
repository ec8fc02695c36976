import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "../shell/Icon";

interface Props {
  /** Every test. */
  tests: string[];
  /** Those that are to run. The others are listed after them. */
  order: string[];
  onChange: (order: string[]) => void;
  /** What to show beside a test. */
  badge: (test: string) => ComponentChildren;
}

/** Tests to tick and to put in order, by dragging or with buttons. */
export function OrderList({ tests, order, onChange, badge }: Props) {
  const dragged = useRef<string>(null);
  // A row that moves in the page loses the focus.
  const focused = useRef<Element>(null);
  useLayoutEffect(() => {
    if (focused.current instanceof HTMLElement) focused.current.focus({ preventScroll: true });
    focused.current = null;
  });
  const update = (order: string[]) => {
    focused.current = document.activeElement;
    onChange(order);
  };
  const without = (test: string) => order.filter((other) => other !== test);
  const move = (test: string, to: number) => {
    if (to >= 0 && to < order.length) update(without(test).toSpliced(to, 0, test));
  };
  return (
    <ol class="order" aria-label="Tests, in the order to run">
      {[...order, ...tests.filter((test) => !order.includes(test))].map((test, index) => {
        const runs = index < order.length;
        return (
          <li
            key={test}
            class={runs ? undefined : "left-out"}
            draggable={runs}
            onDragStart={() => (dragged.current = test)}
            onDragEnd={() => (dragged.current = null)}
            onDragOver={(event) => event.preventDefault()}
            onDrop={(event) => {
              event.preventDefault();
              if (dragged.current !== null)
                move(dragged.current, Math.min(index, order.length - 1));
            }}
          >
            <Icon name="grip" />
            <label>
              <input
                type="checkbox"
                checked={runs}
                onChange={() => update(runs ? without(test) : [...order, test])}
              />
              <code>{test}</code>
            </label>
            {badge(test)}
            <button
              class="quiet"
              aria-label={`Move ${test} up`}
              aria-disabled={!runs || index === 0}
              onClick={() => runs && move(test, index - 1)}
            >
              <Icon name="up" />
            </button>
            <button
              class="quiet"
              aria-label={`Move ${test} down`}
              aria-disabled={index >= order.length - 1}
              onClick={() => runs && move(test, index + 1)}
            >
              <Icon name="down" />
            </button>
          </li>
        );
      })}
    </ol>
  );
}

/** How one execution of a test ended. */
export function Outcome({ outcome, children }: { outcome: string; children?: ComponentChildren }) {
  const tone = outcome === "passed" ? "good" : /retry|not_run/.test(outcome) ? "doubtful" : "bad";
  return (
    <span class={`badge ${tone}`}>
      {tone !== "doubtful" && <Icon name={tone === "good" ? "check" : "cross"} />}
      {children}
      <span class={children && tone !== "doubtful" ? "unseen" : undefined}>
        {" "}
        {outcome.replaceAll("_", " ")}
      </span>
    </span>
  );
}
