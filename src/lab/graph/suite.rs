//! The tests, sorted into families that behave alike, and what each does alone.

use super::state::{Effect, Recording};
use crate::{
    estimate::{Rate, Sampling},
    experiment::{Bench, Lab, Meter, Result},
    program::{Program, StageId},
    scenario::{
        Action, GroupId, Isolate, Nanos, ResourceId, Scenario, Scope, Step, TestId, analysis::Flow,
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
pub(crate) struct Suite<'a> {
    pub(super) scenario: &'a Scenario,
    pub(super) tests: Vec<TestId>,
    pub(super) families: Vec<Family>,
    family_of: Vec<u32>,
}

/// Tests that differ only in their names, so that one can stand for all.
pub(super) struct Family {
    pub members: Vec<TestId>,
    pub flow: Arc<Flow>,
    pub alone: Arc<Alone>,
    pub seat: Seat,
    /// Equal for families whose steps differ only in how long they work and sleep.
    pub shape: u32,
}

/// All that the runner's treatment of a test depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Seat {
    /// The innermost group around it that the runner opens and closes, but for the process.
    pub stage: Option<StageId>,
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
    pub fn is_needy(&self) -> bool {
        !self.can_pass() && !self.blamed
    }

    pub fn rate(&self) -> Rate {
        match self.certain {
            true => Rate::certain(self.can_fail()),
            false => Rate::sampled(self.failures, self.runs),
        }
    }
}

impl<'a> Suite<'a> {
    /// Sorts the tests, and runs one of each sort alone in `lab`.
    pub(super) fn new(scenario: &'a Scenario, lab: &Arc<Lab>, sampling: Sampling) -> Result<Self> {
        let runs = |&test: &TestId| scenario[test].is_due();
        let tests: Vec<_> = scenario.test_ids().filter(runs).collect();
        let (sorts, sort_of) = sort(&lab.program, &tests);
        let alone = run_alone(scenario, lab, &sorts, sampling)?;

        let runner = &scenario.runner;
        let units_matter = runner.isolate == Isolate::Unit
            || runner.processes > 1
            || sorts.iter().any(|sort| sort.flow.crashes);
        let mut families = Ordered::default();
        let mut family_of = vec![u32::MAX; scenario.tests.len()];
        for (&test, &index) in tests.iter().zip(&sort_of) {
            let (sort, unit) = (&sorts[index], units_matter.then_some(scenario[test].unit));
            let entry = families.entry((index, unit));
            family_of[test.index()] = entry.index() as u32;
            let family = entry.or_insert_with(|| Family {
                members: Vec::new(),
                flow: sort.flow.clone(),
                alone: alone[index].clone(),
                seat: Seat { unit, ..sort.seat },
                shape: sort.shape,
            });
            family.members.push(test);
        }
        Ok(Self { scenario, tests, families: families.into_values().collect(), family_of })
    }

    pub(super) fn family(&self, test: TestId) -> &Family {
        &self.families[self.family_of[test.index()] as usize]
    }

    /// The channels through which `family` shares `resources` with other tests.
    pub(super) fn channels(
        &self,
        family: &Family,
        resources: &[ResourceId],
    ) -> impl Iterator<Item = Channel> {
        let (scenario, unit) = (self.scenario, family.seat.unit);
        (resources.iter()).filter_map(move |&id| {
            match (scenario[id].scope, scenario.runner.isolate) {
                (Scope::Process, Isolate::Test) => None,
                (Scope::Process, Isolate::Unit) => Some((id, unit)),
                _ => Some((id, None)),
            }
        })
    }

    /// For each channel, the indexes of the families that have it among their `resources`.
    pub(super) fn index(
        &self,
        resources: impl Fn(&Flow) -> &[ResourceId],
    ) -> FxHashMap<Channel, Vec<usize>> {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (position, family) in self.families.iter().enumerate() {
            for channel in self.channels(family, resources(&family.flow)) {
                index.entry(channel).or_default().push(position);
            }
        }
        index
    }

    /// The unit whose process `family` runs in, where each unit has one.
    pub(super) fn process(&self, family: &Family) -> Option<GroupId> {
        (family.seat.unit).filter(|_| self.scenario.runner.isolate == Isolate::Unit)
    }
}

/// Tests that behave alike when alone.
struct Sort {
    first: TestId,
    flow: Arc<Flow>,
    seat: Seat,
    shape: u32,
}

