//! A detector's record over some suites.

use crate::{
    arena::{
        Mean, Suite,
        cases::{SimulatedOracle, case_seeds, runnable},
    },
    detect::{Budgeted, DetectTask, Detector, DetectorKind, Oracle, Rng, Test, Verdict, Workload},
    estimate::{Rate, Z},
    scenario::{TestId, to_seconds},
    sim::{RunError, Seed},
};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// Repeats of a detector with an end of its own stop at about this many test executions.
const REPEAT_EXECUTIONS: u64 = 100_000_000;

/// How often a detector searches each suite, and for how long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trials {
    /// The searches of each suite; at least one.
    pub count: u64,
    /// The orders that one search may run.
    pub orders: u64,
    /// What the searches' own seeds are drawn from.
    pub seed: Seed,
    /// Whether every seed is known to give the same result.
    pub exact: bool,
}

impl Trials {
    /// These trials as they suit a built-in detector: one with an end of its own runs to that end,
    /// and is repeated only as far as chance in the suites needs and its cost allows.
    pub fn suited_to(self, kind: DetectorKind, suites: &[Suite]) -> Self {
        if kind.is_random() {
            return self;
        }
        let exact = suites.iter().all(|suite| suite.deterministic);
        let affordable = REPEAT_EXECUTIONS / self.workload(kind, suites).test_executions.max(1);
        Self {
            count: if exact { 1 } else { affordable.clamp(1, self.count) },
            orders: u64::MAX,
            exact,
            ..self
        }
    }

    /// What one search of every suite would run.
    pub(crate) fn workload(self, kind: DetectorKind, suites: &[Suite]) -> Workload {
        let each = suites.iter().map(|suite| kind.workload(&task(suite, self.orders, 0).0));
        each.fold(Workload::default(), |sum, each| Workload {
            orders: sum.orders.saturating_add(each.orders),
            test_executions: sum.test_executions.saturating_add(each.test_executions),
        })
    }
}

/// A share of the order-dependent tests, with its 95% interval over seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Share {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Share {
    /// The mean of one share for each trial.
    ///
    /// The tests of a suite tend to be found together, so they are not independent draws. The
    /// interval is that of as many independent draws as would vary as the trials do.
    fn of(found: impl ExactSizeIterator<Item = usize> + Clone, tests: usize, exact: bool) -> Self {
        let trials = found.len() as f64;
        let value = found.clone().sum::<usize>() as f64 / (trials * tests as f64);
        if exact {
            return Self { value, low: value, high: value };
        }
        let error =
            Mean::of(found.map(|found| found as f64)).margin.unwrap_or(0.0) / Z / tests as f64;
        let draws = if error > 0.0 { value * (1.0 - value) / (error * error) } else { trials };
        let draws = draws.clamp(trials, trials * tests as f64).round();
        let rate = Rate::sampled((value * draws).round() as u64, draws as u64);
        Self { value, low: rate.low().min(value), high: rate.high().max(value) }
    }
}

/// How a detector did on some suites.
#[derive(Clone, Debug, PartialEq)]
pub struct Detection {
    /// The searches that it made.
    pub trials: Trials,
    /// How many order-dependent tests the suites have.
    pub dependent: usize,
    /// The share of them that it reported.
    pub detected: Share,
    /// How many other tests it reported, in all suites together.
    pub false_alarms: f64,
    /// Orders per suite.
    pub orders: f64,
    /// Test executions per suite.
    pub test_executions: f64,
    /// Simulated seconds per suite.
    pub seconds: f64,
    /// The share that had both passed and failed after so many orders of each suite, and was reported.
    pub curve: Vec<(u64, Share)>,
}

/// One search of one suite.
struct Search {
    /// For each order-dependent test reported, the orders that it took.
    found_after: Vec<u64>,
    false_alarms: usize,
    orders: u64,
    test_executions: u64,
    nanos: u128,
}

/// Lets `detector` search `suites`, of which at least one must have an order-dependent test.
pub fn score_detector(
    suites: &[Suite],
    detector: &mut dyn Detector,
    trials: Trials,
) -> Result<Detection, RunError> {
    let searches = seeds(suites, trials)
        .into_iter()
        .map(|(suite, seed)| search(suite, detector, trials.orders, seed));
    Ok(summarise(suites, trials, &searches.collect::<Result<Vec<_>, _>>()?))
}

