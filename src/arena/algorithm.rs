//! A finder or a detector to score.

use super::Error;
use crate::detect::{Detector, DetectorKind, Finder, NamedFinder};

/// An algorithm, by where its code is. `B` names the built-in ones, and `T` is their trait.
pub enum Algorithm<B, T: ?Sized> {
    /// One of flakesim's. Copies of it run in parallel.
    BuiltIn(B),
    /// One of the library user's.
    Own(Box<T>),
    /// Another program.
    #[cfg(feature = "real")]
    External(super::External),
}

impl<B, T: ?Sized> Algorithm<B, T> {
    /// Reports what an external program has done wrong.
    pub(super) fn check(&self) -> Result<(), Error> {
        match self {
            Self::BuiltIn(_) | Self::Own(_) => Ok(()),
            #[cfg(feature = "real")]
            Self::External(program) => program.check(),
        }
    }
}

impl Algorithm<NamedFinder, dyn Finder> {
    pub(super) fn finder(&mut self) -> &mut dyn Finder {
        match self {
            Self::BuiltIn(finder) => finder,
            Self::Own(finder) => &mut **finder,
            #[cfg(feature = "real")]
            Self::External(program) => program,
        }
    }
}

impl Algorithm<DetectorKind, dyn Detector> {
    pub(super) fn detector(&mut self) -> &mut dyn Detector {
        match self {
            Self::BuiltIn(detector) => detector,
            Self::Own(detector) => &mut **detector,
            #[cfg(feature = "real")]
            Self::External(program) => program,
        }
    }
}
