//! A finder that weighs evidence, so that noise costs it probes and not its accuracy.

mod belief;
mod choice;
mod noise;

use super::MAX_NOT_RUN;
use crate::detect::{Answer, Effect, FindTask, Finding, Oracle, Rng, Stop, Suspect, Test, Verdict};
use belief::{Belief, Role};
use noise::Tally;
use rustc_hash::FxHashMap;

/// The probability at which it names culprits.
const SURE_OF_CULPRITS: f64 = 0.998;
/// The probability at which it clears all tests.
const SURE_OF_NOBODY: f64 = 0.997;
/// Above this probability that nobody is to blame, it asks whether anyone is, rather than who.
const DOUBT: f64 = 0.5;
/// How many probes pass between challenges to the leading hypothesis.
const CHALLENGE_EVERY: usize = 16;
/// Results so uniform that the order of the failing run seems to hold no answer.
const STUCK: [Tally; 2] = [Tally { failed: 16, passed: 0 }, Tally { failed: 0, passed: 64 }];
/// How many other orders it tries then.
const REARRANGEMENTS: usize = 16;
/// How many suspects an undecided search lists.
const MAX_SUSPECTS: usize = 10;

pub(super) fn find(task: &FindTask, oracle: &mut dyn Oracle) -> Finding {
    let mut search = Search::new(task.clone());
    search.conclude(oracle).unwrap_or_else(|Stop| search.undecided())
}

/// Ascending positions in [`Search::others`].
type Probe = Vec<usize>;

enum Step {
    Probe(Probe),
    Answer(Finding),
}

struct Search {
    task: FindTask,
    others: Vec<Test>,
    belief: Belief,
    /// The results of each distinct probe.
    history: FxHashMap<Probe, Tally>,
}

impl Search {
    fn new(task: FindTask) -> Self {
        Self {
            others: task.others(),
            belief: Belief::new(task.order.len(), task.after.len()),
            history: FxHashMap::default(),
            task,
        }
    }

    fn conclude(&mut self, oracle: &mut dyn Oracle) -> Result<Finding, Stop> {
        let mut seen = Tally::default();
        loop {
            match self.next_step() {
                Step::Answer(finding) => return Ok(finding),
                Step::Probe(probe) => seen.add(self.run(probe, oracle)?),
            }
            if STUCK.contains(&seen) {
                self.rearrange(seen.failed > 0, oracle)?;
            }
        }
    }

    /// Looks for an order of all other tests in which the victim does what it has not yet done, and
    /// starts again from there. The cause may need tests from both sides, or in another order.
    fn rearrange(&mut self, has_failed: bool, oracle: &mut dyn Oracle) -> Result<(), Stop> {
        let (mut tests, mut rng) = (self.others.clone(), Rng::new(0));
        for attempt in 0..REARRANGEMENTS {
            let task = |order, after| FindTask { order, after, ..self.task };
            match (oracle.probe(&tests, self.task.victim)?, has_failed) {
                (Verdict::Failed, false) => *self = Self::new(task(tests, Vec::new())),
                (Verdict::Passed, true) => *self = Self::new(task(Vec::new(), tests)),
                _ => {
                    if attempt == 0 {
                        tests.reverse()
                    } else {
                        rng.shuffle(&mut tests)
                    }
                    continue;
                }
            }
            break;
        }
        Ok(())
    }

    fn next_step(&mut self) -> Step {
        if self.belief.nobody.0 > DOUBT {
            return self.test_for_any_effect();
        }
        let sure = |belief: &Belief| {
            belief.leader().is_some_and(|leader| leader.probability >= SURE_OF_CULPRITS)
        };
        if sure(&self.belief) || self.belief.probes().is_multiple_of(CHALLENGE_EVERY) {
            self.belief.challenge_leader();
        }
        let confirmation = if sure(&self.belief) { self.confirm_leader() } else { None };
        confirmation.unwrap_or_else(|| Step::Probe(choice::most_informative(&self.belief)))
    }

