//! One test in runs that it passes, where a failure can only be due to a planted fault.

use super::{
    Evidence,
    trial::{listing, prepared},
};
use crate::{
    estimate::Sampling,
    experiment::{Seeds, Setup},
    program::Program,
    scenario::{Outcome, RunnerValue, Scenario, TestId, edit::Edit},
    sim::{Results, Seed, Simulator, Trace},
};

/// The runs that each fault is planted in, the fewest that will do, and the most that are tried.
const RUNS: usize = 100;
const FEWEST_RUNS: usize = 10;
const MOST_TRIED: u64 = 400;
/// The most runs that are tried to find some in which the flake strikes.
const MOST_TRIED_FOR_FLAKE: u64 = 2000;
const TRACED_RUNS: usize = 20;

pub(super) struct Healthy<'a> {
    pub scenario: &'a Scenario,
    pub setup: Setup,
    pub test: TestId,
    /// The tests that must run before it.
    pub after: Vec<TestId>,
    pub seeds: Vec<Seed>,
}

impl<'a> Healthy<'a> {
    /// `test` alone or, if it cannot pass so, after the tests that are declared before it, or after all.
    pub fn find(scenario: &'a Scenario, test: TestId, sampling: Sampling) -> Option<Self> {
        let after = |wanted: &dyn Fn(TestId) -> bool| {
            let after: Vec<_> =
                scenario.test_ids().filter(|&it| wanted(it) && !scenario[it].skip).collect();
            let mut setup = Setup::of(&scenario.runner).with(RunnerValue::Count(1));
            if !after.is_empty() || !scenario[test].selected {
                setup = setup.serial().with(RunnerValue::Shard(None));
            }
            let setup = listing(&setup, &[&after[..], &[test]].concat());
            let mut healthy = Self { scenario, setup, test, after, seeds: Vec::new() };
            let seeds = Seeds::new(sampling).take(MOST_TRIED);
            healthy.seeds = healthy.seeds_where(seeds, RUNS, |it| it == Outcome::Passed)?;
            Some(healthy)
        };
        after(&|_| false).or_else(|| after(&|it| it < test)).or_else(|| after(&|it| it != test))
    }

    pub fn is_alone(&self) -> bool {
        self.after.is_empty()
    }

    /// The same test among all others, in runs that it need not pass.
    pub fn in_suite(&self, setup: Setup, sampling: Sampling) -> Self {
        let seeds = Seeds::new(sampling).take(RUNS as u64).collect();
        Self { setup, seeds, after: Vec::new(), ..*self }
    }

    pub fn failing_seeds(&self, sampling: Sampling) -> Option<Vec<Seed>> {
        let seeds = Seeds::new(sampling).take(MOST_TRIED_FOR_FLAKE);
        self.seeds_where(seeds, 2 * FEWEST_RUNS, Outcome::is_failure)
    }

    /// Up to `most` of `seeds` at which the test ends as `wanted`; none if too few do.
    fn seeds_where(
        &self,
        seeds: impl Iterator<Item = Seed>,
        most: usize,
        wanted: fn(Outcome) -> bool,
    ) -> Option<Vec<Seed>> {
        let program = Program::compile(prepared(self.scenario, &self.setup));
        let mut simulator = Simulator::new(&program);
        let found = seeds.filter(|&seed| wanted(self.outcome(&mut simulator, seed))).take(most);
        Some(Vec::from_iter(found)).filter(|found| found.len() >= FEWEST_RUNS)
    }

    /// What happens at the first few of `seeds`.
    pub fn traces(&self, seeds: &[Seed]) -> Vec<Trace> {
        let program = Program::plain(prepared(self.scenario, &self.setup));
        let mut simulator = Simulator::new(&program);
        let seeds = seeds.iter().take(TRACED_RUNS);
        seeds.flat_map(|&seed| Trace::record_on(&mut simulator, None, seed)).collect()
    }

    fn outcome(&self, simulator: &mut Simulator, seed: Seed) -> Outcome {
        let mut results = Results::default();
        match simulator.run(seed, &mut results) {
            // A faulty copy may loop for ever, which a real runner would report.
            Err(_) => Outcome::TimedOut,
            Ok(_) if results.unhandled_failure || results.process_died => Outcome::Failed,
            Ok(_) => results.outcome(self.test),
        }
    }

    fn with(&self, edits: &[Edit]) -> Setup {
        edits.iter().fold(self.setup.clone(), |setup, edit| setup.with(edit.clone()))
    }

    pub fn exceeds(&self, seeds: &[Seed], share: f64) -> bool {
        seeds.len() as f64 > share * self.seeds.len() as f64
    }

    pub fn evidence(&self, edits: &[Edit], seed: Seed) -> Evidence {
        Evidence { setup: self.with(edits), seed, rate: None }
    }

    /// The seeds at which it passes in spite of `edits`, until there are more than `share` of all.
    pub fn misses(&self, edits: &[Edit], share: f64) -> Vec<Seed> {
        let program = Program::compile(prepared(self.scenario, &self.with(edits)));
        let (mut simulator, mut missed) = (Simulator::new(&program), Vec::new());
        for &seed in &self.seeds {
            match self.outcome(&mut simulator, seed) {
                // Such runs can be very long, so one has to do.
                Outcome::TimedOut if missed.is_empty() => break,
                Outcome::Passed => missed.push(seed),
                _ => {}
            }
            if self.exceeds(&missed, share) {
                break;
            }
        }
        missed
    }
}
