//! `flakesim arena detectors`

use super::{gate, load_suites};
use crate::{
    arena::{self, DetectorBoard, Suite, Trials},
    cli::{
        Result, Status,
        algorithms::{Patience, share},
        options::{BatchArgs, Overrides, one_of, up_to},
        plot::PlotArgs,
        terminal::{self, ProgressBar},
    },
    detect::DetectorKind,
    estimate::Progress,
    render::format::count,
};
use strum::IntoEnumIterator;

/// What one detector may run on all files and in all trials, unless the limit is lifted.
const MAX_ORDERS: u64 = 5_000_000;
const MAX_EXECUTIONS: u64 = 1_000_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// The suites to search: scenario files, or names of built-in scenarios
    #[arg(value_name = "SCENARIO", required = true)]
    scenarios: Vec<String>,
    /// A built-in detector; may be repeated [default: all]
    #[arg(long = "algorithm", value_name = "NAME", value_delimiter = ',', value_parser = one_of::<DetectorKind>())]
    algorithms: Vec<DetectorKind>,
    /// A program that speaks the protocol in docs/algorithms.md; may be repeated
    #[arg(long = "external", value_name = "CMD")]
    externals: Vec<String>,
    #[command(flatten)]
    patience: Patience,
    /// Orders per file for the random and external detectors; the others run to their end
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = up_to(1_000_000_000))]
    orders: u64,
    /// Searches to average over, where chance has a part
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = up_to(100_000))]
    trials: u64,
    /// Run a detector however many orders it needs
    #[arg(long)]
    no_limit: bool,
    /// Exit 1 if any row detects less than this share of the order-dependent tests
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
        let trials = Trials {
            count: self.trials,
            orders: self.orders,
            seed: self.batch.start()?,
            exact: false,
        };
        let suites = load_suites(&self.scenarios, &self.overrides)?;
        if suites.iter().all(|suite| suite.order_dependent().next().is_none()) {
            return Err(
                "no test in these scenarios depends on another, so there is nothing to detect"
                    .into(),
            );
        }
        let (kinds, notes) = self.affordable(&suites, trials)?;
        notes.iter().for_each(|note| terminal::note(note));

        let progress = ProgressBar::default();
        progress.begin((kinds.len() + self.externals.len()) as u64, "detectors");
        let mut scores = Vec::new();
        for kind in kinds {
            scores.push((
                kind.to_string(),
                arena::score_detector_in_parallel(&suites, &kind, trials.suited_to(kind, &suites))?,
            ));
            progress.advance(1);
        }
        for command in &self.externals {
            let mut program = self.patience.start(command)?;
            scores.push((command.clone(), arena::score_detector(&suites, &mut program, trials)?));
            program.finish()?;
            progress.advance(1);
        }
        drop(progress);

        let tests = suites.iter().map(|suite| suite.scenario().tests.len()).sum();
        let board = DetectorBoard { scores, suites: suites.len(), tests, seed: trials.seed };
        terminal::print(&if self.json {
            crate::arena::json::detectors(&board, &notes)
        } else {
            crate::arena::text::detectors(&board)
        })?;
        let drawn = self.plot.save(|| crate::arena::figure::detectors(&board))?;
        Ok(drawn.max(gate(
            self.min_correct,
            board.scores.iter().map(|(name, score)| (name.clone(), score.detected.value)),
        )))
    }

    /// The built-in detectors to run, and the cost of those that are past the limit. That is an
    /// error for one that was asked for by name.
    fn affordable(
        &self,
        suites: &[Suite],
        trials: Trials,
    ) -> Result<(Vec<DetectorKind>, Vec<String>)> {
        let everyone = self.algorithms.is_empty() && self.externals.is_empty();
        let mut kinds =
            if everyone { DetectorKind::iter().collect() } else { self.algorithms.clone() };
        let mut notes = Vec::new();
        kinds.retain(|&kind| {
            let (once, repeats) = (trials.workload(kind, suites), trials.suited_to(kind, suites).count);
            let [orders, executions] = [once.orders, once.test_executions].map(|each| each.saturating_mul(repeats));
            let fits = self.no_limit || (orders <= MAX_ORDERS && executions <= MAX_EXECUTIONS);
            notes.extend((!fits).then(|| format!(
                "{kind} needs {} orders and {} test executions, past the limit of {} and {}; give smaller suites, or --no-limit",
                count(orders), count(executions), count(MAX_ORDERS), count(MAX_EXECUTIONS),
            )));
            fits
        });
        match notes.first() {
            Some(note) if !everyone || kinds.is_empty() => Err(note.as_str().into()),
            _ => Ok((kinds, notes)),
        }
    }
}
