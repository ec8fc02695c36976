import { autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { Annotation, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useCatalogue } from "../engine/catalogue";
import type { Outline } from "../engine/protocol";
import type { Asked } from "../engine/useAnswer";
import { isTooLarge, tidy, TOO_LARGE } from "../state/place";
import { completion } from "./completion";
import { scenarioLanguage } from "./language";

interface Props {
  text: string;
  onEdit: (text: string) => void;
  outline: Asked<Outline>;
  /** A line to point at, from 1. */
  line?: number;
}

/** Marks a change that came from outside, and so need not be reported. */
const fromOutside = Annotation.define<true>();
const pointAt = StateEffect.define<number | null>();
const pointer = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(lines, { effects, changes }) {
    const at = effects.find((effect) => effect.is(pointAt))?.value;
    if (at === undefined) return lines.map(changes);
    return Decoration.set(at === null ? [] : Decoration.line({ class: "this-step" }).range(at));
  },
  provide: (field) => EditorView.decorations.from(field),
});

export function Editor(props: Props) {
  const { text, outline, line } = props;
  const catalogue = useCatalogue();
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const editor = new EditorView({
      doc: latest.current.text,
      parent: parent.current ?? undefined,
      extensions: [
        lineNumbers(),
        lintGutter(),
        history(),
        bracketMatching(),
        pointer,
        scenarioLanguage(catalogue.vocabulary),
        autocompletion({ override: [completion(catalogue)], icons: false }),
        keymap.of([...defaultKeymap, ...historyKeymap, ...lintKeymap]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Scenario", tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          const isOwn = transactions.some((each) => !each.annotation(fromOutside));
          if (docChanged && isOwn) latest.current.onEdit(state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [catalogue]);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.toString() === text) return;
    editor.dispatch({
      changes: difference(editor.state.doc.toString(), tidy(text)),
      annotations: [fromOutside.of(true), isolateHistory.of("full")],
    });
  }, [text]);

  const { status } = outline;
  const refusal = status.is === "refused" ? status.refusal : undefined;
  const isChecked = status.is !== "working";
  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || !isChecked) return;
    const marks = (refusal?.marks ?? []).map((mark) => ({ ...mark, severity: "error" as const }));
    editor.dispatch(setDiagnostics(editor.state, marks));
  }, [refusal, isChecked]);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor) return;
    const { doc } = editor.state;
    const at = line && line <= doc.lines ? doc.line(line).from : null;
    editor.dispatch({ effects: pointAt.of(at) });
    if (at === null || editor.hasFocus) return;
    // Only the editor scrolls; the page must stay on the buttons that step.
    const [scroller, { top }] = [editor.scrollDOM, editor.lineBlockAt(at)];
    if (top < scroller.scrollTop || top > scroller.scrollTop + scroller.clientHeight - 60) {
      scroller.scrollTop = top - scroller.clientHeight / 2;
    }
  }, [line]);

  const [mark] = refusal?.marks ?? [];
  const showMark = () => {
    view.current?.dispatch({ selection: { anchor: mark?.from ?? 0 }, scrollIntoView: true });
    view.current?.focus();
  };
  return (
    <>
      <div class="editor" ref={parent} />
      <div role="status">
        {mark && (
          <button class="problem" onClick={showMark}>
            Line {text.slice(0, mark.from).split("\n").length}: {mark.message}
          </button>
        )}
        {isTooLarge(text) && <p class="problem">{TOO_LARGE}</p>}
      </div>
    </>
  );
}

/** One change that turns `old` into `text`, and leaves their common ends alone. */
function difference(old: string, text: string): { from: number; to: number; insert: string } {
  const most = Math.min(old.length, text.length);
  let [from, kept] = [0, 0];
  while (from < most && old[from] === text[from]) from++;
  while (from + kept < most && old.at(-1 - kept) === text.at(-1 - kept)) kept++;
  return { from, to: old.length - kept, insert: text.slice(from, text.length - kept) };
}
