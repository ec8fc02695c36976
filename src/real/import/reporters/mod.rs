//! What is particular to the reports of each tool, a file each.

mod generic;
mod jest;
mod junit;
mod mocha;
mod nextest;
mod node;
mod playwright;
mod pytest;
mod rspec;
mod vitest;

pub(super) use jest::JestFiles;

use super::{
    Logs,
    junit::{Case, Report, Suite},
    order::{self, Arrangement},
};
use crate::runners::Profile;
use indexmap::IndexMap;

/// A program that writes results, as far as it differs from another.
#[derive(Debug)]
pub(super) struct Reporter {
    pub profile: Profile,
    /// Whether it wrote this suite of a report, by the marks that it leaves.
    pub wrote: fn(&Report, &Suite) -> bool,
    /// What a case means, if it stands for something other than a test.
    pub no_test: fn(&Case) -> Option<String>,
    /// Rewrites what it reports in a way of its own, before the shared rules apply.
    pub correct: fn(&mut Report, &mut Logs),
    /// The identity of a case's test.
    pub name: fn(&Case) -> String,
    pub lists: Lists,
    /// Whether it may give each attempt at a test a case of its own.
    pub lists_attempts: bool,
    /// Puts the tests of all runs in the scenario's order.
    pub arrange: fn(&mut Logs) -> Arrangement,
}

/// The order of the cases in a suite.
#[derive(Clone, Copy, Debug)]
pub(super) enum Lists {
    /// As the tests ended, which is the order of execution if they ran one at a time.
    AsEnded,
    /// As the source declares them, however they ran.
    AsDeclared,
    /// In any order, each with the time at which it began.
    WithStartTimes,
    InAnyOrder,
}

impl Reporter {
    /// What a reporter's file leaves unsaid.
    pub const PLAIN: Self = Self {
        profile: Profile::Generic,
        wrote: |_, _| false,
        no_test: |_| None,
        correct: |_, _| {},
        name: generic::name,
        lists: Lists::InAnyOrder,
        lists_attempts: false,
        arrange: |logs| order::as_listed(logs),
    };
}

pub(super) fn of(report: &Report, suite: &Suite) -> &'static Reporter {
    let known = [
        &pytest::REPORTER,
        &jest::REPORTER,
        &vitest::REPORTER,
        &nextest::REPORTER,
        &rspec::REPORTER,
        &junit::REPORTER,
        &playwright::REPORTER,
        &mocha::REPORTER,
        &node::REPORTER,
    ];
    let writer = known.into_iter().find(|reporter| (reporter.wrote)(report, suite));
    writer.unwrap_or(&generic::REPORTER)
}

/// Makes one run of the suites that have one `key`, for a tool that ran them in one go.
fn join_suites(report: &mut Report, key: impl Fn(&Suite) -> String) {
    let mut joined = IndexMap::<String, Suite>::new();
    for mut suite in report.suites.drain(..) {
        match joined.entry(key(&suite)) {
            indexmap::map::Entry::Vacant(place) => _ = place.insert(suite),
            indexmap::map::Entry::Occupied(mut first) => {
                first.get_mut().cases.append(&mut suite.cases);
            }
        }
    }
    report.suites.extend(joined.into_values());
}

fn cases(report: &mut Report) -> impl Iterator<Item = &mut Case> {
    report.suites.iter_mut().flat_map(|suite| &mut suite.cases)
}

/// The last part of a path. The rest can differ from one machine to the next.
fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
