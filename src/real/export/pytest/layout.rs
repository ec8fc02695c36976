//! Units become files, groups become classes, and every name becomes a node id.

use crate::{
    real::export::{
        has_fake_timers,
        names::{self, Namer},
        plan::{Plan, PlannedGroup, PlannedTest},
    },
    runners::Profile,
    scenario::{GroupId, Member, Order, Runner, Scenario, StrayFailure},
};
use rustc_hash::FxHashMap;

pub fn plan(scenario: &Scenario) -> Plan {
    let mut plan = Plan {
        runner: Runner {
            // Unlike a plain thread, an exported task can end the process if it fails late.
            stray_failure: match scenario.runner.stray_failure {
                StrayFailure::Crashes => StrayFailure::Crashes,
                _ => StrayFailure::Ignored,
            },
            ..Profile::Pytest.defaults()
        },
        groups: Vec::new(),
        tests: Vec::new(),
        // A test installs its own fake clock, which its hooks must see.
        inline_each_hooks: has_fake_timers(scenario),
    };
    let mut namer = Namer::default();
    if scenario.runner.order == Order::Flat {
        plan.tests.extend(scenario.test_ids().map(|source| {
            let name =
                namer.unique(&format!("test_suite.py::{}", function(&scenario[source].name)));
            PlannedTest { source, name, parallel: false }
        }));
        return plan;
    }
    for unit in scenario[GroupId::ROOT].subgroups() {
        let file = file(&scenario[unit].name, &mut namer);
        place(scenario, unit, file, &mut plan, &mut namer);
    }
    plan
}

/// The same with the tests' names padded to differing lengths. pytest-randomly sorts by a CRC,
/// under which names of one length reach only a few of their orders.
pub fn padded_plan(scenario: &Scenario) -> Plan {
    let mut plan = plan(scenario);
    let mut namer = Namer::default();
    let mut lengths = FxHashMap::<usize, usize>::default();
    for test in &mut plan.tests {
        let alike = lengths.entry(test.name.len()).or_default();
        test.name = namer.unique(&(test.name.clone() + &"_".repeat(*alike % 8)));
        *alike += 1;
    }
    plan
}

fn place(scenario: &Scenario, source: GroupId, name: String, plan: &mut Plan, namer: &mut Namer) {
    for &member in &scenario[source].members {
        match member {
            Member::Test(source) => {
                let own = function(names::leaf(&scenario[source].name));
                let name = namer.unique(&format!("{name}::{own}"));
                plan.tests.push(PlannedTest { source, name, parallel: false });
            }
            Member::Group(inner) => {
                let own = class(names::leaf(&scenario[inner].name));
                place(scenario, inner, namer.unique(&format!("{name}::{own}")), plan, namer);
            }
        }
    }
    plan.groups.push(PlannedGroup { source, name, parallel: false });
}

/// Names that pytest already accepts are kept, since the shuffle depends on them.
fn file(unit: &str, namer: &mut Namer) -> String {
    let (folder, base) = unit.rsplit_once('/').unwrap_or(("", unit));
    let stem = match names::file_stem(base.trim_end_matches(".py")) {
        _ if unit.is_empty() => "test_suite".into(),
        stem if stem.starts_with("test_") => stem,
        stem => format!("test_{stem}"),
    };
    let stem = namer.unique(&stem);
    if matches!(folder, "test" | "tests") {
        format!("{folder}/{stem}.py")
    } else {
        format!("{stem}.py")
    }
}

fn function(name: &str) -> String {
    let is_accepted = name.starts_with("test_") && names::is_plain(name);
    if is_accepted { name.into() } else { format!("test_{}", names::snake(name)) }
}

fn class(name: &str) -> String {
    let is_accepted = name.starts_with("Test") && names::is_plain(name);
    if is_accepted { name.into() } else { format!("Test{}", names::pascal(name)) }
}
