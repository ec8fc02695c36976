//! Starting and finishing the attempts at a test.

use super::{
    JobId, Move, Position, Unwinding, WorkerId,
    job::{Thread, Turn},
    zero_if,
};
use crate::{
    program::{Pc, Sharing, TestCode},
    scenario::{Isolate, Outcome, TestId},
    sim::{
        Cause, Choices, EventKind, Observer, Run, Stream, Subject, error::Result, kernel::TaskId,
    },
};

#[inline(always)]
fn attempt_stream(run_key: u64, test: &TestCode, pass: u32, attempt: u32) -> Stream {
    Stream::new(run_key, test.key, u64::from(pass) << 32 | u64::from(attempt))
}

/// The test that is to take over a thread.
#[derive(Clone, Copy)]
struct Upcoming<'a> {
    test: TestId,
    position: Position,
    code: &'a TestCode,
}

impl<'a, C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'a, C, O, BARE> {
    /// Gives a thread to the test at the head of its queue, and runs it from `entry`.
    #[inline(always)]
    pub(super) fn start_test(&mut self, worker: WorkerId, turn: Turn, entry: Pc) -> Move {
        self.take_turn(worker, turn);
        if self.program.tests[turn.test.index()].sharing != Sharing::Free {
            self.block_queue(worker, turn.queue);
        }
        if !BARE && let Some(group) = turn.group {
            self.state.groups[group].active += 1;
        }
        let busy = &mut self.state.workers[worker as usize].busy;
        *busy += 1;
        debug_assert!(*busy <= self.state.threads);
        if *busy == self.state.threads {
            self.rest(worker);
        }
        Move::Run(self.start_attempt(worker, turn, entry))
    }

    /// Takes a test off the head of its queue.
    #[inline(always)]
    pub(super) fn take_turn(&mut self, worker: WorkerId, turn: Turn) {
        self.state.queues[turn.queue].skip(1);
        if BARE || turn.attempt == 1 {
            self.observer.started(turn.test);
        } else {
            self.state.workers[worker as usize].retries.retain(|it| it.position != turn.position);
        }
    }

    /// Returns the task to run.
    #[inline(always)]
    fn start_attempt(&mut self, worker: WorkerId, turn: Turn, entry: Pc) -> TaskId {
        self.read_ahead(turn.position);
        let code = &self.program.tests[turn.test.index()];
        let pass = if BARE { 0 } else { self.state.workers[worker as usize].pass };
        let stream = attempt_stream(self.state.key, code, pass, turn.attempt);
        let (job, task) =
            self.new_job(worker, Subject::Test(turn.test), turn, entry, stream, code.timeout);
        self.state.jobs[job].handoff = code.handoff;
        if self.detects_races() {
            self.tell_detector(job, Thread::Taken);
        }
        self.emit_for_job(task, || EventKind::Start { attempt: turn.attempt, pass: pass + 1 });
        task
    }

    /// Deals with a job whose task has stopped. Returns the task of a job that takes over its
    /// thread.
    #[inline(always)]
    pub(in crate::sim) fn finish(&mut self, id: JobId) -> Result<Option<TaskId>> {
        let job = &self.state.jobs[id];
        match job.subject {
            _ if job.reach == Unwinding::Crash => self.unwind_groups(id),
            Subject::Group(_) if !BARE => self.hook_stopped(id),
            _ => return self.finish_attempt(id),
        }
        Ok(None)
    }

    #[inline(always)]
    fn finish_attempt(&mut self, id: JobId) -> Result<Option<TaskId>> {
        let runner = &self.program.scenario.runner;
        let job = &self.state.jobs[id];
        let (task, live, mut outcome) = (job.main, job.live, job.outcome);
        let (worker, turn) = (zero_if::<BARE>(job.worker), job.turn);
        if !BARE && runner.leaks && live > 0 {
            outcome = outcome.max(Outcome::Failed);
            self.emit_for_job(task, || EventKind::Fail(Cause::Leak(live)));
        }
        if !BARE && turn.attempt > 1 && outcome == Outcome::Passed {
            outcome = Outcome::PassedOnRetry;
        }
        let retrying = !BARE && turn.attempt <= runner.retries && outcome.is_failure();
        self.emit_for_job(task, || EventKind::Finish { outcome, retrying });
        if self.detects_races() {
            self.tell_detector(id, Thread::Freed);
        }
        self.retire(id);

        if !BARE && runner.restart_on_failure && outcome.is_failure() {
            self.state.workers[worker as usize].restarting = true;
        }
        if !retrying {
            self.report(turn, outcome);
        } else if runner.restart_on_failure
            || runner.profile.tool().retries_in_fresh_process && runner.isolate == Isolate::Test
        {
            self.state.workers[worker as usize].retry_afresh(turn);
        } else {
            let entry = self.program.tests[turn.test.index()].entry;
            let task = self.start_attempt(worker, turn.retry(), entry);
            self.charge(task, self.program.scenario[turn.test].script.steps.len() as u32)?;
            return Ok(Some(task));
        }
        self.free_thread(worker, turn);
        self.wake_worker(worker);
        Ok(None)
    }

