//! `flakesim arena detectors`

use crate::{
    arena::{
        Budget, Trials,
        detectors::{Leaderboard, Options},
    },
    cli::{
        Result, Status,
        algorithms::{ExternalArgs, LaunchArgs, share},
        options::{BatchArgs, Overrides, one_of, up_to},
        plot::PlotArgs,
        terminal::{self, ProgressBar},
    },
    detect::DetectorKind,
};

#[derive(clap::Args)]
pub struct Args {
    /// The suites to search: scenario files, or names of built-in scenarios
    #[arg(value_name = "SCENARIO", required = true)]
    scenarios: Vec<String>,
    /// A built-in detector; may be repeated [default: all, or none with --external]
    #[arg(long = "algorithm", value_name = "NAME", value_delimiter = ',', value_parser = one_of::<DetectorKind>())]
    algorithms: Vec<DetectorKind>,
    /// A program that speaks the protocol in docs/algorithms.md; may be repeated
    #[arg(long = "external", value_name = "CMD")]
    externals: Vec<String>,
    #[command(flatten)]
    programs: ExternalArgs,
    /// Orders per file for the random and external detectors, or their cost for scout; the others run
    /// to their end
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = up_to(1_000_000_000))]
    orders: u64,
    /// Give every detector what N runs of a whole file cost, with their launches, to spend as it likes
    #[arg(long, value_name = "N", conflicts_with = "orders", value_parser = up_to(1_000_000_000))]
    suite_runs: Option<u64>,
    #[command(flatten)]
    cost: LaunchArgs,
    /// Run the tests of each group next to each other, as many real runners must
    #[arg(long)]
    keep_groups: bool,
    /// Searches to average over, where chance has a part
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = up_to(100_000))]
    trials: u64,
    /// Run a detector however many orders it needs
    #[arg(long)]
    no_limit: bool,
    /// Exit 1 if in any row less than this share of the tests that are order-dependent or reported
    /// are both
    #[arg(long, value_name = "SHARE", value_parser = share)]
    min_correct: Option<f64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    batch: BatchArgs,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    plot: PlotArgs,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let seed = self.batch.start()?;
        let inputs = self.scenarios.iter().map(|source| self.overrides.of(source));
        let board = Leaderboard::of(
            inputs.collect::<Result<_>>()?,
            Options {
                algorithms: self.programs.after(&self.algorithms, &self.externals),
                trials: Trials {
                    count: self.trials,
                    budget: self.suite_runs.map_or(Budget::Orders(self.orders), Budget::SuiteRuns),
                    launch: self.cost.launch,
                    keeps_groups: self.keep_groups,
                    seed,
                    exact: false,
                },
                no_limit: self.no_limit,
                min_correct: self.min_correct.unwrap_or(0.0),
                progress: &ProgressBar::default(),
            },
        )?;
        Ok(terminal::show(&board, self.json)?.max(self.plot.save(|| board.figure())?))
    }
}
