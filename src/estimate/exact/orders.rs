//! The orders that a scenario can run in, as a tree.

use crate::{
    program::Program,
    scenario::{GroupId, Order, Scenario, TestId, analysis::sorted_set},
    sim::{Choices, Stream},
};
use rustc_hash::FxHashMap;

/// Some tests, in groups whose members stay together.
pub(super) enum Node {
    Test(TestId),
    Group(GroupId, Vec<Node>),
}

impl Node {
    /// How many orders it has if every group is shuffled.
    pub fn shuffles(&self) -> f64 {
        match self {
            Self::Test(_) => 1.0,
            Self::Group(_, members) => (1..)
                .zip(members)
                .map(|(place, member)| f64::from(place) * member.shuffles())
                .product(),
        }
    }

    /// Appends its tests to `order`; with `choices`, in one of those shuffles.
    pub fn arrange(&self, mut choices: Option<&mut impl Choices>, order: &mut Vec<TestId>) {
        match self {
            Self::Test(test) => order.push(*test),
            Self::Group(_, members) => {
                let mut members: Vec<_> = members.iter().collect();
                if let Some(choices) = &mut choices {
                    choices.shuffle(&mut Stream::default(), &mut members);
                }
                for member in members {
                    member.arrange(choices.as_deref_mut(), order);
                }
            }
        }
    }
}

/// The scenario's `order`. Leaving tests out of a uniform shuffle leaves a uniform shuffle, so it
/// can be given for any of the tests alone.
pub(super) struct Orders<'s> {
    scenario: &'s Scenario,
    /// The tests that are handed out, sorted.
    pub running: Vec<TestId>,
    /// Whether the members of each group in a tree come in any order, or as they stand.
    pub shuffled: bool,
    /// Whether tests of other groups can come between those of one.
    pub scattered: bool,
    /// Where each test stands in a list.
    places: FxHashMap<TestId, usize>,
}

impl<'s> Orders<'s> {
    pub fn new(program: &'s Program) -> Self {
        let scenario = &*program.scenario;
        let order = &scenario.runner.order;
        let places = match order {
            Order::List(tests) => tests.iter().copied().zip(0..).collect(),
            _ => FxHashMap::default(),
        };
        Self {
            scenario,
            running: sorted_set(program.due_tests()),
            shuffled: order.is_shuffled(),
            scattered: matches!(order, Order::List(_) | Order::Flat),
            places,
        }
    }

    /// Those of `tests`, which are sorted, that are in `group`.
    pub fn within<'t>(&self, tests: &'t [TestId], group: GroupId) -> &'t [TestId] {
        let range = &self.scenario[group].tests;
        let place = |id| tests.partition_point(|test| test.0 < id);
        &tests[place(range.start)..place(range.end)]
    }

    /// The groups that hold a running test, each with the first of them.
    pub fn groups(&self) -> impl Iterator<Item = (GroupId, TestId)> {
        let groups = self.scenario.group_ids();
        groups.filter_map(|group| Some((group, *self.within(&self.running, group).first()?)))
    }

    /// The innermost group that holds all the running tests of `group`.
    pub fn innermost(&self, group: GroupId) -> GroupId {
        let (scenario, tests) = (self.scenario, self.within(&self.running, group));
        let ends = tests.first().zip(tests.last());
        ends.and_then(|(&first, last)| {
            let mut around = scenario.lineage(scenario[first].group);
            around.find(|&group| scenario[group].tests.contains(&last.0))
        })
        .unwrap_or(group)
    }

    /// The tree of all running tests.
    pub fn whole(&self) -> Node {
        self.tree(&self.running, GroupId::ROOT)
    }

    /// The tree of `tests`, which are sorted and in `group`. In a scattered order, its only groups
    /// are that one and those around it.
    pub fn tree(&self, tests: &[TestId], group: GroupId) -> Node {
        if !self.scattered {
            return self.nest(tests, GroupId::ROOT);
        }
        let mut tests = tests.to_vec();
        tests.sort_by_key(|test| self.places.get(test));
        let inner = Node::Group(group, tests.into_iter().map(Node::Test).collect());
        let around = self.scenario.lineage(group).skip(1);
        around.fold(inner, |inner, group| Node::Group(group, vec![inner]))
    }

    fn nest(&self, mut tests: &[TestId], group: GroupId) -> Node {
        let (scenario, mut members) = (self.scenario, Vec::new());
        while let Some(&test) = tests.first() {
            let around = scenario.lineage(scenario[test].group);
            let inner = around.take_while(|&inner| inner != group).last();
            let own = inner.map_or(&tests[..1], |inner| self.within(tests, inner));
            members.push(inner.map_or(Node::Test(test), |inner| self.nest(own, inner)));
            tests = &tests[own.len()..];
        }
        if scenario.runner.order == Order::Reverse {
            members.reverse();
        }
        Node::Group(group, members)
    }
}
