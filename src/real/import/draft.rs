//! The scenario that an import writes: names, groups, durations and nothing invented.

use super::{
    ObservedTest,
    logs::{Execution, Logs, Run, Sequence},
};
use crate::{
    runners::{GoOrders, Profile},
    scenario::{Order, RunnerKey, limits},
};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::fmt::Write;
use toml_writer::ToTomlKey;

const ABOUT: &str = "The names and durations of real runs. No test fails yet: \
    add the resources and expectations that would explain the failures noted below.";

/// Names the tests, and returns those to report, in order, with the scenario's text.
pub(super) fn write(
    logs: &mut Logs,
    profile: Profile,
    tests: &mut [ObservedTest],
) -> (Vec<u32>, String) {
    let mut text =
        format!("format = 1\ntitle = \"Imported runs\"\nabout = \"{ABOUT}\"\n\n[runner]\n");
    let shuffled = is_shuffled(logs);
    text += &runner(logs, profile, shuffled);
    text += "\n[tests]\n";

    let mut order = declared_order(logs);
    let groups: FxHashSet<_> = logs
        .tests
        .keys()
        .flat_map(|name| name.match_indices("::").map(|(end, _)| &name[..end]))
        .collect();
    // One Jest file needs no name to tell it from others.
    let needless =
        if logs.jest_files.count() == 1 && profile == Profile::Jest { "file 1::" } else { "" };
    let only_go_tests =
        profile == Profile::Go && shuffled && logs.tests.keys().any(|name| is_go_test(name));
    let (mut parents, mut left_out) = (String::new(), 0);
    for &index in &order {
        let (test, traits, name) =
            (&mut tests[index as usize], logs.tests[index as usize], logs.name(index));
        test.name = name.strip_prefix(needless).unwrap_or(name).into();
        if !traits.parent && groups.contains(name) {
            test.name += " (the test)";
        }
        let key = test.name.to_toml_key();
        let steps = test.duration.map(|fit| format!("work {fit}")).unwrap_or_default();
        let parallel = traits.parallel && profile == Profile::Go;
        if only_go_tests && !is_go_test(name) {
            left_out += usize::from(!traits.parent);
        } else if traits.parent && groups.contains(name) {
            // Starting a subtest alone takes some tens of microseconds.
            let sets_up = test.duration.is_some_and(|fit| fit.median_seconds >= 0.001);
            if sets_up || parallel {
                let _ = writeln!(parents, "\n[groups.{key}]{}", remark(test));
                parents +=
                    &if sets_up { format!("before_all = \"{steps}\"\n") } else { String::new() };
                parents += if parallel { "parallel = true\n" } else { "" };
            }
        } else {
            let skip = test.runs == 0 && test.skipped > 0;
            let flags = [(parallel, ", parallel = true"), (skip, ", skip = true")];
            let flags: String =
                flags.into_iter().filter_map(|(set, flag)| set.then_some(flag)).collect();
            let _ = match flags.is_empty() {
                true => writeln!(text, "{key} = \"{steps}\"{}", remark(test)),
                false => writeln!(text, "{key} = {{ steps = \"{steps}\"{flags} }}{}", remark(test)),
            };
        }
    }
    if left_out > 0 {
        logs.notes.push(format!(
            "the scenario leaves out {left_out} examples and fuzz seeds, which Go does not shuffle"
        ));
    }
    order.retain(|&test| !logs.tests[test as usize].parent || tests[test as usize].failed_runs > 0);
    (order, text + &parents)
}

fn remark(test: &ObservedTest) -> String {
    match test.failed_executions() {
        0 => String::new(),
        failed => format!("  # failed {failed} of {}", test.executions()),
    }
}

