//! Whether each test that a fix has changed still catches the faults that it caught.

use super::{
    Bug, Condition, Evidence, Lapse, Note, Objection, Reason,
    faults::{Planting, plantings},
    healthy::Healthy,
    hearing::Hearing,
    trial::listing,
    versions::Side,
    work,
};
use crate::{
    experiment::Setup,
    scenario::{Owner, RunnerValue, Scenario, TestId},
};

/// The most tests of a large suite that are examined for a change to their own steps, and for one to
/// a hook or a resource, which does much the same to every test.
const MOST_REWRITTEN: usize = 100;
const MOST_AFFECTED: usize = 10;
/// A test that misses a fault in no more than this share of runs catches it.
const RARELY: f64 = 0.05;
/// The most faults that are planted in one test.
const MOST_FAULTS: usize = 200;

impl Hearing<'_> {
    pub fn check_coverage(&mut self) {
        let examined = self.to_examine();
        self.unexamined = self.changed.len() - examined.len();
        for (old, new) in examined {
            if let Some((reason, evidence)) = self.loss(old, new) {
                let (test, evidence) = (self.fix.name(Some(new)), Some(evidence));
                self.objections.push(Objection { test, reason, evidence });
            } else {
                self.check_locking(old, new);
            }
        }
        if self.unexamined > 0 {
            self.notes.push(Note::Unexamined(self.unexamined));
        }
    }

    /// The changed tests or, in a large suite, some of them, the flaky ones first.
    fn to_examine(&self) -> Vec<(TestId, TestId)> {
        let mut changed = self.changed.clone();
        if self.trials.is_small() {
            return changed;
        }
        changed.sort_by_key(|&(_, new)| !self.was_flaky(Some(new)));
        let body = |scenario: &Scenario, test| -> Vec<_> {
            scenario.sites(Owner::Test(test)).iter().map(|site| site.step.text.clone()).collect()
        };
        let (affected, rewritten): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|&(old, new)| {
                body(self.original.scenario, old) == body(self.fix.scenario, new)
            });
        let rewritten = rewritten.into_iter().take(MOST_REWRITTEN);
        rewritten.chain(affected.into_iter().take(MOST_AFFECTED)).collect()
    }

    /// Objects to a data race in a test that has lost a lock.
    fn check_locking(&mut self, old: TestId, new: TestId) {
        let (original, fix) = (self.original.scenario, self.fix.scenario);
        let locks = |scenario: &Scenario, test| {
            let sites = scenario.sites_of(test);
            sites.iter().filter(|site| site.step.action.behaviour().locks().is_some()).count()
        };
        if locks(fix, new) >= locks(original, old)
            || !fix.runner.can_detect_races()
            || self.failed.contains(&Some(new))
        {
            return;
        }
        let had_race =
            Healthy::find(original, old, self.judge.sampling).is_none_or(|mut before| {
                before.setup = before.setup.with(RunnerValue::Race(true));
                before.misses(&[], 1.0).len() < before.seeds.len()
            });
        let setup = listing(&self.base, &[new]).with(RunnerValue::Race(true));
        let failure = self.trials.short(&setup).ok().and_then(|mut all| all.remove(&Some(new)));
        if let Some(failure) = failure.filter(|_| !had_race) {
            self.object(Some(new), Reason::Broken(Some(Condition::RaceDetector)), &setup, failure);
        }
    }

    fn loss(&mut self, old: TestId, new: TestId) -> Option<(Reason, Evidence)> {
        let before = Healthy::find(self.original.scenario, old, self.judge.sampling);
        let now = Healthy::find(self.fix.scenario, new, self.judge.sampling)?;
        let (original, fix) = (self.original.clone(), self.fix.clone());
        let (old, new) = (Side::new(&original, old), Side::new(&fix, new));
        let was_too_slow = self.judge.too_slow.contains(&Some(old.test));
        let lapse = work::lapse(&old, &new, before.as_ref(), &now, was_too_slow);
        // A write that changes nothing is best shown by the fault that then goes unnoticed.
        if let (Some(before), None | Some(Lapse::Write(_))) = (&before, &lapse) {
            if before.is_alone() || now.is_alone() {
                let caught = caught(&old, &new, before);
                let missed = missed(&caught, &new, &now)
                    .or_else(|| self.missed_in_suite(&caught, before, &now))
                    .or_else(|| self.check_copies(&caught, (&old, &new), &now));
                if missed.is_some() {
                    return missed;
                }
            } else if !self.failed.contains(&Some(new.test)) {
                // It still leans on other tests, whose faults it may rightly have ceased to share.
                self.unexamined += 1;
            }
        }
        let lapse = lapse.or_else(|| self.check_overlap((&old, &new), &before?, &now))?;
        Some((Reason::Idle(lapse), now.evidence(&[], now.seeds[0])))
    }

    /// The first fault that a flaky test misses in the whole suite, in just the runs that it used to
    /// fail: it may skip its check where the flake would strike.
    fn missed_in_suite(
        &self,
        caught: &[Caught],
        before: &Healthy,
        now: &Healthy,
    ) -> Option<(Reason, Evidence)> {
        if !self.pending.contains(&Some(now.test)) || !self.trials.is_small() || !before.is_alone()
        {
            return None;
        }
        let before = before.in_suite(Setup::of(&before.scenario.runner), self.judge.sampling);
        let mut now = now.in_suite(Setup::of(&self.base.runner), self.judge.sampling);
        now.seeds = before.failing_seeds(self.judge.sampling)?;
        caught.iter().find_map(|(Planting { bug, in_original, in_fix, .. }, _)| {
            // A test beside it may undo a stray write before the check.
            let is_fair = !(now.setup.is_parallel() && matches!(bug, Bug::StrayWrite { .. }));
            let edits = in_fix.as_ref().filter(|_| is_fair)?;
            let seeds = now.misses(edits, 0.5);
            let is_lost = now.exceeds(&seeds, 0.5)
                && !before.exceeds(&before.misses(in_original, RARELY), RARELY);
            let reason = Reason::Misses { bug: bug.clone(), catches_others: true };
            is_lost.then(|| (reason, now.evidence(edits, seeds[0])))
        })
    }
}

