//! The tests, sorted into classes that behave alike, and what each does alone.

use super::state::{Effect, EffectRecorder};
use crate::{
    estimate::Rate,
    experiment::{Harness, Prober, Result, Setup},
    program::{Program, TrackedId},
    scenario::{
        GroupId, Isolate, Nanos, ResourceId, RunnerValue, Scenario, Scope, Step, TestId,
        analysis::Flow,
    },
};
use indexmap::IndexMap;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::Arc;

/// A map that keeps its order of insertion, so that no result depends on a hash.
pub(super) type Ordered<K, V> = IndexMap<K, V, FxBuildHasher>;

/// A resource as tests can share it: where each unit has a process, one for each unit.
pub(super) type Channel = (ResourceId, Option<GroupId>);

/// The selected tests of a scenario.
pub(crate) struct IndexedSuite<'a> {
    pub(super) scenario: &'a Scenario,
    pub(super) tests: Vec<TestId>,
    pub(super) classes: Vec<EquivalentTests>,
    class_of: Vec<u32>,
}

/// Tests that differ only in their names, so that one can stand for all.
pub(super) struct EquivalentTests {
    pub members: Vec<TestId>,
    pub flow: Arc<Flow>,
    pub alone: Arc<Alone>,
    pub placement: Placement,
    /// Equal for classes whose steps differ only in how long they work and sleep.
    pub shape: u32,
}

/// All that the runner's treatment of a test depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Placement {
    /// The innermost group around it that the runner opens and closes, but for the process.
    pub tracked: Option<TrackedId>,
    /// Its unit, if units bound processes or crashes.
    pub unit: Option<GroupId>,
    parallel: Option<bool>,
}

/// How a test fares with no other in the run.
pub(super) struct Alone {
    failures: u64,
    runs: u64,
    pub certain: bool,
    /// Whether it fails as the last of its group, through the teardown.
    blamed: bool,
    /// Whether a task of it can outlive it.
    pub leaks: bool,
    /// What it writes, if that is the same for every seed.
    pub effect: Option<Effect>,
}

impl Alone {
    pub fn can_fail(&self) -> bool {
        self.failures > 0
    }

    pub fn can_pass(&self) -> bool {
        self.failures < self.runs
    }

    /// Whether it cannot pass unless another test runs first.
    pub fn needs_setup(&self) -> bool {
        !self.can_pass() && !self.blamed
    }

    pub fn rate(&self) -> Rate {
        if self.certain {
            Rate::certain(self.can_fail())
        } else {
            Rate::sampled(self.failures, self.runs)
        }
    }
}

impl<'a> IndexedSuite<'a> {
    /// Puts the tests in classes, and runs one of each alone under `setup`.
    pub(super) fn new(harness: &Harness<'a>, setup: &Setup) -> Result<Self> {
        let scenario = harness.scenario;
        let runs = |&test: &TestId| scenario[test].is_due();
        let tests: Vec<_> = scenario.test_ids().filter(runs).collect();
        let (behaviours, behaviour_of) =
            distinct_behaviours(harness.prober(setup).program(), &tests);
        let alone = run_alone(harness, setup, &behaviours)?;

        let runner = &scenario.runner;
        let units_matter = runner.isolate == Isolate::Unit
            || runner.processes > 1
            || behaviours.iter().any(|behaviour| behaviour.flow.crashes);
        let mut classes = Ordered::default();
        let mut class_of = vec![u32::MAX; scenario.tests.len()];
        for (&test, &index) in tests.iter().zip(&behaviour_of) {
            let (behaviour, unit) =
                (&behaviours[index], units_matter.then_some(scenario[test].unit));
            let entry = classes.entry((index, unit));
            class_of[test.index()] = entry.index() as u32;
            let class = entry.or_insert_with(|| EquivalentTests {
                members: Vec::new(),
                flow: behaviour.flow.clone(),
                alone: alone[index].clone(),
                placement: Placement { unit, ..behaviour.placement },
                shape: behaviour.shape,
            });
            class.members.push(test);
        }
        Ok(Self { scenario, tests, classes: classes.into_values().collect(), class_of })
    }

    pub(super) fn class(&self, test: TestId) -> &EquivalentTests {
        &self.classes[self.class_of[test.index()] as usize]
    }

    /// The channels through which `class` shares `resources` with other tests.
    pub(super) fn channels(
        &self,
        class: &EquivalentTests,
        resources: &[ResourceId],
    ) -> impl Iterator<Item = Channel> {
        let (scenario, unit) = (self.scenario, class.placement.unit);
        (resources.iter()).filter_map(move |&id| {
            match (scenario[id].scope, scenario.runner.isolate) {
                (Scope::Process, Isolate::Test) => None,
                (Scope::Process, Isolate::Unit) => Some((id, unit)),
                _ => Some((id, None)),
            }
        })
    }

    /// For each channel, the indexes of the classes that have it among their `resources`.
    pub(super) fn index(
        &self,
        resources: impl Fn(&Flow) -> &[ResourceId],
    ) -> FxHashMap<Channel, Vec<usize>> {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (position, class) in self.classes.iter().enumerate() {
            for channel in self.channels(class, resources(&class.flow)) {
                index.entry(channel).or_default().push(position);
            }
        }
        index
    }

    /// The unit whose process `class` runs in, where each unit has one.
    pub(super) fn process(&self, class: &EquivalentTests) -> Option<GroupId> {
        (class.placement.unit).filter(|_| self.scenario.runner.isolate == Isolate::Unit)
    }
}

