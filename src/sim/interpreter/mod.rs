//! Runs a task's instructions until it blocks or ends.

mod cells;
mod eval;
mod fake_timers;
mod queues;
mod signals;
mod steps;
mod tasks;
mod time;
mod unwind;
mod wait;

use super::{
    Cause, Choices, EventKind, Fault, Observer, Run,
    error::{Halt, Result},
    kernel::{Task, TaskId},
    memory::{Bases, Memory},
    runner::JobId,
};
use crate::{
    program::{Op, Pc, RangeCheck},
    scenario::{Word, limits},
};

/// The running task and its instruction. The task's own `pc` is out of date until [`Run::save`].
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    task: TaskId,
    pc: Pc,
}

impl Cursor {
    /// Makes `task` the running one.
    #[inline(always)]
    pub fn enter(id: TaskId, task: &Task, memory: &mut Memory) -> Self {
        memory.bases = task.bases;
        Self { task: id, pc: task.pc }
    }
}

/// What a task does after an instruction.
#[derive(Clone, Copy)]
enum Control {
    Next,
    Goto(Pc),
    /// It has ended, and this task runs next.
    Switch(TaskId),
    /// It has blocked or ended.
    Stop,
}

impl RangeCheck {
    #[inline(always)]
    fn holds(&self, words: &mut [Word], bases: &Bases) -> bool {
        self.range.admits(*bases.word(words, self.cell))
    }
}

/// Runs `op` if it is one of the quick forms and succeeds. If not, nothing has changed.
#[inline(always)]
pub(super) fn run_quick(op: &Op, words: &mut [Word], bases: &Bases) -> bool {
    match *op {
        Op::Set(cell, value) => {
            *bases.word(words, cell) = value;
            true
        }
        Op::Add(cell, value) => {
            let word = bases.word(words, cell);
            word.checked_add(value).map(|sum| *word = sum).is_some()
        }
        Op::Check(ref range) => range.holds(words, bases),
        _ => false,
    }
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    #[inline(always)]
    pub(super) fn cursor(&mut self, task: TaskId) -> Cursor {
        Cursor::enter(task, &self.state.tasks[task], &mut self.state.memory)
    }

    #[inline(always)]
    fn save(&mut self, at: Cursor) -> &mut Task {
        let task = &mut self.state.tasks[at.task];
        task.pc = at.pc;
        task
    }

    /// Runs a task from where it stopped. The instructions that most scenarios spend their time in
    /// are inlined here, and the rest are kept out of the way.
    #[inline(always)]
    pub(super) fn resume(&mut self, code: &[Op], mut at: Cursor) -> Result<()> {
        'tasks: loop {
            if self.cores_are_limited() && !self.claim_core(at.task) {
                return Ok(());
            }
            if self.detects_races() {
                self.check_tables(0)?;
            }
            self.emit(at.task, || EventKind::Resume);
            loop {
                if self.wants_events() {
                    self.save(at);
                }
                // A macro gives each arm its own copy of this match, which compiles to plain jumps.
                macro_rules! follow {
                    ($flow:expr) => {
                        match $flow.map_err(|halt| self.locate(halt, at.pc))? {
                            Control::Next => at.pc + 1,
                            Control::Goto(target) => target,
                            Control::Switch(next) => {
                                at = self.cursor(next);
                                continue 'tasks;
                            }
                            Control::Stop => return Ok(()),
                        }
                    };
                }
                let op = code.get(at.pc as usize).expect("every block ends");
                let Memory { words, bases, .. } = &mut self.state.memory;
                at.pc = match op {
                    Op::Set(..) if run_quick(op, words, bases) => at.pc + 1,
                    Op::Add(..) if run_quick(op, words, bases) => at.pc + 1,
                    Op::Check(_) if run_quick(op, words, bases) => at.pc + 1,
                    Op::CheckLocal(local, range) if range.admits(*self.local(at.task, *local)) => {
                        at.pc + 1
                    }
                    Op::Check(_) | Op::CheckLocal(..) => {
                        follow!(Ok(self.fail(at.task, || Cause::Expect(None))))
                    }
                    Op::End => follow!(Ok(self.unwind(at.task))),
                    Op::Work(amount) if self.cores_are_limited() => {
                        follow!(self.work_in_slices(at, amount))
                    }
                    Op::Work(amount) | Op::Sleep(amount) => {
                        follow!(self.spend(at, amount, matches!(op, Op::Work(_))))
                    }
                    Op::Wait(wait) => follow!(self.wait(at, wait)),
                    Op::Spawn { end, head_start } => {
                        follow!(self.spawn(at, *head_start, None).map(|()| Control::Goto(*end)))
                    }
                    Op::Transfer(_, Some(quick)) if self.transfer_quickly(at.task, quick) => {
                        at.pc + 1
                    }
                    Op::Transfer(transfer, _) => follow!(self.transfer(at, transfer)),
                    &Op::Again { counter, to, steps } => {
                        follow!(self.again(at.task, counter, to, steps))
                    }
                    _ => follow!(self.execute(at, op)),
                };
                self.forget_seen();
            }
        }
    }

    #[cold]
    fn locate(&self, halt: Box<Halt>, pc: Pc) -> Box<Halt> {
        halt.at(self.program.origins[pc as usize].as_ref().map(|origin| origin.span))
    }

    /// Gives up the core of a task that something else will wake.
    #[inline(always)]
    fn block(&mut self, task: TaskId) -> Control {
        self.release_core(task);
        Control::Stop
    }

    /// Counts `steps` towards the limits.
    #[inline]
    pub(super) fn charge(&mut self, task: TaskId, steps: u32) -> Result<()> {
        self.charge_job(self.state.tasks[task].job, steps)
    }

    #[inline(always)]
    fn charge_job(&mut self, job: JobId, steps: u32) -> Result<()> {
        let job = &mut self.state.jobs[job];
        let own = job.steps + steps;
        job.steps = own;
        self.state.steps += u64::from(steps);
        if own > limits::ATTEMPT_STEPS {
            Err(Fault::AttemptSteps.into())
        } else if self.state.steps > limits::RUN_STEPS {
            Err(Fault::RunSteps.into())
        } else if self.detects_races() {
            self.check_tables(0)
        } else {
            Ok(())
        }
    }
}
