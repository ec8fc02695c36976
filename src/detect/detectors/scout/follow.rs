//! Following up a failure: guessing its rule, and trying the tests around it under that rule.

use super::{
    Search,
    log::WithRiders,
    rule::{Guess, Rule},
    verdicts::Standing,
};
use crate::detect::{Answer, FindTask, Stop, Test, Verdict, finders::quick_guess};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;

/// The probes that a guess gets besides one for each halving of the tests before the failure.
const SPARE_PROBES: u32 = 8;
/// The rest of a victim's group is tried test by test if it has at most so many.
const FEW_MATES: usize = 5;
/// Other groups are tried after a polluter only with this many suite runs left.
const WIDE_RUNS: f64 = 3.0;

impl Search<'_> {
    /// Searches for the rule of one failing test that no guess explains, if there is one.
    pub(super) fn guess(&mut self, standings: &[Standing]) -> Result<bool, Stop> {
        let explained: FxHashSet<_> = standings.iter().map(|it| it.test).collect();
        let is_due = |test: &Test| {
            let failed = self.log.of(*test).failed;
            !explained.contains(test)
                && self.searched.get(test).is_none_or(|then| failed > 3 * then)
        };
        let due: Vec<_> = self.log.failing.iter().copied().filter(is_due).collect();
        // A test that has failed twice is less likely to have done so by chance. The nearer to the
        // start of a run it failed, the fewer tests there are to search.
        let failure = |&test: &Test| {
            let record = self.log.of(test);
            let urgency = (self.searched.contains_key(&test), Reverse(record.failed.min(3)));
            let failures = record.turns.iter().filter(|turn| turn.verdict == Verdict::Failed);
            failures.map(|turn| (urgency, turn.place, turn.run, test)).min()
        };
        let Some((_, place, run, victim)) = due.iter().filter_map(failure).min() else {
            return Ok(false);
        };
        let order = self.log.known.runs[run].0[..place].to_vec();
        let before: FxHashSet<_> = order.iter().chain([&victim]).collect();
        let after = self.task.order.iter().filter(|test| !before.contains(test)).copied().collect();
        let fails_too = |test: &Test| {
            self.log.of(*test).turn_in(run).is_some_and(|turn| turn.verdict == Verdict::Failed)
        };
        let riders: Vec<_> = due.iter().copied().filter(fails_too).collect();

        let budget = (self.task.order.len().ilog2() + SPARE_PROBES).into();
        let (task, left) = (FindTask { order, victim, after, budget }, self.log.left);
        let answer = quick_guess(&task, &mut WithRiders { log: &mut self.log, riders: &riders });
        self.for_guesses -= left - self.log.left;
        self.searched.insert(victim, self.log.of(victim).failed);
        match answer {
            Ok(Some(Answer::Polluters(tests))) => self.add_guess(victim, tests, true),
            Ok(Some(Answer::Setters(tests))) => self.add_guess(victim, tests, false),
            Err(Stop) if self.log.is_stopped => return Err(Stop),
            _ => {}
        }
        Ok(true)
    }

    /// Adds the guess, and the wider one that any test of the group would do, if that fits.
    fn add_guess(&mut self, owner: Test, tests: Vec<Test>, harms: bool) {
        let known = &self.log.known;
        let is_mate = matches!(tests[..], [only] if known.group(only) == known.group(owner));
        let guess = |rule| Guess { rule, harms, owner, since: known.runs.len() };
        self.guesses.push(guess(Rule::After(tests)));
        if is_mate && guess(Rule::AfterMate).table(owner, 0, &self.log).is_exact() {
            self.guesses.push(guess(Rule::AfterMate));
        }
    }

    /// Tries more tests under a guess that explains a test near them, if one is due.
    pub(super) fn spread(&mut self, standings: &[Standing]) -> Result<bool, Stop> {
        for &Standing { test, guess: index, .. } in standings.iter().filter(|it| it.is_steady) {
            let (guess, group) = (&self.guesses[index], self.log.known.group(test));
            let is_first = self.spread.iter().all(|it| it.0 != index);
            // A polluter that nothing undoes has shown all its victims in the first two runs.
            let is_early =
                self.log.of(test).turns.iter().take(2).any(|it| it.verdict == Verdict::Failed);
            let is_lasting =
                guess.harms && is_early && !guess.table(test, 0, &self.log).is_undone();
            if is_lasting || !self.spread.insert((index, group)) {
                continue;
            }
            let mut mates = self.orders.rng.shuffled(&self.task.classes[group as usize]);
            mates.retain(|&mate| self.log.of(mate).failed == 0);
            match guess.rule.clone() {
                _ if !guess.harms => self.run_each_alone(mates)?,
                Rule::After(polluters) => self.run_after(&polluters, mates, is_first)?,
                Rule::AfterMate => {}
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// Runs each of `tests` alone, until passes outnumber failures by three.
    fn run_each_alone(&mut self, tests: Vec<Test>) -> Result<(), Stop> {
        let mut lead = 0;
        for test in tests {
            if lead < 3
                && !self.log.of(test).alone_has(Verdict::Passed)
                && self.log.affords(&[test])
            {
                lead += if self.log.run(vec![test])?.failed.is_empty() { 1 } else { -1 };
            }
        }
        Ok(())
    }

    /// Runs the `mates` of a victim after its polluters, and then again in other company, since one
    /// of them may be a cleaner. The first time, all other groups follow but the polluters' own.
    fn run_after(
        &mut self,
        polluters: &[Test],
        mut mates: Vec<Test>,
        is_first: bool,
    ) -> Result<(), Stop> {
        mates.retain(|test| !polluters.contains(test));
        let (known, mut order) = (&self.log.known, [polluters, &mates].concat());
        let used: FxHashSet<_> = order.iter().map(|&test| known.group(test)).collect();
        if is_first && self.log.left > WIDE_RUNS * known.cost(&self.task.order) {
            let others = self.orders.rng.shuffled(&self.task.classes).concat().into_iter();
            order.extend(others.filter(|&test| !used.contains(&known.group(test))));
        }
        if order.len() > polluters.len() && self.log.affords(&order) {
            self.log.run(order)?;
        }
        mates.retain(|&test| self.log.of(test).failed == 0);
        mates.reverse();
        for part in mates.chunks(if mates.len() <= FEW_MATES { 1 } else { mates.len() }) {
            let order = [polluters, part].concat();
            if self.log.affords(&order) {
                self.log.run(order)?;
            }
        }
        Ok(())
    }
}
