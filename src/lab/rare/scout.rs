//! Finding the ways in which a test can fail: push draws to extremes, then keep only what it takes.

use super::tilt::{Aim, Bench, Dice, Occurrence, Tilt, choices};
use crate::{experiment::Ordered, sim::GREATEST_SCORE};

const MOST_WAYS: usize = 64;
/// A way that costs this much more than the cheapest is about a billion times as rare.
const NEGLIGIBLE_COST: f64 = 21.0;
/// A tilt's share goes down to one in this many times that its draw is made.
const SMALLEST_SHARE: f64 = 1e-3;
/// What a run that goes on to the limit on steps counts as.
pub(super) const ENDLESS_RUN: u64 = 2_000;

/// Some tilts, sorted by draw, under which the test fails, and one run in which it does.
#[derive(Clone)]
pub(super) struct Way {
    pub tilts: Vec<Tilt>,
    pub dice: Dice,
    pub occurrences: Vec<Occurrence>,
    /// About the logarithm of how unlikely that run is.
    pub cost: f64,
}

/// The likeliest ways, first the best, that about so many `runs` find by tilting `draws`.
pub(super) fn ways(bench: &mut Bench, draws: &[u32], runs: u64) -> Vec<Way> {
    let (mut ways, mut skipped) = (Ordered::<Vec<(u32, u64)>, Way>::default(), 0);
    while bench.runs + skipped + ENDLESS_RUN * bench.endless_runs < runs {
        let mut tilts = random_tilts(bench, draws);
        // A way that is known would hide the others.
        if bench.random.fraction() < 0.8 {
            for known in ways.keys() {
                if known.iter().all(|part| tilts.iter().any(|tilt| name(tilt) == *part)) {
                    let (draw, _) = known[(bench.random.word() % known.len() as u64) as usize];
                    tilts.retain(|tilt| tilt.draw != draw);
                }
            }
        }
        let dice = bench.dice();
        if tilts.is_empty() {
            skipped += 1;
        } else if bench.fails(dice, &tilts, &[])
            && let Some(way) = shrink(bench, dice, tilts, runs)
        {
            let known = ways.entry(way.tilts.iter().map(name).collect()).or_insert(way.clone());
            if way.cost < known.cost {
                *known = way;
            }
        }
    }
    let mut ways: Vec<_> = ways.into_values().collect();
    ways.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let dearest = ways.first().map_or(0.0, |way| way.cost + NEGLIGIBLE_COST);
    ways.into_iter().take_while(|way| way.cost <= dearest).take(MOST_WAYS).collect()
}

fn name(tilt: &Tilt) -> (u32, u64) {
    (tilt.draw, tilt.aim.direction())
}

/// Some of `draws`, pushed to one level: all up, all down or each its own way.
fn random_tilts(bench: &mut Bench, draws: &[u32]) -> Vec<Tilt> {
    let random = &mut bench.random;
    let mut log_uniform = |all: f64, least: f64| {
        if random.fraction() < all { 1.0 } else { libm::pow(least, random.fraction()) }
    };
    let (taken, share) = (log_uniform(0.3, 1.0 / draws.len() as f64), log_uniform(0.7, 0.02));
    let level = (1.0 + 1.4 * GREATEST_SCORE * random.fraction()).min(GREATEST_SCORE);
    let upwards = [1.0, 1.0, 0.0, 0.5, 0.5][(random.word() % 5) as usize];
    let (mut tilts, common) = (Vec::new(), random.word());
    for &draw in draws {
        if random.fraction() >= taken {
            continue;
        }
        let is_up = random.fraction() < upwards;
        let aim = match choices(&bench.draws[draw as usize]) {
            Some((_, rarest)) if is_up => Aim::Choice(rarest),
            Some((count, _)) if upwards == 0.0 => Aim::Choice(common % count),
            Some((count, _)) => Aim::Choice(random.word() % count),
            None => Aim::Score { mean: if is_up { level } else { -level }, deviation: 0.0 },
        };
        tilts.push(Tilt { draw, share, aim });
    }
    tilts
}

/// The least of `tilts` under which the run still fails; none if it needs no tilt at all.
///
/// Lowering the level first finds many draws that add up, and dropping draws first finds one that is
/// enough. So the order varies.
fn shrink(bench: &mut Bench, dice: Dice, mut tilts: Vec<Tilt>, runs: u64) -> Option<Way> {
    let is_level_first = bench.random.fraction() < 0.5;
    let mut fails = |tilts: &[Tilt]| {
        bench.runs + ENDLESS_RUN * bench.endless_runs < 2 * runs && bench.fails(dice, tilts, &[])
    };
    let lower = |tilt: &mut Tilt, by: f64| {
        if let Aim::Score { mean, .. } = &mut tilt.aim {
            *mean *= 1.0 - by;
        }
    };
    if is_level_first {
        bisect(&mut tilts, &mut fails, lower);
    }
    let mut size = tilts.len();
    while size > 0 {
        let mut start = 0;
        while start < tilts.len() {
            let fewer = [&tilts[..start], &tilts[tilts.len().min(start + size)..]].concat();
            if fails(&fewer) { tilts = fewer } else { start += size }
        }
        size = (size / 2).min(tilts.len());
    }
    bisect(&mut tilts, &mut fails, |tilt, by| tilt.share *= libm::pow(SMALLEST_SHARE, by));
    bisect(&mut tilts, &mut fails, lower);

    // This also leaves the run's occurrences on the bench.
    if !bench.fails(dice, &tilts, &[]) {
        return None;
    }
    let occurrences = bench.occurrences.clone();
    for tilt in &mut tilts {
        let own = || occurrences.iter().filter(|it| it.draw == tilt.draw);
        let tilted = own().filter(|it| it.was_tilted).count();
        // Short of 1, so that a loop on a tilted choice ends.
        tilt.share = tilted as f64 / (own().count() as f64 + 0.02);
    }
    tilts.retain(|tilt| tilt.share > 0.0);
    let cost = occurrences.iter().filter(|it| it.was_tilted).map(|it| it.place.cost()).sum();
    (!tilts.is_empty()).then_some(Way { tilts, dice, occurrences, cost })
}

/// Weakens all `tilts` by as much, from 0 to 1, as lets the run still fail.
fn bisect(
    tilts: &mut Vec<Tilt>,
    fails: &mut impl FnMut(&[Tilt]) -> bool,
    weaken: impl Fn(&mut Tilt, f64),
) {
    let (strong, mut low, mut high) = (tilts.clone(), 0.0, 1.0);
    for _ in 0..7 {
        let (mut weaker, middle) = (strong.clone(), f64::midpoint(low, high));
        weaker.iter_mut().for_each(|tilt| weaken(tilt, middle));
        if fails(&weaker) { (*tilts, low) = (weaker, middle) } else { high = middle }
    }
}
