import { useRef, useState } from "preact/hooks";
import type { Appearance } from "../state/appearance";
import { link, type Place } from "../state/place";
import { go } from "../state/usePlace";
import type { ScreenProps } from "./App";
import { Icon } from "./Icon";
import { Share } from "./Share";

const MODES = [
  ["workbench", "Workbench"],
  ["course", "Course"],
  ["detective", "Detective"],
] as const;

interface Props extends ScreenProps {
  appearance: Appearance;
  choose: (to: Partial<Appearance>) => void;
}

export function Header({ place, change, appearance: { dark, large }, choose }: Props) {
  const [sharing, setSharing] = useState(false);
  // A mode is found as it was left.
  const left = useRef<Partial<Record<Place["mode"], Place>>>({});
  left.current[place.mode] = place;

  const resume = (event: MouseEvent, mode: Place["mode"]) => {
    const last = left.current[mode];
    if (!last || event.ctrlKey || event.metaKey || (place.mode === "course" && mode === "course"))
      return;
    event.preventDefault();
    void go(last);
  };
  const switchTheme = () => {
    choose({ dark: !dark });
    if (place.theme) change({ theme: undefined });
  };
  return (
    <header class="top">
      <span class="brand">
        <svg viewBox="0 0 19 19" aria-hidden="true">
          <rect width="8.5" height="8.5" rx="2" />
          <rect x="10.5" width="8.5" height="8.5" rx="2" />
          <rect y="10.5" width="8.5" height="8.5" rx="2" />
          <circle cx="14.75" cy="14.75" r="4.25" />
        </svg>
        <span>
          <strong>flakesim</strong> lab
        </span>
      </span>
      <nav aria-label="Modes">
        {MODES.map(([mode, label]) => (
          <a
            key={mode}
            href={link({ mode })}
            aria-current={mode === place.mode ? "page" : undefined}
            onClick={(event) => resume(event, mode)}
          >
            {label}
          </a>
        ))}
      </nav>
      <div class="row">
        <button
          class="quiet"
          title="Large type, for a projector"
          aria-label="Large type"
          aria-pressed={large}
          onClick={() => choose({ large: !large })}
        >
          <Icon name="type" />
        </button>
        <button
          class="quiet"
          title="Dark theme"
          aria-label="Dark theme"
          aria-pressed={dark}
          onClick={switchTheme}
        >
          <Icon name="moon" />
        </button>
        <button onClick={() => setSharing(true)}>
          <Icon name="link" /> Share
        </button>
      </div>
      {sharing && <Share place={place} onClose={() => setSharing(false)} />}
    </header>
  );
}
