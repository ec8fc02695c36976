//! A detector's record over some suites.

use super::{
    Budget, Trials,
    search::{ROUNDING, Search, search},
};
use crate::{
    arena::{Mean, Suite, cases::case_seeds},
    detect::{Detector, DetectorKind},
    estimate::{Rate, Z},
    sim::RunError,
};
use rayon::prelude::*;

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
    /// The mean of that share over the suites that have any, which weighs small ones as large ones.
    pub by_suite: f64,
    /// How many other tests it reported, in all suites together.
    pub false_alarms: f64,
    /// Orders per suite.
    pub orders: f64,
    /// Test executions per suite.
    pub test_executions: f64,
    /// Simulated seconds per suite.
    pub seconds: f64,
    /// The same with the launches.
    pub cost: f64,
    /// What its runs of a suite cost, in runs of that whole suite.
    pub suite_runs: f64,
    /// The share that it detects within so many suite runs.
    pub curve: Vec<(u64, Share)>,
}

impl Detection {
    /// The tests that it reported rightly, as a share of those that it reported or should have.
    pub fn correct(&self) -> f64 {
        self.detected.value * self.dependent as f64 / (self.dependent as f64 + self.false_alarms)
    }
}

/// Lets `detector` search `suites`, of which at least one must have an order-dependent test.
pub fn score_detector(
    suites: &[Suite],
    detector: &mut dyn Detector,
    trials: Trials,
) -> Result<Detection, RunError> {
    let searches = seeds(suites, trials)
        .into_iter()
        .map(|(suite, seed)| search(suite, detector, trials, seed));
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
        .map(|(suite, seed)| search(suite, &mut detector.clone(), trials, seed));
    let searches: Vec<_> = searches.collect();
    Ok(summarise(suites, trials, &searches.into_iter().collect::<Result<Vec<_>, _>>()?))
}

/// The score of a built-in detector, under the trials that suit it.
pub(super) fn score_built_in(
    suites: &[Suite],
    kind: DetectorKind,
    trials: Trials,
) -> Result<Detection, RunError> {
    let trials = trials.suited_to(kind, suites);
    let mut score = score_detector_in_parallel(suites, &kind, trials)?;
    // It plans for its budget and reports a test long after it first saw it, so only a search with
    // a smaller budget shows what it does within one.
    if kind == DetectorKind::Scout {
        for (runs, share) in score.curve.iter_mut().rev().skip(1) {
            let trials = Trials { budget: Budget::SuiteRuns(*runs), ..trials };
            *share = score_detector_in_parallel(suites, &kind, trials)?.detected;
        }
    }
    Ok(score)
}

/// Every suite once for each trial, with a seed each time.
fn seeds(suites: &[Suite], trials: Trials) -> Vec<(&Suite, u64)> {
    suites.iter().cycle().zip(case_seeds(trials.count * suites.len() as u64, trials.seed)).collect()
}

fn summarise(suites: &[Suite], trials: Trials, searches: &[Search]) -> Detection {
    let each: Vec<_> = suites.iter().map(|suite| suite.order_dependent().count()).collect();
    let dependent = each.iter().sum();
    assert!(dependent > 0, "there must be something to detect");
    let within = |runs: f64| {
        let found = searches.chunks(suites.len()).map(move |trial| {
            let all = trial.iter().flat_map(|search| &search.found_after);
            all.filter(|&&after| after <= runs * (1.0 + ROUNDING)).count()
        });
        Share::of(found, dependent, trials.exact)
    };
    let shares = searches.iter().zip(each.iter().cycle()).filter(|(_, all)| **all > 0);
    let shares: Vec<_> =
        shares.map(|(it, &all)| it.found_after.len() as f64 / all as f64).collect();
    let mean =
        |cost: fn(&Search) -> f64| searches.iter().map(cost).sum::<f64>() / searches.len() as f64;
    let longest = searches.iter().map(|search| search.suite_runs).fold(1.0, f64::max);
    let longest = (longest * (1.0 - ROUNDING)).ceil() as u64;
    let marks = (0..19).flat_map(|power| [1, 2, 4, 6].map(|lead| lead * 10_u64.pow(power)));
    let marks = marks.skip(1).take_while(|&runs| runs < longest).chain([longest]);
    Detection {
        trials,
        dependent,
        detected: within(f64::INFINITY),
        by_suite: Mean::of(shares.into_iter()).value,
        false_alarms: mean(|search| search.false_alarms as f64) * suites.len() as f64,
        orders: mean(|search| search.orders as f64),
        test_executions: mean(|search| search.test_executions as f64),
        seconds: mean(|search| search.seconds),
        cost: mean(|search| search.cost),
        suite_runs: mean(|search| search.suite_runs),
        curve: marks.map(|runs| (runs, within(runs as f64))).collect(),
    }
}
