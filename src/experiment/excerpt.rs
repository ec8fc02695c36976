//! A few tests of a large suite as a scenario of their own.
//!
//! Each change to a scenario means compiling all of it again, and each patch means loading it again.
//! For an excerpt that costs only as much as its tests. They end as they do in the whole suite, for
//! the same order and seed, since draws are keyed by names. Only the ids differ.

use super::{Plan, Setup};
use crate::scenario::{
    Document, GroupId, Member, Owner, ResourceId, Scenario, TestId, TextEdit,
    analysis::sorted_set,
    edit::{Edit, Fault, StepId, Steps},
};
use std::sync::Arc;

/// A suite is large if it has more tests than this, not counting copies.
const SMALL_SUITE: usize = 64;

/// Some or all tests of a scenario. Its methods take and give ids *inside* it, or those of the whole.
pub(crate) struct Excerpt<'a> {
    pub whole: &'a Arc<Scenario>,
    pub scenario: Arc<Scenario>,
    pub document: Document,
    /// Whether it is all of a large suite, and so worth making smaller.
    pub is_large: bool,
    /// The ids in the whole, by those inside.
    tests: Vec<TestId>,
    groups: Vec<GroupId>,
    resources: Vec<ResourceId>,
}

impl<'a> Excerpt<'a> {
    /// All of `scenario`, which is `document` once it is checked.
    pub fn whole(scenario: &'a Arc<Scenario>, document: Document) -> Self {
        Self {
            whole: scenario,
            scenario: scenario.clone(),
            document,
            is_large: Self::is_large(scenario),
            tests: scenario.test_ids().collect(),
            groups: scenario.group_ids().collect(),
            resources: (0..scenario.resources.len() as u32).map(ResourceId).collect(),
        }
    }

    pub fn is_large(scenario: &Scenario) -> bool {
        scenario.copies().nth(SMALL_SUITE).is_some()
    }

    /// Just `tests` and their copies. None if the suite is small, or if they cannot stand alone.
    pub fn narrowed(&self, tests: &[TestId]) -> Option<Self> {
        let whole = self.whole;
        if !self.is_large || tests.iter().any(|&test| !whole[test].selected) {
            return None;
        }
        let (document, tests, resources) =
            self.document.excerpt(whole, &sorted_set(tests.iter().copied()))?;
        let scenario = Arc::new(document.check().ok()?);
        let names = tests.iter().map(|test| whole.tests.get(test.index()).map(|it| &it.name));
        if !names.eq(scenario.tests.iter().map(|test| Some(&test.name))) {
            return None;
        }
        let mut groups = vec![GroupId::ROOT; scenario.groups.len()];
        for (test, &id) in scenario.tests.iter().zip(&tests) {
            for (inside, group) in scenario.lineage(test.group).zip(whole.lineage(whole[id].group))
            {
                groups[inside.index()] = group;
            }
        }
        Some(Self { whole, scenario, document, is_large: false, tests, groups, resources })
    }

    /// Its text with `edits` made, and the scenario of that, if it is one with the same tests.
    pub fn patched(&self, edits: &[TextEdit]) -> Option<(String, Scenario)> {
        let text = self.document.rewritten(edits)?;
        let mut document = Document::parse(self.document.name(), &text).ok()?;
        document.remove_claims();
        let scenario = document.check().ok()?;
        let [old, new] = [&*self.scenario, &scenario].map(|it| it.tests.iter().map(|it| &it.name));
        old.eq(new).then_some((text, scenario))
    }

    pub fn test_inside(&self, test: TestId) -> TestId {
        TestId(self.tests.binary_search(&test).expect("the excerpt has this test") as u32)
    }

    pub fn owner_inside(&self, owner: Owner) -> Option<Owner> {
        Some(match owner {
            Owner::Test(test) => Owner::Test(TestId(self.tests.binary_search(&test).ok()? as u32)),
            Owner::Hook(group, hook) => {
                Owner::Hook(GroupId(self.groups.iter().position(|&it| it == group)? as u32), hook)
            }
        })
    }

    /// Those of `resources` that it has.
    pub fn resources_inside(&self, resources: &[ResourceId]) -> Vec<ResourceId> {
        let found = resources.iter().filter_map(|id| self.resources.binary_search(id).ok());
        found.map(|index| ResourceId(index as u32)).collect()
    }

    /// `plan`, which has no edits.
    pub fn plan_inside(&self, plan: &Plan) -> Plan {
        debug_assert!(plan.setup.edits.is_empty());
        Plan {
            order: plan.order.iter().map(|&test| self.test_inside(test)).collect(),
            setup: plan.setup.moved(&self.whole.runner, &self.scenario.runner),
            seed: plan.seed,
        }
    }

    pub fn test_in_whole(&self, test: TestId) -> TestId {
        self.tests[test.index()]
    }

    pub fn owner_in_whole(&self, owner: Owner) -> Owner {
        match owner {
            Owner::Test(test) => Owner::Test(self.test_in_whole(test)),
            Owner::Hook(group, hook) => Owner::Hook(self.groups[group.index()], hook),
        }
    }

    pub fn resource_in_whole(&self, resource: ResourceId) -> ResourceId {
        self.resources[resource.index()]
    }

    pub fn plan_in_whole(&self, plan: &Plan) -> Plan {
        let setup = Setup {
            edits: plan.setup.edits.iter().map(|edit| self.edit_in_whole(edit.clone())).collect(),
            ..plan.setup.moved(&self.scenario.runner, &self.whole.runner)
        };
        let order = plan.order.iter().map(|&test| self.test_in_whole(test)).collect();
        Plan { order, setup, seed: plan.seed }
    }

    fn edit_in_whole(&self, mut edit: Edit) -> Edit {
        if let Edit::Start(resource, _) | Edit::Plant(_, Fault::FirstWrite { resource, .. }) =
            &mut edit
        {
            *resource = self.resource_in_whole(*resource);
        }
        match &mut edit {
            Edit::Stretch(steps, _)
            | Edit::Pin(steps, ..)
            | Edit::PinSome(steps, ..)
            | Edit::Plant(steps, _) => {
                if let Steps::Listed(listed) = steps {
                    let moved =
                        |it: &StepId| StepId { owner: self.owner_in_whole(it.owner), ..*it };
                    *listed = listed.iter().map(moved).collect();
                }
            }
            Edit::Mark(Member::Test(test), _) => *test = self.test_in_whole(*test),
            Edit::Mark(Member::Group(group), _) => *group = self.groups[group.index()],
            Edit::Start(..) | Edit::NoLimits => {}
        }
        edit
    }
}
