//! The tests that can change what a given test finds, in classes with equal effects.

use super::{
    state::{Effect, changes_nothing},
    suite::{Channel, Family, Ordered, Suite},
};
use crate::{
    experiment::Meter,
    scenario::{GroupId, Isolate, ResourceId, Scope, TestId},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// All that can come between a fresh start and what a test reads.
pub(super) struct Cast {
    /// What it reads, what the writers of that read, and so on; sorted.
    pub resources: Vec<ResourceId>,
    /// The writers. Those that change the fresh state come first.
    pub classes: Vec<Class>,
    /// How many classes those are.
    pub openers: usize,
    /// Whether a later test can change what earlier ones did, by keeping their group open.
    pub staged: bool,
}

/// Tests that do the same to a cast's resources, whatever state they find.
pub(super) struct Class {
    pub members: Vec<TestId>,
    /// Whether that is the same for every seed.
    pub steady: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Writes(Effect),
    Shape(u32),
    Family(usize),
}

/// Finds casts, once for all tests that need the same resources.
pub(super) struct Casting<'a> {
    suite: &'a Suite<'a>,
    writers: FxHashMap<Channel, Vec<usize>>,
    /// The families that can kill a process, and with it its state.
    crashers: FxHashMap<Option<GroupId>, Vec<usize>>,
    known: FxHashMap<Vec<Channel>, Rc<Cast>>,
}

impl<'a> Casting<'a> {
    pub fn new(suite: &'a Suite) -> Self {
        let mut crashers = FxHashMap::<_, Vec<_>>::default();
        for (index, family) in suite.families.iter().enumerate() {
            if family.flow.crashes
                && (family.alone.leaks || !family.flow.spawns || family.alone.can_fail())
            {
                crashers.entry(suite.process(family)).or_default().push(index);
            }
        }
        Self {
            suite,
            writers: suite.index(|flow| &flow.writes),
            crashers,
            known: FxHashMap::default(),
        }
    }

    /// The channels that `family` needs and that another test writes.
    pub fn view(&self, family: &Family) -> Vec<Channel> {
        let is_other = |&writer: &usize| self.suite.families[writer].members != family.members[..1];
        let written = |channel: &Channel| self.writers_of(channel).iter().any(is_other);
        (self.suite.channels(family, &family.flow.needs)).filter(written).collect()
    }

    /// A cheap measure of how large the cast of `view` is.
    pub fn size(&self, view: &[Channel]) -> usize {
        view.iter().map(|channel| self.writers_of(channel).len()).sum()
    }

    /// The cast of `view`; none if it is new and the work has run out.
    pub fn cast(&mut self, view: &[Channel], meter: &Meter) -> Option<Rc<Cast>> {
        if !self.known.contains_key(view) && !meter.is_spent() {
            let (resources, families) = self.slice(view);
            meter.charge(8 * families.len() as u64);
            let cast = self.classify(resources, &families);
            self.known.insert(view.to_vec(), cast.into());
        }
        self.known.get(view).cloned()
    }

    fn writers_of(&self, channel: &Channel) -> &[usize] {
        self.writers.get(channel).map_or(&[], Vec::as_slice)
    }

    fn slice(&self, view: &[Channel]) -> (Vec<ResourceId>, Vec<usize>) {
        let suite = self.suite;
        let mut channels: Ordered<Channel, ()> =
            view.iter().map(|&channel| (channel, ())).collect();
        let (mut families, mut followed) = (FxHashSet::default(), FxHashSet::default());
        let mut processes = FxHashSet::default();
        let mut next = 0;
        while let Some((&channel, ())) = channels.get_index(next) {
            next += 1;
            let (resource, process) = channel;
            let mortal =
                suite.scenario[resource].scope == Scope::Process && processes.insert(process);
            let crashers = self.crashers.get(&process).filter(|_| mortal);
            for &index in self.writers_of(&channel).iter().chain(crashers.into_iter().flatten()) {
                let family = &suite.families[index];
                families.insert(index);
                let swayed = family.flow.crashes
                    || family.flow.dependent_writes.binary_search(&resource).is_ok();
                if swayed && followed.insert(index) {
                    channels.extend(
                        suite.channels(family, &family.flow.needs).map(|needed| (needed, ())),
                    );
                }
            }
        }
        let mut resources: Vec<_> = channels.keys().map(|channel| channel.0).collect();
        resources.sort_unstable();
        resources.dedup();
        let mut families: Vec<_> = families.into_iter().collect();
        families.sort_unstable();
        (resources, families)
    }

    fn classify(&self, resources: Vec<ResourceId>, families: &[usize]) -> Cast {
        let scenario = self.suite.scenario;
        let matters = |resource: &ResourceId| resources.binary_search(resource).is_ok();
        let lasting = resources.iter().any(|&id| scenario[id].scope == Scope::Machine);
        let process_bounds = lasting && scenario.runner.isolate != Isolate::None;
        let (mut classes, mut staged) = (Ordered::default(), false);
        for &index in families {
            let family = &self.suite.families[index];
            let effect =
                (family.alone.effect.as_ref().filter(|_| !family.flow.crashes)).map(|effect| {
                    let writes = effect.iter().filter(|write| matters(&write.resource));
                    writes.copied().collect::<Effect>()
                });
            let framed = family.seat.stage.is_some() || process_bounds;
            staged |= framed || family.flow.crashes;
            let idle =
                !framed && effect.as_ref().is_some_and(|effect| changes_nothing(scenario, effect));
            let likeness = match effect {
                Some(effect) if !family.flow.dependent_writes.iter().any(matters) => {
                    Likeness::Writes(effect)
                }
                Some(_) if !family.flow.is_random && !family.alone.can_fail() => {
                    Likeness::Shape(family.shape)
                }
                _ => Likeness::Family(index),
            };
            let class = classes.entry((idle, family.seat, likeness)).or_insert(Class {
                members: Vec::new(),
                steady: family.alone.effect.is_some() && !family.flow.is_random,
            });
            class.members.extend(&family.members);
        }
        classes.sort_by_key(|key, _| key.0);
        classes.values_mut().for_each(|class| class.members.sort_unstable());
        Cast {
            openers: classes.partition_point(|key, _| !key.0),
            classes: classes.into_values().collect(),
            resources,
            staged,
        }
    }
}

impl Cast {
    /// The first tests that play `classes`, none of them twice and none of them `absent`.
    pub fn enact(&self, classes: &[usize], absent: TestId) -> Option<Vec<TestId>> {
        let mut players = FxHashMap::default();
        let next = |&class: &usize| {
            let members = || self.classes[class].members.iter().filter(|&&test| test != absent);
            players.entry(class).or_insert_with(members).next().copied()
        };
        classes.iter().map(next).collect()
    }

    /// Every set of tests that can play `classes`, in their order, without any test in `absent`.
    /// If there are more than `most`, only enough for every test to be in one; then also `false`.
    pub fn enactments(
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
            // A class's players go in declared order, and leave enough for its later places.
            let previous = classes[..place].iter().rposition(|&other| other == class);
            let later = classes[place + 1..].iter().filter(|&&other| other == class).count();
            let usable = members(class).count().saturating_sub(later);
            let longer = sets.iter().flat_map(|set: &Vec<TestId>| {
                let follows = move |test: &TestId| previous.is_none_or(|at| set[at] < *test);
                let players = members(class).take(usable).filter(follows);
                players.map(move |test| [set, &[test][..]].concat())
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
