//! What an axis shows, and the range and ticks that suit its values.
//!
//! plotters' float ticks and log coordinates call the platform's `ln` and `powf`, whose last bits
//! differ between systems. So it is given whole numbers to tick, and logarithms from `libm` to place.

use super::unit::*;
use plotters::coord::{
    ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter},
    types::{RangedCoordf64, RangedCoordi128},
};
use std::ops::Range;

/// How values are spread along an axis.
#[derive(Clone, Debug, PartialEq)]
pub enum Scale {
    /// Evenly, from zero.
    Linear,
    /// Evenly, over just the values.
    Tight,
    /// By powers of ten.
    Log,
    /// The values 0, 1, 2 … stand for these names.
    Named(Vec<String>),
}

/// What an axis shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub title: String,
    pub unit: Unit,
    pub scale: Scale,
}

impl Axis {
    /// A linear axis from zero.
    pub fn new(title: impl Into<String>, unit: Unit) -> Self {
        Self { title: title.into(), unit, scale: Scale::Linear }
    }

    /// An axis for `rates`, with a log scale if the smallest would look like zero without one.
    pub fn for_rates(title: impl Into<String>, rates: impl IntoIterator<Item = Measure>) -> Self {
        let positive = rates.into_iter().map(|rate| rate.value).filter(|&value| value > 0.0);
        let (least, most) =
            positive.fold((1.0, 0.0), |(least, most), it| (it.min(least), it.max(most)));
        let is_log = least < most / 25.0 || least < LEAST_PERCENTAGE;
        Self::new(title, Unit::Share).scaled(if is_log { Scale::Log } else { Scale::Linear })
    }

