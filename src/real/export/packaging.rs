//! How a suite is split for a target that starts a process for each package or file.

use crate::scenario::{Distribute, GroupId, Isolate, Scenario};

/// What gets a package or a file, and with it a process, of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Packaging {
    Suite,
    Unit,
    Test,
}

/// None if workers go from one job to the next and keep their state, which neither can do.
pub(super) fn packaging(scenario: &Scenario) -> Option<Packaging> {
    let runner = &scenario.runner;
    let (units, processes) = (scenario[GroupId::ROOT].members.len(), runner.processes as usize);
    match (runner.isolate, runner.distribute) {
        (Isolate::Test, _) => Some(Packaging::Test),
        (Isolate::None, _) if processes == 1 => Some(Packaging::Suite),
        (Isolate::None, Distribute::Test) => {
            (scenario.tests.len() <= processes).then_some(Packaging::Test)
        }
        (Isolate::None, Distribute::Unit) if units > processes => None,
        _ if units > 1 => Some(Packaging::Unit),
        _ => Some(Packaging::Suite),
    }
}

/// Whether there are several packages or files.
pub(super) fn has_packages(scenario: &Scenario) -> bool {
    packaging(scenario) != Some(Packaging::Suite)
}
