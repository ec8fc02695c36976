//! An order in which every test passes, or a proof that there is none.

use super::{
    EdgeKind, Passing, findings::Findings, roles::Lists, suite::MeasuredSuite, writers::Writers,
};
use crate::{
    experiment::{Ordered, Outcomes, Prober, Result},
    scenario::{TestId, analysis::sorted_set},
    sim::Seed,
};
use petgraph::{algo::kosaraju_scc, graphmap::DiGraphMap, unionfind::UnionFind};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::{cell::RefCell, collections::BTreeSet, sync::Arc};

/// The seeds on which an order must pass, if chance plays a part in it.
const SEEDS: u64 = 64;
/// The most tests whose orders are gone through one by one.
const LARGEST_COMPONENT: usize = 1000;

type Precedence = DiGraphMap<TestId, (), FxBuildHasher>;

/// Looks for an order in which `prober`, which runs one test at a time, passes every test. Also returns
/// the tests that failed alone on the way.
pub(super) fn search(
    suite: &MeasuredSuite,
    prober: &Prober,
    findings: &Findings,
    writers_of: &[(TestId, Arc<Writers>)],
    work: u64,
) -> Result<(Passing, BTreeSet<TestId>)> {
    let (run, failed_alone) = Default::default();
    let planner = Planner { suite, prober, findings, writers_of, run, failed_alone };
    prober.budget.allow(work);
    Ok((planner.plan()?, planner.failed_alone.take()))
}

struct Planner<'a> {
    suite: &'a MeasuredSuite<'a>,
    prober: &'a Prober,
    findings: &'a Findings,
    writers_of: &'a [(TestId, Arc<Writers>)],
    run: RefCell<Outcomes>,
    failed_alone: RefCell<BTreeSet<TestId>>,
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
    fn plan(&self) -> Result<Passing> {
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
        let is_settled = |test: &TestId| {
            let is_listed = self.findings.links(*test).iter().all(|link| link.alike.is_none());
            is_listed
                && self.findings.gaps_of(*test).next().is_none()
                && !has_tracked.contains(test)
        };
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
        !self.findings.links(test).is_empty() || !self.suite.alone(test).can_pass()
    }

    /// Whether a failure of `test` alone is down to chance, and not to its own earlier pass.
    fn may_be_luck(&self, test: TestId) -> bool {
        let alone = self.suite.alone(test);
        alone.is_flaky()
            || alone.can_pass() && !alone.sample.certain && self.prober.setup().runner.count == 1
    }

    fn verified(&self, order: &[TestId]) -> Result<Option<Passing>> {
        let Attempt { failed, seed, .. } = self.attempt(order)?;
        Ok((failed.is_empty()).then(|| Passing::Order(self.prober.plan(order, seed))))
    }

    fn attempt(&self, order: &[TestId]) -> Result<Attempt> {
        let (seeds, run) = (self.prober.seeds, &mut *self.run.borrow_mut());
        let (mut failed, mut certain, mut green) = (Vec::new(), false, None);
        for seed in seeds.take(SEEDS) {
            run.clear();
            certain = self.prober.run(order, seed, run)?;
            green = green.or(run.failed().next().is_none().then_some(seed));
            for test in run.failed() {
                if self.may_be_luck(test) && self.prober.fails(&[test], test, seed)? {
                    self.failed_alone.borrow_mut().insert(test);
                } else {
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
        let needs_setup = |test: &TestId| self.suite.alone(*test).needs_setup();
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
        let mut sorted = FxHashMap::default();
        for (test, writers) in self.writers_of {
            // The writers, and those among them whose effect can vary.
            let (all, varying) = sorted.entry(Arc::as_ptr(writers)).or_insert_with(|| {
                let all =
                    sorted_set(writers.classes.iter().flat_map(|class| &class.members).copied());
                let varies = |&writer: &TestId| {
                    let mut dependent = self.suite.class(writer).flow.dependent_writes.iter();
                    !self.suite.alone(writer).sample.certain
                        || dependent.any(|id| writers.resources.binary_search(id).is_ok())
                };
                let varying: Vec<_> = all.iter().copied().filter(varies).collect();
                (all, varying)
            });
            let others =
                |tests: &[TestId]| tests.len() - usize::from(tests.binary_search(test).is_ok());
            let singles = self
                .findings
                .links_of(*test, EdgeKind::Pollutes)
                .filter(|it| it.from.len() == 1 && it.from != [*test]);
            let polluters: usize =
                singles.clone().map(|it| others(it.alike.as_deref().unwrap_or(&it.from))).sum();
            let is_cleaned = self.findings.sets(*test, EdgeKind::Cleans).next().is_some();
            // With no other writer, the last one before the test is a polluter if any is.
            if (polluters, others(varying)) == (others(all), 0)
                && !is_cleaned
                && !writers.has_tracked
                && self.suite.alone(*test).sample.certain
            {
                harm.extend(singles.map(|link| (link.from[0], *test)));
            }
        }
        let mut ring = kosaraju_scc(&harm).into_iter().find(|ring| ring.len() > 1)?;
        ring.sort_unstable();
        Some(ring)
    }

    /// The tests, with victims before their polluters and setters first, as far as that can be.
    fn sorted(&self, setters: &FxHashMap<TestId, &[TestId]>) -> Vec<TestId> {
        let mut before = Precedence::default();
        // A list of polluters is one node, with an id past those of the tests.
        let (count, mut lists, mut nodes) =
            (self.suite.scenario.tests.len(), Lists::default(), Ordered::default());
        for &test in &self.suite.tests {
            for link in self.findings.links_of(test, EdgeKind::Pollutes) {
                if let Some(alike) = &link.alike {
                    let node = TestId((count + nodes.insert_full(alike.as_ptr(), ()).0) as u32);
                    before.add_edge(test, node, ());
                    before.extend(
                        lists.new_tests(&link.alike, link.kind).iter().map(|&it| (node, it)),
                    );
                }
            }
            let polluters = self.findings.sets(test, EdgeKind::Pollutes).filter_map(<[_]>::last);
            before.extend(polluters.map(|&polluter| (test, polluter)));
            let set = setters.get(&test).copied().unwrap_or_default();
            before.extend(set.iter().zip(set.iter().skip(1).chain([&test])).map(|(&a, &b)| (a, b)));
        }
        let free = self.suite.tests.iter().copied().filter(|&test| !before.contains_node(test));
        let sorted = kosaraju_scc(&before).into_iter().rev().flatten();
        sorted.filter(|test| test.index() < count).chain(free).collect()
    }

    /// `order`, split into sets of tests that cannot affect another set's outcomes.
    fn components(&self, order: &[TestId]) -> Vec<Vec<TestId>> {
        let mut sets = UnionFind::<u32>::new(self.suite.scenario.tests.len());
        let mut joined = FxHashSet::default();
        for (test, writers) in self.writers_of.iter().filter(|(test, _)| self.can_fail(*test)) {
            let all = if joined.insert(Arc::as_ptr(writers)) { usize::MAX } else { 1 };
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
