//! Python modules for pytest and pytest-randomly.

mod closures;
mod expression;
mod layout;
mod module;
mod steps;
mod waiting;

pub(super) use layout::{padded_plan, plan};
pub(super) use module::files;
