//! Groups in a process: their hooks, and the parallel members that they hold back.

use super::{
    JobId, JobState, Move, Position, Unwinding, WorkerId,
    job::{Thread, Turn},
    test_queue::QueueId,
};
use crate::{
    program::{NEVER, Sharing, TrackedId, UNWIND},
    scenario::{Outcome, TestId},
    sim::{Choices, EventKind, Observer, Run, Stream, Subject},
};

pub(super) type OpenId = u32;

/// A tracked group between its set-up and its teardown, in one process.
#[derive(Default)]
pub(in crate::sim) struct OpenGroup {
    tracked: TrackedId,
    pub(super) parent: Option<OpenId>,
    /// The queue that opened it.
    queue: QueueId,
    pub(super) job: Option<JobId>,
    pub(super) phase: Phase,
    /// Its running tests, open groups and released queues.
    pub(super) active: u32,
    /// How `before_all` failed, if it did.
    broken: Option<Outcome>,
    /// For each test held back: the last position of the direct member that it is in, and its own.
    pub(super) held: Vec<(Position, Position)>,
    pub(super) released: Vec<QueueId>,
    /// The member that finished last, and whether any has failed.
    pub(super) latest: Option<TestId>,
    pub(super) failed: bool,
}

/// What an open group is doing, in order.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Phase {
    #[default]
    Opening,
    Open,
    /// Its serial members are done; its defers are next.
    Done,
    Deferring,
    /// The members that it held back are running.
    Released,
    Closing,
}

/// Whether the groups around a test let it start.
pub(super) enum Admission {
    Ready(OpenId),
    Not(Move),
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Takes the next step towards starting a test whose innermost tracked group is `inner`.
    pub(super) fn enter(
        &mut self,
        worker: WorkerId,
        mut turn: Turn,
        inner: TrackedId,
    ) -> Admission {
        let (groups, owner) = (&self.program.tracked_groups, &self.state.workers[worker as usize]);
        let mut unopened = None;
        for tracked in self.program.tracked_from(Some(inner)) {
            turn.group = owner.groups.get(&tracked).copied();
            if turn.group.is_some() {
                break;
            }
            unopened = Some(tracked);
        }
        let (sharing, member_end) = match unopened {
            Some(id) => (groups[id as usize].sharing, self.state.dispatch.last[id as usize]),
            None => (self.program.tests[turn.test.index()].sharing, turn.position),
        };
        let busy = owner.busy > 0;
        if let Some(id) = turn.group {
            let group = &mut self.state.groups[id];
            if let (Some(outcome), Some(hook)) = (group.broken, group.job) {
                self.fail_unstarted(hook, turn, outcome);
            } else if sharing == Sharing::Held && self.state.queues[turn.queue].parent != Some(id) {
                group.held.push((member_end, turn.position));
                self.state.queues[turn.queue].skip(1);
                self.emit_for_process(worker, || EventKind::Held(turn.test));
            } else if unopened.is_none() {
                return Admission::Ready(id);
            }
            if self.state.queues[turn.queue].peek() != Some(turn.position) {
                self.check_done(worker, id);
                return Admission::Not(Move::Again);
            }
        }
        Admission::Not(match unopened {
            Some(id) if !(busy && sharing == Sharing::Alone) => self.open(worker, turn, id),
            _ => Move::Rest,
        })
    }

    /// Fails the test at the head of its queue, for a `before_all` that did not succeed.
    pub(super) fn fail_unstarted(&mut self, hook: JobId, turn: Turn, outcome: Outcome) {
        let (job, test) = (&self.state.jobs[hook], turn.test);
        let (worker, task) = (job.worker, job.main);
        self.take_turn(worker, turn);
        self.emit_for_job(task, || EventKind::HookFailed { test, outcome });
        self.report(Turn { since: self.state.timers.now, ..turn }, outcome);
    }

