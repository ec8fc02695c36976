//! Algorithms that find order dependencies, and the [`Oracle`] through which they run tests.
//!
//! This module imports nothing from the rest of the crate, so no algorithm can see the truth.

mod detectors;
mod finders;
mod finding;
mod known;
mod oracle;
mod rng;

pub(crate) use detectors::Workload;
pub use detectors::{DetectorKind, Scouted, scout};
pub use finders::{FinderKind, NamedFinder, UnknownAlgorithm};
pub use finding::{Alternatives, Answer, Effect, Finding, Suspect};
pub use known::{Known, Remembering};
pub use oracle::{Budgeted, Oracle, Outcome, Stop, Verdict};
pub(crate) use rng::Rng;

/// A test, as an index into a list that only the oracle's owner holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Test(pub u32);

impl Test {
    /// All tests of a list of `count`.
    pub(crate) fn all(count: usize) -> impl Iterator<Item = Self> {
        (0..count as u32).map(Self)
    }

    /// The test as an index.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A run in which a test failed, for a [`Finder`] to explain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FindTask {
    /// The tests that started before the victim, in order.
    pub order: Vec<Test>,
    /// The test that failed.
    pub victim: Test,
    /// The other tests, in order.
    pub after: Vec<Test>,
    /// How many probes the oracle will answer.
    pub budget: u64,
}

impl FindTask {
    /// Every test but the victim, in the order of the failing run.
    pub fn others(&self) -> Vec<Test> {
        [&self.order[..], &self.after].concat()
    }
}

/// An algorithm that looks for the tests that are to blame for a failure.
pub trait Finder {
    /// Probes until it has an answer or the oracle stops it, and returns what it knows then.
    fn find(&mut self, task: &FindTask, oracle: &mut dyn Oracle) -> Finding;

    /// Looks for other tests that would do as well as those of `answer`; none if it cannot.
    fn alternatives(
        &mut self,
        _: &FindTask,
        _answer: &Answer,
        _: &mut dyn Oracle,
    ) -> Option<Alternatives> {
        None
    }

    /// What results call it.
    fn name(&self) -> String {
        short_type_name::<Self>()
    }
}

/// A suite for a [`Detector`] to search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DetectTask {
    /// Every test, in file order.
    pub order: Vec<Test>,
    /// The tests of each class in file order; the classes are in byte order of their names.
    pub classes: Vec<Vec<Test>>,
    /// How many orders of the whole suite the oracle is sure to run.
    pub budget: u64,
    /// For the detector's own random choices.
    pub seed: u64,
}

/// An algorithm that looks for the tests whose result depends on the order.
pub trait Detector {
    /// Runs orders until it is done or the oracle stops it, and returns the tests that it found.
    fn detect(&mut self, task: &DetectTask, oracle: &mut dyn Oracle) -> Vec<Test>;

    /// What results call it.
    fn name(&self) -> String {
        short_type_name::<Self>()
    }
}

fn short_type_name<T: ?Sized>() -> String {
    let path = std::any::type_name::<T>().split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or_default().into()
}
