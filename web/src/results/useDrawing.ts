import type { RefObject } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import type { Drawing } from "../engine/protocol";
import { AppearanceContext } from "../state/appearance";

/** The widths at which the engine lays a figure out, in pixels of a page with 15 px type. */
const [NARROWEST, WIDEST, STEP] = [360, 760, 20];

/** How to draw a figure that fills `element`, with text that grows with the page's. */
export function useDrawing(element: RefObject<HTMLElement | null>): Drawing | undefined {
  const { dark, large } = useContext(AppearanceContext);
  const [width, setWidth] = useState<number>();
  useLayoutEffect(() => {
    const measured = element.current;
    if (!measured) return;
    const observer = new ResizeObserver(() => {
      const zoom = parseFloat(getComputedStyle(document.documentElement).fontSize) / 15;
      const width = Math.floor(measured.clientWidth / zoom / STEP - 2) * STEP;
      setWidth(Math.min(Math.max(width, NARROWEST), WIDEST));
    });
    observer.observe(measured);
    return () => observer.disconnect();
  }, [element, large]);
  return width === undefined ? undefined : { width, dark };
}
