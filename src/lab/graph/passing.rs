//! An order in which every test passes, or a proof that there is none.

use super::{
    EdgeKind, Passing,
    cast::Cast,
    findings::Findings,
    suite::{Ordered, Suite},
};
use crate::{
    experiment::{Bench, Result},
    scenario::{Nanos, Outcome, TestId},
    sim::{Observer, Seed},
};
use petgraph::{algo::kosaraju_scc, graphmap::DiGraphMap, unionfind::UnionFind};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::rc::Rc;

/// The seeds on which an order must pass, if chance plays a part in it.
const SEEDS: u64 = 64;
/// The most tests whose orders are gone through one by one.
const LARGEST_TANGLE: usize = 1000;

type Precedence = DiGraphMap<TestId, (), FxBuildHasher>;

pub(super) struct Planner<'a> {
    pub suite: &'a Suite<'a>,
    /// Runs one test at a time.
    pub bench: &'a Bench,
    pub findings: &'a Findings,
    pub casts: &'a [(TestId, Rc<Cast>)],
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
        self.bench.meter.allow(work);
        if let Some(passing) = self.verified(&self.suite.tests)? {
            return Ok(passing);
        }
        let (setters, stranded) = self.setters();
        // A set-up that a teardown undoes can still serve a test that runs inside that group.
        let staged: FxHashSet<_> =
            self.casts.iter().filter(|(_, cast)| cast.staged).map(|(test, _)| test).collect();
        let is_settled = |test: &TestId| self.findings.is_settled(*test) && !staged.contains(test);
        if !stranded.is_empty() && stranded.iter().all(is_settled) {
            return Ok(Passing::Impossible(stranded));
        } else if let Some(circle) = self.vicious_circle() {
            return Ok(Passing::Impossible(circle));
        }
        let mut order = Vec::new();
        for mut tangle in self.tangles(&self.sorted(&setters)) {
            if !self.attempt(&tangle)?.failed.is_empty() {
                if tangle.len() > LARGEST_TANGLE {
                    return Ok(Passing::Unknown);
                }
                // Teardown and further passes can fail the start of an order but not the whole.
                let framed =
                    |&test: &TestId| self.bench.lab.program.tests[test.index()].stage.is_some();
                let mut sure = self.bench.lab.setup.count == 1 && !tangle.iter().any(framed);
                let solved = self.arrange(&mut tangle, 0, true, &mut sure)?
                    || !sure && {
                        sure = true;
                        self.arrange(&mut tangle, 0, false, &mut sure)?
                    };
                if !solved {
                    tangle.retain(|&test| self.can_fail(test));
                    tangle.sort_unstable();
                    let proved = sure && !tangle.is_empty() && !self.findings.has_gaps();
                    return Ok(if proved { Passing::Impossible(tangle) } else { Passing::Unknown });
                }
            }
            order.extend(tangle);
        }
        Ok(self.verified(&order)?.unwrap_or(Passing::Unknown))
    }

    fn can_fail(&self, test: TestId) -> bool {
        !self.findings.links(test).is_empty() || !self.suite.family(test).alone.can_pass()
    }

    fn verified(&self, order: &[TestId]) -> Result<Option<Passing>> {
        let Attempt { failed, seed, .. } = self.attempt(order)?;
        Ok((failed.is_empty()).then(|| Passing::Order(self.bench.plan(order, seed))))
    }

    fn attempt(&self, order: &[TestId]) -> Result<Attempt> {
        let (meter, mut green) = (&self.bench.meter, None);
        let (mut failed, mut certain) = (Failed(Vec::new()), false);
        for seed in (0..SEEDS).map(|index| meter.seed(index)) {
            certain = self.bench.run(order, seed, &mut failed)?;
            green = green.or(failed.0.is_empty().then_some(seed));
            for test in std::mem::take(&mut failed.0) {
                let alone = &self.suite.family(test).alone;
                let excused = alone.can_fail()
                    && alone.can_pass()
                    && self.bench.trial(&[test], test, seed)?.outcome.is_failure();
                failed.0.extend((!excused).then_some(test));
            }
            if certain || !failed.0.is_empty() {
                break;
            }
        }
        Ok(Attempt { failed: failed.0, certain, seed: green.unwrap_or(meter.seed(0)) })
    }

    /// For each test that fails alone, setters that can run before it; and those that have none.
    fn setters(&self) -> (FxHashMap<TestId, &[TestId]>, Vec<TestId>) {
        let needy = |test: &TestId| self.suite.family(*test).alone.is_needy();
        let mut stranded: Vec<_> = self.suite.tests.iter().copied().filter(needy).collect();
        let mut dependants = FxHashMap::<TestId, Vec<TestId>>::default();
        for &test in &stranded {
            for &setter in self.findings.sets(test, EdgeKind::SetsUp).flatten() {
                dependants.entry(setter).or_default().push(test);
            }
        }
        let (mut chosen, mut pending) = (FxHashMap::default(), stranded.clone());
        while let Some(test) = pending.pop() {
            let ready = |set: &&[TestId]| {
                set.iter().all(|setter| !needy(setter) || chosen.contains_key(setter))
            };
            if !chosen.contains_key(&test)
                && let Some(set) = self.findings.sets(test, EdgeKind::SetsUp).find(ready)
            {
                chosen.insert(test, set);
                pending.extend(dependants.remove(&test).into_iter().flatten());
            }
        }
        stranded.retain(|test| !chosen.contains_key(test));
        (chosen, stranded)
    }

    /// Tests that pollute one another in a ring, whatever they find, with nothing to clean up.
    fn vicious_circle(&self) -> Option<Vec<TestId>> {
        let mut harm = Precedence::default();
        for (test, cast) in self.casts {
            let relentless = |&polluter: &TestId| {
                let family = self.suite.family(polluter);
                let swayed = family
                    .flow
                    .dependent_writes
                    .iter()
                    .any(|id| cast.resources.binary_search(id).is_ok());
                family.alone.certain && !swayed && polluter != *test
            };
            let polluters = self.findings.sets(*test, EdgeKind::Pollutes);
            let singles: Vec<_> = polluters
                .filter(|set| set.len() == 1)
                .map(|set| set[0])
                .filter(relentless)
                .collect();
            // With no other writer, the last one before the test is a polluter if any is.
            let writers =
                cast.classes.iter().flat_map(|class| &class.members).filter(|&other| other != test);
            let only_writers = writers.take(singles.len() + 1).count() == singles.len();
            let cleaned = self.findings.sets(*test, EdgeKind::Cleans).next().is_some();
            if only_writers && !cleaned && !cast.staged && self.suite.family(*test).alone.certain {
                harm.extend(singles.into_iter().map(|polluter| (polluter, *test)));
            }
        }
        let mut circle = kosaraju_scc(&harm).into_iter().find(|ring| ring.len() > 1)?;
        circle.sort_unstable();
        Some(circle)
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
    fn tangles(&self, order: &[TestId]) -> Vec<Vec<TestId>> {
        let mut sets = UnionFind::<u32>::new(self.suite.scenario.tests.len());
        let mut joined = FxHashSet::default();
        for (test, cast) in self.casts.iter().filter(|(test, _)| self.can_fail(*test)) {
            let all = if joined.insert(Rc::as_ptr(cast)) { usize::MAX } else { 1 };
            for other in cast.classes.iter().flat_map(|class| &class.members).take(all) {
                sets.union(test.0, other.0);
            }
        }
        for &test in order {
            for other in self.findings.links(test).iter().flat_map(|link| &link.from) {
                sets.union(test.0, other.0);
            }
        }
        let mut tangles = Ordered::<_, Vec<_>>::default();
        for &test in order {
            tangles.entry(sets.find_mut(test.0)).or_default().push(test);
        }
        tangles.into_values().collect()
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
            if self.bench.meter.is_spent() {
                *sure = false;
                break;
            } else if tried.insert(self.suite.family(tests[at]).members[0]) {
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

struct Failed(Vec<TestId>);

impl Observer for Failed {
    fn finished(&mut self, test: TestId, outcome: Outcome, _: Nanos) {
        self.blamed(test, outcome);
    }

    fn blamed(&mut self, test: TestId, outcome: Outcome) {
        self.0.extend(outcome.is_failure().then_some(test));
    }
}
