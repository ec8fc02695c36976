//! Holding an answer to the definition of a cause, in the simulator.

use crate::{
    estimate::{Pairs, Sampling},
    program::Program,
    runners::Profile,
    scenario::{Outcome, TestId},
    sim::{Results, RunError, Seed, Simulator},
};

/// How many pairs of runs measure an effect where chance has a part.
const PAIRS: u64 = 4000;
/// The chance that one comparison finds an effect where there is none.
const FALSE_ALARM: f64 = 1e-5;
/// This many more pairs on one side than on the other give an effect's size well enough.
const CLEAR: u64 = 300;

/// Whether a change in the victim's failure rate is large enough for a cause: a percentage point,
/// or as much as its rate `alone`.
pub(super) fn is_marked(change: f64, alone: f64) -> bool {
    change != 0.0 && change.abs() >= alone.min(0.01)
}

pub(crate) struct Judge<'a> {
    simulator: Simulator<'a>,
    victim: TestId,
    /// Whether one run tells all about an order.
    deterministic: bool,
    results: Results,
    /// Whether the victim fails alone, for each seed so far.
    alone: Vec<Option<bool>>,
}

impl<'a> Judge<'a> {
    pub fn new(program: &'a Program, victim: TestId, deterministic: bool) -> Self {
        let simulator = Simulator::new(program);
        Self { simulator, victim, deterministic, results: Results::default(), alone: Vec::new() }
    }

    /// Whether `tests` change the victim's failure rate markedly.
    pub fn has_effect(&mut self, tests: &[TestId]) -> Result<bool, RunError> {
        Ok(self.marked_change(tests)? != 0.0)
    }

