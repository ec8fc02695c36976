//! The finders' leaderboard as text.

use super::{Leaderboard, Source};
use crate::{
    arena::{Grade, Mean, Score},
    render::{
        format::{self, count, percent, plural},
        text::{
            Align::{Left, Right},
            BAD, BOLD, Cell, DIM, Table, say,
        },
    },
};

/// A table for each condition.
pub(super) fn tables(board: &Leaderboard) -> String {
    let mut out = String::new();
    for round in &board.rounds {
        say!(out, "{BOLD}{}{BOLD:#}: {}", round.source.name(), round.source.describe());
        let mut table = Table::new([
            ("algorithm", Left),
            ("correct", Right),
            ("95% interval", Left),
            ("wrong", Right),
            ("undecided", Right),
            ("probes", Right),
            ("tests run", Right),
            ("cost", Right),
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
                format::seconds(score.cost.value).into(),
                Cell::styled(lost(score), DIM),
            ]);
        }
        say!(out, "{table}");
    }
    say!(out, "{}.", basis(board));
    say!(
        out,
        "The cost is the mean simulated time per case, with a launch of {} for each probe.",
        board.launch
    );
    if board.rows().any(|(.., score)| !score.lost.is_empty()) {
        say!(out, "--case SEED plays a lost case; --json lists them all.");
    }
    out
}

/// The conditions that all of a board's rounds share.
pub(super) fn basis(board: &Leaderboard) -> String {
    let round = &board.rounds[0];
    let cases = plural(round.scores[0].1.cases, "case");
    let cases = match round.source {
        Source::Generated(_, tests) if board.rounds.len() > 1 => {
            format!("{cases} of {tests} tests per condition")
        }
        Source::Generated(_, tests) => format!("{cases} of {tests} tests"),
        Source::Scenarios(..) => cases,
    };
    format!("{cases}, a budget of {}, seed {}", plural(board.budget, "probe"), board.seed)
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
