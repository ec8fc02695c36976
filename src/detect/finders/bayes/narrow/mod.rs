//! Narrowing one order down to the tests in it that matter.
//!
//! Its probes are parts of that order. The last culprit in it is followed by nothing that undoes
//! it, so cleaners cannot mislead this search, and it need not know of them.

mod belief;
mod choice;

use super::{Candidate, Role, evidence::Evidence};
use crate::detect::{Stop, Suspect, Test};
use belief::Belief;
use rustc_hash::FxHashMap;

/// The probability at which a set of tests is worth confirming.
const LIKELY: f64 = 0.85;
/// Above this probability that the order has no effect, the search pauses.
const DOUBT: f64 = 0.6;
/// Judged by its own result alone, a short probe looks better than it is: when it passes, a cause of
/// several tests is no nearer. So a launch counts this many times.
const FORESIGHT: f64 = 6.0;
/// How many probes pass between challenges to the leading hypothesis.
const CHALLENGE_EVERY: usize = 8;

pub(super) struct Narrowing {
    pub order: Vec<Test>,
    pub role: Role,
    /// Places in `order`, with the most blame for their cost first. The belief knows only ranks.
    ranked: Vec<usize>,
    /// The place in `order` and the rank of each test.
    found_at: FxHashMap<Test, (usize, usize)>,
    /// The cost of all ranks below each.
    cost_below: Vec<f64>,
    belief: Belief,
    /// How many of the evidence's runs it has looked at.
    seen: usize,
}

impl Narrowing {
    pub fn new(order: Vec<Test>, role: Role, evidence: &Evidence) -> Self {
        let shares = evidence.shares_in(&order, role);
        let cost = |place: usize| evidence.known().cost_of(order[place]);
        let mut ranked: Vec<_> = (0..order.len()).rev().collect();
        ranked.sort_by(|&a, &b| (shares[b] / cost(b)).total_cmp(&(shares[a] / cost(a))));
        let found_at = ranked.iter().enumerate().map(|(rank, &at)| (order[at], (at, rank)));
        Self {
            found_at: found_at.collect(),
            cost_below: running_sums(ranked.iter().map(|&place| cost(place))),
            belief: Belief::new(running_sums(ranked.iter().map(|&place| shares[place])), role),
            ranked,
            order,
            role,
            seen: 0,
        }
    }

    /// Probes until one set of tests is likely, the order seems to have no effect, or `patience`
    /// probes have brought neither.
    pub fn run(
        &mut self,
        evidence: &mut Evidence,
        patience: usize,
    ) -> Result<Option<Candidate>, Stop> {
        let mut probes = 0;
        loop {
            self.catch_up(evidence);
            if self.is_likely() || probes % CHALLENGE_EVERY == CHALLENGE_EVERY - 1 {
                self.belief.challenge_leader();
            }
            if let Some(candidate) = self.candidate() {
                return Ok(Some(candidate));
            }
            // Two or three culprits take more probes than one, and more than that suit a chain.
            let allowed = patience + patience / 2 * (self.belief.leader().cells.len() - 1).min(2);
            if probes >= allowed || self.belief.no_effect > DOUBT {
                return Ok(None);
            }
            let ranks =
                choice::best_value(&self.belief, &self.cost_below, FORESIGHT * evidence.overhead());
            evidence.probe(self.tests(ranks))?;
            probes += 1;
        }
    }

    /// The tests that are likeliest to be culprits, the likeliest first.
    pub fn suspects(&self) -> Vec<Suspect> {
        let blame = self.belief.blame().into_iter().zip(&self.belief.cells);
        let each = blame.flat_map(|(blame, cell)| {
            cell.ranks.clone().map(move |rank| Suspect {
                test: self.order[self.ranked[rank]],
                blame: Some(blame * self.belief.share(rank..rank + 1) / cell.share),
            })
        });
        each.collect()
    }

    /// Takes in the new runs that are parts of the order.
    fn catch_up(&mut self, evidence: &Evidence) {
        for run in &evidence.runs[self.seen..] {
            let found = run.before.iter().map(|test| self.found_at.get(test).copied());
            if let Some(found) = found.collect::<Option<Vec<_>>>().filter(|it| it.is_sorted()) {
                let mut ranks: Vec<_> = found.into_iter().map(|(_, rank)| rank).collect();
                ranks.sort_unstable();
                self.belief.observe(&ranks, run.failed);
            }
        }
        self.seen = evidence.runs.len();
    }

    fn is_likely(&self) -> bool {
        let leader = self.belief.leader();
        leader.probability >= LIKELY * (1.0 - self.belief.no_effect.min(0.3))
            && leader.cells.iter().all(|&cell| self.belief.cells[cell].ranks.len() == 1)
    }

    fn candidate(&self) -> Option<Candidate> {
        let leader = self.belief.leader();
        let ranks = leader.cells.iter().map(|&cell| self.belief.cells[cell].ranks.start);
        self.is_likely().then(|| Candidate {
            tests: self.tests(ranks.collect()),
            role: self.role,
            probability: leader.probability,
            no_effect: self.belief.no_effect,
            is_one_of_many: false,
        })
    }

    /// The tests with these ranks, in their order.
    fn tests(&self, ranks: Vec<usize>) -> Vec<Test> {
        let mut places: Vec<_> = ranks.into_iter().map(|rank| self.ranked[rank]).collect();
        places.sort_unstable();
        places.into_iter().map(|place| self.order[place]).collect()
    }
}

/// 0, and then the sum after each term.
fn running_sums(terms: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sums = vec![0.0];
    for term in terms {
        sums.push(sums[sums.len() - 1] + term);
    }
    sums
}
