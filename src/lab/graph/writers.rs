//! The tests that can change what a given test finds, in classes with equal effects.

use super::{
    state::{Effect, changes_nothing},
    suite::{Channel, EquivalentTests, IndexedSuite, Ordered},
};
use crate::{
    experiment::Budget,
    scenario::{GroupId, Isolate, ResourceId, Scope, TestId},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// The tests whose writes can reach a test, directly or through one another.
pub(super) struct Writers {
    /// What it reads, what the writers of that read, and so on; sorted.
    pub resources: Vec<ResourceId>,
    /// The writers. Those that change the fresh state come first.
    pub classes: Vec<WriterClass>,
    /// How many classes those are.
    pub changing: usize,
    /// Whether a later test can change what earlier ones did, by keeping their group open.
    pub has_tracked: bool,
}

/// Tests that do the same to the resources in question, whatever state they find.
pub(super) struct WriterClass {
    pub members: Vec<TestId>,
    /// Whether that is the same for every seed.
    pub steady: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum WriterKey {
    Writes(Effect),
    Shape(u32),
    EquivalentTests(usize),
}

/// Finds [`Writers`], once for all tests that need the same resources.
pub(super) struct WriterIndex<'a> {
    suite: &'a IndexedSuite<'a>,
    writers: FxHashMap<Channel, Vec<usize>>,
    /// The classes that can kill a process, and with it its state.
    crashers: FxHashMap<Option<GroupId>, Vec<usize>>,
    known: FxHashMap<Vec<Channel>, Rc<Writers>>,
}

impl<'a> WriterIndex<'a> {
    pub fn new(suite: &'a IndexedSuite) -> Self {
        let mut crashers = FxHashMap::<_, Vec<_>>::default();
        for (index, class) in suite.classes.iter().enumerate() {
            if class.flow.crashes
                && (class.alone.leaks || !class.flow.spawns || class.alone.can_fail())
            {
                crashers.entry(suite.process(class)).or_default().push(index);
            }
        }
        Self {
            suite,
            writers: suite.index(|flow| &flow.writes),
            crashers,
            known: FxHashMap::default(),
        }
    }

    /// The channels that `class` needs and that another test writes.
    pub fn shared_needs(&self, class: &EquivalentTests) -> Vec<Channel> {
        let is_other = |&writer: &usize| self.suite.classes[writer].members != class.members[..1];
        let written = |channel: &Channel| self.writers_of(channel).iter().any(is_other);
        (self.suite.channels(class, &class.flow.needs)).filter(written).collect()
    }

    /// A cheap measure of how many writers `needs` has.
    pub fn size(&self, needs: &[Channel]) -> usize {
        needs.iter().map(|channel| self.writers_of(channel).len()).sum()
    }

    /// The writers behind `needs`; none if they are new and the work has run out.
    pub fn find(&mut self, needs: &[Channel], budget: &Budget) -> Option<Rc<Writers>> {
        if !self.known.contains_key(needs) && !budget.is_spent() {
            let (resources, classes) = self.reach(needs);
            budget.charge(8 * classes.len() as u64);
            let writers = self.classify(resources, &classes);
            self.known.insert(needs.to_vec(), writers.into());
        }
        self.known.get(needs).cloned()
    }

    fn writers_of(&self, channel: &Channel) -> &[usize] {
        self.writers.get(channel).map_or(&[], Vec::as_slice)
    }

    fn reach(&self, needs: &[Channel]) -> (Vec<ResourceId>, Vec<usize>) {
        let suite = self.suite;
        let mut channels: Ordered<Channel, ()> =
            needs.iter().map(|&channel| (channel, ())).collect();
        let (mut classes, mut followed) = (FxHashSet::default(), FxHashSet::default());
        let mut processes = FxHashSet::default();
        let mut next = 0;
        while let Some((&channel, ())) = channels.get_index(next) {
            next += 1;
            let (resource, process) = channel;
            let dies_with_process =
                suite.scenario[resource].scope == Scope::Process && processes.insert(process);
            let crashers = self.crashers.get(&process).filter(|_| dies_with_process);
            for &index in self.writers_of(&channel).iter().chain(crashers.into_iter().flatten()) {
                let class = &suite.classes[index];
                classes.insert(index);
                let is_dependent = class.flow.crashes
                    || class.flow.dependent_writes.binary_search(&resource).is_ok();
                if is_dependent && followed.insert(index) {
                    channels.extend(
                        suite.channels(class, &class.flow.needs).map(|needed| (needed, ())),
                    );
                }
            }
        }
        let mut resources: Vec<_> = channels.keys().map(|channel| channel.0).collect();
        resources.sort_unstable();
        resources.dedup();
        let mut classes: Vec<_> = classes.into_iter().collect();
        classes.sort_unstable();
        (resources, classes)
    }

    fn classify(&self, resources: Vec<ResourceId>, found: &[usize]) -> Writers {
        let scenario = self.suite.scenario;
        let matters = |resource: &ResourceId| resources.binary_search(resource).is_ok();
        let lasting = resources.iter().any(|&id| scenario[id].scope == Scope::Machine);
        let process_bounds = lasting && scenario.runner.isolate != Isolate::None;
        let (mut classes, mut has_tracked) = (Ordered::default(), false);
        for &index in found {
            let class = &self.suite.classes[index];
            let effect =
                (class.alone.effect.as_ref().filter(|_| !class.flow.crashes)).map(|effect| {
                    let writes = effect.iter().filter(|write| matters(&write.resource));
                    writes.copied().collect::<Effect>()
                });
            let is_tracked = class.placement.tracked.is_some() || process_bounds;
            has_tracked |= is_tracked || class.flow.crashes;
            let idle = !is_tracked
                && effect.as_ref().is_some_and(|effect| changes_nothing(scenario, effect));
            let key = match effect {
                Some(effect) if !class.flow.dependent_writes.iter().any(matters) => {
                    WriterKey::Writes(effect)
                }
                Some(_) if !class.flow.is_random && !class.alone.can_fail() => {
                    WriterKey::Shape(class.shape)
                }
                _ => WriterKey::EquivalentTests(index),
            };
            let writers = classes.entry((idle, class.placement, key)).or_insert(WriterClass {
                members: Vec::new(),
                steady: class.alone.effect.is_some() && !class.flow.is_random,
            });
            writers.members.extend(&class.members);
        }
        classes.sort_by_key(|key, _| key.0);
        classes.values_mut().for_each(|class| class.members.sort_unstable());
        Writers {
            changing: classes.partition_point(|key, _| !key.0),
            classes: classes.into_values().collect(),
            resources,
            has_tracked,
        }
    }
}

impl Writers {
    /// The first tests of `classes`, one for each entry, without repeats and without `absent`.
    pub fn pick_tests(&self, classes: &[usize], absent: TestId) -> Option<Vec<TestId>> {
        let mut unused = FxHashMap::default();
        let next = |&class: &usize| {
            let members = || self.classes[class].members.iter().filter(|&&test| test != absent);
            unused.entry(class).or_insert_with(members).next().copied()
        };
        classes.iter().map(next).collect()
    }

    /// Every such choice of tests, without any in `absent`.
    /// If there are more than `most`, only enough for every test to be in one; then also `false`.
    pub fn all_picks(
        &self,
        classes: &[usize],
        absent: &[TestId],
        most: usize,
    ) -> (Vec<Vec<TestId>>, bool) {
        let members = |class: usize| {
            let members = self.classes[class].members.iter().copied();
            members.filter(|test| !absent.contains(test))
        };
        let most = if classes.len() == 1 { usize::MAX } else { most };
        let (mut sets, mut complete) = (vec![Vec::new()], true);
        for (place, &class) in classes.iter().enumerate() {
            // A class's tests go in declared order, and leave enough for its later places.
            let previous = classes[..place].iter().rposition(|&other| other == class);
            let later = classes[place + 1..].iter().filter(|&&other| other == class).count();
            let usable = members(class).count().saturating_sub(later);
            let longer = sets.iter().flat_map(|set: &Vec<TestId>| {
                let follows = move |test: &TestId| previous.is_none_or(|at| set[at] < *test);
                let unused = members(class).take(usable).filter(follows);
                unused.map(move |test| [set, &[test][..]].concat())
            });
            sets = longer.take(most.saturating_add(1)).collect();
            if sets.len() > most {
                complete = false;
                sets.truncate(1);
            }
        }
        if !complete && let Some(first) = sets.first().cloned() {
            sets.truncate(1);
            for (place, &class) in classes.iter().enumerate() {
                if !classes[place + 1..].contains(&class) {
                    sets.extend(
                        members(class)
                            .filter(|test| !first.contains(test))
                            .map(|test| [&first[..place], &[test], &first[place + 1..]].concat())
                            .take(most * 1000 / classes.len()),
                    );
                }
            }
        }
        (sets, complete)
    }
}
