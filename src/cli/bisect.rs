//! `flakesim bisect`

use super::{
    Result, Status,
    algorithms::{Budget, Patience},
    options::ScenarioArgs,
    plot::PlotArgs,
    terminal,
};
use crate::{
    arena::{Bisection, Case, Suite},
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
    patience: Patience,
    #[command(flatten)]
    budget: Budget,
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
        let scenario = std::sync::Arc::unwrap_or_clone(self.scenario.input()?.load()?.scenario);
        let victim = scenario.find_test(&self.victim)?;
        let (case, start) = Suite::new(scenario)?.case(victim, self.seed)?;
        let mut runner = case.scenario().runner.clone();
        let mut replay = vec!["--seed".to_owned(), start.seed.to_string()];
        if let Some(order) = start.order {
            replay.extend(["--order".into(), order.to_string()]);
            runner.order = order;
        }
        let origin = format!(
            "The failing run: {}, seed {}",
            crate::render::format::conditions(&runner),
            start.seed
        );
        let bisection =
            play(case, self.algorithm, self.external.as_deref(), &self.patience, &self.budget)?;
        show(&bisection, &origin, Some(&replay), self.json, &self.plot)
    }
}

/// Lets the `external` program hunt if there is one, and else `finder`.
pub fn play(
    case: Case,
    mut finder: NamedFinder,
    external: Option<&str>,
    patience: &Patience,
    budget: &Budget,
) -> Result<Bisection> {
    let Some(command) = external else {
        return Ok(case.record(finder.to_string(), &mut finder, budget.probes)?);
    };
    let mut program = patience.start(command)?;
    let bisection = case.record(command.into(), &mut program, budget.probes)?;
    program.finish()?;
    Ok(bisection)
}

pub fn show(
    bisection: &Bisection,
    origin: &str,
    replay: Option<&[String]>,
    as_json: bool,
    plot: &PlotArgs,
) -> Result<Status> {
    terminal::print(&if as_json {
        crate::arena::json::bisection(bisection, replay)
    } else {
        crate::arena::transcript::transcript(bisection, origin)
    })?;
    plot.save(|| crate::arena::figure::bisection(bisection, origin))
}
