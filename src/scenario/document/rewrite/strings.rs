//! Finding the key whose string holds a step.

use super::{KeyPath, Table, Value};
use crate::scenario::Span;

/// The strings of a table, at any depth, in the order of their places.
#[derive(Clone, Debug)]
pub struct Strings(Vec<(Span, KeyPath)>);

impl Strings {
    pub fn of(root: &Table) -> Self {
        fn add(table: &Table, path: &[String], all: &mut Vec<(Span, KeyPath)>) {
            for (name, node) in table {
                let path = || [path, &[name.to_string()]].concat();
                match &node.value {
                    Value::Table(inner) => add(inner, &path(), all),
                    Value::Text(_) => all.push((node.span, path())),
                    _ => {}
                }
            }
        }
        let mut all = Vec::new();
        add(root, &[], &mut all);
        all.sort_by_key(|(span, _)| (span.source, span.start));
        Self(all)
    }

    pub fn key_of(&self, step: Span) -> Option<KeyPath> {
        let after =
            self.0.partition_point(|(it, _)| (it.source, it.start) <= (step.source, step.start));
        let (span, path) = self.0[..after].last()?;
        (span.source == step.source && step.start < span.end).then(|| path.clone())
    }
}
