//! The ways of running tests at once that a scenario's runner has.

use crate::{
    experiment::{Setup, TestClasses},
    program::Program,
    scenario::{Distribute, Isolate, Parallelism, RunnerValue, TestId},
};

/// `setup` on so many threads: with the marks that tests have, and as if every test were marked.
pub(super) fn on_threads(
    classes: &TestClasses,
    program: &Program,
    setup: &Setup,
    threads: u32,
) -> Vec<Setup> {
    let (runner, mut setups) = (&classes.scenario.runner, Vec::new());
    let wider = setup.with(RunnerValue::Threads(threads));
    if classes.width.threads > 1 || runner.threads > 1 && runner.isolate != Isolate::Test {
        if classes.tests.iter().any(|&test| program.may_overlap(test)) {
            setups.push(wider.clone());
        }
        let is_unmarked = |&test: &TestId| classes.scenario[test].parallel.is_none();
        if runner.parallel == Parallelism::Marked && classes.tests.iter().any(is_unmarked) {
            setups.push(wider.with(RunnerValue::Parallel(Parallelism::All)));
        }
    }
    setups
}

/// `setup` in so many processes: handed out as it is, and test by test if the runner can do that.
pub(super) fn in_processes(setup: &Setup, processes: u32) -> Vec<Setup> {
    let (runner, wider) = (&setup.runner, setup.with(RunnerValue::Processes(processes)));
    let splits = runner.profile.tool().splits_units && runner.isolate != Isolate::Unit;
    if splits && runner.distribute == Distribute::Unit {
        return vec![wider.clone(), wider.with(RunnerValue::Distribute(Distribute::Test))];
    }
    vec![wider]
}
