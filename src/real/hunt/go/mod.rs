//! A Go package, built once. A probe is its test binary, with the order in a file.

mod build;
mod output;
mod seeds;

use super::{
    Contrast, HuntError, RealSuite, Reproduction, Rules, Trial,
    launch::{Journal, Launcher, Results},
};
use crate::detect::Test;
use build::{Binary, Kind};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use seeds::{Seeds, Shuffle};
use std::{fs, process::Command, time::Duration};

/// A longer pattern nears what systems allow in an argument.
const LONGEST_PATTERN: usize = 100_000;

/// The top-level tests, fuzz targets and examples of one package.
pub struct GoPackage {
    package: String,
    flags: Vec<String>,
    binary: Binary,
    /// The functions, and then the subtests that may be to blame for the victim.
    names: Vec<String>,
    /// That of each function.
    kinds: Vec<Kind>,
    ids: FxHashMap<String, Test>,
    seed: Shuffle,
    seeds: Seeds,
    /// A subtest whose result stands for its top-level test's.
    subtest: Option<(Test, String)>,
    /// The tests that have called `t.Parallel()`. They resume after all serial ones.
    parallel: FxHashSet<Test>,
    launcher: Launcher,
}

impl GoPackage {
    /// Builds the test binary. `flags` are those of `go test`, and `seed` is one that fails.
    pub fn build(
        package: &str,
        flags: &[String],
        seed: Option<i64>,
        timeout: Duration,
    ) -> Result<Self, HuntError> {
        let launcher = Launcher::new(timeout)?;
        let binary = Binary::build(package, flags, &launcher)?;
        let (mut names, mut kinds, mut shuffled) = (Vec::new(), Vec::new(), Vec::new());
        let mut ids = FxHashMap::default();
        // `pkg` and `pkg_test` may each have a function of one name. `-run` takes them as one.
        for (kind, name) in binary.list(&launcher)? {
            let test = *ids.entry(name).or_insert_with_key(|name| {
                names.push(name.clone());
                kinds.push(kind);
                Test(names.len() as u32 - 1)
            });
            if kind == Kind::Test {
                shuffled.push(test);
            }
        }
        if names.is_empty() {
            return Err(HuntError::Unusable(format!("{package} has no tests")));
        }
        Ok(Self {
            package: package.into(),
            flags: flags.into(),
            binary,
            seeds: Seeds::new(shuffled, seed),
            names,
            kinds,
            ids,
            seed,
            subtest: None,
            parallel: FxHashSet::default(),
            launcher,
        })
    }

    /// A name as Go prints it, from that or from the form that `import` gives it.
    fn own_name(&self, name: &str) -> String {
        let imported =
            name.strip_prefix(&self.binary.import_path).and_then(|it| it.strip_prefix("::"));
        imported.map_or(name.into(), |it| it.replace("::", "/").replace('∶', ":")).replace(' ', "_")
    }

    /// Adds the subtests that run before `victim` beside it, or beside one of its parents.
    fn add_siblings(&mut self, top: Test, victim: &str) -> Result<(), HuntError> {
        self.run(&[top], None)?;
        let seen = output::read(&self.launcher.output())?;
        let is_parallel = seen.get(victim).is_some_and(|it| it.is_parallel);
        let holds = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'))
        };
        for name in seen.keys().take_while(|&name| is_parallel || name != victim) {
            let parent = name.rsplit_once('/').map_or("", |(parent, _)| parent);
            if holds(parent, victim) && name != victim && !holds(name, victim) {
                self.ids.insert(name.clone(), Test(self.names.len() as u32));
                self.names.push(name.clone());
            }
        }
        Ok(())
    }

    /// A pattern for the subtests that `order` leaves out, if there are any.
    fn skipped_subtests(&self, order: &[Test]) -> Option<String> {
        let subtests = Test::all(self.names.len()).skip(self.kinds.len());
        let patterns = subtests.filter(|test| !order.contains(test)).map(|test| {
            let levels = self.names[test.index()].split('/').map(|it| format!("^{}$", escape(it)));
            levels.collect::<Vec<_>>().join("/")
        });
        Some(patterns.collect::<Vec<_>>().join("|")).filter(|it| !it.is_empty())
    }

    /// The flags with which `go test` runs `order`, without their leading `-` or `-test.`.
    fn selection(&mut self, order: &[Test]) -> Vec<String> {
        let is_serial_test = |test: &Test| {
            self.kinds.get(test.index()) == Some(&Kind::Test) && !self.parallel.contains(test)
        };
        let placed: Vec<_> = order.iter().copied().filter(is_serial_test).collect();
        let mut flags = Vec::from_iter(self.seeds.find(&placed).map(|it| format!("shuffle={it}")));
        let functions = order.iter().filter(|test| test.index() < self.kinds.len());
        let names: Vec<_> = functions.map(|test| &*self.names[test.index()]).collect();
        if names.len() < self.kinds.len() {
            flags.push(format!("run=^({})$", names.join("|")));
        }
        flags.extend(self.skipped_subtests(order).map(|pattern| format!("skip={pattern}")));
        flags
    }

    fn launch(
        &mut self,
        mut command: Command,
        order: &[Test],
        victim: Option<Test>,
    ) -> Result<Trial, HuntError> {
        command.arg("-test.v=test2json").args(&self.binary.flags);
        let path = self.launcher.output();
        let read = || Ok(self.results(output::read(&path)?));
        let ending =
            self.launcher.probe(&mut command, Some(Journal { path: &path, read: &read }))?;
        let seen = output::read(&path)?;
        let parallel = seen.iter().filter(|(_, it)| it.is_parallel);
        self.parallel.extend(parallel.filter_map(|(name, _)| self.ids.get(name)));

        let mut order = order.to_vec();
        order.sort_by_key(|&test| {
            let function = match &self.subtest {
                Some((top, _)) if test.index() >= self.kinds.len() => *top,
                _ => test,
            };
            let is_parallel = self.parallel.contains(&function);
            (self.kinds[function.index()], is_parallel, is_parallel && Some(test) == victim)
        });
        Ok(self.launcher.trial(order, self.results(seen), ending))
    }

    fn results(&self, seen: impl IntoIterator<Item = (String, output::Seen)>) -> Results {
        seen.into_iter()
            .filter_map(|(name, it)| Some((self.test_of(&name)?, it.reported)))
            .collect()
    }

    /// The test whose result is that of the test or subtest that Go calls `name`.
    fn test_of(&self, name: &str) -> Option<Test> {
        let test = self.ids.get(name).copied();
        match &self.subtest {
            Some((top, subtest)) if subtest == name => Some(*top),
            Some((top, _)) => test.filter(|test| test != top),
            None => test,
        }
    }
}

