//! A scenario as its user named it, so that a result can print the commands that go on from it.

use super::{Document, Error, Lesson, Overrides, Scenario, TestId, edit::Edit};
use std::{ops::Deref, str::FromStr, sync::Arc};

/// What every feature of the lab starts from: a scenario file, and the changes to make to it.
#[derive(Clone, Debug)]
pub struct Input {
    /// The file as it is written. Printed commands use its name.
    pub file: Document,
    /// The changes.
    pub overrides: Overrides,
}

/// An [`Input`] that has been checked. It dereferences to its scenario.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The scenario, with the overrides applied.
    pub scenario: Arc<Scenario>,
    /// Its file's name.
    pub name: String,
    /// The changes that were made to that file.
    pub overrides: Overrides,
}

impl Input {
    /// The built-in scenario called `name`.
    pub fn lesson(name: &str) -> Result<Self, Error> {
        Ok(Lesson::named(name)?.document()?.into())
    }

    /// The arguments that name this input in a command.
    pub(crate) fn words(&self) -> Vec<String> {
        [vec![self.file.name().into()], self.overrides.words()].concat()
    }

    /// The file with the overrides applied.
    pub fn document(&self) -> Result<Document, Error> {
        self.overrides.apply(self.file.clone())
    }

    /// Applies the overrides, and checks the result.
    pub fn load(self) -> Result<Loaded, Error> {
        let name = self.file.name().to_owned();
        let mut scenario = self.overrides.apply(self.file)?.check()?;
        let edits = self.overrides.edits.iter().map(|(flag, it)| Edit::parse(*flag, it, &scenario));
        let edits: Vec<_> = edits.collect::<Result<_, _>>()?;
        scenario.edit(&edits);
        Ok(Loaded { scenario: scenario.into(), name, overrides: self.overrides })
    }

    /// The same input with just this variant, or none.
    pub(crate) fn with_variant(&self, variant: Option<&str>) -> Self {
        Self { file: self.file.clone(), overrides: self.overrides.with_variant(variant) }
    }
}

impl From<Document> for Input {
    fn from(file: Document) -> Self {
        Self { file, overrides: Overrides::default() }
    }
}

/// Reads the text of a file, and calls it `scenario.toml`.
impl FromStr for Input {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Ok(Document::parse("scenario.toml", text)?.into())
    }
}

impl Loaded {
    /// The arguments that name this scenario in a command.
    pub fn words(&self) -> Vec<String> {
        [vec![self.name.clone()], self.overrides.words()].concat()
    }

    /// The tests that `patterns` match, in declared order; none if there is no pattern.
    pub(crate) fn shown(&self, patterns: &[String]) -> Result<Option<Vec<TestId>>, Error> {
        (!patterns.is_empty()).then(|| self.select(patterns)).transpose()
    }
}

impl From<Arc<Scenario>> for Loaded {
    fn from(scenario: Arc<Scenario>) -> Self {
        let name = scenario.sources.0[0].name.to_string();
        Self { scenario, name, overrides: Overrides::default() }
    }
}

impl Deref for Loaded {
    type Target = Scenario;

    fn deref(&self) -> &Scenario {
        &self.scenario
    }
}
