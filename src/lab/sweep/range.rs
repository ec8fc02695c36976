//! `KEY=RANGE`: a key and the values that a sweep gives it.

use super::{refusal, too_many_points};
use crate::{
    lab::Error,
    scenario::{SECOND, format_duration, limits, parse_duration},
};
use indexmap::IndexSet;
use std::{collections::BTreeSet, str::FromStr};

/// Numbers are counted in billionths, as durations are in nanoseconds, so that steps add up exactly.
const ONE: i128 = SECOND as i128;

/// A key and its values, read from `params.pause=1ms..8ms:1ms` or `runner.threads=1,2,4`.
#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    /// The key, as `--set` takes it.
    pub key: String,
    /// Its values, as `--set` takes them; at least one.
    pub values: Vec<String>,
}

/// What kind of number a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Integer,
    Decimal,
    Percentage,
    Duration,
}

impl Quantity {
    /// The kind of `text`, and its size in billionths.
    fn read(text: &str) -> Option<(Self, i128)> {
        let text = text.trim();
        let (kind, digits) = match text.strip_suffix('%') {
            Some(digits) => (Self::Percentage, digits),
            None if text.contains('.') => (Self::Decimal, text),
            None => (Self::Integer, text),
        };
        let number = || {
            let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            let is_number =
                fraction.len() <= 9 && digits.ends_with(|last: char| last.is_ascii_digit());
            let size = format!("{whole}{fraction:0<9}").replace('_', "").parse::<i128>().ok()?;
            (is_number && size.unsigned_abs() < (ONE as u128) << 63).then_some((kind, size))
        };
        number().or_else(|| Some((Self::Duration, parse_duration(text).ok()?.into())))
    }

    /// The kind that all of `texts` can be read as, and their sizes. A bare 0 goes with any kind.
    fn read_all<'a>(texts: impl IntoIterator<Item = &'a str>) -> Option<(Self, Vec<i128>)> {
        let read: Vec<_> = texts.into_iter().map(Self::read).collect::<Option<_>>()?;
        let mut kinds = read.iter().filter(|&&each| each != (Self::Integer, 0)).map(|each| each.0);
        let first = kinds.next().unwrap_or(Self::Integer);
        let kind = kinds.try_fold(first, |a, b| match (a, b) {
            (Self::Integer, Self::Decimal) | (Self::Decimal, Self::Integer) => Some(Self::Decimal),
            _ => (a == b).then_some(a),
        })?;
        Some((kind, read.into_iter().map(|each| each.1).collect()))
    }

    fn write(self, size: i128) -> String {
        let sign = if size < 0 { "-" } else { "" };
        let decimal = format!("{sign}{}.{:09}", size.abs() / ONE, size.abs() % ONE);
        let short = decimal.trim_end_matches('0').trim_end_matches('.');
        match self {
            Self::Duration => format_duration(size as i64),
            Self::Percentage => format!("{short}%"),
            Self::Decimal if size % ONE == 0 => format!("{short}.0"),
            Self::Integer | Self::Decimal => short.to_owned(),
        }
    }
}

impl Dimension {
    /// Round values of `key` from zero to about four times `value`, with `value` among them, for a
    /// slider. There are none unless `value` is a plain number or duration, and not negative.
    pub fn around(key: &str, value: &str) -> Option<Self> {
        let (kind, size) = Quantity::read(value).filter(|&(_, size)| size >= 0)?;
        let (least_step, top) = match kind {
            Quantity::Integer => (ONE, (4 * size).max(8 * ONE)),
            Quantity::Percentage if size == 0 => (1, 100 * ONE),
            Quantity::Percentage => (1, (4 * size).min(size.max(100 * ONE))),
            // It may be a chance, which cannot pass 1.
            Quantity::Decimal if size == 0 => (1, ONE),
            Quantity::Decimal => (1, if size < ONE { (4 * size).min(ONE) } else { 4 * size }),
            Quantity::Duration => (1, if size == 0 { ONE / 100 } else { 4 * size }),
        };
        let mut round = (0..30).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_i128.pow(power)));
        let step = round.find(|&step| step >= least_step && step * 25 >= top)?;
        let mut sizes: BTreeSet<_> = (0..=top / step).map(|index| index * step).collect();
        sizes.retain(|&size| kind != Quantity::Duration || size <= limits::TIME.into());
        sizes.insert(size);
        let write = |each| if each == size { value.to_owned() } else { kind.write(each) };
        Some(Self { key: key.into(), values: sizes.into_iter().map(write).collect() })
    }

    /// The values as numbers, if they are all of one kind: durations in seconds, 5% as 0.05.
    pub(crate) fn numbers(&self) -> Option<(Quantity, Vec<f64>)> {
        let (kind, sizes) = Quantity::read_all(self.values.iter().map(String::as_str))?;
        let one = if kind == Quantity::Percentage { 100 * ONE } else { ONE };
        Some((kind, sizes.into_iter().map(|size| size as f64 / one as f64).collect()))
    }

    /// The key without its section: `pause` for `params.pause`.
    pub fn name(&self) -> &str {
        let name = ["params.", "runner."].iter().find_map(|section| self.key.strip_prefix(section));
        name.unwrap_or(&self.key)
    }
}

