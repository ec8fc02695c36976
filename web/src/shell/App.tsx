import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { Course } from "../course/Course";
import { Detective } from "../detective/Detective";
import { useCatalogue } from "../engine/catalogue";
import { AppearanceContext, useAppearance } from "../state/appearance";
import { type Change, type Place } from "../state/place";
import { hasUnsaved, useStorage } from "../state/storage";
import { usePlace, type Visit } from "../state/usePlace";
import { Embed } from "../workbench/Embed";
import { Workbench } from "../workbench/Workbench";
import { Header } from "./Header";

const SCREENS = { workbench: Workbench, embed: Embed, course: Course, detective: Detective };

export interface ScreenProps {
  place: Place;
  change: Change;
}

export function App({ first }: { first: Visit }) {
  useStorage();
  const [{ place, number, fault }, change] = usePlace(useCatalogue(), first);
  const [appearance, choose] = useAppearance(place.theme);
  const main = useRef<HTMLElement>(null);

  // As after loading a page, a followed link starts at the top, unless its control is still there.
  useLayoutEffect(() => {
    if (number === first.number) return;
    scrollTo(0, 0);
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [number, first]);

  return (
    <AppearanceContext.Provider value={appearance}>
      {place.mode !== "embed" && <Header {...{ place, change, appearance, choose }} />}
      <main ref={main} tabIndex={-1} class={place.mode}>
        {fault && (
          <p class="banner bad" role="alert">
            <span>
              <strong>That link could not be opened.</strong> {fault}
            </span>
            <button onClick={() => change({})}>Dismiss</button>
          </p>
        )}
        {hasUnsaved() && (
          <p class="banner bad" role="alert">
            This browser's storage is full or turned off, so your work lasts only as long as this
            tab. Save it to a file.
          </p>
        )}
        {!(fault && place.mode === "embed") && <Screen key={number} {...{ place, change }} />}
      </main>
    </AppearanceContext.Provider>
  );
}

/** A fault in drawing one screen leaves the rest of the page working. */
function Screen(props: ScreenProps) {
  const [error, retry] = useErrorBoundary() as [unknown, () => void];
  const Shown = SCREENS[props.place.mode];
  if (!(error instanceof Error)) return <Shown {...props} />;
  return (
    <p class="banner bad" role="alert">
      <span>The page met a fault of its own, and your text is kept. ({error.message})</span>
      <button onClick={retry}>Try again</button>
    </p>
  );
}
