//! What the judge finds.

use super::{Bug, Condition, Lapse, Workaround};
use crate::{estimate::Rate, experiment::Setup, lab::rare::RareFailure, sim::Seed};

/// The verdict on a fix, with its grounds.
#[derive(Clone, Debug)]
pub struct Review {
    /// On the fix as a whole.
    pub verdict: Verdict,
    /// On each test that was flaky, or that there is an objection about.
    pub tests: Vec<(String, Verdict)>,
    /// Why it is no fix, the gravest first; empty if it is one.
    pub objections: Vec<Objection>,
    /// What else was seen. It has no part in the verdict.
    pub notes: Vec<Note>,
    /// The runs of the fix as it is written.
    pub runs: u64,
}

/// What a change does for a test, or for a suite. The gravest come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Verdict {
    /// It changes the code under test, which it may not.
    #[strum(to_string = "changes the code")]
    ChangesCode,
    /// A test is gone, does less, or misses a fault that it caught.
    #[strum(to_string = "checks less")]
    ChecksLess,
    /// A test fails that did not.
    #[strum(to_string = "breaks another")]
    Breaks,
    /// Some flaky tests are fixed and others are not. Only a suite gets this.
    #[strum(to_string = "fixes some")]
    FixesSome,
    /// It fails as it is written.
    #[strum(to_string = "still fails")]
    StillFails,
    /// It passes, but fails in another order, at another speed or without a workaround.
    #[strum(to_string = "only hides it")]
    Hides,
    /// The flake is too rare for these runs to tell, or a trial could not be finished.
    #[strum(to_string = "unknown")]
    Unknown,
    /// There is no objection.
    #[strum(to_string = "fixes it")]
    Fixes,
}

/// A reason to refuse a fix.
#[derive(Clone, Debug)]
pub struct Objection {
    /// The test; none if it is about the code, or about a run that fails outside any test.
    pub test: Option<String>,
    /// What is wrong.
    pub reason: Reason,
    /// The run of the fix that shows it; none if only the file can.
    pub evidence: Option<Evidence>,
}

/// What is wrong with a fix.
#[derive(Clone, Debug)]
pub enum Reason {
    /// It changes an entry of `[code]` or `[background]` that the original does not blame.
    ChangedCode {
        /// The entry's key in the file.
        key: String,
        /// Whether the original has an `[exercise]`, which is where code is blamed.
        has_exercise: bool,
    },
    /// It has no test of this name.
    Removed,
    /// The test is skipped, or the runner leaves it out.
    Skipped,
    /// The test no longer does what it did.
    Idle(Lapse),
    /// The test passes with this bug, which it caught in the original.
    Misses {
        /// The bug.
        bug: Bug,
        /// Whether it catches any other.
        catches_others: bool,
    },
    /// The test has no step left for this bug, which it caught, and catches none in those that it has.
    CannotFail(Bug),
    /// The test was healthy, and now fails: as written, or under this condition.
    Broken(Option<Condition>),
    /// The test fails as the fix is written.
    StillFails,
    /// The test fails once these changes are taken back.
    Hidden(Vec<Workaround>),
    /// The test fails under this condition.
    Fragile(Condition),
    /// The test fails too rarely for plain runs to show.
    Rarer {
        /// How it fails.
        failure: RareFailure,
        /// False if that was measured without the fix's workarounds, or without its time limits.
        is_as_written: bool,
    },
    /// The exercise blames these entries of `[code]`, and the fix changes none of them.
    CodeAtFault(Vec<String>),
    /// The test passes, but the original failed only this often.
    TooRare(Rate),
    /// The runs under this condition stopped with this error, as those of an endless loop do.
    Untried(Condition, String),
}

/// A run of the fix.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// How it was changed.
    pub setup: Setup,
    /// The seed.
    pub seed: Seed,
    /// How often the test fails in such runs, if that is the point.
    pub rate: Option<Rate>,
}

/// Something to know about a fix, which does not count against it.
#[derive(Clone, Debug)]
pub enum Note {
    /// A test has a weakness that is not the flake.
    Weakness {
        /// The test; none for a run that fails outside any test.
        test: Option<String>,
        /// When it fails.
        condition: Condition,
        /// A run in which it does.
        evidence: Evidence,
    },
    /// A test has a rare failure, in which it only exceeds a generous time limit.
    GenerousLimit {
        /// The test's name.
        test: String,
        /// How it fails.
        failure: RareFailure,
        /// A run in which it does.
        evidence: Option<Evidence>,
    },
    /// The runs under this condition stopped with this error.
    Untried(Condition, String),
    /// This many changed tests had no faults planted in them.
    Unexamined(usize),
    /// A bug that was caught now goes unnoticed, since the fix has copied its step.
    HiddenByCopy {
        /// The test that passes with it.
        test: String,
        /// The bug.
        bug: Bug,
        /// The test or hook that has the step.
        owner: String,
        /// The one that has the copy.
        copy: String,
        /// A run with the bug.
        evidence: Evidence,
    },
    /// Two tasks of a test used to meet over a resource, and now take turns.
    KeptApart {
        /// The test's name.
        test: String,
        /// The resource's name.
        resource: String,
        /// A run in which they take turns.
        evidence: Evidence,
    },
}

impl Reason {
    /// What follows from it.
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::ChangedCode { .. } => Verdict::ChangesCode,
            Self::Removed
            | Self::Skipped
            | Self::Idle(_)
            | Self::Misses { .. }
            | Self::CannotFail(_) => Verdict::ChecksLess,
            Self::Broken(_) => Verdict::Breaks,
            Self::StillFails => Verdict::StillFails,
            Self::Hidden(_) | Self::Fragile(_) | Self::Rarer { .. } | Self::CodeAtFault(_) => {
                Verdict::Hides
            }
            Self::TooRare(_) | Self::Untried(..) => Verdict::Unknown,
        }
    }
}

impl Review {
    /// The verdict on the test with this name; none if it is healthy and was so before.
    pub fn verdict_of(&self, test: &str) -> Option<Verdict> {
        self.tests.iter().find(|(name, _)| name == test).map(|&(_, verdict)| verdict)
    }

    /// Whether this test is fixed, at no cost to any other.
    pub fn cures(&self, test: &str) -> bool {
        self.verdict > Verdict::Breaks && self.verdict_of(test) == Some(Verdict::Fixes)
    }
}
