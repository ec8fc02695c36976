//! Real suites: writing them, reading their logs, and running them.

pub mod export;
pub mod hunt;
pub mod import;
pub mod scan;
