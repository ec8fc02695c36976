//! One run, and the arguments of `replay` that repeat it.

use super::Setup;
use crate::{
    scenario::{Loaded, Order, RunnerValue, TestId},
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
        self.ordered(input).arguments(input, self.seed)
    }

    /// The whole command, for a shell.
    pub fn command(&self, input: &Loaded) -> String {
        self.ordered(input).command(input, self.seed)
    }

    fn ordered(&self, input: &Loaded) -> Setup {
        let is_own = (input.runner.order == Order::Declared || input.tests.len() == 1)
            && self.order.iter().copied().eq(input.test_ids());
        let order =
            if is_own { input.runner.order.clone() } else { Order::List(self.order.clone()) };
        self.setup.with(RunnerValue::Order(order))
    }
}
