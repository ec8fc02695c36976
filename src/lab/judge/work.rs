//! Whether a test that a fix has changed still does what it did.

use super::{
    conduct::Conduct,
    faults::{checks, stores},
    healthy::Healthy,
    new_steps::awaited,
    versions::{Side, is_alike},
};
use crate::scenario::{
    Action, Owner, ResourceId, Scope,
    analysis::{Pause, Store, sorted_set},
    edit::Site,
};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// What a test no longer does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lapse {
    /// Anything: it has no steps left.
    Everything,
    /// Check anything, as the step with this text did.
    Check(Arc<str>),
    /// Look, in the code that it calls, at what the check with this text looked at.
    CheckInCode(Arc<str>),
    /// Make the check with this text: it waits for another test to make that true.
    CheckNow(Arc<str>),
    /// The `work`, or the `sleep` of a task, with this text; or not as often.
    Work(Arc<str>),
    /// Call the code with this name, or not as often.
    Call(Arc<str>),
    /// Change the resource with this name.
    Write(String),
    /// Lock it.
    Lock(String),
    /// Make the check with this text as often.
    Repeat(Arc<str>),
    /// Run two of its tasks at once.
    Overlap,
    /// Start a task while another like it has yet to write the resource with this name.
    Race(String),
}

/// `was_too_slow` says that a time limit caused its flake, so that a quick fake may replace a slow task.
pub(super) fn lapse(
    old: &Side,
    new: &Side,
    before: Option<&Healthy>,
    now: &Healthy,
    was_too_slow: bool,
) -> Option<Lapse> {
    let is_empty = |side: &Side| side.scenario()[side.test].script.steps.is_empty();
    if is_empty(new) && !is_empty(old) {
        return Some(Lapse::Everything);
    }
    let (jobs, new_jobs) = (kept_jobs(old, new), jobs(new));
    let in_text = in_text(old, new, &jobs, &new_jobs);
    in_text.or_else(|| lost_sleep(old, new).filter(|_| !was_too_slow)).or_else(|| {
        let (before, now) = (Conduct::of(old, &jobs, before?), Conduct::of(new, &new_jobs, now));
        work_in_runs(&jobs, &new_jobs, &before, &now).or_else(|| in_runs(old, new, &before, &now))
    })
}

/// What the steps alone show.
fn in_text(old: &Side, new: &Side, jobs: &[Site], new_jobs: &[Site]) -> Option<Lapse> {
    let asserts = |site: &&Site| matches!(site.step.action, Action::Expect { .. });
    if let Some(check) = old.sites.iter().find(asserts).filter(|_| checks(new).is_empty()) {
        return Some(Lapse::Check(check.step.text.clone()));
    }
    let can_fail = |site: &&Site| site.step.action.behaviour().can_fail();
    let gives_up = old.sites.iter().find(|site| site.step.action.behaviour().checks);
    if let Some(wait) =
        gives_up.filter(|_| !new.sites.iter().any(|it| can_fail(&it)) && checks(new).is_empty())
    {
        return Some(Lapse::Check(wait.step.text.clone()));
    }
    let calls: Vec<_> = new.sites.iter().filter_map(own_call).collect();
    if let Some(name) = old.sites.iter().filter_map(own_call).find(|name| !calls.contains(name)) {
        return Some(Lapse::Call(name.clone()));
    }
    if new_jobs.len() < jobs.len() {
        return Some(lost_job(jobs, new_jobs));
    }
    if new.version.has_stand_in(new.test, old.version) {
        return None;
    }
    if let Some(check) = lost_check_in_code(old, new) {
        return Some(Lapse::CheckInCode(check));
    }
    if let Some(check) = check_left_to_others(old, new) {
        return Some(Lapse::CheckNow(check));
    }
    let name = |id: ResourceId| old.scenario()[id].name.clone();
    let lacks = |kept: &[ResourceId], id| {
        new.version.resource(old.version, id).is_none_or(|id| !kept.contains(&id))
    };
    let written: Vec<_> = new.sites.iter().filter_map(|site| changes(new, site)).collect();
    if let Some(lost) = effects(old).into_iter().find(|&id| lacks(&written, id)) {
        return Some(Lapse::Write(name(lost)));
    }
    let locks = new.version.footprint(new.test).locks;
    let is_own = |id| {
        let id = new.version.resource(old.version, id);
        id.is_some_and(|id| new.scenario()[id].scope == Scope::Test)
    };
    let mut old_locks = old.version.footprint(old.test).locks.into_iter();
    old_locks.find(|&id| lacks(&locks, id) && !is_own(id)).map(|lost| Lapse::Lock(name(lost)))
}

