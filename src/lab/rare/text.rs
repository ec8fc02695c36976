//! Rare failures as a table, under any result that has them.

use super::RareFailure;
use crate::{
    estimate::Rare,
    render::{
        format,
        text::{Align::Left, Cell, DIM, MOST_ROWS, Table, say},
    },
};

/// A row for each of `tests` that has a rare failure. Each comes with its cells under `columns`, and
/// `source` is the start of every replay.
pub(crate) fn section<'a>(
    columns: &[&str],
    tests: impl Iterator<Item = (Vec<&'a str>, &'a Rare)>,
    source: &[String],
) -> String {
    let tests: Vec<_> = tests.collect();
    let rows: Vec<_> = tests.iter().filter(|(_, rare)| rare.when.is_some()).collect();
    let mut out = String::new();
    if !rows.is_empty() {
        say!(out, "\nRare failures, found by making unusual draws more often:\n");
        let titles = columns.iter().copied().chain(["fails at least", "at most", "when"]);
        let mut table = Table::new(titles.map(|title| (title, Left)));
        for (names, rare) in rows.iter().take(MOST_ROWS) {
            let when = rare.when.clone().unwrap_or_default();
            let cells = [at_least(rare), format::one_in_rounded(rare.at_most, libm::floor), when];
            table.row(names.iter().map(|&name| Cell::from(name)).chain(cells.map(Cell::from)));
        }
        out += &table.to_string();
        if rows.len() > MOST_ROWS {
            let more = format::count((rows.len() - MOST_ROWS) as u64);
            say!(out, "{DIM}(and {more} more, which --json lists){DIM:#}");
        }
        say!(
            out,
            "\n\"At least\" counts only the ways of failing that were found. \"At most\" is from the plain runs."
        );
        if let Some((names, words)) =
            rows.iter().find_map(|(names, rare)| Some((names, rare.replay.as_ref()?)))
        {
            let name = format::inert(names[names.len() - 1]);
            say!(out, "Replay a rare failure of {name}:\n  {}", format::replay(source, words));
        }
    }
    let unseen = || tests.iter().filter(|(_, rare)| rare.when.is_none() && rare.at_least == 0.0);
    if unseen().any(|(_, rare)| rare.searched) {
        let place = if rows.is_empty() { "" } else { " elsewhere" };
        say!(out, "\nNo rare failure was found{place}. That does not prove that there is none.");
    }
    let skipped = unseen().filter(|(_, rare)| !rare.searched).count() as u64;
    if skipped > 0 {
        let tests = format::plural(skipped, "test");
        say!(
            out,
            "\nThere was no time to search {tests} for rare failures; name a few with --show."
        );
    }
    out
}

impl RareFailure {
    /// "fails in at least 1 in 980 million runs, when `work job` takes about 100ms or more".
    pub(in crate::lab) fn words(&self) -> String {
        if self.at_least == 0.0 {
            return format!("can fail when {}", self.when);
        }
        format!("fails in at least {} runs, when {}", one_in(self.at_least), self.when)
    }
}

/// A lower bound as "1 in" so many, rounded so as not to overstate it.
pub(in crate::lab) fn one_in(at_least: f64) -> String {
    format::one_in_rounded(at_least, libm::ceil)
}

/// The lower bound, as "1 in" so many.
fn at_least(rare: &Rare) -> String {
    if rare.at_least > 0.0 { one_in(rare.at_least) } else { "too rarely to measure".into() }
}
