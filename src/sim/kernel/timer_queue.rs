//! Tickets in order of time.

use super::Ticket;
use crate::{program::NEVER, scenario::Nanos};
use std::{cmp::Reverse, collections::BinaryHeap};

/// How many of the earliest entries are kept sorted. Most runs never have more, and for so few an
/// insertion is several times cheaper than a heap.
const NEAR: usize = 15;
const RING: usize = NEAR + 1;

/// Times are unsigned here, so that this can follow even [`NEVER`].
const EMPTY: u64 = u64::MAX;

type Timer = (u64, Ticket);

/// Tickets by time, then in order of issue.
pub(in crate::sim) struct TimerQueue {
    /// The last entry added. Its time has just been drawn, which is slow, and finding its place at
    /// once would stall the processor on that. Often it never needs a place.
    newest: Timer,
    /// A ring of the earliest others, from `first` to just before `end`, where [`EMPTY`] stands.
    times: [u64; RING],
    tickets: [Ticket; RING],
    first: usize,
    end: usize,
    far: BinaryHeap<Reverse<Timer>>,
}

impl Default for TimerQueue {
    fn default() -> Self {
        Self {
            newest: (EMPTY, Ticket::NONE),
            times: [EMPTY; RING],
            tickets: [Ticket::NONE; RING],
            first: 0,
            end: 0,
            far: BinaryHeap::new(),
        }
    }
}

impl TimerQueue {
    #[inline]
    pub fn clear(&mut self) {
        (self.newest.0, self.times[0], self.first, self.end) = (EMPTY, EMPTY, 0, 0);
        self.far.clear();
    }

    /// Adds a ticket that was issued after all others for the same time.
    #[inline(always)]
    pub fn push(&mut self, time: Nanos, ticket: Ticket) {
        let entry = std::mem::replace(&mut self.newest, (time as u64, ticket));
        if entry.0 == EMPTY
            || (self.ring_len() == NEAR || !self.far.is_empty()) && self.push_far(entry)
        {
            return;
        }
        let mut place = self.end;
        while place != self.first && self.get(place - 1).0 > entry.0 {
            self.set(place, self.get(place - 1));
            place -= 1;
        }
        self.set(place, entry);
        self.extend();
    }

    /// Puts `entry` in the heap if it follows the whole ring, and otherwise makes room in the ring.
    #[cold]
    fn push_far(&mut self, entry: Timer) -> bool {
        let last = self.get(self.end - 1);
        if entry.0 >= last.0 {
            self.far.push(Reverse(entry));
        } else if self.ring_len() == NEAR {
            self.far.push(Reverse(last));
            self.end -= 1;
        }
        entry.0 >= last.0
    }

    pub fn peek(&self) -> Option<(Nanos, Ticket)> {
        let (time, ticket) = self.newest.min(self.get(self.first));
        (time != EMPTY).then_some((time as Nanos, ticket))
    }

    /// All entries, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (Nanos, Ticket)> {
        let near = (self.first..self.end).map(|place| self.get(place)).chain([self.newest]);
        let all = near.chain(self.far.iter().map(|entry| entry.0)).filter(|entry| entry.0 != EMPTY);
        all.map(|(time, ticket)| (time as Nanos, ticket))
    }

    pub fn pop(&mut self) -> Option<(Nanos, Ticket)> {
        self.pop_until(NEVER)
    }

    /// Removes the first entry, unless it comes after `limit`.
    #[inline(always)]
    pub fn pop_until(&mut self, limit: Nanos) -> Option<(Nanos, Ticket)> {
        debug_assert!(limit >= 0 && (self.ring_len() > 0 || self.far.is_empty()));
        let mut entry = self.get(self.first);
        if self.newest.0 < entry.0 {
            entry = Some(self.newest).filter(|newest| newest.0 <= limit as u64)?;
            self.newest.0 = EMPTY;
        } else if entry.0 <= limit as u64 {
            self.first += 1;
            if !self.far.is_empty() {
                self.refill();
            }
        } else {
            return None;
        }
        Some((entry.0 as Nanos, entry.1))
    }

    #[cold]
    fn refill(&mut self) {
        if self.first == self.end
            && let Some(Reverse(entry)) = self.far.pop()
        {
            self.set(self.end, entry);
            self.extend();
        }
    }

    /// Whether every entry comes after `time`.
    #[inline(always)]
    pub fn is_clear_at(&self, time: Nanos) -> bool {
        debug_assert!(time >= 0);
        self.get(self.first).0 > time as u64 && self.newest.0 > time as u64
    }

    /// The time of the first entry, or [`NEVER`].
    #[inline(always)]
    pub fn earliest(&self) -> Nanos {
        self.newest.0.min(self.get(self.first).0).min(NEVER as u64) as Nanos
    }

    #[inline]
    pub fn len(&self) -> usize {
        usize::from(self.newest.0 != EMPTY) + self.ring_len() + self.far.len()
    }

    #[inline(always)]
    fn ring_len(&self) -> usize {
        self.end - self.first
    }

    #[inline(always)]
    fn get(&self, place: usize) -> Timer {
        (self.times[place % RING], self.tickets[place % RING])
    }

    #[inline(always)]
    fn set(&mut self, place: usize, entry: Timer) {
        (self.times[place % RING], self.tickets[place % RING]) = entry;
    }

    #[inline(always)]
    fn extend(&mut self) {
        self.end += 1;
        self.times[self.end % RING] = EMPTY;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::{Stream, kernel::Timers};

    #[test]
    fn it_behaves_as_a_heap_on_both_sides_of_the_rings_size() {
        let (mut queue, mut heap) = (TimerQueue::default(), BinaryHeap::new());
        let (mut stream, mut timers) = (Stream::new(0, 0, 0), Timers::default());
        for step in 0..100_000 {
            if stream.word() % 100 < [35, 65][step / 300 % 2] {
                let entry = ((stream.word() % 50) as Nanos, timers.issue(0));
                queue.push(entry.0, entry.1);
                heap.push(Reverse(entry));
            } else {
                assert!(queue.pop().map(Reverse) == heap.pop());
            }
            assert_eq!(queue.earliest(), heap.peek().map_or(NEVER, |first| first.0.0));
        }
    }
}
