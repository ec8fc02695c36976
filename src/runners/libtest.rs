//! Rust's libtest: each binary's filtered, sorted names, shuffled by SipHash of the seed and names.

use super::{
    NoCommand, Shuffle, Tool,
    permute::forward,
    seed::{Seed, Seeds},
    selection::{is_filtered, name_in_unit, runs_a_namesake, selected_in, selected_units, units},
    words,
};
use crate::scenario::{Isolate, Member, Runner, Scenario, StrayFailure, TestId};
use siphasher::sip::SipHasher13;
use std::hash::Hasher;

pub(super) const TOOL: Tool = Tool {
    defaults: |base| Runner {
        isolate: Isolate::Unit,
        threads: 4,
        stray_failure: StrayFailure::Ignored,
        ..base
    },
    seeds: Seeds::picked(64).within(0..=u64::MAX as i128),
    shuffle: Some(|scenario| Box::new(Libtest::new(scenario))),
    command,
    releases: "of Rust 1.95",
    orders_units_itself: |_| Some("binary"),
    has_processes: false,
    ..Tool::PLAIN
};

struct Libtest {
    /// Each binary's selected tests, sorted, with the hash of their names.
    binaries: Vec<(Vec<TestId>, u64)>,
}

impl Libtest {
    fn new(scenario: &Scenario) -> Self {
        let binaries = selected_units(scenario).map(|binary| {
            let mut tests: Vec<_> = selected_in(scenario, binary).collect();
            tests.sort_by_key(|&test| name(scenario, test));
            // The bytes that Rust's derived `Hash` writes for libtest's list of names.
            let mut hasher = SipHasher13::new();
            hasher.write(&(tests.len() as u64).to_le_bytes());
            for &test in &tests {
                hasher.write(&2u64.to_le_bytes());
                hasher.write(name(scenario, test).as_bytes());
                hasher.write(&[0xff]);
                hasher.write(&0u64.to_le_bytes());
            }
            (tests, hasher.finish())
        });
        Self { binaries: binaries.collect() }
    }
}

impl Shuffle for Libtest {
    fn arrange(&mut self, seed: Seed, order: &mut Vec<TestId>) {
        for (tests, names) in &self.binaries {
            let start = order.len();
            order.extend(tests);
            let mut state = seed.0 as u64;
            forward(&mut order[start..], |bound| {
                let both = u128::from(*names) << 64 | u128::from(state);
                state = SipHasher13::new().hash(&both.to_le_bytes());
                (state % u64::from(bound)) as u32
            });
        }
    }
}

fn name(scenario: &Scenario, test: TestId) -> &str {
    name_in_unit(scenario, Member::Test(test))
}

/// Whether the declared order is that of names, the only one that Rust's runners take unshuffled.
pub(super) fn is_in_name_order(scenario: &Scenario) -> bool {
    selected_units(scenario)
        .all(|binary| selected_in(scenario, binary).is_sorted_by_key(|test| name(scenario, test)))
}

/// The last arguments of a command, which keep just the selected tests.
pub(super) fn filter(scenario: &Scenario) -> Result<Vec<String>, NoCommand> {
    if !is_filtered(scenario) {
        return Ok(Vec::new());
    }
    let selected = scenario.test_ids().filter(|&test| scenario[test].selected);
    let members: Vec<_> = selected.map(Member::Test).collect();
    let name = |member| name_in_unit(scenario, member).to_owned();
    if runs_a_namesake(scenario, &members, units(scenario), ':', name) {
        return Err(NoCommand::Namesake);
    }
    let mut filter = words("--exact");
    filter.extend(members.into_iter().map(name));
    // No Rust test has a name that would be read as an option.
    filter[1..].iter().all(|name| !name.starts_with('-')).then_some(filter).ok_or(NoCommand::Filter)
}

fn command(scenario: &Scenario, seed: Option<Seed>) -> Result<Vec<String>, NoCommand> {
    let mut command = match seed {
        Some(seed) => words(&format!(
            "env RUSTC_BOOTSTRAP=1 cargo test --tests --no-fail-fast -- -Zunstable-options --shuffle-seed={seed}"
        )),
        None if is_in_name_order(scenario) => words("cargo test --tests --no-fail-fast --"),
        None => return Err(NoCommand::Order),
    };
    command.push(format!("--test-threads={}", scenario.runner.threads));
    command.extend(filter(scenario)?);
    Ok(command)
}
