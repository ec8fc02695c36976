//! What steps can do, from their text alone.
//!
//! `behaviour.rs` describes each kind of step and of expression, once. The summaries here, and the
//! optimiser's, the exact methods' and the exporters', are all derived from that description.

#![deny(clippy::wildcard_enum_match_arm)]

mod behaviour;
mod flow;
mod footprint;
mod sharing;

pub(crate) use behaviour::{Behaviour, Dependency, Pause, Runs, Store, resource_read_by};
pub(crate) use flow::Flow;
pub use footprint::Footprint;
pub(crate) use footprint::{Footprints, Locals};

pub(crate) use sharing::{Access, Guard, Sharing};

use super::{Builtin, Expr, ExprKind, Span, Step, Word, walk};

/// The place of the first of `steps`, at any depth, that `wanted` accepts.
pub(crate) fn find(steps: &[Step], wanted: impl Fn(&Behaviour) -> bool) -> Option<Span> {
    let mut found = None;
    walk(steps, &mut |step| {
        if found.is_none() && wanted(&step.action.behaviour()) {
            found = Some(step.span);
        }
    });
    found
}

/// Whether `wanted` accepts any of `steps`, at any depth.
pub(crate) fn any(steps: &[Step], wanted: impl Fn(&Behaviour) -> bool) -> bool {
    find(steps, wanted).is_some()
}

/// The value of `key` in this `copy` of a test, if it is known before any run.
fn known_key(key: Option<&Expr>, copy: u32) -> Option<Word> {
    let key = key?;
    if key.kind == ExprKind::Builtin(Builtin::Copy) { Some(copy.into()) } else { key.constant() }
}

/// `items` in order, once each.
pub(crate) fn sorted_set<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items.dedup();
    items
}
