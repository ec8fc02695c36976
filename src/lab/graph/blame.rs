//! Which resources, and whose steps, lie behind a failure.

use super::{Hook, Source};
use crate::{
    experiment::Ordered,
    program::Program,
    scenario::{ResourceId, Scenario, Scope, TestId, Word, analysis::Footprint},
    sim::{Cause, Event, EventKind, Failure, Input, Seen, Subject, Trace},
};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// What an edge goes through.
#[derive(Clone)]
pub(super) struct Blame {
    pub resources: Vec<ResourceId>,
    pub leak: bool,
}

/// The failures in `trace` that failed `test`.
pub(crate) fn failures_of(trace: &Trace, test: TestId) -> impl Iterator<Item = &Failure> {
    let fails = move |failure: &&Failure| failure.victims.iter().any(|victim| victim.0 == test);
    trace.failures.iter().filter(fails)
}

fn resource_of(seen: &Seen) -> Option<ResourceId> {
    match seen.input {
        Input::Resource(location) | Input::Count(location) | Input::Signal(location) => {
            Some(location.resource)
        }
        _ => None,
    }
}

/// The resources that the steps which failed `test` saw, waited for or were reached through, and
/// those that these were written from.
pub(crate) fn involved(trace: &Trace, test: TestId) -> BTreeSet<ResourceId> {
    let mut resources = contended(trace, test);
    for failure in failures_of(trace, test) {
        let sources = (failure.evidence.iter()).filter_map(|evidence| evidence.source.as_deref());
        let waits = (failure.blocked.iter()).filter(|event| event.kind == EventKind::Wait);
        let seen = (failure.evidence.iter().map(|evidence| &evidence.seen))
            .chain(sources.chain(waits).flat_map(|event| &event.seen));
        resources.extend(seen.filter_map(resource_of));
        resources.extend(guards(trace, &failure.event));
    }
    resources
}

/// The resources in the conditions of `if` and `while` that the job of `failure` went through.
fn guards<'a>(trace: &'a Trace, failure: &'a Event) -> impl Iterator<Item = ResourceId> {
    let job = |event: &Event| event.actor.map(|actor| actor.job);
    let own = trace.events.iter().filter(move |event| job(event) == job(failure));
    let branches = (own.take_while(move |event| *event != failure))
        .filter(|event| matches!(event.kind, EventKind::Branch { .. }));
    branches.flat_map(|event| &event.seen).filter_map(resource_of)
}

/// The cells that `test` had a data race on, and the locks of a hang that it was in.
fn contended(trace: &Trace, test: TestId) -> BTreeSet<ResourceId> {
    let awaited = |failure: &Failure| -> Vec<_> {
        let waits = failure.blocked.iter().filter_map(|event| match event.kind {
            EventKind::LockWait { location, .. } => Some(location.resource),
            _ => None,
        });
        waits.collect()
    };
    let mut resources = BTreeSet::new();
    for failure in failures_of(trace, test) {
        if let EventKind::Fail(Cause::Race { location, .. }) = failure.event.kind {
            resources.insert(location.resource);
        } else if !awaited(failure).is_empty() {
            resources.extend(trace.failures.iter().flat_map(awaited));
        }
    }
    resources
}

/// The values that `test` and its groups' hooks saw in each resource that outlives a test.
fn values_seen(trace: &Trace, test: TestId) -> Ordered<ResourceId, Vec<Word>> {
    let scenario = &*trace.scenario;
    let is_own = |subject| match subject {
        Subject::Test(other) => other == test,
        Subject::Group(group) => scenario[group].tests.contains(&test.0),
    };
    let events = (trace.events.iter())
        .filter(|event| event.actor.is_some_and(|actor| is_own(actor.subject)));
    let mut values = Ordered::<_, Vec<_>>::default();
    for seen in events.flat_map(|event| &event.seen) {
        if let Some(id) = resource_of(seen).filter(|&id| scenario[id].scope != Scope::Test) {
            values.entry(id).or_default().push(seen.value);
        }
    }
    values
}

/// The last value that others wrote to each resource before the last attempt at `test` was done;
/// none for a reset.
fn values_handed(trace: &Trace, test: TestId) -> Ordered<ResourceId, Option<Word>> {
    let is_own =
        |event: &Event| event.actor.is_some_and(|actor| actor.subject == Subject::Test(test));
    let end = trace.events.iter().rposition(is_own).unwrap_or(0);
    let job = |event: &Event| event.actor.map(|actor| actor.job);
    let others = trace.events[..end].iter().filter(|event| job(event) != job(&trace.events[end]));
    let writes = others.filter_map(|event| match event.kind {
        EventKind::Write { location, value } => Some((location.resource, Some(value))),
        EventKind::Reset { location } => Some((location.resource, None)),
        _ => None,
    });
    writes.filter(|write| trace.scenario[write.0].scope != Scope::Test).collect()
}

