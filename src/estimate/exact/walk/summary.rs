//! What a piece reads, and which of its writes depend on that, from its text alone.

#![deny(clippy::wildcard_enum_match_arm)]

use crate::{
    estimate::exact::longest::{Slowness, longest},
    scenario::{
        Builtin, ResourceId, Scenario, Script, Step,
        analysis::{Dependency, Footprint, Runs, Store},
    },
};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(super) struct PieceSummary {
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
    pub independent: bool,
    /// Whether it stores a constant, and so leads to few states however often it runs.
    pub constant: bool,
}

/// How the scripts of a piece are run.
#[derive(Clone, Copy)]
pub(super) struct RunMode {
    /// Whether a failure repeats them.
    pub retried: bool,
    /// Whether nothing is known about which of their steps are reached.
    pub opaque: bool,
}

impl PieceSummary {
    /// For `setup`, then `body` if that passed, then `teardown`.
    pub fn new(setup: &[&Script], body: &Script, teardown: &[&Script], mode: RunMode) -> Self {
        let footprint = Footprint::of(setup.iter().chain([&body]).chain(teardown).copied());
        let may_time_out = longest(&body.steps, Slowness::NONE) > 0.0;
        let mut summary = Self {
            can_fail: may_time_out || footprint.can_fail(),
            crashes: footprint.crashes,
            reads: footprint.reads,
            writes: Vec::new(),
        };
        let mut conditional = mode.opaque || may_time_out;
        for script in setup {
            conditional = summary.scan(&script.steps, conditional, mode.retried);
        }
        for script in teardown.iter().chain([&body]) {
            summary.scan(&script.steps, conditional, mode.retried);
        }
        summary
    }

    /// Drops the reads of what the first of `steps` set to constants, as a fixture does. That holds
    /// only for a test, in whose course nothing else runs.
    pub fn skip_fixtures<'a>(
        &mut self,
        scenario: &Scenario,
        steps: impl Iterator<Item = &'a Step>,
    ) {
        let fixed = steps.map_while(|step| {
            let (place, store) = step.action.behaviour().writes?;
            let value = match store {
                Store::Value(value) => value,
                Store::StartValue => &scenario[place.resource].initial,
                Store::Update => return None,
            };
            (place.key.is_none() && value.constant().is_some()).then_some(place.resource)
        });
        let fixed: FxHashSet<_> = fixed.collect();
        self.reads.retain(|resource| !fixed.contains(resource));
    }

    /// Notes the writes of `steps`, which are `conditional` if they may not be reached. Returns the
    /// same for what follows them.
    fn scan(&mut self, steps: &[Step], mut conditional: bool, retried: bool) -> bool {
        let is_state = |dependency: Dependency| match dependency {
            Dependency::Resource(..) | Dependency::Local(_) => true,
            Dependency::Builtin(builtin) => builtin == Builtin::Failed,
            Dependency::Draw => false,
        };
        for step in steps.iter().map(|step| step.action.behaviour()) {
            if let Some((place, store)) = step.writes {
                let constant =
                    store != Store::Update && step.expressions().all(|it| it.constant().is_some());
                let reads_state = step.expressions().any(|expr| expr.depends_on(is_state));
                let independent = !conditional && (constant || !retried && !reads_state);
                self.writes.push(Write { resource: place.resource, independent, constant });
            }
            conditional |= step.can_fail() || step.leaves;
            match step.runs {
                Runs::Once => conditional = self.scan(step.blocks[0], conditional, retried),
                Runs::AsDefer | Runs::AsCleanup => {
                    _ = self.scan(step.blocks[0], conditional, retried)
                }
                Runs::OneOfTwo | Runs::InLoop(_) | Runs::InTask => {
                    step.blocks.iter().for_each(|block| _ = self.scan(block, true, retried));
                    conditional |= step.contains(|inner| inner.can_fail() || inner.leaves);
                }
            }
        }
        conditional
    }

    /// Whether it writes any of `resources`, which are sorted.
    pub fn writes_any(&self, resources: &[ResourceId]) -> bool {
        let mut written = self.writes.iter().map(|write| write.resource);
        written.any(|resource| resources.binary_search(&resource).is_ok())
    }
}
