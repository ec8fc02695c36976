//! This side of `flakesim_order.py`: its command line, requests and events.

use crate::{
    detect::{Test, Verdict},
    real::hunt::{
        HuntError, State, Trial,
        launch::{Ending, Journal, Launcher, Reported, Results, for_each_line},
    },
};
use serde::{Deserialize, Serialize};
use std::{env, fs, io, path::PathBuf, process::Command};

const MODULES: [(&str, &str); 2] = [
    ("flakesim_order.py", include_str!("flakesim_order.py")),
    ("flakesim_state.py", include_str!("flakesim_state.py")),
];

#[derive(Debug)]
pub(super) struct Plugin {
    pub python: String,
    pub launcher: Launcher,
}

/// See the plug-in's own description.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Mode {
    Serve,
    Order,
    Watch,
}

/// A test's file from here, its name there, and its number among the cases of its function. A node
/// id would depend on pytest's root, and that on the files that it is given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Address(pub String, pub String, pub u32);

impl Address {
    /// How to name the test on the command line.
    pub fn argument(&self) -> String {
        let file = file_argument(&self.0);
        if self.1.is_empty() { file } else { format!("{file}::{}", self.1) }
    }
}

/// A path that pytest cannot take for an option.
pub(super) fn file_argument(file: &str) -> String {
    if file.starts_with(['-', '@']) { format!("./{file}") } else { file.into() }
}

/// What pytest collected.
#[derive(Deserialize)]
pub(super) struct Listing {
    pub flags: Vec<String>,
    pub root: Vec<String>,
    pub modules: Vec<String>,
    /// With their node ids.
    pub tests: Vec<(String, Address)>,
}

/// A test is named by its place in the request.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Event {
    Suite(Listing),
    Began(usize),
    Ended(usize, Fate, f64, String),
    State(Vec<State>),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Fate {
    Passed,
    Failed,
    Skipped,
}

impl Plugin {
    pub fn new(python: &str, launcher: Launcher) -> io::Result<Self> {
        for (name, source) in MODULES {
            fs::write(launcher.path(name), source)?;
        }
        let plugin = Self { python: python.into(), launcher };
        fs::write(plugin.events_path(), "")?;
        Ok(plugin)
    }

    pub fn command(&self, mode: Mode, arguments: &[String]) -> io::Result<Command> {
        let inherited = env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty());
        let paths = inherited.iter().flat_map(env::split_paths).chain([self.launcher.path("")]);
        let mut command = Command::new(&self.python);
        command.env("PYTHONPATH", env::join_paths(paths).map_err(io::Error::other)?);
        command.env("FLAKESIM_MODE", mode.to_string());
        // Folders of its own leave the user's `--last-failed` and recent `tmp_path`s as they were.
        let cache = format!("cache_dir={}", self.launcher.path("cache").display());
        let temporary = format!("--basetemp={}", self.launcher.path("tmp").display());
        // A plug-in of the user's may load before this one, so only Python can keep it from leaving bytecode.
        command.arg("-B");
        command.args(["-m", "pytest", "-p", "flakesim_order", "-o", &cache, &temporary, "-qq"]);
        // Formatting tracebacks is slow, but they say why collection failed.
        command.arg(if matches!(mode, Mode::Serve) { "--tb=line" } else { "--tb=no" });
        command.args(arguments);
        Ok(command)
    }

    /// Says which tests the next run is about.
    pub fn request(&self, order: &[Test], all: &[Address], names_state: bool) -> io::Result<()> {
        let order: Vec<_> = order.iter().map(|test| &all[test.index()]).collect();
        let request = serde_json::json!({"order": order, "state": names_state});
        fs::write(self.launcher.path("request.json"), request.to_string())
    }

    /// Runs the request, which is for `order`, in a fresh process.
    pub fn launch(
        &self,
        mode: Mode,
        arguments: &[String],
        order: &[Test],
    ) -> Result<Trial, HuntError> {
        let mut command = self.command(mode, arguments)?;
        let run = |launcher: &Launcher, journal: Journal| {
            launcher.probe(&mut command, Some(journal)).map(Some)
        };
        Ok(self.run(order, run)?.expect("a launch has an ending"))
    }

    /// The same by any means, which may give up.
    pub fn run(
        &self,
        order: &[Test],
        means: impl FnOnce(&Launcher, Journal) -> Result<Option<Ending>, HuntError>,
    ) -> Result<Option<Trial>, HuntError> {
        let path = self.events_path();
        fs::write(&path, "")?;
        let read = || self.results(order);
        let Some(ending) = means(&self.launcher, Journal { path: &path, read: &read })? else {
            return Ok(None);
        };
        Ok(Some(self.launcher.trial(order.into(), read()?, ending)))
    }

    pub fn listing(&self) -> io::Result<Option<Listing>> {
        let mut events = self.events()?.into_iter();
        Ok(events.find_map(|event| if let Event::Suite(it) = event { Some(it) } else { None }))
    }

    /// What the last run left changed, if it was asked and came to its end.
    pub fn state(&self) -> io::Result<Option<Vec<State>>> {
        Ok(if let Some(Event::State(state)) = self.events()?.pop() { Some(state) } else { None })
    }

    fn results(&self, order: &[Test]) -> io::Result<Results> {
        let mut results = Results::default();
        for event in self.events()? {
            let (place, reported) = match event {
                Event::Began(place) => (place, Reported::default()),
                Event::Ended(place, fate, seconds, message) => {
                    let verdict = Some(match fate {
                        Fate::Passed => Verdict::Passed,
                        Fate::Failed => Verdict::Failed,
                        Fate::Skipped => Verdict::NotRun,
                    });
                    (place, Reported { verdict, seconds: Some(seconds), message })
                }
                Event::Suite(_) | Event::State(_) => continue,
            };
            results.extend(order.get(place).map(|&test| (test, reported)));
        }
        Ok(results)
    }

    fn events_path(&self) -> PathBuf {
        self.launcher.path("events.jsonl")
    }

    fn events(&self) -> io::Result<Vec<Event>> {
        let mut events = Vec::new();
        for_each_line(&self.events_path(), |line| events.extend(serde_json::from_str(line).ok()))?;
        Ok(events)
    }
}
