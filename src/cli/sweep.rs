//! `flakesim sweep`

use super::{
    Result, Status,
    options::{LabArgs, ScenarioArgs, one_of},
    plot::PlotArgs,
};
use crate::lab::sweep::{Chart, Dimension, Sweep};

#[derive(clap::Args)]
pub struct Args {
    /// A setting and its values, as params.pause=1ms..8ms:1ms or runner.threads=1,2,4; once or twice
    #[arg(long, value_name = "KEY=RANGE", required = true)]
    over: Vec<Dimension>,
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    lab: LabArgs,
    /// Also search for failures that are too rare for these runs to show
    #[arg(long, help_heading = "Sampling")]
    rare: bool,
    #[command(flatten)]
    plot: PlotArgs,
    /// What to draw: rates, or each test's rate against its time
    #[arg(long, value_parser = one_of::<Chart>(), default_value = "rates", requires = "plot", help_heading = "Figure")]
    chart: Chart,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let of = if self.rare { Sweep::with_rare_failures } else { Sweep::of };
        let sweep =
            self.lab.run(|options| Ok(of(self.scenario.input()?, self.over.clone(), options)?))?;
        self.lab.output.print(&sweep)?;
        self.plot.try_save(|| Ok(sweep.figure(self.chart)?))
    }
}
