//! What the readers record, whatever the format.

use super::{
    Import, ImportError, MOST_NAME_BYTES, MOST_TESTS, go, junit,
    project::Project,
    reporters::{JestFiles, Reporter},
};
use crate::{
    scenario::{Nanos, Outcome, limits},
    sim::Seed,
};
use encoding_rs_io::DecodeReaderBytesBuilder;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::io::{self, BufRead, BufReader, Read};

/// Result files, read one after another. Only names and outcomes are kept, never output.
#[derive(Debug, Default)]
pub struct Logs {
    /// By full name, in order of first appearance.
    pub(super) tests: IndexMap<Box<str>, Traits, FxBuildHasher>,
    name_bytes: usize,
    pub(super) runs: Vec<Run>,
    /// The writers of the files, one for each profile.
    pub(super) reporters: Vec<&'static Reporter>,
    pub(super) project: Project,
    /// Whether some test has a name by which its tool would not find it.
    pub(super) has_inexact_names: bool,
    pub(super) has_huge_suite: bool,
    /// The Go packages of which a process has ended.
    pub(super) go_packages: FxHashSet<String>,
    pub(super) jest_files: JestFiles,
    /// The most tests seen in progress at once.
    pub(super) overlap: u32,
    pub(super) process_timeout: Option<Nanos>,
    pub(super) notes: Vec<String>,
}

/// What is known of a test apart from its results.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Traits {
    /// It called `t.Parallel()`.
    pub parallel: bool,
    /// It has subtests, so its executions hold only the time and the failures that are its own.
    pub parent: bool,
    /// Only the sources name it.
    pub unlogged: bool,
}

/// One process of Go's, or one suite of a report.
#[derive(Debug, Default)]
pub(super) struct Run {
    pub seed: Option<Seed>,
    pub listing: Listing,
    /// Whether every test of the process was started.
    pub complete: bool,
    /// In the order of the file; for Go, of the `run` events.
    pub executions: Vec<Execution>,
}

impl Run {
    /// Each test's first execution, as the file lists them.
    pub fn first_pass(&self) -> impl Iterator<Item = &Execution> {
        self.executions.iter().filter(|it| it.pass == 0)
    }

    /// Those of them that had a result, in the order in which their bodies began.
    pub fn ran(&self) -> Vec<&Execution> {
        let mut ran: Vec<_> =
            self.first_pass().filter(|it| it.outcome != Outcome::NotRun).collect();
        ran.sort_by_key(|it| it.position);
        ran
    }

    /// Whether it lists its tests by rising `places`.
    pub fn follows(&self, places: &[u32]) -> bool {
        self.first_pass().is_sorted_by_key(|it| places[it.test as usize])
    }

    /// Lowest for the run that shows most of the source order.
    pub fn rank(&self) -> impl Ord + use<> {
        (!self.complete, std::cmp::Reverse(self.first_pass().count()), self.seed.is_some())
    }
}

/// What the order of a run's executions is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Listing {
    /// That in which they were started. [`Execution::position`] is that of their bodies.
    Executed,
    /// That of the source.
    Declared,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Execution {
    /// An index into [`Logs::tests`].
    pub test: u32,
    /// How many executions of its test the run had before, as with Go's `-count`.
    pub pass: u32,
    /// Rises with the moment at which its body began.
    pub position: u32,
    pub outcome: Outcome,
    /// The attempts after the first.
    pub retries: u16,
    /// It did not run because it asked not to.
    pub skipped: bool,
    pub seconds: Option<f32>,
}

#[derive(Clone, Copy)]
enum Format {
    Go,
    Junit,
}

impl Logs {
    /// Adds a `go test -json` log or a JUnit XML report. `file` names it in messages.
    pub fn read(&mut self, file: &str, bytes: impl Read) -> Result<(), ImportError> {
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build(bytes);
        let known = self
            .read_text(file, BufReader::with_capacity(1 << 16, decoded))
            .map_err(|cause| ImportError::Unreadable { file: file.into(), cause })?;
        if !known {
            Err(ImportError::UnknownFormat(file.into()))
        } else if self.has_huge_suite {
            Err(ImportError::TooManyCases(file.into()))
        } else if self.is_over_limit() {
            Err(ImportError::TooManyTests(file.into()))
        } else {
            Ok(())
        }
    }

