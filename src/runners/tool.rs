//! What a runner's file says about its tool.

use super::seed::{Seed, Seeds};
use crate::scenario::{Runner, Scenario, TestId, Ties};

type PrepareShuffle = fn(&Scenario) -> Box<dyn Shuffle + '_>;
type ListTests = fn(&Scenario, &[TestId]) -> Vec<String>;

/// A real tool, as far as it differs from another.
pub(crate) struct Tool {
    /// Changes the runner keys whose defaults are its own.
    pub defaults: fn(Runner) -> Runner,
    pub seeds: Seeds,
    /// Its own shuffle. Without one, every level of groups is shuffled uniformly.
    pub shuffle: Option<PrepareShuffle>,
    /// Its command for a scenario, shuffled with the seed if there is one.
    pub command: fn(&Scenario, Option<Seed>) -> Result<Vec<String>, NoCommand>,
    /// Its command that names some tests one by one, if it then runs them in that order.
    pub listing_command: Option<ListTests>,
    /// What follows its name, to say which releases are known to shuffle as the profile does.
    pub releases: &'static str,
    /// What it calls a unit, if under this runner no command can set the order of those.
    pub orders_units_itself: fn(&Runner) -> Option<&'static str>,
    /// Whether `fail_fast` lets the units that have begun run to their end.
    pub fail_fast_finishes_units: bool,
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
        command: |_, _| Err(NoCommand::Order),
        listing_command: None,
        releases: "",
        orders_units_itself: |_| None,
        fail_fast_finishes_units: false,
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

/// Why the real tool has no command for a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoCommand {
    /// The profile names no tool, or that has no option for the order.
    #[error("it cannot be told to take this order")]
    Order,
    /// `real_orders` leaves the order out.
    #[error("the real suite is not known to take this order")]
    UnknownOrder,
    /// The tool selects tests by a part of their names that is not unique.
    #[error("its filter would also run another test of the same name")]
    Namesake,
    /// The tool's filter cannot say the selection.
    #[error("its filter cannot select just these tests")]
    Filter,
    /// The command is past the limits of Linux or macOS.
    #[error("the command would be too long to start")]
    TooLong,
}
