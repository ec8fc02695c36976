//! `flakesim bisect`

use super::{
    Result, Status,
    algorithms::{Budget, ExternalArgs, LaunchArgs},
    options::ScenarioArgs,
    plot::PlotArgs,
    terminal,
};
use crate::{
    arena::{Algorithm, bisect::Bisection},
    detect::NamedFinder,
    sim::Seed,
};

#[derive(clap::Args)]
pub struct Args {
    /// The test whose failure is to be explained
    #[arg(long, value_name = "TEST")]
    victim: String,
    /// bayes, one-by-one, halving, ddmin, rspec, minitest, detect-test-pollution, ifixflakies or
    /// probdd; NAME:5/9 repeats each probe, and takes 5 failures in up to 9 as a failure
    #[arg(long, value_name = "NAME", default_value_t)]
    algorithm: NamedFinder,
    /// A program that speaks the protocol in docs/algorithms.md
    #[arg(long, value_name = "CMD", conflicts_with = "algorithm")]
    external: Option<String>,
    #[command(flatten)]
    programs: ExternalArgs,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    cost: LaunchArgs,
    /// Where the search for a failing run starts; it also seeds the probes
    #[arg(long, value_name = "S", default_value_t, allow_negative_numbers = true)]
    seed: Seed,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    plot: PlotArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let algorithm = match &self.external {
            Some(command) => self.programs.program(command),
            None => Algorithm::BuiltIn(self.algorithm),
        };
        let (input, budget) = (self.scenario.input()?, self.budget.probes);
        let bisection =
            Bisection::of(input, &self.victim, self.seed, algorithm, budget, self.cost.launch)?;
        terminal::show(&bisection, self.json)?;
        self.plot.save(|| bisection.figure())
    }
}
