//! Why exact rates are out of reach, and the limit on the work of reaching them.

use crate::{
    scenario::{Scenario, Span},
    sim::{Fault, RunError},
};

/// The result of a method, if it gets there.
pub(super) type Result<T> = std::result::Result<T, Obstacle>;

/// What stops one method, and the step to blame if one is.
#[derive(Clone, Debug)]
pub(super) struct Obstacle {
    reason: Reason,
    span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Reason {
    #[error(transparent)]
    Fault(Fault),
    #[error("there are too many orders to run each one")]
    Orders,
    #[error("there are too many combinations of orders, draws and ties to run each one")]
    Paths,
    #[error("a run can make over a thousand draws in a row")]
    Depth,
    #[error("the tests can leave too many states")]
    States,
    #[error("tests can overlap")]
    Overlap,
    #[error("a test spawns a task")]
    Task,
    #[error("a test reads the clock")]
    Clock,
    #[error("a test has fake timers")]
    FakeTimers,
    #[error("a time limit may be reached")]
    TimeLimit,
    #[error("`fail_fast` makes each test depend on all the others")]
    FailFast,
    #[error("parallel tests are held back")]
    Held,
    #[error("a fresh process takes over after each failure")]
    FreshProcess,
    #[error("the teardown of a group can fail, or depends on more than resources")]
    Teardown,
    #[error("a crash would run the set-up of a process or a group again")]
    Restart,
    #[error("this order scatters the tests of a group whose hooks or process matter")]
    Scattered,
    #[error("a resource whose start value is drawn has keys or is reset")]
    DrawnStart,
}

impl Reason {
    pub fn at(self, span: impl Into<Option<Span>>) -> Obstacle {
        Obstacle { reason: self, span: span.into() }
    }
}

impl From<Reason> for Obstacle {
    fn from(reason: Reason) -> Self {
        reason.at(None)
    }
}

impl From<RunError> for Obstacle {
    fn from(error: RunError) -> Self {
        Reason::Fault(error.fault).at(error.span)
    }
}

/// The work that a method has done, in units of roughly 25 ns. It is counted and not timed, so that
/// what is in reach is the same on every machine.
pub(super) struct Effort {
    pub spent: u64,
    pub limit: u64,
}

impl Effort {
    /// Counts `work`, and gives up for `reason` once past the limit.
    pub fn spend(&mut self, work: usize, reason: Reason) -> Result<()> {
        self.spent += work as u64;
        if self.spent > self.limit { Err(reason.into()) } else { Ok(()) }
    }

    pub fn share_spent(&self) -> f64 {
        self.spent as f64 / self.limit as f64
    }
}

/// The scenario has no exact rates that can be computed. It displays with the reason and its place.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct OutOfReach(String);

impl OutOfReach {
    /// `walk` is what stopped the walk, if that was tried before.
    pub(super) fn new(scenario: &Scenario, obstacle: Obstacle, walk: Option<Obstacle>) -> Self {
        let headline = format!("exact rates are out of reach: {}", obstacle.reason);
        let mut text = match obstacle.span {
            Some(span) => scenario.sources.error(span, headline).to_string(),
            None => headline,
        };
        if let Some(Obstacle { reason, span }) = walk.filter(|walk| walk.reason != obstacle.reason)
        {
            let place = span.map(|span| format!(" ({})", scenario.sources.locate(span)));
            text = format!(
                "{}\nnote: the method for serial suites does not apply, because {reason}{}",
                text.trim_end(),
                place.unwrap_or_default().escape_debug()
            );
        }
        Self(text)
    }
}
