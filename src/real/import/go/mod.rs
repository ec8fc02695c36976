//! The event stream of `go test -json`.

mod order;
mod process;
mod sources;

use super::{
    logs::{ForeignLines, Logs, Run},
    reporters::Reporter,
};
use crate::runners::Profile;
use indexmap::IndexMap;
use process::Process;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::{
    borrow::Cow,
    io::{self, BufRead, Read},
};

static REPORTER: Reporter =
    Reporter { profile: Profile::Go, arrange: order::arrange, ..Reporter::PLAIN };

/// The unit for a log of `go tool test2json`, which names no package.
const UNNAMED_PACKAGE: &str = "package";

/// Go cuts output into events of a few kilobytes, so a longer line is someone else's.
const LONGEST_LINE: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event<'a> {
    action: Action,
    #[serde(borrow, default)]
    time: Cow<'a, str>,
    #[serde(borrow, default)]
    package: Cow<'a, str>,
    #[serde(borrow, default)]
    test: Cow<'a, str>,
    #[serde(borrow, default)]
    output: Cow<'a, str>,
    /// What a build event is about, and the one of those that a package failed for.
    #[serde(borrow, default)]
    import_path: Cow<'a, str>,
    #[serde(borrow, default)]
    failed_build: Cow<'a, str>,
    /// Of any type, so that a mangled time does not cost the result.
    #[serde(default)]
    elapsed: serde_json::Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Action {
    Start,
    Run,
    Pause,
    Cont,
    Pass,
    Fail,
    Skip,
    Output,
    BuildOutput,
    #[serde(other)]
    Other,
}

/// Reads a log whose first line has the given number.
pub(super) fn read(
    logs: &mut Logs,
    file: &str,
    mut text: impl BufRead,
    mut number: u64,
    foreign: &mut ForeignLines,
) -> io::Result<()> {
    let mut reader =
        Reader { logs, file, open: IndexMap::new(), build_errors: FxHashMap::default() };
    let mut bytes = Vec::new();
    while !reader.logs.is_over_limit()
        && (&mut text).take(LONGEST_LINE).read_until(b'\n', &mut bytes)? > 0
    {
        let line = String::from_utf8_lossy(&bytes);
        if let Ok(event) = serde_json::from_str(&line) {
            reader.on(&event);
        } else {
            let rescued = embedded_events(&line).map(|event| reader.on(&event)).count();
            if rescued == 0 && line.starts_with('{') && text.fill_buf()?.is_empty() {
                let note = format!("{file}: line {number}, the last, is cut short");
                reader.logs.notes.push(note);
            } else {
                foreign.add(number, &bytes);
            }
        }
        number += u64::from(bytes.ends_with(b"\n"));
        bytes.clear();
    }
    if reader.open.is_empty() && reader.logs.go_packages.is_empty() {
        let note = format!("{file}: no line holds a whole event; `jq -c` undoes pretty-printing");
        reader.logs.notes.push(note);
    }
    for process in std::mem::take(&mut reader.open).into_values() {
        reader.close(process, None);
    }
    Ok(())
}

/// How often most tests of a run were started. Examples run once whatever `-count` is, and a name
/// that a package shares with its external tests is started twice as often.
pub(super) fn passes(run: &Run) -> Option<u32> {
    let passes = run.executions.iter().map(|it| it.pass as usize + 1).max()?;
    let mut sizes = vec![0; passes];
    run.executions.iter().for_each(|it| sizes[it.pass as usize] += 1);
    Some(sizes.iter().filter(|&&size| 2 * size > sizes[0]).count() as u32)
}

/// The whole events in a line that also holds a CI server's prefix, a neighbour's output or
/// further events.
fn embedded_events(mut rest: &str) -> impl Iterator<Item = Event<'_>> {
    std::iter::from_fn(move || {
        // Bounded, so that a long line of nested JSON is not parsed once for each brace.
        let (event, end) = rest.match_indices("{\"").take(16).find_map(|(start, _)| {
            let mut events = serde_json::Deserializer::from_str(&rest[start..]).into_iter();
            Some((events.next()?.ok()?, start + events.byte_offset()))
        })?;
        rest = &rest[end..];
        Some(event)
    })
}

struct Reader<'a> {
    logs: &'a mut Logs,
    file: &'a str,
    /// Packages interleave, but each has one process at a time.
    open: IndexMap<String, Process>,
    /// The compiler's first complaint in the latest build of each package. Builds overlap.
    build_errors: FxHashMap<String, String>,
}

impl Reader<'_> {
    fn on(&mut self, event: &Event) {
        match event.action {
            Action::Other => {}
            Action::BuildOutput if event.output.starts_with('#') => {
                self.build_errors.remove(&*event.import_path);
            }
            Action::BuildOutput => {
                let error = self.build_errors.entry(event.import_path.to_string());
                error.or_insert_with(|| event.output.trim().into());
            }
            Action::Start => {
                if let Some(process) = self.open.swap_remove(&*event.package) {
                    self.close(process, None);
                }
            }
            Action::Pass | Action::Fail | Action::Skip if event.test.is_empty() => {
                if let Some(process) = self.open.swap_remove(&*event.package) {
                    self.close(process, Some(event));
                }
            }
            _ => {
                let index = self.open.get_index_of(&*event.package).unwrap_or_else(|| {
                    let process = Process::new(&event.package);
                    self.open.insert_full(process.package.clone(), process).0
                });
                self.open[index].on(event, self.logs);
            }
        }
    }

    /// `last` is the package's last event, if the log holds it.
    fn close(&mut self, process: Process, last: Option<&Event>) {
        let verdict = last.map(|event| event.action);
        let package = process.package.clone();
        let repeated = !self.logs.go_packages.insert(package.clone());
        let problem = if process.unbuilt {
            Some(match last.and_then(|event| self.build_errors.get(&*event.failed_build)) {
                Some(error) => format!("did not build, so none of its tests ran: {error}"),
                None => "did not build, so none of its tests ran".into(),
            })
        } else if process.cached && repeated {
            Some("has a cached result, which is not counted again; use -count=1".into())
        } else {
            let cached = process.cached;
            let run = process.end(verdict);
            let blamed = run.executions.iter().any(|it| it.outcome.is_failure());
            self.logs.add(run, &REPORTER);
            match verdict {
                None => Some("has no end in the log; its unfinished tests count as not run".into()),
                Some(Action::Fail) if !blamed => Some("failed outside any test".into()),
                _ if cached => Some("has a cached result, which repeats an earlier run".into()),
                _ => None,
            }
        };
        let file = self.file;
        self.logs
            .notes
            .extend(problem.map(|problem| format!("{file}: package {package} {problem}")));
    }
}
