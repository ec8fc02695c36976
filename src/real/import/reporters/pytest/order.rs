//! What pytest's reports show of the order. They hold no seed, and do not say if xdist ran them.

use super::sources;
use crate::{
    real::import::{
        Logs,
        logs::{Listing, Run},
        names::{groups, unit},
        order::{self, Arrangement},
    },
    runners::pytest_randomly_can_give,
    scenario::RealOrder,
};
use rustc_hash::FxHashSet;

pub(super) fn arrange(logs: &mut Logs) -> Arrangement {
    let names = |run: &Run| run.first_pass().map(|it| logs.name(it.test)).collect::<Vec<_>>();
    // pytest alone has one order. If there are more, xdist or a plug-in has made them.
    let others: Vec<_> =
        logs.executed().filter(|run| !pytest_randomly_can_give(&names(run))).collect();
    let is_reordered = order::disagree(others.iter().copied());
    let is_parallel = is_reordered && !others.iter().all(|run| goes_file_by_file(&names(run)));
    let is_by_randomly = others.is_empty();
    // A parametrised fixture of a wide scope moves tests, even those that a command lists.
    let unshuffled =
        if order::disagree(logs.executed()) { others } else { logs.executed().collect() };
    let has_moved_tests = unshuffled.iter().any(|run| is_scattered(&names(run)));
    if is_parallel {
        logs.runs.iter_mut().for_each(|run| run.listing = Listing::Unknown);
    }
    let is_serial = logs.runs.iter().all(|run| run.listing == Listing::Executed);
    if !is_serial {
        logs.notes
            .push("the orders in these reports are not those of one process of pytest or pytest-randomly 4 or 5; \
             pytest-xdist, for one, lists tests as they end".into());
    }

    let mut arrangement = order::as_listed(logs);
    let listed = arrangement.tests.clone();
    let all_found = sources::apply(logs, &mut arrangement);
    arrangement.shuffled |= is_serial && is_by_randomly && arrangement.tests != listed;
    if arrangement.shuffled && !all_found {
        logs.notes.push(
            "a seed may give another order here than under pytest-randomly, whose shuffle depends \
             on the test files; to have those read, import in pytest's root folder"
                .into(),
        );
    }
    if !is_serial || is_reordered || logs.has_inexact_names {
        return arrangement;
    } else if has_moved_tests {
        return arrangement.with_declared_if_logged(logs);
    }
    Arrangement { real_orders: Some(vec![RealOrder::Listed]), ..arrangement }
}

/// Whether several files each run in a few long stretches, which workers side by side would break.
fn goes_file_by_file(names: &[&str]) -> bool {
    let stretches: Vec<_> =
        names.chunk_by(|a, b| unit(a) == unit(b)).map(|it| unit(it[0])).collect();
    let files = stretches.iter().collect::<FxHashSet<_>>().len();
    files >= 3 && stretches.len() <= 3 * files && names.len() >= 4 * stretches.len()
}

/// Whether the tests of some file, class or parametrised function do not stand together.
fn is_scattered(names: &[&str]) -> bool {
    let (mut seen, mut open) = (FxHashSet::default(), Vec::new());
    names.iter().any(|name| {
        let function = name.split_once('[').map_or(*name, |(function, _)| function);
        let around: Vec<_> = groups(name).chain([function]).collect();
        let returns = around.iter().any(|&it| !open.contains(&it) && !seen.insert(it));
        open = around;
        returns
    })
}
