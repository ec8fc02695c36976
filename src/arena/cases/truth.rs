//! Whether an answer is right.

use super::{Flake, dependents::Dependent, judge::Judge};
use crate::{program::Program, scenario::TestId, sim::RunError};
use rustc_hash::FxHashMap;
use std::sync::{Mutex, PoisonError};

/// What an answer says of some tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Claim {
    MinimalCause,
    AddUp,
    /// No other test matters to the victim. The tests are those that ran before its failure.
    Nobody,
}

/// What is to blame for a victim's failures.
#[derive(Debug)]
pub(super) enum Truth {
    /// A flake with these culprits, whose effects follow from its definition.
    Planted(Flake, Vec<TestId>),
    /// Whatever the simulator shows. The graph only says where to look, and whether there is anything.
    Found {
        dependent: Dependent,
        /// Whether one run tells all about an order.
        deterministic: bool,
        judged: Mutex<FxHashMap<(Claim, Vec<TestId>), bool>>,
    },
}

impl Truth {
    /// Sets of tests that may be minimal causes.
    pub fn leads(&self) -> Vec<Vec<TestId>> {
        match self {
            Self::Planted(flake, culprits) => flake.causes(culprits),
            Self::Found { dependent, .. } => dependent.causes.clone(),
        }
    }

    pub fn accepts(
        &self,
        program: &Program,
        victim: TestId,
        claim: Claim,
        tests: &[TestId],
    ) -> Result<bool, RunError> {
        let (dependent, deterministic, judged) = match self {
            Self::Found { dependent, deterministic, judged } => (dependent, *deterministic, judged),
            Self::Planted(flake, culprits) => {
                let named =
                    tests.iter().filter(|test| culprits.binary_search(test).is_ok()).count();
                return Ok(match claim {
                    Claim::MinimalCause => {
                        named == tests.len() && flake.is_cause(named, culprits.len())
                    }
                    Claim::AddUp => flake.adds_up(named, culprits.len()),
                    Claim::Nobody => culprits.is_empty(),
                });
            }
        };
        if claim == Claim::Nobody && (!dependent.causes.is_empty() || dependent.is_complete) {
            return Ok(dependent.causes.is_empty());
        }
        let (key, judged) =
            ((claim, tests.to_vec()), || judged.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(&verdict) = judged().get(&key) {
            return Ok(verdict);
        }
        let mut judge = Judge::new(program, victim, deterministic);
        let verdict = match claim {
            Claim::MinimalCause => judge.is_minimal_cause(tests)?,
            Claim::AddUp => judge.adds_up(tests)?,
            Claim::Nobody => !judge.has_effect(tests)?,
        };
        judged().insert(key, verdict);
        Ok(verdict)
    }
}
