//! What a target cannot express.

use super::{
    Target, go, has_time_limits, may_overlap,
    packaging::{Packaging, has_packages, packaging},
    pauses, scripts_in,
};
use crate::runners::Profile;
use crate::scenario::{
    Action, Arithmetic, Binary, Builtin, DEFAULT_TIMEOUT, Expr, ExprKind, GroupId, Order,
    Parallelism, ResourceId, Scenario, Scope, Script, Ties, Timers, Type, Until,
    analysis::{Behaviour, Footprint, Pause, Runs, Store, any, sorted_set},
    walk,
};
use indexmap::IndexSet;

type Found = IndexSet<&'static str>;

/// Adds to `found` the message of each row whose condition holds.
macro_rules! refuse {
    ($found:ident, $($present:expr => $message:literal;)*) => {
        $(if $present { $found.insert($message); })*
    };
}

/// Each feature of `scenario` that `target` has no counterpart for, by name and with the reason.
pub(super) fn find(scenario: &Scenario, target: Target) -> Vec<String> {
    let mut found = Found::new();
    unwritten(scenario, &mut found);
    anywhere(scenario, &mut found);
    match target {
        Target::Go => in_go(scenario, &mut found),
        Target::Pytest => in_pytest(scenario, &mut found),
        Target::Vitest => in_vitest(scenario, &mut found),
    }
    found.into_iter().map(Into::into).collect()
}

/// What no target is written with.
fn unwritten(scenario: &Scenario, found: &mut Found) {
    refuse! { found,
        scenario.resources.iter().any(|resource| resource.queue.is_some())
            => "queues, `send`, `receive` and `select`: no export writes them";
        scenario.tests.iter().any(|test| test.timers == Timers::Fake)
            => "`timers = \"fake\"` and `advance`: no export writes them";
        scenario.background_actors > 0 => "`[background]`: no export writes it";
    }
    for script in scenario.scripts() {
        walk(&script.steps, &mut |step| {
            let (action, mut compares_lists) = (&step.action, false);
            for expr in action.behaviour().expressions() {
                expr.walk(&mut |it| compares_lists |= matches!(it.kind, ExprKind::List(_)));
            }
            refuse! { found,
                compares_lists => "a list: no export writes it";
                matches!(action, Action::Call { .. }) => "`call`: no export writes it";
                matches!(action, Action::Break | Action::Return)
                    => "`break` and `return`: no export writes them";
                matches!(action, Action::Join(Some(_)) | Action::Cancel(Some(_)))
                    => "`join` or `cancel` with a name: no export writes them";
                matches!(action, Action::Notify(_) | Action::Wait { until: Until::Notified(_), .. })
                    => "`notify` and `wait for`: no export writes them";
                matches!(action, Action::Lock { shared: true, .. })
                    => "a shared `lock`: no export writes it";
            }
        });
    }
}

fn anywhere(scenario: &Scenario, found: &mut Found) {
    let is_closure = |step: &Behaviour| step.spawns() || step.postpones() || step.locks().is_some();
    let is_drawn =
        |id: ResourceId| !scenario[id].keyed && scenario[id].initial.constant().is_none();
    refuse! { found,
        matches!(scenario.runner.order, Order::Reverse | Order::List(_))
            => "`runner.order`: the runner has only the declared order and its shuffle";
        has(scenario, |step| is_closure(step) && step.contains(|inner| inner.defers()))
            => "`defer` inside `spawn`, `lock`, `defer` or `cleanup`: it would run when that block ends";
        has_in_task(scenario, |step| step.cancels || step.pause == Some(Pause::Join))
            => "`join` or `cancel` inside `spawn`: the task would wait for itself";
        has(scenario, |step| matches!(step.pause, Some(Pause::Poll(every)) if every.is_volatile()))
            => "a draw or `now` after `every`: an exported `wait` polls at a fixed interval";
        has(scenario, |it| matches!(it.writes, Some((at, Store::StartValue)) if is_drawn(at.resource)))
            => "`reset` of a resource whose `initial` is drawn: the draw is not kept";
    }
    for hooks in scenario.groups.iter().map(|group| &group.hooks) {
        refuse! { found,
            defers(&hooks.after_all) || defers(&hooks.after_each)
                => "`defer` in `after_all` or `after_each`: these are teardown already";
            needs_a_test(&hooks.before_all) || needs_a_test(&hooks.after_all)
                => "`copy` or `parallel` in `before_all` or `after_all`: they belong to a test";
        }
    }
}