    /// Compares the victim alone, after all earlier tests, and after all later ones. This rules
    /// out every culprit at once, where probes of subsets would have to clear them one by one.
    fn test_for_any_effect(&self) -> Step {
        let before = self.task.order.len();
        let arms: [Probe; 3] =
            [Vec::new(), (0..before).collect(), (before..self.others.len()).collect()];
        let tallies = arms.each_ref().map(|arm| self.results(arm));
        let [alone, with_earlier, with_later] = tallies;
        let confidence = self.belief.nobody.0;
        // Until the victim has failed alone, some weak cause is the better explanation.
        if confidence >= SURE_OF_NOBODY && alone.failed > 0 {
            let rise = if before == 0 { 0.0 } else { largest_excess(with_earlier, alone) };
            let change = if arms[2].is_empty() {
                0.0
            } else {
                largest_excess(alone, with_later).max(largest_excess(with_later, alone))
            };
            return Step::Answer(Finding {
                confidence: Some(confidence),
                ruled_out: Some(Effect { failure_rate: alone.rate(), at_most: rise.max(change) }),
                ..Answer::Nobody.into()
            });
        }
        let least_tried = arms.into_iter().zip(tallies).min_by_key(|(_, tally)| tally.total());
        Step::Probe(least_tried.map(|(arm, _)| arm).unwrap_or_default())
    }

    /// The model knows nothing of cleaners, overlap or rival causes. So before it answers, the
    /// culprits by themselves must be seen to do more than they do with any one of them left out.
    fn confirm_leader(&self) -> Option<Step> {
        let leader = self.belief.leader()?;
        let cells = leader.cells.iter().map(|&cell| &self.belief.cells[cell]);
        let mut culprits: Probe = cells.flat_map(|cell| cell.tests.clone()).collect();
        if culprits.len() > leader.cells.len() {
            return None;
        }
        culprits.sort_unstable();

        let together = self.results(&culprits);
        for left_out in 0..culprits.len() {
            let fewer = [&culprits[..left_out], &culprits[left_out + 1..]].concat();
            let apart = self.results(&fewer);
            // An untried probe has no rate, and compares as false.
            let shown = match leader.role {
                Role::Polluter => together.rate() > apart.rate(),
                Role::Setter => together.rate() < apart.rate(),
            };
            if !shown {
                return Some(Step::Probe(if apart.total() < together.total() {
                    fewer
                } else {
                    culprits
                }));
            }
        }
        let answer = match leader.role {
            Role::Polluter => Answer::Polluters(self.tests(&culprits)),
            Role::Setter => Answer::Setters(self.tests(&culprits)),
        };
        Some(Step::Answer(Finding { confidence: Some(leader.probability), ..answer.into() }))
    }

    /// Whether the victim fails in a probe. If it has no result, the last test that failed has
    /// probably crashed the process, and the probe is run again without it.
    fn run(&mut self, mut probe: Probe, oracle: &mut dyn Oracle) -> Result<bool, Stop> {
        for _ in 0..MAX_NOT_RUN {
            let mut order = self.tests(&probe);
            order.push(self.task.victim);
            let outcome = oracle.run(&order)?;
            let verdict = outcome.verdict(self.task.victim);
            if verdict != Verdict::NotRun {
                let failed = verdict == Verdict::Failed;
                self.belief.observe(&probe, failed);
                self.history.entry(probe).or_default().add(failed);
                return Ok(failed);
            }
            if let Some(crashed) = order.iter().rposition(|test| outcome.failed.contains(test)) {
                probe.remove(crashed);
            }
        }
        Err(Stop)
    }

    fn undecided(&self) -> Finding {
        let blame = self.belief.blame();
        let suspects = choice::ranking(&self.belief).into_iter().flat_map(|cell| {
            let blame = Some(blame[cell]);
            let tests = self.others[self.belief.cells[cell].tests.clone()].iter().rev();
            tests.map(move |&test| Suspect { test, blame })
        });
        Finding { suspects: suspects.take(MAX_SUSPECTS).collect(), ..Finding::default() }
    }

    fn results(&self, probe: &[usize]) -> Tally {
        self.history.get(probe).copied().unwrap_or_default()
    }

    fn tests(&self, probe: &[usize]) -> Vec<Test> {
        probe.iter().map(|&position| self.others[position]).collect()
    }
}

/// The upper end of the 95% interval for `a`'s failure rate less `b`'s (Agresti and Caffo, 2000).
fn largest_excess(a: Tally, b: Tally) -> f64 {
    let [(a, a_variance), (b, b_variance)] = [a, b].map(|tally| {
        let padded = Tally { failed: tally.failed + 1, passed: tally.passed + 1 };
        (padded.rate(), padded.rate() * (1.0 - padded.rate()) / f64::from(padded.total()))
    });
    (a - b + 1.96 * (a_variance + b_variance).sqrt()).clamp(0.0, 1.0)
}
