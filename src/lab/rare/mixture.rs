//! Importance sampling: most runs follow one of the ways of failing, and each failure counts for as
//! much less as that made it likelier.

use super::{
    scout::{ENDLESS_RUN, Way},
    tilt::{Aim, Bench, Dice, Occurrence, Place, Tilt, index_of},
};
use crate::scenario::analysis::sorted_set;

/// The share of runs with no tilt, which keeps every weight at 10 or less.
const PLAIN: f64 = 0.1;
/// The share of the other runs that is spread evenly over the ways, so that none is starved.
const EVEN: f64 = 0.2;
/// Under 1/√2, the weights of a tail would have no variance.
const LEAST_DEVIATION: f64 = 0.75;

/// The ways of failing, each with the share of runs that follow it.
pub(super) struct Mixture {
    pub ways: Vec<Way>,
    shares: Vec<f64>,
    /// Every draw that some way tilts.
    watched: Vec<u32>,
}

/// The sum of some weights, and what tells how far it can be trusted.
#[derive(Clone, Copy, Default)]
pub(super) struct Weights {
    pub runs: u64,
    pub sum: f64,
    squares: f64,
    pub greatest: f64,
}

impl Weights {
    fn add(&mut self, weight: f64) {
        self.sum += weight;
        self.squares += weight * weight;
        self.greatest = self.greatest.max(weight);
    }

    pub fn rate(&self) -> f64 {
        self.sum / self.runs as f64
    }

    /// How many equal weights would tell as much.
    pub fn effective(&self) -> f64 {
        if self.squares > 0.0 { self.sum * self.sum / self.squares } else { 0.0 }
    }

    /// The standard error of the rate, as a share of it.
    pub fn relative_error(&self) -> f64 {
        libm::sqrt((1.0 / self.effective() - 1.0 / self.runs as f64).max(0.0))
    }
}

/// What a batch showed of one way: the failures that are down to it.
#[derive(Clone, Default)]
pub(super) struct Credit {
    pub weights: Weights,
    /// For each tilt.
    sums: Vec<Sums>,
    /// The failing run with the greatest weight, which is the nearest to a plain one.
    pub mildest: Option<(Dice, Vec<Occurrence>)>,
}

/// Weighted sums over the occurrences of one draw in failing runs.
#[derive(Clone, Copy, Default)]
struct Sums {
    all: f64,
    tilted: f64,
    scores: f64,
    squares: f64,
}

impl Mixture {
    pub fn new(mut ways: Vec<Way>) -> Self {
        ways.extend(ways.first().and_then(spread));
        for tilt in ways.iter_mut().flat_map(|way| &mut way.tilts) {
            if let Aim::Score { deviation, .. } = &mut tilt.aim {
                *deviation = 1.0;
            }
        }
        let watched = sorted_set(ways.iter().flat_map(|way| &way.tilts).map(|tilt| tilt.draw));
        Self { shares: vec![(1.0 - PLAIN) / ways.len() as f64; ways.len()], ways, watched }
    }

    /// Makes so many `runs`. If too many of them never end, the rest count as passing.
    pub fn sample(&self, bench: &mut Bench, runs: u64) -> (Weights, Vec<Credit>) {
        let credit = |way: &Way| Credit {
            sums: vec![Sums::default(); way.tilts.len()],
            ..Credit::default()
        };
        let mut credits: Vec<_> = self.ways.iter().map(credit).collect();
        let (mut weights, mut parts) = (Weights { runs, ..Weights::default() }, Vec::new());
        let most_endless = bench.endless_runs + 1 + runs / ENDLESS_RUN;
        for _ in 0..runs {
            let (dice, mut luck) = (bench.dice(), bench.random.fraction());
            let followed = self.shares.iter().position(|share| {
                luck -= share;
                luck < 0.0
            });
            let tilts = followed.map_or(&[][..], |index| &self.ways[index].tilts);
            if !bench.fails(dice, tilts, &self.watched) {
                if bench.endless_runs > most_endless {
                    break;
                }
                continue;
            }
            let occurrences = &bench.occurrences;
            parts.clear();
            parts.extend(
                self.ways
                    .iter()
                    .zip(&self.shares)
                    .map(|(way, share)| share * ratio(&way.tilts, occurrences)),
            );
            let weight = 1.0 / (PLAIN + parts.iter().sum::<f64>());
            if !weight.is_normal() {
                continue;
            }
            weights.add(weight);
            for ((way, credit), part) in self.ways.iter().zip(&mut credits).zip(&parts) {
                credit.add(&way.tilts, dice, occurrences, weight * part * weight);
            }
        }
        (weights, credits)
    }

