//! A deterministic simulation lab for flaky tests.
//!
//! Parse a [`Scenario`](scenario::Scenario), compile it to a [`Program`](program::Program), and ask
//! about it:
//!
//! ```
//! use flakesim::{estimate::Sampling, program::Program, scenario::Scenario, sim::Trace};
//!
//! let scenario: Scenario = r#"
//!     runner.order = "shuffle"
//!     resources.dirty = false
//!     tests = { victim = "expect not dirty", polluter = "write dirty = true" }
//! "#.parse()?;
//! let program = Program::compile(scenario);
//!
//! let victim = &Sampling::default().estimate(&program)?.tests[0];
//! assert!((victim.rate().unwrap().value() - 0.5).abs() < 0.03);
//!
//! let trace = Trace::record(program.scenario().clone(), victim.first_seed.unwrap())?;
//! assert_eq!(trace.failures.len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | see |
//! | --- | --- |
//! | print rates, a graph or a diagnosis, or draw them, as the command line does | [`lab`], [`render`] |
//! | load a scenario, with variants and overrides | [`scenario`], [`runners`] |
//! | run it once, in any order | [`sim`] |
//! | get rates, sampled or exact | [`estimate`] |
//! | write and score an algorithm | [`detect`], [`arena`] |
//! | work with real suites | `real` |
//!
//! | Cargo feature | adds |
//! | --- | --- |
//! | `real` | real suites, and algorithms in other programs |
//! | `png` | figures as PNG |
//! | `cli` | the command line, and both of the above |
//!
//! All are on by default. Without them the library does no I/O, and builds for WebAssembly.

// Some helpers serve only the optional features; the default build still finds dead code.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

pub mod arena;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod detect;
pub mod estimate;
pub mod experiment;
pub mod lab;
#[cfg(feature = "real")]
mod os;
pub mod program;
#[cfg(feature = "real")]
pub mod real;
pub mod render;
pub mod runners;
pub mod scenario;
pub mod sim;
