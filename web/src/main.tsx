import { render } from "preact";
import { CatalogueContext } from "./engine/catalogue";
import { startEngine } from "./engine/lane";
import { App } from "./shell/App";
import { follow } from "./state/usePlace";
import "./styles/index.css";

const root = document.getElementById("lab") ?? document.body;
try {
  const catalogue = await startEngine();
  const first = await follow(catalogue);
  root.replaceChildren();
  render(
    <CatalogueContext.Provider value={catalogue}>
      <App first={first} />
    </CatalogueContext.Provider>,
    root,
  );
} catch (error) {
  root.replaceChildren();
  render(
    <p class="splash" role="alert">
      The lab could not start. It needs a current browser, with WebAssembly. ({String(error)})
    </p>,
    root,
  );
}
