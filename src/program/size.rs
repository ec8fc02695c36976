//! How much a run of a program keeps for each process, test and task.

use super::{Layout, Op, TrackedGroup};
use crate::scenario::{Scenario, Scope, Word, limits};

/// Upper bounds, for the limits on a run's memory.
#[derive(Debug)]
pub(crate) struct Size {
    /// For the locals of a task, and its place at each resource that it waits on.
    pub task_bytes: usize,
    /// How many tasks may be live. Each can keep the cells of a test that has ended.
    pub most_tasks: u32,
    /// Whether the processes and tests that can run at once are within their limit.
    pub cells_fit: bool,
}

impl Size {
    pub(super) fn new(
        scenario: &Scenario,
        layout: &Layout,
        code: &[Op],
        locals: u32,
        groups: &[TrackedGroup],
    ) -> Self {
        let watches =
            code.iter().map(|op| if let Op::Wait(it) = op { it.watches.len() } else { 0 });
        let task_bytes = (locals as usize + watches.max().unwrap_or(0)) * size_of::<Word>();
        let cells = |scope| (layout.start_of(scope).words.len() * size_of::<Word>()) as u64;
        let (runner, tests) = (&scenario.runner, scenario.tests.len() as u64);
        let processes = tests.min(runner.processes.into());
        let hooks = groups.iter().filter(|group| group.entry.is_some()).count() as u64;
        let jobs = tests.min(processes * u64::from(runner.threads)) + hooks + processes;
        let (job_bytes, limit) = (task_bytes as u64 + cells(Scope::Test), limits::RUN_BYTES as u64);
        Self {
            task_bytes,
            most_tasks: (limit / job_bytes.max(1)).min(limits::ITEMS.into()) as u32,
            cells_fit: processes * cells(Scope::Process) + jobs * job_bytes <= limit,
        }
    }
}
