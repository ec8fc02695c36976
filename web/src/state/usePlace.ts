import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Catalogue } from "../engine/protocol";
import { type Change, isTooLarge, type Place, readPlace, START, writePlace } from "./place";

/** Browsers limit how often an address may change. */
const MS_BEFORE_WRITING = 150;

export interface Visit {
  place: Place;
  /** Counts the links that were followed, so that each starts afresh. */
  number: number;
  /** Why the last link could not be opened. */
  fault?: string;
}

/** The visit that the address asks for or, if it is broken, `before` with the reason. */
export async function follow(catalogue: Catalogue, before?: Visit): Promise<Visit> {
  try {
    return { place: await readPlace(location.hash, catalogue), number: (before?.number ?? 0) + 1 };
  } catch (error) {
    return { place: START, number: 0, ...before, fault: (error as Error).message };
  }
}

/** Goes to `place` as a link would, so that Back returns. */
export async function go(place: Partial<Place>): Promise<void> {
  location.hash = await writePlace({ ...START, ...place });
}

/** The place, kept in step with the address in both directions. */
export function usePlace(catalogue: Catalogue, first: Visit): [Visit, Change] {
  const [visit, setVisit] = useState(first);
  const latest = useRef(visit);
  latest.current = visit;
  // The address that this visit came from or last wrote. Any other is a link still to be followed.
  const own = useRef(location.hash);

  useLayoutEffect(() => {
    const onLink = async () => {
      const hash = location.hash;
      const next = await follow(catalogue, latest.current);
      if (hash !== location.hash) return;
      own.current = hash;
      setVisit(next);
    };
    const listener = () => void onLink();
    addEventListener("hashchange", listener);
    return () => removeEventListener("hashchange", listener);
  }, [catalogue]);

  useEffect(() => {
    if (visit === first || isTooLarge(visit.place.text ?? "")) return;
    const write = async () => {
      const hash = await writePlace(visit.place);
      if (visit !== latest.current || location.hash !== own.current) return;
      history.replaceState(null, "", hash);
      own.current = location.hash;
    };
    const timer = setTimeout(() => void write(), MS_BEFORE_WRITING);
    return () => clearTimeout(timer);
  }, [visit, first]);

  const change: Change = (change) => {
    setVisit(({ place, number }) => ({ place: { ...place, ...change }, number }));
  };
  return [visit, change];
}
