//! From text to a checked [`Scenario`].
//!
//! A [`Document`] is a file's TOML with the place of every key. Variants and `--set` merge into it,
//! and [`Document::check`] then resolves names and types.
//!
//! ```
//! use flakesim::scenario::Document;
//!
//! let mut document = Document::parse("dice.toml", "tests.die = 'expect uniform(1, 6) != 6'")?;
//! document.set("runner.retries=2")?;
//! assert_eq!(document.check()?.runner.retries, 2);
//! # Ok::<(), flakesim::scenario::Error>(())
//! ```

pub mod analysis;
mod claim;
mod distribution;
mod document;
mod duration;
pub mod edit;
mod error;
mod hooks;
mod input;
mod keys;
mod lessons;
pub mod limits;
mod load;
mod overrides;
mod runner;
mod schema;
mod script;
mod select;
mod source;
mod steps;
mod suggest;
mod suite;
#[cfg(test)]
mod tests;
mod value;
mod vocabulary;
mod words;

pub use claim::*;
pub use document::Document;
pub(crate) use document::{KeyPath, TextEdit};
pub(crate) use duration::round_duration;
pub use duration::{format_duration, parse_duration};
pub(crate) use error::shorten;
pub use error::{Error, Mark};
pub use hooks::Hook;
pub(crate) use hooks::Hooks;
pub use input::{Input, Loaded};
pub use lessons::{LESSONS, Lesson, Theme};
pub(crate) use load::separators;
pub use overrides::Overrides;
pub use runner::*;
pub use schema::schema;
pub(crate) use script::tokens;
pub use source::*;
pub(crate) use steps::*;
pub use steps::{Builtin, Distribution, STEPS};
pub(crate) use suggest::did_you_mean;
pub use suite::*;
pub(crate) use value::*;
pub use value::{ArithmeticError, Nanos, SECOND, Type, Word, to_number};
pub use vocabulary::Vocabulary;
pub(crate) use words::{count, grouped, plural};
