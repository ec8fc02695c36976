//! Failing runs whose cause is known, from planted flakes or from users' scenarios.

mod cost;
mod dependents;
mod flake;
mod generated;
mod judge;
mod oracle;
mod suite;
mod truth;

pub use cost::Launch;
pub(super) use cost::measure;
pub(super) use dependents::dependents;
pub use flake::{Condition, Flake, Noise};
pub(super) use flake::{Parts, THREADS, WORK};
pub use generated::Generated;
pub(super) use judge::Judge;
pub(super) use oracle::{Informed, SimulatedOracle};
pub(super) use suite::runnable;
pub use suite::{Start, Suite, Victims};

use super::Error;
use crate::{
    detect::{
        Alternatives, Answer, Budgeted, FindTask, Finder, Finding, Known, Oracle, Rng, Test,
        Verdict,
    },
    estimate::Sampling,
    program::Program,
    runners::Profile,
    scenario::{Scenario, TestId},
    sim::{Results, RunError, Seed},
};
use std::{cell::LazyCell, sync::Arc};
use truth::{Claim, Truth};

/// The most tests that the cases of one round may hold between them, at four bytes each.
const MAX_CASE_TESTS: u64 = 50_000_000;
/// The most sets of the graph that are tried for a case's list of causes.
const MOST_LEADS: usize = 200;

/// A run in which a victim failed, and the means to judge any answer.
#[derive(Clone, Debug)]
pub struct Case {
    /// The seed that picks this case and the noise in its probes.
    pub seed: u64,
    /// What each probe costs besides its tests.
    pub launch: Launch,
    /// The seconds that a typical test of its suite takes.
    typical: f64,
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
    /// A minimal cause, tests that add up, or nobody where no test matters.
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
    /// What they cost with their launches, in seconds.
    pub cost: f64,
}

impl Case {
    fn new(
        program: Arc<Program>,
        truth: Arc<Truth>,
        typical: f64,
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
        Self {
            seed,
            launch: Launch::default(),
            typical,
            program,
            truth,
            order,
            victim: Test(victim as u32),
        }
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

    /// Minimal causes, each in the order of the failing run. There may be more of them than these.
    pub fn causes(&self) -> Vec<Vec<Test>> {
        let mut places = vec![None; self.scenario().tests.len()];
        (0..).zip(&self.order).for_each(|(place, test)| places[test.index()] = Some(Test(place)));
        let leads = self.truth.leads().into_iter().take(MOST_LEADS);
        let mut causes: Vec<Vec<_>> = leads
            .filter_map(|lead| lead.iter().map(|test| places[test.index()]).collect())
            .collect();
        causes.retain(|cause| self.accepts(Claim::MinimalCause, cause).unwrap_or(false));
        causes.iter_mut().for_each(|cause| cause.sort_unstable());
        causes.sort_unstable();
        causes
    }

    /// Whether no other test changes the victim's failure rate, in this order or any other.
    pub fn is_innocent(&self) -> bool {
        self.grade(&Answer::Nobody).is_ok_and(|grade| grade == Grade::Correct)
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
        let mut oracle = Budgeted::new(Informed(watched, LazyCell::new(|| self.known())), budget);
        let finding = finder.find(&self.task(budget), &mut oracle);
        let (probes, test_executions) = (oracle.probes, oracle.test_executions);
        let spent = simulated.finish()?;
        let cost = spent.cost + probes as f64 * self.launch.seconds(self.typical);
        let grade = self.grade(&finding.answer)?;
        Ok(Played { grade, finding, probes, test_executions, nanos: spent.nanos, cost })
    }

    /// The other causes that `finder` finds besides its `answer`, and the probes that they took.
    pub(super) fn alternatives(
        &self,
        finder: &mut dyn Finder,
        answer: &Answer,
        budget: u64,
    ) -> Result<Option<(Alternatives, u64)>, RunError> {
        let rng = Rng::new(self.seed.rotate_left(32));
        let simulated = SimulatedOracle::new(&self.program, &self.order, rng);
        let mut oracle = Budgeted::new(Informed(simulated, LazyCell::new(|| self.known())), budget);
        let found = finder.alternatives(&self.task(budget), answer, &mut oracle);
        oracle.inner.0.finish().map(|_| found.zip(Some(oracle.probes)))
    }

    fn task(&self, budget: u64) -> FindTask {
        let (victim, after) = (self.victim, self.victim.0 + 1..self.order.len() as u32);
        FindTask {
            order: Test::all(victim.index()).collect(),
            victim,
            after: after.map(Test).collect(),
            budget,
        }
    }

    /// What one earlier run of the whole suite shows: the durations and, if the victim passed, the
    /// order. That run is in file order, unless the file is a generated one and would give the
    /// culprits away.
    fn known(&self) -> Known {
        let mut rng = Rng::new(self.seed.rotate_left(16));
        let mut order: Vec<_> = Test::all(self.order.len()).collect();
        match *self.truth {
            Truth::Planted(..) => rng.shuffle(&mut order),
            Truth::Found { .. } => order.sort_by_key(|test| self.order[test.index()]),
        }
        let mut known = measure(&self.program, &self.order, order, rng.word());
        known.runs.retain(|(_, outcome)| outcome.verdict(self.victim) == Verdict::Passed);
        Known { launch: self.launch.seconds(self.typical), ..known }
    }

    fn grade(&self, answer: &Answer) -> Result<Grade, RunError> {
        let Some(named) = answer.culprits() else {
            return Ok(Grade::Undecided);
        };
        let mut sorted = named.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        let is_other_test = |&test: &Test| test != self.victim && test.index() < self.order.len();
        let is_right = if sorted.len() < named.len() || !named.iter().all(is_other_test) {
            false
        } else if matches!(answer, Answer::AddUp(_)) {
            !named.is_empty() && self.accepts(Claim::AddUp, named)?
        } else if named.is_empty() {
            self.accepts(Claim::Nobody, &self.task(0).order)?
        } else {
            self.accepts(Claim::MinimalCause, named)?
                || (sorted != named && self.accepts(Claim::MinimalCause, &sorted)?)
        };
        Ok(if is_right { Grade::Correct } else { Grade::Wrong })
    }

    fn accepts(&self, claim: Claim, tests: &[Test]) -> Result<bool, RunError> {
        let tests: Vec<_> = tests.iter().map(|test| self.order[test.index()]).collect();
        self.truth.accepts(&self.program, self.order[self.victim.index()], claim, &tests)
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
