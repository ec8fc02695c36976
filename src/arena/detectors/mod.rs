//! `arena detectors`: how many order-dependent tests each detector finds, and at what cost.

mod figure;
mod json;
pub(super) mod score;
mod search;
mod text;
mod trials;

pub use trials::{Budget, Trials};

use super::{Algorithm, Detection, Error, Suite, shortfall};
use crate::{
    detect::{Detector, DetectorKind},
    estimate::Progress,
    render::{Output, format::count},
    scenario::Input,
};
use strum::IntoEnumIterator;

/// What one detector may run on all files and in all trials, unless the limit is lifted.
const MAX_ORDERS: u64 = 5_000_000;
const MAX_EXECUTIONS: u64 = 1_000_000_000;

/// Who searches, and for how long.
pub struct Options<'a> {
    /// The detectors; none for all that are built in and within the limit.
    pub algorithms: Vec<Algorithm<DetectorKind, dyn Detector>>,
    /// The searches, where a built-in detector does not need fewer or longer ones.
    pub trials: Trials,
    /// Whether to run a built-in detector however many orders it needs.
    pub no_limit: bool,
    /// The least [`Detection::correct`] that every row must have.
    pub min_correct: f64,
    /// What to tell as the work goes on.
    pub progress: &'a dyn Progress,
}

impl Default for Options<'_> {
    fn default() -> Self {
        let trials = Trials::default();
        Self { algorithms: Vec::new(), trials, no_limit: false, min_correct: 0.0, progress: &() }
    }
}

/// Detectors on some suites.
#[derive(Clone, Debug)]
pub struct Leaderboard {
    /// Each detector's name and score; at least one.
    pub scores: Vec<(String, Detection)>,
    /// The cost of each detector that was past the limit.
    left_out: Vec<String>,
    suites: usize,
    tests: usize,
    trials: Trials,
    min_correct: f64,
}

impl Leaderboard {
    /// Lets every detector search each of `inputs`.
    pub fn of(inputs: Vec<Input>, options: Options) -> Result<Self, Error> {
        let Options { mut algorithms, trials, no_limit, min_correct, progress } = options;
        let suites = Suite::of_each(inputs)?;
        if suites.iter().all(|suite| suite.order_dependent().next().is_none()) {
            return Err(Error::Request(
                "no test in these scenarios depends on another, so there is nothing to detect"
                    .into(),
            ));
        }
        let are_named = !algorithms.is_empty();
        if !are_named {
            algorithms.extend(DetectorKind::iter().map(Algorithm::BuiltIn));
        }
        let mut left_out = Vec::new();
        algorithms.retain(|algorithm| match algorithm {
            Algorithm::BuiltIn(kind) if !no_limit => {
                check_limit(*kind, &suites, trials).map_err(|cost| left_out.push(cost)).is_ok()
            }
            _ => true,
        });
        if let Some(cost) = left_out.first().filter(|_| are_named || algorithms.is_empty()) {
            return Err(Error::Request(cost.clone()));
        }

        progress.begin(algorithms.len() as u64, "detectors");
        let mut scores = Vec::new();
        for mut algorithm in algorithms {
            let score = match &mut algorithm {
                Algorithm::BuiltIn(kind) => score::score_built_in(&suites, *kind, trials),
                other => score::score_detector(&suites, other.detector(), trials),
            };
            scores.push((algorithm.detector().name(), score?));
            algorithm.check()?;
            progress.advance(1);
        }
        let tests = suites.iter().map(|suite| suite.scenario().tests.len()).sum();
        Ok(Self { scores, left_out, suites: suites.len(), tests, trials, min_correct })
    }

    fn shortfalls(&self) -> impl Iterator<Item = String> {
        let rows = self.scores.iter();
        rows.filter_map(|(name, score)| shortfall(name, score.correct(), self.min_correct))
    }
}

/// Fails with the cost of a detector that is past the limit.
fn check_limit(kind: DetectorKind, suites: &[Suite], trials: Trials) -> Result<(), String> {
    let (once, repeats) = (trials.workload(kind, suites), trials.suited_to(kind, suites).count);
    let [orders, executions] =
        [once.orders, once.test_executions].map(|each| each.saturating_mul(repeats));
    if orders <= MAX_ORDERS && executions <= MAX_EXECUTIONS {
        return Ok(());
    }
    let [orders, executions, max_orders, max_executions] =
        [orders, executions, MAX_ORDERS, MAX_EXECUTIONS].map(count);
    Err(format!(
        "{kind} needs {orders} orders and {executions} test executions, past the limit of {max_orders} and {max_executions}; give smaller suites, or --no-limit"
    ))
}

impl Output for Leaderboard {
    fn styled(&self) -> String {
        text::table(self)
    }

    fn notes(&self) -> Vec<String> {
        self.left_out.iter().cloned().chain(self.shortfalls()).collect()
    }

    fn holds(&self) -> bool {
        self.shortfalls().next().is_none()
    }
}
