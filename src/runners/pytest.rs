//! pytest-randomly: files, runs of tests in one class, and tests, each sorted by a CRC-32.

use super::{
    Shuffle, Tool,
    permute::Keyed,
    seed::{Seed, Seeds},
    selection::{
        is_filtered, name_filter, name_in_unit, path_argument, selected_units, span, units,
    },
    stated_timeout, with_decimal, words,
};
use crate::scenario::{Distribute, Group, Member, Order, Runner, Scenario, StrayFailure, TestId};
use crc32fast::Hasher;
use std::ops::Range;

pub(super) const TOOL: Tool = Tool {
    defaults: |base| Runner {
        order: Order::Shuffle,
        distribute: Distribute::Test,
        stray_failure: StrayFailure::Ignored,
        ..base
    },
    seeds: Seeds::picked(32),
    shuffle: Some(|scenario| Box::new(Pytest::new(scenario))),
    command: |scenario, seed| Some(command(scenario, seed)),
    takes_any_order: true,
    has_threads: false,
    runs_tests_in_own_process: true,
    splits_units: true,
    ..Tool::PLAIN
};

/// The module of the tests that name no file.
const UNNAMED_MODULE: &str = "test_scenario";

struct Pytest {
    /// Each file, with its range of `runs`.
    files: Vec<(Text, Range<usize>)>,
    /// Each run of neighbours with the same class, with its range of `tests`.
    runs: Vec<(Text, Range<usize>)>,
    tests: Vec<Text>,
    keys: Keys,
    /// Room to sort each of the three levels.
    sorted: [Vec<Keyed>; 3],
}

impl Pytest {
    fn new(scenario: &Scenario) -> Self {
        let mut keys = Keys::default();
        let tests = scenario
            .test_ids()
            .map(|test| keys.prepare(&node_id(scenario, Member::Test(test))))
            .collect();
        let (mut files, mut runs) = (Vec::new(), Vec::new());
        for unit in units(scenario) {
            let (module, first_run) = (module(&unit.name), runs.len());
            let mut start = unit.tests.start as usize;
            for run in
                scenario.tests[start..unit.tests.end as usize].chunk_by(|a, b| a.group == b.group)
            {
                let class = if run[0].group == run[0].unit {
                    "None".into()
                } else {
                    let class = name_in_unit(scenario, Member::Group(run[0].group));
                    format!("{module}.{}", class.replace("::", "."))
                };
                runs.push((keys.prepare(&class), start..start + run.len()));
                start += run.len();
            }
            files.push((keys.prepare(module), first_run..runs.len()));
        }
        Self { files, runs, tests, keys, sorted: Default::default() }
    }
}

impl Shuffle for Pytest {
    fn arrange(&mut self, seed: Seed, order: &mut Vec<TestId>) {
        self.keys.seed(seed);
        let [files, runs, tests] = &mut self.sorted;
        for file in self.keys.sort(0..self.files.len(), |i| self.files[i].0, files) {
            for run in self.keys.sort(self.files[file].1.clone(), |i| self.runs[i].0, runs) {
                let sorted = self.keys.sort(self.runs[run].1.clone(), |i| self.tests[i], tests);
                order.extend(sorted.map(|test| TestId(test as u32)));
            }
        }
    }
}

/// The CRC-32 of `SEED::text` for many texts. A CRC is linear, so that is one number for the text
/// xor one for the seed and the text's length, and a run hashes no name.
#[derive(Default)]
struct Keys {
    /// The distinct lengths, ascending.
    lengths: Vec<usize>,
    /// By length: the CRC of `SEED::` and that many zeros.
    masks: Vec<u32>,
    zeros: Vec<u8>,
    fresh: Hasher,
}

#[derive(Clone, Copy)]
struct Text {
    length: u32,
    crc: u32,
}

impl Keys {
    fn prepare(&mut self, text: &str) -> Text {
        let length = text.len();
        if let Err(place) = self.lengths.binary_search(&length) {
            self.lengths.insert(place, length);
            self.zeros.resize(self.zeros.len().max(length), 0);
            self.masks.resize(self.zeros.len() + 1, 0);
        }
        let crc = crc32fast::hash(text.as_bytes()) ^ crc32fast::hash(&self.zeros[..length]);
        Text { length: length as u32, crc }
    }

