//! What each test does with no other in the run.

use super::state::{Effect, EffectRecorder};
use crate::{
    estimate::Rate,
    experiment::{EquivalentTests, Harness, Plan, Prober, Result, Setup, TestClasses},
    scenario::{Nanos, RunnerValue, Setting, TestId},
    sim::Seed,
};
use std::{ops::Deref, sync::Arc};

/// The failures that give a rate to within about a tenth.
const ENOUGH_FAILURES: u64 = 400;
/// The runs after which a test that has failed in each, at great cost, counts as always failing.
const ENOUGH_RUNS: u64 = 100;

/// The classes of tests, to which it dereferences, with how each fares alone.
pub(super) struct MeasuredSuite<'a> {
    classes: Arc<TestClasses<'a>>,
    /// The scenario's settings with one test at a time, and each test once.
    pub once: Setup,
    /// By [`EquivalentTests::behaviour`].
    alone: Vec<Alone>,
}

impl<'a> Deref for MeasuredSuite<'a> {
    type Target = TestClasses<'a>;

    fn deref(&self) -> &Self::Target {
        &self.classes
    }
}

/// How a test fares with no other in the run.
pub(super) struct Alone {
    pub sample: Sample,
    /// Whether it fails as the last of its group, through the teardown.
    blamed: bool,
    /// Whether a task of it can outlive it and do harm.
    pub leaks: bool,
    /// What it writes, if that is the same for every seed.
    pub effect: Option<Effect>,
}

/// Runs of one test by itself.
pub(super) struct Sample {
    pub test: TestId,
    failures: u64,
    runs: u64,
    pub certain: bool,
    first_failure: Option<Seed>,
    /// The run that took longest among those that passed.
    pub slowest: Option<(Nanos, Seed)>,
}

impl Alone {
    pub fn can_fail(&self) -> bool {
        self.sample.failures > 0
    }

    pub fn can_pass(&self) -> bool {
        self.sample.failures < self.sample.runs
    }

    pub fn is_flaky(&self) -> bool {
        self.can_fail() && self.can_pass()
    }

    /// Whether it cannot pass unless another test runs first.
    pub fn needs_setup(&self) -> bool {
        !self.can_pass() && !self.blamed
    }

    pub fn rate(&self) -> Rate {
        let Sample { failures, runs, certain, .. } = self.sample;
        if certain { Rate::certain(self.can_fail()) } else { Rate::sampled(failures, runs) }
    }

    fn of(harness: &Harness, once: &Setup, test: TestId) -> Result<Self> {
        let (prober, runner) = (&*harness.prober(once), &once.runner);
        let flow = &harness.classes.class(test).flow;
        let sample = Sample::of(prober, test, ENOUGH_FAILURES)?;
        let Sample { failures, runs, certain, .. } = sample;

        let runs_on = flow.spawns || flow.takes_time && !runner.timeout_stops;
        let can_harm = !(flow.writes.is_empty() && flow.locks.is_empty())
            || flow.crashes
            || flow.works && runner.cores.is_some()
            || flow.checks && !runner.timeout_stops;
        let mut leaks = runs_on && can_harm;
        // The leak detector cannot tell a leak from another failure, so a test that fails may leak.
        if leaks && failures == 0 {
            let detector = || harness.prober(&once.with(RunnerValue::Leaks(true)));
            leaks = flow.spawns && first_failure(&detector(), test, runs)?.is_some();
        }
        let steady = certain || !flow.is_random && (failures == 0 || failures == runs);
        let effect = if !steady || leaks {
            None
        } else if flow.writes.is_empty() {
            Some(Effect::default())
        } else {
            Some(EffectRecorder::of(prober, test)?)
        };
        let blamed = failures > 0 && prober.ending(&[test], test, prober.seeds.get(0))?.0.blamed;
        Ok(Self { sample, blamed, leaks, effect })
    }
}

impl Sample {
    /// Runs `test` at every seed if the budget allows. If not, it takes fewer, and stops early
    /// for a test that has passed, and has failed `enough` times or at great cost.
    pub fn of(prober: &Prober, test: TestId, enough: u64) -> Result<Self> {
        let Prober { seeds, budget, .. } = prober;
        let runs = seeds.rounded(budget.left().max(seeds.fewest()));
        let enough = if runs == seeds.runs { u64::MAX } else { enough };
        budget.allow(budget.left().max(2 * runs));
        let mut sample =
            Self { test, failures: 0, runs: 0, certain: false, first_failure: None, slowest: None };
        prober.scan(&[test], test, seeds.take(runs), |seed, ending, certain| {
            (sample.runs, sample.certain) = (sample.runs + 1, certain && sample.runs == 0);
            if ending.outcome.is_failure() {
                sample.failures += 1;
                sample.first_failure.get_or_insert(seed);
            } else if sample.slowest.is_none_or(|(took, _)| ending.took > took) {
                sample.slowest = Some((ending.took, seed));
            }
            let has_passed = sample.slowest.is_some();
            let is_settled = match sample.failures {
                0 => budget.is_spent() && sample.runs >= seeds.fewest(),
                _ if has_passed => budget.is_spent() || sample.failures >= enough,
                _ => budget.is_spent() && sample.runs >= ENOUGH_RUNS,
            };
            !sample.certain && !is_settled
        })?;
        if !sample.certain {
            budget.sampled(if sample.failures == 0 { sample.runs } else { seeds.runs });
        }
        Ok(sample)
    }
}

