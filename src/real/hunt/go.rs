//! A Go package, built once and then run with `-shuffle` and `-run`.

use super::{
    HuntError, RealSuite, Reproduction, Trial,
    launch::{Launcher, Results, for_each_line},
    position,
    seeds::{Seeds, Shuffle},
};
use crate::detect::{Test, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{env, path::PathBuf, process::Command, time::Duration};

/// Under `-test.v=test2json` it marks the lines that the testing package itself prints.
const MARK: char = '\x16';

/// A longer pattern nears what systems allow in an argument, so the tests to skip are named.
const LONG_PATTERN: usize = 30_000;

/// The top-level tests of one package.
pub struct GoPackage {
    package: String,
    flags: Vec<String>,
    binary: Binary,
    names: Vec<String>,
    ids: FxHashMap<String, Test>,
    seed: Shuffle,
    seeds: Seeds,
    /// A subtest whose result stands for its top-level test's.
    subtest: Option<(Test, String)>,
    /// The tests that have called `t.Parallel()`. They resume after all serial ones.
    parallel: FxHashSet<Test>,
    launcher: Launcher,
}

struct Binary {
    path: PathBuf,
    folder: String,
    flags: Vec<String>,
}

impl Binary {
    /// As `go test` starts it.
    fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.current_dir(&self.folder).env("PWD", &self.folder).arg("-test.paniconexit0");
        command
    }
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
        let (build_flags, test_flags) = sort_flags(flags)?;
        let go = |words: &[&str]| {
            let mut command = Command::new("go");
            command.args(words).args(&build_flags);
            command
        };
        launcher.prepare(go(&["list", "-f", "\x16{{.Dir}}"]).arg(package), "`go list` failed")?;
        let mut folders = Vec::new();
        for_each_line(&launcher.output(), |line| {
            folders.extend(line.strip_prefix(MARK).map(String::from))
        })?;
        let [folder] = <[String; 1]>::try_from(folders).map_err(|found| {
            HuntError::Unusable(format!(
                "{package} is {} packages; name one, since each runs in its own process",
                found.len()
            ))
        })?;
        let path = launcher.path(&format!("package.test{}", env::consts::EXE_SUFFIX));
        launcher.prepare(
            go(&["test", "-c"]).arg("-o").arg(&path).arg(package),
            "the package did not build",
        )?;

        let binary = Binary { path, folder, flags: test_flags };
        let mut names = Vec::new();
        if binary.path.exists() {
            let mut list = binary.command();
            launcher.prepare(
                list.arg("-test.list=^Test").args(&binary.flags),
                "the tests could not be listed",
            )?;
            // TestMain may print lines of its own.
            let is_test = |line: &str| {
                line.starts_with("Test")
                    && line != "TestMain"
                    && line.chars().all(|c| c == '_' || c.is_alphanumeric())
            };
            for_each_line(&launcher.output(), |line| {
                names.extend(is_test(line).then(|| line.to_owned()))
            })?;
        }
        if names.is_empty() {
            return Err(HuntError::Unusable(format!("{package} has no tests")));
        }
        let ids: FxHashMap<_, _> = names.iter().cloned().zip((0..).map(Test)).collect();
        if let Some((_, twice)) = (0..).zip(&names).find(|&(index, name)| ids[name] != Test(index))
        {
            return Err(HuntError::Unusable(format!(
                "{package} has two tests called {twice}, which -run cannot tell apart"
            )));
        }
        Ok(Self {
            package: package.into(),
            flags: flags.into(),
            binary,
            seeds: Seeds::new(names.len(), seed),
            names,
            ids,
            seed,
            subtest: None,
            parallel: FxHashSet::default(),
            launcher,
        })
    }

    /// The flags that run `order`, without their leading `-` or `-test.`, and the order they give.
    fn selection(&mut self, order: &[Test]) -> (Vec<String>, Vec<Test>) {
        let placed = match order.split_last() {
            Some((last, rest)) if self.parallel.contains(last) => rest,
            _ => order,
        };
        let shuffle = self.seeds.find(placed);
        let wanted: FxHashSet<_> = order.iter().collect();
        let (given, left_out): (Vec<_>, Vec<_>) =
            self.seeds.order(shuffle).into_iter().partition(|test| wanted.contains(test));
        let pattern = |tests: &[Test]| {
            let names: Vec<_> = tests.iter().map(|test| &*self.names[test.index()]).collect();
            format!("^({})$", names.join("|"))
        };
        let mut flags = Vec::from_iter(shuffle.map(|seed| format!("shuffle={seed}")));
        match pattern(&given) {
            _ if left_out.is_empty() => flags.push("run=^Test".into()),
            long if long.len() > LONG_PATTERN && left_out.len() < given.len() => {
                flags.extend(["run=^Test".into(), format!("skip={}", pattern(&left_out))]);
            }
            short => flags.push(format!("run={short}")),
        }
        (flags, given)
    }

    /// The results in the binary's output, and the order in which tests began.
    fn read_output(&mut self) -> Result<(Results, Vec<Test>), HuntError> {
        let (mut results, mut began) = (Results::default(), Vec::new());
        for_each_line(&self.launcher.output(), |line| {
            let mut words =
                line.rsplit_once(MARK).map_or("", |(_, rest)| rest).split_whitespace().skip(1);
            let (Some(event), Some(name)) = (words.next(), words.next()) else {
                return;
            };
            let top_level = self.ids.get(name).copied();
            match event {
                "RUN" => began.extend(top_level),
                "PAUSE" => self.parallel.extend(top_level),
                _ => {}
            }
            let test = match &self.subtest {
                Some((parent, subtest)) if subtest == name => Some(*parent),
                Some((parent, _)) => top_level.filter(|test| test != parent),
                None => top_level,
            };
            let verdict = match event {
                "RUN" | "CONT" => None,
                "PASS:" => Some(Verdict::Passed),
                "FAIL:" => Some(Verdict::Failed),
                "SKIP:" | "PAUSE" => Some(Verdict::NotRun),
                _ => return,
            };
            results.extend(test.map(|test| (test, verdict)));
        })?;
        Ok((results, began))
    }
}

