//! Finding the tests that brought about one result in one run.

use super::{
    Scanner,
    model::{Cause, Symptom, is_mixed},
};
use crate::{
    detect::{
        Answer, Budgeted, FindTask, Finder, Known, NamedFinder, Outcome, Remembering, Stop, Test,
        Verdict,
    },
    real::hunt::HuntError,
};
use indexmap::IndexSet;

/// The probes for a test's first cause, and for each further cause or cleaner.
const FIRST_PROBES: u64 = 250;
const FURTHER_PROBES: u64 = 60;
/// The most causes or cleaners of other tests that are tried before a search.
const MOST_LEADS: usize = 8;

/// A search within one run.
pub(super) struct Question<'a> {
    pub symptom: Symptom,
    pub run: usize,
    /// The tests that ran before it there.
    pub before: &'a [Test],
    /// Those of them that every probe keeps, in their places.
    pub kept: &'a [Test],
    /// Whether it showed there.
    pub failed: bool,
}

impl Question<'_> {
    fn with_kept(&self, tests: &[Test]) -> Vec<Test> {
        if self.kept.is_empty() {
            return tests.into();
        }
        let is_wanted = |it: &Test| self.kept.contains(it) || tests.contains(it);
        self.before.iter().copied().filter(is_wanted).collect()
    }

    fn without_kept(&self, tests: &[Test]) -> Vec<Test> {
        tests.iter().copied().filter(|it| !self.kept.contains(it)).collect()
    }

    /// Whether `tests` hold the kept ones, and are a part of this run in its order.
    fn covers(&self, tests: &[Test]) -> bool {
        let mut rest = self.before.iter();
        self.kept.iter().all(|it| tests.contains(it))
            && tests.iter().all(|test| rest.any(|it| it == test))
    }
}

