//! `replay`: what happened in one run, and why each test failed.

mod blame;
mod figure;
mod json;
mod perfetto;
mod text;

use super::Result;
use crate::{
    render::{Output, figure::Figure},
    scenario::{Input, Loaded, TestId},
    sim::{Seed, Trace},
};

/// One run in full.
#[derive(Clone, Debug)]
pub struct Replay {
    /// What was run.
    pub input: Loaded,
    /// What happened.
    pub trace: Trace,
    /// Whether to show only what a real runner would print, for exercises.
    pub outcomes_only: bool,
    shown: Option<Vec<TestId>>,
}

impl Replay {
    /// Records the run with this `seed`, to show the tests that match `show`, or all.
    pub fn of(input: Input, seed: Seed, show: &[String]) -> Result<Self> {
        Self::of_loaded(input.load()?, seed, show)
    }

    /// The same, for a scenario that is checked already.
    pub fn of_loaded(input: Loaded, seed: Seed, show: &[String]) -> Result<Self> {
        input.runner.profile.check_seed(seed)?;
        let shown = input.shown(show)?;
        let trace = Trace::record(input.scenario.clone(), seed)?;
        Ok(Self { input, trace, outcomes_only: false, shown })
    }

    /// The run as a timeline.
    pub fn figure(&self) -> Figure {
        figure::timeline(&self.trace, self.shown.as_deref())
            .with_changes(&self.input.overrides.summary())
    }

    /// The whole run in Chrome's trace event format, which [Perfetto](https://ui.perfetto.dev) opens.
    pub fn perfetto_trace(&self) -> String {
        perfetto::trace(&self.trace)
    }
}

impl Output for Replay {
    fn styled(&self) -> String {
        let tell = if self.outcomes_only { text::outcomes } else { text::story };
        tell(&self.trace, self.shown.as_deref())
    }

    fn notes(&self) -> Vec<String> {
        let edits = self.input.overrides.edit_summary();
        edits.map(|edit| format!("this run was changed by {edit}")).collect()
    }
}