impl RealSuite for GoPackage {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn failing_order(&mut self) -> Option<Vec<Test>> {
        self.seed.map(|seed| self.seeds.order(Some(seed)))
    }

    fn victim(&mut self, name: &str) -> Option<Test> {
        let parent = position(&self.names, name.split('/').next()?)?;
        self.subtest = name.contains('/').then(|| (parent, name.replace(' ', "_")));
        Some(parent)
    }

    fn run(&mut self, order: &[Test], victim: Option<Test>) -> Result<Trial, HuntError> {
        let (flags, mut order) = self.selection(order);
        let mut command = self.binary.command();
        command.arg("-test.v=test2json").args(flags.iter().map(|flag| format!("-test.{flag}")));
        let status = self.launcher.probe(command.args(&self.binary.flags))?;
        let (results, began) = self.read_output()?;
        if !order.starts_with(&began) {
            return Err(HuntError::Unusable("the tests did not run once each in the order that their seed should give; does TestMain change the flags?".into()));
        }
        // Every other test of the run begins before a parallel victim resumes.
        order.sort_by_key(|&test| Some(test) == victim && self.parallel.contains(&test));
        Ok(self.launcher.trial(order, &results, status, &self.launcher.output()))
    }

    fn reproduction(&mut self, order: &[Test]) -> Reproduction {
        let mut words = ["go", "test", &self.package, "-count=1"].map(String::from).to_vec();
        words.extend(self.selection(order).0.iter().map(|flag| format!("-{flag}")));
        words.extend(self.flags.iter().cloned());
        let caveat = self.subtest.as_ref().map(|(parent, _)| {
            format!(
                "All of {} ran each time, so its other subtests were not searched.",
                self.names[parent.index()]
            )
        });
        Reproduction { caveat, ..Reproduction::new(words, order, &self.names) }
    }
}

/// Parts the flags of `go test` into those for the build and those for the binary, since
/// `go test -c` would accept the latter and drop them.
fn sort_flags(flags: &[String]) -> Result<(Vec<String>, Vec<String>), HuntError> {
    let (mut build, mut test) = (Vec::new(), Vec::new());
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        let plain = flag.trim_start_matches('-').trim_start_matches("test.");
        match plain.split('=').next().filter(|_| flag.starts_with('-')) {
            Some("args") => test.extend(flags.by_ref().cloned()),
            Some("short" | "parallel" | "cpu") => {
                test.push(format!("-test.{plain}"));
                test.extend(
                    matches!(plain, "parallel" | "cpu").then(|| flags.next().cloned()).flatten(),
                );
            }
            Some("run" | "skip" | "shuffle" | "count" | "timeout" | "failfast" | "json") => {
                return Err(HuntError::Unusable(format!(
                    "leave out {flag}: the hunt itself decides which tests run, in what order and for how long"
                )));
            }
            _ => build.push(flag.clone()),
        }
    }
    Ok((build, test))
}
