//! Runs of many tests, for what no pair or chain shows: three tests at once, a rival that starts a
//! little later, a process that runs out of time.
//!
//! Each component runs in random orders, whole and in part, with other tests mixed in to move its
//! start times. A few runs of the whole suite then check that nothing crosses between components.

use super::{
    findings::{Findings, or_fault_gap},
    odd_outcomes::Tracer,
    suite::MeasuredSuite,
    widths,
};
use crate::{
    experiment::{Component, Harness, Outcomes, Result, Setup},
    scenario::{
        Order, Outcome, RunnerValue, Scenario, Scope, TestId,
        analysis::{Guard, sorted_set},
    },
    sim::{Choices, Sampled, Stream},
};
use std::ops::Range;

/// The fewest runs of a component, however large the suite.
const FEWEST_RUNS: u64 = 16;
/// The runs of the whole suite.
const WHOLE_RUNS: u64 = 4;
/// The most other tests that are mixed into a run, unless it has many processes to fill.
const MOST_BYSTANDERS: u64 = 8;
/// The runs of a component that is larger than this are split among the cores.
const LARGE: usize = 256;

/// A component, with what its steps say about the need to run it.
pub(super) struct Subject {
    pub tests: Vec<TestId>,
    /// Whether a pair or a chain can miss something, even with one test at a time.
    is_eventful: bool,
    has_tracked: bool,
    /// Whether its tests overlap as if they ran in turn.
    is_guarded: bool,
    /// Whether tests in different processes can affect one another.
    spans_processes: bool,
    takes_time: bool,
}

impl Subject {
    fn new(
        suite: &MeasuredSuite,
        findings: &Findings,
        Component { tests, competes }: Component,
    ) -> Self {
        let (scenario, runner) = (suite.scenario, &suite.scenario.runner);
        let classes = sorted_set(tests.iter().map(|&test| suite.identical_to(test).class));
        let classes = || classes.iter().map(|&class| &suite.equivalent[class]);
        let accesses = || classes().flat_map(|class| &class.sharing.accesses);
        let written = sorted_set(accesses().filter(|it| it.writes).map(|it| it.resource));
        let guards = sorted_set(
            accesses().filter(|it| written.binary_search(&it.resource).is_ok()).map(|it| it.guard),
        );
        let locks = classes().flat_map(|class| &class.flow.locks);
        let on_machine =
            written.iter().chain(locks).any(|&id| scenario[id].scope == Scope::Machine);

        let (is_shared, senses_start) =
            (tests.len() > 1, classes().any(|class| class.sharing.senses_start));
        let has_gaps = tests.iter().any(|&test| findings.gaps_of(test).next().is_some());
        let varies = runner.count > 1 || has_gaps || !classes().all(|class| class.is_steady());
        let takes_time = classes().any(|class| class.flow.takes_time);
        Self {
            is_eventful: competes || senses_start || is_shared && varies,
            has_tracked: is_shared && classes().any(|class| class.placement.tracked.is_some()),
            is_guarded: match guards[..] {
                [] | [Some(Guard::Lock(..))] => true,
                _ => {
                    !is_shared || !runner.race && (guards == [Some(Guard::NoPause)] || !takes_time)
                }
            },
            spans_processes: is_shared && on_machine
                || senses_start
                || competes && runner.cores.is_some(),
            takes_time,
            tests,
        }
    }

    /// Whether runs under `setup` can show more than the searches with one test at a time have.
    pub fn needs_runs(&self, scenario: &Scenario, setup: &Setup) -> bool {
        self.is_eventful
            || self.has_tracked && (interleaves(scenario) || setup.is_parallel())
            || setup.runner.threads > 1 && !self.is_guarded
            || setup.runner.processes > 1 && self.spans_processes
    }
}

/// What the mixed runs found besides edges.
#[derive(Default)]
pub(super) struct Summary {
    pub subjects: Vec<Subject>,
    /// The fewest runs that a component had under any setup; none if no component needed any.
    pub runs: Option<u64>,
    /// Tests that failed alone, at a seed that the test which stood for them had passed.
    pub failed_alone: Vec<TestId>,
}