/// The sorts of `tests`, and an index into them for each test.
fn sort(program: &Program, tests: &[TestId]) -> (Vec<Sort>, Vec<usize>) {
    let scenario = &**program.scenario();
    let (mut sorts, mut shapes) = (Ordered::default(), Ordered::default());
    let mut sort_of = Vec::with_capacity(tests.len());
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
        let stage = program.tests[copies[0].index()].stage;
        let seat = Seat {
            stage: stage.filter(|&stage| !program.stages[stage as usize].lasting),
            unit: None,
            parallel: first.parallel,
        };
        let [text, untimed] = [true, false].map(|timed| spell(&first.script.steps, timed));
        for &test in copies {
            let copy = flow.uses_copy.then_some(scenario[test].copy);
            if copy.is_none() && test != copies[0] {
                sort_of.push(sort_of[sort_of.len() - 1]);
                continue;
            }
            let entry = sorts.entry((text.clone(), hooks, seat, first.timeout, copy));
            sort_of.push(entry.index());
            entry.or_insert_with(|| Sort {
                first: test,
                flow: copy.map_or_else(|| flow.clone(), |_| Flow::of(scenario, test).into()),
                seat,
                shape: shapes.insert_full((untimed.clone(), hooks, copy), ()).0 as u32,
            });
        }
    }
    (sorts.into_values().collect(), sort_of)
}

/// `steps` as text; unless `timed`, without those that do nothing but take time.
fn spell(steps: &[Step], timed: bool) -> Arc<str> {
    fn add(steps: &[Step], timed: bool, text: &mut String) {
        for step in steps {
            if timed || !matches!(step.action, Action::Work(_) | Action::Sleep(_)) {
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
    scenario: &Scenario,
    lab: &Arc<Lab>,
    sorts: &[Sort],
    sampling: Sampling,
) -> Result<Vec<Arc<Alone>>> {
    let abandons = !scenario.runner.timeout_stops;
    let may_leak = |sort: &Sort| sort.flow.spawns || abandons && sort.flow.takes_time;
    let leak_check = (sorts.iter().any(may_leak))
        .then(|| Lab::new(scenario, super::Setup { leaks: true, ..lab.setup }));
    let benches = || {
        let meter = Meter::new(sampling);
        (lab.bench(&meter), leak_check.as_ref().map(|lab| lab.bench(&meter)))
    };
    let results: Vec<Result<_>> = (sorts.par_iter())
        .with_min_len(sorts.len() / 64 + 1)
        .map_init(benches, |(bench, leak_check), sort| {
            let (failures, runs, certain) = count_failures(bench, sort)?;
            let leaks = match leak_check {
                Some(bench) if sort.flow.spawns => count_failures(bench, sort)?.0 > failures,
                _ => false,
            };
            // A test that fails may also have leaked, which the counts cannot tell.
            let leaks = leaks || may_leak(sort) && failures > 0;
            let steady = certain || !sort.flow.is_random && (failures == 0 || failures == runs);
            let effect = match steady && !leaks {
                true if sort.flow.writes.is_empty() => Some(Effect::default()),
                true => Some(Recording::of(bench, sort.first)?),
                false => None,
            };
            let blamed =
                failures > 0 && bench.trial(&[sort.first], sort.first, bench.meter.seed(0))?.blamed;
            Ok(Arc::new(Alone { blamed, failures, runs, certain, leaks, effect }))
        })
        .collect();
    results.into_iter().collect()
}

/// How often a test fails alone, in how many runs, and whether one run says all.
fn count_failures(bench: &Bench, sort: &Sort) -> Result<(u64, u64, bool)> {
    /// A test whose draws decide only its time, and that in this many runs stays this far below its
    /// limit, is done.
    const GLANCE: u64 = 100;
    const MARGIN: Nanos = 1000;

    let scenario = bench.lab.program.scenario();
    let runner = &scenario.runner;
    let limits = [scenario[sort.first].timeout, runner.process_timeout];
    let limit = limits.into_iter().flatten().min().unwrap_or(Nanos::MAX);
    let only_slow = !(sort.flow.spawns || sort.flow.checks && sort.flow.is_random);
    let (mut failures, mut longest) = (0, 0);
    for run in 1..=bench.meter.runs {
        let trial = bench.trial(&[sort.first], sort.first, bench.meter.seed(run - 1))?;
        failures += u64::from(trial.outcome.is_failure());
        longest = trial.took.max(longest);
        if trial.certain || run == GLANCE && only_slow && failures == 0 && longest < limit / MARGIN
        {
            return Ok((failures, run, trial.certain));
        }
    }
    Ok((failures, bench.meter.runs, false))
}
