//! The scenario that an import writes: names, groups, durations and nothing invented.

use super::{ObservedTest, logs::Logs, names, observed, order::Arrangement};
use crate::{
    runners::Profile,
    scenario::{Nanos, Order, Runner, RunnerKey, limits, to_seconds},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::Write;
use toml_writer::ToTomlKey;

const ABOUT: &str = "The names and durations of real runs. No test fails yet: \
    add the resources and expectations that would explain the failures noted below.";

/// `tests` are indexed like those of the logs.
pub(super) fn write(
    logs: &Logs,
    profile: Profile,
    arrangement: &Arrangement,
    tests: &[ObservedTest],
) -> String {
    let runner = runner(logs, profile, arrangement, tests);
    let mut text = format!("format = 1\ntitle = \"Imported runs\"\nabout = \"{ABOUT}\"\n\n");
    text += &runner_table(&runner);
    text += "\n[tests]\n";
    let (mut parents, mut leaves) = (String::new(), Vec::new());
    for &index in &arrangement.tests {
        let (test, traits) = (&tests[index as usize], logs.tests[index as usize]);
        let parallel = traits.parallel && profile == Profile::Go;
        if traits.parent {
            parents += &group(test, parallel);
        } else {
            text += &entry(test, parallel, traits.unlogged);
            leaves.push(test);
        }
    }
    text + &parents + &observed::variant(leaves.into_iter(), runner.retries > 0, runner.count > 1)
}

/// Just what a shuffle depends on.
pub(super) fn outline(logs: &Logs, profile: Profile, arrangement: &Arrangement) -> String {
    let runner = Runner { packages: arrangement.packages.clone(), ..profile.defaults() };
    let leaves = arrangement.tests.iter().filter(|&&test| !logs.tests[test as usize].parent);
    let entries = leaves.map(|&test| logs.name(test).to_toml_key() + " = ''\n");
    runner_table(&runner) + "[tests]\n" + &entries.collect::<String>()
}

/// The step that takes as long as the test, if that is measurable.
pub(super) fn work(test: &ObservedTest) -> Option<String> {
    test.duration.map(|fit| format!("work {fit}"))
}

fn entry(test: &ObservedTest, parallel: bool, unlogged: bool) -> String {
    let (key, steps) = (test.name.to_toml_key(), work(test).unwrap_or_default());
    let mut flags = String::new();
    if parallel {
        flags += ", parallel = true";
    }
    if test.runs == 0 && test.skipped > 0 {
        flags += ", skip = true";
    }
    let remark = if unlogged { "  # in no log".into() } else { remark(test) };
    if flags.is_empty() {
        format!("{key} = \"{steps}\"{remark}\n")
    } else {
        format!("{key} = {{ steps = \"{steps}\"{flags} }}{remark}\n")
    }
}

/// The table of a Go test that has subtests, if it needs one.
fn group(parent: &ObservedTest, parallel: bool) -> String {
    let mut keys = String::new();
    // Starting a subtest alone takes some tens of microseconds.
    if let Some(fit) = parent.duration.filter(|fit| fit.median_seconds >= 0.001) {
        let _ = writeln!(keys, "before_all = \"work {fit}\"");
    }
    if parallel {
        keys += "parallel = true\n";
    }
    if keys.is_empty() {
        return keys;
    }
    format!("\n[groups.{}]{}\n{keys}", parent.name.to_toml_key(), remark(parent))
}

fn remark(test: &ObservedTest) -> String {
    let mut parts = Vec::new();
    if test.failed_executions() > 0 {
        parts.push(format!("failed {} of {}", test.failed_executions(), test.executions()));
    }
    if let retried @ 1.. = test.count(crate::scenario::Outcome::PassedOnRetry) {
        parts.push(format!("passed on retry in {retried} of {}", test.executions()));
    }
    if parts.is_empty() { String::new() } else { format!("  # {}", parts.join("; ")) }
}

fn runner(logs: &Logs, profile: Profile, order: &Arrangement, tests: &[ObservedTest]) -> Runner {
    let mut runner = profile.defaults();
    runner.order = if order.shuffled { Order::Shuffle } else { Order::Declared };
    runner.packages.clone_from(&order.packages);
    if profile != Profile::Generic {
        runner.real_orders.clone_from(&order.real_orders);
    }
    if logs.tests.values().any(|traits| traits.unlogged) {
        let logged = order.tests.iter().filter(|&&test| !logs.tests[test as usize].unlogged);
        let names = logged.map(|&test| logs.name(test));
        let top_level = names.map(|name| names::groups(name).nth(1).unwrap_or(name).to_owned());
        runner.only = top_level.collect();
        runner.only.dedup();
    }
    let executions = logs.runs.iter().flat_map(|run| &run.executions);
    let retries = executions.map(|it| it.retries).max().unwrap_or(0);
    runner.retries = u32::from(retries).min(limits::RETRIES);
    let overlap = logs.overlap.clamp(1, limits::WIDTH);
    if profile == Profile::Nextest {
        runner.processes = overlap;
    } else if profile == Profile::Go {
        runner.threads = overlap;
        runner.count = passes(logs);
    }
    lift_limits_in_reach(&mut runner, tests);
    if profile == Profile::Go && logs.process_timeout.is_some_and(|limit| limit <= limits::TIME) {
        runner.process_timeout = logs.process_timeout;
    }
    runner
}

/// Go's `-count`, if every run that ended shows the same.
fn passes(logs: &Logs) -> u32 {
    let complete = logs.runs.iter().filter(|run| run.complete);
    let counts: FxHashSet<_> = complete.filter_map(super::go::passes).collect();
    match Vec::from_iter(counts)[..] {
        [count @ 2..=limits::ITEMS] => count,
        _ => 1,
    }
}

/// The real suite may have longer limits than its tool's defaults, which would then invent failures.
fn lift_limits_in_reach(runner: &mut Runner, tests: &[ObservedTest]) {
    let (mut longest, mut units) = (0.0_f64, FxHashMap::<_, f64>::default());
    for test in tests {
        let seconds = test.duration.map_or(0.0, |fit| fit.longest_seconds());
        longest = longest.max(seconds);
        *units.entry(names::unit(&test.name)).or_default() += seconds * f64::from(runner.count);
    }
    let unless_reached =
        |limit: Option<Nanos>, seconds| limit.filter(|&it| to_seconds(it) > seconds);
    runner.timeout = unless_reached(runner.timeout, longest);
    runner.process_timeout =
        unless_reached(runner.process_timeout, units.into_values().fold(0.0, f64::max));
}

/// `[runner]`, with the profile, the order and the keys that differ from their defaults.
fn runner_table(runner: &Runner) -> String {
    let defaults = runner.profile.defaults();
    let mut text = String::from("[runner]\n");
    for &key in RunnerKey::ALL {
        let is_stated = matches!(key, RunnerKey::Profile | RunnerKey::Order);
        if is_stated || runner.get(key) != defaults.get(key) {
            let value = runner.spell(key);
            let quote =
                if value.starts_with('[') || value.parse::<u32>().is_ok() { "" } else { "\"" };
            let _ = write!(text, "{key} = {quote}{value}{quote}");
            if key == RunnerKey::RealOrders {
                text += "  # the real tool's command is printed for no other order";
            }
            text.push('\n');
        }
    }
    text
}
