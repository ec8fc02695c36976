//! Running a few tests under changed conditions, and comparing how they end.
//!
//! A [`Setup`] is a scenario's settings with some [`Change`]s. A `Harness` compiles each setup once,
//! and hands out its `Prober`, which runs any list of tests at any seed and charges that to a
//! `Budget`. A `Contrast` compares such runs seed by seed. A [`Plan`] is one run, in a form that
//! `replay` can repeat.

mod budget;
mod contrast;
mod harness;
mod outcomes;
mod plan;
mod prober;
mod setup;

pub(crate) use budget::{Budget, Seeds};
pub use contrast::Basis;
pub(crate) use contrast::{Arm, Contrast, FALSE_ALARM, Proof, Verdict};
pub(crate) use harness::Harness;
pub(crate) use outcomes::{Ending, Outcomes};
pub use plan::Plan;
pub use prober::ProbeError;
pub(crate) use prober::{Prober, Result};
pub use setup::{Change, Setup};