    /// Whether they do, and neither one of them alone nor all but one make a tenth of that change.
    pub fn is_minimal_cause(&mut self, tests: &[TestId]) -> Result<bool, RunError> {
        let change = self.marked_change(tests)?;
        if change == 0.0 || tests.len() == 1 {
            return Ok(change != 0.0);
        }
        // Enough to expect 40 disagreements from a tenth of the change.
        let pairs = PAIRS.min((400.0 / change.abs()) as u64);
        let but_one = (0..tests.len()).map(|out| [&tests[..out], &tests[out + 1..]].concat());
        let singly = tests.iter().filter(|_| tests.len() > 2).map(|&test| vec![test]);
        for fewer in but_one.chain(singly) {
            if self.change(&fewer, pairs)? / change >= 0.1 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether they raise the rate markedly, and no step makes half of the rise as they are added
    /// one by one, from the last.
    pub fn adds_up(&mut self, tests: &[TestId]) -> Result<bool, RunError> {
        let rise = self.marked_change(tests)?;
        // Stretches of the climb, each as the counts of tests and the rises at its ends.
        let mut stretches = vec![((0, 0.0), (tests.len(), rise))];
        while let Some((low, high)) = stretches.pop() {
            if rise <= 0.0 || (high.0 - low.0 == 1 && high.1 - low.1 >= rise / 2.0) {
                return Ok(false);
            }
            if high.1 - low.1 >= rise / 2.0 {
                let count = low.0.midpoint(high.0);
                let middle = (count, self.change(&tests[tests.len() - count..], PAIRS / 2)?);
                stretches.extend([(low, middle), (middle, high)]);
            }
        }
        Ok(true)
    }

    fn marked_change(&mut self, tests: &[TestId]) -> Result<f64, RunError> {
        let change = self.change(tests, PAIRS)?;
        let failed = self.alone.iter().filter(|&&it| it == Some(true)).count();
        Ok(if is_marked(change, failed as f64 / self.alone.len() as f64) { change } else { 0.0 })
    }

    /// The victim's failure rate after `tests` less its rate alone; 0 unless that is beyond chance.
    /// The two runs of a pair share a seed, so that they differ only through `tests`. A change that
    /// one `batch` of pairs hints at and does not show gets up to ten.
    fn change(&mut self, tests: &[TestId], batch: u64) -> Result<f64, RunError> {
        let together = [tests, &[self.victim]].concat();
        let (mut pairs, mut count) = (Pairs::default(), 0);
        for seed in (Sampling { runs: 10 * batch, seed: Seed(0) }).seeds(Profile::Generic, 0) {
            if self.alone.len() as u64 == count {
                let alone = self.fails(&[self.victim], seed)?;
                self.alone.push(alone);
            }
            let (with, alone) =
                self.fails(&together, seed)?.zip(self.alone[count as usize]).unwrap_or_default();
            if self.deterministic {
                return Ok(f64::from(with) - f64::from(alone));
            }
            count += 1;
            let is_clear =
                pairs.add(with, alone) && pairs.only_first.abs_diff(pairs.only_second) >= CLEAR;
            if (is_clear || count % batch == 0) && pairs.compare(FALSE_ALARM).is_ne() {
                return Ok((pairs.only_first as f64 - pairs.only_second as f64) / count as f64);
            }
            if count % batch == 0 && pairs.compare(0.5).is_eq() {
                break;
            }
        }
        Ok(0.0)
    }

    fn fails(&mut self, order: &[TestId], seed: Seed) -> Result<Option<bool>, RunError> {
        self.results.clear();
        self.simulator.run_order(order, seed, &mut self.results)?;
        let outcome = self.results.outcome(self.victim);
        Ok((outcome != Outcome::NotRun).then(|| outcome.is_failure()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Scenario;

    /// For each answer about the last of `tests`: whether it is a minimal cause, and whether it adds up.
    fn judged(tests: &str, deterministic: bool, answers: &[&[u32]]) -> Vec<[bool; 2]> {
        let scenario: Scenario = format!("resources.r = 0\n[tests]\n{tests}").parse().unwrap();
        let program = Program::compile(scenario);
        let victim = program.scenario().test_ids().next_back().unwrap();
        let mut judge = Judge::new(&program, victim, deterministic);
        let mut judged = |answer: &&[u32]| {
            let tests: Vec<_> = answer.iter().copied().map(TestId).collect();
            [judge.is_minimal_cause(&tests).unwrap(), judge.adds_up(&tests).unwrap()]
        };
        answers.iter().map(&mut judged).collect()
    }

    const CAUSE: [bool; 2] = [true, false];
    const ADDS_UP: [bool; 2] = [false, true];
    const WRONG: [bool; 2] = [false, false];

    #[test]
    fn only_minimal_sets_are_right() {
        let tests = "a = 'write r += 1'\nb = 'write r += 1'\nc = 'write r += 2'\nd = 'expect true'\nv = 'expect r < 2'";
        let answers: [&[u32]; 6] = [&[0, 1], &[2], &[0], &[0, 2], &[0, 1, 3], &[3]];
        assert_eq!(judged(tests, true, &answers), [CAUSE, CAUSE, WRONG, WRONG, WRONG, WRONG]);
    }

    #[test]
    fn a_weak_cause_is_told_from_the_background() {
        let tests = "a = 'write r = 1'\nb = 'expect true'\nv = 'expect not chance(30%); expect r == 0 or chance(95%)'";
        assert_eq!(judged(tests, false, &[&[0], &[1], &[0, 1]]), [CAUSE, WRONG, WRONG]);
    }

    #[test]
    fn a_rare_cause_counts_if_the_victim_is_otherwise_sound() {
        let tests = "a = 'write r = 1'\nv = 'expect r == 0 or chance(99.7%)'";
        assert_eq!(judged(tests, false, &[&[0]]), [CAUSE]);
    }

    #[test]
    fn small_steps_add_up_and_no_few_of_them_are_a_cause() {
        let tests = "big = 'write r += 40'\nt = { steps = 'write r += 1', copies = 30 }\nv = 'expect not chance(0.02 + r * 0.003)'";
        let (all, small): (Vec<_>, Vec<_>) = ((0..31).collect(), (1..31).collect());
        let answers: [&[u32]; 5] = [&small, &all, &[0], &[1], &[1, 2]];
        assert_eq!(judged(tests, false, &answers), [ADDS_UP, WRONG, CAUSE, WRONG, WRONG]);
    }
}
