//! The tests whose place in the order goes with another's failure.

use super::logs::{Execution, Logs, Run, Sequence};
use crate::scenario::Outcome;

/// The most suspects listed for one test.
const SUSPECTS: usize = 5;

/// A test whose position goes with another's failure. That is a lead, and no proof of a dependency.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Suspect {
    /// Its name.
    pub name: String,
    /// Where it tends to be when the other fails.
    pub side: Side,
    /// In how many runs it was there and the other failed, and how many it was there in all.
    pub there: (u32, u32),
    /// The same for the runs in which it was on the other side.
    pub elsewhere: (u32, u32),
    /// The chance that some test would fit this well by luck: Fisher's exact test, times the
    /// number of comparisons.
    pub p_value: f64,
}

impl Suspect {
    /// Whether luck is an unlikely explanation.
    pub(crate) fn is_significant(&self) -> bool {
        self.p_value < 0.05
    }
}

/// One test's place in relation to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Side {
    /// Earlier, as a polluter would be.
    Before,
    /// Later or absent, as a setter would be.
    After,
}

/// The first passes of the runs whose order is known. Later ones follow every test.
fn first_pass(run: &Run) -> impl Iterator<Item = &Execution> + Clone {
    let known = run.sequence == Sequence::Executed;
    (run.executions.iter()).filter(move |it| known && it.pass == 0 && it.outcome != Outcome::NotRun)
}

/// The suspects for `victim`, best first: those that luck does not explain, or failing that, those
/// that fit best of all that were on one side in every failure, unless they are too many to mean
/// anything.
pub(super) fn suspects(logs: &Logs, victim: u32, name: impl Fn(u32) -> String) -> Vec<Suspect> {
    let (mut failures, mut runs) = (0, 0);
    // For each other test, the failures and the runs in which it came first.
    let mut earlier = vec![(0, 0); logs.tests.len()];
    for run in &logs.runs {
        let Some(own) = first_pass(run).find(|it| it.test == victim) else {
            continue;
        };
        let failed = u32::from(own.outcome > Outcome::Passed);
        failures += failed;
        runs += 1;
        for other in first_pass(run).filter(|it| it.position < own.position) {
            let counts = &mut earlier[other.test as usize];
            *counts = (counts.0 + failed, counts.1 + 1);
        }
    }
    let varies = |&(test, counts): &(u32, (u32, u32))| {
        (1..runs).contains(&counts.1) && !logs.tests[test as usize].parent
    };
    let earlier: Vec<_> = (0..).zip(earlier).filter(varies).collect();
    let comparisons = 2.0 * earlier.len() as f64;
    let mut leads: Vec<_> = (earlier.into_iter())
        .map(|(test, before)| {
            let after = (failures - before.0, runs - before.1);
            let share = |(failures, runs): (u32, u32)| f64::from(failures) / f64::from(runs);
            let (side, there, elsewhere) = match share(before) > share(after) {
                true => (Side::Before, before, after),
                false => (Side::After, after, before),
            };
            (fisher(there, elsewhere), side == Side::After, test, side, there, elsewhere)
        })
        .collect();
    let significant = |p: f64| p * comparisons < 0.05;
    if leads.iter().any(|lead| significant(lead.0)) {
        leads.retain(|lead| significant(lead.0));
    } else {
        leads.retain(|&(p, .., elsewhere)| elsewhere.0 == 0 && p < 0.501);
        let best = leads.iter().map(|lead| lead.0).fold(1.0, f64::min);
        leads.retain(|lead| lead.0 <= best * 1.001);
        if leads.len() > SUSPECTS {
            return Vec::new();
        }
    }
    leads.sort_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    (leads.into_iter().take(SUSPECTS))
        .map(|(p, _, test, side, there, elsewhere)| Suspect {
            name: name(test),
            side,
            there,
            elsewhere,
            p_value: (p * comparisons).min(1.0),
        })
        .collect()
}

/// The chance that at least so many of the failures fall in the first group of runs, were they
/// spread at random over both.
fn fisher((hits, size): (u32, u32), (other_hits, other_size): (u32, u32)) -> f64 {
    let ln_factorial = |n: u32| libm::lgamma(f64::from(n) + 1.0);
    let ln_choose = |n, k| ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k);
    let failures = hits + other_hits;
    let all = ln_choose(size + other_size, failures);
    let mut term = libm::exp(ln_choose(size, hits) + ln_choose(other_size, other_hits) - all);
    let mut sum = term;
    for k in hits..failures.min(size) {
        term *= f64::from(size - k) * f64::from(failures - k);
        term /= f64::from(k + 1) * f64::from(other_size + k + 1 - failures);
        sum += term;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::fisher;

    #[test]
    fn fisher_matches_the_tea_tasting_table() {
        assert!((fisher((4, 4), (0, 4)) - 1.0 / 70.0).abs() < 1e-12);
        assert!((fisher((3, 4), (1, 4)) - 17.0 / 70.0).abs() < 1e-12);
    }
}
