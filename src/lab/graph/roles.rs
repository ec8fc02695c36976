//! What the edges make of each test.

use super::{
    Edge, EdgeKind, Gap, GapKind, Node, Role, Safety,
    findings::Findings,
    suite::{IndexedSuite, Ordered},
};
use crate::{
    experiment::{Plan, Prober, Result},
    scenario::TestId,
};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashSet;

/// The tests with their roles, given the scenario's own `edges` and the `latent` ones.
pub(super) fn nodes(
    suite: &IndexedSuite,
    prober: &Prober,
    [edges, latent]: [&[Edge]; 2],
    together: &[Vec<TestId>],
    gaps: &[Gap],
) -> Result<Vec<Node>> {
    let count = suite.scenario.tests.len();
    let mut roles = vec![Vec::new(); count];
    for edge in edges {
        let (of_source, of_target) = match edge.kind {
            EdgeKind::Pollutes => (Some(Role::Polluter), Some(Role::Victim)),
            EdgeKind::Cleans => (Some(Role::Cleaner), None),
            EdgeKind::SetsUp => (Some(Role::Setter), Some(Role::Brittle)),
            EdgeKind::Races => (None, Some(Role::Racer)),
        };
        let sources = edge.from.iter().filter_map(|source| source.test());
        for (test, role) in sources.map(|test| (test, of_source)).chain([(edge.to, of_target)]) {
            let roles = &mut roles[test.index()];
            if let Some(role) = role.filter(|role| !roles.contains(role)) {
                roles.push(role);
            }
        }
    }
    let (mut affects_or_affected, mut tied) = (vec![false; count], vec![false; count]);
    for edge in edges.iter().chain(latent) {
        if edge.kind != EdgeKind::Cleans && edge.witness.order.len() > 1 {
            edge.tests().for_each(|test| affects_or_affected[test.index()] = true);
        }
    }
    let unexplained = gaps.iter().filter(|gap| gap.kind == GapKind::Unexplained);
    unexplained
        .flat_map(|gap| &gap.tests)
        .for_each(|test| affects_or_affected[test.index()] = true);
    together.iter().flatten().for_each(|test| tied[test.index()] = true);

    let repeats = edges.iter().filter(|edge| edge.witness.order.len() == 1);
    let own_victims: FxHashSet<_> = repeats.map(|edge| edge.to).collect();

    let node = |&test: &TestId| {
        let (alone, mut roles) =
            (&suite.class(test).alone, std::mem::take(&mut roles[test.index()]));
        if alone.can_fail() && alone.can_pass() {
            roles.push(Role::Timing);
        } else if alone.can_fail() && !roles.contains(&Role::Brittle) {
            roles.push(Role::Broken);
        }
        roles.sort_unstable();
        Ok(Node {
            test,
            roles,
            alone: alone.rate(),
            fails_alone: if alone.can_fail() { failing_run(prober, test)? } else { None },
            safe: Safety {
                alone: !alone.can_fail() && !own_victims.contains(&test),
                parallel: !affects_or_affected[test.index()],
                shard: !tied[test.index()],
            },
        })
    };
    suite.tests.iter().map(node).collect()
}

/// A run in which `test` fails alone. Its seeds are not those of the test that stood for it.
pub(super) fn failing_run(prober: &Prober, test: TestId) -> Result<Option<Plan>> {
    for seed in prober.seeds.take(100 * prober.seeds.runs) {
        if prober.fails(&[test], test, seed)? {
            return Ok(Some(prober.plan(&[test], seed)));
        }
    }
    Ok(None)
}

/// The brittle tests and their setters, in connected sets.
pub(super) fn together(suite: &IndexedSuite, findings: &Findings) -> Vec<Vec<TestId>> {
    let mut sets = UnionFind::<u32>::new(suite.scenario.tests.len());
    for &test in &suite.tests {
        for setter in findings.sets(test, EdgeKind::SetsUp).flatten() {
            sets.union(test.0, setter.0);
        }
    }
    let mut together = Ordered::<_, Vec<_>>::default();
    for &test in &suite.tests {
        together.entry(sets.find_mut(test.0)).or_default().push(test);
    }
    together.into_values().filter(|set| set.len() > 1).collect()
}
