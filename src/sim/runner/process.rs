//! The start, exit and death of a process.

use super::{JobId, JobState, Unwinding, WorkerId, job::Thread, open_group::Phase};
use crate::{
    program::NEVER,
    scenario::{Distribute, Isolate, Nanos, Outcome, Scope, TestId},
    sim::{Choices, EventKind, Observer, Run, Subject, error::Result},
};

#[derive(Default)]
pub(in crate::sim) struct Process {
    /// Numbers the processes of a run in order of starting.
    pub serial: u32,
    pub(super) alive: bool,
    /// Whether only the teardown of its own hooks is left.
    pub(super) closing: bool,
    pub(super) deadline: Nanos,
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Starts a process, whose first test is `first`.
    #[inline(always)]
    pub(super) fn start_process(&mut self, id: WorkerId, first: TestId) -> Result<()> {
        let scenario = &*self.program.scenario;
        let limit = scenario.runner.process_timeout;
        let deadline = limit.map_or(NEVER, |limit| self.state.timers.deadline_in(limit));
        let (worker, dispatch) = (&mut self.state.workers[id as usize], &mut self.state.dispatch);
        let (serial, cells, all) = (dispatch.processes, worker.cells, dispatch.order.len());
        dispatch.processes += 1;
        worker.process = Process { serial, alive: true, closing: false, deadline };
        self.emit_for_process(id, || EventKind::ProcessStart);
        let own = match scenario.runner.isolate {
            _ if BARE => None,
            Isolate::None => None,
            Isolate::Unit => {
                Some(scenario[scenario[first].unit].tests.clone()).filter(|unit| unit.len() < all)
            }
            Isolate::Test => Some(first.0..first.0 + 1),
        };
        let tests = own.as_ref().map_or(all, |own| own.len());
        self.begin_scope(Scope::Process, cells, serial, tests, move |run, index| match &own {
            Some(own) => TestId(own.start + index as u32),
            None => run.state.dispatch.order[index],
        })
    }

    /// Ends the worker's process, if it has one, and any tasks that leaked in it.
    #[inline(always)]
    pub(super) fn exit_process(&mut self, worker: WorkerId) {
        if self.state.workers[worker as usize].process.alive {
            self.emit_for_process(worker, || EventKind::ProcessExit);
            self.end_process(worker);
        }
    }

    #[inline(always)]
    pub(super) fn end_process(&mut self, worker: WorkerId) {
        let owner = &mut self.state.workers[worker as usize];
        (owner.process.alive, owner.process.closing) = (false, false);
        if owner.spare_jobs.len() < owner.jobs.len() {
            self.drop_jobs(worker);
        }
    }

    #[inline(never)]
    fn drop_jobs(&mut self, worker: WorkerId) {
        for id in self.jobs_of(worker, |_| true) {
            let (task, over) =
                (self.state.jobs[id].main, self.state.jobs[id].state == JobState::Over);
            self.stop_tasks(id, |_, _| false, |_, _| {});
            self.interrupt(task);
            self.state.tasks[task].defers.clear();
            if !over {
                self.retire(id);
            }
        }
    }

    /// A job has unwound after a crash: runs the next group's cleanups, or kills the process.
    pub(super) fn unwind_groups(&mut self, id: JobId) {
        let job = &mut self.state.jobs[id];
        job.deadline = NEVER;
        let (worker, groups) = (job.worker, &self.state.groups);
        let mut groups = std::iter::successors(job.turn.group, |&group| groups[group].parent)
            .filter_map(|group| groups[group].job);
        match groups.find(|&group| self.state.jobs[group].state == JobState::Parked) {
            Some(group) => {
                self.tell_detector(id, Thread::Freed);
                self.state.tasks[self.state.jobs[group].main].defers.clear();
                self.run_hook(group, Unwinding::Crash);
                self.make_due(self.state.jobs[group].main);
            }
            None => self.kill_process(worker),
        }
    }

    /// Ends a process abruptly. The worker goes on with a fresh one.
    pub(in crate::sim) fn kill_process(&mut self, id: WorkerId) {
        self.emit_for_process(id, || EventKind::ProcessDied);
        if let Some(transfer) = &mut self.state.transfer {
            transfer.lose_process(self.state.workers[id as usize].cells);
        }
        let mut retrying = false;
        for job in self.jobs_of(id, |job| job.state == JobState::Running) {
            retrying |= self.lose_job(job);
        }
        if !retrying {
            self.observer.process_died();
            self.state.dispatch.stopped |= self.program.scenario.runner.crash_ends_run();
        }
        let jobs = &self.state.jobs;
        self.state.dispatch.ended.retain(|&job| jobs[job].worker != id);
        self.end_process(id);

        // The tests that had not started go back into the worker's own queue.
        let own = self.state.workers[id as usize].queue;
        let mut unstarted: Vec<_> = self.state.queues[own].drain().collect();
        while let Some((_, group)) = self.state.workers[id as usize].groups.pop() {
            let open = &mut self.state.groups[group];
            unstarted.extend(open.held.drain(..).map(|(_, position)| position..position + 1));
            open.released
                .iter()
                .for_each(|&queue| unstarted.extend(self.state.queues[queue].drain()));
            self.free_open_group(group);
        }
        unstarted.sort_unstable_by_key(|span| span.start);
        let (worker, queue) = (&mut self.state.workers[id as usize], &mut self.state.queues[own]);
        unstarted.into_iter().for_each(|span| queue.push(span));
        (queue.waiting, worker.busy) = (0, 0);
        worker.released.clear();
        worker.tearing_down.clear();
        self.wake_worker(id);
    }

    /// Marks the test of a job that was running as crashed. Returns whether it gets a retry
    /// instead.
    fn lose_job(&mut self, id: JobId) -> bool {
        let scenario = &*self.program.scenario;
        let job = &self.state.jobs[id];
        let (task, worker, turn) = (job.main, job.worker, job.turn);
        let own = turn.group.filter(|_| matches!(job.subject, Subject::Group(_)));
        let group = own.map(|id| &self.state.groups[id]);
        let goes_on =
            scenario.runner.isolate == Isolate::Test || scenario.runner.restart_on_failure;
        let may_retry = goes_on && turn.attempt <= scenario.runner.retries;
        let (mut victim, mut retrying) = (turn.test, false);
        match group.map(|group| (group.phase, group.latest)) {
            None => {
                retrying = may_retry;
                let outcome = Outcome::Crashed;
                self.emit_for_job(task, || EventKind::Finish { outcome, retrying });
                if !retrying {
                    self.report(turn, outcome);
                }
            }
            Some((Phase::Opening, _)) if may_retry => {
                retrying = true;
                self.take_turn(worker, turn);
            }
            Some((Phase::Opening, _)) => self.fail_unstarted(id, turn, Outcome::Crashed),
            Some((Phase::Deferring | Phase::Closing, Some(latest))) => {
                victim = latest;
                self.blame(id, latest, Outcome::Crashed);
            }
            // The group runs its cleanups for a member that crashed, or none of its members has
            // run.
            Some((Phase::Deferring, None)) => {}
            Some(_) => return false,
        }
        if retrying {
            self.state.workers[worker as usize].retry_afresh(turn);
        } else if !goes_on && scenario.runner.distribute == Distribute::Unit {
            self.state.dispatch.lost.insert(scenario[victim].unit);
        }
        retrying
    }
}
