//! Changes to a checked scenario that no override can express.

pub use crate::scenario::edit::{Context, retain};
use crate::scenario::{Action, Distribution, Expr, ExprKind, Scenario, Script, Type};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Every body and hook, with its owner's name and its position among that owner's scripts.
fn scripts(scenario: &mut Scenario) -> impl Iterator<Item = ((&str, usize), &mut Script)> {
    let bodies =
        scenario.tests.iter_mut().map(|test| ((&*test.name, 0), Arc::make_mut(&mut test.script)));
    let hooks = scenario.groups.iter_mut().flat_map(|group| {
        // The root and the unnamed unit have the same name.
        let (name, first) = (&*group.name, if group.parent.is_none() { 5 } else { 1 });
        (first..).zip(group.hooks.scripts_mut()).map(move |(index, hook)| ((name, index), hook))
    });
    bodies.chain(hooks)
}

/// Gives tests and groups the `parallel` key that they have in `original`; true if any changes.
pub fn restore_marks(fix: &mut Scenario, original: &Scenario) -> bool {
    let tests = original.tests.iter().map(|test| (&*test.name, test.parallel));
    let groups = original.groups.iter().map(|group| (&*group.name, group.parallel));
    let marks: FxHashMap<_, _> = tests.chain(groups).collect();
    let tests = fix.tests.iter_mut().map(|test| (&*test.name, &mut test.parallel));
    let groups = fix.groups.iter_mut().map(|group| (&*group.name, &mut group.parallel));
    let mut changed = false;
    for (name, mark) in tests.chain(groups) {
        if let Some(&was) = marks.get(name) {
            changed |= std::mem::replace(mark, was) != was;
        }
    }
    changed
}

/// The length of a step that only holds its test up.
fn pause(action: &Action, context: Context) -> Option<&Expr> {
    match action {
        Action::Sleep(length) | Action::Work(length) if !context.in_task && !context.in_poll => {
            Some(length)
        }
        _ => None,
    }
}

/// Removes each pause that `original` lacks or has shorter; true if there is any.
pub fn remove_new_pauses(fix: &mut Scenario, original: &Scenario) -> bool {
    let mut original = original.clone();
    let mut before: FxHashMap<_, Vec<Expr>> = FxHashMap::default();
    for (owner, script) in scripts(&mut original) {
        retain(script, |action, context| {
            before.entry(owner).or_default().extend(pause(action, context).cloned());
            true
        });
    }
    let mut changed = false;
    for ((name, index), script) in scripts(fix) {
        let mut unmatched = before.get(&(name, index)).cloned().unwrap_or_default();
        retain(script, |action, context| {
            let Some(length) = pause(action, context) else {
                return true;
            };
            let no_shorter =
                |old: &Expr| length.constant().is_some() && old.constant() >= length.constant();
            let same = unmatched.iter().position(|old| old == length);
            let matched = same.or_else(|| unmatched.iter().position(no_shorter));
            changed |= matched.is_none();
            matched.map(|index| unmatched.swap_remove(index)).is_some()
        });
    }
    changed
}

/// Stretches each `work`, and each `sleep` of a task, by a factor of its own. One factor for all
/// would keep them in step, and tasks often model their job as a sleep.
pub fn load_unevenly(scenario: &mut Scenario) {
    let factors = [1, 1, 3, 10].map(|factor| Expr::known(Type::Integer, factor));
    let factor =
        Expr { kind: ExprKind::Draw(Distribution::Pick, factors.into()), ty: Type::Integer };
    for (_, script) in scripts(scenario) {
        retain(script, |action, context| {
            if let (Action::Work(length), _) | (Action::Sleep(length), true) =
                (action, context.in_task)
            {
                length.multiply(factor.clone());
            }
            true
        });
    }
}
