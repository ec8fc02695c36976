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

pub(super) mod checks;
mod command;
pub(super) mod failure;
mod go;
mod launch;
mod pytest;
mod report;
mod search;
pub(super) mod session;
mod suite;
#[cfg(test)]
mod tests;
pub(super) mod text;
pub(super) mod verdict;

pub use command::OrderCommand;
pub use go::GoPackage;
pub use pytest::PytestSuite;
pub use report::{Conclusion, Cut, Evidence, Hang, HuntReport, NamedSuspect, Reproduction};
pub use search::{Hunt, Phase, Progress};
pub use session::Setting;
pub use suite::{Contrast, RealSuite, Rules, State, StateKind, Trial};

use crate::detect::Test;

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
    /// The probes or the time that the user allowed are used up.
    #[error("the budget is spent")]
    Spent,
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
