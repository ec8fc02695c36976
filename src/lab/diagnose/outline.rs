//! The steps of the few tests in a run, as a tree.

use crate::scenario::{
    Action, Owner, ResourceId, Scenario, Scope, Span, Step, TestId,
    analysis::{Behaviour, Dependency, Runs},
    edit::{Site, Steps},
    walk,
};
use std::{collections::BTreeSet, ops::Range};

/// The steps of some tests and their hooks, in the order written. A step is known by its index.
pub(super) struct Outline<'a> {
    pub sites: Vec<Site<'a>>,
    scenario: &'a Scenario,
    parents: Vec<Option<usize>>,
    /// Where the steps inside each one end.
    ends: Vec<usize>,
}

impl<'a> Outline<'a> {
    pub fn of(scenario: &'a Scenario, tests: impl IntoIterator<Item = TestId>) -> Self {
        let mut seen = BTreeSet::new();
        let sites = tests.into_iter().flat_map(|test| scenario.sites_of(test));
        let sites: Vec<_> = sites.filter(|site| seen.insert(site.id)).collect();
        let (mut parents, mut ends) = (vec![None; sites.len()], Vec::new());
        for (index, site) in sites.iter().enumerate() {
            let mut end = index;
            walk(std::slice::from_ref(site.step), &mut |_| end += 1);
            parents[index + 1..end].fill(Some(index));
            ends.push(end);
        }
        Self { sites, scenario, parents, ends }
    }

    pub fn step(&self, index: usize) -> &'a Step {
        self.sites[index].step
    }

    pub fn span(&self, index: usize) -> Span {
        self.step(index).span
    }

    pub fn does(&self, index: usize) -> Behaviour<'a> {
        self.step(index).action.behaviour()
    }

    /// The step's text between backticks.
    pub fn quote(&self, index: usize) -> String {
        format!("`{}`", Vec::from_iter(self.step(index).text.split_whitespace()).join(" "))
    }

    /// Each step that is written in the file, once: copies and calls repeat some.
    pub fn written(&self) -> Vec<usize> {
        let mut seen = rustc_hash::FxHashSet::default();
        (0..self.sites.len()).filter(|&index| seen.insert(self.span(index))).collect()
    }

    pub fn at(&self, span: Span) -> Option<usize> {
        self.sites.iter().position(|site| site.step.span == span)
    }

    /// These steps, wherever they are repeated.
    pub fn steps(&self, indexes: &[usize]) -> Steps {
        let is_among = |site: &&Site| indexes.iter().any(|&it| self.span(it) == site.step.span);
        self.sites.iter().filter(is_among).map(|site| site.id).collect()
    }

    /// The step, and then those around it from the inside out.
    pub fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| self.parents[index])
    }

    /// The step, and those inside it.
    pub fn tree(&self, index: usize) -> Range<usize> {
        index..self.ends[index]
    }

    /// The `spawn` of the task that runs the step; none for a body or a hook.
    pub fn task(&self, index: usize) -> Option<usize> {
        self.lineage(index).skip(1).find(|&outer| self.does(outer).spawns())
    }

    /// The name that a `spawn` gives its task.
    pub fn task_name(&self, spawn: usize) -> Option<&'a str> {
        let Action::Spawn { name, .. } = self.step(spawn).action else {
            return None;
        };
        Some(&self.scenario.task_names[name?.index()])
    }

    /// Whether the step starts an actor of `[background]`.
    pub fn is_actor(&self, index: usize) -> bool {
        matches!(self.step(index).action, Action::Spawn { scope, .. } if scope != Scope::Test)
    }

    pub fn spawns(&self) -> Vec<usize> {
        self.written().into_iter().filter(|&index| self.does(index).spawns()).collect()
    }

    /// The `select` in whose `after` block the step is.
    pub fn after_of(&self, index: usize) -> Option<usize> {
        let select = self.parents[index]?;
        let Action::Select { otherwise, .. } = &self.step(select).action else {
            return None;
        };
        otherwise.as_ptr_range().contains(&std::ptr::from_ref(self.step(index))).then_some(select)
    }

    /// The innermost loop around the step.
    pub fn in_loop(&self, index: usize) -> Option<usize> {
        self.lineage(index).skip(1).find(|&outer| matches!(self.does(outer).runs, Runs::InLoop(_)))
    }

    /// The steps of the block that has this one.
    pub fn siblings(&self, index: usize) -> Vec<usize> {
        let (owner, parent) = (self.sites[index].id.owner, self.parents[index]);
        let block = |index: usize| {
            let step = std::ptr::from_ref(self.step(index));
            let blocks = self.does(parent?).blocks;
            blocks.iter().position(|block| block.as_ptr_range().contains(&step))
        };
        let is_beside = |&other: &usize| {
            (self.sites[other].id.owner, self.parents[other]) == (owner, parent)
                && block(other) == block(index)
        };
        (0..self.sites.len()).filter(is_beside).collect()
    }

    /// The steps of its block that come before this one, the nearest first.
    pub fn earlier(&self, index: usize) -> Vec<usize> {
        self.siblings(index).into_iter().filter(|&other| other < index).rev().collect()
    }

    /// The steps of `owner` that are in no block.
    pub fn top(&self, owner: Owner) -> Vec<usize> {
        let first = self.sites.iter().position(|site| site.id.owner == owner);
        first.map_or_else(Vec::new, |first| self.siblings(first))
    }

    /// Whether `wanted` accepts the step or one inside it.
    pub fn has(&self, index: usize, wanted: impl Fn(&Behaviour) -> bool) -> bool {
        self.tree(index).any(|inner| wanted(&self.does(inner)))
    }
}

/// The resources that `step` reads, waits on or takes from.
pub(super) fn read_by(step: &Behaviour) -> Vec<ResourceId> {
    let mut resources = Vec::new();
    step.each_dependency(|on| {
        if let Dependency::Resource(id, _) = on {
            resources.push(id);
        }
    });
    resources
}

pub(super) fn reads(step: &Behaviour, resource: ResourceId) -> bool {
    read_by(step).contains(&resource)
}

pub(super) fn writes(step: &Behaviour, resource: ResourceId) -> bool {
    step.writes.is_some_and(|(place, _)| place.resource == resource)
}

pub(super) fn touches(step: &Behaviour, resource: ResourceId) -> bool {
    reads(step, resource) || writes(step, resource)
}
