//! Tasks and what they block on: time, cores, locks, queues, signals and writes.

mod clock;
mod cores;
mod fake_clock;
mod locks;
mod queues;
mod race;
mod timer_queue;
mod timers;

pub(super) use cores::Cores;
pub(super) use fake_clock::FakeClock;
pub(super) use locks::Locks;
pub(super) use queues::{Queues, Signals, Waiter, Waiters};
pub(super) use race::Detector;
pub(super) use timers::{Ticket, Timers};

use super::{
    Choices, Location, Observer, Run, Stream,
    memory::{Address, Bases},
    runner::JobId,
};
use crate::{
    program::Pc,
    scenario::{Nanos, TaskName, Word},
};
use rustc_hash::FxHashMap;

pub(super) type TaskId = u32;

/// A thread of control: a test's body, a group's hooks, or something that they spawned.
#[derive(Default)]
pub(super) struct Task {
    pub job: JobId,
    /// 0 for a job's own task.
    pub number: u32,
    /// None in a slot that is free.
    pub name: Option<TaskName>,
    pub pc: Pc,
    /// Where a `before_each` hook returns to.
    pub return_to: Pc,
    /// The only ticket that can wake it.
    pub ticket: Ticket,
    pub bases: Bases,
    pub stream: Stream,
    pub progress: Progress,
    /// Since when it has held a core, if cores are limited.
    pub core: Option<Nanos>,
    /// When its turn on that core ends, if slices are drawn and it has begun to work.
    pub drawn_slice_end: Option<Nanos>,
    /// Whether it was spawned and has not ended.
    pub live: bool,
    /// Whether it is a body that timed out and runs on.
    pub abandoned: bool,
    pub locals: Vec<Word>,
    pub defers: Vec<Pc>,
    pub locks: Vec<Location>,
    /// The lock or the signal that it last had to wait for.
    pub awaited: Option<Location>,
}

impl Task {
    pub fn holds_nothing(&self) -> bool {
        self.locks.is_empty() && self.defers.is_empty() && self.core.is_none()
    }
}

/// How far a task is with the step at its `pc`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Progress {
    #[default]
    Fresh,
    /// On a limited core.
    Working {
        until: Nanos,
    },
    Preempted {
        left: Nanos,
    },
    Waiting {
        deadline: Nanos,
    },
    /// The deadline of its `wait` has come.
    Expired,
    /// It has been handed the lock, or waits for it.
    Locking,
}

/// The tasks to wake when a cell is written.
pub(super) type Watchers = FxHashMap<Address, Vec<Ticket>>;

/// The live tasks of each job that have a name, by that name.
pub(super) type NamedTasks = FxHashMap<(JobId, TaskName), Namesakes>;

#[derive(Default)]
pub(super) struct Namesakes {
    pub live: u32,
    pub joiners: Vec<Ticket>,
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// A new ticket for `task`, which voids its earlier one.
    #[inline(always)]
    pub(super) fn issue(&mut self, task: TaskId) -> Ticket {
        let ticket = self.state.timers.issue(task);
        self.state.tasks[task].ticket = ticket;
        ticket
    }

    #[inline(always)]
    pub(super) fn is_valid(&self, ticket: Ticket) -> bool {
        self.state.tasks[ticket.task()].ticket == ticket
    }

    /// Lets `task` run at this instant.
    #[inline]
    pub(super) fn make_due(&mut self, task: TaskId) {
        let ticket = self.issue(task);
        self.state.timers.due.push(ticket);
    }

    /// Lets `task` run at `time`.
    pub(super) fn wake_at(&mut self, task: TaskId, time: Nanos) -> Ticket {
        let ticket = self.state.timers.arm(task, time);
        self.state.tasks[task].ticket = ticket;
        ticket
    }

    /// Makes the holders of `tickets` due, and empties the list.
    pub(super) fn wake_all(&mut self, tickets: &mut Vec<Ticket>) {
        for ticket in tickets.drain(..) {
            if self.is_valid(ticket) {
                self.make_due(ticket.task());
            }
        }
    }

    /// Wakes the tasks that wait on the cell at `address`.
    #[inline]
    pub(super) fn notify(&mut self, address: Address) {
        if let Some(watchers) = self.state.watchers.get_mut(&address) {
            let mut tickets = std::mem::take(watchers);
            self.wake_all(&mut tickets);
            self.state.watchers.insert(address, tickets);
        }
    }

    /// Stops whatever `task` is doing, and frees what it holds.
    pub(super) fn interrupt(&mut self, task: TaskId) {
        self.state.tasks[task].ticket = Ticket::NONE;
        if std::mem::take(&mut self.state.tasks[task].progress) == Progress::Locking {
            self.stop_waiting_for_lock(task);
        }
        self.unlock_all(task);
        self.release_core(task);
    }
}
