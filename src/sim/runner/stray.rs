//! What a runner makes of a task that fails once its test has ended.

use super::{JobId, JobState};
use crate::{
    scenario::{Outcome, StrayFailure},
    sim::{Choices, EventKind, Observer, Run, Stray, Subject, kernel::TaskId},
};

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Applies `runner.stray_failure` to `task` of the job `id`. Returns whether its process lives on.
    pub(in crate::sim) fn survives_stray_failure(&mut self, task: TaskId, id: JobId) -> bool {
        let (subject, worker) = (self.state.jobs[id].subject, self.state.jobs[id].worker);
        let running = |run: &Self, wanted: &dyn Fn(Subject) -> bool| {
            let jobs =
                run.jobs_of(worker, |it| it.state == JobState::Running && wanted(it.subject));
            jobs.first().copied()
        };
        let mut victim = None;
        let mut effect = match (self.program.scenario.runner.stray_failure, subject) {
            (StrayFailure::Crashes, _) => Stray::Crashes,
            (StrayFailure::Ignored, _) => Stray::Ignored,
            (StrayFailure::FailsRunningTest, _) => {
                victim = running(self, &|_| true);
                Stray::FailsRun
            }
            (StrayFailure::FailsOwnTest, Subject::Test(test)) => {
                // A later attempt at the test may be running, or be waiting for a fresh process.
                victim = running(self, &|other| other == subject);
                let retries = &self.state.workers[worker as usize].retries;
                if retries.iter().any(|retry| retry.test == test) {
                    Stray::Ignored
                } else {
                    Stray::FailsEnded(test)
                }
            }
            (StrayFailure::FailsRun | StrayFailure::FailsOwnTest, _) => Stray::FailsRun,
        };
        if let Some(job) = victim.map(|job| &mut self.state.jobs[job]) {
            job.outcome = job.outcome.max(Outcome::Failed);
            effect = Stray::FailsJob(job.serial);
        }
        self.emit_for_job(task, || EventKind::Stray(effect));
        match effect {
            Stray::Crashes => self.kill_process(worker),
            Stray::FailsRun => self.observer.unhandled_failure(),
            Stray::FailsEnded(test) => self.fail_finished(test, Outcome::Failed),
            Stray::FailsJob(_) | Stray::Ignored => {}
        }
        effect != Stray::Crashes
    }
}
