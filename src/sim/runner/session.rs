//! Groups in a process: their hooks, and the parallel members that they hold back.

use super::{JobId, JobState, Move, Position, Reach, WorkerId, job::Turn, lane::LaneId};
use crate::{
    program::{NEVER, Sharing, StageId, UNWIND},
    scenario::{Outcome, TestId},
    sim::{Choices, EventKind, Observer, Run, Stream, Subject},
};

pub(super) type SessionId = u32;

/// A stage that is open in one process.
#[derive(Default)]
pub(in crate::sim) struct Session {
    stage: StageId,
    pub(super) parent: Option<SessionId>,
    /// The lane that opened it.
    lane: LaneId,
    pub(super) job: Option<JobId>,
    pub(super) phase: Phase,
    /// Its running tests, open groups and released lanes.
    pub(super) active: u32,
    /// How `before_all` failed, if it did.
    broken: Option<Outcome>,
    /// The tests held back, each after the last position of the member that it is in.
    pub(super) held: Vec<(Position, Position)>,
    pub(super) released: Vec<LaneId>,
    /// The member that finished last, and whether any has failed.
    pub(super) latest: Option<TestId>,
    pub(super) failed: bool,
}

/// What a session is doing, in order.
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
pub(super) enum Entry {
    Ready(SessionId),
    Not(Move),
}

