//! Rates as fractions.
//!
//! A small scenario is *enumerated*: the engine runs once for every order, tie and draw. A serial
//! suite of any size is *walked* backwards from each test, over tables that the same engine fills.

mod enumerate;
mod fractions;
pub(super) mod longest;
mod obstacle;
mod orders;
mod paths;
mod serial;
mod walk;

pub use obstacle::OutOfReach;

use super::{Basis, Rate, Rates, Sampling, SuiteRates, TestRates, rates::Outcomes};
use crate::{
    program::Program,
    scenario::Outcome,
    sim::{RunError, Seed},
};
use enumerate::Enumerator;
use fractions::{Fractions, Shares};
use obstacle::Obstacle;
use orders::Orders;
use rustc_hash::FxHashMap;
use serial::Serial;
use std::sync::Arc;

/// The work that each method may do, besides a share for each test: about two seconds.
const EFFORT: u64 = 80_000_000;
const EFFORT_PER_TEST: u64 = 2_000;
/// The work spent on the suite's rate and on times, once the tests' rates are known.
const EFFORT_FOR_EXTRAS: u64 = 1_000_000;
/// The steps that the search for failing seeds may simulate, and the sizes of its batches.
const SEARCH_STEPS: u64 = 2_000_000;
const SEARCH_RUNS: [u64; 4] = [20, 200, 2_000, 10_000];

/// A way to compute exact rates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Method {
    /// Run every order, tie and draw.
    Enumeration,
    /// Walk backwards from each test, through the tests that can affect it.
    Walk,
}

impl Rates {
    /// The rates of `program`, by whichever method reaches them. This takes a few seconds at most,
    /// plus a time in proportion to the size of the suite.
    ///
    /// ```
    /// use flakesim::{estimate::Rates, program::Program, scenario::Scenario};
    ///
    /// let scenario: Scenario = r#"
    ///     runner.order = "shuffle"
    ///     resources.dirty = false
    ///     [tests]
    ///     victim = "expect not dirty"
    ///     polluter = "write dirty = true"
    ///     cleaner = { steps = "reset dirty", copies = 998 }
    /// "#.parse()?;
    /// let exact = Rates::exact(&Program::compile(scenario))?;
    /// assert_eq!(exact.tests[0].failures().fraction().unwrap().to_string(), "1/1000");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn exact(program: &Program) -> Result<Self, OutOfReach> {
        let solver = Solver::new(program, u64::MAX);
        let exact = solver.either()?;
        let extras = (exact.basis == Basis::Exact(Method::Walk))
            .then(|| solver.enumerate(EFFORT_FOR_EXTRAS));
        Ok(extras.and_then(Result::ok).unwrap_or(exact))
    }

    /// The rates of `program`, by one method.
    pub fn exact_by(program: &Program, method: Method) -> Result<Self, OutOfReach> {
        let solver = Solver::new(program, u64::MAX);
        match method {
            Method::Enumeration => solver.enumerate(solver.effort),
            Method::Walk => solver.walk(),
        }
        .map_err(|obstacle| OutOfReach::new(&program.scenario, obstacle, None))
    }

    /// The tests' rates, if either method reaches them with `effort`.
    pub(crate) fn exact_within(program: &Program, effort: u64) -> Option<Self> {
        Solver::new(program, effort).either().ok()
    }

    /// Looks for failing runs among the first few of the batch with this `seed`. These are real
    /// runs, so they also meet the scenario's own faults in steps that no rate depends on.
    pub fn find_seeds(&mut self, program: &Program, seed: Seed) -> Result<(), RunError> {
        let most = (SEARCH_STEPS / program.base_steps.max(1)).max(SEARCH_RUNS[0]);
        for runs in SEARCH_RUNS {
            let runs = runs.min(most);
            let estimate = Sampling { runs, seed }.estimate(program)?;
            self.suite.first_seed = estimate.suite.first_seed;
            let mut missing = self.suite.first_seed.is_none() && !self.suite.unhandled.is_zero();
            for (test, sampled) in self.tests.iter_mut().zip(estimate.tests) {
                test.first_seed = sampled.first_seed;
                test.first_retry_seed = sampled.first_retry_seed;
                missing |= test.first_seed.is_none() && test.fails()
                    || test.first_retry_seed.is_none()
                        && !test.rate_of(Outcome::PassedOnRetry).is_zero();
            }
            if !missing || runs == most {
                break;
            }
        }
        Ok(())
    }
}

