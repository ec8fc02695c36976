//! The resources that a test's outcome depends on, and the pieces that write them.

use super::{
    effect::Effect,
    suite::{Piece, Suite},
};
use crate::{
    estimate::exact::{
        ledger::{Interner, Ledger},
        obstacle::{Reach, Reason},
        orders::Node,
        serial::scripts,
    },
    scenario::{
        Distribute, GroupId, Isolate, ResourceId, Scope, TestId,
        analysis::{Store, sorted_set},
        walk,
    },
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// All that matters to some tests.
pub(super) struct Slice<'a> {
    pub suite: &'a Suite<'a>,
    /// Sorted. What is written to them depends on no other resource.
    pub resources: Vec<ResourceId>,
    /// The tests whose outcomes depend on just these resources, sorted.
    pub victims: Vec<TestId>,
    /// The tests that write them or can crash, and one from each group whose hooks write them; sorted.
    pub members: Vec<TestId>,
    /// The root, or a unit that nothing outside can reach.
    scope: GroupId,
    /// The units in which a test can crash.
    crashing: FxHashSet<GroupId>,
}

/// The pieces around the members of a group.
#[derive(Default)]
pub(super) struct Around {
    pub before: Vec<Piece>,
    pub after: Vec<Piece>,
}

/// Who can change each resource, and depending on what.
#[derive(Default)]
struct Influence {
    /// Sorted. A group's hooks go by its first test.
    writers: FxHashMap<ResourceId, Vec<TestId>>,
    sources: FxHashMap<ResourceId, FxHashSet<ResourceId>>,
    crashers: Vec<TestId>,
    /// What decides whether a test crashes, which every other test may feel.
    crash_sources: FxHashSet<ResourceId>,
    resets: FxHashSet<ResourceId>,
}

/// Divides the running tests among slices.
pub(super) fn all<'a>(suite: &'a Suite<'a>, ledger: &mut Ledger) -> Reach<Vec<Slice<'a>>> {
    let (scenario, influence) = (suite.scenario, Influence::new(suite, ledger)?);
    let (mut closures, mut known) = (Interner::default(), FxHashMap::default());
    let mut victims = BTreeMap::<_, Vec<TestId>>::new();
    for &id in &suite.orders.running {
        let (test, effect) = (&scenario[id], suite.effect(Piece::Test(suite.model(id))));
        let own = effect.reads.iter().filter(|_| effect.can_fail).copied();
        let reads: Vec<_> = own.chain(gates(suite, test.group)).collect();
        let closure = match known.get(&reads) {
            Some(&closure) => closure,
            None => {
                let resources = influence.close(suite, &reads, ledger)?;
                *known.entry(reads).or_insert(closures.insert_full(resources).0)
            }
        };
        let on_machine = |&id: &ResourceId| scenario[id].scope == Scope::Machine;
        let apart =
            scenario.runner.isolate == Isolate::Unit && !closures[closure].iter().any(on_machine);
        let scope = if apart { test.unit } else { GroupId::ROOT };
        victims.entry((closure, scope)).or_default().push(id);
    }

    let slice = |((closure, scope), victims): ((usize, GroupId), Vec<TestId>)| {
        let resources: &Vec<ResourceId> = &closures[closure];
        let crashers = suite.orders.within(&influence.crashers, scope);
        let writers = resources.iter().filter_map(|id| influence.writers.get(id));
        let writers = writers.flat_map(|tests| suite.orders.within(tests, scope));
        let members: Vec<_> = writers.chain(crashers).copied().collect();
        ledger.spend(4 * (members.len() + resources.len()), Reason::States)?;

        Ok(Slice {
            suite,
            resources: resources.clone(),
            victims,
            members: sorted_set(members),
            scope,
            crashing: crashers.iter().map(|&test| scenario[test].unit).collect(),
        })
    };
    victims.into_iter().map(slice).collect()
}

/// What decides whether the `before_all` hooks of `group` and around it let its members run.
fn gates(suite: &Suite, group: GroupId) -> impl Iterator<Item = ResourceId> {
    let hooks = suite.scenario.lineage(group);
    let hooks = hooks.map(|group| suite.effect(Piece::Open(group)));
    hooks.filter(|hook| hook.can_fail).flat_map(|hook| hook.reads.iter().copied())
}

impl Influence {
    fn new(suite: &Suite, ledger: &mut Ledger) -> Reach<Self> {
        let (scenario, orders, mut influence) = (suite.scenario, suite.orders, Self::default());
        for &test in &orders.running {
            let (effect, group) =
                (suite.effect(Piece::Test(suite.model(test))), scenario[test].group);
            influence.add(suite, effect, group, test, ledger)?;
            if suite.crashes && effect.crashes {
                influence.crashers.push(test);
                let sources = effect.reads.iter().copied().chain(gates(suite, group));
                influence.crash_sources.extend(sources);
            }
        }
        for (group, first) in orders.groups() {
            // The hooks of a process run again for each unit that has its own.
            let starts_process = scenario.runner.isolate == Isolate::Unit
                && scenario[group].parent == Some(GroupId::ROOT);
            for group in starts_process.then_some(GroupId::ROOT).into_iter().chain([group]) {
                for piece in [Piece::Open(group), Piece::Close(group)] {
                    influence.add(suite, suite.effect(piece), group, first, ledger)?;
                }
            }
        }
        for writers in influence.writers.values_mut() {
            writers.sort_unstable();
        }
        for script in scripts(scenario, orders) {
            walk(&script.steps, &mut |step| {
                if let Some((place, Store::StartValue)) = step.action.behaviour().writes {
                    influence.resets.insert(place.resource);
                }
            });
        }
        Ok(influence)
    }

