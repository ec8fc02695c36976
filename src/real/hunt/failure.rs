//! Making a test fail, so that a finder has something to explain.

use super::{HuntError, Phase, search::Search};
use crate::{
    detect::{Rng, Test, Verdict},
    real::hunt::Evidence,
};
use indexmap::IndexSet;

/// With no victim named, a test that fails in every run is taken after so many. Until then, one
/// that has also passed is the better choice.
const RUNS_FOR_A_BETTER_VICTIM: u64 = 8;
/// So many of the last attempts use fresh processes, in case forks hide the failure.
const FRESH_ATTEMPTS: u64 = 8;

/// The orders in which to look for a failure of `victim`: as declared; with it last, which any
/// polluter precedes; alone, which no setter does; and reversed. A cleaner may have stood in the way
/// of those, so shuffles follow, in turn with each other test straight before it.
pub(in crate::real) fn order_to_try(tests: usize, victim: Test, attempt: u64) -> Vec<Test> {
    let mut order: Vec<_> = Test::all(tests).filter(|&test| test != victim).collect();
    // Pairs are cheap, so each shuffle is followed by three.
    let (round, step) = (attempt.saturating_sub(4) / 4, attempt % 4);
    let partner = (3 * round + step).checked_sub(1).and_then(|at| order.get(at as usize));
    match (attempt, partner) {
        (0, _) => return Test::all(tests).collect(),
        (1, _) => {}
        (2, _) => order.clear(),
        (3, _) => order.reverse(),
        (_, Some(&partner)) if step > 0 => order = vec![partner],
        _ if attempt % 8 == 6 => order.clear(),
        _ => {
            let mut rng = Rng::new(attempt);
            rng.shuffle(&mut order);
            if round % 2 == 1 {
                order.truncate(rng.below(tests));
            }
        }
    }
    order.push(victim);
    order
}

/// Those orders, with one more after the first: just the tests that are declared after the victim.
/// The others have let it pass, so a single polluter is among these, and they are quicker to run.
fn order_in_hunt(tests: usize, victim: Test, attempt: u64) -> Vec<Test> {
    match attempt {
        1 => Test::all(tests).skip(victim.index() + 1).chain([victim]).collect(),
        _ => order_to_try(tests, victim, attempt.saturating_sub(1)),
    }
}

/// The orders in which to look for a failure of any test: as declared, reversed, and then shuffled.
pub(in crate::real) fn suite_order(tests: usize, attempt: u64) -> Vec<Test> {
    let mut order: Vec<_> = Test::all(tests).collect();
    match attempt {
        0 => {}
        1 => order.reverse(),
        _ => Rng::new(attempt).shuffle(&mut order),
    }
    order
}

impl Search<'_> {
    /// Runs orders until the victim fails, or a test that will do as one. Gives that test.
    pub(super) fn find_failure(&mut self, attempts: u64) -> Result<Option<Test>, HuntError> {
        self.phase = Phase::Search;
        let given = self.session.suite.failing_order();
        if let (Some(order), Some(victim)) = (&given, self.victim)
            && !order.contains(&victim)
        {
            return Err(HuntError::Unusable("the victim is not in the order given".into()));
        }
        let (logged, tests) =
            (self.session.logged_failures(self.victim), self.session.suite.names().len());
        let (mut failed, mut orders_begun) = (IndexSet::<Test>::new(), 0);
        // The last order without the test that kept it from the victim, and those that never end.
        let (mut resumed, mut left_out) = (None, Vec::new());
        for attempt in 0..attempts {
            if attempt >= FRESH_ATTEMPTS && attempts - attempt == FRESH_ATTEMPTS {
                self.session.suite.set_forking(false);
            }
            orders_begun += u64::from(resumed.is_none());
            let known = given.as_ref().or(logged.get(orders_begun as usize - 1));
            let own = (orders_begun - 1).saturating_sub(logged.len() as u64);
            let mut order =
                resumed.take().or(known.cloned()).unwrap_or_else(|| match self.victim {
                    Some(victim) => order_in_hunt(tests, victim, own),
                    None => suite_order(tests, own),
                });
            order.retain(|test| !left_out.contains(test));
            let trial = self.trial(&order)?;
            if let Some(victim) = self.victim
                && trial.outcome.verdict(victim) == Verdict::NotRun
                && let Some(stopper) = trial.stopper()
            {
                // One that has passed elsewhere may yet be a culprit.
                if self.session.turns(stopper).all(|turn| turn.failed) {
                    left_out.push(stopper);
                }
                order.retain(|&test| test != stopper);
                (resumed, self.without_result) = (Some(order), 0);
            }
            let outcome = trial.outcome;
            failed.extend(outcome.failed.iter().filter(|&&it| self.victim.is_none_or(|v| v == it)));
            let is_settled = self.victim.is_some()
                || known.is_some()
                || attempt + 1 >= RUNS_FOR_A_BETTER_VICTIM.min(attempts);
            // A hang is slow to hunt, and often follows from a failure.
            let rank = |&test: &Test| {
                let has_passed = Evidence::of(self.session.turns(test)).passed() > 0;
                (
                    !has_passed && !self.has_passed_in_logs(test),
                    self.session.hangs.contains_key(&test),
                )
            };
            let best = failed.iter().copied().min_by_key(rank);
            if best.is_some_and(|best| is_settled || !rank(&best).0) {
                return Ok(best);
            }
        }
        Ok(None)
    }

    fn has_passed_in_logs(&self, test: Test) -> bool {
        let mut runs = self.session.known.runs[..self.session.logged].iter();
        runs.any(|(order, outcome)| order.contains(&test) && !outcome.failed.contains(&test))
    }
}
