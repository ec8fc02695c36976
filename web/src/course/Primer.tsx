/** As much of the language as the exercises need. docs/scenarios.md has all of it. */
const TERMS = [
  [
    "[resources]",
    "State that tests read and write, with its start value. It carries over from one test to the next.",
  ],
  [
    'r = { initial = 0, scope = "test" }',
    "Gives each test its own r. The usual scope is process, like a global; machine is like a file or a port.",
  ],
  ["[runner]", "How the tests are run: their order, threads, retries and limits."],
  ["write r = 1", "Changes a resource; also += and -=. reset r restores its start value."],
  ["read x = r", "Keeps a value in the local x."],
  ['expect r == 1 "why"', "Fails the test if the condition is false."],
  ["work 2ms; sleep 2ms", "Take time, during which others may run. Work slows down under load."],
  ["wait r timeout 2s", "Blocks until r is true. Add every 10ms to poll."],
  ["spawn { … }; join", "Starts a task in the background; waits for the test's tasks."],
  ["lock r { … }", "Holds the mutex of r for the block."],
  [
    "defer { … }",
    "Runs when the body ends, even if it failed. cleanup { … } also waits for subtests.",
  ],
  [
    '[hooks] before_each = "…"',
    "Steps around every test; also after_each, before_all and after_all. [groups.NAME] has the same, for the tests NAME::…",
  ],
  [
    "[code]; call save",
    "The product under test, and a call into it. Change it only if the task says that you may.",
  ],
  [
    "spawn job { … }; join job",
    "A named task, and a wait for it, like await. cancel job stops it.",
  ],
  ["notify r; wait for r", "An event. It is lost if nobody is waiting yet."],
  ["send 1 to q; receive x from q", "A queue or a channel. select { … } waits on several."],
  ["advance 300ms", 'Moves the clock of a test that has timers = "fake".'],
  ["uniform(1, 7); chance(5%)", "Random draws, which differ from run to run."],
];

export function Primer() {
  return (
    <details class="primer">
      <summary>How to read a scenario</summary>
      <dl>
        {TERMS.map(([term, meaning]) => (
          <div key={term}>
            <dt>
              <code>{term}</code>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}
