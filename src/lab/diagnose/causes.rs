//! The causes of one test's failures: its edges in the graph, and what it does to itself.

use super::{Cause, Kind, Mechanism, Tool, symptom};
use crate::{
    experiment::{Harness, Plan, Result},
    lab::graph::{Edge, EdgeKind, Hook, Node, Role, Source, failures_of, involved},
    scenario::{ResourceId, TestId},
    sim::{self, EventKind, Trace},
};
use std::collections::{BTreeMap, BTreeSet};

/// What is known about a test before its causes are.
pub(super) struct FailingTest<'a> {
    pub node: &'a Node,
    /// The edges that lead to it, and the latent ones.
    pub edges: [&'a [Edge]; 2],
    /// A run in which it fails alone on a busy machine, or at another time of day.
    pub stressed: Option<&'a Plan>,
}

impl FailingTest<'_> {
    pub fn can_fail(&self) -> bool {
        let has_edges = self.edges.iter().any(|edges| !edges.is_empty());
        has_edges || self.node.fails_alone.is_some() || self.stressed.is_some()
    }

    /// Its causes, without their experiments.
    pub fn causes(&self, harness: &Harness) -> Result<Vec<Cause>> {
        let (Self { node, edges: [edges, latent], stressed }, test) = (self, self.node.test);
        let mut causes = from_edges(harness, edges, &[])?;
        let setter = edges.iter().find(|edge| edge.kind == EdgeKind::SetsUp);
        causes.extend(match (&node.fails_alone, setter, stressed) {
            (Some(plan), ..) if node.roles.contains(&Role::Timing) => {
                own(harness, plan, test, &[])?
            }
            (Some(_), Some(setter), _) => own(harness, &setter.witness, test, &setter.resources)?,
            (Some(plan), None, _) => vec![broken(harness, plan, test)?],
            (None, _, Some(plan)) => own(harness, plan, test, &[])?,
            (None, _, None) => Vec::new(),
        });
        causes.extend(from_edges(harness, latent, &causes)?);
        Ok(causes)
    }
}

fn trace(harness: &Harness, plan: &Plan) -> Result<Trace> {
    harness.prober(&plan.setup).trace(&plan.order, plan.seed)
}

fn cause(mechanism: Mechanism, reproduce: Plan, trace: &Trace, test: TestId) -> Cause {
    let failure = failures_of(trace, test).next();
    let hangs = mechanism != Mechanism::Hang
        && failure.is_some_and(|failure| symptom::hangs(trace, failure));
    let group = failure
        .filter(|_| mechanism == Mechanism::EarlyTeardown)
        .and_then(|failure| symptom::torn_down(trace, failure, test));
    let kinds = [
        Some(mechanism.kind()),
        (mechanism == Mechanism::Starvation).then_some(Kind::Timing),
        hangs.then_some(Kind::Hang),
    ];
    Cause {
        mechanism,
        kinds: kinds.into_iter().flatten().collect(),
        culprits: group
            .map(|group| vec![Source::Hook(group, Hook::BeforeAll)])
            .into_iter()
            .collect(),
        resources: involved(trace, test).into_iter().collect(),
        reproduce,
        failure: failure.cloned(),
        tool: Tool::None,
        experiments: Vec::new(),
        masked_by: Vec::new(),
        hidden_by: Vec::new(),
    }
}

