//! JUnit Jupiter's `MethodOrderer.Random`: each class's methods, sorted by hash, then shuffled.

use super::{
    NoCommand, Shuffle, Tool,
    permute::{Permutations, backward},
    seed::{Seed, Seeds},
    selection::{bare_name, name_filter, own_tests, selected_units},
    stated_timeout, words,
};
use crate::scenario::{Group, GroupId, Runner, Scenario, StrayFailure, TestId};

pub(super) const TOOL: Tool = Tool {
    defaults: |base| Runner { stray_failure: StrayFailure::Ignored, ..base },
    seeds: Seeds::picked(48).within(i64::MIN as i128..=i64::MAX as i128),
    shuffle: Some(|scenario| Box::new(Junit::new(scenario))),
    command: |scenario, seed| command(scenario, seed.ok_or(NoCommand::Order)?),
    releases: "5.14 or 6.0",
    runs_tests_in_own_process: true,
    ..Tool::PLAIN
};

/// The class of the tests that name none.
const UNNAMED_CLASS: &str = "ScenarioTest";

/// One test, or the invocations of a parameterised one, which stay together and in order.
type Method = Vec<TestId>;

struct Junit {
    /// The selected methods of each class, with a nested class after the one around it.
    classes: Vec<Vec<Method>>,
    permutations: Permutations,
}

impl Junit {
    fn new(scenario: &Scenario) -> Self {
        let mut classes = Vec::new();
        collect(scenario, &scenario[GroupId::ROOT], &mut classes);
        let permutations = Permutations::new(classes.iter().map(Vec::len));
        Self { classes, permutations }
    }
}

/// Reports write a method with its parameters and the number of an invocation, as `rounds(int)[2]`.
fn signature(scenario: &Scenario, test: TestId) -> &str {
    let name = bare_name(scenario, test);
    name.find(")[").map_or(name, |end| &name[..=end])
}

fn collect(scenario: &Scenario, class: &Group, classes: &mut Vec<Vec<Method>>) {
    let mut tests: Vec<_> = own_tests(class).filter(|&test| scenario[test].selected).collect();
    tests.sort_by_cached_key(|&test| {
        let signature = signature(scenario, test);
        let name = signature.split('(').next().unwrap_or(signature);
        let hash = name
            .encode_utf16()
            .fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        (hash, signature)
    });
    let methods = tests.chunk_by(|&a, &b| signature(scenario, a) == signature(scenario, b));
    classes.push(methods.map(Vec::from).collect());
    class.subgroups().for_each(|nested| collect(scenario, &scenario[nested], classes));
}

impl Shuffle for Junit {
    fn arrange(&mut self, seed: Seed, order: &mut Vec<TestId>) {
        self.permutations.redraw(|items| {
            let mut random = JavaRandom(seed.0 as u64 ^ JavaRandom::MULTIPLIER);
            backward(items, |bound| random.below(bound));
        });
        for methods in &self.classes {
            order.extend(self.permutations.apply(methods).flatten());
        }
    }
}

/// `java.util.Random`, whose state is the low 48 bits.
struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    fn below(&mut self, bound: u32) -> u32 {
        loop {
            self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11);
            let bits = (self.0 << 16 >> 33) as u32;
            if bound.is_power_of_two() {
                return ((u64::from(bits) * u64::from(bound)) >> 31) as u32;
            }
            let drawn = bits % bound;
            if bits - drawn + bound <= 1 << 31 {
                return drawn;
            }
        }
    }
}

fn command(scenario: &Scenario, seed: Seed) -> Result<Vec<String>, NoCommand> {
    let mut command = words("java org.junit.platform.console.ConsoleLauncher execute");
    let mut configure = |setting: String| command.push(format!("--config=junit.jupiter.{setting}"));
    configure("testmethod.order.default=org.junit.jupiter.api.MethodOrderer$Random".into());
    configure(format!("execution.order.random.seed={seed}"));
    if let Some(limit) = stated_timeout(scenario) {
        configure(format!("execution.timeout.default={}ms", limit.as_millis().max(1)));
    }
    let class = |group: &Group| match group.name.as_str() {
        "" => UNNAMED_CLASS.to_owned(),
        name => name.replace("::", "$"),
    };
    if name_filter(scenario).is_none() {
        let classes = selected_units(scenario).map(class);
        command.extend(classes.map(|class| format!("--select-class={class}")));
    } else {
        // Methods that are named enter the shuffle in the order given, unsorted.
        for method in Junit::new(scenario).classes.iter().flatten() {
            let (group, name) =
                (&scenario[scenario[method[0]].group], signature(scenario, method[0]));
            let is_whole = name == bare_name(scenario, method[0])
                || own_tests(group).filter(|&it| signature(scenario, it) == name).count()
                    == method.len();
            if !is_whole {
                return Err(NoCommand::Filter);
            }
            command.push(format!("--select-method={}#{name}", class(group)));
        }
    }
    Ok(command)
}
