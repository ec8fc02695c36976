//! Whether an answer is right.

use crate::{
    estimate::{Pairs, Sampling},
    program::Program,
    runners::Profile,
    scenario::{Outcome, TestId},
    sim::{Results, RunError, Seed, Simulator},
};
use rustc_hash::FxHashMap;
use std::{
    cmp::Ordering,
    sync::{Mutex, PoisonError},
};

/// How many pairs of runs look for an effect where chance has a part.
const PAIRS: u64 = 4000;
/// The chance that one comparison finds an effect where there is none.
const FALSE_ALARM: f64 = 1e-5;

/// What is to blame for a victim's failures.
#[derive(Debug)]
pub(super) enum Truth {
    /// These sets, each sorted, and no others.
    Planted(Vec<Vec<TestId>>),
    /// These sets, and any other that the simulator shows to be a minimal cause.
    Found {
        causes: Vec<Vec<TestId>>,
        /// Whether one run tells all about an order.
        deterministic: bool,
        judged: Mutex<FxHashMap<Vec<TestId>, bool>>,
    },
}

impl Truth {
    pub fn causes(&self) -> &[Vec<TestId>] {
        let (Self::Planted(causes) | Self::Found { causes, .. }) = self;
        causes
    }

    /// Whether `answer` is a minimal set that changes the victim's failure rate, or is empty where
    /// there is none.
    pub fn accepts(
        &self,
        program: &Program,
        victim: TestId,
        answer: &[TestId],
    ) -> Result<bool, RunError> {
        if answer.is_empty() {
            return Ok(self.causes().is_empty());
        }
        let is_answer = |cause: &Vec<_>| {
            cause.len() == answer.len() && cause.iter().all(|test| answer.contains(test))
        };
        let known = self.causes().iter().any(is_answer);
        let (false, Self::Found { deterministic, judged, .. }) = (known, self) else {
            return Ok(known);
        };
        let judged = || judged.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&verdict) = judged().get(answer) {
            return Ok(verdict);
        }
        let verdict =
            Judge { simulator: Simulator::new(program), victim, deterministic: *deterministic }
                .is_minimal_cause(answer)?;
        judged().insert(answer.to_vec(), verdict);
        Ok(verdict)
    }
}

struct Judge<'a> {
    simulator: Simulator<'a>,
    victim: TestId,
    deterministic: bool,
}

impl Judge<'_> {
    /// Whether `tests` have an effect that they lack singly, and with any one left out.
    fn is_minimal_cause(&mut self, tests: &[TestId]) -> Result<bool, RunError> {
        let effect = self.effect(tests)?;
        if effect.is_eq() || tests.len() == 1 {
            return Ok(effect.is_ne());
        }
        let but_one = (0..tests.len()).map(|out| [&tests[..out], &tests[out + 1..]].concat());
        for fewer in but_one.chain(tests.iter().map(|&test| vec![test])) {
            if self.effect(&fewer)? == effect {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// How the victim's failure rate after `tests` compares with its rate alone. The two runs of a
    /// pair share a seed, so that they differ only through `tests`.
    fn effect(&mut self, tests: &[TestId]) -> Result<Ordering, RunError> {
        let together = [tests, &[self.victim]].concat();
        let mut pairs = Pairs::default();
        for seed in (Sampling { runs: PAIRS, seed: Seed(0) }).seeds(Profile::Generic, 0) {
            let results = self.fails(&together, seed)?.zip(self.fails(&[self.victim], seed)?);
            let (with, alone) = results.unwrap_or_default();
            if self.deterministic {
                return Ok(with.cmp(&alone));
            }
            if pairs.add(with, alone) && pairs.compare(FALSE_ALARM).is_ne() {
                return Ok(pairs.compare(FALSE_ALARM));
            }
        }
        Ok(Ordering::Equal)
    }

    fn fails(&mut self, order: &[TestId], seed: Seed) -> Result<Option<bool>, RunError> {
        let mut results = Results::default();
        self.simulator.run_order(order, seed, &mut results)?;
        let outcome = results.outcome(self.victim);
        Ok((outcome != Outcome::NotRun).then(|| outcome.is_failure()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Scenario;

    /// Which answers stand for the last of `tests` when no cause is known beforehand.
    fn accepted(tests: &str, deterministic: bool, answers: &[&[u32]]) -> Vec<bool> {
        let program = Program::compile(
            format!("resources.r = 0\n[tests]\n{tests}").parse::<Scenario>().unwrap(),
        );
        let victim = program.scenario().test_ids().next_back().unwrap();
        let truth = Truth::Found { causes: Vec::new(), deterministic, judged: Mutex::default() };
        let ids = |answer: &[u32]| answer.iter().copied().map(TestId).collect::<Vec<_>>();
        answers
            .iter()
            .map(|answer| truth.accepts(&program, victim, &ids(answer)).unwrap())
            .collect()
    }

    #[test]
    fn only_minimal_sets_are_right() {
        let tests = "a = 'write r += 1'\nb = 'write r += 1'\nc = 'write r += 2'\nd = 'expect true'\nv = 'expect r < 2'";
        let answers: [&[u32]; 6] = [&[0, 1], &[2], &[0], &[0, 2], &[0, 1, 3], &[3]];
        assert_eq!(accepted(tests, true, &answers), [true, true, false, false, false, false]);
    }

    #[test]
    fn a_weak_cause_is_told_from_the_background() {
        let tests = "a = 'write r = 1'\nb = 'expect true'\nv = 'expect not chance(30%); expect r == 0 or chance(95%)'";
        assert_eq!(accepted(tests, false, &[&[0], &[1], &[0, 1]]), [true, false, false]);
    }
}
