//! `flakesim run`

use super::{
    Result, Status,
    options::{LabArgs, ScenarioArgs, one_of},
    plot::PlotArgs,
};
use crate::lab::run::{Chart, Run};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    lab: LabArgs,
    /// Compute the rates as fractions, or say why that is out of reach
    #[arg(long, help_heading = "Sampling")]
    exact: bool,
    /// Also search for failures that are too rare for these runs to show
    #[arg(long, conflicts_with = "exact", help_heading = "Sampling")]
    rare: bool,
    #[command(flatten)]
    plot: PlotArgs,
    /// What to draw: rates, or the chance of seeing each flake in n runs
    #[arg(long, value_parser = one_of::<Chart>(), default_value = "rates", requires = "plot", help_heading = "Figure")]
    chart: Chart,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let rates = if self.exact { Run::exact } else { Run::sampled };
        let run = self.lab.run(|options| {
            let run = rates(self.scenario.input()?, options)?;
            Ok(if self.rare { run.with_rare_failures(options) } else { run })
        })?;
        self.lab.output.print(&run)?;
        self.plot.save(|| run.figure(self.chart))
    }
}
