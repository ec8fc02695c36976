import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Editor } from "../editor/Editor";
import { useCatalogue } from "../engine/catalogue";
import type { Cure } from "../engine/protocol";
import { useAnswer } from "../engine/useAnswer";
import { Views } from "../results/Views";
import type { ScreenProps } from "../shell/App";
import { download } from "../shell/download";
import { Icon } from "../shell/Icon";
import { useTitle } from "../shell/useTitle";
import { displacedBy, keepDraft, markOffered } from "../state/drafts";
import { isTooLarge, sourceOf, VIEWS } from "../state/place";
import { go } from "../state/usePlace";
import { Controls } from "./Controls";
import { Library } from "./Library";

export function Workbench({ place, change }: ScreenProps) {
  const catalogue = useCatalogue();
  const source = sourceOf(place, catalogue);
  const asked = useAnswer(isTooLarge(source.text) ? null : { ask: "outline", source });
  const outline = asked.answer;
  const title = outline?.title ?? source.name;
  useTitle(title);
  const [line, setLine] = useState<number>();
  const [opening, setOpening] = useState(false);
  const [displaced, setDisplaced] = useState(() => displacedBy(source.text));
  useEffect(() => displaced && markOffered(displaced), [displaced]);

  // Two edits can come before the next drawing.
  const last = useRef(source.text);
  useLayoutEffect(() => void (last.current = source.text), [source.text]);
  const onEdit = (edited: string) => {
    const pristine = sourceOf({ ...place, text: undefined }, catalogue);
    const lesson = place.text === undefined ? pristine.name : place.lesson;
    const text = lesson && edited === pristine.text ? undefined : edited;
    keepDraft(sourceOf({ ...place, lesson, text: edited }, catalogue).name, last.current, text);
    last.current = edited;
    change({ lesson, text });
  };
  const [cured, setCured] = useState<{
    cure: Cure;
    text: string;
    variant: string[];
    set: string[];
  }>();
  const onCure = (cure: Cure) => {
    setCured({ cure, text: source.text, variant: place.variant, set: place.set });
    onEdit(cure.text);
    change({ variant: [], set: [] });
  };
  const undoCure = () => {
    if (!cured) return;
    onEdit(cured.text);
    change({ variant: cured.variant, set: cured.set });
  };
  const file = place.text === undefined ? `${source.name}.toml` : source.name;
  return (
    <div class="split">
      <div class="results">
        {displaced && (
          <p class="banner" role="status">
            <span>Your edits to {displaced.name} are kept as a draft.</span>
            <span class="row">
              <button onClick={() => void go({ name: displaced.name, text: displaced.text })}>
                Go back to them
              </button>
              <button onClick={() => setDisplaced(undefined)}>Dismiss</button>
            </span>
          </p>
        )}
        <div class="heading">
          <h1>{title}</h1>
          <button class="primary" onClick={() => setOpening(true)}>
            <Icon name="open" /> Lessons and files
          </button>
          {outline?.about && <p class="about">{outline.about}</p>}
        </div>
        <Controls {...{ outline, place, change }} />
        {cured?.cure.text === source.text && (
          <p class="banner good" role="status">
            <span class="grow">
              <strong>Applied:</strong> {cured.cure.summary}
            </span>
            <button onClick={undoCure}>Undo</button>
          </p>
        )}
        <Views views={VIEWS} {...{ source, outline, place, change, onCure }} onLine={setLine} />
      </div>
      <section class="source" aria-label="Source">
        <div class="row spread toolbar">
          <code class="file">{file}</code>
          <div class="row">
            {place.lesson && place.text !== undefined && (
              <button class="quiet" onClick={() => void go({ lesson: place.lesson })}>
                Original
              </button>
            )}
            <button class="quiet" onClick={() => download(file, source.text)}>
              <Icon name="download" /> Save
            </button>
          </div>
        </div>
        <Editor text={source.text} outline={asked} {...{ line, onEdit }} />
      </section>
      {opening && <Library onClose={() => setOpening(false)} />}
    </div>
  );
}
