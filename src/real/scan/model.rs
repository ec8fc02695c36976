//! What decides the result of one failing test.

use crate::{
    detect::{Outcome, Test, Verdict},
    real::hunt::{
        Evidence, HuntError, HuntReport, Reproduction,
        session::{Session, Turn},
    },
};

/// A test's hangs, or its other failures. The two may have different causes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Symptom {
    pub test: Test,
    pub is_hang: bool,
}

impl Symptom {
    /// Whether it showed in a run, as a failure. A hang hides whether the test would have failed.
    pub fn verdict(self, session: &Session, run: usize) -> Verdict {
        let has_hung = || session.hangs.get(&self.test).is_some_and(|it| it.runs.contains(&run));
        match session.known.runs[run].1.verdict(self.test) {
            Verdict::Failed if has_hung() == self.is_hang => Verdict::Failed,
            // A log does not tell a hang from a failure.
            Verdict::Failed if !self.is_hang || run < session.logged => Verdict::NotRun,
            Verdict::Failed | Verdict::Passed => Verdict::Passed,
            Verdict::NotRun => Verdict::NotRun,
        }
    }

    /// A run's outcome, with that verdict for its test.
    pub fn outcome(self, session: &Session, run: usize) -> Outcome {
        let (mut outcome, verdict) =
            (session.known.runs[run].1.clone(), self.verdict(session, run));
        if verdict != outcome.verdict(self.test) {
            outcome.failed.retain(|&it| it != self.test);
            if verdict == Verdict::NotRun {
                outcome.not_run.push(self.test);
            }
        }
        outcome
    }

    /// Its results in the scan's own runs.
    pub fn turns<'a>(self, session: &'a Session) -> impl Iterator<Item = Turn<'a>> {
        session.turns(self.test).filter_map(move |turn| match self.verdict(session, turn.run) {
            Verdict::NotRun => None,
            verdict => Some(Turn { failed: verdict == Verdict::Failed, ..turn }),
        })
    }

    pub fn results(self, session: &Session) -> Evidence {
        Evidence::of(self.turns(session))
    }

    /// Those straight after `before`.
    pub fn after(self, before: &[Test], session: &Session) -> Evidence {
        Evidence::of(self.turns(session).filter(|turn| turn.before == before))
    }

    /// Runs `before` and then its test, and gives the number of the run.
    pub fn probe(self, before: &[Test], session: &mut Session) -> Result<usize, HuntError> {
        session.probe(before, self.test)?;
        Ok(session.known.runs.len() - 1)
    }

    /// The runs that it has ended early.
    pub fn stops<'a>(self, session: &'a Session) -> &'a [usize] {
        let runs = if self.is_hang {
            session.hangs.get(&self.test).map(|hangs| &hangs.runs)
        } else {
            session.crashes.get(&self.test)
        };
        runs.map_or(&[], Vec::as_slice)
    }
}

/// What is known of a [`Symptom`].
pub(super) struct Subject {
    pub kind: Kind,
    /// Each is enough.
    pub causes: Vec<Cause>,
    pub reproduce: Option<Reproduction>,
    /// The runs that a search could not explain.
    pub set_aside: Vec<usize>,
}

pub(super) enum Kind {
    /// It passes alone, and its causes make it fail.
    Victim,
    /// It fails alone, and its causes make it pass.
    Brittle,
    /// It has passed and failed alone.
    Flaky,
    /// It has never passed.
    Broken,
    /// It fails because of what this hunt among the modules found.
    Imports(Box<HuntReport>),
    /// Its result has changed for good.
    Lasting,
}

/// Tests that have an effect if they run in this order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Cause {
    pub tests: Vec<Test>,
    /// The tests that prevent it, each if it runs after just so many of those.
    pub cleaners: Vec<(Test, usize)>,
}

impl Cause {
    pub fn new(tests: Vec<Test>) -> Self {
        Self { tests, cleaners: Vec::new() }
    }

    /// Whether it has its effect on a test that follows `before`.
    pub fn holds(&self, before: &[Test]) -> bool {
        let mut done = 0;
        for &test in before {
            if self.cleaners.contains(&(test, done)) {
                return false;
            }
            done += usize::from(self.tests.get(done) == Some(&test));
        }
        done == self.tests.len()
    }
}

impl Subject {
    pub fn new(kind: Kind) -> Self {
        Self { kind, causes: Vec::new(), reproduce: None, set_aside: Vec::new() }
    }

    /// Whether its causes make it fail or pass; none if it is not of a kind that has causes.
    pub fn harms(&self) -> Option<bool> {
        match self.kind {
            Kind::Victim => Some(true),
            Kind::Brittle => Some(false),
            Kind::Flaky | Kind::Broken | Kind::Imports(_) | Kind::Lasting => None,
        }
    }

    pub fn has_cause(&self, tests: &[Test]) -> bool {
        self.causes.iter().any(|cause| cause.tests == tests)
    }

    /// Whether its causes say that it fails after `before`; none if it has none.
    pub fn predicts(&self, before: &[Test]) -> Option<bool> {
        let harms = self.harms().filter(|_| !self.causes.is_empty())?;
        Some(harms == self.causes.iter().any(|cause| cause.holds(before)))
    }

    /// The results of its `symptom` straight after a cause.
    pub fn with_causes(&self, symptom: Symptom, session: &Session) -> Evidence {
        Evidence::of(symptom.turns(session).filter(|turn| self.has_cause(turn.before)))
    }
}

/// Whether results of one order differ, so that chance has a part.
pub(super) fn is_mixed(evidence: Evidence) -> bool {
    evidence.failed > 0 && evidence.passed() > 0
}
