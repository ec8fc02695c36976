//! A lognormal distribution fitted to a test's durations.

use crate::scenario::{Nanos, format_duration, round_duration};
use std::fmt;

/// A test's duration: the maximum-likelihood lognormal of its observed times.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Fit {
    /// The median.
    pub median_seconds: f32,
    /// The standard deviation of the logarithm; 0 if only one time was seen.
    pub sigma: f32,
}

impl Fit {
    /// A time that one draw in three million exceeds.
    pub(super) fn longest_seconds(self) -> f64 {
        f64::from(self.median_seconds) * libm::exp(5.0 * f64::from(self.sigma))
    }
}

/// Sums from which to fit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Durations {
    positive: u32,
    zeros: u32,
    sum: f64,
    sum_of_squares: f64,
    shortest: f32,
}

/// A report that says 0 has rounded a time under half a millisecond.
const ROUNDED_TO_ZERO: f64 = 0.00025;
/// No test takes a month, so such a time is a clock's jump.
const LONGEST: f32 = 2.6e6;

impl Durations {
    pub fn add(&mut self, seconds: f32) {
        if seconds == 0.0 {
            self.zeros += 1;
        } else if (1e-9..LONGEST).contains(&seconds) {
            let log = libm::log(seconds.into());
            self.shortest = if self.positive == 0 { seconds } else { self.shortest.min(seconds) };
            self.positive += 1;
            self.sum += log;
            self.sum_of_squares += log * log;
        }
    }

    /// None if the test never took a measurable time.
    pub fn fit(&self) -> Option<Fit> {
        let zero = libm::log(ROUNDED_TO_ZERO.min(self.shortest.into()));
        (self.positive > 0).then(|| {
            let zeros = f64::from(self.zeros);
            let count = f64::from(self.positive) + zeros;
            let mean = (self.sum + zeros * zero) / count;
            let variance = (self.sum_of_squares + zeros * zero * zero) / count - mean * mean;
            Fit {
                median_seconds: libm::exp(mean) as f32,
                sigma: ((variance.max(0.0).sqrt() * 100.0).round() / 100.0) as f32,
            }
        })
    }
}

/// As an expression, with three significant digits.
impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let nanos = ((f64::from(self.median_seconds) * 1e9).round() as i64).max(1);
        let median = format_duration(round_duration(nanos, Nanos::MAX));
        match self.sigma {
            0.0 => write!(f, "{median}"),
            sigma => write!(f, "lognormal({median}, {sigma})"),
        }
    }
}
