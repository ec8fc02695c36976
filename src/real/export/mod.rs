//! From a scenario to a real test suite with the same flake.
//!
//! The scenario is first rearranged and renamed for the target, as a scenario of its own. The code
//! is generated from that one, so it is also the one that predicts what the real runner does.
//!
//! ```
//! use flakesim::real::export::{Export, Target};
//!
//! let scenario = "tests.rolls_a_die = 'expect uniform(1, 6) != 6'".parse()?;
//! let export = Export::new(&scenario, Target::Go)?;
//! assert_eq!(export.predictions[0].name, "suite::TestRollsADie");
//! assert!(export.files.iter().any(|file| file.text.contains("func TestRollsADie(")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod code;
mod go;
pub(crate) mod json;
mod language;
mod names;
mod obstacles;
mod plan;
mod predict;
mod printer;
mod pytest;
mod survey;
#[cfg(test)]
mod tests;
pub(crate) mod text;

pub use predict::Prediction;

use crate::{
    runners,
    scenario::{self, GroupId, Member, Order, Parallelism, Scenario, TestId},
    sim::{RunError, Seed},
};
use std::borrow::Cow;

/// The name of the exported scenario among the files.
pub const SCENARIO_FILE: &str = "scenario.toml";

/// The most tests in an export, whose code has a function for each.
pub const MOST_TESTS: usize = 20_000;

/// A test runner to export to.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Target {
    /// `go test`.
    Go,
    /// pytest with pytest-randomly.
    Pytest,
}

/// A file of an export.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Its path from the export's folder, with `/` between the parts.
    pub path: String,
    /// Its contents.
    pub text: String,
}

impl File {
    /// A file to be written.
    pub(crate) fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into() }
    }
}

/// A real suite, and what it is predicted to do.
#[derive(Clone, Debug)]
pub struct Export {
    /// The runner that it is for.
    pub target: Target,
    /// The source files, and [`SCENARIO_FILE`].
    pub files: Vec<File>,
    /// The scenario under the exported names, with the target's profile.
    pub scenario: Scenario,
    /// One for each test, in declared order.
    pub predictions: Vec<Prediction>,
    /// A seed that shows the rarest of the predicted failures, if there is one.
    pub seed: Seed,
}

/// Why a scenario was not exported.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The target has no counterpart for these parts of the scenario.
    #[error("{0} cannot express this scenario:{list}", list = .1.iter().map(|it| format!("\n  {it}")).collect::<String>())]
    Inexpressible(Target, Vec<String>),
    /// It has more than [`MOST_TESTS`].
    #[error("{0} tests are past the limit of {MOST_TESTS} for an export")]
    TooManyTests(usize),
    /// The rearranged scenario is not valid.
    #[error("the exported scenario is not valid: {0}")]
    Invalid(#[from] scenario::Error),
    /// A simulated run broke down.
    #[error(transparent)]
    Run(#[from] RunError),
}

impl Export {
    /// Exports a scenario, or names what stands in the way.
    pub fn new(original: &Scenario, target: Target) -> Result<Self, ExportError> {
        if original.tests.len() > MOST_TESTS {
            return Err(ExportError::TooManyTests(original.tests.len()));
        }
        let original = &*without_needless_list(original);
        let obstacles = obstacles::find(original, target);
        if !obstacles.is_empty() {
            return Err(ExportError::Inexpressible(target, obstacles));
        }
        match target {
            Target::Go => Self::follow(&go::plan(original), original, target),
            Target::Pytest => {
                Self::follow(&pytest::plan(original), original, target).or_else(|refusal| {
                    Self::follow(&pytest::padded_plan(original), original, target).or(Err(refusal))
                })
            }
        }
    }

    fn follow(plan: &plan::Plan, original: &Scenario, target: Target) -> Result<Self, ExportError> {
        let text = plan.text(original);
        let scenario = scenario::Document::parse(SCENARIO_FILE, &text)?.check()?;
        let (predictions, seed) = predict::both(original, &scenario)?;
        let changes: Vec<_> = predictions.iter().filter_map(|it| it.discrepancy(target)).collect();
        if !changes.is_empty() {
            return Err(ExportError::Inexpressible(target, changes));
        }
        let mut files = match target {
            Target::Go => go::files(&scenario),
            Target::Pytest => pytest::files(&scenario),
        };
        files.push(File::new(SCENARIO_FILE, text));
        Ok(Self { target, files, scenario, predictions, seed })
    }

    /// The real command that runs the suite in its folder, in the order of its seed.
    pub fn command(&self) -> Vec<String> {
        runners::command_line(&self.scenario, self.seed).unwrap_or_default()
    }
}

/// A list of tests in their declared order is a selection, which any runner can make.
fn without_needless_list(scenario: &Scenario) -> Cow<'_, Scenario> {
    match &scenario.runner.order {
        Order::List(listed) if listed.is_sorted() => {
            let mut selected = scenario.clone();
            selected.runner.order = Order::Declared;
            for (id, test) in scenario.test_ids().zip(&mut selected.tests) {
                test.selected &= listed.binary_search(&id).is_ok();
            }
            Cow::Owned(selected)
        }
        _ => Cow::Borrowed(scenario),
    }
}

fn units(scenario: &Scenario) -> impl Iterator<Item = GroupId> {
    scenario[GroupId::ROOT].members.iter().filter_map(|member| match member {
        Member::Group(unit) => Some(*unit),
        Member::Test(_) => None,
    })
}

/// Whether a test may run beside others, or is marked to.
fn may_overlap(scenario: &Scenario, test: TestId) -> bool {
    let groups = scenario.lineage(scenario[test].group).map(|group| scenario[group].parallel);
    let mut marks = [scenario[test].parallel].into_iter().chain(groups).flatten();
    match scenario.runner.parallel {
        Parallelism::All => scenario.runner.threads > 1 && marks.next() != Some(false),
        Parallelism::Marked => marks.any(|mark| mark),
    }
}
