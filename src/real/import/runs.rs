//! The logs' runs one by one, for a search that goes on from them.

use super::{ImportError, files, logs::Listing};
use crate::scenario::Outcome;
use std::path::PathBuf;

/// A run whose order a log shows.
#[derive(Clone, Debug)]
pub struct LoggedRun {
    /// The tests that ran, in that order, each with whether its first attempt failed.
    pub tests: Vec<(String, bool)>,
}

impl LoggedRun {
    /// Those in the logs at `paths`, which are as for [`Import::of_files`](super::Import::of_files).
    pub fn of_files(paths: &[PathBuf]) -> Result<Vec<Self>, ImportError> {
        let logs = files::read(paths)?;
        let runs = logs.runs.iter().filter(|run| run.listing == Listing::Executed).map(|run| {
            let ran = run.ran().into_iter();
            let tests = ran.map(|it| (logs.name(it.test).into(), it.outcome != Outcome::Passed));
            Self { tests: tests.collect() }
        });
        let runs: Vec<_> = runs.collect();
        if runs.is_empty() { Err(ImportError::NoOrder) } else { Ok(runs) }
    }
}
