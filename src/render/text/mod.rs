//! Text for a terminal. It holds ANSI styles, which `anstream` strips where they are not wanted.

mod table;

pub(crate) use table::{Align, Cell, Table};

use super::format;
use crate::{
    estimate::Rate,
    scenario::{Outcome, Scenario},
};
use anstyle::{AnsiColor, Style};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default();

/// A longer table or list is cut short, or folds the tests that always passed.
pub(crate) const MOST_ROWS: usize = 40;

/// Appends a formatted line to a `String`.
macro_rules! say {
    ($out:expr) => { $out.push('\n') };
    ($out:expr, $($argument:tt)*) => {{
        $out.push_str(&format!($($argument)*));
        $out.push('\n');
    }};
}
pub(crate) use say;

pub(crate) fn style_of(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Passed => GOOD,
        Outcome::NotRun | Outcome::PassedOnRetry => DOUBTFUL,
        _ => BAD,
    }
}

/// The scenario's title, then a line with `basis` (such as the runs) and the runner's conditions.
pub(crate) fn heading(scenario: &Scenario, basis: &str) -> String {
    titled(scenario.title.as_deref(), basis, &format::conditions(&scenario.runner))
}

pub(crate) fn titled(title: Option<&str>, basis: &str, conditions: &str) -> String {
    let mut out = String::new();
    if let Some(title) = title {
        say!(out, "{BOLD}{}{BOLD:#}", format::inert(title));
    }
    let separator = if conditions.is_empty() { "" } else { "; " };
    say!(out, "{basis}{separator}{}\n", format::inert(conditions));
    out
}

/// A rate as a percentage, or a dash for what never ran.
pub(crate) fn rate_cell(rate: Option<&Rate>) -> Cell {
    let Some(rate) = rate else {
        return "-".into();
    };
    Cell::styled(format::rate_percent(rate), if rate.is_zero() { Style::new() } else { BAD })
}

/// `styled` without its styles. They are all its escapes, since a user's are spelt out.
pub(crate) fn plain(styled: &str) -> String {
    let mut parts = styled.split("\u{1b}[");
    let first = parts.next();
    first.into_iter().chain(parts.filter_map(|part| Some(part.split_once('m')?.1))).collect()
}
