//! The original and the fix side by side: which test, resource and step is which.

use super::trial::Subject;
use crate::scenario::{Order, ResourceId, Scenario, TestId, analysis::Footprint, edit::Site};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// A scenario, with its tests and resources by name.
pub(super) struct Version<'a> {
    pub scenario: &'a Scenario,
    /// The tests that the runner starts, in declared order.
    pub running: Vec<TestId>,
    tests: FxHashMap<&'a str, TestId>,
    resources: FxHashMap<&'a str, ResourceId>,
}

impl<'a> Version<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let mut running = match &scenario.runner.order {
            Order::List(tests) => tests.clone(),
            _ => scenario.test_ids().collect(),
        };
        running.retain(|&test| scenario[test].is_due());
        running.sort_unstable();
        let resources = scenario.resources.iter().zip(0..);
        Self {
            scenario,
            running,
            tests: scenario.test_ids().map(|id| (&*scenario[id].name, id)).collect(),
            resources: resources.map(|(it, id)| (&*it.name, ResourceId(id))).collect(),
        }
    }

    pub fn runs(&self, test: TestId) -> bool {
        self.running.binary_search(&test).is_ok()
    }

    /// Its test that has the name of `test` in `other`.
    pub fn test(&self, other: &Self, test: TestId) -> Option<TestId> {
        self.tests.get(&*other.scenario[test].name).copied()
    }

    /// Likewise; the run itself is in both.
    pub fn subject(&self, other: &Self, subject: Subject) -> Option<Subject> {
        subject.map_or(Some(None), |test| self.test(other, test).map(Some))
    }

    pub fn resource(&self, other: &Self, resource: ResourceId) -> Option<ResourceId> {
        self.resources.get(&*other.scenario[resource].name).copied()
    }

    pub fn name(&self, subject: Subject) -> Option<String> {
        subject.map(|test| self.scenario[test].name.clone())
    }

    pub fn footprint(&self, test: TestId) -> Footprint {
        Footprint::of(self.scenario.scripts_of(test))
    }

    /// Whether `test` uses a resource that `other` lacks, which may stand in for one that it had.
    pub fn has_stand_in(&self, test: TestId, other: &Self) -> bool {
        self.footprint(test).names().any(|id| other.resource(self, id).is_none())
    }

    /// The first of each test's copies among `tests`.
    pub fn distinct(&self, tests: impl IntoIterator<Item = TestId>) -> Vec<TestId> {
        let mut seen = FxHashSet::default();
        let is_first = |test: &TestId| seen.insert(Arc::as_ptr(&self.scenario[*test].script));
        tests.into_iter().filter(is_first).collect()
    }

    /// Whether `test` has the steps and the resources that `theirs` has in `other`. Ids that have
    /// moved count as a difference, which only costs a closer look.
    pub fn is_same(&self, test: TestId, other: &Self, theirs: TestId) -> bool {
        let (ours, their) = (self.scenario, other.scenario);
        let (steps, their_steps) = (ours.sites_of(test), their.sites_of(theirs));
        let same_step = |(a, b): (&Site, &Site)| {
            let [one, other] = [a, b].map(|site| site.step.action.behaviour());
            a.step.text == b.step.text
                && one.expressions().eq(other.expressions())
                && one.blocks.map(<[_]>::len) == other.blocks.map(<[_]>::len)
        };
        let same_resource = |id: ResourceId| {
            let theirs = other.resource(self, id).map(|id| &their[id]);
            theirs.is_some_and(|it| (&it.initial, it.scope) == (&ours[id].initial, ours[id].scope))
        };
        steps.len() == their_steps.len()
            && steps.iter().zip(&their_steps).all(same_step)
            && ours[test].timers == their[theirs].timers
            && self.footprint(test).names().all(same_resource)
    }
}

/// One test in one version, with the steps that it runs.
pub(super) struct Side<'a> {
    pub version: &'a Version<'a>,
    pub test: TestId,
    pub sites: Vec<Site<'a>>,
}

