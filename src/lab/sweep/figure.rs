//! A sweep as curves, as a heat map, or as rate against time spent.

use super::{
    Dimension, Sweep, SweepPoint,
    range::Quantity,
    text::{conditions, unseen},
};
use crate::{
    estimate::Rate,
    render::{
        figure::{Axis, Figure, HeatMap, Measure, Naming, Plot, Point, Scale, Series, Unit},
        format::{basis, short},
    },
};
use indexmap::IndexMap;

const MOST_CURVES: usize = 6;
const RATE: &str = "Failure rate";
const SUITE: &str = "The suite";

/// A test by its index in the sweep, or none for the suite.
type Subject = Option<usize>;

/// The rates against the settings: curves with bands for one, and a heat map for two.
pub fn rates(sweep: &Sweep) -> Figure {
    match &sweep.dimensions[..] {
        [rows, columns] => heat_map(sweep, rows, columns),
        dimensions => curves(sweep, &dimensions[0]),
    }
}

/// Each test's rate against the time that it takes, with the settings written along the way.
pub fn trade_off(sweep: &Sweep) -> Figure {
    let (subjects, names) = subjects(sweep, true);
    let series = subjects.iter().zip(names).map(|(&subject, name)| {
        let mut points: Vec<Point> = sweep
            .points
            .iter()
            .filter_map(|point| {
                let label = Some(settings(sweep, point, false));
                Some(Point { x: point.seconds(subject)?, y: point.measure(subject)?, label })
            })
            .collect();
        // A test that the setting does not touch is one dot.
        if points.windows(2).all(|pair| (pair[0].x, pair[0].y) == (pair[1].x, pair[1].y)) {
            points.truncate(1);
            points.iter_mut().for_each(|point| point.label = None);
        }
        Series::new(name, points)
    });
    let series: Vec<Series> = series.collect();
    let best = |(series, &subject): (&Series, &Subject)| {
        let point = series
            .points
            .iter()
            .min_by(|a, b| a.y.value.total_cmp(&b.y.value).then(a.x.total_cmp(&b.x)))?;
        Some((
            subject.map_or("the suite", |test| short(&sweep.tests[test])).to_owned(),
            point.y,
            point.x,
        ))
    };
    let bests: Vec<_> = series.iter().zip(&subjects).filter_map(best).collect();
    let rival = bests
        .iter()
        .skip(1)
        .min_by(|a, b| a.1.value.total_cmp(&b.1.value).then(a.2.total_cmp(&b.2)));
    let claim = |(name, rate, seconds): &(String, Measure, f64)| match (
        rate.value,
        Unit::Seconds.write(*seconds),
    ) {
        (0.0, time) => format!("{name} takes {time} and never failed"),
        (_, time) => {
            format!("{name} takes {time} and fails in {}", Unit::Share.write_measure(*rate))
        }
    };
    let claims: Vec<String> = bests.first().into_iter().chain(rival).map(claim).collect();
    let title = if claims.is_empty() {
        "None of these tests ran".into()
    } else {
        format!("At best, {}", claims.join("; "))
    };
    let times = series.iter().flat_map(|series| &series.points).map(|point| point.x);
    let x = Axis::new("Mean time taken", Unit::Seconds).scaled(if is_vast(times, 50.0) {
        Scale::Log
    } else {
        Scale::Linear
    });
    let plot = Plot { naming: Naming::Nearby, ..plot(x, series) };
    let labels = format!(
        " Points are labelled with {}.",
        sweep.dimensions.iter().map(Dimension::name).collect::<Vec<_>>().join(" and ")
    );
    Figure::new(title, subtitle(sweep) + &labels, plot)
}

