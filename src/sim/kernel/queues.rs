//! The items of queues, and the tasks that wait at a queue or for a signal.

use super::{Task, Ticket};
use crate::{
    program::Pc,
    scenario::Word,
    sim::{Location, memory::Address, pool::Pool},
};
use rustc_hash::FxHashMap;
use std::{
    collections::VecDeque,
    ops::{Index, IndexMut},
};

/// A blocked task. Whoever serves it takes the step at `pc` for it.
#[derive(Clone, Copy)]
pub(in crate::sim) struct Waiter {
    pub ticket: Ticket,
    pub pc: Pc,
    /// What it is to send.
    pub value: Word,
}

/// Waiters in order of arrival, among some whose tickets are void.
#[derive(Default)]
pub(in crate::sim) struct Waiters(VecDeque<Waiter>);

impl Waiters {
    /// Each `select` leaves a void waiter at the cases that it did not take. They are swept out
    /// before the list grows, so that it stays as short as the wait is.
    #[inline]
    pub fn push(&mut self, waiter: Waiter, tasks: &Pool<Task>) {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|waiter| waiter.is_valid(tasks));
            self.0.reserve(self.0.len());
        }
        self.0.push_back(waiter);
    }

    /// Whether it has none, not even a void one.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn has_any(&mut self, tasks: &Pool<Task>) -> bool {
        while self.0.pop_front_if(|waiter| !waiter.is_valid(tasks)).is_some() {}
        !self.0.is_empty()
    }

    #[inline]
    pub fn pop(&mut self, tasks: &Pool<Task>) -> Option<Waiter> {
        std::iter::from_fn(|| self.0.pop_front()).find(|waiter| waiter.is_valid(tasks))
    }
}

impl Waiter {
    #[inline]
    fn is_valid(&self, tasks: &Pool<Task>) -> bool {
        tasks[self.ticket.task()].ticket == self.ticket
    }
}

/// The tasks in `wait for`.
pub(in crate::sim) type Signals = FxHashMap<Location, Waiters>;

#[derive(Default)]
pub(in crate::sim) struct Queue {
    pub items: VecDeque<Word>,
    pub senders: Waiters,
    pub receivers: Waiters,
}

impl Queue {
    pub fn refill(&mut self, items: &[Word]) {
        self.items.clear();
        self.items.extend(items);
    }
}

/// The queues of all live scopes, by the address of their cell.
#[derive(Default)]
pub(in crate::sim) struct Queues(Vec<Option<Box<Queue>>>);

impl Queues {
    /// Starts a queue, with nobody waiting at it.
    pub fn begin(&mut self, address: Address, items: &[Word]) {
        if self.0.len() <= address as usize {
            self.0.resize_with(address as usize + 1, || None);
        }
        let queue = self.0[address as usize].get_or_insert_default();
        queue.refill(items);
        queue.senders.0.clear();
        queue.receivers.0.clear();
    }
}

impl Index<Address> for Queues {
    type Output = Queue;

    #[inline]
    fn index(&self, address: Address) -> &Queue {
        self.0
            .get(address as usize)
            .and_then(Option::as_ref)
            .expect("a queue begins with its scope")
    }
}

impl IndexMut<Address> for Queues {
    #[inline]
    fn index_mut(&mut self, address: Address) -> &mut Queue {
        self.0
            .get_mut(address as usize)
            .and_then(Option::as_mut)
            .expect("a queue begins with its scope")
    }
}
