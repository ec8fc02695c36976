//! What a target has to declare for some scripts.

use crate::scenario::{
    Action, Expr, ExprKind, ResourceId, Script, Until,
    analysis::{Footprint, Store},
    walk,
};
use std::collections::BTreeSet;

/// The resources that some scripts need variables for.
#[derive(Clone, Default)]
pub(super) struct Variables {
    pub footprint: Footprint,
    /// Those whose values are used.
    pub values: BTreeSet<ResourceId>,
    /// Of those, the ones that are not just assigned to.
    pub read: BTreeSet<ResourceId>,
    /// Those that are locked as a whole.
    pub mutexes: BTreeSet<ResourceId>,
    /// Those of which single keys are locked.
    pub key_mutexes: BTreeSet<ResourceId>,
    /// Those that are locked with `shared`.
    pub shared: BTreeSet<ResourceId>,
    /// Those that are notified or waited for.
    pub signals: BTreeSet<ResourceId>,
    /// The queues whose items are compared.
    pub listed: BTreeSet<ResourceId>,
}

impl Variables {
    pub fn of(scripts: &[&Script]) -> Self {
        let mut all = Self { footprint: Footprint::of(scripts.iter().copied()), ..Self::default() };
        for script in scripts {
            walk(&script.steps, &mut |step| all.add(&step.action));
        }
        all.values.extend(&all.read);
        all
    }

    fn add(&mut self, action: &Action) {
        let step = action.behaviour();
        for expr in step.expressions() {
            self.read.extend(expr.resources());
            expr.walk(&mut |expr| self.add_lists(expr));
        }
        match (action, step.writes) {
            (Action::Notify(place) | Action::Wait { until: Until::Notified(place), .. }, _) => {
                self.signals.insert(place.resource);
            }
            (Action::Lock { place, shared, .. }, _) => {
                let mutexes =
                    if place.key.is_some() { &mut self.key_mutexes } else { &mut self.mutexes };
                mutexes.insert(place.resource);
                if *shared {
                    self.shared.insert(place.resource);
                }
            }
            (_, Some((place, Store::Update))) => _ = self.read.insert(place.resource),
            (_, Some((place, _))) => _ = self.values.insert(place.resource),
            (_, None) => {}
        }
    }

    fn add_lists(&mut self, expr: &Expr) {
        if let ExprKind::SameItems { lists, .. } = &expr.kind
            && compared_with_nothing(lists).is_none()
        {
            let queues = lists.iter().filter(|list| matches!(list.kind, ExprKind::Items(_)));
            self.listed.extend(queues.flat_map(Expr::resources));
        }
    }
}

/// The queue in `queue == []`, which needs only its length.
pub(super) fn compared_with_nothing(lists: &[Expr; 2]) -> Option<ResourceId> {
    match [&lists[0].kind, &lists[1].kind] {
        [ExprKind::Items(queue), ExprKind::List(list)]
        | [ExprKind::List(list), ExprKind::Items(queue)] => list.is_empty().then_some(*queue),
        _ => None,
    }
}
