//! Tests that fail on a later pass, through what they left themselves.

use super::{
    EdgeKind, GapKind,
    findings::{EdgeDraft, Findings, or_fault_gap},
    state::changes_nothing,
    suite::MeasuredSuite,
};
use crate::{
    estimate::{self, Rate},
    experiment::{Arm, Contrast, EquivalentTests, Harness, Prober, Result, Verdict},
    scenario::RunnerValue,
    sim::Seed,
};
use std::collections::BTreeMap;

/// The passes that are tried where the scenario has fewer.
const MOST_PASSES: u32 = 10;
/// How unusual a pass's failures must be to be worth a comparison.
const WORTH_A_LOOK: f64 = 0.01;

/// Tries the scenario's own passes, and then more, whose edges go to `latent`.
pub(super) fn search(
    suite: &MeasuredSuite,
    harness: &Harness,
    work: u64,
    [findings, latent]: [&mut Findings; 2],
) -> Result<()> {
    let runner = &suite.scenario.runner;
    let is_suspect = |class: &&EquivalentTests| {
        let (flow, alone) = (&class.flow, suite.alone_of(class));
        let restores = class.placement.tracked.is_none()
            && alone.effect.as_ref().is_some_and(|it| changes_nothing(suite.scenario, it));
        let feeds_back =
            !restores && flow.needs.iter().any(|id| flow.writes.binary_search(id).is_ok());
        // The leak detector fails the pass that leaks, so a later pass has nothing to add.
        let leaks = alone.leaks && !runner.leaks;
        alone.can_pass() && (leaks || feeds_back && (flow.checks || class.durations_matter))
    };
    let mut suspects: Vec<_> = suite.equivalent.iter().filter(is_suspect).collect();
    let unit = "tests run repeatedly";
    if runner.count > 1 {
        findings.merge_all(harness.in_parallel(&suspects, unit, work / 2, |harness, class| {
            against_itself(suite, harness, class, runner.count)
        }))?;
        suspects.retain(|class| {
            findings.links(class.members[0]).iter().all(|link| link.from != class.members[..1])
        });
    }
    if runner.count < MOST_PASSES {
        let found = harness.in_parallel(&suspects, unit, work / 2, |harness, class| {
            or_fault_gap(against_itself(suite, harness, class, MOST_PASSES), &class.members)
        });
        found.into_iter().for_each(|found| latent.merge(found));
    }
    Ok(())
}

/// Looks for the first of `passes` at which `class`, having passed so far, fails more often than alone.
fn against_itself(
    suite: &MeasuredSuite,
    harness: &Harness,
    class: &EquivalentTests,
    passes: u32,
) -> Result<Findings> {
    let with_passes = |count| harness.prober(&suite.once.with(RunnerValue::Count(count)));
    let (once, alone, test) =
        (&*harness.prober(&suite.once), suite.alone_of(class), class.members[0]);
    let (mut findings, Prober { seeds, budget, .. }) = (Findings::default(), once);

    // For each pass, the runs that first failed in it, and the seed of one.
    let mut failures = BTreeMap::<u32, (u64, Seed)>::new();
    let (all_passes, mut runs, mut is_sure) = (with_passes(passes), 0, false);
    let affordable = seeds.take(budget.runs_for(*seeds, 2, passes as usize));
    all_passes.scan(&[test], test, affordable, |seed, ending, certain| {
        runs += 1;
        if ending.outcome.is_failure() {
            failures.entry(ending.clean_passes + 1).or_insert((0, seed)).0 += 1;
        }
        is_sure = certain;
        let is_settled = certain || failures.contains_key(&2) && !alone.can_fail();
        !is_settled && !budget.is_spent()
    })?;
    if !is_sure && runs >= seeds.fewest() {
        budget.sampled(runs);
        is_sure = true;
    }

    for (count, (hits, seed)) in failures {
        let is_higher =
            estimate::compare(&Rate::sampled(hits, runs), &alone.rate(), WORTH_A_LOOK).is_gt();
        runs -= hits;
        if count == 1 || alone.can_fail() && !is_higher {
            continue;
        }
        let (again, mut draft) = (with_passes(count), EdgeDraft::new(EdgeKind::Pollutes, &[]));
        let contrast = Contrast {
            test,
            harms: true,
            with: Arm(&again, &[test]),
            without: &[Arm(once, &[test])],
        };
        match contrast.confirm(seed)? {
            Verdict::Holds(proof) => findings.add(&mut draft, &[test], contrast, proof)?,
            verdict => {
                is_sure &= matches!(verdict, Verdict::Fails);
                continue;
            }
        }
        for &test in &class.members[1..] {
            budget.allow(budget.left().max(seeds.fewest()));
            let contrast = Contrast {
                test,
                harms: true,
                with: Arm(&again, &[test]),
                without: &[Arm(once, &[test])],
            };
            findings.verify(&mut draft, &[test], contrast)?;
        }
        return Ok(findings);
    }
    if !is_sure {
        findings.gap(GapKind::Passes, &class.members);
    }
    Ok(findings)
}