/// A fault that the original catches, and the share of runs in which the fix may miss it.
pub(super) type Caught<'a> = (Planting<'a>, f64);

fn caught<'a>(old: &Side<'a>, new: &Side, before: &Healthy) -> Vec<Caught<'a>> {
    let set_up: Vec<_> =
        before.after.iter().flat_map(|&test| old.scenario().sites_of(test)).collect();
    let mut caught = Vec::new();
    for planting in plantings(old, &set_up, new).into_iter().take(MOST_FAULTS) {
        let seeds = before.misses(&planting.in_original, RARELY);
        if !before.exceeds(&seeds, RARELY) {
            caught.push((planting, if seeds.is_empty() { RARELY } else { 0.5 }));
        }
    }
    caught
}

/// The first of the faults that the test `caught` which it misses `now`.
fn missed(caught: &[Caught], new: &Side, now: &Healthy) -> Option<(Reason, Evidence)> {
    let (mut missed, mut catches_others) = (None, false);
    for (Planting { bug, in_fix, .. }, allowed) in caught {
        let Some(edits) = in_fix else { continue };
        let seeds = now.misses(edits, *allowed);
        if !now.exceeds(&seeds, *allowed) {
            catches_others = true;
        } else if missed.is_none() {
            missed = Some((bug.clone(), now.evidence(edits, seeds[0])));
        }
    }
    // With no fault in common, the test must at least be able to fail.
    if missed.is_none()
        && !catches_others
        && now.is_alone()
        && let Some((first, _)) = caught.first()
    {
        let own = plantings(new, &[], new);
        let can_fail = |it: &Planting| now.misses(&it.in_original, 1.0).len() < now.seeds.len();
        if !own.iter().take(MOST_FAULTS).any(can_fail) {
            return Some((Reason::CannotFail(first.bug.clone()), now.evidence(&[], now.seeds[0])));
        }
    }
    missed.map(|(bug, evidence)| (Reason::Misses { bug, catches_others }, evidence))
}
