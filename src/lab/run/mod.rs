//! `run`: how often each test fails, and a seed that shows it.

mod blind_spot;
mod figure;
mod hazard;
mod json;
mod text;

pub use figure::Chart;

use super::{Options, Result, rare};
use crate::{
    estimate::Rates,
    program::Program,
    render::Output,
    scenario::{Input, Loaded, TestId},
    sim::{Seed, Simulator},
};
use blind_spot::BlindSpots;

/// The rates of a scenario, with what its conditions hide.
#[derive(Clone, Debug)]
pub struct Run {
    /// What was run.
    pub input: Loaded,
    /// How each test fares.
    pub rates: Rates,
    /// The tests to show, in declared order; none for all.
    shown: Option<Vec<TestId>>,
    /// What the first seeds were drawn from.
    seed: Seed,
    blind_spots: BlindSpots,
    notes: Vec<String>,
}

impl Run {
    /// Samples the rates. Under a real tool's shuffle, it also samples a fair one to compare with.
    pub fn sampled(input: Input, options: &Options) -> Result<Self> {
        let Options { sampling, progress, .. } = *options;
        let (mut run, program) = Self::new(input, options, |program| {
            let fair_runs = blind_spot::fair_batch(program, sampling).map_or(0, |it| it.runs);
            progress.begin(sampling.runs + fair_runs, "runs");
            Ok(sampling.estimate_with(program, Simulator::new, progress)?)
        })?;
        match BlindSpots::find(&program, &run.rates, run.shown.as_deref(), options) {
            Ok(found) => run.blind_spots = found,
            // The error is no fault of the runs that were asked for.
            Err(error) => run.notes.push(format!(
                "these rates were not compared with a fair shuffle's, because one of its orders meets an error ({}); try --order flat",
                error.fault
            )),
        }
        Ok(run)
    }

    /// Also searches the shown tests of a sampled run for [rare failures](rare).
    pub fn with_rare_failures(mut self, options: &Options) -> Self {
        let tests = self.tests();
        rare::measure(&self.input, &[], &mut self.rates, &tests, options);
        self
    }

    /// Computes the rates as fractions, and samples only to find seeds.
    pub fn exact(input: Input, options: &Options) -> Result<Self> {
        let (mut run, _) = Self::new(input, options, |program| {
            let mut rates = Rates::exact(program)?;
            rates.find_seeds(program, options.sampling.seed)?;
            Ok(rates)
        })?;
        if run.input.runner.uses_own_shuffle() {
            run.notes.push(format!(
                "exact rates idealise the shuffle of {} as a uniform shuffle of every level; leave out --exact for the rates under its own",
                run.input.runner.profile
            ));
        }
        Ok(run)
    }

    fn new(
        input: Input,
        options: &Options,
        rates: impl FnOnce(&Program) -> Result<Rates>,
    ) -> Result<(Self, Program)> {
        let (input, seed) = (input.load()?, options.sampling.seed);
        let shown = input.shown(&options.show)?;
        input.runner.profile.check_seed(seed)?;
        let program = Program::compile(input.scenario.clone());
        let (rates, blind_spots) = (rates(&program)?, BlindSpots::default());
        let notes = hazard::notes(&program, &rates, options.sampling);
        Ok((Self { input, rates, shown, seed, blind_spots, notes }, program))
    }

    /// The seed of the first run in which a shown test fails or, failing that, needs a retry.
    pub fn first_seed(&self) -> Option<Seed> {
        let tests = self.tests();
        let tests = || tests.iter().map(|test| &self.rates.tests[test.index()]);
        (tests().find_map(|test| test.first_seed))
            .or_else(|| tests().find_map(|test| test.first_retry_seed))
            .or(self.rates.suite.first_seed.filter(|_| self.shown.is_none()))
    }

    /// The warning that the tool's shuffle gives other rates than a fair one; empty if it does not.
    pub(super) fn unfair_shuffle(&self) -> String {
        self.blind_spots.text(&self.input)
    }

    fn tests(&self) -> Vec<TestId> {
        self.input.shown_or_all(self.shown.as_deref())
    }
}

impl Output for Run {
    fn styled(&self) -> String {
        text::rates(self) + &text::rare_failures(self) + &self.unfair_shuffle()
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
