//! Exact rates by running every order, tie and draw.

use super::{
    fractions::{Fraction, Fractions, Shares},
    obstacle::{Reason, Result},
    orders::Node,
    paths::Paths,
};
use crate::{
    estimate::tally::{Sums, Tally},
    program::Program,
    scenario::{Outcome, TestId, to_seconds, walk},
    sim::{Results, Seed, Simulator},
};
use num_traits::{ToPrimitive, Zero};
use rustc_hash::FxHashMap;
use std::{cell::RefCell, collections::BTreeMap};

/// Runs one program along every path.
pub(super) struct Enumerator<'p> {
    pub program: &'p Program,
    pub simulator: Simulator<'p>,
    pub paths: Paths,
}

/// The means over all paths.
#[derive(Default)]
pub(super) struct Totals {
    /// The chance that the run fails, and that a stray task fails it.
    pub failed: Fraction,
    pub unhandled: Fraction,
    nanos: Fraction,
    tests: FxHashMap<TestId, Sums<Fraction>>,
}

impl<'p> Enumerator<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self { program, simulator: Simulator::new(program), paths: Paths::default() }
    }

    /// The work of a run of `tests`, not counting loops and retries.
    pub fn cost(&self, tests: &[TestId]) -> usize {
        let (scenario, mut steps) = (&*self.program.scenario, 0);
        for script in tests.iter().flat_map(|&test| scenario.scripts_of(test)) {
            walk(&script.steps, &mut |_| steps += 1);
        }
        8 + (3 * tests.len() + steps) * scenario.runner.count as usize
    }

    /// Runs the tests of `tree` in all its orders, or if it is not `shuffled` in its own.
    pub fn totals(
        &mut self,
        tree: &Node,
        shuffled: bool,
        fractions: &mut Fractions,
    ) -> Result<Totals> {
        let mut order = Vec::new();
        tree.arrange(None::<&mut Paths>, &mut order);
        let (cost, mut tests) = (self.cost(&order), order.clone());
        let left = fractions.effort.limit.saturating_sub(fractions.effort.spent);
        if shuffled && tree.shuffles() * cost as f64 > left as f64 {
            return Err(Reason::Orders.into());
        }
        tests.sort_unstable();
        let (results, passes) =
            (RefCell::new(Results::default()), self.program.scenario.runner.count);
        // The runs of each probability have a tally, so that a run costs only whole sums. It knows
        // a test by its place in `tests`, as those may be few of many.
        let mut tallies = BTreeMap::<Fraction, Tally>::new();
        let places: Vec<_> = (0..tests.len() as u32).map(TestId).collect();
        let place_of = |test| places[tests.partition_point(|&other| other < test)];
        let run = |paths: &mut Paths, fractions: &mut Fractions| {
            if shuffled {
                order.clear();
                tree.arrange(Some(&mut *paths), &mut order);
            }
            let (simulator, results) = (&mut self.simulator, &mut *results.borrow_mut());
            results.clear();
            let took = simulator.run_with(Some(&order), Seed(0), paths, results)?;
            fractions.effort.spend(cost + simulator.looped_steps() as usize, Reason::Paths)?;
            Ok(took)
        };
        self.paths.explore(fractions, run, |took, weight, _| {
            let tally =
                tallies.entry(weight).or_insert_with(|| Tally::new(places.len(), &places, passes));
            tally.add_run(&results.borrow(), took, place_of);
        })?;

        let mut totals = Totals::default();
        for (weight, tally) in tallies {
            let add_product = |fractions: &mut Fractions, total: &mut Fraction, sum: u128| {
                let sum = fractions.ratio(sum, 1u8);
                fractions.add_product(total, weight, sum);
            };
            add_product(fractions, &mut totals.failed, tally.failed_runs.into());
            add_product(fractions, &mut totals.unhandled, tally.unhandled_runs.into());
            add_product(fractions, &mut totals.nanos, tally.time);
            for (place, &test) in tests.iter().enumerate() {
                let sums = tally.sums(place, tally.run);
                let total = totals.tests.entry(test).or_default();
                add_product(fractions, &mut total.executions, sums.executions.into());
                add_product(fractions, &mut total.nanos, sums.nanos);
                for (total, sum) in total.outcomes.iter_mut().zip(sums.outcomes) {
                    add_product(fractions, total, sum.into());
                }
                fractions.effort.spend(8, Reason::Paths)?;
            }
        }
        Ok(totals)
    }
}

impl Totals {
    /// The outcomes of `test`.
    pub fn shares(&self, test: TestId) -> Shares {
        let sums = self.tests.get(&test);
        sums.map_or(Shares::always(Outcome::NotRun), |sums| Shares(sums.outcomes))
    }

    /// The mean time of an execution of `test`, if it ever runs.
    pub fn seconds_of(&self, test: TestId, fractions: &Fractions) -> Option<f64> {
        let sums = self.tests.get(&test)?;
        let (nanos, executions) = (&fractions[sums.nanos], &fractions[sums.executions]);
        let mean = (!executions.is_zero()).then(|| nanos / executions)?;
        mean.to_f64().map(to_seconds)
    }

    /// The mean time of a run.
    pub fn seconds(&self, fractions: &Fractions) -> Option<f64> {
        fractions[self.nanos].to_f64().map(to_seconds)
    }
}
