//! The two directions of a Fisher–Yates shuffle, and permutations that lists share.

use crate::scenario::analysis::sorted_set;

/// Swaps each item, from the last to the second, with one at or before it.
/// `draw(m)` gives a number below `m`.
#[inline]
pub(super) fn backward<T>(items: &mut [T], mut draw: impl FnMut(u32) -> u32) {
    for i in (1..items.len()).rev() {
        items.swap(i, draw(i as u32 + 1) as usize);
    }
}

/// Swaps each item with one at or after it. The last step moves nothing but still draws.
#[inline]
pub(super) fn forward<T>(items: &mut [T], mut draw: impl FnMut(u32) -> u32) {
    for i in 0..items.len() {
        items.swap(i, i + draw((items.len() - i) as u32) as usize);
    }
}

/// One permutation for each length of list.
///
/// A tool that restarts its generator for each list permutes all lists of one length alike, so
/// the work is done once.
pub(super) struct Permutations {
    lengths: Vec<usize>,
    by_length: Vec<Vec<u32>>,
}

impl Permutations {
    pub(super) fn new(lengths: impl IntoIterator<Item = usize>) -> Self {
        let lengths = sorted_set(lengths);
        let by_length = vec![Vec::new(); lengths.last().map_or(1, |longest| longest + 1)];
        Self { lengths, by_length }
    }

    /// The length of the longest list.
    pub(super) fn longest(&self) -> usize {
        self.by_length.len() - 1
    }

    /// Draws each permutation anew, by applying `shuffle` to the identity.
    pub(super) fn redraw(&mut self, mut shuffle: impl FnMut(&mut [u32])) {
        for &length in &self.lengths {
            let permutation = &mut self.by_length[length];
            permutation.clear();
            permutation.extend(0..length as u32);
            shuffle(permutation);
        }
    }

    /// `items` in shuffled order. Their number is one of those given to [`Self::new`].
    pub(super) fn apply<'a, T>(&'a self, items: &'a [T]) -> impl Iterator<Item = &'a T> {
        self.by_length[items.len()].iter().map(|&i| &items[i as usize])
    }
}

/// An index under a sort key. Sorting these orders by key and keeps ties in index order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Keyed(u64);

impl Keyed {
    pub(super) fn new(key: u32, index: usize) -> Self {
        Self(u64::from(key) << 32 | index as u64)
    }

    pub(super) fn index(self) -> usize {
        self.0 as u32 as usize
    }
}
