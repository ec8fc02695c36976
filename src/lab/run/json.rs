//! The rates as JSON. What only a sample can count is null in exact rates.

use super::Run;
use crate::{
    estimate::{Basis, Rare, Rate, TestRates},
    render::json::{RateFields, serialize_as},
    runners,
    scenario::{Outcome, Runner},
    sim::Seed,
};
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

serialize_as!(Run, fields);

#[derive(Serialize)]
struct Fields<'a> {
    runs: Option<u64>,
    seed: Seed,
    exact: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<String>,
    /// Whether a fair shuffle stands in for the profile's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    idealised: Option<bool>,
    conditions: &'a Runner,
    command_tool: String,
    suite: Suite,
    tests: Vec<Test<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    rate: RateFields,
    first_seed: Option<Seed>,
    /// The real tool's command for that seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<Vec<String>>,
    mean_seconds: Option<f64>,
    /// The rate under a fair shuffle, where it differs from that under the tool's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    fair_shuffle: Option<RateFields>,
}

#[derive(Serialize)]
struct Suite {
    #[serde(flatten)]
    summary: Summary,
    /// The runs that a stray task failed without failing a test, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    unhandled_failure: Option<RateFields>,
}

#[derive(Serialize)]
struct Test<'a> {
    name: &'a str,
    #[serde(flatten)]
    summary: Summary,
    executions: Option<u64>,
    failed_executions: Option<u64>,
    outcomes: ByOutcome<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome_fractions: Option<ByOutcome<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rare: Option<&'a Rare>,
}

/// A value for the rate of each of a test's outcomes.
struct ByOutcome<'a>(&'a TestRates, fn(Rate) -> Value);

impl Serialize for ByOutcome<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use Outcome::*;
        let outcomes = [Passed, Failed, TimedOut, Crashed, PassedOnRetry, NotRun];
        serializer.collect_map(outcomes.map(|outcome| (outcome, self.1(self.0.rate_of(outcome)))))
    }
}

fn fields(run: &Run) -> Fields<'_> {
    let (scenario, suite) = (&*run.input, &run.rates.suite);
    let (runs, method) = match run.rates.basis {
        Basis::Sampled(sampling) => (Some(sampling.runs), None),
        Basis::Exact(method) => (None, Some(method)),
    };
    let fair: FxHashMap<_, _> =
        run.blind_spots.spots.iter().map(|it| (it.test, &it.fair)).collect();
    // Many tests share a first seed, and each command takes a pass over all tests.
    let mut commands = FxHashMap::default();
    let mut summary = |test, rate: Option<Rate>, first_seed: Option<Seed>, mean_seconds| Summary {
        rate: RateFields::new(rate.as_ref()),
        first_seed,
        command: first_seed.and_then(|seed| {
            commands
                .entry(seed)
                .or_insert_with(|| runners::command_line(scenario, seed).ok())
                .clone()
        }),
        mean_seconds,
        fair_shuffle: fair.get(&test).map(|rate| RateFields::new(rate.as_ref())),
    };
    let unhandled = Some(&suite.unhandled).filter(|rate| !rate.is_zero());
    let suite = Suite {
        summary: summary(None, suite.rate.clone(), suite.first_seed, suite.mean_seconds),
        unhandled_failure: unhandled.map(|rate| RateFields::new(Some(rate))),
    };
    let tests = run.tests().into_iter().map(|id| {
        let test = &run.rates.tests[id.index()];
        let fractions = ByOutcome(test, |rate| rate.fraction().map(ToString::to_string).into());
        Test {
            name: &scenario[id].name,
            summary: summary(Some(id), test.rate(), test.first_seed, test.mean_seconds),
            executions: test.executions().map(|executions| executions.all),
            failed_executions: test.executions().map(|executions| executions.failed),
            outcomes: ByOutcome(test, |rate| rate.hits().map_or(rate.value().into(), Value::from)),
            outcome_fractions: method.map(|_| fractions),
            rare: test.rare.as_deref(),
        }
    });
    Fields {
        runs,
        seed: run.seed,
        exact: method.is_some(),
        method: method.map(|method| method.to_string()),
        idealised: method.map(|_| scenario.runner.uses_own_shuffle()),
        conditions: &scenario.runner,
        command_tool: runners::command_tool(scenario),
        suite,
        tests: tests.collect(),
        notes: &run.notes,
    }
}
