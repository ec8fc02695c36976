//! What a search of a scenario found.

use crate::{
    estimate::{Rate, Sampling},
    experiment::{Basis, Plan, Width},
    render::format,
    scenario::{ResourceId, TestId},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use strum::Display;

/// An edge starts at a test, or at a hook that acts whichever of its group's tests runs.
pub use crate::scenario::{Hook, Owner as Source};

/// Which test depends on which, and through what.
#[derive(Clone, Debug)]
pub struct Graph {
    /// The seeds tried wherever chance plays a part.
    pub sampling: Sampling,
    /// The tests that run, in declared order.
    pub tests: Vec<Node>,
    /// The dependencies, by the test that they lead to.
    pub edges: Vec<Edge>,
    /// Those that need more threads, processes or passes than the scenario has. They give no roles.
    pub latent: Vec<Edge>,
    /// Sets of tests that a split into shards must not part: brittle tests and their setters.
    pub together: Vec<Vec<TestId>>,
    /// An order in which no test fails through another.
    pub passing: Passing,
    /// Where the search stopped before its end.
    pub gaps: Vec<Gap>,
    /// The tests that are safe in parallel were tried at every width up to this.
    pub width: Width,
    /// The fewest random orders in which tests that can affect one another ran all together, at any one
    /// width; none if no tests needed that.
    pub mixed_runs: Option<u64>,
    /// Whether chance plays no part in any result.
    pub exact: bool,
    /// The fewest runs behind any conclusion that a test does not fail, alone or with one other. That
    /// leaves out the searches that have a [`Gap`].
    pub least_runs: u64,
    /// A bound on the chance that any sampled edge is a false alarm.
    pub false_alarm: f64,
}

impl Graph {
    /// The edges that lead to `test`, then the latent ones.
    pub fn edges_to(&self, test: TestId) -> [&[Edge]; 2] {
        [&self.edges, &self.latent].map(|edges| {
            let start = edges.partition_point(|edge| edge.to < test);
            &edges[start..edges.partition_point(|edge| edge.to <= test)]
        })
    }

    /// The smallest share of runs that [`least_runs`](Self::least_runs) show a failure in 999 times in
    /// 1,000, rounded up to two digits.
    pub fn smallest_sure_flake(&self) -> f64 {
        // (1 - p)^n < e^(-pn), which is 1/1000 at p = ln(1000) / n.
        let share = libm::log(1000.0) / self.least_runs as f64;
        format::two_digits(share, libm::ceil).min(1.0)
    }

    /// How many tests were seen to fail, though never alone and through no edge.
    pub(crate) fn untraced(&self) -> usize {
        let gaps = (self.gaps.iter())
            .filter(|gap| matches!(gap.kind, GapKind::Unexplained | GapKind::Retries));
        let untraced = |node: &&Node| {
            gaps.clone().any(|gap| gap.tests.binary_search(&node.test).is_ok())
                && node.alone.is_zero()
                && self.edges_to(node.test).iter().all(|edges| edges.is_empty())
        };
        self.tests.iter().filter(untraced).count()
    }

    /// Keeps only the edges that touch one of the sorted `shown`, and the tests at their ends.
    pub fn narrow(&mut self, shown: &[TestId]) {
        let is_shown = |test: TestId| shown.binary_search(&test).is_ok();
        let mut lists = FxHashMap::default();
        let mut touches = |edge: &Edge| {
            let has_shown = |it: &Alike| {
                *lists.entry(it.as_ptr()).or_insert_with(|| it.iter().copied().any(is_shown))
            };
            edge.tests().any(is_shown) || edge.alike.as_ref().is_some_and(has_shown)
        };
        self.edges.retain(&mut touches);
        self.latent.retain(&mut touches);
        let ends: FxHashSet<_> =
            self.edges.iter().chain(&self.latent).flat_map(Edge::tests).collect();
        self.tests.retain(|node| is_shown(node.test) || ends.contains(&node.test));
    }
}

/// A test and its part in the graph.
#[derive(Clone, Debug)]
pub struct Node {
    /// The test.
    pub test: TestId,
    /// Its roles, sorted; none for most tests.
    pub roles: Vec<Role>,
    /// How often it fails with no other test in the run.
    pub alone: Rate,
    /// A run in which it does, unless that is too rare to find.
    pub fails_alone: Option<Plan>,
    /// If it does not, a run in which it fails by itself even so: at another time of day, with more
    /// threads, or over several passes.
    pub fails_otherwise: Option<Plan>,
    /// What can be done with it.
    pub safe: Safety,
}

/// Whether a test passes however it is run, with retries off; none where that was not fully tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Safety {
    /// It passes by itself.
    pub alone: Option<bool>,
    /// It passes in any order at every [`Width`], and no edge says that it affects another test.
    pub parallel: Option<bool>,
    /// It passes with any of the other tests in any order, and no test needs it as a setter.
    pub shard: Option<bool>,
}

