// Colours a scenario: TOML, with the language of steps inside its strings.

import {
  HighlightStyle,
  StreamLanguage,
  type StringStream,
  syntaxHighlighting,
} from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";
import type { Catalogue } from "../engine/protocol";

type Vocabulary = Catalogue["vocabulary"];

/** Where the reader is. Its lists are replaced and never changed, so that copies can share them. */
export interface Context {
  /** The names in the last `[header]`. */
  header: string[];
  /** The key of each inline table or list that is open. */
  open: { key: string[]; isList: boolean }[];
  key: string[];
  reading: "header" | "key" | "value";
  /** What will end the open string. */
  quote: string;
}

export function startContext(): Context {
  return { header: [], open: [], key: [], reading: "key", quote: "" };
}

/** The keys that lead to the reader's place, as if it were outside any variant. */
export function pathOf({ header, open, key }: Context): string[] {
  const path = [...header, ...open.flatMap((outer) => outer.key), ...key];
  return path[0] === "variants" && path.length > 1 ? path.slice(2) : path;
}

/** Whether a string here holds steps or an expression. */
export function holdsCode(context: Context): boolean {
  const section = pathOf(context)[0] ?? "";
  return !["title", "about", "exercise", "claims", "runner", "resources"].includes(section);
}

/** Reads one token, and gives its style. */
export function readToken(
  stream: StringStream,
  context: Context,
  words: Vocabulary,
): string | null {
  if (context.quote) return readString(stream, context, words);
  if (stream.sol() && context.open.length === 0)
    Object.assign(context, { key: [], reading: "key" });
  if (stream.eatSpace()) return null;
  if (stream.match(/^#.*/)) return "comment";

  if (context.reading !== "value" && stream.match(/^([\w-]+|"[^"]*"|'[^']*')/)) {
    const name = stream.current().replace(/^["'](.*).$/, "$1");
    context[context.reading] = [...context[context.reading], name];
    return context.reading === "header" ? "heading" : "propertyName";
  }
  if (stream.match(/^("""|'''|"|')/)) {
    context.quote = stream.current();
    return "punctuation";
  }
  if (stream.match(/^[\w.+-]*\w/) && context.reading === "value") return "number";
  stream.backUp(stream.current().length);

  const mark = stream.next();
  if (mark === "[" && context.reading === "key") {
    Object.assign(context, { header: [], reading: "header" });
  } else if (mark === "[" || mark === "{") {
    context.open = [...context.open, { key: context.key, isList: mark === "[" }];
    Object.assign(context, { key: [], reading: mark === "[" ? "value" : "key" });
  } else if ((mark === "]" || mark === "}") && context.reading !== "header") {
    Object.assign(context, { open: context.open.slice(0, -1), reading: "value" });
  } else if (mark === "," && !context.open.at(-1)?.isList) {
    Object.assign(context, { key: [], reading: "key" });
  } else if (mark === "=") {
    context.reading = "value";
  }
  return context.reading === "header" ? "heading" : "punctuation";
}

function readString(stream: StringStream, context: Context, words: Vocabulary): string | null {
  const { quote } = context;
  if (stream.sol() && quote.length === 1) {
    context.quote = "";
    return readToken(stream, context, words);
  }
  if (stream.match(quote)) {
    context.quote = "";
    return "punctuation";
  }
  const escapes = quote.startsWith('"');
  if (escapes && stream.match(/^\\.?/)) return "string";
  if (!holdsCode(context)) {
    if (!stream.match(/^[^"'\\]+/)) stream.next();
    return "string";
  }
  if (stream.match(quote.length === 3 ? /^#((?!'''|""").)*/ : /^#[^"']*/)) return "comment";
  if (stream.match(quote === '"' ? /^'[^'"]*'/ : /^"[^"]*"/)) return "string";
  if (stream.match(/^\d[\wµ.]*%?/)) return "number";
  if (stream.match(/^[\p{L}_][\p{L}\d_]*/u)) {
    const word = stream.current();
    if (words.steps.includes(word)) return "keyword";
    if (words.functions.includes(word) && stream.peek() === "(") return "macroName";
    return words.keywords.includes(word) || words.builtins.includes(word) ? "macroName" : null;
  }
  stream.next();
  return null;
}

const STYLE = HighlightStyle.define([
  { tag: tags.heading, class: "code-header" },
  { tag: tags.propertyName, class: "code-key" },
  { tag: tags.keyword, class: "code-step" },
  { tag: tags.macroName, class: "code-word" },
  { tag: tags.number, class: "code-number" },
  { tag: tags.string, class: "code-text" },
  { tag: [tags.comment, tags.punctuation], class: "muted" },
]);

export function scenarioLanguage(words: Vocabulary): Extension {
  const language = StreamLanguage.define<Context>({
    startState: startContext,
    token: (stream, context) => readToken(stream, context, words),
    languageData: { commentTokens: { line: "#" } },
  });
  return [language, syntaxHighlighting(STYLE)];
}
