//! The lane of one test, hook or task.

use super::Blame;
use crate::{
    render::{
        describe::{self, Describe},
        figure::{self, Ink, Lane, LaneKind, Mark, MarkKind, Stretch},
    },
    scenario::{Nanos, Outcome},
    sim::{Activity, Actor, Cause, Doing, EventKind, Subject, Trace},
};
use indexmap::IndexSet;
use std::collections::BTreeMap;

/// Routine reads and writes in a lane; failures and their causes are always drawn.
const MOST_MARKS: usize = 12;
/// In a lane with more marks, the routine ones have no labels.
const MOST_LABELS: usize = 6;
/// In a lane with more stretches, neighbours merge and take the activity that lasts longest.
const MOST_STRETCHES: usize = 40;

/// What the drawn jobs did, by job and task.
pub(super) struct LaneBuilder<'a> {
    trace: &'a Trace,
    blames: &'a [Blame],
    /// Indices into [`Trace::events`].
    steps: BTreeMap<(u32, u32), Vec<usize>>,
    activities: BTreeMap<(u32, u32), Vec<&'a Activity>>,
}

impl<'a> LaneBuilder<'a> {
    pub fn new(
        trace: &'a Trace,
        activities: &'a [Activity],
        blames: &'a [Blame],
        jobs: &IndexSet<u32>,
    ) -> Self {
        let mut builder =
            Self { trace, blames, steps: BTreeMap::new(), activities: BTreeMap::new() };
        for (step, event) in trace.events.iter().enumerate() {
            if let Some(actor) = event.actor.filter(|actor| jobs.contains(&actor.job)) {
                builder.steps.entry((actor.job, actor.task)).or_default().push(step);
                if let EventKind::Spawn { task } | EventKind::Abandoned { task } = event.kind {
                    builder.steps.entry((actor.job, task)).or_default().push(step);
                }
            }
        }
        for activity in activities.iter().filter(|activity| jobs.contains(&activity.actor.job)) {
            builder
                .activities
                .entry((activity.actor.job, activity.actor.task))
                .or_default()
                .push(activity);
        }
        builder
    }

    /// Task `task` of the job of `body`, with the name that its own events give it.
    fn task_of(&self, body: Actor, task: u32, steps: &[usize]) -> Actor {
        let mut actors = steps.iter().filter_map(|&step| self.trace.events[step].actor);
        actors.find(|actor| actor.task == task).unwrap_or(Actor { task, name: None, ..body })
    }

    /// A job's body, its first `most` tasks and those `involved`, and how many more it has.
    pub fn tasks(&self, body: Actor, involved: &[Actor], most: usize) -> (Vec<Actor>, usize) {
        let all = self
            .steps
            .range((body.job, 0)..=(body.job, u32::MAX))
            .map(|(&(_, task), steps)| self.task_of(body, task, steps));
        let (drawn, hidden): (Vec<_>, Vec<_>) =
            all.partition(|actor| actor.task as usize <= most || involved.contains(actor));
        (drawn, hidden.len())
    }

    pub fn lane(&self, actor: Actor) -> Lane {
        let steps = &self.steps[&(actor.job, actor.task)];
        let subject = Describe(&self.trace.scenario).subject(actor.subject);
        let name = match self.trace.events[steps[0]].kind {
            _ if actor.task > 0 => Describe(&self.trace.scenario).task(actor),
            EventKind::Start { attempt, .. } if attempt > 1 => {
                format!("{subject} (attempt {attempt})")
            }
            EventKind::Start { pass, .. } if pass > 1 => format!("{subject} (pass {pass})"),
            _ => subject,
        };
        let activities =
            self.activities.get(&(actor.job, actor.task)).map_or(&[][..], Vec::as_slice);
        let verdict = activities.iter().find_map(|activity| match activity.doing {
            Doing::Attempt(outcome @ Outcome::Passed) => {
                Some((describe::outcome(outcome), Ink::Muted))
            }
            Doing::Attempt(outcome @ Outcome::PassedOnRetry) => {
                Some((describe::outcome(outcome), Ink::Text))
            }
            Doing::Attempt(outcome) if outcome.is_failure() => {
                Some((describe::outcome(outcome), Ink::Red))
            }
            _ => None,
        });
        Lane {
            kind: if actor.task == 0 || self.trace.events[steps[0]].kind == EventKind::Background {
                LaneKind::Test
            } else {
                LaneKind::Task
            },
            name,
            verdict,
            stretches: self.stretches(steps, activities),
            marks: self.marks(actor, steps),
        }
    }

