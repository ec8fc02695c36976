//! One run, and the arguments of `replay` that repeat it.

use super::Setup;
use crate::{
    render::format,
    scenario::{Loaded, Order, Overrides, RunnerKey, RunnerValue, TestId},
    sim::Seed,
};

/// A run that can be replayed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The tests to run.
    pub order: Vec<TestId>,
    /// How to run them.
    pub setup: Setup,
    /// The seed.
    pub seed: Seed,
}

impl Plan {
    /// What to add to `flakesim replay` and the words of `input` to make this run.
    pub fn arguments(&self, input: &Loaded) -> Vec<String> {
        // A flag beats any `--set`, so only a flag can undo one that the user gave.
        self.words(input, |key| input.overrides.flags.iter().any(|(given, _)| *given == key))
    }

    /// The whole command, for a shell.
    pub fn command(&self, input: &Loaded) -> String {
        format::replay(&input.words(), &self.words(input, |key| Overrides::FLAGS.contains(&key)))
    }

    fn words(&self, input: &Loaded, as_flag: impl Fn(RunnerKey) -> bool) -> Vec<String> {
        let is_own = (input.runner.order == Order::Declared || input.tests.len() == 1)
            && self.order.iter().copied().eq(input.test_ids());
        let order =
            if is_own { input.runner.order.clone() } else { Order::List(self.order.clone()) };
        let assignments = self.setup.with(RunnerValue::Order(order)).assignments(input);
        let mut words = Vec::new();
        for (key, value) in assignments.expect("results hold no plan with edits") {
            if as_flag(key) {
                words.extend([format!("--{key}"), value]);
            } else {
                words.extend(["--set".into(), key.assign(value)]);
            }
        }
        words.extend(["--seed".into(), self.seed.to_string()]);
        words
    }
}
