//! The test runner: a state machine that owns processes, threads, groups and retries.
//!
//! A [`Worker`] claims tests from the run's order and has one process at a time. It starts them
//! from its [`TestQueue`], with an [`OpenGroup`] for each group that has hooks or holds tests back.
//! Every attempt at a test, and every group's pair of hooks, is a [`Job`].

mod attempt;
mod background;
mod deadline;
mod job;
mod open_group;
mod process;
mod stray;
mod test_queue;
mod worker;

pub(super) use job::{Job, JobId, JobState, Teardown, Unwinding};
pub(super) use open_group::OpenGroup;
pub(super) use test_queue::TestQueue;
pub(super) use worker::{Worker, WorkerId};

use super::{kernel::TaskId, small_queue::SmallQueue};
use crate::scenario::{GroupId, TestId};
use rustc_hash::FxHashSet;

/// An index into the run's order.
type Position = u32;

/// Where a queue stands once it has been through its tests, and once its process is to exit.
const END_OF_PASS: Position = Position::MAX - 1;
const END_OF_PROCESS: Position = Position::MAX;

/// What all workers share.
#[derive(Default)]
pub(super) struct Dispatch {
    pub order: Vec<TestId>,
    /// Jobs whose task has stopped. They finish once the other tasks due at this instant have run.
    pub ended: SmallQueue<JobId>,
    /// Workers that may have something to start.
    pub ready: SmallQueue<WorkerId>,
    /// Workers that have not run out of tests.
    pub working: u32,
    /// The job that ended a run of a bare program. It keeps its thread, for the first test of the next.
    pub last_job: Option<JobId>,
    /// The first test that no worker has claimed.
    unclaimed: Position,
    /// For each tracked group, where its last test stands.
    last: Vec<Position>,
    /// Units whose remaining tests were lost with a process.
    lost: FxHashSet<GroupId>,
    /// Whether `fail_fast`, or the death of the tool itself, has ended the run.
    stopped: bool,
    processes: u32,
    jobs: u32,
}

impl Dispatch {
    /// Whether the runner has nothing to do at this instant.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.ended.is_empty() && self.ready.is_empty()
    }
}

/// `id`, of a worker or a queue. A bare program has just one of each, which saves looking for it.
#[inline(always)]
const fn zero_if<const BARE: bool>(id: u32) -> u32 {
    debug_assert!(!BARE || id == 0);
    if BARE { 0 } else { id }
}

/// What a worker does after one of its moves.
enum Move {
    /// It can make another at once.
    Again,
    /// It has started a job, whose task runs before any other.
    Run(TaskId),
    /// Others go first.
    Yield,
    /// It has nothing to do until one of its jobs ends.
    Rest,
}
