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
        hazards.extend(
            conflict(program, &tests, |scope| scope == Scope::Machine, timed)
                .map(Hazard::OneProcess),
        );
    }
    if !runner.race && !tests.iter().any(|&test| timed(test)) {
        let by_thread =
            conflict(program, &overlapping, |scope| runner.threads > 1 && shared(scope), |_| true);
        let by_process = || {
            conflict(
                program,
                &tests,
                |scope| runner.processes > 1 && scope == Scope::Machine,
                |_| true,
            )
        };
        hazards.extend(by_thread.or_else(by_process).map(Hazard::NoTime));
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
    #[derive(Clone, Copy, Default)]
    struct Use {
        first: Option<TestId>,
        several: bool,
        read: bool,
        written: bool,
        notable: bool,
    }

    let mut uses = vec![Use::default(); program.scenario.resources.len()];
    for &test in tests {
        for footprint in program.footprints(test) {
            let accesses = footprint
                .reads
                .iter()
                .map(|id| (id, false))
                .chain(footprint.writes.iter().map(|id| (id, true)));
            for (id, write) in accesses {
                let used = &mut uses[id.index()];
                used.several |= *used.first.get_or_insert(test) != test;
                used.read |= !write;
                used.written |= write;
                used.notable = used.notable || notable(test);
            }
        }
    }
    let conflicts = |&id: &ResourceId| {
        let used = uses[id.index()];
        used.several
            && used.read
            && used.written
            && used.notable
            && in_scope(program.scenario[id].scope)
    };
    (0..uses.len() as u32).map(ResourceId).find(conflicts)
}
