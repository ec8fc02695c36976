//! The tests of a scenario, in classes that one test can stand for.

use super::durations::{Bounds, Contention, Width, reaches_limit};
use crate::{
    program::{Program, TrackedId},
    scenario::{
        GroupId, Isolate, ResourceId, Scenario, Scope, Step, TestId,
        analysis::{Dependency, Flow, Pause, Sharing},
    },
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::Arc;

/// A map that keeps its order of insertion, so that no result depends on a hash.
pub(crate) type Ordered<K, V> = IndexMap<K, V, FxBuildHasher>;

/// A resource as tests can share it: where each unit has a process, one for each unit.
pub(crate) type Channel = (ResourceId, Option<GroupId>);

/// The tests that run, grouped in two ways.
pub(crate) struct TestClasses<'a> {
    pub scenario: &'a Scenario,
    /// In declared order.
    pub tests: Vec<TestId>,
    pub equivalent: Vec<EquivalentTests>,
    pub identical: Vec<IdenticalTests>,
    /// At greater widths, durations may matter where they are said not to.
    pub width: Width,
    identical_of: Vec<u32>,
    /// Whether units bound processes or crashes.
    units_are_bounds: bool,
}

/// Tests that differ only in their names, and in durations that cannot matter. As long as tests run
/// one at a time, one of them can stand for all.
pub(crate) struct EquivalentTests {
    pub members: Vec<TestId>,
    pub flow: Arc<Flow>,
    pub sharing: Arc<Sharing>,
    pub placement: Placement,
    /// Whether the time that its steps take, or that other tests cost it, can change how it ends.
    pub durations_matter: bool,
    /// Equal for classes that differ only in their units, and so behave alike when alone. These
    /// numbers first occur in ascending order, from 0.
    pub behaviour: usize,
    /// Equal for classes whose steps differ only in their durations.
    pub shape: usize,
    /// Equal for classes whose steps differ only in their durations and other numbers.
    pub outline: usize,
}

/// Tests that differ only in their names, so that one can stand for all even beside other tests.
pub(crate) struct IdenticalTests {
    pub members: Vec<TestId>,
    /// An index into [`TestClasses::equivalent`].
    pub class: usize,
    pub bounds: Bounds,
}

/// All that the runner's treatment of a test depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Placement {
    /// The innermost group around it that the runner opens and closes, but for the process.
    pub tracked: Option<TrackedId>,
    /// Its unit, if units bound processes or crashes, or are shared out among workers.
    pub unit: Option<GroupId>,
    parallel: Option<bool>,
}

impl EquivalentTests {
    /// Whether every seed gives it the same outcome, as long as tests run one at a time.
    pub fn is_steady(&self) -> bool {
        !self.durations_matter && !self.flow.is_random
    }
}

/// Steps without their durations, in their hooks.
struct Shape {
    flow: Arc<Flow>,
    sharing: Arc<Sharing>,
    outline: usize,
}

impl<'a> TestClasses<'a> {
    /// Groups the tests, given `program`, which is `scenario` under any setup.
    pub(super) fn new(scenario: &'a Scenario, program: &Program) -> Self {
        let runner = &scenario.runner;

        let tests: Vec<_> = scenario.test_ids().filter(|&test| scenario[test].is_due()).collect();
        let (shapes, texts, text_of) = read_steps(program, &tests);
        let bounds: Vec<_> = texts.iter().map(|&(test, _)| Bounds::of(scenario, test)).collect();

        let width = Width::of(runner, tests.len());
        let contention = Contention::new(scenario, &bounds, width, tests.len());
        let shares_machine = scenario.resources.iter().any(|it| it.scope == Scope::Machine);
        let units_are_bounds =
            runner.isolate == Isolate::Unit || shapes.iter().any(|shape| shape.flow.crashes);
        let units_matter = units_are_bounds
            || runner.processes > 1
            || shares_machine && !runner.profile.tool().splits_units;

        let mut behaviours = IndexSet::<_, FxBuildHasher>::default();
        let (mut equivalent, mut identical) = (Ordered::default(), Ordered::default());
        let mut identical_of = vec![u32::MAX; scenario.tests.len()];
        for (&test, &text) in tests.iter().zip(&text_of) {
            let (shape, bounds) = (texts[text].1, bounds[text]);
            let Shape { flow, sharing, outline } = &shapes[shape];
            let durations_matter = flow.spawns
                || flow.reads_clock
                || reaches_limit(scenario, test, contention.longest_time(&bounds));
            let tracked = program.tests[test.index()].tracked;
            let tracked =
                tracked.filter(|&tracked| !program.tracked_groups[tracked as usize].lasting);
            let placement = Placement { tracked, unit: None, parallel: scenario[test].parallel };
            let timing = (text, scenario[test].timeout);
            let (behaviour, _) =
                behaviours.insert_full((shape, placement, durations_matter.then_some(timing)));

            let unit = units_matter.then_some(scenario[test].unit);
            let entry = equivalent.entry((behaviour, unit));
            let class = entry.index();
            let new = || EquivalentTests {
                members: Vec::new(),
                flow: flow.clone(),
                sharing: sharing.clone(),
                placement: Placement { unit, ..placement },
                durations_matter,
                behaviour,
                shape,
                outline: *outline,
            };
            entry.or_insert_with(new).members.push(test);

            let entry = identical.entry((class, timing));
            identical_of[test.index()] = entry.index() as u32;
            entry
                .or_insert(IdenticalTests { members: Vec::new(), class, bounds })
                .members
                .push(test);
        }
        let (equivalent, identical) =
            (equivalent.into_values().collect(), identical.into_values().collect());
        Self { scenario, tests, equivalent, identical, width, identical_of, units_are_bounds }
    }

