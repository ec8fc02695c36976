//! The smallest sets of tests that change how a test ends, by breadth-first search over states.
//!
//! A chain is dropped if fewer of its tests already reach the state that it reaches: whatever
//! follows it, it cannot be part of a smallest set.

use super::{
    state::{StateLeft, digest},
    suite::MeasuredSuite,
    writers::Writers,
};
use crate::{
    experiment::{Arm, Contrast, Prober, Result, Verdict},
    scenario::TestId,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The work that one search may spend on chains of several tests, if they draw nothing.
const JOINT_WORK: u64 = 1_000_000;
/// The seeds over which the states that a chain can reach are collected.
const STATE_SEEDS: u64 = 64;
/// Where open groups matter, up to this many writers are tried in every order.
const FEW_WRITERS: usize = 6;

/// Indexes into [`Writers::classes`], in running order.
pub(super) type Chain = Vec<usize>;

/// A search for chains that make `test` fail, or pass, when they run between `after` and it.
pub(super) struct ChainSearch<'a> {
    pub suite: &'a MeasuredSuite<'a>,
    pub prober: &'a Prober,
    pub writers: &'a Writers,
    pub test: TestId,
    pub harms: bool,
    pub after: &'a [usize],
    /// The classes to try singly.
    pub candidates: &'a [usize],
    /// Sorted classes that are tried singly, but not in longer chains.
    pub singles_only: &'a [usize],
}

pub(super) struct Found {
    pub chains: Vec<Chain>,
    /// Whether every single test was tried, and whether every longer chain was.
    pub all_singles: bool,
    pub all_joint: bool,
    /// Whether a chain changed the outcome at some seed, too rarely to rule out luck.
    pub has_unconfirmed: bool,
}

impl ChainSearch<'_> {
    pub fn run(&self) -> Result<Found> {
        let (writers, Prober { seeds, budget, .. }) = (self.writers, self.prober);
        let mut found = Found {
            chains: Vec::new(),
            all_singles: true,
            all_joint: true,
            has_unconfirmed: false,
        };
        if self.candidates.is_empty() {
            return Ok(found);
        }
        let control = self.order(&[]).expect("the earlier chain has been run");
        let others = writers.classes.iter().flat_map(|class| &class.members);
        let exhaustive = writers.has_tracked
            && others.filter(|&&test| test != self.test).nth(FEW_WRITERS).is_none();
        let mut reached = FxHashMap::<u64, Vec<Chain>>::default();
        reached.insert(self.state(&[], &control)?, vec![Chain::new()]);

        let mut extensions = self.candidates.to_vec();
        let (mut frontier, mut sets) = (vec![Chain::new()], Vec::<Chain>::new());
        let mut joint_work = 0;
        while !frontier.is_empty() {
            let single = frontier[0].is_empty();
            let (mut next, mut left) = (Vec::new(), frontier.len() * extensions.len());
            for (chain, &class) in
                frontier.iter().flat_map(|chain| extensions.iter().map(move |class| (chain, class)))
            {
                if budget.is_spent() || joint_work > JOINT_WORK {
                    found.all_singles &= !single;
                    found.all_joint = false;
                    return Ok(found);
                }
                left -= 1;
                let chain = [chain, &[class][..]].concat();
                let mut set = chain.clone();
                set.sort_unstable();
                joint_work += u64::from(!single) * (10 * set.len() + sets.len() / 8) as u64;
                let Some(order) = self.order(&chain) else {
                    continue;
                };
                if sets.iter().any(|known| is_within(known, &set)) {
                    continue;
                }
                // A rare write escapes the few seeds behind a state, so a single test is always judged.
                let is_judged_first = single && !writers.classes[class].steady;
                let new_state = || {
                    let state = self.state(&chain, &order)?;
                    let ways = reached.get(&state).map_or(&[][..], Vec::as_slice);
                    budget.charge(ways.len() as u64 / 8);
                    let is_new = exhaustive || !ways.iter().any(|way| is_within(way, &set));
                    Result::Ok(is_new.then_some(state))
                };
                let state = if is_judged_first { None } else { new_state()? };
                if !is_judged_first && state.is_none() {
                    continue;
                }
                let contrast = Contrast {
                    test: self.test,
                    harms: self.harms,
                    with: Arm(self.prober, &order),
                    without: &[Arm(self.prober, &control)],
                };
                match contrast.judge(budget.runs_for(*seeds, left + 1, order.len()))? {
                    Verdict::Holds(_) => {
                        if !single {
                            sets.push(set);
                        }
                        found.chains.push(chain);
                    }
                    // No writer is left to make the chain longer.
                    Verdict::Fails if writers.tests < order.len() => {}
                    Verdict::Fails => {
                        if let Some(state) = if is_judged_first { new_state()? } else { state } {
                            reached.entry(state).or_default().push(set);
                            next.push(chain);
                        }
                    }
                    verdict => {
                        found.all_singles &= !single;
                        found.all_joint = false;
                        found.has_unconfirmed |= matches!(verdict, Verdict::Unconfirmed);
                    }
                }
            }
            if single && !next.is_empty() {
                let enough: Vec<_> = found.chains.iter().map(|chain| chain[0]).collect();
                let joins = |class: &usize| {
                    enough.binary_search(class).is_err()
                        && self.singles_only.binary_search(class).is_err()
                };
                extensions = (0..writers.classes.len()).filter(joins).collect();
                next.retain(|chain| joins(&chain[0]));
                budget.charge(writers.classes.len() as u64);
            }
            frontier = next;
        }
        Ok(found)
    }

    /// The earlier tests, those of `chain`, and the test; none if a class has too few members.
    fn order(&self, chain: &[usize]) -> Option<Vec<TestId>> {
        let mut order = self.writers.pick_tests(&[self.after, chain].concat(), self.test)?;
        order.push(self.test);
        Some(order)
    }

    /// A digest of all that `chain`, run as `order`, can hand to further tests.
    fn state(&self, chain: &[usize], order: &[TestId]) -> Result<u64> {
        let (writers, others) = (self.writers, &order[..order.len() - 1]);
        let steady = self.after.iter().chain(chain).all(|&class| writers.classes[class].steady);
        let mut states = BTreeSet::new();
        for index in 0..if steady { 1 } else { STATE_SEEDS } {
            let mut left = StateLeft::new(self.suite.scenario, &writers.resources, self.test);
            let certain = self.prober.run(order, self.prober.seeds.get(index), &mut left)?;
            states.insert(left.summary);
            if certain {
                break;
            }
        }
        let placement = |&test: &TestId| self.suite.serial_placement(self.suite.class(test));
        let open = others.last().filter(|_| writers.has_tracked).map(placement);
        Ok(digest((states, open)))
    }
}

/// Whether one sorted multiset is contained in another.
fn is_within(part: &[usize], whole: &[usize]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|item| rest.any(|other| other == item))
}
