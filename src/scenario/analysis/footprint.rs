//! What each test and hook can touch, from its text alone.

use super::{Behaviour, Dependency, Pause, Store, sorted_set};
use crate::scenario::{Builtin, GroupId, ResourceId, Scenario, Script, Step, TestId, walk};
use std::{collections::BTreeSet, mem::take};

/// What some steps can do, on any path through them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// The resources that they read, sorted. `+=` and `-=` read too.
    pub reads: Vec<ResourceId>,
    /// The resources that they write or reset, sorted.
    pub writes: Vec<ResourceId>,
    /// The resources that they lock, sorted.
    pub locks: Vec<ResourceId>,
    /// The resources whose writes wake a `wait` of theirs, sorted.
    pub watches: Vec<ResourceId>,
    /// Whether they have a condition or a deadline that can fail a test.
    pub checks: bool,
    /// Whether they `work`.
    pub works: bool,
    /// Whether they `sleep`.
    pub sleeps: bool,
    /// Whether they `wait`, or can block on a queue.
    pub waits: bool,
    /// Whether they `spawn`.
    pub spawns: bool,
    /// Whether they `crash`.
    pub crashes: bool,
    /// Whether they use a draw, or a `select` with a choice.
    pub draws: bool,
    /// Whether they use `now` or `advance`.
    pub reads_clock: bool,
    /// Whether they use `worker`.
    pub reads_worker: bool,
    /// Whether they use `copy`.
    pub reads_copy: bool,
}

impl Footprint {
    /// The footprint of `scripts` together.
    pub(crate) fn of<'a>(scripts: impl IntoIterator<Item = &'a Script>) -> Self {
        Self::of_blocks(scripts.into_iter().map(|script| &script.steps[..]))
    }

    pub(crate) fn of_blocks<'a>(blocks: impl IntoIterator<Item = &'a [Step]>) -> Self {
        let mut all = Self::default();
        for steps in blocks {
            walk(steps, &mut |step| all.add(&step.action.behaviour()));
        }
        for resources in [&mut all.reads, &mut all.writes, &mut all.locks, &mut all.watches] {
            *resources = sorted_set(take(resources));
        }
        all
    }

    /// The resources that are read or written; one may come twice.
    pub fn touches(&self) -> impl Iterator<Item = ResourceId> {
        self.reads.iter().chain(&self.writes).copied()
    }

    /// Those, and the resources that are locked.
    pub(crate) fn names(&self) -> impl Iterator<Item = ResourceId> {
        self.touches().chain(self.locks.iter().copied())
    }

    /// Whether they can fail, crash or wait for ever, even with nothing else running.
    pub(crate) fn can_fail(&self) -> bool {
        self.checks || self.crashes || self.waits
    }

    /// Whether time can pass in the steps.
    pub fn takes_time(&self) -> bool {
        self.works || self.sleeps || self.waits
    }

    fn add(&mut self, step: &Behaviour) {
        step.each_dependency(|dependency| match dependency {
            Dependency::Resource(id, _) => self.reads.push(id),
            Dependency::Draw => self.draws = true,
            Dependency::Builtin(Builtin::Now) => self.reads_clock = true,
            Dependency::Builtin(Builtin::Worker) => self.reads_worker = true,
            Dependency::Builtin(Builtin::Copy) => self.reads_copy = true,
            Dependency::Builtin(Builtin::Attempt | Builtin::Failed | Builtin::Parallel)
            | Dependency::Local(_) => {}
        });
        if let Some((place, store)) = step.writes {
            self.writes.push(place.resource);
            if store == Store::Update {
                self.reads.push(place.resource);
            }
        }
        match step.pause {
            Some(Pause::Work(_)) => self.works = true,
            Some(Pause::Sleep(_)) => self.sleeps = true,
            Some(Pause::Watch(condition)) => self.watches.extend(condition.resources()),
            Some(Pause::Lock(place)) => self.locks.push(place.resource),
            Some(Pause::Advance) => self.reads_clock = true,
            Some(Pause::Poll(_) | Pause::Join | Pause::Signal(_) | Pause::Queue) | None => {}
        }
        self.waits |= step.waits();
        self.checks |= step.checks;
        self.spawns |= step.spawns();
        self.crashes |= step.crashes;
    }
}

/// The locals that some steps of one script read and set, by their index in it.
#[derive(Default)]
pub(crate) struct Locals {
    pub read: BTreeSet<usize>,
    pub set: BTreeSet<usize>,
}

impl Locals {
    pub fn of(steps: &[Step]) -> Self {
        let mut locals = Self::default();
        walk(steps, &mut |step| {
            let step = step.action.behaviour();
            locals.set.extend(step.sets.map(|local| local.0 as usize));
            step.each_dependency(|dependency| {
                if let Dependency::Local(local) = dependency {
                    locals.read.insert(local.0 as usize);
                }
            });
        });
        locals
    }

    pub fn all(&self) -> BTreeSet<usize> {
        &self.read | &self.set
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
        for copies in scenario.copies() {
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
