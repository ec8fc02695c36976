//! `flakesim graph`

use super::{
    Result, Status,
    options::{LabArgs, ScenarioArgs},
    plot::PlotArgs,
    terminal,
};
use crate::lab::graph::Dependencies;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    lab: LabArgs,
    /// Print the graph for Graphviz
    #[arg(long, conflicts_with = "json", help_heading = "Output")]
    dot: bool,
    #[command(flatten)]
    plot: PlotArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let graph =
            self.lab.run(|options| Ok(Dependencies::of(self.scenario.input()?, options)?))?;
        if self.dot {
            terminal::print(&graph.dot())?;
            graph.dot_note().into_iter().for_each(terminal::note);
        } else {
            self.lab.output.print(&graph)?;
        }
        self.plot.save(|| graph.figure())
    }
}
