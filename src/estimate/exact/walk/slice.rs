//! The resources that a test's outcome depends on, and the pieces that write them.

use super::{
    suite::{Piece, SerialSuite},
    summary::PieceSummary,
};
use crate::{
    estimate::exact::{
        fractions::Interner,
        obstacle::{Effort, Reason, Result},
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
    pub suite: &'a SerialSuite<'a>,
    /// Sorted. What is written to them depends on no other resource.
    pub resources: Vec<ResourceId>,
    /// The tests whose outcomes depend on just these resources, sorted.
    pub victims: Vec<TestId>,
    /// The tests that write them or can crash, and one from each group whose hooks write them;
    /// sorted.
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
    /// Sorted. A group's first test stands for its hooks.
    writers: FxHashMap<ResourceId, Vec<TestId>>,
    sources: FxHashMap<ResourceId, FxHashSet<ResourceId>>,
    crashers: Vec<TestId>,
    /// What decides whether a test crashes, which can affect every other test.
    crash_sources: FxHashSet<ResourceId>,
    resets: FxHashSet<ResourceId>,
}

/// Divides the running tests among slices.
pub(super) fn all<'a>(suite: &'a SerialSuite<'a>, effort: &mut Effort) -> Result<Vec<Slice<'a>>> {
    let (scenario, influence) = (suite.scenario, Influence::new(suite, effort)?);
    let (mut closures, mut known) = (Interner::default(), FxHashMap::default());
    let mut victims = BTreeMap::<_, Vec<TestId>>::new();
    for &id in &suite.orders.running {
        let (test, summary) = (&scenario[id], suite.summary(Piece::Test(suite.representative(id))));
        let own = summary.reads.iter().filter(|_| summary.can_fail).copied();
        let reads: Vec<_> = own.chain(setup_reads(suite, test.group)).collect();
        let closure = match known.get(&reads) {
            Some(&closure) => closure,
            None => {
                let resources = influence.close(suite, &reads, effort)?;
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
        effort.spend(4 * (members.len() + resources.len()), Reason::States)?;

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
fn setup_reads(suite: &SerialSuite, group: GroupId) -> impl Iterator<Item = ResourceId> {
    let hooks = suite.scenario.lineage(group);
    let hooks = hooks.map(|group| suite.summary(Piece::Open(group)));
    hooks.filter(|hook| hook.can_fail).flat_map(|hook| hook.reads.iter().copied())
}

impl Influence {
    fn new(suite: &SerialSuite, effort: &mut Effort) -> Result<Self> {
        let (scenario, orders, mut influence) = (suite.scenario, suite.orders, Self::default());
        for &test in &orders.running {
            let (summary, group) =
                (suite.summary(Piece::Test(suite.representative(test))), scenario[test].group);
            influence.add(suite, summary, group, test, effort)?;
            if suite.crashes && summary.crashes {
                influence.crashers.push(test);
                let sources = summary.reads.iter().copied().chain(setup_reads(suite, group));
                influence.crash_sources.extend(sources);
            }
        }
        for (group, first) in orders.groups() {
            // The hooks of a process run again for each unit that has its own.
            let starts_process = scenario.runner.isolate == Isolate::Unit
                && scenario[group].parent == Some(GroupId::ROOT);
            for group in starts_process.then_some(GroupId::ROOT).into_iter().chain([group]) {
                for piece in [Piece::Open(group), Piece::Close(group)] {
                    influence.add(suite, suite.summary(piece), group, first, effort)?;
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

    /// Notes the writes of `summary`, which `test` in `group` stands for.
    fn add(
        &mut self,
        suite: &SerialSuite,
        summary: &PieceSummary,
        group: GroupId,
        test: TestId,
        effort: &mut Effort,
    ) -> Result<()> {
        for write in summary.writes.iter().filter(|write| suite.is_shared(write.resource)) {
            self.writers.entry(write.resource).or_default().push(test);
            let reads = if write.independent { &[] } else { &summary.reads[..] };
            let sources = self.sources.entry(write.resource).or_default();
            sources.extend(reads.iter().copied().chain(setup_reads(suite, group)));
            effort.spend(1 + reads.len(), Reason::States)?;
        }
        Ok(())
    }

    /// Those of `reads` that can vary, and all that they depend on, sorted.
    fn close(
        &self,
        suite: &SerialSuite,
        reads: &[ResourceId],
        effort: &mut Effort,
    ) -> Result<Vec<ResourceId>> {
        let mut pending: Vec<_> = reads.iter().chain(&self.crash_sources).copied().collect();
        let mut found = FxHashSet::default();
        while let Some(id) = pending.pop() {
            effort.spend(2, Reason::States)?;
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
    pub fn tree(&self, victims: &[TestId]) -> Result<Node> {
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
        let piece = Piece::Test(self.suite.representative(test));
        let summary = self.suite.summary(piece);
        (summary.writes_any(&self.resources) || self.suite.crashes && summary.crashes)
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
                if !per_unit {
                    around.before.extend(process().0);
                }
            }
            Some(GroupId::ROOT) if per_unit => {
                let (own, (start, end)) = (self.hooks(group), process());
                around.before.extend(start.chain(own.before));
                around.after = [own.after, end, vec![Piece::Exit]].concat();
            }
            Some(_) => {
                around = self.hooks(group);
                if self.suite.loses_units() && self.crashing.contains(&group) {
                    around.after.push(Piece::Recover);
                }
            }
        }
        around
    }

    fn hooks(&self, group: GroupId) -> Around {
        let [open, close] = [Piece::Open(group), Piece::Close(group)];
        let can_fail = self.suite.summary(open).can_fail;
        let matters =
            |piece: &Piece| can_fail || self.suite.summary(*piece).writes_any(&self.resources);
        Around {
            before: Some(open).into_iter().filter(matters).collect(),
            after: Some(close).into_iter().filter(matters).collect(),
        }
    }
}
