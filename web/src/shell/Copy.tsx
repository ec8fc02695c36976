import { useState } from "preact/hooks";
import { Icon } from "./Icon";

/** A line of text, and a button that copies it. */
export function Copy({ what, text, disabled }: { what: string; text: string; disabled?: boolean }) {
  const [tried, setTried] = useState<{ text: string; result: string }>();
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setTried({ text, result: "Copied" });
    } catch {
      // A page served over plain HTTP has no clipboard.
      setTried({ text, result: "Select it to copy" });
    }
  };
  return (
    <div class="copy">
      <input
        readOnly
        value={text}
        aria-label={what}
        onFocus={(event) => event.currentTarget.select()}
      />
      <button
        class="quiet"
        title={`Copy the ${what.toLowerCase()}`}
        disabled={disabled}
        onClick={() => void copy()}
      >
        <Icon name="copy" />
        <span aria-live="polite">{tried?.text === text ? tried.result : "Copy"}</span>
      </button>
    </div>
  );
}
