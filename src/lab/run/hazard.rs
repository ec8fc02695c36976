//! Conditions that keep a scenario from showing what it could.
//!
//! The steps suggest where to look. A note names a setting only if the runner has it, and if a small
//! batch of runs with it gives some test another rate.

use crate::{
    estimate::{self, Rates, Sampling},
    experiment::Setup,
    program::Program,
    render::format,
    scenario::{
        Distribute, Isolate, Order, ResourceId, RunnerValue, Scope, TestId, analysis::Footprint,
        from_number,
    },
};

/// A trial has a fifth of the default runs, or fewer where those would take this many steps.
const MOST_RUNS: u64 = 2_000;
const MOST_STEPS: u64 = 2_000_000;
const LEAST_RUNS: u64 = 40;
/// The chance that a setting which changes nothing is said to.
const FALSE_ALARM: f64 = 1e-4;

/// Something in a scenario that its runner settings hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Hazard {
    /// Tests share resources, but run in only one order.
    FixedOrder,
    /// Tests that could overlap share resources, but there is one thread.
    OneThread,
    /// Tests share machine-wide resources, but there is one process.
    OneProcess,
    /// Tests that may overlap share resources, but none of them takes any time.
    NoTime,
}

/// What the conditions hide, given that they led to `rates`.
pub(super) fn notes(program: &Program, rates: &Rates, sampling: Sampling) -> Vec<String> {
    let affordable = (MOST_STEPS / program.base_steps.max(1)).clamp(LEAST_RUNS, MOST_RUNS);
    let trial = Sampling { runs: sampling.runs.min(affordable), ..sampling };
    let name = |id: ResourceId| format::inert(&program.scenario[id].name);
    let note = |(hazard, shared): (Hazard, Vec<ResourceId>)| {
        let first = *shared.first()?;
        // The effect, and the shared resource that its test touches, if any.
        let with = |flag: &str, setting| {
            let (test, how) = changed_test(program, rates, setting, trial)?;
            let mut touched = program.footprints(test).flat_map(Footprint::touches);
            let test = format::inert(&program.scenario[test].name);
            let resource = touched.find(|id| shared.binary_search(id).is_ok());
            Some((format!("with {flag}, {test} fails {how} often"), resource))
        };
        let (limit, flag, setting) = match hazard {
            Hazard::FixedOrder => {
                ("in only one order", "--order shuffle", RunnerValue::Order(Order::Shuffle))
            }
            Hazard::OneThread => ("on only one thread", "--threads 4", RunnerValue::Threads(4)),
            Hazard::OneProcess => {
                ("in only one process", "--set runner.processes=4", RunnerValue::Processes(4))
            }
            Hazard::NoTime => {
                let can_race = program.scenario.runner.can_detect_races();
                let effect = if can_race { with("--race", RunnerValue::Race(true)) } else { None };
                let (advice, resource) =
                    effect.unwrap_or(("a `work` step says how long a test takes".into(), None));
                let fact = "and may run in parallel, but take no time and so never overlap";
                let resource = name(resource.unwrap_or(first));
                return Some(format!("tests share `{resource}` {fact}; {advice}"));
            }
        };
        Some(match with(flag, setting)? {
            (effect, Some(id)) => format!("tests share `{}`, but ran {limit}; {effect}", name(id)),
            (effect, None) => format!("tests ran {limit}; {effect}"),
        })
    };
    let mut notes: Vec<_> = hazards(program).into_iter().filter_map(note).collect();
    if has_load_without_work(program) {
        notes.push("the load changes nothing, because it slows only `work` steps and there are none; write `work` for `sleep` where a test computes".into());
    }
    notes
}

fn has_load_without_work(program: &Program) -> bool {
    let load = program.scenario.runner.load.as_ref();
    let works = |&test: &TestId| program.footprints(test).any(|footprint| footprint.works);
    load.is_some_and(|load| load.value.constant() != Some(from_number(1.0)))
        && !program.due_tests().iter().any(works)
}

