//! The tests that can change what a given test finds, in classes with equal effects.

use super::{
    Alike, blame,
    state::{Effect, changes_nothing},
    suite::MeasuredSuite,
};
use crate::{
    experiment::{Ordered, Prober},
    scenario::{Isolate, ResourceId, Scope, TestId, analysis::sorted_set},
};
use rustc_hash::FxHashMap;
use std::sync::Mutex;

/// The tests whose writes can reach a test, directly or through one another.
pub(super) struct Writers {
    /// What it reads, what the writers of that read, and so on; sorted.
    pub resources: Vec<ResourceId>,
    /// The writers. Those that change the fresh state come first.
    pub classes: Vec<WriterClass>,
    /// How many classes those are.
    pub changing: usize,
    /// How many tests all classes have.
    pub tests: usize,
    /// Whether a later test can change what earlier ones did, by keeping their group open.
    pub has_tracked: bool,
    /// The lists made so far, by their classes, so that edges share them.
    lists: Mutex<FxHashMap<Vec<usize>, Alike>>,
}

/// Tests that do the same to the resources in question, whatever state they find.
pub(super) struct WriterClass {
    pub members: Vec<TestId>,
    /// Whether that is the same for every seed.
    pub steady: bool,
    /// Equal for classes that overwrite the same cells, and do nothing else that matters.
    pub cells: Option<usize>,
    /// Equal for classes that write the same resources, and by the same hook if by any.
    pub route: usize,
}

#[derive(PartialEq, Eq, Hash)]
enum WriterKey {
    Writes(Effect),
    Shape(usize),
    Class(usize),
}

impl Writers {
    /// Sorts the classes of tests that were `found` to write `resources`, by what they did alone.
    pub fn new(
        suite: &MeasuredSuite,
        prober: &Prober,
        resources: Vec<ResourceId>,
        found: &[usize],
    ) -> Self {
        let scenario = suite.scenario;
        let matters = |resource: &ResourceId| resources.binary_search(resource).is_ok();
        let lasting = resources.iter().any(|&id| scenario[id].scope == Scope::Machine);
        let process_bounds = lasting && scenario.runner.isolate != Isolate::None;
        let (mut classes, mut has_tracked) = (Ordered::default(), false);
        let (mut cell_sets, mut routes) = (Ordered::default(), Ordered::default());
        for &index in found {
            let class = &suite.equivalent[index];
            let (flow, alone) = (&class.flow, suite.alone_of(class));
            let effect = (alone.effect.as_ref().filter(|_| !flow.crashes)).map(|effect| {
                let writes = effect.iter().filter(|write| matters(&write.resource));
                writes.copied().collect::<Effect>()
            });
            let is_tracked = class.placement.tracked.is_some() || process_bounds;
            has_tracked |= is_tracked || flow.crashes;
            let idle = !is_tracked
                && effect.as_ref().is_some_and(|effect| changes_nothing(scenario, effect));
            let steady = alone.effect.is_some() && !flow.is_random;
            let mut cells = None;
            let key = match effect {
                Some(effect) if !flow.dependent_writes.iter().any(matters) => {
                    if steady && !is_tracked {
                        cells = Some(
                            cell_sets
                                .insert_full(sorted_set(effect.iter().map(|it| it.cell())), ())
                                .0,
                        );
                    }
                    WriterKey::Writes(effect)
                }
                Some(_) if !flow.is_random && !alone.can_fail() => WriterKey::Shape(class.shape),
                _ => WriterKey::Class(index),
            };
            let source = blame::source(prober.program(), class.members[0], &[&resources], false);
            let written: Vec<_> = flow.writes.iter().filter(|id| matters(id)).collect();
            let route =
                routes.insert_full((source.test().is_none().then_some(source), written), ()).0;
            let new = WriterClass { members: Vec::new(), steady, cells, route };
            classes
                .entry((idle, suite.serial_placement(class), key, route))
                .or_insert(new)
                .members
                .extend(&class.members);
        }
        classes.sort_by_key(|key, _| key.0);
        classes.values_mut().for_each(|class| class.members.sort_unstable());
        Self {
            tests: classes.values().map(|class| class.members.len()).sum(),
            changing: classes.partition_point(|key, _| !key.0),
            classes: classes.into_values().collect(),
            resources,
            has_tracked,
            lists: Mutex::default(),
        }
    }

    /// The tests of `classes`, if there are several.
    pub fn alike(&self, classes: &[usize]) -> Option<Alike> {
        let tests =
            || sorted_set(classes.iter().flat_map(|&it| &self.classes[it].members).copied()).into();
        let mut lists = self.lists.lock().expect("sorting does not panic");
        Some(lists.entry(classes.to_vec()).or_insert_with(tests).clone()).filter(|it| it.len() > 1)
    }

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
