//! The runs that show a cause, and those that show what hides it.

use super::{
    Cause, Condition, Experiment, Finding, Mask, Mechanism, RETRIES, any_steps, busy,
    facts::{NOON, starting_at},
};
use crate::{
    estimate::{self, Rate, Rates, Sampling},
    experiment::{Excerpt, Harness, Plan, Prober, Result, Setup},
    lab::graph::{Edge, EdgeKind},
    program::Program,
    scenario::{
        Action, Order, Owner, RunnerValue, Scenario, StrayFailure, TestId,
        edit::{Edit, Pace},
    },
    sim::{self, Event, EventKind, Observer, Seed, Simulator, Stray, Trace},
};
use std::sync::Arc;

/// The executions that a batch of whole runs may take.
const BATCH_WORK: u64 = 5_000_000;
/// The fewest runs in a batch, however large the suite.
const LEAST_RUNS: u64 = 100;

/// Batches of the whole suite, which all findings share. One that meets a fault is left out: the
/// graph has reported any fault that bears on a finding.
pub(super) struct Batches {
    as_written: Option<Rates>,
    shuffled: Option<Rates>,
    shuffler: Program,
}

impl Batches {
    pub fn run(harness: &Harness, sampling: Sampling) -> Self {
        let scenario = harness.scenario;
        let sampling = affordable(scenario, sampling);
        let mut shuffled = Setup::of(&scenario.runner).apply(scenario);
        shuffled.runner.order = match scenario.runner.order {
            Order::Flat => Order::Flat,
            _ => Order::Shuffle,
        };
        let runner = &scenario.runner;
        let differs = !runner.order.is_shuffled() || runner.retries > 0 || runner.fail_fast;
        let shuffler = Program::compile(shuffled);
        Self {
            as_written: sampling.estimate(&Program::compile(scenario.clone())).ok(),
            shuffled: (scenario.tests.len() > 1 && differs)
                .then(|| sampling.estimate(&shuffler).ok())
                .flatten(),
            shuffler,
        }
    }

    /// How `test` fares in them, in the first shuffle that failed it, and alone.
    fn experiments(&self, harness: &Harness, test: TestId, work: u64) -> Result<Vec<Experiment>> {
        let scenario = harness.scenario;
        let own = Setup::of(&scenario.runner);
        let rate = |setup: &Setup, order: &[_]| harness.prober(setup).rate(order, test, work);
        let [as_written, shuffled] = [&self.as_written, &self.shuffled]
            .map(|batch| Some(&batch.as_ref()?.tests[test.index()]));
        let failing = shuffled.or(as_written.filter(|_| scenario.runner.order.is_shuffled()));
        let tests = scenario.tests.len() as u64;
        let affordable = tests > 1 && work >= 10 * tests;
        let repeats =
            failing.and_then(|batch| batch.first_seed).filter(|_| affordable).map(|seed| {
                let order = Simulator::new(&self.shuffler).order(seed).to_vec();
                rate(&own, &order)
            });
        let rates = [
            (Condition::AsWritten, as_written.and_then(|batch| batch.rate())),
            (Condition::ManySeeds, shuffled.and_then(|batch| batch.rate())),
            (Condition::OneSeed, repeats.transpose()?),
            (Condition::Alone, Some(rate(&own.serial_once(), &[test])?)),
        ];
        let experiment =
            |(condition, rate): (_, Option<_>)| Some(Experiment { condition, rate: rate? });
        Ok(rates.into_iter().filter_map(experiment).collect())
    }

    /// Whether `test` passed every run of the scenario as it is, at its first attempt.
    fn is_green(&self, test: TestId) -> bool {
        let own = self.as_written.as_ref().map(|batch| &batch.tests[test.index()]);
        own.is_some_and(|own| own.first_seed.is_none() && own.first_retry_seed.is_none())
    }
}

/// A failure of a task that fails the run and no test, because its test has ended. It is looked for in
/// the first run that fails, and among the first few of the graph's seeds.
pub(super) fn stray_failure(
    harness: &Harness,
    sampling: Sampling,
    batches: Option<&Batches>,
) -> Option<(Seed, Event)> {
    let scenario = harness.scenario;
    let fails_run = scenario.runner.stray_failure == StrayFailure::FailsRun;
    if !fails_run || !any_steps(harness, scenario.test_ids(), |steps| steps.spawns) {
        return None;
    }
    let (shared, sampling) = (Arc::new(scenario.clone()), affordable(scenario, sampling));
    let first = match batches {
        Some(batches) => batches.as_written.as_ref()?.suite.first_seed?,
        None => sampling.estimate(&Program::compile(shared.clone())).ok()?.suite.first_seed?,
    };
    let program = Program::plain(shared);
    let mut simulator = Simulator::new(&program);
    [first].into_iter().chain(harness.seeds.take(sampling.runs / LEAST_RUNS)).find_map(|seed| {
        let events = Trace::record_on(&mut simulator, None, seed).ok()?.events;
        let stray = events.iter().position(|it| it.kind == EventKind::Stray(Stray::FailsRun))?;
        let failure = events[..stray].iter().rfind(|it| matches!(it.kind, EventKind::Fail(_)))?;
        Some((seed, failure.clone()))
    })
}

