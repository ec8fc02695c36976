//! Rates over one setting as a table, and over two as a grid.

use super::{Dimension, Sweep, SweepPoint};
use crate::{
    estimate::Rate,
    lab::rare,
    render::{
        format::{self, inert},
        text::{
            Align::{Left, Right},
            Cell, DIM, DOUBTFUL, Table, rate_cell, say, titled,
        },
    },
    scenario::Outcome,
};

const MOST_COLUMNS: usize = 6;

/// The sweep's rates.
pub fn points(sweep: &Sweep) -> String {
    let heading = titled(
        sweep.title.as_deref(),
        &format::batch(sweep.sampling, " at each point"),
        &conditions(sweep),
    );
    heading
        + &match &sweep.dimensions[..] {
            [rows, columns] => grid(sweep, rows, columns),
            _ => table(sweep),
        }
}

/// The rare failures at each point; empty if there was no search.
pub(super) fn rare_failures(sweep: &Sweep) -> String {
    let columns: Vec<_> = sweep.dimensions.iter().map(Dimension::name).chain(["test"]).collect();
    let tests = sweep.points.iter().flat_map(|point| {
        sweep.tests.iter().enumerate().filter_map(move |(index, name)| {
            let rare = point.test(index)?.rare.as_deref()?;
            Some((point.values.iter().chain([name]).map(String::as_str).collect(), rare))
        })
    });
    rare::text::section(&columns, tests, &sweep.source)
}

/// The conditions that the swept settings leave alone.
pub(super) fn conditions(sweep: &Sweep) -> String {
    format::shared_conditions(sweep.points.iter().map(|point| &point.runner)).join(", ")
}

/// What a rate of 0% is worth, if the sweep has one for `test` or the suite.
pub(super) fn zero_bound(sweep: &Sweep, test: Option<usize>) -> Option<String> {
    let zero = Rate::sampled(0, sweep.sampling.runs);
    let has_zero = sweep.points.iter().any(|point| point.rate(test).as_ref() == Some(&zero));
    has_zero.then(|| format!("0% means {}.", format::interval(&zero)))
}

/// The outcomes that a sweep's rates alone would hide, each with its highest share of runs.
pub(super) fn unseen<'a>(
    sweep: &Sweep,
    points: impl Iterator<Item = &'a SweepPoint> + Clone,
) -> String {
    let notes = [Outcome::PassedOnRetry, Outcome::NotRun].into_iter().filter_map(|outcome| {
        let tests = points
            .clone()
            .flat_map(|point| (0..sweep.tests.len()).filter_map(|test| point.test(test)));
        let most = tests
            .filter(|test| test.ran())
            .map(|test| test.rate_of(outcome).value())
            .fold(0.0, f64::max);
        (most > 0.0).then(|| {
            format!("{} {}", crate::render::describe::outcome(outcome), format::percent(most))
        })
    });
    notes.collect::<Vec<_>>().join(", ")
}

fn table(sweep: &Sweep) -> String {
    let failing = sweep.failing();
    let tests: Vec<usize> = match sweep.tests.len() {
        count @ ..=MOST_COLUMNS => (0..count).collect(),
        _ => failing.iter().copied().take(MOST_COLUMNS).collect(),
    };
    let keys = sweep.dimensions.iter().map(|dimension| (dimension.name(), Right));
    let suite = [("suite fails", Right), ("95% interval", Left), ("suite time", Right)];
    let names = tests.iter().map(|&test| (sweep.tests[test].as_str(), Right));
    let mut table = Table::new(keys.chain(suite).chain(names).chain([("also", Left)]));
    let timed = sweep.is_timed();
    for point in &sweep.points {
        let rate = point.rate(None);
        let suite = [
            rate_cell(rate.as_ref()),
            rate.as_ref().map(format::interval).unwrap_or_default().into(),
            point.seconds(None).filter(|_| timed).map(format::seconds).unwrap_or_default().into(),
        ];
        let rates = tests.iter().map(|&test| rate_cell(point.rate(Some(test)).as_ref()));
        let also = Cell::styled(unseen(sweep, [point].into_iter()), DOUBTFUL);
        table.row(point.values.iter().map(Cell::from).chain(suite).chain(rates).chain([also]));
    }
    let mut out = table.to_string();
    if failing.len() > MOST_COLUMNS {
        let more = format::plural((failing.len() - MOST_COLUMNS) as u64, "more failing test");
        say!(out, "{DIM}({more}; --show TEST picks the columns){DIM:#}");
    }
    if let Some(bound) = tests.iter().find_map(|&test| zero_bound(sweep, Some(test))) {
        say!(out, "\n{bound}");
    }
    out
}

fn grid(sweep: &Sweep, rows: &Dimension, columns: &Dimension) -> String {
    let test = sweep.focus();
    let subject = test.map_or("the suite", |test| &sweep.tests[test]);
    let mut out = format!("How often {} fails:\n", inert(subject));
    let corner = format!("{} / {}", rows.name(), columns.name());
    let mut table = Table::new(
        [&corner].into_iter().chain(&columns.values).map(|title| (title.as_str(), Right)),
    );
    for (value, points) in rows.values.iter().zip(sweep.points.chunks(columns.values.len())) {
        table.row(
            [value.into()]
                .into_iter()
                .chain(points.iter().map(|point| rate_cell(point.rate(test).as_ref()))),
        );
    }
    out += &table.to_string();
    let widest = sweep
        .points
        .iter()
        .filter_map(|point| point.rate(test))
        .map(|rate| (rate.high() - rate.value()).max(rate.value() - rate.low()));
    let bound = zero_bound(sweep, test).map_or(String::new(), |bound| format!(" {bound}"));
    say!(
        out,
        "\nEach 95% interval is within ±{}.{bound}",
        format::percent(widest.fold(0.0, f64::max))
    );
    match unseen(sweep, sweep.points.iter()).as_str() {
        "" => {}
        also => say!(out, "Also, at most: {also}."),
    }
    out
}
