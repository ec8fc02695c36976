//! Shuffled, alone, and right after each test that could pollute.

use super::{Condition, MOST_TRIALS};
use crate::{
    experiment::Setup,
    lab::judge::{
        Reason,
        hearing::Hearing,
        trial::{Trials, listing},
    },
    scenario::{Order, RunnerValue, TestId},
};

impl Hearing<'_> {
    pub(super) fn vary_order(&mut self) {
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
}
