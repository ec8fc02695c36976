//! The simulator, as an algorithm sees it.

use crate::{
    detect::{self, Known, Oracle, Rng, Stop, Test},
    program::Program,
    scenario::{Nanos, Outcome, TestId, to_seconds},
    sim::{Observer, RunError, Seed, Simulator},
};
use std::cell::LazyCell;

/// Runs each probe with a fresh seed, under the scenario's own runner.
pub(crate) struct SimulatedOracle<'a> {
    simulator: Simulator<'a>,
    /// The scenario's test for each [`Test`].
    tests: &'a [TestId],
    rng: Rng,
    order: Vec<TestId>,
    watch: Watch,
    nanos: u128,
    error: Option<RunError>,
}

/// What the runs have shown, by the scenario's test.
struct Watch {
    /// Its worst outcome in the current run; none if it is not in the run.
    worst: Vec<Option<Outcome>>,
    /// How long it last took.
    took: Vec<Nanos>,
    /// How many executions took no time.
    instants: u64,
}

impl Observer for Watch {
    fn finished(&mut self, test: TestId, outcome: Outcome, took: Nanos) {
        self.took[test.index()] = took;
        self.instants += u64::from(took == 0);
        self.blamed(test, outcome);
    }

    fn blamed(&mut self, test: TestId, outcome: Outcome) {
        let worst = &mut self.worst[test.index()];
        *worst = Some(outcome).max(*worst);
    }
}

/// What the tests of some runs took.
#[derive(Clone, Copy)]
pub(crate) struct Spent {
    /// The simulated time.
    pub nanos: u128,
    /// The same in seconds, with [`Known::INSTANT`] for each test that took none.
    pub cost: f64,
}

impl<'a> SimulatedOracle<'a> {
    pub fn new(program: &'a Program, tests: &'a [TestId], rng: Rng) -> Self {
        let count = program.scenario().tests.len();
        let watch = Watch { worst: vec![None; count], took: vec![0; count], instants: 0 };
        Self {
            simulator: Simulator::new(program),
            tests,
            rng,
            order: Vec::new(),
            watch,
            nanos: 0,
            error: None,
        }
    }

    /// The seconds that each test cost when it last ran.
    pub fn durations(&self) -> Vec<f64> {
        let seconds =
            self.tests.iter().map(|test| to_seconds(self.watch.took[test.index()] as u128));
        seconds.map(|seconds| if seconds > 0.0 { seconds } else { Known::INSTANT }).collect()
    }

    /// What all runs took, or the fault that stopped one.
    pub fn finish(self) -> Result<Spent, RunError> {
        let cost = to_seconds(self.nanos) + self.watch.instants as f64 * Known::INSTANT;
        self.error.map_or(Ok(Spent { nanos: self.nanos, cost }), Err)
    }
}

impl Oracle for SimulatedOracle<'_> {
    fn run(&mut self, order: &[Test]) -> Result<detect::Outcome, Stop> {
        if self.error.is_some() {
            return Err(Stop);
        }
        self.order.clear();
        self.order.extend(order.iter().map(|test| self.tests[test.index()]));
        for id in &self.order {
            let earlier = self.watch.worst[id.index()].replace(Outcome::NotRun);
            assert!(earlier.is_none(), "a probe may name each test only once");
        }
        let took =
            self.simulator.run_order(&self.order, Seed(self.rng.word().into()), &mut self.watch);
        self.nanos += took.map_err(|error| {
            self.error = Some(error);
            Stop
        })? as u128;
        let mut outcome = detect::Outcome::default();
        for (&test, id) in order.iter().zip(&self.order) {
            match self.watch.worst[id.index()].take() {
                Some(Outcome::NotRun) => outcome.not_run.push(test),
                Some(worst) if worst.is_failure() => outcome.failed.push(test),
                _ => {}
            }
        }
        Ok(outcome)
    }
}

/// An oracle with what it knows, which is only worked out for an algorithm that asks.
pub(crate) struct Informed<O, F>(pub O, pub LazyCell<Known, F>);

impl<O: Oracle, F: FnOnce() -> Known> Oracle for Informed<O, F> {
    fn run(&mut self, order: &[Test]) -> Result<detect::Outcome, Stop> {
        self.0.run(order)
    }

    fn known(&self) -> &Known {
        &self.1
    }
}
