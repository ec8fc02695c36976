//! What a search needs of a real test runner.

use super::{HuntError, Reproduction};
use crate::detect::{Outcome, Test, Verdict};
use std::time::{Duration, Instant};

/// Tests that a real runner can be made to run in a chosen order.
pub trait RealSuite {
    /// The name of each [`Test`].
    fn names(&self) -> &[String];

    /// Runs tests from a fresh state. Those after `victim` may be left out.
    fn run(&mut self, order: &[Test], victim: Option<Test>) -> Result<Trial, HuntError>;

    /// The command with which a user runs `order`.
    fn reproduction(&mut self, order: &[Test]) -> Reproduction;

    /// The order that the user says fails. Without one, the hunt looks for such an order.
    fn failing_order(&mut self) -> Option<Vec<Test>> {
        None
    }

    /// The test that a user or a log calls `name`.
    fn find(&self, name: &str) -> Option<Test> {
        self.names().iter().position(|it| it == name).map(|index| Test(index as u32))
    }

    /// The same for the test whose result the runs are then to report.
    fn victim(&mut self, name: &str) -> Option<Test> {
        self.find(name)
    }

    /// Whether a run tells how each of its tests fared, and not only the last.
    fn reports_every_test(&self) -> bool {
        true
    }

    /// Takes the rules for the runs that follow.
    fn set_rules(&mut self, _: Rules) {}

    /// A command that shows `contrast`. Where probes are not made by such a command, it is run first.
    fn confirm(&mut self, contrast: &Contrast) -> Result<Option<Reproduction>, HuntError> {
        Ok(Some(self.reproduction(&contrast.failing)))
    }

    /// Allows or forbids runs in forks of one process, and tells whether they were in use.
    fn set_forking(&mut self, _allowed: bool) -> bool {
        false
    }

    /// A suite whose tests are the modules that load before any test runs, and lastly `victim`.
    fn imports(&mut self, _victim: Test) -> Option<Box<dyn RealSuite + '_>> {
        None
    }

    /// What `tests` leave changed; none if the runner cannot tell.
    fn state_after(&mut self, _tests: &[Test]) -> Result<Option<Vec<State>>, HuntError> {
        Ok(None)
    }
}

/// One run of a real suite.
#[derive(Clone, Debug, Default)]
pub struct Trial {
    /// The order in which the tests were run, which is the one asked for if the runner can give it.
    pub order: Vec<Test>,
    /// How they fared.
    pub outcome: Outcome,
    /// How the runner ended and its last words, to explain a missing result.
    pub ending: String,
    /// How long the tests took that came to an end, as far as that is known.
    pub seconds: Vec<(Test, f64)>,
    /// What the failed ones said.
    pub messages: Vec<(Test, String)>,
    /// The failed ones that were stopped, each with the seconds for which it had been silent.
    pub hung: Vec<(Test, f64)>,
}

impl Trial {
    /// The test that hung or crashed, if that kept later ones from running.
    pub(in crate::real) fn stopper(&self) -> Option<Test> {
        // A test that skips has no result either, but it has a duration.
        let was_reached = |test: &Test| {
            !self.outcome.not_run.contains(test) || self.seconds.iter().any(|it| it.0 == *test)
        };
        let last = self.order.iter().rposition(was_reached)?;
        let test = self.order[last];
        (last + 1 < self.order.len() && self.outcome.failed.contains(&test)).then_some(test)
    }
}

/// What comes before a run, and what ends it early.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// A shell command that clears what earlier runs have left outside their process.
    pub reset: Option<String>,
    /// When the whole search has to end.
    pub deadline: Option<Instant>,
    /// By test: the silence after which it is taken to hang, if there is such a limit.
    pub hang_after: Vec<Option<Duration>>,
}

/// Two orders that end in one test, with different results for it.
#[derive(Clone, Debug)]
pub struct Contrast {
    /// The one in which it fails.
    pub failing: Vec<Test>,
    /// The one in which it passes, if that is part of the claim.
    pub passing: Option<Vec<Test>>,
    /// The runs that each gets to show that.
    pub tries: u64,
}

impl Contrast {
    /// Whether `run` shows it; none if the test had no result.
    pub(super) fn is_shown_by(
        &self,
        mut run: impl FnMut(&[Test]) -> Result<Outcome, HuntError>,
    ) -> Result<Option<bool>, HuntError> {
        let passing = self.passing.iter().map(|order| (order, Verdict::Passed));
        'sides: for (order, wanted) in [(&self.failing, Verdict::Failed)].into_iter().chain(passing)
        {
            for _ in 0..self.tries {
                match run(order)?.verdict(order[order.len() - 1]) {
                    Verdict::NotRun => return Ok(None),
                    verdict if verdict == wanted => continue 'sides,
                    _ => {}
                }
            }
            return Ok(Some(false));
        }
        Ok(Some(true))
    }
}

/// A piece of a process's state. Its value is never read out, since it may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct State {
    /// What it is.
    pub kind: StateKind,
    /// Its name, such as `shop.cart.ITEMS` or `TZ`.
    pub name: String,
}

/// The kinds of [`State`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StateKind {
    /// A global of a module, or an attribute of one of its classes.
    Global,
    /// An environment variable.
    Environment,
    /// The working directory.
    Directory,
}
