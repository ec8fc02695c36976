//! A happens-before race detector, on vector clocks.

use super::{
    TaskId,
    clock::{Clock, Strand},
};
use crate::{
    scenario::Nanos,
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

#[derive(Default)]
pub(in crate::sim) struct Detector {
    tasks: FxHashMap<TaskId, (Strand, Clock)>,
    /// The strands that no task is on, each with its last tick.
    ended: Vec<(Strand, u32)>,
    strands: Strand,
    /// How many of `ended` a new task looks through for one to take over.
    look_back: usize,
    /// By the job's serial number: its tasks that have ended.
    joinable: FxHashMap<u32, Clock>,
    locks: FxHashMap<Location, Clock>,
    atomics: FxHashMap<Location, Clock>,
    processes: FxHashMap<u32, Finished>,
    histories: FxHashMap<(u32, Location), History>,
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
        self.atomics.clear();
        self.processes.clear();
        self.histories.clear();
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
        self.joinable.entry(job).or_default().absorb(&clock);
    }

    pub fn join(&mut self, task: TaskId, job: u32) {
        Self::learn(&mut self.tasks, task, self.joinable.get(&job));
    }

    pub fn acquire_lock(&mut self, task: TaskId, location: Location) {
        Self::learn(&mut self.tasks, task, self.locks.get(&location));
    }

    pub fn release_lock(&mut self, task: TaskId, location: Location) {
        Self::publish(&mut self.tasks, task, self.locks.entry(location).or_default());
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
            *history = History { write: Some(stamped), reads: FxHashMap::default() };
        } else {
            history.reads.insert(stamped.strand, stamped);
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
