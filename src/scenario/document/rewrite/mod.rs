//! Changing the text of a scenario file, and keeping its comments and layout.

mod keys;
mod steps;
mod strings;
#[cfg(test)]
mod tests;

use super::{Document, Node, Table, Value, node::parse_table};
use crate::scenario::{Span, keys::short_form, script::Text};
use indexmap::IndexMap;
use std::ops::Range;
pub(super) use strings::Strings;

/// The names in a dotted key, such as `tests`, `saves` and `timeout`.
pub(crate) type KeyPath = Vec<String>;

/// A change to a file. Each span is that of a step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TextEdit {
    /// Puts these steps before one.
    Before(Span, String),
    /// Puts them after it and its blocks.
    After(Span, String),
    /// Replaces a step, as far as its first `{`.
    Replace(Span, String),
    /// Replaces it with its blocks.
    Whole(Span, String),
    /// Removes a step with its blocks.
    Remove(Span),
    /// Puts the steps from `first` to `last` in a block, after `head`.
    Wrap { first: Span, last: Span, head: String },
    /// Replaces a name wherever a step or its blocks have it.
    Rename { step: Span, from: String, to: String },
    /// Gives a key a value, which is in TOML.
    Set(KeyPath, String),
    /// Adds steps at the end of a hook, which need not exist.
    Append(KeyPath, String),
    /// Makes the steps of one hook the first of another in the same table.
    MoveHook { table: KeyPath, from: String, to: String },
}

/// Some bytes of a text, and what takes their place.
type Splice = (Range<usize>, String);

impl TextEdit {
    /// Gives the key at `path` a string.
    pub fn set_text(path: KeyPath, text: &str) -> Self {
        Self::Set(path, quoted(text, ""))
    }

    /// The step that it changes, or the first of them.
    pub fn step(&self) -> Option<Span> {
        match *self {
            Self::Before(step, _)
            | Self::After(step, _)
            | Self::Replace(step, _)
            | Self::Whole(step, _)
            | Self::Remove(step)
            | Self::Wrap { first: step, .. }
            | Self::Rename { step, .. } => Some(step),
            Self::Set(..) | Self::Append(..) | Self::MoveHook { .. } => None,
        }
    }
}

impl Document {
    /// The file's text with the overrides written into it, and `edits` made. None if edits overlap.
    ///
    /// The result need not be a valid scenario.
    pub(crate) fn rewritten(&self, edits: &[TextEdit]) -> Option<String> {
        let mut text = self.standalone()?;

        let (mut values, mut scripts) = (Vec::new(), IndexMap::<_, (_, Vec<_>)>::new());
        for edit in edits {
            match edit {
                TextEdit::Set(path, value) => values.push((path.clone(), value.clone())),
                TextEdit::Append(path, steps) => {
                    let node = self.node_at(path);
                    let old = node.and_then(Node::as_text).unwrap_or_default();
                    let entry = scripts.entry(path.clone()).or_insert((node, Vec::new()));
                    entry.1.push(steps::append(old, steps, !entry.1.is_empty()));
                }
                TextEdit::MoveHook { table, from, to } => {
                    let [from, to] =
                        [from, to].map(|key| [&table[..], std::slice::from_ref(key)].concat());
                    let Some(second) = self.node_at(&to) else {
                        text = keys::rename(&text, &from, to.last()?)?;
                        continue;
                    };
                    let first = self.node_at(&from)?.as_text()?.trim_end();
                    let separator = if first.contains(['\n', '#']) { "\n" } else { "; " };
                    let entry = scripts.entry(to).or_insert((Some(second), Vec::new()));
                    entry.1.push((0..0, format!("{first}{separator}")));
                    values.push((from, quoted("", "")));
                }
                _ => {
                    let path = self.key_of(edit.step()?)?;
                    let node = self.node_at(&path)?;
                    let script = Text::new(node.as_text()?, node.span, &self.sources);
                    let entry = scripts.entry(path).or_insert((Some(node), Vec::new()));
                    entry.1.extend(steps::splices(&script, edit)?);
                }
            }
        }
        for (path, (node, splices)) in scripts {
            let steps = splice(node.and_then(Node::as_text).unwrap_or_default(), splices)?;
            let written = node.map_or("", |node| self.sources.text(node.span));
            values.push((path, quoted(&steps, written)));
        }
        keys::assign(text, values)
    }

    /// A text that says all that this document does.
    fn standalone(&self) -> Option<String> {
        if self.is_excerpt {
            let line = |(name, node)| format!("{name} = {}\n", self.spell(node));
            return Some(self.root.iter().map(line).collect());
        }
        let mut values = Vec::new();
        // Each override, and each flag, is a source of its own. A variant is not.
        if self.sources.0.len() > 1 || !self.variants.is_empty() {
            self.overrides(
                &self.root,
                &parse_table(0, self.text()).ok()?,
                &mut Vec::new(),
                &mut values,
            );
        }
        keys::assign(self.text().to_owned(), values)
    }

