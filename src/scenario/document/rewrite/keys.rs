//! Setting keys in TOML text, in the style of their neighbours.

use super::{KeyPath, Splice, line_at, line_ending, quoted, splice};
use crate::scenario::{
    Span,
    document::{Node, Table, node::parse_table},
    keys::short_form,
};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// `text` with each key given its value, which is in TOML.
pub fn assign(mut text: String, mut values: Vec<(KeyPath, String)>) -> Option<String> {
    while !values.is_empty() {
        // A new key can make the table that the next one belongs in, so each pass adds only one.
        // Different entries of a section, such as tests or groups, can each get one.
        let root = parse_table(0, &text).ok()?;
        let (mut splices, mut later) = (Vec::new(), Vec::new());
        let mut added_to = FxHashSet::default();
        for (path, value) in values {
            let found = follow(&root, &path);
            let is_short = found.len() == 2
                && found[1].as_table().is_none()
                && path.get(2).map(String::as_str) == short_form(&path[0]);
            let is_empty = found.first().and_then(|it| it.as_table()).is_some_and(Table::is_empty);
            let entry = (path.len() > 2 && !is_empty).then(|| path[..2].to_vec());
            let must_wait = match entry {
                Some(_) => added_to.contains(&entry) || added_to.contains(&None),
                None => !added_to.is_empty(),
            };
            match found.last() {
                Some(old) if found.len() == path.len() || is_short => {
                    splices.extend(replacement(&text, old, &path, value));
                }
                _ if must_wait => later.push((path, value)),
                _ => {
                    splices.extend(addition(&text, &root, &found, &path, &value)?);
                    added_to.insert(entry);
                }
            }
        }
        (text, values) = (splice(&text, splices)?, later);
    }
    Some(text)
}

/// `text` with another `name` for the last part of the key at `path`.
pub fn rename(text: &str, path: &[String], name: &str) -> Option<String> {
    let root = parse_table(0, text).ok()?;
    splice(text, vec![(bytes(follow(&root, path).get(path.len() - 1)?.key), name.to_owned())])
}

/// The values on the way to `path`, as far as they exist.
pub fn follow<'a>(root: &'a Table, path: &[String]) -> Vec<&'a Node> {
    let mut table = Some(root);
    let step = |name: &String| {
        let node = table?.get(name.as_str())?;
        table = node.as_table();
        Some(node)
    };
    path.iter().map_while(step).collect()
}

/// A dotted key.
pub fn spell(path: &[String]) -> String {
    let is_bare = |it: char| it.is_ascii_alphanumeric() || it == '_' || it == '-';
    let part = |name: &String| {
        if !name.is_empty() && name.chars().all(is_bare) {
            name.clone()
        } else {
            quoted(name, "\"")
        }
    };
    Vec::from_iter(path.iter().map(part)).join(".")
}

fn bytes(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

/// Whether `node` is written in one piece after a `=`, and not as a header or in dotted keys.
fn is_inline(text: &str, node: &Node) -> bool {
    node.as_table().is_none() || text[bytes(node.span)].starts_with('{')
}

/// Nothing for a table that is spread over several keys, which no one value can replace.
fn replacement(text: &str, old: &Node, path: &[String], value: String) -> Option<Splice> {
    let long_form = short_form(&path[0]).filter(|_| path.len() == 2 && !value.starts_with('{'));
    let old = long_form.and_then(|key| old.as_table()?.get(key)).unwrap_or(old);
    is_inline(text, old).then(|| (bytes(old.span), value))
}

/// Adds the key at `path`, of which only the parts that are `found` exist.
fn addition(
    text: &str,
    root: &Table,
    found: &[&Node],
    path: &[String],
    value: &str,
) -> Option<Vec<Splice>> {
    let entry = |known: usize| format!("{} = {value}", spell(&path[known..]));
    let insert = |at: usize, new: String| Some(vec![(at..at, new)]);
    let newline = line_ending(text);
    if let Some(depth) = found.iter().rposition(|node| is_inline(text, node)) {
        let Range { start, end } = bytes(found[depth].span);
        let Some(table) = found[depth].as_table() else {
            let opening = format!("{{ {} = ", short_form(&path[0])?);
            let closing = format!(", {} }}", entry(depth + 1));
            return Some(vec![(start..start, opening), (end..end, closing)]);
        };
        return match table.values().map(|node| last_byte(text, node)).max() {
            Some(last) => insert(last, format!(", {}", entry(depth + 1))),
            None => insert(start + 1, format!(" {} ", entry(depth + 1))),
        };
    }

    let before_key = |node: &Node| {
        let at = node.key.start as usize;
        &text[line_at(text, at).start..at]
    };
    let is_header = |node: &Node| before_key(node).trim_start().starts_with('[');
    if let Some(parent) = found.last() {
        if let Some(sibling) = parent.as_table()?.values().rfind(|node| !is_header(node)) {
            let end = line_at(text, last_byte(text, sibling)).end;
            return insert(end, format!("{newline}{}{}", before_key(sibling), entry(found.len())));
        }
        let after_key = parent.key.end as usize;
        if text[after_key..].trim_start().starts_with(']') && path[0] != "groups" {
            let end = line_at(text, after_key).end;
            return insert(end, format!("{newline}{}", entry(found.len())));
        }
    }
    if path.len() == 1 {
        return insert(0, format!("{}{newline}", entry(0)));
    }

    let last = path.len() - 1;
    let section = format!("[{}]{newline}{}{newline}", spell(&path[..last]), entry(last));
    let comes_first = !["tests", "claims", "variants"].contains(&path[0].as_str());
    let Some(tests) = root.get("tests").filter(|&node| comes_first && is_header(node)) else {
        let gap = if text.ends_with('\n') { "" } else { newline };
        return insert(text.len(), format!("{gap}{newline}{section}"));
    };
    // The comments above a header belong to it.
    let above = &text[..line_at(text, tests.key.start as usize).start];
    let comments = above.split_inclusive('\n').rev().take_while(|line| line.starts_with('#'));
    let at = above.len() - comments.map(str::len).sum::<usize>();
    insert(if at == 0 { above.len() } else { at }, format!("{section}{newline}"))
}

/// Where the last value in `node` ends.
fn last_byte(text: &str, node: &Node) -> usize {
    let inner = node.as_table().filter(|_| !is_inline(text, node)).into_iter().flatten();
    inner.map(|(_, node)| last_byte(text, node)).max().unwrap_or(node.span.end as usize)
}
