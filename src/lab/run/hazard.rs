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
    /// Tests share this resource, but run in only one order.
    FixedOrder(ResourceId),
    /// Tests that could overlap share this resource, but there is one thread.
    OneThread(ResourceId),
    /// Tests share this machine-wide resource, but there is one process.
    OneProcess(ResourceId),
    /// Tests that may overlap share this resource, but none of them takes any time.
    NoTime(ResourceId),
    /// A load is set, but no step works.
    LoadWithoutWork,
}

/// What the conditions hide, given that they led to `rates`.
pub(super) fn notes(program: &Program, rates: &Rates, sampling: Sampling) -> Vec<String> {
    let affordable = (MOST_STEPS / program.base_steps.max(1)).clamp(LEAST_RUNS, MOST_RUNS);
    let trial = Sampling { runs: sampling.runs.min(affordable), ..sampling };
    let name = |id: ResourceId| format::inert(&program.scenario[id].name);
    let with = |flag: &str, setting| {
        let (test, how) = changed_test(program, rates, setting, trial)?;
        Some(format!(
            "with {flag}, {} fails {how} often",
            format::inert(&program.scenario[test].name)
        ))
    };
    let note = |hazard| {
        Some(match hazard {
            Hazard::FixedOrder(id) => {
                let effect = with("--order shuffle", RunnerValue::Order(Order::Shuffle))?;
                format!("tests share `{}`, but ran in only one order; {effect}", name(id))
            }
            Hazard::OneThread(id) => {
                let effect = with("--threads 4", RunnerValue::Threads(4))?;
                format!("tests share `{}`, but ran on only one thread; {effect}", name(id))
            }
            Hazard::OneProcess(id) => {
                let effect = with("--set runner.processes=4", RunnerValue::Processes(4))?;
                format!("tests share `{}`, but ran in only one process; {effect}", name(id))
            }
            Hazard::NoTime(id) => {
                let can_race = program.scenario.runner.can_detect_races();
                let effect = if can_race { with("--race", RunnerValue::Race(true)) } else { None };
                let advice = effect.unwrap_or("a `work` step says how long a test takes".into());
                let fact = "and may run in parallel, but take no time and so never overlap";
                format!("tests share `{}` {fact}; {advice}", name(id))
            }
            Hazard::LoadWithoutWork => "the load changes nothing, because it slows only `work` steps and there are none; write `work` for `sleep` where a test computes".into(),
        })
    };
    hazards(program).into_iter().filter_map(note).collect()
}

/// A test that fails "more" often with `setting` than in `rates` or, if there is none, "less".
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
    let failing: Vec<_> =
        scenario.test_ids().filter(|&test| both(test).iter().any(|it| it.fails())).collect();
    let compare = |test| {
        let [after, before] = both(test).map(|it| it.failures());
        estimate::compare(&after, &before, FALSE_ALARM / failing.len() as f64)
    };
    let more = failing.iter().find(|&&test| compare(test).is_gt()).map(|&test| (test, "more"));
    more.or_else(|| failing.iter().find(|&&test| compare(test).is_lt()).map(|&test| (test, "less")))
}

/// The hazards that the program's conditions may hide, and that its runner could show.
fn hazards(program: &Program) -> Vec<Hazard> {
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
        hazards.extend(conflict(program, &tests, shared, |_| true).map(Hazard::FixedOrder));
    }
    if runner.threads == 1 && runner.isolate != Isolate::Test && runner.can_use_threads() {
        hazards.extend(conflict(program, &overlapping, shared, timed).map(Hazard::OneThread));
    }
    let divisible = runner.distribute == Distribute::Test
        || tests.iter().any(|&test| scenario[test].unit != scenario[tests[0]].unit);
    if runner.processes == 1 && divisible && runner.can_use_processes() {
        hazards.extend(conflict(program, &tests, on_machine, timed).map(Hazard::OneProcess));
    }
    if !runner.race && !tests.iter().any(|&test| timed(test)) {
        let mut found = None;
        if runner.threads > 1 {
            found = conflict(program, &overlapping, shared, |_| true);
        }
        if runner.processes > 1 {
            found = found.or_else(|| conflict(program, &tests, on_machine, |_| true));
        }
        hazards.extend(found.map(Hazard::NoTime));
    }
    let loaded =
        runner.load.as_ref().is_some_and(|load| load.value.constant() != Some(from_number(1.0)));
    if loaded && !tests.iter().any(|&test| any(test, |footprint| footprint.works)) {
        hazards.push(Hazard::LoadWithoutWork);
    }
    hazards
}

/// A resource in a scope that `in_scope` accepts, which one of `tests` writes and another reads,
/// where at least one test that touches it is `notable`.
fn conflict(
    program: &Program,
    tests: &[TestId],
    in_scope: impl Fn(Scope) -> bool,
    notable: impl Fn(TestId) -> bool,
) -> Option<ResourceId> {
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
    conflicts.map(|id| ResourceId(id as u32)).find(|&id| in_scope(program.scenario[id].scope))
}
