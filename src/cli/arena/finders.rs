//! `flakesim arena finders`

use crate::{
    arena::{
        Condition,
        finders::{self, Chart, Leaderboard, Options, Source},
    },
    cli::{
        Result, Status,
        algorithms::{Budget, ExternalArgs, LaunchArgs, NoiseArgs, share},
        options::{BatchArgs, Overrides, one_of, up_to},
        plot::PlotArgs,
        terminal::{self, ProgressBar},
    },
    detect::NamedFinder,
};

const MAX_CASES: u64 = 1_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// Take the flaky tests of these scenarios as the cases, instead of generating cases
    #[arg(value_name = "SCENARIO", conflicts_with_all = ["conditions", "tests", "takes", "background", "together"])]
    scenarios: Vec<String>,
    /// The kind of case; may be repeated [default: all]
    #[arg(long = "condition", value_name = "C", value_delimiter = ',', value_parser = one_of::<Condition>())]
    conditions: Vec<Condition>,
    /// Tests in a generated case
    #[arg(long, value_name = "N", default_value_t = 128)]
    tests: usize,
    /// Cases per condition [default: 1000], or per flaky test of the scenarios [default: 20]
    #[arg(long, value_name = "K", value_parser = up_to(MAX_CASES))]
    cases: Option<u64>,
    #[command(flatten)]
    noise: NoiseArgs,
    /// bayes, one-by-one, halving, ddmin, rspec, minitest, detect-test-pollution, ifixflakies or
    /// probdd; NAME:5/9 repeats each probe; may be repeated [default: all, or none with --external]
    #[arg(long = "algorithm", value_name = "NAME", value_delimiter = ',')]
    algorithms: Vec<NamedFinder>,
    /// A program that speaks the protocol in docs/algorithms.md; may be repeated
    #[arg(long = "external", value_name = "CMD")]
    externals: Vec<String>,
    #[command(flatten)]
    programs: ExternalArgs,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    cost: LaunchArgs,
    /// Exit 1 if any row is correct in less than this share of its cases
    #[arg(long, value_name = "SHARE", value_parser = share)]
    min_correct: Option<f64>,
    /// Play only the case with this seed, probe by probe
    #[arg(long, value_name = "SEED", conflicts_with_all = ["min_correct", "chart"])]
    case: Option<u64>,

    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    batch: BatchArgs,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    plot: PlotArgs,
    /// What to draw [default: correct, or cost for one condition]
    #[arg(long, requires = "plot", help_heading = "Figure", value_parser = one_of::<Chart>())]
    chart: Option<Chart>,
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let progress = ProgressBar::default();
        let options = Options {
            algorithms: self.programs.after(&self.algorithms, &self.externals),
            cases: self.cases,
            budget: self.budget.probes,
            launch: self.cost.launch,
            seed: self.batch.start()?,
            min_correct: self.min_correct.unwrap_or(0.0),
            progress: &progress,
        };
        if let Some(case) = self.case {
            let bisection = finders::play_one(&self.sources()?, case, options)?;
            terminal::show(&bisection, self.json)?;
            return self.plot.save(|| bisection.figure());
        }
        let board = Leaderboard::of(self.sources()?, options)?;
        drop(progress);
        Ok(terminal::show(&board, self.json)?.max(self.plot.save(|| board.figure(self.chart))?))
    }

    fn sources(&self) -> Result<Vec<Source>> {
        if !self.scenarios.is_empty() {
            let inputs = self.scenarios.iter().map(|source| self.overrides.of(source));
            return Ok(vec![Source::scenarios(inputs.collect::<Result<_>>()?)?]);
        }
        if let Some(flag) = self.overrides.values().words().first() {
            return Err(format!("{flag} changes a scenario, but none is given").into());
        }
        Ok(Source::generated(&self.conditions, self.noise.values(), self.tests)?)
    }
}
