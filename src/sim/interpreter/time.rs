//! The `work` and `sleep` steps.

use super::{Control, Cursor};
use crate::{
    program::{Amount, Op},
    scenario::Nanos,
    sim::{
        Choices, EventKind, Observer, Run, Stream,
        error::Result,
        kernel::{Progress, TaskId},
        state::State,
    },
};

impl State {
    /// Has a task go on from its next instruction at `time`.
    #[inline(always)]
    fn suspend(&mut self, at: Cursor, time: Nanos) {
        let task = &mut self.tasks[at.task];
        task.pc = at.pc + 1;
        task.ticket = self.timers.arm(at.task, time);
    }
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Lets time pass before the next instruction: a `sleep`, or `work` on unlimited cores.
    #[inline(always)]
    pub(super) fn spend(&mut self, at: Cursor, amount: &Amount, working: bool) -> Result<Control> {
        let duration = self.time_for(at, amount, working)?;
        self.announce(at.task, duration, working);
        let until = self.state.timers.after(duration);
        // With nothing else to happen first, the task need not stop at all.
        if self.state.timers.is_quiet_until(until) && self.may_skip_ahead() {
            self.state.timers.now = until;
            self.emit(at.task, || EventKind::Resume);
            return Ok(Control::Next);
        }
        self.state.suspend(at, until);
        Ok(self.block(at.task))
    }

    /// The head start: takes a new task's first step for it, a `sleep` or a `work`, which saves
    /// running it just for that. If the step takes no time or has a fault, the task must take it in
    /// its own turn: this then undoes any draw by restoring `stream`, and returns false.
    #[inline(always)]
    pub(super) fn start_asleep(&mut self, at: Cursor, stream: Stream) -> bool {
        let op = &self.program.code[at.pc as usize];
        let (Op::Sleep(amount) | Op::Work(amount)) = op else {
            return false;
        };
        let working = matches!(op, Op::Work(_));
        let Ok(duration @ 1..) = self.time_for(at, amount, working) else {
            self.state.tasks[at.task].stream = stream;
            return false;
        };
        self.announce(at.task, duration, working);
        self.state.suspend(at, self.state.timers.after(duration));
        true
    }

    #[inline(always)]
    fn announce(&mut self, task: TaskId, duration: Nanos, working: bool) {
        self.emit(task, || {
            if working { EventKind::Work { duration } } else { EventKind::Sleep { duration } }
        });
    }

    #[inline(always)]
    fn time_for(&mut self, at: Cursor, amount: &Amount, working: bool) -> Result<Nanos> {
        let mut duration = self.draw_duration(at, amount)?;
        if !BARE
            && working
            && let Some(load) = self.state.load
        {
            duration = (duration as f64 * load + 0.5) as Nanos;
        }
        Ok(duration)
    }

    /// `work` on limited cores, which comes back to this step after each slice.
    #[inline(never)]
    pub(super) fn work_in_slices(&mut self, at: Cursor, amount: &Amount) -> Result<Control> {
        let task = at.task;
        let left = match std::mem::take(&mut self.save(at).progress) {
            Progress::Working { until } if until == self.state.timers.now => {
                return Ok(Control::Next);
            }
            Progress::Preempted { left: 0 } => return Ok(Control::Next),
            Progress::Working { until } => until - self.state.timers.now,
            Progress::Preempted { left } => self.charge(task, 1).map(|()| left)?,
            _ => self
                .time_for(at, amount, true)
                .inspect(|&duration| self.announce(task, duration, true))?,
        };
        self.work_on_core(task, left)?;
        Ok(Control::Stop)
    }
}
