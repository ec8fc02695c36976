//! Running a scenario under one setup, and seeing what fails.

use crate::{
    estimate::{Rate, Rates, Sampling},
    experiment::Setup,
    program::Program,
    scenario::{Order, RunnerValue, Scenario, Script, TestId},
    sim::{Results, RunError, Seed, Simulator},
};
use rustc_hash::FxHashSet;
use std::{collections::BTreeMap, sync::Arc};

/// The most tests of a suite that always gets all the runs of a trial.
pub(super) const SMALL_SUITE: usize = 64;
/// A short trial looks for a failure that its condition makes common. It gets this part of the runs.
const SHORT_SHARE: u64 = 50;
const FEWEST_RUNS: u64 = 10;

/// What can fail: a test or, with none, a run outside any test.
pub(super) type Subject = Option<TestId>;

pub(super) type Failures = BTreeMap<Subject, Failure>;

#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub rate: Rate,
    pub seed: Seed,
    /// Whether it only ever ran into the runner's time limit.
    pub only_times_out: bool,
}

/// Samples one scenario.
#[derive(Clone, Copy)]
pub(super) struct Trials<'a> {
    pub scenario: &'a Scenario,
    pub sampling: Sampling,
}

impl<'a> Trials<'a> {
    pub fn new(scenario: &'a Scenario, sampling: Sampling) -> Self {
        Self { scenario, sampling }
    }

    pub fn is_small(&self) -> bool {
        self.scenario.tests.len() <= SMALL_SUITE
    }

    /// All the runs, whatever they cost.
    pub fn full(&self, setup: &Setup) -> Result<Failures, RunError> {
        Ok(failures(&self.sampling.estimate(&self.compile(setup))?))
    }

    /// All the runs, or fewer where each is costly.
    pub fn long(&self, setup: &Setup) -> Result<Failures, RunError> {
        self.within(setup, self.sampling.runs)
    }

    pub fn short(&self, setup: &Setup) -> Result<Failures, RunError> {
        self.within(setup, (self.sampling.runs / SHORT_SHARE).clamp(100, 1000))
    }

    /// Up to `runs` runs, at no more than they would cost in a small suite.
    pub fn within(&self, setup: &Setup, runs: u64) -> Result<Failures, RunError> {
        let program = self.compile(setup);
        let (mut simulator, mut results) = (Simulator::new(&program), Results::default());
        simulator.run(Seed(0), &mut results)?;
        let cost = results.executions.len() as u64 + simulator.looped_steps() / 8;
        let runs = (runs * SMALL_SUITE as u64 / cost.max(SMALL_SUITE as u64)).max(FEWEST_RUNS);
        Ok(failures(&Sampling { runs, ..self.sampling }.estimate(&program)?))
    }

    pub fn compile(&self, setup: &Setup) -> Program {
        Program::compile(prepared(self.scenario, setup))
    }
}

/// `scenario` under `setup`, for runs in its own order. The tests that a list leaves out lose their
/// steps, or to try one test of a large suite would take as long as to compile them all.
pub(super) fn prepared(scenario: &Scenario, setup: &Setup) -> Scenario {
    let mut scenario = setup.apply(scenario);
    if let Order::List(listed) = &setup.runner.order {
        let (listed, empty) = (FxHashSet::from_iter(listed), Arc::<Script>::default());
        for (id, test) in (0..).map(TestId).zip(&mut scenario.tests) {
            if !listed.contains(&id) {
                test.script = empty.clone();
            }
        }
    }
    scenario
}

/// `setup` with just these tests, in this order.
pub(super) fn listing(setup: &Setup, tests: &[TestId]) -> Setup {
    setup.with(RunnerValue::Order(Order::List(tests.to_vec())))
}

pub(super) fn failures(rates: &Rates) -> Failures {
    let mut found = Failures::new();
    for (test, rates) in (0..).map(TestId).zip(&rates.tests) {
        if let Some(seed) = rates.first_seed {
            let only_times_out = rates.rate_of(crate::scenario::Outcome::Failed).is_zero();
            found.insert(Some(test), Failure { rate: rates.failures(), seed, only_times_out });
        }
    }
    let suite = &rates.suite;
    let outside = if found.is_empty() { suite.rate.clone() } else { Some(suite.unhandled.clone()) };
    if let Some((rate, seed)) = outside.filter(|rate| !rate.is_zero()).zip(suite.first_seed) {
        found.insert(None, Failure { rate, seed, only_times_out: false });
    }
    found
}
