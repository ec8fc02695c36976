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
    /// The sets of other tests that have an edge to it; none if it is only flaky alone. Some may
    /// matter only after others, and so be no cause by themselves.
    pub causes: Vec<Vec<TestId>>,
    /// Whether the graph's search for those ran to its end.
    pub is_complete: bool,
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
        let is_complete = graph.gaps.iter().all(|gap| gap.tests.binary_search(&node.test).is_err());
        (!causes.is_empty() || node.roles.contains(&Role::Timing)).then_some(Dependent {
            test: node.test,
            causes,
            is_complete,
        })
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
