//! What the triage of a scenario found.

use super::Proposal;
use crate::{
    estimate::Rate,
    experiment::{Excerpt, Ordered, Plan},
    lab::graph::{GapKind, Graph, Source},
    render::text::MOST_ROWS,
    scenario::{Loaded, ResourceId, TestId},
    sim::{Event, Failure, Seed},
};
use std::{cmp::Reverse, collections::BTreeSet, sync::Arc};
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
    /// The seed of a run that a task fails after its test has passed, and that failure.
    pub stray: Option<(Seed, Event)>,
}

/// The findings that a large suite shows in full.
const MOST_SHOWN: usize = 10;

impl Diagnosis {
    /// The findings to show in full, each with the other tests that it stands for. If there are many,
    /// one stands for all that have its kind of cause and of cure, and rarer kinds are left out.
    pub(crate) fn digest(&self) -> Vec<(&Finding, Vec<TestId>)> {
        let most = if Excerpt::is_large(&self.input) { MOST_SHOWN } else { MOST_ROWS };
        if self.findings.len() <= most {
            return self.findings.iter().map(|finding| (finding, Vec::new())).collect();
        }
        let mut kinds = Ordered::<_, Vec<_>>::default();
        for it in &self.findings {
            let cure = (it.cure.as_ref().map(|cure| &cure.summary), it.is_cut_short);
            kinds.entry((it.kind_of_causes(), cure)).or_default().push(it);
        }
        let mut kinds = Vec::from_iter(kinds.into_values());
        kinds.sort_by_key(|alike| (alike[0].is_latent(), Reverse(alike.len())));
        let digest = kinds.into_iter().take(MOST_SHOWN).map(|mut alike| {
            let tried = alike.iter().position(|it| !it.rejected.is_empty());
            (alike.remove(tried.unwrap_or(0)), alike.iter().map(|it| it.test).collect())
        });
        digest.collect()
    }

    /// The shown tests that were seen to fail among others, and have no finding.
    pub fn unexplained(&self) -> Vec<TestId> {
        let is_open = |kind| matches!(kind, GapKind::Unexplained | GapKind::Retries);
        let gaps = self.graph.gaps.iter().filter(|gap| is_open(gap.kind));
        let tests: BTreeSet<_> = gaps.flat_map(|gap| gap.tests.iter().copied()).collect();
        let is_left = |test: &TestId| {
            self.shown.as_ref().is_none_or(|shown| shown.contains(test))
                && self.findings.binary_search_by_key(test, |it| it.test).is_err()
        };
        tests.into_iter().filter(is_left).collect()
    }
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
    /// The best patch that ends its flake.
    pub cure: Option<Arc<Cure>>,
    /// The patches that were tried and are no cure.
    pub rejected: Vec<Rejected>,
    /// Whether the work ran out before all patches were tried.
    pub is_cut_short: bool,
    /// In a large suite, the name of a test like it that no patch cured, if none was tried for that reason.
    pub untried_like: Option<String>,
    /// Equal for tests whose steps differ only in their numbers.
    pub(super) outline: usize,
}

impl Finding {
    /// The facts of all its causes, best first.
    pub fn facts(&self) -> Vec<Fact> {
        let all = self.causes.iter().flat_map(|cause| &cause.evidence).map(|it| it.fact);
        indexmap::IndexSet::<_>::from_iter(all).into_iter().collect()
    }

    /// Whether it fails only under settings that the scenario does not have.
    pub fn is_latent(&self) -> bool {
        self.causes.iter().all(Cause::is_latent)
    }

    /// The causes that a cure must end.
    pub(super) fn causes_to_cure(&self) -> Vec<&Cause> {
        self.causes.iter().filter(|cause| self.is_latent() || !cause.is_latent()).collect()
    }

    /// Equal for tests that fail in the same ways.
    pub(super) fn kind_of_causes(&self) -> Vec<(Mechanism, Fact, bool)> {
        self.causes.iter().map(|it| (it.mechanism, it.evidence[0].fact, it.is_latent())).collect()
    }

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
    /// Why the test fails, in the scenario's own words.
    pub explanation: String,
    /// The facts that hold, best first, each with what shows it. There is at least one.
    pub evidence: Vec<Evidence>,
    /// The key of the code under test that has the deciding steps, such as `code.save`.
    pub code: Option<String>,
    /// Whether the scenario's exercise says that the fault lies in that code.
    pub is_code_at_fault: bool,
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
    /// Some seeds at which the reproducer fails this way.
    pub(super) seeds: Vec<Seed>,
    /// The tests that its runs and its patches involve.
    pub(super) involved: Vec<TestId>,
    pub(super) proposals: Vec<Proposal>,
}