impl RealSuite for GoPackage {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn run(&mut self, order: &[Test], victim: Option<Test>) -> Result<Trial, HuntError> {
        let mut order = order.to_vec();
        // Subtests run within their top-level test, in the order of its code.
        if let Some((top, _)) = self.subtest {
            let mut subtests: Vec<_> =
                order.extract_if(.., |test| test.index() >= self.kinds.len()).collect();
            subtests.sort();
            let place = order.iter().position(|&test| test == top).unwrap_or(order.len());
            order.splice(place..place, subtests);
        }
        let names: Vec<_> = order.iter().map(|test| &*self.names[test.index()]).collect();
        let path = self.launcher.path("order");
        fs::write(&path, names.join("\n"))?;
        let mut command = self.binary.command();
        command.env("FLAKESIM_ORDER", path);
        command.args(self.skipped_subtests(&order).map(|it| format!("-test.skip={it}")));
        self.launch(command, &order, victim)
    }

    fn reproduction(&mut self, order: &[Test]) -> Reproduction {
        let mut words = ["go", "test", &self.package, "-count=1"].map(String::from).to_vec();
        words.extend(self.selection(order).iter().map(|flag| format!("-{flag}")));
        words.extend(self.flags.iter().cloned());
        Reproduction::new(words, order, &self.names)
    }

    fn failing_order(&mut self) -> Option<Vec<Test>> {
        let shuffled = self.seeds.order(Some(self.seed?)).into_iter();
        Some(Vec::from_iter(shuffled.chain(Test::all(self.names.len())).collect::<IndexSet<_>>()))
    }

    /// A subtest is found as its top-level test, unless the victim is one.
    fn find(&self, name: &str) -> Option<Test> {
        let name = self.own_name(name);
        let top = self.ids.get(name.split('/').next()?).copied();
        let is_apart = |top: &Test| self.subtest.as_ref().is_none_or(|it| it.0 != *top);
        self.test_of(&name).or(top.filter(is_apart))
    }

    fn victim(&mut self, name: &str) -> Option<Test> {
        let (top, name) = (self.find(name)?, self.own_name(name));
        if name.contains('/') {
            // Whatever spoils this run spoils the next too, which reports it.
            let _ = self.add_siblings(top, &name);
            self.subtest = Some((top, name));
        }
        Some(top)
    }

    fn set_rules(&mut self, rules: Rules) {
        self.launcher.rules = rules;
    }

    fn confirm(&mut self, contrast: &Contrast) -> Result<Option<Reproduction>, HuntError> {
        let shown = contrast.is_shown_by(|order| {
            let flags = self.selection(order);
            if flags.iter().any(|flag| flag.len() > LONGEST_PATTERN) {
                return Ok(crate::detect::Outcome { failed: Vec::new(), not_run: order.into() });
            }
            let mut command = self.binary.command();
            command.args(flags.iter().map(|flag| format!("-test.{flag}")));
            Ok(self.launch(command, order, None)?.outcome)
        })?;
        Ok((shown == Some(true)).then(|| self.reproduction(&contrast.failing)))
    }
}

/// `text` as a regular expression that matches just it.
fn escape(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        c if r"\.+*?()|[]{}^$".contains(c) => format!("\\{c}"),
        c => c.to_string(),
    });
    escaped.collect()
}
