//! Where a language with block scope declares a script's locals.

use crate::scenario::{Step, analysis::Locals};
use std::{collections::BTreeMap, slice};

/// For each of `steps`, the locals to declare by then: those for which this is the innermost block
/// that holds all their uses.
pub(super) fn due_before_each(
    steps: &[Step],
    is_declared: impl Fn(usize) -> bool,
) -> Vec<Vec<usize>> {
    // For each local, the first step that names it and whether it belongs to this block.
    let mut first = BTreeMap::new();
    for (index, step) in steps.iter().enumerate() {
        let inside = step.action.blocks().map(|block| Locals::of(block).all());
        for local in Locals::of(slice::from_ref(step)).all() {
            let here = sets(step, local) || inside.iter().all(|it| it.contains(&local));
            first.entry(local).and_modify(|(_, here)| *here = true).or_insert((index, here));
        }
    }
    let mut due = vec![Vec::new(); steps.len()];
    for (local, (index, here)) in first {
        if here && !is_declared(local) {
            due[index].push(local);
        }
    }
    due
}

pub(super) fn sets(step: &Step, local: usize) -> bool {
    step.action.behaviour().sets.is_some_and(|set| set.0 as usize == local)
}
