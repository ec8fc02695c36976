//! What a test can learn from earlier tests, and what it can pass on, from its text alone.

use super::{Behaviour, Dependency, Footprint, Runs, Store, known_key, sorted_set};
use crate::scenario::{
    Expr, GroupId, Place, ResourceId, Scenario, Scope, Step, TestId, Timers, Word,
};
use rustc_hash::FxHashSet;

/// The [`Footprint`] of a test with its hooks, and what the order of their steps adds to that. The
/// lists hold resources that outlive a test, sorted.
#[derive(Default)]
pub(crate) struct Flow {
    /// What it can read before it has written it.
    pub needs: Vec<ResourceId>,
    pub reads: Vec<ResourceId>,
    pub writes: Vec<ResourceId>,
    /// The writes that can depend on what it found.
    pub dependent_writes: Vec<ResourceId>,
    pub locks: Vec<ResourceId>,
    /// Whether it can fail other than by being slow.
    pub checks: bool,
    /// Whether it can kill its process, itself or through a task that fails too late.
    pub crashes: bool,
    /// Whether what it writes or checks can depend on a draw, a tie or the clock.
    pub is_random: bool,
    pub reads_clock: bool,
    pub takes_time: bool,
    pub works: bool,
    pub spawns: bool,
}

impl Flow {
    pub fn of(scenario: &Scenario, test: TestId) -> Self {
        let mut reader = Reader {
            scenario,
            copy: scenario[test].copy,
            flow: Self::default(),
            covered: FxHashSet::default(),
            dependent: false,
        };
        let mut groups: Vec<_> = scenario.lineage(scenario[test].group).collect();
        groups.reverse();
        for &group in &groups {
            let hooks = &scenario[group].hooks;
            reader.block(&hooks.before_all.steps, Context::MAYBE);
            reader.teardown(&hooks.after_all.steps);
            if group == GroupId::ROOT {
                // A process runs its own hooks once, whichever tests it has.
                let lasts = |id: &ResourceId| scenario[*id].scope == Scope::Machine;
                reader.flow.writes.retain(lasts);
            }
        }
        for &group in &groups {
            let hooks = &scenario[group].hooks;
            reader.block(&hooks.before_each.steps, Context::SURELY);
            reader.teardown(&hooks.after_each.steps);
        }
        reader.block(&scenario[test].script.steps, Context::SURELY);

        let (all, found) = (Footprint::of(scenario.scripts_of(test)), reader.flow);
        let lasting = |ids: &[ResourceId]| {
            sorted_set(ids.iter().copied().filter(|&id| scenario[id].scope != Scope::Test))
        };
        let crashes = all.crashes || found.crashes;
        let reads_draw = all.reads.iter().any(|&id| scenario[id].initial.constant().is_none());
        let may_never_wake = all.sleeps && scenario[test].timers == Timers::Fake;
        Self {
            needs: lasting(&found.needs),
            reads: lasting(&all.reads),
            writes: lasting(&found.writes),
            dependent_writes: lasting(if crashes {
                &found.writes
            } else {
                &found.dependent_writes
            }),
            locks: lasting(&all.locks),
            checks: all.can_fail() || !all.locks.is_empty() || may_never_wake,
            crashes,
            is_random: found.is_random || reads_draw || all.reads_clock || all.spawns,
            reads_clock: all.reads_clock,
            takes_time: all.takes_time(),
            works: all.works,
            spawns: all.spawns,
        }
    }
}

/// Where a step stands.
#[derive(Clone, Copy)]
struct Context {
    /// Whether every later step of the test runs after it, with no other test in between.
    sure: bool,
    /// Whether it runs after steps that are written below it.
    late: bool,
}

impl Context {
    const MAYBE: Self = Self { sure: false, late: false };
    const SURELY: Self = Self { sure: true, ..Self::MAYBE };
}

/// Reads steps in the order written.
struct Reader<'a> {
    scenario: &'a Scenario,
    copy: u32,
    /// What the order of steps has shown so far.
    flow: Flow,
    /// The cells that the test has surely written by now; no key stands for all.
    covered: FxHashSet<(ResourceId, Option<Word>)>,
    /// Whether anything so far can depend on earlier tests.
    dependent: bool,
}

impl Reader<'_> {
    fn block(&mut self, steps: &[Step], mut context: Context) {
        for step in steps.iter().map(|step| step.action.behaviour()) {
            self.step(&step, context);
            context.sure = context.sure && !step.may_leave();
        }
    }

    /// What teardown finds cannot affect the steps that are written below it.
    fn teardown(&mut self, steps: &[Step]) {
        let dependent = self.dependent;
        self.block(steps, Context { sure: false, late: true });
        self.dependent = dependent;
    }

    fn step(&mut self, step: &Behaviour, context: Context) {
        step.each_dependency(|dependency| match dependency {
            Dependency::Draw => self.flow.is_random |= !step.is_delay(),
            Dependency::Resource(resource, key) => self.read(resource, key, context),
            // Teardown sees what the whole body left in locals and in `failed`.
            Dependency::Local(_) | Dependency::Builtin(_) => self.dependent |= context.late,
        });
        let maybe = Context { sure: false, ..context };
        match step.writes {
            Some((place, Store::Update)) => {
                self.read(place.resource, place.key.as_deref(), context);
                self.write(place, maybe);
            }
            Some((place, Store::Value(_) | Store::StartValue)) => self.write(place, context),
            None => {}
        }
        let body = step.blocks[0];
        match step.runs {
            Runs::Once => self.block(body, context),
            Runs::OneOfTwo => {
                // Whether a `select` takes one case depends on all the others.
                self.dependent |= step.waits();
                step.blocks.iter().for_each(|block| self.block(block, maybe))
            }
            Runs::InLoop(_) => {
                let dependent = self.dependent;
                self.block(body, maybe);
                if self.dependent != dependent {
                    self.block(body, maybe);
                }
            }
            Runs::InTask => {
                self.dependent = true;
                self.flow.crashes |= step.contains(|inner| inner.can_fail());
                self.block(body, maybe);
            }
            Runs::AsDefer | Runs::AsCleanup => self.teardown(body),
        }
    }

    fn read(&mut self, resource: ResourceId, key: Option<&Expr>, context: Context) {
        let covered =
            [None, known_key(key, self.copy)].map(|key| self.covered.contains(&(resource, key)));
        if self.scenario[resource].scope != Scope::Test && covered == [false; 2] {
            self.flow.needs.push(resource);
            self.dependent = true;
        }
        self.dependent |= context.late;
    }

    fn write(&mut self, place: &Place, context: Context) {
        self.flow.writes.push(place.resource);
        if self.dependent {
            self.flow.dependent_writes.push(place.resource);
        }
        let key = known_key(place.key.as_deref(), self.copy);
        if context.sure && key.is_some() == place.key.is_some() {
            self.covered.insert((place.resource, key));
        }
    }
}
