// Work that outlives a reload. Each item has a key of its own, so two tabs do not undo each other.

import { useLayoutEffect, useState } from "preact/hooks";
import * as v from "valibot";
import { FORMAT } from "./place";

const PREFIX = `flakesim-lab/${FORMAT}/`;

/** What the browser refused to store, because its storage is full or turned off. */
const unsaved = new Map<string, string>();
const listeners = new Set<() => void>();

function stored<T>(read: (storage: Storage) => T): T | undefined {
  try {
    return read(localStorage);
  } catch {
    return undefined;
  }
}

/** The item under `key`, unless it is missing or has another shape. */
export function load<T>(key: string, schema: v.GenericSchema<unknown, T>): T | undefined {
  const json = unsaved.get(key) ?? stored((storage) => storage.getItem(PREFIX + key));
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), json);
  return parsed.success ? parsed.output : undefined;
}

export function save(key: string, value: unknown): void {
  const json = JSON.stringify(value);
  try {
    localStorage.setItem(PREFIX + key, json);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, json);
  }
  changed();
}

export function forget(key: string): void {
  unsaved.delete(key);
  stored((storage) => storage.removeItem(PREFIX + key));
  changed();
}

export function keysUnder(folder: string): string[] {
  const own = (stored(Object.keys) ?? []).filter((key) => key.startsWith(PREFIX));
  const keys = new Set([...own.map((key) => key.slice(PREFIX.length)), ...unsaved.keys()]);
  return [...keys].filter((key) => key.startsWith(folder));
}

/** Whether some work would be lost with this tab. */
export function hasUnsaved(): boolean {
  return [...unsaved.keys()].some((key) => key.includes("/"));
}

function changed(): void {
  for (const listener of listeners) listener();
}

/** Draws the component again whenever anything is stored, by this tab or another. */
export function useStorage(): void {
  const [, setVersion] = useState(0);
  useLayoutEffect(() => {
    const listener = () => setVersion((version) => version + 1);
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }, []);
}

addEventListener("storage", changed);
addEventListener("beforeunload", (event) => {
  if (hasUnsaved()) event.preventDefault();
});
