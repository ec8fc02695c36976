import type { BisectJson, Mystery } from "../engine/protocol";
import { useAnswer } from "../engine/useAnswer";
import { count, Result } from "../results/Result";
import { Text } from "../results/Text";
import { Copy } from "../shell/Copy";
import { go } from "../state/usePlace";

interface Props {
  mystery: Mystery;
  victim: string;
  accused: string[];
  /** What the student ran. */
  orders: string[][];
}

export function Solution({ mystery, victim, accused, orders }: Props) {
  const asked = useAnswer({ ask: "accuse", mystery, suspects: accused });
  const names = (tests: string[]) => tests.join(" and ") || "nobody";
  return (
    <Result asked={asked}>
      {({ correct, causes, searches, text, command }) => (
        <div class="stack">
          <div class={correct ? "verdict good" : "verdict bad"} role="status">
            <h2>{correct ? "Case closed" : "Not the culprit"}</h2>
            <p>
              You named {names(accused)}. The fate of {victim} depends on{" "}
              <strong>{causes.map(names).join(", or ") || "nobody"}</strong>.
            </p>
          </div>
          <div class="columns">
            <section class="card stage">
              <h2>You and the finders</h2>
              <p class="muted">Each finder began with the failure that you did.</p>
              <table>
                <thead>
                  <tr>
                    <th>who</th>
                    <th>runs</th>
                    <th>tests run</th>
                    <th>answer</th>
                  </tr>
                </thead>
                <tbody>
                  <Score
                    algorithm="you"
                    probes={orders.length}
                    test_executions={orders.flat().length}
                    correct={correct}
                  />
                  {searches.map(({ json, command }) => (
                    <Score key={command} {...(JSON.parse(json) as BisectJson)} />
                  ))}
                </tbody>
              </table>
              {searches.map(({ json, text, command }) => (
                <details key={command}>
                  <summary>How {(JSON.parse(json) as BisectJson).algorithm} searched</summary>
                  <Text label="Search" text={text} />
                  <Copy what="Command" text={command} />
                </details>
              ))}
            </section>
            <section class="card stage">
              <h2>The source</h2>
              <Text label="Source" text={text} />
              <Copy what="Command" text={command} />
              <div class="row">
                <button onClick={() => void go({ name: "mystery.toml", text, view: "graph" })}>
                  Open it in the workbench
                </button>
              </div>
            </section>
          </div>
        </div>
      )}
    </Result>
  );
}

function Score({ algorithm, probes, test_executions, correct }: BisectJson) {
  return (
    <tr>
      <th scope="row">{algorithm}</th>
      <td>{count(probes)}</td>
      <td>{count(test_executions)}</td>
      <td>
        <span class={correct ? "badge good" : "badge bad"}>{correct ? "right" : "missed"}</span>
      </td>
    </tr>
  );
}
