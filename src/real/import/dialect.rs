//! How each runner's JUnit XML names its tests and reports their outcomes.

use super::logs::path;
use crate::{runners::Profile, scenario::Outcome};
use rustc_hash::{FxHashMap, FxHashSet};

/// The runner that wrote a `testsuites` or `testsuite` element, by the marks that it leaves.
pub(super) fn runner(name: &str, attributes: &str) -> Profile {
    match name {
        "pytest" | "pytest tests" => Profile::Pytest,
        "jest tests" => Profile::Jest,
        "vitest tests" => Profile::Vitest,
        "nextest-run" => Profile::Nextest,
        "rspec" => Profile::Rspec,
        "JUnit Jupiter" => Profile::Junit,
        _ if attributes.contains("surefire") => Profile::Junit,
        _ => Profile::Generic,
    }
}

/// A `testcase` element.
#[derive(Debug)]
pub(super) struct Case {
    pub class: String,
    pub name: String,
    pub file: String,
    pub seconds: Option<f32>,
    /// In microseconds.
    pub start: Option<i64>,
    pub outcome: Outcome,
    pub retries: u32,
}

impl Case {
    /// Takes in an element inside the case, with its `type`.
    pub fn learn(&mut self, child: &str, kind: &str) {
        match child {
            "failure" | "error" => {
                let outcome = match kind {
                    "test timeout" => Outcome::TimedOut,
                    "test abort" => Outcome::Crashed,
                    _ => Outcome::Failed,
                };
                self.outcome = self.outcome.max(outcome);
            }
            "flakyFailure" | "flakyError" => {
                self.retries += 1;
                self.outcome = self.outcome.max(Outcome::PassedOnRetry);
            }
            "rerunFailure" | "rerunError" => self.retries += 1,
            // An expected failure ran, and did not fail the suite.
            "skipped" if kind != "pytest.xfail" && self.outcome == Outcome::Passed => {
                self.outcome = Outcome::NotRun;
            }
            _ => {}
        }
    }

    /// pytest reports a module that it cannot import as a failed case with no class.
    pub fn is_collection_error(&self, profile: Profile) -> bool {
        profile == Profile::Pytest && self.class.is_empty() && self.outcome.is_failure()
    }

    /// Its name in a scenario.
    pub fn full_name(&self, profile: Profile, suite: &str) -> String {
        let name = self.name.as_str();
        let class = if self.class.is_empty() { suite } else { &self.class };
        match profile {
            Profile::Pytest => node_id(&self.class, name),
            // Describes and title are joined by spaces, and cannot be told apart again.
            Profile::Jest | Profile::Rspec if !self.file.is_empty() => {
                path([self.file.trim_start_matches("./"), name])
            }
            Profile::Vitest => path([class].into_iter().chain(name.split(" > "))),
            Profile::Nextest => {
                let binary = class.replace("::", "/");
                path([&*binary].into_iter().chain(name.split("::")))
            }
            _ => path(class.split('$').chain([name])),
        }
    }
}

/// `tests.test_shop.TestCart` and `test_total` make `tests/test_shop.py::TestCart::test_total`.
fn node_id(class: &str, name: &str) -> String {
    if class.is_empty() {
        return path([name]);
    }
    let parts: Vec<&str> = class.split('.').collect();
    // Modules are not capitalised, and classes are.
    let module = parts.iter().rposition(|part| !part.starts_with(char::is_uppercase));
    let (module, classes) = parts.split_at(module.unwrap_or(0) + 1);
    let file = module.join("/") + ".py";
    path([&*file].into_iter().chain(classes.iter().copied()).chain([name]))
}

/// Tells Jest's test files apart. By default its reports omit their paths, and a suite's name
/// changes with the shuffle, so a file is known by the tests that it holds.
#[derive(Debug, Default)]
pub(super) struct JestFiles {
    /// The files that hold a test of each name.
    holders: FxHashMap<String, Vec<u32>>,
    count: u32,
    /// The files that the current report has already listed.
    listed: FxHashSet<u32>,
}

impl JestFiles {
    /// The name of the known file that holds most of these cases, or else of a new one.
    pub fn identify(&mut self, cases: &[Case]) -> String {
        let mut votes = FxHashMap::<u32, usize>::default();
        let holders = cases.iter().filter_map(|case| self.holders.get(&case.name));
        for &file in holders.flatten().filter(|file| !self.listed.contains(file)) {
            *votes.entry(file).or_default() += 1;
        }
        let best = votes.into_iter().max_by_key(|&(file, votes)| (votes, std::cmp::Reverse(file)));
        let file = match best {
            Some((file, votes)) if votes * 2 > cases.len() => file,
            _ => {
                self.count += 1;
                self.count
            }
        };
        for case in cases {
            let holders = self.holders.entry(case.name.clone()).or_default();
            // A name that many files share tells none of them apart.
            if holders.len() < 64 && !holders.contains(&file) {
                holders.push(file);
            }
        }
        self.listed.insert(file);
        format!("file {file}")
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn end_report(&mut self) {
        self.listed.clear();
    }
}
