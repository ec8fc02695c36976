//! Simulating an export beside its original, to be sure that the flake came along.

use super::Target;
use crate::{
    estimate::{Rate, Sampling},
    program::Program,
    scenario::Scenario,
    sim::{Results, RunError, Seed, Simulator},
};

/// If something happens so often in one batch and never in the other, the chance that their rates
/// are equal is about one in a million.
const TELLING: u64 = 20;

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

/// The tests of `exported` stand in the same order as those of `original`. Also returns a seed
/// that shows the rarest failure, and is short enough to read out if one is.
pub(super) fn both(
    original: &Scenario,
    exported: &Scenario,
) -> Result<(Vec<Prediction>, Seed), RunError> {
    let runs =
        (2_000_000 / original.tests.len().max(1) as u64).clamp(200, Sampling::default().runs);
    let sampling = Sampling { runs, ..Sampling::default() };
    let [original_program, program] = [original, exported].map(|it| Program::compile(it.clone()));
    let (before, after) = (sampling.estimate(&original_program)?, sampling.estimate(&program)?);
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
        return Ok((predictions.collect(), Seed(1)));
    };
    let mut simulator = Simulator::new(&program);
    let short_seed = (1..runs.into()).map(Seed).find(|&seed| {
        let mut results = Results::default();
        simulator.run(seed, &mut results).is_ok() && results.outcome(rarest).is_failure()
    });
    Ok((predictions.collect(), short_seed.unwrap_or(long_seed)))
}

impl Prediction {
    /// Says so if the export would make a flake vanish, appear or turn into a plain failure.
    pub(super) fn discrepancy(&self, target: Target) -> Option<String> {
        let counts = |rate: &Option<Rate>| match *rate {
            Some(Rate::Sampled { hits, runs }) => (hits, runs - hits),
            _ => (0, u64::MAX),
        };
        let change = match (counts(&self.original_rate), counts(&self.rate)) {
            ((TELLING.., _), (0, _)) => "can fail, but would never fail",
            ((0, _), (TELLING.., _)) => "never fails, but would fail",
            ((_, TELLING..), (_, 0)) => "can pass, but would always fail",
            _ => return None,
        };
        let cause = match target {
            Target::Go => {
                "Go, which shuffles neither packages nor subtests, and holds parallel tests back"
            }
            Target::Pytest => "pytest-randomly, which reaches only some orders of a file's tests",
        };
        Some(format!("the test {:?} {change} under {cause}", self.original_name))
    }
}
