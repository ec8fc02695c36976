//! Starting and finishing the attempts at a test.

use super::{JobId, Move, Position, Reach, WorkerId, job::Turn, sole};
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

impl<C: Choices, O: Observer, const BARE: bool> Run<'_, C, O, BARE> {
    /// Gives a thread to the test at the head of its lane, and runs it from `entry`.
    #[inline(always)]
    pub(super) fn start_test(&mut self, worker: WorkerId, turn: Turn, entry: Pc) -> Move {
        self.take_turn(worker, turn);
        if self.program.tests[turn.test.index()].sharing != Sharing::Free {
            self.block_lane(worker, turn.lane);
        }
        if !BARE && let Some(session) = turn.session {
            self.state.sessions[session].active += 1;
        }
        let busy = &mut self.state.workers[worker as usize].busy;
        *busy += 1;
        if *busy == self.state.threads {
            self.rest(worker);
        }
        Move::Run(self.start_attempt(worker, turn, entry))
    }

    /// Takes a test off the head of its lane.
    #[inline(always)]
    pub(super) fn take_turn(&mut self, worker: WorkerId, turn: Turn) {
        self.state.lanes[turn.lane].skip(1);
        if BARE || turn.attempt == 1 {
            self.observer.started(turn.test);
        } else {
            self.state.workers[worker as usize].redo = None;
        }
    }

    /// Returns the task to run.
    #[inline(always)]
    fn start_attempt(&mut self, worker: WorkerId, turn: Turn, entry: Pc) -> TaskId {
        let code = &self.program.tests[turn.test.index()];
        let pass = if BARE { 0 } else { self.state.workers[worker as usize].pass };
        let stream = attempt_stream(self.state.key, code, pass, turn.attempt);
        let (job, task) =
            self.new_job(worker, Subject::Test(turn.test), turn, entry, stream, code.timeout);
        self.state.jobs[job].relay = code.relay;
        if self.detects_races() {
            self.order_start(job);
        }
        self.tell_runner(task, || EventKind::Start { attempt: turn.attempt, pass: pass + 1 });
        task
    }

    /// Deals with a job whose task has stopped. Returns the task of a job that takes over its thread.
    #[inline(always)]
    pub(in crate::sim) fn finish(&mut self, id: JobId) -> Result<Option<TaskId>> {
        let job = &self.state.jobs[id];
        match job.subject {
            _ if job.reach == Reach::Crash => self.unwind_groups(id),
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
        let (worker, turn) = (sole::<BARE>(job.worker), job.turn);
        if !BARE && runner.leaks && live > 0 {
            outcome = outcome.max(Outcome::Failed);
            self.tell_runner(task, || EventKind::Fail(Cause::Leak(live)));
        }
        if !BARE && turn.attempt > 1 && outcome == Outcome::Passed {
            outcome = Outcome::PassedOnRetry;
        }
        let retrying = !BARE && turn.attempt <= runner.retries && outcome.is_failure();
        self.tell_runner(task, || EventKind::Finish { outcome, retrying });
        if self.detects_races() {
            self.order_finish(id);
        }
        self.retire(id);

        let retry = Turn { attempt: turn.attempt + 1, ..turn };
        if !retrying {
            self.report(turn, outcome);
        } else if runner.profile.tool().retries_in_fresh_process && runner.isolate == Isolate::Test
        {
            self.state.workers[worker as usize].redo = Some(retry);
        } else {
            let task =
                self.start_attempt(worker, retry, self.program.tests[turn.test.index()].entry);
            return self
                .charge(task, self.program.scenario[turn.test].script.steps.len() as u32)
                .map(|()| Some(task));
        }
        self.free_thread(worker, turn);
        self.attend(worker);
        Ok(None)
    }

    /// The task of a job has stopped. If nothing stands between it and the next test of its lane,
    /// reports the one and starts the other on its thread. That is the usual case, and it spares
    /// freeing the thread and asking for it again. Returns the task to run, and from where.
    #[inline(always)]
    pub(in crate::sim) fn hand_over(&mut self, id: JobId) -> Option<(TaskId, Pc)> {
        let job = &self.state.jobs[id];
        let is_final = job.outcome == Outcome::Passed && job.turn.attempt == 1 && job.live == 0;
        let dispatch = &self.state.dispatch;
        let unopposed = || {
            // A test that does not share freely blocks its own queue. So can a group's teardown.
            let own = self.program.tests[job.turn.test.index()].sharing != Sharing::Free;
            !dispatch.stopped
                && self.state.lanes[job.turn.lane].waiting == u32::from(own)
                && self.state.workers[job.worker as usize].winding.is_empty()
        };
        if let Some(relay) = job.relay
            && !self.observer.wants_events()
            && self.state.is_settled()
            && dispatch.lost.is_empty()
            && (BARE || is_final && unopposed())
        {
            match self.state.lanes[sole::<BARE>(job.turn.lane)].peek() {
                Some(position) => {
                    let test = dispatch.order[position as usize];
                    if self.program.tests[test.index()].relay == Some(relay) {
                        return Some(self.relay(id, position, test));
                    }
                }
                None if BARE => {
                    self.finish_last(id);
                    return None;
                }
                None => {}
            }
        }
        self.state.dispatch.ended.push(id);
        None
    }

    /// Finishes a job of a bare program that has no test left to start.
    #[inline(always)]
    fn finish_last(&mut self, id: JobId) {
        let job = &self.state.jobs[id];
        let (turn, outcome) = (job.turn, job.outcome);
        self.retire(id);
        self.report(turn, outcome);
        self.free_thread(0, turn);
        if self.state.workers[0].busy == 0 {
            self.exit_process(0);
            self.state.dispatch.working = 0;
        }
    }

    #[inline(always)]
    fn relay(&mut self, id: JobId, position: Position, test: TestId) -> (TaskId, Pc) {
        let (next, state) = (&self.program.tests[test.index()], &mut self.state);
        let (job, dispatch) = (&mut state.jobs[id], &mut state.dispatch);
        let lane = &mut state.lanes[sole::<BARE>(job.turn.lane)];
        lane.skip(1);
        let (finished, outcome, mut task) = (job.turn, job.outcome, job.main);
        let since = state.timers.now;
        if job.live == 0 && job.tables.is_empty() {
            (job.turn.test, job.turn.position, job.turn.since) = (test, position, since);
            job.begin(Subject::Test(test), dispatch, state.timers.deadline_in(next.timeout));
            let pass = if BARE { 0 } else { job.pass };
            let main = &mut state.tasks[task];
            (main.pc, main.stream) = (next.entry, attempt_stream(state.key, next, pass, 1));
        } else {
            // A job that leaves tasks or keys behind keeps its slot.
            let Turn { lane, session, .. } = finished;
            let (worker, turn) = (
                sole::<BARE>(job.worker),
                Turn { test, attempt: 1, position, lane, session, since },
            );
            self.retire(id);
            task = self.start_attempt(worker, turn, next.entry);
        }
        self.report(finished, outcome);
        self.observer.started(test);
        (task, next.entry)
    }

    #[inline(always)]
    fn free_thread(&mut self, worker: WorkerId, turn: Turn) {
        self.state.workers[worker as usize].busy -= 1;
        if self.program.tests[turn.test.index()].sharing != Sharing::Free {
            self.unblock(worker, turn.lane);
        }
        if !BARE && let Some(session) = turn.session {
            self.leave(worker, session);
        }
    }

    /// Announces how a test's last attempt ended.
    #[inline(always)]
    pub(super) fn report(&mut self, turn: Turn, outcome: Outcome) {
        self.observer.finished(turn.test, outcome, self.state.timers.now - turn.since);
        if BARE {
            return;
        }
        self.state.dispatch.stopped |=
            self.program.scenario.runner.fail_fast && outcome.is_failure();
        let mut around = turn.session;
        while let Some(id) = around {
            let session = &mut self.state.sessions[id];
            session.latest = Some(turn.test);
            session.failed |= outcome.is_failure();
            around = session.parent;
        }
    }

    /// Fails a test that has finished, for the teardown of its group.
    pub(super) fn blame(&mut self, hook: JobId, test: TestId, outcome: Outcome) {
        self.tell_runner(self.state.jobs[hook].main, || EventKind::HookFailed { test, outcome });
        self.observer.blamed(test, outcome);
        self.state.dispatch.stopped |= self.program.scenario.runner.fail_fast;
    }
}
