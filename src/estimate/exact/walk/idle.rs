//! A look forwards, at which states can occur at all, to spare the walk what cannot matter.

use super::backward::{Backward, Prefix, Segment, Shape};
use crate::estimate::exact::obstacle::{Effort, Reason, Result};
use std::collections::{BTreeMap, BTreeSet};

impl Backward {
    /// Takes out of `bag` what changes no state that is met between its members, if they come after
    /// `prefix`. A group that undoes its own set-up is such a segment.
    pub fn drop_idle(
        &self,
        prefix: Prefix,
        bag: &mut BTreeMap<Segment, u32>,
        effort: &mut Effort,
    ) -> Result<()> {
        let members: Vec<_> = bag.keys().copied().collect();
        let between = self.closure(&members, self.states_after(prefix, effort)?, effort)?;
        'members: for member in members {
            for &state in &between {
                let only = BTreeSet::from([state]);
                if self.image(member, only.clone(), effort)? != only {
                    continue 'members;
                }
            }
            bag.remove(&member);
        }
        Ok(())
    }

    fn states_after(&self, prefix: Prefix, effort: &mut Effort) -> Result<BTreeSet<usize>> {
        let links = std::iter::successors(prefix.0, |&index| self.prefixes[index].0.0);
        let segments: Vec<_> = links.map(|index| self.prefixes[index].1).collect();
        let mut segments = segments.into_iter().rev();
        segments
            .try_fold(BTreeSet::from([0]), |states, segment| self.image(segment, states, effort))
    }

    /// All states that `segment` can leave after any of `states`, and perhaps more.
    fn image(
        &self,
        segment: Segment,
        states: BTreeSet<usize>,
        effort: &mut Effort,
    ) -> Result<BTreeSet<usize>> {
        effort.spend(4 + 2 * states.len(), Reason::States)?;
        match &*self.shapes[segment.0] {
            Shape::Step(table) => {
                let rows = states.iter().flat_map(|&state| &table[state]);
                Ok(rows.map(|&(to, _)| to).collect())
            }
            Shape::Sequence(parts) => {
                let mut parts = parts.iter();
                parts.try_fold(states, |states, &part| self.image(part, states, effort))
            }
            Shape::Shuffle { bag, .. } => {
                let members: Vec<_> = bag.iter().map(|&(member, _)| member).collect();
                self.closure(&members, states, effort)
            }
        }
    }

    /// `states`, and all that any number of `members` can lead to from there.
    fn closure(
        &self,
        members: &[Segment],
        mut states: BTreeSet<usize>,
        effort: &mut Effort,
    ) -> Result<BTreeSet<usize>> {
        let mut new = states.clone();
        while !new.is_empty() {
            let from = std::mem::take(&mut new);
            for &member in members {
                let reached = self.image(member, from.clone(), effort)?.into_iter();
                new.extend(reached.filter(|&state| states.insert(state)));
            }
        }
        Ok(states)
    }
}
