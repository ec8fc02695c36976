//! One detector's search of one suite.

use super::{Budget, Trials};
use crate::{
    arena::{
        Suite,
        cases::{Informed, SimulatedOracle, measure, runnable},
    },
    detect::{Budgeted, DetectTask, Detector, Known, Oracle, Rng, Stop, Test, Verdict},
    scenario::{TestId, to_seconds},
    sim::RunError,
};
use std::{borrow::Cow, cell::LazyCell, collections::BTreeMap};

/// The share by which sums of the same costs in another order can differ.
pub(super) const ROUNDING: f64 = 1e-8;

/// One search of one suite.
pub(super) struct Search {
    /// For each order-dependent test reported, the suite runs by which it had both passed and failed.
    pub found_after: Vec<f64>,
    pub false_alarms: usize,
    pub orders: u64,
    pub test_executions: u64,
    pub seconds: f64,
    pub cost: f64,
    pub suite_runs: f64,
}

/// The task, and the scenario's test for each of its own.
pub(super) fn task(suite: &Suite, budget: u64, seed: u64) -> (DetectTask, Vec<TestId>) {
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

pub(super) fn search(
    suite: &Suite,
    detector: &mut dyn Detector,
    trials: Trials,
    seed: u64,
) -> Result<Search, RunError> {
    let (task, tests) = task(suite, trials.budget.count(), seed);
    let mut known = measure(&suite.program, &tests, task.order.clone(), seed.rotate_left(16));
    known.runs.clear();
    (known.launch, known.keeps_groups) =
        (trials.launch.seconds(suite.typical), trials.keeps_groups);
    let (whole, mut most_orders) = (known.cost(&task.order), u64::MAX);
    match trials.budget {
        Budget::Orders(orders) => most_orders = orders,
        Budget::SuiteRuns(runs) => known.budget = Some(runs as f64 * whole),
    }

    // For each order-dependent test, the suite runs by which it had first passed, and first failed.
    let mut firsts: Vec<Option<[f64; 2]>> = vec![None; tests.len()];
    for place in suite.order_dependent().filter_map(|id| tests.binary_search(&id).ok()) {
        firsts[place] = Some([f64::MAX; 2]);
    }
    let mut simulated = SimulatedOracle::new(&suite.program, &tests, Rng::new(!seed));
    let mut spent = 0.0;
    let watched = |order: &[Test]| {
        // Even a run of no tests costs something, so that a budget ends.
        let cost = known.cost(order).max(Known::INSTANT * f64::from(order.is_empty()));
        if known.budget.is_some_and(|budget| spent + cost > budget * (1.0 + ROUNDING)) {
            return Err(Stop);
        }
        let mut order = Cow::from(order);
        if known.keeps_groups {
            known.regroup(order.to_mut());
        }
        let outcome = simulated.run(&order)?;
        spent += cost;
        for &test in &*order {
            let unseen = firsts[test.index()].as_mut().filter(|it| it.contains(&f64::MAX));
            if let Some([passed, failed]) = unseen {
                match outcome.verdict(test) {
                    Verdict::Passed => *passed = passed.min(spent / whole),
                    Verdict::Failed => *failed = failed.min(spent / whole),
                    Verdict::NotRun => {}
                }
            }
        }
        Ok(outcome)
    };
    let mut oracle = Budgeted::new(Informed(watched, LazyCell::new(|| known.clone())), most_orders);
    let mut reported = detector.detect(&task, &mut oracle);
    reported.sort_unstable();
    reported.dedup();
    let (orders, test_executions) = (oracle.probes, oracle.test_executions);
    let suite_runs = spent / whole;
    let found = reported.iter().filter_map(|test| *firsts.get(test.index())?);
    let found_after: Vec<_> =
        found.map(|[passed, failed]| passed.max(failed).min(suite_runs)).collect();
    let took = simulated.finish()?;
    Ok(Search {
        false_alarms: reported.len() - found_after.len(),
        found_after,
        orders,
        test_executions,
        seconds: to_seconds(took.nanos),
        cost: took.cost + orders as f64 * known.launch,
        suite_runs,
    })
}
