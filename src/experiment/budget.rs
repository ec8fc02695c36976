//! The seeds that experiments use, and the work that they may do.

use crate::{
    estimate::Sampling,
    sim::{Seed, Stream},
};
use std::cell::Cell;

/// The seeds of a search. They count up, which keeps them short in printed commands, and within
/// every real tool's range.
#[derive(Clone, Copy)]
pub(crate) struct Seeds {
    /// How many to try before concluding that something does not happen.
    pub runs: u64,
    first: i128,
}

impl Seeds {
    pub fn new(Sampling { runs, seed }: Sampling) -> Self {
        let mut scattered = Stream::new(seed.0 as u64, 0, (seed.0 >> 64) as u64);
        let first = if seed == Seed(0) { 0 } else { (scattered.word() >> 34).into() };
        Self { runs: runs.min(1 << 23), first }
    }

    pub fn get(self, index: u64) -> Seed {
        Seed(self.first + i128::from(index))
    }

    /// The first `count`.
    pub fn take(self, count: u64) -> impl Iterator<Item = Seed> {
        (0..count).map(move |index| self.get(index))
    }
}

/// The work that a search has done and may do, and how much chance its conclusions leave.
///
/// Work is counted in executions of a test, and never in time, so that results are repeatable.
pub(crate) struct Budget {
    spent: Cell<u64>,
    limit: Cell<u64>,
    /// The fewest seeds behind a conclusion that something does not happen; none while all are exact.
    pub least_runs: Cell<Option<u64>>,
    /// The comparisons that could have raised a false alarm.
    pub comparisons: Cell<u64>,
}

impl Budget {
    pub fn unlimited() -> Self {
        Self {
            spent: Cell::new(0),
            limit: Cell::new(u64::MAX),
            least_runs: Cell::new(None),
            comparisons: Cell::new(0),
        }
    }

    pub fn charge(&self, work: u64) {
        self.spent.set(self.spent.get() + work);
    }

    /// The work that may still be done.
    pub fn left(&self) -> u64 {
        self.limit.get().saturating_sub(self.spent.get())
    }

    pub fn is_spent(&self) -> bool {
        self.left() == 0
    }

    /// Allows `work` from now on.
    pub fn allow(&self, work: u64) {
        self.limit.set(self.spent.get().saturating_add(work));
    }

    /// Goes through `items`, allowing each an equal share of what the earlier ones left of `work`.
    pub fn share<T>(&self, work: u64, items: Vec<T>) -> impl Iterator<Item = T> {
        let (end, count) = (self.spent.get() + work, items.len());
        items.into_iter().enumerate().map(move |(index, item)| {
            self.allow((end.saturating_sub(self.spent.get())).div_ceil((count - index) as u64));
            item
        })
    }

    /// Notes that a conclusion rests on `runs` seeds.
    pub fn sampled(&self, runs: u64) {
        let least = self.least_runs.get().map_or(runs, |least| least.min(runs));
        self.least_runs.set(Some(least));
    }
}
