//! From a [`Program`](crate::program::Program) and a seed to one run.
//!
//! The *runner* decides which test starts when and where, the *interpreter* runs a task's steps,
//! and the *kernel* wakes tasks that have blocked. Sampling, exact rates, probes and replays all
//! use these three, and differ only in their choices and their [`Observer`].

mod choices;
mod draw;
mod error;
mod event;
mod interpreter;
mod kept;
mod kernel;
mod memory;
mod observer;
mod order;
mod pool;
mod run;
mod runner;
mod simulator;
mod small_queue;
mod snapshot;
mod state;
mod steering;
mod trace;

pub use crate::runners::seed::{ParseSeedError, Seed};
pub(crate) use choices::{Choices, Sampled, Stream};
pub(crate) use draw::{GREATEST_SCORE, at_score, greatest_draw, normal};
pub use error::{Fault, RunError};
pub use event::*;
pub use kept::Kept;
pub use observer::{Execution, Observer, Results};
use run::Run;
pub use simulator::Simulator;
pub(crate) use snapshot::Snapshot;
pub(crate) use steering::{Steered, Steering};
pub use trace::{Activity, Doing, Evidence, Failure, Trace};
