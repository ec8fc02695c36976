//! `[tests]`, `[groups]` and `[hooks]`.

use super::{
    Loader,
    fields::{Fields, Reader},
    tree::GroupTree,
};
use crate::scenario::{
    Group, GroupId, Hooks, Nanos, Script, Span, Test, Timers,
    document::{Node, Table},
    error::{Problem, quote},
    keys,
    suggest::unknown,
};
use std::sync::Arc;

/// A `timeout` key: absent, `"none"` or a duration.
type Timeout = Option<Option<Nanos>>;

/// What the tests of a group have, unless they say otherwise.
#[derive(Clone, Copy)]
struct Inherited {
    timeout: Option<Nanos>,
    timers: Timers,
}

/// The tests that one entry of `[tests]` made.
struct Declared {
    count: usize,
    timeout: Timeout,
    timers: Option<Timers>,
    key: Span,
}

impl Loader<'_> {
    /// The groups and tests, unless some test is missing, which would make later errors mislead.
    pub fn suite(
        &mut self,
        file: Fields,
        timeout: Option<Nanos>,
    ) -> Option<(Vec<Group>, Vec<Test>)> {
        let entries = self.section(file, "tests");
        let Some(table) =
            file.get("tests").and_then(Node::as_table).filter(|tests| !tests.is_empty())
        else {
            let span = file.get("tests").map_or_else(Span::default, |node| node.key);
            self.report(|| {
                Problem::new(span, "a scenario needs a `[tests]` table with at least one test")
                    .help("for example, under `[tests]`: coin = \"expect chance(50%)\"")
            });
            return None;
        };
        let mut tree = GroupTree::new();
        tree.tests.reserve(entries.len());
        let no_steps = Arc::default();
        let declare = |(name, node)| self.declare_test(name, node, &no_steps, &mut tree);
        let declared: Vec<_> = entries.into_iter().map(declare).collect::<Option<_>>()?;
        let inherited = self.groups(file, &mut tree, timeout);
        let mut first = 0;
        for (entry, written) in declared.iter().zip(table.keys()) {
            for index in first..first + entry.count {
                let test = &mut tree.tests[index];
                let inherited = inherited[test.group.index()];
                test.timeout = entry.timeout.unwrap_or(inherited.timeout);
                test.timers = entry.timers.unwrap_or(inherited.timers);
                self.check_unique(&tree.tests[index].name, written, entry.key, table, &tree);
            }
            first += entry.count;
        }
        Some(tree.finish())
    }

    fn declare_test<'a>(
        &mut self,
        name: &'a str,
        node: &Node,
        no_steps: &Arc<Script>,
        tree: &mut GroupTree<'a>,
    ) -> Option<Declared> {
        let fields = self.entry("tests", node, keys::TEST);
        let script =
            self.read(fields, "steps", Reader::script).filter(|script| !script.steps.is_empty());
        let script = script.map_or_else(|| no_steps.clone(), Arc::new);
        let parallel = self.read(fields, "parallel", Reader::bool);
        let skip = self.read(fields, "skip", Reader::bool).unwrap_or(false);
        let timeout = self.read(fields, "timeout", Reader::time_limit);
        let timers = self.read(fields, "timers", Reader::choice);
        let copies = match fields.get("copies") {
            Some(node) => Some(self.problems.attempt(|| self.reader.count(node, keys::ITEMS))?),
            None => None,
        };
        let count = copies.unwrap_or(1);
        let (group, unit) = self.problems.attempt(|| {
            tree.reserve(name, copies, node.key)?;
            tree.place(name, node.key)
        })?;
        for copy in 1..=count {
            tree.add(Test {
                name: copies.map_or_else(|| name.to_owned(), |_| format!("{name}_{copy}")),
                group,
                unit,
                script: script.clone(),
                copy,
                parallel,
                timeout: None,
                timers: Timers::Real,
                skip,
                selected: true,
            });
        }
        Some(Declared { count: count as usize, timeout, timers, key: node.key })
    }

    /// Checks the `name` of a test whose entry in `table` is `written`.
    fn check_unique(
        &mut self,
        name: &str,
        written: &str,
        span: Span,
        table: &Table,
        tree: &GroupTree,
    ) {
        let keeps_its_name =
            |entry: &Node| entry.as_table().is_none_or(|keys| !keys.contains_key("copies"));
        let fault = if tree.group(name).is_some() {
            "both a test and a group"
        } else if name != written && table.get(name).is_some_and(keeps_its_name) {
            "both a test and one of these copies"
        } else {
            return;
        };
        self.report(|| Problem::new(span, format!("{} is {fault}", quote(name))));
    }

    /// Fills in each group's keys, and returns what the tests directly in each inherit.
    fn groups(
        &mut self,
        file: Fields,
        tree: &mut GroupTree,
        timeout: Option<Nanos>,
    ) -> Vec<Inherited> {
        let process_hooks = self.fields(file.get("hooks"), keys::HOOKS);
        tree.groups[GroupId::ROOT.index()].hooks = self.hooks(process_hooks);
        let mut own: Vec<(Timeout, Option<Timers>)> = vec![(None, None); tree.groups.len()];
        for (name, node) in self.section(file, "groups") {
            let Some(id) = tree.group(name) else {
                let names = tree.groups.iter().map(|group| &*group.name);
                self.report(|| {
                    unknown("group", name, names.filter(|name| !name.is_empty()))
                        .at(node.key)
                        .help("a group is made by the names of its tests, as in \"group::test\"")
                });
                continue;
            };
            let fields = self.fields(Some(node), keys::GROUP);
            let group = &mut tree.groups[id.index()];
            group.hooks = self.hooks(fields);
            group.parallel = self.read(fields, "parallel", Reader::bool);
            own[id.index()] = (
                self.read(fields, "timeout", Reader::time_limit),
                self.read(fields, "timers", Reader::choice),
            );
        }
        let outermost = Inherited { timeout, timers: Timers::Real };
        let mut all: Vec<Inherited> = Vec::with_capacity(own.len());
        for (group, (timeout, timers)) in tree.groups.iter().zip(own) {
            let outer = group.parent.map_or(outermost, |parent| all[parent.index()]);
            let (timeout, timers) =
                (timeout.unwrap_or(outer.timeout), timers.unwrap_or(outer.timers));
            all.push(Inherited { timeout, timers });
        }
        all
    }

    fn hooks(&mut self, fields: Fields) -> Hooks {
        let mut hook = |key| self.read(fields, key, Reader::script).unwrap_or_default();
        Hooks {
            before_all: hook("before_all"),
            after_all: hook("after_all"),
            before_each: hook("before_each"),
            after_each: hook("after_each"),
        }
    }
}
