//! `flakesim hunt`

use super::{
    Result, Status,
    suite::{SuiteArgs, status_after},
    terminal,
};
use crate::{detect::NamedFinder, real::hunt::Hunt};
use clap::value_parser;

#[derive(clap::Args)]
pub struct Args {
    /// The test that fails [default: one that is seen to]
    #[arg(long, global = true, value_name = "TEST")]
    victim: Option<String>,
    /// The finder to run
    #[arg(long, global = true, value_name = "NAME", default_value_t)]
    algorithm: NamedFinder,
    /// The most runs in which to look for a failure
    #[arg(long, global = true, value_name = "N", default_value_t = Hunt::default().attempts, value_parser = value_parser!(u64).range(1..))]
    attempts: u64,
    /// The most probes after that
    #[arg(long, global = true, value_name = "N", default_value_t = Hunt::default().budget)]
    budget: u64,
    /// Stop at the first cause, and do not look for other tests that would do as well
    #[arg(long, global = true)]
    no_alternatives: bool,
    #[command(flatten)]
    suite: SuiteArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let hunt = Hunt {
            victim: self.victim.clone(),
            attempts: self.attempts,
            budget: self.budget,
            alternatives: !self.no_alternatives,
            setting: self.suite.setting()?,
        };
        let Some(mut suite) = self.suite.open()? else {
            return Ok(Status::Interrupted);
        };
        let report = hunt.run(&mut *suite, &mut self.algorithm.clone(), &mut |progress| {
            terminal::progress(&progress.styled());
        })?;
        Ok(status_after(report.cut_short.as_ref(), terminal::show(&report, self.suite.json)?))
    }
}
