//! The tests that a scenario keeps, in the terms of a tool's filters.

use crate::scenario::{Group, GroupId, Member, Scenario, TestId};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// The ids of the tests that a member stands for.
pub(super) fn span(scenario: &Scenario, member: Member) -> Range<u32> {
    match member {
        Member::Test(test) => test.0..test.0 + 1,
        Member::Group(group) => scenario[group].tests.clone(),
    }
}

/// The tests that are direct members of `group`.
pub(super) fn own_tests(group: &Group) -> impl Iterator<Item = TestId> {
    group.members.iter().filter_map(|member| match *member {
        Member::Test(test) => Some(test),
        Member::Group(_) => None,
    })
}

/// All units, in declared order.
pub(super) fn units(scenario: &Scenario) -> impl Iterator<Item = &Group> {
    scenario[GroupId::ROOT].subgroups().map(|unit| &scenario[unit])
}

/// The selected tests in `group`, at any depth.
pub(super) fn selected_in(scenario: &Scenario, group: &Group) -> impl Iterator<Item = TestId> {
    group.tests.clone().map(TestId).filter(|&test| scenario[test].selected)
}

/// The units that hold a selected test.
pub(super) fn selected_units(scenario: &Scenario) -> impl Iterator<Item = &Group> {
    units(scenario).filter(|unit| selected_in(scenario, unit).next().is_some())
}

/// Whether any test is left out.
pub(super) fn is_filtered(scenario: &Scenario) -> bool {
    scenario.tests.iter().any(|test| !test.selected)
}

/// The fewest members, below the units, that hold just the selected tests.
pub(super) fn cover(scenario: &Scenario) -> Vec<Member> {
    fn visit(scenario: &Scenario, group: &Group, cover: &mut Vec<Member>) {
        for &member in &group.members {
            if span(scenario, member).all(|test| scenario[TestId(test)].selected) {
                cover.push(member);
            } else if let Member::Group(group) = member {
                visit(scenario, &scenario[group], cover);
            }
        }
    }
    let mut cover = Vec::new();
    units(scenario).for_each(|unit| visit(scenario, unit, &mut cover));
    cover
}

/// The [`cover`], unless it is enough to name the selected units.
pub(super) fn name_filter(scenario: &Scenario) -> Option<Vec<Member>> {
    selected_units(scenario)
        .any(|unit| selected_in(scenario, unit).count() < unit.tests.len())
        .then(|| cover(scenario))
}

/// Whether a filter on the names of `members` would also run a test in `units` that is left out.
/// `spell` gives the name that the tool matches, which has `separator` between its levels.
pub(super) fn runs_a_namesake<'a>(
    scenario: &Scenario,
    members: &[Member],
    units: impl Iterator<Item = &'a Group>,
    separator: char,
    spell: impl Fn(Member) -> String,
) -> bool {
    let (mut tests, mut groups) = (FxHashSet::default(), FxHashSet::default());
    for &member in members {
        let names = if matches!(member, Member::Test(_)) { &mut tests } else { &mut groups };
        names.insert(spell(member));
    }
    let others = units.flat_map(|unit| unit.tests.clone().map(TestId));
    others.filter(|&test| !scenario[test].selected).any(|test| {
        let name = spell(Member::Test(test));
        tests.contains(&name)
            || name.match_indices(separator).any(|(end, _)| groups.contains(&name[..end]))
    })
}

/// A member's name without its unit's.
pub(super) fn name_in_unit(scenario: &Scenario, member: Member) -> &str {
    let name = scenario.name_of(member);
    name.split_once("::").map_or(name, |(_, rest)| rest)
}

/// A test's name without its groups'.
pub(super) fn bare_name(scenario: &Scenario, test: TestId) -> &str {
    let name = &scenario[test].name;
    let rest = name.strip_prefix(&scenario[scenario[test].group].name);
    rest.and_then(|rest| rest.strip_prefix("::")).unwrap_or(name)
}

/// A regular expression that matches `text`, in Go, JavaScript and Ruby alike.
pub(super) fn literal_pattern(text: &str) -> String {
    let mut pattern = String::new();
    for character in text.chars() {
        if r"\^$.|?*+()[]{}".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

/// `path` as an argument that no tool takes for an option.
pub(super) fn path_argument(path: &str) -> String {
    let plain = path.starts_with(|first: char| first.is_alphanumeric() || "./".contains(first));
    if plain { path.into() } else { format!("./{path}") }
}
