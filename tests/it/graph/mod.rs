//! The dependency graph.

mod commands;
mod properties;
mod reference;
mod safety;
mod sampled;
#[path = "../../../benches/common/shapes.rs"]
pub mod shapes;
mod verdicts;

use flakesim::{
    estimate::Sampling,
    lab::graph::{Edge, Graph},
    scenario::Scenario,
};

fn file(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn graph_of(text: &str) -> (Scenario, Graph) {
    let scenario: Scenario = text.parse().unwrap();
    let graph = Graph::of(&scenario, Sampling::default()).unwrap();
    (scenario, graph)
}

/// Each edge as `a+b pollutes c via r`.
fn spell(scenario: &Scenario, edges: &[Edge]) -> Vec<String> {
    let spell = |edge: &Edge| {
        let from: Vec<_> = edge.from.iter().map(|from| from.name(scenario)).collect();
        let via: Vec<_> = edge.resources.iter().map(|&id| &*scenario[id].name).collect();
        let to = &scenario[edge.to].name;
        format!("{} {} {to} via {}", from.join("+"), edge.kind, via.join("+"))
    };
    edges.iter().map(spell).collect()
}

fn edges(text: &str) -> Vec<String> {
    let (scenario, graph) = graph_of(text);
    assert_eq!(graph.gaps, []);
    spell(&scenario, &graph.edges)
}
