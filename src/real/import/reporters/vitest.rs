//! Vitest. A suite is a file, with its tests in source order.

use super::{Lists, Reporter, join_suites};
use crate::{
    real::import::{names::path, order},
    runners::Profile,
};

pub(super) static REPORTER: Reporter = Reporter {
    profile: Profile::Vitest,
    wrote: |report, _| report.root.get("name") == "vitest tests",
    no_test: |case| {
        if case.class == "vitest unhandled errors" {
            return Some(format!("the run failed outside any test: {}", case.name));
        }
        (case.name == case.class && case.outcome.is_failure())
            .then(|| format!("{} failed outside any test", case.name))
    },
    // Several projects can run one file, and the report does not name them.
    correct: |report, _| join_suites(report, |suite| suite.attributes.get("name").into()),
    name: |case| path([&*case.class].into_iter().chain(case.name.split(" > "))),
    lists: Lists::AsDeclared,
    // Its shuffle depends on the describes, and ` > ` may as well be a part of a title.
    arrange: |logs| order::as_listed(logs).with_declared_if_logged(logs),
    ..Reporter::PLAIN
};
