//! The number that replays a run.

use super::Profile;
use std::{fmt, num::IntErrorKind, ops::RangeInclusive, str::FromStr};

/// The seed of one run. It is wide and signed because real runners' seeds are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seed(pub i128);

impl fmt::Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Why a text is not a seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseSeedError {
    /// It is no integer.
    #[error("a seed is a whole number, such as 42 or -7")]
    NotANumber,
    /// It is wider than any seed that a runner picks itself, though some would accept it.
    #[error("past the limit for a seed, which lies between -2^127 and 2^127 - 1")]
    TooLarge,
}

impl FromStr for Seed {
    type Err = ParseSeedError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().parse().map(Self).map_err(|error| match error.kind() {
            IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => ParseSeedError::TooLarge,
            _ => ParseSeedError::NotANumber,
        })
    }
}

/// As a decimal string, because JSON readers lose integers past 2^53.
impl serde::Serialize for Seed {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The seeds of a tool.
pub(crate) struct Seeds {
    /// The width of those that it picks itself. Ours are as wide, since small seeds are correlated.
    bits: u32,
    /// Whether those can be negative.
    signed: bool,
    accepted: RangeInclusive<i128>,
}

impl Seeds {
    /// It picks seeds of this many bits, and accepts any.
    pub(super) const fn picked(bits: u32) -> Self {
        Self { bits, signed: false, accepted: i128::MIN..=i128::MAX }
    }

    pub(super) const fn signed(self) -> Self {
        Self { signed: true, ..self }
    }

    pub(super) const fn within(self, accepted: RangeInclusive<i128>) -> Self {
        Self { accepted, ..self }
    }
}

/// A seed that the real tool would refuse.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{profile} takes seeds from {} to {}, not {seed}", accepted.start(), accepted.end())]
pub struct SeedError {
    profile: Profile,
    seed: Seed,
    accepted: RangeInclusive<i128>,
}

impl Profile {
    /// Turns a uniform word into a seed such as the tool would pick.
    #[inline]
    pub fn pick_seed(self, word: u64) -> Seed {
        let Seeds { bits, signed, .. } = self.tool().seeds;
        Seed(if signed {
            (word as i64 >> (64 - bits)).into()
        } else {
            (word >> (64 - bits)).into()
        })
    }

    /// Refuses a seed that the real tool would refuse.
    pub fn check_seed(self, seed: Seed) -> Result<(), SeedError> {
        let accepted = self.tool().seeds.accepted.clone();
        if accepted.contains(&seed.0) {
            return Ok(());
        }
        Err(SeedError { profile: self, seed, accepted })
    }
}
