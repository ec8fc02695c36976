//! Where the actors of `[background]` run.
//!
//! Those of the machine have a process of their own, on a worker past the last that runs tests.

use super::{JobId, WorkerId};
use crate::{
    program::{NEVER, UNWIND},
    scenario::Scope,
    sim::{Choices, Observer, Run, Stream},
};

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// A job for an actor that the process hooks in `hooks` start. The machine's actors get one only
    /// in the first process.
    pub(in crate::sim) fn job_for_actor(&mut self, hooks: JobId, scope: Scope) -> Option<JobId> {
        let hooks = &self.state.jobs[hooks];
        let (subject, turn, mut worker) = (hooks.subject, hooks.turn, hooks.worker);
        if scope == Scope::Machine {
            if self.state.workers[worker as usize].process.serial > 0 {
                return None;
            }
            worker = self.machine_worker();
            self.state.add_workers(self.program, worker + 1);
            let (own, dispatch) =
                (&mut self.state.workers[worker as usize], &mut self.state.dispatch);
            if own.is_idle() {
                own.process.serial = dispatch.processes;
                dispatch.processes += 1;
            }
        }
        Some(self.new_job(worker, subject, turn, UNWIND, Stream::default(), NEVER).0)
    }

    fn machine_worker(&self) -> WorkerId {
        self.program.scenario.runner.processes
    }

    /// The last worker has run out of tests.
    pub(super) fn stop_machine_actors(&mut self) {
        if self.state.workers.len() > self.machine_worker() as usize {
            self.end_process(self.machine_worker());
        }
    }
}
