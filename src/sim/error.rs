//! Why a run could not finish. A failing test is an outcome, never an error.

use super::{Kept, Seed};
use crate::scenario::{self, ArithmeticError, Scenario, Span, limits};
use std::fmt;

/// What went wrong in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// A calculation had no result.
    #[error(transparent)]
    Arithmetic(#[from] ArithmeticError),
    /// A step or a draw was given a value that makes no sense.
    #[error("{0}")]
    Invalid(&'static str),
    /// An attempt at a test took too many steps.
    #[error("one attempt passed the limit of {} steps", limits::ATTEMPT_STEPS)]
    AttemptSteps,
    /// The run took too many steps.
    #[error("the run passed the limit of {} steps", limits::RUN_STEPS)]
    RunSteps,
    /// Too many tasks were alive.
    #[error("the run passed the limit of {} live tasks", limits::ITEMS)]
    Tasks,
    /// Too many keys were in use.
    #[error("the run passed the limit of {} keyed cells", limits::ITEMS)]
    KeyedCells,
    /// A queue held too many items.
    #[error("a queue passed the limit of {} items", limits::ITEMS)]
    QueueItems,
    /// The run needed too much memory.
    #[error("the run passed the limit of {} MiB for {}", limits::RUN_BYTES >> 20, .0)]
    Memory(Kept),
    /// The simulated clock went too far.
    #[error("the run passed the limit of 100 years of simulated time")]
    Time,
    /// Choices were being enumerated, and a draw had infinitely many values.
    #[error("this draw is continuous")]
    Continuous,
}

/// A fault on its way out of the engine; boxed, to keep results in a register.
pub(super) type Result<T> = std::result::Result<T, Box<Halt>>;

#[derive(Debug)]
pub(super) struct Halt {
    pub fault: Fault,
    pub span: Option<Span>,
}

impl Halt {
    /// Blames `span`, unless something more specific is already to blame.
    #[cold]
    pub fn at(mut self: Box<Self>, span: Option<Span>) -> Box<Self> {
        self.span = self.span.or(span);
        self
    }
}

impl Fault {
    #[cold]
    pub(super) fn at(self, span: Option<Span>) -> Box<Halt> {
        Box::new(Halt { fault: self, span })
    }
}

impl From<Fault> for Box<Halt> {
    fn from(fault: Fault) -> Self {
        fault.at(None)
    }
}

impl From<ArithmeticError> for Box<Halt> {
    fn from(error: ArithmeticError) -> Self {
        Fault::from(error).into()
    }
}

/// A run that stopped on a fault in the scenario. It displays with the step and the seed.
#[derive(Clone, Debug)]
pub struct RunError {
    /// What went wrong.
    pub fault: Fault,
    /// The step or setting at fault, if one is.
    pub span: Option<Span>,
    /// The seed of the run.
    pub seed: Seed,
    message: Box<scenario::Error>,
}

impl RunError {
    pub(super) fn new(Halt { fault, span }: Halt, seed: Seed, scenario: &Scenario) -> Self {
        let text = format!("{fault}, with seed {seed}");
        let message = match span {
            Some(span) => scenario.sources.error(span, text),
            None => scenario::Error::new(text),
        };
        Self { fault, span, seed, message: Box::new(message) }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl std::error::Error for RunError {}

impl From<RunError> for scenario::Error {
    fn from(error: RunError) -> Self {
        *error.message
    }
}