    pub fn class(&self, test: TestId) -> &EquivalentTests {
        &self.equivalent[self.identical_to(test).class]
    }

    pub fn identical_to(&self, test: TestId) -> &IdenticalTests {
        &self.identical[self.identical_of[test.index()] as usize]
    }

    /// What is left of the placement of `class` when tests run one at a time.
    pub fn serial_placement(&self, class: &EquivalentTests) -> Placement {
        let unit = class.placement.unit.filter(|_| self.units_are_bounds);
        Placement { unit, ..class.placement }
    }

    /// The longest that `test` takes by itself, if it runs and is steady.
    pub(super) fn steady_time(&self, test: TestId) -> Option<f64> {
        let same = self.identical.get(self.identical_of[test.index()] as usize)?;
        self.equivalent[same.class].is_steady().then_some(same.bounds.time)
    }

    /// Whether `test` runs, and makes the same draws at a seed whatever other tests do.
    pub(super) fn has_own_draws(&self, test: TestId) -> bool {
        let same = self.identical.get(self.identical_of[test.index()] as usize);
        let flow = same.map(|same| &self.equivalent[same.class].flow);
        flow.is_some_and(|flow| flow.needs.is_empty() && !flow.spawns && !flow.reads_clock)
    }

    /// The channel through which `class` shares `resource` with other tests, if it does.
    pub fn channel(&self, class: &EquivalentTests, resource: ResourceId) -> Option<Channel> {
        match (self.scenario[resource].scope, self.scenario.runner.isolate) {
            (Scope::Process, Isolate::Test) => None,
            (Scope::Process, Isolate::Unit) => Some((resource, class.placement.unit)),
            _ => Some((resource, None)),
        }
    }

    pub fn channels(
        &self,
        class: &EquivalentTests,
        resources: &[ResourceId],
    ) -> impl Iterator<Item = Channel> {
        resources.iter().filter_map(|&resource| self.channel(class, resource))
    }

    /// For each channel, the indexes of the classes that have it among their `resources`.
    pub fn index(
        &self,
        resources: impl Fn(&Flow) -> &[ResourceId],
    ) -> FxHashMap<Channel, Vec<usize>> {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (position, class) in self.equivalent.iter().enumerate() {
            for channel in self.channels(class, resources(&class.flow)) {
                index.entry(channel).or_default().push(position);
            }
        }
        index
    }

    /// The unit whose process `class` runs in, where each unit has one.
    pub fn process(&self, class: &EquivalentTests) -> Option<GroupId> {
        (class.placement.unit).filter(|_| self.scenario.runner.isolate == Isolate::Unit)
    }
}

/// The shapes of `tests`; their distinct texts, each as a test and its shape; and the text of each.
fn read_steps(
    program: &Program,
    tests: &[TestId],
) -> (Vec<Shape>, Vec<(TestId, usize)>, Vec<usize>) {
    let scenario = &**program.scenario();
    let (mut shapes, mut texts) = (Ordered::default(), Ordered::default());
    let mut outlines = IndexSet::<String, FxBuildHasher>::default();
    let mut text_of = Vec::with_capacity(tests.len());
    for copies in tests.chunk_by(|a, b| Arc::ptr_eq(&scenario[*a].script, &scenario[*b].script)) {
        let first = &scenario[copies[0]];
        let is_special = |&group: &GroupId| {
            let hooks = scenario[group].hooks.scripts();
            scenario[group].parallel.is_some() || hooks.iter().any(|hook| !hook.steps.is_empty())
        };
        let hooks = scenario.lineage(first.group).find(is_special);
        let uses_copy = program.footprints(copies[0]).any(|steps| steps.reads_copy);
        let [timed, untimed] = [true, false].map(|timed| spell(&first.script.steps, timed));
        let outline = outlines.insert_full(untimed.replace(|it: char| it.is_ascii_digit(), "")).0;
        for same in copies.chunks(if uses_copy { 1 } else { copies.len() }) {
            let test = same[0];
            let entry = shapes.entry((
                untimed.clone(),
                hooks,
                first.timers,
                uses_copy.then_some(scenario[test].copy),
            ));
            let shape = entry.index();
            entry.or_insert_with(|| Shape {
                flow: Flow::of(scenario, test).into(),
                sharing: Sharing::of(scenario, test).into(),
                outline,
            });
            let entry = texts.entry((timed.clone(), shape));
            text_of.extend(std::iter::repeat_n(entry.index(), same.len()));
            entry.or_insert((test, shape));
        }
    }
    (shapes.into_values().collect(), texts.into_values().collect(), text_of)
}

/// `steps` as text; unless `timed`, without the durations that depend on nothing but draws.
fn spell(steps: &[Step], timed: bool) -> Arc<str> {
    fn add(steps: &[Step], timed: bool, text: &mut String) {
        for step in steps {
            let behaviour = step.action.behaviour();
            let is_kept = timed
                || behaviour.expressions().any(|it| it.depends_on(|on| on != Dependency::Draw));
            text.push_str(match behaviour.pause {
                Some(Pause::Work(_)) if !is_kept => "work",
                Some(Pause::Sleep(_)) if !is_kept => "sleep",
                _ => &step.text,
            });
            for block in behaviour.blocks {
                text.push('{');
                add(block, timed, text);
                text.push('}');
            }
        }
    }
    let mut text = String::new();
    add(steps, timed, &mut text);
    text.into()
}
