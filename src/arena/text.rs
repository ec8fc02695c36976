//! Leaderboards.

use super::{Condition, DetectorBoard, FinderBoard, Flake, Grade, Mean, Score, Source};
use crate::render::{
    format::{self, count, percent, plural},
    text::{
        Align::{Left, Right},
        BAD, BOLD, Cell, DIM, Table, say,
    },
};

/// A table for each condition.
pub fn finders(board: &FinderBoard) -> String {
    let mut out = String::new();
    for round in &board.rounds {
        say!(out, "{BOLD}{}{BOLD:#}: {}", round.source.name(), source(&round.source));
        let mut table = Table::new([
            ("algorithm", Left),
            ("correct", Right),
            ("95% interval", Left),
            ("wrong", Right),
            ("undecided", Right),
            ("probes", Right),
            ("tests run", Right),
            ("time", Right),
            ("lost cases", Left),
        ]);
        for (name, score) in &round.scores {
            let wrong = score.wrong().value();
            table.row([
                name.into(),
                percent(score.correct().value()).into(),
                Cell::styled(format::interval(&score.correct()), DIM),
                Cell::styled(percent(wrong), if wrong > 0.05 { BAD } else { Default::default() }),
                percent(score.undecided().value()).into(),
                mean(score.probes).into(),
                count(score.test_executions.value.round() as u64).into(),
                time(score.seconds.value),
                Cell::styled(lost(score), DIM),
            ]);
        }
        say!(out, "{table}");
    }
    say!(out, "{}. Costs are means per case; time is simulated.", finder_basis(board));
    if board.rounds.iter().flat_map(|round| &round.scores).any(|(_, score)| !score.lost.is_empty())
    {
        say!(out, "--case SEED plays a lost case; --json lists them all.");
    }
    out
}

/// The conditions that all of a board's rounds share.
pub(crate) fn finder_basis(board: &FinderBoard) -> String {
    let round = &board.rounds[0];
    let cases = plural(round.scores[0].1.cases, "case");
    let cases = match round.source {
        Source::Generated(_, tests) if board.rounds.len() > 1 => {
            format!("{cases} of {tests} tests per condition")
        }
        Source::Generated(_, tests) => format!("{cases} of {tests} tests"),
        Source::Scenarios { .. } => cases,
    };
    format!("{cases}, a budget of {}, seed {}", plural(board.budget, "probe"), board.seed)
}

/// What some cases are, as a phrase.
pub(crate) fn source(source: &Source) -> String {
    match *source {
        Source::Generated(planted, _) => flake(planted),
        Source::Scenarios { files, victims } => {
            format!("{} in {}", plural(victims, "flaky test"), plural(files as u64, "file"))
        }
    }
}

fn flake(Flake { condition, takes, background, culprits }: Flake) -> String {
    let cause = match condition {
        Condition::Single | Condition::Intermittent | Condition::Noisy => "one polluter".into(),
        Condition::Joint => format!("{culprits} polluters that are needed together"),
        Condition::Innocent => "no culprit".into(),
        Condition::Brittle => "the victim needs a setter".into(),
        Condition::Cleaners => format!("{culprits} polluters among cleaners"),
        Condition::Parallel => "the victim fails when it overlaps one other test".into(),
    };
    let takes = (takes < 1.0).then(|| format!("; it takes {} of the time", percent(takes)));
    let background =
        (background > 0.0).then(|| format!("; {} background failures", percent(background)));
    [Some(cause), takes, background].into_iter().flatten().collect::<String>().replace(".0%", "%")
}

/// Nothing where the tests take no time, so that the column goes.
fn time(seconds: f64) -> Cell {
    if seconds > 0.0 { format::seconds(seconds).into() } else { Cell::default() }
}

fn mean(mean: Mean) -> String {
    match mean.margin {
        Some(margin) => format!("{:.1} ±{margin:.1}", mean.value),
        None => format!("{:.1}", mean.value),
    }
}

/// The seed of one lost case, a wrong one if there is any, and how many others there are.
fn lost(score: &Score) -> String {
    let first = score.lost.iter().min_by_key(|(_, grade)| *grade != Grade::Wrong);
    match (first, score.lost.len()) {
        (None, _) => String::new(),
        (Some((seed, _)), 1) => seed.to_string(),
        (Some((seed, _)), all) => format!("{seed} +{}", all - 1),
    }
}

/// A row for each detector.
pub fn detectors(board: &DetectorBoard) -> String {
    let mut table = Table::new([
        ("algorithm", Left),
        ("detected", Right),
        ("tests", Right),
        ("95% interval", Left),
        ("trials", Right),
        ("false alarms", Right),
        ("orders", Right),
        ("tests run", Right),
        ("time", Right),
    ]);
    let tenths = |value: f64| {
        let tenths = (value * 10.0).round() as u64;
        format!("{}.{}", count(tenths / 10), tenths % 10)
    };
    for (name, score) in &board.scores {
        let (share, exact) = (score.detected, score.trials.exact);
        let found = share.value * score.dependent as f64;
        table.row([
            name.into(),
            percent(share.value).into(),
            if exact { count(found.round() as u64) } else { tenths(found) }.into(),
            Cell::styled(
                if exact {
                    "exact".into()
                } else {
                    format!("{} to {}", percent(share.low), percent(share.high))
                },
                DIM,
            ),
            count(score.trials.count).into(),
            tenths(score.false_alarms).into(),
            tenths(score.orders).into(),
            count(score.test_executions.round() as u64).into(),
            time(score.seconds),
        ]);
    }
    format!(
        "{BOLD}{}{BOLD:#}\n{table}Costs are means per file; time is simulated.\n",
        detector_basis(board)
    )
}

/// What the detectors searched.
pub(crate) fn detector_basis(board: &DetectorBoard) -> String {
    let dependent = plural(board.scores[0].1.dependent as u64, "order-dependent test");
    format!(
        "{dependent} among {} in {}, seed {}",
        count(board.tests as u64),
        plural(board.suites as u64, "file"),
        board.seed
    )
}
