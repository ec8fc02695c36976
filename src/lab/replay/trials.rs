//! What decided a failure, shown by making the same run again with one thing changed.
//!
//! A write is to blame if the test passes without it. Failing that, a branch decided the run if the test
//! passes the other way, and a write came too late if the test passes on seeing its value in time.

use crate::{
    experiment::Ordered,
    scenario::{Nanos, Outcome, TestId, Word},
    sim::{
        Actor, Event, EventKind, Failure, Input, Location, Observer, Simulator, Steered, Steering,
        Subject, Trace,
    },
};
use rustc_hash::FxHashSet;

/// The latest suspects of each kind are tried one by one. Earlier writers are searched by halving.
const MOST_SUSPECTS: usize = 16;
/// The most writers that can share the blame.
const MOST_CULPRITS: usize = 4;
/// All trials of a replay together get about this many steps, and at least the runs below.
const WORK: u64 = 20_000_000;
const LEAST_RUNS: u64 = 60;

/// What trials showed about one failure, as indices into [`Trace::events`].
#[derive(Clone, Debug, Default)]
pub(super) struct Shown {
    /// The last write of each writer, such that the test passes only without all of these writers.
    pub writes: Vec<usize>,
    pub branch: Option<usize>,
    pub late: Option<usize>,
}

/// Makes trials for the failures of one trace.
pub(super) struct Trials<'a> {
    trace: &'a Trace,
    simulator: Simulator<'a>,
    work_left: u64,
}

/// A failure, and the execution of its first victim that has to pass.
#[derive(Clone, Copy)]
struct Target {
    step: usize,
    actor: Actor,
    test: TestId,
    execution: usize,
    retried: bool,
}

/// The writes to one cell by another job, or by another task of the job that failed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Writer {
    job: u32,
    task: Option<u32>,
    location: Location,
}

/// A writer, with how often it wrote before the failure, and where it last did.
#[derive(Clone, Copy)]
struct Suspect {
    writer: Writer,
    writes: usize,
    last: usize,
}

impl<'a> Trials<'a> {
    /// `simulator` is that of the plain program which `trace` ran.
    pub fn new(trace: &'a Trace, simulator: Simulator<'a>) -> Self {
        Self { trace, simulator, work_left: WORK.max(LEAST_RUNS * trace.events.len() as u64) }
    }

    /// What decided `failure`, which is the event at `step`.
    pub fn explain(&mut self, failure: &Failure, step: usize) -> Shown {
        let (Some(actor), Some(&(test, _))) = (failure.event.actor, failure.victims.first()) else {
            return Shown::default();
        };
        let events = &self.trace.events;
        let starts = events[..step].iter().filter(|event| {
            matches!(event.kind, EventKind::Start { attempt: 1, .. })
                && event.actor.is_some_and(|it| it.subject == Subject::Test(test))
        });
        let execution = starts.count().saturating_sub(1);
        let target = Target { step, actor, test, execution, retried: failure.retried };

        let reads = failure.evidence.iter().filter_map(|evidence| evidence.source.as_deref());
        let reads = reads.filter(|source| {
            matches!(
                source.kind,
                EventKind::Read { .. } | EventKind::Receive { local: Some(_), .. }
            )
        });
        let checks: Vec<_> =
            [&failure.event].into_iter().chain(reads).chain(&failure.blocked).collect();
        let writes = self.guilty_writes(target);
        let is_checked = |&write: &usize| checks.iter().any(|check| saw(check, &events[write]));
        if writes.iter().any(is_checked) {
            return Shown { writes, ..Shown::default() };
        }
        if writes.is_empty()
            && let Some(late) = checks.iter().find_map(|check| self.late_write(target, check))
        {
            return Shown { late: Some(late), ..Shown::default() };
        }
        let branch = self.deciding_branch(target);
        let unexplained = branch.filter(|_| writes.is_empty());
        let late = unexplained.and_then(|branch| self.late_write(target, &events[branch]));
        Shown { writes, branch, late }
    }

