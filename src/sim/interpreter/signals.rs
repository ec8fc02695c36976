//! `notify` and `wait for`, and how a step blocks until another task takes it on its behalf.

use super::{Control, Cursor};
use crate::{
    program::{Limit, NEVER},
    scenario::{Nanos, Place, Type},
    sim::{
        Cause, Choices, EventKind, Input, Observer, Run, Seen,
        error::Result,
        kernel::{Progress, TaskId, Ticket, Waiter, Waiters},
    },
};

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    pub(super) fn give_signal(&mut self, task: TaskId, place: &Place) -> Result<()> {
        let key = self.key(task, place)?;
        let location = self.location(task, place.resource, key);
        let mut waiters: Waiters = self.state.signals.remove(&location).unwrap_or_default();
        let woken: Vec<_> = std::iter::from_fn(|| waiters.pop(&self.state.tasks)).collect();
        self.emit(task, || EventKind::Notify { location, woken: woken.len() as u32 });
        for waiter in woken {
            if let Some(race) = &mut self.state.race {
                race.order(task, waiter.ticket.task());
            }
            self.emit(waiter.ticket.task(), || EventKind::Notified);
            self.let_go_on(waiter);
        }
        Ok(())
    }

    pub(super) fn wait_for(
        &mut self,
        at: Cursor,
        place: &Place,
        limit: Option<&Limit>,
    ) -> Result<Control> {
        self.check_tables(0)?;
        let task = at.task;
        let location = match self.state.tasks[task].awaited.filter(|_| self.has_expired(task)) {
            Some(location) => location,
            None => self.key(task, place).map(|key| self.location(task, place.resource, key))?,
        };
        self.state.tasks[task].awaited = Some(location);
        self.note_seen(|_| Seen { input: Input::Signal(location), ty: Type::Bool, value: 0 });
        let Some(ticket) = self.begin_waiting(at, limit)? else {
            return Ok(self.give_up(task, limit));
        };
        let (state, waiter) = (&mut self.state, Waiter { ticket, pc: at.pc, value: 0 });
        state.signals.entry(location).or_default().push(waiter, &state.tasks);
        state.watched = true;
        Ok(self.block(task))
    }

    /// Whether `task` is back at its step because the step's deadline has come.
    #[inline]
    pub(super) fn has_expired(&self, task: TaskId) -> bool {
        self.state.tasks[task].progress == Progress::Expired
    }

    /// The ticket with which a task is to wait; none if it has no time left to.
    #[inline]
    pub(super) fn begin_waiting(
        &mut self,
        at: Cursor,
        limit: Option<&Limit>,
    ) -> Result<Option<Ticket>> {
        let deadline = match limit {
            None => NEVER,
            Some(_) if self.has_expired(at.task) => return Ok(None),
            Some(limit) => match self.duration(at, &limit.after)? {
                0 => return Ok(None),
                duration => self.state.timers.after(duration),
            },
        };
        self.emit(at.task, || EventKind::Wait);
        Ok(Some(self.block_until(at.task, deadline)))
    }

    /// A ticket for `task`, which comes back to its step as expired if nobody uses it in time.
    #[inline]
    pub(super) fn block_until(&mut self, task: TaskId, deadline: Nanos) -> Ticket {
        let ticket = self.state.issue_for_wait(task, deadline);
        if deadline != NEVER {
            self.state.timers.expire(ticket, deadline);
        }
        ticket
    }

    #[cold]
    pub(super) fn give_up(&mut self, task: TaskId, limit: Option<&Limit>) -> Control {
        self.state.tasks[task].progress = Progress::Fresh;
        self.fail(task, || Cause::WaitTimeout(limit.and_then(|limit| limit.message.clone())))
    }

    /// Lets a waiter whose step has been taken for it go on.
    #[inline]
    pub(super) fn let_go_on(&mut self, waiter: Waiter) {
        let task = &mut self.state.tasks[waiter.ticket.task()];
        (task.pc, task.progress) = (waiter.pc + 1, Progress::Fresh);
        self.make_due(waiter.ticket.task());
    }
}
