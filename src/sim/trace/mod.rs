//! One run in full: its events, and why each failure happened.

mod activity;
mod recorder;

pub use activity::{Activity, Doing};

use super::{Event, Fault, Kept, Results, RunError, Sampled, Seed, Seen, Simulator, Stray};
use crate::{
    program::Program,
    scenario::{Nanos, Outcome, Scenario, TestId},
};
use recorder::Recorder;
use std::sync::Arc;

/// A recorded run.
///
/// ```
/// use flakesim::{scenario::Scenario, sim::{Seed, Trace}};
///
/// let scenario: Scenario = r#"
///     resources.dirty = false
///     tests = { polluter = "write dirty = true", victim = "expect not dirty" }
/// "#.parse()?;
/// let trace = Trace::record(scenario, Seed(0))?;
///
/// let write = trace.failures[0].evidence[0].source.as_ref().unwrap();
/// assert_eq!(&*write.step.as_ref().unwrap().text, "write dirty = true");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Trace {
    /// What was run.
    pub scenario: Arc<Scenario>,
    /// The seed that it was run with.
    pub seed: Seed,
    /// What `now` was when it began.
    pub clock: Nanos,
    /// How long it took.
    pub took: Nanos,
    /// What a real runner would report.
    pub results: Results,
    /// What happened, in order, up to [`Trace::MOST_EVENTS`], or fewer if they saw many values.
    pub events: Vec<Event>,
    /// How many later events were left out.
    pub omitted: u64,
    /// The failures, in order, up to [`Trace::MOST_FAILURES`]. They do not depend on `events`.
    pub failures: Vec<Failure>,
}

/// A step or a limit that failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The [`EventKind::Fail`](super::EventKind::Fail) event.
    pub event: Event,
    /// The tests that it failed, and how their attempts ended.
    pub victims: Vec<(TestId, Outcome)>,
    /// Whether another attempt followed.
    pub retried: bool,
    /// What came of it, if it happened in a task whose test had ended.
    pub stray: Option<Stray>,
    /// The values that the step saw, then the resources behind any locals among them.
    pub evidence: Vec<Evidence>,
    /// For a timeout, a deadlock or a leak: the last thing that each task involved began.
    pub blocked: Vec<Event>,
}

/// A value and how it came to be.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The value.
    pub seen: Seen,
    /// The step that it came from, such as a `write`, a `read` or a `send`; none for a start value.
    pub source: Option<Arc<Event>>,
    /// If that built on the old value, as `+=` does: the change before it by someone else.
    pub earlier: Option<Arc<Event>>,
    /// The next change after the failure, if someone else made it: a write that came too late.
    pub later: Option<Arc<Event>>,
}

impl Trace {
    /// The events that a trace keeps.
    pub const MOST_EVENTS: usize = 1_000_000;
    /// The failures that a trace explains.
    pub const MOST_FAILURES: usize = 100_000;

    /// Runs `scenario` once.
    pub fn record(scenario: impl Into<Arc<Scenario>>, seed: Seed) -> Result<Self, RunError> {
        let program = Program::plain(scenario);
        Self::record_on(&mut Simulator::new(&program), None, seed)
    }

    /// Runs `tests`, or else the scenario's own order, on the simulator of a plain program.
    pub(crate) fn record_on(
        simulator: &mut Simulator,
        tests: Option<&[TestId]>,
        seed: Seed,
    ) -> Result<Self, RunError> {
        let mut recorder = Recorder::new(&simulator.program.scenario);
        let took = simulator.run_with(tests, seed, &mut Sampled, &mut recorder)?;
        let Recorder { results, events, omitted, failures, is_full, .. } = recorder;
        let scenario = simulator.program.scenario.clone();
        if is_full {
            return Err(RunError::new(*Fault::Memory(Kept::History).at(None), seed, &scenario));
        }
        Ok(Self {
            scenario,
            seed,
            clock: simulator.state.clock,
            took,
            results,
            events,
            omitted,
            failures,
        })
    }

    /// What each job and task was doing when, in order of beginning.
    pub fn activities(&self) -> Vec<Activity> {
        activity::from_events(&self.events)
    }
}
