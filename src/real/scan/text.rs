//! A scan's findings as text, with the tests that share their causes together.

use super::{Doubt, Role, ScanReport, ScannedTest};
use crate::{
    real::hunt::{
        Cut, Evidence,
        text::{leaks, reproduction, state},
    },
    render::{
        Output,
        format::{self, inert, plural},
        text::{BAD, BOLD, DIM, say},
    },
};
use indexmap::IndexMap;

/// The most causes that are listed for one group of tests.
const MOST_CAUSES: usize = 6;

impl Output for ScanReport {
    fn styled(&self) -> String {
        let mut out = String::new();
        match &self.cut_short {
            Some(Cut::Budget) => say!(out, "The time is up; --time raises it. So far:\n"),
            Some(Cut::Interrupted) => say!(out, "Interrupted. So far:\n"),
            Some(Cut::Broken(reason)) => {
                say!(out, "{BAD}Stopped{BAD:#}: {}\nSo far:\n", format::inert_lines(reason))
            }
            None => {}
        }
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for test in self.findings() {
            groups.entry((test.role, &test.causes)).or_default().push(test);
        }
        groups.sort_by_cached_key(|(role, causes), _| {
            (*role, causes.first().map_or(usize::MAX, Vec::len))
        });
        groups.values().for_each(|tests| group(&mut out, tests, self.reset.as_deref()));
        unsettled(&mut out, self);
        summary(&mut out, self);
        out
    }
}

/// Tests with one role and the same causes.
fn group(out: &mut String, tests: &[&ScannedTest], reset: Option<&str>) {
    let first = tests[0];
    let verb = match (first.role, tests.len()) {
        (Role::Hangs, 1) => "hangs",
        (Role::Hangs, _) => "hang",
        (_, 1) => "fails",
        _ => "fail",
    };
    let when = match (first.role, first.by_import) {
        (Role::Flaky, _) => "at times, even alone",
        (Role::Broken, _) => "in every order tried",
        (Role::Hangs, _) if first.causes.is_empty() => "in some runs, with no cause known",
        _ if first.causes.is_empty() => "in some orders, with no cause known",
        (_, true) if first.needs_causes => "without the import of",
        (_, true) => "after the import of",
        _ if first.needs_causes => "unless run after",
        _ => "after",
    };
    say!(out, "{BOLD}{} {verb} {when}:{BOLD:#}", plural(tests.len() as u64, "test"));
    for (index, cause) in first.causes.iter().take(MOST_CAUSES).enumerate() {
        let or = if index == 0 { "" } else { "or " };
        say!(out, "  {or}{BAD}{}{BAD:#}", inert(&cause.join(", then ")));
    }
    if first.causes.len() > MOST_CAUSES {
        say!(out, "  or {} more, which --json lists", first.causes.len() - MOST_CAUSES);
    }
    let indent = if first.causes.is_empty() { "  " } else { "    " };
    if !first.causes.is_empty() {
        say!(out, "  Affected:");
    }
    let undone = |test: &ScannedTest| {
        format!("The effect is undone by {}.", format::list(test.cleaners.iter().cloned(), "or"))
    };
    let share_cleaners = tests.iter().all(|test| test.cleaners == first.cleaners);
    for test in tests {
        let detail = match (test.role, test.hang_seconds) {
            (role, Some(seconds)) => {
                let once = if role == Role::Hangs { "" } else { "also hung once; " };
                format!(" ({once}stopped after {})", format::seconds(seconds.floor().max(1.0)))
            }
            (Role::Flaky | Role::Broken, _) => format!(" ({})", share(test.results)),
            _ => String::new(),
        };
        say!(out, "{indent}{}{detail}", inert(&test.name));
        if test.other_failures > 0 && test.also_fails.is_none() {
            let runs = plural(test.other_failures as u64, "run");
            say!(
                out,
                "{indent}  It also failed in {runs} without hanging, which is not explained:"
            );
        }
        if let Some(message) = test.message.as_ref().filter(|_| test.also_fails.is_none()) {
            say!(out, "{indent}  {DIM}{}{DIM:#}", inert(message));
        }
        if !share_cleaners && !test.cleaners.is_empty() {
            say!(out, "{indent}  {}", undone(test));
        }
    }
    if share_cleaners && !first.cleaners.is_empty() {
        say!(out, "  {}", undone(first));
    }
    first.failing_culprits.iter().for_each(|name| say!(out, "  {}", leaks(name)));
    first.state.iter().for_each(|it| say!(out, "  {}", state(it)));
    if let Some(command) = tests.iter().find_map(|test| test.reproduce.as_ref()) {
        say!(out, "  To see it:");
        *out += &reproduction(command, reset, "    ");
    } else if !first.causes.is_empty() {
        say!(out, "  The runner's own command did not show this. It may never take that order.");
    }
    say!(out);
}

fn share(Evidence { failed, runs }: Evidence) -> String {
    format!("{failed} of {}", plural(runs, "run"))
}

fn unsettled(out: &mut String, report: &ScanReport) {
    for (reason, heading) in [
        (
            Doubt::OutlivesProcess,
            "Changed for good during the scan, so some state outlives the process; see --reset",
        ),
        (Doubt::NoCauseFound, "Failed, and no cause was found; `flakesim hunt` looks for longer"),
        (Doubt::NotReached, "Failed, and not yet explained"),
    ] {
        let tests: Vec<_> = report.unsettled.iter().filter(|test| test.reason == reason).collect();
        if !tests.is_empty() {
            say!(out, "{BOLD}{heading}:{BOLD:#}");
            tests.iter().for_each(|it| say!(out, "  {} ({})", inert(&it.name), share(it.results)));
            say!(out);
        }
    }
}

fn summary(out: &mut String, report: &ScanReport) {
    if report.tests.is_empty() && report.unsettled.is_empty() && report.runs > 0 {
        say!(out, "No test failed.");
    }
    let (tests, runs) = (plural(report.suite_size as u64, "test"), plural(report.runs, "run"));
    say!(out, "Scanned {tests} in {runs} and {}.", format::seconds(report.seconds));
    if report.without_result > 0 {
        say!(out, "{} never ran, or skipped.", plural(report.without_result as u64, "test"));
    }
    match report.quiet_shuffles {
        0 => say!(out, "More tests, causes and cleaners may be left to find."),
        quiet => say!(
            out,
            "The last {} showed nothing new; a rarer dependency may remain.",
            plural(quiet, "shuffle")
        ),
    }
    let unexplained = report.replayed.runs - report.replayed.right;
    if unexplained > 0 && report.unsettled.is_empty() {
        say!(out, "These findings do not account for {}.", plural(unexplained, "run"));
    }
    if let Some(path) = &report.saved_as {
        let replayed = report.replayed;
        let aside = match replayed.tests_left_aside {
            0 => String::new(),
            tests => format!(", apart from {} with chance failures", plural(tests as u64, "test")),
        };
        let (right, runs) = (format::count(replayed.right), plural(replayed.runs, "real run"));
        say!(out, "Wrote {}, which gets {right} of the {runs} right{aside}.", inert(path));
        say!(out, "Next: {}", format::command(["flakesim", "diagnose", path]));
    }
}
