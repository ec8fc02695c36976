//! `rspec --seed`: lists sorted by Jenkins's one-at-a-time hash of the seed and each item's id.

use super::{
    NoCommand, Shuffle, Tool,
    permute::Keyed,
    seed::{Seed, Seeds},
    selection::{is_filtered, own_tests, path_argument, span, units},
    with_decimal, words,
};
use crate::scenario::{Group, GroupId, Member, Runner, Scenario, StrayFailure, TestId};

pub(super) const TOOL: Tool = Tool {
    defaults: |base| Runner { stray_failure: StrayFailure::Ignored, ..base },
    // The tool picks only 16 bits, but our seed also drives a run's other draws, and a large batch
    // that repeated seeds would claim more precision than it has.
    seeds: Seeds::picked(32),
    shuffle: Some(|scenario| Box::new(Rspec::new(scenario))),
    command,
    releases: "3.12 or 3.13",
    has_threads: false,
    has_processes: false,
    runs_tests_in_own_process: true,
    ..Tool::PLAIN
};

/// An example or a group. Its id is its ancestors' steps, then its own, then `]`.
struct Item {
    /// `./spec/a_spec.rb[1` at the top, and like `:3` below.
    step: String,
    member: Member,
    /// A group's examples, and the groups nested in it.
    children: [Vec<Item>; 2],
}

impl Item {
    fn new(scenario: &Scenario, member: Member, step: String) -> Self {
        let mut children = [Vec::new(), Vec::new()];
        if let Member::Group(group) = member {
            for (position, &child) in (1..).zip(&scenario[group].members) {
                let list = usize::from(matches!(child, Member::Group(_)));
                children[list].push(Self::new(scenario, child, format!(":{position}")));
            }
        }
        Self { step, member, children }
    }
}

/// The top-level groups of all files. A unit that is no `.rb` file, or that holds examples of its
/// own, is taken as its file's one group.
fn top_level(scenario: &Scenario) -> Vec<Item> {
    let mut items = Vec::new();
    for id in scenario[GroupId::ROOT].subgroups() {
        let unit = &scenario[id];
        let holds_groups = unit.name.ends_with(".rb") && own_tests(unit).next().is_none();
        let groups = if holds_groups { &unit.members[..] } else { &[Member::Group(id)] };
        for (position, &group) in (1..).zip(groups) {
            items.push(Item::new(scenario, group, format!("./{}[{position}", file(unit))));
        }
    }
    items
}

fn file(unit: &Group) -> String {
    match unit.name.trim_start_matches("./") {
        "" => "spec/scenario_spec.rb".into(),
        path if path.ends_with(".rb") => path.into(),
        name => format!("spec/{name}_spec.rb"),
    }
}

struct Rspec {
    groups: Vec<Item>,
    /// The sorted items of every list that is being walked.
    stack: Vec<Keyed>,
}

impl Rspec {
    fn new(scenario: &Scenario) -> Self {
        Self { groups: top_level(scenario), stack: Vec::new() }
    }
}

impl Shuffle for Rspec {
    fn arrange(&mut self, seed: Seed, order: &mut Vec<TestId>) {
        let hash = with_decimal(seed, |digits| Jenkins(0).add(digits));
        walk(&self.groups, hash, &mut self.stack, order);
    }
}

/// `prefix` has hashed the seed and all that the ids of `items` share.
fn walk(items: &[Item], prefix: Jenkins, stack: &mut Vec<Keyed>, order: &mut Vec<TestId>) {
    let start = stack.len();
    let hash = |item: &Item| prefix.add(item.step.as_bytes());
    stack.extend(
        items.iter().enumerate().map(|(i, item)| Keyed::new(hash(item).add(b"]").finish(), i)),
    );
    stack[start..].sort_unstable();
    for place in start..stack.len() {
        let item = &items[stack[place].index()];
        if let Member::Test(example) = item.member {
            order.push(example);
        } else {
            let prefix = hash(item);
            item.children.iter().for_each(|list| walk(list, prefix, stack, order));
        }
    }
    stack.truncate(start);
}

#[derive(Clone, Copy)]
struct Jenkins(u32);

impl Jenkins {
    fn add(self, bytes: &[u8]) -> Self {
        Self(bytes.iter().fold(self.0, |hash, &byte| {
            let hash = hash.wrapping_add(byte.into()).wrapping_mul(1025);
            hash ^ hash >> 6
        }))
    }

    fn finish(self) -> u32 {
        let hash = self.0.wrapping_mul(9);
        (hash ^ hash >> 11).wrapping_mul(32_769)
    }
}

fn command(scenario: &Scenario, seed: Option<Seed>) -> Result<Vec<String>, NoCommand> {
    // Even unshuffled, a group's examples run before its nested groups.
    let examples_lead =
        |group: &Group| group.members.is_sorted_by_key(|member| matches!(member, Member::Group(_)));
    if seed.is_none() && !scenario.groups.iter().all(examples_lead) {
        return Err(NoCommand::Order);
    }
    let mut command = words("rspec");
    command.push(seed.map_or("--order=defined".into(), |seed| format!("--seed={seed}")));
    command.extend(scenario.runner.fail_fast.then(|| "--fail-fast".into()));
    if is_filtered(scenario) {
        top_level(scenario)
            .iter()
            .for_each(|group| selected_ids(scenario, group, "", &mut command));
    } else if seed.is_none() && !units(scenario).is_sorted_by_key(file) {
        // RSpec sorts the files that it finds, but not those that it is given.
        command.extend(units(scenario).map(|unit| path_argument(&file(unit))));
    }
    Ok(command)
}

fn selected_ids(scenario: &Scenario, item: &Item, prefix: &str, ids: &mut Vec<String>) {
    let id = format!("{prefix}{}", item.step);
    if span(scenario, item.member).all(|test| scenario[TestId(test)].selected) {
        ids.push(id + "]");
    } else {
        item.children.iter().flatten().for_each(|child| selected_ids(scenario, child, &id, ids));
    }
}