    /// Notes the writes of `effect`, which `test` in `group` stands for.
    fn add(
        &mut self,
        suite: &Suite,
        effect: &Effect,
        group: GroupId,
        test: TestId,
        ledger: &mut Ledger,
    ) -> Reach<()> {
        for write in effect.writes.iter().filter(|write| suite.is_shared(write.resource)) {
            self.writers.entry(write.resource).or_default().push(test);
            let reads = if write.blind { &[] } else { &effect.reads[..] };
            let sources = self.sources.entry(write.resource).or_default();
            sources.extend(reads.iter().copied().chain(gates(suite, group)));
            ledger.spend(1 + reads.len(), Reason::States)?;
        }
        Ok(())
    }

    /// Those of `reads` that can vary, and all that they depend on, sorted.
    fn close(
        &self,
        suite: &Suite,
        reads: &[ResourceId],
        ledger: &mut Ledger,
    ) -> Reach<Vec<ResourceId>> {
        let mut pending: Vec<_> = reads.iter().chain(&self.crash_sources).copied().collect();
        let mut found = FxHashSet::default();
        while let Some(id) = pending.pop() {
            ledger.spend(2, Reason::States)?;
            if (suite.is_drawn(id) || self.writers.contains_key(&id)) && found.insert(id) {
                pending.extend(self.sources.get(&id).into_iter().flatten());
            }
        }
        let found = sorted_set(found);
        for &id in found.iter().filter(|&&id| suite.is_drawn(id)) {
            let resource = &suite.scenario[id];
            if resource.keyed || self.resets.contains(&id) {
                return Err(Reason::DrawnStart.at(resource.span));
            } else if suite.crashes && resource.scope == Scope::Process {
                return Err(Reason::Restart.at(resource.span));
            }
        }
        Ok(found)
    }
}

impl Slice<'_> {
    /// The orders of the members together with `victims`, which are sorted.
    pub fn tree(&self, victims: &[TestId]) -> Reach<Node> {
        let (scenario, orders) = (self.suite.scenario, self.suite.orders);
        let tests = sorted_set([&self.members, victims].concat());
        let innermost = orders.innermost(self.scope);
        if orders.scattered {
            for &test in &tests {
                let groups = scenario.lineage(scenario[test].group);
                for group in groups.take_while(|&group| group != innermost) {
                    let Around { before, after } = self.hooks(group);
                    if !(before.is_empty() && after.is_empty()) {
                        let hooks = &scenario[group].hooks;
                        let step = hooks.before_all.steps.first().or(hooks.after_all.steps.first());
                        return Err(Reason::Scattered.at(step.map(|step| step.span)));
                    }
                }
            }
            // Where a unit stands, or how often its process restarts, depends on all of its tests.
            let runner = &scenario.runner;
            let gathered = self.scope != GroupId::ROOT && runner.distribute == Distribute::Unit;
            let one_unit = orders.innermost(GroupId::ROOT) != GroupId::ROOT;
            if runner.isolate == Isolate::Unit && !(gathered || one_unit || self.members.is_empty())
            {
                return Err(Reason::Scattered.into());
            }
        }
        Ok(orders.tree(&tests, innermost))
    }

    /// The piece for `test`, if it matters to others.
    pub fn piece(&self, test: TestId) -> Option<Piece> {
        let piece = Piece::Test(self.suite.model(test));
        let effect = self.suite.effect(piece);
        (effect.writes_any(&self.resources) || self.suite.crashes && effect.crashes)
            .then_some(piece)
    }

    /// The pieces that matter before and after the members of `group`.
    pub fn around(&self, group: GroupId) -> Around {
        let scenario = self.suite.scenario;
        let draws = |scope| {
            let drawn =
                move |&id: &ResourceId| self.suite.is_drawn(id) && scenario[id].scope == scope;
            self.resources.iter().copied().filter(drawn).map(Piece::Draw)
        };
        let process = || {
            let Around { before, after } = self.hooks(GroupId::ROOT);
            (draws(Scope::Process).chain(before), after)
        };
        let per_unit = scenario.runner.isolate == Isolate::Unit;
        let mut around = Around::default();
        match scenario[group].parent {
            None => {
                around.before.extend(draws(Scope::Machine));
                around.before.extend((!per_unit).then(process).into_iter().flat_map(|p| p.0));
            }
            Some(GroupId::ROOT) if per_unit => {
                let (own, (start, end)) = (self.hooks(group), process());
                around.before.extend(start.chain(own.before));
                around.after = [own.after, end, vec![Piece::Exit]].concat();
            }
            Some(_) => {
                around = self.hooks(group);
                let lost = self.suite.loses_units() && self.crashing.contains(&group);
                around.after.extend(lost.then_some(Piece::Recover));
            }
        }
        around
    }

    fn hooks(&self, group: GroupId) -> Around {
        let [open, close] = [Piece::Open(group), Piece::Close(group)];
        let gates = self.suite.effect(open).can_fail;
        let matters =
            |piece: &Piece| gates || self.suite.effect(*piece).writes_any(&self.resources);
        Around {
            before: Some(open).into_iter().filter(matters).collect(),
            after: Some(close).into_iter().filter(matters).collect(),
        }
    }
}
