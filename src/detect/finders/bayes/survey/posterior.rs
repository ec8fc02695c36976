//! The posterior over causes, given any runs.
//!
//! Each hypothesis is weighed against "nobody" at 32 background rates. For a cause of one test, only
//! the runs that held that test change the ratio, so a short probe is little work in any suite.

use super::causes::{CAUSES, Cause, GROWTH, NOBODY, Shape};
use crate::detect::finders::bayes::noise::{GRID, POINTS, Points, log_sum};
use std::array;

/// Narrow, since there is one for each test and cause.
type Ratios = [f32; POINTS];

/// A test counts as undone once its effect has less than this chance left.
pub(super) const FAINT: f64 = 0.03;
/// A cause this much less likely than "nobody" is not worth dividing among the tests.
const NEGLIGIBLE: f64 = 1e-9;
/// Suites of more tests than this are less likely to be dense with cleaners.
const DENSE_UP_TO: f64 = 300.0;

/// The rate alone, and the hazard that all other tests add between them, at a point of the grid for
/// rates that grow with the length of the run.
fn growing(point: usize) -> (f64, f64) {
    let (alone, least) = [(1e-4, 0.1), (0.02, 0.12), (0.07, 0.2), (0.2, 0.35)][point / 8];
    (alone, least * [1.0, 1.6, 2.5, 3.8, 5.6, 8.5, 14.0, 30.0][point % 8])
}

/// The failure rate of the victim without a culprit, and its probability.
#[derive(Clone, Copy, Default)]
pub(super) struct Background {
    pub probability: f64,
    pub alone: f64,
    pub hazard: f64,
}

impl Background {
    /// The chance of failing after this `share` of the other tests.
    pub fn fails(self, share: f64) -> f64 {
        1.0 - (1.0 - self.alone) * libm::exp(-self.hazard * share)
    }
}

/// The results so far, in a form that takes in one more quickly.
pub(super) struct Likelihoods {
    /// Each test's prior share of blame.
    pub shares: Vec<f64>,
    /// Whether any test ran before the victim in the failing run.
    has_failing_order: bool,
    /// The logarithms at each steady background, and at each that grows.
    steady: Points,
    growing: Points,
    /// For each cause, the ratio to those: one for each test, or one in all if it names no test.
    ratios: Vec<Vec<Ratios>>,
}

/// The probabilities that follow from them.
pub(super) struct Posterior {
    pub nobody: Background,
    pub growth: Background,
    /// For each of [`CAUSES`].
    pub causes: Vec<Background>,
    /// For each of those, by test.
    pub blame: Vec<Vec<f64>>,
}

impl Posterior {
    /// The probability of the `chosen` causes.
    pub fn sum(&self, chosen: impl Fn(&Cause) -> bool) -> f64 {
        let causes = CAUSES.iter().zip(&self.causes).filter(|(cause, _)| chosen(cause));
        causes.map(|(_, background)| background.probability).sum()
    }

    /// For each test, the probability that it is each cause times that cause's `weight`, summed.
    pub fn blame_by(&self, weight: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.blame[0].len()];
        for (index, blame) in self.blame.iter().enumerate() {
            let weight = weight(index);
            if weight > 0.0 && CAUSES[index].shape.is_single() {
                sums.iter_mut().zip(blame).for_each(|(sum, blame)| *sum += weight * blame);
            }
        }
        sums
    }
}

impl Likelihoods {
    pub fn new(shares: Vec<f64>, has_failing_order: bool) -> Self {
        let rows = |cause: &Cause| if cause.shape.is_single() { shares.len() } else { 1 };
        let ratios = CAUSES.iter().map(|cause| vec![[1.0; POINTS]; rows(cause)]).collect();
        Self { shares, has_failing_order, steady: [0.0; POINTS], growing: [0.0; POINTS], ratios }
    }

