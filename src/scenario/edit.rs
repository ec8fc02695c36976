//! Changing a checked scenario: its runner keys, and its steps.

use super::{
    Action, Distribution, Expr, ExprKind, GroupId, Hook, Member, Owner, RunnerKey, RunnerValue,
    Scenario, Script, Step, TestId, Type, Word, load,
};
use std::{collections::BTreeSet, sync::Arc};

/// A change that no runner key can make.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    /// Each of these steps that is a `work` or a `sleep` takes longer, by a factor that is picked from
    /// the list whenever the step runs.
    Stretch(Steps, Vec<Word>),
    /// These steps are left out.
    Remove(Steps),
    /// A test or a group gets this `parallel` key.
    Mark(Member, Option<bool>),
}

/// The steps that an [`Edit`] applies to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Steps {
    /// Just these.
    Listed(BTreeSet<StepId>),
    /// Each `sleep` in the body of a test, outside any block.
    OwnSleeps,
    /// Each `work`, and each `sleep` in a task, since tasks often model their job as a sleep.
    Jobs,
}

/// A step of the scenario as it was before any edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId {
    /// The test or hook that it is in.
    pub owner: Owner,
    /// How many steps, at any depth, are written before it there.
    pub index: u32,
}

impl Steps {
    fn has(&self, owner: Owner, action: &Action, context: Context) -> bool {
        let sleeps = matches!(action, Action::Sleep(_));
        match self {
            Self::Listed(steps) => steps.contains(&StepId { owner, index: context.index }),
            Self::OwnSleeps => sleeps && owner.test().is_some() && !context.in_block,
            Self::Jobs => matches!(action, Action::Work(_)) || sleeps && context.in_task,
        }
    }
}

impl Scenario {
    /// Sets a runner key, and what follows from it for each test.
    pub(crate) fn set(&mut self, value: RunnerValue) {
        let (key, old_timeout) = (value.key(), self.runner.timeout);
        self.runner.set(value);
        if key == RunnerKey::Timeout {
            let inheriting = self.tests.iter_mut().filter(|test| test.timeout == old_timeout);
            inheriting.for_each(|test| test.timeout = self.runner.timeout);
        } else if matches!(key, RunnerKey::Only | RunnerKey::Shard) {
            load::reselect(self);
        }
    }

    /// Makes all `edits` at once, so that none moves the steps that another names.
    pub(crate) fn edit(&mut self, edits: &[Edit]) {
        let (mut rewrites, mut named) = (Vec::new(), BTreeSet::new());
        for edit in edits {
            match edit {
                Edit::Mark(Member::Test(id), mark) => self.tests[id.index()].parallel = *mark,
                Edit::Mark(Member::Group(id), mark) => self.groups[id.index()].parallel = *mark,
                Edit::Stretch(steps, factors) => rewrites.push((steps, Some(pick(factors)))),
                Edit::Remove(steps) => rewrites.push((steps, None)),
            }
        }
        if rewrites.is_empty() {
            return;
        }
        for (steps, _) in &rewrites {
            if let Steps::Listed(steps) = steps {
                named.extend(steps.iter().filter_map(|step| step.owner.test()));
            }
        }
        self.rewrite(&named, |owner, script| {
            retain(script, |action, context| {
                for (steps, factor) in &rewrites {
                    match (steps.has(owner, action, context), factor, &mut *action) {
                        (true, None, _) => return false,
                        (true, Some(factor), Action::Work(time) | Action::Sleep(time)) => {
                            time.multiply(factor.clone())
                        }
                        _ => {}
                    }
                }
                true
            });
        });
    }

    /// Hands `change` each hook, and each body once for all its copies but those that are `apart`.
    fn rewrite(&mut self, apart: &BTreeSet<TestId>, mut change: impl FnMut(Owner, &mut Script)) {
        for (id, group) in (0..).map(GroupId).zip(&mut self.groups) {
            for hook in Hook::ALL {
                change(Owner::Hook(id, hook), group.hooks.get_mut(hook));
            }
        }
        let mut latest: Option<(Arc<Script>, Arc<Script>)> = None;
        for (id, test) in (0..).map(TestId).zip(&mut self.tests) {
            let is_apart = apart.contains(&id);
            latest.take_if(|(old, _)| is_apart || !Arc::ptr_eq(old, &test.script));
            let (_, new) = latest.get_or_insert_with(|| {
                let mut script = Script::clone(&test.script);
                change(Owner::Test(id), &mut script);
                (test.script.clone(), script.into())
            });
            test.script = new.clone();
            latest.take_if(|_| is_apart);
        }
    }

    /// The steps of `owner` that `wanted` accepts.
    pub(crate) fn find_steps(
        &self,
        owner: Owner,
        mut wanted: impl FnMut(&Action, Context) -> bool,
    ) -> Vec<StepId> {
        let mut found = Vec::new();
        retain(&mut self.script(owner).clone(), |action, context| {
            if wanted(action, context) {
                found.push(StepId { owner, index: context.index });
            }
            true
        });
        found
    }
}

/// An integer that is one of `values`.
fn pick(values: &[Word]) -> Expr {
    let mut values: Vec<_> = values.iter().map(|&it| Expr::known(Type::Integer, it)).collect();
    if values.len() == 1 {
        return values.remove(0);
    }
    Expr { kind: ExprKind::Draw(Distribution::Pick, values), ty: Type::Integer }
}

/// Where a step stands in its script.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    index: u32,
    in_block: bool,
    pub in_task: bool,
    /// In a `while`, or in an `if` within a `repeat`: how polling is written by hand.
    pub in_poll: bool,
    in_repeat: bool,
}

/// Lets `keep` change each step of `script`, and removes those for which it returns false.
pub(crate) fn retain(script: &mut Script, mut keep: impl FnMut(&mut Action, Context) -> bool) {
    retain_within(&mut script.steps, Context::default(), &mut 0, &mut keep);
}

fn retain_within(
    steps: &mut Vec<Step>,
    around: Context,
    visited: &mut u32,
    keep: &mut dyn FnMut(&mut Action, Context) -> bool,
) {
    steps.retain_mut(|step| {
        let context = Context { index: *visited, ..around };
        *visited += 1;
        let mut inner = Context { in_block: true, ..context };
        let blocks = match &mut step.action {
            Action::If { then, otherwise, .. } => {
                inner.in_poll |= context.in_repeat;
                vec![then, otherwise]
            }
            Action::While { body, .. } => {
                inner.in_poll = true;
                vec![body]
            }
            Action::Repeat { body, .. } => {
                inner.in_repeat = true;
                vec![body]
            }
            Action::Spawn(body) => {
                inner.in_task = true;
                vec![body]
            }
            Action::Lock { body, .. } | Action::Defer(body) | Action::Cleanup(body) => vec![body],
            Action::Write { .. }
            | Action::Reset(_)
            | Action::Read { .. }
            | Action::Expect { .. }
            | Action::Work(_)
            | Action::Sleep(_)
            | Action::Wait { .. }
            | Action::Join
            | Action::Cancel
            | Action::Crash { .. } => Vec::new(),
        };
        blocks.into_iter().for_each(|block| retain_within(block, inner, visited, keep));
        keep(&mut step.action, context)
    });
}