    /// The handoff: the `task` of a job has stopped. If nothing stands between it and the next test
    /// of its queue, reports the one and starts the other on its thread. That is the usual case,
    /// and it spares freeing the thread and asking for it again. Returns the task to run, and from
    /// where.
    #[inline(always)]
    pub(in crate::sim) fn hand_over(&mut self, id: JobId, task: TaskId) -> Option<(TaskId, Pc)> {
        let job = &self.state.jobs[id];
        let is_final = job.outcome == Outcome::Passed && job.turn.attempt == 1 && job.live == 0;
        let dispatch = &self.state.dispatch;
        let unopposed = || {
            // A test that does not share freely blocks its own queue. So can a group's teardown.
            let own = self.program.tests[job.turn.test.index()].sharing != Sharing::Free;
            let worker = &self.state.workers[job.worker as usize];
            !dispatch.stopped
                && self.state.queues[job.turn.queue].waiting == u32::from(own)
                && worker.tearing_down.is_empty()
                && !worker.restarting
        };
        if let Some(handoff) = job.handoff
            && !self.wants_events()
            && self.state.is_settled()
            && dispatch.lost.is_empty()
            && (BARE || is_final && unopposed())
        {
            match self.state.queues[zero_if::<BARE>(job.turn.queue)].peek() {
                Some(position) => {
                    let next = self.upcoming_at(position);
                    if next.code.handoff == Some(handoff) {
                        return Some((self.reuse_thread(id, task, next), next.code.entry));
                    }
                }
                None if BARE && job.leaves_nothing() && self.state.workers[0].has_one_job() => {
                    self.report(job.turn, job.outcome);
                    (self.state.dispatch.working, self.state.dispatch.last_job) = (0, Some(id));
                    return None;
                }
                None => {}
            }
        }
        self.state.dispatch.ended.push(id);
        None
    }

    /// The handoff from one run of a bare program to the next. Returns the task of the first test, if
    /// that can take over the job which ended the last run.
    #[inline(always)]
    pub(super) fn take_over_last_job(&mut self) -> Result<Option<TaskId>> {
        let Some(id) = self.state.dispatch.last_job else { return Ok(None) };
        let (job, first) = (&self.state.jobs[id], self.upcoming_at(0));
        let task = job.main;
        if first.code.handoff != job.handoff {
            self.free_last_job();
            return Ok(None);
        }
        self.state.dispatch.last_job = None;
        self.start_process(0, first.test)?;
        self.reuse_job(id, task, first);
        self.state.queues[0].skip(1);
        self.observer.started(first.test);
        Ok(Some(task))
    }

    #[inline(always)]
    fn upcoming_at(&self, position: Position) -> Upcoming<'a> {
        let test = self.state.dispatch.order[position as usize];
        Upcoming { test, position, code: &self.program.tests[test.index()] }
    }

    /// Finishes that job, if it is still there.
    #[inline(never)]
    pub(in crate::sim) fn free_last_job(&mut self) {
        if let Some(id) = self.state.dispatch.last_job.take() {
            self.retire(id);
            self.free_thread(0, self.state.jobs[id].turn);
            self.exit_process(0);
        }
    }

    #[inline(always)]
    fn reuse_thread(&mut self, id: JobId, task: TaskId, next: Upcoming) -> TaskId {
        let job = &self.state.jobs[id];
        let (finished, outcome) = (job.turn, job.outcome);
        let task = if job.leaves_nothing() {
            self.reuse_job(id, task, next);
            task
        } else {
            let (Upcoming { test, position, code }, since) = (next, self.state.timers.now);
            let (worker, turn) =
                (job.worker, Turn { test, attempt: 1, position, since, ..finished });
            self.retire(id);
            self.start_attempt(zero_if::<BARE>(worker), turn, code.entry)
        };
        self.state.queues[zero_if::<BARE>(finished.queue)].skip(1);
        self.report(finished, outcome);
        self.observer.started(next.test);
        task
    }

    #[inline(always)]
    fn reuse_job(&mut self, id: JobId, task: TaskId, Upcoming { test, position, code }: Upcoming) {
        let state = &mut self.state;
        let job = &mut state.jobs[id];
        (job.turn.test, job.turn.position, job.turn.since) = (test, position, state.timers.now);
        job.begin(Subject::Test(test), &mut state.dispatch, state.timers.deadline_in(code.timeout));
        let pass = if BARE { 0 } else { job.pass };
        let main = &mut state.tasks[task];
        (main.pc, main.stream) = (code.entry, attempt_stream(state.key, code, pass, 1));
        self.read_ahead(position);
    }

    #[inline(always)]
    fn free_thread(&mut self, worker: WorkerId, turn: Turn) {
        self.state.workers[worker as usize].busy -= 1;
        if self.program.tests[turn.test.index()].sharing != Sharing::Free {
            self.unblock(worker, turn.queue);
        }
        if !BARE && let Some(group) = turn.group {
            self.leave(worker, group);
        }
    }

    /// Announces how a test's last attempt ended.
    #[inline(always)]
    pub(super) fn report(&mut self, turn: Turn, outcome: Outcome) {
        self.observer.finished(turn.test, outcome, self.state.timers.now - turn.since);
        if BARE {
            return;
        }
        self.state.dispatch.stopped |= self.program.scenario.runner.fail_fast
            && outcome.is_failure()
            || self.observer.has_heard_enough();
        let mut around = turn.group;
        while let Some(id) = around {
            let group = &mut self.state.groups[id];
            group.latest = Some(turn.test);
            group.failed |= outcome.is_failure();
            around = group.parent;
        }
    }

    /// Fails a test that has finished, for the teardown of its group.
    pub(super) fn blame(&mut self, hook: JobId, test: TestId, outcome: Outcome) {
        self.emit_for_job(self.state.jobs[hook].main, || EventKind::HookFailed { test, outcome });
        self.fail_finished(test, outcome);
    }

    pub(super) fn fail_finished(&mut self, test: TestId, outcome: Outcome) {
        self.observer.blamed(test, outcome);
        self.state.dispatch.stopped |= self.program.scenario.runner.fail_fast;
    }
}
