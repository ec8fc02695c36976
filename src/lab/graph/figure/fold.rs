//! Tests that stand alike in the graph, folded into one.

use crate::{
    lab::graph::{Edge, EdgeKind, Graph, Role, Source, roles::Lists},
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
    let stand_ins = stand_ins(graph);
    let stand_in = |source: &Source| *stand_ins.get(source).unwrap_or(source);
    let with_roles = graph.tests.iter().filter(|node| !node.roles.is_empty());
    let mut ends: BTreeMap<Source, (&[Role], BTreeSet<EdgeEnd>)> = with_roles
        .map(|node| (stand_in(&Source::Test(node.test)), (&node.roles[..], BTreeSet::new())))
        .collect();
    for Edge { kind, from, to, .. } in graph.edges.iter().chain(&graph.latent) {
        let (to, from) =
            (stand_in(&Source::Test(*to)), &from.iter().map(stand_in).collect::<Vec<_>>());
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
    let mut stood_for = BTreeMap::<_, Vec<_>>::new();
    for (&source, &stand_in) in stand_ins.iter().filter(|(source, stand_in)| source != stand_in) {
        stood_for.entry(stand_in).or_default().push(source);
    }
    let class = |((roles, ..), mut members): ((_, _, _), Vec<_>)| {
        let others: Vec<_> =
            members.iter().filter_map(|it| stood_for.remove(it)).flatten().collect();
        members.extend(others);
        Class { members, roles }
    };
    classes.into_iter().map(class).collect()
}

/// For each test in a list of alike tests, the first in that list with the same roles.
fn stand_ins(graph: &Graph) -> BTreeMap<Source, Source> {
    let (mut stand_ins, mut lists) = (BTreeMap::new(), Lists::default());
    for edge in graph.edges.iter().chain(&graph.latent) {
        let mut firsts = BTreeMap::new();
        for test in lists.new_tests(&edge.alike, edge.kind) {
            if let Ok(at) = graph.tests.binary_search_by_key(test, |node| node.test) {
                let source = Source::Test(*test);
                stand_ins
                    .entry(source)
                    .or_insert_with(|| *firsts.entry(&graph.tests[at].roles).or_insert(source));
            }
        }
    }
    stand_ins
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
