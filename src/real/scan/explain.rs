//! Growing each failing test's model from the runs that it gets wrong.

use super::{
    Scanner,
    model::{Cause, Kind, Subject, Symptom, is_mixed},
    search::Question,
};
use crate::{
    detect::Test,
    real::hunt::{
        HuntError,
        checks::{self, Alone},
    },
    render::format,
};

/// The runs of a test by itself that decide where its search begins.
const RUNS_ALONE: u64 = 3;
/// After so many searches in vain, a test's model stays as it is.
const MOST_SET_ASIDE: usize = 3;

impl Scanner<'_> {
    /// Gives every symptom one cause before any gets a second. True if it learnt something.
    pub(super) fn explain_all(&mut self) -> Result<bool, HuntError> {
        let mut symptoms = self.symptoms();
        symptoms.sort_by_cached_key(|&symptom| {
            let failures = symptom.turns(&self.session).filter(|turn| turn.failed);
            // Short failures first: their causes are quick to find, and lead to the others'.
            let shortest = failures.map(|turn| turn.before.len()).min();
            (!self.has_passed(symptom), symptom.is_hang, shortest)
        });
        let mut has_learnt = false;
        for &symptom in &symptoms {
            let is_new = self.subjects.get(&symptom).is_none_or(|subject| {
                matches!(subject.kind, Kind::Broken) && self.has_passed(symptom)
            });
            if is_new && (!symptom.is_hang || self.hangs_again(symptom)?) {
                let name = self.session.name(symptom.test);
                let what = if symptom.is_hang { "the hang of " } else { "" };
                (self.progress)(&format!("Explaining {what}{}.", format::inert(&name)));
                let Some(kind) = self.kind_of(symptom)? else {
                    return self.explain_all().map(|_| true);
                };
                self.subjects.insert(symptom, Subject::new(kind));
                self.improve(symptom)?;
                has_learnt = true;
                if !self.subjects.contains_key(&symptom) {
                    return self.explain_all().map(|_| true);
                }
            }
        }
        for symptom in symptoms {
            while self.improve(symptom)? {
                has_learnt = true;
            }
        }
        // Those probes may have made more tests fail.
        Ok(has_learnt && self.explain_all().map(|_| true)?)
    }

    /// The tests that have failed in the scan's own runs, in declared order.
    pub(super) fn failing(&self) -> Vec<Test> {
        let runs = &self.session.known.runs[self.session.logged..];
        let mut failing: Vec<_> = runs.iter().flat_map(|run| &run.1.failed).copied().collect();
        failing.sort();
        failing.dedup();
        failing
    }

    /// The ways in which they have, a test's hangs before its other failures.
    pub(super) fn symptoms(&self) -> Vec<Symptom> {
        let both = |test| [true, false].map(|is_hang| Symptom { test, is_hang });
        let symptoms = self.failing().into_iter().flat_map(both);
        symptoms.filter(|it| it.turns(&self.session).any(|turn| turn.failed)).collect()
    }

    /// Whether a test has hung twice, after one more try of the order of its first hang.
    fn hangs_again(&mut self, hang: Symptom) -> Result<bool, HuntError> {
        if let &[run] = hang.stops(&self.session)
            && !self.hangs_repeated.contains(&hang.test)
        {
            self.hangs_repeated.push(hang.test);
            let order = self.session.known.runs[run].0.clone();
            self.session.trial(&order, Some(hang.test))?;
        }
        Ok(hang.stops(&self.session).len() > 1)
    }

    pub(super) fn has_passed(&self, symptom: Symptom) -> bool {
        symptom.turns(&self.session).any(|turn| !turn.failed)
    }

    /// Whether `scout` has shown that the order decides it. It cannot tell one symptom from another.
    pub(super) fn is_scouted(&self, symptom: Symptom) -> bool {
        let other = Symptom { is_hang: !symptom.is_hang, ..symptom };
        self.scouted.contains(&symptom.test) && other.results(&self.session).failed == 0
    }

    /// None if the scan has had to start afresh.
    fn kind_of(&mut self, symptom: Symptom) -> Result<Option<Kind>, HuntError> {
        let test = symptom.test;
        for _ in self.session.evidence(&[], test).runs..RUNS_ALONE {
            self.session.probe(&[], test)?;
        }
        let alone = symptom.after(&[], &self.session);
        if alone.failed > 0 && checks::lasting_change(&mut self.session, test)?.is_some() {
            return Ok(Some(Kind::Lasting));
        }
        if self.is_only_flaky(symptom) {
            return Ok(Some(Kind::Flaky));
        }
        if alone.failed <= alone.passed() {
            return Ok(Some(Kind::Victim));
        }
        Ok(match checks::why_alone(&mut self.session, test)? {
            Alone::Imports(found) => Some(Kind::Imports(found)),
            Alone::Forking if self.start_afresh()? => None,
            _ if self.is_only_flaky(symptom) => Some(Kind::Flaky),
            _ if self.has_passed(symptom) => Some(Kind::Brittle),
            _ => Some(Kind::Broken),
        })
    }

    pub(super) fn is_only_flaky(&self, symptom: Symptom) -> bool {
        is_mixed(symptom.after(&[], &self.session))
            && !self.is_scouted(symptom)
            && self.subjects.get(&symptom).is_none_or(|subject| subject.causes.is_empty())
    }

    /// Adds a cause or a cleaner for the shortest run that the model of `symptom` gets wrong. False
    /// if there is no such run, or nothing came of it.
    fn improve(&mut self, symptom: Symptom) -> Result<bool, HuntError> {
        let Some((subject, harms)) =
            self.subjects.get(&symptom).and_then(|subject| Some((subject, subject.harms()?)))
        else {
            return Ok(false);
        };
        // Where chance has a part, a run that goes against the model proves nothing.
        let has_background = is_mixed(symptom.after(&[], &self.session));
        let is_weak = is_mixed(subject.with_causes(symptom, &self.session));
        let holding = |before: &[Test]| subject.causes.iter().position(|it| it.holds(before));
        let wrong = symptom.turns(&self.session).filter(|turn| {
            let is_wrong = match (holding(turn.before), turn.failed == harms) {
                (None, true) => subject.causes.is_empty() || !has_background,
                (Some(_), false) => !is_weak,
                _ => false,
            };
            is_wrong && !turn.before.is_empty() && !subject.set_aside.contains(&turn.run)
        });
        let has_given_up =
            subject.set_aside.len() >= if subject.causes.is_empty() { 1 } else { MOST_SET_ASIDE };
        let Some(turn) = wrong.min_by_key(|turn| turn.before.len()).filter(|_| !has_given_up)
        else {
            return Ok(false);
        };
        let (run, before, failed) = (turn.run, turn.before.to_vec(), turn.failed);
        let question = Question { symptom, run, before: &before, kept: &[], failed };
        let is_better = match holding(&before) {
            None => self.add_cause(&question)?,
            Some(cause) => self.add_cleaner(&question, cause)?,
        };
        let alone = symptom.after(&[], &self.session);
        if let Some(subject) = self.subjects.get_mut(&symptom).filter(|_| !is_better) {
            subject.set_aside.push(run);
            if subject.causes.is_empty() && subject.harms().is_some() && is_mixed(alone) {
                subject.kind = Kind::Flaky;
            }
        }
        Ok(is_better)
    }

    fn add_cause(&mut self, question: &Question) -> Result<bool, HuntError> {
        let &Question { symptom, failed, .. } = question;
        let test = symptom.test;
        let found = self.search(question, self.likely_causes(question))?;
        let is_first = self.subjects[&symptom].causes.is_empty();
        if is_first && checks::lasting_change(&mut self.session, test)?.is_some() {
            self.subjects[&symptom].kind = Kind::Lasting;
            return Ok(false);
        }
        let Some(tests) = found.filter(|tests| !self.subjects[&symptom].has_cause(tests)) else {
            return Ok(false);
        };
        if is_first {
            let [failing, passing] = if failed { [&tests[..], &[]] } else { [&[], &tests[..]] };
            // A command cannot be asked to let a test pass that only ends.
            let can_pass = self.session.evidence(passing, test).passed() > 0;
            let passing = (can_pass || !symptom.is_hang).then_some(passing);
            let command = checks::confirm(&mut self.session, test, failing, passing)?;
            if command.is_none() && self.start_afresh()? {
                return Ok(true);
            }
            self.subjects[&symptom].reproduce = command;
        }
        self.subjects[&symptom].causes.push(Cause::new(tests.clone()));
        if !self.states.contains_key(&tests) {
            let state = self.session.ready_suite()?.state_after(&tests)?;
            self.states.insert(tests, state);
        }
        Ok(true)
    }

    fn add_cleaner(&mut self, question: &Question, cause: usize) -> Result<bool, HuntError> {
        let &Question { symptom, before, .. } = question;
        let kept = self.subjects[&symptom].causes[cause].tests.clone();
        let question = Question { kept: &kept, ..*question };
        let Some(&[cleaner]) = self.search(&question, self.likely_cleaners(&question))?.as_deref()
        else {
            return Ok(false);
        };
        let earlier = before.iter().take_while(|&&it| it != cleaner);
        let place = earlier.filter(|it| kept.contains(it)).count();
        self.subjects[&symptom].causes[cause].cleaners.push((cleaner, place));
        Ok(true)
    }
}
