//! What a hunt found.

use super::{HuntError, State};
use crate::detect::{Effect, Test};
use serde::Serialize;

/// The end of a hunt, however it came about.
#[derive(Clone, Debug, Default, Serialize)]
pub struct HuntReport {
    /// The name of the finder.
    #[serde(skip)]
    pub finder: String,
    /// The test that fails; none if it was left to the hunt to find one, and it did not.
    pub victim: Option<String>,
    /// The tests to blame: empty for "no other test", none for "could not tell".
    pub culprits: Option<Vec<String>>,
    /// Other sets of tests that would do as well as the culprits; none if they were not looked for.
    pub alternatives: Option<Vec<Vec<String>>>,
    /// Whether there seem to be more of those.
    pub more_alternatives: bool,
    /// The culprits that themselves fail on the way, and did no harm where they passed.
    pub failing_culprits: Vec<String>,
    /// What the culprits leave changed; none if the runner cannot tell.
    pub state: Option<Vec<State>>,
    /// What the victim said when it last failed.
    pub message: Option<String>,
    /// What kind of answer that is.
    pub conclusion: Conclusion,
    /// The probability of the answer under the finder's own model, if it has one.
    pub confidence: Option<f64>,
    /// If undecided: the tests still under suspicion.
    pub suspects: Vec<NamedSuspect>,
    /// If nobody is to blame: how large an effect the probes ruled out.
    pub ruled_out: Option<Effect>,
    /// The victim's results directly after the culprits.
    pub with_culprits: Evidence,
    /// Its results by itself.
    pub alone: Evidence,
    /// Whether it has passed in any run.
    pub has_passed: bool,
    /// The tests that were stopped in some run, the victim or not.
    pub hangs: Vec<Hang>,
    /// The command that came before each run.
    pub reset: Option<String>,
    /// A command that makes it fail.
    pub reproduce: Option<Reproduction>,
    /// How many tests the suite has.
    pub tests: usize,
    /// The runs that it took to see a failure.
    pub search_runs: u64,
    /// The runs after that.
    pub probes: u64,
    /// The probes in which the victim had no result. They count as neither a pass nor a failure.
    pub probes_without_result: u64,
    /// The runs that looked for alternatives.
    pub alternative_probes: u64,
    /// The tests executed in all runs.
    pub test_executions: u64,
    /// Why it ended early, if it did.
    pub cut_short: Option<Cut>,
}

/// The kinds of answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    /// No run failed, so there was nothing to explain.
    #[default]
    NoFailure,
    /// The victim fails after the culprits.
    Polluted,
    /// It fails unless the culprits run first.
    NeedsSetup,
    /// Many tests each make it a little likelier to fail. The culprits are all that were run for that.
    AddUp,
    /// It fails once the culprits, which are modules, have been imported.
    Import,
    /// It fails unless they have been.
    NeedsImport,
    /// Its result changed for good during the hunt, so some state outlives the process.
    OutlivesProcess,
    /// No other test is to blame.
    Nobody,
    /// The finder could not tell.
    Undecided,
}

/// Why a hunt ended before its finder was done.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "reason", content = "detail", rename_all = "snake_case")]
pub enum Cut {
    /// The budget was spent.
    Budget,
    /// The user asked to stop.
    Interrupted,
    /// The suite could no longer be run, for this reason.
    Broken(String),
}

impl From<HuntError> for Cut {
    fn from(error: HuntError) -> Self {
        match error {
            HuntError::Spent => Self::Budget,
            HuntError::Interrupted => Self::Interrupted,
            error => Self::Broken(error.to_string()),
        }
    }
}

/// A test that did not end.
#[derive(Clone, Debug, Serialize)]
pub struct Hang {
    /// Its name.
    pub name: String,
    /// The longest that it was given.
    pub seconds: f64,
}

/// A test that has not been cleared.
#[derive(Clone, Debug, Serialize)]
pub struct NamedSuspect {
    /// Its name.
    pub name: String,
    /// The probability that it is a culprit, if the finder has a model.
    pub blame: Option<f64>,
}

/// The victim's results in one order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Evidence {
    /// The runs in which it failed.
    pub failed: u64,
    /// The runs in which it had a result.
    pub runs: u64,
}

/// How to run some tests in order without flakesim.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reproduction {
    /// The command, as words.
    pub command: Vec<String>,
    /// The tests that it runs.
    pub order: Vec<String>,
    /// The file in which the command expects those, one to a line, if it does.
    pub order_file: Option<String>,
    /// What the user should know before relying on it.
    pub caveat: Option<String>,
}

impl Reproduction {
    /// A command that runs `order`, which holds indexes into `names`.
    pub fn new(command: Vec<String>, order: &[Test], names: &[String]) -> Self {
        let order = order.iter().map(|test| names[test.index()].clone()).collect();
        Self { command, order, order_file: None, caveat: None }
    }
}