/// As [`score_detector`], on rayon's current pool, with a fresh copy of `detector` for each search.
pub fn score_detector_in_parallel(
    suites: &[Suite],
    detector: &(impl Detector + Clone + Sync),
    trials: Trials,
) -> Result<Detection, RunError> {
    let searches = seeds(suites, trials)
        .into_par_iter()
        .with_max_len(1)
        .map(|(suite, seed)| search(suite, &mut detector.clone(), trials.orders, seed));
    let searches: Vec<_> = searches.collect();
    Ok(summarise(suites, trials, &searches.into_iter().collect::<Result<Vec<_>, _>>()?))
}

/// Every suite once for each trial, with a seed each time.
fn seeds(suites: &[Suite], trials: Trials) -> Vec<(&Suite, u64)> {
    suites.iter().cycle().zip(case_seeds(trials.count * suites.len() as u64, trials.seed)).collect()
}

/// The task, and the scenario's test for each of its own.
fn task(suite: &Suite, budget: u64, seed: u64) -> (DetectTask, Vec<TestId>) {
    let scenario = suite.scenario();
    let tests: Vec<_> = runnable(scenario).collect();
    let order: Vec<_> = Test::all(tests.len()).collect();
    let mut classes: Vec<Vec<Test>> = vec![Vec::new(); scenario.groups.len()];
    order
        .iter()
        .zip(&tests)
        .for_each(|(&test, &id)| classes[scenario[id].group.index()].push(test));
    let by_name = scenario
        .groups
        .iter()
        .map(|group| &group.name)
        .zip(classes)
        .filter(|(_, class)| !class.is_empty());
    let classes = by_name.collect::<BTreeMap<_, _>>().into_values().collect();
    (DetectTask { order, classes, budget, seed }, tests)
}

fn search(
    suite: &Suite,
    detector: &mut dyn Detector,
    budget: u64,
    seed: u64,
) -> Result<Search, RunError> {
    let (task, tests) = task(suite, budget, seed);
    // For each order-dependent test, the first order in which it passed and the first in which it failed.
    let mut firsts: Vec<Option<[u64; 2]>> = vec![None; tests.len()];
    for place in suite.order_dependent().filter_map(|id| tests.binary_search(&id).ok()) {
        firsts[place] = Some([u64::MAX; 2]);
    }
    let mut simulated = SimulatedOracle::new(&suite.program, &tests, Rng::new(!seed));
    let mut orders = 0;
    let watched = |order: &[Test]| {
        let outcome = simulated.run(order)?;
        orders += 1;
        for &test in order {
            let Some([passed, failed]) = &mut firsts[test.index()] else {
                continue;
            };
            if *passed.max(failed) < orders {
                continue;
            }
            match outcome.verdict(test) {
                Verdict::Passed => *passed = orders.min(*passed),
                Verdict::Failed => *failed = orders.min(*failed),
                Verdict::NotRun => {}
            }
        }
        Ok(outcome)
    };
    let mut oracle = Budgeted::new(watched, budget);
    let mut reported = detector.detect(&task, &mut oracle);
    reported.sort_unstable();
    reported.dedup();
    let test_executions = oracle.test_executions;
    let found = reported.iter().filter_map(|test| *firsts.get(test.index())?);
    let found_after: Vec<_> =
        found.map(|[passed, failed]| passed.max(failed).min(orders)).collect();
    Ok(Search {
        false_alarms: reported.len() - found_after.len(),
        found_after,
        orders,
        test_executions,
        nanos: simulated.finish()?,
    })
}

fn summarise(suites: &[Suite], trials: Trials, searches: &[Search]) -> Detection {
    let dependent = suites.iter().map(|suite| suite.order_dependent().count()).sum();
    assert!(dependent > 0, "there must be something to detect");
    let within = |orders: u64| {
        let found = searches.chunks(suites.len()).map(move |trial| {
            trial
                .iter()
                .flat_map(|search| &search.found_after)
                .filter(|&&after| after <= orders)
                .count()
        });
        Share::of(found, dependent, trials.exact)
    };
    let mean =
        |cost: fn(&Search) -> f64| searches.iter().map(cost).sum::<f64>() / searches.len() as f64;
    let longest = searches.iter().map(|search| search.orders).max().unwrap_or(0);
    let marks = (0..19).flat_map(|power| [1, 2, 4].map(|lead| lead * 10_u64.pow(power)));
    let marks = marks.skip(1).take_while(|&orders| orders < longest).chain([longest]);
    Detection {
        trials,
        dependent,
        detected: within(u64::MAX),
        false_alarms: mean(|search| search.false_alarms as f64) * suites.len() as f64,
        orders: mean(|search| search.orders as f64),
        test_executions: mean(|search| search.test_executions as f64),
        seconds: mean(|search| to_seconds(search.nanos)),
        curve: marks.map(|orders| (orders, within(orders))).collect(),
    }
}