    /// Moves each way towards the failures that are down to it: a step of expectation-maximisation.
    pub fn fit(&mut self, credits: &[Credit]) {
        let total: f64 = credits.iter().map(|credit| credit.weights.sum).sum();
        let even = EVEN / self.ways.len() as f64;
        for ((way, share), credit) in self.ways.iter_mut().zip(&mut self.shares).zip(credits) {
            if total > 0.0 {
                *share = (1.0 - PLAIN) * (even + (1.0 - EVEN) * credit.weights.sum / total);
            }
            // A few heavy runs say little, and the less the more there is to learn from them.
            let effective = credit.weights.effective();
            let trust = effective / (effective + 2.0 * way.tilts.len() as f64 + 2.0);
            let towards = |old: &mut f64, new: f64| *old += trust * (new - *old);
            for (tilt, sums) in way.tilts.iter_mut().zip(&credit.sums) {
                if !sums.tilted.is_normal() {
                    continue;
                }
                towards(&mut tilt.share, sums.tilted / sums.all);
                if let Aim::Score { mean, deviation } = &mut tilt.aim {
                    let middle = sums.scores / sums.tilted;
                    let variance = sums.squares / sums.tilted - middle * middle;
                    // Near the centre, a narrow tilt would miss too much of one side.
                    let least = if middle.abs() > 2.5 { LEAST_DEVIATION } else { 1.0 };
                    towards(mean, middle);
                    towards(deviation, libm::sqrt(variance.max(least * least)));
                }
            }
        }
    }
}

/// `way` with a small push each time in place of a few large ones, if it has those. That suits draws
/// that add up, and fitting gets from one to the other only slowly.
fn spread(way: &Way) -> Option<Way> {
    const ALL: f64 = 0.99;
    let (mut spread, mut differs) = (way.clone(), false);
    for tilt in spread.tilts.iter_mut().filter(|tilt| tilt.share < 0.9) {
        if let Aim::Score { mean, .. } = &mut tilt.aim {
            *mean *= libm::sqrt(tilt.share);
            (tilt.share, differs) = (ALL, true);
        }
    }
    differs.then_some(spread)
}

impl Credit {
    fn add(&mut self, tilts: &[Tilt], dice: Dice, occurrences: &[Occurrence], weight: f64) {
        if weight > self.weights.greatest {
            self.mildest = Some((dice, occurrences.to_vec()));
        }
        self.weights.add(weight);
        for &Occurrence { draw, place, .. } in occurrences.iter().filter(|_| weight > 0.0) {
            let Some(index) = index_of(tilts, draw) else { continue };
            let (tilt, sums) = (&tilts[index], &mut self.sums[index]);
            let tilted = weight * (1.0 - (1.0 - tilt.share) / tilt.ratio(place));
            sums.all += weight;
            sums.tilted += tilted;
            if let Place::Score(score) = place {
                sums.scores += tilted * score;
                sums.squares += tilted * score * score;
            }
        }
    }
}

/// How much likelier `tilts` make a run with these `occurrences`.
fn ratio(tilts: &[Tilt], occurrences: &[Occurrence]) -> f64 {
    let of = |it: &Occurrence| Some(tilts[index_of(tilts, it.draw)?].ratio(it.place));
    occurrences.iter().filter_map(of).product()
}
