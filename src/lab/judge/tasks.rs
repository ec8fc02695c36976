//! The tasks that a test starts in its runs, and which of them meet over a resource.

use super::{
    healthy::Healthy,
    versions::Side,
    work::{inputs, own_call},
};
use crate::{
    scenario::{ResourceId, Span, edit::Site, walk},
    sim::{EventKind, Seed, Subject, Trace},
};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use std::{collections::BTreeSet, rc::Rc};

/// The most tasks of a run that are looked at.
const MOST_TASKS: usize = 100;

/// A `spawn`, and what its tasks can do.
struct Job {
    span: Span,
    in_code: bool,
    writes: BTreeSet<ResourceId>,
    uses: BTreeSet<ResourceId>,
    /// What each of its steps writes, whatever the delays and the values.
    outline: Vec<Option<ResourceId>>,
}

/// A task in one run. Times are indices of events.
pub(super) struct Task {
    job: Rc<Job>,
    /// When the test asked for it: its `spawn`, or the `call` that led to that.
    asked: usize,
    spawned: usize,
    last_writes: FxHashMap<ResourceId, usize>,
    ended: Option<usize>,
    /// When the test first checked something that it writes.
    checked: Option<usize>,
}

/// How a task can stand to a later one over a resource.
pub(super) type Relation = fn(&Task, &Task, ResourceId) -> bool;

/// The tasks of a test in one run, in the order of starting.
pub(super) struct Tasks(Vec<Task>);

impl Job {
    fn of(spawn: &Site) -> Self {
        let (mut writes, mut uses, mut outline) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        walk(spawn.step.action.blocks()[0], &mut |step| {
            let does = step.action.behaviour();
            let written = does.writes.map(|(place, _)| place.resource);
            writes.extend(written);
            uses.extend(does.expressions().flat_map(|expr| expr.resources()).chain(written));
            outline.push(written);
        });
        Self { span: spawn.step.span, in_code: spawn.context.in_code, writes, uses, outline }
    }

    /// Code has a name, so two pieces of it are two jobs. A test may write one job out twice.
    fn is_same(&self, other: &Self) -> bool {
        self.span == other.span || !self.in_code && !other.in_code && self.outline == other.outline
    }
}

impl Task {
    /// Whether one of the two writes `resource` and the other uses it.
    pub fn shares(&self, later: &Self, resource: ResourceId) -> bool {
        let affects = |one: &Job, other: &Job| {
            one.writes.contains(&resource) && other.uses.contains(&resource)
        };
        affects(&self.job, &later.job) || affects(&later.job, &self.job)
    }

    /// Whether they share it, and `later` was asked for before this one was done with it.
    pub fn meets(&self, later: &Self, resource: ResourceId) -> bool {
        let done = self.last_writes.get(&resource).copied().or(self.ended);
        self.shares(later, resource) && done.is_none_or(|done| later.asked < done)
    }

    /// Whether they meet, do the same job, and have no check of this one between them.
    pub fn races(&self, later: &Self, resource: ResourceId) -> bool {
        self.meets(later, resource)
            && self.job.is_same(&later.job)
            && self.checked.is_none_or(|at| at > later.spawned)
    }
}

impl Tasks {
    /// Those of the test of `side`, at each of the first few `seeds`.
    pub fn in_runs(side: &Side, healthy: &Healthy, seeds: &[Seed]) -> Vec<Self> {
        let spawns = side.sites.iter().filter(|site| site.step.action.behaviour().spawns());
        let jobs = spawns.map(|site| (site.step.span, Rc::new(Job::of(site)))).collect();
        healthy.traces(seeds).iter().map(|trace| Self::in_run(side, &jobs, trace)).collect()
    }

    fn in_run(side: &Side, jobs: &FxHashMap<Span, Rc<Job>>, trace: &Trace) -> Self {
        let sites: FxHashMap<_, _> = side.sites.iter().map(|site| (site.step.span, site)).collect();
        let (mut tasks, mut last_calls) = (IndexMap::<_, Task>::new(), FxHashMap::default());
        for (time, event) in trace.events.iter().enumerate() {
            let Some(actor) = event.actor.filter(|it| it.subject == Subject::Test(side.test))
            else {
                continue;
            };
            let own = (actor.job, actor.task);
            let site = event.step.as_ref().and_then(|step| sites.get(&step.span));
            match (&event.kind, site, tasks.get_mut(&own)) {
                (EventKind::Call, Some(site), _) if own_call(site).is_some() => {
                    last_calls.insert(own, time);
                }
                (&EventKind::Spawn { task, .. }, Some(site), _) => {
                    let job = jobs.get(&site.step.span).filter(|_| tasks.len() < MOST_TASKS);
                    let Some(job) = job else { continue };
                    let call = last_calls.get(&own).filter(|_| job.in_code);
                    let started = Task {
                        job: job.clone(),
                        asked: call.copied().unwrap_or(time),
                        spawned: time,
                        last_writes: FxHashMap::default(),
                        ended: None,
                        checked: None,
                    };
                    tasks.insert((actor.job, task), started);
                }
                (EventKind::Expect, Some(site), None) => {
                    let read = inputs(site);
                    let is_read = |it: &&mut Task| read.iter().any(|id| it.job.writes.contains(id));
                    for task in tasks.values_mut().filter(is_read) {
                        task.checked.get_or_insert(time);
                    }
                }
                (EventKind::Cancelled, _, Some(task)) => {
                    task.last_writes.clear();
                    // Where the test stands for the code, to cancel is how the code deals with overlap.
                    task.ended = task.job.in_code.then_some(time);
                }
                (EventKind::TaskEnd, _, Some(task)) => task.ended = Some(time),
                (
                    EventKind::Write { .. } | EventKind::Reset { .. } | EventKind::Send { .. },
                    Some(site),
                    Some(task),
                ) => {
                    let written = site.step.action.behaviour().writes;
                    task.last_writes.extend(written.map(|(place, _)| (place.resource, time)));
                }
                _ => {}
            }
        }
        Self(tasks.into_values().collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn any_in_code(&self) -> bool {
        self.0.iter().any(|task| task.job.in_code)
    }

    /// The resources that they can write.
    pub fn writes(&self) -> impl Iterator<Item = ResourceId> {
        self.0.iter().flat_map(|task| task.job.writes.iter().copied())
    }

    /// How many have an earlier one that is `related` to them over `resource`.
    pub fn pairs(&self, related: Relation, resource: ResourceId) -> usize {
        let has_partner = |&(index, later): &(usize, &Task)| {
            self.0[..index].iter().any(|earlier| related(earlier, later, resource))
        };
        self.0.iter().enumerate().filter(has_partner).count()
    }
}
