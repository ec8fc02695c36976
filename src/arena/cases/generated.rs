//! Cases with one planted flake.
//!
//! All cases of a flake share one program. They differ in the order of the failing run, and an
//! algorithm knows a test only by its place in that order.

use super::{
    Case, Condition, Error, Flake, case_seeds, check_size,
    flake::{Steps, THREADS, WORK},
    truth::Truth,
};
use crate::{
    detect::Rng,
    program::Program,
    scenario::{Scenario, TestId},
    sim::{Results, Seed, Simulator},
};
use rayon::prelude::*;
use std::{ops::RangeInclusive, sync::Arc};

const TESTS: RangeInclusive<usize> = 8..=100_000;
/// How many runs may be tried for one in which the victim fails.
const MAX_ATTEMPTS: usize = 1_000_000;
/// A racer further ahead of the victim than this has ended long before the victim starts.
const RACE_WINDOW: usize = 8 * THREADS as usize;
const VICTIM: TestId = TestId(0);

/// A suite with one planted flake, from which any number of cases can be drawn.
#[derive(Debug)]
pub struct Generated {
    flake: Flake,
    /// Its tests are the victim, the culprits, the cleaners and then the bystanders.
    program: Arc<Program>,
    truth: Arc<Truth>,
}

impl Generated {
    /// Plants `flake` among `tests` tests.
    pub fn new(flake: Flake, tests: usize) -> Result<Self, Error> {
        flake.check()?;
        if !TESTS.contains(&tests) {
            let (least, most) = TESTS.into_inner();
            return Err(Error::Request(format!(
                "a case has from {least} tests up to the limit of {most}"
            )));
        }
        let cleaners = flake.cleaners(tests);
        let room = if flake.condition == Condition::Brittle { 1 } else { tests - 1 - tests / 4 };
        if flake.culprits + cleaners > room {
            return Err(Error::Request(format!(
                "{} culprits do not fit in {tests} tests",
                flake.culprits
            )));
        }
        let Steps { victim, culprit, cleaner } = flake.steps("state");
        let threads = if flake.condition == Condition::Parallel { THREADS } else { 1 };
        let mut text = format!(
            "runner.threads = {threads}\nresources.state = 0\n[tests]\nvictim = '{victim}'\n"
        );
        let bystanders = tests - 1 - flake.culprits - cleaners;
        for (name, steps, copies) in [
            ("culprit", &*culprit, flake.culprits),
            ("cleaner", &cleaner, cleaners),
            ("bystander", WORK, bystanders),
        ] {
            if copies > 0 {
                text += &format!("{name} = {{ steps = '{steps}', copies = {copies} }}\n");
            }
        }
        let program = Arc::new(Program::compile(text.parse::<Scenario>()?));
        let culprits: Vec<_> = (1..=flake.culprits as u32).map(TestId).collect();
        Ok(Self { flake, program, truth: Arc::new(Truth::Planted(flake.causes(&culprits))) })
    }

    /// `count` cases, each with a seed of its own that is drawn from `seed`.
    pub fn cases(&self, count: u64, seed: Seed) -> Result<Vec<Case>, Error> {
        check_size(count, self.program.scenario().tests.len() as u64)?;
        let cases: Vec<_> =
            case_seeds(count, seed).into_par_iter().map(|seed| self.case(seed)).collect();
        cases.into_iter().collect()
    }

    /// The case with this seed.
    pub fn case(&self, seed: u64) -> Result<Case, Error> {
        let mut rng = Rng::new(seed);
        let (mut simulator, mut results) = (Simulator::new(&self.program), Results::default());
        for _ in 0..MAX_ATTEMPTS {
            let order = self.arrange(&mut rng);
            results.clear();
            simulator.run_order(&order, Seed(rng.word().into()), &mut results)?;
            if results.outcome(VICTIM).is_failure() {
                return Ok(Case::new(
                    self.program.clone(),
                    self.truth.clone(),
                    VICTIM,
                    &results,
                    seed,
                ));
            }
        }
        Err(Error::Request(format!(
            "the victim did not fail within the limit of {MAX_ATTEMPTS} runs"
        )))
    }

    /// A random order with the victim in its last quarter, whatever the condition, and the tests
    /// that matter on the side of it where they can do harm.
    fn arrange(&self, rng: &mut Rng) -> Vec<TestId> {
        let mut order: Vec<_> = self.program.scenario().test_ids().skip(1).collect();
        let tests = order.len() + 1;
        let place = tests - 2 - rng.below(tests / 4);
        let window = match self.flake.condition {
            Condition::Brittle => place..tests - 1,
            Condition::Parallel => place.saturating_sub(RACE_WINDOW)..place,
            _ => 0..place,
        };
        order.rotate_right(window.start);
        rng.shuffle(&mut order[window]);
        if self.flake.condition == Condition::Cleaners {
            let parts = self.flake.culprits + self.flake.cleaners(tests);
            let polluter = order.iter().position(|test| test.index() == 1);
            let last = order.iter().rposition(|test| test.index() <= parts);
            if let Some((polluter, last)) = polluter.zip(last) {
                order.swap(polluter, last);
            }
        }
        order.insert(place, VICTIM);
        order
    }
}
