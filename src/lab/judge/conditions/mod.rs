//! Running a fix in other orders, with unlucky draws and at other speeds.

mod draws;
mod late;
mod luck;
mod order;
mod rare;
mod speed;

pub(super) use draws::outcomes;

use super::{
    Evidence, Note, Objection, Reason,
    hearing::Hearing,
    trial::{Failure, Failures, SMALL_SUITE, Subject},
};
use crate::{
    experiment::{Harness, Setup},
    scenario::{
        RunnerValue, Scope,
        edit::{Site, Value},
    },
    sim::RunError,
};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// The most tests that are tried alone, and the most pairs, draws and steps that are tried singly.
const MOST_TRIALS: usize = 40;

/// What a trial changes.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Condition {
    /// The tests are shuffled.
    Shuffle,
    /// The test runs alone.
    Alone,
    /// It runs right after this test.
    After(String),
    /// A draw in the step with this text gives this value.
    Draw(Arc<str>, Value),
    /// The step that had this text in the original draws this value, as it could there.
    OldDraw(Arc<str>, Value),
    /// The step with this text is much faster, and there are no time limits.
    Faster(Arc<str>),
    /// It is much slower, and there are none.
    Slower(Arc<str>),
    /// This write of a task, which used to follow a delay, comes late, and there are none.
    Late(Arc<str>),
    /// Some steps are faster and others slower, and there are none.
    UnevenLoad,
    /// Every step takes ten times as long, and the limits stay.
    Load,
    /// The race detector is on.
    RaceDetector,
    /// Four threads, where the original had one.
    Threads,
    /// Four processes, where it had one.
    Processes,
    /// Three passes, where it had one.
    Repeats,
}

impl<'a> Hearing<'a> {
    pub fn vary_conditions(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        self.vary_order();
        let (setup, sites) = self.focus();
        self.pin_draws(&setup, &sites);
        self.restore_draws(&setup);
        self.repeat_bad_luck(&setup);
        self.vary_speed(&setup, &sites);
        self.test_limits(&setup);
    }

    /// Notes what fails with overlap or repeats that the runner offers and the original did not use.
    pub fn try_more_overlap(&mut self) {
        if self.pending.is_empty() || !self.objections.is_empty() {
            return;
        }
        let (runner, fix) = (self.base.runner.clone(), self.fix.scenario);
        let shares_machine = fix.resources.iter().any(|it| it.scope == Scope::Machine);
        let trials = [
            (
                Condition::Threads,
                RunnerValue::Threads(4),
                runner.threads == 1 && runner.can_use_threads(),
            ),
            (
                Condition::Processes,
                RunnerValue::Processes(4),
                runner.processes == 1 && runner.can_use_processes() && shares_machine,
            ),
            (Condition::Repeats, RunnerValue::Count(3), runner.count == 1 && runner.can_repeat()),
        ];
        for (condition, value, _) in trials.into_iter().filter(|trial| trial.2) {
            let setup = self.base.with(value);
            for (subject, failure) in self.unsettled(&condition, self.trials.short(&setup)) {
                self.note(subject, &condition, &setup, failure);
            }
        }
    }

    /// The base, cut down in a large suite to the tests that bear on the flaky ones; and their steps,
    /// those of the flaky tests first.
    fn focus(&self) -> (Setup, Vec<Site<'a>>) {
        let (fix, mut setup) = (self.fix.scenario, self.base.clone());
        let mut tests = self.fix.running.clone();
        if !self.trials.is_small() && !self.pending.contains(&None) {
            let based = self.base.apply(fix);
            let mut components =
                Harness::new(&based, self.judge.sampling, &()).classes.components();
            components.retain(|it| it.tests.iter().any(|&test| self.pending.contains(&Some(test))));
            tests = components.into_iter().flat_map(|component| component.tests).collect();
            if (1..=SMALL_SUITE).contains(&tests.len()) {
                let names = tests.iter().map(|&test| fix[test].name.clone());
                setup = setup.with(RunnerValue::Only(names.collect()));
            }
        }
        let tests = self.fix.distinct(self.pending.iter().flatten().copied().chain(tests));
        let mut seen = FxHashSet::default();
        let sites = tests.into_iter().flat_map(|test| fix.sites_of(test));
        (setup, sites.filter(|site| seen.insert(site.id)).collect())
    }

    /// The failures of a trial, but for those of what has an objection already.
    fn unsettled(&mut self, condition: &Condition, result: Result<Failures, RunError>) -> Failures {
        let mut failures = result.unwrap_or_else(|error| {
            self.notes.push(Note::Untried(condition.clone(), error.fault.to_string()));
            Failures::new()
        });
        failures.retain(|subject, _| !self.failed.contains(subject));
        failures
    }

    /// Leaves `subjects` without a verdict, since a trial that they must pass has stopped.
    fn give_up(
        &mut self,
        subjects: Vec<Subject>,
        condition: &Condition,
        setup: &Setup,
        error: &RunError,
    ) {
        for subject in subjects {
            self.pending.remove(&subject);
            let reason = Reason::Untried(condition.clone(), error.fault.to_string());
            let evidence = Some(Evidence { setup: setup.clone(), seed: error.seed, rate: None });
            self.objections.push(Objection { test: self.fix.name(subject), reason, evidence });
        }
    }

    /// Objects to a failure if it `counts`, and otherwise notes it.
    fn settle(
        &mut self,
        subject: Subject,
        condition: &Condition,
        setup: &Setup,
        failure: Failure,
        counts: bool,
    ) {
        if counts {
            self.object(subject, Reason::Fragile(condition.clone()), setup, failure);
        } else {
            self.note(subject, condition, setup, failure);
        }
    }

    /// Notes a test's first weakness.
    fn note(&mut self, subject: Subject, condition: &Condition, setup: &Setup, failure: Failure) {
        let test = self.fix.name(subject);
        let is_about = |note: &Note| matches!(note, Note::Weakness { test: it, .. } if *it == test);
        if !self.notes.iter().any(is_about) {
            let (condition, evidence) = (condition.clone(), failure.under(setup));
            self.notes.push(Note::Weakness { test, condition, evidence });
        }
    }
}
