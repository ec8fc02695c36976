import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Catalogue, Lesson } from "./protocol";

export const CatalogueContext = createContext<Catalogue | null>(null);

export function useCatalogue(): Catalogue {
  const catalogue = useContext(CatalogueContext);
  if (!catalogue) throw new Error("the engine has not started");
  return catalogue;
}

/** The lessons under their themes, in teaching order. */
export function byTheme<L extends Lesson>(lessons: L[]): [string, L[]][] {
  const themes = new Set(lessons.map((lesson) => lesson.theme));
  return [...themes].map((theme) => [theme, lessons.filter((lesson) => lesson.theme === theme)]);
}
