//! From real runners' result files to observed rates and a scenario to start from.
//!
//! ```
//! use flakesim::real::import::Logs;
//!
//! let report = r#"<testsuite name="pytest">
//!     <testcase classname="test_shop" name="test_total" time="0.25"><failure/></testcase>
//! </testsuite>"#;
//! let mut logs = Logs::default();
//! logs.read("report.xml", report.as_bytes())?;
//! let import = logs.finish()?;
//! assert_eq!(import.tests[0].name, "test_shop.py::test_total");
//! assert_eq!(import.tests[0].failed_runs, 1);
//! # Ok::<(), flakesim::real::import::ImportError>(())
//! ```

mod draft;
mod files;
mod fit;
mod go;
mod json;
mod junit;
mod logs;
mod names;
mod observed;
mod order;
mod position;
mod project;
mod reporters;
mod runs;
mod summary;
#[cfg(test)]
mod tests;
mod text;

pub use fit::Fit;
pub use logs::Logs;
pub use position::{Side, Suspect};
pub use runs::LoggedRun;
pub use summary::{Import, ObservedTest};

use crate::os::update::Update;
use std::path::{Path, PathBuf};

/// The most distinct tests in an import. With the next limit, it bounds the memory.
const MOST_TESTS: usize = 250_000;
/// The most bytes in their names.
const MOST_NAME_BYTES: usize = 20 << 20;

impl Import {
    /// Reads the logs at `paths`, which are files, folders, or `-` for standard input. The suite's
    /// test files are read too, if they are around the working directory or the first path.
    pub fn of_files(paths: &[PathBuf]) -> Result<Self, ImportError> {
        files::read(paths)?.finish()
    }

    /// Writes the scenario to `path`, unless a file there has been edited or is the user's own.
    pub fn save(&mut self, path: &Path) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        Update::scenario(path, &self.scenario).apply()?;
        self.saved_as = Some(path.to_string_lossy().into());
        Ok(())
    }
}

/// Why logs gave no result.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    /// A file could not be read.
    #[error("cannot read {file}: {cause}")]
    #[allow(missing_docs)]
    Unreadable { file: String, cause: std::io::Error },
    /// A file holds neither format.
    #[error(
        "{0} holds neither `go test -json` events nor JUnit XML; \
         make a log with `go test -json`, or a report with an option such as `pytest --junitxml`"
    )]
    UnknownFormat(String),
    /// No test appears in any file. The notes may say why.
    #[error("the logs hold no test{}", .0.iter().map(|note| format!("\n  {note}")).collect::<String>())]
    NoTests(Vec<String>),
    /// No run has an order that can be read from its log.
    #[error("the logs do not show the order in which their tests ran")]
    NoOrder,
    /// The logs name too many different tests.
    #[error("{0} takes the logs past the limit of {MOST_TESTS} different tests or {mebibytes} MiB of names", mebibytes = MOST_NAME_BYTES >> 20)]
    TooManyTests(String),
    /// A suite of a report is too long.
    #[error("{0} has a suite past the limit of {most} test cases", most = junit::MOST_CASES)]
    TooManyCases(String),
    /// The scenario would be too large to load.
    #[error("the scenario would be past the limit of {} MiB; import fewer tests", crate::scenario::limits::FILE_BYTES >> 20)]
    ScenarioTooLarge,
}
