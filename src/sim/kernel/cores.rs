//! A limited number of cores, handed out first come, first served.

use super::{Progress, TaskId, Ticket};
use crate::{
    scenario::{DEFAULT_SLICE, Nanos, Runner},
    sim::{Choices, EventKind, Observer, Run, error::Result},
};
use std::collections::VecDeque;

#[derive(Default)]
pub(in crate::sim) struct Cores {
    /// None if cores are unlimited.
    free: Option<u32>,
    /// The length of a slice; none if each is drawn.
    slice: Option<Nanos>,
    queue: VecDeque<Ticket>,
    /// Tasks that are set to work on past the end of their slice, as nobody was queued.
    undisturbed: Vec<Ticket>,
}

impl Cores {
    #[inline]
    pub fn restart(&mut self, runner: &Runner) {
        self.free = runner.cores;
        self.slice =
            runner.time_slice.as_ref().map_or(Some(DEFAULT_SLICE), |it| it.value.constant());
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
fn slice_end(since: Nanos, slice: Nanos, now: Nanos) -> Nanos {
    since.saturating_add(((now - since - 1).max(0) / slice + 1) * slice)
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
            if let (true, Some(since), Some(slice), Progress::Working { until }) =
                (self.is_valid(ticket), worker.core, self.state.cores.slice, worker.progress)
            {
                let end = slice_end(since, slice, self.state.timers.now);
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
        self.state.tasks[task].drawn_slice_end = None;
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
    pub(in crate::sim) fn work_on_core(&mut self, task: TaskId, left: Nanos) -> Result<()> {
        let (now, until) = (self.state.timers.now, self.state.timers.after(left));
        let since = self.state.tasks[task].core.expect("a running task holds a core");
        let contended = self.first_in_queue().is_some();
        let (end, is_drawn) = match self.state.cores.slice {
            Some(slice) => (slice_end(since, slice, now), false),
            None => (self.drawn_slice_end(task, contended)?, true),
        };
        if contended && end == now {
            self.state.tasks[task].progress = Progress::Preempted { left };
            self.release_core(task);
            self.queue_for_core(task);
            return Ok(());
        }
        self.state.tasks[task].progress = Progress::Working { until };
        if contended || is_drawn {
            self.wake_at(task, until.min(end));
        } else {
            let ticket = self.wake_at(task, until);
            if until > end {
                self.state.cores.undisturbed.push(ticket);
            }
        }
        Ok(())
    }

    /// The end of the task's slice. One that has ended with nobody queued is followed by another.
    #[cold]
    fn drawn_slice_end(&mut self, task: TaskId, contended: bool) -> Result<Nanos> {
        let (now, setting) = (self.state.timers.now, &self.program.scenario.runner.time_slice);
        if let Some(end) = self.state.tasks[task].drawn_slice_end
            && (end > now || contended)
        {
            return Ok(end);
        }
        self.charge(task, 1)?;
        let slice =
            self.draw_for_machine(task, setting.as_ref().expect("a drawn slice is set"), 0)?;
        let end = self.state.timers.after(slice.max(1));
        Ok(*self.state.tasks[task].drawn_slice_end.insert(end))
    }
}
