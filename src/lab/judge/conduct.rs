//! Counting what a test does in its runs.

use super::{healthy::Healthy, versions::Side, work::own_call};
use crate::{
    scenario::{ResourceId, Span, analysis::Pause, edit::Site},
    sim::{EventKind, Subject, Trace},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// What a test did in one run.
#[derive(Default)]
pub(super) struct Conduct {
    /// How often each `work` that took time ran, and each check held.
    pub times: FxHashMap<Span, usize>,
    /// How often it called each piece of code.
    pub calls: FxHashMap<Arc<str>, usize>,
    pub works: usize,
    pub checks: usize,
    /// The resources that it gave a value other than their start value.
    pub changed: FxHashSet<ResourceId>,
    /// The most tasks that it had at once, and the most that work and come from one `spawn`.
    pub tasks: usize,
    pub twins: usize,
}

impl Conduct {
    pub fn of(side: &Side, jobs: &[Site], healthy: &Healthy) -> Vec<Self> {
        let traces = healthy.traces(&healthy.seeds);
        traces.iter().map(|trace| Self::in_run(side, jobs, trace)).collect()
    }

    fn in_run(side: &Side, jobs: &[Site], trace: &Trace) -> Self {
        let jobs: FxHashSet<_> = jobs.iter().map(|site| site.step.span).collect();
        let calls: FxHashMap<_, _> =
            side.sites.iter().filter_map(|it| Some((it.step.span, own_call(it)?))).collect();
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
                EventKind::Call if calls.contains_key(&span) => {
                    *conduct.calls.entry(calls[&span].clone()).or_default() += 1;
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
