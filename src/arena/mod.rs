//! Cases with known truth, and the scores of algorithms on them.
//!
//! ```
//! use flakesim::{arena::{self, Condition, Flake}, detect::NamedFinder, sim::Seed};
//!
//! let cases = arena::Generated::new(Flake::new(Condition::Joint), 64)?.cases(20, Seed(0))?;
//! let score = arena::score(&cases, &mut "ddmin".parse::<NamedFinder>()?, 1000)?;
//! assert_eq!(score.correct().value(), 1.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod case;
mod dependents;
mod detection;
#[cfg(feature = "real")]
pub(crate) mod external;
pub(crate) mod figure;
mod flake;
mod generated;
pub(crate) mod json;
mod leaderboard;
mod mystery;
mod oracle;
pub mod protocol;
mod score;
mod suite;
pub(crate) mod text;
pub(crate) mod transcript;
mod truth;

pub(crate) use case::{Bisection, Probe};
pub use case::{Case, Grade, Hunt};
pub use detection::{Detection, Share, Trials, score_detector, score_detector_in_parallel};
pub use flake::{Condition, Flake};
pub use generated::Generated;
pub(crate) use leaderboard::{DetectorBoard, FinderBoard, Round, Source};

pub use mystery::{Mystery, Planted, Recipe};
pub use score::{Mean, Score, score, score_in_parallel};
pub use suite::{Start, Suite, Victims};

use crate::{experiment::ProbeError, scenario, sim::RunError};

/// The most tests that the cases of one contest may hold between them, at four bytes each.
const MAX_CASE_TESTS: u64 = 50_000_000;

/// Why the arena could not set or play its cases.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A run stopped on a fault in the scenario.
    #[error(transparent)]
    Run(#[from] RunError),
    /// So did a run in the search for dependencies.
    #[error(transparent)]
    Graph(#[from] Box<ProbeError>),
    /// A generated scenario is invalid.
    #[error(transparent)]
    Scenario(#[from] scenario::Error),
    /// What was asked for cannot be done.
    #[error("{0}")]
    Request(String),
}

fn check_size(cases: u64, tests: u64) -> Result<(), Error> {
    if cases.saturating_mul(tests) > MAX_CASE_TESTS {
        return Err(Error::Request(format!(
            "{cases} cases of {tests} tests are past the limit of {MAX_CASE_TESTS} tests in all"
        )));
    }
    Ok(())
}
