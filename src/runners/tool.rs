//! What a runner's file says about its tool.

use super::seed::{Seed, Seeds};
use crate::scenario::{Runner, Scenario, TestId, Ties};

type PrepareShuffle = fn(&Scenario) -> Box<dyn Shuffle + '_>;

/// A real tool, as far as it differs from another.
pub(crate) struct Tool {
    /// Changes the runner keys whose defaults are its own.
    pub defaults: fn(Runner) -> Runner,
    pub seeds: Seeds,
    /// Its own shuffle. Without one, every level of groups is shuffled uniformly.
    pub shuffle: Option<PrepareShuffle>,
    /// Its command for a scenario, shuffled with the seed if there is one; none if it has none.
    pub command: fn(&Scenario, Option<Seed>) -> Option<Vec<String>>,
    /// Whether its command can name the tests in any order.
    pub takes_any_order: bool,
    /// Whether it can overlap tests in one process.
    pub has_threads: bool,
    /// Whether it can hand the tests of one unit to several processes, whatever it does by default.
    pub splits_units: bool,
    /// Whether it can run tests in several processes at once.
    pub has_processes: bool,
    /// Whether it can go through its tests again in the same process.
    pub repeats_passes: bool,
    pub detects_races: bool,
    /// Whether, given one process, it runs the tests in its own.
    pub runs_tests_in_own_process: bool,
    /// Whether a retry gets a fresh process where each test has one.
    pub retries_in_fresh_process: bool,
    /// Whether the parallel tests that it held back resume in random order.
    pub resumes_in_random_order: bool,
    /// Which of the tasks due at one instant runs first on a single core.
    pub ties_on_one_core: Ties,
}

impl Tool {
    /// What a runner's file leaves unsaid.
    pub(super) const PLAIN: Self = Self {
        defaults: |runner| runner,
        seeds: Seeds::picked(64),
        shuffle: None,
        command: |_, _| None,
        takes_any_order: false,
        has_threads: true,
        splits_units: false,
        has_processes: true,
        repeats_passes: false,
        detects_races: false,
        runs_tests_in_own_process: false,
        retries_in_fresh_process: false,
        resumes_in_random_order: false,
        ties_on_one_core: Ties::Random,
    };
}

/// A tool's own shuffle, prepared for one scenario.
pub trait Shuffle: Send {
    /// Appends the tests to `order` as the tool orders them for `seed`. Skipped and unselected
    /// tests are among them, unless the tool drops those before it shuffles.
    fn arrange(&mut self, seed: Seed, order: &mut Vec<TestId>);
}
