//! The simulator, as an algorithm sees it.

use crate::{
    detect::{self, Oracle, Rng, Stop, Test},
    program::Program,
    scenario::{Nanos, Outcome, TestId},
    sim::{Observer, RunError, Seed, Simulator},
};

/// Runs each probe with a fresh seed, under the scenario's own runner.
pub(crate) struct SimulatedOracle<'a> {
    simulator: Simulator<'a>,
    /// The scenario's test for each [`Test`].
    tests: &'a [TestId],
    rng: Rng,
    order: Vec<TestId>,
    worst: Worst,
    nanos: u128,
    error: Option<RunError>,
}

/// Each test's worst outcome in the current run; none if it is not in the run.
struct Worst(Vec<Option<Outcome>>);

impl Observer for Worst {
    #[inline]
    fn finished(&mut self, test: TestId, outcome: Outcome, _: Nanos) {
        self.blamed(test, outcome);
    }

    #[inline]
    fn blamed(&mut self, test: TestId, outcome: Outcome) {
        let worst = &mut self.0[test.index()];
        *worst = Some(outcome).max(*worst);
    }
}

impl<'a> SimulatedOracle<'a> {
    pub fn new(program: &'a Program, tests: &'a [TestId], rng: Rng) -> Self {
        let worst = Worst(vec![None; program.scenario().tests.len()]);
        Self {
            simulator: Simulator::new(program),
            tests,
            rng,
            order: Vec::new(),
            worst,
            nanos: 0,
            error: None,
        }
    }

    /// The simulated time of all runs, or the fault that stopped one.
    pub fn finish(self) -> Result<u128, RunError> {
        self.error.map_or(Ok(self.nanos), Err)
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
            let earlier = self.worst.0[id.index()].replace(Outcome::NotRun);
            assert!(earlier.is_none(), "a probe may name each test only once");
        }
        let took =
            self.simulator.run_order(&self.order, Seed(self.rng.word().into()), &mut self.worst);
        self.nanos += took.map_err(|error| {
            self.error = Some(error);
            Stop
        })? as u128;
        let mut outcome = detect::Outcome::default();
        for (&test, id) in order.iter().zip(&self.order) {
            match self.worst.0[id.index()].take() {
                Some(Outcome::NotRun) => outcome.not_run.push(test),
                Some(worst) if worst.is_failure() => outcome.failed.push(test),
                _ => {}
            }
        }
        Ok(outcome)
    }
}