    /// Sums up everything that was read.
    pub fn finish(self) -> Result<Import, ImportError> {
        if self.tests.is_empty() {
            return Err(ImportError::NoTests(self.notes));
        }
        let import = Import::new(self);
        // The margin is for the line that seals the file.
        if import.scenario.len() as u64 + 1024 > limits::FILE_BYTES {
            return Err(ImportError::ScenarioTooLarge);
        }
        Ok(import)
    }

    /// Looks for the first line that shows the format, since a build's output may precede it.
    fn read_text(&mut self, file: &str, mut text: impl BufRead) -> io::Result<bool> {
        let mut foreign = ForeignLines::default();
        let mut line = Vec::new();
        let mut number = 1;
        loop {
            line.clear();
            // A report can be one line of any length.
            if (&mut text).take(1 << 16).read_until(b'\n', &mut line)? == 0 {
                // A job that died at once leaves an empty log, which should not spoil the others.
                let empty = number == 1 && foreign.count == 0;
                if empty {
                    self.notes.push(format!("{file} is empty"));
                }
                return Ok(empty);
            }
            let Some(format) = format_of(&String::from_utf8_lossy(&line)) else {
                if !line.trim_ascii().starts_with(b"<") {
                    foreign.add(number, &line);
                }
                number += u64::from(line.ends_with(b"\n"));
                continue;
            };
            let text = line.as_slice().chain(text);
            match format {
                Format::Go => go::read(self, file, text, number, &mut foreign)?,
                Format::Junit => junit::read(self, file, text)?,
            }
            self.notes.extend(foreign.note(file));
            return Ok(true);
        }
    }

    pub(super) fn is_over_limit(&self) -> bool {
        self.tests.len() > MOST_TESTS || self.name_bytes > MOST_NAME_BYTES || self.has_huge_suite
    }

    /// The index of the test of this name, which is added if it is new.
    pub(super) fn test(&mut self, name: &str) -> u32 {
        let known = self.tests.get_index_of(name);
        known.unwrap_or_else(|| {
            self.name_bytes += name.len();
            self.tests.insert_full(name.into(), Traits::default()).0
        }) as u32
    }

    pub(super) fn name(&self, test: u32) -> &str {
        self.tests.get_index(test as usize).map_or("", |(name, _)| name)
    }

    /// Gives a test another name, unless that is taken.
    pub(super) fn rename(&mut self, test: usize, name: &str) {
        let _ = self.tests.replace_index(test, name.into());
    }

    pub(super) fn add(&mut self, mut run: Run, reporter: &'static Reporter) {
        run.executions.shrink_to_fit();
        self.runs.push(run);
        if self.reporters.iter().all(|known| known.profile != reporter.profile) {
            self.reporters.push(reporter);
        }
    }

    /// The runs whose order of execution is known.
    pub(super) fn executed(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.listing == Listing::Executed)
    }

    /// The first name that a run lists for more than one pass.
    pub(super) fn repeated_name(&self) -> Option<&str> {
        let mut executions = self.runs.iter().flat_map(|run| &run.executions);
        executions.find(|it| it.pass > 0).map(|it| self.name(it.test))
    }
}

fn format_of(line: &str) -> Option<Format> {
    [("\"Action\"", Format::Go), ("<testsuite", Format::Junit)]
        .into_iter()
        .filter_map(|(mark, format)| Some((line.find(mark)?, format)))
        .min_by_key(|&(place, _)| place)
        .map(|(_, format)| format)
}

/// The lines of a file that hold something other than results.
#[derive(Default)]
pub(super) struct ForeignLines {
    count: u64,
    first: Option<(u64, String)>,
}

impl ForeignLines {
    pub fn add(&mut self, number: u64, line: &[u8]) {
        let line = line.trim_ascii();
        if !line.is_empty() {
            self.count += 1;
            let start = &line[..line.len().min(60)];
            self.first.get_or_insert_with(|| (number, String::from_utf8_lossy(start).into()));
        }
    }

    fn note(self, file: &str) -> Option<String> {
        let (number, start) = self.first?;
        Some(match self.count {
            1 => format!("{file}: passed over other output on line {number}: {start:?}"),
            count => format!(
                "{file}: passed over other output on {count} lines, first on line {number}: {start:?}"
            ),
        })
    }
}
