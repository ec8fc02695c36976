//! The `wait` step, and skipping the polls that cannot succeed.

use super::{Control, Cursor};
use crate::{
    program::{Amount, NEVER, Op, Wait},
    scenario::{Nanos, Ties, limits},
    sim::{
        Cause, Choices, EventKind, Fault, Observer, Run,
        error::Result,
        kernel::{Progress, TaskId, Ticket},
        state::State,
    },
};

/// A task that polls for a condition which only a write can make true.
struct IdlePoller {
    ticket: Ticket,
    tick: Nanos,
    every: Nanos,
    deadline: Nanos,
}

/// The last of `tick`, `tick + every` and so on that is not after `time`.
#[inline(always)]
fn last_tick_until(tick: Nanos, every: Nanos, time: Nanos) -> Nanos {
    debug_assert!(tick <= time && every > 0);
    time - ((time - tick) as u64 % every as u64) as Nanos
}

impl State {
    #[inline(always)]
    pub(super) fn issue_for_wait(&mut self, id: TaskId, deadline: Nanos) -> Ticket {
        let (task, ticket) = (&mut self.tasks[id], self.timers.issue(id));
        (task.ticket, task.progress) = (ticket, Progress::Waiting { deadline });
        ticket
    }
}

impl<'a, C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'a, C, O, BARE> {
    #[inline(always)]
    pub(super) fn wait(&mut self, at: Cursor, wait: &Wait) -> Result<Control> {
        let task = at.task;
        let own = self.save(at);
        let (progress, job) = (std::mem::take(&mut own.progress), own.job);
        if self.holds(at, &wait.condition)? {
            self.emit(task, || EventKind::WaitOver);
            return Ok(Control::Next);
        }
        let deadline = match progress {
            Progress::Waiting { deadline } if self.state.timers.now <= deadline => {
                self.charge_job(job, 1).map(|()| deadline)?
            }
            Progress::Fresh => {
                self.emit(task, || EventKind::Wait);
                match &wait.timeout {
                    Some(timeout) => self
                        .duration(at, timeout)
                        .map(|timeout| self.state.timers.after(timeout))?,
                    None => NEVER,
                }
            }
            _ => return Ok(self.fail(task, || Cause::WaitTimeout(wait.message.clone()))),
        };
        self.forget_seen();
        match &wait.every {
            Some(every) => {
                let every = self.interval(at, every)?;
                let mut tick = self.state.timers.after(every);
                if wait.regular {
                    if self.may_skip_ahead()
                        && self.state.timers.is_quiet_until(tick)
                        && let quiet_until = self.state.timers.quiet_until().min(deadline - 1)
                        && (tick..limits::TIME).contains(&quiet_until)
                        && !(deadline == NEVER && self.is_polling_in_vain())
                    {
                        tick = last_tick_until(tick, every, quiet_until) + every;
                    }
                    self.state.timers.polls += 1;
                    if self.polls_are_piling_up() {
                        self.state.timers.clear_until = 0;
                    }
                }
                self.poll_at(task, tick, deadline);
            }
            None => self.watch(task, wait, deadline),
        }
        self.forget_seen();
        Ok(self.block(task))
    }

    #[inline(always)]
    fn interval(&mut self, at: Cursor, every: &Amount) -> Result<Nanos> {
        match self.duration(at, every)? {
            0 => Err(Fault::Invalid("`every` must be positive").into()),
            every => Ok(every),
        }
    }

    #[inline(never)]
    fn watch(&mut self, task: TaskId, wait: &Wait, deadline: Nanos) {
        let ticket = self.state.issue_for_wait(task, deadline);
        for &resource in &wait.watches {
            let address = self.address(task, resource);
            let (tickets, tasks) =
                (self.state.watchers.entry(address).or_default(), &self.state.tasks);
            // A cell that is never written would keep the void ticket of every wait.
            if tickets.len() == tickets.capacity() {
                tickets.retain(|&it| tasks[it.task()].ticket == it);
                tickets.reserve(tickets.len());
            }
            tickets.push(ticket);
        }
        self.state.watched = true;
        if deadline != NEVER {
            self.state.timers.expire(ticket, deadline);
        }
    }

    #[inline(always)]
    fn poll_at(&mut self, task: TaskId, tick: Nanos, deadline: Nanos) {
        let ticket = self.state.issue_for_wait(task, deadline);
        let timers = &mut self.state.timers;
        if tick < deadline {
            timers.wakeups.push(tick, ticket)
        } else {
            timers.expire(ticket, deadline)
        }
    }

    /// Whether enough polls have failed to pay for a look at the whole queue.
    #[inline]
    pub(in crate::sim) fn polls_are_piling_up(&self) -> bool {
        let timers = &self.state.timers;
        timers.polls > 8 && timers.polls > 8 + timers.wakeups.len() && self.takes_short_cuts()
    }

