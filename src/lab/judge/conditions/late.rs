//! The writes that a task made after a delay, and now makes before it. No speed holds those back.

use super::MOST_TRIALS;
use crate::{
    lab::judge::{
        hearing::Hearing,
        versions::{Side, is_alike},
    },
    scenario::{
        analysis::Runs,
        edit::{Site, StepId},
        walk,
    },
};
use std::sync::Arc;

impl Hearing<'_> {
    /// The text and the id of each such write.
    pub(super) fn hastened_writes(&self) -> Vec<(Arc<str>, StepId)> {
        let mut found = Vec::new();
        for &(old, new) in self.changed.iter().take(MOST_TRIALS) {
            let (old, new) = (Side::new(&self.original, old), Side::new(&self.fix, new));
            for (index, write) in new.sites.iter().enumerate() {
                let writes = write.step.action.behaviour().writes.is_some();
                if write.context.in_task && writes && has_lost_gap(&old, &new, index) {
                    found.push((write.step.text.clone(), write.id));
                }
            }
        }
        found
    }
}

/// Whether the original had a delay right before the write at `index` of `new`, and that write now
/// follows no pause, or follows one with a step between them that used to come before the delay.
/// A new guard between them, such as a look at a request's token, is no such step.
fn has_lost_gap(old: &Side, new: &Side, index: usize) -> bool {
    let was_delayed =
        |pair: &[Site]| pair[0].delay().is_some() && is_alike(&pair[1], &new.sites[index]);
    let Some(delay) = old.sites.windows(2).position(was_delayed) else { return false };
    let (before, now) = (lead_up(old, delay), lead_up(new, index));
    let pauses = |site: &Site| {
        let step = site.step.action.behaviour();
        step.pause.is_some() && step.locks().is_none()
    };
    let Some(pause) = now.iter().rposition(pauses) else { return true };
    let sets = |site: &Site| site.step.action.behaviour().sets.is_some();
    now[pause + 1..].iter().any(|site| {
        if sets(site) {
            return before.iter().any(|it| sets(it) && old.target(it) == new.target(site));
        }
        // A condition that is looked at again after the delay has not moved.
        let has = |sites: &[Site]| sites.iter().any(|it| is_alike(it, site));
        has(&before) && !has(&now[..pause])
    })
}

/// The steps that the task of the step at `index` is sure to have begun before it.
fn lead_up<'a>(side: &Side<'a>, index: usize) -> Vec<Site<'a>> {
    let (mut found, mut at) = (Vec::new(), index - side.sites[index].id.index as usize);
    while at < index {
        let (site, mut end) = (side.sites[at], at);
        walk(std::slice::from_ref(site.step), &mut |_| end += 1);
        let (step, encloses) = (site.step.action.behaviour(), end > index);
        found.push(site);
        if encloses && step.spawns() {
            found.clear();
        }
        at = if encloses || step.runs == Runs::default() { at + 1 } else { end };
    }
    found
}
