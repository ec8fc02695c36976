//! The orders in which `scout` looks for failures that it has not seen yet.
//!
//! A test's cleaners are often in its own group, and so are its setters. So every test should get
//! to close its group, to lead it, and to run far from the rest of it.

use super::log::Log;
use crate::detect::{DetectTask, Rng, Test};

/// One round in so many is chopped into short runs.
const CHOP_EVERY: usize = 7;
/// The tests of a chopped round's runs take at least so many times as long as their launch.
const LAUNCHES_PER_RUN: f64 = 3.0;

/// The share of what the budget has left that one round may take to let every test lead its class.
const LEADERS_SHARE: f64 = 0.6;
/// The first round in which that may be done.
const LEADERS_FROM: usize = 11;

pub(super) struct Orders<'a> {
    task: &'a DetectTask,
    rounds: usize,
    /// How often each test has led its group, closed its group, and opened a run.
    led: Vec<u32>,
    closed: Vec<u32>,
    opened: Vec<u32>,
    pub rng: Rng,
}

impl<'a> Orders<'a> {
    pub fn new(task: &'a DetectTask, tests: usize) -> Self {
        let [led, closed, opened] = [(); 3].map(|()| vec![0; tests]);
        Self { task, rounds: 0, led, closed, opened, rng: Rng::new(task.seed) }
    }

    /// Whether file order and its reverse have been run, which come before anything else.
    pub fn is_past_reverse(&self) -> bool {
        self.rounds > 2
    }

    /// The next runs, which hold no test twice.
    pub fn round(&mut self, log: &Log) -> Vec<Vec<Test>> {
        self.rounds += 1;
        if self.rounds <= 2 {
            for class in &self.task.classes {
                for end in class.first().into_iter().chain(class.last()) {
                    (self.led[end.index()], self.closed[end.index()]) = (1, 1);
                }
            }
            let mut order = self.task.order.clone();
            if self.rounds == 2 {
                order.reverse();
            }
            return vec![order];
        }
        if self.rounds >= LEADERS_FROM {
            let runs = self.new_leaders();
            let seconds: f64 = runs.iter().map(|run| log.known.cost(run)).sum();
            if !runs.is_empty() && seconds < LEADERS_SHARE * log.left {
                runs.iter().flatten().for_each(|test| self.led[test.index()] += 1);
                return runs;
            }
        }
        let classes = self.rng.shuffled(&self.task.classes);
        let classes: Vec<_> = classes.into_iter().map(|class| self.arrange(class)).collect();
        if self.rounds.is_multiple_of(CHOP_EVERY) {
            self.chop(classes, log)
        } else if log.known.keeps_groups {
            vec![classes.concat()]
        } else {
            vec![self.interleave(&classes)]
        }
    }

    /// Runs with at most one test of each class, in which every test that has never led its class does.
    fn new_leaders(&mut self) -> Vec<Vec<Test>> {
        let mut runs: Vec<Vec<Test>> = Vec::new();
        for class in &self.task.classes {
            let waiting =
                self.rng.shuffled(class).into_iter().filter(|test| self.led[test.index()] == 0);
            for (run, test) in waiting.enumerate() {
                runs.resize(runs.len().max(run + 1), Vec::new());
                runs[run].push(test);
            }
        }
        runs.iter_mut().for_each(|run| self.rng.shuffle(run));
        runs
    }

    /// Shuffles a class, with the tests that have least often led and closed it at its ends.
    fn arrange(&mut self, mut class: Vec<Test>) -> Vec<Test> {
        self.rng.shuffle(&mut class);
        let last = class.len().saturating_sub(1);
        if let Some(closer) = (0..class.len()).min_by_key(|&at| self.closed[class[at].index()]) {
            class.swap(closer, last);
            self.closed[class[last].index()] += 1;
        }
        if let Some(leader) = (0..last).min_by_key(|&at| self.led[class[at].index()]) {
            class.swap(leader, 0);
            self.led[class[0].index()] += 1;
        }
        class
    }

    /// Spreads each class evenly over the whole run.
    fn interleave(&mut self, classes: &[Vec<Test>]) -> Vec<Test> {
        let mut keyed = Vec::new();
        for class in classes {
            let offset = self.rng.below(1 << 20) as f64 / f64::from(1 << 20);
            let key = |place: usize| (place as f64 + offset) / class.len() as f64;
            keyed.extend(class.iter().enumerate().map(|(place, &test)| (key(place), test)));
        }
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        keyed.into_iter().map(|(_, test)| test).collect()
    }

    /// Cuts between classes into short runs, in which few setters and cleaners precede a test.
    fn chop(&mut self, classes: Vec<Vec<Test>>, log: &Log) -> Vec<Vec<Test>> {
        let (mut runs, mut seconds) = (Vec::<Vec<Test>>::new(), f64::MAX);
        let mut left = log.known.cost(&self.task.order) - log.known.launch;
        let least = LAUNCHES_PER_RUN * log.known.launch;
        for mut class in classes.into_iter().filter(|class| !class.is_empty()) {
            let cost = log.known.cost(&class) - log.known.launch;
            match runs.last_mut() {
                Some(run) if seconds < least || left < least => run.extend(class),
                _ => {
                    let opener = (0..class.len()).min_by_key(|&at| self.opened[class[at].index()]);
                    class.swap(opener.unwrap_or(0), 0);
                    self.opened[class[0].index()] += 1;
                    runs.push(class);
                    seconds = 0.0;
                }
            }
            (seconds, left) = (seconds + cost, left - cost);
        }
        runs
    }
}
