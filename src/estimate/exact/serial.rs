//! Showing that a suite behaves as if its tests ran one at a time, and took no time.

use super::{
    longest::{Slowness, longest},
    obstacle::{Reason, Result},
    orders::Orders,
};
use crate::{
    program::Program,
    scenario::{
        Builtin, Distribute, GroupId, Hooks, Isolate, Parallelism, ResourceId, Scenario, Scope,
        Script, Step, Timers,
        analysis::{Behaviour, Footprint, Locals, any, find},
        edit, limits,
    },
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// A scenario with the same outcomes as the original, in which nothing overlaps that matters.
pub(super) struct Serial {
    /// It has one process at a time, and only the tests that may run out of time still take any.
    pub program: Program,
    /// Whether the original takes time.
    pub takes_time: bool,
    /// Whether it may be easier to enumerate than the original.
    pub differs: bool,
    /// Whether tests that are held back can change what others do.
    pub holds_back: bool,
    /// Whether the fresh process that follows a failure can.
    pub restarts: bool,
}

/// The hooks and the bodies that run; copies count once.
pub(super) fn scripts<'s>(scenario: &'s Scenario, orders: &Orders) -> Vec<&'s Script> {
    let hooks = orders.groups().flat_map(|(id, _)| scenario[id].hooks.scripts());
    let bodies = orders.running.iter().map(|&test| &*scenario[test].script);
    let mut scripts: Vec<_> = hooks.chain(bodies).collect();
    scripts.retain(|script| !script.steps.is_empty());
    scripts.dedup_by(|a, b| std::ptr::eq(*a, *b));
    scripts
}

impl Serial {
    pub fn new(program: &Program, orders: &Orders) -> Result<Self> {
        let (scenario, runner) = (&*program.scenario, &program.scenario.runner);
        let scripts = scripts(scenario, orders);
        let all = Footprint::of(scripts.iter().copied());
        let place = |wanted: fn(&Behaviour) -> bool| {
            scripts.iter().find_map(|script| find(&script.steps, wanted))
        };
        if all.spawns {
            return Err(Reason::Task.at(place(|step| step.spawns())));
        } else if orders.running.iter().any(|&test| scenario[test].timers == Timers::Fake) {
            return Err(Reason::FakeTimers.into());
        } else if all.reads_clock {
            return Err(Reason::Clock.at(place(|step| step.uses(Builtin::Now))));
        }
        let takes_time = all.takes_time()
            || scripts.iter().any(|script| longest(&script.steps, Slowness::NONE) > 0.0);

        // Nothing passes between tests through these scopes, not even a wait for a lock or a core.
        let shares_nothing = |scopes: &[Scope]| {
            let shared = |id: &&ResourceId| scopes.contains(&scenario[**id].scope);
            let varies = |id: &ResourceId| {
                all.writes.binary_search(id).is_ok() || scenario[*id].initial.constant().is_none()
            };
            !all.reads.iter().filter(shared).any(varies)
                && !all.locks.iter().any(|id| shared(&id))
                && (runner.cores.is_none() || !takes_time)
                && !runner.fail_fast
        };
        let hooks_pass = orders.groups().all(|(id, _)| {
            let hooks = &scenario[id].hooks;
            !Footprint::of([&hooks.before_all, &hooks.after_all]).can_fail()
        });
        let independent = shares_nothing(&[Scope::Process, Scope::Machine])
            && hooks_pass
            && !all.crashes
            && !runner.race;
        let (alone, marked) =
            (runner.isolate == Isolate::Test, runner.parallel == Parallelism::Marked);
        let holds_back = marked && orders.running.iter().any(|&test| program.may_overlap(test));
        let own_processes =
            alone || runner.isolate == Isolate::Unit && runner.distribute == Distribute::Unit;
        let processes_apart = runner.processes == 1
            || !all.reads_worker
                && (independent || own_processes && shares_nothing(&[Scope::Machine]));
        let threads_apart = runner.threads == 1
            || marked && !holds_back
            || !takes_time && !runner.race
            || alone
            || independent;
        if !(processes_apart && threads_apart) {
            return Err(Reason::Overlap.into());
        }

        let mut serial = scenario.clone();
        if takes_time {
            remove_time(&mut serial, orders)?;
        }
        if !holds_back && !all.crashes {
            let hooks = serial.groups.iter_mut().map(|group| &mut group.hooks);
            hooks.for_each(gather_teardown);
        }
        let settings = &mut serial.runner;
        (settings.processes, settings.cores, settings.clock) = (1, None, None);
        (settings.race, settings.process_timeout) = (false, None);
        settings.load.take_if(|load| load.is_drawn());
        Ok(Self {
            program: Program::plain(serial),
            takes_time,
            differs: takes_time || runner.load.is_some() || runner.clock.is_some(),
            holds_back: holds_back && !alone && !independent,
            restarts: runner.restart_on_failure && !alone && !independent,
        })
    }
}