    /// Whether nothing is to come but polls that cannot succeed, and no limit will end them. This
    /// is asked before the clock moves, so such a deadlock has the time of the last thing that
    /// happened.
    #[inline(always)]
    pub(in crate::sim) fn is_polling_in_vain(&mut self) -> bool {
        !BARE
            && self.program.has_endless_polls
            && !self.state.timers.sure_to_come.is_some_and(|ticket| self.is_valid(ticket))
            && self.only_idle_polls_are_left()
    }

    #[cold]
    fn only_idle_polls_are_left(&mut self) -> bool {
        let (timers, endless) = (&self.state.timers, Progress::Waiting { deadline: NEVER });
        let set = timers.wakeups.iter().chain(timers.expiries.iter());
        let (polls, others): (Vec<_>, Vec<_>) = (set.filter(|&(_, ticket)| self.is_valid(ticket)))
            .partition(|(_, ticket)| self.state.tasks[ticket.task()].progress == endless);
        self.state.timers.sure_to_come = others.iter().max().map(|&(_, ticket)| ticket);
        others.is_empty()
            && self.first_deadline() == NEVER
            && polls.into_iter().all(|(_, ticket)| self.idle_wait(ticket).is_some())
    }

    /// Moves each poll that cannot succeed to its first tick after something else has happened.
    #[cold]
    pub(in crate::sim) fn skip_idle_polls(&mut self) {
        self.state.timers.polls = 0;
        // Waiting for a core would shift a poller's ticks.
        if self.state.cores.are_all_busy() {
            return;
        }
        let (mut idle, mut staying) = (Vec::new(), Vec::new());
        while let Some((tick, ticket)) = self.state.timers.wakeups.pop() {
            if self.is_valid(ticket) {
                match self.idle_poller(ticket, tick) {
                    Some(poller) => idle.push(poller),
                    None => staying.push((tick, ticket)),
                }
            }
        }
        let timers = &self.state.timers;
        let others = staying
            .first()
            .map_or(NEVER, |&(time, _)| time)
            .min(timers.expiries.earliest())
            .min(timers.first_deadline);
        let mut deadlines: Vec<_> = idle.iter().map(|poller| poller.deadline).collect();
        deadlines.sort_unstable();
        let next_event = deadlines.first().map_or(others, |&first| first.min(others));
        let is_shared =
            |time| deadlines.get(deadlines.partition_point(|&it| it < time) + 1) == Some(&time);

        let mut skipped = Vec::new();
        for (place, IdlePoller { ticket, tick, every, deadline }) in (0i64..).zip(idle) {
            let mut to = tick;
            if tick < next_event && next_event != NEVER {
                let last = last_tick_until(tick, every, next_event - 1);
                to = last.saturating_add(every);
                // The last poll must still happen if it can race, or can decide who gives up first.
                if self.detects_races() || to >= deadline && is_shared(deadline) {
                    to = last;
                }
            }
            if to == tick {
                staying.push((tick, ticket));
            } else {
                // Where the last to wait goes first, pollers that keep step swap places at each
                // tick.
                let swaps = self.state.ties == Ties::Last && (to - tick) / every % 2 == 1;
                skipped.push((
                    to - every,
                    if swaps { -place } else { place },
                    ticket,
                    to,
                    deadline,
                ));
            }
        }
        staying.sort_unstable();
        staying.into_iter().for_each(|(time, ticket)| self.state.timers.wakeups.push(time, ticket));
        // They get their tickets in the order in which they would have, each at its tick before.
        skipped.sort_unstable();
        for (_, _, ticket, tick, deadline) in skipped {
            self.poll_at(ticket.task(), tick, deadline);
        }
    }

    /// The `wait` that the holder of `ticket` is in, if its polls cannot succeed before a write.
    fn idle_wait(&mut self, ticket: Ticket) -> Option<(&'a Wait, Nanos)> {
        let (at, sleeper) = (self.cursor(ticket.task()), &self.state.tasks[ticket.task()]);
        let (Progress::Waiting { deadline }, Op::Wait(wait)) =
            (sleeper.progress, &self.program.code[sleeper.pc as usize])
        else {
            return None;
        };
        let polls = wait.steady && wait.every.is_some();
        (polls && self.peek(|run| run.holds(at, &wait.condition)) == Some(false))
            .then_some((wait, deadline))
    }

    /// Computes something for a task that is not running. That races with nothing, and a fault can
    /// wait for the task itself.
    fn peek<T>(&mut self, compute: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let race = self.state.race.take();
        let value = compute(self).ok();
        self.state.race = race;
        self.forget_seen();
        value
    }

    fn idle_poller(&mut self, ticket: Ticket, tick: Nanos) -> Option<IdlePoller> {
        let (wait, deadline) = self.idle_wait(ticket)?;
        let (at, every) =
            (self.cursor(ticket.task()), wait.every.as_ref().filter(|_| wait.regular)?);
        let interval = self.peek(|run| run.interval(at, every));
        interval.map(|every| IdlePoller { ticket, tick, every, deadline })
    }
}