/// Tests that behave alike when alone.
struct Behaviour {
    first: TestId,
    flow: Arc<Flow>,
    placement: Placement,
    shape: u32,
}

/// The behaviours of `tests`, and an index into them for each test.
fn distinct_behaviours(program: &Program, tests: &[TestId]) -> (Vec<Behaviour>, Vec<usize>) {
    let scenario = &**program.scenario();
    let (mut behaviours, mut shapes) = (Ordered::default(), Ordered::default());
    let mut behaviour_of = Vec::with_capacity(tests.len());
    let same_script =
        |a: &TestId, b: &TestId| Arc::ptr_eq(&scenario[*a].script, &scenario[*b].script);
    for copies in tests.chunk_by(same_script) {
        let first = &scenario[copies[0]];
        let flow = Arc::new(Flow::of(scenario, copies[0]));
        let special = |&group: &GroupId| {
            let hooks = scenario[group].hooks.scripts();
            scenario[group].parallel.is_some() || hooks.iter().any(|hook| !hook.steps.is_empty())
        };
        let hooks = scenario.lineage(first.group).find(special);
        let tracked = program.tests[copies[0].index()].tracked;
        let placement = Placement {
            tracked: tracked.filter(|&tracked| !program.tracked_groups[tracked as usize].lasting),
            unit: None,
            parallel: first.parallel,
        };
        let [text, untimed] = [true, false].map(|timed| spell(&first.script.steps, timed));
        for &test in copies {
            let copy = flow.uses_copy.then_some(scenario[test].copy);
            if copy.is_none() && test != copies[0] {
                behaviour_of.push(behaviour_of[behaviour_of.len() - 1]);
                continue;
            }
            let entry = behaviours.entry((text.clone(), hooks, placement, first.timeout, copy));
            behaviour_of.push(entry.index());
            entry.or_insert_with(|| Behaviour {
                first: test,
                flow: copy.map_or_else(|| flow.clone(), |_| Flow::of(scenario, test).into()),
                placement,
                shape: shapes.insert_full((untimed.clone(), hooks, copy), ()).0 as u32,
            });
        }
    }
    (behaviours.into_values().collect(), behaviour_of)
}

/// `steps` as text; unless `timed`, without those that do nothing but take time.
fn spell(steps: &[Step], timed: bool) -> Arc<str> {
    fn add(steps: &[Step], timed: bool, text: &mut String) {
        for step in steps {
            if timed || !step.action.behaviour().is_delay() {
                text.push_str(&step.text);
                for block in step.action.blocks() {
                    text.push('{');
                    add(block, timed, text);
                    text.push('}');
                }
            }
        }
    }
    let mut text = String::new();
    add(steps, timed, &mut text);
    text.into()
}

fn run_alone(
    harness: &Harness,
    setup: &Setup,
    behaviours: &[Behaviour],
) -> Result<Vec<Arc<Alone>>> {
    let abandons = !setup.runner.timeout_stops;
    let may_leak =
        |behaviour: &Behaviour| behaviour.flow.spawns || abandons && behaviour.flow.takes_time;
    let leak_check = setup.with(RunnerValue::Leaks(true));
    let results: Vec<Result<_>> = (behaviours.par_iter())
        .with_min_len(behaviours.len() / 64 + 1)
        .map_init(harness.spawner(), |harness, behaviour| {
            let prober = &*harness.prober(setup);
            let (failures, runs, certain) = count_failures(prober, behaviour)?;
            let leaks = behaviour.flow.spawns
                && count_failures(&harness.prober(&leak_check), behaviour)?.0 > failures;
            // A test that fails may also have leaked, which the counts cannot tell.
            let leaks = leaks || may_leak(behaviour) && failures > 0;
            let steady =
                certain || !behaviour.flow.is_random && (failures == 0 || failures == runs);
            let effect = if !steady || leaks {
                None
            } else if behaviour.flow.writes.is_empty() {
                Some(Effect::default())
            } else {
                Some(EffectRecorder::of(prober, behaviour.first)?)
            };
            let blamed = failures > 0
                && prober
                    .ending(&[behaviour.first], behaviour.first, prober.seeds.get(0))?
                    .0
                    .blamed;
            Ok(Arc::new(Alone { blamed, failures, runs, certain, leaks, effect }))
        })
        .collect();
    results.into_iter().collect()
}

/// How often a test fails alone, in how many runs, and whether one run says all.
fn count_failures(prober: &Prober, behaviour: &Behaviour) -> Result<(u64, u64, bool)> {
    /// A test whose draws decide only its time, and that in this many runs stays this far below its
    /// limit, is done.
    const QUICK_RUNS: u64 = 100;
    const MARGIN: Nanos = 1000;

    let scenario = prober.program().scenario();
    let runner = &scenario.runner;
    let limits = [scenario[behaviour.first].timeout, runner.process_timeout];
    let limit = limits.into_iter().flatten().min().unwrap_or(Nanos::MAX);
    let only_slow = !(behaviour.flow.spawns || behaviour.flow.checks && behaviour.flow.is_random);
    let (mut failures, mut longest) = (0, 0);
    for run in 1..=prober.seeds.runs {
        let (ending, certain) =
            prober.ending(&[behaviour.first], behaviour.first, prober.seeds.get(run - 1))?;
        failures += u64::from(ending.outcome.is_failure());
        longest = ending.took.max(longest);
        if certain || run == QUICK_RUNS && only_slow && failures == 0 && longest < limit / MARGIN {
            return Ok((failures, run, certain));
        }
    }
    Ok((failures, prober.seeds.runs, false))
}
