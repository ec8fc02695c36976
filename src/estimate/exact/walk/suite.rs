//! A serial suite, cut into the pieces that a run is made of.

use super::summary::{PieceSummary, RunMode};
use crate::{
    estimate::exact::{
        obstacle::{Reason, Result},
        orders::Orders,
        serial::Serial,
    },
    program::Program,
    scenario::{
        Builtin, Distribute, GroupId, Hooks, Isolate, ResourceId, Scenario, Scope, Script, Step,
        TestId,
        analysis::{Footprint, any, find},
    },
};
use rustc_hash::FxHashMap;

/// Something that happens in a run, with nothing else in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Piece {
    /// All attempts at a [representative](SerialSuite::representative) test, with its `*_each`
    /// hooks. A test with a process of its own is all of that process.
    Test(TestId),
    /// A group's `before_all`.
    Open(GroupId),
    /// A group's `after_all`.
    Close(GroupId),
    /// The draw of a start value.
    Draw(ResourceId),
    /// The end of a unit's own process.
    Exit,
    /// The end of a unit in a shared process: if that has crashed, a fresh one starts.
    Recover,
}

pub(super) struct SerialSuite<'a> {
    pub program: &'a Program,
    pub scenario: &'a Scenario,
    pub orders: &'a Orders<'a>,
    /// Whether a process that other tests share can crash.
    pub crashes: bool,
    representatives: Vec<TestId>,
    /// For the representative tests, and for the hooks that have steps.
    summaries: FxHashMap<Piece, PieceSummary>,
    nothing: PieceSummary,
}

impl<'a> SerialSuite<'a> {
    pub fn new(serial: &'a Serial, orders: &'a Orders<'a>) -> Result<Self> {
        let (program, scenario) = (&serial.program, &*serial.program.scenario);
        if scenario.runner.fail_fast {
            return Err(Reason::FailFast.into());
        } else if serial.holds_back {
            return Err(Reason::Held.into());
        } else if serial.restarts {
            return Err(Reason::FreshProcess.into());
        }
        let mut footprints = orders.running.iter().flat_map(|&id| program.footprints(id));
        let shares_processes = scenario.runner.isolate != Isolate::Test;
        let mut suite = Self {
            program,
            scenario,
            orders,
            crashes: shares_processes && footprints.any(|footprint| footprint.crashes),
            representatives: scenario.test_ids().collect(),
            summaries: FxHashMap::default(),
            nothing: PieceSummary::default(),
        };
        for (group, _) in orders.groups().filter(|_| shares_processes) {
            suite.add_hooks(group)?;
        }
        suite.add_tests();
        Ok(suite)
    }

    fn add_hooks(&mut self, group: GroupId) -> Result<()> {
        let hooks = &self.scenario[group].hooks;
        check_separable(self.scenario, hooks)?;
        let once = RunMode { retried: false, opaque: false };
        for (piece, script) in
            [(Piece::Open(group), &hooks.before_all), (Piece::Close(group), &hooks.after_all)]
        {
            let Some(first) = script.steps.first() else {
                continue;
            };
            // The rest of a group would go on in a fresh process, and open it again.
            if self.crashes && (self.orders.scattered || !self.loses_units()) {
                return Err(Reason::Restart.at(first.span));
            }
            self.summaries.insert(piece, PieceSummary::new(&[], script, &[], once));
        }
        Ok(())
    }

    fn add_tests(&mut self) {
        let (scenario, mut representatives) = (self.scenario, FxHashMap::default());
        let alone = scenario.runner.isolate == Isolate::Test;
        let mode = RunMode { retried: scenario.runner.retries > 0, opaque: alone };
        for &id in &self.orders.running {
            let test = &scenario[id];
            let (mut setup, mut teardown, mut hooked) = (Vec::new(), Vec::new(), None);
            for group in scenario.lineage(test.group) {
                let hooks = &scenario[group].hooks;
                let each = [(&hooks.before_each, &hooks.after_each)].into_iter();
                for (before, after) in
                    each.chain(alone.then_some((&hooks.before_all, &hooks.after_all)))
                {
                    if !(before.steps.is_empty() && after.steps.is_empty()) {
                        setup.insert(0, before);
                        teardown.push(after);
                        hooked = hooked.or(Some(group));
                    }
                }
            }
            let mut scripts = setup.iter().chain(&teardown).copied().chain([&*test.script]);
            let numbered = scripts.any(|it| any(&it.steps, |step| step.uses(Builtin::Copy)));
            let mut text = Vec::new();
            spell(&test.script.steps, &mut text);
            let key = (
                (text, hooked, numbered.then_some(test.copy)),
                (test.timeout, self.program.may_overlap(id), self.lost_as(id)),
            );
            self.representatives[id.index()] = *representatives.entry(key).or_insert_with(|| {
                let mut summary = PieceSummary::new(&setup, &test.script, &teardown, mode);
                let scripts = setup.iter().copied().chain([&*test.script]);
                summary.skip_fixtures(scenario, scripts.flat_map(|script| &script.steps));
                self.summaries.insert(Piece::Test(id), summary);
                id
            });
        }
    }

    /// The first test that does just what `test` does, in every state.
    pub fn representative(&self, test: TestId) -> TestId {
        self.representatives[test.index()]
    }

    pub fn summary(&self, piece: Piece) -> &PieceSummary {
        let piece = match piece {
            Piece::Recover => Piece::Open(GroupId::ROOT),
            piece => piece,
        };
        self.summaries.get(&piece).unwrap_or(&self.nothing)
    }

    /// Whether a crash takes the rest of its unit with it.
    pub fn loses_units(&self) -> bool {
        self.crashes && self.scenario.runner.distribute == Distribute::Unit
    }

    /// What marks the unit of `test` as lost. Units that stay together can all use one mark.
    pub fn lost_as(&self, test: TestId) -> GroupId {
        if self.loses_units() && self.orders.scattered {
            self.scenario[test].unit
        } else {
            GroupId::ROOT
        }
    }

    /// Whether `resource` outlives a piece.
    pub fn is_shared(&self, resource: ResourceId) -> bool {
        self.scenario.runner.shares(self.scenario[resource].scope)
    }

    /// Whether `resource` outlives a piece, and starts at a drawn value.
    pub fn is_drawn(&self, resource: ResourceId) -> bool {
        self.is_shared(resource) && self.scenario[resource].initial.constant().is_none()
    }
}

/// Checks that `before_all` and `after_all` can run as two scripts that share only resources, and
/// that neither can be blamed on a test for being the first or the last.
fn check_separable(scenario: &Scenario, hooks: &Hooks) -> Result<()> {
    let (before, after) = (&hooks.before_all, &hooks.after_all);
    if let Some(span) = find(&before.steps, |step| step.crashes) {
        return Err(Reason::Restart.at(span));
    }
    let owns_cells = |script: &Script| {
        Footprint::of([script]).touches().any(|id| scenario[id].scope == Scope::Test)
    };
    let tied = find(&after.steps, |step| step.can_fail() || step.uses(Builtin::Failed))
        .or_else(|| find(&before.steps, |step| step.postpones()))
        .or_else(|| {
            let first = after.steps.first()?;
            (owns_cells(before) && owns_cells(after)).then_some(first.span)
        });
    tied.map_or(Ok(()), |span| Err(Reason::Teardown.at(span)))
}

/// The words of `steps`, which mean the same in any test. An empty word ends a block.
fn spell<'s>(steps: &'s [Step], words: &mut Vec<&'s str>) {
    for step in steps {
        words.push(&step.text);
        for block in step.action.blocks() {
            spell(block, words);
            words.push("");
        }
    }
}