/// What both methods start from.
struct Solver<'p> {
    program: &'p Program,
    orders: Orders<'p>,
    serial: Result<Serial, Obstacle>,
    effort: u64,
}

impl<'p> Solver<'p> {
    fn new(program: &'p Program, most_effort: u64) -> Self {
        let orders = Orders::new(program);
        Self {
            program,
            serial: Serial::new(program, &orders),
            effort: most_effort.min(EFFORT + EFFORT_PER_TEST * orders.running.len() as u64),
            orders,
        }
    }

    fn either(&self) -> Result<Rates, OutOfReach> {
        self.walk().or_else(|walk| {
            self.enumerate(self.effort)
                .map_err(|obstacle| OutOfReach::new(&self.program.scenario, obstacle, Some(walk)))
        })
    }

    fn walk(&self) -> Result<Rates, Obstacle> {
        let serial = self.serial.as_ref().map_err(Obstacle::clone)?;
        let mut fractions = Fractions::new(self.effort);
        let shares = walk::shares(serial, &self.orders, &mut fractions)?;
        let mean_seconds = (!serial.takes_time).then_some(0.0);
        let tests = test_rates(&fractions, shares.into_iter().map(|own| (own, mean_seconds)));

        // Without knowing how the tests' failures coincide, only the plain cases are known.
        let rates = tests.iter().map(TestRates::failures);
        let failing: Vec<_> = rates.filter(|rate| !rate.is_zero()).collect();
        let rate = match failing[..] {
            [] => Some(Rate::certain(false)),
            [_] => failing.into_iter().next(),
            _ => failing.into_iter().find(Rate::is_one),
        };
        let suite = SuiteRates {
            rate,
            unhandled: Rate::certain(false),
            first_seed: None,
            retried: None,
            mean_seconds,
        };
        Ok(Rates::new(Basis::Exact(Method::Walk), suite, tests))
    }

    /// Enumerates the scenario as it is or, failing that, without the durations that do not matter.
    fn enumerate(&self, effort: u64) -> Result<Rates, Obstacle> {
        let tree = self.orders.whole();
        let run = |program: &Program, timed: bool| {
            let mut fractions = Fractions::new(effort);
            let mut enumerator = Enumerator::new(program);
            let totals = enumerator.totals(&tree, self.orders.shuffled, &mut fractions)?;
            let tests = program.scenario.test_ids().map(|test| {
                let seconds = totals.seconds_of(test, &fractions);
                (totals.shares(test), seconds.filter(|_| timed))
            });
            let suite = SuiteRates {
                rate: Some(Rate::Exact(fractions[totals.failed].clone())),
                unhandled: Rate::Exact(fractions[totals.unhandled].clone()),
                first_seed: None,
                retried: None,
                mean_seconds: totals.seconds(&fractions).filter(|_| timed),
            };
            Ok(Rates::new(Basis::Exact(Method::Enumeration), suite, test_rates(&fractions, tests)))
        };
        run(self.program, true).or_else(|obstacle| match &self.serial {
            Ok(serial) if serial.differs => run(&serial.program, false),
            _ => Err(obstacle),
        })
    }
}

/// The results of the tests with these shares and mean times.
fn test_rates(
    fractions: &Fractions,
    tests: impl Iterator<Item = (Shares, Option<f64>)>,
) -> Vec<TestRates> {
    let mut known = FxHashMap::default();
    let test = |(shares, seconds): (Shares, Option<f64>)| {
        let fractions = known.entry(shares).or_insert_with(|| {
            let outcomes = shares.0.map(|share| fractions[share].clone());
            let failures = outcomes[Outcome::Failed as usize..].iter().sum();
            Arc::new((outcomes, failures))
        });
        TestRates {
            rare: None,
            first_seed: None,
            first_retry_seed: None,
            mean_seconds: seconds.filter(|_| shares != Shares::always(Outcome::NotRun)),
            outcomes: Outcomes::Exact(Arc::clone(fractions)),
        }
    };
    tests.map(test).collect()
}
