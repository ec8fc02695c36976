//! A pytest suite, run through a plug-in that sets the order.

use super::{
    HuntError, RealSuite, Reproduction, Trial,
    launch::{Launcher, Results, for_each_line},
    listed_names, position, through,
};
use crate::{
    detect::{Test, Verdict},
    sim::Seed,
};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use std::{env, fs, process::Command, time::Duration};

const PLUGIN: &str = include_str!("flakesim_order.py");

/// Up to so many tests are named on the command line, as a reproduction names them. For more it is
/// quicker to name their files.
const NAMED_UP_TO: usize = 8;

/// The tests that pytest collects.
#[derive(Debug)]
pub struct PytestSuite {
    python: String,
    flags: Vec<String>,
    names: Vec<String>,
    /// The path of each test's file from here. A node id has it from pytest's root instead.
    files: Vec<String>,
    ids: FxHashMap<String, Test>,
    failing_order: Option<Vec<Test>>,
    /// Whether the plug-in had to undo someone else's order when tests were named.
    overruled: bool,
    launcher: Launcher,
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Event {
    Flags(Vec<String>),
    Test(String, String),
    Reordered(bool),
    Began(String),
    Passed(String),
    Failed(String),
    Skipped(String),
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
        let mut suite = Self {
            python: python.into(),
            flags: flags
                .iter()
                .cloned()
                .chain(seed.map(|seed| format!("--randomly-seed={seed}")))
                .collect(),
            names: Vec::new(),
            files: Vec::new(),
            ids: FxHashMap::default(),
            failing_order: None,
            overruled: false,
            launcher: Launcher::new(timeout)?,
        };
        fs::write(suite.launcher.path("flakesim_order.py"), PLUGIN)?;
        let mut command = suite.command()?;
        suite.launcher.prepare(
            command.args(["--collect-only", "-qq"]).args(paths),
            "pytest could not collect the tests",
        )?;
        for event in suite.events()? {
            match event {
                Event::Flags(flags) => suite.flags.extend(flags),
                Event::Test(name, file) if !suite.ids.contains_key(&name) => {
                    suite.ids.insert(name.clone(), Test(suite.names.len() as u32));
                    suite.names.push(name);
                    suite.files.push(if file.starts_with(['-', '@']) {
                        format!("./{file}")
                    } else {
                        file
                    });
                }
                _ => {}
            }
        }
        suite.failing_order = seed.map(|_| Test::all(suite.names.len()).collect());
        Ok(suite)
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

    fn command(&self) -> Result<Command, HuntError> {
        fs::write(self.launcher.path("events.jsonl"), "")?;
        let inherited = env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty());
        let paths = inherited.iter().flat_map(env::split_paths).chain([self.launcher.path("")]);
        let mut command = Command::new(&self.python);
        command.env("PYTHONPATH", env::join_paths(paths).map_err(std::io::Error::other)?);
        // A cache of its own leaves the user's `--last-failed` as it was.
        let cache = format!("cache_dir={}", self.launcher.path("cache").display());
        command.args(["-m", "pytest", "-p", "flakesim_order", "-o", &cache]).args(&self.flags);
        Ok(command)
    }

    fn events(&self) -> Result<Vec<Event>, HuntError> {
        let mut events = Vec::new();
        for_each_line(&self.launcher.path("events.jsonl"), |line| {
            events.extend(serde_json::from_str(line).ok())
        })?;
        Ok(events)
    }

    /// How to name a test on the command line.
    fn argument(&self, test: Test) -> String {
        let (file, name) = (&self.files[test.index()], &self.names[test.index()]);
        name.split_once("::").map_or(file.clone(), |(_, rest)| format!("{file}::{rest}"))
    }
}

impl RealSuite for PytestSuite {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn failing_order(&mut self) -> Option<Vec<Test>> {
        self.failing_order.clone()
    }

    /// Takes a node id, the test as it is named from here, or its bare name if that is unique.
    fn victim(&mut self, name: &str) -> Option<Test> {
        let (plain, ending) = (name.trim_start_matches("./"), format!("::{name}"));
        let mut matches = Test::all(self.names.len()).filter(|&test| {
            self.argument(test) == plain || self.names[test.index()].ends_with(&ending)
        });
        position(&self.names, name).or_else(|| matches.next().filter(|_| matches.next().is_none()))
    }

    fn run(&mut self, order: &[Test], victim: Option<Test>) -> Result<Trial, HuntError> {
        let order = through(order, victim);
        let names: Vec<_> = order.iter().map(|test| &self.names[test.index()]).collect();
        fs::write(
            self.launcher.path("order.json"),
            serde_json::to_vec(&names).map_err(std::io::Error::other)?,
        )?;
        // Only these tests' files are imported, so a module that pollutes as it loads is found too.
        let named = order.len() <= NAMED_UP_TO;
        let targets: IndexSet<_> = (order.iter())
            .map(|&test| if named { self.argument(test) } else { self.files[test.index()].clone() })
            .collect();
        let status = self.launcher.probe(self.command()?.args(["-qq", "--tb=no"]).args(targets))?;

        let mut results = Results::default();
        for event in self.events()? {
            let (name, verdict) = match event {
                Event::Began(name) => (name, None),
                Event::Passed(name) => (name, Some(Verdict::Passed)),
                Event::Failed(name) => (name, Some(Verdict::Failed)),
                Event::Skipped(name) => (name, Some(Verdict::NotRun)),
                other => {
                    self.overruled |= named && matches!(other, Event::Reordered(true));
                    continue;
                }
            };
            results.extend(self.ids.get(&name).map(|&test| (test, verdict)));
        }
        Ok(self.launcher.trial(order.into(), &results, status, &self.launcher.path("events.jsonl")))
    }

    fn reproduction(&mut self, order: &[Test]) -> Reproduction {
        let mut words = vec![self.python.clone(), "-m".into(), "pytest".into()];
        words.extend(
            self.flags.iter().cloned().chain(order.iter().map(|&test| self.argument(test))),
        );
        let caveat = (self.overruled && order.len() > 1).then(|| {
            "A plug-in or a conftest.py reorders the tests that it is given; turn it off first."
                .into()
        });
        Reproduction { caveat, ..Reproduction::new(words, order, &self.names) }
    }
}
