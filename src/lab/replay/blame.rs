//! A failure and its cause, as places among a trace's events.

use super::trials::{Shown, Trials, written};
use crate::{
    render::{
        describe::{self, Describe},
        format::{plural, short},
    },
    scenario::TestId,
    sim::{Actor, Cause, Event, EventKind, Failure, Simulator, Subject, Trace},
};

/// So many failures of a run get a blame.
pub(super) const MOST_FAILURES: usize = 20;

/// A failure, with indices into [`Trace::events`].
#[derive(Clone, Debug)]
pub(super) struct Blame {
    /// Its index in [`Trace::failures`].
    pub failure: usize,
    pub step: usize,
    pub shown: Shown,
    /// The other side of a data race.
    rival: Option<usize>,
    /// Where the tasks involved were stuck.
    pub blocked: Vec<usize>,
}

impl Blame {
    /// For the first failures of `tests`, or of any, but those past the events that the trace keeps.
    pub fn all<'a>(
        trace: &'a Trace,
        simulator: Simulator<'a>,
        tests: Option<&[TestId]>,
    ) -> Vec<Self> {
        let mut trials = Trials::new(trace, simulator);
        let failures = trace.failures.iter().enumerate().filter(|(_, it)| concerns(it, tests));
        let first = failures.take(MOST_FAILURES);
        first.filter_map(|(index, _)| Self::new(trace, index, &mut trials)).collect()
    }

    fn new(trace: &Trace, index: usize, trials: &mut Trials) -> Option<Self> {
        let failure = &trace.failures[index];
        let step = trace.events.iter().position(|event| *event == failure.event)?;
        let before = &trace.events[..step];
        let (mut shown, mut rival) = (Shown::default(), None);
        if let EventKind::Fail(Cause::Race { other, .. }) = &failure.event.kind {
            let is_access = |event: &Event| match written(event) {
                Some(_) => other.write,
                None => !other.write && !event.seen.is_empty(),
            };
            rival = before.iter().rposition(|event| {
                event.actor == Some(other.actor) && event.time == other.time && is_access(event)
            });
        } else {
            shown = trials.explain(failure, step);
        }
        let stuck = |blocked: &Event| {
            before
                .iter()
                .rposition(|event| event.actor == blocked.actor && event.step == blocked.step)
        };
        let blocked = failure.blocked.iter().filter_map(stuck).collect();
        Some(Self { failure: index, step, shown, rival, blocked })
    }

    /// The writes that did it or came too late, or the other side of a race.
    pub fn culprits(&self) -> impl Iterator<Item = usize> {
        self.shown.writes.iter().copied().chain(self.shown.late).chain(self.rival)
    }

    /// From each culprit to the step that it decided, and from a deciding branch to the failure.
    pub fn arrows(&self) -> impl Iterator<Item = [usize; 2]> {
        let decided = self.shown.branch.unwrap_or(self.step);
        let from_branch = self.shown.branch.map(|branch| [branch, self.step]);
        self.culprits().map(move |culprit| [culprit, decided]).chain(from_branch)
    }

    /// Who failed, who is to blame and who was stuck.
    pub fn actors(&self, trace: &Trace) -> Vec<Actor> {
        let blocked = &trace.failures[self.failure].blocked;
        let holders = blocked.iter().filter_map(|event| match event.kind {
            EventKind::LockWait { holder, .. } => Some(holder),
            _ => None,
        });
        let steps = [self.step].into_iter().chain(self.culprits()).chain(self.shown.branch);
        let steps = steps.chain(self.blocked.iter().copied());
        steps.filter_map(|step| trace.events[step].actor).chain(holders).collect()
    }

    /// What went wrong and why, as a title.
    pub fn finding(&self, trace: &Trace) -> String {
        let (describe, failure) = (Describe(&trace.scenario), &trace.failures[self.failure]);
        let event = &failure.event;
        let name = |actor: Actor| short(&describe.subject(actor.subject)).to_owned();
        let headline = match failure.victims.first() {
            Some(&(test, outcome)) => {
                format!("{} {}", short(&trace.scenario[test].name), describe::outcome(outcome))
            }
            None => {
                format!("{} failed", event.actor.map_or(format!("Process {}", event.process), name))
            }
        };
        let EventKind::Fail(cause) = &event.kind else {
            return headline;
        };
        let is_own = |actor: &Actor| {
            failure.victims.iter().any(|victim| actor.subject == Subject::Test(victim.0))
        };
        let stray = event
            .actor
            .filter(|actor| actor.task > 0 && !failure.victims.is_empty() && !is_own(actor));
        let stuck = failure.blocked.first().and_then(|blocked| blocked.step.as_ref());
        match cause {
            Cause::Race { location, other, .. } => {
                let (rival, cell) = (name(other.actor), describe.location(*location));
                format!("{headline}: a data race with {rival} on {cell}")
            }
            _ if let Some(actor) = stray.filter(|&actor| describe.is_background(actor)) => {
                format!("{headline}: {} failed under it", describe.task(actor))
            }
            _ if let Some(task) = stray => {
                format!("{headline}: a task of {} failed under it", name(task))
            }
            _ if let Some(reason) = self.reason(trace) => headline + &reason,
            Cause::Timeout | Cause::WaitTimeout(None)
                if let Some(step) = stuck.or(event.step.as_ref()) =>
            {
                format!("{headline} at “{}”", step.text)
            }
            Cause::Expect(None) if let Some(step) = &event.step => {
                format!("{headline} at “{}”", step.text)
            }
            Cause::Crash(Some(message)) => format!("{headline}: {message}"),
            cause => format!("{headline}: {}", describe.cause(cause)),
        }
    }

    /// What the trials showed, as the rest of a title.
    fn reason(&self, trace: &Trace) -> Option<String> {
        let (describe, events) = (Describe(&trace.scenario), &trace.events);
        let branch = self.shown.branch.map(|step| branch_taken(&events[step], ['“', '”']));
        let Some(write) = self.culprits().next().map(|step| &events[step]) else {
            return branch.map(|branch| format!(": {branch}"));
        };
        let (writer, cell) = (write.actor?, describe.location(written(write)?));
        let name = short(&describe.subject(writer.subject)).to_owned();
        let who = match events[self.step].actor {
            Some(own) if own.job == writer.job && writer.task == 0 => "its body".into(),
            _ if describe.is_background(writer) => describe.task(writer),
            Some(own) if own.job == writer.job && writer.name.is_some() => {
                format!("its task {}", describe.task(writer))
            }
            Some(own) if own.job == writer.job => "its task".into(),
            Some(own) if own.subject == writer.subject => "its own earlier execution".into(),
            _ if writer.task > 0 => format!("a task of {name}"),
            _ => name,
        };
        if self.shown.late.is_none() {
            let others = match self.shown.writes.len() as u64 - 1 {
                0 => String::new(),
                others => format!(", and {}", plural(others, "other change")),
            };
            let branch = branch.map(|branch| format!(": {branch}")).unwrap_or_default();
            let deed = match write.kind {
                EventKind::Send { .. } => format!("sent to {cell}"),
                EventKind::Receive { location, .. } => {
                    format!("received from {}", describe.location(location))
                }
                _ => format!("changed {cell}"),
            };
            return Some(format!("{branch} after {who} {deed}{others}"));
        }
        let when = match write.time - events[self.shown.branch.unwrap_or(self.step)].time {
            ..=0 => "only afterwards".into(),
            late => format!("{} too late", describe.time(late)),
        };
        let branch = branch.map(|branch| format!("{branch}, as ")).unwrap_or_default();
        Some(format!(": {branch}{who} wrote {cell} {when}"))
    }
}

/// Whether `failure` failed one of the sorted `tests`. Any does if there is no such list.
pub(super) fn concerns(failure: &Failure, tests: Option<&[TestId]>) -> bool {
    tests.is_none_or(|tests| failure.victims.iter().any(|it| tests.binary_search(&it.0).is_ok()))
}

/// "`if ready` was false", with these quotation marks.
pub(super) fn branch_taken(event: &Event, [open, close]: [char; 2]) -> String {
    let step = event.step.as_ref().map_or("", |step| &step.text);
    format!("{open}{step}{close} was {}", event.kind == EventKind::Branch { holds: true })
}
