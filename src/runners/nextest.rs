//! cargo-nextest, which has no shuffle and starts tests in the order of their names.

use super::{NoCommand, Tool, libtest, seed::Seed, words};
use crate::scenario::{Distribute, Isolate, Runner, Scenario, StrayFailure};

pub(super) const TOOL: Tool = Tool {
    defaults: |base| Runner {
        isolate: Isolate::Test,
        distribute: Distribute::Test,
        processes: 4,
        stray_failure: StrayFailure::Ignored,
        ..base
    },
    command,
    orders_units_itself: libtest::TOOL.orders_units_itself,
    has_threads: false,
    retries_in_fresh_process: true,
    splits_units: true,
    ..Tool::PLAIN
};

fn command(scenario: &Scenario, seed: Option<Seed>) -> Result<Vec<String>, NoCommand> {
    if seed.is_some() || !libtest::is_in_name_order(scenario) {
        return Err(NoCommand::Order);
    }
    let runner = &scenario.runner;
    let mut command = words("cargo nextest run");
    command.push(format!("--test-threads={}", runner.processes));
    command.extend((runner.retries > 0).then(|| format!("--retries={}", runner.retries)));
    command.extend((!runner.fail_fast).then(|| "--no-fail-fast".into()));
    let filter = libtest::filter(scenario)?;
    command.extend((!filter.is_empty()).then(|| "--".into()));
    command.extend(filter);
    Ok(command)
}