/// The lines of `[runner]`: the keys that the logs show.
fn runner(logs: &Logs, profile: Profile, shuffled: bool) -> String {
    let mut runner = profile.defaults();
    let mut keys = vec![RunnerKey::Profile, RunnerKey::Order];
    runner.order = if shuffled { Order::Shuffle } else { Order::Declared };
    let overlap = logs.overlap.clamp(1, limits::WIDTH);
    if profile == Profile::Nextest {
        runner.processes = overlap;
        keys.push(RunnerKey::Processes);
    } else if profile == Profile::Go {
        runner.threads = overlap;
        keys.push(RunnerKey::Threads);
        let complete = logs.runs.iter().filter(|run| run.complete);
        let passes: FxHashSet<_> =
            complete.filter_map(|run| run.executions.iter().map(|it| it.pass + 1).max()).collect();
        if let [count @ 2..=limits::ITEMS] = Vec::from_iter(passes)[..] {
            runner.count = count;
            keys.push(RunnerKey::Count);
        }
        if logs.process_timeout.is_some_and(|limit| limit <= limits::TIME) {
            runner.process_timeout = logs.process_timeout;
            keys.push(RunnerKey::ProcessTimeout);
        }
    }
    if logs.retries > 0 && profile != Profile::Generic {
        runner.retries = logs.retries.min(limits::RETRIES);
        keys.push(RunnerKey::Retries);
    }
    let line = |key| match runner.spell(key) {
        number if number.parse::<u32>().is_ok() => format!("{key} = {number}\n"),
        text => format!("{key} = \"{text}\"\n"),
    };
    keys.into_iter().map(line).collect()
}

/// Whether a run has a seed, or two serial runs disagree on the order of some tests.
fn is_shuffled(logs: &Logs) -> bool {
    if logs.runs.iter().any(|run| run.seed.is_some()) {
        return true;
    }
    // Go's seed is in its log, and nextest's starts vary with no shuffle.
    if logs.profiles.iter().any(|profile| matches!(profile, Profile::Go | Profile::Nextest)) {
        return false;
    }
    // For each test, the run in which it first appeared, and its place there.
    let mut first = FxHashMap::default();
    let mut serial = logs.runs.iter().filter(|run| run.sequence == Sequence::Executed).enumerate();
    serial.any(|(number, run)| {
        let places: Vec<_> = run
            .executions
            .iter()
            .map(|it| *first.entry(it.test).or_insert((number, it.position)))
            .collect();
        places.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0].1 > pair[1].1)
    })
}

/// Every test, in source order as far as the logs show it. Units stand as they first appeared.
fn declared_order(logs: &Logs) -> Vec<u32> {
    let mut runs: Vec<_> = logs.runs.iter().collect();
    runs.sort_by_cached_key(|run| {
        (!run.complete, std::cmp::Reverse(first_pass(run).len()), run.seed.is_some())
    });
    let mut order = IndexSet::<u32, FxBuildHasher>::default();
    for run in runs {
        if order.len() < logs.tests.len() {
            order.extend(source_order(logs, run));
        }
    }
    order.extend(0..logs.tests.len() as u32);
    let unit = |test: u32| logs.name(test).split_once("::").map_or("", |(unit, _)| unit);
    let units: IndexSet<_, FxBuildHasher> = (0..logs.tests.len() as u32).map(unit).collect();
    let mut order = Vec::from_iter(order);
    order.sort_by_cached_key(|&test| units.get_index_of(unit(test)));
    order
}

fn first_pass(run: &Run) -> Vec<Execution> {
    run.executions.iter().filter(|it| it.pass == 0).copied().collect()
}

/// Undoes Go's shuffle, so that the scenario gives the logged order for the logged seed.
fn source_order(logs: &Logs, run: &Run) -> Vec<u32> {
    let mut executions = first_pass(run);
    if logs.profiles != [Profile::Go] {
        executions.sort_by_key(
            |it| {
                if logs.profiles == [Profile::Nextest] { it.position } else { 0 }
            },
        );
        return executions.iter().map(|it| it.test).collect();
    }
    // A parallel parent starts its subtests long after its own place in the order.
    let mut families = indexmap::IndexMap::<&str, Vec<u32>, FxBuildHasher>::default();
    for execution in executions {
        let name = logs.name(execution.test);
        let top_level = name.match_indices("::").nth(1).map_or(name, |(end, _)| &name[..end]);
        families.entry(top_level).or_default().push(execution.test);
    }
    if let Some(seed) = run.seed.filter(|_| run.complete) {
        families.retain(|name, _| is_go_test(name));
        let mut orders = GoOrders::new();
        let mut placed: Vec<_> =
            orders.of(seed.0 as i64, families.len()).iter().zip(families.into_values()).collect();
        placed.sort_unstable();
        return placed.into_iter().flat_map(|(_, family)| family).collect();
    }
    families.into_values().flatten().collect()
}

fn is_go_test(name: &str) -> bool {
    let own = name.split_once("::").map_or(name, |(_, own)| own);
    !own.starts_with("Example") && !own.starts_with("Fuzz")
}
