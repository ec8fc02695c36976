//! Vector clocks that share what they have in common.

use std::sync::Arc;

/// An entry of a vector clock: a sequence of accesses, each ordered after the one before.
pub(super) type Strand = u32;

const TICKS: usize = 32;
const BRANCHES: usize = 4;

/// How much of each strand is known to have happened. A copy shares its nodes, so a clock costs
/// nothing to pass on, and two are merged only where they differ.
#[derive(Clone, Default)]
pub(super) struct Clock(Option<Arc<Node>>);

#[derive(Clone, Default)]
struct Node {
    ticks: [u32; TICKS],
    branches: [Clock; BRANCHES],
}

/// The branches that lead to the node of `strand`.
fn path(strand: Strand) -> impl Iterator<Item = usize> {
    let mut rest = strand as usize / TICKS;
    std::iter::from_fn(move || {
        let digits = rest.checked_sub(1)?;
        rest = digits / BRANCHES;
        Some(digits % BRANCHES)
    })
}

impl Clock {
    /// The last known tick of `strand`, or 0.
    pub fn tick(&self, strand: Strand) -> u32 {
        let clock = path(strand).try_fold(self, |clock, at| Some(&clock.0.as_ref()?.branches[at]));
        clock
            .and_then(|clock| clock.0.as_ref())
            .map_or(0, |node| node.ticks[strand as usize % TICKS])
    }

    pub fn advance(&mut self, strand: Strand) {
        let clock = path(strand).fold(self, |clock, at| &mut clock.own().branches[at]);
        clock.own().ticks[strand as usize % TICKS] += 1;
    }

    /// Learns all that `other` knows.
    pub fn absorb(&mut self, other: &Self) {
        let Some(theirs) = other.0.as_ref().filter(|_| !self.is(other)) else { return };
        if self.0.is_some() {
            let node = self.own();
            node.ticks = std::array::from_fn(|at| node.ticks[at].max(theirs.ticks[at]));
            let mut adds_nothing = node.ticks == theirs.ticks;
            for (ours, theirs) in node.branches.iter_mut().zip(&theirs.branches) {
                ours.absorb(theirs);
                adds_nothing &= ours.is(theirs);
            }
            if !adds_nothing {
                return;
            }
        }
        self.clone_from(other);
    }

    fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    fn own(&mut self) -> &mut Node {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::Stream;

    #[test]
    fn it_behaves_as_an_array_of_ticks() {
        const STRANDS: usize = 400;
        let mut stream = Stream::new(0, 0, 0);
        let mut below = |count| stream.word() as usize % count;
        let (mut clocks, mut arrays) = (vec![Clock::default(); 6], [[0; STRANDS]; 6]);
        for _ in 0..3000 {
            let (own, other, strand) = (below(6), below(6), below(STRANDS));
            if below(3) > 0 {
                clocks[own].advance(strand as Strand);
                arrays[own][strand] += 1;
            } else {
                let source = clocks[other].clone();
                clocks[own].absorb(&source);
                arrays[own] = std::array::from_fn(|at| arrays[own][at].max(arrays[other][at]));
            }
            for clock in [own, other] {
                assert_eq!(
                    std::array::from_fn(|at| clocks[clock].tick(at as Strand)),
                    arrays[clock]
                );
            }
        }
    }
}
