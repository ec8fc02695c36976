//! `flakesim arena`

mod detectors;
mod finders;

use super::{Result, Status, options::Overrides, terminal};
use crate::{
    arena::Suite,
    render::format::{inert, percent},
};
use rayon::prelude::*;

#[derive(clap::Subcommand)]
pub enum Contest {
    /// Score algorithms that look for the culprit of a failure
    Finders(finders::Args),
    /// Score algorithms that look for the order-dependent tests of a suite
    Detectors(detectors::Args),
}

impl Contest {
    pub fn run(&self) -> Result<Status> {
        match self {
            Self::Finders(args) => args.run(),
            Self::Detectors(args) => args.run(),
        }
    }
}

fn load_suites(sources: &[String], overrides: &Overrides) -> Result<Vec<Suite>> {
    let load = |source: &String| Ok(Suite::new(overrides.of(source)?.document()?.check()?)?);
    sources.par_iter().map(load).collect::<Vec<_>>().into_iter().collect()
}

/// Names the rows whose share is below `least`.
fn gate(least: Option<f64>, rows: impl Iterator<Item = (String, f64)>) -> Status {
    let (least, mut status) = (least.unwrap_or(0.0), Status::Done);
    for (row, share) in rows.filter(|&(_, share)| share < least) {
        terminal::note(&format!(
            "{} scores {}, below --min-correct {least}",
            inert(&row),
            percent(share)
        ));
        status = Status::Refuted;
    }
    status
}
