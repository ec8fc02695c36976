//! The faults to plant in a test of the original, and the same faults in the fix.

use super::{conditions::outcomes, versions::Side};
use crate::scenario::{
    Action, Owner, ResourceId, SECOND, Scenario, Type, Word,
    analysis::{Behaviour, Dependency, Pause, Runs, Store},
    edit::{Edit, Fault, Pace, Site, Steps, Value},
    walk,
};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// The key of a row that no test has written.
const STRAY_KEY: Word = 1_000_003;
/// The most labels that a wrong value is picked from.
const MOST_LABELS: usize = 6;

/// A fault, as it is told to the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bug {
    /// The step with this text has this fault.
    InStep(Arc<str>, Fault),
    /// This resource starts with this wrong value.
    WrongStart(String, Value),
    /// After set-up, something gives a cell a wrong value.
    StrayWrite {
        /// The cell.
        cell: String,
        /// The value.
        value: Value,
        /// Whether the test's body has come to write that cell itself.
        is_overwritten: bool,
    },
    /// A draw in the check with this text gives this value.
    Draw(Arc<str>, Value),
    /// Every step takes a minute longer.
    Slow,
}

/// One bug in both versions.
pub(super) struct Planting<'a> {
    pub bug: Bug,
    /// The original's step, if the bug is in one.
    pub site: Option<Site<'a>>,
    pub in_original: Vec<Edit>,
    /// None if the fix does that job in a way that has no such place.
    pub in_fix: Option<Vec<Edit>>,
}

/// The bugs that `old` might catch. `set_up` has the steps of the tests that must run before it.
pub(super) fn plantings<'a>(old: &Side<'a>, set_up: &[Site<'a>], new: &Side) -> Vec<Planting<'a>> {
    let mut found = Vec::new();
    let checks = checks(old);
    for site in targets(old, &checks, set_up) {
        for fault in faults_for(old.scenario(), &site) {
            let plant = |sites: Vec<Site>| {
                let fitting = sites.iter().filter(|site| site.takes(&fault));
                let ids: Vec<_> = fitting.map(|site| site.id).collect();
                (!ids.is_empty()).then(|| vec![Edit::Plant(Steps::from_iter(ids), fault.clone())])
            };
            let own = [old.counterparts(old, &site), vec![site]].concat();
            let in_fix = plant(new.counterparts(old, &site));
            let bug = Bug::InStep(site.step.text.clone(), fault.clone());
            found.extend(plant(own).map(|in_original| Planting {
                bug,
                site: Some(site),
                in_original,
                in_fix,
            }));
        }
    }
    for check in &checks {
        if set_up.is_empty() {
            found.extend(wrong_inputs(old, check, new));
        }
        found.extend(unlucky_draws(old, check, new));
        if check.bounds_time(old.scenario()) {
            let slow =
                vec![Edit::Stretch(Steps::Delays, Pace::times(1.0).plus(60 * SECOND, 60 * SECOND))];
            found.push(Planting {
                bug: Bug::Slow,
                site: None,
                in_original: slow.clone(),
                in_fix: Some(slow),
            });
        }
    }
    let mut seen = FxHashSet::default();
    found.retain(|it| seen.insert(it.in_original.clone()));
    found
}

/// The steps that decide whether a test passes. A wait usually just synchronises, so it counts only
/// if the test does nothing after it, or has no other check.
pub(super) fn checks<'a>(side: &Side<'a>) -> Vec<Site<'a>> {
    let asserts = |step: &Behaviour| step.crashes || step.checks && !step.waits();
    // To wait for a counter and then take from it is a semaphore.
    let is_taken = |id| {
        let own = side.sites.iter().filter(|site| !site.context.in_task);
        own.filter_map(|site| site.step.action.behaviour().writes)
            .any(|(place, store)| place.resource == id && store == Store::Update)
    };
    let waits = |site: &&Site| {
        let step = site.step.action.behaviour();
        let polls = matches!(step.runs, Runs::InLoop(None) | Runs::OneOfTwo)
            && !step.contains(|it| it.writes.is_some() || it.calls)
            && (site.context.in_poll || step.runs != Runs::OneOfTwo);
        (step.waits() || polls) && !step.expressions().flat_map(|it| it.resources()).any(is_taken)
    };
    let only_waits = |site: &&Site| {
        let step = site.step.action.behaviour();
        site.id.owner.test().is_some()
            && (waits(site) || step.cancels || step.pause == Some(Pause::Join))
    };
    let is_assertion = |site: &&Site| {
        let step = site.step.action.behaviour();
        asserts(&step) || step.runs == Runs::OneOfTwo && step.contains(asserts)
    };
    let last_waits = side.sites.iter().rev().take_while(only_waits).filter(waits);
    let mut found: Vec<_> =
        side.sites.iter().filter(is_assertion).chain(last_waits).copied().collect();
    if found.is_empty() {
        found.extend(side.sites.iter().filter(|site| !site.context.in_code).rfind(waits));
    }
    found
}

