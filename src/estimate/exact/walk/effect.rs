//! What a test or a hook can do to shared state, from its text alone.

use crate::{
    estimate::exact::{
        longest::longest,
        serial::{can_fail, mentions},
    },
    scenario::{
        Action, Builtin, Change, ExprKind, ResourceId, Scenario, Script, Step, analysis::Footprint,
        find,
    },
};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(super) struct Effect {
    pub reads: Vec<ResourceId>,
    pub writes: Vec<Write>,
    pub can_fail: bool,
    pub crashes: bool,
}

/// One step that writes or resets.
pub(super) struct Write {
    pub resource: ResourceId,
    /// Whether it does the same whatever the other resources hold. Without this, a suite in which
    /// victims also pollute would have one slice, with every resource in it.
    pub blind: bool,
    /// Whether it stores a constant, and so leads to few states however often it runs.
    pub constant: bool,
}

/// How the scripts of an effect are run.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    /// Whether a failure repeats them.
    pub retried: bool,
    /// Whether nothing is known about which of their steps are reached.
    pub opaque: bool,
}

impl Effect {
    /// The effect of `setup`, then `body` if that passed, then `teardown`.
    pub fn new(setup: &[&Script], body: &Script, teardown: &[&Script], setting: Setting) -> Self {
        let scripts = || setup.iter().chain([&body]).chain(teardown).copied();
        let footprint = Footprint::of(scripts());
        let may_time_out = longest(&body.steps, 1.0) > 0.0;
        let mut effect = Self {
            reads: footprint.reads,
            writes: Vec::new(),
            can_fail: may_time_out
                || scripts().any(|script| find(&script.steps, can_fail).is_some()),
            crashes: footprint.crashes,
        };
        let mut guarded = setting.opaque || may_time_out;
        for script in setup {
            guarded = effect.scan(&script.steps, guarded, setting.retried);
        }
        for script in teardown.iter().chain([&body]) {
            effect.scan(&script.steps, guarded, setting.retried);
        }
        effect
    }

    /// Drops the reads of what the first of `steps` set to constants, as a fixture does. That holds
    /// only for a test, in whose course nothing else runs.
    pub fn skip_fixtures<'a>(
        &mut self,
        scenario: &Scenario,
        steps: impl Iterator<Item = &'a Step>,
    ) {
        let fixed = steps.map_while(|step| match &step.action {
            Action::Write { place, change: Change::Set, value } => value.constant().map(|_| place),
            Action::Reset(place) => scenario[place.resource].initial.constant().map(|_| place),
            _ => None,
        });
        let fixed = fixed.take_while(|place| place.key.is_none());
        let fixed: FxHashSet<_> = fixed.map(|place| place.resource).collect();
        self.reads.retain(|resource| !fixed.contains(resource));
    }

    /// Notes the writes of `steps`, which are `guarded` if they may not be reached. Returns the same
    /// for what follows them.
    fn scan(&mut self, steps: &[Step], mut guarded: bool, retried: bool) -> bool {
        for step in steps {
            match &step.action {
                action @ (Action::Write { place, .. } | Action::Reset(place)) => {
                    let adds =
                        matches!(action, Action::Write { change, .. } if *change != Change::Set);
                    let constant = !adds && action.expressions().all(|e| e.constant().is_some());
                    let looks = mentions(action, |kind| {
                        use ExprKind::{Count, Local, Resource};
                        matches!(kind, Resource(_) | Count(_) | Local(_))
                            || *kind == ExprKind::Builtin(Builtin::Failed)
                    });
                    self.writes.push(Write {
                        resource: place.resource,
                        blind: !guarded && (constant || !retried && !looks),
                        constant,
                    });
                }
                Action::Defer(block) | Action::Cleanup(block) => {
                    self.scan(block, guarded, retried);
                }
                Action::Lock { body, .. } => guarded = self.scan(body, guarded, retried),
                action => {
                    for block in action.blocks() {
                        self.scan(block, true, retried);
                    }
                    guarded |= find(std::slice::from_ref(step), can_fail).is_some();
                }
            }
        }
        guarded
    }

    /// Whether it writes any of `resources`, which are sorted.
    pub fn writes_any(&self, resources: &[ResourceId]) -> bool {
        let mut written = self.writes.iter().map(|write| write.resource);
        written.any(|resource| resources.binary_search(&resource).is_ok())
    }
}
