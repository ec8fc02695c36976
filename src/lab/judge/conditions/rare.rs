//! Failures that are too rare for any of the other trials to show.

use crate::{
    experiment::Setup,
    lab::{
        judge::{Evidence, Note, Objection, Reason, hearing::Hearing},
        rare::{self, RareFailure},
    },
    scenario::{
        RunnerKey, SECOND, TestId,
        edit::{Edit, Pace},
    },
    sim::{Results, Seed, Simulator},
};
use std::sync::Arc;

impl Hearing<'_> {
    /// Objects to a rare failure of a test that would otherwise count as fixed. One that only exceeds
    /// a limit is a note, since a limit that has come through the other trials is generous.
    pub fn search_for_rare_failures(&mut self) {
        let fixed = self.pending.iter().flatten().copied().filter(|&test| {
            let name = self.fix.name(Some(test));
            self.objections.iter().all(|objection| objection.test != name)
        });
        let tests = self.fix.distinct(fixed);
        if tests.is_empty() {
            return;
        }
        let (fix, sampling) = (self.fix.scenario, self.judge.sampling);
        let (base, sites) = self.focus();
        let pauses = sites.iter().filter(|site| site.context.in_poll && site.delay().is_some());
        let mut no_limits = vec![Edit::NoLimits];
        if pauses.clone().next().is_some() {
            // A long tail would outlast even a poll that is a thousand times as patient.
            let pauses = pauses.map(|site| site.id).collect();
            no_limits.push(Edit::Stretch(pauses, Pace::exactly(3600 * SECOND)));
        }
        let lift =
            |setup: &Setup| no_limits.iter().fold(setup.clone(), |it, edit| it.with(edit.clone()));

        for failure in rare::refute(fix, &base, tests, sampling) {
            let run = failure.run.as_ref();
            if run
                .is_some_and(|(setup, seed)| self.fails_or_hangs(failure.test, &lift(setup), *seed))
            {
                self.object_to_rare(failure, &base);
            } else if let Some(other) =
                rare::refute(fix, &lift(&base), [failure.test], sampling).pop()
            {
                self.object_to_rare(other, &lift(&base));
            } else {
                let (test, evidence) = (fix[failure.test].name.clone(), evidence(&failure));
                self.notes.push(Note::GenerousLimit { test, failure, evidence });
            }
        }
    }

    fn fails_or_hangs(&self, test: TestId, setup: &Setup, seed: Seed) -> bool {
        let (program, mut results) = (self.trials.compile(setup), Results::default());
        Simulator::new(&program).run(seed, &mut results).is_err()
            || results.outcome(test).is_failure()
    }

    /// Objects to `failure`, which was found under `setup`, for its test and the copies of that.
    fn object_to_rare(&mut self, failure: RareFailure, setup: &Setup) {
        let fix = self.fix.scenario;
        let as_written = Setup::as_written(&fix.runner).with(setup.runner.get(RunnerKey::Only));
        let (test, evidence) = (failure.test, evidence(&failure));
        let reason = Reason::Rarer { failure, is_as_written: *setup == as_written };
        let is_copy = |it: &TestId| Arc::ptr_eq(&fix[*it].script, &fix[test].script);
        for copy in Vec::from_iter(self.pending.iter().flatten().copied().filter(is_copy)) {
            self.pending.remove(&Some(copy));
            self.failed.insert(Some(copy));
            self.objections.push(Objection {
                test: self.fix.name(Some(copy)),
                reason: reason.clone(),
                evidence: evidence.clone().filter(|_| copy == test),
            });
        }
    }
}

fn evidence(failure: &RareFailure) -> Option<Evidence> {
    failure.run.clone().map(|(setup, seed)| Evidence { setup, seed, rate: None })
}
