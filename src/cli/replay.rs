//! `flakesim replay`

use super::{
    Result, Status,
    options::{OutputArgs, ScenarioArgs},
    plot::PlotArgs,
};
use crate::{lab::replay::Replay, sim::Seed};

#[derive(clap::Args)]
pub struct Args {
    /// The run's seed: a first seed from `run`, or under a profile one that the real tool printed
    #[arg(long, value_name = "S", default_value_t, allow_negative_numbers = true)]
    seed: Seed,
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    output: OutputArgs,
    /// Show only what a real runner would print, for exercises
    #[arg(long, help_heading = "Output", conflicts_with = "plot")]
    outcomes_only: bool,
    #[command(flatten)]
    plot: PlotArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let mut replay = Replay::of(self.scenario.input()?, self.seed, &self.output.show)?;
        replay.outcomes_only = self.outcomes_only;
        self.output.print(&replay)?;
        self.plot.save(|| replay.figure())
    }
}
