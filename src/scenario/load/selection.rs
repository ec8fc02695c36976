//! The runner keys that choose tests: `order`, `only` and `shard`.

use crate::scenario::{
    GroupId, Member, Order, Scenario, TestId,
    document::{Node, Value},
    error::{Checked, Problem, quote},
    select::{Directory, union},
    suggest::unknown,
};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// The orders that have a name.
pub const ORDERS: [(&str, Order); 4] = [
    ("declared", Order::Declared),
    ("reverse", Order::Reverse),
    ("shuffle", Order::Shuffle),
    ("flat", Order::Flat),
];

pub fn order(node: &Node, directory: &Directory) -> Checked<Order> {
    match &node.value {
        Value::Text(name) => (ORDERS.into_iter().find(|(known, _)| *known == &**name))
            .map(|(_, order)| order)
            .ok_or_else(|| {
                unknown("order", name, ORDERS.iter().map(|(name, _)| *name)).at(node.span)
            }),
        Value::List(items) if items.is_empty() => {
            Err(Problem::new(node.span, "`order` lists no test"))
        }
        Value::List(items) => listed(items, directory).map(Order::List),
        _ => Err(node.expected("the name of an `order` or a list of tests")),
    }
}

fn listed(items: &[Node], directory: &Directory) -> Checked<Vec<TestId>> {
    let mut tests = IndexSet::<_, FxBuildHasher>::default();
    for item in items {
        let name = item.text()?;
        let mut named = directory.test_or_group(name).map_err(|problem| problem.at(item.span))?;
        if !named.all(|test| tests.insert(TestId(test))) {
            let message = format!("{} repeats a test that `order` already lists", quote(name));
            return Err(
                Problem::new(item.span, message).help("`count` runs the list several times")
            );
        }
    }
    Ok(tests.into_iter().collect())
}

/// The patterns of `only` and the tests that they keep.
pub struct Only {
    patterns: Vec<String>,
    kept: Vec<TestId>,
}

/// None for an empty list, which keeps every test.
pub fn only(node: &Node, directory: &Directory) -> Checked<Option<Only>> {
    let items = match &node.value {
        Value::List(items) => items,
        Value::Text(_) => std::slice::from_ref(node),
        _ => return Err(node.expected("a list of names for `only`")),
    };
    let (mut patterns, mut ranges) = (Vec::new(), Vec::new());
    for item in items {
        let pattern = item.text()?;
        ranges.extend(directory.matching(pattern).map_err(|problem| problem.at(item.span))?);
        patterns.push(pattern.to_owned());
    }
    let kept = union(ranges);
    Ok((!items.is_empty()).then_some(Only { patterns, kept }))
}

/// Selects the tests anew, after the runner's `only` or `shard` has changed.
pub fn reselect(scenario: &mut Scenario) {
    scenario.tests.iter_mut().for_each(|test| test.selected = true);
    let patterns = scenario.runner.only.clone();
    let kept = scenario.select(&patterns).unwrap_or_default();
    apply(scenario, (!patterns.is_empty()).then_some(Only { patterns, kept }));
}

/// Unselects the tests that `only` or the shard leaves out.
pub fn apply(scenario: &mut Scenario, only: Option<Only>) {
    if let Some(Only { patterns, kept }) = only {
        scenario.runner.only = patterns;
        scenario.tests.iter_mut().for_each(|test| test.selected = false);
        for test in kept {
            scenario.tests[test.index()].selected = true;
        }
    }
    let Some((share, shares)) = scenario.runner.shard else {
        return;
    };
    let units = &scenario.groups[GroupId::ROOT.index()].members;
    for (&member, dealt_to) in units.iter().zip((1..=shares).cycle()) {
        if let Member::Group(unit) = member
            && dealt_to != share
        {
            for test in scenario.groups[unit.index()].tests.clone() {
                scenario.tests[test as usize].selected = false;
            }
        }
    }
}
