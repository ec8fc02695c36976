//! `flakesim arena finders`

use super::{gate, load_suites};
use crate::{
    arena::{
        self, Case, Condition, FinderBoard, Generated, Round, Source, Victims, figure::FinderView,
    },
    cli::{
        Result, Status,
        algorithms::{Budget, Noise, Patience, share},
        bisect,
        options::{BatchArgs, Overrides, one_of, up_to},
        plot::PlotArgs,
        terminal::{self, ProgressBar},
    },
    detect::NamedFinder,
    estimate::Progress,
    sim::Seed,
};
use strum::IntoEnumIterator;

const MAX_CASES: u64 = 1_000_000;
const CASES_PER_CONDITION: u64 = 1000;
const CASES_PER_VICTIM: u64 = 20;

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
    noise: Noise,
    /// bayes, one-by-one, halving, ddmin, rspec, minitest, detect-test-pollution, ifixflakies or
    /// probdd; NAME:5/9 repeats each probe; may be repeated [default: all]
    #[arg(long = "algorithm", value_name = "NAME", value_delimiter = ',')]
    algorithms: Vec<NamedFinder>,
    /// A program that speaks the protocol in docs/algorithms.md; may be repeated
    #[arg(long = "external", value_name = "CMD")]
    externals: Vec<String>,
    #[command(flatten)]
    patience: Patience,
    #[command(flatten)]
    budget: Budget,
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
    #[arg(long, requires = "plot", help_heading = "Figure", value_parser = one_of::<FinderView>())]
    chart: Option<FinderView>,
}

/// What cases are drawn from.
enum Pool {
    Generated(Generated),
    Victims(Victims),
}

impl Args {
    pub fn run(&self) -> Result<Status> {
        let seed = self.batch.start()?;
        let pools = self.pools()?;
        if let Some(case) = self.case {
            return self.play_one(&pools, case);
        }
        let board = self.contest(&pools, seed)?;
        terminal::print(&if self.json {
            crate::arena::json::finders(&board)
        } else {
            crate::arena::text::finders(&board)
        })?;
        let usual = if board.rounds.len() > 1 { FinderView::Correct } else { FinderView::Cost };
        let drawn = self
            .plot
            .save(|| crate::arena::figure::finders(&board, self.chart.unwrap_or(usual)))?;
        let rows = board.rounds.iter().flat_map(|round| {
            round.scores.iter().map(|(name, score)| {
                (format!("{name} on {}", round.source.name()), score.correct().value())
            })
        });
        Ok(drawn.max(gate(self.min_correct, rows)))
    }

    fn pools(&self) -> Result<Vec<(Source, Pool)>> {
        if !self.scenarios.is_empty() {
            let victims = Victims::of(&load_suites(&self.scenarios, &self.overrides)?)?;
            for name in &victims.never_failed {
                terminal::note(&format!(
                    "`{}` is left out: no shuffle made it fail",
                    crate::render::format::inert(name)
                ));
            }
            let source =
                Source::Scenarios { files: self.scenarios.len(), victims: victims.count() };
            return Ok(vec![(source, Pool::Victims(victims))]);
        }
        if let Some(flag) = self.overrides.values().words().first() {
            return Err(format!("{flag} changes a scenario, but none is given").into());
        }
        let chosen = if self.conditions.is_empty() {
            Condition::iter().collect()
        } else {
            self.conditions.clone()
        };
        let pool = |flake| {
            Ok((
                Source::Generated(flake, self.tests),
                Pool::Generated(Generated::new(flake, self.tests)?),
            ))
        };
        self.noise.flakes(&chosen)?.into_iter().map(pool).collect()
    }

    fn contest(&self, pools: &[(Source, Pool)], seed: Seed) -> Result<FinderBoard> {
        let everyone = self.algorithms.is_empty() && self.externals.is_empty();
        let finders =
            if everyone { NamedFinder::lineup().collect() } else { self.algorithms.clone() };
        let mut programs = self
            .externals
            .iter()
            .map(|command| self.patience.start(command))
            .collect::<Result<Vec<_>>>()?;
        let progress = ProgressBar::default();
        progress.begin((pools.len() * (finders.len() + programs.len())) as u64, "rows");
        let (budget, mut rounds) = (self.budget.probes, Vec::new());
        for (source, pool) in pools {
            let cases = match pool {
                Pool::Generated(generated) => {
                    generated.cases(self.cases.unwrap_or(CASES_PER_CONDITION), seed)?
                }
                Pool::Victims(victims) => {
                    victims.cases(self.cases.unwrap_or(CASES_PER_VICTIM), seed)?
                }
            };
            let mut scores = Vec::new();
            for finder in &finders {
                scores
                    .push((finder.to_string(), arena::score_in_parallel(&cases, finder, budget)?));
                progress.advance(1);
            }
            for (command, program) in self.externals.iter().zip(&mut programs) {
                scores.push((command.clone(), arena::score(&cases, program, budget)?));
                program.check()?;
                progress.advance(1);
            }
            rounds.push(Round { source: *source, scores });
        }
        programs.into_iter().try_for_each(|program| program.finish())?;
        Ok(FinderBoard { rounds, budget, seed })
    }

    fn play_one(&self, pools: &[(Source, Pool)], seed: u64) -> Result<Status> {
        let ([(source, pool)], 0..=1) = (pools, self.algorithms.len() + self.externals.len())
        else {
            return Err("--case plays one algorithm on one case: give one --condition, or the same scenarios, and at most one --algorithm or --external".into());
        };
        let case: Case = match pool {
            Pool::Generated(generated) => generated.case(seed)?,
            Pool::Victims(victims) => {
                victims.case(seed)?.ok_or("this seed leads to no failing run")?
            }
        };
        let (finder, external) =
            (self.algorithms.first().copied().unwrap_or_default(), self.externals.first());
        let bisection =
            bisect::play(case, finder, external.map(String::as_str), &self.patience, &self.budget)?;
        let origin =
            format!("Case {seed} of {}: {}", source.name(), crate::arena::text::source(source));
        bisect::show(&bisection, &origin, None, self.json, &self.plot)
    }
}
