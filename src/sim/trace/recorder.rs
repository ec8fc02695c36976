//! Keeps a run's events, and works out where each failing value came from.

use super::{Evidence, Failure, Trace};
use crate::{
    scenario::{Nanos, Outcome, Scenario, TestId, limits},
    sim::{
        Actor, Cause, Event, EventKind, Input, Location, Observer, Results, Seen, Stray, Subject,
        kept::ENTRY_BYTES,
    },
};
use rustc_hash::FxHashMap;
use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

/// How many values or blocked tasks one failure lists.
const MOST_DETAILS: usize = 12;

#[derive(Default)]
pub(super) struct Recorder {
    pub results: Results,
    pub events: Vec<Event>,
    pub omitted: u64,
    pub failures: Vec<Failure>,
    /// The last change to each cell, by key. The key `None` stands for a resource as a whole.
    changes: FxHashMap<Location, FxHashMap<Option<i64>, Change>>,
    /// The last change to any key of each resource.
    latest_changes: FxHashMap<Location, Arc<Event>>,
    /// By job, task and local.
    locals: BTreeMap<(u32, u32, u32), LocalRead>,
    /// The cells that a failing step found unwritten, with indexes of the failure and its evidence.
    awaited: FxHashMap<Location, Vec<(usize, usize)>>,
    /// The signals that a `wait for` gave up on, likewise.
    missed: FxHashMap<Location, Vec<(usize, usize)>>,
    /// The last `notify` of each signal.
    signals: FxHashMap<Location, Arc<Event>>,
    /// For each item in a queue that has been used, the step that put it there.
    senders: FxHashMap<Location, VecDeque<Option<Arc<Event>>>>,
    /// By resource: how many items it starts with, if it is a queue.
    start_lengths: Vec<Option<usize>>,
    holders: FxHashMap<Location, Vec<Actor>>,
    /// By job and task: the step in which it is spending time.
    blocked: BTreeMap<(u32, u32), Event>,
    /// Indexes into `failures`: those of each job, and the one that kills each process.
    of_job: FxHashMap<u32, Vec<usize>>,
    fatal: FxHashMap<u32, usize>,
    /// By worker: the last process to end.
    ended: FxHashMap<u32, u32>,
    /// The keys in all of `changes`, and the items in all of `senders`.
    nested: usize,
    /// The values that one event has seen at most, and that all of `events` have.
    most_seen: usize,
    all_seen: usize,
    /// Whether its tables have passed their limit, after which it records nothing.
    pub is_full: bool,
}

/// The last `read` of a local, and the resources that went into it.
type LocalRead = (Arc<Event>, Vec<Evidence>);

/// A change to a cell and, if it built on the old value, the last change by someone else.
struct Change {
    event: Arc<Event>,
    earlier: Option<Arc<Event>>,
}

impl Observer for Recorder {
    fn wants_events(&self) -> bool {
        true
    }

    fn started(&mut self, test: TestId) {
        self.results.started(test);
    }

    fn finished(&mut self, test: TestId, outcome: Outcome, took: Nanos) {
        self.results.finished(test, outcome, took);
    }

    fn blamed(&mut self, test: TestId, outcome: Outcome) {
        self.results.blamed(test, outcome);
    }

    fn process_died(&mut self) {
        self.results.process_died();
    }

    fn unhandled_failure(&mut self) {
        self.results.unhandled_failure();
    }