    fn stretches(&self, steps: &[usize], activities: &[&Activity]) -> Vec<Stretch> {
        let events = &self.trace.events;
        let (first, last) = (steps[0], steps[steps.len() - 1]);
        // A task's last step at an instant begins what takes time, and its first at a later one ends it.
        let begin = |time: Nanos| {
            steps[steps.partition_point(|&step| events[step].time <= time).max(1) - 1]
        };
        let end = |time: Nanos| {
            let own = steps.get(steps.partition_point(|&step| events[step].time < time));
            own.copied().unwrap_or_else(|| events.partition_point(|event| event.time <= time) - 1)
        };
        let timed: Vec<(figure::Activity, &Activity)> = activities
            .iter()
            .filter_map(|&activity| {
                let drawn = match activity.doing {
                    Doing::Work => figure::Activity::Working,
                    Doing::Sleep => figure::Activity::Sleeping,
                    Doing::Wait | Doing::Queued => figure::Activity::Waiting,
                    Doing::Attempt(_) | Doing::Hook | Doing::Held => return None,
                };
                Some((drawn, activity))
            })
            .collect();
        let merged =
            timed.chunks(timed.len().div_ceil(MOST_STRETCHES).max(1)).filter_map(|chunk| {
                let (activity, _) = *chunk.iter().max_by_key(|(_, each)| each.end - each.start)?;
                Some(Stretch {
                    from: begin(chunk[0].1.start),
                    to: end(chunk.last()?.1.end),
                    activity,
                })
            });
        let paused = self.held_before(first).map(|from| Stretch {
            from,
            to: first,
            activity: figure::Activity::Paused,
        });
        let alive = Stretch { from: first, to: last, activity: figure::Activity::Alive };
        paused.into_iter().chain([alive]).chain(merged).collect()
    }

    /// The step at which the test that starts at `start` was held back, if it was.
    fn held_before(&self, start: usize) -> Option<usize> {
        let (before, own) = (&self.trace.events[..start], &self.trace.events[start]);
        let (EventKind::Start { attempt: 1, .. }, Subject::Test(test)) =
            (&own.kind, own.actor?.subject)
        else {
            return None;
        };
        before.iter().rposition(|event| event.kind == EventKind::Held(test))
    }

    fn marks(&self, actor: Actor, steps: &[usize]) -> Vec<Mark> {
        let describe = Describe(&self.trace.scenario);
        let mut routine = 0;
        let marks = steps.iter().filter_map(|&step| {
            let event = &self.trace.events[step];
            let text = event.step.as_ref().map_or("", |step| &step.text);
            let blame = self.blames.iter().find(|blame| blame.culprits().any(|it| it == step));
            let (mut kind, mut label) = match &event.kind {
                _ if event.actor != Some(actor) => return None,
                EventKind::Fail(Cause::Expect(None)) => (MarkKind::Failure, text.to_owned()),
                EventKind::Fail(cause) => (MarkKind::Failure, describe.cause(cause)),
                EventKind::Write { location, value } => (
                    MarkKind::Write,
                    format!(
                        "{} = {}",
                        describe.location(*location),
                        describe.value_at(*location, *value)
                    ),
                ),
                EventKind::Send { location, value } => {
                    let item = describe.value_at(*location, *value);
                    (MarkKind::Other, format!("send {item} to {}", describe.location(*location)))
                }
                EventKind::Receive { location, value, .. } => {
                    let item = describe.value_at(*location, *value);
                    (
                        MarkKind::Other,
                        format!("receive {item} from {}", describe.location(*location)),
                    )
                }
                EventKind::Notify { woken: 0, .. } => (MarkKind::Other, format!("{text}, lost")),
                EventKind::Reset { .. } => (MarkKind::Write, text.to_owned()),
                EventKind::Lock { .. }
                | EventKind::Notify { .. }
                | EventKind::Advance { fires: false, .. } => (MarkKind::Other, text.to_owned()),
                EventKind::Branch { holds }
                    if self.blames.iter().any(|blame| blame.shown.branch == Some(step)) =>
                {
                    (MarkKind::Cause, format!("{text}: {holds}"))
                }
                _ if self.blames.iter().any(|blame| blame.blocked.contains(&step)) => {
                    (MarkKind::Stuck, text.to_owned())
                }
                EventKind::Read { .. }
                | EventKind::Expect
                | EventKind::WaitOver
                | EventKind::Notified => (MarkKind::Read, String::new()),
                _ if blame.is_some() => (MarkKind::Read, String::new()),
                _ => return None,
            };
            if let Some(blame) = blame {
                label = if label.is_empty() { text.to_owned() } else { label };
                label += if blame.shown.late == Some(step) { ", too late" } else { "" };
                kind = kind.min(MarkKind::Cause);
            }
            let is_explained = kind < MarkKind::Write
                && (kind != MarkKind::Failure
                    || self.blames.iter().any(|blame| blame.step == step));
            routine += usize::from(!is_explained);
            (is_explained || routine <= MOST_MARKS).then_some(Mark { step, kind, label })
        });
        let mut marks: Vec<Mark> = marks.collect();
        if marks.len() > MOST_LABELS {
            marks
                .iter_mut()
                .filter(|mark| mark.kind >= MarkKind::Write)
                .for_each(|mark| mark.label.clear());
        }
        marks
    }
}
