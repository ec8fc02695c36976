//! A short search for a rare failure, to refute a fix that plain runs have passed.

use super::{
    targets::{Effort, Reach, Targets},
    witness,
};
use crate::{
    estimate::Sampling,
    experiment::Setup,
    scenario::{Scenario, TestId},
    sim::Seed,
};

/// The most tests that are searched, and the fewest and the most runs for each.
const MOST_TESTS: usize = 10;
const RUNS: (u64, u64) = (2_500, 10_000);
/// All searches together cost no more than one in a suite of so many tests.
const TESTS_PAID_FOR: u64 = 64;

/// A way in which a test fails, too rarely for plain runs to show.
#[derive(Clone, Debug)]
pub struct RareFailure {
    /// The test.
    pub test: TestId,
    /// A lower bound on how often; zero if that could not be measured.
    pub at_least: f64,
    /// What it takes, in words.
    pub when: String,
    /// A run with pinned draws in which the test was seen to fail.
    pub run: Option<(Setup, Seed)>,
}

/// The rare failures of the first few of `tests` under `setup`, the likeliest first. It costs no run
/// unless a `chance` or a draw with no upper end can bear on one of them.
pub(in crate::lab) fn refute(
    scenario: &Scenario,
    setup: &Setup,
    tests: impl IntoIterator<Item = TestId>,
    sampling: Sampling,
) -> Vec<RareFailure> {
    let tests = tests.into_iter().take(MOST_TESTS).collect();
    let Some(targets) = Targets::new(scenario, setup, &tests, Reach::Tails) else {
        return Vec::new();
    };
    let runs = sampling.runs.clamp(RUNS.0, RUNS.1);
    let effort = Effort { runs, work: runs * TESTS_PAID_FOR, seed: sampling.seed };
    let mut failures = Vec::new();
    for (target, result) in targets.search(effort, &()) {
        let Ok(Some(found)) = result else { continue };
        failures.push(RareFailure {
            test: target.test,
            at_least: found.at_least,
            when: witness::conditions(scenario, &targets.draws, &found),
            run: targets.failing_run(target, &found),
        });
    }
    failures.sort_by(|a, b| b.at_least.total_cmp(&a.at_least));
    failures
}
