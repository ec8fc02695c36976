//! A [`Plan`] as arguments for `replay`.

use super::Plan;
use crate::{
    render::format,
    scenario::{Loaded, Order, Overrides, RunnerKey, spell_names},
};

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
        let names = self.order.iter().map(|&test| &*input.scenario[test].name);
        let order = (!is_own).then(|| (RunnerKey::Order, spell_names(names)));
        let changes = order.into_iter().chain(self.setup.changes(&input.runner));
        let words = changes.flat_map(|(key, value)| {
            if as_flag(key) {
                [format!("--{key}"), value]
            } else {
                ["--set".into(), key.assign(value)]
            }
        });
        words.chain(["--seed".into(), self.seed.to_string()]).collect()
    }
}
