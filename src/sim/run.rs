//! The event loop of one run.

use super::{
    Actor, Choices, Event, EventKind, Fault, Kept, Observer, Seed, Seen, Stream,
    error::Result,
    interpreter::Cursor,
    kernel::{Progress, TaskId, Ticket},
    runner::{Worker, WorkerId},
    state::State,
};
use crate::{
    program::{NEVER, Program},
    scenario::{Nanos, Scope, limits, to_number},
};

/// The streams that belong to no task.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Order = 1,
    Ties,
    Load,
    Clock,
}

impl State {
    /// Whether no task, lock, job or worker is in use.
    fn is_idle(&self) -> bool {
        let is_free = self.dispatch.last_job.is_some() || self.workers.iter().all(Worker::is_idle);
        self.live_tasks == 0 && self.locks.is_empty() && is_free
    }

    /// Whether nothing is left to do at this instant, but for a task that is running.
    #[inline(always)]
    pub fn is_settled(&self) -> bool {
        self.timers.due.is_empty() && self.dispatch.is_idle()
    }

    /// Keys all streams by `seed`.
    #[inline]
    pub fn set_seed(&mut self, seed: Seed) {
        self.key = Stream::new(seed.0 as u64, 0, (seed.0 >> 64) as u64).word();
    }

    #[inline]
    pub fn stream(&self, purpose: Purpose) -> Stream {
        Stream::new(self.key, 0, purpose as u64)
    }
}

