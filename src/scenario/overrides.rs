//! The changes that a command line makes to a scenario file.

use super::{Document, Error, RunnerKey, edit::EditFlag, spell_names};

/// Variants and settings, applied in the order of these fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    /// Names of the file's variants, as for `--variant`.
    pub variants: Vec<String>,
    /// `KEY=VALUE`, as for `--set`.
    pub set: Vec<String>,
    /// Values of the runner keys in [`FLAGS`](Self::FLAGS), as for `--threads`.
    pub flags: Vec<(RunnerKey, String)>,
    /// Names or globs of the tests to run, as for `--only`.
    pub only: Vec<String>,
    /// Turns the race detector on, as `--race` does.
    pub race: bool,
    /// The flags of `replay` that change steps, with their values. They apply to the checked
    /// scenario, in [`Input::load`](super::Input::load).
    pub edits: Vec<(EditFlag, String)>,
}

impl Overrides {
    /// The runner keys that take their value in a flag of their own.
    pub const FLAGS: [RunnerKey; 5] = {
        use RunnerKey::*;
        [Order, Threads, Cores, Count, Retries]
    };

    /// `document` with these changes.
    pub fn apply(&self, mut document: Document) -> Result<Document, Error> {
        self.variants.iter().try_for_each(|variant| document.apply_variant(variant))?;
        self.set.iter().try_for_each(|assignment| document.set(assignment))?;
        for (key, value) in self.all_flags() {
            document.set_flag(&format!("--{key}"), &key.assign(value))?;
        }
        Ok(document)
    }

    fn all_flags(&self) -> Vec<(RunnerKey, String)> {
        let mut flags = self.flags.clone();
        if !self.only.is_empty() {
            flags.push((RunnerKey::Only, spell_names(self.only.iter().map(String::as_str))));
        }
        if self.race {
            flags.push((RunnerKey::Race, "true".into()));
        }
        flags
    }

    /// The same changes with the flags among the `--set`s, so that a later `--set` wins.
    pub(crate) fn without_flags(mut self) -> Self {
        self.set.extend(self.all_flags().into_iter().map(|(key, value)| key.assign(value)));
        Self { flags: Vec::new(), only: Vec::new(), race: false, ..self }
    }

    /// The same changes, with just this variant or none.
    pub(crate) fn with_variant(&self, variant: Option<&str>) -> Self {
        Self { variants: variant.into_iter().map(str::to_owned).collect(), ..self.clone() }
    }

    /// The variants and settings that a result's conditions do not already state.
    pub(crate) fn summary(&self) -> Vec<String> {
        let variants = self.variants.iter().map(|name| format!("variant {name}"));
        let settings = self.set.iter().filter(|set| !set.starts_with("runner."));
        let edits = self.edits.iter().map(|(flag, value)| flag.words(value).join(" "));
        variants.chain(settings.cloned()).chain(edits).collect()
    }

    /// The arguments that make these changes in a command.
    pub fn words(&self) -> Vec<String> {
        let lists = [("variant", &self.variants), ("set", &self.set), ("only", &self.only)];
        let listed = lists.into_iter().flat_map(|(flag, all)| all.iter().map(move |it| (flag, it)));
        let mut words = Vec::new();
        for (flag, value) in listed.chain(self.flags.iter().map(|(key, it)| (key.into(), it))) {
            if value.starts_with('-') {
                words.push(format!("--{flag}={value}"));
            } else {
                words.extend([format!("--{flag}"), value.clone()]);
            }
        }
        if self.race {
            words.push("--race".into());
        }
        words.extend(self.edits.iter().flat_map(|(flag, value)| flag.words(value)));
        words
    }
}