fn in_go(scenario: &Scenario, found: &mut Found) {
    let (runner, packaging) = (&scenario.runner, packaging(scenario));
    let per_test = packaging == Some(Packaging::Test);
    let (hooks, all) = (&scenario[GroupId::ROOT].hooks, Footprint::of(scenario.scripts()));
    let numbered = per_test
        && scenario.tests.len() <= runner.processes as usize
        && !Footprint::of([&hooks.before_all, &hooks.after_all]).reads_worker;
    let keeps_ties = [Ties::Random, Profile::Go.ties(runner.cores)].contains(&runner.ties);
    let task_blocks = has_in_task(scenario, |step| step.waits() || step.locks().is_some());
    refuse! { found,
        runner.retries > 0 => "`runner.retries`: Go does not retry";
        packaging.is_none()
            => "`runner.processes` with `isolate = \"none\"`: Go has a process for each package, and no workers that take several";
        per_test && scenario.groups[1..].iter().any(|group| group.hooks.has_all_hooks())
            => "a group's `before_all` or `after_all` with a process for each test: each test becomes a package";
        runner.processes > 1 && !numbered && all.reads_worker
            => "`worker`: Go does not number its processes";
        !keeps_ties && (all.spawns || runner.threads > 1)
            => "`runner.ties`: Go's scheduler breaks ties";
        !go::fits_test_main(scenario, GroupId::ROOT)
            => "`hooks.before_all` or `after_all` that can fail or has a `defer`: TestMain has no test to fail or to defer in";
        task_blocks && has(scenario, |step| step.cancels)
            => "`cancel` with a task that waits or locks: only a sleeping goroutine can be stopped";
    }
    for id in sorted_set(all.names()) {
        let resource = &scenario[id];
        let is_file = has_packages(scenario) && resource.scope == Scope::Machine;
        let blocks = [&all.watches, &all.locks].iter().any(|it| it.binary_search(&id).is_ok());
        refuse! { found,
            runner.race && resource.keyed && !resource.atomic && resource.scope == Scope::Process
                => "`runner.race` with a keyed resource: its exported table is synchronised";
            is_file && (blocks || resource.initial.constant().is_none())
                => "`lock`, `wait` without `every`, or a drawn `initial` on a machine resource: packages share only plain files";
        }
    }
}