/// A run in progress. The kernel, the interpreter and the runner each add their methods.
///
/// `BARE` promises that the program is [bare](Program::bare), so that the compiler can leave out
/// the checks for all that it does not use. The state is owned, which keeps it one load away.
pub(super) struct Run<'a, C, O: ?Sized, const BARE: bool> {
    pub program: &'a Program,
    pub state: State,
    pub choices: &'a mut C,
    pub observer: &'a mut O,
    /// What the observer answered at the start, which spares a `dyn Observer` a call at every step.
    pub wants_events: bool,
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Runs the tests in the state's order, and returns how long they took.
    #[inline(always)]
    pub fn simulate(&mut self) -> Result<Nanos> {
        self.restart()?;
        self.run_tasks()?;
        debug_assert!(self.state.is_idle(), "the next run relies on this");
        Ok(self.state.timers.now)
    }

    /// At one instant: tasks that are due, then jobs that have ended, then new ones, then deadlines.
    ///
    /// What is rare stays out of this function. If it grows much, the compiler keeps the addresses of
    /// the state's fields on the stack, which costs a fifth of the speed.
    #[inline(never)]
    fn run_tasks(&mut self) -> Result<()> {
        let code = &self.program.code[..];
        let mut started = self.start_workers()?;
        loop {
            let cursor = match started.take() {
                Some(task) => self.cursor(task),
                None => loop {
                    let state = &mut self.state;
                    let (time, ticket) = if let Some(ticket) = state.pick_due(self.choices) {
                        (state.timers.now, ticket)
                    } else if !state.dispatch.is_idle() {
                        let Some(task) = self.dispatch()? else { continue };
                        break self.cursor(task);
                    } else if state.dispatch.working == 0 {
                        return Ok(());
                    } else {
                        let Some(woken) = self.tick()? else { continue };
                        woken
                    };
                    let task = &mut self.state.tasks[ticket.task()];
                    if task.ticket == ticket {
                        (task.ticket, self.state.timers.now) = (Ticket::NONE, time);
                        break Cursor::enter(ticket.task(), task, &mut self.state.memory);
                    }
                },
            };
            self.resume(code, cursor)?;
        }
    }

    /// Gives the runner its turn. Returns the task of a job that it has started.
    #[inline(never)]
    fn dispatch(&mut self) -> Result<Option<TaskId>> {
        while self.state.timers.due.is_empty() {
            let started = match (self.state.dispatch.ended.pop(), self.state.dispatch.ready.front())
            {
                (Some(job), _) => self.finish(job)?,
                (None, Some(worker)) => self.advance(worker)?,
                (None, None) => break,
            };
            if started.is_some() {
                return Ok(started);
            }
        }
        Ok(None)
    }

    /// Asking the observer again lets the compiler drop all events for one that never wants them.
    #[inline(always)]
    pub fn wants_events(&self) -> bool {
        self.wants_events && self.observer.wants_events()
    }

    #[inline(always)]
    pub fn takes_short_cuts(&self) -> bool {
        BARE || self.program.short_cuts
    }

    #[inline(always)]
    pub fn cores_are_limited(&self) -> bool {
        !BARE && self.state.cores.are_limited()
    }

    #[inline(always)]
    pub fn detects_races(&self) -> bool {
        !BARE && self.state.race.is_some()
    }

    /// Whether a running task may move the clock itself: it has this instant to itself, so that
    /// only timers can come before it.
    #[inline(always)]
    pub fn may_skip_ahead(&self) -> bool {
        self.state.is_settled() && !self.cores_are_limited() && self.takes_short_cuts()
    }

    /// Refuses a program that is past a limit before its first step.
    pub fn check_size(&self) -> Result<()> {
        if self.program.base_steps > limits::RUN_STEPS {
            Err(Fault::RunSteps.into())
        } else if !self.program.size.cells_fit {
            Err(Fault::Memory(Kept::Cells).into())
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    fn restart(&mut self) -> Result<()> {
        let state = &mut self.state;
        state.timers.restart(state.stream(Purpose::Ties));
        state.memory.clear_tables();
        if state.watched {
            state.watched = false;
            state.watchers.values_mut().for_each(Vec::clear);
            state.signals.clear();
        }
        (state.steps, state.kept_bytes) = (self.program.base_steps, 0);
        if !BARE {
            self.restart_machine()?;
        }
        self.begin_scope(Scope::Machine, 0, 0, self.state.dispatch.order.len(), |run, index| {
            run.state.dispatch.order[index]
        })
    }

    #[inline(never)]
    fn restart_machine(&mut self) -> Result<()> {
        let runner = &self.program.scenario.runner;
        self.state.cores.restart(runner);
        self.state.timers.sure_to_come = None;
        if let Some(race) = &mut self.state.race {
            race.restart();
        }
        if let Some(load) = &runner.load {
            let stream = self.state.stream(Purpose::Load);
            let factor = to_number(self.eval_alone(&load.value, load.span, stream)?);
            if factor < 0.0 {
                return Err(Fault::Invalid("the load is negative").at(Some(load.span)));
            }
            self.state.load = Some(factor);
        }
        if let Some(clock) = &runner.clock {
            self.state.clock =
                self.eval_alone(&clock.value, clock.span, self.state.stream(Purpose::Clock))?;
        }
        Ok(())
    }

    /// Finds what happens next. Returns the wake-up to act on, if any, which may be void.
    #[inline(always)]
    fn tick(&mut self) -> Result<Option<(Nanos, Ticket)>> {
        if self.is_polling_in_vain() {
            self.break_deadlock();
            return Ok(None);
        }
        let timers = &mut self.state.timers;
        let Some((time, first)) = timers.wakeups.pop_until(timers.clear_until) else {
            self.tick_to_deadline()?;
            self.state.timers.clear_until = self.state.timers.first_limit();
            return Ok(None);
        };
        debug_assert!(time <= timers.first_limit(), "no wake-up passes a deadline");
        if timers.wakeups.is_clear_at(time) && self.takes_short_cuts() {
            return Ok(Some((time, first)));
        }
        if !self.is_valid(first) {
            return Ok(None);
        }
        self.state.timers.now = time;
        Ok(Some((time, self.state.pick_woken(first, self.choices))))
    }

    /// The rare kinds of tick: idle polls are skipped, a deadline comes, or nothing ever will.
    #[cold]
    fn tick_to_deadline(&mut self) -> Result<()> {
        if self.polls_are_piling_up() {
            self.skip_idle_polls();
            return Ok(());
        }
        let timers = &self.state.timers;
        if timers.wakeups.earliest() <= timers.first_limit() {
            return Ok(());
        }
        let (wakeup, expiry) = (timers.wakeups.peek(), timers.expiries.peek());
        if wakeup.is_some_and(|(_, ticket)| !self.is_valid(ticket)) {
            self.state.timers.wakeups.pop();
        } else if let Some((time, ticket)) =
            expiry.filter(|&(time, _)| time == timers.first_limit())
        {
            self.state.timers.expiries.pop();
            if self.is_valid(ticket) {
                self.state.timers.now = time;
                self.state.tasks[ticket.task()].progress = Progress::Expired;
                self.make_due(ticket.task());
            }
        } else if expiry.is_some_and(|(_, ticket)| !self.is_valid(ticket)) {
            self.state.timers.expiries.pop();
        } else {
            let deadline = self.first_deadline();
            debug_assert!(deadline >= timers.first_deadline && deadline >= timers.now);
            if std::mem::replace(&mut self.state.timers.first_deadline, deadline) < deadline {
                // The test or the process that had the earlier deadline has ended.
            } else if deadline <= limits::TIME {
                self.state.timers.now = deadline;
                self.enforce_deadlines();
            } else if let Some((_, ticket)) = wakeup.or(expiry) {
                // A sleeper's `pc` is already past its step.
                let task = &self.state.tasks[ticket.task()];
                let step = &self.program.origins
                    [task.pc as usize - usize::from(task.progress == Progress::Fresh)];
                return Err(Fault::Time.at(step.as_ref().map(|step| step.span)));
            } else if deadline == NEVER {
                self.break_deadlock();
            } else {
                return Err(Fault::Time.into());
            }
        }
        Ok(())
    }

    pub fn actor(&self, task: TaskId) -> Actor {
        let task = &self.state.tasks[task];
        let job = &self.state.jobs[task.job];
        Actor { subject: job.subject, job: job.serial, task: task.number, name: task.name }
    }

    /// Reports what the step that `task` is at did.
    #[inline(always)]
    pub fn emit(&mut self, task: TaskId, kind: impl FnOnce() -> EventKind) {
        if self.wants_events() {
            let mut event = self.event_of(task, kind());
            event.step = self.program.origins[self.state.tasks[task].pc as usize].clone();
            event.seen = std::mem::take(&mut self.state.seen);
            self.observer.event(event);
        }
    }

    /// Reports what the runner did with the job of `task`.
    #[inline(always)]
    pub fn emit_for_job(&mut self, task: TaskId, kind: impl FnOnce() -> EventKind) {
        if self.wants_events() {
            self.observer.event(self.event_of(task, kind()));
        }
    }

    #[inline(always)]
    pub fn emit_for_process(&mut self, worker: WorkerId, kind: impl FnOnce() -> EventKind) {
        if self.wants_events() {
            self.observer.event(self.event(worker, kind()));
        }
    }

    fn event_of(&self, task: TaskId, kind: EventKind) -> Event {
        let worker = self.state.jobs[self.state.tasks[task].job].worker;
        Event { actor: Some(self.actor(task)), ..self.event(worker, kind) }
    }

    fn event(&self, worker: WorkerId, kind: EventKind) -> Event {
        let process = self.state.workers[worker as usize].process.serial;
        let time = self.state.timers.now;
        Event { time, worker, process, actor: None, step: None, kind, seen: Vec::new() }
    }

    /// Notes a value for the next event.
    #[inline(always)]
    pub fn note_seen(&mut self, seen: impl FnOnce(&Self) -> Seen) {
        if self.wants_events() {
            let seen = seen(self);
            self.state.seen.push(seen);
        }
    }

    #[inline(always)]
    pub fn forget_seen(&mut self) {
        if self.wants_events() {
            self.state.seen.clear();
        }
    }
}
