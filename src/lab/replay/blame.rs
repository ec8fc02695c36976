//! A failure and its cause, as places among a trace's events.

use crate::{
    render::{
        describe::{self, Describe},
        format::short,
    },
    sim::{Actor, Cause, Event, EventKind, Failure, Subject, Trace},
};

/// A failure, with indices into [`Trace::events`].
pub(super) struct Blame<'a> {
    pub failure: &'a Failure,
    pub cause: &'a Cause,
    pub step: usize,
    /// The write that did it, or came too late, or the other side of a race.
    pub culprit: Option<usize>,
    /// Where the tasks involved were stuck.
    pub blocked: Vec<usize>,
}

impl<'a> Blame<'a> {
    /// None if the failure is past the events that the trace keeps.
    pub fn new(trace: &Trace, failure: &'a Failure) -> Option<Self> {
        let EventKind::Fail(cause) = &failure.event.kind else {
            return None;
        };
        let step = trace.events.iter().position(|event| *event == failure.event)?;
        let (before, after) = trace.events.split_at(step);
        let culprit = if let Cause::Race { other, .. } = cause {
            let is_access = |event: &Event| match event.kind {
                EventKind::Write { .. } | EventKind::Reset { .. } => other.write,
                _ => !other.write && !event.seen.is_empty(),
            };
            before.iter().rposition(|event| {
                event.actor == Some(other.actor) && event.time == other.time && is_access(event)
            })
        } else if let Some(write) = failure.guilty_write() {
            before.iter().rposition(|event| event == write)
        } else {
            let late = failure.evidence.iter().find_map(|evidence| evidence.later.as_deref());
            late.and_then(|late| Some(step + after.iter().position(|event| event == late)?))
        };
        let stuck = |blocked: &Event| {
            before
                .iter()
                .rposition(|event| event.actor == blocked.actor && event.step == blocked.step)
        };
        Some(Self {
            failure,
            cause,
            step,
            culprit,
            blocked: failure.blocked.iter().filter_map(stuck).collect(),
        })
    }

    /// Who failed, who is to blame and who was stuck.
    pub fn actors(&self, trace: &Trace) -> Vec<Actor> {
        let holders = self.failure.blocked.iter().filter_map(|event| match event.kind {
            EventKind::LockWait { holder, .. } => Some(holder),
            _ => None,
        });
        let steps = [self.step].into_iter().chain(self.culprit).chain(self.blocked.iter().copied());
        steps.filter_map(|step| trace.events[step].actor).chain(holders).collect()
    }

    pub fn is_late(&self) -> bool {
        self.culprit > Some(self.step)
    }

    /// What went wrong and why, as a title.
    pub fn finding(&self, trace: &Trace) -> String {
        let describe = Describe(&trace.scenario);
        let event = &self.failure.event;
        let name = |actor: Actor| short(&describe.subject(actor.subject)).to_owned();
        let headline = match self.failure.victims.first() {
            Some(&(test, outcome)) => {
                format!("{} {}", short(&trace.scenario[test].name), describe::outcome(outcome))
            }
            None => {
                format!("{} failed", event.actor.map_or(format!("Process {}", event.process), name))
            }
        };
        let write =
            self.culprit.map(|step| &trace.events[step]).and_then(|write| match write.kind {
                EventKind::Write { location, .. } | EventKind::Reset { location } => {
                    Some((write, write.actor?, describe.location(location)))
                }
                _ => None,
            });
        let is_own = |actor: &Actor| {
            self.failure.victims.iter().any(|victim| actor.subject == Subject::Test(victim.0))
        };
        let stray = event
            .actor
            .filter(|actor| actor.task > 0 && !self.failure.victims.is_empty() && !is_own(actor));
        let stuck = self.failure.blocked.first().and_then(|blocked| blocked.step.as_ref());
        match (self.cause, write) {
            (Cause::Race { location, other, .. }, _) => {
                format!(
                    "{headline}: a data race with {} on {}",
                    name(other.actor),
                    describe.location(*location)
                )
            }
            _ if let Some(task) = stray => {
                format!("{headline}: a task of {} failed under it", name(task))
            }
            (_, Some((write, writer, resource))) => {
                let who = match event.actor {
                    Some(own) if own.job == writer.job && writer.task == 0 => "its body".into(),
                    Some(own) if own.job == writer.job => "its task".into(),
                    Some(own) if own.subject == writer.subject => {
                        "its own earlier execution".into()
                    }
                    _ if writer.task > 0 => format!("a task of {}", name(writer)),
                    _ => name(writer),
                };
                match write.time - event.time {
                    _ if !self.is_late() => format!("{headline} after {who} changed {resource}"),
                    0 => format!("{headline}: {who} wrote {resource} only afterwards"),
                    late => format!(
                        "{headline}: {who} wrote {resource} {} too late",
                        describe.time(late)
                    ),
                }
            }
            (Cause::Timeout | Cause::WaitTimeout, None)
                if let Some(step) = stuck.or(event.step.as_ref()) =>
            {
                format!("{headline} at “{}”", step.text)
            }
            (Cause::Expect(None), None) if let Some(step) = &event.step => {
                format!("{headline} at “{}”", step.text)
            }
            (Cause::Crash(Some(message)), None) => format!("{headline}: {message}"),
            (cause, None) => format!("{headline}: {}", describe.cause(cause)),
        }
    }
}
