//! JUnit XML reports, as runs. `reporters/` has what is particular to each tool.

mod repeats;
mod xml;

pub(super) use xml::{Case, MOST_CASES, Report, Suite};

use super::{
    logs::{Listing, Logs, Run},
    reporters::{self, Lists, Reporter},
};
use std::io::{self, BufRead};

pub(super) fn read(logs: &mut Logs, file: &str, text: impl BufRead) -> io::Result<()> {
    xml::read(text, &mut Recorder { logs, file })
}

struct Recorder<'a> {
    logs: &'a mut Logs,
    file: &'a str,
}

impl xml::Sink for Recorder<'_> {
    fn report(&mut self, mut report: Report) {
        // A tool that merges reports puts the suites of several reporters under one root.
        let mut parts: Vec<(&Reporter, Vec<Suite>)> = Vec::new();
        for suite in std::mem::take(&mut report.suites) {
            let reporter = reporters::of(&report, &suite);
            match parts.iter_mut().find(|(known, _)| std::ptr::eq(*known, reporter)) {
                Some((_, suites)) => suites.push(suite),
                None => parts.push((reporter, vec![suite])),
            }
        }
        for (reporter, suites) in parts {
            report.suites = suites;
            self.drop_what_is_no_test(reporter, &mut report);
            (reporter.correct)(&mut report, self.logs);
            report.suites.drain(..).for_each(|suite| self.record(reporter, suite));
        }
    }

    fn note(&mut self, text: String) {
        self.logs.notes.push(format!("{}: {text}", self.file));
    }

    fn is_full(&mut self, open_cases: usize) -> bool {
        self.logs.has_huge_suite |= open_cases > MOST_CASES;
        self.logs.is_over_limit()
    }
}

impl Recorder<'_> {
    fn drop_what_is_no_test(&mut self, reporter: &Reporter, report: &mut Report) {
        for suite in &mut report.suites {
            suite.cases.retain(|case| {
                let meaning = (reporter.no_test)(case);
                meaning.map(|text| xml::Sink::note(self, text)).is_none()
            });
        }
        report.suites.retain(|suite| !suite.cases.is_empty());
    }

    fn record(&mut self, reporter: &'static Reporter, mut suite: Suite) {
        let listing = match reporter.lists {
            Lists::AsDeclared => Listing::Declared,
            Lists::AsEnded if !times_overlap(&suite) => Listing::Executed,
            Lists::WithStartTimes if suite.cases.iter().all(|case| case.start.is_some()) => {
                suite.cases.sort_by_key(|case| case.start);
                self.logs.overlap = self.logs.overlap.max(most_at_once(&suite.cases));
                Listing::Executed
            }
            _ => Listing::Unknown,
        };
        let tests: Vec<_> =
            suite.cases.iter().map(|case| self.logs.test(&(reporter.name)(case))).collect();
        let executions = repeats::executions(&tests, &suite.cases, reporter.lists_attempts);
        let run = Run { seed: suite.seed, listing, complete: suite.complete, executions };
        self.logs.add(run, reporter);
    }
}

/// Whether the tests together took longer than their suite.
fn times_overlap(suite: &Suite) -> bool {
    let times = suite.cases.iter().filter_map(|case| case.seconds);
    // Each time may have been rounded up by half a millisecond.
    let least: f64 = times.map(|seconds| f64::from(seconds) - 0.0005).sum();
    suite.attributes.seconds().is_some_and(|whole| least > f64::from(whole) * 1.02 + 0.002)
}

/// The most cases in progress at once, by their start times.
fn most_at_once(cases: &[Case]) -> u32 {
    let mut changes = Vec::new();
    for case in cases {
        if let (Some(start), Some(seconds)) = (case.start, case.seconds) {
            // Both are rounded to a millisecond, which must not look like overlap.
            let end = start.saturating_add((f64::from(seconds) * 1e6 - 2000.0) as i64);
            changes.extend([(start, 1), (end.max(start), -1)]);
        }
    }
    changes.sort_unstable();
    let levels = changes.iter().scan(0_i32, |level, (_, change)| {
        *level += change;
        Some(*level)
    });
    levels.max().unwrap_or(0).cast_unsigned()
}
