//! The kinds of flake that can be planted, and the steps that plant them.

use super::Error;
use crate::render::format::percent;

/// How long every generated test takes, whatever its part.
pub(crate) const WORK: &str = "work lognormal(20ms, 0.5)";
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
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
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
}

/// A kind of flake with its noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flake {
    /// Its kind.
    pub condition: Condition,
    /// The chance that the victim fails when its cause is there.
    pub takes: f64,
    /// The chance that it fails for no reason.
    pub background: f64,
    /// How many tests are polluters, setters or racers.
    pub culprits: usize,
}

/// The steps of the tests that make up a flake, around one integer resource that starts at 0.
pub(crate) struct Steps {
    pub victim: String,
    pub culprit: String,
    pub cleaner: String,
}

impl Flake {
    /// The flake with its condition's usual noise.
    pub fn new(condition: Condition) -> Self {
        let plain = Self { condition, takes: 1.0, background: 0.0, culprits: 1 };
        match condition {
            Condition::Single | Condition::Brittle | Condition::Parallel => plain,
            Condition::Joint => Self { culprits: 2, ..plain },
            Condition::Intermittent => Self { takes: 0.5, ..plain },
            Condition::Noisy => Self { background: 0.05, ..plain },
            Condition::Innocent => Self { background: 0.2, culprits: 0, ..plain },
            Condition::Cleaners => Self { culprits: 3, ..plain },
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

    /// How many cleaners it has in a suite of `tests` tests.
    pub(crate) fn cleaners(&self, tests: usize) -> usize {
        if self.condition == Condition::Cleaners { (tests / 10).max(1) } else { 0 }
    }

    /// The minimal sets of `culprits` that change the victim's fate.
    pub(crate) fn causes<T: Clone>(&self, culprits: &[T]) -> Vec<Vec<T>> {
        let together = if self.condition == Condition::Joint { self.culprits } else { 1 };
        culprits.chunks(together).map(<[T]>::to_vec).collect()
    }

    pub(crate) fn steps(&self, resource: &str) -> Steps {
        let (set, add) = (format!("write {resource} = 1"), format!("write {resource} += 1"));
        let (holds, culprit) = match self.condition {
            Condition::Joint => (format!("seen < {}", self.culprits), format!("{add}; {WORK}")),
            Condition::Brittle => ("seen == 1".into(), format!("{set}; {WORK}")),
            // The count is odd while the culprit runs, and has moved if it started meanwhile.
            Condition::Parallel => {
                (format!("seen % 2 == 0 and {resource} == seen"), format!("{add}; {WORK}; {add}"))
            }
            _ => ("seen == 0".into(), format!("{set}; {WORK}")),
        };
        let victim = match self.takes {
            _ if self.condition == Condition::Innocent => WORK.into(),
            1.0 => format!("read seen = {resource}; {WORK}; expect {holds}"),
            takes => {
                format!("read seen = {resource}; {WORK}; if chance({takes}) {{ expect {holds} }}")
            }
        };
        let victim = match self.background {
            0.0 => victim,
            background => format!("{victim}; expect not chance({background})"),
        };
        Steps { victim, culprit, cleaner: format!("reset {resource}; {WORK}") }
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
        if self.together.is_some() && !chosen.contains(&Condition::Joint) {
            return Err(Error::Request("--together changes only the `joint` condition".into()));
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
                    .filter(|_| condition == Condition::Joint)
                    .map_or(usual.culprits, usize::from),
            }
        };
        Ok(chosen.iter().map(flake).collect())
    }
}
