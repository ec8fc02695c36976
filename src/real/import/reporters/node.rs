//! `node --test`. A `describe` is a suite, `classname` tells nothing, and files are not kept apart.

use super::{Reporter, cases, file_name, join_suites};
use crate::{real::import::names::path, scenario::Outcome};

pub(super) static REPORTER: Reporter = Reporter {
    wrote: |report, suite| {
        report.comment.starts_with("duration_ms ")
            || suite.cases.iter().all(|it| it.class == "test")
                && report.root.values().next().is_none()
                && suite.attributes.find("disabled").is_some()
    },
    correct: |report, _| {
        // A `todo` test may fail without failing the run.
        for case in cases(report).filter(|case| case.has_reason("todo")) {
            case.outcome = Outcome::NotRun;
        }
        for case in cases(report).filter(|case| case.has_reason("testTimeoutFailure")) {
            case.outcome = Outcome::TimedOut;
        }
        join_suites(report, |_| String::new());
    },
    name: |case| {
        let suites = case.suites.iter().map(String::as_str);
        path([file_name(&case.file)].into_iter().chain(suites).chain([&*case.name]))
    },
    ..Reporter::PLAIN
};