    /// A writer's writes to a cell are left out together, so that one who restores what it found is
    /// not blamed for either half of that.
    fn guilty_writes(&mut self, target: Target) -> Vec<usize> {
        let suspects = suspects(&self.trace.events[..=target.step], target.actor);
        // Without all its sends, a writer that also receives would hang or starve others.
        let events = &self.trace.events;
        let senders =
            suspects.iter().filter(|it| matches!(events[it.last].kind, EventKind::Send { .. }));
        if let Some(last) = self.guilty_last_write(target, senders) {
            return vec![last];
        }
        let (mut culprits, mut rest) = (Vec::new(), &suspects[..]);
        while culprits.len() < MOST_CULPRITS {
            let mut passes_without = |others: &[Suspect]| {
                let writers = culprits.iter().chain(others).map(|it: &Suspect| (it.writer, 0));
                self.passes(target, &mut Without(writers.collect()))
            };
            let Some(first) = last_that_holds(rest.len(), |first| passes_without(&rest[first..]))
            else {
                break;
            };
            let is_enough = first + 1 == rest.len() || passes_without(&rest[first..=first]);
            culprits.push(rest[first]);
            if is_enough {
                return culprits.iter().rev().map(|culprit| culprit.last).collect();
            }
            rest = &rest[first + 1..];
        }
        // A writer may both give the test what it needs and take that away too soon.
        self.guilty_last_write(target, suspects.iter()).into_iter().collect()
    }

    /// The last of some suspect's several writes, if the test passes without just that one.
    fn guilty_last_write<'s>(
        &mut self,
        target: Target,
        suspects: impl DoubleEndedIterator<Item = &'s Suspect>,
    ) -> Option<usize> {
        let mut repeated = suspects.rev().filter(|it| it.writes > 1).take(MOST_SUSPECTS);
        let undoes = |it: &&Suspect| {
            self.passes(target, &mut Without([(it.writer, it.writes - 1)].into_iter().collect()))
        };
        repeated.find(undoes).map(|suspect| suspect.last)
    }

    /// The last branch of the failing job that went by some value, and could have saved the test.
    fn deciding_branch(&mut self, target: Target) -> Option<usize> {
        let events = &self.trace.events[..target.step];
        let is_branch = |&step: &usize| matches!(events[step].kind, EventKind::Branch { .. });
        let branches: Vec<_> = (0..events.len()).filter(is_branch).collect();
        let is_suspect = |&(_, &step): &(usize, &usize)| {
            events[step].actor.is_some_and(|it| it.job == target.actor.job)
                && !events[step].seen.is_empty()
        };
        let mut suspects = branches.iter().enumerate().rev().filter(is_suspect).take(MOST_SUSPECTS);
        let found = suspects.find(|&(before, _)| self.passes(target, &mut OtherWay(Some(before))));
        found.map(|(_, &step)| step)
    }

    /// A write by someone else that came after `check`, and whose value there would save the test.
    fn late_write(&mut self, target: Target, check: &Event) -> Option<usize> {
        let (trace, reader) = (self.trace, check.actor?);
        let start = trace.events.iter().position(|event| event == check)?;
        let later = trace.events.iter().enumerate().skip(start);
        let later = later.filter(|(_, event)| event.actor != check.actor && saw(check, event));
        later.take(MOST_SUSPECTS).find_map(|(step, event)| {
            let (location, value) = match event.kind {
                EventKind::Write { location, value } => (location, value),
                EventKind::Reset { location } => {
                    (location, trace.scenario[location.resource].initial.constant()?)
                }
                _ => return None,
            };
            let mut in_time = InTime { reader, from: check.time, location, value };
            self.passes(target, &mut in_time).then_some(step)
        })
    }

    /// Whether the test passes under `steering`. It does not if the work has run out.
    fn passes(&mut self, target: Target, steering: &mut dyn Steering) -> bool {
        if self.work_left == 0 {
            return false;
        }
        let mut watch = Watch { target, finished: 0, outcome: Outcome::NotRun };
        let ran =
            self.simulator.run_with(None, self.trace.seed, &mut Steered(steering), &mut watch);
        // A change can make a loop endless, which then runs to its limit.
        let loops = if ran.is_ok() { self.simulator.looped_steps() } else { WORK / 8 };
        self.work_left = self.work_left.saturating_sub(self.trace.events.len() as u64 + loops);
        ran.is_ok()
            && (watch.outcome == Outcome::Passed
                || watch.outcome == Outcome::PassedOnRetry && !target.retried)
    }
}

/// Follows the execution of a target, and ends the run once that has failed.
struct Watch {
    target: Target,
    /// How many executions of its test have ended.
    finished: usize,
    outcome: Outcome,
}

