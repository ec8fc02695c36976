//! Mutexes, handed on first come, first served.

use super::{TaskId, Ticket};
use crate::sim::{Choices, EventKind, Location, Observer, Run};
use rustc_hash::FxHashMap;
use std::collections::{VecDeque, hash_map::Entry};

/// The mutexes that are held.
pub(in crate::sim) type Locks = FxHashMap<Location, Lock>;

pub(in crate::sim) struct Lock {
    holder: TaskId,
    queue: VecDeque<Ticket>,
}

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    /// Whether `task` got the mutex. If not, it is woken once it holds it.
    pub(in crate::sim) fn lock(&mut self, task: TaskId, location: Location) -> bool {
        let ticket = self.issue(task);
        match self.state.locks.entry(location) {
            Entry::Vacant(free) => {
                free.insert(Lock { holder: task, queue: VecDeque::new() });
                self.grant(task, location);
                true
            }
            Entry::Occupied(mut held) => {
                held.get_mut().queue.push_back(ticket);
                let holder = held.get().holder;
                let holder = self.actor(holder);
                self.emit(task, || EventKind::LockWait { location, holder });
                false
            }
        }
    }

    fn grant(&mut self, task: TaskId, location: Location) {
        self.state.tasks[task].locks.push(location);
        if let Some(race) = &mut self.state.race {
            race.acquire_lock(task, location);
        }
        self.emit(task, || EventKind::Lock { location });
    }

    /// Frees the mutex that `task` took last.
    pub(in crate::sim) fn unlock(&mut self, task: TaskId) {
        let location = self.state.tasks[task].locks.pop().expect("only a held lock is freed");
        self.emit(task, || EventKind::Unlock { location });
        if let Some(race) = &mut self.state.race {
            race.release_lock(task, location);
        }
        let mut lock = self.state.locks.remove(&location).expect("a held lock is listed");
        if let Some(next) =
            std::iter::from_fn(|| lock.queue.pop_front()).find(|&ticket| self.is_valid(ticket))
        {
            lock.holder = next.task();
            self.state.locks.insert(location, lock);
            self.grant(next.task(), location);
            self.make_due(next.task());
        }
    }

    pub(in crate::sim) fn unlock_all(&mut self, task: TaskId) {
        while !self.state.tasks[task].locks.is_empty() {
            self.unlock(task);
        }
    }
}
