//! `go test -shuffle`: each package's top-level tests, once, before `-run` filters them.

use super::{
    NoCommand, Shuffle, Tool,
    go_rand::Rand,
    permute::{Permutations, backward},
    seed::{Seed, Seeds},
    selection::{
        cover, is_filtered, literal_pattern, name_filter, name_in_unit, runs_a_namesake,
        selected_units, span, units,
    },
    titles::titles,
    words,
};
use crate::scenario::{
    DEFAULT_TIMEOUT, Isolate, Member, Parallelism, Runner, Scenario, TestId, Ties,
};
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
    command,
    releases: "1.26",
    repeats_passes: true,
    detects_races: true,
    resumes_in_random_order: true,
    // Go's scheduler runs the goroutine that became ready last before those in its queue.
    ties_on_one_core: Ties::Last,
    ..Tool::PLAIN
};

/// What a top-level function is. Go runs the kinds in this order, and shuffles only the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum GoKind {
    Test,
    Fuzz,
    Example,
}

impl GoKind {
    pub(crate) fn of(name: &str) -> Self {
        let is =
            |kind| name.strip_prefix(kind).is_some_and(|it| !it.starts_with(char::is_lowercase));
        if is("Fuzz") {
            Self::Fuzz
        } else if is("Example") {
            Self::Example
        } else {
            Self::Test
        }
    }
}

fn kind(scenario: &Scenario, member: Member) -> GoKind {
    GoKind::of(name_in_unit(scenario, member))
}

struct Go {
    packages: Vec<Package>,
    permutations: Permutations,
    rand: Rand,
}

/// The leaves of each top-level function.
struct Package {
    tests: Vec<Range<u32>>,
    others: Vec<Range<u32>>,
}

impl Go {
    fn new(scenario: &Scenario) -> Self {
        let packages = units(scenario).map(|unit| {
            let mut members = unit.members.clone();
            members.sort_by_key(|&member| kind(scenario, member));
            let shuffled = members.partition_point(|&it| kind(scenario, it) == GoKind::Test);
            let mut tests: Vec<_> = members.iter().map(|&member| span(scenario, member)).collect();
            Package { others: tests.split_off(shuffled), tests }
        });
        let packages: Vec<_> = packages.collect();
        let permutations = Permutations::new(packages.iter().map(|it| it.tests.len()));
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
            for leaves in self.permutations.apply(&package.tests).chain(&package.others) {
                leaves.clone().for_each(|leaf| order.push(TestId(leaf)));
            }
        }
    }
}

/// The same shuffle for a real package, of which only the number of tests is known.
#[cfg(feature = "real")]
pub(crate) struct GoOrders {
    order: Vec<u32>,
    rand: Rand,
}

#[cfg(feature = "real")]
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

fn command(scenario: &Scenario, seed: Option<Seed>) -> Result<Vec<String>, NoCommand> {
    let runner = &scenario.runner;
    let mut functions = selected_units(scenario).map(|unit| unit.members.iter());
    if seed.is_none() && !functions.all(|all| all.is_sorted_by_key(|&it| kind(scenario, it))) {
        return Err(NoCommand::Order);
    }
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
    // Where only some orders are known to be real, the packages may have further tests.
    let members =
        name_filter(scenario).or_else(|| runner.real_orders.as_ref().map(|_| cover(scenario)));
    if let Some(members) = members {
        let name = |member| titles(scenario, member, "/");
        if runs_a_namesake(scenario, &members, selected_units(scenario), '/', name) {
            return Err(NoCommand::Namesake);
        }
        let patterns = members
            .iter()
            .map(|&member| format!("^{}$", literal_pattern(&name(member)).replace('/', "$/^")));
        command.push(format!("-run={}", patterns.collect::<Vec<_>>().join("|")));
    }
    command.extend(packages);
    Ok(command)
}

/// The package arguments, which also set the order of packages.
fn packages(scenario: &Scenario) -> Vec<String> {
    let names: Vec<_> = selected_units(scenario).map(|unit| unit.name.as_str()).collect();
    let is_import_path = |name: &str| {
        let first = name.split('/').next().unwrap_or(name);
        !first.starts_with('-')
            && (first.contains('.') || scenario.runner.packages.iter().any(|it| it == first))
    };
    // Import paths come from a real module, which may have further packages.
    let are_all = !is_filtered(scenario) && !names.iter().any(|name| is_import_path(name));
    if names.len() > 1 && names.is_sorted() && are_all {
        return words("./...");
    }
    let argument = |name: &str| match name {
        "" => ".".into(),
        _ if is_import_path(name) => name.into(),
        _ => format!("./{name}"),
    };
    names.into_iter().map(argument).collect()
}