/// The steps to plant faults in: those that the values in `checks` come from. If any is in the code
/// under test, they are just those of the code, with what decides its branches and stops its tasks.
fn targets<'a>(side: &Side<'a>, checks: &[Site<'a>], set_up: &[Site<'a>]) -> Vec<Site<'a>> {
    let (mut found, mut needs) = (Vec::<Site>::new(), Vec::new());
    let need = |needs: &mut Vec<_>, site: &Site<'a>| {
        site.step.action.behaviour().each_dependency(|on| needs.push((site.id.owner, on)));
    };
    let code = || side.sites.iter().filter(|site| site.context.in_code);
    let branches = code().filter(|site| site.step.action.behaviour().runs == Runs::OneOfTwo);
    checks.iter().chain(branches).for_each(|site| need(&mut needs, site));
    while let Some((owner, dependency)) = needs.pop() {
        let gives = |site: &&Site| {
            let step = site.step.action.behaviour();
            match dependency {
                Dependency::Resource(id, _) => stores(site) == Some(id),
                Dependency::Local(id) => step.sets == Some(id) && site.id.owner == owner,
                Dependency::Builtin(_) | Dependency::Draw => false,
            }
        };
        for site in side.sites.iter().filter(gives).chain(set_up.iter().rfind(gives)) {
            if found.iter().all(|known| known.id != site.id) {
                found.push(*site);
                need(&mut needs, site);
            }
        }
    }
    // A draw stands for the world, and any value of it is as right as another.
    found.retain(|site| site.step.action.behaviour().writes.is_some() || site.draws().is_empty());
    found.retain(|site| !matches!(site.step.action, Action::Receive { .. }));
    if found.iter().any(|site| site.context.in_code) {
        found.retain(|site| site.context.in_code);
        found.extend(code().filter(|site| site.step.action.behaviour().cancels));
    }
    found.sort_by_key(|site| (!site.context.in_task, site.id));
    found
}

/// The resource that `site` gives a value, other than to restore it.
pub(super) fn stores(site: &Site) -> Option<ResourceId> {
    let (place, store) = site.step.action.behaviour().writes?;
    (store != Store::StartValue && !site.context.in_teardown).then_some(place.resource)
}

fn faults_for(scenario: &Scenario, site: &Site) -> Vec<Fault> {
    let mut faults = vec![Fault::Drop, Fault::Double, Fault::Change, Fault::Lower];
    if site.value().is_some_and(|value| value.ty == Type::Label) {
        faults.extend(labels(scenario).map(Fault::ChangeTo));
    }
    faults
}

fn labels(scenario: &Scenario) -> impl Iterator<Item = Value> {
    scenario.labels.iter().take(MOST_LABELS).map(|label| Value::Label(label.as_str().into()))
}

/// Values near the start value of `resource`, or else other labels.
fn wrong_values(scenario: &Scenario, resource: ResourceId) -> Vec<Value> {
    let initial = &scenario[resource].initial;
    let Some(start) = initial.constant().filter(|_| scenario[resource].queue.is_none()) else {
        return Vec::new();
    };
    let near = |words: &[Word]| words.iter().map(|&word| Value::Word(initial.ty, word)).collect();
    match initial.ty {
        Type::Bool => near(&[1 - start]),
        Type::Integer => near(&[start.saturating_add(1), start.saturating_sub(1)]),
        Type::Duration => near(&[start.saturating_add(SECOND)]),
        Type::Number => {
            near(&[crate::scenario::from_number(crate::scenario::to_number(start) + 1.0)])
        }
        Type::Label => {
            let others =
                labels(scenario).filter(|it| *it != Value::of(scenario, Type::Label, start));
            others.chain([Value::Label("wrong".into())]).collect()
        }
    }
}