impl<'a> Side<'a> {
    pub fn new(version: &'a Version<'a>, test: TestId) -> Self {
        Self { version, test, sites: version.scenario.sites_of(test) }
    }

    pub fn scenario(&self) -> &'a Scenario {
        self.version.scenario
    }

    /// Whether the test and its hooks are written as in `other`, whatever the code that they call.
    pub fn has_steps_of(&self, other: &Side) -> bool {
        let own = |side: &Side| {
            let own = side.sites.iter().filter(|site| !site.context.in_code);
            Vec::from_iter(own.map(|site| (site.step.text.clone(), site.context.in_task)))
        };
        own(self) == own(other)
    }

    /// The name of the resource or of the local that `site` sets.
    pub fn target(&self, site: &Site) -> Option<&'a str> {
        let (scenario, step) = (self.scenario(), site.step.action.behaviour());
        let local = step.sets.map(|id| &scenario.script(site.id.owner).locals[id.0 as usize].name);
        step.writes.map(|(place, _)| &scenario[place.resource].name).or(local).map(|name| &**name)
    }

    /// Its steps that do the job of `site` in `other`: those that are written alike, and those that
    /// its test has in that step's stead.
    pub fn counterparts(&self, other: &Side, site: &Site) -> Vec<Site<'a>> {
        let place = |it: &Site| (it.context.in_task, it.context.in_code);
        let mut alike: Vec<_> = self.sites.iter().filter(|it| is_alike(it, site)).collect();
        // A copy of the step that the fix has added elsewhere does not share its faults.
        narrow(&mut alike, |it| it.context.in_code == site.context.in_code);
        narrow(&mut alike, |it| place(it) == place(site));
        let in_body = |all: &[&Site]| all.iter().filter(|it| it.id.owner.test().is_some()).count();
        let theirs: Vec<_> = other.sites.iter().filter(|it| is_alike(it, site)).collect();
        if in_body(&alike) > in_body(&theirs)
            && !site.context.in_code
            && site.id.owner == crate::scenario::Owner::Test(other.test)
        {
            narrow(&mut alike, |it| self.text_before(it) == other.text_before(site));
        }
        let mut found: Vec<_> = alike.into_iter().copied().collect();
        if found.iter().any(|it| it.id.owner.test().is_some() == site.id.owner.test().is_some()) {
            return found;
        }
        let Some(target) = other.target(site) else { return found };
        let is_new =
            |it: &&Site| it.value().is_some() && other.sites.iter().all(|old| !is_alike(old, it));
        let mut new: Vec<_> = self.sites.iter().filter(is_new).collect();
        new.retain(|it| self.target(it) == Some(target) && !it.context.in_teardown);
        narrow(&mut new, |it| it.context.in_code == site.context.in_code);
        narrow(&mut new, |it| place(it) == place(site));
        if other.is_checked_after(site) {
            narrow(&mut new, |it| self.is_checked_after(it));
        }
        // Of several, the earlier ones are set-up.
        found.extend(new.last().copied());
        found
    }

    fn is_checked_after(&self, site: &Site) -> bool {
        let mut later = self.sites.iter().skip_while(|it| it.id != site.id);
        later.any(|it| it.step.action.behaviour().can_fail())
    }

    fn text_before(&self, site: &Site) -> Option<&'a str> {
        let is_before =
            |it: &&Site| it.id.owner == site.id.owner && it.id.index + 1 == site.id.index;
        self.sites.iter().find(is_before).map(|it| &*it.step.text)
    }
}

/// Whether two steps are written alike, but for their spaces and the style of their quotes.
pub(super) fn is_alike(one: &Site, other: &Site) -> bool {
    let letters = |site: &Site| site.step.text.replace([' ', '\t', '"', '\''], "");
    letters(one) == letters(other)
}

/// Keeps the `wanted` items, unless that would leave none.
fn narrow<T>(items: &mut Vec<T>, wanted: impl Fn(&T) -> bool) {
    if items.iter().any(&wanted) {
        items.retain(wanted);
    }
}
