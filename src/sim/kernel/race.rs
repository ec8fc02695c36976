//! A happens-before race detector, on vector clocks.

use super::{
    TaskId,
    clock::{Clock, Strand},
};
use crate::{
    scenario::{Nanos, Queue, TaskName},
    sim::{Access, Location},
};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

#[derive(Clone, Copy)]
struct StampedAccess {
    strand: Strand,
    tick: u32,
    access: Access,
}

/// The accesses to a location that a later one must be ordered after.
#[derive(Default)]
struct History {
    write: Option<StampedAccess>,
    reads: FxHashMap<Strand, StampedAccess>,
}

/// What the runner of one process has seen end.
#[derive(Default)]
struct Finished {
    settled: Clock,
    /// Tests that ended at `instant`. One that starts then on another thread does not follow them.
    recent: VecDeque<Clock>,
    instant: Nanos,
}

/// What passes through a queue besides its items.
struct Passage {
    /// For each item, what its sender had done.
    sent: VecDeque<Clock>,
    /// The room that no item has taken yet.
    unused: usize,
    /// For each other free place, what the receiver that freed it had done.
    freed: VecDeque<Clock>,
}

impl Passage {
    fn len(&self) -> usize {
        self.sent.len() + self.freed.len()
    }
}

#[derive(Default)]
pub(in crate::sim) struct Detector {
    tasks: FxHashMap<TaskId, (Strand, Clock)>,
    /// The strands that no task is on, each with its last tick.
    ended: Vec<(Strand, u32)>,
    strands: Strand,
    /// How many of `ended` a new task looks through for one to take over.
    look_back: usize,
    /// By the job's serial number: its tasks that have ended, all together and by name.
    joinable: FxHashMap<(u32, Option<TaskName>), Clock>,
    /// By lock, and by whether its readers or its writers freed it.
    locks: FxHashMap<(Location, bool), Clock>,
    queues: FxHashMap<Location, Passage>,
    atomics: FxHashMap<Location, Clock>,
    processes: FxHashMap<u32, Finished>,
    histories: FxHashMap<(u32, Location), History>,
    /// The reads in all of `histories`, and the clocks in all of `queues`.
    reads: usize,
    passing: usize,
}

impl Detector {
    pub fn new(reuse_strands: bool) -> Self {
        Self { look_back: if reuse_strands { 8 } else { 0 }, ..Self::default() }
    }

    pub fn restart(&mut self) {
        self.tasks.clear();
        self.ended.clear();
        self.strands = 0;
        self.joinable.clear();
        self.locks.clear();
        self.queues.clear();
        self.atomics.clear();
        self.processes.clear();
        self.histories.clear();
        (self.reads, self.passing) = (0, 0);
    }

    /// Its size, in entries of a table. A clock takes several, and a task's own the most.
    pub fn entries(&self) -> usize {
        let clocks = self.joinable.len() + self.locks.len() + self.atomics.len() + self.passing;
        self.histories.len() + self.reads + self.queues.len() + 2 * clocks + 5 * self.tasks.len()
    }

    /// The runner starts a job on `task`, leaving `spare_threads` on which tests that ended at this
    /// instant can have run.
    pub fn start_job(&mut self, task: TaskId, process: u32, now: Nanos, spare_threads: usize) {
        let clock = self.finished(process, now, spare_threads).settled.clone();
        self.begin(task, clock);
    }

    pub fn finish_job(&mut self, task: TaskId, process: u32, now: Nanos, overlaps: bool) {
        let clock = self.end(task);
        let finished = self.finished(process, now, usize::MAX);
        if overlaps { finished.recent.push_back(clock) } else { finished.settled.absorb(&clock) }
    }

    fn finished(&mut self, process: u32, now: Nanos, unsettled: usize) -> &mut Finished {
        let finished = self.processes.entry(process).or_default();
        let unsettled =
            if std::mem::replace(&mut finished.instant, now) == now { unsettled } else { 0 };
        let settling = finished.recent.len().saturating_sub(unsettled);
        finished.recent.drain(..settling).for_each(|clock| finished.settled.absorb(&clock));
        finished
    }

    pub fn spawn(&mut self, parent: TaskId, child: TaskId) {
        let mut clock = Clock::default();
        Self::publish(&mut self.tasks, parent, &mut clock);
        self.begin(child, clock);
    }

    pub fn end_task(&mut self, task: TaskId, job: u32) {
        let clock = self.end(task);
        self.joinable.entry((job, None)).or_default().absorb(&clock);
    }

    /// A task with a name is about to end.
    pub fn end_named(&mut self, task: TaskId, job: u32, name: TaskName) {
        Self::publish(&mut self.tasks, task, self.joinable.entry((job, Some(name))).or_default());
    }

    pub fn join(&mut self, task: TaskId, job: u32, name: Option<TaskName>) {
        Self::learn(&mut self.tasks, task, self.joinable.get(&(job, name)));
    }