impl Blame {
    /// Compares two runs in which `test` ends differently, through `sources`.
    pub fn of(
        program: &Program,
        [witness, control]: [&Trace; 2],
        test: TestId,
        sources: &[TestId],
    ) -> Self {
        let writes = |source: TestId, id: &ResourceId| {
            (program.footprints(source)).any(|footprint| footprint.writes.contains(id))
        };
        let usual = values_seen(control, test);
        let mut differing = BTreeSet::new();
        for (id, values) in values_seen(witness, test) {
            let differs = match usual.get(&id) {
                Some(usual) => values.iter().zip(usual.iter().cycle()).any(|(a, b)| a != b),
                None => sources.iter().any(|&source| writes(source, &id)),
            };
            if differs {
                differing.insert(id);
            }
        }
        // A poll that fails again leaves no event, so what others wrote stands in for what it saw.
        let [handed, usually_handed] = [witness, control].map(|trace| values_handed(trace, test));
        let reads = program.footprints(test).flat_map(|footprint| &footprint.reads);
        let unseen = reads.filter(|id| handed.get(*id) != usually_handed.get(*id));
        let unseen: BTreeSet<_> = unseen.copied().collect();

        let harms = witness.results.outcome(test).is_failure();
        let failing = if harms { witness } else { control };
        let involved = involved(failing, test);
        let guesses = [
            &involved & &differing,
            contended(failing, test),
            &involved & &unseen,
            differing.clone(),
            unseen,
            involved,
        ];
        let mut resources =
            (guesses.into_iter().find(|guess| !guess.is_empty())).unwrap_or_default();
        // A test stops at its first failure, before it has seen what the other sources are for.
        for &source in sources {
            if !resources.iter().any(|id| writes(source, id)) {
                resources.extend(differing.iter().filter(|id| writes(source, id)));
            }
        }
        Self {
            leak: harms && acts_late(witness, test, &resources),
            resources: resources.into_iter().collect(),
        }
    }
}

/// Whether a task that has outlived its test fails `test`, touches `resources` or, if there are
/// none, takes a core.
fn acts_late(trace: &Trace, test: TestId, resources: &BTreeSet<ResourceId>) -> bool {
    let (mut ended, mut holding) = (FxHashSet::default(), FxHashSet::default());
    let mut working = FxHashSet::default();
    for event in &trace.events {
        let Some(actor) = event.actor else { continue };
        let late = ended.contains(&actor.job);
        match event.kind {
            EventKind::Finish { .. } => _ = ended.insert(actor.job),
            EventKind::Write { location, .. }
            | EventKind::Reset { location }
            | EventKind::Send { location, .. }
            | EventKind::Receive { location, .. }
            | EventKind::Notify { location, .. }
                if late && resources.contains(&location.resource) =>
            {
                return true;
            }
            EventKind::Lock { location } if resources.contains(&location.resource) => {
                _ = holding.insert((actor.job, actor.task))
            }
            EventKind::Unlock { .. } if !late => _ = holding.remove(&(actor.job, actor.task)),
            EventKind::Work { .. } if resources.is_empty() && actor.task > 0 => {
                _ = working.insert((actor.job, actor.task))
            }
            EventKind::TaskEnd | EventKind::Cancelled if !late => {
                _ = working.remove(&(actor.job, actor.task))
            }
            EventKind::Fail(_) if late => return true,
            EventKind::Fail(Cause::Leak(_)) => {}
            EventKind::Fail(_) if actor.subject == Subject::Test(test) => {
                return holding
                    .iter()
                    .chain(&working)
                    .any(|(job, task)| *task > 0 && ended.contains(job));
            }
            _ => {}
        }
    }
    false
}

/// What acts on `resources` when `test` runs: its own steps or, if those cannot, the last hook.
/// If its group is still `open`, that is not the group's teardown.
pub(super) fn source(
    program: &Program,
    test: TestId,
    resources: &[&[ResourceId]],
    open: bool,
) -> Source {
    let scenario: &Scenario = program.scenario();
    let acts = |footprint: &Footprint| {
        let mut changed = footprint.writes.iter().chain(&footprint.locks);
        footprint.crashes
            || changed.any(|id| resources.iter().any(|list| list.binary_search(id).is_ok()))
    };
    if acts(program.footprint(test)) {
        return Source::Test(test);
    }
    let groups = scenario.lineage(scenario[test].group);
    let groups: Vec<_> = groups.filter(|&group| acts(program.hook_footprint(group))).collect();
    let (outwards, inwards) = (groups.iter(), groups.iter().rev());
    let last_first = (inwards.clone().map(|&group| (group, Hook::AfterAll)).filter(|_| !open))
        .chain(inwards.map(|&group| (group, Hook::AfterEach)))
        .chain(outwards.clone().map(|&group| (group, Hook::BeforeEach)))
        .chain(outwards.map(|&group| (group, Hook::BeforeAll)));
    let mut acting =
        last_first.filter(|&(group, hook)| acts(&Footprint::of([scenario[group].hooks.get(hook)])));
    acting.next().map_or(Source::Test(test), |(group, hook)| Source::Hook(group, hook))
}