/// Tests in declared order. Many edges can share one such list.
pub type Alike = Arc<[TestId]>;

/// What a test does or suffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// It fails more often after some other tests, or after itself.
    Victim,
    /// It leaves something behind that fails a victim.
    Polluter,
    /// It undoes a polluter.
    Cleaner,
    /// It fails less often after some other tests.
    Brittle,
    /// It leaves something behind that a brittle test needs.
    Setter,
    /// It fails when it overlaps another test.
    Racer,
    /// It is flaky alone.
    Timing,
    /// It fails whatever else runs.
    Broken,
}

/// A dependency, with the runs that show it.
#[derive(Clone, Debug)]
pub struct Edge {
    /// What the sources do to the test.
    pub kind: EdgeKind,
    /// The sources, which are all needed together.
    pub from: Vec<Source>,
    /// In a large suite, all the tests that its one source stands for. They have no edges of their own
    /// to this test. See [`alike_are_proved`](Self::alike_are_proved).
    pub alike: Option<Alike>,
    /// The test that suffers or depends.
    pub to: TestId,
    /// For a cleaner, the polluters that it undoes.
    pub against: Vec<Source>,
    /// In a large suite, all the polluters that it undoes, of which `against` then has one.
    pub against_alike: Option<Alike>,
    /// What it goes through; nothing if that is time or a core.
    pub resources: Vec<ResourceId>,
    /// Whether the harm is done by a task that outlives its test.
    pub leak: bool,
    /// How it is known.
    pub evidence: Basis,
    /// A run with the sources: `to` fails in it if the edge [harms](EdgeKind::harms), else passes.
    pub witness: Plan,
    /// The same seed without them, or without the overlap, where `to` does the opposite.
    pub control: Plan,
}

impl Edge {
    /// Whether each of [`alike`](Self::alike) has the source's effect. If the harm needs tests to
    /// overlap, they are only similar to it, and were not all tried.
    pub fn alike_are_proved(&self) -> bool {
        self.kind != EdgeKind::Races && !self.leak
    }

    /// The tests at its ends.
    pub fn tests(&self) -> impl Iterator<Item = TestId> {
        self.from.iter().filter_map(|source| source.test()).chain([self.to])
    }
}

/// The kinds of [`Edge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum EdgeKind {
    Pollutes,
    Cleans,
    SetsUp,
    Races,
}

impl EdgeKind {
    /// Whether the sources make the test fail, and not pass.
    pub fn harms(self) -> bool {
        matches!(self, Self::Pollutes | Self::Races)
    }

    /// The kind in a sentence.
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Pollutes => "pollutes",
            Self::Cleans => "cleans",
            Self::SetsUp => "sets up",
            Self::Races => "races",
        }
    }
}

/// Whether some order of all the tests, run one at a time, passes.
#[derive(Clone, Debug)]
pub enum Passing {
    /// This one does, but for tests that are flaky alone.
    Order(Plan),
    /// None does: one of these tests always fails.
    Impossible(Vec<TestId>),
    /// None was found, and none was ruled out.
    Unknown,
}

/// A search that stopped before its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// What may be missing.
    pub kind: GapKind,
    /// The tests whose edges may be missing, in declared order.
    pub tests: Vec<TestId>,
}

/// The kinds of [`Gap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum GapKind {
    /// Not every single test was tried before them.
    Singles,
    /// Not every set of several tests was tried before them.
    Joint,
    /// Not every cleaner was tried.
    Cleaners,
    /// Not every test was tried beside them.
    Races,
    /// Their later passes were not tried often enough.
    Passes,
    /// They have more edges than are listed.
    Listing,
    /// A joint cause of theirs may name tests that it does not need.
    Unshrunk,
    /// They failed in a run with other tests, too rarely to tell which is to blame.
    Unexplained,
    /// A run with more threads, processes or passes met a limit or an arithmetic error.
    Fault,
    /// They failed with retries on, and no search with retries off showed why.
    Retries,
}
