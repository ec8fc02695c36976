//! Whether a test that a fix has changed still does what it did.

use super::{
    coverage::Healthy,
    faults::{checks, stores},
    versions::Side,
};
use crate::{
    program::Program,
    scenario::{
        Action, Owner, ResourceId, Scope, Span,
        analysis::{Pause, Store, sorted_set},
        edit::Site,
    },
    sim::{EventKind, Simulator, Subject, Trace},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// What a test no longer does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lapse {
    /// Anything: it has no steps left.
    Everything,
    /// Check anything, as the step with this text did.
    Check(Arc<str>),
    /// The `work` with this text, or not as often.
    Work(Arc<str>),
    /// Change the resource with this name.
    Write(String),
    /// Lock it.
    Lock(String),
    /// Make the check with this text as often.
    Repeat(Arc<str>),
    /// Run two of its tasks at once.
    Overlap,
}

pub(super) fn lapse(
    old: &Side,
    new: &Side,
    before: Option<&Healthy>,
    now: &Healthy,
) -> Option<Lapse> {
    let is_empty = |side: &Side| side.scenario()[side.test].script.steps.is_empty();
    if is_empty(new) && !is_empty(old) {
        return Some(Lapse::Everything);
    }
    in_text(old, new)
        .or_else(|| in_runs(old, new, &Conduct::of(old, before?), &Conduct::of(new, now)))
}

/// What the steps alone show.
fn in_text(old: &Side, new: &Side) -> Option<Lapse> {
    let asserts = |site: &&Site| matches!(site.step.action, Action::Expect { .. });
    if let Some(check) = old.sites.iter().find(asserts).filter(|_| checks(new).is_empty()) {
        return Some(Lapse::Check(check.step.text.clone()));
    }
    let (jobs, new_jobs) = (jobs(old), jobs(new));
    if new_jobs.len() < jobs.len() {
        return Some(lost_job(&jobs, &new_jobs));
    }
    if new.version.has_stand_in(new.test, old.version) {
        return None;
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

/// What only runs show: steps that are still written, and no longer reached.
fn in_runs(old: &Side, new: &Side, before: &[Conduct], now: &[Conduct]) -> Option<Lapse> {
    let least = |count: &dyn Fn(&Conduct) -> usize| before.iter().map(count).min().unwrap_or(0);
    let most = |count: &dyn Fn(&Conduct) -> usize| now.iter().map(count).max().unwrap_or(0);
    let works = |runs: &[Conduct]| runs.iter().map(|it| it.works).sum::<usize>();
    let is_rarely_done = works(before) >= 8 && works(now) * 8 < works(before);
    if most(&|it| it.works) < least(&|it| it.works) || is_rarely_done {
        let mut reached = jobs(new);
        reached.retain(|job| now.iter().any(|run| run.times.contains_key(&job.step.span)));
        return Some(lost_job(&jobs(old), &reached));
    }
    for site in old.sites.iter().filter(|site| matches!(site.step.action, Action::Expect { .. })) {
        let times = least(&|it| it.times.get(&site.step.span).copied().unwrap_or(0));
        if times > 1 && most(&|it| it.checks) < times {
            return Some(Lapse::Repeat(site.step.text.clone()));
        }
    }
    if least(&|it| it.twins) > 1 && most(&|it| it.tasks) < 2 {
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

/// What a test did in one run.
#[derive(Default)]
struct Conduct {
    /// How often each `work` that took time ran, and each check held.
    times: FxHashMap<Span, usize>,
    works: usize,
    checks: usize,
    /// The resources that it gave a value other than their start value.
    changed: FxHashSet<ResourceId>,
    /// The most tasks that it had at once, and the most that work and come from one `spawn`.
    tasks: usize,
    twins: usize,
}

impl Conduct {
    fn of(side: &Side, healthy: &Healthy) -> Vec<Self> {
        let program = Program::plain(healthy.setup.apply(healthy.scenario));
        let mut simulator = Simulator::new(&program);
        let traces = healthy.seeds.iter().map(|&seed| Trace::record_on(&mut simulator, None, seed));
        traces.flatten().map(|trace| Self::in_run(side, &trace)).collect()
    }

    fn in_run(side: &Side, trace: &Trace) -> Self {
        let jobs: FxHashSet<_> = jobs(side).iter().map(|site| site.step.span).collect();
        let works = |site: &&Site| {
            site.step.action.behaviour().contains(|it| matches!(it.pause, Some(Pause::Work(_))))
        };
        let working: FxHashSet<_> =
            side.sites.iter().filter(works).map(|it| it.step.span).collect();
        let (mut conduct, mut live) = (Self::default(), FxHashMap::default());
        for event in &trace.events {
            let Some(actor) = event.actor else { continue };
            if matches!(actor.subject, Subject::Test(test) if test != side.test) {
                continue;
            }
            let span = event.step.as_ref().map(|step| step.span).unwrap_or_default();
            match event.kind {
                EventKind::Work { duration: 1.. } if jobs.contains(&span) => {
                    conduct.works += 1;
                    *conduct.times.entry(span).or_default() += 1;
                }
                EventKind::Expect | EventKind::WaitOver => {
                    conduct.checks += 1;
                    *conduct.times.entry(span).or_default() += 1;
                }
                EventKind::Write { location, value }
                    if side.scenario()[location.resource].initial.constant() != Some(value) =>
                {
                    conduct.changed.insert(location.resource);
                }
                EventKind::Spawn { task, .. } if live.len() < 100 => {
                    live.insert((actor.job, task), span);
                    let twins = live.values().filter(|&&it| it == span && working.contains(&it));
                    conduct.twins = conduct.twins.max(twins.count());
                    conduct.tasks = conduct.tasks.max(live.len());
                }
                EventKind::TaskEnd | EventKind::Cancelled => {
                    _ = live.remove(&(actor.job, actor.task))
                }
                _ => {}
            }
        }
        conduct
    }
}
