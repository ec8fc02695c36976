//! A body with its cells, its tasks and its teardown.

use super::{
    Dispatch, Position, Worker, WorkerId, open_group::OpenId, test_queue::QueueId, zero_if,
};
use crate::{
    program::{HandoffKey, NEVER, Pc},
    scenario::{Nanos, Outcome, Scope, TestId, Word},
    sim::{
        Choices, Observer, Run, Stream, Subject,
        kernel::{FakeClock, Task, TaskId, Ticket},
        memory::{Address, Bases, Memory},
    },
};

pub(in crate::sim) type JobId = u32;

/// One attempt at a test, or a group's `before_all` and teardown in one process.
pub(in crate::sim) struct Job {
    pub subject: Subject,
    /// Numbers the jobs of a run in order of starting.
    pub serial: u32,
    pub worker: WorkerId,
    /// For a group, that of the test which opened it, but with its own group.
    pub turn: Turn,
    /// The pass of `count`, from 0.
    pub pass: u32,
    /// The handoff key of its test; none for a group, and after a crash.
    pub handoff: Option<HandoffKey>,
    /// The task that runs the body and the teardown. It stays with the job's slot.
    pub main: TaskId,
    pub state: JobState,
    pub reach: Unwinding,
    pub outcome: Outcome,
    pub deadline: Nanos,
    pub steps: u32,
    /// How many tasks it has spawned, and how many of them are live.
    pub spawns: u32,
    pub live: u32,
    /// The live tasks, among others that have ended.
    pub spawned: Vec<TaskId>,
    pub joiners: Vec<Ticket>,
    pub teardown: Vec<Teardown>,
    /// Its keyed resources.
    pub tables: Vec<Address>,
    pub fake_clock: Option<Box<FakeClock>>,
}

/// A test's turn to run.
#[derive(Clone, Copy)]
pub(in crate::sim) struct Turn {
    pub test: TestId,
    pub attempt: u32,
    pub(super) position: Position,
    pub(super) queue: QueueId,
    pub(super) group: Option<OpenId>,
    /// When the first attempt began.
    pub(super) since: Nanos,
}

impl Turn {
    pub(super) fn retry(self) -> Self {
        Self { attempt: self.attempt + 1, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::sim) enum JobState {
    /// The slot is unused.
    Free,
    /// It holds a thread.
    Running,
    /// A group whose members are running.
    Parked,
    /// Finished, but for its leaked tasks.
    Over,
}

/// How far a job's task unwinds when it comes to the end of a block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::sim) enum Unwinding {
    /// Not at all: a `before_all`.
    Body,
    Defers,
    All,
    /// Through defers and cleanups but not hooks, after which the process dies.
    Crash,
}

#[derive(PartialEq)]
pub(super) enum Thread {
    Taken,
    Freed,
}

/// Something to run after the body and its defers.
pub(in crate::sim) enum Teardown {
    Hook(Pc),
    Cleanup(Pc),
    /// A cleanup that a spawned task registered, with that task's locals.
    FromTask(Pc, Vec<Word>),
    /// The job's own locals, for when that cleanup has run.
    Restore(Vec<Word>),
}

impl Job {
    #[inline(always)]
    pub(super) fn begin(&mut self, subject: Subject, dispatch: &mut Dispatch, deadline: Nanos) {
        dispatch.jobs += 1;
        self.outcome = Outcome::Passed;
        (self.subject, self.serial, self.deadline, self.steps, self.spawns) =
            (subject, dispatch.jobs, deadline, 0, 0);
    }

    /// Whether it has no tasks or keys that would outlast it, so that its slot can serve again at once.
    #[inline(always)]
    pub(super) fn leaves_nothing(&self) -> bool {
        self.live == 0 && self.tables.is_empty()
    }

    /// Its fake clock, until it is over: the tasks that it leaks are back on the real one.
    pub fn running_fake_clock(&self) -> Option<&FakeClock> {
        self.fake_clock.as_deref().filter(|_| self.state != JobState::Over)
    }

    /// Drops its keys, and any teardown that it never ran.
    #[cold]
    fn discard(&mut self, memory: &mut Memory) {
        self.teardown.clear();
        self.tables.drain(..).for_each(|address| memory.clear_table(address));
    }
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// A job whose task is ready to run from `entry`.
    #[inline(always)]
    pub(super) fn new_job(
        &mut self,
        worker: WorkerId,
        subject: Subject,
        turn: Turn,
        entry: Pc,
        stream: Stream,
        limit: Nanos,
    ) -> (JobId, TaskId) {
        let owner = &mut self.state.workers[worker as usize];
        let pass = owner.pass;
        let id = owner.spare_jobs.pop().unwrap_or_else(|| self.add_job_slot(worker));
        let state = &mut self.state;
        let job = &mut state.jobs[id];
        (job.turn, job.pass, job.handoff) = (turn, pass, None);
        (job.state, job.reach) = (JobState::Running, Unwinding::All);
        job.begin(subject, &mut state.dispatch, state.timers.deadline_in(limit));
        let task = &mut state.tasks[job.main];
        (task.pc, task.stream) = (entry, stream);
        (id, job.main)
    }

