//! Everything that changes in a run.

use super::{
    Seen,
    kernel::{Cores, Detector, Locks, NamedTasks, Queues, Signals, Task, TaskId, Timers, Watchers},
    memory::Memory,
    pool::Pool,
    runner::{Dispatch, Job, OpenGroup, TestQueue, Worker},
    snapshot::SnapshotTransfer,
};
use crate::{
    program::Program,
    scenario::{Nanos, Scope, Ties, Word},
};

/// Stands in for a task while the runner computes a start value or a setting.
pub(super) const RUNNER_TASK: TaskId = 0;

/// It serves run after run. Each leaves every pool and worker idle, so the next has little to
/// reset.
#[derive(Default)]
pub(super) struct State {
    /// What the run's streams are keyed by.
    pub key: u64,
    pub load: Option<f64>,
    /// The wall clock at the start.
    pub clock: Nanos,
    pub steps: u64,
    /// For the cleanups and the queues so far in this run.
    pub kept_bytes: usize,
    pub threads: u32,
    pub ties: Ties,
    /// See [`Simulator::with_ranked_ties`](super::Simulator::with_ranked_ties).
    pub ranks_ties: bool,
    pub live_tasks: u32,

    pub timers: Timers,
    pub cores: Cores,
    pub memory: Memory,
    pub locks: Locks,
    pub watchers: Watchers,
    pub signals: Signals,
    pub item_queues: Queues,
    /// The values that the cases of a `select` offer, while it runs.
    pub offers: Vec<Word>,
    pub named: NamedTasks,
    /// Whether `watchers` or `signals` has been used in this run.
    pub watched: bool,
    pub race: Option<Box<Detector>>,
    pub tasks: Pool<Task>,
    pub jobs: Pool<Job>,
    pub queues: Pool<TestQueue>,
    pub groups: Pool<OpenGroup>,
    pub workers: Vec<Worker>,
    pub dispatch: Dispatch,
    /// The values used by the step that is running, for a detailed observer.
    pub seen: Vec<Seen>,
    /// Present in a run that starts from a given snapshot.
    pub transfer: Option<Box<SnapshotTransfer>>,
}

impl State {
    pub fn new(program: &Program) -> Self {
        let runner = &program.scenario.runner;
        let mut state = Self {
            threads: runner.threads,
            ties: runner.ties,
            race: runner.race.then(|| Box::new(Detector::new(program.short_cuts))),
            ..Self::default()
        };
        state.tasks.add(Task::default());
        state.memory.grow(program.layout.start_of(Scope::Machine).words.len());
        state
    }
}
