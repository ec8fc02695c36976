//! Where each step stands in its script, and the parts of it that an edit can reach.

use super::{Fault, StepId, Steps};
use crate::scenario::{
    Action, Binary, Builtin, Comparison, Expr, ExprKind, Hook, Owner, Place, Scenario, Script,
    Step, TestId, Timeout, Type, Until,
    analysis::{Behaviour, Dependency, Runs},
};

/// A step and its place.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub id: StepId,
    pub step: &'a Step,
    pub context: Context,
}

/// What stands around a step.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    pub in_task: bool,
    /// In a loop that looks at a resource and changes none: how polling is written by hand.
    pub in_poll: bool,
    /// In a loop whose number of turns is not known when it begins.
    pub in_while: bool,
    /// In a `defer`, a `cleanup` or an `after_*` hook.
    pub in_teardown: bool,
    /// In a call or a background actor, and so no part of a test.
    pub in_code: bool,
    /// Whether a `sleep` here can be on a fake clock.
    pub fake_timers: bool,
    /// Whether it is a case of a `select`.
    is_case: bool,
}

impl Context {
    /// The context of the steps in the first or the second block of `action`.
    fn inside(self, action: &Action, block: usize) -> Self {
        let step = &action.behaviour();
        let loops = matches!(step.runs, Runs::InLoop(_));
        Self {
            in_task: self.in_task || step.spawns(),
            in_poll: if loops { polls(step) } else { self.in_poll },
            in_while: self.in_while || step.runs == Runs::InLoop(None),
            in_teardown: self.in_teardown || step.postpones(),
            in_code: self.in_code || step.calls || action.starts_actor(),
            fake_timers: self.fake_timers,
            is_case: matches!(action, Action::Select { .. }) && block == 0,
        }
    }
}

fn polls(the_loop: &Behaviour) -> bool {
    let anywhere = |wanted: fn(&Behaviour) -> bool| wanted(the_loop) || the_loop.contains(wanted);
    anywhere(|step| step.expressions().any(|it| !it.resources().is_empty()))
        && anywhere(|step| matches!(step.runs, Runs::OneOfTwo | Runs::InLoop(None)))
        && !anywhere(|step| step.writes.is_some() || step.spawns())
}

impl Scenario {
    /// The steps of `owner`, at any depth, in the order written.
    pub(crate) fn sites(&self, owner: Owner) -> Vec<Site<'_>> {
        fn add<'a>(steps: &'a [Step], owner: Owner, context: Context, sites: &mut Vec<Site<'a>>) {
            for step in steps {
                sites.push(Site { id: StepId { owner, index: sites.len() as u32 }, step, context });
                for (index, block) in step.action.blocks().into_iter().enumerate() {
                    add(block, owner, context.inside(&step.action, index), sites);
                }
            }
        }
        let in_teardown = matches!(owner, Owner::Hook(_, Hook::AfterEach | Hook::AfterAll));
        let (steps, mut sites) = (&self.script(owner).steps, Vec::new());
        let fake_timers = !steps.is_empty() && self.fakes_timers(owner);
        let context = Context { in_teardown, fake_timers, ..Context::default() };
        add(steps, owner, context, &mut sites);
        sites
    }

    /// The steps of the hooks around `test`, from the outermost group in, and then of its body.
    pub(crate) fn sites_of(&self, test: TestId) -> Vec<Site<'_>> {
        let mut groups: Vec<_> = self.lineage(self[test].group).collect();
        groups.reverse();
        let hooks = groups.into_iter().flat_map(|id| Hook::ALL.map(|hook| Owner::Hook(id, hook)));
        hooks.chain([Owner::Test(test)]).flat_map(|owner| self.sites(owner)).collect()
    }

    /// Every hook, and then every test.
    pub(crate) fn owners(&self) -> impl Iterator<Item = Owner> + use<> {
        let hooks = self.group_ids().flat_map(|id| Hook::ALL.map(|hook| Owner::Hook(id, hook)));
        hooks.chain(self.test_ids().map(Owner::Test))
    }
}

