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
    command: |scenario, seed| Ok(command(scenario, seed)),
    listing_command: Some(listing_command),
    releases: "with pytest-randomly 4 or 5",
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
            let (module, first_run) =
                (import_name(&unit.name, &scenario.runner.packages), runs.len());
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
            files.push((keys.prepare(&module), first_run..runs.len()));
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

/// A unit's import name, which starts at the outermost of the `packages` around it. A unit that is
/// not a `.py` file is already that, as in `tests.test_cart`.
fn import_name(unit: &str, packages: &[String]) -> String {
    let Some(path) = unit.strip_suffix(".py") else {
        return if unit.is_empty() { UNNAMED_MODULE } else { unit }.into();
    };
    let mut folder_ends = path.rmatch_indices('/').map(|(end, _)| end);
    let outside = folder_ends.find(|&end| !packages.iter().any(|it| *it == path[..end]));
    path[outside.map_or(0, |end| end + 1)..].replace('/', ".")
}

fn file(unit: &Group) -> String {
    if unit.name.ends_with(".py") {
        unit.name.clone()
    } else {
        import_name(&unit.name, &[]).replace('.', "/") + ".py"
    }
}

fn node_id(scenario: &Scenario, member: Member) -> String {
    let unit = scenario[TestId(span(scenario, member).start)].unit;
    format!("{}::{}", file(&scenario[unit]), name_in_unit(scenario, member))
}

fn command(scenario: &Scenario, seed: Option<Seed>) -> Vec<String> {
    if let Some(seed) = seed.filter(|_| selection_joins_runs(scenario)) {
        let mut order = Vec::new();
        Pytest::new(scenario).arrange(seed, &mut order);
        order.retain(|&test| scenario[test].selected);
        return listing_command(scenario, &order);
    }
    // Unless it is told otherwise, pytest takes all files, by name.
    let unsorted = seed.is_none() && !units(scenario).is_sorted_by_key(file);
    let targets = match name_filter(scenario) {
        Some(members) => members.iter().map(|&member| node_id(scenario, member)).collect(),
        None if unsorted || is_filtered(scenario) => selected_units(scenario).map(file).collect(),
        None => Vec::new(),
    };
    with_options(scenario, seed, &targets)
}

fn listing_command(scenario: &Scenario, order: &[TestId]) -> Vec<String> {
    let ids: Vec<_> = order.iter().map(|&test| node_id(scenario, Member::Test(test))).collect();
    with_options(scenario, None, &ids)
}

fn with_options(scenario: &Scenario, seed: Option<Seed>, targets: &[String]) -> Vec<String> {
    let runner = &scenario.runner;
    let mut command = match seed {
        Some(seed) => words(&format!("pytest --randomly-seed={seed}")),
        None => words("pytest -p no:randomly"),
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

/// Whether some seed may give these node ids in this order.
///
/// Each file's tests must stand together. And the keys of names of one length are their CRCs xor one
/// number, of which each pair of such names in a sorted list gives away a bit.
#[cfg(feature = "real")]
pub(crate) fn pytest_randomly_can_give(ids: &[&str]) -> bool {
    use rustc_hash::{FxHashMap, FxHashSet};
    fn class(id: &str) -> &str {
        &id[..crate::scenario::separators(id).pop().unwrap_or(0)]
    }
    let mut files = FxHashSet::default();
    let mut bits = FxHashMap::default();
    for tests in ids.chunk_by(|a, b| a.split("::").next() == b.split("::").next()) {
        if !files.insert(tests[0].split("::").next()) {
            return false;
        }
        let runs = || tests.chunk_by(|a, b| class(a) == class(b));
        let classes: FxHashSet<_> = runs().map(|run| class(run[0])).collect();
        // A class may have parted the tests around it into several lists.
        let around: FxHashSet<_> = (classes.iter())
            .flat_map(|it| it.match_indices("::").map(|(end, _)| &it[..end]))
            .collect();
        for run in runs().filter(|run| !around.contains(class(run[0]))) {
            let mut latest = FxHashMap::default();
            for id in run {
                let crc = crc32fast::hash(id.as_bytes());
                let Some(earlier) = latest.insert(id.len(), crc).filter(|&it| it != crc) else {
                    continue;
                };
                let place = (earlier ^ crc).ilog2();
                let bit = earlier >> place & 1;
                if *bits.entry((id.len(), place)).or_insert(bit) != bit {
                    return false;
                }
            }
        }
    }
    true
}
