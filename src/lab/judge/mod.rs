//! Whether a changed scenario really fixes the original's flake.
//!
//! A fix must keep what the tests check, and pass without the help of the runner or of a sleep.

mod assertion;
mod coverage;
mod edit;
mod formula;
mod json;
#[cfg(test)]
mod tests;
pub(super) mod text;
mod trial;

pub use coverage::Loss;
pub use trial::{Failure, Stress, Workaround};

use crate::{
    estimate::Sampling,
    render::{Output, format},
    scenario::{Document, Error, Input, Scenario},
};

use trial::Trials;

/// `check --against`: a review, with the two scenarios as their user named them.
#[derive(Clone, Debug)]
pub struct Judgement {
    /// The verdict.
    pub review: Review,
    /// The arguments that name the fix in a command.
    fix: Vec<String>,
    original: String,
}

impl Judgement {
    /// Judges `fix` as a repair of `original`, which must have a flake.
    pub fn of(fix: Input, original: Document, sampling: Sampling) -> super::Result<Self> {
        let (overrides, name) = (fix.overrides.without_flags(), original.name().to_owned());
        let words = [vec![fix.file.name().to_owned()], overrides.words()].concat();
        let scenario = original.check()?;
        let verdict = review(overrides.apply(fix.file)?, &scenario, sampling)?;
        if verdict.objections.is_empty()
            && review(original, &scenario, sampling).is_ok_and(|own| own.objections.is_empty())
        {
            let runs = format::plural(sampling.runs, "run");
            return Err(super::Error::Request(format!(
                "{name} passes every trial as it is, in {runs} of each, so there is no flake to judge a fix against"
            )));
        }
        Ok(Self { review: verdict, fix: words, original: name })
    }
}

impl Output for Judgement {
    fn styled(&self) -> String {
        text::verdict(&self.review, &self.fix, &self.original)
    }

    fn holds(&self) -> bool {
        self.review.objections.is_empty()
    }
}

/// The verdict on a fix.
#[derive(Clone, Debug)]
pub struct Review {
    /// Why it is no fix; empty if it is one.
    pub objections: Vec<Objection>,
    /// The runs of each trial.
    pub runs: u64,
}

/// A reason to reject a fix.
#[derive(Clone, Debug)]
pub enum Objection {
    /// A test checks less than it did.
    Lost {
        /// The test's name in the original.
        test: String,
        /// What it lost.
        loss: Loss,
    },
    /// The suite fails as it is written.
    StillFails(Failure),
    /// The suite passes, but fails once these changes are taken back.
    Hidden(Vec<Workaround>, Failure),
    /// The suite passes, but fails under harder conditions.
    Fragile(Stress, Failure),
}

impl Objection {
    /// The failure behind it, if it was found by running the fix.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Lost { .. } => None,
            Self::StillFails(failure) | Self::Hidden(_, failure) | Self::Fragile(_, failure) => {
                Some(failure)
            }
        }
    }
}

/// Judges `fix` as a repair of `original`. The claims of both are ignored.
///
/// ```
/// use flakesim::{estimate::Sampling, lab::judge::review, scenario::Lesson};
///
/// let original = Lesson::find("shared-registry").unwrap().document()?;
/// let mut fix = original.clone();
/// fix.set("resources.registry.scope=test")?;
///
/// let verdict = review(fix, &original.check()?, Sampling::default())?;
/// assert!(verdict.objections.is_empty());
/// # Ok::<(), flakesim::scenario::Error>(())
/// ```
pub fn review(mut fix: Document, original: &Scenario, sampling: Sampling) -> Result<Review, Error> {
    fix.remove_claims();
    let checked = fix.check()?;
    let mut objections = coverage::losses(&checked, original, sampling.seed);
    let trials = Trials { fix: &checked, original, sampling };
    objections.extend(failures(&trials)?);
    Ok(Review { objections, runs: sampling.runs })
}

/// Goes from the mildest conditions to the hardest and stops at the first that fail, since those
/// name the cause best.
fn failures(trials: &Trials) -> Result<Vec<Objection>, Error> {
    if let Some(failure) = trials.run(&trials.without(&[]))? {
        return Ok(vec![Objection::StillFails(failure)]);
    }
    let workarounds = trials.workarounds();
    let hidden = hiding(trials, &workarounds)?;
    if !hidden.is_empty() {
        return Ok(hidden);
    }
    for stress in Stress::ALL.into_iter().filter(|it| it.is_possible(&trials.original.runner)) {
        let setup = stress.on(trials.without(&workarounds), &trials.original.runner);
        if let Some(failure) = trials.run(&setup)? {
            return Ok(vec![Objection::Fragile(stress, failure)]);
        }
    }
    Ok(Vec::new())
}

/// Which of `workarounds` hide a flake.
fn hiding(trials: &Trials, workarounds: &[Workaround]) -> Result<Vec<Objection>, Error> {
    let mut needed = Vec::new();
    for workaround in workarounds.chunks(1) {
        let failure = trials.run(&trials.without(workaround))?;
        if let Some(failure) = failure {
            needed.push(Objection::Hidden(workaround.to_vec(), failure));
        }
    }
    if !needed.is_empty() || workarounds.len() < 2 {
        return Ok(needed);
    }
    let Some(failure) = trials.run(&trials.without(workarounds))? else {
        return Ok(Vec::new());
    };
    // No single one is needed, so several each do the job. Name those, and not the harmless rest.
    let mut enough = Vec::new();
    for (index, workaround) in workarounds.iter().enumerate() {
        let others = [&workarounds[..index], &workarounds[index + 1..]].concat();
        if trials.run(&trials.without(&others))?.is_none() {
            enough.push(workaround.clone());
        }
    }
    let blamed = if enough.is_empty() { workarounds.to_vec() } else { enough };
    Ok(vec![Objection::Hidden(blamed, failure)])
}
