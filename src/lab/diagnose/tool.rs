//! A reproducer as a command for the profile's real tool.

use super::Tool;
use crate::{
    experiment::Plan,
    program::Program,
    runners,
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
    if let Some(words) = runners::command_line(&scenario, plan.seed) {
        return Tool::Command(words);
    }
    scenario.runner.order = Order::Shuffle;
    if !scenario.runner.uses_own_shuffle() {
        return Tool::NoSeed(0);
    }
    let seeds = (SHUFFLE_WORK / scenario.tests.len() as u64).clamp(100, MOST_SEEDS);
    let program = Program::compile(scenario);
    let mut simulator = Simulator::new(&program);
    (1..=seeds)
        .map(|seed| Seed(seed.into()))
        .find(|&seed| simulator.order(seed) == plan.order)
        .and_then(|seed| runners::command_line(program.scenario(), seed))
        .map_or(Tool::NoSeed(seeds), Tool::Command)
}
