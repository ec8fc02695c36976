//! What each test and hook can touch, from its text alone.

use crate::scenario::{
    Action, Builtin, Change, Expr, ExprKind, GroupId, ResourceId, Scenario, Script, TestId, walk,
};
use std::sync::Arc;

/// What some steps can do, on any path through them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The resources that they read, sorted. `+=` and `-=` read too.
    pub reads: Vec<ResourceId>,
    /// The resources that they write or reset, sorted.
    pub writes: Vec<ResourceId>,
    /// The resources that they lock, sorted.
    pub locks: Vec<ResourceId>,
    /// Whether they `work`.
    pub works: bool,
    /// Whether they `sleep`.
    pub sleeps: bool,
    /// Whether they `wait`.
    pub waits: bool,
    /// Whether they `spawn`.
    pub spawns: bool,
    /// Whether they `crash`.
    pub crashes: bool,
    /// Whether they use a draw.
    pub draws: bool,
    /// Whether they use `now`.
    pub reads_clock: bool,
    /// Whether they use `worker`.
    pub reads_worker: bool,
}

impl Footprint {
    /// The footprint of `scripts` together.
    pub(crate) fn of<'a>(scripts: impl IntoIterator<Item = &'a Script>) -> Self {
        let mut footprint = Self::default();
        for script in scripts {
            walk(&script.steps, &mut |step| footprint.add_action(&step.action));
        }
        for resources in [&mut footprint.reads, &mut footprint.writes, &mut footprint.locks] {
            resources.sort_unstable();
            resources.dedup();
        }
        footprint
    }

    /// The resources that are read or written; one may come twice.
    pub fn touches(&self) -> impl Iterator<Item = ResourceId> {
        self.reads.iter().chain(&self.writes).copied()
    }

    /// Whether time can pass in the steps.
    pub fn takes_time(&self) -> bool {
        self.works || self.sleeps || self.waits
    }

    fn add_action(&mut self, action: &Action) {
        action.expressions().for_each(|expr| expr.walk(&mut |expr| self.add_expr(expr)));
        match action {
            Action::Write { place, change, .. } => {
                self.writes.push(place.resource);
                self.reads.extend((*change != Change::Set).then_some(place.resource));
            }
            Action::Reset(place) => self.writes.push(place.resource),
            Action::Lock { place, .. } => self.locks.push(place.resource),
            Action::Work(_) => self.works = true,
            Action::Sleep(_) => self.sleeps = true,
            Action::Wait { .. } => self.waits = true,
            Action::Spawn(_) => self.spawns = true,
            Action::Crash { .. } => self.crashes = true,
            _ => {}
        }
    }

    fn add_expr(&mut self, expr: &Expr) {
        self.reads.extend(resource_read_by(expr));
        self.draws |= matches!(expr.kind, ExprKind::Draw(..));
        self.reads_clock |= expr.kind == ExprKind::Builtin(Builtin::Now);
        self.reads_worker |= expr.kind == ExprKind::Builtin(Builtin::Worker);
    }
}

/// The resource that `expr` itself reads, not counting its operands.
pub(crate) fn resource_read_by(expr: &Expr) -> Option<ResourceId> {
    match &expr.kind {
        ExprKind::Resource(place) => Some(place.resource),
        ExprKind::Count(resource) => Some(*resource),
        _ => None,
    }
}

/// The footprint of every test and group, stored once for a test's copies.
#[derive(Debug)]
pub(crate) struct Footprints {
    pub bodies: Vec<Footprint>,
    pub hooks: Vec<Footprint>,
    body_of: Vec<u32>,
}

impl Footprints {
    pub fn new(scenario: &Scenario) -> Self {
        let (mut bodies, mut body_of) = (Vec::new(), Vec::with_capacity(scenario.tests.len()));
        for copies in scenario.tests.chunk_by(|a, b| Arc::ptr_eq(&a.script, &b.script)) {
            body_of.extend(copies.iter().map(|_| bodies.len() as u32));
            bodies.push(Footprint::of([&*copies[0].script]));
        }
        let hooks =
            scenario.groups.iter().map(|group| Footprint::of(group.hooks.scripts())).collect();
        Self { bodies, hooks, body_of }
    }

    pub fn of_test(&self, test: TestId) -> &Footprint {
        &self.bodies[self.body_of[test.index()] as usize]
    }

    pub fn of_hooks(&self, group: GroupId) -> &Footprint {
        &self.hooks[group.index()]
    }
}