    /// Takes in the victim's result after the tests with the indices `before`.
    pub fn observe(&mut self, before: &[usize], is_failing_order: bool, failed: bool) {
        let share = before.len() as f64 / self.shares.len().max(1) as f64;
        let chance = |fails: f64| if failed { fails } else { 1.0 - fails };
        let grown: Points = array::from_fn(|point| {
            let (alone, hazard) = growing(point);
            Background { probability: 0.0, alone, hazard }.fails(share)
        });
        self.steady =
            array::from_fn(|point| self.steady[point] + libm::log(chance(GRID.rate[point])));
        self.growing =
            array::from_fn(|point| self.growing[point] + libm::log(chance(grown[point])));
        for (cause, rows) in CAUSES.iter().zip(&mut self.ratios) {
            let otherwise = if cause.shape == Shape::AmongMany { &grown } else { &GRID.rate };
            // The ratio is linear in the chance that the cause is at work.
            let change: Ratios =
                otherwise.map(|it| (chance(cause.fails(it, 1.0)) / chance(it) - 1.0) as f32);
            let scale = |row: &mut Ratios, at_work: f64| {
                for (ratio, change) in row.iter_mut().zip(change) {
                    // Clamped, since the range of an `f32` is soon left, and is slow near 0.
                    *ratio = (*ratio * (1.0 + at_work as f32 * change)).clamp(1e-20, 1e30);
                }
            };
            if !cause.shape.is_single() {
                scale(&mut rows[0], cause.shape.at_work(share, is_failing_order));
                continue;
            }
            let mut at_work = 1.0;
            for &test in before.iter().rev() {
                scale(&mut rows[test], at_work);
                at_work *= cause.shape.survival();
                if at_work < FAINT {
                    break;
                }
            }
        }
    }

    /// The prior of a cause in this suite.
    pub fn prior(&self, cause: &Cause) -> f64 {
        let dense = (DENSE_UP_TO / self.shares.len() as f64).min(1.0);
        match self.shares.len() {
            0 => 0.0,
            _ if cause.shape == Shape::FailingOrder && !self.has_failing_order => 0.0,
            _ if cause.shape.is_hidden() => cause.prior * dense,
            _ => cause.prior,
        }
    }

    pub fn posterior(&self) -> Posterior {
        let peak = log_sum(self.steady.into_iter().chain(self.growing));
        let [steady, grown] =
            [self.steady, self.growing].map(|logs| logs.map(|log| libm::exp(log - peak)));
        let times =
            |a: &Points, b: &Points| -> Points { array::from_fn(|point| a[point] * b[point]) };
        let grown = grown.map(|weight| weight / POINTS as f64);
        let mut posterior = Posterior {
            nobody: mean(NOBODY, times(&steady, &GRID.lone_prior), false),
            growth: mean(if self.shares.is_empty() { 0.0 } else { GROWTH }, grown, true),
            causes: Vec::new(),
            blame: Vec::new(),
        };
        for (cause, rows) in CAUSES.iter().zip(&self.ratios) {
            let grows = cause.shape == Shape::AmongMany;
            let weights =
                if grows { grown } else { times(&steady, GRID.prior_without(cause.role)) };
            let shares = if cause.shape.is_single() { &self.shares[..] } else { &[1.0] };
            let (prior, mut sums) = (self.prior(cause), [0.0_f32; POINTS]);
            let narrow = weights.map(|weight| if weight < 1e-17 { 0.0 } else { weight as f32 });
            for (row, &share) in rows.iter().zip(shares) {
                sums = array::from_fn(|point| sums[point] + share as f32 * row[point]);
            }
            let background =
                mean(prior, times(&sums.map(f64::from), &narrow.map(f64::from)), grows);
            let blame =
                rows.iter().zip(shares).map(|(row, share)| prior * share * dot(row, &narrow));
            let matters = background.probability > NEGLIGIBLE * posterior.nobody.probability;
            posterior.blame.push(if matters { blame.collect() } else { vec![0.0; rows.len()] });
            posterior.causes.push(background);
        }
        let backgrounds = [&mut posterior.nobody, &mut posterior.growth];
        let mut backgrounds: Vec<_> =
            backgrounds.into_iter().chain(&mut posterior.causes).collect();
        let total: f64 = backgrounds.iter().map(|it| it.probability).sum();
        backgrounds.iter_mut().for_each(|it| it.probability /= total);
        posterior.blame.iter_mut().flatten().for_each(|blame| *blame /= total);
        posterior
    }
}

/// The mean background under `weights`, with their sum times `prior` as its probability.
fn mean(prior: f64, weights: Points, grows: bool) -> Background {
    let total = weights.iter().sum::<f64>() + f64::MIN_POSITIVE;
    let mut mean = Background { probability: prior * total, alone: 0.0, hazard: 0.0 };
    for (point, weight) in weights.into_iter().enumerate() {
        let (alone, hazard) = if grows { growing(point) } else { (GRID.rate[point], 0.0) };
        mean.alone += weight / total * alone;
        mean.hazard += weight / total * hazard;
    }
    mean
}

/// Sums in four lanes, which the compiler can run side by side.
fn dot(a: &Ratios, b: &Ratios) -> f64 {
    let mut lanes = [0.0; 4];
    for (a, b) in a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0) {
        lanes = array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    f64::from((lanes[0] + lanes[2]) + (lanes[1] + lanes[3]))
}
