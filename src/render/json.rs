//! JSON for programs. Seeds are decimal strings, and times are simulated seconds.

use crate::{
    estimate::{Rare, Rate, SuiteRates, TestRates},
    scenario::Outcome,
    sim::Seed,
};
use serde::Serialize;

/// `value` as indented JSON, with a final newline.
pub(crate) fn to_text(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("results have only string keys") + "\n"
}

/// The fields of a rate, to flatten into an object. All are null for a test that never ran.
#[derive(Serialize)]
pub(crate) struct RateFields {
    rate: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fraction: Option<String>,
}

impl RateFields {
    pub fn new(rate: Option<&Rate>) -> Self {
        Self {
            rate: rate.map(Rate::value),
            low: rate.map(Rate::low),
            high: rate.map(Rate::high),
            fraction: rate.and_then(Rate::fraction).map(ToString::to_string),
        }
    }
}

/// A test or a suite in short, for results that hold many batches.
#[derive(Serialize)]
pub(crate) struct Brief<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(flatten)]
    rate: RateFields,
    first_seed: Option<Seed>,
    mean_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    passed_on_retry: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_run: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rare: Option<Box<Rare>>,
}

impl<'a> Brief<'a> {
    pub fn test(name: &'a str, test: &TestRates) -> Self {
        Self {
            name: Some(name),
            rate: RateFields::new(test.rate().as_ref()),
            first_seed: test.first_seed,
            mean_seconds: test.mean_seconds,
            passed_on_retry: test.rate_of(Outcome::PassedOnRetry).hits(),
            not_run: test.rate_of(Outcome::NotRun).hits(),
            rare: test.rare.clone(),
        }
    }

    pub fn suite(suite: &SuiteRates) -> Self {
        Self {
            name: None,
            rate: RateFields::new(suite.rate.as_ref()),
            first_seed: suite.first_seed,
            mean_seconds: suite.mean_seconds,
            passed_on_retry: suite.retried.as_ref().and_then(Rate::hits),
            not_run: None,
            rare: None,
        }
    }
}

/// Serialises a result as the value that `$fields` makes of it.
macro_rules! serialize_as {
    ($result:ty, $fields:expr) => {
        impl serde::Serialize for $result {
            fn serialize<S: serde::Serializer>(
                &self,
                to: S,
            ) -> std::result::Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&$fields(self), to)
            }
        }
    };
}
pub(crate) use serialize_as;
