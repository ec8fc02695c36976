//! What decides the result of one failing test.

use crate::{
    detect::Test,
    real::hunt::{Evidence, HuntReport, Reproduction, session::Session},
};

/// A test that has failed.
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

    /// The results of its `test` straight after a cause.
    pub fn with_causes(&self, test: Test, session: &Session) -> Evidence {
        let is_cause = |before: &[Test]| self.causes.iter().any(|cause| cause.tests == before);
        Evidence::of(session.turns(test).filter(|turn| is_cause(turn.before)))
    }
}

/// Whether results of one order differ, so that chance has a part.
pub(super) fn is_mixed(evidence: Evidence) -> bool {
    evidence.failed > 0 && evidence.passed() > 0
}
