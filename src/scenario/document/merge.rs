//! The one mechanism behind variants, `--set` and sweeps.

use super::{Node, Table, Value};
use crate::scenario::{
    error::{Checked, Problem, quote},
    keys,
    suggest::{did_you_mean, unknown},
};

/// Merges `changes` into a document: tables merge and other values are replaced.
pub fn merge(root: &mut Table, changes: Table) {
    for (section, change) in changes {
        let short_form = keys::short_form(&section);
        merge_entry(root, section, change, short_form);
    }
}

/// `short_form` is the key that a bare value stands for in the entries of `change`.
fn merge_entry(table: &mut Table, name: Box<str>, change: Node, short_form: Option<&str>) {
    match (table.get_mut(&name).map(|old| &mut old.value), change.value) {
        (Some(Value::Table(entries)), Value::Table(changes)) => {
            for (name, mut change) in *changes {
                if let (Some(key), Some(old)) = (short_form, entries.get_mut(&name)) {
                    lengthen(old, key);
                    lengthen(&mut change, key);
                }
                merge_entry(entries, name, change, None);
            }
        }
        (_, value) => {
            table.insert(name, Node { value, ..change });
        }
    }
}

fn lengthen(node: &mut Node, key: &str) {
    if node.as_table().is_none() {
        *node = node.clone().under(key);
    }
}

fn entries<'a>(
    root: &'a Table,
    section: &str,
) -> impl Iterator<Item = (&'a str, &'a Node)> + Clone + use<'a> {
    let table = root.get(section).and_then(Node::as_table);
    table.into_iter().flatten().map(|(name, node)| (&**name, node))
}

/// The entries of `section` that `changes` has and `root` lacks.
fn additions<'a>(
    root: &'a Table,
    changes: &'a Table,
    section: &str,
) -> impl Iterator<Item = (&'a str, &'a Node)> + use<'a> {
    let known = root.get(section).and_then(Node::as_table);
    entries(changes, section)
        .filter(move |(name, _)| known.is_none_or(|known| !known.contains_key(*name)))
}

/// Refuses `threads=4` and `pause=8ms`, and gives their full keys.
pub fn refuse_missing_section(root: &Table, changes: &Table) -> Checked<()> {
    for (name, node) in changes {
        let defines = |section: &&str| entries(root, section).any(|(known, _)| known == &**name);
        let is_runner_key = keys::names(keys::RUNNER).any(|key| key == &**name);
        let section =
            ["params", "resources", "tests", "code", "background"].into_iter().find(defines);
        if let Some(section) = section.or(is_runner_key.then_some("runner"))
            && node.require_key(name, keys::VARIANT).is_err()
        {
            let (short, full) = (quote(name), quote(&format!("{section}.{name}")));
            let problem = Problem::new(node.key, format!("unknown key {short}"));
            return Err(problem.help(format!("did you mean {full}?")));
        }
    }
    Ok(())
}

/// On a command line, a new param, resource, test, piece of code or actor is a typo.
pub fn refuse_inventions(root: &Table, changes: &Table) -> Checked<()> {
    for (section, kind) in [
        ("params", "param"),
        ("resources", "resource"),
        ("tests", "test"),
        ("code", "piece of code"),
        ("background", "background actor"),
    ] {
        if let Some((name, node)) = additions(root, changes, section).next() {
            let known = entries(root, section).map(|(name, _)| name);
            let problem = unknown(kind, name, known).at(node.key);
            return Err(problem.help(format!("only the file or a variant can add a {kind}")));
        }
    }
    Ok(())
}

/// A variant may add a test, but one without steps is a misspelling of a test it meant to change.
pub fn refuse_partial_tests(root: &Table, changes: &Table) -> Checked<()> {
    let lacks_steps = |test: &Node| test.as_table().is_some_and(|keys| !keys.contains_key("steps"));
    match additions(root, changes, "tests").find(|(_, test)| lacks_steps(test)) {
        None => Ok(()),
        Some((name, test)) => {
            let message = format!("the variant changes an unknown test {}", quote(name));
            Err(Problem::new(test.key, message)
                .or_help(did_you_mean(name, entries(root, "tests").map(|(name, _)| name)))
                .help("to add a test, give it `steps`"))
        }
    }
}