/// As much of `sampling` as a batch of the whole suite may take.
fn affordable(scenario: &Scenario, sampling: Sampling) -> Sampling {
    let executions = scenario.tests.len() as u64 * u64::from(scenario.runner.count);
    let runs = (BATCH_WORK / executions / LEAST_RUNS).max(1) * LEAST_RUNS;
    Sampling { runs: runs.min(sampling.runs), ..sampling }
}

/// Which rates a finding gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Those that say what hides it.
    Masks,
    All,
}

/// Gives `finding` its rates, each from `work` executions, and its causes their masks.
pub(super) fn measure(
    harness: &Harness,
    whole: &Excerpt,
    batches: &Batches,
    finding: &mut Finding,
    edges: &[Edge],
    work: u64,
    detail: Detail,
) -> Result<()> {
    let test = finding.test;
    for cause in &mut finding.causes {
        cause.experiments = vary(harness, whole, cause, test, edges, work, detail)?;
        [cause.masked_by, cause.hidden_by] = masks(harness, cause, batches.is_green(test));
    }
    finding.experiments = batches.experiments(harness, test, work)?;
    Ok(())
}

/// Runs the reproducer of `cause` over many seeds, then with each change that can bear on it.
fn vary(
    harness: &Harness,
    whole: &Excerpt,
    cause: &Cause,
    test: TestId,
    edges: &[Edge],
    work: u64,
    detail: Detail,
) -> Result<Vec<Experiment>> {
    let (Plan { order, setup, .. }, scenario) = (&cause.reproduce, harness.scenario);
    let any = |has| any_steps(harness, order.iter().copied(), has);
    let (works, spawns) = (any(|steps| steps.works), any(|steps| steps.spawns));
    let concurrent = spawns || setup.is_parallel();
    let timed = works
        && !matches!(
            cause.mechanism,
            Mechanism::Draw
                | Mechanism::Broken
                | Mechanism::Pollution
                | Mechanism::SelfPollution
                | Mechanism::MissingSetup
        );
    let sleeps = |&test: &TestId| {
        scenario[test].script.steps.iter().any(|step| matches!(step.action, Action::Sleep(_)))
    };
    let guesses = matches!(
        cause.mechanism,
        Mechanism::Unawaited | Mechanism::StrayTask | Mechanism::LeftTask
    );
    let retries = if scenario.runner.retries > 0 { scenario.runner.retries } else { RETRIES };
    let runner = &setup.runner;
    let changes = [
        (Condition::OneAtATime, setup.is_parallel(), setup.serial()),
        (
            Condition::OneCore,
            timed && concurrent && runner.cores != Some(1),
            setup.with(RunnerValue::Cores(Some(1))),
        ),
        (Condition::Loaded, timed && runner.load == scenario.runner.load, setup.with(busy())),
        (Condition::FixedClock, cause.mechanism == Mechanism::Clock, setup.with(starting_at(NOON))),
        (
            Condition::RaceDetector,
            spawns || runner.threads > 1,
            setup.with(RunnerValue::Race(true)),
        ),
        (Condition::LeakDetector, spawns, setup.with(RunnerValue::Leaks(true))),
        (Condition::Retries, true, setup.with(RunnerValue::Retries(retries))),
    ];

    let rate = |order, setup| harness.prober(setup).rate(order, test, work);
    let mut experiments =
        vec![Experiment { condition: Condition::Reproducer, rate: rate(order, setup)? }];
    let setter =
        edges.iter().find(|edge| edge.kind == EdgeKind::SetsUp && edge.control == cause.reproduce);
    if let Some(Edge { witness, .. }) =
        setter.filter(|_| cause.mechanism == Mechanism::MissingSetup)
    {
        let rate = rate(&witness.order, &witness.setup)?;
        experiments.push(Experiment { condition: Condition::AfterSetter, rate });
    }
    let is_wanted = |condition| {
        detail == Detail::All || matches!(condition, Condition::OneAtATime | Condition::Retries)
    };
    for (condition, _, setup) in changes.into_iter().filter(|it| it.1 && is_wanted(it.0)) {
        let prober = harness.prober(&setup);
        let rate = match condition {
            Condition::RaceDetector => alarms(&prober, order, false, work),
            Condition::LeakDetector => alarms(&prober, order, true, work),
            _ => prober.rate(order, test, work),
        };
        // A fault under settings that the scenario does not have is no fault of the scenario.
        experiments.extend(rate.ok().map(|rate| Experiment { condition, rate }));
    }
    if guesses && order.iter().any(sleeps) {
        let rate = match whole.narrowed(order) {
            Some(excerpt) => {
                let (plan, test) =
                    (excerpt.plan_inside(&cause.reproduce), excerpt.test_inside(test));
                sleeping_longer(&harness.over(&excerpt.scenario), &plan, test, work)
            }
            None => sleeping_longer(harness, &cause.reproduce, test, work),
        };
        experiments
            .extend(rate.ok().map(|rate| Experiment { condition: Condition::LongerSleep, rate }));
    }
    Ok(experiments)
}

