//! Whether each test that a fix has changed still catches the faults that it caught.

use super::{
    Evidence, Lapse, Objection, Reason,
    faults::{Planting, plantings},
    hearing::Hearing,
    trial::listing,
    versions::Side,
    work,
};
use crate::{
    estimate::Sampling,
    experiment::{Seeds, Setup},
    program::Program,
    scenario::{Outcome, RunnerValue, Scenario, TestId, edit::Edit},
    sim::{Results, Seed, Simulator},
};

/// The healthy runs that each fault is planted in, and the most runs that are tried to find them.
const HEALTHY_RUNS: usize = 20;
const MOST_TRIED: u64 = 400;
/// The most faults that are planted in one test.
const MOST_FAULTS: usize = 200;

/// One test in runs that it passes, where a failure can only be due to a fault.
pub(super) struct Healthy<'a> {
    pub scenario: &'a Scenario,
    pub setup: Setup,
    /// The tests that run, of which it is the last.
    pub order: Vec<TestId>,
    pub seeds: Vec<Seed>,
}

impl<'a> Healthy<'a> {
    /// None if the last test of `order` hardly ever passes.
    fn find(scenario: &'a Scenario, order: Vec<TestId>, sampling: Sampling) -> Option<Self> {
        let setup = Setup::of(&scenario.runner).serial_once().with(RunnerValue::Shard(None));
        let setup = listing(&setup, &order);
        let mut healthy = Self { scenario, setup, order, seeds: Vec::new() };
        let program = Program::compile(healthy.setup.apply(scenario));
        let mut simulator = Simulator::new(&program);
        let seeds = Seeds::new(sampling).take(MOST_TRIED);
        let passing =
            seeds.filter(|&seed| healthy.outcome(&mut simulator, seed) == Outcome::Passed);
        healthy.seeds = passing.take(HEALTHY_RUNS).collect();
        (healthy.seeds.len() >= HEALTHY_RUNS / 2).then_some(healthy)
    }

    pub fn test(&self) -> TestId {
        self.order[self.order.len() - 1]
    }

    fn outcome(&self, simulator: &mut Simulator, seed: Seed) -> Outcome {
        let mut results = Results::default();
        match simulator.run(seed, &mut results) {
            // A faulty copy may loop for ever, which a real runner would report.
            Err(_) => Outcome::TimedOut,
            Ok(_) if results.unhandled_failure || results.process_died => Outcome::Failed,
            Ok(_) => results.outcome(self.test()),
        }
    }

    fn with(&self, edits: &[Edit]) -> Setup {
        edits.iter().fold(self.setup.clone(), |setup, edit| setup.with(edit.clone()))
    }

    fn evidence(&self, edits: &[Edit], seed: Seed) -> Evidence {
        Evidence { setup: self.with(edits), seed, rate: None }
    }

    /// The seeds at which it passes in spite of `edits`.
    fn misses(&self, edits: &[Edit]) -> Vec<Seed> {
        let program = Program::compile(self.with(edits).apply(self.scenario));
        let (mut simulator, mut missed) = (Simulator::new(&program), Vec::new());
        for &seed in &self.seeds {
            match self.outcome(&mut simulator, seed) {
                // Such runs can be very long, so one has to do.
                Outcome::TimedOut if missed.is_empty() => break,
                Outcome::Passed => missed.push(seed),
                _ => {}
            }
        }
        missed
    }
}

impl Hearing<'_> {
    pub fn check_coverage(&mut self) {
        for &(old, new) in &self.changed {
            if let Some((reason, evidence)) = self.loss(old, new) {
                let (test, evidence) = (self.fix.name(Some(new)), Some(evidence));
                self.objections.push(Objection { test, reason, evidence });
            }
        }
    }

    fn loss(&self, old: TestId, new: TestId) -> Option<(Reason, Evidence)> {
        let (original, fix, sampling) =
            (self.original.scenario, self.fix.scenario, self.judge.sampling);
        let (old_side, new_side) = (Side::new(&self.original, old), Side::new(&self.fix, new));
        let (before, now) = (healthy(original, old, sampling), healthy(fix, new, sampling)?);
        let lapse = work::lapse(&old_side, &new_side, before.as_ref(), &now);
        // A write that changes nothing is best shown by the fault that then goes unnoticed.
        let looks_on = matches!(lapse, None | Some(Lapse::Write(_)));
        let missed =
            before.filter(|_| looks_on).and_then(|it| missed(&old_side, &new_side, &it, &now));
        missed.or_else(|| Some((Reason::Idle(lapse?), now.evidence(&[], now.seeds[0]))))
    }
}

/// The first fault that the test caught `before` and misses `now`.
fn missed(
    old_side: &Side,
    new_side: &Side,
    before: &Healthy,
    now: &Healthy,
) -> Option<(Reason, Evidence)> {
    let (original, old) = (old_side.scenario(), old_side.test);
    let earlier = before.order.iter().filter(|&&test| test != old);
    let set_up: Vec<_> = earlier.flat_map(|&test| original.sites_of(test)).collect();
    let mut caught = plantings(old_side, &set_up, new_side);
    caught.truncate(MOST_FAULTS);
    caught.retain(|it| before.misses(&it.in_original).len() * 20 <= before.seeds.len());

    let (mut missed, mut catches_others) = (None, false);
    for Planting { bug, in_fix, .. } in &caught {
        // A test that still leans on others has an objection or a note for that.
        let Some(edits) = in_fix.as_ref().filter(|_| now.order.len() == 1 || set_up.is_empty())
        else {
            continue;
        };
        let seeds = now.misses(edits);
        if seeds.len() * 2 <= now.seeds.len() {
            catches_others = true;
        } else if missed.is_none() {
            missed = Some((bug.clone(), now.evidence(edits, seeds[0])));
        }
    }
    // With no fault in common, the test must at least be able to fail.
    if missed.is_none() && !catches_others && now.order.len() == 1 {
        let own = plantings(new_side, &[], new_side);
        let mut own = own.iter().take(MOST_FAULTS);
        if !own.any(|it| now.misses(&it.in_original).len() < now.seeds.len()) {
            missed = caught.first().map(|it| (it.bug.clone(), now.evidence(&[], now.seeds[0])));
        }
    }
    missed.map(|(bug, evidence)| (Reason::Misses { bug, catches_others }, evidence))
}

/// `test` alone or, if it cannot pass so, after the tests that are declared before it, or after all.
fn healthy(scenario: &Scenario, test: TestId, sampling: Sampling) -> Option<Healthy<'_>> {
    let after = |wanted: &dyn Fn(TestId) -> bool| {
        let others = scenario.test_ids().filter(|&it| wanted(it) && !scenario[it].skip);
        Healthy::find(scenario, others.chain([test]).collect(), sampling)
    };
    after(&|_| false).or_else(|| after(&|it| it < test)).or_else(|| after(&|it| it != test))
}
