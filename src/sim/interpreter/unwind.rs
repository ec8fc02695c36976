//! Failures, and the teardown that follows the end of a body.

use super::Control;
use crate::{
    program::{Pc, UNWIND},
    scenario::Outcome,
    sim::{
        Cause, Choices, EventKind, Observer, Run,
        error::Result,
        kernel::TaskId,
        runner::{JobId, JobState, Teardown, Unwinding},
    },
};

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Ends the block that `task` is in, as a failure.
    #[inline(always)]
    pub(super) fn fail(&mut self, task: TaskId, cause: impl FnOnce() -> Cause) -> Control {
        let (job, abandoned) = (self.state.tasks[task].job, self.state.tasks[task].abandoned);
        self.emit(task, || EventKind::Fail(cause()));
        let own = &mut self.state.jobs[job];
        // The runners that let a timed-out body run on also ignore how it ends.
        if own.state == JobState::Over && !abandoned {
            return self.fail_stray(task, job);
        }
        own.outcome = own.outcome.max(Outcome::Failed);
        if !self.state.tasks[task].locks.is_empty() {
            self.unlock_all(task);
        }
        Control::Goto(UNWIND)
    }

    /// The same, for a task whose job is over.
    #[cold]
    fn fail_stray(&mut self, task: TaskId, job: JobId) -> Control {
        if !self.survives_stray_failure(task, job) {
            return Control::Stop;
        }
        self.unlock_all(task);
        Control::Goto(UNWIND)
    }

    pub(super) fn crash(&mut self, task: TaskId, cause: impl FnOnce() -> Cause) -> Control {
        self.emit(task, || EventKind::Fail(cause()));
        let job = &mut self.state.jobs[self.state.tasks[task].job];
        if self.program.scenario.runner.crash_unwinds && job.main == task {
            (job.outcome, job.reach, job.handoff) = (Outcome::Crashed, Unwinding::Crash, None);
            self.unlock_all(task);
            return Control::Goto(UNWIND);
        }
        let worker = job.worker;
        self.kill_process(worker);
        Control::Stop
    }

    pub(super) fn register_cleanup(&mut self, id: TaskId, entry: Pc) -> Result<()> {
        let task = &self.state.tasks[id];
        let job = &mut self.state.jobs[task.job];
        let own = job.main == id;
        job.teardown.push(if own {
            Teardown::Cleanup(entry)
        } else {
            Teardown::FromTask(entry, task.locals.clone())
        });
        self.check_tables(32 + if own { 0 } else { self.program.size.task_bytes })
    }

    /// A block has ended: goes on to the next one of the teardown, or stops the task.
    #[inline(always)]
    pub(super) fn unwind(&mut self, id: TaskId) -> Control {
        let task = &self.state.tasks[id];
        let (job, is_main) = (task.job, !task.live);
        if (!task.defers.is_empty() || is_main && !self.state.jobs[job].teardown.is_empty())
            && let Some(entry) = self.next_teardown(id, is_main)
        {
            return Control::Goto(entry);
        }
        self.release_core(id);
        if !is_main {
            self.emit(id, || EventKind::TaskEnd);
            self.end_task(id, job);
        } else if let Some((next, entry)) = self.hand_over(job, id) {
            let same = next == id && !self.cores_are_limited();
            return if same { Control::Goto(entry) } else { Control::Switch(next) };
        }
        Control::Stop
    }

    #[cold]
    fn next_teardown(&mut self, id: TaskId, is_main: bool) -> Option<Pc> {
        let task = &mut self.state.tasks[id];
        let job = &mut self.state.jobs[task.job];
        let reach = if is_main { job.reach } else { Unwinding::Defers };
        let (entry, kind) = match (reach >= Unwinding::Defers).then(|| task.defers.pop())? {
            Some(entry) => (entry, EventKind::Defer),
            None => loop {
                match (reach >= Unwinding::All).then(|| job.teardown.pop())?? {
                    Teardown::Hook(_) if reach == Unwinding::Crash => {}
                    Teardown::Hook(entry) => return Some(entry),
                    Teardown::Cleanup(entry) => break (entry, EventKind::Cleanup),
                    Teardown::FromTask(entry, locals) => {
                        job.teardown
                            .push(Teardown::Restore(std::mem::replace(&mut task.locals, locals)));
                        break (entry, EventKind::Cleanup);
                    }
                    Teardown::Restore(locals) => task.locals = locals,
                }
            },
        };
        task.pc = entry - 1;
        self.emit(id, || kind);
        Some(entry)
    }
}
