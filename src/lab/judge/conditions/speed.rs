//! Faster and slower steps, without the time limits and then with them.

use super::{Condition, MOST_TRIALS};
use crate::{
    experiment::Setup,
    lab::judge::{
        hearing::Hearing,
        trial::{Subject, Trials, listing},
        workarounds::typical,
    },
    scenario::{
        Nanos, RunnerValue, SECOND, TestId,
        edit::{Edit, Fault, Pace, Site, Steps},
        round_duration,
    },
    sim::{Seed, Simulator},
};

/// A limit that the fix has added is too tight if a tenfold slowdown reaches it this often.
const TIGHT: f64 = 0.05;
/// The fewest runs that try a limit which caused a flake, since only a long tail reaches a raised one.
const TAIL_RUNS: u64 = 10_000;

impl Hearing<'_> {
    pub(super) fn vary_speed(&mut self, base: &Setup, sites: &[Site]) {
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
            let result = self.trials.short(&setup);
            if let Err(error) = &result {
                return self.give_up(
                    self.pending.iter().copied().collect(),
                    &condition,
                    &setup,
                    error,
                );
            }
            for (subject, failure) in self.unsettled(&condition, result) {
                let counts = self.pending.contains(&subject)
                    && !self.is_second_weakness(subject, &condition, &pace);
                self.settle(subject, &condition, &setup, failure, counts);
            }
        }
        for (text, write) in self.hastened_writes() {
            let (condition, late) = (Condition::Late(text), Fault::Late(10 * span, 20 * span));
            let setup = base.with(Edit::NoLimits).with(Edit::Plant(write.into(), late));
            for (subject, failure) in self.unsettled(&condition, self.trials.short(&setup)) {
                self.settle(subject, &condition, &setup, failure, self.pending.contains(&subject));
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
    pub(super) fn test_limits(&mut self, base: &Setup) {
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
            (site.context.in_poll || step.waits() && (step.checks || step.contains(|it| it.checks)))
                && is_new(site)
        })
    }

    /// The simulated time of the longest of a few runs.
    fn longest_run(&self, setup: &Setup) -> Nanos {
        let program = self.trials.compile(setup);
        let mut simulator = Simulator::new(&program);
        let seeds = if self.trials.is_small() { 0..50 } else { 0..2 };
        seeds.filter_map(|seed| simulator.run(Seed(seed), &mut ()).ok()).max().unwrap_or(0)
    }
}
