//! One test's rare failures: scout for ways to fail, fit a mixture to them, then measure.

use super::{
    mixture::Mixture,
    scout::{self, Way},
    tilt::{Aim, Bench},
};
use crate::scenario::Distribution;

/// The rounds of fitting, and the most while the mixture is still poor.
const ROUNDS: u64 = 5;
const MOST_ROUNDS: u64 = 20;
/// The last stage is as large as this relative error needs, within its share of the runs.
const WANTED_ERROR: f64 = 0.012;
const LEAST_RUNS: u64 = 4_000;
/// An estimate is settled if it rests on so many failures, none with more than this share of it.
const LEAST_EFFECTIVE: f64 = 200.0;
const GREATEST_SHARE: f64 = 0.05;
/// A settled estimate is this many standard errors too high 1 time in 200.
const MARGIN: f64 = 2.576;
/// No weight is negative, so any estimate is this many times too high at most 1 time in as many.
const MARKOV: f64 = 25.0;
/// Failing at the very end of a uniform draw hints at narrow windows elsewhere in it.
const END_OF_UNIFORM: f64 = 3.0;

/// What a search found.
pub(super) struct Found {
    /// None if it is unsettled.
    pub rate: Option<f64>,
    pub at_least: f64,
    /// Whether it fails over a range of values, and not just at the few that were hit.
    pub has_trend: bool,
    /// The ways that account for a tenth or more of it, or else the cheapest. The likeliest is first,
    /// and each has its mildest run.
    pub ways: Vec<Way>,
}

/// Tilts `draws`, in about so many `runs` at most. None if the test never failed, or only in ways that
/// cost more than the `dearest`.
pub(super) fn search(bench: &mut Bench, draws: &[u32], runs: u64, dearest: f64) -> Option<Found> {
    let mut ways = scout::ways(bench, draws, (runs / 5).min(1_000 + 400 * draws.len() as u64));
    ways.retain(|way| way.cost <= dearest);
    let tilts = ways.iter().map(|way| way.tilts.len() as u64).sum::<u64>();
    if tilts == 0 {
        return None;
    }
    let (round, most) = ((runs / 5 / ROUNDS).clamp(1, 500 + 500 * tilts), runs - runs * 2 / 5);
    let (mut mixture, mut needed) = (Mixture::new(ways), u64::MAX);
    for done in 0..(runs / 5 / round).min(MOST_ROUNDS) {
        if done >= ROUNDS && needed <= most / 2 {
            break;
        }
        let (weights, credits) = mixture.sample(bench, round);
        mixture.fit(&credits);
        needed = (round as f64 * (weights.relative_error() / WANTED_ERROR).powi(2)) as u64;
    }
    // The size is fixed beforehand and only these runs count, which keeps the estimate unbiased.
    let size = needed.max(LEAST_RUNS).min(most);
    let (weights, credits) = mixture.sample(bench, size);

    let mut ways: Vec<_> = mixture.ways.into_iter().zip(credits).collect();
    ways.sort_by(|a, b| b.1.weights.sum.total_cmp(&a.1.weights.sum));
    let notable = ways.iter().filter(|it| it.1.weights.sum > weights.sum / 10.0).count();
    let ways = ways.into_iter().take(notable.max(1)).map(|(mut way, credit)| {
        if let Some((dice, occurrences)) = credit.mildest {
            (way.dice, way.occurrences) = (dice, occurrences);
        }
        way
    });
    let ways: Vec<_> = ways.collect();

    let is_at_an_end = ways.iter().flat_map(|way| &way.tilts).any(|tilt| {
        bench.draws[tilt.draw as usize].parts().0 == Distribution::Uniform
            && matches!(tilt.aim, Aim::Score { mean, .. } if mean.abs() > END_OF_UNIFORM)
    });
    let is_settled =
        weights.effective() >= LEAST_EFFECTIVE && weights.greatest <= GREATEST_SHARE * weights.sum;
    let share = if is_settled { 1.0 - MARGIN * weights.relative_error() } else { 1.0 / MARKOV };
    let rate = (is_settled && !is_at_an_end).then(|| weights.rate());
    let has_trend = weights.sum > 0.0 && !is_at_an_end;
    Some(Found { rate, at_least: share * weights.rate(), has_trend, ways })
}
