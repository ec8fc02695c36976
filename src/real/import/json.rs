//! What real logs showed.

use super::{Fit, Import, ObservedTest, Suspect};
use crate::{
    render::json::{RateFields, serialize_as},
    scenario::Outcome,
    sim::Seed,
};
use serde::{Serialize, Serializer};
use serde_json::Value;
use strum::VariantArray;

#[derive(Serialize)]
struct Observed<'a> {
    profile: String,
    runs: usize,
    seeds: &'a [Seed],
    real_orders: Value,
    scenario: Option<&'a str>,
    #[serde(serialize_with = "tests")]
    tests: &'a [ObservedTest],
    notes: &'a [String],
}

#[derive(Serialize)]
struct Test<'a> {
    name: &'a str,
    runs: u32,
    failed_runs: u32,
    #[serde(flatten)]
    rate: RateFields,
    executions: u32,
    failed_executions: u32,
    per_execution: RateFields,
    #[serde(serialize_with = "outcomes")]
    outcomes: &'a ObservedTest,
    retries: u32,
    failed_retries: u32,
    skipped: u32,
    duration: Option<Fit>,
    failing_seeds: &'a [Seed],
    fails_when_repeated: bool,
    suspects: &'a [Suspect],
}

fn tests<S: Serializer>(tests: &&[ObservedTest], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(tests.iter().map(|test| Test {
        name: &test.name,
        runs: test.runs,
        failed_runs: test.failed_runs,
        rate: RateFields::new(test.rate().as_ref()),
        executions: test.executions(),
        failed_executions: test.failed_executions(),
        per_execution: RateFields::new(test.execution_rate().as_ref()),
        outcomes: test,
        retries: test.retries,
        failed_retries: test.failed_retries,
        skipped: test.skipped,
        duration: test.duration,
        failing_seeds: &test.failing_seeds,
        fails_when_repeated: test.fails_when_repeated,
        suspects: &test.suspects,
    }))
}

fn outcomes<S: Serializer>(test: &&ObservedTest, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(Outcome::VARIANTS.iter().map(|&outcome| (outcome, test.count(outcome))))
}

serialize_as!(Import, fields);

fn fields(import: &Import) -> Observed<'_> {
    Observed {
        profile: import.profile.to_string(),
        runs: import.runs,
        seeds: &import.seeds,
        real_orders: match &import.real_orders {
            None => "all".into(),
            Some(orders) => orders.iter().map(ToString::to_string).collect(),
        },
        scenario: import.saved_as.as_deref(),
        tests: &import.tests,
        notes: &import.notes,
    }
}
