//! The edges and gaps found so far.

use super::{
    Alike, Edge, EdgeKind, Gap, GapKind, Source,
    blame::{self, Blame},
};
use crate::{
    experiment::{Contrast, Ordered, Plan, Proof, Result, Verdict},
    scenario::{ResourceId, TestId, analysis::sorted_set},
};
use indexmap::map::Entry;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// What it costs to list an edge, in executions of a test.
const LISTING_COST: u64 = 20;

/// Whether there are too many ways to pick one test from each of sets with these `sizes` to list
/// them all. Unless two of the sets are large, the list is hardly longer than the suite.
pub(super) fn too_many_to_list(sizes: &[usize]) -> bool {
    let product = sizes.iter().fold(1, |product: usize, &size| product.saturating_mul(size.max(1)));
    product > 10_000 && sizes.iter().all(|&size| product / size.max(1) > 8)
}

/// Tests that together act on another; unlike an edge, never a hook.
pub(super) struct Link {
    pub kind: EdgeKind,
    pub from: Vec<TestId>,
    pub alike: Option<Alike>,
}

#[derive(Default)]
pub(super) struct Findings {
    edges: Ordered<(TestId, EdgeKind, Vec<Source>), Edge>,
    /// What acts on each test.
    links: FxHashMap<TestId, Vec<Link>>,
    gaps: BTreeMap<GapKind, BTreeSet<TestId>>,
    /// For tests that pass alone one at a time, a run in which they fail with no other test's help.
    pub unaided: BTreeMap<TestId, Plan>,
}

/// What edges between tests that are alike have in common.
pub(super) struct EdgeDraft<'a> {
    pub kind: EdgeKind,
    /// The sorted resources through which the sources can act, if more than those to blame.
    pub reach: &'a [ResourceId],
    pub against: Vec<TestId>,
    pub alike: Option<Alike>,
    pub against_alike: Option<Alike>,
    /// Worked out for the first edge.
    blame: Option<Blame>,
}

impl<'a> EdgeDraft<'a> {
    pub fn new(kind: EdgeKind, reach: &'a [ResourceId]) -> Self {
        Self { kind, reach, against: Vec::new(), alike: None, against_alike: None, blame: None }
    }

    /// Whether the first edge turned out to go through a leaked task.
    pub fn is_leak(&self) -> bool {
        self.blame.as_ref().is_some_and(|blame| blame.leak)
    }
}

impl Findings {
    /// Adds the edge from `from`, once a run has shown it. When the work has run out, a test that has
    /// an edge gets no more; this returns false then.
    pub fn verify(
        &mut self,
        draft: &mut EdgeDraft,
        from: &[TestId],
        contrast: Contrast,
    ) -> Result<bool> {
        let is_full = contrast.with.0.budget.is_spent() && !self.links(contrast.test).is_empty();
        match if is_full { None } else { contrast.witness()? } {
            Some(proof) => self.add(draft, from, contrast, proof)?,
            None => self.gap(GapKind::Listing, &[contrast.test]),
        }
        Ok(!is_full)
    }

    pub fn add(
        &mut self,
        draft: &mut EdgeDraft,
        from: &[TestId],
        contrast: Contrast,
        proof: Proof,
    ) -> Result<()> {
        let (to, kind, prober) = (contrast.test, draft.kind, contrast.with.0);
        let Proof { witness, control, basis } = proof;
        let blame = match &mut draft.blame {
            Some(blame) => blame,
            unknown => {
                let with = prober.trace(&witness.order, witness.seed)?;
                let without = contrast.without[0].0.trace(&control.order, control.seed)?;
                unknown.insert(Blame::of(prober.program(), [&with, &without], to, from))
            }
        };
        let open = kind == EdgeKind::Races || witness.order.last() != Some(&to);
        let source = |&test: &TestId| {
            blame::source(prober.program(), test, &[draft.reach, &blame.resources], open)
        };
        let mut seen = FxHashSet::default();
        let sources: Vec<_> =
            from.iter().map(source).filter(|&source| seen.insert(source)).collect();
        let against: Vec<_> = draft.against.iter().map(source).collect();
        prober.budget.charge(LISTING_COST + against.len() as u64);
        let link = Link { kind, from: from.to_vec(), alike: draft.alike.clone() };
        self.links.entry(to).or_default().push(link);

        // A hook is one source, however many tests bring it into a run.
        let of_tests = |sources: &[Source], alike: &Option<Alike>| {
            alike.clone().filter(|_| matches!(sources, [Source::Test(_)]))
        };
        self.insert(Edge {
            kind,
            alike: of_tests(&sources, &draft.alike),
            against_alike: of_tests(&against, &draft.against_alike),
            from: sources,
            to,
            against,
            resources: blame.resources.clone(),
            leak: blame.leak,
            evidence: basis,
            witness,
            control,
        });
        Ok(())
    }

