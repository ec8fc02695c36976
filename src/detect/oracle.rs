//! The only window that an algorithm has on a suite.

use super::{Known, Test};

/// Runs tests on behalf of an algorithm: in the simulator, or for real.
pub trait Oracle {
    /// Runs exactly these tests from a fresh state, in this order. None may be named twice.
    fn run(&mut self, order: &[Test]) -> Result<Outcome, Stop>;

    /// Runs `before` and then `victim`, and tells how the victim fared.
    fn probe(&mut self, before: &[Test], victim: Test) -> Result<Verdict, Stop> {
        Ok(self.run(&[before, &[victim]].concat())?.verdict(victim))
    }

    /// The durations, groups and earlier runs of the suite, as far as they are known.
    fn known(&self) -> &Known {
        Known::NOTHING
    }
}

/// The oracle will run nothing more: the budget is spent, the user interrupted, or something
/// broke. The oracle keeps the reason for its owner; the algorithm only has to return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop;

/// The result of one run. A test in neither list passed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The tests that failed, timed out or crashed.
    pub failed: Vec<Test>,
    /// The tests that have no result.
    pub not_run: Vec<Test>,
}

impl Outcome {
    /// How a test of the run fared.
    pub fn verdict(&self, test: Test) -> Verdict {
        if self.failed.contains(&test) {
            Verdict::Failed
        } else if self.not_run.contains(&test) {
            Verdict::NotRun
        } else {
            Verdict::Passed
        }
    }
}

/// How one test fared in one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It ran and passed.
    Passed,
    /// It failed, timed out or crashed.
    Failed,
    /// It has no result, which is evidence of neither.
    NotRun,
}

/// An oracle that stops after a number of runs, and counts what they cost.
#[derive(Debug)]
pub struct Budgeted<O> {
    /// The oracle that does the running.
    pub inner: O,
    /// The runs so far.
    pub probes: u64,
    /// The tests executed in them.
    pub test_executions: u64,
    budget: u64,
}

impl<O> Budgeted<O> {
    /// Allows `budget` runs of `inner`.
    pub fn new(inner: O, budget: u64) -> Self {
        Self { inner, probes: 0, test_executions: 0, budget }
    }
}

impl<O: Oracle> Oracle for Budgeted<O> {
    fn run(&mut self, order: &[Test]) -> Result<Outcome, Stop> {
        if self.probes == self.budget {
            return Err(Stop);
        }
        let outcome = self.inner.run(order)?;
        self.probes += 1;
        self.test_executions += order.len().saturating_sub(outcome.not_run.len()) as u64;
        Ok(outcome)
    }

    fn known(&self) -> &Known {
        self.inner.known()
    }
}

impl<F: FnMut(&[Test]) -> Result<Outcome, Stop>> Oracle for F {
    fn run(&mut self, order: &[Test]) -> Result<Outcome, Stop> {
        self(order)
    }
}
