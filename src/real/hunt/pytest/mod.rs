//! A pytest suite, run through a plug-in that sets the order.
//!
//! Every probe imports all the suite's modules, as a real run does.

mod commands;
mod imports;
mod plugin;
mod server;

use super::{
    Contrast, HuntError, RealSuite, Reproduction, Rules, State, Trial,
    launch::{Ending, Launcher},
    listed_names, through,
};
use crate::{detect::Test, sim::Seed};
use commands::Form;
use plugin::{Address, Mode, Plugin};
use rustc_hash::FxHashMap;
use server::Server;
use std::time::Duration;

/// The tests that pytest collects.
#[derive(Debug)]
pub struct PytestSuite {
    /// First, so that it ends before its folder goes.
    server: Option<Server>,
    may_fork: bool,
    plugin: Plugin,
    paths: Vec<String>,
    /// The user's options.
    flags: Vec<String>,
    /// The options that make pytest run all the tests that it is given, once and in that order.
    calming: Vec<String>,
    /// The options that keep pytest's root and settings, whichever files it is given.
    root: Vec<String>,
    /// The files that were imported, in that order, with or without tests.
    modules: Vec<String>,
    names: Vec<String>,
    addresses: Vec<Address>,
    ids: FxHashMap<String, Test>,
    failing_order: Option<Vec<Test>>,
}

impl PytestSuite {
    /// Collects the tests under `paths` with `python -m pytest`. `seed` is one of pytest-randomly's
    /// that fails.
    pub fn collect(
        python: &str,
        paths: &[String],
        flags: &[String],
        seed: Option<Seed>,
        timeout: Duration,
    ) -> Result<Self, HuntError> {
        let mut flags = flags.to_vec();
        flags.extend(seed.map(|seed| format!("--randomly-seed={seed}")));
        let plugin = Plugin::new(python, Launcher::new(timeout)?)?;
        let mut command = plugin.command(Mode::Serve, &[&flags, paths].concat())?;
        let server = Server::start(&mut command, &plugin.launcher)?;
        let Some(listing) = plugin.listing()? else {
            let how = plugin.launcher.describe(server.err().unwrap_or(Ending::TimedOut));
            return Err(HuntError::Unusable(format!("pytest could not collect the tests: {how}")));
        };
        let (mut names, mut addresses, mut ids) = (Vec::new(), Vec::new(), FxHashMap::default());
        for (name, address) in listing.tests {
            if !ids.contains_key(&name) {
                ids.insert(name.clone(), Test(names.len() as u32));
                names.push(name);
                addresses.push(address);
            }
        }
        if names.is_empty() {
            return Err(HuntError::Unusable("pytest found no tests".into()));
        }
        Ok(Self {
            server: server.ok(),
            may_fork: true,
            plugin,
            paths: paths.into(),
            flags,
            calming: listing.flags,
            root: listing.root,
            modules: listing.modules,
            failing_order: seed.map(|_| Test::all(names.len()).collect()),
            names,
            addresses,
            ids,
        })
    }

    /// Takes the order that fails from a list of node ids, one to a line.
    pub fn fails_in(&mut self, order: &str) -> Result<(), HuntError> {
        let tests = listed_names(order)?.into_iter().map(|name| {
            let unknown = || {
                HuntError::Unusable(format!(
                    "the order names {name:?}, which pytest did not collect"
                ))
            };
            self.ids.get(&name).copied().ok_or_else(unknown)
        });
        self.failing_order = Some(tests.collect::<Result<_, _>>()?);
        Ok(())
    }

    /// Runs every probe in a fresh process from now on.
    pub fn never_fork(&mut self) {
        self.server = None;
    }

    /// Runs `order` in a fork or else in a fresh process.
    fn probe(&mut self, order: &[Test], names_state: bool) -> Result<Trial, HuntError> {
        self.plugin.request(order, &self.addresses, names_state)?;
        if let Some(server) = self.server.as_mut().filter(|_| self.may_fork) {
            match self.plugin.run(order, |launcher, journal| server.probe(launcher, journal))? {
                Some(trial) => return Ok(trial),
                None => self.server = None,
            }
        }
        self.plugin.launch(Mode::Order, &[&self.flags[..], &self.paths].concat(), order)
    }
}

impl RealSuite for PytestSuite {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn run(&mut self, order: &[Test], victim: Option<Test>) -> Result<Trial, HuntError> {
        self.probe(through(order, victim), false)
    }

    fn reproduction(&mut self, order: &[Test]) -> Reproduction {
        self.printed(Form::Tests, order)
    }

    fn failing_order(&mut self) -> Option<Vec<Test>> {
        self.failing_order.clone()
    }

    /// Takes a node id, the test as it is named from here, or its bare name if that is unique.
    fn find(&self, name: &str) -> Option<Test> {
        let (plain, ending) = (name.trim_start_matches("./"), format!("::{name}"));
        let mut matches = Test::all(self.names.len()).filter(|test| {
            self.addresses[test.index()].argument() == plain
                || self.names[test.index()].ends_with(&ending)
        });
        let exact = self.ids.get(name).copied();
        exact.or_else(|| matches.next().filter(|_| matches.next().is_none()))
    }

    fn set_rules(&mut self, rules: Rules) {
        self.plugin.launcher.rules = rules;
    }

    fn confirm(&mut self, contrast: &Contrast) -> Result<Option<Reproduction>, HuntError> {
        let mut form = Form::Tests;
        loop {
            let shown = contrast.is_shown_by(|order| Ok(self.run_printed(form, order)?.outcome))?;
            form = match (shown, form) {
                (Some(true), _) => return Ok(Some(self.printed(form, &contrast.failing))),
                (None, Form::Tests) => Form::Functions,
                (_, Form::Tests | Form::Functions) => Form::Script,
                (_, Form::Script) => return Ok(None),
            };
        }
    }

    fn set_forking(&mut self, allowed: bool) -> bool {
        std::mem::replace(&mut self.may_fork, allowed) && self.server.is_some()
    }

    fn imports(&mut self, victim: Test) -> Option<Box<dyn RealSuite + '_>> {
        Some(Box::new(imports::Imports::new(self, victim)))
    }

    fn state_after(&mut self, tests: &[Test]) -> Result<Option<Vec<State>>, HuntError> {
        self.probe(tests, true)?;
        Ok(self.plugin.state()?)
    }
}
