//! The conditions of an experiment, as changes to a scenario.

use crate::scenario::{Order, Runner, RunnerKey, RunnerValue, Scenario, edit::Edit, spell_names};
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

    /// The runner keys and values that make the changes to the file of `scenario`. There are none for
    /// a setup with edits, since `replay` has no arguments for those.
    pub fn assignments(&self, scenario: &Scenario) -> Option<Vec<(RunnerKey, String)>> {
        let spell = |value: RunnerValue| match &value {
            RunnerValue::Order(Order::List(tests)) => {
                (value.key(), spell_names(tests.iter().map(|&test| &*scenario[test].name)))
            }
            _ => (value.key(), self.runner.spell(value.key())),
        };
        let changes = self.runner.changes_from(&scenario.runner).into_iter();
        self.edits.is_empty().then(|| changes.map(spell).collect())
    }
}