    fn event(&mut self, event: Event) {
        self.most_seen = self.most_seen.max(event.seen.len());
        self.is_full |= self.bytes() > limits::RUN_BYTES;
        if self.is_full {
            return;
        } else if let Some(actor) = event.actor {
            self.follow(actor, &event);
        }
        match &event.kind {
            EventKind::ProcessDied | EventKind::ProcessExit => {
                self.ended.insert(event.worker, event.process);
            }
            // The tasks of a process end one by one, and may hand each other a lock meanwhile.
            EventKind::Lock { .. } | EventKind::Unlock { .. }
                if self.ended.get(&event.worker) == Some(&event.process) =>
            {
                return;
            }
            EventKind::Fail(cause) if self.failures.len() < Trace::MOST_FAILURES => {
                self.explain(cause, &event)
            }
            EventKind::Stray(effect) if self.failures.len() < Trace::MOST_FAILURES => {
                self.pass_on(*effect, event.process)
            }
            _ => {}
        }
        if self.events.len() < Trace::MOST_EVENTS && self.all_seen < 4 * Trace::MOST_EVENTS {
            self.all_seen += event.seen.len();
            self.events.push(event)
        } else {
            self.omitted += 1
        }
    }
}

fn whole(location: Location) -> Location {
    Location { key: None, ..location }
}

impl Recorder {
    pub fn new(scenario: &Scenario) -> Self {
        let queues = scenario.resources.iter().map(|resource| resource.queue.as_ref());
        let start_lengths = queues.map(|queue| Some(queue?.items.len())).collect();
        Self { start_lengths, ..Self::default() }
    }

    /// An estimate of what its tables take.
    fn bytes(&self) -> usize {
        let by_location = self.changes.len() + self.senders.len() + self.signals.len();
        let entries = by_location + self.nested + self.holders.len() + self.locals.len();
        let entries = entries + self.blocked.len() + self.failures.len();
        entries.saturating_mul(ENTRY_BYTES + self.most_seen * size_of::<Seen>())
    }

    /// Forgets what only a task that has ended could have used.
    fn forget_task(&mut self, job: u32, task: u32) {
        self.blocked.remove(&(job, task));
        self.locals.extract_if((job, task, 0)..(job, task + 1, 0), |_, _| true).for_each(drop);
    }

    /// Tells the failures that were `waiting` for it of a change that came too late.
    fn came_late(&mut self, waiting: Option<Vec<(usize, usize)>>, change: &Arc<Event>) {
        for (failure, evidence) in waiting.into_iter().flatten() {
            let failure = &mut self.failures[failure];
            failure.evidence[evidence].later =
                (failure.event.actor != change.actor).then(|| change.clone());
        }
    }

    fn set_local(&mut self, actor: Actor, local: u32, event: &Event) {
        let mut inputs = self.evidence(event);
        inputs.retain(|input| matches!(input.seen.input, Input::Resource(_) | Input::Count(_)));
        self.locals.insert((actor.job, actor.task, local), (Arc::new(event.clone()), inputs));
    }

    /// Follows a `send`, a `receive` or a `reset` of the queue at `location`.
    fn follow_queue(&mut self, location: Location, event: &Event) {
        let length = self.start_lengths[location.resource.index()].unwrap_or(0);
        self.nested -= self.senders.get(&location).map_or(0, VecDeque::len);
        let senders = self.senders.entry(location).or_insert_with(|| vec![None; length].into());
        let change = Arc::new(event.clone());
        match event.kind {
            EventKind::Send { .. } => senders.push_back(Some(change.clone())),
            EventKind::Receive { .. } => _ = senders.pop_front(),
            _ => *senders = vec![Some(change.clone()); length].into(),
        }
        self.nested += senders.len();
        let waiting = self.awaited.remove(&location);
        self.came_late(waiting, &change);
        self.latest_changes.insert(location, change);
    }

    fn is_queue(&self, location: Location) -> bool {
        self.start_lengths[location.resource.index()].is_some()
    }

