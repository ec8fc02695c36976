//! Counts outcomes over many runs. All sums are integers, so they do not depend on how runs are split.

use crate::{
    scenario::{Nanos, Outcome, TestId},
    sim::{Observer, Results},
};
use prefetch_index::prefetch_index;

/// The index of a run in its batch, and of none.
type RunIndex = u64;
pub(super) const NO_RUN: RunIndex = RunIndex::MAX;

/// Most runs are complete, with every test that is due executed in every pass, and most executions
/// pass. Only what departs from that is counted test by test.
pub(super) struct Tally {
    /// The run in progress.
    pub run: RunIndex,
    counts: Vec<Counts>,
    pub tests: Vec<Particulars>,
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

/// All that a test's usual pass or failure changes. A large suite's counts outgrow the processor's
/// caches, so they take one line of those.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Counts {
    nanos: u128,
    /// The runs by their worst outcome, for each of [`WORSE`].
    outcomes: [u64; WORSE.len()],
    /// The last run in which it did worse than pass, and its worst outcome there.
    troubled_run: RunIndex,
    worst: Outcome,
    /// Its last execution that failed, by its place in that run.
    failed_place: u32,
}

/// The outcomes worse than a pass.
const WORSE: [Outcome; 4] =
    [Outcome::PassedOnRetry, Outcome::Failed, Outcome::TimedOut, Outcome::Crashed];

impl Counts {
    #[inline(always)]
    fn runs_with(&mut self, worst: Outcome) -> &mut u64 {
        &mut self.outcomes[worst as usize - WORSE[0] as usize]
    }
}

/// What seldom changes about a test.
#[derive(Clone, Copy)]
pub(super) struct Particulars {
    is_due: bool,
    /// The incomplete runs in which it ran, the latest of them, and its executions in them.
    runs: u64,
    latest_run: RunIndex,
    executions: u64,
    /// The executions that failed in a run in which it had already failed.
    pub further_failures: u64,
    pub first_failed_run: RunIndex,
    pub first_retried_run: RunIndex,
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
            nanos: 0,
            outcomes: [0; _],
            troubled_run: NO_RUN,
            worst: Outcome::Passed,
            failed_place: 0,
        };
        let particulars = Particulars {
            is_due: false,
            runs: 0,
            latest_run: NO_RUN,
            executions: 0,
            further_failures: 0,
            first_failed_run: NO_RUN,
            first_retried_run: NO_RUN,
        };
        let (counts, mut tests) = (vec![counts; tests], vec![particulars; tests]);
        due.iter().for_each(|test| tests[test.index()].is_due = true);
        Self {
            run: 0,
            counts,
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
            self.count_incomplete_run();
        }
        self.executed.clear();
        self.time += u128::from(took as u64);
        let failed = std::mem::take(&mut self.run_failed);
        if self.failed_runs == 0 && failed {
            self.first_failed_run = self.run;
        }
        self.failed_runs += u64::from(failed);
        if self.run_retried {
            self.retried_runs += u64::from(!failed);
            self.run_retried = false;
        }
        self.run += 1;
    }

    #[inline(never)]
    fn count_incomplete_run(&mut self) {
        for test in &self.executed {
            let own = &mut self.tests[test.index()];
            own.executions += 1;
            own.runs += u64::from(std::mem::replace(&mut own.latest_run, self.run) != self.run);
        }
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
        let (counts, own) = (&self.counts[index], &self.tests[index]);
        let complete_runs = if own.is_due { self.complete_runs } else { 0 };
        let (ran, mut outcomes) = (own.runs + complete_runs, [0; 6]);
        outcomes[WORSE[0] as usize..].copy_from_slice(&counts.outcomes);
        outcomes[Outcome::Passed as usize] = ran - outcomes.iter().sum::<u64>();
        outcomes[Outcome::NotRun as usize] = runs - ran;
        let executions = own.executions + complete_runs * self.passes;
        Sums { outcomes, executions, nanos: counts.nanos }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.complete_runs += other.complete_runs;
        self.failed_runs += other.failed_runs;
        self.unhandled_runs += other.unhandled_runs;
        self.retried_runs += other.retried_runs;
        self.first_failed_run = self.first_failed_run.min(other.first_failed_run);
        self.time += other.time;
        for (own, other) in self.counts.iter_mut().zip(other.counts) {
            own.nanos += other.nanos;
            own.outcomes.iter_mut().zip(other.outcomes).for_each(|(own, other)| *own += other);
        }
        for (own, other) in self.tests.iter_mut().zip(other.tests) {
            own.runs += other.runs;
            own.executions += other.executions;
            own.further_failures += other.further_failures;
            own.first_failed_run = own.first_failed_run.min(other.first_failed_run);
            own.first_retried_run = own.first_retried_run.min(other.first_retried_run);
        }
        self
    }

    /// Counts an outcome that is worse than a pass, for the execution of `test` at `place` in this run.
    #[inline]
    fn worsen(&mut self, test: TestId, place: u32, outcome: Outcome) {
        let counts = &mut self.counts[test.index()];
        // Runs come in order, so only the first with an outcome needs noting.
        if *counts.runs_with(outcome) == 0 {
            std::hint::cold_path();
            let Particulars { first_failed_run, first_retried_run, .. } =
                &mut self.tests[test.index()];
            let first = if outcome.is_failure() { first_failed_run } else { first_retried_run };
            *first = self.run.min(*first);
        }
        let mut worst = outcome;
        if std::mem::replace(&mut counts.troubled_run, self.run) == self.run {
            std::hint::cold_path();
            *counts.runs_with(counts.worst) -= 1;
            worst = worst.max(counts.worst);
            let fails_again =
                outcome.min(counts.worst).is_failure() && place != counts.failed_place;
            self.tests[test.index()].further_failures += u64::from(fails_again);
        }
        counts.worst = worst;
        *counts.runs_with(worst) += 1;
        if outcome.is_failure() {
            (self.run_failed, counts.failed_place) = (true, place);
        } else {
            self.run_retried = true;
        }
    }
}

impl Observer for Tally {
    #[inline(always)]
    fn upcoming(&self, test: TestId) {
        prefetch_index(&self.counts, test.index());
    }

    #[inline(always)]
    fn finished(&mut self, test: TestId, outcome: Outcome, took: Nanos) {
        self.counts[test.index()].nanos += u128::from(took as u64);
        if outcome != Outcome::Passed {
            self.worsen(test, self.executed.len() as u32, outcome);
        }
        self.executed.push(test);
    }

    #[inline]
    fn passed_at_once(&mut self, tests: &[TestId]) {
        self.executed.extend_from_slice(tests);
    }

    fn blamed(&mut self, test: TestId, outcome: Outcome) {
        let place = self.executed.iter().rposition(|&executed| executed == test);
        self.worsen(test, place.expect("a test is blamed after it has finished") as u32, outcome);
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
