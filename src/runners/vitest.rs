//! `vitest --sequence.shuffle`: files, then describes and tests as two lists, drawn from a sine.

use super::{
    NoCommand, Shuffle, Tool, jest,
    permute::{Permutations, backward},
    seed::{Seed, Seeds},
    selection::{is_filtered, own_tests, selected_in, selected_units, units},
    words,
};
use crate::scenario::{GroupId, Isolate, Runner, Scenario, StrayFailure, TestId};

pub(super) const TOOL: Tool = Tool {
    defaults: |base| Runner {
        stray_failure: StrayFailure::FailsRun,
        ..(jest::TOOL.defaults)(base)
    },
    seeds: Seeds::picked(41),
    shuffle: Some(|scenario| Box::new(Vitest::new(scenario))),
    command,
    releases: "4 or 5",
    orders_units_itself: |runner| (!runner.order.is_shuffled()).then_some("file"),
    has_threads: false,
    ..Tool::PLAIN
};

struct Vitest {
    files: Vec<GroupId>,
    /// The describes and the tests of each group.
    children: Vec<(Vec<GroupId>, Vec<TestId>)>,
    permutations: Permutations,
    /// The draws, as fractions. Every list starts again from the first.
    fractions: Vec<f64>,
}

impl Vitest {
    fn new(scenario: &Scenario) -> Self {
        // A filter on files applies before their shuffle, and one on names after.
        let mut files: Vec<_> =
            selected_units(scenario).map(|file| scenario[TestId(file.tests.start)].unit).collect();
        files.sort_by_key(|&file| &scenario[file].name);
        let children: Vec<(Vec<_>, Vec<_>)> = scenario
            .groups
            .iter()
            .map(|group| (group.subgroups().collect(), own_tests(group).collect()))
            .collect();
        let lengths = children.iter().flat_map(|(describes, tests)| [describes.len(), tests.len()]);
        let permutations = Permutations::new(lengths.chain([files.len(), 2]));
        let fractions = vec![0.0; permutations.longest() - 1];
        Self { files, children, permutations, fractions }
    }

    fn walk(&self, blocks: &[GroupId], order: &mut Vec<TestId>) {
        let tests_first = self.permutations.apply(&[false, true]).next() == Some(&true);
        for block in self.permutations.apply(blocks) {
            let (describes, tests) = &self.children[block.index()];
            if tests_first {
                order.extend(self.permutations.apply(tests));
            }
            self.walk(describes, order);
            if !tests_first {
                order.extend(self.permutations.apply(tests));
            }
        }
    }
}

impl Shuffle for Vitest {
    fn arrange(&mut self, seed: Seed, order: &mut Vec<TestId>) {
        let mut angle = seed.0 as f64;
        for fraction in &mut self.fractions {
            let x = libm::sin(angle) * 10_000.0;
            *fraction = x - libm::floor(x);
            angle += 1.0;
        }
        self.permutations.redraw(|items| {
            let length = items.len() as u32;
            backward(items, |bound| {
                let fraction = self.fractions[(length - bound) as usize];
                ((fraction * f64::from(bound)) as u32).min(bound - 1)
            });
        });
        self.walk(&self.files, order);
    }
}

fn command(scenario: &Scenario, seed: Option<Seed>) -> Result<Vec<String>, NoCommand> {
    let runner = &scenario.runner;
    let mut command = words("npx vitest run");
    if let Some(seed) = seed {
        command.extend(["--sequence.shuffle".into(), format!("--sequence.seed={seed}")]);
    }
    command.extend((runner.isolate == Isolate::None).then(|| "--no-isolate".into()));
    command.push(format!("--maxWorkers={}", runner.processes));
    command.extend((runner.retries > 0).then(|| format!("--retry={}", runner.retries)));
    command.extend(runner.fail_fast.then(|| "--bail=1".into()));
    command.extend(jest::time_limit(scenario));
    // Titles are joined by ` > ` from version 5 on, and by a space before it.
    command.extend(jest::name_pattern(scenario, "( >)? ")?);
    // Where only some orders are known to be real, the suite may have further files.
    if is_filtered(scenario) || runner.real_orders.is_some() {
        command.extend(exclusions(scenario));
        command.extend(jest::file_arguments(scenario));
    }
    Ok(command)
}

/// A file's name selects every path that holds it, in any case, so `a.test.js` brings `data.test.js`.
fn exclusions(scenario: &Scenario) -> impl Iterator<Item = String> {
    let named = selected_units(scenario).filter(|file| !file.name.is_empty());
    let named: Vec<_> = named.map(|file| file.name.to_lowercase()).collect();
    let left_out = units(scenario).filter(|file| selected_in(scenario, file).next().is_none());
    let brought = left_out.filter(move |file| {
        let path = file.name.to_lowercase();
        named.iter().any(|name| path.contains(name))
    });
    brought.map(|file| format!("--exclude={}", literal_glob(&file.name)))
}

fn literal_glob(path: &str) -> String {
    let escaped = |c: char| if r"\*?[]{}()!".contains(c) { format!("\\{c}") } else { c.into() };
    path.chars().map(escaped).collect()
}
