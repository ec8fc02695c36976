//! What pytest-randomly's shuffle depends on, and only the test files show: which folders are
//! packages, and on which side of a class a function stands.

use crate::real::import::{
    Logs,
    names::{groups, levels, unit},
    order::Arrangement,
    project::source,
};
use rustc_hash::FxHashMap;
use std::{collections::BTreeSet, path::Path};

/// Adds both to the arrangement. Returns whether every file was found.
pub(super) fn apply(logs: &Logs, arrangement: &mut Arrangement) -> bool {
    let (mut packages, mut all_found) = (BTreeSet::new(), true);
    let file_of = |test: u32| unit(logs.name(test));
    for tests in arrangement.tests.chunk_by_mut(|&a, &b| file_of(a) == file_of(b)) {
        let file = file_of(tests[0]);
        let Some(root) = logs.project.root_of(file) else {
            all_found = false;
            continue;
        };
        let folders = file.rmatch_indices('/').map(|(end, _)| &file[..end]);
        packages.extend(folders.take_while(|folder| is_package(&root.join(folder))));
        if let Some(text) = source(&root.join(file)) {
            sort_around_classes(logs, tests, &definitions(&text));
        }
    }
    arrangement.packages = packages.into_iter().map(String::from).collect();
    all_found
}

fn is_package(folder: &Path) -> bool {
    folder.join("__init__.py").is_file()
}

/// Sorts a file's stretches of tests with one class as the source does. Within a stretch, the
/// logged order is the better guide: unittest sorts its methods, and parameters have no line.
fn sort_around_classes(logs: &Logs, tests: &mut [u32], lines: &FxHashMap<Vec<&str>, usize>) {
    let line = |test: u32| {
        let levels = levels(logs.name(test)).skip(1);
        let path: Vec<_> = levels.map(|it| it.split_once('[').map_or(it, |(own, _)| own)).collect();
        // An inherited method stands at the start of its class.
        (1..=path.len()).rev().find_map(|length| lines.get(&path[..length]).copied())
    };
    let Some(mut by_line) =
        tests.iter().map(|&test| Some((line(test)?, test))).collect::<Option<Vec<_>>>()
    else {
        return;
    };
    by_line.sort_unstable();
    let class = |test: u32| groups(logs.name(test)).next_back();
    let mut stretch_of = FxHashMap::default();
    for (number, stretch) in by_line.chunk_by(|a, b| class(a.1) == class(b.1)).enumerate() {
        stretch_of.extend(stretch.iter().map(|&(_, test)| (test, number)));
    }
    tests.sort_by_key(|test| stretch_of[test]);
}

/// The line of each function and class, by its name and those of the classes around it.
fn definitions(text: &str) -> FxHashMap<Vec<&str>, usize> {
    let mut lines = FxHashMap::default();
    let mut around: Vec<(usize, &str)> = Vec::new();
    for (number, line) in text.lines().enumerate() {
        let code = line.trim_start();
        let heads = ["def ", "async def ", "class "];
        let Some(rest) = heads.iter().find_map(|head| code.strip_prefix(head)) else {
            continue;
        };
        let name = rest.split(['(', ':', '[']).next().unwrap_or(rest).trim();
        let indent = line.len() - code.len();
        around.retain(|&(outer, _)| outer < indent);
        around.push((indent, name));
        lines.entry(around.iter().map(|&(_, name)| name).collect()).or_insert(number);
    }
    lines
}
