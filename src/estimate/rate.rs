//! A probability, and how well it is known.

use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};

/// The standard normal's 97.5th percentile.
pub(crate) const Z: f64 = 1.959_963_984_540_054;

/// A share of runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rate {
    /// Counted in a sample.
    Sampled {
        /// The runs in which it happened.
        hits: u64,
        /// All runs; at least one.
        runs: u64,
    },
    /// Computed.
    Exact(BigRational),
}

impl Rate {
    /// `hits` out of `runs`, which is at least one.
    pub fn sampled(hits: u64, runs: u64) -> Self {
        Self::Sampled { hits, runs }
    }

    /// Exactly 1 if it always happens, else exactly 0.
    pub(crate) fn certain(always: bool) -> Self {
        Self::Exact(BigRational::from_integer(u8::from(always).into()))
    }

    /// The runs in which it happened, if it was sampled.
    pub fn hits(&self) -> Option<u64> {
        match *self {
            Self::Sampled { hits, .. } => Some(hits),
            Self::Exact(_) => None,
        }
    }

    /// The fraction, if it was computed.
    pub fn fraction(&self) -> Option<&BigRational> {
        match self {
            Self::Sampled { .. } => None,
            Self::Exact(fraction) => Some(fraction),
        }
    }

    /// Whether it happens in no run.
    pub fn is_zero(&self) -> bool {
        self.hits() == Some(0) || self.fraction().is_some_and(Zero::is_zero)
    }

    /// Whether it happens in every run.
    pub fn is_one(&self) -> bool {
        match self {
            Self::Sampled { hits, runs } => hits == runs,
            Self::Exact(fraction) => fraction.is_one(),
        }
    }

    /// The best estimate.
    pub fn value(&self) -> f64 {
        match self {
            Self::Sampled { hits, runs } => *hits as f64 / *runs as f64,
            Self::Exact(fraction) => fraction.to_f64().expect("a probability is finite"),
        }
    }

    /// The lower end of the 95% interval.
    pub fn low(&self) -> f64 {
        match *self {
            Self::Sampled { hits, runs } => lower_bound(hits, runs),
            Self::Exact(_) => self.value(),
        }
    }

    /// The upper end of the 95% interval.
    pub fn high(&self) -> f64 {
        match *self {
            Self::Sampled { hits, runs } => 1.0 - lower_bound(runs - hits, runs),
            Self::Exact(_) => self.value(),
        }
    }
}

/// Wilson's bound, except at the edges. There it is too narrow, and rare flakes live there, so the
/// exact Poisson bounds for up to three hits stand in (Brown, Cai and DasGupta, 2001).
fn lower_bound(hits: u64, runs: u64) -> f64 {
    const POISSON: [f64; 4] = [0.0, 0.025_317_8, 0.242_209, 0.618_672];
    let (k, n) = (hits as f64, runs as f64);
    match POISSON.get(hits as usize) {
        _ if hits == runs => libm::pow(0.025, 1.0 / n),
        Some(expected) => expected / n,
        None => wilson(k, n, -Z),
    }
}

/// The rate from which `k` hits in `n` runs lie `z` standard deviations below the mean.
pub(super) fn wilson(k: f64, n: f64, z: f64) -> f64 {
    (k + z * z / 2.0 + z * libm::sqrt(k * (n - k) / n + z * z / 4.0)) / (n + z * z)
}

#[cfg(test)]
mod tests {
    use super::*;
    use statrs::distribution::{Binomial, Discrete};

    #[test]
    fn intervals_hold_the_true_rate_about_95_times_in_100() {
        for runs in [20, 200, 2000] {
            for truth in [0.0001, 0.001, 0.01, 0.1, 0.37, 0.5, 0.99] {
                let binomial = Binomial::new(truth, runs).unwrap();
                let covering = (0..=runs).filter(|&hits| {
                    (Rate::sampled(hits, runs).low()..=Rate::sampled(hits, runs).high())
                        .contains(&truth)
                });
                let coverage: f64 = covering.map(|hits| binomial.pmf(hits)).sum();
                assert!(coverage > 0.93, "{truth} in {runs} runs: {coverage}");
            }
        }
    }

    #[test]
    fn a_sampled_zero_has_an_upper_bound() {
        let rate = Rate::sampled(0, 10_000);
        assert_eq!(rate.low(), 0.0);
        assert!((rate.high() - 3.689 / 10_000.0).abs() < 1e-6);
    }
}
