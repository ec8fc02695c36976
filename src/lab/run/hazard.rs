//! Conditions that keep a scenario from showing what it could.

use crate::{
    program::Program,
    render::format,
    scenario::{
        Distribute, Isolate, ResourceId, Scenario, Scope, TestId, analysis::Footprint, from_number,
    },
};

/// Something in a scenario that its runner settings hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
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

impl Hazard {
    /// What it is, and what to try.
    pub fn note(self, scenario: &Scenario) -> String {
        let name = |id: ResourceId| format::inert(&scenario[id].name);
        match self {
            Self::FixedOrder(id) => format!("tests share `{}`, but ran in only one order; try --order shuffle", name(id)),
            Self::OneThread(id) => format!("tests share `{}`, but on one thread they never overlap; try --threads 4", name(id)),
            Self::OneProcess(id) => format!("tests share `{}` across processes, but only one ran at a time; try --set runner.processes=4", name(id)),
            Self::NoTime(id) => format!("tests share `{}` and may run in parallel, but take no time and so never overlap; give them `work` steps, or try --race", name(id)),
            Self::LoadWithoutWork => "the load changes nothing, because it slows only `work` steps and there are none; write `work` for `sleep` where a test computes".into(),
        }
    }
}

/// The hazards that the program's conditions hide.
pub fn hazards(program: &Program) -> Vec<Hazard> {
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

    if !runner.order.is_shuffled() {
        hazards.extend(conflict(program, &tests, shared, |_| true).map(Hazard::FixedOrder));
    }
    if runner.threads == 1 && runner.isolate != Isolate::Test {
        hazards.extend(conflict(program, &overlapping, shared, timed).map(Hazard::OneThread));
    }
    let divisible = runner.distribute == Distribute::Test
        || tests.iter().any(|&test| scenario[test].unit != scenario[tests[0]].unit);
    if runner.processes == 1 && divisible {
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
