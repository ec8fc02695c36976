//! The one rule for a test that a run lists several times.
//!
//! The cases are its attempts if its reporter can list attempts and all but the last failed.
//! Otherwise they are passes, like those of Go's `-count`. Either way it stays one test.

use super::Case;
use crate::{real::import::logs::Execution, scenario::Outcome};
use rustc_hash::FxHashMap;

struct Repeats {
    are_attempts: bool,
    /// How its latest case ended, while the cases are being surveyed.
    latest: Outcome,
    /// Its latest execution, while they are being recorded.
    execution: Option<usize>,
    passes: u32,
}

/// `tests` has the test of each of `cases`, which are in order of execution if that is known.
pub(super) fn executions(tests: &[u32], cases: &[Case], lists_attempts: bool) -> Vec<Execution> {
    let mut repeats = FxHashMap::<u32, Repeats>::default();
    repeats.reserve(tests.len());
    for (&test, case) in tests.iter().zip(cases) {
        let first = Repeats {
            are_attempts: lists_attempts,
            latest: case.outcome,
            execution: None,
            passes: 0,
        };
        let again = |known: &mut Repeats| {
            known.are_attempts &= known.latest.is_failure() && case.outcome != Outcome::NotRun;
            known.latest = case.outcome;
        };
        repeats.entry(test).and_modify(again).or_insert(first);
    }
    let mut executions: Vec<Execution> = Vec::with_capacity(repeats.len());
    for (&test, case) in tests.iter().zip(cases) {
        let Some(known) = repeats.get_mut(&test) else { continue };
        if let Some(earlier) = known.execution.filter(|_| known.are_attempts) {
            let earlier = &mut executions[earlier];
            earlier.outcome = case.outcome.max(Outcome::PassedOnRetry);
            earlier.retries = earlier.retries.saturating_add(case.retries).saturating_add(1);
            earlier.seconds = case.seconds;
            continue;
        }
        let skipped = case.outcome == Outcome::NotRun;
        known.execution = Some(executions.len());
        executions.push(Execution {
            test,
            pass: known.passes,
            position: executions.len() as u32,
            outcome: case.outcome,
            retries: case.retries,
            skipped,
            seconds: case.seconds,
        });
        known.passes += u32::from(!skipped);
    }
    executions
}
