//! What the edges make of each test.

use super::{Alike, Edge, EdgeKind, Role, findings::Findings, suite::MeasuredSuite};
use crate::{experiment::Ordered, scenario::TestId};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashSet;

/// The lists of alike tests that have been gone through. Thousands of edges may share one.
#[derive(Default)]
pub(super) struct Lists(FxHashSet<(*const TestId, EdgeKind)>);

impl Lists {
    /// The tests of `alike`, unless an edge of this kind has had that list before.
    pub fn new_tests<'a>(&mut self, alike: &'a Option<Alike>, kind: EdgeKind) -> &'a [TestId] {
        alike.as_deref().filter(|tests| self.0.insert((tests.as_ptr(), kind))).unwrap_or_default()
    }
}

/// The sorted roles of each of the suite's tests, given the edges under its own settings.
pub(super) fn roles(suite: &MeasuredSuite, edges: &[Edge]) -> Vec<Vec<Role>> {
    let (mut roles, mut lists) = (vec![Vec::new(); suite.scenario.tests.len()], Lists::default());
    for edge in edges {
        let (of_source, of_target) = match edge.kind {
            EdgeKind::Pollutes => (Some(Role::Polluter), Some(Role::Victim)),
            EdgeKind::Cleans => (Some(Role::Cleaner), None),
            EdgeKind::SetsUp => (Some(Role::Setter), Some(Role::Brittle)),
            EdgeKind::Races => (None, Some(Role::Racer)),
        };
        let alike =
            if edge.alike_are_proved() { lists.new_tests(&edge.alike, edge.kind) } else { &[] };
        let sources =
            edge.from.iter().filter_map(|source| source.test()).chain(alike.iter().copied());
        for (test, role) in sources.map(|test| (test, of_source)).chain([(edge.to, of_target)]) {
            let roles = &mut roles[test.index()];
            if let Some(role) = role.filter(|role| !roles.contains(role)) {
                roles.push(role);
            }
        }
    }
    let complete = |&test: &TestId| {
        let (alone, mut roles) = (suite.alone(test), std::mem::take(&mut roles[test.index()]));
        if alone.is_flaky() {
            roles.push(Role::Timing);
        } else if alone.can_fail() && !roles.contains(&Role::Brittle) {
            roles.push(Role::Broken);
        }
        roles.sort_unstable();
        roles
    };
    suite.tests.iter().map(complete).collect()
}

/// The brittle tests and their setters, in connected sets.
pub(super) fn together(suite: &MeasuredSuite, findings: &Findings) -> Vec<Vec<TestId>> {
    let (mut sets, mut lists) =
        (UnionFind::<u32>::new(suite.scenario.tests.len()), Lists::default());
    for &test in &suite.tests {
        for link in findings.links_of(test, EdgeKind::SetsUp) {
            for setter in link.from.iter().chain(lists.new_tests(&link.alike, link.kind)) {
                sets.union(test.0, setter.0);
            }
        }
    }
    let mut together = Ordered::<_, Vec<_>>::default();
    for &test in &suite.tests {
        together.entry(sets.find_mut(test.0)).or_default().push(test);
    }
    together.into_values().filter(|set| set.len() > 1).collect()
}