fn curves(sweep: &Sweep, dimension: &Dimension) -> Figure {
    let (x, places) = match dimension.numbers() {
        Some((kind, numbers)) => {
            let unit = match kind {
                Quantity::Integer => Unit::Count,
                Quantity::Decimal => Unit::Number,
                Quantity::Percentage => Unit::Share,
                Quantity::Duration => Unit::Seconds,
            };
            let is_even = numbers
                .windows(3)
                .next()
                .is_some_and(|n| (n[0] + n[2] - 2.0 * n[1]).abs() < 1e-9 * n[2].abs());
            let scale = if !is_even && is_vast(numbers.iter().copied(), 8.0) {
                Scale::Log
            } else {
                Scale::Tight
            };
            (Axis::new(dimension.name(), unit).scaled(scale), numbers)
        }
        None => {
            let axis = Axis::new(dimension.name(), Unit::Count)
                .scaled(Scale::Named(dimension.values.clone()));
            (axis, (0..dimension.values.len()).map(|index| index as f64).collect())
        }
    };
    let (subjects, names) = subjects(sweep, false);
    let series = subjects.iter().zip(names).map(|(&subject, name)| {
        let point = |(point, &x): (&SweepPoint, &f64)| Some(Point::new(x, point.measure(subject)?));
        let mut points: Vec<Point> = sweep.points.iter().zip(&places).filter_map(point).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        Series::new(name, points)
    });
    Figure::new(finding(sweep, subjects[0]), subtitle(sweep), plot(x, series.collect()))
}

fn heat_map(sweep: &Sweep, rows: &Dimension, columns: &Dimension) -> Figure {
    let subject = sweep.focus();
    let cell = |point: &SweepPoint| point.measure(subject);
    let cells: Vec<_> = sweep.points.iter().map(cell).collect();
    let map = HeatMap {
        column_title: columns.name().into(),
        columns: columns.values.clone(),
        row_title: rows.name().into(),
        rows: rows.values.clone(),
        value: Axis::for_rates(RATE, cells.iter().flatten().copied()),
        cells,
    };
    Figure::new(finding(sweep, subject), subtitle(sweep).replacen(", 95% intervals", "", 1), map)
}

fn plot(x: Axis, series: Vec<Series>) -> Plot {
    let rates = series.iter().flat_map(|series| &series.points).map(|point| point.y);
    Plot::new(x, Axis::for_rates(RATE, rates), series)
}

/// Whether `values` are positive and the largest is at least `ratio` times the smallest.
fn is_vast(values: impl Iterator<Item = f64>, ratio: f64) -> bool {
    let (low, high) =
        values.fold((f64::MAX, 0.0), |(low, high), value| (value.min(low), value.max(high)));
    low > 0.0 && high >= ratio * low
}

/// The curves to draw, with their names: the tests that fail most, then in a small suite the others.
/// Tests whose curves would coincide share one. Never empty.
fn subjects(sweep: &Sweep, with_time: bool) -> (Vec<Subject>, Vec<String>) {
    let mut tests = sweep.failing();
    if sweep.tests.len() <= 4 {
        let ran = |test: &usize| sweep.points.iter().any(|point| point.rate(Some(*test)).is_some());
        let quiet: Vec<usize> =
            (0..sweep.tests.len()).filter(|test| !tests.contains(test)).filter(ran).collect();
        tests.extend(quiet);
    }
    let mut alike: IndexMap<Vec<_>, Vec<usize>> = IndexMap::new();
    for test in tests {
        let course = sweep.points.iter().map(|point| {
            let seconds = point.seconds(Some(test)).filter(|_| with_time);
            [point.measure(Some(test)).map(|it| it.value), seconds]
                .map(|value| value.map(f64::to_bits))
        });
        alike.entry(course.collect()).or_default().push(test);
    }
    let needs_suite = alike.is_empty() || alike.len() > MOST_CURVES;
    let curves = alike.values().map(|tests| {
        let first = &sweep.tests[tests[0]];
        let name = match tests[1..] {
            [] => first.clone(),
            [second] if first.len() + sweep.tests[second].len() < 40 => {
                format!("{first}, {}", sweep.tests[second])
            }
            _ => format!("{first} and {} more", tests.len() - 1),
        };
        (Some(tests[0]), name)
    });
    needs_suite.then(|| (None, SUITE.into())).into_iter().chain(curves).take(MOST_CURVES).unzip()
}

fn name(sweep: &Sweep, subject: Subject) -> &str {
    subject.map_or(SUITE, |test| &sweep.tests[test])
}

