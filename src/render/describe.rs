//! Events in words.

use super::format::plural;
use crate::{
    scenario::{GroupId, Nanos, Outcome, Scenario, Timers, Word, format_duration},
    sim::{Actor, Cause, Event, EventKind, Evidence, Input, Location, Stray, Subject},
};

pub(crate) fn outcome(outcome: Outcome) -> String {
    outcome.to_string().replace('_', " ")
}

/// What a runner made of a failure in a task whose test had ended.
pub(crate) fn stray(effect: Stray) -> &'static str {
    match effect {
        Stray::Crashes => "the failure brought down the process",
        Stray::FailsRun => "no test fails for it, but the run does",
        Stray::FailsEnded(_) => "the runner failed that test afterwards",
        Stray::FailsJob(_) => "the runner failed the test that was running",
        Stray::Ignored => "the runner ignored the failure",
    }
}

/// Puts the parts of a run into words, which may hold users' text as it is.
#[derive(Clone, Copy)]
pub(crate) struct Describe<'a>(pub &'a Scenario);

impl Describe<'_> {
    pub fn subject(self, subject: Subject) -> String {
        match subject {
            Subject::Test(test) => self.0[test].name.clone(),
            Subject::Group(GroupId::ROOT) => "process hooks".into(),
            Subject::Group(group) => format!("{} hooks", self.0[group].name),
        }
    }

    pub fn actor(self, actor: Actor) -> String {
        match actor.task {
            0 => self.subject(actor.subject),
            _ if self.is_background(actor) => format!("{} (background)", self.task(actor)),
            _ => format!("{} ({})", self.subject(actor.subject), self.task(actor)),
        }
    }

    /// What a spawned task is called within its test.
    pub fn task(self, actor: Actor) -> String {
        match actor.name {
            Some(name) => self.0.task_names[name.index()].clone(),
            None => format!("task {}", actor.task),
        }
    }

    /// Whether `actor` runs process hooks that the user never wrote, to start `[background]`.
    pub fn only_starts_actors(self, actor: Actor) -> bool {
        let hooks = &self.0[GroupId::ROOT].hooks;
        (actor.subject, actor.task) == (Subject::Group(GroupId::ROOT), 0)
            && hooks.after_all.steps.is_empty()
            && hooks.before_all.steps.iter().all(|step| step.action.starts_actor())
    }

    pub fn is_background(self, actor: Actor) -> bool {
        actor.name.is_some_and(|name| self.0.is_background(name))
    }

    pub fn location(self, location: Location) -> String {
        let name = &self.0[location.resource].name;
        location.key.map_or_else(|| name.clone(), |key| format!("{name}[{key}]"))
    }

    pub fn value_at(self, location: Location, value: Word) -> String {
        self.0.show_value(self.0[location.resource].ty(), value)
    }

    /// An instant or a span of time, to the microsecond once it is that long.
    pub fn time(self, nanos: Nanos) -> String {
        format_duration(if nanos < 1_000_000 {
            nanos
        } else {
            nanos.saturating_add(500) / 1000 * 1000
        })
    }

    /// What happened; none for bookkeeping that a reader does not need.
    pub fn event(self, event: &Event) -> Option<String> {
        let step = event.step.as_ref().map_or("", |step| &step.text);
        let with = |result: String| {
            if step.ends_with(&result) { step.to_owned() } else { format!("{step}  -> {result}") }
        };
        let runner = &self.0.runner;
        Some(match &event.kind {
            EventKind::ProcessStart => format!("process {} starts", event.process),
            EventKind::ProcessExit => format!("process {} exits", event.process),
            EventKind::ProcessDied => format!("process {} dies", event.process),
            EventKind::Held(_) => {
                "is parallel, so it pauses until the rest of its group is done".into()
            }
            EventKind::Start { attempt: 1, pass } if runner.count > 1 => {
                format!("starts pass {pass}")
            }
            EventKind::Start { attempt: 1, .. } => "starts".into(),
            EventKind::Start { attempt, .. } => format!("starts attempt {attempt}"),
            EventKind::Finish { outcome: ended, retrying } => {
                outcome(*ended) + if *retrying { ", and will be retried" } else { "" }
            }
            EventKind::HookStart { .. }
                if event.actor.is_some_and(|it| self.only_starts_actors(it)) =>
            {
                return None;
            }
            EventKind::HookStart { teardown: false } => "set-up starts".into(),
            EventKind::HookStart { teardown: true } => "teardown starts".into(),
            EventKind::HookFailed { test, outcome: ended } => {
                format!("{} counts as {}", self.0[*test].name, outcome(*ended))
            }
            EventKind::Write { location, value } => {
                with(format!("{} = {}", self.location(*location), self.value_at(*location, *value)))
            }
            EventKind::Read { name, ty, value, .. } => {
                with(format!("{name} = {}", self.0.show_value(*ty, *value)))
            }
            EventKind::Work { duration } | EventKind::Sleep { duration } => {
                with(self.time(*duration))
            }
            EventKind::Reset { .. }
            | EventKind::Join
            | EventKind::Lock { .. }
            | EventKind::Call
            | EventKind::Leave => step.into(),
            EventKind::Notify { woken: 0, .. } => with("lost, as nobody is waiting".into()),
            EventKind::Notify { woken, .. } => {
                with(format!("wakes {}", plural((*woken).into(), "task")))
            }
            EventKind::Notified => with("notified".into()),
            EventKind::Send { .. } if event.seen.is_empty() => step.into(),
            EventKind::Send { location, value } => with(self.value_at(*location, *value)),
            EventKind::Receive { location, value, local } => {
                let name = local.as_ref().map(|(_, name)| format!("{name} = ")).unwrap_or_default();
                with(name + &self.value_at(*location, *value))
            }
            EventKind::Select { ready: 1 } => with("one case is ready".into()),
            EventKind::Select { ready } => {
                with(format!("{ready} cases are ready, so chance decides"))
            }
            EventKind::After => with("no case is ready in time, so `after` runs".into()),
            EventKind::Advance { elapsed, fires: true } => {
                with(format!("a timer fires at {} of fake time", self.time(*elapsed)))
            }
            EventKind::Advance { elapsed, .. } => {
                with(format!("the fake clock is at {}", self.time(*elapsed)))
            }
            EventKind::Background => "starts".into(),
            EventKind::Expect => with("holds".into()),
            EventKind::Branch { holds } => format!("{step}  -> {holds}"),
            // A loop that only sleeps runs as a wait for its condition to be false.
            EventKind::Wait if step.starts_with("while") => format!("{step}  -> true, so it loops"),
            EventKind::WaitOver if step.starts_with("while") => format!("{step}  -> false"),
            EventKind::Wait => with("not yet".into()),
            EventKind::WaitOver => with("holds".into()),
            EventKind::LockWait { behind: Some(writer), .. } => {
                with(format!("behind {}, which waits to write", self.actor(*writer)))
            }
            EventKind::LockWait { holder, .. } => with(format!("held by {}", self.actor(*holder))),
            EventKind::Unlock { location } => format!("unlocks {}", self.location(*location)),
            EventKind::Queued => "waits for a core".into(),
            EventKind::Spawn { .. } if step != "spawn" => step.into(),
            EventKind::Spawn { task } => with(format!("task {task}")),
            EventKind::Abandoned { task } => format!("the body runs on as task {task}"),
            EventKind::Cancelled => "is cancelled".into(),
            EventKind::Defer => "a defer runs".into(),
            EventKind::Cleanup => "a cleanup runs".into(),
            EventKind::Fail(Cause::Expect(_)) => with("false".into()),
            EventKind::Fail(Cause::Crash(_)) => step.into(),
            EventKind::Fail(cause) if step.is_empty() => self.cause(cause),
            EventKind::Fail(cause) => with(self.cause(cause)),
            EventKind::Stray(Stray::FailsEnded(test)) => {
                format!("{} counts as failed", self.0[*test].name)
            }
            EventKind::Stray(_) | EventKind::Resume | EventKind::TaskEnd | EventKind::HookEnd => {
                return None;
            }
        })
    }

    /// What a real runner would say about a failure.
    pub fn cause(self, cause: &Cause) -> String {
        match cause {
            Cause::Expect(message) => message.as_deref().unwrap_or("an expectation failed").into(),
            Cause::WaitTimeout(message) => message.as_deref().unwrap_or("gave up waiting").into(),
            Cause::Timeout => "out of time".into(),
            Cause::Deadlock => "deadlock: nothing can ever happen again".into(),
            Cause::Crash(message) => {
                message.as_ref().map_or("crash".into(), |message| format!("crash: {message}"))
            }
            Cause::ProcessTimeout => "the process is out of time".into(),
            Cause::Race { location, other, .. } => {
                let access = if other.write { "write" } else { "read" };
                format!(
                    "data race on {} with a {access} by {} at {}",
                    self.location(*location),
                    self.actor(other.actor),
                    self.time(other.time)
                )
            }
            Cause::Leak(tasks) => format!("ends with {}", plural((*tasks).into(), "live task")),
        }
    }

    /// A value that a step saw, and who made it so.
    pub fn evidence(self, Evidence { seen, source, .. }: &Evidence) -> String {
        let value = self.0.show_value(seen.ty, seen.value);
        let name = match (seen.input, source.as_deref().map(|source| &source.kind)) {
            (Input::Resource(location), _) => self.location(location),
            (Input::Signal(location), _) => {
                let name = self.location(location);
                return match source {
                    Some(source) => format!("{name} was notified too early: {}", self.deed(source)),
                    None => format!("nothing had notified {name}"),
                };
            }
            (Input::Count(location), _) if self.0[location.resource].queue.is_some() => {
                format!("len({})", self.location(location))
            }
            (Input::Count(location), _) => format!("count({})", self.location(location)),
            (
                Input::Local(_),
                Some(
                    EventKind::Read { name, .. }
                    | EventKind::Receive { local: Some((_, name)), .. },
                ),
            ) => name.to_string(),
            (Input::Local(_), _) => return format!("a local was {value}"),
            (Input::Builtin(builtin), _) => return format!("{builtin} was {value}"),
            (Input::Draw(distribution), _) => return format!("{distribution} drew {value}"),
        };
        match source {
            Some(source) => format!("{name} was {value}: {}", self.deed(source)),
            None => format!("{name} was {value}, its start value: nothing had written it"),
        }
    }

    /// Who took a step, and when.
    pub fn deed(self, event: &Event) -> String {
        let who = event.actor.map(|actor| self.actor(actor)).unwrap_or_default();
        let step = event.step.as_ref().map_or("", |step| &step.text);
        format!("{who} ran `{step}` at {}", self.time(event.time))
    }

    /// What a task that has not ended is doing.
    pub fn blocked(self, event: &Event) -> String {
        let who = event.actor.map(|actor| self.actor(actor)).unwrap_or_default();
        let step = event.step.as_ref().map_or("", |step| &step.text);
        let is_fake = matches!(event.actor.map(|actor| actor.subject), Some(Subject::Test(test)) if self.0[test].timers == Timers::Fake);
        let doing = match &event.kind {
            EventKind::LockWait { location, behind: Some(writer), .. } => format!(
                "waits for the lock on {}, behind {}",
                self.location(*location),
                self.actor(*writer)
            ),
            EventKind::LockWait { location, holder, .. } => format!(
                "waits for the lock on {}, held by {}",
                self.location(*location),
                self.actor(*holder)
            ),
            EventKind::Join if step == "join" => "waits for its tasks".into(),
            EventKind::Sleep { .. } if is_fake => format!("is in `{step}`, on a fake clock"),
            _ => format!("is in `{step}`"),
        };
        format!("{who} {doing}, since {}", self.time(event.time))
    }
}