impl<C: Choices, O: Observer, const BARE: bool> Run<'_, C, O, BARE> {
    /// Takes the next step towards starting a test whose innermost stage is `stage`.
    pub(super) fn enter(&mut self, worker: WorkerId, mut turn: Turn, stage: StageId) -> Entry {
        let (stages, owner) = (&self.program.stages, &self.state.workers[worker as usize]);
        let mut unopened = None;
        for stage in std::iter::successors(Some(stage), |&stage| stages[stage as usize].parent) {
            turn.session = owner.sessions.get(&stage).copied();
            if turn.session.is_some() {
                break;
            }
            unopened = Some(stage);
        }
        let (sharing, member_end) = match unopened {
            Some(stage) => {
                (stages[stage as usize].sharing, self.state.dispatch.last[stage as usize])
            }
            None => (self.program.tests[turn.test.index()].sharing, turn.position),
        };
        let busy = owner.busy > 0;
        if let Some(id) = turn.session {
            let session = &mut self.state.sessions[id];
            if let (Some(outcome), Some(hook)) = (session.broken, session.job) {
                self.fail_unstarted(hook, turn, outcome);
            } else if sharing == Sharing::Held && self.state.lanes[turn.lane].parent != Some(id) {
                session.held.push((member_end, turn.position));
                self.state.lanes[turn.lane].skip(1);
                self.tell_process(worker, || EventKind::Held(turn.test));
            } else if unopened.is_none() {
                return Entry::Ready(id);
            }
            if self.state.lanes[turn.lane].peek() != Some(turn.position) {
                self.sweep(worker, id);
                return Entry::Not(Move::Again);
            }
        }
        Entry::Not(match unopened {
            Some(stage) if !(busy && sharing == Sharing::Alone) => self.open(worker, turn, stage),
            _ => Move::Rest,
        })
    }

    /// Fails the test at the head of its lane, for a `before_all` that did not succeed.
    pub(super) fn fail_unstarted(&mut self, hook: JobId, turn: Turn, outcome: Outcome) {
        self.take_turn(self.state.jobs[hook].worker, turn);
        self.tell_runner(self.state.jobs[hook].main, || EventKind::HookFailed {
            test: turn.test,
            outcome,
        });
        self.report(Turn { since: self.state.timers.now, ..turn }, outcome);
    }

    fn open(&mut self, worker: WorkerId, turn: Turn, stage: StageId) -> Move {
        let state = &mut self.state;
        let id = state.sessions.take();
        let session = &mut state.sessions[id];
        (session.stage, session.parent, session.lane, session.job) =
            (stage, turn.session, turn.lane, None);
        (session.phase, session.active, session.broken, session.latest, session.failed) =
            (Phase::Open, 0, None, None, false);
        if let Some(parent) = turn.session {
            state.sessions[parent].active += 1;
        }
        state.lanes[turn.lane].has_opened = true;
        let owner = &mut state.workers[worker as usize];
        owner.sessions.insert(stage, id);

        let stage = &self.program.stages[stage as usize];
        let Some(entry) = stage.entry else {
            return Move::Again;
        };
        let stream = Stream::new(
            state.key,
            stage.key,
            u64::from(owner.pass) << 32 | u64::from(owner.process.serial),
        );
        let (job, _) = self.new_job(
            worker,
            Subject::Group(stage.group),
            Turn { session: Some(id), ..turn },
            entry,
            stream,
            NEVER,
        );
        let session = &mut self.state.sessions[id];
        (session.job, session.phase) = (Some(job), Phase::Opening);
        self.block_lane(worker, turn.lane);
        self.run_hook(job, Reach::Body)
    }

    /// Gives a thread to a group's job, to go as far as `reach`.
    pub(super) fn run_hook(&mut self, id: JobId, reach: Reach) -> Move {
        let job = &mut self.state.jobs[id];
        (job.state, job.reach) = (JobState::Running, reach);
        let (task, teardown) = (job.main, reach != Reach::Body);
        self.state.workers[job.worker as usize].busy += 1;
        if teardown {
            self.state.tasks[task].pc = UNWIND;
        }
        self.order_start(id);
        self.tell_runner(task, || EventKind::HookStart { teardown });
        Move::Run(task)
    }

    /// A group's job has gone as far as it was to.
    pub(super) fn hook_stopped(&mut self, id: JobId) {
        self.tell_runner(self.state.jobs[id].main, || EventKind::HookEnd);
        self.order_finish(id);
        let job = &mut self.state.jobs[id];
        job.state = JobState::Parked;
        let (worker, session_id) =
            (job.worker, job.turn.session.expect("a group's job has a session"));
        self.state.workers[worker as usize].busy -= 1;
        let session = &mut self.state.sessions[session_id];
        if session.phase == Phase::Opening {
            session.phase = Phase::Open;
            session.broken = Some(std::mem::replace(&mut job.outcome, Outcome::Passed))
                .filter(|outcome| outcome.is_failure());
            let lane = session.lane;
            self.unblock(worker, lane);
        } else {
            self.state.workers[worker as usize].winding.push_front(session_id);
        }
        self.attend(worker);
    }

    /// One of the session's tests, groups or lanes has ended.
    pub(super) fn leave(&mut self, worker: WorkerId, session: SessionId) {
        self.state.sessions[session].active -= 1;
        self.sweep(worker, session);
    }

    /// Queues the session's next step if nothing more will run in it before that.
    fn sweep(&mut self, worker: WorkerId, id: SessionId) {
        let session = &self.state.sessions[id];
        let (lane, stage) = (session.lane, session.stage as usize);
        match session.phase {
            _ if session.active > 0 => return,
            Phase::Open if self.upcoming(worker, lane) > self.state.dispatch.last[stage] => {
                self.state.sessions[id].phase = Phase::Done;
                if self.program.stages[stage].sharing != Sharing::Free {
                    self.block_lane(worker, lane);
                }
            }
            Phase::Released => {}
            _ => return,
        }
        self.state.workers[worker as usize].winding.push_back(id);
    }

    /// Sweeps the groups whose last tests went to other workers, or will never start. Returns
    /// whether any is done.
    pub(super) fn sweep_all(&mut self, worker: WorkerId) -> bool {
        for index in 0..self.state.workers[worker as usize].sessions.len() {
            let session = self.state.workers[worker as usize].sessions[index];
            if self.state.sessions[session].phase == Phase::Open {
                self.sweep(worker, session);
            }
        }
        !self.state.workers[worker as usize].winding.is_empty()
    }

    /// Takes the next step of a session's teardown.
    pub(super) fn wind_down(&mut self, worker: WorkerId, id: SessionId) -> Move {
        let session = &mut self.state.sessions[id];
        if session.phase == Phase::Done && !session.held.is_empty() {
            session.phase = Phase::Deferring;
            if let Some(job) = session
                .job
                .filter(|&job| !self.state.tasks[self.state.jobs[job].main].defers.is_empty())
            {
                return self.run_hook(job, Reach::Defers);
            }
        }
        if session.phase == Phase::Deferring {
            return self.release(worker, id);
        }
        let has_teardown = |job: &JobId| {
            let job = &self.state.jobs[*job];
            !job.teardown.is_empty() || !self.state.tasks[job.main].defers.is_empty()
        };
        if std::mem::replace(&mut session.phase, Phase::Closing) != Phase::Closing
            && let Some(job) = session.job.filter(has_teardown)
        {
            return self.run_hook(job, Reach::All);
        }
        self.close(worker, id)
    }

    /// Gives each member that was held back a lane of its own.
    fn release(&mut self, worker: WorkerId, id: SessionId) -> Move {
        let state = &mut self.state;
        let session = &mut state.sessions[id];
        session.held.sort_unstable();
        for member in session.held.chunk_by(|a, b| a.0 == b.0) {
            let lane = state.lanes.take();
            let fresh = &mut state.lanes[lane];
            (fresh.parent, fresh.waiting, fresh.has_opened) = (Some(id), 0, false);
            member.iter().for_each(|&(_, position)| state.lanes[lane].push(position..position + 1));
            session.released.push(lane);
        }
        session.held.clear();
        if self.program.scenario.runner.profile.tool().resumes_in_random_order {
            self.choices.shuffle(&mut state.timers.stream, &mut session.released);
        }
        (session.phase, session.active) = (Phase::Released, session.released.len() as u32);
        session
            .released
            .iter()
            .rev()
            .for_each(|&lane| state.workers[worker as usize].ready.push_front(lane));
        Move::Again
    }

    /// A released lane has run all its tests.
    pub(super) fn end_lane(&mut self, worker: WorkerId, lane: LaneId) -> Move {
        // A group that it opened may be waiting for a test that it will never get.
        let may_be_left_open = self.state.dispatch.stopped || self.state.lanes[lane].has_opened;
        if !(may_be_left_open && self.sweep_all(worker)) {
            self.state.workers[worker as usize].ready.pop_front();
            self.leave(
                worker,
                self.state.lanes[lane].parent.expect("a released lane has a parent"),
            );
        }
        Move::Again
    }

    fn close(&mut self, worker: WorkerId, id: SessionId) -> Move {
        let &Session { stage, parent, lane, job, latest, .. } = &self.state.sessions[id];
        if let Some(job) = job {
            let outcome = self.state.jobs[job].outcome;
            if let Some(test) = latest.filter(|_| outcome.is_failure()) {
                self.blame(job, test, outcome);
            }
            self.retire(job);
        }
        self.state.workers[worker as usize].sessions.swap_remove(&stage);
        self.free_session(id);
        if self.program.stages[stage as usize].sharing != Sharing::Free {
            self.unblock(worker, lane);
        }
        if let Some(parent) = parent {
            self.leave(worker, parent);
        }
        Move::Again
    }

    pub(super) fn free_session(&mut self, id: SessionId) {
        let state = &mut self.state;
        state.sessions[id].released.drain(..).for_each(|lane| state.lanes.free(lane));
        state.sessions.free(id);
    }
}