/// How often `test` fails in `plan` with the sleeps outside tasks twice as long.
fn sleeping_longer(harness: &Harness, plan: &Plan, test: TestId, work: u64) -> Result<Rate> {
    let sites = plan.order.iter().flat_map(|&test| harness.scenario.sites(Owner::Test(test)));
    let sleeps =
        sites.filter(|it| matches!(it.step.action, Action::Sleep(_)) && !it.context.in_task);
    let setup = plan.setup.with(Edit::Stretch(sleeps.map(|it| it.id).collect(), Pace::times(2.0)));
    let rate = harness.prober(&setup).rate(&plan.order, test, work);
    harness.forget(&setup);
    rate
}

/// How often the race or the leak detector has something to say about `order`.
fn alarms(prober: &Prober, order: &[TestId], leaks: bool, work: u64) -> Result<Rate> {
    prober.rate_of(work, |seed| {
        let mut alarm = Alarm { leaks, raised: false };
        let certain = prober.run(order, seed, &mut alarm)?;
        Ok((alarm.raised, certain))
    })
}

struct Alarm {
    leaks: bool,
    raised: bool,
}

impl Observer for Alarm {
    fn wants_events(&self) -> bool {
        true
    }

    fn event(&mut self, event: Event) {
        self.raised |= match event.kind {
            EventKind::Fail(sim::Cause::Leak(_)) => self.leaks,
            EventKind::Fail(sim::Cause::Race { .. }) => !self.leaks,
            _ => false,
        };
    }
}

/// What hides `cause` now, and what else would. `green` is whether the scenario never showed it.
fn masks(harness: &Harness, cause: &Cause, green: bool) -> [Vec<Mask>; 2] {
    let (runner, setup) = (&harness.scenario.runner, &cause.reproduce.setup.runner);
    let rate_of = |condition| {
        let found = cause.experiments.iter().find(|experiment| experiment.condition == condition);
        found.map(|experiment| &experiment.rate)
    };
    let lowers = |condition| {
        let pair = rate_of(condition).zip(rate_of(Condition::Reproducer));
        pair.is_some_and(|(changed, base): (&Rate, &Rate)| {
            estimate::compare(changed, base, 0.05).is_lt()
        })
    };
    let by_order = matches!(cause.mechanism, Mechanism::Pollution | Mechanism::MissingSetup);
    let fixed = !runner.order.is_shuffled();
    let serial = lowers(Condition::OneAtATime);
    // Each mask with whether the scenario has it, and whether it would work.
    let masks = [
        (Mask::FixedOrder, by_order && fixed && green, by_order && !fixed),
        (Mask::OneThread, setup.threads > runner.threads, serial && setup.threads > 1),
        (Mask::OneProcess, setup.processes > runner.processes, serial && setup.processes > 1),
        (
            Mask::OnePass,
            setup.count > runner.count,
            setup.count > 1 && cause.reproduce.order.len() == 1,
        ),
        (Mask::IdleMachine, setup.load != runner.load || setup.cores != runner.cores, false),
        (Mask::TimeOfDay, setup.clock != runner.clock, false),
        (
            Mask::Retries,
            runner.retries > 0 && lowers(Condition::Retries),
            lowers(Condition::Retries),
        ),
        (Mask::LongerSleep, false, lowers(Condition::LongerSleep)),
    ];
    let present = masks.iter().filter(|mask| mask.1).map(|mask| mask.0);
    let possible = masks.iter().filter(|mask| !mask.1 && mask.2).map(|mask| mask.0);
    [present.collect(), possible.collect()]
}
