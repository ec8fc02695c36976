//! How well a count of passes and failures fits, whatever the noise.
//!
//! A hypothesis divides the probes in two: those where it expects a high failure rate, and those
//! where it expects only the background. Both rates are unknown, and are summed over a grid that is
//! even in arcsin √rate, where equal steps take equally many probes to tell apart.

use super::Role;
use rustc_hash::FxHashMap;
use std::{
    array,
    f64::consts::FRAC_PI_2,
    ops::{Add, Sub},
    sync::LazyLock,
};

pub(super) const POINTS: usize = 32;
const LAST: usize = POINTS - 1;
/// How near the ends of the grid come to "never" and "always".
const EDGE: f64 = 1e-4;
/// Prior: the victim never fails without its cause.
const NO_BACKGROUND: f64 = 0.6;
/// Prior: each step up in background is this much as likely.
const BACKGROUND_DECAY: f64 = 0.8;
/// Prior: the victim always fails with its cause.
const CERTAIN_EFFECT: f64 = 0.8;
/// Prior: a victim that has no culprit always fails.
const BROKEN: f64 = 0.15;
/// Bounds the memory of a very long search.
const MAX_CURVES: usize = 1 << 16;

pub(super) type Points = [f64; POINTS];

/// The least failure rate that counts as an effect over a background, both as grid points: from 4%
/// to 12%, or from 20% to 43%. Without a floor, no number of probes could clear the other tests.
pub(super) fn least_effect(background: usize) -> usize {
    match background {
        0 => 1,
        1..=5 => background + 3,
        6 => background + 4,
        _ => background + 5,
    }
}

/// Counts of the victim's results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Tally {
    pub failed: u32,
    pub passed: u32,
}

impl Tally {
    pub fn count(&mut self, failed: bool) {
        self.failed += u32::from(failed);
        self.passed += u32::from(!failed);
    }

    pub fn total(self) -> u32 {
        self.failed + self.passed
    }

    pub fn rate(self) -> f64 {
        f64::from(self.failed) / f64::from(self.total())
    }
}

impl FromIterator<bool> for Tally {
    fn from_iter<I: IntoIterator<Item = bool>>(results: I) -> Self {
        let mut tally = Self::default();
        results.into_iter().for_each(|failed| tally.count(failed));
        tally
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { failed: self.failed + other.failed, passed: self.passed + other.passed }
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { failed: self.failed - other.failed, passed: self.passed - other.passed }
    }
}

/// The likelihood of some results, and the failure rates to expect without a cause and with it.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub log_likelihood: f64,
    pub without: f64,
    pub with: f64,
}

pub(super) struct Grid {
    pub rate: Points,
    log_fail: Points,
    log_pass: Points,
    pub low_prior: Points,
    pub high_prior: Points,
    pub lone_prior: Points,
}

pub(super) static GRID: LazyLock<Grid> = LazyLock::new(|| {
    let rate: Points = array::from_fn(|point| {
        let sine = libm::sin(point as f64 / LAST as f64 * FRAC_PI_2);
        (sine * sine).clamp(EDGE, 1.0 - EDGE)
    });
    let flat_but_for = |always: f64| {
        array::from_fn(|point| match point {
            0 => 0.0,
            LAST => always,
            _ => (1.0 - always) / (LAST - 1) as f64,
        })
    };
    let first_step = (1.0 - NO_BACKGROUND) * (1.0 - BACKGROUND_DECAY);
    Grid {
        rate,
        log_fail: rate.map(libm::log),
        log_pass: rate.map(|rate| libm::log(1.0 - rate)),
        low_prior: array::from_fn(|point| match point {
            0 => NO_BACKGROUND,
            _ => first_step * libm::pow(BACKGROUND_DECAY, (point - 1) as f64),
        }),
        high_prior: flat_but_for(CERTAIN_EFFECT),
        lone_prior: flat_but_for(BROKEN),
    }
});

/// A tally's likelihood at each rate, divided by its peak so that it cannot underflow.
pub(super) struct Curve {
    pub log_peak: f64,
    pub height: Points,
}

impl Curve {
    fn of(tally: Tally) -> Self {
        let grid = &*GRID;
        let logs: Points = array::from_fn(|point| {
            f64::from(tally.failed) * grid.log_fail[point]
                + f64::from(tally.passed) * grid.log_pass[point]
        });
        let log_peak = logs.into_iter().fold(f64::MIN, f64::max);
        Self { log_peak, height: logs.map(|log| libm::exp(log - log_peak)) }
    }
}

