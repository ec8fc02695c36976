//! The causes of one test's failures: its edges in the graph, and what it does to itself.

use super::{
    Cause, Fact, Kind, Mechanism, Tool,
    case::Case,
    cures::Proposer,
    facts::{self, Shown, Stuck},
    outline::Outline,
};
use crate::{
    experiment::{Harness, Plan, Result},
    lab::graph::{Edge, EdgeKind, Node, Role, Source, involved},
    render::format::list,
    scenario::{Document, ResourceId, RunnerValue, TestId, analysis::sorted_set},
    sim,
};
use std::collections::BTreeMap;

/// The culprits whose steps a patch may change.
const MOST_CULPRITS: usize = 200;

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
    pub fn causes<'a>(
        &self,
        harness: &'a Harness<'a>,
        document: &'a Document,
    ) -> Result<Vec<Cause>> {
        let Self { node, edges: [edges, latent], stressed } = *self;
        let finder = Finder { harness, document, test: node.test };
        let mut causes = finder.with_others(edges, &[])?;
        let setter = edges.iter().find(|edge| edge.kind == EdgeKind::SetsUp);
        causes.extend(match (&node.fails_alone, setter, stressed) {
            (Some(plan), ..) if node.roles.contains(&Role::Timing) => finder.alone(plan, &[])?,
            (Some(_), Some(setter), _) => finder.alone(&setter.witness, &setter.resources)?,
            (Some(plan), None, _) | (None, _, Some(plan)) => finder.alone(plan, &[])?,
            (None, _, None) => Vec::new(),
        });
        causes.extend(finder.with_others(latent, &causes)?);
        Ok(causes)
    }
}

struct Finder<'a> {
    harness: &'a Harness<'a>,
    document: &'a Document,
    test: TestId,
}

impl<'a> Finder<'a> {
    /// A cause for each way in which the test fails at any seed of `plan`, but for failures that
    /// involve an `excused` resource.
    fn alone(&self, plan: &Plan, excused: &[ResourceId]) -> Result<Vec<Cause>> {
        let (mut causes, mut cases) = (Vec::new(), Vec::new());
        for case in Case::gather(self.harness, plan, self.test, excused)? {
            cases.extend(facts::split(case)?);
        }
        let is_broken = plan.setup.runner.load == self.harness.scenario.runner.load
            && plan.setup.runner.cores == self.harness.scenario.runner.cores;
        cases.reverse();
        while let Some((case, stuck)) = cases.pop() {
            let mut found = facts::of(&case, stuck);
            if is_broken && case.passing.is_empty() && !self.harness.budget.is_spent() {
                let explanation = "This is no flake: the test, or the code that it checks, is wrong in every run.";
                found.push(Shown::stated(
                    &case,
                    Fact::AlwaysFails,
                    explanation.into(),
                    "It passes at no seed",
                ));
            }
            if found.is_empty() {
                found.push(self.unknown(&case));
            }
            let mut rest = case.failing.clone();
            rest.retain(|seed| !found[0].ended.contains(seed));
            if rest.len() >= 3 {
                cases.push((case.with_seeds(&rest)?, stuck));
            }
            let resources = Vec::from_iter(involved(&case.trace, self.test));
            let cause =
                self.cause(&case, own_mechanism(&case, &found), found, Vec::new(), resources);
            let is_known = |known: &Cause| {
                known.evidence[0].change == cause.evidence[0].change
                    && known.proposals == cause.proposals
            };
            if !causes.iter().any(is_known) {
                causes.push(cause);
            }
        }
        Ok(causes)
    }

    fn unknown(&self, case: &Case) -> Shown {
        let (explanation, change) = if self.harness.budget.is_spent() {
            (
                "The cause is unknown, as the work ran out. Name this test with --show to give it more.",
                "Not every change was tried",
            )
        } else {
            (
                "The cause is unknown.",
                "No change to one step's speed, to one draw, to the clock or to the limits ends it",
            )
        };
        Shown::stated(case, Fact::Unknown, explanation.into(), change)
    }

