//! What a streak of green runs proves.

use super::{Rate, rate::wilson};

/// A flake that was seen less often than this may stand for one that is far rarer.
const LEAST_HITS: u64 = 10;

/// The confidence that [`runs_to_see`] gives.
pub const CONFIDENCE: f64 = 0.95;

/// The chance that a flake with this `rate` shows at least once in `runs` independent runs.
pub fn chance_to_see(rate: f64, runs: u64) -> f64 {
    if runs == 0 { 0.0 } else { -libm::expm1(runs as f64 * libm::log1p(-rate)) }
}

/// The fewest runs that show a flake with this `rate` 95 times in 100, and so the green runs in a
/// row that it takes to trust a fix. None if the rate is zero.
///
/// ```
/// use flakesim::estimate::runs_to_see;
///
/// assert_eq!(runs_to_see(0.17), Some(17));
/// assert_eq!(runs_to_see(0.01), Some(299));
/// ```
pub fn runs_to_see(rate: f64) -> Option<u64> {
    let runs = libm::log1p(-CONFIDENCE) / libm::log1p(-rate);
    (rate > 0.0).then(|| (runs.ceil() as u64).max(1))
}

/// The green runs in a row that rule out a flake, as far as its rate is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Streak {
    /// The best estimate; none if the rate may be far lower than it looks.
    pub runs: Option<u64>,
    /// The fewest that the rate's interval allows.
    pub low: u64,
    /// The most; none when `runs` is.
    pub high: Option<u64>,
}

impl Streak {
    /// For a flake with this `rate`; none if that is zero.
    pub fn of(rate: &Rate) -> Option<Self> {
        let runs = Some(runs_to_see(rate.value())?);
        Some(Self { runs, low: runs_to_see(rate.high())?, high: runs_to_see(rate.low()) })
    }

    /// For the rarest of so many `flakes`, which had this `rate`. The lowest of many counts is low by
    /// luck too, so each flake gets its share of the chance to be wrong.
    pub fn of_rarest(rate: &Rate, flakes: usize) -> Option<Self> {
        let &Rate::Sampled { hits: hits @ 1.., runs } = rate else {
            return Self::of(rate);
        };
        // A normal tail is under exp(-z² / 2) / 2.
        let z = libm::sqrt(2.0 * libm::log(flakes as f64 / (1.0 - CONFIDENCE)));
        let [low, high] =
            [z, -z].map(|z| runs_to_see(wilson(hits as f64, runs as f64, z).min(1.0)));
        let is_known = hits >= LEAST_HITS;
        let runs = runs_to_see(rate.value()).filter(|_| is_known);
        Some(Self { runs, low: low?, high: high.filter(|_| is_known) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_multiplying_run_by_run() {
        for rate in [0.0003, 0.01, 0.17, 0.5, 0.95, 0.99, 1.0] {
            let (mut runs, mut all_green) = (0, 1.0);
            while all_green > 0.05 + 1e-12 {
                (runs, all_green) = (runs + 1, all_green * (1.0 - rate));
            }
            assert_eq!(runs_to_see(rate), Some(runs));
            assert!((chance_to_see(rate, runs) - (1.0 - all_green)).abs() < 1e-9);
        }
        assert_eq!(runs_to_see(0.0), None);
    }
}
