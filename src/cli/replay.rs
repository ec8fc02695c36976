//! `flakesim replay`

use super::{
    Result, Status,
    options::{OutputArgs, ScenarioArgs},
    plot::{PlotArgs, apply_or_check, has_extension},
};
use crate::{
    lab::replay::Replay,
    os::update::{Proof, Update},
    scenario::edit::EditFlag,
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
    edits: EditArgs,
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

#[derive(clap::Args)]
#[command(next_help_heading = "Changes to steps (each may be repeated)")]
struct EditArgs {
    /// Fix a draw or a start value, as in 'my_test: work uniform(1ms, 9ms) -> 9ms'
    #[arg(long, value_name = "STEP -> VALUE")]
    pin: Vec<String>,
    /// Make a work or a sleep slower or faster, as in 'my_test: work 2ms -> 10x'
    #[arg(long, value_name = "STEP -> PACE")]
    stretch: Vec<String>,
    /// Put a bug in a step: drop, double, unlock, change or lower, as in 'write done = true -> drop'
    #[arg(long, value_name = "STEP -> FAULT")]
    plant: Vec<String>,
    /// Make a test or a group parallel, serial or unmarked, as in 'my_test -> parallel'
    #[arg(long, value_name = "NAME -> MARK")]
    mark: Vec<String>,
    /// Remove every time limit
    #[arg(long)]
    no_limits: bool,
}

impl EditArgs {
    fn values(&self) -> Vec<(EditFlag, String)> {
        let lists = [
            (EditFlag::Pin, &self.pin),
            (EditFlag::Stretch, &self.stretch),
            (EditFlag::Plant, &self.plant),
            (EditFlag::Mark, &self.mark),
        ];
        let mut edits = Vec::new();
        for (flag, values) in lists {
            edits.extend(values.iter().map(|value| (flag, value.clone())));
        }
        if self.no_limits {
            edits.push((EditFlag::NoLimits, String::new()));
        }
        edits
    }
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let mut input = self.scenario.input()?;
        input.overrides.edits = self.edits.values();
        let mut replay = Replay::of(input, self.seed, &self.output.show)?;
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
