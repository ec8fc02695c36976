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

mod calls;
mod code;
mod go;
mod json;
mod language;
mod locals;
mod names;
mod obstacles;
mod packaging;
mod plan;
mod predict;
mod printer;
mod pytest;

#[cfg(test)]
mod tests;
mod text;
mod variables;
mod vitest;

pub use predict::Prediction;

use crate::{
    estimate::Rate,
    os::{
        files,
        update::{Maker, Update},
    },
    render::Output,
    runners,
    scenario::{
        self, Action, DEFAULT_TIMEOUT, GroupId, Member, Nanos, Order, Parallelism, Scenario, Scope,
        Script, Step, Test, TestId, Timers,
        analysis::{Pause, any},
        walk,
    },
    sim::{RunError, Seed},
};
use std::{borrow::Cow, path::Path};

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
    /// Vitest, in TypeScript.
    Vitest,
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
    /// The source files, [`SCENARIO_FILE`] and a `README.md`.
    pub files: Vec<File>,
    /// The scenario under the exported names, with the target's profile.
    pub scenario: Scenario,
    /// One for each test, in declared order.
    pub predictions: Vec<Prediction>,
    /// A seed that shows the rarest of the predicted failures, if there is one.
    pub seed: Seed,
    /// How often a run fails with an unhandled error, which fails no test, if it ever does.
    pub unhandled: Option<Rate>,
    /// Where it has been written, if it has.
    folder: Option<String>,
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
    /// A file could not be written, or is not flakesim's to replace.
    #[error(transparent)]
    Write(#[from] files::Error),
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
            Target::Vitest => Self::follow(&vitest::plan(original), original, target),
        }
    }

    fn follow(plan: &plan::Plan, original: &Scenario, target: Target) -> Result<Self, ExportError> {
        let text = plan.text(original);
        let scenario = scenario::Document::parse(SCENARIO_FILE, &text)?.check()?;
        let (predictions, unhandled, seed) = predict::compared(original, &scenario, target)?;
        let mut files = match target {
            Target::Go => go::files(&scenario),
            Target::Pytest => pytest::files(&scenario),
            Target::Vitest => vitest::files(&scenario),
        };
        files.push(File::new(SCENARIO_FILE, text));
        let mut export =
            Self { target, files, scenario, predictions, seed, unhandled, folder: None };
        export.files.push(File::new("README.md", text::readme(&export, original.about.as_deref())));
        Ok(export)
    }

    /// Writes the files into `folder`, or none of them if one would replace a user's own work.
    pub fn write(self, folder: &Path) -> Result<Self, ExportError> {
        let files = self.files.iter().map(|it| (it.path.clone(), it.text.clone().into_bytes()));
        Update::folder(folder, files.collect(), Maker::Export).apply()?;
        Ok(Self { folder: Some(folder.to_string_lossy().into()), ..self })
    }

    /// The real command that runs the suite in its folder, in the order of its seed.
    pub fn command(&self) -> Vec<String> {
        runners::command_line(&self.scenario, self.seed).unwrap_or_default()
    }
}

impl Output for Export {
    fn styled(&self) -> String {
        text::summary(self)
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

/// A test's time limit, if it can run into one that is shorter than the default ten minutes.
fn time_limit(scenario: &Scenario, test: &Test) -> Option<Nanos> {
    test.timeout.filter(|&limit| limit < DEFAULT_TIMEOUT && takes_time(scenario, test))
}

fn takes_time(scenario: &Scenario, test: &Test) -> bool {
    let mut hooks = scenario.lineage(test.group).map(|group| &scenario[group].hooks.before_each);
    pauses(&test.script) || hooks.any(pauses)
}

fn has_time_limits(scenario: &Scenario) -> bool {
    scenario.tests.iter().any(|test| time_limit(scenario, test).is_some())
}

/// All that runs in the process of `unit`.
fn scripts_in(scenario: &Scenario, unit: GroupId) -> Vec<&Script> {
    let mut scripts = Vec::from(scenario[GroupId::ROOT].hooks.scripts());
    let mut members = vec![Member::Group(unit)];
    while let Some(member) = members.pop() {
        match member {
            Member::Test(test) => scripts.push(&scenario[test].script),
            Member::Group(group) => {
                scripts.extend(scenario[group].hooks.scripts());
                members.extend(&scenario[group].members);
            }
        }
    }
    scripts
}

/// A script's steps, split into those that start `[background]` actors and its own.
fn split_actors(script: &Script) -> (&[Step], &[Step]) {
    let is_actor =
        |step: &&Step| matches!(step.action, Action::Spawn { scope, .. } if scope != Scope::Test);
    script.steps.split_at(script.steps.iter().take_while(is_actor).count())
}

/// Whether `wanted` accepts any of `steps`, at any depth.
fn has_action(steps: &[Step], wanted: impl Fn(&Action) -> bool) -> bool {
    let mut found = false;
    walk(steps, &mut |step| found |= wanted(&step.action));
    found
}

/// Whether a script starts, joins or cancels tasks of its own.
fn needs_tasks(script: &Script) -> bool {
    any(split_actors(script).1, |it| it.spawns() || it.cancels || it.pause == Some(Pause::Join))
}

fn has_fake_timers(scenario: &Scenario) -> bool {
    scenario.tests.iter().any(|test| test.timers == Timers::Fake)
}

fn pauses(script: &Script) -> bool {
    any(&script.steps, |step| step.pause.is_some())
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
