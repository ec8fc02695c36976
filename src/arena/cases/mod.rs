//! Failing runs whose cause is known, from planted flakes or from users' scenarios.

mod dependents;
mod flake;
mod generated;
mod oracle;
mod suite;
mod truth;

pub(super) use dependents::dependents;
pub use flake::{Condition, Flake, Noise};
pub(super) use flake::{Steps, THREADS, WORK};
pub use generated::Generated;
pub(super) use oracle::SimulatedOracle;
pub(super) use suite::runnable;
pub use suite::{Start, Suite, Victims};

use super::Error;
use crate::{
    detect::{Budgeted, FindTask, Finder, Finding, Oracle, Rng, Test, Verdict},
    estimate::Sampling,
    program::Program,
    runners::Profile,
    scenario::{Scenario, TestId},
    sim::{Results, RunError, Seed},
};
use std::sync::Arc;
use truth::Truth;

/// The most tests that the cases of one round may hold between them, at four bytes each.
const MAX_CASE_TESTS: u64 = 50_000_000;

/// A run in which a victim failed, and the means to judge any answer.
#[derive(Clone, Debug)]
pub struct Case {
    /// The seed that picks this case and the noise in its probes.
    pub seed: u64,
    program: Arc<Program>,
    truth: Arc<Truth>,
    /// The tests in the order they started. A [`Test`] is a place in this list, and so tells nothing.
    order: Vec<TestId>,
    victim: Test,
}

/// How an answer compares with the truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, serde::Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// A minimal cause, or nobody where there is none.
    Correct,
    /// Any other claim.
    Wrong,
    /// No claim.
    Undecided,
}

/// What a finder made of a case, and at what cost.
#[derive(Clone, Debug, PartialEq)]
pub struct Played {
    /// What it concluded.
    pub finding: Finding,
    /// Whether that is right.
    pub grade: Grade,
    /// How many probes it ran.
    pub probes: u64,
    /// How many tests ran in them.
    pub test_executions: u64,
    /// How long they took, in simulated nanoseconds.
    pub nanos: u128,
}

impl Case {
    fn new(
        program: Arc<Program>,
        truth: Arc<Truth>,
        victim: TestId,
        failing: &Results,
        seed: u64,
    ) -> Self {
        let scenario = program.scenario();
        let mut listed = vec![false; scenario.tests.len()];
        let started = failing.executions.iter().map(|execution| execution.test);
        let mut order: Vec<_> = started.chain(runnable(scenario)).collect();
        order.retain(|test| !std::mem::replace(&mut listed[test.index()], true));
        order.shrink_to_fit();
        let victim = order.iter().position(|&test| test == victim).expect("the victim ran");
        Self { seed, program, truth, order, victim: Test(victim as u32) }
    }

    /// The scenario that it runs.
    pub fn scenario(&self) -> &Scenario {
        self.program.scenario()
    }

    /// The test that failed.
    pub fn victim(&self) -> Test {
        self.victim
    }

    /// How many tests it has.
    pub fn tests(&self) -> usize {
        self.order.len()
    }

    /// The scenario's name for a test of this case.
    pub fn name(&self, test: Test) -> &str {
        &self.scenario()[self.order[test.index()]].name
    }

    /// Right answers in the order of the failing run; none if nobody is to blame. A scenario file
    /// may have more of them than these.
    pub fn causes(&self) -> Vec<Vec<Test>> {
        let mut places = vec![None; self.scenario().tests.len()];
        (0..).zip(&self.order).for_each(|(place, test)| places[test.index()] = Some(Test(place)));
        let causes = self.truth.causes().iter();
        let mut causes: Vec<Vec<_>> = causes
            .filter_map(|cause| cause.iter().map(|test| places[test.index()]).collect())
            .collect();
        causes.iter_mut().for_each(|cause| cause.sort_unstable());
        causes.sort_unstable();
        causes
    }

    /// Lets `finder` search with up to `budget` probes.
    pub fn play(&self, finder: &mut dyn Finder, budget: u64) -> Result<Played, RunError> {
        self.play_watched(finder, budget, |_, _| {})
    }

    /// As [`play`](Self::play), and tells `watch` of every probe.
    pub(super) fn play_watched(
        &self,
        finder: &mut dyn Finder,
        budget: u64,
        mut watch: impl FnMut(&[Test], Verdict),
    ) -> Result<Played, RunError> {
        let victim = self.victim;
        let task = FindTask {
            order: (0..victim.0).map(Test).collect(),
            victim,
            after: (victim.0 + 1..self.order.len() as u32).map(Test).collect(),
            budget,
        };
        // The complement, so that the probes' noise has nothing to do with the failing run's.
        let mut simulated = SimulatedOracle::new(&self.program, &self.order, Rng::new(!self.seed));
        let watched = |order: &[Test]| {
            let outcome = simulated.run(order)?;
            watch(
                order,
                if order.contains(&victim) { outcome.verdict(victim) } else { Verdict::NotRun },
            );
            Ok(outcome)
        };
        let mut oracle = Budgeted::new(watched, budget);
        let finding = finder.find(&task, &mut oracle);
        let (probes, test_executions) = (oracle.probes, oracle.test_executions);
        let nanos = simulated.finish()?;
        Ok(Played { grade: self.grade(&finding)?, finding, probes, test_executions, nanos })
    }

    fn grade(&self, finding: &Finding) -> Result<Grade, RunError> {
        let Some(named) = finding.answer.culprits() else {
            return Ok(Grade::Undecided);
        };
        let mut sorted = named.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        let is_other_test = |&test: &Test| test != self.victim && test.index() < self.order.len();
        if sorted.len() < named.len() || !named.iter().all(is_other_test) {
            return Ok(Grade::Wrong);
        }
        let accepts = |tests: &[Test]| {
            let tests: Vec<_> = tests.iter().map(|test| self.order[test.index()]).collect();
            self.truth.accepts(&self.program, self.order[self.victim.index()], &tests)
        };
        Ok(if accepts(named)? || (sorted != named && accepts(&sorted)?) {
            Grade::Correct
        } else {
            Grade::Wrong
        })
    }
}

/// The seeds of `count` cases. They have 48 bits, to be short enough to type.
pub(super) fn case_seeds(count: u64, seed: Seed) -> Vec<u64> {
    Sampling { runs: count, seed }
        .seeds(Profile::Generic, 0)
        .map(|word| word.0 as u64 >> 16)
        .collect()
}

fn check_size(cases: u64, tests: u64) -> Result<(), Error> {
    if cases.saturating_mul(tests) > MAX_CASE_TESTS {
        return Err(Error::Request(format!(
            "{cases} cases of {tests} tests are past the limit of {MAX_CASE_TESTS} tests in all"
        )));
    }
    Ok(())
}
