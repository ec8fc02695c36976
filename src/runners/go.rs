//! `go test -shuffle`: each package's top-level tests, once, before `-run` filters them.

use super::{
    Shuffle, Tool,
    go_rand::Rand,
    permute::{Permutations, backward},
    seed::{Seed, Seeds},
    selection::{
        is_filtered, literal_pattern, name_filter, name_in_unit, selected_units, span, units,
    },
    words,
};
use crate::scenario::{DEFAULT_TIMEOUT, Isolate, Parallelism, Runner, Scenario, TestId, Ties};
use std::{ops::Range, time::Duration};

pub(super) const TOOL: Tool = Tool {
    defaults: |base| Runner {
        isolate: Isolate::Unit,
        parallel: Parallelism::Marked,
        process_timeout: Some(DEFAULT_TIMEOUT),
        crash_unwinds: true,
        ..base
    },
    seeds: Seeds::picked(63).within(i64::MIN as i128..=i64::MAX as i128),
    shuffle: Some(|scenario| Box::new(Go::new(scenario))),
    command: |scenario, seed| Some(command(scenario, seed)),
    repeats_passes: true,
    detects_races: true,
    resumes_in_random_order: true,
    // Go's scheduler runs the goroutine that became ready last before those in its queue.
    ties_on_one_core: Ties::Last,
    ..Tool::PLAIN
};

struct Go {
    /// For each package, the leaves of each top-level test.
    packages: Vec<Vec<Range<u32>>>,
    permutations: Permutations,
    rand: Rand,
}

impl Go {
    fn new(scenario: &Scenario) -> Self {
        let packages: Vec<Vec<_>> = units(scenario)
            .map(|unit| unit.members.iter().map(|&member| span(scenario, member)).collect())
            .collect();
        let permutations = Permutations::new(packages.iter().map(Vec::len));
        Self { packages, permutations, rand: Rand::new() }
    }
}

impl Shuffle for Go {
    fn arrange(&mut self, seed: Seed, order: &mut Vec<TestId>) {
        self.rand.seed(seed.0 as i64);
        self.permutations.redraw(|items| {
            self.rand.restart();
            backward(items, |bound| self.rand.below(bound));
        });
        for package in &self.packages {
            for leaves in self.permutations.apply(package) {
                leaves.clone().for_each(|leaf| order.push(TestId(leaf)));
            }
        }
    }
}

/// The same shuffle for a real package, of which only the number of tests is known.
pub(crate) struct GoOrders {
    order: Vec<u32>,
    rand: Rand,
}

impl GoOrders {
    pub(crate) fn new() -> Self {
        Self { order: Vec::new(), rand: Rand::new() }
    }

    /// The source positions of `tests` top-level tests, in the order in which `seed` runs them.
    pub(crate) fn of(&mut self, seed: i64, tests: usize) -> &[u32] {
        self.order.clear();
        self.order.extend(0..tests as u32);
        self.rand.seed(seed);
        self.rand.restart();
        backward(&mut self.order, |bound| self.rand.below(bound));
        &self.order
    }
}

fn command(scenario: &Scenario, seed: Option<Seed>) -> Vec<String> {
    let runner = &scenario.runner;
    let packages = packages(scenario);
    let mut command = words("go test");
    command.extend(seed.map(|seed| format!("-shuffle={seed}")));
    // Even `-count=1` is needed, or Go may print a cached result.
    command.push(format!("-count={}", runner.count));
    command.extend(runner.cores.map(|cores| format!("-cpu={cores}")));
    let marks = scenario.tests.iter().map(|test| test.parallel);
    if marks
        .chain(scenario.groups.iter().map(|group| group.parallel))
        .any(|mark| mark == Some(true))
    {
        command.push(format!("-parallel={}", runner.threads));
    }
    if selected_units(scenario).count() > 1 {
        command.push(format!("-p={}", runner.processes));
    }
    command.extend(runner.race.then(|| "-race".into()));
    command.extend(runner.fail_fast.then(|| "-failfast".into()));
    if runner.process_timeout != Some(DEFAULT_TIMEOUT) {
        let limit = Duration::from_nanos(runner.process_timeout.unwrap_or(0) as u64);
        command.push(format!("-timeout={limit:?}"));
    }
    if let Some(members) = name_filter(scenario) {
        let patterns = members.iter().map(|&member| {
            let path = literal_pattern(name_in_unit(scenario, member)).replace("::", "/");
            format!("^{}$", path.replace('/', "$/^"))
        });
        command.push(format!("-run={}", patterns.collect::<Vec<_>>().join("|")));
    }
    command.extend(packages);
    command
}

/// The package arguments, which also set the order of packages.
fn packages(scenario: &Scenario) -> Vec<String> {
    let names: Vec<_> = selected_units(scenario).map(|unit| unit.name.as_str()).collect();
    if names.len() > 1 && names.is_sorted() && !is_filtered(scenario) {
        return words("./...");
    }
    let argument = |name: &str| {
        let host = name.split('/').next().unwrap_or(name);
        match name {
            "" => ".".into(),
            _ if host.contains('.') && !host.starts_with('-') => name.into(),
            _ => format!("./{name}"),
        }
    };
    names.into_iter().map(argument).collect()
}
