//! The smallest sets of tests that change how a test ends, by breadth-first search over states.
//!
//! A chain is dropped if fewer of its tests already reach the state that it reaches: whatever
//! follows it, it cannot be part of a smallest set.

use super::{
    state::{StateLeft, digest},
    suite::IndexedSuite,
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
    pub suite: &'a IndexedSuite<'a>,
    pub prober: &'a Prober,
    pub writers: &'a Writers,
    pub test: TestId,
    pub harms: bool,
    pub after: &'a [usize],
    /// Sorted classes that are tried singly, but not in longer chains.
    pub singles_only: &'a [usize],
}

pub(super) struct Found {
    pub chains: Vec<Chain>,
    /// Whether every single test was tried, and whether every longer chain was.
    pub all_singles: bool,
    pub all_joint: bool,
}

impl ChainSearch<'_> {
    pub fn run(&self) -> Result<Found> {
        let (writers, Prober { seeds, budget, .. }) = (self.writers, self.prober);
        let mut found = Found { chains: Vec::new(), all_singles: true, all_joint: true };
        let control = self.order(&[]).expect("the earlier chain has been run");
        let others = writers.classes.iter().flat_map(|class| &class.members);
        let exhaustive = writers.has_tracked
            && others.filter(|&&test| test != self.test).nth(FEW_WRITERS).is_none();
        let mut reached = FxHashMap::<u64, Vec<Chain>>::default();
        reached.insert(self.state(&[], &control)?, vec![Chain::new()]);

        let first = if self.after.is_empty() { writers.changing } else { writers.classes.len() };
        let mut extensions: Vec<_> = (0..first).collect();
        let (mut frontier, mut sets) = (vec![Chain::new()], Vec::<Chain>::new());
        let mut joint_work = 0;
        while !frontier.is_empty() {
            let single = frontier[0].is_empty();
            let mut next = Vec::new();
            for (chain, &class) in
                frontier.iter().flat_map(|chain| extensions.iter().map(move |class| (chain, class)))
            {
                if budget.is_spent() || joint_work > JOINT_WORK {
                    found.all_singles &= !single;
                    found.all_joint = false;
                    return Ok(found);
                }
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
                let ways = reached.entry(self.state(&chain, &order)?).or_default();
                budget.charge(ways.len() as u64 / 8);
                let known = !exhaustive && ways.iter().any(|way| is_within(way, &set));
                // A rare write escapes the few seeds behind a state, so a single test is always judged.
                if known && (!single || writers.classes[class].steady) {
                    continue;
                }
                let contrast = Contrast {
                    test: self.test,
                    harms: self.harms,
                    with: Arm(self.prober, &order),
                    without: &[Arm(self.prober, &control)],
                };
                match contrast.judge(seeds.runs)? {
                    Verdict::Holds(_) => {
                        if !single {
                            sets.push(set);
                        }
                        found.chains.push(chain);
                    }
                    Verdict::Unsure if single => found.all_singles = false,
                    Verdict::Unsure => found.all_joint = false,
                    Verdict::Fails if known => {}
                    Verdict::Fails => {
                        ways.push(set);
                        next.push(chain);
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
        let placement = |&test: &TestId| self.suite.class(test).placement;
        let open = others.last().filter(|_| writers.has_tracked).map(placement);
        Ok(digest((states, open)))
    }
}

/// Whether one sorted multiset is contained in another.
fn is_within(part: &[usize], whole: &[usize]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|item| rest.any(|other| other == item))
}
