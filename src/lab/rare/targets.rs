//! The tests to search, each with the draws that can bear on it.

use super::{
    search::{self, Found},
    tilt::Bench,
};
use crate::{
    estimate::{Progress, Sampling},
    experiment::{Harness, Outcomes, Setup, TestClasses},
    program::Program,
    scenario::{
        Distribution, Hook, Owner, ResourceId, Scenario, TestId,
        analysis::{Footprint, sorted_set},
        edit::{Draw, DrawPlace},
    },
    sim::{Seed, Simulator, Stream},
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// With fewer runs than this, a test is not searched.
const FEWEST_RUNS: u64 = 500;
/// A way of failing that costs more than this has a chance of about 1e-43.
const NEGLIGIBLE_COST: f64 = 100.0;

/// How far a search goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Any draw, and any way of failing.
    AllDraws,
    /// Only `chance` and draws with no upper end, and no way that is beyond all belief.
    Tails,
}

/// What the searches may take.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The runs for each test.
    pub runs: u64,
    /// The executions of tests for all together.
    pub work: u64,
    pub seed: Seed,
}

/// A search would have had too few runs.
pub(super) struct TooCostly;

/// Some tests of a scenario, ready to be searched under one setup.
pub(super) struct Targets<'a> {
    /// As it is written.
    pub scenario: &'a Scenario,
    pub setup: &'a Setup,
    /// With the setup made, and the draws numbered.
    pub program: Program,
    pub draws: Vec<Draw>,
    /// The tests that a run has.
    pub suite_size: u64,
    targets: Vec<Target>,
    /// For each set of tests that can bear on one another, the draws to tilt.
    tilted: Vec<Vec<u32>>,
    reach: Reach,
}

pub(super) struct Target {
    pub test: TestId,
    /// Whether it fares the same without the other tests.
    pub is_independent: bool,
    /// Its index in `tilted`.
    company: usize,
}

impl<'a> Targets<'a> {
    /// Those of `tests` that a draw within `reach` could fail; none if there are none.
    pub fn new(
        scenario: &'a Scenario,
        setup: &'a Setup,
        tests: &FxHashSet<TestId>,
        reach: Reach,
    ) -> Option<Self> {
        // Numbers are given before the edits, since a pin names a step as it is written.
        let unedited = Setup::as_written(&setup.runner).apply(scenario);
        let (mut numbered, draws) = unedited.with_numbered_draws();
        let mut by_owner = FxHashMap::<_, Vec<u32>>::default();
        for (number, draw) in (0..).zip(&draws).filter(|(_, draw)| reach.has(draw)) {
            by_owner.entry(DrawOwner::of(draw)).or_default().push(number);
        }
        if by_owner.is_empty() || tests.is_empty() {
            return None;
        }

        let edited = setup.apply(scenario);
        let classes = Harness::new(&edited, Sampling::default(), &()).classes;
        let (mut targets, mut tilted) = (Vec::new(), Vec::new());
        for component in classes.components() {
            let (company, before) = (&component.tests, targets.len());
            if !company.iter().any(|test| tests.contains(test)) {
                continue;
            }
            let owners = company.iter().flat_map(|&test| DrawOwner::all_of(scenario, test));
            let mut own =
                sorted_set(owners.filter_map(|owner| by_owner.get(&owner)).flatten().copied());
            let is_timeless = !component.competes
                && (company.len() == 1 || !setup.is_parallel())
                && company.iter().all(|&test| !classes.class(test).durations_matter);
            if is_timeless && reach == Reach::Tails {
                let is_time = |it: &Draw| it.is_delay() || matches!(it.place, DrawPlace::Runner(_));
                own.retain(|&number| !is_time(&draws[number as usize]));
            }
            for &test in company.iter().filter(|test| !own.is_empty() && tests.contains(test)) {
                let class = classes.class(test);
                let is_independent = company.len() == 1 && ignores_its_place(&classes, test);
                let can_fail = class.flow.checks || class.flow.crashes || class.durations_matter;
                if can_fail || !is_independent {
                    targets.push(Target { test, is_independent, company: tilted.len() });
                }
            }
            if targets.len() > before {
                tilted.push(own);
            }
        }
        if targets.is_empty() {
            return None;
        }
        numbered.edit(&setup.edits);
        let (program, suite_size) = (Program::compile(numbered), classes.tests.len() as u64);
        Some(Self { scenario, setup, program, draws, suite_size, targets, tilted, reach })
    }