/// Runs under the scenario's own settings, and then at every other width, whose edges go to `latent`.
pub(super) fn search(
    suite: &MeasuredSuite,
    harness: &Harness,
    work: u64,
    [findings, latent]: [&mut Findings; 2],
) -> Result<Summary> {
    let (scenario, own) = (suite.scenario, Setup::of(&suite.scenario.runner));
    let subjects: Vec<_> =
        suite.components().into_iter().map(|it| Subject::new(suite, findings, it)).collect();
    let (once, mut summary) = (harness.prober(&suite.once), Summary::default());
    let wanting = |setup: &Setup, wanted: &dyn Fn(&Subject) -> bool| -> Vec<_> {
        subjects.iter().filter(|it| wanted(it) && it.needs_runs(scenario, setup)).collect()
    };
    let mut wider = Vec::new();
    for width in 2..=suite.width.threads {
        for setup in widths::on_threads(suite, once.program(), &own, width) {
            wider.push((wanting(&setup, &|_| true), setup));
        }
    }
    for width in 2..=suite.width.processes {
        for setup in widths::in_processes(&own, width) {
            wider.push((wanting(&setup, &|it| it.spans_processes), setup));
        }
    }
    wider.retain(|(subjects, setup)| !subjects.is_empty() && *setup != own);

    let mixer = Mixer::new(suite);
    let mut run = |setup: &Setup,
                   subjects: &[&Subject],
                   work: u64,
                   most: u64,
                   known: [&Findings; 2]| {
        let size = |subject: &&Subject| subject.tests.len() as u64 + MOST_BYSTANDERS / 2;
        let cost = subjects.iter().map(size).sum::<u64>().max(1) * u64::from(scenario.runner.count);
        let runs = (work / 2 / cost).max(FEWEST_RUNS).min(most);
        let mut batches = Vec::new();
        // Where many tests are all known to fail, no run can change a verdict.
        let has_cause = |test: &TestId| known[0].links(*test).iter().any(|link| link.kind.harms());
        for subject in
            subjects.iter().filter(|it| it.tests.len() <= LARGE || !it.tests.iter().all(has_cause))
        {
            if subject.tests.len() > 1 {
                summary.runs = summary.runs.into_iter().chain([runs]).min();
            }
            if subject.takes_time && setup.is_parallel() {
                harness.budget.sampled(harness.seeds.runs);
            }
            let parts = if subject.tests.len() > LARGE { 8 } else { 1 };
            let runs = (0..parts).map(|part| runs * part / parts..runs * (part + 1) / parts);
            batches.extend(runs.map(|runs| Batch {
                tests: &subject.tests,
                runs,
                is_component: true,
            }));
        }
        if *setup == own && suite.tests.len() > 1 {
            batches.push(Batch {
                tests: &suite.tests,
                runs: 0..WHOLE_RUNS.min(most),
                is_component: false,
            });
        }
        batches.sort_by_key(|batch| batch.tests.len());
        let found =
            harness.in_parallel(&batches, "sets of tests run together", work, |harness, batch| {
                mixer.run(harness, setup, batch, known)
            });
        let mut results = Vec::new();
        for (found, batch) in found.into_iter().zip(&batches) {
            let found = found.map(|(findings, failed_alone)| {
                summary.failed_alone.extend(failed_alone);
                findings
            });
            results.push(if setup == &own { found } else { Ok(or_fault_gap(found, batch.tests)) });
        }
        results
    };

    let runs = harness.seeds.runs;
    let found =
        run(&own, &wanting(&own, &|_| true), work / 2, runs, [findings, &Findings::default()]);
    findings.merge_all(found)?;
    for (subjects, setup) in &wider {
        let found =
            run(setup, subjects, work / wider.len() as u64, runs.div_ceil(4), [findings, latent]);
        latent.merge_all(found)?;
        harness.forget(setup);
    }
    if scenario.runner.retries > 0 {
        let can_fail =
            |&test: &TestId| suite.alone(test).can_fail() || !findings.links(test).is_empty();
        let retried: Vec<_> = subjects
            .iter()
            .filter(|it| it.tests.len() > 1 && it.tests.iter().any(can_fail))
            .collect();
        let setup = own.with(RunnerValue::Retries(scenario.runner.retries));
        let found = run(&setup, &retried, work / 4, runs, [findings, &Findings::default()]);
        findings.merge_all(found)?;
    }
    Ok(Summary { subjects, ..summary })
}

/// Some runs of some tests.
struct Batch<'a> {
    tests: &'a [TestId],
    /// The indexes of their seeds.
    runs: Range<u64>,
    /// False for the whole suite.
    is_component: bool,
}

/// Makes random orders, and runs them.
struct Mixer<'a> {
    suite: &'a MeasuredSuite<'a>,
    /// The tests that take time.
    timed: Vec<TestId>,
    /// Each test's place in the scenario's own order.
    places: Vec<u32>,
}