    #[cold]
    fn add_job_slot(&mut self, worker: WorkerId) -> JobId {
        let turn =
            Turn { test: TestId(0), attempt: 0, position: 0, queue: 0, group: None, since: 0 };
        let state = &mut self.state;
        let cells = state.memory.grow(self.program.layout.start_of(Scope::Test).words.len());
        let bases = Bases([cells, state.workers[worker as usize].cells, 0]);
        let main = state.tasks.add(Task { bases, ..Task::default() });
        let id = state.jobs.add(Job {
            subject: Subject::Test(turn.test),
            serial: 0,
            worker,
            turn,
            pass: 0,
            handoff: None,
            main,
            state: JobState::Free,
            reach: Unwinding::All,
            outcome: Outcome::Passed,
            deadline: NEVER,
            steps: 0,
            spawns: 0,
            live: 0,
            spawned: Vec::new(),
            joiners: Vec::new(),
            teardown: Vec::new(),
            tables: Vec::new(),
            fake_clock: None,
        });
        state.tasks[main].job = id;
        state.workers[worker as usize].jobs.push(id);
        id
    }

    /// Ends a job. Its cells last as long as its leaked tasks do.
    #[inline(always)]
    pub(in crate::sim) fn retire(&mut self, id: JobId) {
        let job = &mut self.state.jobs[id];
        (job.state, job.deadline) = (JobState::Over, NEVER);
        if job.live == 0 {
            self.free_job(id);
        }
    }

    #[inline(always)]
    pub(in crate::sim) fn free_job(&mut self, id: JobId) {
        let state = &mut self.state;
        let job = &mut state.jobs[id];
        debug_assert!(job.live == 0 && job.state == JobState::Over);
        job.state = JobState::Free;
        job.joiners.clear();
        if !job.teardown.is_empty() || !job.tables.is_empty() {
            job.discard(&mut state.memory);
        }
        state.workers[zero_if::<BARE>(job.worker) as usize].spare_jobs.push(id);
    }

    /// The jobs in use that `keep` accepts, in order of starting.
    pub(super) fn jobs_where(&self, keep: impl Fn(&Job) -> bool) -> Vec<JobId> {
        self.jobs_among(&self.state.workers, keep)
    }

    /// The same, for one worker.
    pub(super) fn jobs_of(&self, worker: WorkerId, keep: impl Fn(&Job) -> bool) -> Vec<JobId> {
        self.jobs_among(&self.state.workers[worker as usize..][..1], keep)
    }

    fn jobs_among(&self, workers: &[Worker], keep: impl Fn(&Job) -> bool) -> Vec<JobId> {
        let slots = workers.iter().flat_map(|worker| worker.jobs.iter().copied());
        let all = &self.state.jobs;
        let mut jobs: Vec<_> =
            slots.filter(|&id| all[id].state != JobState::Free && keep(&all[id])).collect();
        jobs.sort_unstable_by_key(|&id| all[id].serial);
        jobs
    }

    /// The job that fails for a race in `job`: itself or, once it is over, one that is running.
    pub(in crate::sim) fn job_to_blame(&self, id: JobId) -> Option<JobId> {
        let job = &self.state.jobs[id];
        if job.state != JobState::Over {
            return Some(id);
        }
        self.jobs_of(job.worker, |other| other.state == JobState::Running).first().copied()
    }

    /// The value of `failed`. A group has failed if its hooks or any of its tests have.
    pub(in crate::sim) fn has_failed(&self, job: &Job) -> bool {
        let is_open_group = matches!(job.subject, Subject::Group(_)) && job.state != JobState::Over;
        let own = job.turn.group.filter(|_| is_open_group);
        job.outcome.is_failure() || own.is_some_and(|id| self.state.groups[id].failed)
    }

    /// Tells the race detector, if there is one, that a job takes a thread or gives it back. The
    /// thread counts as busy.
    #[inline(never)]
    pub(super) fn tell_detector(&mut self, id: JobId, thread: Thread) {
        let (state, tests) = (&mut self.state, &self.program.tests);
        let Some(race) = &mut state.race else { return };
        let job = &state.jobs[id];
        let (worker, now) = (&state.workers[job.worker as usize], state.timers.now);
        let overlaps =
            matches!(job.subject, Subject::Test(test) if tests[test.index()].sharing.overlaps());
        if thread == Thread::Taken {
            let spare =
                if overlaps && job.turn.attempt == 1 { state.threads - worker.busy } else { 0 };
            race.start_job(job.main, worker.process.serial, now, spare as usize);
        } else {
            race.finish_job(job.main, worker.process.serial, now, overlaps);
        }
    }
}
