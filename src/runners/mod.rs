//! Real test runners, a file each: defaults, abilities, seeds, shuffle and command line.
//!
//! Nothing outside this folder asks which tool a scenario names. It asks what that tool does.

mod go_rand;
mod permute;
pub(crate) mod seed;
mod selection;
mod titles;
mod tool;

pub use seed::SeedError;
pub(crate) use tool::Tool;
pub use tool::{NoCommand, Shuffle};
#[cfg(feature = "real")]
pub(crate) use {
    go::{GoKind, GoOrders},
    pytest::pytest_randomly_can_give,
    titles::{as_one_level, levels},
};

use crate::scenario::{DEFAULT_TIMEOUT, Isolate, Order, RealOrder, Runner, Scenario, Ties};
use seed::Seed;
use std::time::Duration;

macro_rules! profiles {
    ($($name:ident in $file:ident),* $(,)?) => {
        /// The test runner whose defaults and shuffle a scenario takes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[derive(strum::Display, strum::EnumString, strum::VariantNames, strum::EnumIter)]
        #[strum(serialize_all = "lowercase")]
        #[allow(missing_docs)]
        pub enum Profile {
            $($name),*
        }

        impl Profile {
            #[inline]
            pub(crate) fn tool(self) -> &'static Tool {
                match self {
                    $(Self::$name => &$file::TOOL),*
                }
            }
        }
    };
}

mod generic;
mod go;
mod jest;
mod junit;
mod libtest;
mod minitest;
mod nextest;
mod playwright;
mod pytest;
mod rspec;
mod vitest;

profiles! {
    Generic in generic,
    Go in go,
    Pytest in pytest,
    Jest in jest,
    Vitest in vitest,
    Playwright in playwright,
    Rspec in rspec,
    Minitest in minitest,
    Junit in junit,
    Libtest in libtest,
    Nextest in nextest,
}

impl Profile {
    /// The runner of a scenario that sets no key but this profile.
    pub fn defaults(self) -> Runner {
        (self.tool().defaults)(Runner { profile: self, ..Runner::BASE })
    }

    /// The default for `ties` on a machine with `cores`.
    pub(crate) fn ties(self, cores: Option<u32>) -> Ties {
        if cores == Some(1) { self.tool().ties_on_one_core } else { Ties::Random }
    }
}

impl Runner {
    /// Whether the order comes from a real tool's shuffle, which need not be fair.
    pub fn uses_own_shuffle(&self) -> bool {
        self.order == Order::Shuffle && self.profile.tool().shuffle.is_some()
    }

    /// Whether its tool can overlap tests in one process, or the scenario does so anyway.
    pub fn can_use_threads(&self) -> bool {
        self.threads > 1 || self.profile.tool().has_threads
    }

    /// Whether its tool can run tests in several processes at once, or the scenario does so anyway.
    pub fn can_use_processes(&self) -> bool {
        self.processes > 1 || self.profile.tool().has_processes
    }

    /// Whether its tool can repeat a pass in one process, or the scenario does so anyway.
    pub fn can_repeat(&self) -> bool {
        self.count > 1 || self.profile.tool().repeats_passes
    }

    /// Whether its tool has a shuffle, or the scenario is shuffled anyway.
    pub fn can_shuffle(&self) -> bool {
        self.order.is_shuffled()
            || self.profile == Profile::Generic
            || self.profile.tool().shuffle.is_some()
    }

    /// Whether its tool has a race detector, or the scenario uses one anyway.
    pub fn can_detect_races(&self) -> bool {
        self.race || self.profile.tool().detects_races
    }

    /// Whether a unit that has begun runs to its end when `fail_fast` stops the run.
    pub(crate) fn fail_fast_finishes_units(&self) -> bool {
        self.profile.tool().fail_fast_finishes_units && self.isolate == Isolate::Unit
    }