fn settings(sweep: &Sweep, point: &SweepPoint, named: bool) -> String {
    let pairs = sweep.dimensions.iter().zip(&point.values);
    let each = pairs.map(|(dimension, value)| {
        if named { format!("{}\u{a0}=\u{a0}{value}", dimension.name()) } else { value.clone() }
    });
    each.collect::<Vec<_>>().join(", ")
}

fn subtitle(sweep: &Sweep) -> String {
    let basis = basis(sweep.sampling, " at each point", &conditions(sweep));
    let also = unseen(sweep, sweep.points.iter());
    if also.is_empty() { basis } else { format!("{basis} Also, at most: {also}.") }
}

/// The highest rate and the lowest, with their settings.
fn finding(sweep: &Sweep, subject: Subject) -> String {
    let name = short(name(sweep, subject));
    let rates: Vec<(Rate, &SweepPoint)> =
        sweep.points.iter().filter_map(|point| Some((point.rate(subject)?, point))).collect();
    let by_value = |a: &&(Rate, _), b: &&(Rate, _)| a.0.value().total_cmp(&b.0.value());
    let (Some((high, worst)), Some((low, best))) =
        (rates.iter().rev().max_by(by_value), rates.iter().min_by(by_value))
    else {
        return format!("{name} never ran");
    };
    let share = |rate: &Rate| {
        if rate.value() == 0.0 { "none".into() } else { Unit::Share.write(rate.value()) }
    };
    let rare = sweep
        .points
        .iter()
        .filter(|point| subject.and_then(|test| point.test(test)?.rare_failure()).is_some());
    let rarest = (rare.filter_map(|point| Some((point.measure(subject)?, point))))
        .min_by(|a, b| a.0.value.total_cmp(&b.0.value));
    if let Some((rate, point)) = rarest {
        let (rate, at) = (Unit::Share.write_measure(rate), settings(sweep, point, true));
        let runs = if rate.ends_with('%') { "of runs" } else { "runs" };
        format!("At {at}, {name} still fails in {rate} {runs}")
    } else if high.value() == 0.0 {
        format!("{name} failed at none of these settings")
    } else if high == low {
        format!("{name} fails in {} of runs at each of these settings", share(high))
    } else if high.low() <= low.high() {
        format!(
            "{name} fails in {} to {} of runs, with no clear trend",
            Unit::Share.write(low.value()),
            share(high)
        )
    } else if let [rows, columns] = &sweep.dimensions[..] {
        let trends: Vec<String> = [(rows, columns.values.len()), (columns, 1)]
            .into_iter()
            .filter_map(|(dimension, stride)| trend(sweep, subject, dimension, stride))
            .collect();
        let range = format!("{} to {} of runs", Unit::Share.write(low.value()), share(high));
        match trends.is_empty() {
            true => format!("{name} fails in {range}, by {} and {}", rows.name(), columns.name()),
            false => format!("{name} fails more as {}: in {range}", trends.join(" and ")),
        }
    } else {
        let at = settings(sweep, best, false);
        format!(
            "{name} fails in {} of runs at {}, and in {} at {at}",
            share(high),
            settings(sweep, worst, true),
            share(low)
        )
    }
}

/// "load rises" if every clear step along `dimension`, whose points lie `stride` apart, says so.
fn trend(sweep: &Sweep, subject: Subject, dimension: &Dimension, stride: usize) -> Option<String> {
    let (_, numbers) = dimension.numbers()?;
    let steps = (0..sweep.points.len()).filter_map(|index| {
        let place = index / stride % numbers.len();
        let grows = *numbers.get(place + 1)? > numbers[place];
        let (here, next) =
            (sweep.points[index].rate(subject)?, sweep.points[index + stride].rate(subject)?);
        (next.low() > here.high() || next.high() < here.low())
            .then_some((next.value() > here.value()) == grows)
    });
    let (with, against): (Vec<bool>, Vec<bool>) = steps.partition(|&rises| rises);
    let verb = if against.is_empty() { "rises" } else { "falls" };
    (with.is_empty() != against.is_empty()).then(|| format!("{} {verb}", dimension.name()))
}
