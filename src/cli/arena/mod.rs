//! `flakesim arena`

mod detectors;
mod finders;

use super::{Result, Status};

#[derive(clap::Subcommand)]
pub enum Args {
    /// Score algorithms that look for the culprit of a failure
    Finders(finders::Args),
    /// Score algorithms that look for the order-dependent tests of a suite
    Detectors(detectors::Args),
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        match self {
            Self::Finders(args) => args.run(),
            Self::Detectors(args) => args.run(),
        }
    }
}
