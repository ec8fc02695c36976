//! `replay`: what happened in one run, and why each test failed.

mod blame;
mod figure;
mod json;
mod moments;
mod perfetto;
mod text;
mod trials;

pub use moments::{Holding, Moment};

use super::Result;
use crate::{
    program::Program,
    render::{Output, figure::Figure, format},
    scenario::{Input, Loaded, TestId, edit::EditFlag},
    sim::{Seed, Simulator, Trace},
};
use blame::Blame;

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
    /// For the first few failures of the shown tests.
    blames: Vec<Blame>,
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
        let program = Program::plain(input.scenario.clone());
        let mut simulator = Simulator::new(&program);
        let trace = Trace::record_on(&mut simulator, None, seed)?;
        let blames = Blame::all(&trace, simulator, shown.as_deref());
        Ok(Self { input, trace, outcomes_only: false, shown, blames })
    }

    /// The run as a timeline.
    pub fn figure(&self) -> Figure {
        figure::timeline(&self.trace, &self.blames, self.shown.as_deref(), None)
            .with_changes(&self.input.overrides.summary())
    }

    /// The whole run in Chrome's trace event format, which [Perfetto](https://ui.perfetto.dev) opens.
    pub fn perfetto_trace(&self) -> String {
        perfetto::trace(&self.trace, &self.blames)
    }
}

impl Output for Replay {
    fn styled(&self) -> String {
        if self.outcomes_only {
            text::outcomes(&self.trace, self.shown.as_deref())
        } else {
            text::story(&self.trace, &self.blames, self.shown.as_deref())
        }
    }

    fn notes(&self) -> Vec<String> {
        let note = |(flag, value): &(EditFlag, String)| {
            format!("this run was changed by {}", format::command(flag.words(value)))
        };
        self.input.overrides.edits.iter().map(note).collect()
    }
}
