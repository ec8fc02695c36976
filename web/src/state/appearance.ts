import { createContext } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import * as v from "valibot";
import { load, save } from "./storage";

const ChosenSchema = v.object({ dark: v.optional(v.boolean()), large: v.optional(v.boolean()) });
const system = matchMedia("(prefers-color-scheme: dark)");

export interface Appearance {
  dark: boolean;
  large: boolean;
}

export const AppearanceContext = createContext<Appearance>({ dark: false, large: false });

/** The theme and the size of type: as `theme` says, else as chosen, else as the system has it. */
export function useAppearance(theme?: string): [Appearance, (to: Partial<Appearance>) => void] {
  const [systemDark, setSystemDark] = useState(system.matches);
  useLayoutEffect(() => {
    system.onchange = () => setSystemDark(system.matches);
  }, []);
  const chosen = load("appearance", ChosenSchema) ?? {};
  const dark = theme ? theme === "dark" : (chosen.dark ?? systemDark);
  const large = chosen.large ?? false;
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  document.documentElement.classList.toggle("large", large);
  return [{ dark, large }, (to) => save("appearance", { ...chosen, ...to })];
}
