//! The built-in finders, and their names.

mod bayes;
mod ddmin;
mod halving;
mod minitest;
mod one_by_one;
mod probdd;
mod prober;
mod rspec;
#[cfg(test)]
mod tests;

pub(super) use bayes::quick_guess;

use super::{Alternatives, Answer, FindTask, Finder, Finding, Oracle};
use prober::{Prober, Search};
use std::{fmt, str::FromStr};
use strum::{Display, EnumIter, EnumString, IntoEnumIterator, VariantNames};

/// A search is given up once this many probes of one question have left the victim without a result.
const MAX_NOT_RUN: u32 = 5;

/// A built-in way to search; `docs/algorithms.md` describes each.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumIter, EnumString, VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs)]
pub enum FinderKind {
    #[default]
    Bayes,
    OneByOne,
    Halving,
    Ddmin,
    Rspec,
    Minitest,
    DetectTestPollution,
    Ifixflakies,
    Probdd,
}

/// Asks each question up to `of` times, and calls it a failure once `needed` probes have failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Repeat {
    needed: u32,
    of: u32,
}

impl Repeat {
    const ONCE: Self = Self { needed: 1, of: 1 };

    fn parse(text: &str) -> Option<Self> {
        let (needed, of) = text.split_once('/')?;
        let (needed, of) = (needed.parse().ok()?, of.parse().ok()?);
        (1..=of).contains(&needed).then_some(Self { needed, of })
    }
}

/// A built-in finder, parsed from its name: `bayes`, `ddmin`, or `ddmin:5/9` to repeat probes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NamedFinder {
    kind: FinderKind,
    repeat: Option<Repeat>,
}

impl NamedFinder {
    /// Every built-in finder, and the repeated classic that copes best with noise.
    pub fn lineup() -> impl Iterator<Item = Self> {
        let repeated =
            Self { kind: FinderKind::Ddmin, repeat: Some(Repeat { needed: 10, of: 30 }) };
        FinderKind::iter().map(Self::from).chain([repeated])
    }
}

impl From<FinderKind> for NamedFinder {
    fn from(kind: FinderKind) -> Self {
        Self { kind, repeat: None }
    }
}

impl Finder for NamedFinder {
    fn name(&self) -> String {
        self.to_string()
    }

    fn find(&mut self, task: &FindTask, oracle: &mut dyn Oracle) -> Finding {
        use FinderKind::*;
        let search: Search = match self.kind {
            Bayes => return bayes::find(task, oracle),
            OneByOne => one_by_one::one_by_one,
            Halving => halving::halving,
            Ddmin => ddmin::ddmin,
            Rspec => rspec::rspec,
            Minitest => minitest::minitest,
            DetectTestPollution => halving::detect_test_pollution,
            Ifixflakies => ddmin::ifixflakies,
            Probdd => probdd::probdd,
        };
        let has_own_checks = matches!(self.kind, Rspec | DetectTestPollution | Ifixflakies);
        let check_first = self.repeat.is_some() && !has_own_checks;
        Prober::new(oracle, task, self.repeat.unwrap_or(Repeat::ONCE)).conclude(|prober| {
            if check_first && (prober.fails(&[])? || !prober.fails(&task.order)?) {
                return Ok(Answer::Nobody);
            }
            search(task, prober)
        })
    }

    fn alternatives(
        &mut self,
        task: &FindTask,
        answer: &Answer,
        oracle: &mut dyn Oracle,
    ) -> Option<Alternatives> {
        if self.kind != FinderKind::Bayes {
            return None;
        }
        bayes::alternatives(task, answer, oracle)
    }
}

/// A name that no built-in algorithm has.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownAlgorithm(pub(super) String);

impl FromStr for NamedFinder {
    type Err = UnknownAlgorithm;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, repeat) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
        let kind = name.parse().map_err(|_| {
            UnknownAlgorithm(format!("the finders are {}", FinderKind::VARIANTS.join(", ")))
        })?;
        if kind == FinderKind::Bayes && repeat.is_some() {
            return Err(UnknownAlgorithm("`bayes` decides by itself what to repeat".into()));
        }
        let repeat = repeat.map(|repeat| {
            Repeat::parse(repeat).ok_or_else(|| {
                UnknownAlgorithm(format!(
                    "write repeats as `{name}:5/9`: a failure is 5 failed probes of up to 9"
                ))
            })
        });
        Ok(Self { kind, repeat: repeat.transpose()? })
    }
}

impl fmt::Display for NamedFinder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.repeat {
            Some(Repeat { needed, of }) => write!(f, "{}:{needed}/{of}", self.kind),
            None => self.kind.fmt(f),
        }
    }
}