    fn follow(&mut self, actor: Actor, event: &Event) {
        let Actor { job, task, .. } = actor;
        match event.kind {
            EventKind::Send { location, .. } => self.follow_queue(location, event),
            EventKind::Reset { location } if self.is_queue(location) => {
                self.follow_queue(location, event)
            }
            EventKind::Receive { location, ref local, .. } => {
                if let Some((local, _)) = local {
                    self.set_local(actor, *local, event);
                }
                self.follow_queue(location, event);
            }
            EventKind::Notify { location, .. } => {
                let (signal, waiting) = (Arc::new(event.clone()), self.missed.remove(&location));
                self.came_late(waiting, &signal);
                self.signals.insert(location, signal);
            }
            EventKind::Write { location, .. } | EventKind::Reset { location } => {
                let (change, keys) =
                    (Arc::new(event.clone()), self.changes.entry(whole(location)).or_default());
                let builds_on = event.seen.iter().any(|seen| {
                    matches!(seen.input, Input::Resource(read) if read == location)
                        || matches!(seen.input, Input::Local(_))
                });
                self.nested -= keys.len();
                let previous = keys.remove(&location.key).filter(|_| builds_on);
                let earlier = previous.and_then(|it| {
                    if it.event.actor == event.actor { it.earlier } else { Some(it.event) }
                });
                if location.key.is_none() {
                    keys.clear();
                }
                keys.insert(location.key, Change { event: change.clone(), earlier });
                self.nested += keys.len();
                let waiting = self.awaited.remove(&location);
                self.came_late(waiting, &change);
                self.latest_changes.insert(whole(location), change);
            }
            EventKind::Read { local, .. } => self.set_local(actor, local, event),
            EventKind::Spawn { task: child } | EventKind::Abandoned { task: child } => {
                let inherited = self.locals.range((job, task, 0)..(job, task + 1, 0));
                let inherited: Vec<_> = inherited
                    .map(|(&(_, _, local), read)| ((job, child, local), read.clone()))
                    .collect();
                self.locals.extend(inherited);
            }
            EventKind::Lock { location } => self.holders.entry(location).or_default().push(actor),
            EventKind::Unlock { location } => {
                let holders = self.holders.entry(location).or_default();
                // A body that was abandoned took the lock under another number.
                let own = holders.iter().position(|holder| *holder == actor);
                let own = own.or_else(|| holders.iter().position(|holder| holder.job == job));
                own.map(|own| holders.remove(own));
            }
            EventKind::Work { .. }
            | EventKind::Sleep { .. }
            | EventKind::Wait
            | EventKind::Join
            | EventKind::LockWait { .. } => {
                self.blocked.insert((job, task), event.clone());
            }
            EventKind::TaskEnd | EventKind::Cancelled => self.forget_task(job, task),
            EventKind::HookEnd => _ = self.blocked.remove(&(job, task)),
            EventKind::Finish { outcome, retrying } => {
                self.forget_task(job, task);
                if let Subject::Test(test) = actor.subject {
                    self.attribute(event, test, outcome, retrying);
                }
                self.of_job.remove(&job);
            }
            EventKind::HookFailed { test, outcome } => self.attribute(event, test, outcome, false),
            _ => {}
        }
    }

    fn explain(&mut self, cause: &Cause, event: &Event) {
        let index = self.failures.len();
        let mut failure = Failure {
            event: event.clone(),
            victims: Vec::new(),
            retried: false,
            stray: None,
            evidence: self.evidence(event),
            blocked: Vec::new(),
        };
        match (cause, event.actor) {
            (Cause::ProcessTimeout, _) => {
                failure.blocked =
                    self.blocked_among([0, u32::MAX], |it| it.process == event.process)
            }
            (Cause::Timeout | Cause::Deadlock, Some(Actor { job, .. })) => {
                failure.blocked = self.blocked_among([job; 2], |_| true)
            }
            (Cause::Leak(_), Some(Actor { job, .. })) => {
                failure.blocked = self.blocked_among([job; 2], |it| it.actor != event.actor)
            }
            (&Cause::Race { blamed: Some(job), .. }, Some(actor)) if actor.job != job => {
                self.of_job.entry(job).or_default().push(index)
            }
            _ => {}
        }
        for (position, evidence) in failure.evidence.iter().enumerate() {
            let waiting = match (evidence.seen.input, &evidence.source) {
                (Input::Resource(location), None) => self.awaited.entry(location),
                (Input::Count(location), _) if self.is_queue(location) => {
                    self.awaited.entry(location)
                }
                (Input::Signal(location), _) => self.missed.entry(location),
                _ => continue,
            };
            waiting.or_default().push((index, position));
        }
        if matches!(cause, Cause::Crash(_) | Cause::ProcessTimeout) {
            self.fatal.entry(event.process).or_insert(index);
        }
        if let Some(actor) = event.actor {
            self.of_job.entry(actor.job).or_default().push(index);
        }
        self.failures.push(failure);
    }

