//! `report`: a page for each scenario, which shows the results of the other features.

mod page;
mod site;

pub use site::{Site, Written};

use super::{Options, Result, compare::Comparison, diagnose::Diagnosis, replay::Replay, run::Run};
use crate::scenario::Input;

/// The results on one scenario.
struct Report {
    run: Run,
    /// The first run in which a shown test fails or needs a retry.
    failure: Option<Replay>,
    diagnosis: Diagnosis,
    /// The scenario against its variants, if it has any.
    comparison: Option<Comparison>,
}

impl Report {
    fn of(input: &Input, options: &Options) -> Result<Self> {
        let run = Run::sampled(input.clone(), options)?;
        let replay = |seed| Replay::of_loaded(run.input.clone(), seed, &options.show);
        let has_variants = input.file.variants().next().is_some();
        Ok(Self {
            failure: run.first_seed().map(replay).transpose()?,
            diagnosis: Diagnosis::of(input.clone(), options)?,
            comparison: has_variants.then(|| Comparison::of(input.clone(), options)).transpose()?,
            run,
        })
    }

    /// What the page shows, in a sentence.
    fn finding(&self) -> String {
        self.comparison.as_ref().map_or_else(|| self.run.finding(), Comparison::finding) + "."
    }
}
