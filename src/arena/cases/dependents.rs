//! What the dependency graph says, in the terms that a finder answers in.

use super::Error;
use crate::{
    estimate::Sampling,
    lab::graph::{Edge, EdgeKind, Graph, Role, Source},
    program::Program,
    scenario::{Scenario, TestId},
};

/// A flaky test.
#[derive(Clone, Debug)]
pub(crate) struct Dependent {
    pub test: TestId,
    /// Minimal sets of other tests that change its failure rate; none if it is only flaky alone.
    pub causes: Vec<Vec<TestId>>,
}

/// The tests that depend on others or are flaky alone, in declared order.
pub(crate) fn dependents(scenario: &Scenario) -> Result<Vec<Dependent>, Error> {
    let graph = Graph::of(scenario, Sampling::default())?;
    let mut causes = vec![Vec::new(); scenario.tests.len()];
    for edge in graph.edges.iter().filter(|edge| edge.kind != EdgeKind::Cleans) {
        causes[edge.to.index()].extend(cause(scenario, edge));
        let alike = edge.alike.as_deref().unwrap_or_default().iter().filter(|&&it| it != edge.to);
        causes[edge.to.index()].extend(alike.map(|&test| vec![test]));
    }
    let dependents = graph.tests.iter().filter_map(|node| {
        let mut causes = std::mem::take(&mut causes[node.test.index()]);
        causes.sort_unstable();
        causes.dedup();
        (!causes.is_empty() || node.roles.contains(&Role::Timing))
            .then_some(Dependent { test: node.test, causes })
    });
    Ok(dependents.collect())
}

/// The other tests that bring an edge's sources into a run. A hook comes with any of its tests.
fn cause(scenario: &Scenario, edge: &Edge) -> Option<Vec<TestId>> {
    let runs = |&test: &TestId| test != edge.to && scenario[test].is_due();
    let tests = edge.from.iter().filter_map(|source| match *source {
        Source::Test(test) => Some(test).filter(runs),
        Source::Hook(group, _) => scenario[group].tests.clone().map(TestId).find(runs),
    });
    let mut tests: Vec<_> = tests.collect();
    tests.sort_unstable();
    tests.dedup();
    (!tests.is_empty()).then_some(tests)
}

/// Whether an order has the same result with every seed: nothing is drawn, and nothing overlaps.
pub(crate) fn is_deterministic(program: &Program) -> bool {
    let scenario = program.scenario();
    let runner = &scenario.runner;
    let settings = runner.load.iter().chain(&runner.clock).map(|setting| &setting.value);
    let mut starts = scenario.resources.iter().map(|resource| &resource.initial).chain(settings);
    let draws = starts.any(|expr| expr.is_volatile());
    let mut footprints = scenario.test_ids().flat_map(|test| program.footprints(test));
    !draws
        && runner.threads == 1
        && runner.processes == 1
        && footprints.all(|steps| !steps.draws && !steps.spawns)
}