impl Observer for Watch {
    fn finished(&mut self, test: TestId, outcome: Outcome, _: Nanos) {
        self.finished += usize::from(test == self.target.test);
        self.blamed(test, outcome);
    }

    fn blamed(&mut self, test: TestId, outcome: Outcome) {
        if test == self.target.test && self.finished == self.target.execution + 1 {
            self.outcome = self.outcome.max(outcome);
        }
    }

    fn has_heard_enough(&self) -> bool {
        self.outcome.is_failure()
    }
}

/// The cell that `event` changes. For a `receive` that is the first item of its queue.
pub(super) fn written(event: &Event) -> Option<Location> {
    match event.kind {
        EventKind::Write { location, .. }
        | EventKind::Reset { location }
        | EventKind::Send { location, .. } => Some(location),
        EventKind::Receive { location, .. } => Some(Location { key: Some(0), ..location }),
        _ => None,
    }
}

/// The cells that `event` read; a `count` reads its resource as a whole.
fn cells_read(event: &Event) -> impl Iterator<Item = Location> {
    event.seen.iter().filter_map(|seen| match seen.input {
        Input::Resource(location) | Input::Count(location) => Some(location),
        _ => None,
    })
}

fn whole(location: Location) -> Location {
    Location { key: None, ..location }
}

/// Whether `check` read a cell that `write` changes.
fn saw(check: &Event, write: &Event) -> bool {
    written(write).is_some_and(|cell| {
        cells_read(check).any(|read| read == cell || read == whole(cell) || whole(read) == cell)
    })
}

/// The others who, in `events`, wrote a resource that the job of `victim` read, by their last write.
fn suspects(events: &[Event], victim: Actor) -> Vec<Suspect> {
    let own = events.iter().filter(|event| event.actor.is_some_and(|it| it.job == victim.job));
    let read: FxHashSet<_> = own.flat_map(cells_read).map(whole).collect();
    let mut suspects = Ordered::default();
    for (step, event) in events.iter().enumerate() {
        if let (Some(actor), Some(location)) = (event.actor, written(event))
            && actor != victim
            && read.contains(&whole(location))
        {
            let task = (actor.job == victim.job).then_some(actor.task);
            let writer = Writer { job: actor.job, task, location };
            let suspect = suspects.entry(writer).or_insert(Suspect { writer, writes: 0, last: 0 });
            (suspect.writes, suspect.last) = (suspect.writes + 1, step);
        }
    }
    let mut suspects: Vec<_> = suspects.into_values().collect();
    suspects.sort_by_key(|suspect| suspect.last);
    suspects
}

/// An index below `count` for which `holds` is true, while for the next it is not. That is the last
/// such index if it is near the end.
fn last_that_holds(count: usize, mut holds: impl FnMut(usize) -> bool) -> Option<usize> {
    let mut high = count.saturating_sub(MOST_SUSPECTS);
    if let Some(found) = (high..count).rev().find(|&index| holds(index)) {
        return Some(found);
    } else if high == 0 || !holds(0) {
        return None;
    }
    let mut low = 0;
    while high - low > 1 {
        let middle = low.midpoint(high);
        if holds(middle) { low = middle } else { high = middle }
    }
    Some(low)
}

/// Leaves out the writes of these writers, after letting so many of them through.
struct Without(Ordered<Writer, usize>);

impl Steering for Without {
    fn allows_write(&mut self, Actor { job, task, .. }: Actor, location: Location) -> bool {
        let writers = [None, Some(task)].map(|task| Writer { job, task, location });
        let Some(index) = writers.iter().find_map(|writer| self.0.get_index_of(writer)) else {
            return true;
        };
        let allowed = self.0[index];
        self.0[index] = allowed.saturating_sub(1);
        allowed > 0
    }
}

/// Reverses the branch that has so many before it.
struct OtherWay(Option<usize>);

impl Steering for OtherWay {
    fn branch(&mut self, holds: bool) -> bool {
        let is_due = self.0 == Some(0);
        self.0 = self.0.and_then(|before| before.checked_sub(1));
        holds != is_due
    }
}

/// From some time on, shows one reader a value that is yet to be written.
struct InTime {
    reader: Actor,
    from: Nanos,
    location: Location,
    value: Word,
}

impl Steering for InTime {
    fn read(&mut self, actor: Actor, now: Nanos, location: Location, value: Word) -> Word {
        let is_meant = actor == self.reader && now >= self.from && location == self.location;
        if is_meant { self.value } else { value }
    }
}
