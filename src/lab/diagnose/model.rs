//! What the triage of a scenario found.

use crate::{
    estimate::Rate,
    experiment::Plan,
    lab::graph::{Graph, Source},
    scenario::{Loaded, ResourceId, TestId},
    sim::Failure,
};
use std::collections::BTreeSet;
use strum::Display;

/// Why each test that can fail does.
#[derive(Clone, Debug)]
pub struct Diagnosis {
    /// What was diagnosed.
    pub input: Loaded,
    pub(super) shown: Option<Vec<TestId>>,
    /// The graph that the experiments started from.
    pub graph: Graph,
    /// How many of its tests were examined.
    pub examined: usize,
    /// The tests that can fail, masked ones included, in declared order.
    pub findings: Vec<Finding>,
}

/// A test that can fail.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The test.
    pub test: TestId,
    /// How it fares in the whole suite, and alone.
    pub experiments: Vec<Experiment>,
    /// At least one; those that the scenario's own settings allow come first.
    pub causes: Vec<Cause>,
}

impl Finding {
    /// The kinds of all its causes.
    pub fn kinds(&self) -> BTreeSet<Kind> {
        self.causes.iter().flat_map(|cause| cause.kinds.iter().copied()).collect()
    }

    /// The resources of all its causes.
    pub fn resources(&self) -> Vec<ResourceId> {
        let all: BTreeSet<_> = self.causes.iter().flat_map(|cause| &cause.resources).collect();
        all.into_iter().copied().collect()
    }
}

/// One way in which a test fails.
#[derive(Clone, Debug)]
pub struct Cause {
    /// How it comes about.
    pub mechanism: Mechanism,
    /// What it counts as; the mechanism's own kind comes first.
    pub kinds: Vec<Kind>,
    /// The sets of tests or hooks that do the harm or, for a missing set-up, that avert it.
    pub culprits: Vec<Vec<Source>>,
    /// What it goes through.
    pub resources: Vec<ResourceId>,
    /// A smallest run in which the test fails this way.
    pub reproduce: Plan,
    /// The step or limit that fails it there.
    pub failure: Option<Failure>,
    /// That run under the profile's real tool.
    pub tool: Tool,
    /// That run over many seeds, then with one thing changed at a time.
    pub experiments: Vec<Experiment>,
    /// What hides it in the scenario as it is.
    pub masked_by: Vec<Mask>,
    /// What would make it rarer and leave the fault in place.
    pub hidden_by: Vec<Mask>,
}

/// The broad kinds of flake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// Another test, or an earlier pass, leaves state.
    Order,
    /// It needs another test first.
    Setup,
    /// It depends on how long something takes.
    Timing,
    /// It runs at the same time as another.
    Overlap,
    /// A task outlives its test.
    Leak,
    /// A draw or the clock decides.
    Chance,
    /// It waits for ever.
    Hang,
    /// It always fails.
    Broken,
}

/// The ways to fail that have cures of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Mechanism {
    /// An earlier test leaves state.
    Pollution,
    /// Its own earlier pass does.
    SelfPollution,
    /// Its own group is torn down before it runs.
    EarlyTeardown,
    /// It relies on what an earlier test leaves.
    MissingSetup,
    /// A test beside it uses the same resource.
    Interference,
    /// A test beside it takes the cores, or kills the process.
    Starvation,
    /// A task that an earlier test left running hits it.
    StrayTask,
    /// It leaves a task running.
    LeftTask,
    /// It looks at a task's work without waiting for it.
    Unawaited,
    /// Its own tasks interleave badly.
    TaskRace,
    /// It is too slow for a limit.
    Deadline,
    /// Earlier tests use up the time limit of its process.
    ProcessDeadline,
    /// A random value fails it.
    Draw,
    /// The time of day does.
    Clock,
    /// It waits for something that never comes.
    Hang,
    /// It fails every time.
    Broken,
}

impl Mechanism {
    /// The kind that it belongs to.
    pub fn kind(self) -> Kind {
        match self {
            Self::Pollution | Self::SelfPollution | Self::EarlyTeardown => Kind::Order,
            Self::MissingSetup => Kind::Setup,
            Self::Interference | Self::Starvation => Kind::Overlap,
            Self::StrayTask | Self::LeftTask => Kind::Leak,
            Self::Unawaited | Self::TaskRace | Self::Deadline | Self::ProcessDeadline => {
                Kind::Timing
            }
            Self::Draw | Self::Clock => Kind::Chance,
            Self::Hang => Kind::Hang,
            Self::Broken => Kind::Broken,
        }
    }
}

/// How often something happened under one condition.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// The condition.
    pub condition: Condition,
    /// How often the test failed or, for a detector, how often that raised an alarm.
    pub rate: Rate,
}

/// What an [`Experiment`] ran. Retries are off unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Condition {
    /// The scenario as it is, with its retries.
    AsWritten,
    /// The whole suite, shuffled anew for each run.
    ManySeeds,
    /// The whole suite, again and again in the first of those orders that failed.
    OneSeed,
    /// The test by itself.
    Alone,
    /// The tests and settings that reproduce a cause. The rest are changes to these.
    Reproducer,
    /// With a setter first.
    AfterSetter,
    /// With one thread and one process.
    OneAtATime,
    /// With one core.
    OneCore,
    /// With all work taking four times as long.
    Loaded,
    /// With the wall clock starting at noon.
    FixedClock,
    /// With the race detector.
    RaceDetector,
    /// With the leak detector.
    LeakDetector,
    /// With the scenario's retries, or else two.
    Retries,
    /// With the sleeps outside tasks twice as long.
    LongerSleep,
}

/// Something that keeps a fault from showing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum Mask {
    Retries,
    FixedOrder,
    OneThread,
    OneProcess,
    OnePass,
    IdleMachine,
    LongerSleep,
}

/// A reproducer in a real tool's terms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tool {
    /// The words of a command that runs the same tests in the same order.
    Command(Vec<String>),
    /// The tool cannot be told this order, and its shuffle gave it for none of this many seeds.
    NoSeed(u64),
    /// The scenario has no profile, or too many failing tests to search for each.
    None,
}
