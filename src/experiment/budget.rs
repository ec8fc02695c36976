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

    /// The fewest that such a conclusion may rest on, where work is short.
    pub fn fewest(self) -> u64 {
        self.runs.div_ceil(10)
    }

    /// `runs`, which are at least the fewest, as a round number that is no greater.
    pub fn rounded(self, runs: u64) -> u64 {
        if runs >= self.runs { self.runs } else { runs / self.fewest() * self.fewest() }
    }

    pub fn get(self, index: u64) -> Seed {
        Seed(self.first + i128::from(index))
    }

    /// The first `count`.
    pub fn take(self, count: u64) -> impl Iterator<Item = Seed> {
        (0..count).map(move |index| self.get(index))
    }
}

/// What experiments have cost, and how much their conclusions leave to chance.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub spent: u64,
    /// The fewest seeds behind a conclusion that something does not happen; none while all are exact.
    pub least_runs: Option<u64>,
    /// The comparisons that could have raised a false alarm.
    pub comparisons: u64,
}

/// The work that a search has done and may do. It is counted in executions of a test, and never in
/// time, so that results are repeatable.
pub(crate) struct Budget {
    tally: Cell<Tally>,
    spent: Cell<u64>,
    limit: Cell<u64>,
}

impl Budget {
    pub fn unlimited() -> Self {
        Self { tally: Cell::default(), spent: Cell::new(0), limit: Cell::new(u64::MAX) }
    }

    pub fn charge(&self, work: u64) {
        self.spent.update(|spent| spent + work);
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

    /// Does `task` with what is left and `more`, none of which counts as spent afterwards.
    pub fn separately<T>(&self, more: u64, task: impl FnOnce() -> T) -> T {
        let (spent, limit) = (self.spent.get(), self.limit.get());
        self.allow(self.left().saturating_add(more));
        let result = task();
        self.spent.set(spent);
        self.limit.set(limit);
        result
    }

    /// The seeds to give the next of so many `comparisons`, at `cost` a seed. If not even one can have
    /// enough to rule a difference out, each gets a few, which still show a plain one.
    pub fn runs_for(&self, seeds: Seeds, comparisons: usize, cost: usize) -> u64 {
        let affordable = self.left() / cost as u64;
        let least = if affordable >= seeds.fewest() { seeds.fewest() } else { 4 };
        (affordable / comparisons.max(1) as u64).max(least).min(seeds.runs)
    }

    /// Notes that a conclusion rests on `runs` seeds.
    pub fn sampled(&self, runs: u64) {
        self.add(Tally { least_runs: Some(runs), ..Tally::default() });
    }

    pub fn add(&self, other: Tally) {
        self.charge(other.spent);
        self.tally.update(|own| Tally {
            least_runs: own.least_runs.into_iter().chain(other.least_runs).min(),
            comparisons: own.comparisons + other.comparisons,
            ..own
        });
    }

    /// All so far, after which it starts again from nothing.
    pub fn take_tally(&self) -> Tally {
        Tally { spent: self.spent.take(), ..self.tally.take() }
    }
}
