//! `export`, `import` and `hunt`, against real runners and real logs.

mod export;
mod hunt;
mod hunt_faults;
mod import;
#[cfg(target_os = "linux")]
mod leftovers;
mod scan;

use crate::support::{Ran, flakesim};
use std::{path::Path, process::Command};

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Runs any program in a folder.
fn run_in(folder: &Path, words: &[impl AsRef<str>]) -> Ran {
    let mut words = words.iter().map(AsRef::as_ref);
    let program = words.next().unwrap();
    let output = Command::new(program).args(words).current_dir(folder).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    Ran {
        status: output.status.code().unwrap_or(-1),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// Exports the scenario that `source` names on the command line.
fn export(source: &[&str], target: &str, out: &Path) -> Ran {
    flakesim([&["export", "--json", "--to", target, "--out", text(out)], source].concat())
}

fn strings(list: &serde_json::Value) -> Vec<String> {
    serde_json::from_value(list.clone()).unwrap()
}