/// Fits tallies, and remembers their curves, since the same few recur.
#[derive(Default)]
pub(super) struct Noise(FxHashMap<Tally, Box<Curve>>);

impl Noise {
    /// The fit of one rate to all results.
    pub fn one_rate(&mut self, all: Tally) -> Fit {
        let ([curve], grid) = (self.curves([all]), &*GRID);
        let (mut sum, mut rate) = (0.0, 0.0);
        for point in 0..POINTS {
            let weight = grid.lone_prior[point] * curve.height[point];
            sum += weight;
            rate += weight * grid.rate[point];
        }
        Fit {
            log_likelihood: curve.log_peak + libm::log(sum),
            without: rate / sum,
            with: rate / sum,
        }
    }

    /// The fit of one rate to the results `without` a cause, and of another to those `with` it.
    pub fn effect(&mut self, role: Role, with: Tally, without: Tally) -> Fit {
        match role {
            Role::Polluter => self.two_rates(without, with),
            Role::Setter => {
                let fit = self.two_rates(with, without);
                Fit { with: fit.without, without: fit.with, ..fit }
            }
        }
    }

    /// The fit of a background rate to `low` and of a higher rate to `high`.
    fn two_rates(&mut self, low: Tally, high: Tally) -> Fit {
        let ([low, high], grid) = (self.curves([low, high]), &*GRID);
        // Running sums over the backgrounds that the current high rate allows.
        let (mut background, mut below, mut below_rate) = (0, 0.0, 0.0);
        let (mut sum, mut low_rate, mut high_rate) = (f64::MIN_POSITIVE, 0.0, 0.0);
        for point in 1..POINTS {
            if least_effect(background) <= point {
                let weight = grid.low_prior[background] * low.height[background];
                below += weight;
                below_rate += weight * grid.rate[background];
                background += 1;
            }
            let weight = grid.high_prior[point] * high.height[point];
            sum += weight * below;
            low_rate += weight * below_rate;
            high_rate += weight * below * grid.rate[point];
        }
        Fit {
            log_likelihood: low.log_peak + high.log_peak + libm::log(sum),
            without: (low_rate / sum).max(EDGE),
            with: (high_rate / sum).max(EDGE),
        }
    }

    pub fn curves<const N: usize>(&mut self, tallies: [Tally; N]) -> [&Curve; N] {
        if self.0.len() > MAX_CURVES {
            self.0.clear();
        }
        for tally in tallies {
            self.0.entry(tally).or_insert_with(|| Box::new(Curve::of(tally)));
        }
        tallies.map(|tally| &*self.0[&tally])
    }
}

/// The entropy of a result that is a failure with this chance.
pub(super) fn entropy(fails: f64) -> f64 {
    let fails = fails.clamp(1e-9, 1.0 - 1e-9);
    -fails * libm::log(fails) - (1.0 - fails) * libm::log(1.0 - fails)
}

/// The result of a probe as some hypotheses forecast it, summed by their probabilities.
#[derive(Clone, Copy, Default)]
pub(super) struct Forecast {
    fails: f64,
    entropy: f64,
}

impl Forecast {
    pub fn new(fails: f64) -> Self {
        Self { fails, entropy: entropy(fails) }
    }

    pub fn add(&mut self, other: Self, weight: f64) {
        self.fails += weight * other.fails;
        self.entropy += weight * other.entropy;
    }

    /// What the result would tell about which hypothesis holds, once all have been added.
    pub fn information(self) -> f64 {
        entropy(self.fails) - self.entropy
    }
}

/// The logarithm of the sum of the numbers that have these logarithms.
pub(super) fn log_sum(logs: impl IntoIterator<Item = f64, IntoIter: Clone>) -> f64 {
    let logs = logs.into_iter();
    let peak = logs.clone().fold(f64::MIN, f64::max);
    peak + libm::log(logs.map(|log| libm::exp(log - peak)).sum())
}

impl Grid {
    /// The prior of the rate that a victim has without its culprits.
    pub fn prior_without(&self, role: Role) -> &Points {
        if role == Role::Polluter { &self.low_prior } else { &self.high_prior }
    }

    /// The point whose rate is nearest to `rate`.
    pub fn nearest(&self, rate: f64) -> usize {
        let above = self.rate.partition_point(|&point| point < rate).clamp(1, LAST);
        if rate - self.rate[above - 1] < self.rate[above] - rate { above - 1 } else { above }
    }
}
