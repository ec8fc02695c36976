//! Tickets in order of time.

use super::Ticket;
use crate::{program::NEVER, scenario::Nanos};
use std::{cmp::Reverse, collections::BinaryHeap, hint::select_unpredictable};

/// How many entries are searched one by one. Most runs never have more, and for so few a search
/// with no branch to mispredict is cheaper than a heap or a sorted list.
const FEW: usize = 16;

const IN_HEAP: usize = usize::MAX;

/// Times are unsigned here, so that this can follow even [`NEVER`].
const EMPTY: Timer = (u64::MAX, Ticket::NONE);

type Timer = (u64, Ticket);

/// Tickets by time, then in order of issue.
pub(in crate::sim) struct TimerQueue {
    first: Timer,
    /// How many others there are, or [`IN_HEAP`].
    count: usize,
    /// They are here, in no order, until they are too many. Pairs would be written in halves and read
    /// whole, which stalls the processor.
    times: [u64; FEW],
    tickets: [Ticket; FEW],
    /// Then they are all here, until none is left.
    heap: BinaryHeap<Reverse<Timer>>,
}

impl Default for TimerQueue {
    fn default() -> Self {
        let (times, tickets) = ([EMPTY.0; FEW], [EMPTY.1; FEW]);
        Self { first: EMPTY, times, tickets, count: 0, heap: BinaryHeap::new() }
    }
}

impl TimerQueue {
    #[inline]
    pub fn clear(&mut self) {
        if self.first.0 != EMPTY.0 {
            (self.first, self.count) = (EMPTY, 0);
            self.heap.clear();
        }
    }

    /// Adds a ticket that was issued after all others for the same time.
    #[inline(always)]
    pub fn push(&mut self, time: Nanos, ticket: Ticket) {
        let mut entry = (time as u64, ticket);
        if entry.0 < self.first.0 {
            entry = std::mem::replace(&mut self.first, entry);
            if entry.0 == EMPTY.0 {
                return;
            }
        }
        let place = self.count;
        if place < FEW {
            (self.times[place], self.tickets[place]) = entry;
            self.count = place + 1;
        } else {
            self.push_to_heap(entry);
        }
    }

    #[cold]
    fn push_to_heap(&mut self, entry: Timer) {
        if std::mem::replace(&mut self.count, IN_HEAP) == FEW {
            self.heap.extend(self.times.into_iter().zip(self.tickets).map(Reverse));
        }
        self.heap.push(Reverse(entry));
    }

    pub fn peek(&self) -> Option<(Nanos, Ticket)> {
        (self.first.0 != EMPTY.0).then_some((self.first.0 as Nanos, self.first.1))
    }

    /// All entries, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (Nanos, Ticket)> {
        let others = (0..self.few()).map(|at| self.get(at)).chain(self.heap.iter().map(|it| it.0));
        others.map(|(time, ticket)| (time as Nanos, ticket)).chain(self.peek())
    }

    pub fn pop(&mut self) -> Option<(Nanos, Ticket)> {
        self.pop_until(NEVER)
    }

    /// Removes the first entry, unless it comes after `limit`.
    #[inline(always)]
    pub fn pop_until(&mut self, limit: Nanos) -> Option<(Nanos, Ticket)> {
        debug_assert!(limit >= 0);
        let (time, ticket) = Some(self.first).filter(|first| first.0 <= limit as u64)?;
        self.first = self.take_second();
        Some((time as Nanos, ticket))
    }

    #[inline(always)]
    fn take_second(&mut self) -> Timer {
        let last = self.count.wrapping_sub(1);
        if last == 0 {
            self.count = 0;
            return self.get(0);
        } else if self.count == 0 {
            return EMPTY;
        } else if last >= FEW {
            return self.take_from_heap();
        }
        self.count = last;
        let (mut best, mut earliest) = (last, self.times[last]);
        for (place, &time) in self.times[..last].iter().enumerate() {
            if time == earliest {
                std::hint::cold_path();
                best = if self.tickets[place] < self.get(best).1 { place } else { best };
                continue;
            }
            best = select_unpredictable(time < earliest, place, best);
            earliest = earliest.min(time);
        }
        let ticket = self.get(best).1;
        (self.times[best % FEW], self.tickets[best % FEW]) = self.get(last);
        (earliest, ticket)
    }

    #[inline(always)]
    fn get(&self, place: usize) -> Timer {
        (self.times[place % FEW], self.tickets[place % FEW])
    }

    #[cold]
    fn take_from_heap(&mut self) -> Timer {
        if self.heap.len() == 1 {
            self.count = 0;
        }
        self.heap.pop().expect("the others are in the heap").0
    }

    #[inline]
    fn few(&self) -> usize {
        if self.count == IN_HEAP { 0 } else { self.count }
    }

    /// Whether every entry comes after `time`.
    #[inline(always)]
    pub fn is_clear_at(&self, time: Nanos) -> bool {
        debug_assert!(time >= 0);
        self.first.0 > time as u64
    }

    /// The time of the first entry, or [`NEVER`].
    #[inline(always)]
    pub fn earliest(&self) -> Nanos {
        self.first.0.min(NEVER as u64) as Nanos
    }

    #[inline]
    pub fn len(&self) -> usize {
        usize::from(self.first.0 != EMPTY.0) + self.few() + self.heap.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::{Stream, kernel::Timers};

    #[test]
    fn it_behaves_as_a_heap_with_few_entries_and_with_many() {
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