fn in_pytest(scenario: &Scenario, found: &mut Found) {
    let (runner, has_tasks) = (&scenario.runner, has(scenario, |step| step.spawns()));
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
        !runner.timeout_stops && has_time_limits(scenario)
            => "`runner.timeout_stops = false`: a test cannot run on behind the next";
        has_time_limits(scenario) && scenario.groups.iter().any(|it| pauses(&it.hooks.before_each))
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

fn in_vitest(scenario: &Scenario, found: &mut Found) {
    let (runner, packaging) = (&scenario.runner, packaging(scenario));
    let (all, per_test) = (Footprint::of(scenario.scripts()), packaging == Some(Packaging::Test));
    let dissolves_groups = per_test || runner.order == Order::Flat;
    let is_on_machine = |id: &ResourceId| scenario[*id].scope == Scope::Machine;
    let units = scenario[GroupId::ROOT].subgroups();
    let by_unit = units.map(|unit| sorted_set(Footprint::of(scripts_in(scenario, unit)).names()));
    let machine: Vec<_> = by_unit.flatten().filter(is_on_machine).collect();
    let is_shared = machine.len() > sorted_set(&machine).len() || per_test && !machine.is_empty();
    let initials = || all.names().map(|id| &scenario[id].initial);
    refuse! { found,
        runner.threads > 1 && scenario.test_ids().any(|test| may_overlap(scenario, test))
            => "`runner.threads`: an exported file runs one test at a time";
        holds_tests_back(scenario) => "`parallel = true`: Vitest holds no test back";
        packaging.is_none()
            => "`runner.processes` with `isolate = \"none\"`: an export has a process for each file";
        has_packages(scenario) && is_shared
            => "a machine resource in several processes: exported files share nothing";
        has_packages(scenario) && runner.fail_fast && runner.order == Order::Declared
            => "`runner.fail_fast` with several files: Vitest orders them by size and past results";
        runner.processes > 1 && all.reads_worker => "`worker`: an export does not number its processes";
        dissolves_groups && scenario.groups[1..].iter().any(|group| group.hooks.has_all_hooks())
            => "a group's `before_all` or `after_all` with a flat order or a process for each test: the group is dissolved";
        runner.order == Order::Flat && packaging == Some(Packaging::Unit)
            => "`runner.order = \"flat\"` with a process for each unit: Vitest keeps a file's tests together";
        runner.count > 1 => "`runner.count`: Vitest makes one pass";
        runner.race => "`runner.race`: JavaScript has no race detector";
        runner.process_timeout.is_some_and(|limit| limit != DEFAULT_TIMEOUT)
            => "`runner.process_timeout`: Vitest has no limit for a process";
        runner.cores.is_some() && (all.spawns || runner.processes > 1)
            => "`runner.cores`: promises do not take turns on a core";
        all.spawns && runner.ties == Ties::Last
            => "`runner.ties = \"last\"`: Node fires timers in the order that they were set";
        all.crashes => "`crash`: Vitest reports no result for the tests of a worker that dies";
        has(scenario, |step| step.uses(Builtin::Failed))
            => "`failed`: a `defer` runs before Vitest knows of the failure";
        initials().any(outgrows_a_double) || has(scenario, |it| it.expressions().any(outgrows_a_double))
            => "an integer past 2^53, or a factor past 2^22: JavaScript would round the result";
    }
    for hooks in scenario.groups.iter().map(|group| &group.hooks) {
        refuse! { found,
            Footprint::of([&hooks.before_all, &hooks.after_all]).checks
                => "`before_all` or `after_all` that can fail: Vitest would fail the group, and none of its tests";
        }
    }
    refuse! { found,
        has(scenario, |step| step.runs == Runs::AsCleanup && step.contains(|it| it.runs == Runs::AsCleanup))
            => "`cleanup` inside `cleanup`: Vitest takes no more once they have begun";
    }
}

/// Whether it is, or is likely to make, an integer that a double cannot hold.
fn outgrows_a_double(expr: &Expr) -> bool {
    let exceeds = |it: &Expr, bits: u32| {
        it.ty == Type::Integer && it.constant().is_some_and(|word| word.unsigned_abs() > 1 << bits)
    };
    let is_product = expr.ty == Type::Integer
        && matches!(expr.kind, ExprKind::Binary(Binary::Whole(Arithmetic::Multiply), _));
    exceeds(expr, 53)
        || expr.operands().iter().any(|it| is_product && exceeds(it, 22) || outgrows_a_double(it))
}

fn holds_tests_back(scenario: &Scenario) -> bool {
    let mut members = scenario.groups.iter().flat_map(|group| &group.members);
    scenario.runner.parallel == Parallelism::Marked
        && members.any(|&member| scenario.mark_of(member) == Some(true))
}

fn has(scenario: &Scenario, wanted: impl Fn(&Behaviour) -> bool) -> bool {
    scenario.scripts().any(|script| any(&script.steps, &wanted))
}

fn has_in_task(scenario: &Scenario, wanted: impl Fn(&Behaviour) -> bool) -> bool {
    has(scenario, |step| step.spawns() && step.contains(&wanted))
}

fn defers(script: &Script) -> bool {
    any(&script.steps, |step| step.defers())
}

fn needs_a_test(script: &Script) -> bool {
    any(&script.steps, |step| step.uses(Builtin::Copy) || step.uses(Builtin::Parallel))
}
