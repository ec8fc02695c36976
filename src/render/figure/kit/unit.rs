//! Measured values and how they are written.

use crate::render::format::{grouped, percent};

/// A value with the interval around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measure {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl From<f64> for Measure {
    /// A value without an interval.
    fn from(value: f64) -> Self {
        let (low, high) = (value, value);
        Self { value, low, high }
    }
}

/// What a number measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A share from 0 to 1, written as a percentage.
    Share,
    /// A time.
    Seconds,
    /// Something whole, whose axis has no ticks between whole numbers.
    Count,
    /// Any other number.
    Number,
}

impl Unit {
    /// The size and the suffix of the unit that suits `value`.
    pub(crate) fn magnitude(self, value: f64) -> (f64, &'static str) {
        match (self, value.abs()) {
            (Self::Share, _) => (0.01, "%"),
            (Self::Count | Self::Number, _) | (_, 0.0) => (1.0, ""),
            (_, 7200.0..) => (3600.0, " h"),
            (_, 180.0..) => (60.0, " min"),
            (_, 0.9995..) => (1.0, " s"),
            (_, 0.9995e-3..) => (1e-3, " ms"),
            (_, 0.9995e-6..) => (1e-6, " µs"),
            _ => (1e-9, " ns"),
        }
    }

    /// `value` to about three digits. A share is never rounded to 0% or 100%.
    pub fn write(self, value: f64) -> String {
        if self == Self::Share && value <= 1.0 {
            return percent(value).replace(".0%", "%");
        }
        let (size, suffix) = self.magnitude(value);
        significant(value / size, 3) + suffix
    }

    /// `measure`'s value, with the bound of a sampled share that was never seen.
    pub fn write_measure(self, measure: Measure) -> String {
        if self == Self::Share && measure.value == 0.0 && measure.high > 0.0 {
            format!("0% (< {})", self.write(measure.high))
        } else {
            self.write(measure.value)
        }
    }
}

/// The exponent of the largest power of ten up to `value`.
pub(crate) fn decade(value: f64) -> i32 {
    libm::log10(value).floor() as i32
}

/// `value` with its whole part in full, grouped by thousands, and decimals up to `digits` digits.
pub(crate) fn significant(value: f64, digits: i32) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let decimals = (digits - 1 - decade(value.abs())).max(0) as usize;
    let plain = format!("{:.decimals$}", value.abs());
    let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
    let text = format!("{}{}", if value < 0.0 { "−" } else { "" }, grouped(whole));
    match fraction.trim_end_matches('0') {
        "" => text,
        fraction => format!("{text}.{fraction}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_never_round_to_never_or_always() {
        let written =
            [0.0, 0.00004, 0.0512, 0.5, 0.1667, 0.99996, 1.0].map(|v| Unit::Share.write(v));
        assert_eq!(written, ["0%", "0.0040%", "5.1%", "50%", "16.7%", "99.9960%", "100%"]);
        let unseen = Measure { value: 0.0, low: 0.0, high: 0.000_383 };
        assert_eq!(Unit::Share.write_measure(unseen), "0% (< 0.038%)");
    }

    #[test]
    fn times_and_numbers_take_a_fitting_unit() {
        let written = [0.0, 4e-8, 0.004, 0.99999, 600.0].map(|v| Unit::Seconds.write(v));
        assert_eq!(written, ["0", "40 ns", "4 ms", "1 s", "10 min"]);
        assert_eq!(Unit::Number.write(-1_234_567.8), "−1,234,568");
    }
}
