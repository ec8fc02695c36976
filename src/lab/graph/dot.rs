//! The dependency graph in Graphviz's language.

use super::{
    EdgeKind, Graph, Source,
    text::{through, unlisted},
};
use crate::{render::format::inert, scenario::Scenario};
use petgraph::{
    dot::{Config, Dot},
    graph::DiGraph,
};
use rustc_hash::FxHashMap;

/// The tests that have a role or an edge. Sources that are needed together meet at a point.
pub fn graph(scenario: &Scenario, graph: &Graph) -> String {
    // The weights are the attributes of each node and arrow.
    let mut drawing = DiGraph::<String, String>::new();
    let mut nodes = FxHashMap::default();
    for node in graph.tests.iter().filter(|node| !node.roles.is_empty()) {
        let roles: Vec<_> = node.roles.iter().map(ToString::to_string).collect();
        let label = label(&[&scenario[node.test].name, &roles.join(", ")]);
        nodes.insert(Source::Test(node.test), drawing.add_node(label + " shape=box"));
    }
    for edge in &graph.edges {
        let mut node = |source: Source| {
            let shape = if source.test().is_some() { " shape=box" } else { " shape=note" };
            let attributes = || label(&[&source.name(scenario)]) + shape;
            *nodes.entry(source).or_insert_with(|| drawing.add_node(attributes()))
        };
        let (to, from) = (node(Source::Test(edge.to)), edge.from.iter().copied().map(node));
        let style = match edge.kind {
            EdgeKind::Pollutes => "color=firebrick",
            EdgeKind::Cleans => "color=forestgreen style=dashed",
            EdgeKind::SetsUp => "color=steelblue",
            EdgeKind::Races => "color=darkorange",
        };
        let start = match from.collect::<Vec<_>>()[..] {
            [only] => only,
            ref several => {
                let joint = drawing.add_node("shape=point".into());
                for &source in several {
                    drawing.add_edge(source, joint, format!("{style} arrowhead=none"));
                }
                joint
            }
        };
        let verb = match unlisted(&edge.alike, edge.to) {
            0 => edge.kind.verb().to_owned(),
            others => format!("{} (one of {} similar)", edge.kind.verb(), others + 1),
        };
        let label = label(&[&verb, &through(scenario, &edge.resources)]);
        drawing.add_edge(start, to, format!("{label} {style}"));
    }
    Dot::with_attr_getters(
        &drawing,
        &[Config::NodeNoLabel, Config::EdgeNoLabel, Config::RankDir(petgraph::dot::RankDir::LR)],
        &|_, edge| edge.weight().clone(),
        &|_, (_, attributes)| attributes.clone(),
    )
    .to_string()
}

/// A label of these lines, in which neither Graphviz's escapes nor its entities act.
fn label(lines: &[&str]) -> String {
    let escape =
        |line: &&str| inert(line).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    let lines: Vec<_> = lines.iter().map(escape).collect();
    format!("label=\"{}\"", lines.join(r"\n"))
}
