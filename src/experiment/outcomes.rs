//! How each test ended in a run.

use crate::{
    scenario::{Nanos, Outcome, TestId},
    sim::Observer,
};
use std::cell::RefCell;

/// How one test ended in one run.
#[derive(Clone, Copy)]
pub(crate) struct Ending {
    /// Its worst outcome, over all passes.
    pub outcome: Outcome,
    /// How many passes it finished before its first failure, or in all if it had none.
    pub clean_passes: u32,
    /// Whether it had passed when a teardown of its group failed.
    pub blamed: bool,
    /// How long its last pass took.
    pub took: Nanos,
    /// How many tests started before it.
    pub place: u32,
}

impl Ending {
    const NOT_RUN: Self =
        Self { outcome: Outcome::NotRun, clean_passes: 0, blamed: false, took: 0, place: u32::MAX };
}

/// Notes each test's [`Ending`]. Clearing it costs only as much as the run had tests.
#[derive(Default)]
pub(crate) struct Outcomes {
    endings: Vec<Ending>,
    started: Vec<TestId>,
}

impl Outcomes {
    pub fn clear(&mut self) {
        self.started.drain(..).for_each(|test| self.endings[test.index()] = Ending::NOT_RUN);
    }

    pub fn of(&self, test: TestId) -> Ending {
        self.endings.get(test.index()).copied().unwrap_or(Ending::NOT_RUN)
    }

    /// The tests that failed, in the order in which they started.
    pub fn failed(&self) -> impl Iterator<Item = TestId> {
        self.started.iter().copied().filter(|&test| self.of(test).outcome.is_failure())
    }

    fn entry(&mut self, test: TestId) -> &mut Ending {
        if self.endings.len() <= test.index() {
            self.endings.resize(test.index() + 1, Ending::NOT_RUN);
        }
        let ending = &mut self.endings[test.index()];
        if ending.place == u32::MAX {
            ending.place = self.started.len() as u32;
            self.started.push(test);
        }
        ending
    }
}

impl Observer for Outcomes {
    fn started(&mut self, test: TestId) {
        self.entry(test);
    }

    fn finished(&mut self, test: TestId, outcome: Outcome, took: Nanos) {
        let ending = self.entry(test);
        (ending.outcome, ending.took) = (ending.outcome.max(outcome), took);
        ending.clean_passes += u32::from(!ending.outcome.is_failure());
    }

    fn blamed(&mut self, test: TestId, outcome: Outcome) {
        let ending = self.entry(test);
        if !ending.outcome.is_failure() {
            (ending.blamed, ending.clean_passes) = (true, ending.clean_passes.saturating_sub(1));
        }
        ending.outcome = ending.outcome.max(outcome);
    }
}

/// Outcomes that can be read between the runs of a batch.
impl Observer for &RefCell<Outcomes> {
    fn started(&mut self, test: TestId) {
        self.borrow_mut().started(test);
    }

    fn finished(&mut self, test: TestId, outcome: Outcome, took: Nanos) {
        self.borrow_mut().finished(test, outcome, took);
    }

    fn blamed(&mut self, test: TestId, outcome: Outcome) {
        self.borrow_mut().blamed(test, outcome);
    }
}
