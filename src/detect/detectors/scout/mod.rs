//! A detector that follows up each failure, since dependent tests come in clusters.
//!
//! It explores with [`orders`]. When a test fails, [`follow`] guesses the [`rule`] that decides its
//! result, and tries the tests around it under that rule. [`repeats`] then bear the guess out or not,
//! and only [`verdicts`] reports a test.

mod follow;
mod log;
mod orders;
mod repeats;
mod rule;
#[cfg(test)]
mod tests;
mod verdicts;

use crate::detect::{DetectTask, Known, Oracle, Stop, Test};
use log::Log;
use orders::Orders;
use repeats::Repeat;
use rule::Guess;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use verdicts::{Standing, shortfall, standings};

/// The share of the budget that may go on guesses, and on repeats of those that noise blurs.
const GUESS_SHARE: f64 = 0.5;
/// No guess is begun with fewer launches than this to spare, since it could not be borne out.
const GUESS_LAUNCHES: f64 = 6.0;
/// Repeats wait until the end, so that other runs do part of their work, unless they would take
/// less than this share of what is left.
const CHEAP: f64 = 0.1;
/// At the end, repeats go on past what a report needs, up to this evidence or this share of the budget.
const SAFE: f64 = 50_000.0;
const SAFE_SHARE: f64 = 0.2;

/// What [`scout`] knows of the tests that failed. Each list is in file order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scouted {
    /// Repeats have shown that the order decides their result.
    pub dependent: Vec<Test>,
    /// They have both passed and failed with no test before them.
    pub flaky_alone: Vec<Test>,
    /// They have never passed.
    pub never_passed: Vec<Test>,
    /// They have passed and failed, and the runs have not shown why.
    pub unsettled: Vec<Test>,
}

/// Searches until it is stopped or has spent the oracle's [`budget`](Known::budget), which is by
/// default what `task.budget` runs of the whole suite cost. The oracle's earlier runs count as its own.
pub fn scout(task: &DetectTask, oracle: &mut dyn Oracle) -> Scouted {
    let tests = task.order.iter().map(|test| test.index() + 1).max().unwrap_or(0);
    let mut known = Known { groups: vec![0; tests], ..oracle.known().clone() };
    for (group, class) in (0..).zip(&task.classes) {
        class.iter().for_each(|test| known.groups[test.index()] = group);
    }
    let budget = known.budget.unwrap_or(task.budget as f64 * known.cost(&task.order));
    let mut search = Search {
        task,
        log: Log::new(oracle, tests, known, budget),
        orders: Orders::new(task, tests),
        queue: VecDeque::new(),
        guesses: Vec::new(),
        searched: FxHashMap::default(),
        spread: FxHashSet::default(),
        for_guesses: GUESS_SHARE * budget,
        for_safety: SAFE_SHARE * budget,
    };
    // What it saw before a stop still counts.
    while task.order.len() > 1 && search.step().is_ok() {}
    search.result()
}

struct Search<'a> {
    task: &'a DetectTask,
    log: Log<'a>,
    orders: Orders<'a>,
    /// The runs that are left of the current round.
    queue: VecDeque<Vec<Test>>,
    guesses: Vec<Guess>,
    /// How many failures each test had when its rule was last searched for.
    searched: FxHashMap<Test, u32>,
    /// The guesses, each with a group, under which the rest of that group has been tried.
    spread: FxHashSet<(usize, u32)>,
    /// The seconds left for guesses, and those for repeats beyond what a report needs.
    for_guesses: f64,
    for_safety: f64,
}

impl Search<'_> {
    /// Makes the next run or few.
    fn step(&mut self) -> Result<(), Stop> {
        if self.queue.is_empty() {
            self.queue = self.orders.round(&self.log).into();
        }
        if self.orders.is_past_reverse() && self.follow_up()? {
            return Ok(());
        }
        let order = self.queue.pop_front().unwrap_or_default();
        self.log.run_what_fits(order)
    }

    /// Does the most urgent work on the tests that have failed, unless exploring is more urgent.
    fn follow_up(&mut self) -> Result<bool, Stop> {
        let standings = standings(&self.guesses, &self.log);
        let (next, launch) = (self.log.known.cost(&self.queue[0]), self.log.known.launch);
        let is_untried = |it: &Standing| {
            it.is_steady && it.table.is_untried() && self.guesses[it.guess].owner != it.test
        };
        if let Some(trial) = self.repeat(&standings, is_untried, |_| 2.0) {
            return self.log.run_what_fits(trial.order).map(|()| true);
        }

        let needed = self.repeat(&standings, |it| it.is_steady, |it| it.short);
        // The estimate takes every result to be as the guess says.
        let reserve = needed.as_ref().map_or(0.0, |it| 1.2 * it.seconds + 3.0 * launch);
        let (left, spare) = (self.log.left, self.log.left - reserve);
        if spare > GUESS_LAUNCHES * launch && self.for_guesses > 0.0 && self.guess(&standings)? {
            return Ok(true);
        }
        if spare > next && self.spread(&standings)? {
            return Ok(true);
        }
        let mut repeat = needed.filter(|it| spare < next || it.seconds < CHEAP * left);
        if repeat.is_none() && self.for_guesses > 0.0 {
            repeat = self.repeat(&standings, |it| !it.is_steady, |it| it.short);
            self.for_guesses -= repeat.as_ref().map_or(0.0, |it| self.log.known.cost(&it.order));
        }
        if repeat.is_none() && left < self.for_safety + next {
            let short = |it: &Standing| shortfall(it.table.evidence(), SAFE);
            repeat = self.repeat(&standings, |it| it.is_steady, short);
            repeat = repeat.filter(|it| left < it.seconds + next);
        }
        repeat.map_or(Ok(false), |it| self.log.run_what_fits(it.order).map(|()| true))
    }

    /// Of the repeats for the `chosen` standings that are `short` of evidence by a factor above 1,
    /// the one that shows the most tests for its cost. Its seconds are those of them all.
    fn repeat(
        &self,
        standings: &[Standing],
        chosen: impl Fn(&Standing) -> bool,
        short: impl Fn(&Standing) -> f64,
    ) -> Option<Repeat> {
        let short = |it: &Standing| if chosen(it) { short(it) } else { 0.0 };
        let repeats = self.guesses.iter().enumerate().filter_map(|(index, guess)| {
            let own: Vec<_> = standings.iter().filter(|it| it.guess == index).collect();
            Repeat::of(guess, &own, short, self.task, &self.log)
        });
        let repeats: Vec<_> = repeats.collect();
        let seconds = repeats.iter().map(|it| it.seconds).sum();
        let each = |it: &Repeat| it.seconds / it.tests as f64;
        let best = repeats.into_iter().min_by(|a, b| each(a).total_cmp(&each(b)))?;
        Some(Repeat { seconds, ..best })
    }

    fn result(&self) -> Scouted {
        let standings = standings(&self.guesses, &self.log);
        let shown: FxHashSet<_> =
            standings.iter().filter(|it| it.is_shown()).map(|it| it.test).collect();
        let mut scouted = Scouted::default();
        for &test in self.task.order.iter().filter(|&&test| self.log.of(test).failed > 0) {
            let record = self.log.of(test);
            let list = if shown.contains(&test) {
                &mut scouted.dependent
            } else if record.passed == 0 {
                &mut scouted.never_passed
            } else if record.is_flaky_alone() {
                &mut scouted.flaky_alone
            } else {
                &mut scouted.unsettled
            };
            list.push(test);
        }
        scouted
    }
}
