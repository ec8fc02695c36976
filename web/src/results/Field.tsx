import { useState } from "preact/hooks";

interface Props {
  value: string;
  onCommit: (value: string) => void;
  id?: string;
  class?: string;
  placeholder?: string;
}

/** A line of text that takes effect on Enter or on leaving it. What is typed outlasts a redraw. */
export function Field({ value, onCommit, ...rest }: Props) {
  const [typed, setTyped] = useState<string>();
  const commit = () => {
    if (typed !== undefined) onCommit(typed.trim());
    setTyped(undefined);
  };
  return (
    <input
      {...rest}
      type="text"
      spellcheck={false}
      autocapitalize="off"
      value={typed ?? value}
      onInput={(event) => setTyped(event.currentTarget.value)}
      onBlur={commit}
      onKeyDown={(event) => {
        if (event.key === "Enter") commit();
      }}
    />
  );
}
