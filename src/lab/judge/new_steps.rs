//! Steps that a fix has added to a test, and that can hide its flake.

use super::{
    versions::{Version, is_alike},
    work::own_call,
};
use crate::{
    experiment::Change,
    scenario::{
        Action, Owner, ResourceId, Scenario, Scope, TestId,
        analysis::{Pause, Runs},
        edit::{Edit, Fault, Site, StepId},
        walk,
    },
};
use rustc_hash::FxHashMap;

/// Takes back each wait, join, cancel, write or lock that a test or a hook has gained.
pub(super) fn all(original: &Scenario, fix: &Scenario) -> Vec<Change> {
    let before: FxHashMap<_, _> = original.owners().map(|it| (it.name(original), it)).collect();
    let acts = |site: &Site| {
        let step = site.step.action.behaviour();
        let acts =
            step.pause.is_some() && !step.is_delay() || step.cancels || step.writes.is_some();
        acts && !site.context.in_code && site.takes(&Fault::Drop) && !step.contains(|_| true)
    };
    let locks = |site: &Site| !site.context.in_code && site.takes(&Fault::Unlock);
    let (mut dropped, mut unlocked) = (Vec::new(), Vec::new());
    for owner in fix.owners() {
        let old = before.get(&owner.name(fix)).map_or(Vec::new(), |&it| original.sites(it));
        let new = fix.sites(owner);
        dropped.extend(gained(&old, &new, acts).iter().map(|site| site.id));
        unlocked.extend(gained(&old, &new, locks).iter().map(|site| site.id));
    }
    [plant(dropped, Fault::Drop), plant(unlocked, Fault::Unlock)].concat()
}

/// Drops each new wait or poll that only another test can end.
pub(super) fn waits_for_tests(original: &Version, fix: &Version) -> Vec<Change> {
    let mut dropped = Vec::new();
    for &test in &fix.running {
        let is_shared = |site: &Site| {
            let awaited = awaited(site);
            !awaited.is_empty() && awaited.iter().all(|&id| fix.scenario[id].scope != Scope::Test)
        };
        let new = fix.scenario.sites_of(test);
        if !new.iter().any(is_shared) {
            continue;
        }
        let old = original.test(fix, test).map(|old| original.scenario.sites_of(old));
        let own = fix.footprint(test).writes;
        for site in gained(&old.unwrap_or_default(), &new, is_shared) {
            if !awaited(&site).iter().any(|id| own.contains(id)) {
                dropped.push(site.id);
            }
        }
    }
    plant(dropped, Fault::Drop)
}

/// What `site` waits for, if it is a wait or a polling loop of a test.
pub(super) fn awaited(site: &Site) -> Vec<ResourceId> {
    let (step, mut found) = (site.step.action.behaviour(), Vec::new());
    let polls = matches!(step.runs, Runs::InLoop(_))
        && step.contains(|it| it.is_delay())
        && !step.contains(|it| it.writes.is_some() || it.calls || it.spawns());
    if (step.waits() || polls) && !site.context.in_code && site.takes(&Fault::Drop) {
        walk(std::slice::from_ref(site.step), &mut |step| {
            let step = step.action.behaviour();
            found.extend(step.expressions().flat_map(|expr| expr.resources()));
            found.extend(step.observes.map(|place| place.resource));
        });
    }
    found
}

/// Drops each call that one of `tests` now repeats before a check, with no wait since the last one.
pub(super) fn second_calls(
    original: &Version,
    fix: &Version,
    tests: impl Iterator<Item = TestId>,
) -> Vec<Change> {
    let mut dropped = Vec::new();
    for test in tests {
        let Some(old) = original.test(fix, test) else { continue };
        let (old, new) =
            (original.scenario.sites(Owner::Test(old)), fix.scenario.sites(Owner::Test(test)));
        let is_call = |site: &&Site| own_call(site).is_some() && !site.context.in_teardown;
        let waits = |site: &Site| {
            let step = site.step.action.behaviour();
            !site.context.in_code
                && (step.waits() || step.pause == Some(Pause::Join) || site.context.in_poll)
        };
        let checks = |site: &Site| {
            !site.context.in_code
                && (matches!(site.step.action, Action::Expect { .. }) || waits(site))
        };
        for site in new.iter().filter(is_call) {
            let (earlier, later) = new.split_at(site.id.index as usize);
            // Without its call, a loop on what that writes would never end, so the loop goes.
            let outer =
                new[..=earlier.len()].iter().rfind(|it| !it.context.in_while).unwrap_or(site);
            let (earlier, in_loop) = earlier.split_at(outer.id.index as usize);
            let alike = |sites: &[Site]| sites.iter().filter(|it| is_alike(it, site)).count();
            let mut between = earlier.iter().rev().take_while(|it| !is_alike(it, site));
            let is_repeat = (1..=alike(earlier)).contains(&alike(&old)) && !between.any(waits);
            let pauses =
                |it: &Site| !it.context.in_code && it.step.action.behaviour().pause.is_some();
            let rest_of_loop = later.iter().take_while(|it| it.context.in_while);
            let polls = in_loop.iter().chain(rest_of_loop).any(pauses);
            if is_repeat && !polls && later.iter().any(checks) {
                dropped.push(outer.id);
            }
        }
    }
    plant(dropped, Fault::Drop)
}

/// The `wanted` steps of `new` that `old` lacks.
fn gained<'a>(old: &[Site], new: &[Site<'a>], wanted: impl Fn(&Site) -> bool) -> Vec<Site<'a>> {
    let (mut old, mut found) = (Vec::from_iter(old.iter().filter(|it| wanted(it))), Vec::new());
    // Of two steps alike, it is the earlier that can hide a flake.
    for site in new.iter().rev().filter(|it| wanted(it)) {
        match old.iter().position(|old| is_alike(old, site)) {
            Some(index) => _ = old.remove(index),
            None => found.push(*site),
        }
    }
    found
}

fn plant(steps: Vec<StepId>, fault: Fault) -> Vec<Change> {
    if steps.is_empty() {
        return Vec::new();
    }
    vec![Edit::Plant(steps.into_iter().collect(), fault).into()]
}
