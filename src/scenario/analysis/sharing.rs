//! How a test uses what it shares with tests that run at the same time, from its text alone.

use super::{Behaviour, Dependency, Runs, Store, known_key, sorted_set};
use crate::scenario::{
    Builtin, Expr, GroupId, Hook, ResourceId, Scenario, Scope, Step, TestId, Word,
};

/// What keeps other tests from coming between a test's accesses. Two tests whose accesses to a
/// resource have the same guard use it as if one ran after the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Guard {
    /// The test makes all its accesses without a pause.
    NoPause,
    /// The test takes this lock once, takes no other, and uses the resource only under it.
    Lock(ResourceId, Option<Word>),
}

/// A use of a resource that outlives a test.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Access {
    pub resource: ResourceId,
    /// The key, if it is known before any run.
    pub key: Option<Word>,
    pub writes: bool,
    pub guard: Option<Guard>,
}

/// The accesses of a test with its hooks.
pub(crate) struct Sharing {
    /// Sorted, and once each.
    pub accesses: Vec<Access>,
    /// Whether it can tell when or where it starts: from `now`, `worker` or `parallel`, or from a
    /// task of a `before_all`.
    pub senses_start: bool,
}

impl Sharing {
    pub fn of(scenario: &Scenario, test: TestId) -> Self {
        let mut reader = Reader { scenario, test, found: Found::default(), teardown: Vec::new() };
        let groups: Vec<_> = scenario.lineage(scenario[test].group).collect();
        for &group in &groups {
            let before = reader.found.accesses.len();
            for hook in [Hook::BeforeAll, Hook::AfterAll] {
                let steps = &scenario[group].hooks.get(hook).steps;
                reader.found.senses_start |= super::any(steps, |step| step.spawns());
                reader.block(steps, Position::APART);
            }
            // A process sets itself up before any of its tests start.
            let sets_up = |(access, _): &(Access, _)| {
                group == GroupId::ROOT
                    && access.writes
                    && scenario[access.resource].scope == Scope::Process
            };
            reader.found.accesses.extract_if(before.., |it| sets_up(it)).for_each(drop);
        }
        reader.found.is_interrupted = !reader.found.accesses.is_empty();
        reader.found.has_paused = false;
        for &group in groups.iter().rev() {
            reader.block(&scenario[group].hooks.before_each.steps, Position::PLAIN);
            reader.teardown.push(&scenario[group].hooks.after_each.steps);
        }
        reader.block(&scenario[test].script.steps, Position::PLAIN);
        // Reading teardown twice stands for every order of its blocks.
        let teardown = std::mem::take(&mut reader.teardown);
        for steps in teardown.iter().chain(&teardown) {
            reader.block(steps, Position::LATE);
        }

        let Found { accesses, locks, is_interrupted, senses_start, .. } = reader.found;
        let lock = if let [only] = locks[..] { only } else { None };
        let unlocked = sorted_set(accesses.iter().filter(|it| !it.1).map(|it| it.0.resource));
        let guarded = accesses.into_iter().map(|(access, _)| {
            let lock = lock.filter(|_| unlocked.binary_search(&access.resource).is_err());
            Access { guard: lock.or((!is_interrupted).then_some(Guard::NoPause)), ..access }
        });
        Self { accesses: sorted_set(guarded), senses_start }
    }
}

/// Where a step stands.
#[derive(Clone, Copy)]
struct Position {
    in_lock: bool,
    in_teardown: bool,
    /// In a task or in a hook of a whole group, which runs at a time of its own.
    is_apart: bool,
}

impl Position {
    const PLAIN: Self = Self { in_lock: false, in_teardown: false, is_apart: false };
    const LATE: Self = Self { in_teardown: true, ..Self::PLAIN };
    const APART: Self = Self { is_apart: true, ..Self::LATE };
}

#[derive(Default)]
struct Found {
    /// Each with whether it is under a lock.
    accesses: Vec<(Access, bool)>,
    /// Each time that a lock may be taken, with that lock if it can serve as a guard.
    locks: Vec<Option<Guard>>,
    /// Whether there is a pause after some access, and whether another access follows that.
    has_paused: bool,
    is_interrupted: bool,
    senses_start: bool,
}

/// Reads steps in the order in which they run.
struct Reader<'a> {
    scenario: &'a Scenario,
    test: TestId,
    found: Found,
    teardown: Vec<&'a [Step]>,
}