    fn open(&mut self, worker: WorkerId, turn: Turn, tracked: TrackedId) -> Move {
        let state = &mut self.state;
        let id = state.groups.take();
        let group = &mut state.groups[id];
        (group.tracked, group.parent, group.queue, group.job) =
            (tracked, turn.group, turn.queue, None);
        (group.phase, group.active, group.broken, group.latest, group.failed) =
            (Phase::Open, 0, None, None, false);
        if let Some(parent) = turn.group {
            state.groups[parent].active += 1;
        }
        state.queues[turn.queue].has_opened = true;
        let owner = &mut state.workers[worker as usize];
        owner.groups.insert(tracked, id);

        let tracked = &self.program.tracked_groups[tracked as usize];
        let Some(entry) = tracked.entry else {
            return Move::Again;
        };
        let ordinal = u64::from(owner.pass) << 32 | u64::from(owner.process.serial);
        let stream = Stream::new(state.key, tracked.key, ordinal);
        let (subject, own_turn) = (Subject::Group(tracked.group), Turn { group: Some(id), ..turn });
        let (job, _) = self.new_job(worker, subject, own_turn, entry, stream, NEVER);
        let group = &mut self.state.groups[id];
        (group.job, group.phase) = (Some(job), Phase::Opening);
        self.block_queue(worker, turn.queue);
        self.run_hook(job, Unwinding::Body)
    }

    /// Gives a thread to a group's job, to go as far as `reach`.
    pub(super) fn run_hook(&mut self, id: JobId, reach: Unwinding) -> Move {
        let job = &mut self.state.jobs[id];
        (job.state, job.reach) = (JobState::Running, reach);
        let (task, teardown) = (job.main, reach != Unwinding::Body);
        self.state.workers[job.worker as usize].busy += 1;
        if teardown {
            self.state.tasks[task].pc = UNWIND;
        }
        self.tell_detector(id, Thread::Taken);
        self.emit_for_job(task, || EventKind::HookStart { teardown });
        Move::Run(task)
    }

    /// A group's job has gone as far as it was to.
    pub(super) fn hook_stopped(&mut self, id: JobId) {
        self.emit_for_job(self.state.jobs[id].main, || EventKind::HookEnd);
        self.tell_detector(id, Thread::Freed);
        let job = &mut self.state.jobs[id];
        job.state = JobState::Parked;
        let (worker, group_id) =
            (job.worker, job.turn.group.expect("a group's job has an open group"));
        self.state.workers[worker as usize].busy -= 1;
        let group = &mut self.state.groups[group_id];
        if group.phase == Phase::Opening {
            group.phase = Phase::Open;
            group.broken = Some(std::mem::replace(&mut job.outcome, Outcome::Passed))
                .filter(|outcome| outcome.is_failure());
            let (queue, turn, runner) = (group.queue, job.turn, &self.program.scenario.runner);
            if group.broken.is_some() && runner.restart_on_failure && turn.attempt <= runner.retries
            {
                self.take_turn(worker, turn);
                self.state.workers[worker as usize].retry_afresh(turn);
            }
            self.unblock(worker, queue);
        } else {
            self.state.workers[worker as usize].tearing_down.push_front(group_id);
        }
        self.wake_worker(worker);
    }

    /// One of the open group's tests, groups or queues has ended.
    pub(super) fn leave(&mut self, worker: WorkerId, group: OpenId) {
        self.state.groups[group].active -= 1;
        self.check_done(worker, group);
    }

    /// Schedules the next step of the group's teardown if nothing more will run in it before that.
    fn check_done(&mut self, worker: WorkerId, id: OpenId) {
        let group = &self.state.groups[id];
        let (queue, tracked) = (group.queue, group.tracked as usize);
        match group.phase {
            _ if group.active > 0 => return,
            Phase::Open if self.upcoming(worker, queue) > self.state.dispatch.last[tracked] => {
                self.state.groups[id].phase = Phase::Done;
                if self.program.tracked_groups[tracked].sharing != Sharing::Free {
                    self.block_queue(worker, queue);
                }
            }
            Phase::Released => {}
            _ => return,
        }
        self.state.workers[worker as usize].tearing_down.push_back(id);
    }

