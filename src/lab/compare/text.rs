//! A scenario against its variants.

use super::{Candidate, Comparison, Effect};
use crate::{
    estimate::{Rate, TestRates, runs_to_see},
    lab::{
        judge::{Reason, Verdict, text::grounds},
        rare,
    },
    render::{
        format::{self, inert},
        text::{
            Align::{Left, Right},
            Cell, DOUBTFUL, GOOD, MOST_ROWS, Table, rate_cell, say, titled,
        },
    },
};
use anstyle::Style;
use indexmap::IndexMap;

/// The most objections that are spelt out for one variant, and the most notes.
const MOST_GROUNDS: usize = 2;

/// A row for the original and each variant, the rates of the `shown` tests or of those that fail,
/// and what it takes to trust a fix.
pub fn comparison(comparison: &Comparison, shown: Option<&[String]>) -> String {
    let original = &comparison.original;
    let shared = conditions(comparison);
    let mut out = titled(
        original.scenario.title.as_deref(),
        &format::batch(comparison.sampling, " each"),
        &shared.join(", "),
    );
    let timed = is_timed(comparison);
    let mut table = Table::new([
        ("variant", Left),
        ("suite fails", Right),
        ("95% interval", Left),
        ("suite time", Right),
        ("green runs to rule out", Left),
        ("verdict", Left),
        ("conditions", Left),
    ]);
    for candidate in comparison.candidates() {
        let style = match candidate.effect {
            Effect::Fixes => GOOD,
            Effect::Hides | Effect::Unproven => DOUBTFUL,
            _ => Style::new(),
        };
        table.row([
            name(candidate).into(),
            rate_cell(candidate.rate()),
            candidate.rate().map(format::interval).unwrap_or_default().into(),
            if timed { format::seconds(candidate.seconds()).into() } else { Cell::default() },
            candidate.best_rate().map(green_runs).unwrap_or_default().into(),
            Cell::styled(verdict_and_rare_rate(candidate), style),
            own_conditions(candidate, &shared).into(),
        ]);
    }
    out += &table.to_string();
    out += &by_test(comparison, shown);
    for candidate in &comparison.variants {
        let review = candidate.review().filter(|_| candidate.verdict().is_some());
        let grounds = match review {
            Some(review) => grounds(review, &candidate.scenario, "  ", MOST_GROUNDS),
            None => reason(candidate).map(|it| format!("  {}\n", inert(&it))).unwrap_or_default(),
        };
        let grounds = grounds + &rare_failure(candidate).unwrap_or_default();
        if !grounds.is_empty() {
            out += &format!("\n{}:\n{grounds}", inert(name(candidate)));
        }
    }
    if let Some(proof) = proof(comparison) {
        say!(out, "\n{}", inert(&proof));
    }
    out
}

/// How a variant still fails, with its replay, unless the judge or the table of `--rare` says so.
fn rare_failure(candidate: &Candidate) -> Option<String> {
    let (failure, scenario) = (candidate.rare_failure.as_ref()?, &candidate.scenario);
    let mut objections = candidate.review()?.objections.iter();
    if candidate.rates.tests[failure.test.index()].rare_failure().is_some()
        || objections.any(|it| matches!(it.reason, Reason::Rarer { is_as_written: true, .. }))
    {
        return None;
    }
    let sentence =
        format!("As it is written, {} {}.", scenario[failure.test].name, failure.words());
    let mut out = format!("  {}\n", inert(&sentence));
    if let Some((setup, seed)) = &failure.run {
        say!(out, "    {}", setup.command(scenario, *seed));
    }
    Some(out)
}

/// The green runs that rule out `rate`, with the range that its interval allows.
fn green_runs(rate: &Rate) -> String {
    match [rate.value(), rate.high(), rate.low()].map(|rate| runs_to_see(rate).map(format::count)) {
        [Some(runs), Some(low), Some(high)] if low != high => format!("{runs} ({low} to {high})"),
        [runs, ..] => runs.unwrap_or_default(),
    }
}

