//! `--rare`: failures that plain runs are too few to show.
//!
//! For each test, `scout` pushes draws to extremes until it fails, and keeps the ways in which it does.
//! `mixture` then makes those ways common, and weights each failure by how unlikely it really is.
//! `witness` pins the draws of one such run. A way that the scout misses is not counted, so the result
//! is a lower bound: it can refute a fix, and never prove one.
//!
//! ```
//! use flakesim::lab::{Options, run::Run};
//!
//! let input = "tests.t = 'expect not (chance(0.1%) and chance(0.1%) and chance(0.1%))'".parse()?;
//! let options = Options::default();
//! let run = Run::sampled(input, &options)?.with_rare_failures(&options);
//!
//! let rare = run.rates.tests[0].rare.as_ref().unwrap();
//! assert!((rare.found_rate.unwrap() / 1e-9 - 1.0).abs() < 0.1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod mixture;
mod scout;
mod search;
pub(super) mod text;
mod tilt;
mod witness;

use super::Options;
use crate::{
    estimate::{Rare, Rate, Rates, Sampling},
    experiment::{Harness, Outcomes, TestClasses},
    program::Program,
    scenario::{
        Hook, Loaded, Owner, ResourceId, Scenario, TestId,
        analysis::{Footprint, sorted_set},
        edit::{Draw, DrawPlace},
    },
    sim::{Seed, Simulator, Stream},
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use search::Found;
use tilt::Bench;
use witness::Pinner;

/// So many failures in plain runs give the rate to within a tenth, and need no search.
const ENOUGH_HITS: u64 = 400;
/// All searches together execute up to twice as many tests as the plain runs, or else this many.
const LEAST_WORK: u64 = 50_000_000;
/// With fewer runs than this, a test is not searched.
const FEWEST_RUNS: u64 = 500;
/// Each replay takes a pass over the whole suite, so only the likeliest failures get one.
const MOST_REPLAYS: usize = 100;

/// A test to search, and the tests whose draws can bear on it.
struct Target<'a> {
    test: TestId,
    company: &'a [TestId],
    /// Whether it fares the same without the other tests.
    is_independent: bool,
}

/// Gives each of `tests` that ran its [`Rare`], in `rates` that were sampled from `input`. Each replay
/// starts with the words of `prefix`, which lead from what the user gave to `input`.
pub(super) fn measure(
    input: &Loaded,
    prefix: &[String],
    rates: &mut Rates,
    tests: &[TestId],
    options: &Options,
) {
    let mut unsure = FxHashSet::default();
    for &test in tests {
        let own = &mut rates.tests[test.index()];
        let Some(plain) = own.rate() else { continue };
        let is_common = plain.hits() >= Some(ENOUGH_HITS);
        let replay = |seed: Seed| [prefix, &["--seed".into(), seed.to_string()]].concat();
        own.rare = Some(Box::new(Rare {
            found_rate: is_common.then(|| plain.value()),
            at_least: plain.low(),
            at_most: plain.high(),
            when: None,
            replay: own.first_seed.map(replay),
            searched: true,
        }));
        if !is_common {
            unsure.insert(test);
        }
    }

    let classes = Harness::new(input, options.sampling, &()).classes;
    let components = classes.components();
    let mut targets = Vec::new();
    for company in components.iter().map(|component| &component.tests[..]) {
        for &test in company.iter().filter(|test| unsure.contains(test)) {
            let class = classes.class(test);
            let is_independent = company.len() == 1 && ignores_its_place(&classes, test);
            if class.flow.checks || class.flow.crashes || class.durations_matter || !is_independent
            {
                targets.push(Target { test, company, is_independent });
            }
        }
    }
    if targets.is_empty() {
        return;
    }

    let (numbered, draws) = input.with_numbered_draws();
    let program = Program::compile(numbered);
    let results = search_all(&program, &draws, &targets, classes.tests.len() as u64, options);
    let mut found = Vec::new();
    for (target, result) in targets.iter().zip(results) {
        match (result, &mut rates.tests[target.test.index()].rare) {
            (Ok(result), _) => found.extend(result.map(|result| (target, result))),
            (Err(TooCostly), rare) => rare.iter_mut().for_each(|rare| rare.searched = false),
        }
    }
    found.sort_by(|a, b| b.1.at_least.total_cmp(&a.1.at_least));
    let pinner = Pinner { input, numbered: program.scenario(), draws: &draws };
    for (rank, (target, found)) in found.into_iter().enumerate() {
        let own = &mut rates.tests[target.test.index()];
        let plain = own.failures();
        let Some(rare) = &mut own.rare else { continue };
        if !improve(rare, &plain, &found) {
            continue;
        }
        rare.when = Some(witness::conditions(input, &draws, &found));
        if rare.replay.is_none() && rank < MOST_REPLAYS {
            let replay = |way| pinner.replay(target.test, target.is_independent, way);
            rare.replay = found.ways.iter().find_map(replay).map(|words| [prefix, &words].concat());
        }
    }
}

/// Adds what was `found` to what the `plain` runs showed, unless those show that it is not the main cause.
fn improve(rare: &mut Rare, plain: &Rate, found: &Found) -> bool {
    // Plain runs fall short of their own interval now and then, so it takes a wide miss to count.
    if found.rate.unwrap_or(found.at_least) < plain.low() / 2.0 {
        return false;
    }
    rare.found_rate = found.rate;
    rare.at_least =
        if found.rate.is_some() { found.at_least } else { found.at_least.max(rare.at_least) };
    rare.at_most = rare.at_most.max(2.0 * found.rate.unwrap_or(rare.at_least) - rare.at_least);
    true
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

/// A search would have had too few runs.
struct TooCostly;

fn search_all(
    program: &Program,
    draws: &[Draw],
    targets: &[Target],
    tests: u64,
    &Options { sampling, progress, .. }: &Options,
) -> Vec<Result<Option<Found>, TooCostly>> {
    let scenario = &**program.scenario();
    let mut by_owner = FxHashMap::<_, Vec<u32>>::default();
    for (number, draw) in (0..).zip(draws) {
        by_owner.entry(DrawOwner::of(draw)).or_default().push(number);
    }
    let work = LEAST_WORK.max((2 * sampling.runs).saturating_mul(tests)) / targets.len() as u64;
    let search = |(simulator, outcomes): &mut (Simulator, Outcomes), target: &Target| {
        let &Target { test, company, is_independent } = target;
        let affordable = if is_independent { work } else { work / tests };
        if affordable < FEWEST_RUNS {
            return Err(TooCostly);
        }
        let owners = company.iter().flat_map(|&test| DrawOwner::all_of(scenario, test));
        let own = sorted_set(owners.filter_map(|owner| by_owner.get(&owner)).flatten().copied());
        let seed = sampling.seed.0;
        let mut bench = Bench {
            simulator,
            outcomes,
            draws,
            profile: scenario.runner.profile,
            test,
            is_independent,
            random: Stream::new(seed as u64, (seed >> 64) as u64, test.0.into()).fork(),
            occurrences: Vec::new(),
            keys: FxHashSet::default(),
            runs: 0,
            endless_runs: 0,
        };
        let runs = sampling.runs.max(Sampling::default().runs).min(affordable);
        Ok(if own.is_empty() { None } else { search::search(&mut bench, &own, runs) })
    };
    progress.begin(targets.len() as u64, "tests");
    let targets = targets.par_iter().with_min_len(targets.len() / 64 + 1);
    let results = targets.map_init(
        || (Simulator::new(program), Outcomes::default()),
        |tools, target| {
            let result = search(tools, target);
            progress.advance(1);
            result
        },
    );
    results.collect()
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