    /// The same for the groups whose last tests went to other workers, or will never start. Returns
    /// whether any is done.
    pub(super) fn check_all_done(&mut self, worker: WorkerId) -> bool {
        for index in 0..self.state.workers[worker as usize].groups.len() {
            let group = self.state.workers[worker as usize].groups[index];
            if self.state.groups[group].phase == Phase::Open {
                self.check_done(worker, group);
            }
        }
        !self.state.workers[worker as usize].tearing_down.is_empty()
    }

    /// Takes the next step of an open group's teardown.
    pub(super) fn continue_teardown(&mut self, worker: WorkerId, id: OpenId) -> Move {
        let group = &mut self.state.groups[id];
        if group.phase == Phase::Done && !group.held.is_empty() {
            group.phase = Phase::Deferring;
            let has_defers =
                |job: &JobId| !self.state.tasks[self.state.jobs[*job].main].defers.is_empty();
            if let Some(job) = group.job.filter(has_defers) {
                return self.run_hook(job, Unwinding::Defers);
            }
        }
        if group.phase == Phase::Deferring {
            return self.release(worker, id);
        }
        let has_teardown = |job: &JobId| {
            let job = &self.state.jobs[*job];
            !job.teardown.is_empty() || !self.state.tasks[job.main].defers.is_empty()
        };
        if std::mem::replace(&mut group.phase, Phase::Closing) != Phase::Closing
            && let Some(job) = group.job.filter(has_teardown)
        {
            return self.run_hook(job, Unwinding::All);
        }
        self.close(worker, id)
    }

    /// Gives each member that was held back a queue of its own.
    fn release(&mut self, worker: WorkerId, id: OpenId) -> Move {
        let state = &mut self.state;
        let group = &mut state.groups[id];
        group.held.sort_unstable();
        for member in group.held.chunk_by(|a, b| a.0 == b.0) {
            let queue = state.queues.take();
            let fresh = &mut state.queues[queue];
            (fresh.parent, fresh.waiting, fresh.has_opened) = (Some(id), 0, false);
            member.iter().for_each(|&(_, at)| fresh.push(at..at + 1));
            group.released.push(queue);
        }
        group.held.clear();
        if self.program.scenario.runner.profile.tool().resumes_in_random_order {
            self.choices.shuffle(&mut state.timers.stream, &mut group.released);
        }
        (group.phase, group.active) = (Phase::Released, group.released.len() as u32);
        let ready = &mut state.workers[worker as usize].released;
        group.released.iter().rev().for_each(|&queue| ready.push_front(queue));
        Move::Again
    }

    /// A released queue has run all its tests.
    pub(super) fn end_queue(&mut self, worker: WorkerId, queue: QueueId) -> Move {
        // A group that it opened may be waiting for a test that it will never get.
        let may_be_left_open = self.state.dispatch.stopped
            || self.state.queues[queue].has_opened
            || self.state.workers[worker as usize].restarting;
        if !(may_be_left_open && self.check_all_done(worker)) {
            self.state.workers[worker as usize].released.pop_front();
            let parent = self.state.queues[queue].parent.expect("a released queue has a parent");
            self.leave(worker, parent);
        }
        Move::Again
    }

    fn close(&mut self, worker: WorkerId, id: OpenId) -> Move {
        let &OpenGroup { tracked, parent, queue, job, latest, broken, .. } = &self.state.groups[id];
        if let Some(job) = job {
            let outcome = self.state.jobs[job].outcome;
            if let Some(test) = latest.filter(|_| outcome.is_failure()) {
                self.blame(job, test, outcome);
            }
            if (outcome.is_failure() || broken.is_some())
                && self.program.scenario.runner.restart_on_failure
            {
                self.state.workers[worker as usize].restarting = true;
            }
            self.retire(job);
        }
        self.state.workers[worker as usize].groups.swap_remove(&tracked);
        self.free_open_group(id);
        if self.program.tracked_groups[tracked as usize].sharing != Sharing::Free {
            self.unblock(worker, queue);
        }
        if let Some(parent) = parent {
            self.leave(worker, parent);
        }
        Move::Again
    }

    pub(super) fn free_open_group(&mut self, id: OpenId) {
        let state = &mut self.state;
        state.groups[id].released.drain(..).for_each(|queue| state.queues.free(queue));
        state.groups.free(id);
    }
}
