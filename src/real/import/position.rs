//! The tests whose place in the order goes with another's failure.

use super::{logs::Logs, names};
use crate::scenario::Outcome;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

/// The most suspects listed for one test.
const SUSPECTS: usize = 5;
/// The chance of luck below which a lead goes with the order.
const LEVEL: f64 = 0.05;

/// A test whose position goes with another's failure. That is a lead, and no proof of a dependency.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Suspect {
    /// Its name, or that of the group around several.
    pub name: String,
    /// How many tests it stands for. It is more than 1 where too many fit equally well to name each.
    pub tests: usize,
    /// How many tests fit equally well, these included.
    pub tied: usize,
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
        self.p_value < LEVEL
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

/// Failures, and runs in all.
type Counts = (u32, u32);

/// The runs of known order, indexed for some victims.
pub(super) struct Positions<'a> {
    logs: &'a Logs,
    /// The tests that had a result in the first pass of each run, in order. Later passes follow all.
    orders: Vec<Vec<u32>>,
    /// For each victim: a run, its place there and whether it failed.
    turns: FxHashMap<u32, Vec<(usize, usize, bool)>>,
    /// For each test, the runs in which it came before the present victim.
    earlier: Vec<Counts>,
}

/// The tests that have the same counts, and so fit equally well.
struct Tie {
    tests: Vec<u32>,
    side: Side,
    there: Counts,
    elsewhere: Counts,
    /// Before it is multiplied by the number of comparisons.
    p: f64,
}

impl<'a> Positions<'a> {
    pub fn new(logs: &'a Logs, victims: &[u32]) -> Self {
        let mut turns: FxHashMap<_, _> = victims.iter().map(|&it| (it, Vec::new())).collect();
        let mut orders = Vec::new();
        for run in logs.executed().filter(|_| !victims.is_empty()) {
            let ran = run.ran();
            let mut order = Vec::with_capacity(ran.len());
            for execution in ran {
                if let Some(turns) = turns.get_mut(&execution.test) {
                    turns.push((orders.len(), order.len(), execution.outcome > Outcome::Passed));
                }
                if !logs.tests[execution.test as usize].parent {
                    order.push(execution.test);
                }
            }
            orders.push(order);
        }
        Self { logs, orders, turns, earlier: vec![(0, 0); logs.tests.len()] }
    }

    /// The suspects for `victim`, best first: those that luck does not explain, or failing that,
    /// those that fit best of all that were on one side in every failure, unless they are too many
    /// to mean anything.
    pub fn suspects(&mut self, victim: u32) -> Vec<Suspect> {
        let (mut ties, comparisons) = self.ties(victim);
        let is_significant = |tie: &Tie| tie.p * comparisons < LEVEL;
        let any_significant = ties.iter().any(is_significant);
        if any_significant {
            ties.retain(is_significant);
        } else {
            ties.retain(|tie| tie.elsewhere.0 == 0 && tie.p < 0.501);
            let best = ties.iter().map(|tie| tie.p).fold(1.0, f64::min);
            ties.retain(|tie| tie.p <= best * 1.001);
        }
        let rank = |tie: &Tie| (tie.side == Side::After, tie.there);
        ties.sort_by(|a, b| a.p.total_cmp(&b.p).then(rank(a).cmp(&rank(b))));
        let mut suspects = Vec::new();
        for tie in self.with_tests(ties) {
            let named = self.named(&tie.tests, SUSPECTS - suspects.len());
            let overflows = suspects.len() + named.len() > SUSPECTS;
            if overflows && !any_significant {
                return Vec::new();
            } else if overflows && !suspects.is_empty() {
                break;
            }
            let Tie { side, there, elsewhere, .. } = tie;
            let (tied, p_value) = (tie.tests.len(), (tie.p * comparisons).min(1.0));
            let suspect =
                |(name, tests)| Suspect { name, tests, tied, side, there, elsewhere, p_value };
            suspects.extend(named.into_iter().take(SUSPECTS).map(suspect));
        }
        suspects
    }

    /// Counts the runs in which each test came first. Returns the different counts of the tests
    /// whose side varies, still without those tests, and the number of comparisons.
    fn ties(&mut self, victim: u32) -> (Vec<Tie>, f64) {
        self.earlier.fill((0, 0));
        let (mut failures, mut runs) = (0, 0);
        for &(run, place, failed) in &self.turns[&victim] {
            (failures, runs) = (failures + u32::from(failed), runs + 1);
            for &other in &self.orders[run][..place] {
                let counts = &mut self.earlier[other as usize];
                *counts = (counts.0 + u32::from(failed), counts.1 + 1);
            }
        }
        let (mut different, mut varying) = (rustc_hash::FxHashSet::default(), 0);
        for &counts in self.earlier.iter().filter(|counts| (1..runs).contains(&counts.1)) {
            different.insert(counts);
            varying += 1;
        }
        let tie = |before: Counts| {
            let after = (failures - before.0, runs - before.1);
            let share = |(failures, runs): Counts| f64::from(failures) / f64::from(runs);
            let (side, there, elsewhere) = if share(before) > share(after) {
                (Side::Before, before, after)
            } else {
                (Side::After, after, before)
            };
            Tie { tests: Vec::new(), side, there, elsewhere, p: fisher(there, elsewhere) }
        };
        (different.into_iter().map(tie).collect(), 2.0 * f64::from(varying))
    }

    /// The first of `ties` that there can be room for, each with its tests.
    fn with_tests(&self, ties: Vec<Tie>) -> impl Iterator<Item = Tie> {
        ties.into_iter().take(SUSPECTS + 1).map(|tie| {
            let before = if tie.side == Side::Before { tie.there } else { tie.elsewhere };
            let tests = (0..).zip(&self.earlier).filter(|&(_, &counts)| counts == before);
            Tie { tests: tests.map(|(test, _)| test).collect(), ..tie }
        })
    }

    /// The tests by name if there is `room`, and else unit by unit, each under the innermost group
    /// that holds them, with their number.
    fn named(&self, tests: &[u32], room: usize) -> Vec<(String, usize)> {
        let names = tests.iter().map(|&test| self.logs.name(test));
        if tests.len() <= room {
            return names.map(|name| (name.into(), 1)).collect();
        }
        let mut units = IndexMap::<&str, (&str, usize)>::new();
        for name in names {
            let (around, count) = units.entry(names::unit(name)).or_insert((name, 0));
            if *count > 0 {
                let own: Vec<_> = names::groups(name).collect();
                let mut outwards = [*around].into_iter().chain(names::groups(around).rev());
                *around = outwards.find(|group| own.contains(group)).unwrap_or_default();
            }
            *count += 1;
        }
        units.into_values().map(|(name, count)| (name.into(), count)).collect()
    }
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
