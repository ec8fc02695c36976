//! `bisect`, `arena` and `generate`.

mod bisect;
mod calibration;
mod cheats;
mod detectors;
#[cfg(unix)]
mod external;
mod finders;
mod generate;

use crate::support::{Ran, flakesim};
use serde_json::Value;

/// Runs a command line, split as a shell would.
fn run(line: &str) -> Ran {
    flakesim(shlex::split(line).unwrap())
}

/// The rows of a leaderboard.
fn results(line: &str) -> Vec<Value> {
    run(&format!("{line} --json")).json()["results"].as_array().unwrap().clone()
}

fn number(row: &Value, field: &str) -> f64 {
    row[field].as_f64().unwrap()
}

/// Checks that a command exits 2 with an error that holds `words`.
#[track_caller]
fn refuses(line: &str, words: &str) {
    let ran = run(line);
    assert_eq!((ran.status, &*ran.stdout), (2, ""), "{line}");
    assert!(ran.stderr.contains(words), "{line}: {}", ran.stderr);
}

/// A scenario in a file that lasts as long as the value.
fn scenario(text: &str) -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, text).unwrap();
    path
}

/// The Java suites with fewer than `tests` tests, as words of a command.
fn real_suites(tests: usize) -> String {
    let files = crate::support::files_in(&crate::support::java_suites(), "toml");
    let small = files.iter().filter(|file| {
        let data: Value =
            serde_json::from_slice(&std::fs::read(file.with_extension("json")).unwrap()).unwrap();
        data["tests"].as_array().unwrap().len() < tests
    });
    shlex::try_join(small.map(|file| file.to_str().unwrap())).unwrap()
}

/// A file on which release 0.1.0 was wrong, as a word of a command.
fn fault(name: &str) -> String {
    format!("{:?}", crate::support::data(&format!("algorithms/{name}.toml")))
}
