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
    #[command(flatten)]
    plot: PlotArgs,
    /// What to draw: rates, or the chance of seeing each flake in n runs
    #[arg(long, value_parser = one_of::<Chart>(), default_value = "rates", requires = "plot", help_heading = "Figure")]
    chart: Chart,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let rates = if self.exact { Run::exact } else { Run::sampled };
        let run = self.lab.run(|options| Ok(rates(self.scenario.input()?, options)?))?;
        self.lab.output.print(&run)?;
        self.plot.save(|| run.figure(self.chart))
    }
}
