//! Running a fix in other orders, with unlucky draws and at other speeds.

use super::{
    Note, Reason,
    hearing::Hearing,
    trial::{Failure, Failures, SMALL_SUITE, Subject, Trials, listing},
    workarounds::typical,
};
use crate::{
    experiment::{Harness, Setup},
    scenario::{
        Distribution, Expr, ExprKind, Nanos, Order, RunnerValue, SECOND, Scenario, Scope, TestId,
        Type, Word,
        edit::{Edit, Pace, Site, Steps, Value},
        round_duration, to_number,
    },
    sim::{RunError, Seed, Simulator, Trace},
};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// The most tests that are tried alone, and the most pairs, draws and steps that are tried singly.
const MOST_TRIALS: usize = 40;
/// A failure that takes worse luck than this is not held against a fix.
const NEGLIGIBLE: f64 = 1e-9;
/// A limit that the fix has added is too tight if a tenfold slowdown reaches it this often.
const TIGHT: f64 = 0.05;

/// The fewest runs that try a limit which caused a flake, since only a long tail reaches a raised one.
const TAIL_RUNS: u64 = 10_000;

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
    /// The step with this text is much faster, and there are no time limits.
    Faster(Arc<str>),
    /// It is much slower, and there are none.
    Slower(Arc<str>),
    /// Some steps are faster and others slower, and there are none.
    UnevenLoad,
    /// Every step takes ten times as long, and the limits stay.
    Load,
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

    fn vary_order(&mut self) {
        let runner = self.base.runner.clone();
        let changed = self.changed.iter().map(|&(_, test)| Some(test));
        let tests = self.fix.distinct(self.pending.iter().copied().chain(changed).flatten());
        if runner.can_shuffle() && !runner.order.is_shuffled() && self.fix.running.len() > 1 {
            self.try_order(Condition::Shuffle, None);
        }
        for &test in tests.iter().take(MOST_TRIALS) {
            self.try_order(Condition::Alone, Some(&[test]));
        }
        // Many cleaners make a shuffle that shows a polluter rare.
        let others = self.fix.distinct(self.fix.running.iter().copied());
        let writes: Vec<_> = others.iter().map(|&test| self.fix.footprint(test).writes).collect();
        let mut pairs = Vec::new();
        for &test in tests.iter().take(MOST_TRIALS).filter(|_| runner.can_shuffle()) {
            let mut reads = self.fix.footprint(test).reads;
            reads.retain(|&id| runner.shares(self.fix.scenario[id].scope));
            let writers = others.iter().zip(&writes).filter(|&(&other, writes)| {
                other != test && writes.iter().any(|id| reads.contains(id))
            });
            pairs.extend(writers.map(|(&other, _)| [other, test]));
        }
        for pair in pairs.iter().take(MOST_TRIALS) {
            self.try_order(Condition::After(self.fix.scenario[pair[0]].name.clone()), Some(pair));
        }
    }

    /// Runs the `listed` tests, of which the last is on trial, or else a shuffle of all.
    fn try_order(&mut self, condition: Condition, listed: Option<&[TestId]>) {
        let arrange = |setup: &Setup, listed: Option<&[TestId]>| match listed {
            Some(tests) => listing(setup, tests),
            None => setup.with(RunnerValue::Order(Order::Shuffle)),
        };
        let run = |trials: Trials, setup: &Setup| {
            if listed.is_some() { trials.short(setup) } else { trials.long(setup) }
        };
        let setup = arrange(&self.base, listed);
        let mut failures = self.unsettled(&condition, run(self.trials, &setup));
        failures.retain(|subject, _| listed.is_none_or(|tests| tests.last() == subject.as_ref()));
        if failures.is_empty() {
            return;
        }
        let original = self.original.scenario;
        let old_ids = |tests: &[TestId]| -> Vec<_> {
            tests.iter().filter_map(|&test| self.original.test(&self.fix, test)).collect()
        };
        let old_setup = arrange(&Setup::of(&original.runner), listed.map(old_ids).as_deref());
        let before =
            run(Trials::new(original, self.judge.sampling), &old_setup).unwrap_or_default();
        let keeps_order = !original.runner.order.is_shuffled()
            && old_ids(&self.fix.running) == self.original.running
            && self.fix.running.len() == self.original.running.len();
        for (subject, failure) in failures {
            let before = self.original.subject(&self.fix, subject).and_then(|it| before.get(&it));
            if self.pending.contains(&subject) {
                // An order that the original never ran in may show a second weakness of a flaky test.
                let is_another = keeps_order
                    && self.failure_before(subject).is_some()
                    && before.is_some_and(|before| self.is_worse(subject, &before.rate));
                self.settle(subject, &condition, &setup, failure, !is_another);
            } else if before.is_none() && self.is_broken(subject, &failure) {
                self.object(subject, Reason::Broken(Some(condition.clone())), &setup, failure);
            } else {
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

    /// Finds a flake that a fix has only made too rare to sample.
    fn pin_draws(&mut self, base: &Setup, sites: &[Site]) {
        let fix = self.fix.scenario;
        let mut pins = Vec::new();
        // A loop that draws until it succeeds would never end.
        for site in sites.iter().filter(|site| site.delay().is_none() && !site.context.in_while) {
            let repeats = matches!(site.step.action, crate::scenario::Action::While { .. });
            for (index, draw) in site.draws().into_iter().enumerate().filter(|_| !repeats) {
                let likely = outcomes(draw).into_iter().filter(|&(_, chance)| chance >= NEGLIGIBLE);
                pins.extend(
                    likely
                        .map(|(word, chance)| (site, index, Value::of(fix, draw.ty, word), chance)),
                );
            }
        }
        for (site, index, value, chance) in pins.into_iter().take(MOST_TRIALS) {
            let condition = Condition::Draw(site.step.text.clone(), value.clone());
            let setup = base.with(Edit::Pin(site.id.into(), index, value));
            let Ok(failures) = self.trials.short(&setup) else { continue };
            for (subject, failure) in failures {
                // The first draw may have any value; it takes luck for the others to match it.
                let luck = || chance.powi(draws_made(fix, &setup, site, failure.seed).max(2) - 1);
                if self.pending.contains(&subject) && luck() >= NEGLIGIBLE {
                    self.settle(subject, &condition, &setup, failure, true);
                }
            }
        }
    }

    fn vary_speed(&mut self, base: &Setup, sites: &[Site]) {
        let delays = sites.iter().filter(|site| site.delay().is_some() && !site.context.in_poll);
        let delays: Vec<_> = delays.collect();
        if delays.is_empty() {
            return;
        }
        // The added time outlasts any fixed pause, and its spread defeats any poll's rhythm.
        let pauses = delays.iter().filter_map(|site| typical(site.delay()?)).fold(0, Nanos::max);
        let span =
            round_duration(self.longest_run(base).max(pauses).max(SECOND / 1000), Nanos::MAX);
        let span = span.min(1000 * 3600 * SECOND);
        let (fast, slow) = (Pace::times(0.001), Pace::times(30.0).plus(10 * span, 20 * span));
        let mut trials = Vec::new();
        for site in delays.iter().take(MOST_TRIALS) {
            let (text, own) = (&site.step.text, Steps::from(site.id));
            trials.push((Condition::Slower(text.clone()), own.clone(), slow.clone()));
            trials.push((Condition::Faster(text.clone()), own, fast.clone()));
        }
        trials.sort_by_key(|trial| matches!(trial.0, Condition::Faster(_)));
        if delays.len() > 1 {
            let uneven = Pace::any_of(&[0.001, 1.0, 1.0, 3.0, 30.0]);
            trials.push((Condition::UnevenLoad, Steps::Delays, uneven));
        }
        for (condition, steps, pace) in trials {
            if self.pending.is_empty() {
                return;
            }
            let setup = base.with(Edit::NoLimits).with(Edit::Stretch(steps, pace.clone()));
            for (subject, failure) in self.unsettled(&condition, self.trials.short(&setup)) {
                let counts = self.pending.contains(&subject)
                    && !self.is_second_weakness(subject, &condition, &pace);
                self.settle(subject, &condition, &setup, failure, counts);
            }
        }
    }

    /// Whether `subject` was flaky only among other tests, and this speed fails the original alone too.
    fn is_second_weakness(&self, subject: Subject, condition: &Condition, pace: &Pace) -> bool {
        let original = self.original.scenario;
        let test = subject.and_then(|test| self.original.test(&self.fix, test));
        let Some(test) = test.filter(|_| self.failure_before(subject).is_some()) else {
            return false;
        };
        let steps = match condition {
            Condition::Faster(text) | Condition::Slower(text) => Steps::Written(text.clone()),
            _ => Steps::Delays,
        };
        let trials = Trials::new(original, self.judge.sampling);
        let alone = listing(&Setup::of(&original.runner), &[test]);
        let stretched = alone.with(Edit::NoLimits).with(Edit::Stretch(steps, pace.clone()));
        trials.short(&stretched).is_ok_and(|it| !it.is_empty())
            && trials.long(&alone).is_ok_and(|it| it.is_empty())
    }

    /// Slows every step tenfold, with the limits in place.
    fn test_limits(&mut self, base: &Setup) {
        if self.pending.is_empty() {
            return;
        }
        let slow = Edit::Stretch(Steps::Delays, Pace::times(10.0));
        let setup = base.with(RunnerValue::Load(None)).with(slow);
        let was_too_slow = |hearing: &Self, subject| {
            let subject = hearing.original.subject(&hearing.fix, subject);
            subject.is_some_and(|subject| hearing.judge.too_slow.contains(&subject))
        };
        let any = self.pending.iter().any(|&subject| was_too_slow(self, subject));
        let failures = if any {
            self.trials.within(&setup, self.judge.sampling.runs.max(TAIL_RUNS))
        } else {
            self.trials.short(&setup)
        };
        for (subject, failure) in self.unsettled(&Condition::Load, failures) {
            let is_tight = || {
                failure.rate.value() >= TIGHT
                    && !failure.only_times_out
                    && self.failure_before(subject).is_some()
                    && subject.is_some_and(|test| self.has_new_limit(test))
            };
            let counts =
                self.pending.contains(&subject) && (was_too_slow(self, subject) || is_tight());
            self.settle(subject, &Condition::Load, &setup, failure, counts);
        }
    }

    /// Whether `test` has a step that gives up, or a polling loop, that it lacked in the original.
    fn has_new_limit(&self, test: TestId) -> bool {
        let old =
            self.original.test(&self.fix, test).map(|old| self.original.scenario.sites_of(old));
        let is_new = |site: &Site| old.iter().flatten().all(|old| old.step.text != site.step.text);
        self.fix.scenario.sites_of(test).iter().any(|site| {
            let step = site.step.action.behaviour();
            (site.context.in_poll || step.checks && step.waits()) && is_new(site)
        })
    }

    /// The simulated time of the longest of a few runs.
    fn longest_run(&self, setup: &Setup) -> Nanos {
        let program = self.trials.compile(setup);
        let mut simulator = Simulator::new(&program);
        let seeds = if self.trials.is_small() { 0..50 } else { 0..2 };
        seeds.filter_map(|seed| simulator.run(Seed(seed), &mut ()).ok()).max().unwrap_or(0)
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

/// The values of a discrete draw that are most likely to matter, each with its chance.
pub(super) fn outcomes(draw: &Expr) -> Vec<(Word, f64)> {
    let ExprKind::Draw(distribution, arguments) = &draw.kind else {
        return Vec::new();
    };
    let known: Option<Vec<_>> = arguments.iter().map(Expr::constant).collect();
    match (distribution, known.as_deref()) {
        (Distribution::Chance, Some(&[p])) => vec![(1, to_number(p)), (0, 1.0 - to_number(p))],
        (Distribution::Uniform, Some(&[low, high])) if draw.ty == Type::Integer => {
            [low, high].map(|end| (end, 1.0 / (high as f64 - low as f64 + 1.0))).into()
        }
        (Distribution::Pick, Some(all)) => {
            all.iter().map(|&it| (it, 1.0 / all.len() as f64)).collect()
        }
        _ => Vec::new(),
    }
}

/// How often the step at `site` runs before the first failure of a run.
fn draws_made(fix: &Scenario, setup: &Setup, site: &Site, seed: Seed) -> i32 {
    let events =
        Trace::record(setup.apply(fix), seed).map(|trace| trace.events).unwrap_or_default();
    let before = events.iter().take_while(|it| !matches!(it.kind, crate::sim::EventKind::Fail(_)));
    before.filter(|it| it.step.as_ref().is_some_and(|step| step.span == site.step.span)).count()
        as i32
}
