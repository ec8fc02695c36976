//! The order in which a run hands out its tests.

use super::{Choices, Seed, Stream};
use crate::{
    program::Program,
    runners::{self, Shuffle},
    scenario::{Distribute, GroupId, Isolate, Member, Order, TestId},
};
use rustc_hash::FxHashMap;

/// Makes each run's order, reusing its buffers.
pub(super) struct Orderer<'p> {
    program: &'p Program,
    /// The profile's own shuffle, if it has one and the order is `shuffle`.
    tool: Option<Box<dyn Shuffle + 'p>>,
    /// The members of the groups being shuffled, outermost first.
    pending: Vec<Member>,
    unit_ranks: FxHashMap<GroupId, usize>,
}

impl<'p> Orderer<'p> {
    pub fn new(program: &'p Program) -> Self {
        let scenario = &*program.scenario;
        let tool = scenario.runner.uses_own_shuffle().then(|| runners::shuffle(scenario)).flatten();
        Self { program, tool, pending: Vec::new(), unit_ranks: FxHashMap::default() }
    }

    /// Replaces the profile's shuffle with the uniform one of every level.
    pub fn shuffle_fairly(&mut self) {
        self.tool = None;
    }

    /// The scenario's own order for `seed`, without the tests that do not run.
    #[inline]
    pub fn arrange(
        &mut self,
        seed: Seed,
        choices: &mut impl Choices,
        mut stream: Stream,
        order: &mut Vec<TestId>,
    ) {
        let scenario = &*self.program.scenario;
        order.clear();
        match (&scenario.runner.order, &mut self.tool) {
            (Order::Declared | Order::Flat, _) => order.extend(scenario.test_ids()),
            (Order::Reverse, _) => order.extend(scenario.test_ids().rev()),
            (Order::List(tests), _) => order.extend(tests),
            (Order::Shuffle, Some(tool)) => tool.arrange(seed, order),
            (Order::Shuffle, None) => {
                self.shuffle_group(GroupId::ROOT, choices, &mut stream, order)
            }
        }
        let flat = matches!(scenario.runner.order, Order::Flat);
        if flat {
            choices.shuffle(&mut stream, order);
        }
        if self.program.filters {
            order.retain(|&test| scenario[test].is_due());
        }
        if flat || self.tool.is_some() || matches!(scenario.runner.order, Order::List(_)) {
            self.gather_units(order);
        }
    }

    /// Exactly `tests`, but for those that are skipped.
    pub fn follow(&mut self, tests: &[TestId], order: &mut Vec<TestId>) {
        order.clear();
        order.extend(tests);
        if self.program.filters {
            order.retain(|&test| !self.program.scenario[test].skip);
        }
        self.gather_units(order);
    }

    fn shuffle_group(
        &mut self,
        group: GroupId,
        choices: &mut impl Choices,
        stream: &mut Stream,
        order: &mut Vec<TestId>,
    ) {
        if let Some(tests) = &self.program.flat_groups[group.index()] {
            let start = order.len();
            order.extend(tests.clone().map(TestId));
            return choices.shuffle(stream, &mut order[start..]);
        }
        let start = self.pending.len();
        self.pending.extend(&self.program.scenario[group].members);
        choices.shuffle(stream, &mut self.pending[start..]);
        for index in start..self.pending.len() {
            match self.pending[index] {
                Member::Test(test) => order.push(test),
                Member::Group(inner) => self.shuffle_group(inner, choices, stream, order),
            }
        }
        self.pending.truncate(start);
    }

    /// Where whole units are handed to processes, each unit stands where its first test does.
    fn gather_units(&mut self, order: &mut [TestId]) {
        let scenario = &self.program.scenario;
        let runner = &scenario.runner;
        let by_unit = runner.distribute == Distribute::Unit
            && (runner.processes > 1 || runner.isolate == Isolate::Unit);
        if !by_unit || scenario[GroupId::ROOT].members.len() < 2 {
            return;
        }
        self.unit_ranks.clear();
        let mut scattered = false;
        for (rank, run) in order.chunk_by(|&a, &b| scenario[a].unit == scenario[b].unit).enumerate()
        {
            scattered |= *self.unit_ranks.entry(scenario[run[0]].unit).or_insert(rank) != rank;
        }
        if scattered {
            order.sort_by_cached_key(|&test| self.unit_ranks[&scenario[test].unit]);
        }
    }
}
