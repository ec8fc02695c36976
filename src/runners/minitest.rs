//! minitest's `--seed`: classes, then each one's sorted methods, by Ruby's Mersenne Twister.

use super::{
    NoCommand, Shuffle, Tool,
    permute::{Permutations, backward},
    seed::{Seed, Seeds},
    selection::{bare_name, is_filtered, literal_pattern, own_tests},
    words,
};
use crate::scenario::{Order, Parallelism, Runner, Scenario, StrayFailure, TestId};
use rand_mt::Mt;

pub(super) const TOOL: Tool = Tool {
    defaults: |base| Runner {
        order: Order::Shuffle,
        parallel: Parallelism::Marked,
        stray_failure: StrayFailure::Ignored,
        ..base
    },
    // Wider than its own 16 bits, for the same reason as RSpec's.
    seeds: Seeds::picked(32),
    shuffle: Some(|scenario| Box::new(Minitest::new(scenario))),
    command: |scenario, seed| command(scenario, seed.ok_or(NoCommand::Order)?),
    releases: "5.19 to 6.0",
    has_processes: false,
    runs_tests_in_own_process: true,
    ..Tool::PLAIN
};

/// minitest's own classes, which have no tests but take places in the shuffle. Before 5.19 there
/// was a third.
const BUILT_IN_CLASSES: usize = 2;

struct Minitest {
    /// Each class's methods. A group that holds only groups is a Ruby module, not a class.
    classes: Vec<Vec<TestId>>,
    permutations: Permutations,
    /// The generator's outputs so far, kept because every list starts again from the first.
    outputs: Vec<u32>,
}

impl Minitest {
    fn new(scenario: &Scenario) -> Self {
        let mut classes = vec![Vec::new(); BUILT_IN_CLASSES];
        let mut groups: Vec<_> = scenario.groups.iter().collect();
        groups.sort_by_key(|group| group.tests.start);
        for group in groups {
            let mut methods: Vec<_> = own_tests(group).collect();
            methods.sort_by_key(|&method| &scenario[method].name);
            classes.extend((!methods.is_empty()).then_some(methods));
        }
        let permutations = Permutations::new(classes.iter().map(Vec::len).chain([classes.len()]));
        Self { classes, permutations, outputs: Vec::new() }
    }
}

impl Shuffle for Minitest {
    fn arrange(&mut self, seed: Seed, order: &mut Vec<TestId>) {
        let mut twister = seeded(seed.0.unsigned_abs());
        self.outputs.clear();
        self.permutations.redraw(|items| {
            let mut position = 0;
            backward(items, |bound| {
                loop {
                    if position == self.outputs.len() {
                        self.outputs.push(twister.next_u32());
                    }
                    let drawn = self.outputs[position] & (bound.next_power_of_two() - 1);
                    position += 1;
                    if drawn < bound {
                        return drawn;
                    }
                }
            });
        });
        for methods in self.permutations.apply(&self.classes) {
            order.extend(self.permutations.apply(methods));
        }
    }
}

/// Ruby seeds with the number's 32-bit words, but drops a highest word that is exactly 1.
fn seeded(seed: u128) -> Mt {
    let words = [0, 32, 64, 96].map(|shift| (seed >> shift) as u32);
    let highest = words.iter().rposition(|&word| word != 0).unwrap_or(0);
    match highest {
        0 => Mt::new(words[0]),
        _ if words[highest] == 1 => Mt::new_with_key(words[..highest].iter().copied()),
        _ => Mt::new_with_key(words[..=highest].iter().copied()),
    }
}

fn command(scenario: &Scenario, seed: Seed) -> Result<Vec<String>, NoCommand> {
    let mut options = vec![format!("--seed={seed}")];
    if is_filtered(scenario) {
        let selected = scenario.test_ids().filter(|&test| scenario[test].selected);
        let patterns = selected.map(|test| {
            let method = bare_name(scenario, test);
            literal_pattern(&match scenario[scenario[test].group].name.as_str() {
                "" => method.into(),
                class => format!("{class}#{method}"),
            })
        });
        // Rake hands these options to a shell.
        let filter = format!("/^({})$/", patterns.collect::<Vec<_>>().join("|"));
        let filter = shlex::try_quote(&filter).map_err(|_| NoCommand::Filter)?;
        options.push(format!("--name={filter}"));
    }
    let mut command = words("rake test");
    command.push(format!("TESTOPTS={}", options.join(" ")));
    Ok(command)
}
