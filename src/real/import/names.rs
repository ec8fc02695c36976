//! The one rule for a test's identity: it is its path of names, from its file, package or class
//! down to itself. Hosts, times, positions and the names of reports play no part.
//!
//! Each reporter says where the levels of that path stand in its output.

use super::Logs;
pub(super) use crate::runners::levels;
use crate::{
    runners::as_one_level,
    scenario::{limits, separators},
};
use rustc_hash::FxHashSet;

/// Joins real names into a scenario's `::` path, so that each stays one level of it. Empty ones
/// are left out.
pub(super) fn path<'a>(levels: impl IntoIterator<Item = &'a str>) -> String {
    let mut path = String::new();
    for (depth, level) in levels.into_iter().filter(|level| !level.is_empty()).enumerate() {
        match depth {
            0 => {}
            _ if depth < limits::GROUP_DEPTH as usize => path += "::",
            _ => path += "/",
        }
        path += &as_one_level(level);
    }
    if path.is_empty() { "unnamed".into() } else { path }
}

/// The full names of the groups around a test, outermost first.
pub(super) fn groups(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    separators(name).into_iter().map(|end| &name[..end])
}

/// The outermost group, which is empty for a test that has none.
pub(super) fn unit(name: &str) -> &str {
    groups(name).next().unwrap_or_default()
}

/// In a scenario no test can have a group's name. Only a Go test with subtests is that group.
pub(super) fn tell_tests_from_groups(logs: &mut Logs) {
    let all: FxHashSet<_> = logs.tests.keys().flat_map(|name| groups(name)).collect();
    let mut renamed = Vec::new();
    let mut childless = Vec::new();
    for (index, (name, traits)) in logs.tests.iter().enumerate() {
        if traits.parent && !all.contains(&**name) {
            childless.push(index);
        } else if !traits.parent && all.contains(&**name) {
            let mut free = format!("{name} (the test)");
            while all.contains(&*free) || logs.tests.contains_key(&*free) {
                free.push('\'');
            }
            renamed.push((index, free));
        }
    }
    childless.into_iter().for_each(|index| logs.tests[index].parent = false);
    for (index, name) in renamed {
        logs.rename(index, &name);
        logs.has_inexact_names = true;
    }
}