impl<'a> Mixer<'a> {
    fn new(suite: &'a MeasuredSuite) -> Self {
        let (mut timed, count) = (suite.tests.clone(), suite.scenario.tests.len() as u32);
        timed.retain(|&test| suite.class(test).flow.takes_time);
        let mut places: Vec<_> = (0..count).collect();
        match &suite.scenario.runner.order {
            Order::Reverse => places.reverse(),
            Order::List(listed) => {
                places.fill(count);
                listed.iter().zip(0..).for_each(|(test, place)| places[test.index()] = place);
            }
            Order::Declared | Order::Shuffle | Order::Flat => {}
        }
        Self { suite, timed, places }
    }

    /// Returns what the runs found, and the tests that failed alone for the first time.
    fn run(
        &self,
        harness: &Harness,
        setup: &Setup,
        batch: &Batch,
        known: [&Findings; 2],
    ) -> Result<(Findings, Vec<TestId>)> {
        let (suite, prober, budget) = (self.suite, harness.prober(setup), &harness.budget);
        let (mut tracer, mut run) =
            (Tracer::new(suite, harness, setup, batch.tests, known), Outcomes::default());
        for index in batch.runs.clone() {
            let (order, seed, left) = (
                self.order(harness, batch, index, setup.runner.processes),
                harness.seeds.get(index),
                budget.left(),
            );
            run.clear();
            if !prober.run(&order, seed, &mut run)? && batch.is_component {
                budget.sampled(harness.seeds.runs);
            }
            // Only tracing is limited: the number of runs is settled beforehand.
            budget.allow(left);
            for &test in batch.tests {
                let outcome = run.of(test).outcome;
                if outcome == Outcome::NotRun {
                    continue;
                }
                let (alone, failed) = (suite.alone(test), outcome != Outcome::Passed);
                // A later test that takes the blame for a failing teardown sets nothing up.
                let is_odd = if failed { alone.can_pass() } else { alone.needs_setup() };
                if is_odd && (batch.is_component || !alone.can_fail()) {
                    tracer.trace(&order, &run, test, seed)?;
                }
            }
        }
        Ok((tracer.findings, tracer.failed_alone))
    }

    /// The order of the run with this `index`. The first is the scenario's own.
    fn order(&self, harness: &Harness, batch: &Batch, index: u64, processes: u32) -> Vec<TestId> {
        let scenario = self.suite.scenario;
        let mut stream = Stream::new(harness.seeds.get(index).0 as u64, 0, batch.tests[0].0.into());
        let mut order = batch.tests.to_vec();
        if index % 4 >= 2 {
            let kept = stream.word();
            order.retain(|_| stream.word() <= kept.max(u64::MAX / 2));
        }
        // Even a test that takes no time can take a worker.
        let others = if index.is_multiple_of(3) || self.timed.is_empty() {
            &self.suite.tests
        } else {
            &self.timed
        };
        let most = if index == 0 { 0 } else { MOST_BYSTANDERS.max(2 * u64::from(processes)) };
        let picks = (0..Sampled.up_to(&mut stream, most))
            .map(|_| others[(stream.word() % others.len() as u64) as usize]);
        order.extend(
            sorted_set(picks).into_iter().filter(|it| batch.tests.binary_search(it).is_err()),
        );
        if matches!(index % 8, 0 | 2) {
            order.sort_by_key(|test| self.places[test.index()]);
        } else {
            Sampled.shuffle(&mut stream, &mut order);
            if !interleaves(scenario) {
                gather_groups(scenario, &mut order, 1, stream.word());
            }
        }
        order
    }
}

/// Brings the tests of each group from `depth` down together, as real runners do. The members of a
/// group come in an order that `key` picks.
fn gather_groups(scenario: &Scenario, order: &mut [TestId], depth: usize, key: u64) {
    let group_of = |test: TestId| {
        let lineage = || scenario.lineage(scenario[test].group);
        lineage().nth(lineage().count().checked_sub(depth + 1)?)
    };
    if order.len() > 1 && order.iter().any(|&test| group_of(test).is_some()) {
        order.sort_by_cached_key(|&test| match group_of(test) {
            Some(group) => Stream::new(key, 1 << 62, group.0.into()).word(),
            None => Stream::new(key, 1 << 63, test.0.into()).word(),
        });
        for members in
            order.chunk_by_mut(|&a, &b| group_of(a).is_some() && group_of(a) == group_of(b))
        {
            gather_groups(scenario, members, depth + 1, key);
        }
    }
}

/// Whether a test can run while another's group is open.
fn interleaves(scenario: &Scenario) -> bool {
    matches!(scenario.runner.order, Order::Flat | Order::List(_))
}
