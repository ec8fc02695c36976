//! What a target cannot express.

use super::{
    Target,
    go::{self, Packaging},
    survey::{self, any, cancels, defers, spawns},
};
use crate::scenario::{
    Action, Builtin, DEFAULT_TIMEOUT, ExprKind, GroupId, Member, Order, Parallelism, Scenario,
    Scope, Script, Ties,
};
use indexmap::IndexSet;

/// Each feature of `scenario` that `target` has no counterpart for, by name and with the reason.
pub(super) fn find(scenario: &Scenario, target: Target) -> Vec<String> {
    let mut found = Obstacles { scenario, list: IndexSet::new() };
    found.anywhere();
    match target {
        Target::Go => found.in_go(),
        Target::Pytest => found.in_pytest(),
    }
    found.list.into_iter().map(Into::into).collect()
}

struct Obstacles<'a> {
    scenario: &'a Scenario,
    list: IndexSet<&'static str>,
}

impl Obstacles<'_> {
    fn refuse(&mut self, present: bool, what: &'static str) {
        if present {
            self.list.insert(what);
        }
    }

    fn has_step(&self, wanted: impl Fn(&Action) -> bool) -> bool {
        survey::scripts(self.scenario).any(|script| any(&script.steps, &wanted))
    }

    fn has_builtin(&self, builtin: Builtin) -> bool {
        survey::scripts(self.scenario).any(|script| uses(script, builtin))
    }

    fn anywhere(&mut self) {
        let scenario = self.scenario;
        let runner = &scenario.runner;
        self.refuse(
            matches!(runner.order, Order::Reverse | Order::List(_)),
            "`runner.order`: the runner has only the declared order and its shuffle",
        );
        self.refuse(runner.retries > 0, "`runner.retries`: the runner does not retry");
        self.refuse(
            self.has_step(|action| {
                let elsewhere = matches!(action, Action::Spawn(_) | Action::Defer(_) | Action::Cleanup(_) | Action::Lock { .. });
                elsewhere && any(action.blocks()[0], defers)
            }),
            "`defer` inside `spawn`, `lock`, `defer` or `cleanup`: it would run when that block ends",
        );
        self.refuse(
            self.has_step(|action| {
                spawns(action)
                    && any(action.blocks()[0], |it| matches!(it, Action::Join | Action::Cancel))
            }),
            "`join` or `cancel` inside `spawn`: the task would wait for itself",
        );
        self.refuse(
            self.has_step(|action| matches!(action, Action::Wait { every: Some(every), .. } if every.is_volatile())),
            "a draw or `now` after `every`: an exported `wait` polls at a fixed interval",
        );
        self.refuse(
            self.has_step(|action| {
                let Action::Reset(place) = action else {
                    return false;
                };
                let resource = &scenario[place.resource];
                !resource.keyed && resource.initial.constant().is_none()
            }),
            "`reset` of a resource whose `initial` is drawn: the draw is not kept",
        );
        for hooks in scenario.groups.iter().map(|group| &group.hooks) {
            self.refuse(
                any(&hooks.after_all.steps, defers) || any(&hooks.after_each.steps, defers),
                "`defer` in `after_all` or `after_each`: these are teardown already",
            );
            for script in [&hooks.before_all, &hooks.after_all] {
                self.refuse(
                    uses(script, Builtin::Copy) || uses(script, Builtin::Parallel),
                    "`copy` or `parallel` in `before_all` or `after_all`: they belong to a test",
                );
            }
        }
    }

    fn in_go(&mut self) {
        let scenario = self.scenario;
        let runner = &scenario.runner;
        let packaging = go::packaging(scenario);
        let per_test = packaging == Some(Packaging::Test);
        self.refuse(
            packaging.is_none(),
            "`runner.processes` with `isolate = \"none\"`: Go has a process for each package, and no workers that take several",
        );
        self.refuse(
            per_test && scenario.groups[1..].iter().any(|group| group.hooks.has_all_hooks()),
            "a group's `before_all` or `after_all` with a process for each test: each test becomes a package",
        );
        let hooks = &scenario[GroupId::ROOT].hooks;
        let numbered = per_test
            && scenario.tests.len() <= runner.processes as usize
            && !uses(&hooks.before_all, Builtin::Worker)
            && !uses(&hooks.after_all, Builtin::Worker);
        self.refuse(
            runner.processes > 1 && !numbered && self.has_builtin(Builtin::Worker),
            "`worker`: Go does not number its processes",
        );
        self.refuse(
            runner.ties != Ties::Random
                && (runner.ties, runner.cores) != (Ties::Last, Some(1))
                && (self.has_step(spawns) || runner.threads > 1),
            "`runner.ties`: Go's scheduler breaks ties",
        );
        self.refuse(
            !go::fits_test_main(scenario, GroupId::ROOT),
            "`hooks.before_all` or `after_all` that can fail or has a `defer`: TestMain has no test to fail or to defer in",
        );
        self.refuse(
            self.has_step(cancels)
                && self.has_step(|action| {
                    spawns(action)
                        && any(action.blocks()[0], |it| {
                            matches!(it, Action::Wait { .. } | Action::Lock { .. })
                        })
                }),
            "`cancel` with a task that waits or locks: only a sleeping goroutine can be stopped",
        );
        let uses = survey::Uses::of(survey::scripts(scenario).map(|script| &*script.steps));
        let across = go::has_packages(scenario);
        for id in uses.values().chain(uses.locked.iter().copied()) {
            let resource = &scenario[id];
            self.refuse(
                runner.race
                    && resource.keyed
                    && !resource.atomic
                    && resource.scope == Scope::Process,
                "`runner.race` with a keyed resource: its exported table is synchronised",
            );
            let locked = || {
                self.has_step(|it| matches!(it, Action::Lock { place, .. } if place.resource == id))
            };
            self.refuse(
                across
                    && resource.scope == Scope::Machine
                    && (uses.awaited.contains(&id) || resource.initial.constant().is_none() || locked()),
                "`lock`, `wait` without `every`, or a drawn `initial` on a machine resource: packages share only plain files",
            );
        }
    }

    fn in_pytest(&mut self) {
        let scenario = self.scenario;
        let runner = &scenario.runner;
        let marked = scenario.tests.iter().map(|test| test.parallel);
        let mut marked = marked.chain(scenario.groups.iter().map(|group| group.parallel));
        self.refuse(
            runner.threads > 1
                && scenario.test_ids().any(|test| super::may_overlap(scenario, test)),
            "`runner.threads`: pytest runs one test at a time",
        );
        self.refuse(
            runner.parallel == Parallelism::Marked && marked.any(|parallel| parallel == Some(true)),
            "`parallel = true`: pytest holds no test back",
        );
        self.refuse(
            go::has_packages(scenario),
            "`runner.processes` or `runner.isolate`: pytest has one process for all tests",
        );
        self.refuse(runner.count > 1, "`runner.count`: pytest makes one pass");
        self.refuse(runner.race, "`runner.race`: Python has no race detector");
        self.refuse(
            runner.process_timeout.is_some_and(|limit| limit != DEFAULT_TIMEOUT),
            "`runner.process_timeout`: pytest has no limit for a process",
        );
        self.refuse(
            !runner.timeout_stops
                && scenario.tests.iter().any(|test| survey::time_limit(scenario, test).is_some()),
            "`runner.timeout_stops = false`: a test cannot run on behind the next",
        );
        self.refuse(
            scenario.tests.iter().any(|test| survey::time_limit(scenario, test).is_some())
                && scenario
                    .groups
                    .iter()
                    .any(|group| any(&group.hooks.before_each.steps, survey::takes_time)),
            "`timeout` with a `before_each` that takes time: the limit would not cover the fixture",
        );
        let has_tasks = self.has_step(spawns);
        self.refuse(
            has_tasks && runner.cores.is_some(),
            "`runner.cores`: Python's threads cannot be given cores",
        );
        self.refuse(
            has_tasks && runner.ties != Ties::Random,
            "`runner.ties`: the operating system breaks ties",
        );
        self.refuse(
            self.has_step(|action| {
                spawns(action) && any(action.blocks()[0], |it| matches!(it, Action::Crash { .. }))
            }),
            "`crash` inside `spawn`: an exception in a thread does not end pytest",
        );
        self.refuse(
            self.has_builtin(Builtin::Failed),
            "`failed`: a fixture does not see its test's result",
        );
        for (index, group) in scenario.groups.iter().enumerate() {
            let hooks = &group.hooks;
            self.refuse(
                any(&hooks.before_each.steps, defers) || any(&hooks.before_all.steps, defers),
                "`defer` in a hook: a fixture has only `cleanup`",
            );
            self.refuse(
                [&hooks.before_each, &hooks.after_each]
                    .into_iter()
                    .any(|it| uses(it, Builtin::Copy) || uses(it, Builtin::Parallel)),
                "`copy` or `parallel` in a hook: a fixture is shared by its tests",
            );
            let is_class = index > 0 && group.parent != Some(GroupId::ROOT);
            self.refuse(
                is_class && hooks.has_all_hooks() && group.members.iter().any(|it| matches!(it, Member::Group(_))),
                "`before_all` or `after_all` around nested classes: pytest repeats it for each class",
            );
            self.refuse(
                runner.order == Order::Flat && index > 0 && hooks.scripts().iter().any(|it| !it.steps.is_empty()),
                "`runner.order = \"flat\"` with a group's hooks: pytest-randomly keeps groups together",
            );
        }
    }
}

fn uses(script: &Script, builtin: Builtin) -> bool {
    let mut found = false;
    survey::expressions(&script.steps, |expr| found |= expr.kind == ExprKind::Builtin(builtin));
    found
}