impl Steps {
    pub(super) fn has(&self, site: &Site) -> bool {
        match self {
            Self::Listed(steps) => steps.contains(&site.id),
            Self::Written(text) => site.step.text == *text,
            Self::Delays => site.delay().is_some() && !site.context.in_poll,
        }
    }
}

impl<'a> Site<'a> {
    /// How long it takes, if it can be stretched.
    pub fn delay(&self) -> Option<&'a Expr> {
        match &self.step.action {
            Action::Work(time) => Some(time),
            // No load on a machine slows a fake clock.
            Action::Sleep(time) if !self.context.fake_timers => Some(time),
            _ => None,
        }
    }

    /// Its draws, in the order written.
    pub fn draws(&self) -> Vec<&'a Expr> {
        let mut draws = Vec::new();
        for expr in self.step.action.behaviour().expressions() {
            expr.walk(&mut |expr| {
                if matches!(expr.kind, ExprKind::Draw(..)) {
                    draws.push(expr);
                }
            });
        }
        draws
    }

    /// Whether it is a `while`, or stands in one.
    pub fn can_repeat_for_ever(&self) -> bool {
        self.context.in_while || matches!(self.step.action, Action::While { .. })
    }

    /// The value that it stores, which a fault can change.
    pub fn value(&self) -> Option<&'a Expr> {
        match &self.step.action {
            Action::Write { value, .. }
            | Action::Read { value, .. }
            | Action::Send { value, .. } => Some(value),
            _ => None,
        }
    }

    /// Whether `fault` can be planted in it.
    pub fn takes(&self, fault: &Fault) -> bool {
        let ty = self.value().map(|value| value.ty);
        match fault {
            // A local that is not set has no value to use.
            Fault::Drop => self.context.is_case || self.step.action.behaviour().sets.is_none(),
            Fault::Double | Fault::Late(..) | Fault::FirstWrite { .. } => !self.context.is_case,
            Fault::Unlock => self.step.action.behaviour().locks().is_some(),
            Fault::Change => ty.is_some(),
            Fault::Lower => matches!(ty, Some(Type::Integer | Type::Number | Type::Duration)),
            Fault::ChangeTo(value) => ty == Some(value.ty()),
        }
    }

    /// Whether it is a time limit written as a check, such as `expect now - start < 1s`.
    pub fn bounds_time(&self, scenario: &Scenario) -> bool {
        use Comparison::{AtLeast, AtMost, Greater, Less};
        let Action::Expect { condition, .. } = &self.step.action else {
            return false;
        };
        let (ExprKind::Binary(Binary::CompareWhole(comparison), _), [left, right]) =
            (&condition.kind, condition.operands())
        else {
            return false;
        };
        let (time, limit) = match comparison {
            Less | AtMost => (left, right),
            Greater | AtLeast => (right, left),
            Comparison::Equal | Comparison::Unequal => return false,
        };
        let is_clock = |on: Dependency| match on {
            Dependency::Local(local) => scenario.sites(self.id.owner).iter().any(|site| {
                let step = site.step.action.behaviour();
                step.sets == Some(local) && step.uses(Builtin::Now)
            }),
            other => other == Dependency::Builtin(Builtin::Now),
        };
        limit.ty == Type::Duration && limit.constant().is_some() && time.depends_on(is_clock)
    }
}

/// All of a step that can be changed, in the order of its [`Behaviour`].
#[derive(Default)]
pub(super) struct Parts<'a> {
    pub expressions: Vec<&'a mut Expr>,
    pub blocks: Vec<&'a mut Vec<Step>>,
}

impl Action {
    /// What [`Site::value`] gives.
    pub(super) fn value_mut(&mut self) -> &mut Expr {
        let (Self::Write { value, .. } | Self::Read { value, .. } | Self::Send { value, .. }) =
            self
        else {
            unreachable!("only a step with a value has it changed")
        };
        value
    }