/// The first of so many seeds at which `test` fails alone.
fn first_failure(prober: &Prober, test: TestId, runs: u64) -> Result<Option<Seed>> {
    let mut found = None;
    prober.scan(&[test], test, prober.seeds.take(runs), |seed, ending, certain| {
        found = ending.outcome.is_failure().then_some(seed);
        found.is_none() && !certain
    })?;
    Ok(found)
}

impl<'a> MeasuredSuite<'a> {
    /// Runs one test of each class alone.
    pub fn new(harness: &Harness<'a>, work: u64) -> Result<Self> {
        let (classes, once) =
            (harness.classes.clone(), Setup::of(&harness.scenario.runner).serial_once());
        let mut firsts = Vec::new();
        for class in &classes.equivalent {
            if class.behaviour == firsts.len() {
                firsts.push(class);
            }
        }
        // One run settles a steady test, which leaves the work to the others.
        firsts.sort_by_key(|class| !class.is_steady());
        let (steady, others) = firsts.split_at(firsts.partition_point(|class| class.is_steady()));
        let mut alone = Vec::new();
        for classes in [steady, others] {
            alone.extend(harness.in_parallel(
                classes,
                "tests run alone",
                work,
                |harness, class| (class.behaviour, Alone::of(harness, &once, class.members[0])),
            ));
        }
        alone.sort_by_key(|(behaviour, _)| *behaviour);
        let alone = alone.into_iter().map(|(_, alone)| alone).collect::<Result<_>>()?;
        Ok(Self { classes, once, alone })
    }

    pub fn alone(&self, test: TestId) -> &Alone {
        self.alone_of(self.class(test))
    }

    pub fn alone_of(&self, class: &EquivalentTests) -> &Alone {
        &self.alone[class.behaviour]
    }

    /// Measures the class of `test` again, by that test, which has just been seen to fail alone.
    pub fn measure_again(&mut self, harness: &Harness, test: TestId) -> Result<()> {
        if !self.alone(test).can_fail() {
            harness.budget.allow(u64::MAX);
            self.alone[self.classes.class(test).behaviour] = Alone::of(harness, &self.once, test)?;
        }
        Ok(())
    }

    /// A run in which each test that can fail alone does, in declared order, as far as `work` finds
    /// one. Every test has its own draws, so one seed does not serve a whole class.
    pub fn failing_runs(&self, harness: &Harness, work: u64) -> Result<Vec<Plan>> {
        let failing: Vec<_> =
            self.tests.iter().copied().filter(|&test| self.alone(test).can_fail()).collect();
        let plans = harness.in_parallel(&failing, "failing tests", work, |harness, &test| {
            let (prober, sample) = (harness.prober(&self.once), &self.alone(test).sample);
            let runs =
                harness.budget.left().clamp(harness.seeds.fewest(), 100 * harness.seeds.runs);
            let seed = if test == sample.test {
                sample.first_failure
            } else {
                first_failure(&prober, test, runs)?
            };
            Ok(seed.map(|seed| prober.plan(&[test], seed)))
        });
        plans.into_iter().filter_map(Result::transpose).collect()
    }

    /// For each test that reads the clock and passes as the scenario sets it, a run in which it fails
    /// at another time of day.
    pub fn failing_at_other_times(&self, harness: &Harness, work: u64) -> Vec<Plan> {
        let any_time = self.once.with(RunnerValue::Clock(Some(Setting::any_time_of_day())));
        let reads_clock =
            |class: &&EquivalentTests| class.flow.reads_clock && !self.alone_of(class).can_fail();
        let classes: Vec<_> = self.equivalent.iter().filter(reads_clock).collect();
        let plans =
            harness.in_parallel(&classes, "tests that read the clock", work, |harness, class| {
                let prober = harness.prober(&any_time);
                // A limit that only another clock reaches is no fault of the scenario.
                let failing = |&test: &TestId| {
                    let seed = Sample::of(&prober, test, 1).ok()?.first_failure?;
                    Some(prober.plan(&[test], seed))
                };
                class.members.iter().map_while(failing).collect::<Vec<_>>()
            });
        plans.concat()
    }
}
