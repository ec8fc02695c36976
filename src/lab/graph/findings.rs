//! The edges and gaps found so far.

use super::{
    Edge, EdgeKind, Gap, GapKind, Source,
    blame::{self, Blame},
    suite::Ordered,
};
use crate::{
    experiment::{Contrast, Proof, Result},
    scenario::{ResourceId, TestId},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The most sources, over all edges, that a graph lists.
const MOST_SOURCES: usize = 1_000_000;

/// Tests that together act on another; unlike an edge, never a hook.
pub(super) struct Link {
    pub kind: EdgeKind,
    pub from: Vec<TestId>,
}

#[derive(Default)]
pub(super) struct Findings {
    edges: Ordered<(TestId, EdgeKind, Vec<Source>), Edge>,
    /// What acts on each test.
    links: FxHashMap<TestId, Vec<Link>>,
    gaps: BTreeMap<GapKind, BTreeSet<TestId>>,
    sources: usize,
}

/// A claim that holds, to be entered for tests that are alike.
pub(super) struct EdgeDraft<'a> {
    pub kind: EdgeKind,
    /// The sorted resources through which the sources can act, if more than those to blame.
    pub reach: &'a [ResourceId],
    pub against: &'a [TestId],
    /// Worked out for the first of the tests.
    pub blame: Option<Blame>,
}

impl<'a> EdgeDraft<'a> {
    pub fn new(kind: EdgeKind, reach: &'a [ResourceId]) -> Self {
        Self { kind, reach, against: &[], blame: None }
    }
}

impl Findings {
    pub fn is_full(&self) -> bool {
        self.sources >= MOST_SOURCES
    }

    /// Adds the edge from `from`, once a run has shown it.
    pub fn verify(
        &mut self,
        entry: &mut EdgeDraft,
        from: &[TestId],
        contrast: Contrast,
    ) -> Result<()> {
        let proof = if self.is_full() { None } else { contrast.witness()? };
        match proof {
            Some(proof) => self.add(entry, from, contrast, proof),
            None => {
                self.gap(GapKind::Listing, &[contrast.test]);
                Ok(())
            }
        }
    }

    pub fn add(
        &mut self,
        entry: &mut EdgeDraft,
        from: &[TestId],
        contrast: Contrast,
        proof: Proof,
    ) -> Result<()> {
        let (to, kind, program) = (contrast.test, entry.kind, &contrast.with.0.program());
        let Proof { witness, control, basis } = proof;
        let blame = match &mut entry.blame {
            Some(blame) => blame,
            unknown => {
                let with = contrast.with.0.trace(&witness.order, witness.seed)?;
                let without = contrast.without[0].0.trace(&control.order, control.seed)?;
                unknown.insert(Blame::of(program, [&with, &without], to, from))
            }
        };
        let open = kind == EdgeKind::Races || witness.order.last() != Some(&to);
        let source =
            |&test: &TestId| blame::source(program, test, &[entry.reach, &blame.resources], open);
        let mut seen = FxHashSet::default();
        let sources: Vec<_> =
            from.iter().map(source).filter(|&source| seen.insert(source)).collect();
        let mut key = sources.clone();
        key.sort_unstable();
        self.sources += from.len() + entry.against.len();
        let link = Link { kind, from: from.to_vec() };
        self.links.entry(to).or_default().push(link);

        let edge = self.edges.entry((to, kind, key)).or_insert(Edge {
            kind,
            from: sources,
            to,
            against: Vec::new(),
            resources: Vec::new(),
            leak: blame.leak,
            evidence: basis,
            witness,
            control,
        });
        edge.against.extend(entry.against.iter().map(source));
        edge.resources.extend(&blame.resources);
        Ok(())
    }

    pub fn links(&self, test: TestId) -> &[Link] {
        self.links.get(&test).map_or(&[], Vec::as_slice)
    }

    /// The sets of tests that act on `test` in this way.
    pub fn sets(&self, test: TestId, kind: EdgeKind) -> impl Iterator<Item = &[TestId]> + Clone {
        let links = self.links(test).iter().filter(move |link| link.kind == kind);
        links.map(|link| &link.from[..])
    }

    pub fn gap(&mut self, kind: GapKind, tests: &[TestId]) {
        self.gaps.entry(kind).or_default().extend(tests);
    }

    pub fn has_gaps(&self) -> bool {
        !self.gaps.is_empty()
    }

    /// Whether the search for what acts on `test` went to its end.
    pub fn is_settled(&self, test: TestId) -> bool {
        !self.gaps.values().any(|tests| tests.contains(&test))
    }

    /// Drops the edges that `other` has too.
    pub fn forget(&mut self, other: &Self) {
        self.edges.retain(|key, _| !other.edges.contains_key(key));
    }

    pub fn edges(&mut self) -> Vec<Edge> {
        self.edges.sort_unstable_keys();
        let tidy = |(_, mut edge): (_, Edge)| {
            edge.against.sort_unstable();
            edge.against.dedup();
            edge.resources.sort_unstable();
            edge.resources.dedup();
            edge
        };
        self.edges.drain(..).map(tidy).collect()
    }

    pub fn gaps(self) -> Vec<Gap> {
        let gap =
            |(kind, tests): (_, BTreeSet<_>)| Gap { kind, tests: tests.into_iter().collect() };
        self.gaps.into_iter().map(gap).collect()
    }
}
