//! Sampling a batch of runs on all cores.

use super::{
    Basis, Executions, Progress, Rate, Rates, SuiteRates, TestRates,
    rates::Outcomes,
    tally::{NO_RUN, Sums, Tally},
};
use crate::{
    program::Program,
    runners::Profile,
    scenario::{Outcome, to_seconds},
    sim::{RunError, Seed, Simulator},
};
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A batch of runs.
///
/// ```
/// use flakesim::{estimate::Sampling, program::Program, scenario::Scenario};
///
/// let scenario: Scenario = r#"tests.die = "expect uniform(1, 6) != 6""#.parse()?;
/// let estimate = Sampling::default().estimate(&Program::compile(scenario))?;
///
/// let rate = estimate.tests[0].rate().unwrap();
/// assert!((rate.value() - 1.0 / 6.0).abs() < 0.019); // five standard errors
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    /// How many runs; at least one.
    pub runs: u64,
    /// What the runs' own seeds are drawn from.
    pub seed: Seed,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { runs: 10_000, seed: Seed(0) }
    }
}

impl Sampling {
    /// The seeds of the runs from index `first` on. Run *i* takes word *i* of a ChaCha8 stream.
    pub fn seeds(&self, profile: Profile, first: u64) -> impl Iterator<Item = Seed> + use<> {
        let mut key = [0; 32];
        key[..16].copy_from_slice(&self.seed.0.to_le_bytes());
        let mut stream = ChaCha8Rng::from_seed(key);
        stream.set_word_pos(2 * u128::from(first));
        (first..self.runs).map(move |_| profile.pick_seed(stream.next_u64()))
    }

    /// Runs the batch on rayon's current pool. The result does not depend on the pool's size; an
    /// error is that of the earliest run that has one.
    pub fn estimate(&self, program: &Program) -> Result<Rates, RunError> {
        self.estimate_with(program, Simulator::new, &())
    }

    /// The same, on simulators made by `simulator`, telling `progress` of every few runs done.
    pub fn estimate_with<'p>(
        &self,
        program: &'p Program,
        simulator: fn(&'p Program) -> Simulator<'p>,
        progress: &dyn Progress,
    ) -> Result<Rates, RunError> {
        let threads = rayon::current_num_threads() as u64;
        let chunk =
            (self.runs / (32 * threads)).min((1 << 18) / program.base_steps.max(1)).clamp(1, 8192);
        let (next, end) = (AtomicU64::new(0), AtomicU64::new(self.runs));
        let take =
            || Some(next.fetch_add(chunk, Relaxed)).filter(|&first| first < end.load(Relaxed));
        let due = program.due_tests();
        let work = |first: u64| -> Result<Tally, (u64, RunError)> {
            let mut simulator = simulator(program);
            let mut tally = Tally::new(program.tests.len(), &due, program.scenario.runner.count);
            for first in std::iter::once(first).chain(std::iter::from_fn(take)) {
                let own = Self { runs: self.runs.min(first + chunk), ..*self };
                let seeds = own.seeds(program.scenario.runner.profile, first);
                // Another thread may have met an error in an earlier run.
                let seeds = seeds.take_while(|_| first < end.load(Relaxed));
                tally.run = first;
                if let Err(error) = simulator.run_each(seeds, &mut tally, Tally::end_run) {
                    end.fetch_min(tally.run, Relaxed);
                    return Err((tally.run, error));
                }
                progress.advance(own.runs - first);
            }
            Ok(tally)
        };
        let shares = (0..threads).into_par_iter().filter_map(|_| take().map(work));
        let total = shares.reduce_with(|a, b| match (a, b) {
            (Ok(a), Ok(b)) => Ok(a.merge(b)),
            (Err(a), Err(b)) => Err(if a.0 < b.0 { a } else { b }),
            (Err(error), _) | (_, Err(error)) => Err(error),
        });
        let tally = total.expect("a batch has at least one run").map_err(|(_, error)| error)?;
        Ok(self.summarise(&tally, program.scenario.runner.profile))
    }

    fn summarise(&self, tally: &Tally, profile: Profile) -> Rates {
        let seed = |run| (run != NO_RUN).then(|| self.seeds(profile, run).next()).flatten();
        let mean = |nanos: u128, count: u64| to_seconds(nanos as f64 / count as f64);
        let tests = tally.tests.iter().enumerate().map(|(index, own)| {
            let Sums { outcomes, executions, nanos } = tally.sums(index, self.runs);
            let failed_runs: u64 = outcomes[Outcome::Failed as usize..].iter().sum();
            TestRates {
                first_seed: seed(own.first_failed_run),
                first_retry_seed: seed(own.first_retried_run),
                mean_seconds: (executions > 0).then(|| mean(nanos, executions)),
                rare: None,
                outcomes: Outcomes::Counted(
                    outcomes,
                    Executions { all: executions, failed: failed_runs + own.further_failures },
                ),
            }
        });
        let suite = SuiteRates {
            rate: Some(Rate::sampled(tally.failed_runs, self.runs)),
            unhandled: Rate::sampled(tally.unhandled_runs, self.runs),
            first_seed: seed(tally.first_failed_run),
            retried: Some(Rate::sampled(tally.retried_runs, self.runs)),
            mean_seconds: Some(mean(tally.time, self.runs)),
        };
        Rates::new(Basis::Sampled(*self), suite, tests.collect())
    }
}
