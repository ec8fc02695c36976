//! The kinds of flake that can be planted, and the steps that plant them.

use super::{Error, judge::is_marked};
use crate::render::format::percent;

/// How long every generated test takes, whatever its part.
pub(crate) const WORK: &str = "work lognormal(20ms, 0.5)";
/// How long the slow tests of a [`Condition::Uneven`] flake take.
const SLOW_WORK: &str = "work lognormal(20s, 0.5)";
/// The threads on which a [`Condition::Parallel`] flake runs.
pub(crate) const THREADS: u32 = 4;

/// A kind of flake.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Serialize,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Condition {
    /// One polluter.
    Single,
    /// Polluters that are needed together.
    Joint,
    /// One polluter, whose pollution does not always take.
    Intermittent,
    /// One polluter, and background failures.
    Noisy,
    /// No culprit: the victim fails at random.
    Innocent,
    /// The victim needs a setter.
    Brittle,
    /// Three polluters, and many cleaners.
    Cleaners,
    /// The victim fails when it overlaps one other test.
    Parallel,
    /// The victim needs a setter, which half of the tests undo.
    Undone,
    /// Several polluters, each of which seldom takes.
    Weak,
    /// A fifth of the tests leak, and the victim fails after any so many of them.
    Leaks,
    /// One polluter that does not always take, many cleaners, and background failures.
    NoisyCleaners,
    /// The victim's failure rate grows with each test before it.
    Length,
    /// One polluter, and a few bystanders that are a thousand times slower than the rest.
    Uneven,
}

/// A kind of flake with its noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flake {
    /// Its kind.
    pub condition: Condition,
    /// The chance that the victim fails when its cause is there: one polluter under
    /// [`Weak`](Condition::Weak), and all tests under [`Length`](Condition::Length).
    pub takes: f64,
    /// The chance that it fails for no reason.
    pub background: f64,
    /// How many tests are polluters, setters or racers, or how many leaks it takes.
    pub culprits: usize,
}

/// The tests that make up a flake, around one integer resource that starts at 0: how many there are
/// of each kind, and their steps.
pub(crate) struct Parts {
    pub victim: String,
    pub culprits: (usize, String),
    pub cleaners: (usize, String),
    pub slow: (usize, String),
}

impl Parts {
    /// How many tests they are.
    pub fn count(&self) -> usize {
        1 + self.culprits.0 + self.cleaners.0 + self.slow.0
    }
}

impl Flake {
    /// The flake with its condition's usual noise.
    pub fn new(condition: Condition) -> Self {
        let plain = Self { condition, takes: 1.0, background: 0.0, culprits: 1 };
        match condition {
            Condition::Single | Condition::Brittle | Condition::Parallel => plain,
            Condition::Undone | Condition::Uneven => plain,
            Condition::Joint => Self { culprits: 2, ..plain },
            Condition::Intermittent => Self { takes: 0.5, ..plain },
            Condition::Noisy => Self { background: 0.05, ..plain },
            Condition::Innocent => Self { background: 0.2, culprits: 0, ..plain },
            Condition::Cleaners => Self { culprits: 3, ..plain },
            Condition::Weak => Self { culprits: 5, takes: 0.15, ..plain },
            Condition::Leaks => Self { culprits: 6, ..plain },
            Condition::NoisyCleaners => Self { takes: 0.5, background: 0.05, ..plain },
            Condition::Length => Self { takes: 0.35, background: 0.02, ..plain },
        }
    }

    /// The flake as a phrase.
    pub(crate) fn describe(self) -> String {
        let Self { condition, takes, background, culprits } = self;
        let cause = match condition {
            Condition::Single | Condition::Intermittent | Condition::Noisy => "one polluter".into(),
            Condition::Joint => format!("{culprits} polluters that are needed together"),
            Condition::Innocent => "no culprit".into(),
            Condition::Brittle => "the victim needs a setter".into(),
            Condition::Cleaners => format!("{culprits} polluters among cleaners"),
            Condition::Parallel => "the victim fails when it overlaps one other test".into(),
            Condition::Undone => "the victim needs a setter, which half of the tests undo".into(),
            Condition::Weak => format!("{culprits} polluters, of which each will do"),
            Condition::Leaks => format!("any {culprits} of the tests that leak"),
            Condition::NoisyCleaners => "one polluter among cleaners".into(),
            Condition::Length => "the length of the run".into(),
            Condition::Uneven => "one polluter, and a few very slow tests".into(),
        };
        let takes = (takes < 1.0).then(|| format!("; it takes {} of the time", percent(takes)));
        let background =
            (background > 0.0).then(|| format!("; {} background failures", percent(background)));
        [Some(cause), takes, background]
            .into_iter()
            .flatten()
            .collect::<String>()
            .replace(".0%", "%")
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let fault = if !(self.takes > 0.0 && self.takes <= 1.0) {
            "a cause must take more than 0% of the time, and at most 100%"
        } else if !(0.0..1.0).contains(&self.background) {
            "background failures must be from 0% to less than 100%"
        } else if self.culprits == 0 && self.background == 0.0 {
            "without a culprit or background failures, the victim would never fail"
        } else if (self.culprits == 0) != (self.condition == Condition::Innocent) {
            "only an innocent victim has no culprits"
        } else {
            return Ok(());
        };
        Err(Error::Request(fault.into()))
    }

    /// How many of its culprits make up a minimal cause.
    fn needed(&self) -> usize {
        if matches!(self.condition, Condition::Joint | Condition::Leaks) {
            self.culprits
        } else {
            1
        }
    }

