//! The groups that the runner has to open and close.

use super::{Pc, Sharing, lower::Lowering, name_key, sharing};
use crate::scenario::{GroupId, Scenario};

/// An index into the program's tracked groups.
pub(crate) type TrackedId = u32;

/// A group with a `before_all` or `after_all` hook, or that is held back or holds members back.
/// Other groups cost nothing at run time.
#[derive(Debug)]
pub(crate) struct TrackedGroup {
    pub group: GroupId,
    pub parent: Option<TrackedId>,
    /// Its hooks, if it has any.
    pub entry: Option<Pc>,
    pub key: u64,
    pub sharing: Sharing,
    /// Whether it stays open over all passes of `count`, as the process's own hooks do.
    pub lasting: bool,
}

/// The tracked groups, parents first, and the innermost one at or around each group.
pub(super) fn find(
    scenario: &Scenario,
    lowering: &mut Lowering,
) -> (Vec<TrackedGroup>, Vec<Option<TrackedId>>) {
    let mut tracked_groups = Vec::new();
    let mut tracked_of: Vec<Option<TrackedId>> = Vec::with_capacity(scenario.groups.len());
    let is_held = |parallel| sharing(scenario, parallel, None) == Sharing::Held;
    for (id, group) in scenario.group_ids().zip(&scenario.groups) {
        let mut innermost = group.parent.and_then(|parent| tracked_of[parent.index()]);
        let mut add = |entry, lasting| {
            let sharing = sharing(scenario, group.parallel, group.parent);
            let parent = innermost.replace(tracked_groups.len() as TrackedId);
            let key = !name_key(&group.name);
            tracked_groups.push(TrackedGroup { group: id, parent, entry, key, sharing, lasting });
        };
        let mut entry = lowering.group(id);
        if id == GroupId::ROOT && entry.is_some() {
            add(entry.take(), true);
        }
        let holds_back = group.members.iter().any(|&member| is_held(scenario.mark_of(member)));
        if entry.is_some() || holds_back || is_held(group.parallel) {
            add(entry, false);
        }
        tracked_of.push(innermost);
    }
    (tracked_groups, tracked_of)
}