    /// The axis with another scale.
    pub fn scaled(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// The title as drawn.
    pub(crate) fn caption(&self) -> String {
        let note = if self.scale == Scale::Log { " (log scale)" } else { "" };
        format!("{}{note}", self.title)
    }

    /// The title as the name of a CSV column, with the unit that its numbers are in.
    pub(crate) fn column(&self) -> String {
        let unit = if self.unit == Unit::Seconds { "_seconds" } else { "" };
        column_name(&self.title) + unit
    }

    /// The CSV columns of a value and its interval.
    pub(crate) fn interval_columns(&self) -> [String; 3] {
        ["", "_low", "_high"].map(|end| self.column() + end)
    }

    pub(crate) fn write(&self, value: f64) -> String {
        match &self.scale {
            Scale::Named(names) => names[value as usize].clone(),
            _ => self.unit.write(value),
        }
    }

    /// Like [`fit`](Self::fit), for values with their intervals.
    pub(crate) fn fit_measures(
        &self,
        measures: impl Iterator<Item = Measure> + Clone,
        steps: f64,
    ) -> FittedAxis {
        // An axis that ended at the bound of what was never seen would make that look large.
        let is_flat = self.unit == Unit::Share && measures.clone().all(|it| it.value == 0.0);
        // On a log scale, a bound needs room under it.
        let ends =
            measures.flat_map(|it| [if it.low == 0.0 { it.high / 3.0 } else { it.low }, it.high]);
        self.fit(ends.chain(is_flat.then_some(1.0)), steps)
    }

    /// Chooses a range that holds `values`, with at most about `steps` steps between ticks.
    pub(crate) fn fit(&self, values: impl IntoIterator<Item = f64>, steps: f64) -> FittedAxis {
        let is_log = self.scale == Scale::Log;
        let usable =
            values.into_iter().filter(|&value| value.is_finite() && (!is_log || value > 0.0));
        let span = usable.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let ((low, high), steps) = (span.unwrap_or((1.0, 1.0)), steps.round().max(2.0) as usize);
        let (range, mut ticks) = match &self.scale {
            Scale::Named(names) => return FittedAxis::named(names),
            Scale::Log => self.log_ticks(low, high, steps),
            Scale::Tight if low < high => (low..high, self.even_ticks(low, high, steps).1),
            _ => self.even_ticks(low.min(0.0), high.max(0.0), steps),
        };
        let slack = (range.end - range.start) * 1e-9;
        ticks.retain(|(value, _)| (range.start - slack..=range.end + slack).contains(value));
        FittedAxis { ticks, range, is_log, is_named: false, inset: 0 }
    }

    fn even_ticks(&self, low: f64, high: f64, steps: usize) -> (Range<f64>, Vec<Tick>) {
        let high = if high > low { high } else { low + 1.0 };
        let (size, suffix) = self.unit.magnitude(high.max(-low));
        let least = if self.unit == Unit::Count { 1.0 } else { 0.0 };
        let grain = libm::exp10((decade((high - low) / size) - 2).into()).max(least);
        let grains = ((high - low) / size / grain - 1e-6).ceil().max(1.0) as i128;
        // Twice the range has the same step, and always a second tick to read it from.
        let step = RangedCoordi128::from(0..2 * grains).key_points(2 * steps + 1)[1] as f64 * grain;
        let first = (low / size / step + 1e-9).floor() as i64;
        let last = ((high / size / step - 1e-9).ceil() as i64).max(first + 1);
        let value = |index: i64| index as f64 * step * size;
        let ticks = (first..=last).map(|index| {
            let suffix = if index == 0 && self.unit == Unit::Seconds { "" } else { suffix };
            (value(index), significant(index as f64 * step, 12) + suffix)
        });
        (value(first)..value(last), ticks.collect())
    }

    fn log_ticks(&self, low: f64, high: f64, steps: usize) -> (Range<f64>, Vec<Tick>) {
        let low = if self.unit == Unit::Share { low.min(high / 4.0) } else { low };
        let is_short = high / low < 300.0 && (high / low).sqrt() < 3.0 * steps as f64;
        let multiples: &[f64] = if is_short { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let round: Vec<f64> = (decade(low) - 1..=decade(high) + 1)
            .flat_map(|power| multiples.iter().map(move |m| m * libm::exp10(power.into())))
            .collect();
        let first = round.iter().rposition(|&value| value <= low * 1.000_001).unwrap_or(0);
        let last = round.iter().position(|&value| value >= high * 0.999_999).unwrap_or(0);
        let round = &round[first..=last.max(first + 1)];
        let range = round[0]..round[round.len() - 1];
        let power = |value: f64| i128::from(decade(value * 1.000_001));
        let (first, last) = (power(range.start), power(range.end));
        // A long axis goes by thousands, which have names.
        let stride = if last - first > 2 * steps as i128 { 3 } else { 1 };
        let powers = RangedCoordi128::from(first / stride..last / stride).key_points(steps + 1);
        let is_tick =
            |&&value: &&f64| is_short || powers.iter().any(|it| it * stride == power(value));
        let is_tiny = self.unit == Unit::Share && range.start < LEAST_PERCENTAGE;
        let ticks = round.iter().filter(is_tick).map(|&value| {
            let (size, suffix) = self.unit.magnitude(value.min(1.0));
            (value, if is_tiny { one_in(value) } else { significant(value / size, 3) + suffix })
        });
        (range, ticks.collect())
    }
}

/// `title` as the name of a CSV column.
pub(crate) fn column_name(title: &str) -> String {
    title.to_lowercase().replace(' ', "_")
}

/// A value on an axis, and its label.
pub(crate) type Tick = (f64, String);

/// An axis with its range and ticks chosen, as a coordinate of plotters.
#[derive(Clone, Debug)]
pub(crate) struct FittedAxis {
    pub ticks: Vec<Tick>,
    range: Range<f64>,
    is_log: bool,
    pub(super) is_named: bool,
    /// The room to leave at both ends, in the units of the SVG.
    pub(super) inset: i32,
}

impl FittedAxis {
    /// An axis on which 0, 1, 2 … stand for `names`.
    pub fn named(names: &[String]) -> Self {
        let ticks = (0..).map(f64::from).zip(names.iter().cloned()).collect();
        Self {
            ticks,
            range: -0.5..names.len() as f64 - 0.5,
            is_log: false,
            is_named: true,
            inset: 0,
        }
    }

    /// The axis with its high end first.
    pub fn reversed(self) -> Self {
        Self { range: self.range.end..self.range.start, ..self }
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        const WHOLE: i32 = 1 << 24;
        f64::from(self.map(&value, (0, WHOLE))) / f64::from(WHOLE)
    }
}

impl Ranged for FittedAxis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, &value: &f64, (from, to): (i32, i32)) -> i32 {
        let place = |value| if self.is_log { libm::log10(value) } else { value };
        let (Range { start, end }, inset) = (self.range(), self.inset * (to - from).signum());
        let value = value.max(start.min(end)).min(start.max(end));
        RangedCoordf64::from(place(start)..place(end))
            .map(&place(value), (from + inset, to - inset))
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let ticks = if hint.weight().allow_light_points() { &[] } else { &self.ticks[..] };
        ticks.iter().map(|tick| tick.0).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for FittedAxis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks[self.ticks.partition_point(|tick| tick.0 < *value)].1.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, values: &[f64]) -> Vec<String> {
        let ticks = axis.fit(values.iter().copied(), 5.0).ticks;
        ticks.into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_and_carry_their_unit() {
        let share = || Axis::new("", Unit::Share);
        assert_eq!(labels(share(), &[1.0]), ["0%", "20%", "40%", "60%", "80%", "100%"]);
        assert_eq!(labels(share(), &[0.0]), labels(share(), &[1.0]));
        let time = || Axis::new("", Unit::Seconds);
        assert_eq!(labels(time(), &[0.0065]), ["0", "2 ms", "4 ms", "6 ms", "8 ms"]);
        let log = labels(time().scaled(Scale::Log), &[0.0, 0.002, 0.9]);
        assert_eq!(log, ["1 ms", "10 ms", "100 ms", "1 s"]);
        let rare = labels(share().scaled(Scale::Log), &[1e-12, 0.5]);
        assert_eq!(
            rare,
            ["1 in a trillion", "1 in a billion", "1 in a million", "1 in 1,000", "always"]
        );
        assert_eq!(labels(share().scaled(Scale::Log), &[1.0]), ["20%", "50%", "100%"]);
        let count = Axis::new("", Unit::Count).scaled(Scale::Tight);
        assert_eq!(labels(count, &[1.0, 3.0]), ["1", "2", "3"]);
    }

    #[test]
    fn any_values_lie_in_order_within_the_range() {
        let values = [3e-12, 0.001, 0.3, 1.0, 1.0 + 1e-9, 41.0, 1e3, 1.8e19];
        for scale in [Scale::Linear, Scale::Tight, Scale::Log] {
            for (unit, steps) in [(Unit::Number, 2.0), (Unit::Count, 3.0), (Unit::Seconds, 10.0)] {
                for (index, &low) in values.iter().enumerate() {
                    for &high in &values[index..] {
                        let axis =
                            Axis::new("", unit).scaled(scale.clone()).fit([low, high], steps);
                        assert!(
                            axis.range.start <= low * 1.000_01 && high <= axis.range.end * 1.000_01
                        );
                        assert!(axis.ticks.iter().map(|tick| axis.share(tick.0)).is_sorted());
                    }
                }
            }
        }
        let log = Axis::new("", Unit::Number).scaled(Scale::Log).fit([1.0, 1e4], 5.0);
        assert_eq!([1.0, 10.0, 100.0, 1e4].map(|value| log.share(value)), [0.0, 0.25, 0.5, 1.0]);
    }
}
