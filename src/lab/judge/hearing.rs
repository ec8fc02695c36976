//! A review in progress: what has been found, and which tests may still turn out to be fixed.

use super::{
    Evidence, Judge, Note, Objection, Reason, Review, Verdict,
    trial::{self, Failure, Subject, Trials},
    versions::Version,
};
use crate::{
    estimate::{self, Basis, Rate, Rates},
    experiment::Setup,
    scenario::{Error, Scenario, TestId},
    sim::Seed,
};
use std::{cmp::Ordering, collections::BTreeSet, rc::Rc};

/// The chance that a test which a fix leaves as it was is said to fail more often.
const FALSE_ALARM: f64 = 0.001;
/// If the original failed fewer times, a fix that changes nothing may well show no failure.
const FEWEST_FAILURES: u64 = 5;

pub(super) struct Hearing<'a> {
    pub judge: &'a Judge,
    pub original: Rc<Version<'a>>,
    pub fix: Rc<Version<'a>>,
    pub trials: Trials<'a>,
    /// The fix without its workarounds, which every harder trial starts from.
    pub base: Setup,
    /// Each test that runs in both and differs between them: its id in the original, then in the fix.
    pub changed: Vec<(TestId, TestId)>,
    /// How many of those have had no faults planted in them.
    pub unexamined: usize,
    /// What was flaky and has not failed yet.
    pub pending: BTreeSet<Subject>,
    /// What has failed, and has its objection.
    pub failed: BTreeSet<Subject>,
    pub objections: Vec<Objection>,
    pub notes: Vec<Note>,
}

impl<'a> Hearing<'a> {
    pub fn new(judge: &'a Judge, scenario: &'a Scenario) -> Self {
        let (original, fix) = (Version::new(&judge.original), Version::new(scenario));
        let flaky = judge.flaky.iter().filter_map(|&subject| fix.subject(&original, subject));
        let pending = flaky.filter(|subject| subject.is_none_or(|test| fix.runs(test))).collect();
        let paired = |old| Some((old, fix.test(&original, old).filter(|&new| fix.runs(new))?));
        let mut changed: Vec<_> = original.running.iter().copied().filter_map(paired).collect();
        // Copies share their steps, so the first stands for all.
        changed.dedup_by_key(|(old, new)| {
            [&judge.original[*old], &scenario[*new]]
                .map(|test| std::sync::Arc::as_ptr(&test.script))
        });
        changed.retain(|&(old, new)| !fix.is_same(new, &original, old));
        Self {
            judge,
            original: original.into(),
            fix: fix.into(),
            trials: Trials::new(scenario, judge.sampling),
            base: Setup::of(&scenario.runner),
            changed,
            unexamined: 0,
            pending,
            failed: BTreeSet::new(),
            objections: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// What fails in another order or at another speed, where the fix is the original itself.
    pub fn weak_spots(mut self) -> BTreeSet<Subject> {
        self.pending = self.fix.running.iter().copied().map(Some).chain([None]).collect();
        self.vary_conditions();
        self.failed
    }

    /// Objects to tests that are gone, or that no longer run.
    pub fn check_presence(&mut self) {
        for &test in &self.original.running {
            let reason = match self.fix.test(&self.original, test) {
                None => Reason::Removed,
                Some(test) if !self.fix.runs(test) => Reason::Skipped,
                Some(_) => continue,
            };
            let setup = Setup::as_written(&self.fix.scenario.runner);
            let evidence = Some(Evidence { setup, seed: Seed(0), rate: None });
            self.objections.push(Objection {
                test: self.original.name(Some(test)),
                reason,
                evidence,
            });
        }
    }

    pub fn run_as_written(&mut self, known: Option<&Rates>) -> Result<(), Error> {
        let setup = Setup::as_written(&self.fix.scenario.runner);
        let failures = match known.filter(|it| it.basis == Basis::Sampled(self.judge.sampling)) {
            Some(rates) => trial::failures(rates),
            None => self.trials.full(&setup)?,
        };
        for (subject, failure) in failures {
            let is_broken = self.is_broken(subject, &failure);
            let reason = if is_broken { Reason::Broken(None) } else { Reason::StillFails };
            self.object(subject, reason, &setup, failure);
        }
        Ok(())
    }

    /// Whether `subject` was healthy, and did not just have a flake too rare to have shown.
    pub fn is_broken(&self, subject: Subject, failure: &Failure) -> bool {
        let is_new = self.original.subject(&self.fix, subject).is_none();
        !self.was_flaky(subject) && (is_new || self.is_worse(subject, &failure.rate))
    }

    pub fn was_flaky(&self, subject: Subject) -> bool {
        self.original.subject(&self.fix, subject).is_some_and(|it| self.judge.flaky.contains(&it))
    }

    /// Whether `rate` is above that of `subject` in the original, beyond chance.
    pub fn is_worse(&self, subject: Subject, rate: &Rate) -> bool {
        let never = Rate::sampled(0, self.judge.sampling.runs);
        let before = self.failure_before(subject).map_or(&never, |failure| &failure.rate);
        estimate::compare(rate, before, FALSE_ALARM) == Ordering::Greater
    }

    pub fn failure_before(&self, subject: Subject) -> Option<&'a Failure> {
        self.judge.failures.get(&self.original.subject(&self.fix, subject)?)
    }

    /// Objects to a failure under `setup`.
    pub fn object(&mut self, subject: Subject, reason: Reason, setup: &Setup, failure: Failure) {
        self.pending.remove(&subject);
        self.failed.insert(subject);
        let evidence = Some(failure.under(setup));
        self.objections.push(Objection { test: self.fix.name(subject), reason, evidence });
    }

    pub fn close(mut self) -> Review {
        let mut fixed = Vec::new();
        for &subject in &self.pending {
            let (test, before) = (self.fix.name(subject), self.failure_before(subject));
            match before.filter(|before| before.rate.hits() < Some(FEWEST_FAILURES)) {
                Some(Failure { rate, .. }) => {
                    let reason = Reason::TooRare(rate.clone());
                    self.objections.push(Objection { test, reason, evidence: None });
                }
                None => fixed.push(test),
            }
        }
        self.objections.sort_by_key(|objection| objection.reason.verdict());
        let mut tests = indexmap::IndexMap::new();
        for Objection { test, reason, .. } in &self.objections {
            tests.entry(test.clone()).or_insert(reason.verdict());
        }
        for test in fixed {
            tests.entry(test).or_insert(Verdict::Fixes);
        }
        let gravest = tests.values().copied().min().unwrap_or(Verdict::Fixes);
        let fixes_any = tests.values().any(|&verdict| verdict == Verdict::Fixes);
        let is_partial = fixes_any && gravest != Verdict::Fixes;
        Review {
            verdict: if is_partial { gravest.min(Verdict::FixesSome) } else { gravest },
            tests: tests.into_iter().filter_map(|(test, verdict)| Some((test?, verdict))).collect(),
            objections: self.objections,
            notes: self.notes,
            runs: self.judge.sampling.runs,
        }
    }
}

impl Failure {
    pub fn under(self, setup: &Setup) -> Evidence {
        Evidence { setup: setup.clone(), seed: self.seed, rate: Some(self.rate) }
    }
}