impl Cause {
    fn is_latent(&self) -> bool {
        self.masked_by.iter().any(|mask| !matches!(mask, Mask::Retries | Mask::FixedOrder))
    }
}

/// What decides whether a test fails. `docs/diagnose.md` has the change that shows each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[strum(serialize_all = "snake_case")]
pub enum Fact {
    /// A task outlives its test.
    Leak,
    /// Tests or tasks run at the same time.
    Overlap,
    /// Other tests run before it.
    Order,
    /// Something that it needs is not set up, or no longer.
    Setup,
    /// It takes longer than a limit allows.
    TooSlow,
    /// Tasks wait for each other in a circle.
    Hang,
    /// It waits for something that has come and gone, or that at another speed would have come.
    Missed,
    /// It waits for something that comes at no speed.
    Never,
    /// A task is too late.
    TooLate,
    /// A task is too early.
    TooEarly,
    /// The time of day.
    Clock,
    /// A random value.
    Draw,
    /// Nothing: it fails in every run.
    AlwaysFails,
    /// No change that was tried.
    Unknown,
}

/// A fact, and the change that shows it.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The fact.
    pub fact: Fact,
    /// What it means here.
    pub explanation: String,
    /// With a control, what was changed, as in "with no time limit". Without one, what was seen.
    pub change: String,
    /// How many failing runs the change made pass, and of how many.
    pub ended: Option<(usize, usize)>,
    /// One such run, with the change.
    pub control: Option<Plan>,
}

/// A patch that was loaded, simulated and passed by the judge.
#[derive(Clone, Debug)]
pub struct Cure {
    /// What it does, as an instruction.
    pub summary: String,
    /// The patched file, with the input's overrides written in. Its claims are the old ones.
    pub text: String,
    /// What the patch changes in it, as the hunks of a unified diff.
    pub diff: String,
    /// The tests that it cures.
    pub cured: Vec<TestId>,
    /// The mean simulated seconds of a run, before and after.
    pub seconds: Option<(f64, f64)>,
    /// The weaknesses that the judge saw and does not hold against it.
    pub notes: Vec<String>,
    /// In a large suite, the runs of all tests that it passed. The judge then saw each kind of change
    /// in one test, among those that bear on that one.
    pub suite_runs: Option<u64>,
    pub(crate) patch: Proposal,
}

/// A patch that is no cure.
#[derive(Clone, Debug)]
pub struct Rejected {
    /// What it does, as an instruction.
    pub summary: String,
    /// Why it is none.
    pub reason: Refusal,
}

/// Why a patch is no cure.
#[derive(Clone, Debug, PartialEq, Eq, Display)]
pub enum Refusal {
    /// The test fails as before.
    #[strum(to_string = "The test still fails.")]
    StillFails,
    /// It ends one cause, and another has no cure.
    #[strum(to_string = "That ends one cause, and the test still fails for another.")]
    OtherCause,
    /// It raises a limit, to less than ten times the slowest run.
    #[strum(
        to_string = "Some runs take over a tenth of that, so the test would only fail less often."
    )]
    NoRoom,
    /// In a large suite, this test or the run itself fails more often with it.
    #[strum(to_string = "That makes {0} fail more often.")]
    Breaks(String),
    /// The judge has this objection.
    #[strum(to_string = "{0}")]
    Judge(String),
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
    /// Nothing shows why it fails.
    Unknown,
}

/// The ways to fail.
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
    /// Nothing shows how it fails.
    Unknown,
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
            Self::Unknown => Kind::Unknown,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum Mask {
    Retries,
    FixedOrder,
    OneThread,
    OneProcess,
    OnePass,
    IdleMachine,
    TimeOfDay,
    LongerSleep,
}

/// A reproducer in a real tool's terms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tool {
    /// The words of a command that runs the same tests in the same order.
    Command(Vec<String>),
    /// The tool cannot be told this order, and its shuffle gave it for none of this many seeds.
    NoSeed(u64),
    /// There is no command for another reason.
    Withheld(crate::runners::NoCommand),
    /// The scenario has no profile, or too many failing tests to search for each.
    None,
}
