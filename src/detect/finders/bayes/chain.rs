//! Finding any number of tests that are needed together, one at a time.
//!
//! The rate after the last `n` tests of an order can only rise with `n`, whatever the mechanism. So
//! a binary search finds the earliest test that is needed. That test is kept, and the search starts
//! again on the tests after it. It costs more than narrowing does, but assumes far less.

use super::{
    Candidate, Role,
    evidence::Evidence,
    noise::{Forecast, Noise, Tally, log_sum},
};
use crate::detect::{Stop, Test};
use std::collections::BTreeMap;

/// The probability at which a step of the search is taken, or taken back.
const LIKELY: f64 = 0.95;
/// Prior: the tests that are kept and in question do not have the effect after all.
const LOST: f64 = 0.08;

/// The search for one more test, given those that are kept.
struct Level {
    /// How many of the order's last tests are in question.
    pool: usize,
    /// The results after the kept tests and so many of the last ones.
    results: BTreeMap<usize, Tally>,
    /// What the levels above have seen with the effect and without it.
    with: Tally,
    without: Tally,
}

/// "The effect begins with some number of tests in this range." Past the pool, it never does.
struct Step {
    counts: std::ops::Range<usize>,
    probability: f64,
    with: Tally,
    without: Tally,
    forecasts: [Forecast; 2],
}

/// Gives up once `patience` probes have found no further test.
pub(super) fn reduce(
    order: &[Test],
    role: Role,
    patience: usize,
    evidence: &mut Evidence,
) -> Result<Option<Candidate>, Stop> {
    let mut noise = Noise::default();
    let results = [(0, evidence.alone()), (order.len(), evidence.tally(|before| before == order))];
    let (with, without) = Default::default();
    let mut levels = vec![Level { pool: order.len(), results: results.into(), with, without }];
    let (mut most_kept, mut idle) = (0, 0);
    loop {
        if levels.len() > most_kept {
            (most_kept, idle) = (levels.len(), 0);
        }
        let kept: Vec<_> = levels[1..].iter().map(|it| order[order.len() - it.pool - 1]).collect();
        let level = levels.last_mut().expect("the first level stays");
        let steps = level.steps(kept.len(), role, &mut noise);
        match steps.iter().find(|step| step.probability > LIKELY && step.counts.len() == 1) {
            Some(step) if step.counts.start == 0 => {
                return Ok(Some(Candidate {
                    tests: kept,
                    role,
                    probability: 0.5,
                    no_effect: 0.1,
                    is_one_of_many: false,
                }));
            }
            Some(step) if step.counts.start > level.pool => {
                // The level above was wrong to think that these tests have the effect.
                let wrong = levels.pop().expect("it was just used");
                let Some(above) = levels.last_mut() else {
                    return Ok(None);
                };
                let seen = wrong.results.values().fold(Tally::default(), |sum, &it| sum + it);
                let all = above.results.entry(wrong.pool + 1).or_default();
                *all = *all + seen;
            }
            Some(&Step { ref counts, with, without, .. }) => {
                levels.push(Level {
                    pool: counts.start - 1,
                    results: BTreeMap::new(),
                    with,
                    without,
                });
            }
            None if idle == patience => return Ok(None),
            None => {
                idle += 1;
                let count = level.most_informative(&steps, kept.len());
                let failed = evidence.probe([&kept, &order[order.len() - count..]].concat())?;
                level.results.entry(count).or_default().count(failed);
            }
        }
    }
}

impl Level {
    /// The prior that fewer than `count` more tests bring the effect. The more tests are kept, the
    /// more are likely to come, and the earlier the next one.
    fn prior_below(&self, count: usize, kept: usize) -> f64 {
        if count == 0 || count > self.pool + 1 {
            return f64::from(count > 0);
        }
        let no_more = match kept {
            0 => 0.0,
            _ if self.pool == 0 => 1.0,
            _ => 1.0 / (1.0 + kept as f64).min(6.0),
        };
        let share = (count - 1) as f64 / self.pool.max(1) as f64;
        let within = share.midpoint(libm::pow(share, 2.0 + kept as f64 / 2.0));
        (1.0 - LOST) * (no_more + (1.0 - no_more) * within)
    }

    /// The posterior over where the effect begins, in ranges that no probe has split.
    fn steps(&self, kept: usize, role: Role, noise: &mut Noise) -> Vec<Step> {
        let all = self.results.values().fold(Tally::default(), |sum, &it| sum + it);
        let mut ends: Vec<_> = self.results.keys().map(|count| count + 1).collect();
        ends.extend([1, self.pool + 1, self.pool + 2]);
        ends.sort_unstable();
        ends.dedup();
        let (mut start, mut below, mut steps) = (0, Tally::default(), Vec::new());
        for end in ends {
            let (with, without) = (self.with + all - below, self.without + below);
            let is_flat = kept == 0 && start > self.pool;
            let fit = if is_flat { noise.one_rate(all) } else { noise.effect(role, with, without) };
            let prior = self.prior_below(end, kept) - self.prior_below(start, kept);
            let (probability, forecasts) =
                (libm::log(prior) + fit.log_likelihood, [fit.without, fit.with].map(Forecast::new));
            steps.push(Step { counts: start..end, probability, with, without, forecasts });
            (start, below) =
                (end, below + self.results.get(&(end - 1)).copied().unwrap_or_default());
        }
        let total = log_sum(steps.iter().map(|step| step.probability));
        steps.iter_mut().for_each(|step| step.probability = libm::exp(step.probability - total));
        steps
    }

    /// How many of the last tests to run next.
    fn most_informative(&self, steps: &[Step], kept: usize) -> usize {
        let mut so_far = Forecast::default();
        steps.iter().for_each(|step| so_far.add(step.forecasts[0], step.probability));
        let mut best = (f64::MIN, self.pool);
        for Step { counts, probability, forecasts: [without, with], .. } in steps {
            let prior = |end| self.prior_below(end, kept) - self.prior_below(counts.start, kept);
            let eighths = (1..=8).map(|eighths| counts.start + (counts.len() - 1) * eighths / 8);
            let mut forecast = so_far;
            for count in eighths.filter(|&count| count <= self.pool && *probability > 0.0) {
                let reached = probability * prior(count + 1) / prior(counts.end);
                forecast = so_far;
                forecast.add(*with, reached);
                forecast.add(*without, -reached);
                if forecast.information() > best.0 {
                    best = (forecast.information(), count);
                }
            }
            so_far = forecast;
        }
        best.1
    }
}
