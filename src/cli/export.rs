//! `flakesim export`

use super::{
    Result, Status,
    options::{ScenarioArgs, one_of},
    terminal,
};
use crate::real::export::{Export, Target};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The test runner to write the suite for
    #[arg(long, value_name = "RUNNER", value_parser = one_of::<Target>())]
    to: Target,
    /// The folder to write it in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scenario: ScenarioArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let export = Export::new(&self.scenario.input()?.load()?.scenario, self.to)?;
        terminal::show(&export.write(&self.out)?, self.json)
    }
}
