//! `flakesim fix`

use super::{
    Result, Status,
    options::{LabArgs, ScenarioArgs},
};
use crate::lab::fix::Fix;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Write the patched scenario to this file, which may be the scenario's own
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    lab: LabArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let mut fix = self.lab.run(|options| Ok(Fix::of(self.scenario.input()?, options)?))?;
        if let Some(path) = &self.out {
            fix.save(path)?;
        }
        self.lab.output.print(&fix)
    }
}
