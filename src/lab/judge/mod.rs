//! Whether a changed scenario really fixes the original's flake, test by test.
//!
//! A fix must hold at any speed, in any order and with the overlap that the original had
//! (`workarounds.rs`, `conditions/`). It must also still do the original's work (`work.rs`,
//! `overlap.rs`), and catch the faults that the original caught (`faults.rs`, `coverage.rs`,
//! `copies.rs`), and leave the code under test alone unless that is at fault (`code.rs`).

mod code;
mod conditions;
mod conduct;
mod copies;
mod coverage;
mod faults;
mod healthy;
mod hearing;
mod json;
mod judgement;
mod new_steps;
mod overlap;
mod review;
mod tasks;
pub(super) mod text;
mod trial;
mod versions;
mod work;
mod workarounds;

pub use conditions::Condition;
pub use faults::Bug;
pub use judgement::Judgement;
pub use review::{Evidence, Note, Objection, Reason, Review, Verdict};
pub use work::Lapse;
pub use workarounds::Workaround;

use crate::{
    estimate::{Rates, Sampling},
    experiment::Setup,
    scenario::{Error, Scenario, TestId, edit::Edit},
};
use hearing::Hearing;
use std::{collections::BTreeSet, sync::Arc};
use trial::{Failures, Subject, Trials};

/// A flake that shows less often than this is sampled again, with more runs.
const ENOUGH_FAILURES: u64 = 10;
const MORE_RUNS: u64 = 20;

/// Knows a scenario's flakes, and reviews any number of fixes for them.
///
/// ```
/// use flakesim::{estimate::Sampling, lab::judge::{Judge, Verdict}, scenario::Lesson};
///
/// let mut lesson = Lesson::find("shared-registry").unwrap().document()?;
/// let judge = Judge::new(lesson.check()?.into(), Sampling::default())?;
///
/// lesson.set("resources.registry.scope=test")?;
/// assert_eq!(judge.review(&lesson.check()?)?.verdict, Verdict::Fixes);
/// # Ok::<(), flakesim::scenario::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Judge {
    original: Arc<Scenario>,
    sampling: Sampling,
    /// What fails in the original, without retries.
    failures: Failures,
    /// Those or, if there are none, what fails in another order or at another speed.
    flaky: BTreeSet<Subject>,
    /// Those that fail only by running into a time limit.
    too_slow: BTreeSet<Subject>,
}

impl Judge {
    /// Finds the flakes of `original`.
    pub fn new(original: Arc<Scenario>, sampling: Sampling) -> Result<Self, Error> {
        Self::given(original, sampling, None)
    }

    /// The same, given the `rates` of this batch if they are known already.
    pub(super) fn given(
        original: Arc<Scenario>,
        sampling: Sampling,
        rates: Option<&Rates>,
    ) -> Result<Self, Error> {
        let (mut trials, setup) = (Trials::new(&original, sampling), Setup::of(&original.runner));
        let mut failures = match rates.filter(|_| *setup.runner == original.runner) {
            Some(rates) => trial::failures(rates),
            None => trials.full(&setup)?,
        };
        let is_rare = |it: &trial::Failure| it.rate.hits() < Some(ENOUGH_FAILURES);
        if trials.is_small() && (failures.is_empty() || failures.values().any(is_rare)) {
            trials.sampling.runs =
                sampling.runs.saturating_mul(MORE_RUNS).min(sampling.runs.max(200_000));
            failures = trials.full(&setup)?;
        }
        let flaky: BTreeSet<_> = failures.keys().copied().collect();
        let mut too_slow = BTreeSet::new();
        if !flaky.is_empty()
            && let Ok(left) = trials.long(&setup.with(Edit::NoLimits))
        {
            too_slow.extend(flaky.iter().filter(|subject| !left.contains_key(subject)));
        }
        let sampling = if flaky.is_empty() { sampling } else { trials.sampling };
        let mut judge = Self { original: original.clone(), sampling, failures, flaky, too_slow };
        if judge.flaky.is_empty() {
            judge.flaky = Hearing::new(&judge, &original).weak_spots();
        }
        Ok(judge)
    }

    /// Whether there is anything to fix.
    pub fn has_flake(&self) -> bool {
        !self.flaky.is_empty()
    }

    /// The original's flaky tests.
    pub fn flaky(&self) -> impl Iterator<Item = TestId> {
        self.flaky.iter().flatten().copied()
    }

    /// Judges `fix` as a repair of the original. The claims of both are ignored.
    pub fn review(&self, fix: &Scenario) -> Result<Review, Error> {
        self.review_given(fix, None)
    }

    /// The same, given some `rates` of `fix` as it is written.
    pub(super) fn review_given(
        &self,
        fix: &Scenario,
        rates: Option<&Rates>,
    ) -> Result<Review, Error> {
        let mut hearing = Hearing::new(self, fix);
        hearing.check_presence();
        let mends_code = hearing.check_code();
        hearing.run_as_written(rates)?;
        hearing.take_back_workarounds()?;
        hearing.vary_conditions();
        if !mends_code {
            hearing.blame_code();
        }
        hearing.check_coverage();
        hearing.search_for_rare_failures();
        hearing.try_more_overlap();
        Ok(hearing.close())
    }
}
