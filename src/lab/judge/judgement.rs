//! `check --against`: a review, with the two scenarios as their user named them.

use super::{Judge, Review, Verdict, text};
use crate::{
    estimate::Sampling,
    lab::{Error, Result},
    render::Output,
    scenario::{Document, Input, Loaded},
};

/// The verdict on one fix.
#[derive(Clone, Debug)]
pub struct Judgement {
    /// The verdict, with its grounds.
    pub review: Review,
    /// The fix, as commands name it.
    pub fix: Loaded,
    pub(super) original: String,
}

impl Judgement {
    /// Judges `fix` as a repair of `original`, which must have a flake. Claims are ignored.
    pub fn of(fix: Input, mut original: Document, sampling: Sampling) -> Result<Self> {
        let (name, overrides) = (fix.file.name().to_owned(), fix.overrides.without_flags());
        let mut document = overrides.apply(fix.file)?;
        document.remove_claims();
        original.remove_claims();
        let fix = Loaded { scenario: document.check()?.into(), name, overrides };
        let (judge, original) = (Judge::new(original.check()?.into(), sampling)?, original.name());
        if !judge.has_flake() {
            return Err(Error::Request(format!(
                "{original} passed in every order and at every speed that was tried, so there is no flake to judge a fix against"
            )));
        }
        Ok(Self { review: judge.review(&fix)?, fix, original: original.into() })
    }
}

impl Output for Judgement {
    fn styled(&self) -> String {
        text::judgement(self)
    }

    fn holds(&self) -> bool {
        self.review.verdict == Verdict::Fixes
    }
}
