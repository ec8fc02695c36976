//! The part of a document that some of its tests need.

use super::{Document, Node, Table, Value};
use crate::scenario::{ResourceId, Scenario, TestId, analysis::sorted_set};

impl Document {
    /// This document with only the entries that make the sorted `tests` of `scenario`, their groups and the
    /// resources that these name, and with no key that chooses among tests. Its spans stay those of
    /// the whole. It comes with the sorted ids that its tests and resources have in `scenario`.
    pub(crate) fn excerpt(
        &self,
        scenario: &Scenario,
        tests: &[TestId],
    ) -> Option<(Self, Vec<TestId>, Vec<ResourceId>)> {
        let section = |name| self.root.get(name).and_then(Node::as_table);
        let (mut entries, mut ids) = (Table::default(), Vec::new());
        for &test in tests {
            if ids.last().is_some_and(|&last| test <= last) {
                continue;
            }
            let (name, copy, all) = (&*scenario[test].name, scenario[test].copy, section("tests")?);
            let copies = |name: &str| match all.get(name)?.as_table()?.get("copies")?.value {
                Value::Integer(copies) if copies >= i64::from(copy) => Some(copies as u32),
                _ => None,
            };
            let stem = name.strip_suffix(&format!("_{copy}")).filter(|it| copies(it).is_some());
            let (name, count) = stem.map_or((name, 1), |stem| (stem, copies(stem).unwrap_or(1)));
            entries.insert(name.into(), all.get(name)?.clone());
            ids.extend((0..count).map(|index| TestId(test.0 + 1 - copy + index)));
        }
        let lineages = tests.iter().flat_map(|&test| scenario.lineage(scenario[test].group));
        let groups =
            lineages.filter_map(|id| section("groups")?.get_key_value(&*scenario[id].name));
        let mut groups: Table = groups.map(|(name, node)| (name.clone(), node.clone())).collect();

        let mut root = Table::default();
        for (name, node) in &self.root {
            let kept = match &**name {
                "claims" | "resources" => continue,
                "tests" => with_table(node, std::mem::take(&mut entries)),
                "groups" => with_table(node, std::mem::take(&mut groups)),
                "runner" => with_table(node, without_choice_of_tests(node.as_table()?)),
                _ => node.clone(),
            };
            root.insert(name.clone(), kept);
        }
        let mut named = Vec::new();
        if let Some((node, all)) = self.root.get("resources").zip(section("resources")) {
            each_word(&root, &mut |word| named.extend(all.get_index_of(word)));
            named = sorted_set(named);
            let kept = named.iter().filter_map(|&index| all.get_index(index));
            let kept = kept.map(|(name, node)| (name.clone(), node.clone())).collect();
            root.insert("resources".into(), with_table(node, kept));
        }
        let (sources, words) = (self.sources.clone(), self.words.clone());
        let (variants, strings) = Default::default();
        let resources = named.into_iter().map(|index| ResourceId(index as u32)).collect();
        Some((Self { root, variants, sources, words, strings, is_excerpt: true }, ids, resources))
    }

    /// Whether `word` is anywhere in the file.
    pub(crate) fn has_word(&self, word: &str) -> bool {
        self.words.get_or_init(|| words(self.text()).map(Box::from).collect()).contains(word)
    }
}

fn with_table(node: &Node, table: Table) -> Node {
    Node { value: Value::Table(table.into()), span: node.span, key: node.key }
}

fn without_choice_of_tests(runner: &Table) -> Table {
    let chooses = |name: &str, node: &Node| {
        matches!((name, &node.value), ("only" | "shard", _) | ("order", Value::List(_)))
    };
    let kept = runner.iter().filter(|(name, node)| !chooses(name, node));
    kept.map(|(name, node)| (name.clone(), node.clone())).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_')
}

/// Hands `visit` each word in the strings of `table`, at any depth.
fn each_word(table: &Table, visit: &mut dyn FnMut(&str)) {
    for node in table.values() {
        match &node.value {
            Value::Text(text) => words(text).for_each(&mut *visit),
            Value::Table(inner) => each_word(inner, visit),
            Value::Integer(_) | Value::Number(_) | Value::Bool(_) | Value::List(_) => {}
        }
    }
}
