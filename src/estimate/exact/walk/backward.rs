//! Carrying a test's outcomes backwards through all that can run before it.
//!
//! Going forwards would have to follow every state and every set of tests that have run. Going
//! backwards stops as soon as the outcome no longer depends on the state: at the nearest polluter
//! or cleaner, say, whatever came before that.

use crate::estimate::exact::{
    fractions::{Fraction, Fractions, Interner, Shares},
    obstacle::{Reason, Result},
};
use rustc_hash::FxHashMap;
use std::{
    collections::{BTreeMap, hash_map::Entry},
    rc::Rc,
};

/// How many outcomes by state to look through for proof that a segment no longer matters.
const LOOKAHEAD: usize = 24;

/// For each state, the states that follow and their chances.
pub(super) type Table = Vec<Vec<(usize, Fraction)>>;

/// A part of a run. Parts that are built alike from equal tables are the same segment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Segment(pub usize);

/// How a test will fare, for each state at some earlier point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct OutcomeByState(usize);

/// The segments from the start of a run up to some point.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Prefix(pub Option<usize>);

impl Prefix {
    pub const START: Self = Self(None);
}

/// Outcomes by state, with the chance of each.
type Mixture = BTreeMap<OutcomeByState, Fraction>;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Step(Table),
    Sequence(Vec<Segment>),
    /// So many of each segment in a uniform order: all of them or, if `partial`, those that come
    /// ahead of one more member.
    Shuffle {
        bag: Vec<(Segment, u32)>,
        partial: bool,
    },
}

#[derive(Default)]
pub(super) struct Backward {
    pub shapes: Interner<Rc<Shape>>,
    /// For each state, an index into `outcomes`. A counter gives as many of these as states.
    by_state: Interner<Box<[u32]>>,
    outcomes: Interner<Shares>,
    /// For each of those, whether it is the same in every state.
    decided: Vec<bool>,
    pub prefixes: Interner<(Prefix, Segment)>,
    stepped: FxHashMap<(Segment, OutcomeByState), Rc<Mixture>>,
    finished: FxHashMap<(Prefix, OutcomeByState), Shares>,
}

/// The constructors return none for a segment that changes nothing.
impl Backward {
    pub fn step(&mut self, table: Table) -> Option<Segment> {
        let idle = (0..).zip(&table).all(|(state, row)| row[..] == [(state, Fraction::ONE)]);
        (!idle).then(|| self.segment(Shape::Step(table)))
    }

    pub fn sequence(&mut self, parts: Vec<Segment>) -> Option<Segment> {
        match parts[..] {
            [] | [_] => parts.first().copied(),
            _ => Some(self.segment(Shape::Sequence(parts))),
        }
    }

    pub fn shuffle(&mut self, bag: &BTreeMap<Segment, u32>) -> Option<Segment> {
        let bag: Vec<_> = bag.iter().map(|(&segment, &count)| (segment, count)).collect();
        match bag[..] {
            [] | [(_, 1)] => bag.first().map(|&(only, _)| only),
            _ => Some(self.segment(Shape::Shuffle { bag, partial: false })),
        }
    }

    /// What comes ahead of one `member` in a shuffle of `bag`, which counts it.
    pub fn ahead_of(
        &mut self,
        bag: &BTreeMap<Segment, u32>,
        member: Option<Segment>,
    ) -> Option<Segment> {
        let others = bag
            .iter()
            .map(|(&segment, &count)| (segment, count - u32::from(Some(segment) == member)));
        let bag: Vec<_> = others.filter(|&(_, count)| count > 0).collect();
        (!bag.is_empty()).then(|| self.segment(Shape::Shuffle { bag, partial: true }))
    }

    pub fn after(&mut self, prefix: Prefix, segment: Option<Segment>) -> Prefix {
        segment
            .map_or(prefix, |segment| Prefix(Some(self.prefixes.insert_full((prefix, segment)).0)))
    }

    pub fn outcome_by_state(&mut self, outcomes: Vec<Shares>) -> OutcomeByState {
        let decided = outcomes.iter().all(|shares| *shares == outcomes[0]);
        let indexes = outcomes.iter().map(|&shares| self.outcomes.insert_full(shares).0 as u32);
        let (index, new) = self.by_state.insert_full(indexes.collect());
        if new {
            self.decided.push(decided);
        }
        OutcomeByState(index)
    }

    fn outcome(&self, outcome: OutcomeByState, state: usize) -> Shares {
        self.outcomes[self.by_state[outcome.0][state] as usize]
    }

    fn segment(&mut self, shape: Shape) -> Segment {
        Segment(self.shapes.insert_full(Rc::new(shape)).0)
    }
}

impl Backward {
    /// How a test fares in a whole run, given how it fares in each state at the end of `prefix`.
    pub fn outcome_after(
        &mut self,
        prefix: Prefix,
        outcome: OutcomeByState,
        fractions: &mut Fractions,
    ) -> Result<Shares> {
        // A fixed order makes a prefix as long as the suite, which is too deep to recurse.
        let mut pending = vec![(prefix, outcome)];
        while let Some(&(prefix, outcome)) = pending.last() {
            fractions.effort.spend(4, Reason::States)?;
            if self.finished.contains_key(&(prefix, outcome)) {
                pending.pop();
                continue;
            }
            let Some(index) = prefix.0.filter(|_| !self.decided[outcome.0]) else {
                self.finished.insert((prefix, outcome), self.outcome(outcome, 0));
                continue;
            };
            let (earlier, segment) = self.prefixes[index];
            let mixture = self.step_back(segment, outcome, fractions)?;
            let (waiting, needed) = (pending.len(), mixture.keys().map(|&each| (earlier, each)));
            pending.extend(needed.filter(|key| !self.finished.contains_key(key)));
            if pending.len() == waiting {
                let parts = mixture
                    .iter()
                    .map(|(&each, &weight)| (weight, self.finished[&(earlier, each)]));
                let shares = fractions.weighted_sum(parts);
                self.finished.insert((prefix, outcome), shares);
            }
        }
        Ok(self.finished[&(prefix, outcome)])
    }