    /// What each test's search finds, on all cores.
    pub fn search(
        &self,
        Effort { runs, work, seed }: Effort,
        progress: &dyn Progress,
    ) -> Vec<(&Target, Result<Option<Found>, TooCostly>)> {
        let work = work / self.targets.len() as u64;
        let dearest = if self.reach == Reach::Tails { NEGLIGIBLE_COST } else { f64::INFINITY };
        let search = |(simulator, outcomes): &mut (Simulator, Outcomes), target: &Target| {
            let &Target { test, is_independent, company } = target;
            let affordable = if is_independent { work } else { work / self.suite_size };
            if affordable < FEWEST_RUNS {
                return Err(TooCostly);
            }
            let mut bench = Bench {
                simulator,
                outcomes,
                draws: &self.draws,
                profile: self.setup.runner.profile,
                test,
                is_independent,
                is_thrifty: self.reach == Reach::Tails,
                random: Stream::new(seed.0 as u64, (seed.0 >> 64) as u64, test.0.into()).fork(),
                occurrences: Vec::new(),
                keys: FxHashSet::default(),
                runs: 0,
                endless_runs: 0,
            };
            Ok(search::search(&mut bench, &self.tilted[company], runs.min(affordable), dearest))
        };
        progress.begin(self.targets.len() as u64, "tests");
        let targets = self.targets.par_iter().with_min_len(self.targets.len() / 64 + 1);
        let results = targets.map_init(
            || (Simulator::new(&self.program), Outcomes::default()),
            |tools, target| {
                let result = search(tools, target);
                progress.advance(1);
                (target, result)
            },
        );
        results.collect()
    }
}

impl Reach {
    fn has(self, draw: &Draw) -> bool {
        self == Self::AllDraws
            || !matches!(draw.parts().0, Distribution::Uniform | Distribution::Pick)
    }
}

/// Whether a test that shares nothing with others also cannot tell when or where it runs.
fn ignores_its_place(classes: &TestClasses, test: TestId) -> bool {
    let (scenario, flow) = (classes.scenario, &classes.class(test).flow);
    let runner = &scenario.runner;
    let has_lasting_hooks = scenario.lineage(scenario[test].group).any(|group| {
        let hooks = &scenario[group].hooks;
        let teardown = Footprint::of([&hooks.after_all]);
        let set_up = Footprint::of([&hooks.before_all]);
        set_up.spawns || set_up.can_fail() || teardown.can_fail() || teardown.takes_time()
    });
    let meets_itself = runner.count > 1 && flow.spawns;
    let minds_its_place = flow.reads_clock
        || Footprint::of(scenario.scripts_of(test)).reads_worker
        || runner.fail_fast
        || has_lasting_hooks
        || meets_itself;
    classes.tests.len() == 1 || !minds_its_place
}

/// What a draw belongs to.
#[derive(PartialEq, Eq, Hash)]
enum DrawOwner {
    Script(Owner),
    Start(ResourceId),
    Runner,
}

impl DrawOwner {
    fn of(draw: &Draw) -> Self {
        match draw.place {
            DrawPlace::Step(step, _) => Self::Script(step.owner),
            DrawPlace::Start(resource) => Self::Start(resource),
            DrawPlace::Runner(_) => Self::Runner,
        }
    }

    /// All whose draws `test` meets by itself.
    fn all_of(scenario: &Scenario, test: TestId) -> impl Iterator<Item = Self> {
        let groups = scenario.lineage(scenario[test].group);
        let hooks = groups.flat_map(|group| Hook::ALL.map(|hook| Owner::Hook(group, hook)));
        let reads = Footprint::of(scenario.scripts_of(test)).reads;
        let scripts = hooks.chain([Owner::Test(test)]).map(Self::Script);
        scripts.chain(reads.into_iter().map(Self::Start)).chain([Self::Runner])
    }
}
