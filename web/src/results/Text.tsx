import Anser from "anser";

const MOST_LINES = 2000;
/** The command line wraps its paragraphs at a width in this range. */
const [LEAST_WIDTH, MOST_WIDTH] = [88, 100];

interface Line {
  parts: Anser.AnserJsonEntry[];
  plain: string;
  indent: number;
  isRow: boolean;
}

function read(line: string): Line {
  const parts = Anser.ansiToJson(line, { use_classes: true, remove_empty: true });
  const plain = parts.map((part) => part.content).join("");
  const isRow = /\S {2,}\S|^\s*\d*\s*\|/.test(plain);
  return { parts, plain, indent: plain.search(/\S|$/), isRow };
}

/** Whether `next` goes on with a sentence that did not fit on `line`. */
function continues(line: Line, next: Line): boolean {
  const isSentence = ({ plain, isRow }: Line) => !isRow && !/^\s*(flakesim |$)/.test(plain);
  const word = /\S*/.exec(next.plain.trimStart())?.[0] ?? "";
  return (
    isSentence(line) &&
    isSentence(next) &&
    line.indent === next.indent &&
    line.plain.length <= MOST_WIDTH &&
    line.plain.length + 1 + word.length > LEAST_WIDTH &&
    !/[.:]$/.test(line.plain)
  );
}

/** The lines, with those of one paragraph together. The title and the lines of a diff stand alone. */
function paragraphs(lines: Line[]): [Line, ...Line[]][] {
  const all: [Line, ...Line[]][] = [];
  let diffIndent = Infinity;
  for (const [index, line] of lines.entries()) {
    if (line.plain.startsWith("@@", line.indent)) diffIndent = line.indent;
    else if (line.indent < diffIndent) diffIndent = Infinity;
    const last = lines[index - 1];
    if (last && index > 1 && diffIndent === Infinity && continues(last, line))
      all.at(-1)?.push(line);
    else all.push([line]);
  }
  return all;
}

/** A command's text with its styles. Rows of a table stay whole, and prose wraps to fit the page. */
export function Text({ text, label }: { text: string; label: string }) {
  const lines = text.trimEnd().split("\n");
  return (
    <div class="text" role="group" aria-label={label} tabIndex={0}>
      {paragraphs(lines.slice(0, MOST_LINES).map(read)).map((paragraph, index) => (
        <div
          key={index}
          class={paragraph[0].isRow ? "cells" : "prose"}
          style={{ "--indent": `${paragraph[0].indent}ch` }}
        >
          {paragraph.map(({ parts }, index) => (
            <span key={index} class="line">
              {index > 0 && "\n"}
              {parts.map(({ content, fg, decorations }, index) => (
                <span key={index} class={[fg, ...decorations].filter(Boolean).join(" ")}>
                  {content}
                </span>
              ))}
            </span>
          ))}
        </div>
      ))}
      {lines.length > MOST_LINES && <div class="dim">(The command prints the rest.)</div>}
    </div>
  );
}
