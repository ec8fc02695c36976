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
//!
//! [`bisect`], [`finders`], [`detectors`] and [`generate`] each give the result of one command.

mod algorithm;
pub mod bisect;
mod cases;
pub mod detectors;
#[cfg(feature = "real")]
mod external;
pub mod finders;
pub mod generate;
pub mod protocol;

pub use algorithm::Algorithm;
pub use cases::{
    Case, Condition, Flake, Generated, Grade, Launch, Noise, Played, Start, Suite, Victims,
};
pub use detectors::score::{Detection, Share, score_detector, score_detector_in_parallel};
pub use detectors::{Budget, Trials};
#[cfg(feature = "real")]
pub use external::External;
pub use finders::score::{Mean, Score, score, score_in_parallel};

use crate::{
    experiment::ProbeError,
    render::format::{inert, percent},
    scenario,
    sim::RunError,
};

/// Why the arena could not set or play its cases.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A run stopped on a fault in the scenario.
    #[error(transparent)]
    Run(#[from] RunError),
    /// So did a run in the search for dependencies.
    #[error(transparent)]
    Graph(#[from] Box<ProbeError>),
    /// A scenario is invalid.
    #[error(transparent)]
    Scenario(#[from] scenario::Error),
    /// An external program misbehaved or was interrupted, so its scores do not count.
    #[error("{0}")]
    External(String),
    /// What was asked for cannot be done.
    #[error("{0}")]
    Request(String),
}

/// The note on a leaderboard's row if its `share` is below the `least` that was asked for.
fn shortfall(row: &str, share: f64, least: f64) -> Option<String> {
    (share < least)
        .then(|| format!("{} scores {}, below --min-correct {least}", inert(row), percent(share)))
}
