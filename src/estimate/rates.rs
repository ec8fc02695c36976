//! How a suite and each of its tests fare, whether that was sampled or computed.

use super::{Method, Rate, Sampling};
use crate::{scenario::Outcome, sim::Seed};
use num_rational::BigRational;
use std::sync::Arc;

/// The rates of a scenario, from [`Sampling::estimate`] or [`Rates::exact`].
#[derive(Clone, Debug, PartialEq)]
pub struct Rates {
    /// Where they come from.
    pub basis: Basis,
    /// The suite as a whole.
    pub suite: SuiteRates,
    /// Each test, in declared order.
    pub tests: Vec<TestRates>,
}

/// Where some rates come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// They were counted in this batch of runs.
    Sampled(Sampling),
    /// They were computed, with a fair shuffle of every level in place of a profile's own.
    Exact(Method),
}

/// How the suite fares.
#[derive(Clone, Debug, PartialEq)]
pub struct SuiteRates {
    /// The share of runs in which a test fails, a process dies or a failure goes unhandled. None if
    /// nothing ever runs, or if an exact method does not reach it.
    pub rate: Option<Rate>,
    /// The share of runs that a stray task fails without failing a test.
    pub unhandled: Rate,
    /// The seed of the first such run that was seen.
    pub first_seed: Option<Seed>,
    /// The share of runs that pass only thanks to a retry, which only a sample counts.
    pub retried: Option<Rate>,
    /// The simulated time of a run, if that is known.
    pub mean_seconds: Option<f64>,
}

/// How one test fares.
#[derive(Clone, Debug, PartialEq)]
pub struct TestRates {
    /// The seed of the first run in which it was seen to fail, time out or crash.
    pub first_seed: Option<Seed>,
    /// Likewise, to pass only on a retry.
    pub first_retry_seed: Option<Seed>,
    /// The simulated time of an execution, with its retries, if it runs and that is known.
    pub mean_seconds: Option<f64>,
    /// What a search for rare failures added, if there was one.
    pub rare: Option<Box<Rare>>,
    pub(super) outcomes: Outcomes,
}

/// Bounds on a test's rate that reach below what plain runs can show. Each holds 95 times in 100.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Rare {
    /// The best estimate for the ways of failing that were found; none if it is unsettled.
    pub found_rate: Option<f64>,
    /// A lower bound from those ways; zero if there are none.
    pub at_least: f64,
    /// An upper bound from the plain runs.
    pub at_most: f64,
    /// What the likeliest ways take, if the search found any.
    pub when: Option<String>,
    /// The arguments of `replay` for a run in which it fails.
    pub replay: Option<Vec<String>>,
    /// False if it needed a search and the suite was too large for one.
    pub searched: bool,
}

/// The runs by a test's worst outcome in them.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Outcomes {
    Counted([u64; 6], Executions),
    /// The share of each outcome, then that of the failures together. Most tests have the same.
    Exact(Arc<([BigRational; 6], BigRational)>),
}

/// How often a test ran in a batch, counting every pass of `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Executions {
    /// All of them.
    pub all: u64,
    /// Those that failed, timed out or crashed.
    pub failed: u64,
}

impl Rates {
    pub(super) fn new(basis: Basis, mut suite: SuiteRates, tests: Vec<TestRates>) -> Self {
        let ran = tests.iter().any(TestRates::ran);
        suite.rate = suite.rate.filter(|rate| ran || !rate.is_zero());
        Self { basis, suite, tests }
    }
}

impl Basis {
    /// The rate of something that never happened.
    pub(crate) fn zero(self) -> Rate {
        match self {
            Self::Sampled(sampling) => Rate::sampled(0, sampling.runs),
            Self::Exact(_) => Rate::certain(false),
        }
    }
}

impl TestRates {
    /// The share of runs in which it fails, times out or crashes at least once; none if it never runs.
    pub fn rate(&self) -> Option<Rate> {
        self.ran().then(|| self.failures())
    }

    /// The same share, which is zero if it never runs.
    pub fn failures(&self) -> Rate {
        match &self.outcomes {
            Outcomes::Counted(runs, _) => {
                Rate::sampled(runs[Outcome::Failed as usize..].iter().sum(), runs.iter().sum())
            }
            Outcomes::Exact(shares) => Rate::Exact(shares.1.clone()),
        }
    }

    /// The share of runs in which `outcome` is its worst.
    pub fn rate_of(&self, outcome: Outcome) -> Rate {
        match &self.outcomes {
            Outcomes::Counted(runs, _) => Rate::sampled(runs[outcome as usize], runs.iter().sum()),
            Outcomes::Exact(shares) => Rate::Exact(shares.0[outcome as usize].clone()),
        }
    }

    /// Whether it has failed, or can fail, in any run.
    pub fn fails(&self) -> bool {
        !self.failures().is_zero()
    }

    /// Its [`Rare`], if the search found a way to fail that it could measure.
    pub fn rare_failure(&self) -> Option<&Rare> {
        self.rare.as_deref().filter(|rare| rare.when.is_some() && rare.at_least > 0.0)
    }

    /// Whether `outcome` is its worst in every run.
    pub fn always(&self, outcome: Outcome) -> bool {
        self.rate_of(outcome).is_one()
    }

    /// Whether it starts in any run.
    pub fn ran(&self) -> bool {
        !self.always(Outcome::NotRun)
    }

    /// Its executions, which only a sample counts.
    pub fn executions(&self) -> Option<Executions> {
        match self.outcomes {
            Outcomes::Counted(_, executions) => Some(executions),
            Outcomes::Exact(_) => None,
        }
    }
}
