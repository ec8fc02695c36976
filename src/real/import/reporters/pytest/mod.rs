//! `pytest --junitxml`, with pytest-rerunfailures, pytest-xdist and pytest-randomly.

mod order;
mod sources;

use super::{Lists, Reporter};
use crate::{
    real::import::{
        Logs,
        junit::{Case, Report, Suite},
        names::path,
        project::Project,
    },
    runners::Profile,
    scenario::Outcome,
};
use rustc_hash::FxHashMap;

pub(super) static REPORTER: Reporter = Reporter {
    profile: Profile::Pytest,
    wrote: |report, suite| {
        report.root.get("name") == "pytest tests" || suite.attributes.get("name") == "pytest"
    },
    no_test,
    correct,
    name: |case| path([&*case.file].into_iter().chain(case.class.split('.')).chain([&*case.name])),
    lists: Lists::AsEnded,
    lists_attempts: true,
    arrange: order::arrange,
};

fn no_test(case: &Case) -> Option<String> {
    match (&*case.class, &*case.name) {
        ("", "") => Some("the run was interrupted".into()),
        ("pytest", "internal") => Some("pytest stopped with an internal error".into()),
        ("", module) if case.outcome.is_failure() => {
            Some(format!("{module} could not be collected, so none of its tests ran"))
        }
        ("", module) if case.outcome == Outcome::NotRun => {
            Some(format!("{module} was skipped as a whole"))
        }
        _ => None,
    }
}

/// Leaves each case with its file in `file` and only its classes in `class`.
fn correct(report: &mut Report, logs: &mut Logs) {
    let mut places = FxHashMap::default();
    for suite in &mut report.suites {
        settle_outcomes(suite);
        for case in &mut suite.cases {
            if !places.contains_key(&case.class) {
                places.insert(case.class.clone(), Place::of(case, &logs.project));
            }
            let place = &places[&case.class];
            logs.has_inexact_names |= !place.is_sure || !is_function(&case.name);
            case.file.clone_from(&place.file);
            case.class.clone_from(&place.classes);
        }
    }
}

fn settle_outcomes(suite: &mut Suite) {
    let cases = &mut suite.cases;
    // A retried attempt is a case that looks like a pass, and `tests` does not count it.
    let counts_all = suite.attributes.get("tests").parse() == Ok(cases.len())
        && suite.attributes.get("errors") == "0";
    let (mut retried, mut teardowns) = (Vec::new(), vec![false; cases.len()]);
    let mut latest = FxHashMap::default();
    for (index, case) in cases.iter().enumerate() {
        let earlier = latest.entry((&case.class, &case.name)).or_insert(index);
        let in_teardown =
            case.reasons.iter().any(|(_, text)| text.starts_with("failed on teardown"));
        if *earlier == index {
            continue;
        } else if in_teardown && cases[*earlier].outcome.is_failure() {
            // A failed test is listed again when its teardown fails too.
            teardowns[index] = true;
            continue;
        } else if !counts_all && cases[*earlier].outcome == Outcome::Passed {
            retried.push(*earlier);
        }
        *earlier = index;
    }
    retried.into_iter().for_each(|index| cases[index].outcome = Outcome::Failed);
    let mut teardowns = teardowns.into_iter();
    cases.retain(|_| teardowns.next() == Some(false));
    for case in cases {
        // An expected failure ran, and did not fail the suite.
        if case.outcome == Outcome::NotRun && case.has_reason("pytest.xfail") {
            case.outcome = Outcome::Passed;
        }
    }
}

/// Whether a name is a function's, with any parameters, and not that of a doctest or a plug-in's item.
fn is_function(name: &str) -> bool {
    let (function, parameters) = name.split_once('[').unwrap_or((name, "]"));
    function.chars().all(unicode_ident::is_xid_continue) && parameters.ends_with(']')
}

/// What a `classname` stands for: `tests.test_shop.TestCart` is `TestCart` in `tests/test_shop.py`.
struct Place {
    file: String,
    classes: String,
    /// Whether the file exists, or is named as test files are.
    is_sure: bool,
}

impl Place {
    fn of(case: &Case, project: &Project) -> Self {
        if case.class.is_empty() {
            return Self { file: String::new(), classes: String::new(), is_sure: false };
        }
        let parts: Vec<&str> = case.class.split('.').collect();
        let file = |length: usize| parts[..length].join("/") + ".py";
        // Modules are seldom capitalised, and classes nearly always are.
        let module = parts.iter().rposition(|part| !part.starts_with(char::is_uppercase));
        let likely = module.unwrap_or(0) + 1;
        let lengths = [likely].into_iter().chain((1..=parts.len().min(32)).rev());
        let found = lengths.into_iter().find(|&length| project.root_of(&file(length)).is_some());
        let length = found.unwrap_or(likely);
        let is_named_so = |part: &&str| part.starts_with("test_") || part.ends_with("_test");
        let is_sure = found.is_some() || parts.iter().position(is_named_so) == Some(length - 1);
        Self { file: file(length), classes: parts[length..].join("."), is_sure }
    }
}
