//! cargo-nextest. A suite is a test binary, and attempts are listed inside a case.

use super::{Lists, Reporter, cases};
use crate::{
    real::import::{
        names::path,
        order::{self, Arrangement},
    },
    runners::Profile,
    scenario::Outcome,
};

pub(super) static REPORTER: Reporter = Reporter {
    profile: Profile::Nextest,
    wrote: |report, _| report.root.get("name") == "nextest-run",
    correct: |report, _| {
        for case in cases(report) {
            if case.has_reason("test timeout") {
                case.outcome = Outcome::TimedOut;
            } else if case.has_reason("test abort") {
                case.outcome = Outcome::Crashed;
            }
        }
        // Among tests that began in the same millisecond, this is their order.
        report.suites.iter_mut().for_each(|it| it.cases.sort_by(|a, b| a.name.cmp(&b.name)));
    },
    name: |case| path([&*case.class.replace("::", "/")].into_iter().chain(case.name.split("::"))),
    lists: Lists::WithStartTimes,
    // It has no shuffle, and starts tests by name unless it is given priorities.
    arrange: |logs| {
        let mut tests = order::as_listed(logs).tests;
        tests.sort_by_cached_key(|&test| logs.name(test).split_once("::"));
        Arrangement::of(tests).with_declared_if_logged(logs)
    },
    ..Reporter::PLAIN
};
