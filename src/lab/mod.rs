//! The lab's features, a folder each: an [`Input`](crate::scenario::Input) and options in, one result
//! out. Each result is an [`Output`](crate::render::Output), and most have a figure.
//!
//! ```
//! use flakesim::{
//!     lab::{Options, diagnose::Diagnosis, graph::Dependencies, run::Run},
//!     render::Output,
//!     scenario::Input,
//! };
//!
//! let (input, options) = (Input::lesson("shared-registry")?, Options::default());
//! println!("{}", Run::sampled(input.clone(), &options)?.text());
//! println!("{}", Diagnosis::of(input.clone(), &options)?.text());
//!
//! let graph = Dependencies::of(input, &options)?;
//! assert!(graph.text().contains("another_registration"));
//! assert!(graph.figure().to_svg(&Default::default()).starts_with("<svg"));
//! # Ok::<(), flakesim::lab::Error>(())
//! ```

pub mod check;
pub mod compare;
pub mod diagnose;
pub mod fix;
pub mod graph;
pub mod judge;
pub mod lessons;
pub mod rare;
pub mod replay;
pub mod report;
pub mod run;
pub mod sweep;

use crate::{
    estimate::{OutOfReach, Progress, Sampling},
    experiment::ProbeError,
    runners::SeedError,
    scenario::{self, Loaded},
    sim::RunError,
};

/// The options that most features take.
#[derive(Clone)]
pub struct Options<'a> {
    /// The runs to simulate.
    pub sampling: Sampling,
    /// Names or globs of the tests to show, while all are simulated; none for all.
    pub show: Vec<String>,
    /// What to tell as the work goes on.
    pub progress: &'a dyn Progress,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Sampling::default().into()
    }
}

impl From<Sampling> for Options<'_> {
    fn from(sampling: Sampling) -> Self {
        Self { sampling, show: Vec::new(), progress: &() }
    }
}

/// Why a feature has no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The scenario, or a change to it, is invalid.
    #[error(transparent)]
    Scenario(#[from] scenario::Error),
    /// The real tool would refuse the seed.
    #[error(transparent)]
    Seed(#[from] SeedError),
    /// A run stopped on a fault in the scenario.
    #[error(transparent)]
    Run(#[from] RunError),
    /// So did a run that the seed alone would not replay, which the text locates.
    #[error("{}\n{}", .0.to_string().trim_end(), .1)]
    RunUnder(Box<RunError>, String),
    /// No exact method reaches the rates.
    #[error("{0}\nhelp: leave out --exact to estimate them")]
    OutOfReach(#[from] OutOfReach),
    /// What was asked for cannot be done.
    #[error("{0}")]
    Request(String),
}

impl Error {
    /// The fault of an experiment on `input`, with the command that meets it.
    fn in_probe(input: &Loaded, fault: ProbeError) -> Self {
        Self::RunUnder(fault.error.into(), format!("in the run: {}", fault.plan.command(input)))
    }
}

type Result<T> = std::result::Result<T, Error>;
