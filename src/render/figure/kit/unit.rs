//! Measured values and how they are written.

use crate::{
    estimate::TestRates,
    render::format::{self, grouped, percent},
};

/// What a key calls a [`Measure`]'s interval.
pub(crate) const INTERVAL: &str = "95% interval";
/// A smaller share is written as "1 in" so many.
pub(super) const LEAST_PERCENTAGE: f64 = 0.999e-5;

/// A value with the interval around it. One at the low end of its interval is only a [`Bound`].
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

/// What is known of a value that was not measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bound {
    /// It was never seen, so it is under the high end.
    Under,
    /// It is the low end or more.
    AtLeast,
}

impl Measure {
    /// How often `test` fails, or at least does if that is too rare for plain runs; none if it never ran.
    pub(crate) fn of_test(test: &TestRates) -> Option<Self> {
        let Some(rare) = test.rare_failure() else {
            return test.rate().as_ref().map(Self::from);
        };
        // Rounded as it is written, which must not overstate it.
        let low = 1.0 / format::two_digits(1.0 / rare.at_least, libm::ceil);
        Some(Self { value: low, low, high: rare.at_most })
    }

    pub(crate) fn bound(self) -> Option<Bound> {
        let bound = if self.value == 0.0 { Bound::Under } else { Bound::AtLeast };
        (self.value == self.low && self.low < self.high).then_some(bound)
    }

    pub(crate) fn has_interval(self) -> bool {
        self.low < self.value
    }

    /// Where its mark stands: what was never seen stands at its bound, not at zero.
    pub(crate) fn place(self) -> f64 {
        if self.bound() == Some(Bound::Under) { self.high } else { self.value }
    }
}

/// What a key says of the shares among `measures` that were never seen, if there are any.
pub(crate) fn none_seen(measures: impl Iterator<Item = Measure>) -> Option<String> {
    let unseen = measures.filter(|measure| measure.bound() == Some(Bound::Under));
    let loosest = unseen.max_by(|a, b| a.high.total_cmp(&b.high))?;
    Some(format!("none seen: {}", Unit::Share.write_measure(loosest)))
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

    /// `measure`'s value, or its bound. A tiny share is "1 in" so many.
    pub fn write_measure(self, measure: Measure) -> String {
        let place = measure.place();
        let is_tiny = self == Self::Share && 0.0 < place && place < LEAST_PERCENTAGE;
        let number = if is_tiny { one_in(place) } else { self.write(place) };
        match measure.bound() {
            Some(Bound::Under) => format!("under {number}"),
            Some(Bound::AtLeast) => format!("at least {number}"),
            None => number,
        }
    }
}

/// A positive share as `1 in 2,000` or `1 in a million`, to two digits.
pub(crate) fn one_in(share: f64) -> String {
    let scientific = format!("{:.1e}", 1.0 / share);
    let count: f64 = scientific.parse().expect("a number as Rust wrote it");
    let (size, name) = match count {
        ..1.05 => return "always".into(),
        ..1e6 => return format!("1 in {}", significant(count, 2)),
        ..1e9 => (1e6, "million"),
        ..1e12 => (1e9, "billion"),
        ..1e15 => (1e12, "trillion"),
        _ => return format!("1 in {}", scientific.replace(".0", "")),
    };
    if count == size {
        format!("1 in a {name}")
    } else {
        format!("1 in {} {name}", significant(count / size, 2))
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
        assert_eq!(Unit::Share.write_measure(unseen), "under 0.038%");
    }

    #[test]
    fn tiny_shares_are_one_in_so_many() {
        let written = [1e-5, 4.1e-6, 1.001e-6, 4.7e-8, 1e-12, 5e-19]
            .map(|share| Unit::Share.write_measure(share.into()));
        assert_eq!(
            written,
            [
                "0.0010%",
                "1 in 240,000",
                "1 in a million",
                "1 in 21 million",
                "1 in a trillion",
                "1 in 2e18"
            ]
        );
        let bound = Measure { value: 5e-10, low: 5e-10, high: 4e-5 };
        assert_eq!(Unit::Share.write_measure(bound), "at least 1 in 2 billion");
    }

    #[test]
    fn times_and_numbers_take_a_fitting_unit() {
        let written = [0.0, 4e-8, 0.004, 0.99999, 600.0].map(|v| Unit::Seconds.write(v));
        assert_eq!(written, ["0", "40 ns", "4 ms", "1 s", "10 min"]);
        assert_eq!(Unit::Number.write(-1_234_567.8), "−1,234,568");
    }
}
