//! Running a few tests under changed conditions, and comparing how they end.
//!
//! A [`Setup`] is a scenario's settings with some [`Change`]s. A `Harness` compiles each setup once,
//! and hands out its `Prober`, which runs any list of tests at any seed and charges that to a
//! `Budget`. A `Contrast` compares such runs seed by seed. A [`Plan`] is one run, in a form that
//! `replay` can repeat.
//!
//! Four things keep large suites cheap. One test stands for its class (`TestClasses`), only the tests
//! that can bear on a question are run (`WriterIndex`, `Component`) or compiled (`Excerpt`), and
//! `Harness::in_parallel` shares a budget among all cores.

mod budget;
mod classes;
mod contrast;
mod durations;
#[cfg(test)]
mod edit_tests;
mod excerpt;
mod harness;
mod influence;
mod outcomes;
mod plan;
mod prober;
mod setup;

pub(crate) use budget::{Budget, Seeds};
pub(crate) use classes::{Channel, EquivalentTests, IdenticalTests, Ordered, TestClasses};
pub use contrast::Basis;
pub(crate) use contrast::{Arm, Contrast, FALSE_ALARM, Proof, Verdict};
pub use durations::Width;
pub(crate) use excerpt::Excerpt;
pub(crate) use harness::Harness;
pub(crate) use influence::{Component, WriterIndex};
pub(crate) use outcomes::{Ending, Outcomes};
pub use plan::Plan;
pub use prober::ProbeError;
pub(crate) use prober::{Prober, Result};
pub use setup::{Change, Setup};
