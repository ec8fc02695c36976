//! What a finder knows when it returns.

use super::Test;

/// A finder's conclusion.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Answer {
    /// Together, and in this order, these tests make the victim fail.
    Polluters(Vec<Test>),
    /// The victim fails unless these tests run before it.
    Setters(Vec<Test>),
    /// Each of many tests makes the victim a little likelier to fail: these together do, and
    /// none of them accounts for half of that.
    AddUp(Vec<Test>),
    /// No other test is to blame.
    Nobody,
    /// It could not tell.
    #[default]
    Undecided,
}

impl Answer {
    /// The tests named: none for [`Nobody`](Self::Nobody), and `None` if undecided.
    pub fn culprits(&self) -> Option<&[Test]> {
        match self {
            Self::Polluters(tests) | Self::Setters(tests) | Self::AddUp(tests) => Some(tests),
            Self::Nobody => Some(&[]),
            Self::Undecided => None,
        }
    }
}

/// An answer, with whatever the finder can add to it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    /// The conclusion.
    pub answer: Answer,
    /// The probability of the answer under the finder's own model, if it has one.
    pub confidence: Option<f64>,
    /// If undecided: the tests still under suspicion, the likeliest first where it can rank them.
    pub suspects: Vec<Suspect>,
    /// If nobody is to blame: how large an effect the probes ruled out.
    pub ruled_out: Option<Effect>,
}

impl From<Answer> for Finding {
    fn from(answer: Answer) -> Self {
        Self { answer, ..Self::default() }
    }
}

/// Other minimal sets of tests that have the same kind of effect as one that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Alternatives {
    /// Each was confirmed as an answer is. A set that cleaners hid may be missing.
    pub sets: Vec<Vec<Test>>,
    /// Whether the search ended while the remaining tests still seemed to have the effect.
    pub more: bool,
}

/// A test that has not been cleared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Suspect {
    /// The test.
    pub test: Test,
    /// The probability that it is a culprit, if the finder has a model.
    pub blame: Option<f64>,
}

/// The bound that goes with "no test is to blame".
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Effect {
    /// The share of probes in which the victim failed.
    pub failure_rate: f64,
    /// At 95%, no one test moves the victim's failure rate by this much or more.
    pub at_most: f64,
    /// The same for a test whose effect no other test undoes, which is far easier to see.
    pub at_most_lasting: f64,
}
