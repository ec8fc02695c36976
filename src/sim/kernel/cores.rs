//! A limited number of cores, handed out first come, first served.

use super::{Progress, TaskId, Ticket};
use crate::{
    scenario::{Nanos, SECOND},
    sim::{Choices, EventKind, Observer, Run},
};
use std::collections::VecDeque;

/// How long a task may keep a core that another is waiting for.
pub(crate) const SLICE: Nanos = SECOND / 100;

#[derive(Default)]
pub(in crate::sim) struct Cores {
    /// None if cores are unlimited.
    free: Option<u32>,
    queue: VecDeque<Ticket>,
    /// Tasks that are set to work on past the end of their slice, as nobody was queued.
    undisturbed: Vec<Ticket>,
}

impl Cores {
    #[inline]
    pub fn restart(&mut self, cores: Option<u32>) {
        self.free = cores;
        self.queue.clear();
        self.undisturbed.clear();
    }

    #[inline]
    pub fn are_limited(&self) -> bool {
        self.free.is_some()
    }

    #[inline]
    pub fn are_all_busy(&self) -> bool {
        self.free == Some(0)
    }
}

/// The end of the slice that holds `now`, for a task that got its core at `since`.
fn slice_end(since: Nanos, now: Nanos) -> Nanos {
    since + ((now - since - 1).max(0) / SLICE + 1) * SLICE
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Whether `task` has a core. If not, it is queued for one.
    #[inline(never)]
    pub(in crate::sim) fn claim_core(&mut self, task: TaskId) -> bool {
        let state = &mut self.state;
        match &mut state.cores.free {
            Some(_) if state.tasks[task].core.is_some() => {}
            Some(0) => {
                self.queue_for_core(task);
                return false;
            }
            Some(free) => {
                *free -= 1;
                state.tasks[task].core = Some(state.timers.now);
            }
            None => {}
        }
        true
    }

    fn queue_for_core(&mut self, task: TaskId) {
        self.emit(task, || EventKind::Queued);
        let ticket = self.issue(task);
        self.state.cores.queue.push_back(ticket);
        for index in 0..self.state.cores.undisturbed.len() {
            let ticket = self.state.cores.undisturbed[index];
            let worker = &self.state.tasks[ticket.task()];
            if let (true, Some(since), Progress::Working { until }) =
                (self.is_valid(ticket), worker.core, worker.progress)
            {
                let end = slice_end(since, self.state.timers.now);
                if end < until {
                    self.wake_at(ticket.task(), end);
                }
            }
        }
        self.state.cores.undisturbed.clear();
    }

    #[inline(always)]
    pub(in crate::sim) fn release_core(&mut self, task: TaskId) {
        if self.cores_are_limited() {
            self.pass_core_on(task);
        }
    }

    #[inline(never)]
    fn pass_core_on(&mut self, task: TaskId) {
        if self.state.tasks[task].core.take().is_none() {
            return;
        }
        match self.first_in_queue() {
            Some(next) => {
                self.state.cores.queue.pop_front();
                self.state.tasks[next].core = Some(self.state.timers.now);
                self.make_due(next);
            }
            None => self.state.cores.free = self.state.cores.free.map(|free| free + 1),
        }
    }

    fn first_in_queue(&mut self) -> Option<TaskId> {
        while !self.is_valid(*self.state.cores.queue.front()?) {
            self.state.cores.queue.pop_front();
        }
        self.state.cores.queue.front().map(|ticket| ticket.task())
    }

    /// Has `task`, which holds a core, compute for `left` or until its slice ends.
    pub(in crate::sim) fn work_on_core(&mut self, task: TaskId, left: Nanos) {
        let (now, until) = (self.state.timers.now, self.state.timers.after(left));
        let since = self.state.tasks[task].core.expect("a running task holds a core");
        let end = slice_end(since, now);
        let contended = self.first_in_queue().is_some();
        if contended && end == now {
            self.state.tasks[task].progress = Progress::Preempted { left };
            self.release_core(task);
            return self.queue_for_core(task);
        }
        self.state.tasks[task].progress = Progress::Working { until };
        let ticket = self.wake_at(task, if contended { until.min(end) } else { until });
        if !contended && until > end {
            self.state.cores.undisturbed.push(ticket);
        }
    }
}