/// Removes `work` and `sleep` wherever no draw can make them reach a time limit.
fn remove_time(scenario: &mut Scenario, orders: &Orders) -> Result<()> {
    let runner = scenario.runner.clone();
    let load = runner.load.as_ref().map(|load| &load.value);
    let time = |script: &Script| longest(&script.steps, Slowness::of(&runner));
    let blame = |script: &Script| {
        Reason::TimeLimit.at(find(&script.steps, |step| step.is_delay() || step.waits()))
    };
    // The engine can settle a timeout if the test then stops, and nothing else depends on when.
    let may_time_out = runner.timeout_stops
        && runner.process_timeout.is_none()
        && load.is_none_or(|load| load.constant().is_some());
    let attempts = f64::from(runner.count) * f64::from(runner.retries + 1);
    let limit = runner.process_timeout.unwrap_or(limits::TIME) as f64;

    let mut process_times = FxHashMap::<GroupId, f64>::default();
    let mut opened = FxHashSet::default();
    let mut latest: Option<(Arc<Script>, Arc<Script>)> = None;
    for &id in &orders.running {
        let test = &scenario[id];
        let process = match runner.isolate {
            Isolate::None => GroupId::ROOT,
            Isolate::Unit | Isolate::Test => test.unit,
        };
        let total = process_times.entry(process).or_default();
        let mut charge = |script: &Script| {
            let time = time(script);
            *total += attempts * time;
            (*total < limit).then_some(time).ok_or_else(|| blame(script))
        };
        let mut hooks_time = 0.0;
        for group in scenario.lineage(test.group) {
            let hooks = &scenario[group].hooks;
            hooks_time += charge(&hooks.before_each)? + charge(&hooks.after_each)?;
            if opened.insert((process, group)) {
                charge(&hooks.before_all)?;
                charge(&hooks.after_all)?;
            }
        }
        if time(&test.script) + hooks_time >= test.timeout.unwrap_or(limits::TIME) as f64 {
            if may_time_out && hooks_time == 0.0 {
                continue;
            }
            return Err(blame(&test.script));
        }
        charge(&test.script)?;
        latest.take_if(|(timed, _)| !Arc::ptr_eq(timed, &test.script));
        let (_, timeless) = latest.get_or_insert_with(|| {
            let mut timeless = Script::clone(&test.script);
            remove_delays(&mut timeless);
            (Arc::clone(&test.script), Arc::new(timeless))
        });
        scenario.tests[id.index()].script = Arc::clone(timeless);
    }
    scenario.groups.iter_mut().flat_map(|group| group.hooks.scripts_mut()).for_each(remove_delays);
    Ok(())
}

/// Moves the `defer` and `cleanup` blocks of `before_all` to the head of `after_all`, if they are
/// sure to be registered, cannot fail and use no locals. Only a crash or a held test could tell.
fn gather_teardown(hooks: &mut Hooks) {
    let steps = &mut hooks.before_all.steps;
    let postpones = |step: &Step| step.action.behaviour().postpones();
    let Some(last) = steps.iter().rposition(postpones) else {
        return;
    };
    if any(&steps[..=last], |step| step.can_fail() || step.leaves)
        || !Locals::of(&steps[..=last]).all().is_empty()
        || any(steps, |step| step.contains(|inner| inner.postpones()))
    {
        return;
    }
    let mut blocks: Vec<_> = steps.extract_if(.., |step| postpones(step)).collect();
    blocks.reverse();
    blocks.sort_by_key(|step| !step.action.behaviour().defers());
    let teardown = blocks.iter().flat_map(|step| step.action.blocks()[0]);
    hooks.after_all.steps.splice(..0, teardown.cloned());
}

fn remove_delays(script: &mut Script) {
    edit::retain(script, |action| !action.behaviour().is_delay());
}
