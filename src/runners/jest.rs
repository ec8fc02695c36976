//! `jest --randomize`: the children of each file and `describe`, from one generator per file.

use super::{
    NoCommand, Shuffle, Tool,
    permute::forward,
    seed::{Seed, Seeds},
    selection::{
        is_filtered, literal_pattern, name_filter, path_argument, runs_a_namesake, selected_units,
        units,
    },
    stated_timeout,
    titles::titles,
    words,
};
use crate::scenario::{Group, Isolate, Member, Runner, SECOND, Scenario, StrayFailure, TestId};
use std::time::Duration;

pub(super) const TOOL: Tool = Tool {
    defaults: |base| Runner {
        isolate: Isolate::Unit,
        timeout: Some(5 * SECOND),
        timeout_stops: false,
        stray_failure: StrayFailure::FailsOwnTest,
        ..base
    },
    seeds: Seeds::picked(32).signed().within(i32::MIN as i128..=i32::MAX as i128),
    shuffle: Some(|scenario| Box::new(Jest::new(scenario))),
    command,
    releases: "30",
    orders_units_itself: |_| Some("file"),
    fail_fast_finishes_units: true,
    has_threads: false,
    ..Tool::PLAIN
};

struct Jest<'a> {
    scenario: &'a Scenario,
    /// The shuffled children of every block that is being walked.
    stack: Vec<Member>,
}

impl<'a> Jest<'a> {
    fn new(scenario: &'a Scenario) -> Self {
        Self { scenario, stack: Vec::new() }
    }

    fn walk(&mut self, block: &Group, generator: &mut Xoroshiro, order: &mut Vec<TestId>) {
        let (scenario, start) = (self.scenario, self.stack.len());
        self.stack.extend(&block.members);
        forward(&mut self.stack[start..], |bound| generator.below(bound));
        for child in start..self.stack.len() {
            match self.stack[child] {
                Member::Test(test) => order.push(test),
                Member::Group(describe) => self.walk(&scenario[describe], generator, order),
            }
        }
        self.stack.truncate(start);
    }
}

impl Shuffle for Jest<'_> {
    fn arrange(&mut self, seed: Seed, order: &mut Vec<TestId>) {
        for file in units(self.scenario) {
            self.walk(file, &mut Xoroshiro::new(seed.0 as u32), order);
        }
    }
}

/// xoroshiro128+, seeded and cut to 32 bits in Jest's way.
struct Xoroshiro(u64, u64);

impl Xoroshiro {
    fn new(seed: u32) -> Self {
        Self(!u64::from(seed), u64::from(seed) << 32)
    }

    fn below(&mut self, bound: u32) -> u32 {
        loop {
            let Self(a, b) = *self;
            let mixed = a ^ b;
            *self = Self(a.rotate_left(24) ^ mixed ^ mixed << 16, mixed.rotate_left(37));
            let output = a.wrapping_add(b) as u32 ^ 1 << 31;
            let drawn = output % bound;
            // An output in the last, incomplete stretch of `bound` numbers is rejected.
            if (output - drawn).checked_add(bound - 1).is_some() {
                return drawn;
            }
        }
    }
}

fn command(scenario: &Scenario, seed: Option<Seed>) -> Result<Vec<String>, NoCommand> {
    let runner = &scenario.runner;
    let mut command = words("npx jest");
    if let Some(seed) = seed {
        command.extend(["--randomize".into(), format!("--seed={seed}")]);
    }
    command.push(match runner.processes {
        1 => "--runInBand".into(),
        workers => format!("--maxWorkers={workers}"),
    });
    command.extend(runner.fail_fast.then(|| "--bail=1".into()));
    command.extend(time_limit(scenario));
    command.extend(name_pattern(scenario, " ")?);
    if is_filtered(scenario) {
        let files = file_arguments(scenario);
        // Otherwise each is a pattern, which any part of a path may match.
        if !files.is_empty() && files.iter().all(|file| is_script(file)) {
            command.push("--runTestsByPath".into());
        }
        command.extend(files);
    }
    Ok(command)
}

fn is_script(name: &str) -> bool {
    let extensions = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
    name.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
}

pub(super) fn time_limit(scenario: &Scenario) -> Option<String> {
    let limit = stated_timeout(scenario).filter(|&limit| limit != Duration::from_secs(5))?;
    Some(format!("--testTimeout={}", limit.as_millis().max(1)))
}

/// The arguments that keep just the selected tests of the selected files, if any can. `separator` is
/// the pattern for what the tool puts between titles.
pub(super) fn name_pattern(scenario: &Scenario, separator: &str) -> Result<Vec<String>, NoCommand> {
    let Some(members) = name_filter(scenario) else {
        return Ok(Vec::new());
    };
    // Jest ignores case.
    let name = |member| titles(scenario, member, " ").to_lowercase();
    if runs_a_namesake(scenario, &members, selected_units(scenario), ' ', name) {
        return Err(NoCommand::Namesake);
    }
    let patterns = members.iter().map(|&member| {
        let name = literal_pattern(&titles(scenario, member, "\0")).replace('\0', separator);
        name + if matches!(member, Member::Test(_)) { "$" } else { separator }
    });
    Ok(vec![format!("--testNamePattern=^({})", patterns.collect::<Vec<_>>().join("|"))])
}

pub(super) fn file_arguments(scenario: &Scenario) -> Vec<String> {
    let files = selected_units(scenario).filter(|file| !file.name.is_empty());
    files.map(|file| path_argument(&file.name)).collect()
}