    /// A cause for each mechanism among `edges` that is not already `known`.
    fn with_others(&self, edges: &[Edge], known: &[Cause]) -> Result<Vec<Cause>> {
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
            let [failing, passing] = if edge.kind.harms() {
                [&edge.witness, &edge.control]
            } else {
                [&edge.control, &edge.witness]
            };
            let Some(case) =
                Case::gather(self.harness, failing, self.test, &[])?.into_iter().next()
            else {
                continue;
            };
            let (case, stuck) = facts::split(case)?.remove(0);
            let resources =
                sorted_set(edges.iter().flat_map(|edge| edge.resources.iter().copied()));
            let mut shown = self.edge_fact(&case, mechanism, &edges, &resources);
            let mut control = passing.clone();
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
            causes.push(self.cause(&case, mechanism, found, edges, resources));
        }
        Ok(causes)
    }

    /// What the graph has shown, by running the test with and without the sources of `edges`.
    fn edge_fact(
        &self,
        case: &Case,
        mechanism: Mechanism,
        edges: &[&Edge],
        resources: &[ResourceId],
    ) -> Shown {
        let scenario = self.harness.scenario;
        let name = |source: &Source| match *source {
            Source::Test(test) if test == self.test => "its own earlier pass".to_owned(),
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
        let first = crate::lab::graph::failures_of(&trace, edge.to).next();
        Ok(first
            .is_some_and(|it| it.event.kind == sim::EventKind::Fail(sim::Cause::ProcessTimeout)))
    }

    fn cause(
        &self,
        case: &Case<'a>,
        mechanism: Mechanism,
        facts: Vec<Shown>,
        edges: Vec<&Edge>,
        resources: Vec<ResourceId>,
    ) -> Cause {
        let mut culprits: Vec<_> = edges.iter().map(|edge| edge.from.clone()).collect();
        let alike = edges.iter().flat_map(|edge| edge.alike.iter().flat_map(|it| it.iter()));
        let alike = alike.filter(|&&test| test != self.test).map(|&test| vec![Source::Test(test)]);
        let all: Vec<_> = culprits.iter().cloned().chain(alike).take(MOST_CULPRITS).collect();
        let tests =
            case.plan.order.iter().copied().chain(all.iter().flatten().filter_map(|it| it.test()));
        let outline = &Outline::of(self.harness.scenario, [self.test].into_iter().chain(tests));
        let proposer = Proposer {
            case,
            document: self.document,
            culprits: all,
            resources: &resources,
            outline,
        };

        let deciding = facts.iter().find(|it| it.flip.is_some()).unwrap_or(&facts[0]);
        let deciding =
            deciding.flip.into_iter().flat_map(|it| [it.first, it.second]).chain(deciding.step);
        let in_code: Option<Vec<_>> =
            deciding.map(|step| proposer.code_at(outline.span(step))).collect();
        let blamed = proposer.blamed_code(&facts);
        let (is_code_at_fault, code) =
            (blamed.is_some(), blamed.or_else(|| in_code?.into_iter().next()));
        if let (Mechanism::EarlyTeardown, Some(defer)) = (mechanism, facts[0].step) {
            culprits.push(vec![outline.sites[defer].id.owner]);
        }
        let has = |wanted: &[Fact]| facts.iter().any(|it| wanted.contains(&it.evidence.fact));
        let mut kinds = vec![mechanism.kind()];
        for (kind, applies) in [
            (Kind::Timing, mechanism == Mechanism::Starvation),
            (Kind::Hang, has(&[Fact::Hang, Fact::Missed, Fact::Never])),
            (Kind::Broken, has(&[Fact::AlwaysFails])),
        ] {
            if applies && !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        Cause {
            mechanism,
            kinds,
            explanation: explanation(&facts),
            code: code.map(|key| key.join(".")),
            is_code_at_fault,
            proposals: proposer.proposals(&facts),
            evidence: facts.into_iter().map(|shown| shown.evidence).collect(),
            culprits,
            reproduce: case.plan.clone(),
            seeds: case.failing.clone(),
            failure: Some(case.failure.clone()),
            resources,
            tool: Tool::None,
            experiments: Vec::new(),
            masked_by: Vec::new(),
            hidden_by: Vec::new(),
        }
    }
}

/// That of the first fact, and of the second if the first leaves a question open.
fn explanation(facts: &[Shown]) -> String {
    let is_open = matches!(facts[0].evidence.fact, Fact::Never | Fact::TooSlow | Fact::Clock);
    let reason = facts.get(1).filter(|it| is_open && it.evidence.fact == Fact::Draw);
    Vec::from_iter(facts[..1].iter().chain(reason).map(|it| &*it.evidence.explanation)).join(" ")
}

/// The mechanism of a failure that no other test has a part in.
fn own_mechanism(case: &Case, facts: &[Shown]) -> Mechanism {
    match facts[0].evidence.fact {
        Fact::Leak => Mechanism::LeftTask,
        Fact::Overlap => Mechanism::TaskRace,
        Fact::Order | Fact::Setup => Mechanism::EarlyTeardown,
        Fact::TooSlow => Mechanism::Deadline,
        Fact::Hang | Fact::Missed | Fact::Never => Mechanism::Hang,
        Fact::TooLate | Fact::TooEarly => {
            let in_task = |step| case.outline.task(step).is_some();
            let is_among_tasks =
                facts[0].flip.is_some_and(|it| in_task(it.first) && in_task(it.second));
            if is_among_tasks { Mechanism::TaskRace } else { Mechanism::Unawaited }
        }
        Fact::Clock => Mechanism::Clock,
        Fact::Draw => Mechanism::Draw,
        Fact::AlwaysFails => Mechanism::Broken,
        Fact::Unknown => Mechanism::Unknown,
    }
}
