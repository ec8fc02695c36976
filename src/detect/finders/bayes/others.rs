//! What else would do, once a cause is known.

use super::{Role, cause_within, evidence::Evidence, narrow::Narrowing};
use crate::detect::{Alternatives, Answer, FindTask, Oracle, Rng, Stop, Test};
use rustc_hash::FxHashSet;

/// How many sets are looked for.
const MOST_SETS: usize = 4;
/// The most runs of the remaining tests in which to look for the effect once more.
const MOST_TRIES: u32 = 8;

/// Other causes with the role of `answer`; none if that is not a minimal set of tests.
pub(in crate::detect) fn alternatives(
    task: &FindTask,
    answer: &Answer,
    oracle: &mut dyn Oracle,
) -> Option<Alternatives> {
    let (role, named) = match answer {
        Answer::Polluters(tests) => (Role::Polluter, tests),
        Answer::Setters(tests) => (Role::Setter, tests),
        Answer::AddUp(_) | Answer::Nobody | Answer::Undecided => return None,
    };
    let evidence = Evidence::without_failure(task.victim, task.others(), oracle);
    let mut search = Search { evidence, role, is_plain: true, found: Alternatives::default() };
    // What was found before a stop still holds.
    let (Ok(()) | Err(Stop)) = search.run(named.clone());
    Some(search.found)
}

struct Search<'a> {
    /// It is about the tests that have not been set aside.
    evidence: Evidence<'a>,
    role: Role,
    /// Whether each cause so far is one test that has been run again by itself, and has had its
    /// effect in every run that held it.
    is_plain: bool,
    found: Alternatives,
}

impl Search<'_> {
    /// Sets a cause aside and finds another, for as long as the other tests still have the effect.
    fn run(&mut self, mut cause: Vec<Test>) -> Result<(), Stop> {
        if self.evidence.alone().total() == 0 {
            self.evidence.probe(Vec::new())?;
        }
        while let Some(order) = self.order_without(&cause)? {
            // One result may be chance, unless others have just been found in this way.
            self.found.more = !self.found.sets.is_empty();
            if self.found.sets.len() == MOST_SETS {
                break;
            }
            let mut narrowing = Narrowing::new(order, self.role, &self.evidence);
            let next = cause_within(&mut narrowing, &mut self.evidence)?;
            self.found.more = false;
            let Some(next) = next else {
                break;
            };
            cause = next.tests;
            self.found.sets.push(cause.clone());
        }
        Ok(())
    }

    /// Sets aside `cause`, or one test of a small one, such that an order of the rest has the effect.
    fn order_without(&mut self, cause: &[Test]) -> Result<Option<Vec<Test>>, Stop> {
        // A cause that does not always take needs more runs to show.
        let direct = self.evidence.tally(|before| before == cause);
        let tries = (2 * direct.total()).div_ceil(self.role.count_in(direct).max(1));
        let with = self.evidence.tally(|before| cause.iter().all(|test| before.contains(test)));
        self.is_plain &=
            cause.len() == 1 && direct.total() > 1 && self.role.count_in(with) == with.total();
        let singly = cause.chunks(1).filter(|_| (2..=3).contains(&cause.len()));
        for out in [cause].into_iter().chain(singly) {
            let mut kept = self.evidence.others.clone();
            kept.retain(|test| !out.contains(test));
            if let Some(order) = self.order_of(&kept, cause, tries.clamp(2, MOST_TRIES))? {
                // Otherwise the runs with the old cause would pass for chance failures.
                self.evidence.set_aside(out);
                return Ok(Some(order));
            }
        }
        Ok(None)
    }

    /// An order of some of `kept` that has the effect, if one shows.
    fn order_of(
        &mut self,
        kept: &[Test],
        cause: &[Test],
        tries: u32,
    ) -> Result<Option<Vec<Test>>, Stop> {
        let both_ways = |tests: &[Test]| [tests.to_vec(), tests.iter().rev().copied().collect()];
        let mut orders = Vec::new();
        // Tests of one group tend to share a fault, and a few are quick to run and to narrow.
        let known = self.evidence.known();
        let is_mate = |test: &Test| cause.iter().any(|&it| known.group(it) == known.group(*test));
        let mates: Vec<_> = kept.iter().copied().filter(is_mate).collect();
        let has_few_mates = 2 * mates.len() < kept.len();
        if has_few_mates {
            orders.extend(both_ways(&mates));
        }
        if self.is_plain {
            // With no sign of chance or of cleaners, one run without the effect clears a test.
            let quiet = self.evidence.runs.iter().filter(|run| !self.role.shows_in(run.failed));
            let mut cleared: FxHashSet<_> = quiet.flat_map(|run| &run.before).collect();
            if has_few_mates {
                cleared.extend(&mates);
            }
            orders.push(kept.iter().filter(|test| !cleared.contains(test)).copied().collect());
        } else {
            let mut rng = Rng::new(0);
            orders.extend(both_ways(kept));
            orders.extend((2..tries).map(|_| rng.shuffled(kept)));
        }
        for order in orders.into_iter().filter(|order| !order.is_empty()) {
            let order = self.evidence.runnable(order);
            if self.role.shows_in(self.evidence.probe(order.clone())?) {
                return Ok(Some(order));
            }
        }
        Ok(None)
    }
}
