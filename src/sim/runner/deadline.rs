//! Time limits and deadlocks.

use super::{JobId, JobState};
use crate::{
    program::{NEVER, UNWIND},
    scenario::{Nanos, Outcome},
    sim::{Cause, Choices, EventKind, Observer, Run, Subject},
};

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// The earliest deadline that still stands.
    pub(in crate::sim) fn first_deadline(&self) -> Nanos {
        let processes = self.state.workers.iter().map(|worker| &worker.process);
        let processes = processes.filter(|it| it.alive).map(|it| it.deadline);
        processes.chain(self.state.jobs.slots().map(|(_, job)| job.deadline)).min().unwrap_or(NEVER)
    }

    /// Ends the processes, then the attempts, whose time is up.
    pub(in crate::sim) fn enforce_deadlines(&mut self) {
        let now = self.state.timers.now;
        for worker in 0..self.state.workers.len() {
            let process = &self.state.workers[worker].process;
            if process.alive && process.deadline <= now {
                self.emit_for_process(worker as u32, || EventKind::Fail(Cause::ProcessTimeout));
                self.kill_process(worker as u32);
            }
        }
        self.time_out(&self.jobs_where(|job| job.deadline <= now), &Cause::Timeout);
    }

    /// Nothing will ever happen again, and no time limit is set: times out all that is running.
    pub(in crate::sim) fn break_deadlock(&mut self) {
        let stuck = self.jobs_where(|job| job.state == JobState::Running);
        assert!(!stuck.is_empty(), "a worker is unfinished, but has no job");
        self.time_out(&stuck, &Cause::Deadlock);
    }

    fn time_out(&mut self, jobs: &[JobId], cause: &Cause) {
        // All are reported before any lets go of a lock, so that the report shows who waited for
        // what.
        for &job in jobs {
            self.emit_for_job(self.state.jobs[job].main, || EventKind::Fail(cause.clone()));
        }
        for &id in jobs {
            let job = &mut self.state.jobs[id];
            job.outcome = job.outcome.max(Outcome::TimedOut);
            let body = job.main;
            // Teardown can hang too, so it gets the same time again.
            if let Subject::Test(test) = job.subject {
                self.state.jobs[id].deadline =
                    self.state.timers.deadline_in(self.program.tests[test.index()].timeout);
            }
            if self.program.scenario.runner.timeout_stops || *cause == Cause::Deadlock {
                self.interrupt(body);
                self.state.tasks[body].pc = UNWIND;
            } else {
                let task = self.abandon(id);
                self.emit_for_job(self.state.jobs[id].main, || EventKind::Abandoned { task });
            }
            self.make_due(self.state.jobs[id].main);
        }
    }
}
