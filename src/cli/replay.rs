//! `flakesim replay`

use super::{
    Result, Status,
    options::{OutputArgs, ScenarioArgs},
    plot::{PlotArgs, apply_or_check, has_extension},
};
use crate::{
    lab::replay::Replay,
    os::update::{Proof, Update},
    sim::Seed,
};
use std::path::PathBuf;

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
    /// Write the whole run as a trace that Perfetto opens
    #[arg(long, value_name = "FILE.json", help_heading = "Output", conflicts_with = "outcomes_only", value_parser = trace_path)]
    trace: Option<PathBuf>,
    #[command(flatten)]
    plot: PlotArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let mut replay = Replay::of(self.scenario.input()?, self.seed, &self.output.show)?;
        replay.outcomes_only = self.outcomes_only;
        self.output.print(&replay)?;
        let drawn = self.plot.save(|| replay.figure())?;
        let Some(path) = &self.trace else {
            return Ok(drawn);
        };
        let file = (path.clone(), replay.perfetto_trace().into_bytes(), Proof::Named);
        Ok(drawn.max(apply_or_check(&Update::new([file], "choose another name"), self.plot.check)?))
    }
}

fn trace_path(text: &str) -> std::result::Result<PathBuf, &'static str> {
    Some(PathBuf::from(text))
        .filter(|path| has_extension(path, "json"))
        .ok_or("the name must end in .json")
}
