//! The arena's finders, run against a real suite.
//!
//! ```no_run
//! use flakesim::real::hunt::{GoPackage, Hunt};
//! use flakesim::detect::NamedFinder;
//! use std::time::Duration;
//!
//! let hunt = Hunt { victim: Some("TestTotal".into()), ..Hunt::default() };
//! let mut package = GoPackage::build("./shop", &[], None, Duration::from_secs(60))?;
//! let report = hunt.run(&mut package, &mut NamedFinder::default(), &mut |_| {})?;
//! println!("{:?}", report.culprits);
//! # Ok::<(), flakesim::real::hunt::HuntError>(())
//! ```

mod command;
mod go;
mod launch;
mod pytest;
mod report;
mod search;
mod seeds;
#[cfg(test)]
mod tests;
mod text;

pub use command::OrderCommand;
pub use go::GoPackage;
pub use pytest::PytestSuite;
pub use report::{Conclusion, Cut, Evidence, HuntReport, NamedSuspect, Reproduction};
pub use search::{Hunt, Progress};

use crate::detect::{Outcome, Test};

/// Tests that a real runner can be made to run in a chosen order.
pub trait RealSuite {
    /// The name of each [`Test`].
    fn names(&self) -> &[String];

    /// The order that the user says fails. Without one, the hunt looks for such an order.
    fn failing_order(&mut self) -> Option<Vec<Test>> {
        None
    }

    /// The test that the user calls `name`, whose result the runs are then to report.
    fn victim(&mut self, name: &str) -> Option<Test> {
        position(self.names(), name)
    }

    /// Runs tests from a fresh state. Those after `victim` may be left out.
    fn run(&mut self, order: &[Test], victim: Option<Test>) -> Result<Trial, HuntError>;

    /// The command with which a user runs `order`.
    fn reproduction(&mut self, order: &[Test]) -> Reproduction;
}

/// One run of a real suite.
#[derive(Clone, Debug, Default)]
pub struct Trial {
    /// The order in which the tests were run, which is the one asked for if the runner can give it.
    pub order: Vec<Test>,
    /// How they fared.
    pub outcome: Outcome,
    /// How the runner ended and its last words, to explain a missing result.
    pub ending: String,
}

/// Why a hunt could not go on.
#[derive(Debug, thiserror::Error)]
pub enum HuntError {
    /// A program could not be started.
    #[error("cannot run `{0}`: {1}")]
    Launch(String, std::io::Error),
    /// The temporary folder could not be used.
    #[error("cannot use a temporary file: {0}")]
    Scratch(#[from] std::io::Error),
    /// The suite did not build, or holds nothing to hunt in.
    #[error("{0}")]
    Unusable(String),
    /// The victim is not among the tests.
    #[error("the suite has no test `{name}`; {advice}")]
    #[allow(missing_docs)]
    UnknownVictim { name: String, advice: String },
    /// The user asked to stop.
    #[error("interrupted")]
    Interrupted,
}

fn position(names: &[String], name: &str) -> Option<Test> {
    names.iter().position(|it| it == name).map(|index| Test(index as u32))
}

/// `order` up to and including the victim.
fn through(order: &[Test], victim: Option<Test>) -> &[Test] {
    let end = order.iter().position(|&test| Some(test) == victim);
    end.map_or(order, |end| &order[..=end])
}

/// The names in a file that lists one test to a line.
fn listed_names(text: &str) -> Result<Vec<String>, HuntError> {
    let mut names = indexmap::IndexSet::new();
    for name in
        text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|name| !name.is_empty())
    {
        if !names.insert(name) {
            return Err(HuntError::Unusable(format!("the order names {name:?} twice")));
        }
    }
    match names.is_empty() {
        true => Err(HuntError::Unusable("the order names no test".into())),
        false => Ok(names.into_iter().map(Into::into).collect()),
    }
}
