//! The conditions of an experiment, as changes to a scenario.

use crate::{
    render::format,
    scenario::{
        Loaded, Order, Overrides, Runner, RunnerKey, RunnerValue, Scenario, edit::Edit, spell_names,
    },
    sim::Seed,
};
use std::sync::Arc;

/// One difference between an experiment and the scenario as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// A runner key has another value.
    Runner(RunnerValue),
    /// Steps or marks differ.
    Edit(Edit),
}

impl From<RunnerValue> for Change {
    fn from(value: RunnerValue) -> Self {
        Self::Runner(value)
    }
}

impl From<Edit> for Change {
    fn from(edit: Edit) -> Self {
        Self::Edit(edit)
    }
}

/// A scenario's settings after some [`Change`]s. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setup {
    /// The runner, with its changes made.
    pub runner: Arc<Runner>,
    /// The other changes.
    pub edits: Vec<Edit>,
}

impl Setup {
    /// No change to a scenario that has this runner.
    pub fn as_written(runner: &Runner) -> Self {
        Self { runner: runner.clone().into(), edits: Vec::new() }
    }

    /// The same with retries and `fail_fast` off, so that no failure is hidden.
    pub fn of(runner: &Runner) -> Self {
        Self::as_written(runner).with(RunnerValue::Retries(0)).with(RunnerValue::FailFast(false))
    }

    /// This setup with one more change.
    pub fn with(&self, change: impl Into<Change>) -> Self {
        let mut setup = self.clone();
        match change.into() {
            Change::Runner(value) => Arc::make_mut(&mut setup.runner).set(value),
            Change::Edit(edit) => setup.edits.push(edit),
        }
        setup
    }

    /// The same changes, made to a scenario with the runner `to` in place of one with `from`.
    pub(crate) fn moved(&self, from: &Runner, to: &Runner) -> Self {
        let unchanged = Self { edits: self.edits.clone(), ..Self::as_written(to) };
        self.runner.changes_from(from).into_iter().fold(unchanged, |setup, it| setup.with(it))
    }

    /// This setup, one test at a time.
    pub(crate) fn serial(&self) -> Self {
        self.with(RunnerValue::Processes(1)).with(RunnerValue::Threads(1))
    }

    /// This setup, one test at a time and each test once.
    pub(crate) fn serial_once(&self) -> Self {
        self.serial().with(RunnerValue::Count(1))
    }

    /// Whether tests can overlap.
    pub(crate) fn is_parallel(&self) -> bool {
        self.runner.threads > 1 || self.runner.processes > 1
    }

    /// A copy of `scenario` with the changes made.
    pub fn apply(&self, scenario: &Scenario) -> Scenario {
        let mut changed = scenario.clone();
        self.runner.changes_from(&scenario.runner).into_iter().for_each(|value| changed.set(value));
        changed.edit(&self.edits);
        changed
    }

    /// What to add to `flakesim replay` and the words of `input` to make the run with this `seed`.
    pub fn arguments(&self, input: &Loaded, seed: Seed) -> Vec<String> {
        // A flag beats any `--set`, so only a flag can undo one that the user gave.
        self.words(input, seed, |key| input.overrides.flags.iter().any(|(given, _)| *given == key))
    }

    /// The whole command, for a shell.
    pub fn command(&self, input: &Loaded, seed: Seed) -> String {
        let words = self.words(input, seed, |key| Overrides::FLAGS.contains(&key));
        format::replay(&input.words(), &words)
    }

    fn words(
        &self,
        input: &Loaded,
        seed: Seed,
        is_flag: impl Fn(RunnerKey) -> bool,
    ) -> Vec<String> {
        let mut words = Vec::new();
        for change in self.runner.changes_from(&input.runner) {
            let key = change.key();
            let value = match change {
                RunnerValue::Order(Order::List(tests)) => {
                    spell_names(tests.iter().map(|&test| &*input[test].name))
                }
                _ => self.runner.spell(key),
            };
            if is_flag(key) {
                words.extend([format!("--{key}"), value]);
            } else {
                words.extend(["--set".into(), key.assign(value)]);
            }
        }
        words.extend(self.edits.iter().flat_map(|edit| edit.words(input)));
        words.extend(["--seed".into(), seed.to_string()]);
        words
    }
}
