//! The dependency graph.

use super::{Alike, Dependencies, Edge, EdgeKind, Gap, Graph, Passing, Safety, Source};
use crate::{
    experiment::{Ordered, Width},
    render::json::{RateFields, serialize_as},
    scenario::{ResourceId, Runner, Scenario, TestId},
};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Serialize)]
struct GraphFields<'a> {
    #[serde(flatten)]
    search: SearchFields,
    tests: Vec<NodeFields<'a>>,
    edges: Vec<EdgeFields<'a>>,
    latent: Vec<EdgeFields<'a>>,
    alike: Vec<Vec<&'a str>>,
    width: Width,
    together: Vec<Vec<&'a str>>,
    passing: Value,
}

/// What a search rests on, and where it stopped.
#[derive(Serialize)]
pub(crate) struct SearchFields {
    runs: u64,
    seed: String,
    exact: bool,
    least_runs: Option<u64>,
    mixed_runs: Option<u64>,
    false_alarm: f64,
    complete: bool,
    cut_short: Vec<Value>,
    conditions: Runner,
}

#[derive(Serialize)]
struct NodeFields<'a> {
    name: &'a str,
    roles: Vec<String>,
    alone: RateFields,
    #[serde(skip_serializing_if = "Option::is_none")]
    witness: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fails_otherwise: Option<Vec<String>>,
    safe: Safety,
}

#[derive(Serialize)]
struct EdgeFields<'a> {
    kind: String,
    from: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alike: Option<usize>,
    to: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    against: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    against_alike: Option<usize>,
    resources: Vec<&'a str>,
    leak: bool,
    evidence: String,
    witness: Vec<String>,
    control: Vec<String>,
}

serialize_as!(Dependencies, fields);

fn fields(Dependencies { input, graph }: &Dependencies) -> GraphFields<'_> {
    let scenario = &**input;
    let tests = graph.tests.iter().map(|node| NodeFields {
        name: &scenario[node.test].name,
        roles: node.roles.iter().map(ToString::to_string).collect(),
        alone: RateFields::new(Some(&node.alone)),
        witness: (node.fails_alone.as_ref()).map(|plan| plan.arguments(input)),
        fails_otherwise: (node.fails_otherwise.as_ref()).map(|plan| plan.arguments(input)),
        safe: node.safe,
    });
    let mut lists = Ordered::default();
    let mut index = |alike: &Option<Alike>| {
        alike.as_ref().map(|it| lists.insert_full(it.as_ptr(), it.clone()).0)
    };
    let mut edge = |edge: &Edge| EdgeFields {
        alike: index(&edge.alike),
        against_alike: index(&edge.against_alike),
        kind: edge.kind.to_string(),
        from: sources(scenario, &edge.from),
        to: &scenario[edge.to].name,
        against: (edge.kind == EdgeKind::Cleans).then(|| sources(scenario, &edge.against)),
        resources: resources(scenario, &edge.resources),
        leak: edge.leak,
        evidence: edge.evidence.to_string(),
        witness: edge.witness.arguments(input),
        control: edge.control.arguments(input),
    };
    let passing = match &graph.passing {
        Passing::Order(plan) => json!({
            "exists": true,
            "order": names(scenario, &plan.order),
            "witness": plan.arguments(input),
        }),
        Passing::Impossible(tests) => {
            json!({"exists": false, "order": null, "one_fails": names(scenario, tests)})
        }
        Passing::Unknown => json!({"exists": null, "order": null}),
    };
    GraphFields {
        search: SearchFields::new(scenario, graph),
        tests: tests.collect(),
        edges: graph.edges.iter().map(&mut edge).collect(),
        latent: graph.latent.iter().map(edge).collect(),
        alike: lists.values().map(|tests| names(scenario, tests)).collect(),
        width: graph.width,
        together: graph.together.iter().map(|set| names(scenario, set)).collect(),
        passing,
    }
}

impl SearchFields {
    pub fn new(scenario: &Scenario, graph: &Graph) -> Self {
        let gap = |gap: &Gap| {
            json!({
                "kind": <&str>::from(gap.kind),
                "reason": crate::lab::graph::text::gap_reason(gap.kind),
                "tests": names(scenario, &gap.tests),
            })
        };
        Self {
            runs: graph.sampling.runs,
            seed: graph.sampling.seed.to_string(),
            exact: graph.exact,
            least_runs: (!graph.exact).then_some(graph.least_runs),
            mixed_runs: graph.mixed_runs,
            false_alarm: graph.false_alarm,
            complete: graph.gaps.is_empty(),
            cut_short: graph.gaps.iter().map(gap).collect(),
            conditions: scenario.runner.clone(),
        }
    }
}

fn names<'a>(scenario: &'a Scenario, tests: &[TestId]) -> Vec<&'a str> {
    tests.iter().map(|&test| &*scenario[test].name).collect()
}

pub(crate) fn sources(scenario: &Scenario, sources: &[Source]) -> Vec<String> {
    sources.iter().map(|source| source.name(scenario)).collect()
}

pub(crate) fn resources<'a>(scenario: &'a Scenario, resources: &[ResourceId]) -> Vec<&'a str> {
    resources.iter().map(|&id| &*scenario[id].name).collect()
}
