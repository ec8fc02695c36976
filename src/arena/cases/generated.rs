//! Cases with one planted flake.
//!
//! All cases of a flake share one program. They differ in the order of the failing run, and an
//! algorithm knows a test only by its place in that order.

use super::{
    Case, Condition, Error, Flake, case_seeds, check_size,
    cost::typical,
    flake::{Parts, THREADS, WORK},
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
    /// Its tests are the victim, the culprits, the cleaners, the slow ones and then the bystanders.
    program: Arc<Program>,
    truth: Arc<Truth>,
    typical: f64,
    /// The index of the last test that is no ordinary bystander.
    last_part: usize,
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
        let parts = flake.parts("state", tests);
        let room = match flake.condition {
            Condition::Brittle => 2,
            Condition::Length => tests,
            _ => tests - tests / 4,
        };
        if parts.count() > room {
            let culprits = parts.culprits.0;
            return Err(Error::Request(format!("{culprits} culprits do not fit in {tests} tests")));
        }
        let threads = if flake.condition == Condition::Parallel { THREADS } else { 1 };
        let mut text = format!(
            "runner.threads = {threads}\nresources.state = 0\n[tests]\nvictim = '{}'\n",
            parts.victim
        );
        let bystanders = (tests - parts.count(), WORK.into());
        let Parts { culprits, cleaners, slow, .. } = &parts;
        for (name, (copies, steps)) in [
            ("culprit", culprits),
            ("cleaner", cleaners),
            ("slow", slow),
            ("bystander", &bystanders),
        ] {
            if *copies > 0 {
                text += &format!("{name} = {{ steps = '{steps}', copies = {copies} }}\n");
            }
        }
        let program = Arc::new(Program::compile(text.parse::<Scenario>()?));
        let typical = typical(&program, &Vec::from_iter(program.scenario().test_ids()));
        let truth = Arc::new(Truth::Planted(flake, (1..=culprits.0 as u32).map(TestId).collect()));
        Ok(Self { flake, program, truth, typical, last_part: parts.count() - 1 })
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
                    self.typical,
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

    /// A random order with the victim in its last quarter, whatever the condition. Where that makes
    /// no other difference than to save attempts, the culprits are on the side of it where they do harm.
    fn arrange(&self, rng: &mut Rng) -> Vec<TestId> {
        let mut order: Vec<_> = self.program.scenario().test_ids().skip(1).collect();
        let tests = order.len() + 1;
        let place = tests - 2 - rng.below(tests / 4);
        let window = match self.flake.condition {
            Condition::Brittle => place..tests - 1,
            Condition::Parallel => place.saturating_sub(RACE_WINDOW)..place,
            Condition::Undone | Condition::Uneven | Condition::NoisyCleaners => 0..tests - 1,
            _ => 0..place,
        };
        order.rotate_right(window.start);
        rng.shuffle(&mut order[window]);
        if self.flake.condition == Condition::Cleaners {
            let polluter = order.iter().position(|test| test.index() == 1);
            let last = order.iter().rposition(|test| test.index() <= self.last_part);
            if let Some((polluter, last)) = polluter.zip(last) {
                order.swap(polluter, last);
            }
        }
        order.insert(place, VICTIM);
        order
    }
}
