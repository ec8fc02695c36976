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

mod dialect;
mod draft;
mod fit;
mod go;
pub(crate) mod json;
mod junit;
mod logs;
mod position;
mod summary;
#[cfg(test)]
mod tests;
pub(crate) mod text;

pub use fit::Fit;
pub use logs::Logs;
pub use position::{Side, Suspect};
pub use summary::{Import, ObservedTest};

/// The most distinct tests in an import. With the next limit, it keeps the scenario within the
/// size of a scenario file, and memory under 200 MB.
const MOST_TESTS: usize = 250_000;
/// The most bytes in their names.
const MOST_NAME_BYTES: usize = 20 << 20;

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
    /// The logs name too many different tests.
    #[error("{0} takes the logs past the limit of {MOST_TESTS} different tests or {mebibytes} MiB of names", mebibytes = MOST_NAME_BYTES >> 20)]
    TooManyTests(String),
}
