//! A run as stretches of time, for drawing.

use crate::{
    scenario::{Nanos, Outcome, TestId},
    sim::{Actor, Cause, Event, EventKind, Subject},
};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// A stretch of time in which a job or one of its tasks did one thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activity {
    /// Who did it.
    pub actor: Actor,
    /// The process slot.
    pub worker: u32,
    /// The process.
    pub process: u32,
    /// The thread that the job took: the lowest that was free, from 0. A background actor takes
    /// none, and has 0.
    pub thread: u32,
    /// What it did.
    pub doing: Doing,
    /// When it began.
    pub start: Nanos,
    /// When it ended.
    pub end: Nanos,
}

/// The kinds of [`Activity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doing {
    /// A whole attempt at a test, which overlaps the activities of its tasks.
    Attempt(Outcome),
    /// Likewise, a group's `before_all` or its teardown.
    Hook,
    /// Held back as a parallel test, before the attempt.
    Held,
    /// In `work`, on a core.
    Work,
    /// In `sleep`.
    Sleep,
    /// In `wait`, `join` or `lock`, or at a queue.
    Wait,
    /// Ready, with no core free.
    Queued,
}

#[derive(Default)]
struct Builder {
    activities: Vec<Activity>,
    /// By job: its attempt or hook, while it holds a thread, and the thread that it last held.
    jobs: FxHashMap<u32, usize>,
    thread_of: FxHashMap<u32, u32>,
    /// By process: the threads given back, and how many have been used.
    threads: FxHashMap<u32, (BTreeSet<u32>, u32)>,
    /// By process, job and task.
    tasks: BTreeMap<(u32, u32, u32), TaskState>,
    held: FxHashMap<TestId, Nanos>,
}

#[derive(Default)]
struct TaskState {
    open: Option<usize>,
    /// What is left of its `work` step, which can be preempted.
    work_left: Nanos,
    in_wait: bool,
}

pub(super) fn from_events(events: &[Event]) -> Vec<Activity> {
    let mut builder = Builder::default();
    for event in events {
        match (event.actor, &event.kind) {
            (Some(actor), _) => builder.add(actor, event),
            (None, EventKind::Held(test)) => _ = builder.held.entry(*test).or_insert(event.time),
            (None, EventKind::ProcessDied | EventKind::ProcessExit) => builder.end_process(event),
            _ => {}
        }
    }
    let end = events.last().map_or(0, |event| event.time);
    builder.activities.iter_mut().for_each(|activity| activity.end = activity.end.min(end));
    builder.activities.retain(|activity| {
        activity.end > activity.start || matches!(activity.doing, Doing::Attempt(_) | Doing::Hook)
    });
    builder.activities.sort_by_key(|activity| activity.start);
    builder.activities
}

impl Builder {
    fn add(&mut self, actor: Actor, event: &Event) {
        match event.kind {
            EventKind::Start { .. } => {
                self.take_thread(actor, event, Doing::Attempt(Outcome::NotRun))
            }
            EventKind::HookStart { .. } => self.take_thread(actor, event, Doing::Hook),
            EventKind::Finish { outcome, .. } => {
                self.free_thread(actor, event, Doing::Attempt(outcome))
            }
            EventKind::HookEnd => self.free_thread(actor, event, Doing::Hook),
            _ => {}
        }
        let key = (event.process, actor.job, actor.task);
        let mut task = self.tasks.remove(&key).unwrap_or_default();
        if let Some(open) = task.open.take().map(|open| &mut self.activities[open]) {
            open.end = event.time;
            task.work_left -= if open.doing == Doing::Work { open.end - open.start } else { 0 };
        }
        let (mut actor, mut key) = (actor, key);
        let doing = match event.kind {
            EventKind::Work { duration } => {
                task.work_left = duration;
                Some(Doing::Work)
            }
            EventKind::Wait => {
                task.in_wait = true;
                Some(Doing::Wait)
            }
            EventKind::Sleep { .. } => Some(Doing::Sleep),
            EventKind::Join | EventKind::LockWait { .. } => Some(Doing::Wait),
            EventKind::Queued => Some(Doing::Queued),
            EventKind::Resume | EventKind::Fail(Cause::Race { .. }) if task.in_wait => {
                Some(Doing::Wait)
            }
            EventKind::Resume if task.work_left > 0 => Some(Doing::Work),
            // What the body was doing when it timed out, it now does as a task.
            EventKind::Abandoned { task: number } => {
                let interrupted = |activity: &&Activity| {
                    activity.actor == actor && !matches!(activity.doing, Doing::Attempt(_))
                };
                let doing =
                    self.activities.iter().rfind(interrupted).map(|activity| activity.doing);
                (actor.task, key.2) = (number, number);
                doing
            }
            _ => return,
        };
        task.open = doing.map(|doing| self.begin(actor, event, doing));
        self.tasks.insert(key, task);
    }

    fn begin(&mut self, actor: Actor, event: &Event, doing: Doing) -> usize {
        let (&Event { worker, process, time: start, .. }, end) = (event, Nanos::MAX);
        let thread = self.thread_of.get(&actor.job).copied().unwrap_or(0);
        self.activities.push(Activity { actor, worker, process, thread, doing, start, end });
        self.activities.len() - 1
    }

    fn take_thread(&mut self, actor: Actor, event: &Event, doing: Doing) {
        let (free, used) = self.threads.entry(event.process).or_default();
        let thread = free.pop_first().unwrap_or_else(|| std::mem::replace(used, *used + 1));
        self.thread_of.insert(actor.job, thread);
        if let Subject::Test(test) = actor.subject
            && let Some(since) = self.held.remove(&test)
        {
            let held = self.begin(actor, event, Doing::Held);
            (self.activities[held].start, self.activities[held].end) = (since, event.time);
        }
        let index = self.begin(actor, event, doing);
        self.jobs.insert(actor.job, index);
    }

    fn free_thread(&mut self, actor: Actor, event: &Event, doing: Doing) {
        if let Some(activity) =
            self.jobs.remove(&actor.job).map(|index| &mut self.activities[index])
        {
            (activity.doing, activity.end) = (doing, event.time);
            self.threads.entry(event.process).or_default().0.insert(activity.thread);
        }
    }

    fn end_process(&mut self, event: &Event) {
        let tasks =
            self.tasks.extract_if((event.process, 0, 0)..(event.process + 1, 0, 0), |_, _| true);
        for ((_, job, _), task) in tasks {
            for &open in task.open.iter().chain(self.jobs.get(&job)) {
                self.activities[open].end = event.time;
            }
        }
    }
}
