//! Tracing an outcome that a test does not have alone to the tests that bring it about.
//!
//! Unless a known edge explains it, its run is shrunk, at its seed, to the tests that it needs.

use super::{
    EdgeKind, GapKind,
    findings::{EdgeDraft, Findings, Link},
    suite::MeasuredSuite,
};
use crate::{
    experiment::{Arm, Basis, Contrast, Harness, Outcomes, Prober, Proof, Result, Setup, Verdict},
    scenario::{Outcome, TestId},
    sim::Seed,
};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// How many of one test's outcomes are shrunk, and how many if it is flaky alone.
const ATTEMPTS: u32 = 12;
const ATTEMPTS_IF_FLAKY: u32 = 2;
/// Among more tests than this, one cause of a test's failures is enough.
const FEW_TESTS: usize = 32;
/// Each source of a joint cause with up to this many is left out in turn, over many seeds.
const FEW_SOURCES: usize = 8;

pub(super) struct Tracer<'a> {
    suite: &'a MeasuredSuite<'a>,
    prober: Rc<Prober>,
    /// The same one test at a time, and also each test once.
    serial: Rc<Prober>,
    once: Rc<Prober>,
    /// The sorted tests whose outcomes are traced. Others in a run only let time pass.
    tests: &'a [TestId],
    known: [&'a Findings; 2],
    attempts: FxHashMap<TestId, u32>,
    pub findings: Findings,
    /// Tests that failed alone, though the test that stood for them had not.
    pub failed_alone: Vec<TestId>,
}

/// A test, whether it failed, and the seed of that run.
#[derive(Clone, Copy)]
struct Odd {
    test: TestId,
    harms: bool,
    seed: Seed,
}

