//! Where a leaderboard's cases come from.

use crate::{
    arena::{Case, Condition, Error, Flake, Generated, Noise, Suite, Victims},
    render::format::plural,
    scenario::Input,
    sim::Seed,
};
use strum::IntoEnumIterator;

/// What cases are drawn from.
#[derive(Clone, Debug)]
pub enum Source {
    /// A flake, planted among this many tests.
    Generated(Flake, usize),
    /// Runs in which the flaky tests of this many scenarios failed.
    Scenarios(Victims, usize),
}

impl Source {
    /// A source for each of `conditions`, or for all if there are none.
    pub fn generated(
        conditions: &[Condition],
        noise: Noise,
        tests: usize,
    ) -> Result<Vec<Self>, Error> {
        let all: Vec<_> = Condition::iter().collect();
        let flakes = noise.flakes(if conditions.is_empty() { &all } else { conditions })?;
        // Refuses a flake that cannot be planted before any other is played.
        let source = |flake| Generated::new(flake, tests).map(|_| Self::Generated(flake, tests));
        let sources: Vec<_> = flakes.into_iter().map(source).collect();
        // In very few tests some conditions do not fit, which is an error only if they were named.
        if conditions.is_empty() && noise == Noise::default() && sources.iter().any(Result::is_ok) {
            return Ok(sources.into_iter().flatten().collect());
        }
        sources.into_iter().collect()
    }

    /// The flaky tests of `inputs`.
    pub fn scenarios(inputs: Vec<Input>) -> Result<Self, Error> {
        let suites = Suite::of_each(inputs)?;
        Ok(Self::Scenarios(Victims::of(&suites)?, suites.len()))
    }

    /// The name of the condition.
    pub fn name(&self) -> String {
        match self {
            Self::Generated(flake, _) => flake.condition.to_string(),
            Self::Scenarios(..) => "scenarios".into(),
        }
    }

    /// What the cases are, as a phrase.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Generated(flake, _) => flake.describe(),
            Self::Scenarios(victims, files) => {
                format!(
                    "{} in {}",
                    plural(victims.count(), "flaky test"),
                    plural(*files as u64, "file")
                )
            }
        }
    }

    pub(super) fn cases(&self, count: Option<u64>, seed: Seed) -> Result<Vec<Case>, Error> {
        match self {
            &Self::Generated(flake, tests) => {
                Generated::new(flake, tests)?.cases(count.unwrap_or(1000), seed)
            }
            Self::Scenarios(victims, _) => victims.cases(count.unwrap_or(20), seed),
        }
    }

    pub(super) fn case(&self, seed: u64) -> Result<Case, Error> {
        match self {
            &Self::Generated(flake, tests) => Generated::new(flake, tests)?.case(seed),
            Self::Scenarios(victims, _) => victims
                .case(seed)?
                .ok_or(Error::Request("this seed leads to no failing run".into())),
        }
    }
}