    pub(super) fn parts(&mut self) -> Parts<'_> {
        fn key(place: &mut Place) -> Vec<&mut Expr> {
            place.key.as_deref_mut().into_iter().collect()
        }
        fn limit(timeout: &mut Option<Timeout>) -> Option<&mut Expr> {
            timeout.as_mut().map(|timeout| &mut timeout.after)
        }
        let (expressions, blocks) = match self {
            Self::Write { place, value, .. } => {
                (key(place).into_iter().chain([value]).collect(), vec![])
            }
            Self::Reset(place) | Self::Notify(place) => (key(place), vec![]),
            Self::Read { value: expr, .. }
            | Self::Expect { condition: expr, .. }
            | Self::Advance(expr)
            | Self::Work(expr)
            | Self::Sleep(expr) => (vec![expr], vec![]),
            Self::Wait { until: Until::Holds { condition, every }, timeout } => {
                ([condition].into_iter().chain(every).chain(limit(timeout)).collect(), vec![])
            }
            Self::Wait { until: Until::Notified(place), timeout } => {
                (key(place).into_iter().chain(limit(timeout)).collect(), vec![])
            }
            Self::Send { value, timeout, body, .. } => {
                ([value].into_iter().chain(limit(timeout)).collect(), vec![body])
            }
            Self::Receive { timeout, body, .. } => (Vec::from_iter(limit(timeout)), vec![body]),
            Self::Select { cases, after, otherwise } => {
                (Vec::from_iter(after), vec![cases, otherwise])
            }
            Self::Lock { place, body, .. } => (key(place), vec![body]),
            Self::Spawn { body, .. }
            | Self::Call { body, .. }
            | Self::Defer(body)
            | Self::Cleanup(body) => (vec![], vec![body]),
            Self::If { condition, then, otherwise } => (vec![condition], vec![then, otherwise]),
            Self::Repeat { times: expr, body } | Self::While { condition: expr, body } => {
                (vec![expr], vec![body])
            }
            Self::Join(_) | Self::Cancel(_) | Self::Break | Self::Return | Self::Crash { .. } => {
                return Parts::default();
            }
        };
        Parts { expressions, blocks }
    }
}

impl Expr {
    pub(super) fn operands_mut(&mut self) -> &mut [Expr] {
        match &mut self.kind {
            ExprKind::Const(_)
            | ExprKind::Local(_)
            | ExprKind::Count(_)
            | ExprKind::Len(_)
            | ExprKind::Items(_)
            | ExprKind::Builtin(_) => &mut [],
            ExprKind::Resource(place) => {
                place.key.as_deref_mut().map_or(&mut [], std::slice::from_mut)
            }
            ExprKind::Unary(_, operand) => std::slice::from_mut(operand),
            ExprKind::Binary(_, pair) | ExprKind::And(pair) | ExprKind::Or(pair) => &mut **pair,
            ExprKind::SameItems { lists, .. } => &mut **lists,
            ExprKind::Draw(_, operands) | ExprKind::List(operands) => operands,
        }
    }
}

/// Removes the steps of `script`, at any depth, for which `keep` returns false.
pub(crate) fn retain(script: &mut Script, keep: impl Fn(&Action) -> bool) {
    replace(&mut script.steps, &mut 0, &mut |step, _, out| {
        if keep(&step.action) {
            out.push(step);
        }
    });
}

/// Hands `change` each of `steps`, at any depth and after those inside it, with its index. It adds
/// what is to stand in that step's place.
pub(super) fn replace(
    steps: &mut Vec<Step>,
    visited: &mut usize,
    change: &mut dyn FnMut(Step, usize, &mut Vec<Step>),
) {
    for mut step in std::mem::take(steps) {
        let index = *visited;
        *visited += 1;
        step.action.parts().blocks.into_iter().for_each(|block| replace(block, visited, change));
        change(step, index, steps);
    }
}
