//! Whatever has a process of its own becomes a file, and other groups become `describe` blocks.

use crate::{
    real::export::{
        names::{self, Namer},
        packaging::{Packaging, packaging},
        plan::{Plan, PlannedGroup, PlannedTest},
    },
    runners::Profile,
    scenario::{
        GroupId, Member, Order, Runner, Scenario, Scope, Ties,
        analysis::{Dependency, Footprint, Runs, any},
    },
};

pub fn plan(scenario: &Scenario) -> Plan {
    let (own, packaging) = (&scenario.runner, packaging(scenario));
    let runner = Runner {
        processes: if packaging == Some(Packaging::Suite) { 1 } else { own.processes },
        retries: own.retries,
        timeout: own.timeout,
        // Node fires the timers of one instant in the order in which they were set.
        ties: Ties::First,
        ..Profile::Vitest.defaults()
    };
    let per_test = packaging == Some(Packaging::Test);
    let dissolves = per_test || own.order == Order::Flat;
    let inline_each_hooks = dissolves || !has_plain_each_hooks(scenario);
    let plan = Plan { runner, groups: Vec::new(), tests: Vec::new(), inline_each_hooks };
    let mut planner = Planner { scenario, plan, namer: Namer::default(), files: Namer::default() };
    if dissolves {
        for source in scenario.test_ids() {
            let name = &scenario[source].name;
            let file = if per_test { planner.file(name) } else { SUITE.into() };
            let name = planner.namer.unique(&format!("{file}::{}", name.replace("::", " ")));
            planner.plan.tests.push(PlannedTest { source, name, parallel: false });
        }
        return planner.plan;
    }
    let alone = scenario[GroupId::ROOT].members.len() == 1;
    for unit in scenario[GroupId::ROOT].subgroups() {
        let name = match &*scenario[unit].name {
            name if alone || packaging == Some(Packaging::Unit) => planner.file(name),
            "" => SUITE.into(),
            name => format!("{SUITE}::{name}"),
        };
        planner.place(unit, name);
    }
    planner.plan
}

const SUITE: &str = "suite.test.ts";

/// Whether every `before_each` and `after_each` means the same as a hook of Vitest's, which has no
/// share in its test's variables, tasks or time limit, and runs before its cleanups.
fn has_plain_each_hooks(scenario: &Scenario) -> bool {
    let hooks = || scenario.groups.iter().map(|group| &group.hooks);
    let each = || hooks().flat_map(|it| [&it.before_each, &it.after_each]);
    let has_cleanups =
        scenario.tests.iter().any(|it| any(&it.script.steps, |step| step.runs == Runs::AsCleanup));
    let needs_its_test = each().any(|script| {
        any(&script.steps, |step| {
            let is_builtin = |it: Dependency| matches!(it, Dependency::Builtin(_));
            step.pause.is_some()
                || step.checks
                || step.cancels
                || step.spawns()
                || step.postpones()
                || step.expressions().any(|expr| expr.depends_on(is_builtin))
        })
    });
    let is_after_cleanups = has_cleanups && hooks().any(|it| !it.after_each.steps.is_empty());
    !needs_its_test
        && !is_after_cleanups
        && Footprint::of(each()).names().all(|id| scenario[id].scope != Scope::Test)
}

struct Planner<'a> {
    scenario: &'a Scenario,
    plan: Plan,
    /// Of full names.
    namer: Namer,
    /// Of the files' stems.
    files: Namer,
}

impl Planner<'_> {
    fn file(&mut self, name: &str) -> String {
        let base = name.rsplit('/').next().unwrap_or(name);
        let stem = [".test.", ".spec."].iter().find_map(|it| Some(base.split_once(it)?.0));
        let stem = match stem.unwrap_or(base) {
            "" => "suite".into(),
            stem => names::file_stem(stem),
        };
        self.files.unique(&stem) + ".test.ts"
    }

    /// Members keep their own names, which may be any text.
    fn place(&mut self, source: GroupId, name: String) {
        let scenario = self.scenario;
        for &member in &scenario[source].members {
            let name = format!("{name}::{}", names::own(scenario, source, member));
            match member {
                Member::Test(source) => {
                    self.plan.tests.push(PlannedTest { source, name, parallel: false })
                }
                Member::Group(inner) => self.place(inner, name),
            }
        }
        self.plan.groups.push(PlannedGroup { source, name, parallel: false });
    }
}