impl<'a> Tracer<'a> {
    pub fn new(
        suite: &'a MeasuredSuite,
        harness: &Harness,
        setup: &Setup,
        tests: &'a [TestId],
        known: [&'a Findings; 2],
    ) -> Self {
        let (attempts, findings, failed_alone) = Default::default();
        let serial = Setup::of(&suite.scenario.runner).serial();
        let [prober, serial, once] =
            [setup, &serial, &suite.once].map(|setup| harness.prober(setup));
        Self { suite, prober, serial, once, tests, known, attempts, findings, failed_alone }
    }

    /// Looks into how `test` ended in `run`, which ran `order` at `seed`.
    pub fn trace(
        &mut self,
        order: &[TestId],
        run: &Outcomes,
        test: TestId,
        seed: Seed,
    ) -> Result<()> {
        let (alone, harms) = (self.suite.alone(test), run.of(test).outcome != Outcome::Passed);
        let mut causes = self.links(test).filter(|link| link.kind != EdgeKind::Cleans).peekable();
        let has_cause =
            causes.peek().is_some() || self.all_findings().any(|it| it.unaided.contains_key(&test));
        if self.prober.setup().runner.retries > 0 {
            if !has_cause && !alone.can_fail() {
                drop(causes);
                self.findings.gap(GapKind::Retries, &[test]);
            }
            return Ok(());
        }
        let overlaps = self.prober.setup().is_parallel();
        let is_present = |other: &TestId| {
            run.of(*other).outcome != Outcome::NotRun
                && (overlaps || run.of(*other).place <= run.of(test).place)
        };
        let explains = |link: &Link| {
            link.kind == EdgeKind::SetsUp || harms && link.from.iter().all(is_present)
        };
        let is_explained = has_cause && self.tests.len() > FEW_TESTS || causes.any(explains);
        drop(causes);
        let odd = Odd { test, harms, seed };
        if is_explained
            || self.failed_alone.contains(&test)
            || alone.can_fail() && self.shows(&[test], odd)?
        {
            return Ok(());
        } else if harms && self.once.fails(&[test], test, seed)? {
            self.failed_alone.push(test);
            return Ok(());
        }
        let attempts = self.attempts.entry(test).or_default();
        *attempts += 1;
        let most = if alone.is_flaky() { ATTEMPTS_IF_FLAKY } else { ATTEMPTS };
        if *attempts <= most && !self.prober.budget.is_spent() {
            let order = self.shrink(order, odd)?;
            self.enter(order, odd)?;
        } else if !has_cause && !alone.is_flaky() {
            self.findings.gap(GapKind::Unexplained, &[test]);
        }
        Ok(())
    }

    fn all_findings(&self) -> impl Iterator<Item = &Findings> {
        self.known.into_iter().chain([&self.findings])
    }

    fn links(&self, test: TestId) -> impl Iterator<Item = &Link> {
        self.all_findings().flat_map(move |findings| findings.links(test))
    }

    fn shows(&self, order: &[TestId], odd: Odd) -> Result<bool> {
        let outcome = self.prober.ending(order, odd.test, odd.seed)?.0.outcome;
        Ok(outcome != Outcome::NotRun && outcome.is_failure() == odd.harms)
    }

    /// Drops ever smaller spans of `order` for as long as the outcome stays.
    fn shrink(&self, order: &[TestId], odd: Odd) -> Result<Vec<TestId>> {
        // The cause is most often nearby, and short runs are cheap.
        let place = order.iter().position(|&test| test == odd.test).expect("the test ran");
        let around =
            |reach: usize| &order[place.saturating_sub(reach)..order.len().min(place + reach + 1)];
        let mut reach = 8;
        while reach < order.len() && !self.shows(around(reach), odd)? {
            reach *= 4;
        }
        let mut order = around(reach).to_vec();
        let mut span = order.len().div_ceil(2);
        loop {
            let (length, mut start) = (order.len(), 0);
            while start < order.len() && !self.prober.budget.is_spent() {
                let dropped = start..start + span;
                let kept = (order.iter().enumerate())
                    .filter(|&(at, &other)| other == odd.test || !dropped.contains(&at));
                let kept: Vec<_> = kept.map(|(_, &other)| other).collect();
                if kept.len() < order.len() && self.shows(&kept, odd)? {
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

    /// The tests of `order` that act on `test`. One that only lets time pass belongs in the witness,
    /// but is no source.
    fn sources(&self, order: &[TestId], test: TestId) -> Vec<TestId> {
        let (suite, own) = (self.suite, &self.suite.class(test).flow);
        let acts = |&other: &TestId| {
            let flow = &suite.class(other).flow;
            let shares = |id| own.reads.contains(id) || own.locks.contains(id);
            flow.crashes || flow.writes.iter().chain(&flow.locks).any(shares)
        };
        let relays = |other: &TestId| {
            !suite.class(*other).flow.writes.is_empty() && self.tests.binary_search(other).is_ok()
        };
        let mut from: Vec<_> = order.iter().copied().filter(|&other| other != test).collect();
        if from.iter().any(acts) {
            from.retain(|other| acts(other) || relays(other));
        }
        from
    }

    /// Adds the edge that `order` shows, if it is new and no accident.
    fn enter(&mut self, mut order: Vec<TestId>, odd: Odd) -> Result<()> {
        let (Odd { test, harms, seed }, prober, serial) =
            (odd, self.prober.clone(), self.serial.clone());
        let is_flaky = self.suite.alone(test).can_fail();
        if self.is_known(&order, odd) {
            return Ok(());
        } else if order.len() == 1 {
            if !is_flaky {
                self.findings.unaided.entry(test).or_insert(prober.plan(&order, seed));
            }
            return Ok(());
        }
        // The order is to blame if it does the same one test at a time, and otherwise the overlap.
        let order_kind = if harms { EdgeKind::Pollutes } else { EdgeKind::SetsUp };
        let overlap_kind = if harms { EdgeKind::Races } else { order_kind };
        let is_unshrunk = prober.budget.is_spent();
        let mut is_unsure = !is_flaky;
        for (kind, in_turn) in [(order_kind, true), (overlap_kind, false)] {
            if is_unshrunk && is_flaky {
                break;
            }
            let claim = |order: &[TestId], judge: &mut dyn FnMut(Contrast) -> Result<Verdict>| {
                let alone = [test];
                let (with, without) = if in_turn {
                    (Arm(&serial, order), Arm(&serial, &alone))
                } else if serial.ending(order, test, seed)?.0.outcome == Outcome::NotRun {
                    // One at a time, a crash comes before it.
                    (Arm(&prober, order), Arm(&serial, &alone))
                } else {
                    (Arm(&prober, order), Arm(&serial, order))
                };
                judge(Contrast { test, harms, with, without: &[without] })
            };
            let mut proof: Proof = match claim(&order, &mut |contrast| contrast.confirm(seed))? {
                Verdict::Holds(proof) => proof,
                verdict => {
                    is_unsure |= !matches!(verdict, Verdict::Fails);
                    continue;
                }
            };
            // At another seed, fewer tests may do.
            let mut from = self.sources(&order, test);
            if proof.basis == Basis::Sampled && from.len() <= FEW_SOURCES {
                for source in from.clone() {
                    let fewer: Vec<_> = order.iter().copied().filter(|&it| it != source).collect();
                    let runs = prober.budget.runs_for(prober.seeds, 4 * from.len(), order.len());
                    if from.len() > 1
                        && let Verdict::Holds(smaller) =
                            claim(&fewer, &mut |contrast| contrast.judge(runs))?
                    {
                        (from, order, proof) = (self.sources(&fewer, test), fewer, smaller);
                    }
                }
            }
            if is_unshrunk {
                self.findings.gap(GapKind::Unshrunk, &[test]);
            }
            if !self.is_known(&order, odd) {
                let mut proof = Some(proof);
                claim(&order, &mut |contrast| {
                    let proof = proof.take().expect("a claim is handed over once");
                    self.findings
                        .add(&mut EdgeDraft::new(kind, &[]), &from, contrast, proof)
                        .map(|()| Verdict::Fails)
                })?;
            }
            return Ok(());
        }
        if is_unsure {
            self.findings.gap(GapKind::Unexplained, &[test]);
        }
        Ok(())
    }

    fn is_known(&self, order: &[TestId], odd: Odd) -> bool {
        self.links(odd.test).any(|link| {
            link.kind.harms() == odd.harms && link.from.iter().all(|other| order.contains(other))
        })
    }
}
