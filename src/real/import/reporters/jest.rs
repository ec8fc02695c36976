//! jest-junit. A suite is a file. Describes and title are one name, and cannot be told apart again.

use super::{Lists, Reporter, join_suites};
use crate::{
    real::import::{Logs, junit::Case, names::path, order},
    runners::Profile,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) static REPORTER: Reporter = Reporter {
    profile: Profile::Jest,
    wrote: |report, _| report.root.get("name") == "jest tests",
    no_test: |case| {
        (case.class == "Test suite failed to run")
            .then(|| format!("{} failed outside any test", case.name))
    },
    correct: |report, logs| {
        for suite in report.suites.iter_mut().filter(|suite| suite.cases[0].file.is_empty()) {
            let file = logs.jest_files.identify(&suite.cases);
            suite.cases.iter_mut().for_each(|case| case.file.clone_from(&file));
        }
        logs.jest_files.listed.clear();
        // Several projects can run one file, and the report does not name them.
        join_suites(report, |suite| suite.cases[0].file.clone());
    },
    name: |case| path([case.file.trim_start_matches("./"), case.name.trim()]),
    lists: Lists::AsEnded,
    arrange: |logs| {
        match logs.jest_files.count {
            0 => {}
            1 => unname_the_only_file(logs),
            _ => logs.has_inexact_names = true,
        }
        order::as_listed(logs)
    },
    ..Reporter::PLAIN
};

fn unname_the_only_file(logs: &mut Logs) {
    for index in 0..logs.tests.len() {
        if let Some(name) = logs.name(index as u32).strip_prefix("file 1::").map(String::from) {
            logs.rename(index, &name);
        }
    }
}

/// Tells Jest's test files apart. By default its reports omit their paths, and a suite's name
/// changes with the shuffle, so a file is known by the tests that it holds.
#[derive(Debug, Default)]
pub(in crate::real::import) struct JestFiles {
    /// The files that hold a test of each name.
    holders: FxHashMap<String, Vec<u32>>,
    count: u32,
    /// The files that the current report has already listed.
    listed: FxHashSet<u32>,
}

impl JestFiles {
    /// The name of the known file that holds most of these cases, or else of a new one.
    fn identify(&mut self, cases: &[Case]) -> String {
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
}