impl<'a> Reader<'a> {
    fn block(&mut self, steps: &'a [Step], position: Position) {
        steps.iter().for_each(|step| self.step(step.action.behaviour(), position));
    }

    fn step(&mut self, step: Behaviour<'a>, mut position: Position) {
        self.own_accesses(&step, position);
        self.found.has_paused |= step.pause.is_some() && !self.found.accesses.is_empty();
        if step.waits() {
            self.own_accesses(&step, position);
        }
        if let Some(place) = step.locks() {
            let key = known_key(place.key.as_deref(), self.scenario[self.test].copy);
            let is_known = key.is_some() == place.key.is_some() && !position.is_apart;
            let excludes = is_known && !step.shares_lock;
            let is_shared = self.scenario[place.resource].scope != Scope::Test;
            self.found
                .locks
                .push((excludes && is_shared).then_some(Guard::Lock(place.resource, key)));
            position.in_lock = true;
        }
        let [body, otherwise] = step.blocks;
        match step.runs {
            Runs::Once | Runs::OneOfTwo => {
                self.block(body, position);
                self.block(otherwise, position);
            }
            Runs::InLoop(_) => {
                let (accesses, locks) = (self.found.accesses.len(), self.found.locks.len());
                self.block(body, position);
                self.own_accesses(&step, position);
                // The next turn does it all again.
                let pauses = step.contains(|inner| inner.pause.is_some());
                self.found.is_interrupted |= pauses && self.found.accesses.len() > accesses;
                self.found.locks[locks..].fill(None);
            }
            Runs::InTask => self.block(body, Position::APART),
            Runs::AsDefer | Runs::AsCleanup if position.in_teardown => {
                self.block(body, Position::APART)
            }
            Runs::AsDefer | Runs::AsCleanup => self.teardown.push(body),
        }
    }

    fn own_accesses(&mut self, step: &Behaviour, position: Position) {
        step.each_dependency(|dependency| match dependency {
            Dependency::Resource(resource, key) => self.access(resource, key, false, position),
            Dependency::Builtin(Builtin::Now | Builtin::Worker | Builtin::Parallel) => {
                self.found.senses_start = true
            }
            Dependency::Builtin(Builtin::Copy | Builtin::Attempt | Builtin::Failed)
            | Dependency::Local(_)
            | Dependency::Draw => {}
        });
        if let Some((place, store)) = step.writes {
            if store == Store::Update {
                self.access(place.resource, place.key.as_deref(), false, position);
            }
            self.access(place.resource, place.key.as_deref(), true, position);
        }
    }

    fn access(&mut self, resource: ResourceId, key: Option<&Expr>, writes: bool, at: Position) {
        if self.scenario[resource].scope != Scope::Test {
            let key = known_key(key, self.scenario[self.test].copy);
            self.found.is_interrupted |= self.found.has_paused || at.is_apart;
            self.found.accesses.push((Access { resource, key, writes, guard: None }, at.in_lock));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guard_covers_every_access_to_its_resource() {
        let (no_pause, lock) = (Some(Guard::NoPause), Some(Guard::Lock(ResourceId(1), None)));
        for (steps, guard) in [
            ("work 1ms; write x = 1; expect x == 1; work 1ms", no_pause),
            ("work 1ms; write x = 1; defer { reset x }", no_pause),
            ("write x = 1; work 1ms; expect x == 1", None),
            ("defer { reset x }; write x = 1; sleep 0s", None),
            ("repeat 2 { work 1ms; write x += 1 }", None),
            ("wait x == 1", None),
            ("spawn { write x = 1 }", None),
            ("lock m { write x = 1; work 1ms; expect x == 1 }", lock),
            ("lock m { write x = 1; work 1ms; defer { reset x } }", None),
            ("lock m { write x = 1; work 1ms }; lock m { reset x }", None),
            ("repeat 2 { lock m { write x += 1 } }", None),
            ("lock m shared { write x = 1; work 1ms; expect x == 1 }", None),
            ("lock m { spawn { write x = 1 } }", None),
        ] {
            let text = format!("resources = {{ x = 0, m = 0 }}\ntests.t = '{steps}'");
            let accesses = Sharing::of(&text.parse().unwrap(), TestId(0)).accesses;
            assert!(!accesses.is_empty() && accesses.iter().all(|it| it.guard == guard), "{steps}");
        }
    }
}