impl Scanner<'_> {
    /// Other tests' causes within the question's run. Then comes a wider guess: all their tests, with
    /// those that failed in that run, since a failing test often skips its own clearing up.
    pub(super) fn likely_causes(&self, question: &Question) -> IndexSet<Vec<Test>> {
        let &Question { symptom, run, before, failed, .. } = question;
        let among =
            |tests: &[Test]| Vec::from_iter(before.iter().copied().filter(|it| tests.contains(it)));
        let known = || self.subjects.values().flat_map(|subject| &subject.causes);
        let whole = known().filter(|cause| cause.tests.iter().all(|it| before.contains(it)));
        let mut leads: IndexSet<_> = whole.map(|cause| among(&cause.tests)).collect();
        leads.retain(|lead| !self.subjects[&symptom].has_cause(lead));
        // First those that the fewest runs speak against.
        leads.sort_by_cached_key(|lead| {
            let (cause, turns) = (Cause::new(lead.clone()), symptom.turns(&self.session));
            (turns.filter(|it| it.failed != failed && cause.holds(it.before)).count(), lead.len())
        });
        leads.truncate(MOST_LEADS);

        // A probe without the cleaner would bring back a cause of its own that this run had undone.
        let own = self.subjects[&symptom].causes.iter();
        let undone = own.filter(|cause| Cause::new(cause.tests.clone()).holds(before));
        let undone: Vec<_> = undone.map(|cause| cause.tests[0]).collect();
        let fallen = &self.session.known.runs[run].1.failed;
        let suspects = known().flat_map(|cause| &cause.tests).chain(fallen);
        let wider = among(&Vec::from_iter(suspects.copied().filter(|it| !undone.contains(it))));
        if 2 * wider.len() <= before.len() && !self.subjects[&symptom].has_cause(&wider) {
            leads.insert(wider);
        }
        if !undone.is_empty() {
            leads.insert(before.iter().copied().filter(|it| !undone.contains(it)).collect());
        }
        leads.retain(|lead| !lead.is_empty());
        leads
    }

    /// The tests within the question's run that undo other causes, the nearest first.
    pub(super) fn likely_cleaners(&self, question: &Question) -> IndexSet<Vec<Test>> {
        let known = self.subjects.values().flat_map(|subject| &subject.causes);
        let cleaners: IndexSet<_> = known.flat_map(|it| &it.cleaners).map(|it| it.0).collect();
        let others = question.without_kept(question.before).into_iter().rev();
        others.filter(|it| cleaners.contains(it)).take(MOST_LEADS).map(|it| vec![it]).collect()
    }

    /// The fewest tests that bring about the question's result. If one of the `leads` does, the search
    /// only has to look within that.
    pub(super) fn search(
        &mut self,
        question: &Question,
        leads: IndexSet<Vec<Test>>,
    ) -> Result<Option<Vec<Test>>, HuntError> {
        // A first cause may be anywhere, and every run bears on it. A later one is in this run, and
        // the others would only lead back to the first.
        let is_wide = self.subjects[&question.symptom].causes.is_empty();
        for lead in leads {
            if self.comes_about(question, &lead, 1)? == Some(true) {
                if self.is_steady(question.symptom) && self.is_minimal(question, &lead)? {
                    return Ok(Some(lead));
                }
                match self.ask_bayes(question, lead, false)? {
                    // Chance made it look like a lead.
                    None if is_wide => break,
                    found => return Ok(found),
                }
            }
        }
        self.ask_bayes(question, question.without_kept(question.before), is_wide)
    }

    /// Whether its first cause has been weighed against chance, and chance has shown no part since.
    fn is_steady(&self, symptom: Symptom) -> bool {
        let (subject, session) = (&self.subjects[&symptom], &self.session);
        !subject.causes.is_empty()
            && !is_mixed(symptom.after(&[], session))
            && !is_mixed(subject.with_causes(symptom, session))
    }

    /// Whether `tests` bring about the result twice, and do not without any one of them.
    fn is_minimal(&mut self, question: &Question, tests: &[Test]) -> Result<bool, HuntError> {
        for out in 0..tests.len() {
            let fewer = [&tests[..out], &tests[out + 1..]].concat();
            if self.comes_about(question, &fewer, 1)? != Some(false) {
                return Ok(false);
            }
        }
        Ok(self.comes_about(question, tests, 2)? == Some(true))
    }

    /// Whether the result follows `tests`, in at least so many `runs`, of which earlier ones count.
    /// None if they disagree, or have no result.
    fn comes_about(
        &mut self,
        question: &Question,
        tests: &[Test],
        runs: u64,
    ) -> Result<Option<bool>, HuntError> {
        let (symptom, before) = (question.symptom, question.with_kept(tests));
        // Go may put a probe's tests in another order, so new results are taken as they come.
        let earlier = symptom.after(&before, &self.session);
        let (mut has_failed, mut has_passed) = (earlier.failed > 0, earlier.passed() > 0);
        for _ in earlier.runs..runs {
            let run = symptom.probe(&before, &mut self.session)?;
            match symptom.verdict(&self.session, run) {
                Verdict::Failed => has_failed = true,
                Verdict::Passed => has_passed = true,
                Verdict::NotRun => return Ok(None),
            }
        }
        Ok((has_failed != has_passed).then_some(has_failed == question.failed))
    }

    /// What `bayes` finds `within` some tests that have the effect or, if `is_wide`, among all.
    fn ask_bayes(
        &mut self,
        question: &Question,
        within: Vec<Test>,
        is_wide: bool,
    ) -> Result<Option<Vec<Test>>, HuntError> {
        let &Question { symptom, kept, failed, .. } = question;
        let (test, session) = (symptom.test, &self.session);
        let mut runs = Vec::new();
        for (run, (order, _)) in session.known.runs.iter().enumerate() {
            if let Some(place) = order.iter().position(|&it| it == test)
                && (is_wide || question.covers(&order[..place]))
            {
                runs.push((question.without_kept(&order[..=place]), symptom.outcome(session, run)));
            }
        }
        let own = [&within[..], &[test]].concat();
        if runs.iter().all(|run| run.0 != own) {
            runs.push((own, Outcome { failed: vec![test; failed.into()], not_run: Vec::new() }));
        }
        let known = Known { runs, ..session.known.clone() };
        let (order, mut after) = if failed { (within, Vec::new()) } else { (Vec::new(), within) };
        if is_wide {
            after = session.tests();
            after.retain(|it| *it != test && !order.contains(it));
        }
        let is_first = self.subjects[&symptom].causes.is_empty();
        let budget = if is_first { FIRST_PROBES } else { FURTHER_PROBES };
        let mut error = None;
        let run = |order: &[Test]| {
            if self.is_only_flaky(symptom) {
                return Err(Stop);
            }
            let before = question.with_kept(&order[..order.len() - 1]);
            let run = symptom.probe(&before, &mut self.session);
            let run = run.map_err(|it| error = Some(it)).map_err(|()| Stop)?;
            let mut outcome = symptom.outcome(&self.session, run);
            outcome.failed.retain(|it| !kept.contains(it));
            Ok(outcome)
        };
        let mut oracle = Budgeted::new(Remembering { inner: run, known }, budget);
        let task = FindTask { order, victim: test, after, budget };
        let answer = NamedFinder::default().find(&task, &mut oracle).answer;
        error.map_or(Ok(()), Err)?;
        Ok(match answer {
            Answer::Polluters(tests) if failed => Some(tests),
            Answer::Setters(tests) if !failed => Some(tests),
            _ => None,
        })
    }
}
