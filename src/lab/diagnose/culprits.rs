//! The causes that lie in other tests, from the edges of the graph.

use super::{
    Cause, Fact, Mechanism,
    case::Case,
    causes::Finder,
    facts::{self, Shown, Stuck},
};
use crate::{
    experiment::{Plan, Result},
    lab::graph::{Edge, EdgeKind, Source, failures_of},
    render::format::list,
    scenario::{ResourceId, RunnerValue, analysis::sorted_set},
    sim,
};
use std::collections::BTreeMap;

impl Finder<'_> {
    /// A cause for each mechanism among `edges` that is not already `known`.
    pub fn with_others(&self, edges: &[Edge], known: &[Cause]) -> Result<Vec<Cause>> {
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        for edge in edges {
            let mechanism = match edge.kind {
                EdgeKind::Cleans => continue,
                EdgeKind::SetsUp => Mechanism::MissingSetup,
                EdgeKind::Pollutes if edge.leak => Mechanism::StrayTask,
                EdgeKind::Pollutes if self.uses_up_time(edge)? => Mechanism::ProcessDeadline,
                EdgeKind::Pollutes if edge.witness.order.len() == 1 => Mechanism::SelfPollution,
                EdgeKind::Pollutes => Mechanism::Pollution,
                EdgeKind::Races if edge.resources.is_empty() => Mechanism::Starvation,
                EdgeKind::Races => Mechanism::Interference,
            };
            if known.iter().all(|cause| cause.mechanism != mechanism) {
                alike.entry(mechanism).or_default().push(edge);
            }
        }
        let mut causes = Vec::new();
        for (mechanism, edges) in alike {
            let smallest =
                edges.iter().min_by_key(|edge| (edge.witness.order.len(), edge.evidence));
            let edge = smallest.expect("a mechanism has an edge");
            let culprits = self.to_patch(mechanism, &edges);
            let witnesses = edges.iter().take(culprits.len()).chain([edge]);
            let tests =
                witnesses.flat_map(|it| &it.witness.order).chain(&edge.control.order).copied();
            let tests =
                sorted_set(tests.chain(culprits.iter().flatten().filter_map(|it| it.test())));
            causes.extend(self.among(&tests, |it| it.through(mechanism, &edges, edge, &culprits))?);
        }
        Ok(causes)
    }

    /// The sources of `edges` whose steps a patch may change.
    fn to_patch(&self, mechanism: Mechanism, edges: &[&Edge]) -> Vec<Vec<Source>> {
        let alike = edges.iter().flat_map(|edge| edge.alike.iter().flat_map(|it| it.iter()));
        let alike = alike.filter(|&&test| test != self.test).map(|&test| vec![Source::Test(test)]);
        let mut all = edges.iter().map(|edge| edge.from.clone()).chain(alike);
        let some = all.by_ref().take(self.effort.culprits).collect();
        // To mend only some polluters or leaks would make the flake rarer, and harder to see.
        let is_partial = self.excerpt.is_large && all.next().is_some();
        let needs_all = matches!(mechanism, Mechanism::Pollution | Mechanism::StrayTask);
        if is_partial && needs_all { Vec::new() } else { some }
    }

    /// The cause that `edges` of the whole suite give, as the runs of `edge` show it.
    fn through(
        &self,
        mechanism: Mechanism,
        edges: &[&Edge],
        edge: &Edge,
        culprits: &[Vec<Source>],
    ) -> Result<Vec<Cause>> {
        let excerpt = self.excerpt;
        let [witness, control] = [&edge.witness, &edge.control].map(|it| excerpt.plan_inside(it));
        let [failing, mut control] =
            if edge.kind.harms() { [witness, control] } else { [control, witness] };
        let cases = Case::gather(self.harness, &failing, self.test, &[], self.effort.seeds, false)?;
        let Some(case) = cases.into_iter().next() else { return Ok(Vec::new()) };
        let (case, stuck) = facts::split(case)?.remove(0);
        let resources = sorted_set(edges.iter().flat_map(|edge| edge.resources.iter().copied()));
        let mut shown = self.edge_fact(&case, mechanism, edges, &resources);
        if control.order.iter().any(|&test| !self.harness.scenario[test].selected) {
            let whole = control.setup.with(RunnerValue::Shard(None));
            control.setup = whole.with(RunnerValue::Only(Default::default()));
        }
        shown.evidence.control = Some(control);
        let mut found = vec![shown];
        if let Some(mut limit) = facts::of_limits(&case, stuck) {
            if stuck == Stuck::Yes || mechanism == Mechanism::ProcessDeadline {
                limit.evidence.explanation =
                    format!("{} {}", found[0].evidence.explanation, limit.evidence.explanation);
                found.insert(0, limit);
            } else {
                found.push(limit);
            }
        }
        let inside =
            |set: &Vec<Source>| set.iter().filter_map(|&it| excerpt.owner_inside(it)).collect();
        let culprits = culprits.iter().map(inside).collect();
        let cause =
            self.cause(&case, mechanism, found, culprits, &excerpt.resources_inside(&resources));
        let culprits = edges.iter().map(|edge| edge.from.clone()).collect();
        Ok(vec![Cause { culprits, resources, ..cause }])
    }

    /// What the graph has shown, by running the test with and without the sources of `edges`.
    fn edge_fact(
        &self,
        case: &Case,
        mechanism: Mechanism,
        edges: &[&Edge],
        resources: &[ResourceId],
    ) -> Shown {
        let (scenario, own) = (self.excerpt.whole, self.excerpt.test_in_whole(self.test));
        let name = |source: &Source| match *source {
            Source::Test(test) if test == own => "its own earlier pass".to_owned(),
            other => format!("`{}`", other.name(scenario)),
        };
        let together = |edge: &&Edge| {
            let all = ["", "both ", "all of "][edge.from.len().clamp(1, 3) - 1];
            format!("{all}{}", list(edge.from.iter().map(name), "and"))
        };
        let who = list(edges.iter().map(together), "or");
        let what = list(resources.iter().map(|&id| format!("`{}`", scenario[id].name)), "and");
        let and = |clause: &str| {
            if resources.is_empty() { String::new() } else { clause.replace("{}", &what) }
        };
        let (fact, explanation, change) = match mechanism {
            Mechanism::MissingSetup => (
                Fact::Setup,
                format!("It needs {who} to run first{}.", and(", and to set up {}")),
                "with the set-up before it",
            ),
            Mechanism::StrayTask => (
                Fact::Leak,
                format!(
                    "A task of {who} can still be running during this test{}.",
                    and(", and both use {}")
                ),
                "without the test that leaves the task",
            ),
            Mechanism::Interference | Mechanism::Starvation => (
                Fact::Overlap,
                format!(
                    "It fails when it runs at the same time as {who}{}.",
                    and(", because they share {}")
                ),
                "without the overlap",
            ),
            _ => (
                Fact::Order,
                format!(
                    "It fails when it runs after {who}{}.",
                    and(", because of what that leaves in {}")
                ),
                "without what ran before it",
            ),
        };
        Shown::stated(case, fact, explanation, change)
    }

    /// Whether all that the sources of `edge` do is to bring the process to its time limit.
    fn uses_up_time(&self, edge: &Edge) -> Result<bool> {
        let Plan { setup, order, seed } = &edge.witness;
        if !edge.resources.is_empty() {
            return Ok(false);
        }
        let trace = self.harness.prober(setup).trace(order, *seed)?;
        let first = failures_of(&trace, edge.to).next();
        Ok(first
            .is_some_and(|it| it.event.kind == sim::EventKind::Fail(sim::Cause::ProcessTimeout)))
    }
}
