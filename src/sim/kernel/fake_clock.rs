//! A clock that only `advance` moves.

use super::Ticket;
use crate::scenario::{Nanos, SECOND};
use std::{cmp::Reverse, collections::BinaryHeap};

pub(in crate::sim) struct FakeClock {
    /// The time of the run at which its attempt began.
    pub started: Nanos,
    /// How far it has been moved.
    pub elapsed: Nanos,
    /// Whether an `advance` has fired a timer and is not over.
    pub is_firing: bool,
    timers: BinaryHeap<Reverse<(Nanos, Ticket)>>,
}

impl FakeClock {
    pub fn new(started: Nanos) -> Self {
        Self { started, elapsed: 0, is_firing: false, timers: BinaryHeap::new() }
    }

    /// As in Vitest, no delay becomes a millisecond while timers are firing, so that an `advance` ends.
    pub fn set_timer(&mut self, duration: Nanos, ticket: Ticket) {
        let duration = if duration == 0 && self.is_firing { SECOND / 1000 } else { duration };
        self.timers.push(Reverse((self.elapsed.saturating_add(duration), ticket)));
    }

    /// Removes the earliest timer, or of several the first to be set, unless it is after `limit`.
    pub fn pop_until(&mut self, limit: Nanos) -> Option<(Nanos, Ticket)> {
        self.timers.peek().filter(|first| first.0.0 <= limit)?;
        self.timers.pop().map(|first| first.0)
    }
}
