//! What pytest cannot express.

use super::{Found, defers, has, has_in_task, holds_tests_back, needs_a_test};
use crate::{
    real::export::{
        has_fake_timers, has_time_limits, may_overlap, packaging::has_packages, pauses,
    },
    scenario::{Builtin, DEFAULT_TIMEOUT, GroupId, Order, Scenario, Ties},
};

pub(super) fn find(scenario: &Scenario, found: &mut Found) {
    let (runner, has_tasks) = (&scenario.runner, has(scenario, |step| step.spawns()));
    // With fake timers, `before_each` is written into each test.
    let has_fixtures = !has_fake_timers(scenario);
    refuse! { found,
        runner.threads > 1 && scenario.test_ids().any(|test| may_overlap(scenario, test))
            => "`runner.threads`: pytest runs one test at a time";
        holds_tests_back(scenario)
            => "`parallel = true`: pytest holds no test back";
        has_packages(scenario)
            => "`runner.processes` or `runner.isolate`: pytest has one process for all tests";
        runner.retries > 0 => "`runner.retries`: pytest does not retry";
        runner.count > 1 => "`runner.count`: pytest makes one pass";
        runner.race => "`runner.race`: Python has no race detector";
        runner.process_timeout.is_some_and(|limit| limit != DEFAULT_TIMEOUT)
            => "`runner.process_timeout`: pytest has no limit for a process";
        has_fixtures && has_time_limits(scenario) && scenario.groups.iter().any(|it| pauses(&it.hooks.before_each))
            => "`timeout` with a `before_each` that takes time: the limit would not cover the fixture";
        has_tasks && runner.cores.is_some()
            => "`runner.cores`: Python's threads cannot be given cores";
        has_tasks && runner.ties != Ties::Random
            => "`runner.ties`: the operating system breaks ties";
        has_in_task(scenario, |step| step.crashes)
            => "`crash` inside `spawn`: an exception in a thread does not end pytest";
        has(scenario, |step| step.uses(Builtin::Failed))
            => "`failed`: a fixture does not see its test's result";
    }
    for group in &scenario.groups {
        let (hooks, is_class) = (&group.hooks, group.parent.is_some_and(|it| it != GroupId::ROOT));
        let has_hooks = hooks.scripts().iter().any(|hook| !hook.steps.is_empty());
        refuse! { found,
            defers(&hooks.before_each) || defers(&hooks.before_all)
                => "`defer` in a hook: a fixture has only `cleanup`";
            needs_a_test(&hooks.before_each) || needs_a_test(&hooks.after_each)
                => "`copy` or `parallel` in a hook: a fixture is shared by its tests";
            is_class && hooks.has_all_hooks() && group.subgroups().next().is_some()
                => "`before_all` or `after_all` around nested classes: pytest repeats it for each class";
            runner.order == Order::Flat && group.parent.is_some() && has_hooks
                => "`runner.order = \"flat\"` with a group's hooks: pytest-randomly keeps groups together";
        }
    }
}
