//! Files and child processes. No other folder but `real/` and `cli/` touches the operating system.

pub mod child;
pub mod files;
pub(crate) mod orphans;
pub mod update;
