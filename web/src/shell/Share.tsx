import { useEffect, useState } from "preact/hooks";
import { isTooLarge, type Place, TOO_LARGE, writePlace } from "../state/place";
import { canEmbed } from "../workbench/Embed";
import { Copy } from "./Copy";
import { Dialog } from "./Dialog";

export function Share({ place, onClose }: { place: Place; onClose: () => void }) {
  const [[link, embedded], setLinks] = useState<string[]>([]);
  const tooLarge = isTooLarge(place.text ?? "");
  useEffect(() => {
    const address = async (place: Place) => new URL(await writePlace(place), location.href).href;
    if (!tooLarge)
      void Promise.all([address(place), address({ ...place, mode: "embed" })]).then(setLinks);
  }, [place, tooLarge]);

  const frame = Object.assign(document.createElement("iframe"), {
    title: "flakesim",
    width: "720",
    height: "560",
  });
  return (
    <Dialog title="Share" onClose={onClose}>
      {tooLarge && <p>{TOO_LARGE}</p>}
      {link && (
        <>
          <p>
            {place.mode === "course"
              ? "The link opens this page of the course. To share your own fix, open it in the workbench first."
              : "The link holds all that you see. Nothing is uploaded."}
          </p>
          <Copy what="Link" text={link} />
        </>
      )}
      {embedded && place.mode === "workbench" && canEmbed(place.view) && (
        <>
          <p>This shows the figure and its sliders inside a page of your own.</p>
          <Copy what="HTML to embed" text={Object.assign(frame, { src: embedded }).outerHTML} />
        </>
      )}
      {location.protocol === "file:" && (
        <p class="muted">
          This page is a file on your disk. For links that others can open, put it on any web
          server.
        </p>
      )}
    </Dialog>
  );
}
