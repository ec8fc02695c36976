//! What Vitest cannot express.

use super::{Found, has, holds_tests_back};
use crate::{
    real::export::{
        has_fake_timers, may_overlap,
        packaging::{Packaging, has_packages, packaging},
        scripts_in, split_actors,
    },
    scenario::{
        Arithmetic, Binary, Builtin, DEFAULT_TIMEOUT, Expr, ExprKind, GroupId, Order, ResourceId,
        Scenario, Scope, Ties, Type,
        analysis::{Footprint, Runs, any, sorted_set},
    },
};

pub(super) fn find(scenario: &Scenario, found: &mut Found) {
    let (runner, packaging) = (&scenario.runner, packaging(scenario));
    let (all, per_test) = (Footprint::of(scenario.scripts()), packaging == Some(Packaging::Test));
    let dissolves_groups = per_test || runner.order == Order::Flat;
    let is_on_machine = |id: &ResourceId| scenario[*id].scope == Scope::Machine;
    let units = scenario[GroupId::ROOT].subgroups();
    let by_unit = units.map(|unit| sorted_set(Footprint::of(scripts_in(scenario, unit)).names()));
    let machine: Vec<_> = by_unit.flatten().filter(is_on_machine).collect();
    let is_shared = machine.len() > sorted_set(&machine).len() || per_test && !machine.is_empty();
    let actors = split_actors(&scenario[GroupId::ROOT].hooks.before_all).0;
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
        has_fake_timers(scenario) && any(actors, |step| step.uses(Builtin::Now))
            => "`now` in `[background]` with fake timers: Vitest fakes the clock of the whole file";
        all.crashes => "`crash`: Vitest reports no result for the tests of a worker that dies";
        has(scenario, |step| step.uses(Builtin::Failed))
            => "`failed`: a `defer` runs before Vitest knows of the failure";
        initials().any(outgrows_a_double) || has(scenario, |it| it.expressions().any(outgrows_a_double))
            => "an integer past 2^53, or a factor past 2^22: JavaScript would round the result";
    }
    for hooks in scenario.groups.iter().map(|group| &group.hooks) {
        refuse! { found,
            [&hooks.before_all, &hooks.after_all].iter().any(|it| any(split_actors(it).1, |step| step.checks))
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