/// An `expect` in the code under test, none of whose resources that code still looks at.
fn lost_check_in_code(old: &Side, new: &Side) -> Option<Arc<str>> {
    let kept: Vec<_> = new.sites.iter().filter(|it| it.context.in_code).flat_map(inputs).collect();
    let is_kept = |&id: &ResourceId| {
        new.version.resource(old.version, id).is_some_and(|id| kept.contains(&id))
    };
    let is_lost = |site: &&Site| {
        let inputs = inputs(site);
        site.context.in_code
            && matches!(site.step.action, Action::Expect { .. })
            && !inputs.is_empty()
            && !inputs.iter().any(is_kept)
    };
    old.sites.iter().find(is_lost).map(|site| site.step.text.clone())
}

/// An `expect` that has become a wait, for something that the test does not write itself.
fn check_left_to_others(old: &Side, new: &Side) -> Option<Arc<str>> {
    let is_check = |site: &&Site| matches!(site.step.action, Action::Expect { .. });
    let checked: Vec<_> = new.sites.iter().filter(is_check).flat_map(inputs).collect();
    let awaited: Vec<_> = new.sites.iter().flat_map(awaited).collect();
    let written = new.version.footprint(new.test).writes;
    let is_left = |&id: &ResourceId| {
        new.version.resource(old.version, id).is_some_and(|id| {
            awaited.contains(&id) && !checked.contains(&id) && !written.contains(&id)
        })
    };
    let mut checks = old.sites.iter().filter(is_check);
    checks.find(|site| inputs(site).iter().any(is_left)).map(|site| site.step.text.clone())
}

pub(super) fn inputs(site: &Site) -> Vec<ResourceId> {
    site.step.action.behaviour().expressions().flat_map(|expr| expr.resources()).collect()
}

/// A sleep that stood for the job of a task, and is gone with nothing new in its stead.
fn lost_sleep(old: &Side, new: &Side) -> Option<Lapse> {
    let is_job = |site: &&Site| {
        matches!(site.step.action, Action::Sleep(_))
            && site.context.in_task
            && !site.context.in_poll
    };
    let jobs = |side: &Side| side.sites.iter().filter(is_job).count();
    if jobs(new) >= jobs(old) || new.version.has_stand_in(new.test, old.version) {
        return None;
    }
    let is_gone = |job: &&Site| new.sites.iter().all(|it| !is_alike(it, job));
    old.sites.iter().filter(is_job).find(is_gone).map(|job| Lapse::Work(job.step.text.clone()))
}

fn least(runs: &[Conduct], count: impl Fn(&Conduct) -> usize) -> usize {
    runs.iter().map(count).min().unwrap_or(0)
}

fn most(runs: &[Conduct], count: impl Fn(&Conduct) -> usize) -> usize {
    runs.iter().map(count).max().unwrap_or(0)
}

/// A `work` that is still written, and is reached less often.
fn work_in_runs(
    jobs: &[Site],
    new_jobs: &[Site],
    before: &[Conduct],
    now: &[Conduct],
) -> Option<Lapse> {
    let works = |runs: &[Conduct]| runs.iter().map(|it| it.works).sum::<usize>();
    let is_rarely_done = works(before) >= 8 && works(now) * 8 < works(before);
    if most(now, |it| it.works) >= least(before, |it| it.works) && !is_rarely_done {
        return None;
    }
    let mut reached = new_jobs.to_vec();
    reached.retain(|job| now.iter().any(|run| run.times.contains_key(&job.step.span)));
    Some(lost_job(jobs, &reached))
}

