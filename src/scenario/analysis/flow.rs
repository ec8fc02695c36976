//! What a test can learn from earlier tests, and what it can pass on, from its text alone.

use crate::scenario::{
    Action, Builtin, Change, Expr, ExprKind, GroupId, Place, ResourceId, Scenario, Scope, Step,
    TestId, Word,
};
use rustc_hash::FxHashSet;

/// A test with its hooks. The lists hold resources that outlive a test, sorted.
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
    pub uses_copy: bool,
    pub takes_time: bool,
    pub works: bool,
    pub spawns: bool,
}

impl Flow {
    pub fn of(scenario: &Scenario, test: TestId) -> Self {
        let mut reader = Reader {
            scenario,
            copy: scenario[test].copy.into(),
            flow: Self::default(),
            covered: FxHashSet::default(),
            dependent: false,
        };
        let mut groups: Vec<_> = scenario.lineage(scenario[test].group).collect();
        groups.reverse();
        for &group in &groups {
            let hooks = &scenario[group].hooks;
            reader.block(&hooks.before_all.steps, Context::MAYBE);
            reader.later(&hooks.after_all.steps, Context::MAYBE);
            if group == GroupId::ROOT {
                // A process runs its own hooks once, whichever tests it has.
                let lasts = |id: &ResourceId| scenario[*id].scope == Scope::Machine;
                reader.flow.writes.retain(lasts);
            }
        }
        for &group in &groups {
            let hooks = &scenario[group].hooks;
            reader.block(&hooks.before_each.steps, Context::SURELY);
            reader.later(&hooks.after_each.steps, Context::MAYBE);
        }
        reader.block(&scenario[test].script.steps, Context::SURELY);

        let mut flow = reader.flow;
        if flow.crashes {
            flow.dependent_writes.clone_from(&flow.writes);
        }
        for list in [
            &mut flow.needs,
            &mut flow.reads,
            &mut flow.writes,
            &mut flow.dependent_writes,
            &mut flow.locks,
        ] {
            list.retain(|&id| scenario[id].scope != Scope::Test);
            list.sort_unstable();
            list.dedup();
        }
        flow
    }
}

/// Where a step stands.
#[derive(Clone, Copy)]
struct Context {
    /// Whether every later step of the test runs after it, with no other test in between.
    sure: bool,
    /// Whether it runs after steps that are written below it.
    late: bool,
    in_task: bool,
}

impl Context {
    const MAYBE: Self = Self { sure: false, late: false, in_task: false };
    const SURELY: Self = Self { sure: true, ..Self::MAYBE };
}

/// Reads steps in the order written.
struct Reader<'a> {
    scenario: &'a Scenario,
    copy: Word,
    flow: Flow,
    /// The cells that the test has surely written by now; no key stands for all.
    covered: FxHashSet<(ResourceId, Option<Word>)>,
    /// Whether anything so far can depend on earlier tests.
    dependent: bool,
}

impl Reader<'_> {
    fn block(&mut self, steps: &[Step], context: Context) {
        for step in steps {
            self.step(&step.action, context);
        }
    }

    /// Teardown, which cannot sway the steps below it.
    fn later(&mut self, steps: &[Step], context: Context) {
        let dependent = self.dependent;
        let (sure, late) = (false, true);
        self.block(steps, Context { sure, late, ..context });
        self.dependent = dependent;
    }

    fn step(&mut self, action: &Action, context: Context) {
        let only_time = matches!(action, Action::Work(_) | Action::Sleep(_));
        for expr in action.expressions() {
            expr.walk(&mut |expr| self.expression(expr, only_time, context));
        }
        self.flow.takes_time |= only_time || matches!(action, Action::Wait { .. });
        self.flow.works |= matches!(action, Action::Work(_));
        let maybe = Context { sure: false, ..context };
        match action {
            Action::Write { place, change, .. } if *change != Change::Set => {
                self.read(place.resource, self.key(place));
                self.dependent |= context.late;
                self.write(place, maybe);
            }
            Action::Write { place, .. } | Action::Reset(place) => self.write(place, context),
            Action::Expect { .. } | Action::Wait { .. } => {
                self.flow.checks = true;
                self.flow.crashes |= context.in_task;
            }
            Action::Crash { .. } => (self.flow.checks, self.flow.crashes) = (true, true),
            Action::Lock { place, body } => {
                self.flow.checks = true;
                self.flow.locks.push(place.resource);
                self.block(body, context);
            }
            Action::Spawn(body) => {
                (self.flow.spawns, self.flow.is_random, self.dependent) = (true, true, true);
                self.block(body, Context { in_task: true, ..maybe });
            }
            Action::Defer(body) | Action::Cleanup(body) => self.later(body, context),
            Action::Repeat { body, .. } | Action::While { body, .. } => {
                let dependent = self.dependent;
                self.block(body, maybe);
                if self.dependent != dependent {
                    self.block(body, maybe);
                }
            }
            _ => (action.blocks().into_iter()).for_each(|block| self.block(block, maybe)),
        }
    }

    fn expression(&mut self, expr: &Expr, only_time: bool, context: Context) {
        match &expr.kind {
            ExprKind::Resource(place) => self.read(place.resource, self.key(place)),
            ExprKind::Count(resource) => self.read(*resource, None),
            ExprKind::Draw(..) => self.flow.is_random |= !only_time,
            ExprKind::Builtin(Builtin::Now) => self.flow.is_random = true,
            ExprKind::Builtin(Builtin::Copy) => self.flow.uses_copy = true,
            _ => {}
        }
        // Teardown sees what the whole body left in cells, locals and `failed`.
        let is_input = matches!(expr.kind, ExprKind::Resource(_)) || expr.operands().is_empty();
        self.dependent |= context.late && is_input && expr.constant().is_none();
    }

    /// The key of `place`, if it has one that is known before any run.
    fn key(&self, place: &Place) -> Option<Word> {
        match &place.key.as_ref()?.kind {
            ExprKind::Builtin(Builtin::Copy) => Some(self.copy),
            ExprKind::Const(key) => Some(*key),
            _ => None,
        }
    }

    fn read(&mut self, resource: ResourceId, key: Option<Word>) {
        let declared = &self.scenario[resource];
        self.flow.reads.push(resource);
        self.flow.is_random |= declared.initial.constant().is_none();
        let covered = [None, key].map(|key| self.covered.contains(&(resource, key)));
        if declared.scope != Scope::Test && covered == [false; 2] {
            self.flow.needs.push(resource);
            self.dependent = true;
        }
    }

    fn write(&mut self, place: &Place, context: Context) {
        self.flow.writes.push(place.resource);
        self.flow.dependent_writes.extend(self.dependent.then_some(place.resource));
        let key = self.key(place);
        if context.sure && key.is_some() == place.key.is_some() {
            self.covered.insert((place.resource, key));
        }
    }
}
