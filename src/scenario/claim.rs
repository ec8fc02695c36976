//! The rates that a file's author states.

use super::{Span, TestId};
use num_rational::BigRational;
use std::ops::Bound;

/// How an execution of a test ended. Later variants are worse.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum Outcome {
    NotRun,
    Passed,
    PassedOnRetry,
    Failed,
    TimedOut,
    Crashed,
}

impl Outcome {
    /// Whether it counts towards a failure rate.
    pub fn is_failure(self) -> bool {
        self >= Self::Failed
    }
}

/// A stated rate for one test.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The test.
    pub test: TestId,
    /// The outcome whose rate is stated; none for the failure rate.
    pub outcome: Option<Outcome>,
    /// The rates that satisfy the claim: one point for `"1/3"`, 16.5% to 17.5% for `"17%"`.
    pub allowed: (Bound<BigRational>, Bound<BigRational>),
    /// The claim as written.
    pub text: String,
    /// Where it was written.
    pub span: Span,
}
