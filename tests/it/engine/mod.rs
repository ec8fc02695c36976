//! The simulator: its rules one by one, its invariants on arbitrary scenarios, and real inputs.

pub mod arbitrary;
mod commands;
mod coverage;
mod limits;
mod properties;
mod reference;
mod rules;
mod short_cuts;