    /// How far `count` of `all` its culprits move the victim's failure rate.
    fn change(&self, count: usize, all: usize) -> f64 {
        let takes = match self.condition {
            Condition::Weak => 1.0 - libm::pow(1.0 - self.takes, count as f64),
            Condition::Length => self.takes * count as f64 / all as f64,
            _ if count >= self.needed() => self.takes,
            _ => 0.0,
        };
        (1.0 - self.background) * takes
    }

    /// Whether `count` of `all` its culprits are a minimal cause.
    pub(super) fn is_cause(&self, count: usize, all: usize) -> bool {
        let is_setter = matches!(self.condition, Condition::Brittle | Condition::Undone);
        let alone = self.background + if is_setter { self.change(1, 1) } else { 0.0 };
        count == self.needed() && is_marked(self.change(count, all), alone)
    }

    /// Whether they add up. The first step that they make is the largest.
    pub(super) fn adds_up(&self, count: usize, all: usize) -> bool {
        let rise = self.change(count, all);
        is_marked(rise, self.background) && self.change(self.needed(), all) < rise / 2.0
    }

    /// Minimal sets of `culprits` that change the victim's fate: all, or of leaks some.
    pub(crate) fn causes<T: Clone>(&self, culprits: &[T]) -> Vec<Vec<T>> {
        let sets = culprits.chunks_exact(self.needed());
        sets.filter(|set| self.is_cause(set.len(), culprits.len())).map(<[T]>::to_vec).collect()
    }

    /// Its parts among `tests` tests, the victim included.
    pub(crate) fn parts(&self, resource: &str, tests: usize) -> Parts {
        use Condition::*;
        let (culprits, cleaners, slow) = match self.condition {
            Single | Joint | Intermittent | Noisy | Innocent | Brittle | Parallel | Weak => {
                (self.culprits, 0, 0)
            }
            Cleaners => (self.culprits, (tests / 10).max(1), 0),
            Undone => (self.culprits, (tests / 2).max(1), 0),
            NoisyCleaners => (self.culprits, (tests / 3).max(1), 0),
            Leaks => ((tests / 5).max(self.culprits + 1), 0, 0),
            Length => (tests.max(8) - 1, 0, 0),
            Uneven => (self.culprits, 0, (tests / 20).max(1)),
        };
        let (set, add) = (format!("write {resource} = 1"), format!("write {resource} += 1"));
        let (holds, culprit) = match self.condition {
            Joint | Leaks => (format!("seen < {}", self.culprits), format!("{add}; {WORK}")),
            Brittle | Undone => ("seen == 1".into(), format!("{set}; {WORK}")),
            // The count is odd while the culprit runs, and has moved if it started meanwhile.
            Parallel => {
                (format!("seen % 2 == 0 and {resource} == seen"), format!("{add}; {WORK}; {add}"))
            }
            Weak => ("seen == 0".into(), format!("if chance({}) {{ {set} }}; {WORK}", self.takes)),
            Length => (
                format!("not chance(seen * {} / {culprits}.0)", self.takes),
                format!("{add}; {WORK}"),
            ),
            Single | Intermittent | Noisy | Innocent | Cleaners | NoisyCleaners | Uneven => {
                ("seen == 0".into(), format!("{set}; {WORK}"))
            }
        };
        let mut victim = if self.condition == Innocent {
            WORK.into()
        } else if self.takes == 1.0 || matches!(self.condition, Weak | Length) {
            format!("read seen = {resource}; {WORK}; expect {holds}")
        } else {
            let takes = self.takes;
            format!("read seen = {resource}; {WORK}; if chance({takes}) {{ expect {holds} }}")
        };
        if self.background > 0.0 {
            victim += &format!("; expect not chance({})", self.background);
        }
        Parts {
            victim,
            culprits: (culprits, culprit),
            cleaners: (cleaners, format!("reset {resource}; {WORK}")),
            slow: (slow, SLOW_WORK.into()),
        }
    }
}

/// Changes to the usual flakes. Each changes its own condition or, if that is not among those
/// chosen, all that it can.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Noise {
    /// How often the pollution takes, in `intermittent`.
    pub takes: Option<f64>,
    /// How often the victim fails for no reason, in `noisy`.
    pub background: Option<f64>,
    /// How many polluters are needed together, in `joint`.
    pub together: Option<u8>,
}

impl Noise {
    /// A flake for each of the `chosen` conditions.
    pub fn flakes(&self, chosen: &[Condition]) -> Result<Vec<Flake>, Error> {
        if self.together.is_some()
            && !chosen.contains(&Condition::Joint)
            && !chosen.contains(&Condition::Leaks)
        {
            return Err(Error::Request(
                "--together changes only the conditions `joint` and `leaks`".into(),
            ));
        }
        let flake = |&condition: &Condition| {
            let (usual, reaches) =
                (Flake::new(condition), |own| condition == own || !chosen.contains(&own));
            Flake {
                condition,
                takes: self
                    .takes
                    .filter(|_| usual.culprits > 0 && reaches(Condition::Intermittent))
                    .unwrap_or(usual.takes),
                background: self
                    .background
                    .filter(|_| reaches(Condition::Noisy))
                    .unwrap_or(usual.background),
                culprits: self
                    .together
                    .filter(|_| matches!(condition, Condition::Joint | Condition::Leaks))
                    .filter(|_| reaches(Condition::Joint))
                    .map_or(usual.culprits, usize::from),
            }
        };
        Ok(chosen.iter().map(flake).collect())
    }
}
