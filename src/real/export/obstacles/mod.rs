//! What a target cannot express.

use super::{Target, has_action, packaging::has_packages, printer::returns, split_actors};
use crate::scenario::{
    Action, Builtin, GroupId, Order, Parallelism, ResourceId, Scenario, Scope, Script,
    analysis::{Behaviour, Footprint, Pause, Store, any},
};
use indexmap::IndexSet;

type Found = IndexSet<&'static str>;

/// Adds to `found` the message of each row whose condition holds.
macro_rules! refuse {
    ($found:ident, $($present:expr => $message:literal;)*) => {
        $(if $present { $found.insert($message); })*
    };
}

mod go;
mod pytest;
mod vitest;

/// Each feature of `scenario` that `target` has no counterpart for, by name and with the reason.
pub(super) fn find(scenario: &Scenario, target: Target) -> Vec<String> {
    let mut found = Found::new();
    anywhere(scenario, &mut found);
    match target {
        Target::Go => go::find(scenario, &mut found),
        Target::Pytest => pytest::find(scenario, &mut found),
        Target::Vitest => vitest::find(scenario, &mut found),
    }
    found.into_iter().map(Into::into).collect()
}

fn anywhere(scenario: &Scenario, found: &mut Found) {
    let is_closure = |step: &Behaviour| step.spawns() || step.postpones() || step.locks().is_some();
    let is_drawn =
        |id: ResourceId| !scenario[id].keyed && scenario[id].initial.constant().is_none();
    let actors = split_actors(&scenario[GroupId::ROOT].hooks.before_all).0;
    let of_actors = Script { steps: actors.into(), locals: Vec::new() };
    refuse! { found,
        matches!(scenario.runner.order, Order::Reverse | Order::List(_))
            => "`runner.order`: the runner has only the declared order and its shuffle";
        has(scenario, |step| is_closure(step) && step.contains(|inner| inner.defers()))
            => "`defer` inside `spawn`, `lock`, `defer` or `cleanup`: it would run when that block ends";
        has_in_task_action(scenario, |it| matches!(it, Action::Join(None) | Action::Cancel(None)))
            => "`join` or `cancel` without a name inside `spawn`: two such tasks would wait for each other";
        any(actors, |step| step.cancels || step.pause == Some(Pause::Join))
            => "`join` or `cancel` in `[background]`: an exported actor keeps no track of its tasks";
        Footprint::of([&of_actors]).names().any(|id| scenario[id].scope == Scope::Test)
            => "a resource of the test scope in `[background]`: an exported actor has no cells of its own";
        has_packages(scenario) && has_action(actors, |it| matches!(it, Action::Spawn { scope: Scope::Machine, .. }))
            => "a `[background]` actor of the machine with several processes: each would start its own";
        has(scenario, |step| matches!(step.pause, Some(Pause::Poll(every)) if every.is_volatile()))
            => "a draw or `now` after `every`: an exported `wait` polls at a fixed interval";
        has(scenario, |it| matches!(it.writes, Some((at, Store::StartValue)) if is_drawn(at.resource)))
            => "`reset` of a resource whose `initial` is drawn: the draw is not kept";
    }
    for hooks in scenario.groups.iter().map(|group| &group.hooks) {
        refuse! { found,
            defers(&hooks.after_all) || defers(&hooks.after_each)
                => "`defer` in `after_all` or `after_each`: these are teardown already";
            [&hooks.before_all, &hooks.before_each].iter().any(|it| returns(&it.steps) && defers(it))
                => "`return` and `defer` in one `before_all` or `before_each`: it becomes a function, which would run the `defer`";
            needs_a_test(&hooks.before_all) || needs_a_test(&hooks.after_all)
                => "`copy` or `parallel` in `before_all` or `after_all`: they belong to a test";
        }
    }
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

fn has_in_task_action(scenario: &Scenario, wanted: impl Fn(&Action) -> bool) -> bool {
    let has_it =
        |it: &Action| matches!(it, Action::Spawn { body, .. } if has_action(body, &wanted));
    scenario.scripts().any(|script| has_action(&script.steps, has_it))
}

fn defers(script: &Script) -> bool {
    any(&script.steps, |step| step.defers())
}

fn needs_a_test(script: &Script) -> bool {
    any(&script.steps, |step| step.uses(Builtin::Copy) || step.uses(Builtin::Parallel))
}
