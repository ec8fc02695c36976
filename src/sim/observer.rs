//! How a caller watches a run.

use super::Event;
use crate::scenario::{Nanos, Outcome, TestId, analysis::sorted_set};
use rustc_hash::FxHashMap;

/// Hears what happens in a run.
///
/// A test that is never reported finished was not run. Under `count`, each pass reports anew.
#[allow(unused_variables)]
pub trait Observer {
    /// Whether to call [`event`](Self::event). That needs a [plain](crate::program::Program::plain)
    /// program, because the optimiser removes steps.
    #[inline]
    fn wants_events(&self) -> bool {
        false
    }

    /// A hint, in a large suite, that `test` is to start soon.
    #[inline]
    fn upcoming(&self, test: TestId) {}

    /// The first attempt at `test` begins.
    #[inline]
    fn started(&mut self, test: TestId) {}

    /// The last attempt at `test` has ended, `took` after the first began.
    #[inline]
    fn finished(&mut self, test: TestId, outcome: Outcome, took: Nanos) {}

    /// Each of `tests` in turn started and passed, in no time.
    #[inline]
    fn passed_at_once(&mut self, tests: &[TestId]) {
        for &test in tests {
            self.started(test);
            self.finished(test, Outcome::Passed, 0);
        }
    }

    /// `test`, which has finished, fails after all: for an `after_all` hook, or for a stray task.
    #[inline]
    fn blamed(&mut self, test: TestId, outcome: Outcome) {}

    /// A process died, and no retry follows.
    #[inline]
    fn process_died(&mut self) {}

    /// A stray task failed, which fails the run but no test.
    #[inline]
    fn unhandled_failure(&mut self) {}

    /// Whether the run may end early, as under `fail_fast`. It is only a hint: not every test's end asks.
    #[inline]
    fn has_heard_enough(&self) -> bool {
        false
    }

    /// Anything happened.
    #[inline]
    fn event(&mut self, event: Event) {}
}

/// Hears nothing.
impl Observer for () {}

/// The executions of one run in the order they started: all that a real runner would report.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Results {
    /// One entry for each test that started, and each pass of `count`.
    pub executions: Vec<Execution>,
    /// Whether a process died.
    pub process_died: bool,
    /// Whether a stray task failed the run, without failing a test.
    pub unhandled_failure: bool,
    /// Where the executions in progress are, but for the last, which is all that a serial run has.
    overlapped: FxHashMap<TestId, usize>,
}

/// One test's turn in a run, with all its attempts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Execution {
    /// The test.
    pub test: TestId,
    /// How it ended.
    pub outcome: Outcome,
    /// How long it took.
    pub took: Nanos,
}

impl Results {
    /// Forgets the run, and keeps the buffer.
    pub fn clear(&mut self) {
        self.executions.clear();
        self.overlapped.clear();
        (self.process_died, self.unhandled_failure) = (false, false);
    }

    /// The worst outcome of `test`.
    pub fn outcome(&self, test: TestId) -> Outcome {
        let own = self.executions.iter().filter(|execution| execution.test == test);
        own.map(|execution| execution.outcome).max().unwrap_or(Outcome::NotRun)
    }

    /// The tests that failed, timed out or crashed, once each, in declared order.
    pub fn failed(&self) -> Vec<TestId> {
        let failures = self.executions.iter().filter(|execution| execution.outcome.is_failure());
        sorted_set(failures.map(|execution| execution.test))
    }
}

impl Observer for Results {
    #[inline]
    fn started(&mut self, test: TestId) {
        if let Some(last) = self.executions.last().filter(|last| last.outcome == Outcome::NotRun) {
            self.overlapped.insert(last.test, self.executions.len() - 1);
        }
        self.executions.push(Execution { test, outcome: Outcome::NotRun, took: 0 });
    }

    #[inline]
    fn finished(&mut self, test: TestId, outcome: Outcome, took: Nanos) {
        let place = self.overlapped.remove(&test).unwrap_or(self.executions.len() - 1);
        self.executions[place] = Execution { test, outcome, took };
    }

    fn blamed(&mut self, test: TestId, outcome: Outcome) {
        let ended = |it: &&mut Execution| it.test == test && it.outcome != Outcome::NotRun;
        let execution =
            self.executions.iter_mut().rfind(ended).expect("a test ends before it is blamed");
        execution.outcome = execution.outcome.max(outcome);
    }

    fn process_died(&mut self) {
        self.process_died = true;
    }

    fn unhandled_failure(&mut self) {
        self.unhandled_failure = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blame_falls_on_the_pass_that_has_ended() {
        let (mut results, test) = (Results::default(), TestId(0));
        results.started(test);
        results.finished(test, Outcome::Passed, 1);
        results.started(test);
        results.blamed(test, Outcome::Failed);
        results.finished(test, Outcome::Passed, 1);
        let outcomes: Vec<_> = results.executions.iter().map(|run| run.outcome).collect();
        assert_eq!(outcomes, [Outcome::Failed, Outcome::Passed]);
    }
}
