//! The detectors' leaderboard as text.

use super::Leaderboard;
use crate::render::{
    format::{count, percent, plural, seconds},
    text::{
        Align::{Left, Right},
        BOLD, Cell, DIM, Table,
    },
};

/// A row for each detector.
pub(super) fn table(board: &Leaderboard) -> String {
    let mut table = Table::new([
        ("algorithm", Left),
        ("detected", Right),
        ("tests", Right),
        ("95% interval", Left),
        ("by file", Right),
        ("trials", Right),
        ("false alarms", Right),
        ("orders", Right),
        ("tests run", Right),
        ("suite runs", Right),
        ("cost", Right),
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
            if board.suites > 1 { percent(score.by_suite).into() } else { Cell::default() },
            count(score.trials.count).into(),
            match score.false_alarms {
                0.0 => "0".into(),
                few @ ..0.1 => format!("{few:.3}").into(),
                many => tenths(many).into(),
            },
            tenths(score.orders).into(),
            count(score.test_executions.round() as u64).into(),
            tenths(score.suite_runs).into(),
            seconds(score.cost).into(),
        ]);
    }
    format!(
        "{BOLD}{}{BOLD:#}\n{table}Costs are means per file, in simulated time with a launch of {} for each order.\n",
        basis(board),
        board.trials.launch
    )
}

/// What the detectors searched.
pub(super) fn basis(board: &Leaderboard) -> String {
    let dependent = plural(board.scores[0].1.dependent as u64, "order-dependent test");
    format!(
        "{dependent} among {} in {}{}, seed {}",
        count(board.tests as u64),
        plural(board.suites as u64, "file"),
        if board.trials.keeps_groups { ", with groups kept together" } else { "" },
        board.trials.seed
    )
}
