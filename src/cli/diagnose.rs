//! `flakesim diagnose`

use super::{
    Result, Status,
    options::{LabArgs, ScenarioArgs},
};
use crate::lab::diagnose::Diagnosis;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    lab: LabArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let diagnosis =
            self.lab.run(|options| Ok(Diagnosis::of(self.scenario.input()?, options)?))?;
        self.lab.output.print(&diagnosis)
    }
}
