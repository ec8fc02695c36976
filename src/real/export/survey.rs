//! Questions that the exporters ask about steps.

use crate::scenario::{
    Action, Arithmetic, Binary, Change, DEFAULT_TIMEOUT, Expr, ExprKind, LocalId, Nanos,
    ResourceId, Scenario, Script, Step, Test, Type, Unary, analysis::resource_read_by, find, walk,
};
use std::{borrow::Cow, collections::BTreeSet};

/// Whether any of `steps`, at any depth, satisfies `wanted`.
pub(super) fn any(steps: &[Step], wanted: impl Fn(&Action) -> bool) -> bool {
    find(steps, wanted).is_some()
}

/// Calls `visit` on every expression in `steps`, at any depth.
pub(super) fn expressions<'a>(steps: &'a [Step], mut visit: impl FnMut(&'a Expr)) {
    walk(steps, &mut |step| step.action.expressions().for_each(|expr| expr.walk(&mut visit)));
}

pub(super) fn can_fail(action: &Action) -> bool {
    matches!(action, Action::Expect { .. } | Action::Wait { timeout: Some(_), .. })
}

pub(super) fn takes_time(action: &Action) -> bool {
    use Action::*;
    matches!(action, Work(_) | Sleep(_) | Wait { .. } | Join | Lock { .. })
}

pub(super) fn spawns(action: &Action) -> bool {
    matches!(action, Action::Spawn(_))
}

pub(super) fn defers(action: &Action) -> bool {
    matches!(action, Action::Defer(_))
}

pub(super) fn cancels(action: &Action) -> bool {
    matches!(action, Action::Cancel)
}

/// Every hook and every body.
pub(super) fn scripts(scenario: &Scenario) -> impl Iterator<Item = &Script> {
    let hooks = scenario.groups.iter().flat_map(|group| group.hooks.scripts());
    hooks.chain(scenario.tests.iter().map(|test| &*test.script))
}

/// A test's time limit, if it can run into one that is shorter than the default ten minutes.
pub(super) fn time_limit(scenario: &Scenario, test: &Test) -> Option<Nanos> {
    let takes_time = |script: &Script| any(&script.steps, takes_time);
    let mut hooks = scenario.lineage(test.group).map(|group| &scenario[group].hooks.before_each);
    let limit = test.timeout.filter(|&limit| limit < DEFAULT_TIMEOUT)?;
    (takes_time(&test.script) || hooks.any(takes_time)).then_some(limit)
}

/// What some steps do with resources and locals.
#[derive(Debug, Default)]
pub(super) struct Uses {
    pub read: BTreeSet<ResourceId>,
    pub written: BTreeSet<ResourceId>,
    /// Locked as a whole; a lock on one key counts as a read.
    pub locked: BTreeSet<ResourceId>,
    /// Read by a `wait` that does not poll.
    pub awaited: BTreeSet<ResourceId>,
    pub locals_read: BTreeSet<u32>,
    pub locals_set: BTreeSet<u32>,
}

impl Uses {
    pub fn of<'a>(blocks: impl IntoIterator<Item = &'a [Step]>) -> Self {
        let mut uses = Self::default();
        blocks.into_iter().for_each(|steps| uses.add(steps));
        uses
    }

    fn add(&mut self, steps: &[Step]) {
        for Step { action, .. } in steps {
            match action {
                Action::Write { place, .. } | Action::Reset(place) => {
                    _ = self.written.insert(place.resource)
                }
                Action::Lock { place, .. } if place.key.is_none() => {
                    _ = self.locked.insert(place.resource)
                }
                Action::Lock { place, .. } => _ = self.read.insert(place.resource),
                Action::Read { local, .. } => _ = self.locals_set.insert(local.0),
                Action::Wait { condition, every: None, .. } => {
                    condition.walk(&mut |expr| self.awaited.extend(resource_read_by(expr)));
                }
                _ => {}
            }
            for expr in action.expressions() {
                expr.walk(&mut |expr| match expr.kind {
                    ExprKind::Local(LocalId(local)) => _ = self.locals_read.insert(local),
                    _ => self.read.extend(resource_read_by(expr)),
                });
            }
            action.blocks().into_iter().for_each(|block| self.add(block));
        }
    }

    /// The resources whose values are needed.
    pub fn values(&self) -> impl Iterator<Item = ResourceId> + '_ {
        self.read.union(&self.written).copied()
    }

    pub fn locals(&self) -> impl Iterator<Item = u32> + '_ {
        self.locals_read.union(&self.locals_set).copied()
    }
}

/// The same write with a value of the resource's own type: adding a fraction to an integer and
/// rounding down is adding its floor.
pub(super) fn whole_write(ty: Type, change: Change, value: &Expr) -> (Change, Cow<'_, Expr>) {
    if ty != Type::Integer || value.ty != Type::Number {
        return (change, Cow::Borrowed(value));
    }
    let number = |kind| Expr { kind, ty: Type::Number };
    let (change, signed) = match change {
        Change::Subtract => {
            let operands = [number(ExprKind::Const(0)), value.clone()];
            (
                Change::Add,
                number(ExprKind::Binary(Binary::Real(Arithmetic::Subtract), operands.into())),
            )
        }
        _ => (change, value.clone()),
    };
    (change, Cow::Owned(Expr { kind: ExprKind::Unary(Unary::Floor, signed.into()), ty }))
}

pub(super) fn assignment(change: Change) -> &'static str {
    match change {
        Change::Set => "=",
        Change::Add => "+=",
        Change::Subtract => "-=",
    }
}
