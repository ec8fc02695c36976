// Completes keys and their values from the engine's schema, and steps from its vocabulary.

import type { Completion, CompletionSource } from "@codemirror/autocomplete";
import { StringStream } from "@codemirror/language";
import type { Text } from "@codemirror/state";
import type { Catalogue, Schema } from "../engine/protocol";
import { type Context, holdsCode, pathOf, readToken, startContext } from "./language";

export function completion(catalogue: Catalogue): CompletionSource {
  const { steps, keywords, functions, builtins } = catalogue.vocabulary;
  return (request) => {
    const word = request.matchBefore(/\w*/);
    if (!word || (word.text === "" && !request.explicit)) return null;
    const { doc } = request.state;
    const before = doc.sliceString(doc.lineAt(word.from).from, word.from);
    if (/(^|\s)#/.test(before)) return null;

    const context = contextAt(doc, word.from, catalogue);
    let options: Completion[];
    if (context.quote && holdsCode(context)) {
      const [section] = pathOf(context);
      const opened = before.slice(before.indexOf(context.quote) + 1);
      const inMessage =
        context.quote !== '"' && /^[^"]*("[^"]*"[^"]*)*"[^"]*$/.test(opened.replace(/^"+/, ""));
      if (inMessage) return null;
      const startsStep = section !== "params" && /(^|[;{'"])\s*$/.test(before);
      options = startsStep
        ? offer(steps, "step")
        : [
            ...offer(namesIn(doc), "").map((option) => ({ ...option, boost: 1 })),
            ...offer(functions, "function"),
            ...offer([...keywords, ...builtins], "built in"),
          ];
    } else if (context.reading === "value") {
      const values = schemasAt(catalogue.schema, pathOf(context)).flatMap((it) => it.enum ?? []);
      options = values.map((label) => ({ label, apply: context.quote ? label : `"${label}"` }));
    } else {
      options = schemasAt(catalogue.schema, pathOf(context))
        .flatMap((schema) => Object.entries(schema.properties ?? {}))
        .map(([label, { description }]) => ({ label, info: description }));
    }
    return { from: word.from, options, validFor: /^\w*$/ };
  };
}

function offer(labels: string[], detail: string): Completion[] {
  return labels.map((label) => ({ label, detail }));
}

/** The names that the text defines. They are not the engine's, as a half-typed step does not load. */
function namesIn(doc: Text): string[] {
  const names = new Set<string>();
  let defines = false;
  for (const line of doc.iterLines()) {
    if (line.startsWith("[")) defines = /^\[(params|resources|code)\]/.test(line);
    const pattern = defines ? /^(\w+)\s*=/g : /(?:\bread |\bparams\.|\bresources\.)(\w+)/g;
    for (const [, name = ""] of line.matchAll(pattern)) names.add(name);
  }
  return [...names];
}

/** Reads from the last header up to `position`. */
function contextAt(doc: Text, position: number, { vocabulary }: Catalogue): Context {
  let first = doc.lineAt(position);
  while (first.number > 1 && !first.text.startsWith("[")) first = doc.line(first.number - 1);
  const context = startContext();
  for (const line of doc.sliceString(first.from, position).split("\n")) {
    // The space makes even an empty line begin.
    const stream = new StringStream(`${line} `, 2, 2);
    while (!stream.eol()) {
      stream.start = stream.pos;
      readToken(stream, context, vocabulary);
    }
  }
  return context;
}

/** Every shape that the value at `path` may have. */
function schemasAt(schema: Schema, path: string[]): Schema[] {
  if (schema.anyOf) return schema.anyOf.flatMap((one) => schemasAt(one, path));
  const [key, ...rest] = path;
  if (key === undefined) return [schema];
  const inner = schema.properties?.[key] ?? schema.additionalProperties;
  return inner ? schemasAt(inner, rest) : [];
}