    /// Notes whom the latest failure, which is a stray task's, has hit.
    fn pass_on(&mut self, effect: Stray, process: u32) {
        let index = self.failures.len() - 1;
        self.failures[index].stray = Some(effect);
        match effect {
            Stray::Crashes => _ = self.fatal.entry(process).or_insert(index),
            Stray::FailsEnded(test) => self.failures[index].victims.push((test, Outcome::Failed)),
            Stray::FailsJob(job) => self.of_job.entry(job).or_default().push(index),
            Stray::FailsRun | Stray::Ignored => {}
        }
    }

    fn blocked_among(&self, [first, last]: [u32; 2], keep: impl Fn(&Event) -> bool) -> Vec<Event> {
        let events = self.blocked.range((first, 0)..=(last, u32::MAX)).map(|(_, event)| event);
        let mut events: Vec<_> =
            events.filter(|event| keep(event)).take(MOST_DETAILS).cloned().collect();
        for event in &mut events {
            if let EventKind::LockWait { location, holder, .. } = &mut event.kind {
                *holder = self.holders[location].first().copied().unwrap_or(*holder);
            }
        }
        events
    }

    /// Names `test` as a victim of the failures that led to `event`.
    fn attribute(&mut self, event: &Event, test: TestId, outcome: Outcome, retried: bool) {
        let own = event.actor.and_then(|actor| self.of_job.get(&actor.job)).into_iter().flatten();
        let fatal = self.fatal.get(&event.process).filter(|_| outcome == Outcome::Crashed);
        for &index in own.chain(fatal).filter(|_| outcome.is_failure()) {
            let failure = &mut self.failures[index];
            failure.retried = retried;
            if failure.victims.last().is_none_or(|&(last, _)| last != test) {
                failure.victims.push((test, outcome));
            }
        }
    }

    fn evidence(&self, event: &Event) -> Vec<Evidence> {
        let local = |seen: &Seen| match (seen.input, event.actor) {
            (Input::Local(local), Some(actor)) => self.locals.get(&(actor.job, actor.task, local)),
            _ => None,
        };
        let direct = event.seen.iter().map(|seen| {
            let (source, earlier) = match seen.input {
                Input::Resource(item) if self.is_queue(item) => {
                    let senders = self.senders.get(&whole(item)).zip(item.key);
                    (senders.and_then(|(senders, at)| senders.get(at as usize)?.as_ref()), None)
                }
                Input::Signal(location) => (self.signals.get(&location), None),
                Input::Resource(location) => {
                    let keys = self.changes.get(&whole(location));
                    let change = keys.and_then(|keys| keys.get(&location.key).or(keys.get(&None)));
                    (change.map(|it| &it.event), change.and_then(|it| it.earlier.clone()))
                }
                Input::Count(location) => (self.latest_changes.get(&location), None),
                _ => (local(seen).map(|(read, _)| read), None),
            };
            Evidence { seen: *seen, source: source.cloned(), earlier, later: None }
        });
        let behind_locals =
            event.seen.iter().filter_map(local).flat_map(|(_, inputs)| inputs).cloned();
        let mut evidence: Vec<Evidence> = Vec::new();
        for item in direct.chain(behind_locals) {
            if evidence.len() < MOST_DETAILS && evidence.iter().all(|known| known.seen != item.seen)
            {
                evidence.push(item);
            }
        }
        evidence
    }
}
