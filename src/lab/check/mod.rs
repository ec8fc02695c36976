//! `check`: whether files are valid, and whether the rates that they claim hold.

mod claims;
mod json;
mod text;

pub(crate) use claims::agrees;
pub use claims::{Verdict, check_claims};

use super::{Error, Result};
use crate::{
    program::Program,
    render::Output,
    scenario::{Input, Loaded},
    sim::Seed,
};

/// The verdicts on some files.
#[derive(Clone, Debug, Default)]
pub struct Check {
    /// Each file as it is written, then under each variant.
    pub results: Vec<Checked>,
}

/// One form of a file, and how it fared.
#[derive(Clone, Debug)]
pub enum Checked {
    /// It is valid, and these are the verdicts on its claims.
    Valid(Loaded, Vec<Verdict>),
    /// The file of this name could not be checked any further.
    Refused(String, Error),
}

impl Check {
    /// Checks the file and each of its variants, unless `input` names some, on runs drawn from `seed`.
    pub fn of(input: Input, seed: Seed) -> Self {
        let variants = input.file.variants().filter(|_| input.overrides.variants.is_empty());
        let forms =
            [input.clone()].into_iter().chain(variants.map(|it| input.with_variant(Some(it))));
        let mut results = Vec::new();
        for form in forms {
            match check(form, seed) {
                Ok(checked) => results.push(checked),
                Err(error) => {
                    results.push(Checked::Refused(input.file.name().into(), error));
                    break;
                }
            }
        }
        Self { results }
    }

    /// The result for a file that could not be read.
    pub fn refused(name: &str, error: &dyn std::error::Error) -> Self {
        Self { results: vec![Checked::Refused(name.into(), Error::Request(error.to_string()))] }
    }

    /// Why some files could not be checked.
    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.results.iter().filter_map(|result| match result {
            Checked::Refused(_, error) => Some(error),
            Checked::Valid(..) => None,
        })
    }
}

fn check(input: Input, seed: Seed) -> Result<Checked> {
    let input = input.load()?;
    let verdicts = check_claims(&Program::compile(input.scenario.clone()), seed)?;
    Ok(Checked::Valid(input, verdicts))
}

impl Checked {
    fn is_ok(&self) -> bool {
        matches!(self, Self::Valid(_, verdicts) if verdicts.iter().all(|verdict| verdict.holds))
    }
}

/// The variants that were applied, as one name.
fn variant(input: &Loaded) -> Option<String> {
    Some(input.overrides.variants.join(", ")).filter(|name| !name.is_empty())
}

impl Output for Check {
    fn styled(&self) -> String {
        let text = |result: &Checked| match result {
            Checked::Valid(input, verdicts) => text::verdicts(input, verdicts),
            Checked::Refused(..) => String::new(),
        };
        self.results.iter().map(text).collect()
    }

    fn holds(&self) -> bool {
        self.results.iter().all(Checked::is_ok)
    }
}
