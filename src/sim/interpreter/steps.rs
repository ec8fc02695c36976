//! The instructions that are not inlined into the interpreter's loop.

use super::{Control, Cursor};
use crate::{
    program::{Op, Pc},
    scenario::{ArithmeticError, Word},
    sim::{
        Cause, Choices, EventKind, Fault, Observer, Run,
        error::Result,
        kernel::{Progress, TaskId},
        runner::Teardown,
    },
};

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    #[inline(never)]
    pub(super) fn execute(&mut self, at: Cursor, op: &Op) -> Result<Control> {
        let (Cursor { task, pc }, job) = (at, self.save(at).job);
        match op {
            Op::Add(..) => return Err(ArithmeticError::Overflow.into()),
            Op::Begin(resource) => self.begin_for_job(task, *resource)?,
            Op::Write(write) => self.write(task, write)?,
            Op::Reset(place) => self.reset(task, place)?,
            Op::Read { local, name, value } => {
                let (local, ty, value) = (*local, value.ty, self.eval(task, value)?);
                *self.local(task, local) = value;
                self.emit(task, || EventKind::Read { local, name: name.clone(), ty, value });
            }
            Op::Expect { condition, message } => match self.eval(task, condition)? {
                0 => return Ok(self.fail(task, || Cause::Expect(message.clone()))),
                _ => self.emit(task, || EventKind::Expect),
            },
            Op::Join(None) => return Ok(self.join(task)),
            Op::Join(Some(name)) => return Ok(self.join_named(task, *name)),
            Op::Cancel(name) => self.cancel(task, *name),
            Op::SpawnNamed { end, head_start, name } => {
                self.spawn(at, *head_start, Some(*name))?;
                return Ok(Control::Goto(*end));
            }
            Op::Background { end, scope, name } => {
                self.start_actor(at, *scope, *name);
                return Ok(Control::Goto(*end));
            }
            Op::Notify(place) => self.give_signal(task, place)?,
            Op::WaitFor(wait) => return self.wait_for(at, &wait.0, wait.1.as_ref()),
            Op::Select(select) => return self.select(at, select),
            Op::Timers(timers) => self.set_timers(job, *timers),
            Op::SleepOnOwnClock(amounts) => return self.sleep_on_own_clock(at, amounts),
            Op::Advance { until, by } => return self.advance_fake_clock(at, *until, by),
            Op::Enter => self.emit(task, || EventKind::Call),
            Op::Leave => self.emit(task, || EventKind::Leave),
            Op::Lock { .. } if self.state.tasks[task].progress == Progress::Locking => {
                self.state.tasks[task].progress = Progress::Fresh
            }
            Op::Lock { place, shared } => {
                self.check_tables(0)?;
                let key = self.key(task, place)?;
                if !self.lock(task, self.location(task, place.resource, key), *shared) {
                    self.state.tasks[task].progress = Progress::Locking;
                    return Ok(self.block(task));
                }
            }
            Op::Unlock => self.unlock(task),
            Op::Defer { end } => {
                self.state.tasks[task].defers.push(pc + 1);
                return Ok(Control::Goto(*end));
            }
            Op::Cleanup { end } => {
                self.register_cleanup(task, pc + 1)?;
                return Ok(Control::Goto(*end));
            }
            Op::After(hook) => self.state.jobs[job].teardown.push(Teardown::Hook(*hook)),
            Op::Call(hook) => {
                self.state.tasks[task].return_to = pc + 1;
                return Ok(Control::Goto(*hook));
            }
            Op::Return => return Ok(Control::Goto(self.state.tasks[task].return_to)),
            Op::Jump(to) => return Ok(Control::Goto(*to)),
            Op::Unless { condition, to } => {
                let holds = self.holds(at, condition)?;
                let holds = self.choices.steering().map_or(holds, |it| it.branch(holds));
                self.emit(task, || EventKind::Branch { holds });
                return Ok(if holds { Control::Next } else { Control::Goto(*to) });
            }
            Op::Count { counter, times } => match self.eval(task, times)? {
                ..0 => return Err(Fault::Invalid("`repeat` got a negative number").into()),
                times => *self.local(task, *counter) = times,
            },
            Op::Next { counter, end } => match self.local(task, *counter) {
                0 => return Ok(Control::Goto(*end)),
                left => *left -= 1,
            },
            Op::Loop { to, steps } => {
                return self.charge(task, *steps).map(|()| Control::Goto(*to));
            }
            Op::Crash(message) => return Ok(self.crash(task, || Cause::Crash(message.clone()))),
            Op::End
            | Op::Set(..)
            | Op::Check(_)
            | Op::CheckLocal(..)
            | Op::Work(_)
            | Op::Sleep(_)
            | Op::Wait(_)
            | Op::Transfer(..)
            | Op::Again { .. }
            | Op::Spawn { .. } => {
                unreachable!("`resume` runs these itself")
            }
        }
        Ok(Control::Next)
    }

    #[inline(always)]
    pub(super) fn again(
        &mut self,
        task: TaskId,
        counter: u32,
        to: Pc,
        steps: u32,
    ) -> Result<Control> {
        let task = &mut self.state.tasks[task];
        let left = task.locals.get_mut(counter as usize).expect("`Count` has set it");
        let job = task.job;
        if *left == 0 {
            std::hint::cold_path();
            return self.charge_job(job, steps).map(|()| Control::Next);
        }
        *left -= 1;
        self.charge_job(job, steps).map(|()| Control::Goto(to))
    }

    #[inline]
    pub(super) fn local(&mut self, task: TaskId, local: u32) -> &mut Word {
        let locals = &mut self.state.tasks[task].locals;
        if (local as usize) < locals.len() {
            &mut locals[local as usize]
        } else {
            add_locals(locals, local as usize)
        }
    }
}

#[cold]
fn add_locals(locals: &mut Vec<Word>, last: usize) -> &mut Word {
    locals.resize(last + 1, 0);
    &mut locals[last]
}