impl FromStr for Dimension {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (key, range) = text.split_once('=').ok_or(refusal(
            "expected KEY=RANGE, such as params.pause=1ms..8ms:1ms or runner.threads=1,2,4",
        ))?;
        let mut values = IndexSet::new();
        for item in split_list(range) {
            match item.split_once("..").filter(|_| !item.contains(['"', '\'', '['])) {
                Some((from, rest)) => values.extend(expand(from, rest)?),
                None if item.is_empty() => return Err(refusal("a value is missing")),
                None => _ = values.insert(item.to_owned()),
            }
            if values.len() > limits::SWEEP_POINTS as usize {
                return Err(too_many_points());
            }
        }
        Ok(Self { key: key.trim().to_owned(), values: values.into_iter().collect() })
    }
}

/// Splits at the commas that are outside brackets and quotes.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote) = (0, None);
    let separates = move |letter: char| {
        match (letter, quote) {
            (_, Some(open)) => quote = (letter != open).then_some(open),
            ('"' | '\'', _) => quote = Some(letter),
            ('(' | '[' | '{', _) => depth += 1,
            (')' | ']' | '}', _) => depth -= 1,
            _ => return letter == ',' && depth == 0,
        }
        false
    };
    list.split(separates).map(str::trim)
}

/// The values of `from..to:step`. The end is one of them even if the steps miss it.
fn expand(from: &str, rest: &str) -> Result<Vec<String>, Error> {
    let (kind, sizes) = Quantity::read_all([from].into_iter().chain(rest.split(':'))).ok_or(refusal(
        "the ends and the step of a range are all numbers, all percentages or all durations, as in 1ms..8ms:1ms",
    ))?;
    let (from, to, step) = match sizes[..] {
        [from, to, step] => (from, to, step),
        [from, to] if kind == Quantity::Integer => (from, to, ONE),
        _ => {
            return Err(refusal("this range needs one step, as in 1ms..8ms:1ms"));
        }
    };
    if step <= 0 || to < from {
        return Err(refusal("a range goes from low to high, in steps above zero"));
    }
    let steps = (to - from + step - 1) / step;
    if steps >= limits::SWEEP_POINTS.into() {
        return Err(too_many_points());
    }
    Ok((0..=steps).map(|index| kind.write((from + index * step).min(to))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(range: &str) -> Result<String, Error> {
        Ok(format!("k={range}").parse::<Dimension>()?.values.join("|"))
    }

    #[test]
    fn ranges_include_both_ends_and_never_drift() {
        for (range, expected) in [
            ("1ms..4ms:1ms", "1ms|2ms|3ms|4ms"),
            ("0..1s:400ms", "0s|400ms|800ms|1s"),
            ("0.7..1:0.1", "0.7|0.8|0.9|1.0"),
            ("-1..1, 8, 1", "-1|0|1|8"),
            ("0%..5%:2.5%", "0%|2.5%|5%"),
            ("pareto(1, 2), 'a,b', [x, y]", "pareto(1, 2)|'a,b'|[x, y]"),
        ] {
            assert_eq!(values(range).unwrap(), expected);
        }
    }

    #[test]
    fn a_slider_has_round_values_and_keeps_its_own() {
        let around = |value| Some(Dimension::around("k", value)?.values.join(" "));
        assert_eq!(around("2").unwrap(), "0 1 2 3 4 5 6 7 8");
        assert!(around("4ms").unwrap().starts_with("0s 1ms 2ms 3ms 4ms 5ms"));
        assert!(around("33%").unwrap().contains("30% 33% 35%"));
        assert!(around("33%").unwrap().ends_with("95% 100%"));
        assert!(around("0.5").unwrap().ends_with("0.95 1.0"));
        assert!(around("9223372036854775807").is_some() && around("2000000h").is_some());
        assert_eq!([around("uniform(1, 7)"), around("-1"), around("true")], [None, None, None]);
    }

    #[test]
    fn bad_ranges_are_refused() {
        for range in [
            "",
            "1,,2",
            "1ms..8ms",
            "1..8ms:1ms",
            "8..1",
            "1..2:0",
            "1..2:1:1",
            "a..b",
            "1..",
            "0..10000",
        ] {
            assert!(values(range).is_err(), "{range}");
        }
    }
}
