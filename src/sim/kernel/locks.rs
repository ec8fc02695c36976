//! Locks for one writer or for any number of readers, by the rules of Go's `RWMutex`. Each kind is
//! served first come, first served.

use super::{TaskId, Ticket};
use crate::sim::{Actor, Choices, EventKind, Location, Observer, Run};
use rustc_hash::FxHashMap;
use std::collections::{VecDeque, hash_map::Entry};

/// The locks that are held.
pub(in crate::sim) type Locks = FxHashMap<Location, Lock>;

#[derive(Default)]
pub(in crate::sim) struct Lock {
    /// None while readers hold it.
    writer: Option<TaskId>,
    readers: u32,
    waiting_writers: VecDeque<Ticket>,
    waiting_readers: Vec<Ticket>,
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Whether `task` got the lock. If not, it is woken once it holds it.
    pub(in crate::sim) fn lock(&mut self, task: TaskId, location: Location, shared: bool) -> bool {
        let ticket = self.issue(task);
        let lock = match self.state.locks.entry(location) {
            Entry::Vacant(free) => {
                let (writer, readers) = if shared { (None, 1) } else { (Some(task), 0) };
                free.insert(Lock { writer, readers, ..Lock::default() });
                self.grant(task, location, shared);
                return true;
            }
            Entry::Occupied(held) => held.into_mut(),
        };
        let (writer, tasks, mut behind) = (lock.writer, &self.state.tasks, None);
        if shared && writer.is_none() {
            let is_void = |ticket: &mut Ticket| tasks[ticket.task()].ticket != *ticket;
            while lock.waiting_writers.pop_front_if(is_void).is_some() {}
            behind = lock.waiting_writers.front().map(|ticket| ticket.task());
            if behind.is_none() {
                lock.readers += 1;
                self.grant(task, location, shared);
                return true;
            }
        }
        if shared {
            lock.waiting_readers.push(ticket)
        } else {
            lock.waiting_writers.push_back(ticket)
        }
        self.state.tasks[task].awaited = Some(location);
        if self.wants_events() {
            let holder = writer.map_or_else(|| self.first_reader(location), |it| self.actor(it));
            let behind = behind.map(|writer| self.actor(writer));
            self.emit(task, || EventKind::LockWait { location, holder, behind });
        }
        false
    }

    fn first_reader(&self, location: Location) -> Actor {
        let readers = self.state.tasks.slots().filter(|(_, task)| task.locks.contains(&location));
        let first = readers.map(|(id, _)| self.actor(id)).min_by_key(|it| (it.job, it.task));
        first.expect("somebody holds a listed lock")
    }

    fn grant(&mut self, task: TaskId, location: Location, shared: bool) {
        self.state.tasks[task].locks.push(location);
        if let Some(race) = &mut self.state.race {
            race.acquire_lock(task, location, shared);
        }
        self.emit(task, || EventKind::Lock { location });
    }

    /// Frees the lock that `task` took last.
    pub(in crate::sim) fn unlock(&mut self, task: TaskId) {
        let location = self.state.tasks[task].locks.pop().expect("only a held lock is freed");
        self.emit(task, || EventKind::Unlock { location });
        let mut lock = self.state.locks.remove(&location).expect("a held lock is listed");
        let shared = lock.writer.take().is_none();
        if let Some(race) = &mut self.state.race {
            race.release_lock(task, location, shared);
        }
        if shared {
            lock.readers -= 1;
        } else if !lock.waiting_readers.is_empty() {
            self.admit_readers(&mut lock, location);
        }
        if lock.readers == 0 {
            let mut waiting = std::iter::from_fn(|| lock.waiting_writers.pop_front());
            let Some(next) = waiting.find(|&ticket| self.is_valid(ticket)) else { return };
            lock.writer = Some(next.task());
            self.grant(next.task(), location, false);
            self.make_due(next.task());
        }
        self.state.locks.insert(location, lock);
    }

    fn admit_readers(&mut self, lock: &mut Lock, location: Location) {
        for ticket in lock.waiting_readers.drain(..) {
            if self.is_valid(ticket) {
                lock.readers += 1;
                self.grant(ticket.task(), location, true);
                self.make_due(ticket.task());
            }
        }
    }

    /// The ticket of `task` has been voided. If it was the last waiting writer, lets in the readers
    /// that it held back.
    #[cold]
    pub(super) fn stop_waiting_for_lock(&mut self, task: TaskId) {
        let location = self.state.tasks[task].awaited.expect("it was waiting for one");
        let Some(mut lock) = self.state.locks.remove(&location) else { return };
        while lock.waiting_writers.pop_front_if(|ticket| !self.is_valid(*ticket)).is_some() {}
        if lock.writer.is_none() && lock.waiting_writers.is_empty() {
            self.admit_readers(&mut lock, location);
        }
        self.state.locks.insert(location, lock);
    }

    pub(in crate::sim) fn unlock_all(&mut self, task: TaskId) {
        while !self.state.tasks[task].locks.is_empty() {
            self.unlock(task);
        }
    }
}
