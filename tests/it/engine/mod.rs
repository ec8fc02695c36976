//! The simulator: its rules one by one, its invariants on arbitrary scenarios, and real inputs.

pub mod arbitrary;
mod code;
mod commands;
mod coverage;
mod fake_timers;
mod limits;
mod messages;
mod properties;
mod reference;
mod rules;
mod short_cuts;
