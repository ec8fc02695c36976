//! From a [`Scenario`] to flat instructions that can be run many times.

#![deny(clippy::wildcard_enum_match_arm)]

mod distribution;
mod layout;
mod lower;
mod op;
mod prune;
mod range_check;
mod size;
mod tracked;
mod zero_time;

pub(crate) use distribution::{ConstDistribution, EvenDraw, ScaledDraw};
pub(crate) use layout::Layout;
pub use op::Origin;
pub(crate) use op::*;
pub(crate) use range_check::{Range, RangeCheck};
pub(crate) use size::Size;
pub(crate) use tracked::{TrackedGroup, TrackedId};
pub(crate) use zero_time::ZeroTimeTest;

use crate::scenario::{
    GroupId, Isolate, Nanos, Order, Parallelism, Scenario, TestId,
    analysis::{Footprint, Footprints},
};
use lower::Lowering;
use siphasher::sip::SipHasher13;
use std::{num::NonZeroU32, sync::Arc};

/// A compiled scenario. Compile once, then give it to any number of simulators.
#[derive(Debug)]
pub struct Program {
    pub(crate) scenario: Arc<Scenario>,
    pub(crate) code: Vec<Op>,
    /// The step that each instruction came from, if any.
    pub(crate) origins: Vec<Option<Origin>>,
    pub(crate) layout: Layout,
    pub(crate) size: Size,
    pub(crate) tests: Vec<TestCode>,
    /// For each test, what it does if the runner can run it without a job.
    pub(crate) zero_time: Vec<ZeroTimeTest>,
    pub(crate) has_long_zero_time_tests: bool,
    pub(crate) tracked_groups: Vec<TrackedGroup>,
    /// For each group with one test to a member, as most have, those tests. A shuffle can take them for
    /// its members.
    pub(crate) flat_groups: Vec<Option<std::ops::Range<u32>>>,
    /// The steps outside loops in one run. Loops and retries are counted as they happen.
    pub(crate) base_steps: u64,
    /// Whether `skip`, `only` or `shard` leave any test out.
    pub(crate) filters: bool,
    /// Whether it runs each test once, all in one process, with no tracked groups, limited cores,
    /// load, clock, detectors, restarts or `fail_fast`. Most do, so sampling has a copy of the
    /// engine for just these.
    pub(crate) bare: bool,
    /// False for a [literal](Self::literal) program.
    pub(crate) short_cuts: bool,
    /// Whether a poll can go on with no time limit. Only then is a deadlock worth looking for while
    /// timers are still set.
    pub(crate) has_endless_polls: bool,
    footprints: Footprints,
}

/// What the runner needs to know about a test.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TestCode {
    pub entry: Pc,
    /// Keys the test's draws, so that they do not depend on the other tests.
    pub key: u64,
    /// [`NEVER`] if it has no limit.
    pub timeout: Nanos,
    /// The innermost tracked group around it.
    pub tracked: Option<TrackedId>,
    pub sharing: Sharing,
    pub handoff: Option<HandoffKey>,
}

/// Tests with equal keys are in the same tracked group and share their process in the same way, so
/// one can take over the thread of another. A zero-time test has a quicker way still, and no key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HandoffKey(NonZeroU32);

/// How a test or a group shares its process with others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// The next test starts as soon as a thread is free.
    Free,
    /// It waits for an idle process, and the next test waits for it.
    Alone,
    /// The next member of its group waits for it.
    Serial,
    /// It waits for the serial members of its group, then overlaps the other held ones.
    Held,
}

impl Sharing {
    pub fn overlaps(self) -> bool {
        matches!(self, Self::Free | Self::Held)
    }
}

/// Which short cuts a program takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ShortCuts {
    None,
    /// Those that hide no step from an observer or from the race detector.
    KeepSteps,
    All,
}

/// A time that no run reaches.
pub(crate) const NEVER: Nanos = Nanos::MAX;

impl Program {
    /// Compiles `scenario` for speed. Outcomes are those of [`Program::plain`] for every seed, as
    /// long as a run starts from fresh state.
    pub fn compile(scenario: impl Into<Arc<Scenario>>) -> Self {
        let scenario = scenario.into();
        let short_cuts = if scenario.runner.race { ShortCuts::KeepSteps } else { ShortCuts::All };
        Self::new(scenario, short_cuts)
    }

    /// Compiles `scenario` step for step, so that an observer sees every access.
    pub fn plain(scenario: impl Into<Arc<Scenario>>) -> Self {
        Self::new(scenario.into(), ShortCuts::KeepSteps)
    }

    /// Compiles `scenario` to run with no short cut at all: slowly, for testing the others against.
    ///
    /// Some short cuts spare a draw for a tie that decides nothing. So where ties are random, a
    /// seed gives the same run as theirs only [with ranked
    /// ties](crate::sim::Simulator::with_ranked_ties).
    pub fn literal(scenario: impl Into<Arc<Scenario>>) -> Self {
        Self::new(scenario.into(), ShortCuts::None)
    }

