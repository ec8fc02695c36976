//! An order in which every test passes, or a proof that there is none.

use super::{
    EdgeKind, Passing,
    findings::Findings,
    suite::{IndexedSuite, Ordered},
    writers::Writers,
};
use crate::{
    experiment::{Outcomes, Prober, Result},
    scenario::TestId,
    sim::Seed,
};
use petgraph::{algo::kosaraju_scc, graphmap::DiGraphMap, unionfind::UnionFind};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::rc::Rc;

/// The seeds on which an order must pass, if chance plays a part in it.
const SEEDS: u64 = 64;
/// The most tests whose orders are gone through one by one.
const LARGEST_COMPONENT: usize = 1000;

type Precedence = DiGraphMap<TestId, (), FxBuildHasher>;

pub(super) struct Planner<'a> {
    pub suite: &'a IndexedSuite<'a>,
    /// Runs one test at a time.
    pub prober: &'a Prober,
    pub findings: &'a Findings,
    pub writers_of: &'a [(TestId, Rc<Writers>)],
}

/// How an order fared.
struct Attempt {
    /// The tests that failed, but for flaky ones that fail alone at the same seed.
    failed: Vec<TestId>,
    certain: bool,
    /// A seed at which those passed too, if one was found.
    seed: Seed,
}

impl Planner<'_> {
    pub fn plan(&self, work: u64) -> Result<Passing> {
        self.prober.budget.allow(work);
        if let Some(passing) = self.verified(&self.suite.tests)? {
            return Ok(passing);
        }
        let (setters, unserved) = self.setters();
        // A set-up that a teardown undoes can still serve a test that runs inside that group.
        let has_tracked: FxHashSet<_> = self
            .writers_of
            .iter()
            .filter(|(_, writers)| writers.has_tracked)
            .map(|(test, _)| test)
            .collect();
        let is_settled =
            |test: &TestId| self.findings.is_settled(*test) && !has_tracked.contains(test);
        if !unserved.is_empty() && unserved.iter().all(is_settled) {
            return Ok(Passing::Impossible(unserved));
        } else if let Some(ring) = self.pollution_ring() {
            return Ok(Passing::Impossible(ring));
        }
        let mut order = Vec::new();
        for mut component in self.components(&self.sorted(&setters)) {
            if !self.attempt(&component)?.failed.is_empty() {
                if component.len() > LARGEST_COMPONENT {
                    return Ok(Passing::Unknown);
                }
                // Teardown and further passes can fail the start of an order but not the whole.
                let is_tracked =
                    |&test: &TestId| self.prober.program().tests[test.index()].tracked.is_some();
                let mut sure =
                    self.prober.setup().runner.count == 1 && !component.iter().any(is_tracked);
                let solved = self.arrange(&mut component, 0, true, &mut sure)?
                    || !sure && {
                        sure = true;
                        self.arrange(&mut component, 0, false, &mut sure)?
                    };
                if !solved {
                    component.retain(|&test| self.can_fail(test));
                    component.sort_unstable();
                    let proved = sure && !component.is_empty() && !self.findings.has_gaps();
                    return Ok(if proved {
                        Passing::Impossible(component)
                    } else {
                        Passing::Unknown
                    });
                }
            }
            order.extend(component);
        }
        Ok(self.verified(&order)?.unwrap_or(Passing::Unknown))
    }

    fn can_fail(&self, test: TestId) -> bool {
        !self.findings.links(test).is_empty() || !self.suite.class(test).alone.can_pass()
    }

    fn verified(&self, order: &[TestId]) -> Result<Option<Passing>> {
        let Attempt { failed, seed, .. } = self.attempt(order)?;
        Ok((failed.is_empty()).then(|| Passing::Order(self.prober.plan(order, seed))))
    }

    fn attempt(&self, order: &[TestId]) -> Result<Attempt> {
        let (seeds, mut run) = (self.prober.seeds, Outcomes::default());
        let (mut failed, mut certain, mut green) = (Vec::new(), false, None);
        for seed in seeds.take(SEEDS) {
            run.clear();
            certain = self.prober.run(order, seed, &mut run)?;
            green = green.or(run.failed().next().is_none().then_some(seed));
            for test in run.failed() {
                let alone = &self.suite.class(test).alone;
                if !(alone.can_fail()
                    && alone.can_pass()
                    && self.prober.fails(&[test], test, seed)?)
                {
                    failed.push(test);
                }
            }
            if certain || !failed.is_empty() {
                break;
            }
        }
        Ok(Attempt { failed, certain, seed: green.unwrap_or(seeds.get(0)) })
    }

    /// For each test that fails alone, setters that can run before it; and those that have none.
    fn setters(&self) -> (FxHashMap<TestId, &[TestId]>, Vec<TestId>) {
        let needs_setup = |test: &TestId| self.suite.class(*test).alone.needs_setup();
        let mut unserved: Vec<_> = self.suite.tests.iter().copied().filter(needs_setup).collect();
        let mut dependants = FxHashMap::<TestId, Vec<TestId>>::default();
        for &test in &unserved {
            for &setter in self.findings.sets(test, EdgeKind::SetsUp).flatten() {
                dependants.entry(setter).or_default().push(test);
            }
        }
        let (mut chosen, mut pending) = (FxHashMap::default(), unserved.clone());
        while let Some(test) = pending.pop() {
            let ready = |set: &&[TestId]| {
                set.iter().all(|setter| !needs_setup(setter) || chosen.contains_key(setter))
            };
            if !chosen.contains_key(&test)
                && let Some(set) = self.findings.sets(test, EdgeKind::SetsUp).find(ready)
            {
                chosen.insert(test, set);
                pending.extend(dependants.remove(&test).into_iter().flatten());
            }
        }
        unserved.retain(|test| !chosen.contains_key(test));
        (chosen, unserved)
    }

    /// Tests that pollute one another in a ring, whatever they find, with nothing to clean up.
    fn pollution_ring(&self) -> Option<Vec<TestId>> {
        let mut harm = Precedence::default();
        for (test, writers) in self.writers_of {
            let always_pollutes = |&polluter: &TestId| {
                let class = self.suite.class(polluter);
                let is_dependent = class
                    .flow
                    .dependent_writes
                    .iter()
                    .any(|id| writers.resources.binary_search(id).is_ok());
                class.alone.certain && !is_dependent && polluter != *test
            };
            let polluters = self.findings.sets(*test, EdgeKind::Pollutes);
            let singles: Vec<_> = polluters
                .filter(|set| set.len() == 1)
                .map(|set| set[0])
                .filter(always_pollutes)
                .collect();
            // With no other writer, the last one before the test is a polluter if any is.
            let others = writers
                .classes
                .iter()
                .flat_map(|class| &class.members)
                .filter(|&other| other != test);
            let only_writers = others.take(singles.len() + 1).count() == singles.len();
            let cleaned = self.findings.sets(*test, EdgeKind::Cleans).next().is_some();
            if only_writers
                && !cleaned
                && !writers.has_tracked
                && self.suite.class(*test).alone.certain
            {
                harm.extend(singles.into_iter().map(|polluter| (polluter, *test)));
            }
        }
        let mut ring = kosaraju_scc(&harm).into_iter().find(|ring| ring.len() > 1)?;
        ring.sort_unstable();
        Some(ring)
    }

    /// The tests, with victims before their polluters and setters first, as far as that can be.
    fn sorted(&self, setters: &FxHashMap<TestId, &[TestId]>) -> Vec<TestId> {
        let mut before = Precedence::default();
        for &test in &self.suite.tests {
            let polluters = self.findings.sets(test, EdgeKind::Pollutes).filter_map(<[_]>::last);
            before.extend(polluters.map(|&polluter| (test, polluter)));
            let set = setters.get(&test).copied().unwrap_or_default();
            before.extend(set.iter().zip(set.iter().skip(1).chain([&test])).map(|(&a, &b)| (a, b)));
        }
        let free = self.suite.tests.iter().copied().filter(|&test| !before.contains_node(test));
        kosaraju_scc(&before).into_iter().rev().flatten().chain(free).collect()
    }

    /// `order`, split into sets of tests that cannot affect another set's outcomes.
    fn components(&self, order: &[TestId]) -> Vec<Vec<TestId>> {
        let mut sets = UnionFind::<u32>::new(self.suite.scenario.tests.len());
        let mut joined = FxHashSet::default();
        for (test, writers) in self.writers_of.iter().filter(|(test, _)| self.can_fail(*test)) {
            let all = if joined.insert(Rc::as_ptr(writers)) { usize::MAX } else { 1 };
            for other in writers.classes.iter().flat_map(|class| &class.members).take(all) {
                sets.union(test.0, other.0);
            }
        }
        for &test in order {
            for other in self.findings.links(test).iter().flat_map(|link| &link.from) {
                sets.union(test.0, other.0);
            }
        }
        let mut components = Ordered::<_, Vec<_>>::default();
        for &test in order {
            components.entry(sets.find_mut(test.0)).or_default().push(test);
        }
        components.into_values().collect()
    }

    /// Reorders `tests` from `place` on until all pass, giving up on a failing start if `prune`.
    /// Clears `sure` if not finding an order proves nothing.
    fn arrange(
        &self,
        tests: &mut [TestId],
        place: usize,
        prune: bool,
        sure: &mut bool,
    ) -> Result<bool> {
        if place > 0 && (prune || place == tests.len()) {
            let attempt = self.attempt(&tests[..place])?;
            *sure &= attempt.certain;
            if !attempt.failed.is_empty() || place == tests.len() {
                return Ok(attempt.failed.is_empty());
            }
        }
        let links = self.findings.links(tests[place]).iter();
        let helpers: FxHashSet<_> =
            links.filter(|link| !link.kind.harms()).flat_map(|link| &link.from).collect();
        let mut choices: Vec<_> = (place..tests.len()).collect();
        choices[1..].sort_by_key(|&at| !helpers.contains(&tests[at]));
        let mut tried = FxHashSet::default();
        for at in choices {
            if self.prober.budget.is_spent() {
                *sure = false;
                break;
            } else if tried.insert(self.suite.class(tests[at]).members[0]) {
                tests[place..=at].rotate_right(1);
                if self.arrange(tests, place + 1, prune, sure)? {
                    return Ok(true);
                }
                tests[place..=at].rotate_left(1);
            }
        }
        Ok(false)
    }
}
