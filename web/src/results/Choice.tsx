import { useId } from "preact/hooks";

interface Props {
  label: string;
  value?: string;
  /** The label of each value. */
  options: Record<string, string>;
  onChoose: (value: string) => void;
}

/** One of a few values, as a row of radio buttons. */
export function Choice({ label, value, options, onChoose }: Props) {
  const name = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {Object.entries(options).map(([each, text]) => (
        <label key={each}>
          <input
            type="radio"
            name={name}
            checked={each === value}
            onChange={() => onChoose(each)}
          />
          {text}
        </label>
      ))}
    </div>
  );
}