    fn new(scenario: Arc<Scenario>, level: ShortCuts) -> Self {
        let (short_cuts, optimise) = (level != ShortCuts::None, level == ShortCuts::All);
        let footprints = Footprints::new(&scenario);
        let layout = Layout::new(&scenario, &footprints, short_cuts);
        let mut lowering = Lowering::new(&scenario, &layout, &footprints, level);
        let (tracked_groups, tracked_of) = tracked::find(&scenario, &mut lowering);
        let mut tests: Vec<_> = scenario
            .test_ids()
            .map(|id| TestCode {
                entry: lowering.test(id),
                key: name_key(&scenario[id].name),
                timeout: scenario[id].timeout.unwrap_or(NEVER),
                tracked: tracked_of[scenario[id].group.index()],
                handoff: None,
                sharing: sharing(&scenario, scenario[id].parallel, Some(scenario[id].group)),
            })
            .collect();
        let (code, origins, locals) = lowering.finish();
        let zero_time: Vec<_> = tests
            .iter()
            .map(|test| optimise.then(|| ZeroTimeTest::of(test, &code, &layout))?)
            .map(|test| test.unwrap_or(ZeroTimeTest::NONE))
            .collect();
        for (test, zero_time) in tests.iter_mut().zip(&zero_time) {
            let key = 1 + 4 * test.tracked.map_or(0, |tracked| tracked + 1) + test.sharing as u32;
            test.handoff =
                NonZeroU32::new(key).filter(|_| optimise && !zero_time.applies()).map(HandoffKey);
        }
        let runner = &scenario.runner;
        let running = || scenario.tests.iter().filter(|test| test.is_due());
        let steps: u64 = running().map(|test| test.script.steps.len().max(1) as u64).sum();
        // A group's hooks have no time limit of their own.
        let has_endless_polls = runner.process_timeout.is_none()
            && (tests.iter().any(|test| test.timeout == NEVER)
                || tracked_groups.iter().any(|it| it.entry.is_some()))
            && code
                .iter()
                .any(|op| matches!(op, Op::Wait(it) if it.every.is_some() && it.timeout.is_none()));
        Self {
            size: Size::new(&scenario, &layout, &code, locals, &tracked_groups),
            has_long_zero_time_tests: zero_time.iter().any(|test| test.is_long(&layout)),
            zero_time,
            flat_groups: (scenario.groups.iter())
                .map(|it| {
                    (short_cuts && it.members.len() == it.tests.len()).then(|| it.tests.clone())
                })
                .collect(),
            short_cuts,
            has_endless_polls,
            bare: (short_cuts && !has_endless_polls && tracked_groups.is_empty())
                && (runner.cores.is_none() && runner.load.is_none() && runner.clock.is_none())
                && (runner.processes, runner.isolate) == (1, Isolate::None)
                && (runner.count, runner.retries) == (1, 0)
                && !(runner.race || runner.leaks || runner.fail_fast || runner.restart_on_failure),
            base_steps: steps * u64::from(scenario.runner.count),
            filters: running().count() < tests.len(),
            code,
            origins,
            layout,
            tests,
            tracked_groups,
            footprints,
            scenario,
        }
    }

    /// `innermost` and the tracked groups around it.
    pub(crate) fn tracked_from(
        &self,
        innermost: Option<TrackedId>,
    ) -> impl Iterator<Item = TrackedId> {
        std::iter::successors(innermost, |&tracked| self.tracked_groups[tracked as usize].parent)
    }

    /// The scenario that was compiled.
    pub fn scenario(&self) -> &Arc<Scenario> {
        &self.scenario
    }

    /// The tests that a run in the scenario's own order is to execute.
    pub fn due_tests(&self) -> Vec<TestId> {
        let scenario = &self.scenario;
        let mut tests = match &scenario.runner.order {
            Order::List(tests) => tests.clone(),
            Order::Declared | Order::Reverse | Order::Shuffle | Order::Flat => {
                scenario.test_ids().collect()
            }
        };
        tests.retain(|&test| scenario[test].is_due());
        tests
    }

    /// What a test's own steps can touch.
    pub fn footprint(&self, test: TestId) -> &Footprint {
        self.footprints.of_test(test)
    }

    /// What a group's four hooks can touch.
    pub fn hook_footprint(&self, group: GroupId) -> &Footprint {
        self.footprints.of_hooks(group)
    }

    /// The footprints of a test and of the hooks around it.
    pub fn footprints(&self, test: TestId) -> impl Iterator<Item = &Footprint> {
        let hooks = self.scenario.lineage(self.scenario[test].group);
        hooks.map(|group| self.hook_footprint(group)).chain([self.footprint(test)])
    }

    /// Whether the runner lets `test` overlap other tests in its process, given enough threads.
    pub fn may_overlap(&self, test: TestId) -> bool {
        let scenario = &self.scenario;
        let (sharing, mut groups) =
            (self.tests[test.index()].sharing, scenario.lineage(scenario[test].group));
        sharing.overlaps()
            || sharing == Sharing::Serial && groups.any(|it| scenario[it].parallel == Some(true))
    }
}

/// The sharing of a test or group with this `parallel` key, inside `parent`.
fn sharing(scenario: &Scenario, parallel: Option<bool>, parent: Option<GroupId>) -> Sharing {
    let inherited = || scenario.lineage(parent?).find_map(|group| scenario[group].parallel);
    match scenario.runner.parallel {
        Parallelism::Marked if parallel == Some(true) => Sharing::Held,
        Parallelism::Marked => Sharing::Serial,
        Parallelism::All if parallel.or_else(inherited) == Some(false) => Sharing::Alone,
        Parallelism::All => Sharing::Free,
    }
}

/// A hash of a name that is the same on every machine.
pub(crate) fn name_key(name: &str) -> u64 {
    SipHasher13::new().hash(name.as_bytes())
}