fn by_test(comparison: &Comparison, shown: Option<&[String]>) -> String {
    let count = 1 + comparison.variants.len();
    let mut tests: IndexMap<&str, Vec<Option<Rate>>> = IndexMap::new();
    for (column, candidate) in comparison.candidates().enumerate() {
        for (test, estimate) in candidate.tests(shown) {
            tests.entry(test).or_insert_with(|| vec![None; count])[column] =
                TestRates::rate(estimate);
        }
    }
    if shown.is_none() {
        tests.retain(|_, rates| rates.iter().flatten().any(|rate| rate.value() > 0.0));
    }
    if tests.is_empty() {
        return String::new();
    }
    let listed = if shown.is_some() { tests.len() } else { tests.len().min(MOST_ROWS) };
    let columns = comparison.candidates().map(|candidate| (name(candidate), Right));
    let mut table = Table::new([("test fails in", Left)].into_iter().chain(columns));
    for (test, rates) in tests.iter().take(listed) {
        table.row(
            [test.into()].into_iter().chain(rates.iter().map(|rate| rate_cell(rate.as_ref()))),
        );
    }
    let mut out = format!("\n{table}");
    if listed < tests.len() {
        say!(
            out,
            "({}; --json lists all)",
            format::plural((tests.len() - listed) as u64, "more failing test")
        );
    }
    out
}

pub(super) fn name(candidate: &Candidate) -> &str {
    candidate.variant.as_deref().unwrap_or("as written")
}

pub(super) fn is_timed(comparison: &Comparison) -> bool {
    comparison.candidates().any(|candidate| candidate.seconds() > 0.0)
}

/// The conditions that the original and all its variants share.
pub(super) fn conditions(comparison: &Comparison) -> Vec<String> {
    format::shared_conditions(comparison.candidates().map(|candidate| &candidate.scenario.runner))
}

/// A candidate's conditions beyond those that are `shared`.
pub(super) fn own_conditions(candidate: &Candidate, shared: &[String]) -> String {
    let mut own = format::condition_list(&candidate.scenario.runner);
    own.retain(|condition| !shared.contains(condition));
    own.join(", ")
}

/// A candidate's effect in a few words.
pub(super) fn verdict(candidate: &Candidate) -> String {
    let judged = candidate.verdict().filter(|&it| it != Verdict::Unknown).map(|it| it.to_string());
    let effect = judged.as_deref().unwrap_or(match candidate.effect {
        Effect::Original => "",
        Effect::Fixes | Effect::Hides | Effect::Unproven => "passes, unproven",
        Effect::Lower => "fails less",
        Effect::Same => "no clear change",
        Effect::Higher => "fails more",
    });
    let mut parts = Vec::new();
    if !effect.is_empty() {
        parts.push(effect.to_owned());
    }
    if candidate.retried() > 0.0 {
        parts.push(format!("{} pass on retry", format::percent(candidate.retried())));
    }
    parts.join("; ")
}

/// The same, with the rate that it leaves if that is too rare for the runs to show.
pub(super) fn verdict_and_rare_rate(candidate: &Candidate) -> String {
    let rate = candidate.at_least().map(|it| format!("fails at least {}", rare::text::one_in(it)));
    let parts = [verdict(candidate)].into_iter().chain(rate);
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")
}

/// The judge's gravest objection to a variant, or why it has no verdict.
pub(super) fn reason(candidate: &Candidate) -> Option<String> {
    if let Some(Err(error)) = &candidate.review {
        let cause = error.message().lines().next().unwrap_or_default();
        return Some(format!("It could not be tried under the original's conditions: {cause}."));
    }
    candidate.verdict()?;
    Some(candidate.review()?.objections.first()?.sentence())
}

/// The green runs on a real suite that show that a fix has lowered the rate. A rarer flake can remain.
pub(super) fn proof(comparison: &Comparison) -> Option<String> {
    let (streak, rarest) = comparison.green_runs()?;
    let runs = format::streak(streak, "green run");
    let why = match rarest {
        None => String::new(),
        Some(test) if streak.high.is_some() => format!(", for the rarest flake, {test}"),
        Some(_) => ", and maybe far more: the rarest flakes need more --runs to measure".into(),
    };
    Some(format!("Ruling out the original's rate at 95% takes {runs} in a row{why}."))
}
