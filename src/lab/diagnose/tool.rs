//! A reproducer as a command for the profile's real tool.

use super::Tool;
use crate::{
    experiment::Plan,
    program::Program,
    runners::{self, NoCommand},
    scenario::{Order, Scenario},
    sim::{Seed, Simulator},
};

/// The most seeds tried, and the most tests shuffled over all of them.
const MOST_SEEDS: u64 = 100_000;
const SHUFFLE_WORK: u64 = 5_000_000;

/// A command that selects the tests of `plan` and runs them in its order: with no shuffle if that
/// will do, else with the lowest seed at which the tool's own shuffle gives it.
pub(super) fn command(scenario: &Scenario, plan: &Plan) -> Tool {
    let mut scenario = plan.setup.apply(scenario);
    scenario.tests.iter_mut().for_each(|test| test.selected = false);
    (plan.order.iter()).for_each(|test| scenario.tests[test.index()].selected = true);
    (scenario.runner.shard, scenario.runner.order) = (None, Order::Declared);

    if !plan.order.is_sorted() {
        scenario.runner.order = Order::List(plan.order.clone());
    }
    let reason = match runners::command_line(&scenario, plan.seed) {
        Ok(words) => return Tool::Command(words),
        Err(reason) => reason,
    };
    scenario.runner.order = Order::Shuffle;
    if !scenario.runner.uses_own_shuffle() {
        return Tool::Withheld(reason);
    }
    let seeds = (SHUFFLE_WORK / scenario.tests.len() as u64).clamp(100, MOST_SEEDS);
    let program = Program::compile(scenario);
    let mut simulator = Simulator::new(&program);
    let seed =
        (1..=seeds).map(|seed| Seed(seed.into())).find(|&seed| simulator.order(seed) == plan.order);
    match seed.map(|seed| runners::command_line(program.scenario(), seed)) {
        Some(command) => command.map_or_else(Tool::Withheld, Tool::Command),
        None if reason == NoCommand::Order => Tool::NoSeed(seeds),
        None => Tool::Withheld(reason),
    }
}
