//! Finds the checks that cannot fail and the writes that nothing reads.

use crate::scenario::{
    Action, Binary, Change, Comparison, Expr, ExprKind, Place, ResourceId, Scenario, Step, Unary,
    Word,
    analysis::{Footprints, Store, resource_read_by},
    walk,
};
use rustc_hash::FxHashSet;
use std::{
    collections::BTreeMap,
    ops::Bound::{Excluded, Included, Unbounded},
};

/// Knows which steps of a scenario can be left out.
#[derive(Default)]
pub(super) struct Pruner {
    /// The `expect` steps that always pass.
    certain: FxHashSet<*const Step>,
    /// The resources that any other step reads.
    read: FxHashSet<ResourceId>,
    /// The resources whose writes wake a task.
    watched: FxHashSet<ResourceId>,
}

/// The values that a resource can hold, each with the one step that stores it, if only one does.
type Values = BTreeMap<Word, Option<*const Step>>;

impl Pruner {
    pub fn new(scenario: &Scenario, footprints: &Footprints) -> Self {
        let values = possible_values(scenario);
        let footprints = footprints.bodies.iter().chain(&footprints.hooks);
        let watched = footprints.flat_map(|footprint| footprint.watches.iter().copied()).collect();
        let mut pruner = Self { watched, ..Self::default() };
        let once = scenario.runner.count == 1 && scenario.runner.retries == 0;
        let bodies = scenario.copies().map(|it| (&*it[0].script, once && it.len() == 1));
        let hooks = scenario.groups.iter().flat_map(|group| group.hooks.scripts());
        for (script, runs_once) in bodies.chain(hooks.map(|hook| (hook, false))) {
            // In steps that run once, a check outside any block cannot see the writes that follow
            // it.
            let mut later = FxHashSet::default();
            for step in script.steps.iter().rev() {
                pruner.add(step, &values, &later);
                for block in step.action.blocks() {
                    walk(block, &mut |inner| pruner.add(inner, &values, &FxHashSet::default()));
                }
                if runs_once && constant_write(step).is_some() {
                    later.insert(std::ptr::from_ref(step));
                }
            }
        }
        pruner
    }

    fn add(&mut self, step: &Step, values: &[Option<Values>], later: &FxHashSet<*const Step>) {
        if let Action::Expect { condition, .. } = &step.action
            && always_holds(condition, values, later)
        {
            self.certain.insert(step);
            return;
        }
        let step = step.action.behaviour();
        for expr in step.expressions() {
            expr.walk(&mut |expr| self.read.extend(resource_read_by(expr)));
        }
        if let Some((place, Store::Update)) = step.writes {
            self.read.insert(place.resource);
        }
    }

    /// Whether no outcome depends on `step`.
    pub fn is_needless(&self, step: &Step) -> bool {
        match constant_write(step) {
            Some((resource, _)) => !self.read.contains(&resource),
            None => self.certain.contains(&std::ptr::from_ref(step)),
        }
    }

    pub fn is_watched(&self, resource: ResourceId) -> bool {
        self.watched.contains(&resource)
    }
}

/// The values of each resource that only ever holds constants.
fn possible_values(scenario: &Scenario) -> Vec<Option<Values>> {
    let start = scenario.resources.iter().map(|resource| resource.initial.constant());
    let mut values: Vec<_> = start.map(|start| Some(Values::from([(start?, None)]))).collect();
    for script in scenario.scripts() {
        walk(&script.steps, &mut |step| {
            let Some((place, store)) = step.action.behaviour().writes else { return };
            match (&mut values[place.resource.index()], constant_write(step)) {
                (Some(values), Some((_, value))) => {
                    values.entry(value).and_modify(|writer| *writer = None).or_insert(Some(step));
                }
                _ if store == Store::StartValue => {}
                (values, _) => *values = None,
            }
        });
    }
    values
}

fn always_holds(
    condition: &Expr,
    values: &[Option<Values>],
    unseen: &FxHashSet<*const Step>,
) -> bool {
    let Some((resource, comparison, value)) = simple_comparison(condition) else {
        return condition.constant() == Some(1);
    };
    let regions = [
        (-1, (Unbounded, Excluded(value))),
        (0, (Included(value), Included(value))),
        (1, (Excluded(value), Unbounded)),
    ];
    values[resource.index()].as_ref().is_some_and(|values| {
        let mut failing = regions
            .into_iter()
            .filter(|(side, _)| !comparison.holds(*side, 0))
            .flat_map(|(_, region)| values.range(region));
        failing.all(|(_, writer)| writer.is_some_and(|writer| unseen.contains(&writer)))
    })
}

/// The resource and the value, if all that `step` does is store a constant without a key.
fn constant_write(step: &Step) -> Option<(ResourceId, Word)> {
    let Action::Write { place: Place { resource, key: None }, change: Change::Set, value } =
        &step.action
    else {
        return None;
    };
    Some((*resource, value.constant()?))
}

/// `condition` as a comparison of a plain resource with a constant.
pub(super) fn simple_comparison(condition: &Expr) -> Option<(ResourceId, Comparison, Word)> {
    comparison_of(condition, |expr| {
        resource_read_by(expr)
            .filter(|_| matches!(expr.kind, ExprKind::Resource(Place { key: None, .. })))
    })
}

/// `condition` as a comparison of something that `plain` accepts with a constant.
pub(super) fn comparison_of<T>(
    condition: &Expr,
    plain: impl Fn(&Expr) -> Option<T>,
) -> Option<(T, Comparison, Word)> {
    if let ExprKind::Binary(Binary::CompareWhole(comparison), pair) = &condition.kind {
        Some((plain(&pair[0])?, *comparison, pair[1].constant()?))
    } else if let ExprKind::Unary(Unary::Not, operand) = &condition.kind {
        Some((plain(operand)?, Comparison::Equal, 0))
    } else {
        Some((plain(condition)?, Comparison::Unequal, 0))
    }
}
