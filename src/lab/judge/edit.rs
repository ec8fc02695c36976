//! The edits that take back a fix's changes to marks and pauses.

use crate::scenario::{
    Expr, Member, Scenario,
    edit::{Edit, Fault, Site, Steps},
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

/// The length of a step that only holds its test up.
fn pause<'a>(site: &Site<'a>) -> Option<&'a Expr> {
    site.delay().filter(|_| !site.context.in_task && !site.context.in_poll)
}

/// Removes each pause that `original` lacks or has shorter, if there is any.
pub fn without_new_pauses(fix: &Scenario, original: &Scenario) -> Option<Edit> {
    let before: FxHashMap<_, _> = original.owners().map(|it| (it.name(original), it)).collect();
    let mut new = BTreeSet::new();
    for owner in fix.owners() {
        let old = before.get(&owner.name(fix)).map(|&owner| original.sites(owner));
        let mut unmatched: Vec<_> = old.iter().flatten().filter_map(pause).collect();
        for site in fix.sites(owner) {
            let Some(length) = pause(&site) else { continue };
            let no_shorter =
                |old: &&Expr| length.constant().is_some() && old.constant() >= length.constant();
            let same = unmatched.iter().position(|&old| old == length);
            if let Some(index) = same.or_else(|| unmatched.iter().position(no_shorter)) {
                unmatched.swap_remove(index);
            } else {
                new.insert(site.id);
            }
        }
    }
    (!new.is_empty()).then_some(Edit::Plant(Steps::Listed(new), Fault::Drop))
}
