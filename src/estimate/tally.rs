//! Counts outcomes over many runs. All sums are integers, so they do not depend on how runs are split.

use crate::{
    scenario::{Nanos, Outcome, TestId},
    sim::{Observer, Results},
};

/// The index of a run in its batch, and of none.
type RunIndex = u64;
pub(super) const NO_RUN: RunIndex = RunIndex::MAX;

/// Most runs are complete, with every test that is due executed in every pass, and most executions
/// pass. Only what departs from that is counted test by test.
pub(super) struct Tally {
    /// The run in progress.
    pub run: RunIndex,
    pub tests: Vec<Counts>,
    time_of: Vec<u128>,
    complete_runs: u64,
    passes: u64,
    pub failed_runs: u64,
    pub first_failed_run: RunIndex,
    /// The runs that a stray task failed, and the latest of them.
    pub unhandled_runs: u64,
    latest_unhandled: RunIndex,
    /// The runs that passed only thanks to a retry.
    pub retried_runs: u64,
    pub time: u128,
    /// The executions so far in this run, and how many make it complete.
    executed: Vec<TestId>,
    due: usize,
    run_failed: bool,
    run_retried: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Counts {
    is_due: bool,
    /// The incomplete runs in which it ran, and its executions in those.
    runs: u64,
    executions: u64,
    /// The runs by their worst outcome, for the outcomes worse than a pass.
    outcomes: [u64; 6],
    pub failed_executions: u64,
    pub first_failed_run: RunIndex,
    pub first_retried_run: RunIndex,
    latest_run: RunIndex,
    worst: (RunIndex, Outcome),
    /// Its last execution that failed, by its place in that run.
    latest_failure: (RunIndex, usize),
}

/// What one test did, added up over some runs.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums<Count, Time = Count> {
    /// The runs by the test's worst outcome in them.
    pub outcomes: [Count; 6],
    pub executions: Count,
    pub nanos: Time,
}

impl Tally {
    /// For `tests` tests, of which a complete run executes those that are `due` in each of `passes`.
    pub fn new(tests: usize, due: &[TestId], passes: u32) -> Self {
        let counts = Counts {
            is_due: false,
            runs: 0,
            executions: 0,
            outcomes: [0; 6],
            failed_executions: 0,
            first_failed_run: NO_RUN,
            first_retried_run: NO_RUN,
            latest_run: NO_RUN,
            worst: (NO_RUN, Outcome::Passed),
            latest_failure: (NO_RUN, 0),
        };
        let mut tests = vec![counts; tests];
        due.iter().for_each(|test| tests[test.index()].is_due = true);
        Self {
            run: 0,
            time_of: vec![0; tests.len()],
            tests,
            complete_runs: 0,
            passes: passes.into(),
            failed_runs: 0,
            first_failed_run: NO_RUN,
            unhandled_runs: 0,
            latest_unhandled: NO_RUN,
            retried_runs: 0,
            time: 0,
            executed: Vec::new(),
            due: due.len() * passes as usize,
            run_failed: false,
            run_retried: false,
        }
    }

    #[inline]
    pub fn end_run(&mut self, took: Nanos) {
        if self.executed.len() == self.due {
            self.complete_runs += 1;
        } else {
            for test in &self.executed {
                let counts = &mut self.tests[test.index()];
                counts.executions += 1;
                counts.runs +=
                    u64::from(std::mem::replace(&mut counts.latest_run, self.run) != self.run);
            }
        }
        self.executed.clear();
        self.time += u128::from(took as u64);
        self.failed_runs += u64::from(self.run_failed);
        self.retried_runs += u64::from(std::mem::take(&mut self.run_retried) && !self.run_failed);
        self.first_failed_run =
            self.first_failed_run.min(if self.run_failed { self.run } else { NO_RUN });
        (self.run, self.run_failed) = (self.run + 1, false);
    }

    /// Counts a run that has ended, with each test under the id that `rename` gives it.
    pub fn add_run(&mut self, run: &Results, took: Nanos, rename: impl Fn(TestId) -> TestId) {
        run.executions.iter().for_each(|it| self.finished(rename(it.test), it.outcome, it.took));
        self.run_failed |= run.process_died;
        if run.unhandled_failure {
            self.unhandled_failure();
        }
        self.end_run(took);
    }

    /// What the test at `index` did in all `runs` that were counted.
    pub fn sums(&self, index: usize, runs: u64) -> Sums<u64, u128> {
        let counts = &self.tests[index];
        let complete_runs = if counts.is_due { self.complete_runs } else { 0 };
        let (ran, mut outcomes) = (counts.runs + complete_runs, counts.outcomes);
        outcomes[Outcome::Passed as usize] = ran - outcomes.iter().sum::<u64>();
        outcomes[Outcome::NotRun as usize] = runs - ran;
        let executions = counts.executions + complete_runs * self.passes;
        Sums { outcomes, executions, nanos: self.time_of[index] }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.complete_runs += other.complete_runs;
        self.failed_runs += other.failed_runs;
        self.unhandled_runs += other.unhandled_runs;
        self.retried_runs += other.retried_runs;
        self.first_failed_run = self.first_failed_run.min(other.first_failed_run);
        self.time += other.time;
        self.time_of.iter_mut().zip(other.time_of).for_each(|(own, other)| *own += other);
        for (own, other) in self.tests.iter_mut().zip(other.tests) {
            own.runs += other.runs;
            own.executions += other.executions;
            own.outcomes.iter_mut().zip(other.outcomes).for_each(|(own, other)| *own += other);
            own.failed_executions += other.failed_executions;
            own.first_failed_run = own.first_failed_run.min(other.first_failed_run);
            own.first_retried_run = own.first_retried_run.min(other.first_retried_run);
        }
        self
    }

    /// Counts an outcome that is worse than a pass, for the execution at `place` in this run.
    #[inline]
    fn worsen(&mut self, place: usize, outcome: Outcome) {
        let counts = &mut self.tests[self.executed[place].index()];
        let (run, mut worst) = counts.worst;
        if run == self.run {
            counts.outcomes[worst as usize] -= 1;
            worst = worst.max(outcome);
        } else {
            worst = outcome;
        }
        counts.outcomes[worst as usize] += 1;
        counts.worst = (self.run, worst);
        if outcome.is_failure() {
            self.run_failed = true;
            counts.first_failed_run = counts.first_failed_run.min(self.run);
            let execution = (self.run, place);
            counts.failed_executions +=
                u64::from(std::mem::replace(&mut counts.latest_failure, execution) != execution);
        } else {
            self.run_retried = true;
            counts.first_retried_run = counts.first_retried_run.min(self.run);
        }
    }
}

impl Observer for Tally {
    #[inline(always)]
    fn finished(&mut self, test: TestId, outcome: Outcome, took: Nanos) {
        self.executed.push(test);
        self.time_of[test.index()] += u128::from(took as u64);
        if outcome != Outcome::Passed {
            self.worsen(self.executed.len() - 1, outcome);
        }
    }

    #[inline]
    fn passed_at_once(&mut self, tests: &[TestId]) {
        self.executed.extend_from_slice(tests);
    }

    fn blamed(&mut self, test: TestId, outcome: Outcome) {
        let place = self.executed.iter().rposition(|&executed| executed == test);
        self.worsen(place.expect("a test is blamed after it has finished"), outcome);
    }

    fn process_died(&mut self) {
        self.run_failed = true;
    }

    fn unhandled_failure(&mut self) {
        self.run_failed = true;
        self.unhandled_runs += u64::from(self.latest_unhandled != self.run);
        self.latest_unhandled = self.run;
    }
}
