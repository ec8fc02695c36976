//! Reading what a test binary prints under `-test.v=test2json`.

use crate::{
    detect::Verdict,
    real::hunt::launch::{Reported, for_each_line},
};
use indexmap::IndexMap;
use std::{io, path::Path};

/// It marks the lines that the testing package itself prints.
const MARK: char = '\x16';

/// A test or subtest. One that ran several times has failed if it ever did.
#[derive(Default)]
pub(super) struct Seen {
    pub reported: Reported,
    /// Whether it called `t.Parallel()`, and so resumed after all serial tests.
    pub is_parallel: bool,
}

/// By full name, in the order in which they first began.
pub(super) fn read(path: &Path) -> io::Result<IndexMap<String, Seen>> {
    let mut seen = IndexMap::<String, Seen>::new();
    // The test that is printing, and the one that failed last, which a panic follows.
    let (mut current, mut failed) = (String::new(), String::new());
    for_each_line(path, |line| {
        let Some((_, marked)) = line.rsplit_once(MARK) else {
            let is_fatal = line.starts_with("panic: ") || line.starts_with("fatal error: ");
            if is_fatal || (line.starts_with("    ") && line.contains(".go:")) {
                let name = if current.is_empty() { &failed } else { &current };
                note(&mut seen, name, line.trim());
            }
            return;
        };
        let mut words = marked.split_whitespace().skip(1);
        let (event, name) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let verdict = match event {
            "RUN" | "CONT" => None,
            "PASS:" => Some(Verdict::Passed),
            "FAIL:" => Some(Verdict::Failed),
            "SKIP:" | "PAUSE" => Some(Verdict::NotRun),
            "NAME" => return current = name.into(),
            _ => return,
        };
        current = if verdict.is_none() { name.into() } else { String::new() };
        let test = seen.entry(name.into()).or_default();
        test.is_parallel |= event == "PAUSE";
        if test.reported.verdict != Some(Verdict::Failed) {
            test.reported.verdict = verdict;
        }
        let seconds = words.next().and_then(|it| it.trim_matches(['(', 's', ')']).parse().ok());
        test.reported.seconds = seconds.or(test.reported.seconds);
        if verdict == Some(Verdict::Failed) {
            let message = test.reported.message.clone();
            failed = name.into();
            // A test fails with its subtest.
            if let Some(top) = name.split_once('/').and_then(|(top, _)| seen.get_mut(top)) {
                top.reported.message = message;
            }
        }
    })?;
    Ok(seen)
}

/// Keeps a test's last words, which are the likeliest to say why it failed.
fn note(seen: &mut IndexMap<String, Seen>, name: &str, words: &str) {
    if let Some(test) = seen.get_mut(name) {
        test.reported.message = words.into();
    }
}
