//! What one failure says about its mechanism, when no other test is to blame.

use super::{Mechanism, any_steps};
use crate::{
    experiment::{Harness, Plan, Result},
    lab::graph::involved,
    scenario::{
        GroupId, Nanos, ResourceId, RunnerValue, SECOND, Scenario, Setting, TestId, Type,
        analysis::{Behaviour, Pause, any},
        format_duration,
    },
    sim::{Actor, Cause, Event, EventKind, Failure, Input, Subject, Trace},
};
use std::collections::BTreeSet;

pub(super) const NOON: Nanos = 12 * 3600 * SECOND;

/// A sleep or a piece of work that is begun this often is a loop that will not end.
const SPINS: usize = 1000;

pub(super) fn starting_at(time: Nanos) -> RunnerValue {
    RunnerValue::Clock(Some(Setting::fixed(Type::Duration, time, format_duration(time))))
}

/// Whether the test was waiting for something that nothing was still working on.
pub(super) fn hangs(trace: &Trace, failure: &Failure) -> bool {
    let spins = |event: &Event| {
        let again = |other: &&Event| other.actor == event.actor && other.step == event.step;
        trace.events.iter().filter(again).nth(SPINS).is_some()
    };
    let is_stuck = |event: &Event| match event.kind {
        EventKind::Work { .. } | EventKind::Sleep { .. } => spins(event),
        _ => true,
    };
    // A lock that is held by a test which is merely slow will come free.
    let holder_is_stuck = |event: &Event| match event.kind {
        EventKind::LockWait { holder, .. } => {
            let earlier = trace.events.iter().rev().filter(|event| event.time < failure.event.time);
            earlier.into_iter().find(|event| event.actor == Some(holder)).is_none_or(is_stuck)
        }
        _ => true,
    };
    match failure.event.kind {
        EventKind::Fail(Cause::Deadlock) => true,
        EventKind::Fail(Cause::Timeout | Cause::ProcessTimeout) => {
            !failure.blocked.is_empty()
                && failure.blocked.iter().all(|event| is_stuck(event) && holder_is_stuck(event))
        }
        _ => false,
    }
}

/// The group around `test` whose teardown had changed something involved in `failure`, if any.
pub(super) fn torn_down(trace: &Trace, failure: &Failure, test: TestId) -> Option<GroupId> {
    let Subject::Test(_) = failure.event.actor?.subject else {
        return None;
    };
    let mut earlier = trace.events.iter().take_while(|&event| *event != failure.event);
    let teardown =
        earlier.find(|event| event.kind == EventKind::HookStart { teardown: true })?.actor?;
    let resources = involved(trace, test);
    let harms =
        earlier.filter(|event| event.actor == Some(teardown)).any(|event| match event.kind {
            EventKind::Write { location, .. } | EventKind::Reset { location } => {
                resources.contains(&location.resource)
            }
            _ => false,
        });
    match teardown.subject {
        Subject::Group(group) if harms && trace.scenario[group].tests.contains(&test.0) => {
            Some(group)
        }
        _ => None,
    }
}

/// The mechanism of `failure`, which fails `test` in `trace`, the record of `plan`.
pub(super) fn mechanism(
    harness: &Harness,
    plan: &Plan,
    trace: &Trace,
    failure: &Failure,
    test: TestId,
) -> Result<Mechanism> {
    if torn_down(trace, failure, test).is_some() {
        return Ok(Mechanism::EarlyTeardown);
    }
    let reads_clock = any_steps(harness, [test], |steps| steps.reads_clock);
    if reads_clock && plan.setup.runner.clock.as_ref().is_some_and(Setting::is_drawn) {
        for start in [NOON, 0] {
            if !harness.prober(&plan.setup.with(starting_at(start))).fails(
                &plan.order,
                test,
                plan.seed,
            )? {
                return Ok(Mechanism::Clock);
            }
        }
    }
    let tasks = failure.event.actor.map(|actor| Tasks::before(trace, failure, actor, test));
    Ok(match (&failure.event.kind, tasks) {
        _ if hangs(trace, failure) => Mechanism::Hang,
        (EventKind::Fail(Cause::Leak(_)), _) => Mechanism::LeftTask,
        (EventKind::Fail(Cause::Race { .. }), _) => Mechanism::TaskRace,
        (EventKind::Fail(Cause::Timeout), _) | (_, None) => Mechanism::Deadline,
        (EventKind::Fail(Cause::WaitTimeout(_)), Some(tasks)) if tasks.live > 0 => {
            Mechanism::Deadline
        }
        (_, Some(tasks)) => match tasks.mechanism(harness.scenario, test) {
            Some(mechanism) => mechanism,
            None if reads_clock && !saw_draw(failure) => Mechanism::Deadline,
            None => Mechanism::Draw,
        },
    })
}

fn saw_draw(failure: &Failure) -> bool {
    let sources = failure.evidence.iter().filter_map(|evidence| evidence.source.as_deref());
    let mut seen = failure.event.seen.iter().chain(sources.flat_map(|event| &event.seen));
    seen.any(|seen| matches!(seen.input, Input::Draw(_)))
}

/// What the tasks of a test had done when one of them failed.
struct Tasks {
    failing: u32,
    spawned: u32,
    live: u32,
    /// The resources that the failing step saw, and the tasks that had written any.
    resources: BTreeSet<ResourceId>,
    writers: BTreeSet<u32>,
}

impl Tasks {
    fn before(trace: &Trace, failure: &Failure, actor: Actor, test: TestId) -> Self {
        let mut tasks = Self {
            failing: actor.task,
            spawned: 0,
            live: 0,
            resources: involved(trace, test),
            writers: BTreeSet::new(),
        };
        for event in trace.events.iter().take_while(|&event| *event != failure.event) {
            let Some(Actor { task, .. }) = event.actor else {
                continue;
            };
            match event.kind {
                EventKind::Spawn { .. } => {
                    (tasks.spawned, tasks.live) = (tasks.spawned + 1, tasks.live + 1)
                }
                EventKind::TaskEnd | EventKind::Cancelled if task > 0 => {
                    tasks.live = tasks.live.saturating_sub(1)
                }
                EventKind::Write { location, .. } | EventKind::Reset { location }
                    if tasks.resources.contains(&location.resource) =>
                {
                    _ = tasks.writers.insert(task)
                }
                _ => {}
            }
        }
        tasks
    }

    /// The mechanism, if the order in which the tasks ran had a say.
    fn mechanism(&self, scenario: &Scenario, test: TestId) -> Option<Mechanism> {
        let has = |wanted: &dyn Fn(&Behaviour) -> bool| {
            scenario.scripts_of(test).any(|it| any(&it.steps, wanted))
        };
        let writes = |step: &Behaviour| {
            step.writes.is_some_and(|(at, _)| self.resources.contains(&at.resource))
        };
        let joins = has(&|step| step.pause == Some(Pause::Join));
        let written_by_task = has(&|step| step.spawns() && step.contains(writes));

        let shared = written_by_task || self.failing > 0 && !self.resources.is_empty();
        let only_its_task = self.failing == 0 && self.writers.len() <= 1;
        match () {
            _ if self.spawned == 0 || !shared => None,
            _ if only_its_task && (self.live > 0 || !joins) => Some(Mechanism::Unawaited),
            _ if only_its_task && self.spawned == 1 && !self.writers.contains(&0) => None,
            _ => Some(Mechanism::TaskRace),
        }
    }
}
