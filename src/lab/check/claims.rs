//! Tests the rates that a file's author states.

use crate::{
    estimate::{self, Rare, Rate, Rates, Sampling},
    lab::rare,
    program::Program,
    scenario::{Claim, Loaded},
    sim::{RunError, Seed},
};
use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};
use std::ops::{Bound, RangeBounds};

/// A true claim is rejected at most this often.
const FALSE_ALARM: f64 = 1e-6;
/// Enough to reject a claim that is off by one percentage point: at a rate of a half, where that is
/// hardest, the error is 10 standard deviations and the threshold 5.4.
const RUNS: u64 = 250_000;
/// With nothing to sample for, a few runs still find most faults that only show at run time.
const TRIAL_RUNS: u64 = 200;

/// The effort that each exact method gets for each step of a run: a twentieth or so of what the
/// sampling would cost. A run costs about as much as 16 steps before it takes any.
const EFFORT_PER_STEP: u64 = RUNS / 40;
const STEPS_OF_A_RUN: u64 = 16;

/// Whether a claim holds.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The claim.
    pub claim: Claim,
    /// The rate found.
    pub rate: Rate,
    /// Whether the two agree.
    pub holds: bool,
    /// A run in which the test failed, if one was seen.
    pub first_seed: Option<Seed>,
    /// A failure that refutes a claim of 0, though it is too rare for the runs to show.
    pub rare: Option<Box<Rare>>,
}

/// Judges each claim of the program's scenario: exactly where that is cheap and idealises nothing,
/// and otherwise on runs drawn from `seed`. A claim of 0 must then also survive a search for
/// [rare failures](rare).
pub fn check_claims(program: &Program, seed: Seed) -> Result<Vec<Verdict>, RunError> {
    let claims = &program.scenario.claims;
    let effort = EFFORT_PER_STEP * (program.base_steps + STEPS_OF_A_RUN);
    let applies = !claims.is_empty() && !program.scenario.runner.uses_own_shuffle();
    let exact = applies.then(|| Rates::exact_within(program, effort)).flatten();
    let runs = if claims.is_empty() || exact.is_some() { TRIAL_RUNS } else { RUNS };
    let mut estimate = Sampling { runs, seed }.estimate(program)?;
    let passes = |claim: &&Claim| is_never(claim) && !estimate.tests[claim.test.index()].fails();
    let unrefuted: Vec<_> = claims.iter().filter(passes).map(|claim| claim.test).collect();
    if exact.is_none() && !unrefuted.is_empty() {
        let (input, search) =
            (Loaded::from(program.scenario.clone()), Sampling { seed, ..Sampling::default() });
        rare::measure(&input, &[], &mut estimate, &unrefuted, &search.into());
    }
    let verdicts = claims.iter().map(|claim| {
        let sampled = &estimate.tests[claim.test.index()];
        let test = &exact.as_ref().unwrap_or(&estimate).tests[claim.test.index()];
        let rate = claim.outcome.map_or_else(|| test.failures(), |outcome| test.rate_of(outcome));
        let rare = sampled.rare.clone().filter(|rare| is_never(claim) && rare.when.is_some());
        Verdict {
            claim: claim.clone(),
            holds: agrees(claim, &rate) && rare.is_none(),
            rate,
            first_seed: sampled.first_seed,
            rare,
        }
    });
    Ok(verdicts.collect())
}

/// Whether it says that its test never fails.
fn is_never(claim: &Claim) -> bool {
    claim.outcome.is_none() && matches!(&claim.allowed.1, Bound::Included(end) if end.is_zero())
}

/// Whether `rate` gives no reason to reject `claim`.
pub(crate) fn agrees(claim: &Claim, rate: &Rate) -> bool {
    if let Some(fraction) = rate.fraction() {
        return claim.allowed.contains(fraction);
    }
    let end = |bound: &Bound<BigRational>, unbounded| match bound {
        Bound::Included(end) | Bound::Excluded(end) => end.to_f64().unwrap_or(unbounded),
        Bound::Unbounded => unbounded,
    };
    let seen = rate.value();
    let nearest =
        seen.max(end(&claim.allowed.0, 0.0)).min(end(&claim.allowed.1, 1.0)).clamp(0.0, 1.0);
    estimate::is_consistent(rate, nearest, FALSE_ALARM)
}