/// A cause for each mechanism among `edges` that is not already `known`.
fn from_edges(harness: &Harness, edges: &[Edge], known: &[Cause]) -> Result<Vec<Cause>> {
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    // Tests that are not marked parallel do not overlap, whatever the machine.
    let marks = harness.scenario.runner.parallel;
    for edge in edges.iter().filter(|edge| edge.witness.setup.runner.parallel == marks) {
        let mechanism = match edge.kind {
            EdgeKind::Cleans => continue,
            EdgeKind::SetsUp => Mechanism::MissingSetup,
            EdgeKind::Pollutes if edge.leak => Mechanism::StrayTask,
            EdgeKind::Pollutes if uses_up_time(harness, edge)? => Mechanism::ProcessDeadline,
            EdgeKind::Pollutes if edge.witness.order.len() == 1 => Mechanism::SelfPollution,
            EdgeKind::Pollutes => Mechanism::Pollution,
            EdgeKind::Races if edge.resources.is_empty() => Mechanism::Starvation,
            EdgeKind::Races => Mechanism::Interference,
        };
        if known.iter().all(|cause| cause.mechanism != mechanism) {
            alike.entry(mechanism).or_default().push(edge);
        }
    }
    let gather = |(mechanism, edges): (_, Vec<&Edge>)| {
        let smallest = edges.iter().min_by_key(|edge| (edge.witness.order.len(), edge.evidence));
        let edge = smallest.expect("a mechanism has an edge");
        let plan = if edge.kind.harms() { &edge.witness } else { &edge.control };
        let resources: BTreeSet<_> = edges.iter().flat_map(|edge| &edge.resources).collect();
        Ok(Cause {
            culprits: edges.iter().map(|edge| edge.from.clone()).collect(),
            resources: resources.into_iter().copied().collect(),
            ..cause(mechanism, plan.clone(), &trace(harness, plan)?, edge.to)
        })
    };
    alike.into_iter().map(gather).collect()
}

/// Whether all that the sources of `edge` do is to bring the process to its time limit.
fn uses_up_time(harness: &Harness, edge: &Edge) -> Result<bool> {
    if !edge.resources.is_empty() {
        return Ok(false);
    }
    let trace = trace(harness, &edge.witness)?;
    let first = failures_of(&trace, edge.to).next().map(|failure| &failure.event.kind);
    Ok(first == Some(&EventKind::Fail(sim::Cause::ProcessTimeout)))
}

/// The cause of a test that always fails. Its mechanism is kept if it has a cure of its own.
fn broken(harness: &Harness, plan: &Plan, test: TestId) -> Result<Cause> {
    let trace = trace(harness, plan)?;
    let first = failures_of(&trace, test).next();
    let mechanism = first.map(|failure| symptom::mechanism(harness, plan, &trace, failure, test));
    let mechanism = match mechanism.transpose()? {
        Some(Mechanism::Draw | Mechanism::Deadline | Mechanism::Clock) | None => Mechanism::Broken,
        Some(mechanism) => mechanism,
    };
    let mut cause = cause(mechanism, plan.clone(), &trace, test);
    cause.kinds.extend((mechanism != Mechanism::Broken).then_some(Kind::Broken));
    Ok(cause)
}

/// A cause for each mechanism by which `test` fails at any seed of `plan`, but for failures that
/// involve an `excused` resource. Every failure is looked at, so a common one hides no rare one.
fn own(harness: &Harness, plan: &Plan, test: TestId, excused: &[ResourceId]) -> Result<Vec<Cause>> {
    let (prober, Harness { seeds, budget, .. }) = (harness.prober(&plan.setup), harness);
    let mut causes = BTreeMap::new();
    for seed in [plan.seed].into_iter().chain(seeds.take(seeds.runs)) {
        let (ending, certain) = prober.ending(&plan.order, test, seed)?;
        if ending.outcome.is_failure() {
            let (plan, trace) = (prober.plan(&plan.order, seed), prober.trace(&plan.order, seed)?);
            let resources = involved(&trace, test);
            let failure = failures_of(&trace, test).next();
            if let Some(failure) =
                failure.filter(|_| !excused.iter().any(|id| resources.contains(id)))
            {
                let mechanism = symptom::mechanism(harness, &plan, &trace, failure, test)?;
                let cause =
                    causes.entry(mechanism).or_insert_with(|| cause(mechanism, plan, &trace, test));
                cause.resources.extend(resources);
                cause.resources.sort_unstable();
                cause.resources.dedup();
            }
        }
        if certain || budget.is_spent() {
            break;
        }
    }
    Ok(causes.into_values().collect())
}
