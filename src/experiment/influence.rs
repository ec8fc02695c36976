//! Which tests can bear on which, from their steps alone. An experiment need run no others.

use super::{Channel, EquivalentTests, Ordered, TestClasses};
use crate::scenario::{GroupId, Isolate, ResourceId, Scope, TestId, analysis::sorted_set};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

/// Finds the tests that can change the state which a later test starts from.
pub(crate) struct WriterIndex<'a> {
    classes: &'a TestClasses<'a>,
    writers: FxHashMap<Channel, Vec<usize>>,
    /// The classes that can kill a process, and with it its state.
    crashers: FxHashMap<Option<GroupId>, Vec<usize>>,
}

impl<'a> WriterIndex<'a> {
    /// `may_crash` can rule out a class whose steps alone do not.
    pub fn new(classes: &'a TestClasses<'a>, may_crash: impl Fn(&EquivalentTests) -> bool) -> Self {
        let mut crashers = FxHashMap::<_, Vec<_>>::default();
        for (index, class) in classes.equivalent.iter().enumerate() {
            if class.flow.crashes && may_crash(class) {
                crashers.entry(classes.process(class)).or_default().push(index);
            }
        }
        Self { classes, writers: classes.index(|flow| &flow.writes), crashers }
    }

    /// The channels that `class` needs and that another test writes.
    pub fn shared_needs(&self, class: &EquivalentTests) -> Vec<Channel> {
        let is_other =
            |&writer: &usize| self.classes.equivalent[writer].members != class.members[..1];
        let written = |channel: &Channel| self.writers_of(channel).iter().any(is_other);
        (self.classes.channels(class, &class.flow.needs)).filter(written).collect()
    }

    /// A cheap measure of how many writers `needs` has.
    pub fn size(&self, needs: &[Channel]) -> usize {
        needs.iter().map(|channel| self.writers_of(channel).len()).sum()
    }

    /// The resources of `needs`, those that their writers depend on, and so on; then the classes
    /// that write any of them. Both are sorted.
    pub fn reach(&self, needs: &[Channel]) -> (Vec<ResourceId>, Vec<usize>) {
        let classes = self.classes;
        let mut channels: Ordered<Channel, ()> =
            needs.iter().map(|&channel| (channel, ())).collect();
        let (mut found, mut followed) = (Vec::new(), FxHashSet::default());
        let mut processes = FxHashSet::default();
        let mut next = 0;
        while let Some((&channel, ())) = channels.get_index(next) {
            next += 1;
            let (resource, process) = channel;
            let dies_with_process =
                classes.scenario[resource].scope == Scope::Process && processes.insert(process);
            let crashers = self.crashers.get(&process).filter(|_| dies_with_process);
            for &index in self.writers_of(&channel).iter().chain(crashers.into_iter().flatten()) {
                let class = &classes.equivalent[index];
                found.push(index);
                let is_dependent = class.flow.crashes
                    || class.flow.dependent_writes.binary_search(&resource).is_ok();
                if is_dependent && followed.insert(index) {
                    channels.extend(
                        classes.channels(class, &class.flow.needs).map(|needed| (needed, ())),
                    );
                }
            }
        }
        (sorted_set(channels.keys().map(|channel| channel.0)), sorted_set(found))
    }

    fn writers_of(&self, channel: &Channel) -> &[usize] {
        self.writers.get(channel).map_or(&[], Vec::as_slice)
    }
}

/// Tests that can bear on one another, in any order and at any width. Tests outside it can change
/// only when they start.
#[derive(Default)]
pub(crate) struct Component {
    /// In declared order.
    pub tests: Vec<TestId>,
    /// Whether they can delay one another past a limit, by their share of a process's time or of the
    /// cores, or can end one another's process.
    pub competes: bool,
}

impl TestClasses<'_> {
    /// Splits the tests into components.
    pub fn components(&self) -> Vec<Component> {
        let (scenario, runner) = (self.scenario, &self.scenario.runner);
        let count = scenario.tests.len();
        let (mut sets, mut competes) = (UnionFind::<u32>::new(count), vec![false; count]);
        let mut join = |tests: &mut dyn Iterator<Item = TestId>, compete: bool| {
            let mut first = None;
            for test in tests {
                sets.union(first.get_or_insert(test).0, test.0);
                competes[test.index()] |= compete;
            }
        };
        let members = |class: &usize| self.equivalent[*class].members.iter().copied();

        let readers = self.index(|flow| &flow.reads);
        for (channel, writers) in self.index(|flow| &flow.writes) {
            let readers = readers.get(&channel).map_or(&[][..], Vec::as_slice);
            if !readers.is_empty() || runner.race {
                join(&mut writers.iter().chain(readers).flat_map(members), false);
            }
        }
        for lockers in self.index(|flow| &flow.locks).values() {
            join(&mut lockers.iter().flat_map(members), false);
        }

        let mut processes = Ordered::<_, Vec<_>>::default();
        for &test in self.tests.iter().filter(|_| runner.isolate != Isolate::Test) {
            processes.entry(self.process(self.class(test))).or_default().push(test);
        }
        for tests in processes.values() {
            let time: f64 = tests.iter().map(|&test| self.identical_to(test).bounds.time).sum();
            let limit = runner.process_timeout.map(|limit| limit as f64 / f64::from(runner.count));
            if limit.is_some_and(|limit| time >= limit)
                || tests.iter().any(|&test| self.class(test).flow.crashes)
            {
                join(&mut tests.iter().copied(), true);
            }
        }
        if runner.cores.is_some() && self.equivalent.iter().any(|class| class.durations_matter) {
            let competing = |test: &&TestId| {
                self.class(**test).flow.works || self.class(**test).durations_matter
            };
            join(&mut self.tests.iter().filter(competing).copied(), true);
        }

        let mut components = Ordered::<_, Component>::default();
        for &test in &self.tests {
            let component = components.entry(sets.find_mut(test.0)).or_default();
            component.tests.push(test);
            component.competes |= competes[test.index()];
        }
        components.into_values().collect()
    }
}