    fn seed(&mut self, seed: Seed) {
        let mut hasher = self.fresh.clone();
        with_decimal(seed, |digits| hasher.update(digits));
        hasher.update(b"::");
        let mut hashed = 0;
        for &length in &self.lengths {
            hasher.update(&self.zeros[hashed..length]);
            self.masks[length] = hasher.clone().finalize();
            hashed = length;
        }
    }

    fn sort<'a>(
        &self,
        indexes: Range<usize>,
        text: impl Fn(usize) -> Text,
        room: &'a mut Vec<Keyed>,
    ) -> impl Iterator<Item = usize> + 'a {
        room.clear();
        room.extend(indexes.map(|index| {
            let text = text(index);
            Keyed::new(text.crc ^ self.masks[text.length as usize], index)
        }));
        room.sort_unstable();
        room.iter().map(|keyed| keyed.index())
    }
}

/// A unit's import name. One that is not a `.py` file is already that, as in `tests.test_cart`.
fn module(unit: &str) -> &str {
    match unit.strip_suffix(".py") {
        Some(path) => path.rsplit('/').next().unwrap_or(path),
        None if unit.is_empty() => UNNAMED_MODULE,
        None => unit,
    }
}

fn file(unit: &Group) -> String {
    if unit.name.ends_with(".py") {
        unit.name.clone()
    } else {
        module(&unit.name).replace('.', "/") + ".py"
    }
}

fn node_id(scenario: &Scenario, member: Member) -> String {
    let unit = scenario[TestId(span(scenario, member).start)].unit;
    format!("{}::{}", file(&scenario[unit]), name_in_unit(scenario, member))
}

fn command(scenario: &Scenario, seed: Option<Seed>) -> Vec<String> {
    let runner = &scenario.runner;
    let spelt_out = match (&runner.order, seed) {
        (Order::List(tests), _) => Some(tests.clone()),
        (Order::Reverse, _) => Some(scenario.test_ids().rev().collect()),
        (_, Some(seed)) if selection_joins_runs(scenario) => {
            let mut order = Vec::new();
            Pytest::new(scenario).arrange(seed, &mut order);
            Some(order)
        }
        _ => None,
    };
    let mut command = match (seed, &spelt_out) {
        (Some(seed), None) => words(&format!("pytest --randomly-seed={seed}")),
        _ => words("pytest -p no:randomly"),
    };
    if runner.processes > 1 {
        command.push(format!("--numprocesses={}", runner.processes));
        command.extend((runner.distribute == Distribute::Unit).then(|| "--dist=loadfile".into()));
    }
    command.extend((runner.retries > 0).then(|| format!("--reruns={}", runner.retries)));
    if let Some(limit) = stated_timeout(scenario) {
        command.push(format!("--timeout={}", limit.as_secs_f64()));
    }
    command.extend(runner.fail_fast.then(|| "--exitfirst".into()));
    let members = spelt_out.map(|order| {
        let selected = order.into_iter().filter(|&test| scenario[test].selected);
        selected.map(Member::Test).collect()
    });
    // Unless it is told otherwise, pytest takes all files, by name.
    let unsorted = seed.is_none() && !units(scenario).is_sorted_by_key(file);
    let targets = match members.or_else(|| name_filter(scenario)) {
        Some(members) => members.iter().map(|&member| node_id(scenario, member)).collect(),
        None if unsorted || is_filtered(scenario) => selected_units(scenario).map(file).collect(),
        None => Vec::new(),
    };
    command.extend(targets.iter().map(|target| path_argument(target)));
    command
}

/// Whether the selection leaves out all that parts two runs of one class. Given just those node
/// ids, pytest would shuffle them as one run, so the command has to spell out the order.
fn selection_joins_runs(scenario: &Scenario) -> bool {
    let runs = scenario.tests.chunk_by(|a, b| a.group == b.group);
    let kept = runs.filter(|run| run.iter().any(|test| test.selected));
    let classes: Vec<_> = kept.map(|run| run[0].group).collect();
    classes.windows(2).any(|pair| pair[0] == pair[1])
}
