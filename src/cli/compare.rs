//! `flakesim compare`

use super::{
    Result, Status,
    options::{LabArgs, ScenarioArgs},
    plot::PlotArgs,
};
use crate::lab::compare::Comparison;

#[derive(clap::Args)]
#[command(mut_arg("variants", |arg| arg.help("Compare with just this variant; may be repeated")))]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    lab: LabArgs,
    #[command(flatten)]
    plot: PlotArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let comparison =
            self.lab.run(|options| Ok(Comparison::of(self.scenario.input()?, options)?))?;
        self.lab.output.print(&comparison)?;
        self.plot.save(|| comparison.figure())
    }
}
