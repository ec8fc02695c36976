import Anser from "anser";

const MOST_LINES = 2000;

/** A command's text with its styles. Rows of a table stay whole, and prose wraps. */
export function Text({ text, label }: { text: string; label: string }) {
  const lines = text.trimEnd().split("\n");
  return (
    <div class="text" role="group" aria-label={label} tabIndex={0}>
      {lines.slice(0, MOST_LINES).map((line, index) => {
        const parts = Anser.ansiToJson(line, { use_classes: true, remove_empty: true });
        const plain = parts.map((part) => part.content).join("");
        const indent = plain.search(/\S|$/);
        const isRow = /\S {2,}\S|^\s*\d*\s*\|/.test(plain);
        return (
          <div key={index} class={isRow ? "cells" : "prose"} style={{ "--indent": `${indent}ch` }}>
            {parts.map(({ content, fg, decorations }, index) => (
              <span key={index} class={[fg, ...decorations].filter(Boolean).join(" ")}>
                {content}
              </span>
            ))}
          </div>
        );
      })}
      {lines.length > MOST_LINES && <div class="dim">(The command prints the rest.)</div>}
    </div>
  );
}