    /// How a test fares by the state before `segment`, given how it fares by the state after it.
    fn step_back(
        &mut self,
        segment: Segment,
        after: OutcomeByState,
        fractions: &mut Fractions,
    ) -> Result<Rc<Mixture>> {
        fractions.effort.spend(2, Reason::States)?;
        if let Some(known) = self.stepped.get(&(segment, after)) {
            return Ok(Rc::clone(known));
        }
        let unchanged = Mixture::from([(after, Fraction::ONE)]);
        let mixture = match &*Rc::clone(&self.shapes[segment.0]) {
            _ if self.decided[after.0] => unchanged,
            Shape::Step(table) => {
                let mut before = Vec::with_capacity(table.len());
                for row in table {
                    fractions.effort.spend(2 * row.len(), Reason::States)?;
                    let parts = row.iter().map(|&(to, weight)| (weight, self.outcome(after, to)));
                    before.push(fractions.weighted_sum(parts));
                }
                Mixture::from([(self.outcome_by_state(before), Fraction::ONE)])
            }
            Shape::Sequence(parts) => parts.iter().rev().try_fold(unchanged, |later, &part| {
                let mut earlier = Mixture::new();
                for (outcome, weight) in later {
                    for (&each, &chance) in self.step_back(part, outcome, fractions)?.iter() {
                        fractions.add_product(earlier.entry(each).or_default(), weight, chance);
                    }
                }
                Result::Ok(earlier)
            })?,
            Shape::Shuffle { bag, partial } => {
                self.step_back_in_shuffle(bag, *partial, after, fractions)?
            }
        };
        fractions.effort.spend(20, Reason::States)?;
        let mixture = Rc::new(mixture);
        self.stepped.insert((segment, after), Rc::clone(&mixture));
        Ok(mixture)
    }

    /// Of *n* segments left, each is the last with chance 1/*n*. Ahead of one more member that is
    /// 1/(*n* + 1), and with the same chance none is left there.
    fn step_back_in_shuffle(
        &mut self,
        bag: &[(Segment, u32)],
        partial: bool,
        after: OutcomeByState,
        fractions: &mut Fractions,
    ) -> Result<Mixture> {
        let mut relevance = FxHashMap::default();
        let mut mixture = Mixture::new();
        // The fullest bags go first, so that all ways to one bag and outcome have met by its turn.
        let counts: Vec<u32> = bag.iter().map(|&(_, count)| count).collect();
        let mut frontier =
            BTreeMap::from([((counts.iter().sum::<u32>(), counts, after), Fraction::ONE)]);
        while let Some(((left, counts, outcome), weight)) = frontier.pop_last() {
            let places = left + u32::from(partial);
            if partial || left == 0 {
                let chance = fractions.ratio(1u8, places.max(1));
                fractions.add_product(mixture.entry(outcome).or_default(), weight, chance);
            }
            for (kind, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
                let chance = fractions.ratio(count, places);
                let weight = fractions.multiply(weight, chance);
                for (&earlier, &chance) in self.step_back(bag[kind].0, outcome, fractions)?.iter() {
                    if self.decided[earlier.0] {
                        fractions.add_product(mixture.entry(earlier).or_default(), weight, chance);
                        continue;
                    }
                    fractions.effort.spend(16 + counts.len(), Reason::States)?;
                    let relevant = match relevance.entry(earlier) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => new.insert(self.relevant(bag, earlier, fractions)?),
                    };
                    let mut rest = counts.clone();
                    rest[kind] -= 1;
                    for (count, &relevant) in rest.iter_mut().zip(relevant.iter()) {
                        *count *= u32::from(relevant);
                    }
                    let total = frontier.entry((rest.iter().sum(), rest, earlier)).or_default();
                    fractions.add_product(total, weight, chance);
                }
            }
        }
        Ok(mixture)
    }

    /// Which segments may still change `outcome`, at once or behind others. The rest can leave the
    /// bag, as a thousand cleaners can once one of them has been met.
    fn relevant(
        &mut self,
        bag: &[(Segment, u32)],
        outcome: OutcomeByState,
        fractions: &mut Fractions,
    ) -> Result<Vec<bool>> {
        let mut relevant = vec![false; bag.len()];
        let mut reached = Interner::from_iter([outcome]);
        let mut next = 0;
        while let Some(&outcome) = reached.get_index(next) {
            if next == LOOKAHEAD || !relevant.contains(&false) {
                return Ok(vec![true; bag.len()]);
            }
            for (&(segment, _), relevant) in bag.iter().zip(&mut relevant) {
                for &earlier in self.step_back(segment, outcome, fractions)?.keys() {
                    *relevant |= earlier != outcome;
                    if !self.decided[earlier.0] {
                        reached.insert(earlier);
                    }
                }
            }
            next += 1;
        }
        Ok(relevant)
    }
}
