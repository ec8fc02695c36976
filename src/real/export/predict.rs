//! Simulating an export beside its original, to be sure that the flake came along.

use super::{ExportError, Target};
use crate::{
    estimate::{Rate, Sampling, compare},
    program::Program,
    scenario::Scenario,
    sim::{Results, Seed, Simulator},
};
use std::cmp::Ordering::{Greater, Less};

/// The chance of refusing a test whose rate has not changed. It takes 20 failures against none.
const FALSE_ALARM: f64 = 2e-6;

/// How often one test fails, before and after the export.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// Its exported name.
    pub name: String,
    /// Its name in the original.
    pub original_name: String,
    /// Its rate under the target; none if it never runs.
    pub rate: Option<Rate>,
    /// Its rate in the original. It differs where the target shuffles or schedules in its own way.
    pub original_rate: Option<Rate>,
    /// A seed for which it fails in the simulation.
    pub first_seed: Option<Seed>,
}

/// The predictions, the rate of unhandled errors, and a seed that shows the rarest failure and is short enough to read out if one
/// is. The tests of `exported` stand in the same order as those of `original`.
pub(super) fn compared(
    original: &Scenario,
    exported: &Scenario,
    target: Target,
) -> Result<(Vec<Prediction>, Option<Rate>, Seed), ExportError> {
    let runs =
        (2_000_000 / original.tests.len().max(1) as u64).clamp(200, Sampling::default().runs);
    let sampling = Sampling { runs, ..Sampling::default() };
    let [original_program, program] = [original, exported].map(|it| Program::compile(it.clone()));
    let (before, after) = (sampling.estimate(&original_program)?, sampling.estimate(&program)?);
    let cause = match target {
        Target::Go => {
            "Go, which shuffles neither packages nor subtests, and holds parallel tests back"
        }
        Target::Pytest => "pytest-randomly, which reaches only some orders of a file's tests",
        Target::Vitest => {
            "Vitest, which reaches only some orders, and whose timers fire in the order that they were set"
        }
    };
    let changes = original.test_ids().filter_map(|test| {
        let [before, after] = [&before, &after].map(|rates| rates.tests[test.index()].failures());
        Some(format!(
            "the test {:?} {} under {cause}",
            original[test].name,
            change(&before, &after)?
        ))
    });
    let mut changes: Vec<_> = changes.collect();
    let unhandled = Some(after.suite.unhandled.clone()).filter(|rate| !rate.is_zero());
    let run_can_fail = after.suite.rate.as_ref().is_some_and(|rate| !rate.is_zero());
    if !run_can_fail && change(&before.suite.unhandled, &after.suite.unhandled).is_some() {
        changes
            .push("`runner.stray_failure`: an unhandled error would no longer fail the run".into());
    }
    if !changes.is_empty() {
        return Err(ExportError::Inexpressible(target, changes));
    }
    let predictions = original.test_ids().map(|test| Prediction {
        name: exported[test].name.clone(),
        original_name: original[test].name.clone(),
        rate: after.tests[test.index()].rate(),
        original_rate: before.tests[test.index()].rate(),
        first_seed: after.tests[test.index()].first_seed,
    });
    let failing = exported
        .test_ids()
        .zip(&after.tests)
        .filter_map(|(id, test)| Some((test.failures().hits(), id, test.first_seed?)));
    let Some((_, rarest, long_seed)) = failing.min() else {
        return Ok((predictions.collect(), unhandled, Seed(1)));
    };
    let mut simulator = Simulator::new(&program);
    let short_seed = (1..runs.into()).map(Seed).find(|&seed| {
        let mut results = Results::default();
        simulator.run(seed, &mut results).is_ok() && results.outcome(rarest).is_failure()
    });
    Ok((predictions.collect(), unhandled, short_seed.unwrap_or(long_seed)))
}

/// Says so if the export would make a flake vanish, appear or turn into a plain failure.
fn change(before: &Rate, after: &Rate) -> Option<&'static str> {
    match compare(before, after, FALSE_ALARM) {
        Greater if after.is_zero() => Some("can fail, but would never fail"),
        Less if before.is_zero() => Some("never fails, but would fail"),
        Less if after.is_one() => Some("can pass, but would always fail"),
        _ => None,
    }
}