    fn insert(&mut self, edge: Edge) {
        match self.edges.entry((edge.to, edge.kind, sorted_set(edge.from.iter().copied()))) {
            Entry::Vacant(entry) => _ = entry.insert(edge),
            Entry::Occupied(entry) => {
                let known = entry.into_mut();
                known.against.extend(edge.against);
                known.resources.extend(edge.resources);
            }
        }
    }

    /// Adds what each of `tasks` found, unless one met a fault.
    pub fn merge_all(&mut self, tasks: Vec<Result<Self>>) -> Result<()> {
        tasks.into_iter().try_for_each(|found| found.map(|found| self.merge(found)))
    }

    pub fn merge(&mut self, other: Self) {
        other.edges.into_values().for_each(|edge| self.insert(edge));
        for (test, links) in other.links {
            self.links.entry(test).or_default().extend(links);
        }
        for (kind, tests) in other.gaps {
            self.gaps.entry(kind).or_default().extend(tests);
        }
        for (test, plan) in other.unaided {
            self.unaided.entry(test).or_insert(plan);
        }
    }

    pub fn links(&self, test: TestId) -> &[Link] {
        self.links.get(&test).map_or(&[], Vec::as_slice)
    }

    pub fn links_of(&self, test: TestId, kind: EdgeKind) -> impl Iterator<Item = &Link> + Clone {
        self.links(test).iter().filter(move |link| link.kind == kind)
    }

    /// The listed sets of tests that act on `test` in this way.
    pub fn sets(&self, test: TestId, kind: EdgeKind) -> impl Iterator<Item = &[TestId]> + Clone {
        self.links_of(test, kind).map(|link| &link.from[..])
    }

    pub fn gap(&mut self, kind: GapKind, tests: &[TestId]) {
        self.gaps.entry(kind).or_default().extend(tests);
    }

    /// Notes the gap that `verdict` leaves, if any, in the search for what races with `tests`.
    pub fn note_race(&mut self, verdict: &Verdict, tests: &[TestId]) {
        match verdict {
            Verdict::Untried => self.gap(GapKind::Races, tests),
            Verdict::Unconfirmed => self.gap(GapKind::Unexplained, tests),
            Verdict::Holds(_) | Verdict::Fails => {}
        }
    }

    pub fn has_gaps(&self) -> bool {
        !self.gaps.is_empty()
    }

    /// The ways in which the search for what acts on `test` stopped before its end.
    pub fn gaps_of(&self, test: TestId) -> impl Iterator<Item = GapKind> {
        self.gaps.iter().filter(move |(_, tests)| tests.contains(&test)).map(|(kind, _)| *kind)
    }

    /// Takes the edges out, in order, but for those that `known` has too.
    pub fn take_edges(&mut self, known: &Self) -> Vec<Edge> {
        let mut edges = std::mem::take(&mut self.edges);
        edges.retain(|key, _| !known.edges.contains_key(key));
        edges.sort_unstable_keys();
        // A race that was shrunk at one seed can name a test that is not needed at another.
        let is_minimal = |edge: &Edge| {
            let racing =
                self.sets(edge.to, EdgeKind::Races).chain(known.sets(edge.to, EdgeKind::Races));
            let is_within = |set: &[TestId]| {
                set.len() < edge.from.len()
                    && set.iter().all(|&test| edge.from.contains(&Source::Test(test)))
            };
            edge.kind != EdgeKind::Races || edge.from.len() == 1 || !{ racing }.any(is_within)
        };
        let tidy = |edge: Edge| Edge {
            against: sorted_set(edge.against),
            resources: sorted_set(edge.resources),
            ..edge
        };
        edges.into_values().filter(is_minimal).map(tidy).collect()
    }

    /// Its gaps together with those of `other`.
    pub fn into_gaps(mut self, other: Self) -> Vec<Gap> {
        self.merge(Self { gaps: other.gaps, ..Self::default() });
        let gap =
            |(kind, tests): (_, BTreeSet<_>)| Gap { kind, tests: tests.into_iter().collect() };
        self.gaps.into_iter().map(gap).collect()
    }
}

/// What a search under settings that the scenario does not have found for `tests`. A fault there is
/// no fault of the scenario, but leaves a gap.
pub(super) fn or_fault_gap(found: Result<Findings>, tests: &[TestId]) -> Findings {
    found.unwrap_or_else(|_| {
        let mut findings = Findings::default();
        findings.gap(GapKind::Fault, tests);
        findings
    })
}
