//! From many runs to rates, and every statistical test on them.

mod difference;
mod exact;
mod progress;
mod rate;
mod rates;
mod sample;
mod streak;
mod tally;

pub(crate) use difference::{Pairs, compare, is_consistent};
pub(crate) use exact::longest::{Slowness, greatest, longest};
pub use exact::{Method, OutOfReach};
pub use progress::Progress;
pub use rate::Rate;
pub(crate) use rate::Z;
pub use rates::{Basis, Executions, Rare, Rates, SuiteRates, TestRates};
pub use sample::Sampling;
pub(crate) use streak::{CONFIDENCE, chance_to_see};
pub use streak::{Streak, runs_to_see};
