//! A scenario's TOML before it is checked, and the overrides that change it.

mod assignment;
mod excerpt;
mod merge;
mod node;
mod rewrite;

pub(super) use node::{Node, Table, Value};
pub(crate) use rewrite::{KeyPath, TextEdit};

use super::{
    Error, Scenario, Sources, Span,
    error::{Checked, Problem, quote},
    keys, limits, load,
    suggest::unknown,
};
use rustc_hash::FxHashSet;
use std::{
    str::FromStr,
    sync::{Arc, OnceLock},
};

/// The keys of a lesson that give its answer.
const ANSWERS: [&str; 3] = ["about", "claims", "variants"];

/// A scenario file that has been read but not checked, so that overrides can still change it.
#[derive(Clone, Debug)]
pub struct Document {
    root: Table,
    variants: Arc<Table>,
    sources: Sources,
    /// Those of the file, once they are asked for.
    words: Arc<OnceLock<FxHashSet<Box<str>>>>,
    /// Those of `root`, likewise. Whatever changes that must clear them.
    strings: OnceLock<rewrite::Strings>,
    /// Whether `root` holds only a part of the file.
    is_excerpt: bool,
}

impl Document {
    /// Reads the TOML in `text`. Errors call the file `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        if text.len() as u64 > limits::FILE_BYTES {
            let (name, most) = (quote(name), limits::FILE_BYTES >> 20);
            return Err(Error::new(format!("{name} is past the limit of {most} MiB")));
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut sources = Sources::default();
        let source = sources.add(name, text);
        let read = || {
            let mut root = node::parse_table(source, text)?;
            check_format(&root)?;
            Ok((take_variants(&mut root)?, root))
        };
        let (variants, root) = read().map_err(|problem: Problem| problem.within(&sources))?;
        Ok(Self {
            root,
            variants: Arc::new(variants),
            sources,
            words: Arc::default(),
            strings: OnceLock::new(),
            is_excerpt: false,
        })
    }

    /// What errors call the file.
    pub fn name(&self) -> &str {
        &self.sources.0[0].name
    }

    /// The file's text, without overrides.
    pub fn text(&self) -> &str {
        &self.sources.0[0].text
    }

    /// The file's text for a student: without `about`, claims and variants, which give the answer.
    pub fn without_answers(&self) -> Result<String, Error> {
        self.text_without(|key| ANSWERS.contains(&key))
    }

    /// The same, and without the exercise, whose hints a course shows one by one.
    pub(crate) fn without_exercise(&self) -> Result<String, Error> {
        self.text_without(|key| key == "exercise" || ANSWERS.contains(&key))
    }

    fn text_without(&self, is_dropped: impl Fn(&str) -> bool) -> Result<String, Error> {
        let parsed = self.text().parse::<toml_edit::DocumentMut>();
        let mut file = parsed.map_err(|error| Error::new(error.message().to_owned()))?;
        file.retain(|key, _| !is_dropped(key));
        Ok(file.to_string())
    }

    /// The names of the variants, in file order.
    pub fn variants(&self) -> impl Iterator<Item = &str> {
        self.variants.keys().map(|name| &**name)
    }

    /// Each param's name, and its value as `--set` takes it.
    pub fn params(&self) -> impl Iterator<Item = (&str, &str)> {
        let params = self.root.get("params").and_then(Node::as_table).into_iter().flatten();
        params.map(|(name, node)| (&**name, node.as_text().unwrap_or(self.sources.text(node.span))))
    }

    /// Merges in the keys of a variant.
    pub fn apply_variant(&mut self, name: &str) -> Result<(), Error> {
        self.strings.take();
        let mut apply = || {
            let Some(variant) = self.variants.get(name) else {
                let known = self.variants.keys().map(|name| &**name);
                return Err(unknown("variant", name, known).help("this scenario has no variants"));
            };
            let changes = variant.table()?;
            merge::refuse_partial_tests(&self.root, changes)?;
            merge::merge(&mut self.root, changes.clone());
            Ok(())
        };
        apply().map_err(|problem| problem.within(&self.sources))
    }

    /// Merges in one `KEY=VALUE`, as `--set` does.
    pub fn set(&mut self, assignment: &str) -> Result<(), Error> {
        self.set_flag("--set", assignment)
    }

    /// Like [`set`](Self::set), for an assignment that stands for `flag`, which errors then name.
    pub(crate) fn set_flag(&mut self, flag: &str, assignment: &str) -> Result<(), Error> {
        self.strings.take();
        let source = self.sources.add(flag, assignment);
        let mut apply = || {
            let changes = assignment::parse(source, assignment)?;
            merge::refuse_missing_section(&self.root, &changes)?;
            check_overridable(&changes)?;
            merge::refuse_inventions(&self.root, &changes)?;
            merge::merge(&mut self.root, changes);
            Ok(())
        };
        apply().map_err(|problem: Problem| problem.within(&self.sources))
    }

    /// Drops the claims, which a copy that is being fixed has not kept up to date.
    pub(crate) fn remove_claims(&mut self) {
        self.strings.take();
        self.root.shift_remove("claims");
    }

    /// Checks every key, name and type, and reports the faults together.
    pub fn check(&self) -> Result<Scenario, Error> {
        load::scenario(&self.root, &self.sources)
    }
}

impl FromStr for Scenario {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Document::parse("scenario", text)?.check()
    }
}

/// Comes before all other checks, whose complaints about a newer format would mislead.
fn check_format(root: &Table) -> Checked<()> {
    let Some(format) = root.get("format") else {
        return Ok(());
    };
    match format.value {
        Value::Integer(1) => Ok(()),
        Value::Integer(_) => Err(Problem::new(
            format.span,
            "unsupported `format`: this version of flakesim reads `format = 1`",
        )),
        _ => Err(format.expected("the integer 1 for `format`")),
    }
}

fn take_variants(root: &mut Table) -> Checked<Table> {
    let Some(section) = root.shift_remove("variants") else {
        return Ok(Table::default());
    };
    let variants = section.table()?;
    within_limit(variants.len(), limits::VARIANTS, "variants", section.key)?;
    for variant in variants.values() {
        check_overridable(variant.table()?)?;
    }
    Ok(variants.clone())
}

fn check_overridable(changes: &Table) -> Checked<()> {
    changes.iter().try_for_each(|(name, node)| node.require_key(name, keys::VARIANT))
}

/// Refuses a `count` of `things` above `limit`.
pub(super) fn within_limit(count: usize, limit: u32, things: &str, span: Span) -> Checked<()> {
    if count > limit as usize {
        return Err(Problem::new(span, format!("past the limit of {limit} {things}")));
    }
    Ok(())
}
