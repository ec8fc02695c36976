//! What Go cannot express.

use super::Found;
use crate::{
    real::export::{
        go::fits_test_main,
        has_action, has_fake_timers,
        packaging::{Packaging, has_packages, packaging},
        split_actors,
        variables::Variables,
    },
    runners::Profile,
    scenario::{
        Action, GroupId, Scenario, Scope, Script, Ties,
        analysis::{Behaviour, Footprint, Pause, any, sorted_set},
    },
};

pub(super) fn find(scenario: &Scenario, found: &mut Found) {
    let (runner, packaging) = (&scenario.runner, packaging(scenario));
    let per_test = packaging == Some(Packaging::Test);
    let (hooks, all) = (&scenario[GroupId::ROOT].hooks, Footprint::of(scenario.scripts()));
    let numbered = per_test
        && scenario.tests.len() <= runner.processes as usize
        && !Footprint::of([&hooks.before_all, &hooks.after_all]).reads_worker;
    let keeps_ties = [Ties::Random, Profile::Go.ties(runner.cores)].contains(&runner.ties);
    let uses = Variables::of(&Vec::from_iter(scenario.scripts()));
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
        !fits_test_main(scenario, GroupId::ROOT)
            => "`hooks.before_all` or `after_all` that can fail or has a `defer`: TestMain has no test to fail or to defer in";
        sharing_tasks(scenario).any(|scripts| cancels_a_blocked_task(&scripts))
            => "`cancel` of a task that locks or waits for a condition: a goroutine can be stopped only at a channel or a sleep";
        has_fake_timers(scenario)
            => "`timers = \"fake\"`: Go's fake clock, in testing/synctest, moves by itself";
    }
    for id in sorted_set(all.names()) {
        let resource = &scenario[id];
        let is_file = has_packages(scenario) && resource.scope == Scope::Machine;
        let blocks = [&all.watches, &all.locks].iter().any(|it| it.binary_search(&id).is_ok());
        refuse! { found,
            is_file && (resource.queue.is_some() || uses.signals.contains(&id))
                => "a queue or a signal of the machine: packages share only plain files";
            uses.listed.contains(&id) && resource.queue.as_ref().is_some_and(|it| it.capacity.is_some())
                => "`==` on a queue with a `capacity`: looking into a channel would let a waiting sender in";
            runner.race && resource.keyed && !resource.atomic && resource.scope == Scope::Process
                => "`runner.race` with a keyed resource: its exported table is synchronised";
            is_file && (blocks || resource.initial.constant().is_none())
                => "`lock`, `wait` without `every`, or a drawn `initial` on a machine resource: packages share only plain files";
        }
    }
}

/// Whether some `scripts` that share their tasks cancel one that Go could not stop.
fn cancels_a_blocked_task(scripts: &[&Script]) -> bool {
    let blocks = |step: &Behaviour| {
        matches!(step.pause, Some(Pause::Poll(_) | Pause::Watch(_) | Pause::Lock(_)))
    };
    let has = |wanted: &dyn Fn(&Action) -> bool| {
        scripts.iter().any(|script| has_action(split_actors(script).1, wanted))
    };
    has(&|action| {
        let Action::Spawn { name, body, .. } = action else { return false };
        any(body, blocks) && has(&|it| [None, *name].map(Action::Cancel).contains(it))
    })
}

/// The scripts of each test with its hooks, and those of each group's set-up and teardown.
fn sharing_tasks(scenario: &Scenario) -> impl Iterator<Item = Vec<&Script>> {
    let tests = scenario.tests.iter().map(|test| {
        let hooks = scenario.lineage(test.group).map(|group| &scenario[group].hooks);
        hooks.flat_map(|it| [&it.before_each, &it.after_each]).chain([&*test.script]).collect()
    });
    tests.chain(scenario.groups.iter().map(|it| vec![&it.hooks.before_all, &it.hooks.after_all]))
}
