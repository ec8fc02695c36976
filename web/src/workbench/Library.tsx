import { useState } from "preact/hooks";
import { byTheme, useCatalogue } from "../engine/catalogue";
import { Dialog } from "../shell/Dialog";
import { download } from "../shell/download";
import { Icon } from "../shell/Icon";
import { drafts } from "../state/drafts";
import { link, MOST_BYTES, tidy, TOO_LARGE } from "../state/place";
import { forget } from "../state/storage";
import { go } from "../state/usePlace";

const BLANK = `format = 1
title = "My suite"

[runner]
order = "shuffle"

[resources]
counter = 0

[tests]
first = "expect counter == 0"
second = "write counter += 1"
`;

/** Everything that can be opened: a file, a draft or a lesson. */
export function Library({ onClose }: { onClose: () => void }) {
  const { lessons } = useCatalogue();
  const [fault, setFault] = useState<string>();
  const open = (name: string, text: string) => void go({ name, text }).then(onClose);
  const openFile = (file?: File) => {
    if (!file) return;
    if (file.size > MOST_BYTES) {
      setFault(`${file.name} is too large. ${TOO_LARGE}`);
      return;
    }
    // Unlike `File.text`, a reader follows a byte order mark to UTF-16.
    const reader = new FileReader();
    reader.onload = () => open(file.name, tidy(reader.result as string));
    reader.onerror = () => setFault(`${file.name} could not be read.`);
    reader.readAsText(file);
  };
  const own = drafts();
  return (
    <Dialog title="Lessons and files" onClose={onClose}>
      <div class="row">
        <label class="button">
          <Icon name="open" /> Open a file
          <input
            class="unseen"
            type="file"
            accept=".toml"
            onChange={(event) => openFile(event.currentTarget.files?.[0])}
          />
        </label>
        <button onClick={() => open("scenario.toml", BLANK)}>A new scenario</button>
      </div>
      {fault && (
        <p class="banner bad" role="alert">
          {fault}
        </p>
      )}
      {own.length > 0 && <h3 class="eyebrow">Your drafts</h3>}
      {own.map(({ key, name, text, time }) => (
        <div key={key} class="row draft">
          <button class="entry grow" onClick={() => open(name, text)}>
            {name} <small class="muted">edited {new Date(time).toLocaleString()}</small>
          </button>
          <button class="quiet" aria-label={`Save ${name}`} onClick={() => download(name, text)}>
            <Icon name="download" />
          </button>
          <button
            class="quiet"
            aria-label={`Delete ${name}`}
            onClick={() => confirm(`Delete your draft of ${name}?`) && forget(key)}
          >
            <Icon name="cross" />
          </button>
        </div>
      ))}
      {byTheme(lessons).map(([theme, lessons]) => (
        <section key={theme}>
          <h3 class="eyebrow">{theme}</h3>
          <div class="entries">
            {lessons.map(({ name, title }) => (
              <a key={name} class="entry" href={link({ lesson: name })} onClick={onClose}>
                {title} <code class="muted">{name}</code>
              </a>
            ))}
          </div>
        </section>
      ))}
    </Dialog>
  );
}
