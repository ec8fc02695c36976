//! Any other writer of JUnit XML: Gradle, GoogleTest, CTest, PHPUnit and many more.

use super::{Reporter, cases, file_name};
use crate::real::import::{
    Logs,
    junit::{Case, Report},
    names::path,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) static REPORTER: Reporter = Reporter {
    correct: |report, logs| {
        let seed = report.root.get("random_seed").parse().ok();
        report.suites.iter_mut().for_each(|suite| suite.seed = suite.seed.or(seed));
        tell_namesakes_apart(report, logs);
    },
    lists_attempts: true,
    ..Reporter::PLAIN
};

/// The class and the name. The suites around a case stand in for a class that it lacks.
pub(super) fn name(case: &Case) -> String {
    let around = case.suites.iter().filter(|_| case.class.trim().is_empty()).map(String::as_str);
    path(around.chain(case.class.split('$')).chain([&*case.name]).map(str::trim))
}

/// Where one report has a class's test in suites or files of different names, those are part of
/// its identity. Elsewhere they are not, since a suite is often named after its shard or its job.
pub(super) fn tell_namesakes_apart(report: &mut Report, _: &mut Logs) {
    let mut first = FxHashMap::default();
    let (mut by_suite, mut by_file) = (FxHashSet::default(), FxHashSet::default());
    for case in report.suites.iter().flat_map(|suite| &suite.cases) {
        let first = *first.entry((&case.class, &case.name)).or_insert(case);
        if first.suites != case.suites {
            if !by_suite.contains(&case.class) {
                by_suite.insert(case.class.clone());
            }
        } else if file_name(&first.file) != file_name(&case.file) {
            by_file.insert(case.class.clone());
        }
    }
    for case in cases(report) {
        let (in_suite, in_file) = (by_suite.contains(&case.class), by_file.contains(&case.class));
        if in_suite || in_file {
            let has_class = !case.class.trim().is_empty();
            let file = Some(file_name(&case.file)).filter(|_| in_file);
            let suites = case.suites.iter().map(String::as_str).filter(|_| in_suite || !has_class);
            let levels = file.into_iter().chain(suites.filter(|&suite| suite != case.class));
            case.suites = levels.chain(case.class.split('$')).map(String::from).collect();
            case.class.clear();
        }
    }
}