    /// Readers follow writers, but not one another.
    pub fn acquire_lock(&mut self, task: TaskId, location: Location, shared: bool) {
        Self::learn(&mut self.tasks, task, self.locks.get(&(location, false)));
        if !shared {
            Self::learn(&mut self.tasks, task, self.locks.get(&(location, true)));
        }
    }

    pub fn release_lock(&mut self, task: TaskId, location: Location, shared: bool) {
        Self::publish(&mut self.tasks, task, self.locks.entry((location, shared)).or_default());
    }

    /// Puts all that `earlier` has done before what `later` does next.
    pub fn order(&mut self, earlier: TaskId, later: TaskId) {
        let mut clock = Clock::default();
        Self::publish(&mut self.tasks, earlier, &mut clock);
        Self::learn(&mut self.tasks, later, Some(&clock));
    }

    /// As in Go's memory model, a send comes before its receive, and that before the send which
    /// takes the room that it freed.
    pub fn transfer(&mut self, task: TaskId, location: Location, queue: &Queue, sends: bool) {
        let known_before = self.queues.get(&location).map_or(0, Passage::len);
        let passage = self.queues.entry(location).or_insert_with(|| Passage {
            sent: vec![Clock::default(); queue.items.len()].into(),
            unused: queue.capacity.map_or(0, |capacity| capacity as usize - queue.items.len()),
            freed: VecDeque::new(),
        });
        let known = match passage.unused {
            _ if !sends => passage.sent.pop_front(),
            0 => passage.freed.pop_front(),
            _ => {
                passage.unused -= 1;
                None
            }
        };
        let mut own = Clock::default();
        Self::publish(&mut self.tasks, task, &mut own);
        Self::learn(&mut self.tasks, task, known.as_ref());
        if sends {
            passage.sent.push_back(own);
        } else if queue.capacity > Some(0) {
            passage.freed.push_back(own);
        }
        self.passing = self.passing + passage.len() - known_before;
    }

    pub fn reset_queue(&mut self, location: Location) {
        self.passing -= self.queues.remove(&location).as_ref().map_or(0, Passage::len);
    }

    pub fn access_atomic(&mut self, task: TaskId, location: Location, write: bool) {
        Self::learn(&mut self.tasks, task, self.atomics.get(&location));
        if write {
            Self::publish(&mut self.tasks, task, self.atomics.entry(location).or_default());
        }
    }

    /// Records an access, and returns the earliest one that it races with.
    pub fn access(
        &mut self,
        task: TaskId,
        process: u32,
        location: Location,
        access: Access,
    ) -> Option<Access> {
        let (strand, clock) = &self.tasks[&task];
        let stamped = StampedAccess { strand: *strand, tick: clock.tick(*strand), access };
        let history = self.histories.entry((process, location)).or_default();
        let reads = access.write.then(|| history.reads.values()).into_iter().flatten();
        let earlier = history.write.iter().chain(reads);
        let unordered = earlier.filter(|it| clock.tick(it.strand) < it.tick).map(|it| it.access);
        let rival = unordered.min_by_key(|it| (it.time, it.actor.job, it.actor.task, !it.write));
        if access.write {
            self.reads -= history.reads.len();
            *history = History { write: Some(stamped), reads: FxHashMap::default() };
        } else {
            self.reads += usize::from(history.reads.insert(stamped.strand, stamped).is_none());
        }
        rival
    }

    /// A task takes over the strand of one that it knows to have just ended, if there is one, which
    /// keeps the clocks of a long suite short.
    fn begin(&mut self, task: TaskId, mut clock: Clock) {
        let mut recent = (0..self.ended.len()).rev().take(self.look_back);
        let vacant = recent.find(|&at| clock.tick(self.ended[at].0) == self.ended[at].1);
        let strand = vacant.map_or(self.strands, |at| self.ended.swap_remove(at).0);
        self.strands += Strand::from(vacant.is_none());
        clock.advance(strand);
        self.tasks.insert(task, (strand, clock));
    }

    fn end(&mut self, task: TaskId) -> Clock {
        let Some((strand, clock)) = self.tasks.remove(&task) else {
            return Clock::default();
        };
        self.ended.push((strand, clock.tick(strand)));
        clock
    }

    fn learn(tasks: &mut FxHashMap<TaskId, (Strand, Clock)>, task: TaskId, source: Option<&Clock>) {
        if let (Some((_, clock)), Some(source)) = (tasks.get_mut(&task), source) {
            clock.absorb(source);
        }
    }

    /// Tells `target` all that `task` has done so far, and nothing that it does later.
    fn publish(tasks: &mut FxHashMap<TaskId, (Strand, Clock)>, task: TaskId, target: &mut Clock) {
        if let Some((strand, clock)) = tasks.get_mut(&task) {
            target.absorb(clock);
            clock.advance(*strand);
        }
    }
}