/// Wrong values for what `check` reads and its test has not set, and stray rows for what it counts.
fn wrong_inputs(old: &Side, check: &Site, new: &Side) -> Vec<Planting<'static>> {
    let (scenario, mut found) = (old.scenario(), Vec::new());
    if check.id.owner != Owner::Test(old.test) {
        return found;
    }
    let anchor = anchor(old, check);
    let mut inputs = Vec::new();
    check.step.action.behaviour().each_dependency(|dependency| {
        if let Dependency::Resource(resource, key) = dependency {
            inputs.push((resource, scenario[resource].keyed && key.is_none()));
        }
    });
    for (resource, is_counted) in inputs {
        let mut writes = old.sites.iter().filter(|site| stores(site) == Some(resource));
        let is_earlier = |site: &Site| site.id.owner != check.id.owner || site.id < check.id;
        if !is_counted && writes.clone().any(is_earlier) {
            continue;
        }
        let is_stray = is_counted
            || !scenario[resource].keyed && (anchor.is_some() || writes.next().is_none());
        let key = is_counted.then_some(STRAY_KEY);
        let same = new.version.resource(old.version, resource).filter(|&id| {
            let (now, before) = (&new.scenario()[id], &scenario[resource]);
            (now.keyed, now.initial.ty) == (before.keyed, before.initial.ty)
        });
        let is_replaced = same
            .is_none_or(|id| !new.version.footprint(new.test).reads.contains(&id))
            && new.version.has_stand_in(new.test, old.version);
        let is_overwritten = new.sites.iter().any(|site| {
            let written = site.step.action.behaviour().writes.map(|(place, _)| place.resource);
            same.is_some()
                && written == same
                && site.id.owner.test().is_some()
                && !site.context.in_teardown
                && !is_counted
        });
        for value in wrong_values(scenario, resource) {
            let plant = |side: &Side, resource| {
                if !is_stray {
                    return Some(vec![Edit::Start(resource, value.clone())]);
                }
                let fault = Fault::FirstWrite { resource, key, value: value.clone() };
                let next = step_after(side, anchor.as_deref())?;
                Some(next.map(|next| Edit::Plant(next.id.into(), fault)).into_iter().collect())
            };
            let name = &scenario[resource].name;
            let bug = if is_stray {
                let cell = key.map_or(name.clone(), |key| format!("{name}[{key}]"));
                Bug::StrayWrite { cell, value: value.clone(), is_overwritten }
            } else {
                Bug::WrongStart(name.clone(), value.clone())
            };
            let in_fix = match same {
                _ if is_replaced => None,
                Some(resource) => plant(new, resource),
                None => Some(Vec::new()),
            };
            found.extend(plant(old, resource).map(|in_original| Planting {
                bug,
                site: None,
                in_original,
                in_fix,
            }));
        }
    }
    found
}

/// The text of the last step of the body before `check` that stands for what the test does: it takes
/// time, calls code or keeps a value.
fn anchor(side: &Side, check: &Site) -> Option<Arc<str>> {
    let (mut index, mut found) = (0, None);
    for step in &side.scenario()[side.test].script.steps {
        walk(std::slice::from_ref(step), &mut |_| index += 1);
        if index > check.id.index {
            break;
        }
        let does = step.action.behaviour();
        if does.is_delay() || does.calls || does.sets.is_some() {
            found = Some(step.text.clone());
        }
    }
    found
}

/// The step of the body that follows the last one with the text `anchor`, or without one the first.
/// None if there is no such anchor, and then none inside if nothing follows.
fn step_after<'a>(side: &Side<'a>, anchor: Option<&str>) -> Option<Option<Site<'a>>> {
    let body = side.scenario().sites(Owner::Test(side.test));
    let mut next = 0;
    if let Some(text) = anchor {
        next = body.iter().rposition(|site| &*site.step.text == text)?;
        walk(std::slice::from_ref(body[next].step), &mut |_| next += 1);
    }
    Some(body.get(next).copied())
}

/// Pins each draw in `check`, if the fix has rewritten that check.
fn unlucky_draws(old: &Side, check: &Site, new: &Side) -> Vec<Planting<'static>> {
    let mut found = Vec::new();
    if new.sites.iter().any(|site| site.step.text == check.step.text) {
        return found;
    }
    for (index, draw) in check.draws().into_iter().enumerate() {
        let has_it = |site: &&Site| {
            matches!(site.step.action, Action::Expect { .. })
                && site.draws().get(index) == Some(&draw)
        };
        let Some(rewritten) = new.sites.iter().find(has_it) else { continue };
        for (word, _) in outcomes(draw) {
            let value = Value::of(old.scenario(), draw.ty, word);
            let pin = |site: &Site| vec![Edit::Pin(site.id.into(), index, value.clone())];
            let bug = Bug::Draw(check.step.text.clone(), value.clone());
            found.push(Planting {
                bug,
                site: None,
                in_original: pin(check),
                in_fix: Some(pin(rewritten)),
            });
        }
    }
    found
}