    /// The key whose string holds `step`.
    pub(crate) fn key_of(&self, step: Span) -> Option<KeyPath> {
        self.strings.get_or_init(|| Strings::of(&self.root)).key_of(step)
    }

    /// The text of `step` with its blocks, on one line.
    pub(crate) fn whole_step(&self, step: Span) -> Option<String> {
        let node = self.node_at(&self.key_of(step)?)?;
        let script = Text::new(node.as_text()?, node.span, &self.sources);
        Some(steps::on_one_line(&script.contents[steps::extent(&script, step)]))
    }

    fn node_at(&self, path: &[String]) -> Option<&Node> {
        let found = keys::follow(&self.root, path);
        found.last().copied().filter(|_| found.len() == path.len())
    }

    /// Collects the values of `merged` that are not those of `file`. Both are at `path`.
    fn overrides(
        &self,
        merged: &Table,
        file: &Table,
        path: &mut KeyPath,
        values: &mut Vec<(KeyPath, String)>,
    ) {
        let none = Table::default();
        for (name, node) in merged {
            path.push(name.to_string());
            let old = file.get(name);
            match (node.as_table(), old.and_then(Node::as_table)) {
                (Some(new), Some(old)) => self.overrides(new, old, path, values),
                (Some(new), None) if path.len() == 1 => self.overrides(new, &none, path, values),
                (Some(new), None)
                    if let (Some(old), Some(key), 2) = (old, short_form(&path[0]), path.len()) =>
                {
                    self.overrides(
                        new,
                        &Table::from_iter([(key.into(), old.clone())]),
                        path,
                        values,
                    )
                }
                (None, _) if old.is_some_and(|old| old.span == node.span) => {}
                _ => values.push((path.clone(), self.spell(node))),
            }
            path.pop();
        }
    }

    /// A value in TOML, which on a command line it need not have been.
    fn spell(&self, node: &Node) -> String {
        match &node.value {
            Value::Text(text) => quoted(text, self.sources.text(node.span)),
            Value::Integer(_) | Value::Number(_) | Value::Bool(_) => {
                self.sources.text(node.span).to_owned()
            }
            Value::List(items) => {
                format!("[{}]", Vec::from_iter(items.iter().map(|it| self.spell(it))).join(", "))
            }
            Value::Table(table) => {
                let entry = |name: &str, node| {
                    format!("{} = {}", keys::spell(&[name.to_string()]), self.spell(node))
                };
                format!(
                    "{{ {} }}",
                    Vec::from_iter(table.iter().map(|(name, node)| entry(name, node))).join(", ")
                )
            }
        }
    }
}

/// `text` as a TOML string, in the quotes that `model` starts with where those can hold it.
fn quoted(text: &str, model: &str) -> String {
    let is_plain = !text.contains(|it: char| it.is_control() && !"\t\r\n".contains(it));
    let has_lines = text.contains(['\r', '\n']);
    let opening = ["\r\n", "\n"].into_iter().find(|it| model.get(3..3 + it.len()) == Some(it));
    let opening = opening.unwrap_or(if has_lines && model.is_empty() { "\n" } else { "" });
    let escaped = |keep: &str| -> String {
        let escape = |it: char| match it {
            _ if keep.contains(it) => it.to_string(),
            '"' | '\\' => format!("\\{it}"),
            '\n' => "\\n".into(),
            _ if it.is_control() => format!("\\u{:04X}", it as u32),
            _ => it.to_string(),
        };
        text.chars().map(escape).collect()
    };
    let prefers_literal = model.starts_with('\'') || model.is_empty() && text.contains('"');
    if model.starts_with("\"\"\"") && !text.contains("\"\"\"") {
        format!("\"\"\"{opening}{}\"\"\"", escaped("\"\t\r\n"))
    } else if is_plain && (has_lines || model.starts_with("'''")) && !text.contains("'''") {
        format!("'''{opening}{text}'''")
    } else if is_plain && !has_lines && prefers_literal && !text.contains('\'') {
        format!("'{text}'")
    } else {
        format!("\"{}\"", escaped("\t"))
    }
}

/// `text` with all `splices` made; none if two overlap. Those at one place keep their order.
fn splice(text: &str, mut splices: Vec<Splice>) -> Option<String> {
    splices.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let (mut result, mut done) = (String::new(), 0);
    for (bytes, new) in splices {
        result += text.get(done..bytes.start)?;
        result += &new;
        done = bytes.end;
    }
    Some(result + &text[done..])
}

/// The line around byte `at`, without its ending.
fn line_at(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind('\n').map_or(0, |it| it + 1);
    start..text[at..].find(['\r', '\n']).map_or(text.len(), |it| at + it)
}

fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
