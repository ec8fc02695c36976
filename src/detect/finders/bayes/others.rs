//! What else would do, once a cause is known.

use super::{Role, cause_within, evidence::Evidence, narrow::Narrowing};
use crate::detect::{Alternatives, Answer, FindTask, Oracle, Rng, Stop, Test};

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
    let mut search = Search { evidence, role, rest: task.others(), found: Alternatives::default() };
    // What was found before a stop still holds.
    let (Ok(()) | Err(Stop)) = search.run(named.clone());
    Some(search.found)
}

struct Search<'a> {
    evidence: Evidence<'a>,
    role: Role,
    /// The tests that have not been set aside.
    rest: Vec<Test>,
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
        let mut rng = Rng::new(0);
        let singly = cause.chunks(1).filter(|_| (2..=3).contains(&cause.len()));
        for out in [cause].into_iter().chain(singly) {
            let kept: Vec<_> = self.rest.iter().copied().filter(|it| !out.contains(it)).collect();
            for attempt in (0..tries.clamp(2, MOST_TRIES)).filter(|_| !kept.is_empty()) {
                let order = self.evidence.runnable(match attempt {
                    0 => kept.clone(),
                    1 => kept.iter().rev().copied().collect(),
                    _ => rng.shuffled(&kept),
                });
                if self.role.shows_in(self.evidence.probe(order.clone())?) {
                    self.rest = kept;
                    return Ok(Some(order));
                }
            }
        }
        Ok(None)
    }
}
