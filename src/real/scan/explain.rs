//! Growing each failing test's model from the runs that it gets wrong.

use super::{
    Scanner,
    model::{Cause, Kind, Subject, is_mixed},
};
use crate::{
    detect::{
        Answer, Budgeted, FindTask, Finder, Known, NamedFinder, Outcome, Remembering, Stop, Test,
        Verdict,
    },
    real::hunt::{
        Evidence, HuntError,
        checks::{self, Alone},
    },
    render::format,
};
use indexmap::IndexSet;

/// The runs of a test by itself that decide where its search begins.
const RUNS_ALONE: u64 = 3;
/// The probes for a test's first cause, and for each further cause or cleaner.
const FIRST_PROBES: u64 = 250;
const FURTHER_PROBES: u64 = 60;
/// After so many searches in vain, a test's model stays as it is.
const MOST_SET_ASIDE: usize = 3;
/// The most causes or cleaners of other tests that are tried before a search.
const MOST_LEADS: usize = 8;

/// A search within one run.
struct Question<'a> {
    test: Test,
    /// The tests that ran before it.
    before: &'a [Test],
    /// Those of them that every probe keeps, in their places.
    kept: &'a [Test],
    /// Whether it failed there.
    failed: bool,
}

impl Scanner<'_> {
    /// Gives every test one cause before any gets a second. True if it learnt something.
    pub(super) fn explain_all(&mut self) -> Result<bool, HuntError> {
        let mut failing = self.failing();
        failing.sort_by_cached_key(|&test| {
            let failures = self.session.turns(test).filter(|turn| turn.failed);
            // Short failures first: their causes are quick to find, and lead to the others'.
            let shortest = failures.map(|turn| turn.before.len()).min();
            (!self.has_passed(test), self.session.hangs.contains_key(&test), shortest)
        });
        let mut has_learnt = false;
        for &test in &failing {
            if self.turns_to_hangs(test)? {
                self.subjects.shift_remove(&test);
            }
            let is_new = self.subjects.get(&test).is_none_or(|subject| {
                matches!(subject.kind, Kind::Broken) && self.has_passed(test)
            });
            if is_new {
                (self.progress)(&format!(
                    "Explaining {}.",
                    format::inert(&self.session.name(test))
                ));
                let Some(kind) = self.kind_of(test)? else {
                    return self.explain_all().map(|_| true);
                };
                self.subjects.insert(test, Subject::new(kind));
                self.improve(test)?;
                has_learnt = true;
                if !self.subjects.contains_key(&test) {
                    return self.explain_all().map(|_| true);
                }
            }
        }
        for test in failing {
            while self.improve(test)? {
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

    /// Makes its hangs the thing to explain about `test`, once it has hung twice. True if that is new.
    fn turns_to_hangs(&mut self, test: Test) -> Result<bool, HuntError> {
        let session = &mut self.session;
        let Some(hangs) = session.hangs.get(&test).filter(|it| it.other_failures.is_none()) else {
            return Ok(false);
        };
        if let [run] = hangs.runs[..]
            && !self.hangs_repeated.contains(&test)
        {
            self.hangs_repeated.push(test);
            let order = session.known.runs[run].0.clone();
            session.trial(&order, Some(test))?;
        }
        let has_repeated = session.hangs[&test].runs.len() > 1;
        if has_repeated {
            session.count_only_hangs(test);
        }
        Ok(has_repeated)
    }

    fn has_passed(&self, test: Test) -> bool {
        self.session.turns(test).any(|turn| !turn.failed)
    }

    /// None if the scan has had to start afresh.
    fn kind_of(&mut self, test: Test) -> Result<Option<Kind>, HuntError> {
        for _ in self.session.evidence(&[], test).runs..RUNS_ALONE {
            self.session.probe(&[], test)?;
        }
        let alone = self.session.evidence(&[], test);
        if alone.failed > 0 && checks::lasting_change(&mut self.session, test)?.is_some() {
            return Ok(Some(Kind::Lasting));
        }
        if self.is_only_flaky(test) {
            return Ok(Some(Kind::Flaky));
        }
        if alone.failed <= alone.passed() {
            return Ok(Some(Kind::Victim));
        }
        Ok(match checks::why_alone(&mut self.session, test)? {
            Alone::Imports(found) => Some(Kind::Imports(found)),
            Alone::Forking if self.start_afresh()? => None,
            _ if self.is_only_flaky(test) => Some(Kind::Flaky),
            _ if self.has_passed(test) => Some(Kind::Brittle),
            _ => Some(Kind::Broken),
        })
    }

    fn is_only_flaky(&self, test: Test) -> bool {
        is_mixed(self.session.evidence(&[], test))
            && !self.scouted.contains(&test)
            && self.subjects.get(&test).is_none_or(|subject| subject.causes.is_empty())
    }

    /// Adds a cause or a cleaner for the shortest run that the model of `test` gets wrong. False if
    /// there is no such run, or nothing came of it.
    fn improve(&mut self, test: Test) -> Result<bool, HuntError> {
        let Some((subject, harms)) =
            self.subjects.get(&test).and_then(|subject| Some((subject, subject.harms()?)))
        else {
            return Ok(false);
        };
        // Where chance has a part, a run that goes against the model proves nothing.
        let has_background = is_mixed(self.session.evidence(&[], test));
        let is_weak = is_mixed(subject.with_causes(test, &self.session));
        let holding = |before: &[Test]| subject.causes.iter().position(|it| it.holds(before));
        let wrong = self.session.turns(test).filter(|turn| {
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
        let question = Question { test, before: &before, kept: &[], failed };
        let is_better = match holding(&before) {
            None => self.add_cause(&question)?,
            Some(cause) => self.add_cleaner(&question, cause)?,
        };
        let alone = self.session.evidence(&[], test);
        if let Some(subject) = self.subjects.get_mut(&test).filter(|_| !is_better) {
            subject.set_aside.push(run);
            if subject.causes.is_empty() && subject.harms().is_some() && is_mixed(alone) {
                subject.kind = Kind::Flaky;
            }
        }
        Ok(is_better)
    }

    fn add_cause(&mut self, question: &Question) -> Result<bool, HuntError> {
        let &Question { test, before, failed, .. } = question;
        let is_own = |scanner: &Self, tests: &[Test]| {
            scanner.subjects[&test].causes.iter().any(|cause| cause.tests == tests)
        };
        let known = self.subjects.values().flat_map(|subject| &subject.causes);
        let leads = known.filter_map(|cause| {
            let lead: Vec<_> =
                before.iter().copied().filter(|it| cause.tests.contains(it)).collect();
            (lead.len() == cause.tests.len() && !is_own(self, &lead)).then_some(lead)
        });
        let found = self.search(question, leads.collect())?;
        let is_first = self.subjects[&test].causes.is_empty();
        if is_first && checks::lasting_change(&mut self.session, test)?.is_some() {
            self.subjects[&test].kind = Kind::Lasting;
            return Ok(false);
        }
        let Some(tests) = found.filter(|tests| !is_own(self, tests)) else {
            return Ok(false);
        };
        if is_first {
            let [failing, passing] = if failed { [&tests[..], &[]] } else { [&[], &tests[..]] };
            // A command cannot be asked to let a test pass that only ends.
            let passing =
                self.session.other_failures(test).is_none_or(<[_]>::is_empty).then_some(passing);
            let command = checks::confirm(&mut self.session, test, failing, passing)?;
            if command.is_none() && self.start_afresh()? {
                return Ok(true);
            }
            self.subjects[&test].reproduce = command;
        }
        self.subjects[&test].causes.push(Cause { tests: tests.clone(), cleaners: Vec::new() });
        if !self.states.contains_key(&tests) {
            let state = self.session.ready_suite()?.state_after(&tests)?;
            self.states.insert(tests, state);
        }
        Ok(true)
    }

    fn add_cleaner(&mut self, question: &Question, cause: usize) -> Result<bool, HuntError> {
        let &Question { test, before, .. } = question;
        let kept = self.subjects[&test].causes[cause].tests.clone();
        let known = self.subjects.values().flat_map(|subject| &subject.causes);
        let cleaners: IndexSet<_> = known.flat_map(|it| &it.cleaners).map(|it| it.0).collect();
        let leads = before.iter().rev().filter(|it| cleaners.contains(*it) && !kept.contains(it));
        let leads = leads.map(|&cleaner| vec![cleaner]).collect();
        let Some(&[cleaner]) =
            self.search(&Question { kept: &kept, ..*question }, leads)?.as_deref()
        else {
            return Ok(false);
        };
        let earlier = before.iter().take_while(|&&it| it != cleaner);
        let place = earlier.filter(|it| kept.contains(it)).count();
        self.subjects[&test].causes[cause].cleaners.push((cleaner, place));
        Ok(true)
    }

    /// The fewest tests that bring about the question's result, as `bayes` finds them. If one of the
    /// `leads` does, it only has to look within that.
    fn search(
        &mut self,
        question: &Question,
        leads: IndexSet<Vec<Test>>,
    ) -> Result<Option<Vec<Test>>, HuntError> {
        let &Question { test, before, kept, failed } = question;
        let result = if failed { Verdict::Failed } else { Verdict::Passed };
        let with_kept = |tests: &[Test]| -> Vec<Test> {
            if kept.is_empty() {
                return tests.into();
            }
            before.iter().copied().filter(|it| kept.contains(it) || tests.contains(it)).collect()
        };
        let mut within: Vec<_> = before.iter().copied().filter(|it| !kept.contains(it)).collect();
        let mut is_wide = self.subjects[&test].causes.is_empty();
        for lead in leads.into_iter().take(MOST_LEADS) {
            if self.session.probe(&with_kept(&lead), test)? == result {
                (within, is_wide) = (lead, false);
                break;
            }
        }

        // A first cause may be anywhere, and every run bears on it. A later one is in this run, and
        // the others would only lead back to the first.
        let mut known = Known { runs: Vec::new(), ..self.session.known.clone() };
        let outcome = Outcome { failed: vec![test; usize::from(failed)], not_run: Vec::new() };
        known.runs.push(([&within[..], &[test]].concat(), outcome));
        let order = if failed { within.clone() } else { Vec::new() };
        let mut after = if failed { Vec::new() } else { within };
        if is_wide {
            known.runs.clone_from(&self.session.known.runs);
            after = self.session.tests();
            after.retain(|it| *it != test && !order.contains(it));
        }
        let budget =
            if self.subjects[&test].causes.is_empty() { FIRST_PROBES } else { FURTHER_PROBES };
        let mut error = None;
        let run = |order: &[Test]| {
            if self.is_only_flaky(test) {
                return Err(Stop);
            }
            let order = [with_kept(&order[..order.len() - 1]), vec![test]].concat();
            let trial = self.session.trial(&order, Some(test));
            let mut outcome = trial.map_err(|it| error = Some(it)).map_err(|()| Stop)?.outcome;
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

    /// All results of `test` in the scan's own runs.
    pub(super) fn results(&self, test: Test) -> Evidence {
        Evidence::of(self.session.turns(test))
    }
}