    /// Whether the tool itself is the one process that runs the tests, so that nothing is left to
    /// start another when it dies.
    pub(crate) fn crash_ends_run(&self) -> bool {
        self.profile.tool().runs_tests_in_own_process
            && self.processes == 1
            && self.isolate == Isolate::None
    }
}

/// The shuffle of the scenario's profile, if the tool has one.
pub fn shuffle(scenario: &Scenario) -> Option<Box<dyn Shuffle + '_>> {
    scenario.runner.profile.tool().shuffle.map(|prepare| prepare(scenario))
}

/// The real tool's command, as words, that runs just the selected tests in the order of this seed's run.
pub fn command_line(scenario: &Scenario, seed: Seed) -> Result<Vec<String>, NoCommand> {
    let (runner, tool) = (&scenario.runner, scenario.runner.profile.tool());
    let is_real = |order| runner.real_orders.as_ref().is_none_or(|known| known.contains(&order));
    let command = match runner.order {
        Order::Shuffle if is_real(RealOrder::Seed(seed)) => (tool.command)(scenario, Some(seed)),
        Order::Declared if is_real(RealOrder::Declared) => (tool.command)(scenario, None),
        _ if is_real(RealOrder::Listed) => listing_command(scenario, seed),
        _ => Err(NoCommand::UnknownOrder),
    }?;
    can_be_started(&command).then_some(command).ok_or(NoCommand::TooLong)
}

/// Whether a command is within Linux's limit on an argument, and macOS's on all of them.
fn can_be_started(words: &[String]) -> bool {
    let with_pointer = |word: &String| word.len() + 9;
    words.iter().all(|word| word.len() < 128 << 10)
        && words.iter().map(with_pointer).sum::<usize>() < 1 << 20
}

fn listing_command(scenario: &Scenario, seed: Seed) -> Result<Vec<String>, NoCommand> {
    let command = scenario.runner.profile.tool().listing_command.ok_or(NoCommand::Order)?;
    let mut order = Vec::new();
    match &scenario.runner.order {
        Order::Declared => order.extend(scenario.test_ids()),
        Order::Reverse => order.extend(scenario.test_ids().rev()),
        Order::List(tests) => order.clone_from(tests),
        Order::Shuffle => shuffle(scenario).ok_or(NoCommand::Order)?.arrange(seed, &mut order),
        Order::Flat => return Err(NoCommand::Order),
    }
    order.retain(|&test| scenario[test].selected);
    Ok(command(scenario, &order))
}

/// What a [`command_line`] holds for: the tool, with the releases that a seed needs, and how far the
/// command sets the order. For example `jest 30, within each file`.
pub fn command_tool(scenario: &Scenario) -> String {
    let (runner, tool) = (&scenario.runner, scenario.runner.profile.tool());
    let mut text = runner.profile.to_string();
    let lists = runner.real_orders.as_ref().is_some_and(|it| it.contains(&RealOrder::Listed));
    if runner.uses_own_shuffle() && !lists {
        text = format!("{text} {}", tool.releases);
    }
    match (tool.orders_units_itself)(runner) {
        Some(unit) if selection::selected_units(scenario).count() > 1 => {
            format!("{text}, within each {unit}")
        }
        _ => text,
    }
}

/// The words of a fixed part of a command.
fn words(text: &str) -> Vec<String> {
    text.split(' ').map(String::from).collect()
}

/// Hands `consume` the seed's decimal digits, which some tools hash, without allocating.
fn with_decimal<T>(seed: Seed, consume: impl FnOnce(&[u8]) -> T) -> T {
    consume(itoa::Buffer::new().format(seed.0).as_bytes())
}

/// The limit on each test, unless it is the lab's own guard against hangs, which no tool needs.
fn stated_timeout(scenario: &Scenario) -> Option<Duration> {
    let limit = scenario.runner.timeout.filter(|&limit| limit != DEFAULT_TIMEOUT)?;
    Some(Duration::from_nanos(limit as u64))
}
