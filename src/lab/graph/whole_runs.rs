//! Whole runs, for what no pair or state predicts: a shortage of cores, a clock, three tests at once.
//!
//! An outcome that no known edge explains is shrunk, at its seed, to the tests that it needs.

use super::{
    EdgeKind, GapKind,
    findings::{EdgeDraft, Findings, Link},
    suite::IndexedSuite,
};
use crate::{
    experiment::{Arm, Contrast, Outcomes, Prober, Result, Verdict},
    scenario::{Order, Outcome, Scenario, TestId},
    sim::{Choices, Sampled, Seed, Stream},
};
use rustc_hash::FxHashMap;

/// How many of one test's unexplained outcomes are shrunk.
const ATTEMPTS: u32 = 12;
/// The fewest whole runs, however large the suite.
const LEAST_RUNS: u64 = 16;

pub(super) struct WholeRuns<'a> {
    pub suite: &'a IndexedSuite<'a>,
    pub prober: &'a Prober,
    /// The same, one test at a time.
    pub serial: &'a Prober,
    /// Edges besides those of the findings that it adds to.
    pub known: Option<&'a Findings>,
}

impl WholeRuns<'_> {
    pub fn run(&self, work: u64, findings: &mut Findings) -> Result<()> {
        let (suite, Prober { seeds, budget, .. }) = (self.suite, self.prober);
        let mut run = Outcomes::default();
        let executions = suite.tests.len() as u64 * u64::from(self.prober.setup().runner.count);
        let runs = (work / 16 / executions).max(LEAST_RUNS).min(seeds.runs);
        let own = self.own_order();
        let mut attempts = FxHashMap::<TestId, u32>::default();
        budget.allow(work + runs * executions);
        for index in 0..runs {
            let (mut order, seed) = (own.clone(), seeds.get(index));
            if index % 2 == 1 {
                self.shuffle(&mut order, seed);
            }
            run.clear();
            if !self.prober.run(&order, seed, &mut run)? {
                budget.sampled(seeds.runs);
            }
            for &test in &suite.tests {
                let (alone, outcome) = (&suite.class(test).alone, run.of(test).outcome);
                let harms = outcome.is_failure();
                // A later test that takes the blame for a failing teardown sets nothing up.
                let differs_from_alone = if harms { alone.can_pass() } else { alone.needs_setup() };
                if !differs_from_alone || outcome == Outcome::NotRun {
                    continue;
                }
                let precedes = |other: &TestId| run.of(*other).place <= run.of(test).place;
                let tried = attempts.get(&test).copied().unwrap_or(0);
                if self.explains(findings, test, harms, tried > 0, precedes)
                    || self.shows(&[test], test, harms, seed)? && alone.can_fail()
                {
                    continue;
                }
                if tried < ATTEMPTS && !budget.is_spent() {
                    attempts.insert(test, tried + 1);
                    let order = self.shrink(order.clone(), test, harms, seed)?;
                    self.enter(&order, test, harms, seed, findings)?;
                } else if !(alone.can_fail() && alone.can_pass()) {
                    let found = self.explains(findings, test, harms, false, |_| true);
                    if !found || budget.is_spent() {
                        findings.gap(GapKind::Unexplained, &[test]);
                    }
                }
            }
        }
        Ok(())
    }

    /// Keeps each group together, as real runners do, unless the scenario does not.
    fn shuffle(&self, order: &mut [TestId], seed: Seed) {
        let scenario = self.suite.scenario;
        Sampled.shuffle(&mut Stream::new(seed.0 as u64, 0, 0), order);
        if !interleaves(scenario) && scenario.groups.len() > 2 {
            let rank = |kind, id: u32| Stream::new(seed.0 as u64, kind, id.into()).word();
            order.sort_by_cached_key(|&test| {
                let groups =
                    scenario.lineage(scenario[test].group).map(|group| rank(1 << 62, group.0));
                let mut path: Vec<_> = [rank(1 << 63, test.0)].into_iter().chain(groups).collect();
                path.reverse();
                path
            });
        }
    }

    fn own_order(&self) -> Vec<TestId> {
        let (scenario, mut order) = (self.suite.scenario, self.suite.tests.clone());
        match &scenario.runner.order {
            Order::Reverse => order.reverse(),
            Order::List(listed) => {
                let places: FxHashMap<_, _> = listed.iter().zip(0..).collect();
                order.sort_by_key(|test| places.get(test).copied().unwrap_or(u32::MAX));
            }
            _ => {}
        }
        order
    }

    fn links<'f>(&'f self, findings: &'f Findings, test: TestId) -> impl Iterator<Item = &'f Link> {
        ([findings].into_iter().chain(self.known)).flat_map(move |findings| findings.links(test))
    }

    /// Whether a known edge whose sources are `present` accounts for the outcome. Any race does,
    /// unless it was a whole run that found it, and there may be `more`.
    fn explains(
        &self,
        findings: &Findings,
        test: TestId,
        harms: bool,
        more: bool,
        present: impl Fn(&TestId) -> bool,
    ) -> bool {
        self.links(findings, test).any(|link| match link.kind {
            EdgeKind::SetsUp => true,
            EdgeKind::Races => harms && !more,
            EdgeKind::Pollutes => harms && link.from.iter().all(&present),
            EdgeKind::Cleans => false,
        })
    }

    fn shows(&self, order: &[TestId], test: TestId, harms: bool, seed: Seed) -> Result<bool> {
        let outcome = self.prober.ending(order, test, seed)?.0.outcome;
        Ok(outcome != Outcome::NotRun && outcome.is_failure() == harms)
    }

    /// Drops ever smaller spans of `order` for as long as the outcome stays.
    fn shrink(
        &self,
        mut order: Vec<TestId>,
        test: TestId,
        harms: bool,
        seed: Seed,
    ) -> Result<Vec<TestId>> {
        let mut span = order.len().div_ceil(2);
        loop {
            let (length, mut start) = (order.len(), 0);
            while start < order.len() && !self.prober.budget.is_spent() {
                let dropped = start..start + span;
                let kept = (order.iter().enumerate())
                    .filter(|&(at, &other)| other == test || !dropped.contains(&at));
                let kept: Vec<_> = kept.map(|(_, &other)| other).collect();
                if kept.len() < order.len() && self.shows(&kept, test, harms, seed)? {
                    order = kept;
                } else {
                    start += span;
                }
            }
            if span == 1 && order.len() == length {
                return Ok(order);
            }
            span = span.div_ceil(2);
        }
    }

    /// Adds the edge that `order` shows, if it is new and no accident.
    fn enter(
        &self,
        order: &[TestId],
        test: TestId,
        harms: bool,
        seed: Seed,
        findings: &mut Findings,
    ) -> Result<()> {
        let suite = self.suite;
        let is_known = |link: &Link| {
            link.kind.harms() == harms && link.from.iter().all(|other| order.contains(other))
        };
        if self.links(findings, test).any(is_known) {
            return Ok(());
        }
        // A test that only lets time pass belongs in the witness, but is no source.
        let acts = |&other: &TestId| {
            let (flow, own) = (&suite.class(other).flow, &suite.class(test).flow);
            let shares = |id| own.reads.contains(id) || own.locks.contains(id);
            flow.crashes || flow.writes.iter().chain(&flow.locks).any(shares)
        };
        let mut from: Vec<_> = order.iter().copied().filter(|&other| other != test).collect();
        if from.iter().any(acts) {
            from.retain(|other| acts(other) || !suite.class(*other).flow.writes.is_empty());
        }

        let (alone, order_kind) =
            ([test], if harms { EdgeKind::Pollutes } else { EdgeKind::SetsUp });
        let (serial, parallel) = (Arm(self.serial, order), Arm(self.prober, order));
        let claims = [
            (order_kind, serial, Arm(self.serial, &alone)),
            (if harms { EdgeKind::Races } else { order_kind }, parallel, serial),
        ];
        let mut unsure = !suite.class(test).alone.can_fail();
        // If shrinking has taken all the work, the claim against a test that passes alone is still cheap.
        let unshrunk = self.prober.budget.is_spent();
        let affordable = if unshrunk { usize::from(unsure) } else { claims.len() };
        if !from.is_empty() {
            for (kind, with, without) in claims.into_iter().take(affordable) {
                let contrast = Contrast { test, harms, with, without: &[without] };
                match contrast.confirm(seed)? {
                    Verdict::Holds(proof) => {
                        if unshrunk {
                            findings.gap(GapKind::Unshrunk, &[test]);
                        }
                        return findings.add(
                            &mut EdgeDraft::new(kind, &[]),
                            &from,
                            contrast,
                            proof,
                        );
                    }
                    Verdict::Unsure => unsure = true,
                    Verdict::Fails => {}
                }
            }
        }
        if unsure {
            findings.gap(GapKind::Unexplained, &[test]);
        }
        Ok(())
    }
}

/// Whether a test can run while another's group is open.
pub(super) fn interleaves(scenario: &Scenario) -> bool {
    matches!(scenario.runner.order, Order::Flat | Order::List(_))
}
