//! Tests that stand alike in the graph, folded into one.

use crate::{
    lab::graph::{Edge, EdgeKind, Graph, Role, Source},
    scenario::ResourceId,
};
use indexmap::{IndexMap, IndexSet};
use std::collections::{BTreeMap, BTreeSet};

/// One end's view of an edge: its kind, whether it leads away, and who else is at its ends.
type EdgeEnd = (EdgeKind, bool, Vec<Source>);

/// Sources with the same roles and the same neighbours.
pub(super) struct Class<'a> {
    pub members: Vec<Source>,
    pub roles: &'a [Role],
}

/// The tests and hooks that have a role or an edge, in classes.
pub(super) fn classes(graph: &Graph) -> Vec<Class<'_>> {
    let with_roles = graph.tests.iter().filter(|node| !node.roles.is_empty());
    let mut ends: BTreeMap<Source, (&[Role], BTreeSet<EdgeEnd>)> = with_roles
        .map(|node| (Source::Test(node.test), (&node.roles[..], BTreeSet::new())))
        .collect();
    for Edge { kind, from, to, .. } in graph.edges.iter().chain(&graph.latent) {
        let to = Source::Test(*to);
        ends.entry(to).or_default().1.insert((*kind, false, from.clone()));
        for source in from {
            let others = from.iter().copied().filter(|other| other != source);
            ends.entry(*source).or_default().1.insert((
                *kind,
                true,
                [to].into_iter().chain(others).collect(),
            ));
        }
    }

    // Tests that all race each other look alike only once each counts as its own neighbour too.
    let mut cliques: IndexMap<_, Vec<Source>> = IndexMap::new();
    for (&source, (roles, edges)) in &ends {
        let is_mutual = edges.iter().any(|end| end.1) && edges.iter().any(|end| !end.1);
        let singly = edges.iter().flat_map(|(kind, away, others)| {
            others.iter().chain([&source]).map(move |&other| (*kind, *away, other))
        });
        let closed = (singly.collect::<BTreeSet<_>>(), (!is_mutual).then_some(source));
        cliques.entry((*roles, closed)).or_default().push(source);
    }
    let mut classes: IndexMap<_, Vec<Source>> = IndexMap::new();
    for members in cliques.into_values() {
        let (roles, edges) = &ends[&members[0]];
        classes
            .entry((*roles, edges, (members.len() > 1).then_some(members[0])))
            .or_default()
            .extend(members);
    }
    classes.into_iter().map(|((roles, ..), members)| Class { members, roles }).collect()
}

/// What edges must share to be drawn as one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct EdgeStyle {
    /// Whether it needs other settings than the scenario's.
    pub latent: bool,
    pub kind: EdgeKind,
    pub leak: bool,
    /// Whether all its sources are needed together.
    pub joint: bool,
}

/// Edges from each class in `from` to each in `to`.
pub(super) struct Bundle {
    pub style: EdgeStyle,
    pub from: Vec<usize>,
    pub to: Vec<usize>,
    pub resources: BTreeSet<ResourceId>,
}

/// The graph's edges between `classes`, harmful ones first.
pub(super) fn bundles(graph: &Graph, classes: &[Class]) -> Vec<Bundle> {
    let indexed = classes.iter().enumerate();
    let class_of: BTreeMap<Source, usize> = indexed
        .flat_map(|(index, class)| class.members.iter().map(move |&member| (member, index)))
        .collect();
    let mut by_target: IndexMap<_, (BTreeSet<usize>, BTreeSet<ResourceId>)> = IndexMap::new();
    for (edges, latent) in [(&graph.edges, false), (&graph.latent, true)] {
        for edge in edges {
            let style =
                EdgeStyle { latent, kind: edge.kind, leak: edge.leak, joint: edge.from.len() > 1 };
            let from: Vec<usize> = edge.from.iter().map(|source| class_of[source]).collect();
            let key = (style, class_of[&Source::Test(edge.to)], style.joint.then(|| from.clone()));
            let (sources, resources) = by_target.entry(key).or_default();
            sources.extend(from);
            resources.extend(&edge.resources);
        }
    }
    let mut merged: IndexMap<_, (IndexSet<usize>, BTreeSet<ResourceId>)> = IndexMap::new();
    for ((style, to, _), (from, resources)) in by_target {
        let (targets, all) = merged.entry((style, from)).or_default();
        targets.insert(to);
        all.extend(resources);
    }
    let bundle = |((style, from), (to, resources))| Bundle {
        style,
        from: Vec::from_iter(from),
        to: Vec::from_iter(to),
        resources,
    };
    let mut bundles: Vec<Bundle> = merged.into_iter().map(bundle).collect();
    bundles.sort_by_key(|bundle| (bundle.style.latent, bundle.style.kind == EdgeKind::Cleans));
    bundles
}
