//! Sleeping on a fake clock, and `advance`.

use super::{Control, Cursor};
use crate::{
    program::Amount,
    scenario::{Nanos, Timers, limits},
    sim::{
        Choices, EventKind, Fault, Observer, Run,
        error::Result,
        kernel::{FakeClock, Progress, TaskId, Ticket},
        runner::JobId,
    },
};

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    pub(super) fn set_timers(&mut self, job: JobId, timers: Timers) {
        let clock = (timers == Timers::Fake).then(|| FakeClock::new(self.state.timers.now).into());
        self.state.jobs[job].fake_clock = clock;
    }

    pub(super) fn has_fake_timers(&self, task: TaskId) -> bool {
        self.state.jobs[self.state.tasks[task].job].running_fake_clock().is_some()
    }

    pub(super) fn fake_clock(&mut self, task: TaskId) -> Result<&mut FakeClock> {
        let clock = self.state.jobs[self.state.tasks[task].job].fake_clock.as_deref_mut();
        clock.ok_or_else(|| Fault::Invalid("`advance` needs fake timers").into())
    }

    pub(super) fn sleep_on_own_clock(
        &mut self,
        at: Cursor,
        [real, fake]: &[Amount; 2],
    ) -> Result<Control> {
        if !self.has_fake_timers(at.task) {
            return self.spend(at, real, false);
        }
        let duration = self.duration(at, fake)?;
        self.emit(at.task, || EventKind::Sleep { duration });
        let ticket = self.issue(at.task);
        self.fake_clock(at.task)?.set_timer(duration, ticket);
        self.state.tasks[at.task].pc = at.pc + 1;
        Ok(self.block(at.task))
    }

    /// Fires one timer each time that the task comes to this step, and comes back once all else at
    /// this instant has run. Its first visit fires none, so that new tasks can set theirs.
    pub(super) fn advance_fake_clock(
        &mut self,
        at: Cursor,
        until: u32,
        by: &Amount,
    ) -> Result<Control> {
        let task = at.task;
        if std::mem::take(&mut self.state.tasks[task].progress) == Progress::Fresh {
            let target = self.duration(at, by)?.saturating_add(self.fake_clock(task)?.elapsed);
            if target > limits::TIME {
                return Err(Fault::Time.into());
            }
            *self.local(task, until) = target;
        } else {
            let target = *self.local(task, until);
            let timer = self.next_fake_timer(task, target)?;
            // Another task may have advanced it further meanwhile.
            let clock = self.fake_clock(task)?;
            clock.elapsed = clock.elapsed.max(timer.map_or(target, |(time, _)| time));
            clock.is_firing = timer.is_some();
            let elapsed = clock.elapsed;
            self.emit(task, || EventKind::Advance { elapsed, fires: timer.is_some() });
            let Some((_, ticket)) = timer else { return Ok(Control::Next) };
            self.charge(task, 1)?;
            // A `select` is still at its step, which a `sleep` has passed.
            let woken = &mut self.state.tasks[ticket.task()];
            if woken.progress != Progress::Fresh {
                woken.progress = Progress::Expired;
            }
            self.make_due(ticket.task());
        }
        self.forget_seen();
        self.block_until(task, self.state.timers.now);
        Ok(self.block(task))
    }

    fn next_fake_timer(&mut self, task: TaskId, limit: Nanos) -> Result<Option<(Nanos, Ticket)>> {
        loop {
            let timer = self.fake_clock(task)?.pop_until(limit);
            if timer.is_none_or(|(_, ticket)| self.is_valid(ticket)) {
                return Ok(timer);
            }
        }
    }
}
