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
    /// Also search for failures that are too rare for these runs to show
    #[arg(long, help_heading = "Sampling")]
    rare: bool,
    #[command(flatten)]
    plot: PlotArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let comparison = self.lab.run(|options| {
            let plain = Comparison::of(self.scenario.input()?, options)?;
            Ok(if self.rare { plain.with_rare_failures(options) } else { plain })
        })?;
        self.lab.output.print(&comparison)?;
        self.plot.save(|| comparison.figure())
    }
}
