//! Running a few tests under changed conditions, and comparing how they end.

mod contrast;
mod invocation;
mod plan;
mod prober;

pub use contrast::Basis;
pub(crate) use contrast::{Arm, Contrast, LEVEL, Proof, Verdict};
pub use plan::{Plan, Setup};
pub use prober::ProbeError;
pub(crate) use prober::{Bench, Lab, Meter, Result, is_drawn};