/// A test that ran, and that fails "more" often with `setting` than in `rates` or, if there is none,
/// "less".
fn changed_test(
    program: &Program,
    rates: &Rates,
    setting: RunnerValue,
    trial: Sampling,
) -> Option<(TestId, &'static str)> {
    let scenario = &*program.scenario;
    let changed = Setup::as_written(&scenario.runner).with(setting).apply(scenario);
    let changed = trial.estimate(&Program::compile(changed)).ok()?;
    let both = |test: TestId| [&changed, rates].map(|rates| &rates.tests[test.index()]);
    let ran = scenario.test_ids().filter(|&test| rates.tests[test.index()].rate().is_some());
    let failing: Vec<_> = ran.filter(|&test| both(test).iter().any(|it| it.fails())).collect();
    let compare = |test| {
        let [after, before] = both(test).map(|it| it.failures());
        estimate::compare(&after, &before, FALSE_ALARM / failing.len() as f64)
    };
    let more = failing.iter().find(|&&test| compare(test).is_gt()).map(|&test| (test, "more"));
    more.or_else(|| failing.iter().find(|&&test| compare(test).is_lt()).map(|&test| (test, "less")))
}

/// The hazards that the program's conditions may hide, and that its runner could show, each with the
/// resources at stake. There may be none of those.
fn hazards(program: &Program) -> Vec<(Hazard, Vec<ResourceId>)> {
    let scenario = &*program.scenario;
    let runner = &scenario.runner;
    let tests = program.due_tests();
    let any = |test, has: fn(&Footprint) -> bool| program.footprints(test).any(has);
    let shared = |scope| runner.shares(scope);
    let overlapping: Vec<_> =
        tests.iter().copied().filter(|&test| program.may_overlap(test)).collect();
    let timed = |test| any(test, Footprint::takes_time);
    let on_machine = |scope| scope == Scope::Machine;
    let mut hazards = Vec::new();

    if !runner.order.is_shuffled() && runner.can_shuffle() {
        hazards.push((Hazard::FixedOrder, conflicts(program, &tests, shared, |_| true)));
    }
    if runner.threads == 1 && runner.isolate != Isolate::Test && runner.can_use_threads() {
        hazards.push((Hazard::OneThread, conflicts(program, &overlapping, shared, timed)));
    }
    let divisible = runner.distribute == Distribute::Test
        || tests.iter().any(|&test| scenario[test].unit != scenario[tests[0]].unit);
    if runner.processes == 1 && divisible && runner.can_use_processes() {
        hazards.push((Hazard::OneProcess, conflicts(program, &tests, on_machine, timed)));
    }
    if !runner.race && !tests.iter().any(|&test| timed(test)) {
        let mut found = Vec::new();
        if runner.threads > 1 {
            found = conflicts(program, &overlapping, shared, |_| true);
        }
        if runner.processes > 1 && found.is_empty() {
            found = conflicts(program, &tests, on_machine, |_| true);
        }
        hazards.push((Hazard::NoTime, found));
    }
    hazards
}

/// Each resource in a scope that `in_scope` accepts, which one of `tests` writes and another reads,
/// where at least one test that touches it is `notable`. They are sorted.
fn conflicts(
    program: &Program,
    tests: &[TestId],
    in_scope: impl Fn(Scope) -> bool,
    notable: impl Fn(TestId) -> bool,
) -> Vec<ResourceId> {
    let count = program.scenario.resources.len();
    let mut first_user = vec![None; count];
    let [mut several, mut read, mut written, mut noted] = [(); 4].map(|()| vec![false; count]);
    for &test in tests {
        for footprint in program.footprints(test) {
            footprint.reads.iter().for_each(|id| read[id.index()] = true);
            footprint.writes.iter().for_each(|id| written[id.index()] = true);
            for id in footprint.touches().map(ResourceId::index) {
                several[id] |= *first_user[id].get_or_insert(test) != test;
                noted[id] = noted[id] || notable(test);
            }
        }
    }
    let conflicts = (0..count).filter(|&id| several[id] && read[id] && written[id] && noted[id]);
    conflicts
        .map(|id| ResourceId(id as u32))
        .filter(|&id| in_scope(program.scenario[id].scope))
        .collect()
}
