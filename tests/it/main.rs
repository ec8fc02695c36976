//! Integration tests.

mod arena;
mod diagnose;
mod docs;
mod engine;
mod exact;
mod figures;
#[cfg(unix)]
mod files;
mod fix;
mod graph;
mod judge;
mod large;
mod layers;
mod rare;
mod real;
mod replay;
mod report;
mod runners;
mod serial_suites;
mod support;
mod teaching;
