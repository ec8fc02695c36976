//! The edits that take back a fix's changes to marks and pauses.

use crate::scenario::{
    Action, Expr, Hook, Member, Owner, Scenario,
    edit::{Context, Edit, Steps},
};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Gives tests and groups the `parallel` key that they have in `original`.
pub fn original_marks(fix: &Scenario, original: &Scenario) -> Vec<Edit> {
    let members = |scenario: &Scenario| {
        scenario.test_ids().map(Member::Test).chain(scenario.group_ids().map(Member::Group))
    };
    let before: FxHashMap<_, _> =
        members(original).map(|it| (original.name_of(it), original.mark_of(it))).collect();
    let edits = members(fix).filter_map(|member| {
        let was = *before.get(fix.name_of(member))?;
        (was != fix.mark_of(member)).then_some(Edit::Mark(member, was))
    });
    edits.collect()
}

/// Every body and hook, with a name that is the same in another version of the scenario.
fn owners(scenario: &Scenario) -> impl Iterator<Item = (String, Owner)> {
    let hooks =
        scenario.group_ids().flat_map(|group| Hook::ALL.map(|hook| Owner::Hook(group, hook)));
    scenario.test_ids().map(Owner::Test).chain(hooks).map(|owner| (owner.name(scenario), owner))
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

/// Removes each pause that `original` lacks or has shorter, if there is any.
pub fn without_new_pauses(fix: &Scenario, original: &Scenario) -> Option<Edit> {
    let before: FxHashMap<_, _> = owners(original).collect();
    let mut new = BTreeSet::new();
    for (name, owner) in owners(fix) {
        let mut unmatched = Vec::new();
        if let Some(&owner) = before.get(&name) {
            original.find_steps(owner, |action, context| {
                unmatched.extend(pause(action, context).cloned());
                false
            });
        }
        new.extend(fix.find_steps(owner, |action, context| {
            let Some(length) = pause(action, context) else {
                return false;
            };
            let no_shorter =
                |old: &Expr| length.constant().is_some() && old.constant() >= length.constant();
            let same = unmatched.iter().position(|old| old == length);
            let matched = same.or_else(|| unmatched.iter().position(no_shorter));
            matched.map(|index| unmatched.swap_remove(index)).is_none()
        }));
    }
    (!new.is_empty()).then_some(Edit::Remove(Steps::Listed(new)))
}
