//! A suite's modules in the part of tests, so that a finder can blame one for what it does as it loads.

use super::{
    PytestSuite,
    plugin::{Mode, file_argument},
};
use crate::{
    detect::{Outcome, Test},
    real::hunt::{Contrast, HuntError, RealSuite, Reproduction, Trial},
};

pub(super) struct Imports<'a> {
    suite: &'a PytestSuite,
    victim: Test,
    /// The modules besides the victim's own, and then the victim.
    names: Vec<String>,
}

impl<'a> Imports<'a> {
    pub fn new(suite: &'a PytestSuite, victim: Test) -> Self {
        let own = &suite.addresses[victim.index()].0;
        let others = suite.modules.iter().filter(|&module| module != own);
        let names = others.chain([&suite.names[victim.index()]]).cloned().collect();
        Self { suite, victim, names }
    }

    /// The modules of `order` and the victim as `own`, in the order in which a real run loads them.
    fn targets(&self, order: &[Test], own: String) -> Vec<String> {
        let file = &self.suite.addresses[self.victim.index()].0;
        let is_chosen = |module: &String| order.iter().any(|it| self.names[it.index()] == *module);
        let chosen = self.suite.modules.iter().filter(|module| is_chosen(module));
        let mut targets: Vec<_> = chosen.map(|module| file_argument(module)).collect();
        let earlier = self.suite.modules.iter().take_while(|&module| module != file);
        targets.insert(earlier.filter(|module| is_chosen(module)).count(), own);
        targets
    }

    /// The arguments with which pytest loads the modules of `order`, and runs only the victim.
    fn printed(&self, order: &[Test]) -> Vec<String> {
        let suite = self.suite;
        let targets = self.targets(order, suite.addresses[self.victim.index()].argument());
        let mut words = [&suite.flags[..], &suite.calming, &targets].concat();
        for module in &order[..order.len() - 1] {
            let first = suite.addresses.iter().position(|it| it.0 == self.names[module.index()]);
            let file = first.and_then(|first| suite.names[first].split("::").next());
            words.extend(file.map(|file| format!("--deselect={file}::")));
        }
        words
    }

    /// Runs the victim in a fresh process, as the last of this suite's tests.
    fn launch(&self, mode: Mode, arguments: &[String]) -> Result<Trial, HuntError> {
        let Self { suite, victim, names } = self;
        suite.plugin.request(&[*victim], &suite.addresses, false)?;
        let Trial { outcome, ending, .. } = suite.plugin.launch(mode, arguments, &[*victim])?;
        let own = |tests: Vec<Test>| vec![Test(names.len() as u32 - 1); tests.len()];
        let outcome = Outcome { failed: own(outcome.failed), not_run: own(outcome.not_run) };
        Ok(Trial { outcome, ending, ..Trial::default() })
    }
}

impl RealSuite for Imports<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn run(&mut self, order: &[Test], _: Option<Test>) -> Result<Trial, HuntError> {
        let (suite, stand_in) = (self.suite, Test(self.names.len() as u32 - 1));
        let order = crate::real::hunt::through(order, Some(stand_in));
        let targets = self.targets(order, file_argument(&suite.addresses[self.victim.index()].0));
        let arguments = [&suite.flags[..], &suite.root, &targets].concat();
        Ok(Trial { order: order.into(), ..self.launch(Mode::Order, &arguments)? })
    }

    fn reproduction(&mut self, order: &[Test]) -> Reproduction {
        let mut words = [&self.suite.plugin.python, "-m", "pytest"].map(String::from).to_vec();
        words.extend(self.printed(order));
        Reproduction::new(words, &[self.victim], &self.suite.names)
    }

    fn confirm(&mut self, contrast: &Contrast) -> Result<Option<Reproduction>, HuntError> {
        let shown = contrast
            .is_shown_by(|order| Ok(self.launch(Mode::Watch, &self.printed(order))?.outcome))?;
        Ok((shown == Some(true)).then(|| self.reproduction(&contrast.failing)))
    }
}
