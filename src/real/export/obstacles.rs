//! What a target cannot express.

use super::{
    Target,
    go::{self, Packaging},
    has_time_limits, pauses,
};
use crate::scenario::{
    Builtin, DEFAULT_TIMEOUT, GroupId, Order, Parallelism, Scenario, Scope, Script, Ties,
    analysis::{Behaviour, Footprint, Pause, Store, any, sorted_set},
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

    fn has_step(&self, wanted: impl Fn(&Behaviour) -> bool) -> bool {
        self.scenario.scripts().any(|script| any(&script.steps, &wanted))
    }

    fn has_in_task(&self, wanted: impl Fn(&Behaviour) -> bool) -> bool {
        self.has_step(|step| step.spawns() && step.contains(&wanted))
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
            self.has_step(|step| {
                let is_closure = step.spawns() || step.postpones() || step.locks().is_some();
                is_closure && step.contains(|inner| inner.defers())
            }),
"`defer` inside `spawn`, `lock`, `defer` or `cleanup`: it would run when that block ends",
        );
        self.refuse(
            self.has_in_task(|step| step.cancels || step.pause == Some(Pause::Join)),
            "`join` or `cancel` inside `spawn`: the task would wait for itself",
        );
        self.refuse(
            self.has_step(
                |step| matches!(step.pause, Some(Pause::Poll(every)) if every.is_volatile()),
            ),
            "a draw or `now` after `every`: an exported `wait` polls at a fixed interval",
        );
        self.refuse(
            self.has_step(|step| {
                let Some((place, Store::StartValue)) = step.writes else { return false };
                let resource = &scenario[place.resource];
                !resource.keyed && resource.initial.constant().is_none()
            }),
            "`reset` of a resource whose `initial` is drawn: the draw is not kept",
        );
        for hooks in scenario.groups.iter().map(|group| &group.hooks) {
            self.refuse(
                defers(&hooks.after_all) || defers(&hooks.after_each),
                "`defer` in `after_all` or `after_each`: these are teardown already",
            );
            self.refuse(
                needs_a_test(&hooks.before_all) || needs_a_test(&hooks.after_all),
                "`copy` or `parallel` in `before_all` or `after_all`: they belong to a test",
            );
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
        let (hooks, all) = (&scenario[GroupId::ROOT].hooks, Footprint::of(scenario.scripts()));
        let numbered = per_test
            && scenario.tests.len() <= runner.processes as usize
            && !Footprint::of([&hooks.before_all, &hooks.after_all]).reads_worker;
        self.refuse(
            runner.processes > 1 && !numbered && all.reads_worker,
            "`worker`: Go does not number its processes",
        );
        self.refuse(
            runner.ties != Ties::Random
                && (runner.ties, runner.cores) != (Ties::Last, Some(1))
                && (all.spawns || runner.threads > 1),
            "`runner.ties`: Go's scheduler breaks ties",
        );
        self.refuse(
            !go::fits_test_main(scenario, GroupId::ROOT),
            "`hooks.before_all` or `after_all` that can fail or has a `defer`: TestMain has no test to fail or to defer in",
        );
        self.refuse(
            self.has_step(|step| step.cancels)
                && self.has_in_task(|step| step.waits() || step.locks().is_some()),
            "`cancel` with a task that waits or locks: only a sleeping goroutine can be stopped",
        );
        let across = go::has_packages(scenario);
        for id in sorted_set(all.names()) {
            let resource = &scenario[id];
            self.refuse(
                runner.race
                    && resource.keyed
                    && !resource.atomic
                    && resource.scope == Scope::Process,
                "`runner.race` with a keyed resource: its exported table is synchronised",
            );
            let blocks = [&all.watches, &all.locks].iter().any(|it| it.binary_search(&id).is_ok());
            self.refuse(
                across && resource.scope == Scope::Machine && (blocks || resource.initial.constant().is_none()),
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
            !runner.timeout_stops && has_time_limits(scenario),
            "`runner.timeout_stops = false`: a test cannot run on behind the next",
        );
        self.refuse(
            has_time_limits(scenario)
                && scenario.groups.iter().any(|it| pauses(&it.hooks.before_each)),
            "`timeout` with a `before_each` that takes time: the limit would not cover the fixture",
        );
        let has_tasks = self.has_step(|step| step.spawns());
        self.refuse(
            has_tasks && runner.cores.is_some(),
            "`runner.cores`: Python's threads cannot be given cores",
        );
        self.refuse(
            has_tasks && runner.ties != Ties::Random,
            "`runner.ties`: the operating system breaks ties",
        );
        self.refuse(
            self.has_in_task(|step| step.crashes),
            "`crash` inside `spawn`: an exception in a thread does not end pytest",
        );
        self.refuse(
            self.has_step(|step| step.uses(Builtin::Failed)),
            "`failed`: a fixture does not see its test's result",
        );
        for (index, group) in scenario.groups.iter().enumerate() {
            let hooks = &group.hooks;
            self.refuse(
                defers(&hooks.before_each) || defers(&hooks.before_all),
                "`defer` in a hook: a fixture has only `cleanup`",
            );
            self.refuse(
                needs_a_test(&hooks.before_each) || needs_a_test(&hooks.after_each),
                "`copy` or `parallel` in a hook: a fixture is shared by its tests",
            );
            let is_class = index > 0 && group.parent != Some(GroupId::ROOT);
            self.refuse(
                is_class && hooks.has_all_hooks() && group.subgroups().next().is_some(),
                "`before_all` or `after_all` around nested classes: pytest repeats it for each class",
            );
            self.refuse(
                runner.order == Order::Flat && index > 0 && hooks.scripts().iter().any(|it| !it.steps.is_empty()),
                "`runner.order = \"flat\"` with a group's hooks: pytest-randomly keeps groups together",
            );
        }
    }
}

fn defers(script: &Script) -> bool {
    any(&script.steps, |step| step.defers())
}

fn needs_a_test(script: &Script) -> bool {
    any(&script.steps, |step| step.uses(Builtin::Copy) || step.uses(Builtin::Parallel))
}