/// What else only runs show.
fn in_runs(old: &Side, new: &Side, before: &[Conduct], now: &[Conduct]) -> Option<Lapse> {
    for name in old.sites.iter().filter_map(own_call) {
        let calls = |run: &Conduct| run.calls.get(name).copied().unwrap_or(0);
        if most(now, calls) < least(before, calls) {
            return Some(Lapse::Call(name.clone()));
        }
    }
    for site in old.sites.iter().filter(|site| matches!(site.step.action, Action::Expect { .. })) {
        let times = least(before, |it| it.times.get(&site.step.span).copied().unwrap_or(0));
        if times > 1 && most(now, |it| it.checks) < times {
            return Some(Lapse::Repeat(site.step.text.clone()));
        }
    }
    // Code may take its callers in turn, so long as the test still calls it as it did.
    let is_up_to_code = new.has_steps_of(old)
        && new.sites.iter().all(|it| it.context.in_code || !it.step.action.behaviour().spawns());
    let blames_code = old.scenario().exercise.as_ref().is_some_and(|it| !it.may_change.is_empty());
    if least(before, |it| if blames_code { it.tasks } else { it.twins }) > 1
        && most(now, |it| it.tasks) < 2
        && !is_up_to_code
    {
        return Some(Lapse::Overlap);
    }
    let is_lost = |&id: &ResourceId| {
        let same = new.version.resource(old.version, id);
        before.iter().all(|run| run.changed.contains(&id))
            && !now.iter().any(|run| same.is_some_and(|id| run.changed.contains(&id)))
    };
    let lost = effects(old).into_iter().find(is_lost);
    let lost = lost.filter(|_| !new.version.has_stand_in(new.test, old.version));
    lost.map(|id| Lapse::Write(old.scenario()[id].name.clone()))
}

/// The `work` steps that take time, once each however often their code is called.
fn jobs<'a>(side: &Side<'a>) -> Vec<Site<'a>> {
    let mut seen = FxHashSet::default();
    let is_job = |site: &&Site| {
        let pause = site.step.action.behaviour().pause;
        matches!(pause, Some(Pause::Work(time)) if time.constant() != Some(0))
            && !site.context.in_poll
            && seen.insert(site.step.span)
    };
    side.sites.iter().filter(is_job).copied().collect()
}

/// The jobs of `old` that `new` must keep: all but the gap between a read and a write that have become
/// one atomic update.
fn kept_jobs<'a>(old: &Side<'a>, new: &Side) -> Vec<Site<'a>> {
    let has = |side: &Side, site: &Site| side.sites.iter().any(|it| is_alike(it, site));
    let updates = |site: &Site| {
        site.step
            .action
            .behaviour()
            .writes
            .map(|(place, store)| (place.resource, store == Store::Update))
    };
    let is_gap = |job: &Site| {
        let around = old.sites.windows(3).find(|around| around[1].id == job.id);
        let Some([read, _, write]) = around else { return false };
        let same = updates(write).and_then(|(id, _)| new.version.resource(old.version, id));
        read.step.action.behaviour().sets.is_some()
            && !has(new, read)
            && new
                .sites
                .iter()
                .any(|it| !has(old, it) && same.is_some_and(|id| updates(it) == Some((id, true))))
    };
    jobs(old).into_iter().filter(|job| !is_gap(job)).collect()
}

/// The name of the code that `site` calls, unless it is code itself.
pub(super) fn own_call<'a>(site: &Site<'a>) -> Option<&'a Arc<str>> {
    let Action::Call { name, .. } = &site.step.action else { return None };
    (!site.context.in_code).then_some(name)
}

fn lost_job(before: &[Site], now: &[Site]) -> Lapse {
    let is_gone = |job: &&Site| now.iter().all(|it| it.step.text != job.step.text);
    Lapse::Work(before.iter().find(is_gone).unwrap_or(&before[before.len() - 1]).step.text.clone())
}

/// The resource that `site` can give a value other than its start value.
fn changes(side: &Side, site: &Site) -> Option<ResourceId> {
    let id = stores(site)?;
    let (_, store) = site.step.action.behaviour().writes?;
    (store != Store::Value(&side.scenario()[id].initial)).then_some(id)
}

/// What the body changes that outlasts it or that it checks.
fn effects(side: &Side) -> Vec<ResourceId> {
    let checked =
        checks(side).into_iter().flat_map(|site| site.step.action.behaviour().expressions());
    let checked: Vec<_> = checked.flat_map(|expr| expr.resources()).collect();
    let body = side.sites.iter().filter(|site| site.id.owner == Owner::Test(side.test));
    let changed = body.filter_map(|site| changes(side, site));
    sorted_set(
        changed.filter(|id| side.scenario()[*id].scope != Scope::Test || checked.contains(id)),
    )
}
