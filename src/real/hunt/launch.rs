//! Running a real runner once, and making an outcome of what it reported.

use super::{HuntError, Trial};
use crate::{
    detect::{Outcome, Test, Verdict},
    os::child::{Child, ChildError},
};
use rustc_hash::FxHashMap;
use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
    time::Duration,
};
use tempfile::TempDir;

/// How much of a runner's last output an error quotes.
const TAIL_BYTES: u64 = 4000;
const TAIL_LINES: usize = 15;

/// Runs commands with a time limit, and keeps the output of the last in a temporary folder.
#[derive(Debug)]
pub(super) struct Launcher {
    folder: TempDir,
    timeout: Duration,
}

impl Launcher {
    pub fn new(timeout: Duration) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("flakesim-hunt-").tempdir()?;
        Ok(Self { folder, timeout })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn output(&self) -> PathBuf {
        self.path("output")
    }

    /// The exit status, or none if the command ran out of time.
    pub fn probe(&self, command: &mut Command) -> Result<Option<ExitStatus>, HuntError> {
        self.run(command, self.timeout)
    }

    /// Builds or lists tests. That may take longer than a probe, and has to succeed.
    pub fn prepare(&self, command: &mut Command, failure: &str) -> Result<(), HuntError> {
        match self.run(command, self.timeout.max(Duration::from_secs(600)))? {
            Some(status) if status.success() => Ok(()),
            status => Err(HuntError::Unusable(format!("{failure}: {}", self.ending(status)))),
        }
    }

    fn run(
        &self,
        command: &mut Command,
        timeout: Duration,
    ) -> Result<Option<ExitStatus>, HuntError> {
        let output = File::create(self.output())?;
        command.stdin(Stdio::null()).stderr(output.try_clone()?).stdout(output);
        match Child::spawn(command).and_then(|child| child.wait(timeout)) {
            Ok(status) => Ok(Some(status)),
            Err(ChildError::TimedOut) => Ok(None),
            Err(ChildError::Interrupted) => Err(HuntError::Interrupted),
            Err(ChildError::Io(cause)) => {
                Err(HuntError::Launch(command.get_program().display().to_string(), cause))
            }
        }
    }

    /// How the last command ended, and what it said last.
    pub fn ending(&self, status: Option<ExitStatus>) -> String {
        let how = status.map_or("it ran out of time (see --timeout)".into(), |status| {
            format!("it ended with {status}")
        });
        let tail = tail(&self.output()).unwrap_or_default();
        let lines: Vec<_> = tail.trim_end().lines().rev().take(TAIL_LINES).collect();
        let lines = lines.iter().rev().map(|line| {
            format!("\n  {}", line.replace('\t', "    ").replace(char::is_control, ""))
        });
        how + &lines.collect::<String>()
    }

    /// Completes what a runner wrote to `log` as it ran `order`.
    ///
    /// A test that was in progress when the runner died has crashed. When time ran out it has hung,
    /// but only if the log had been silent for half of that time: else the run was just slow.
    pub fn trial(
        &self,
        order: Vec<Test>,
        results: &Results,
        status: Option<ExitStatus>,
        log: &Path,
    ) -> Trial {
        let silence = || fs::metadata(log).ok()?.modified().ok()?.elapsed().ok();
        let fatal = status.is_some() || silence().is_some_and(|it| it > self.timeout / 2);
        let mut outcome = Outcome::default();
        for &test in &order {
            match results.get(&test) {
                Some(Some(Verdict::Passed)) => {}
                Some(Some(Verdict::Failed)) => outcome.failed.push(test),
                Some(None) if fatal => outcome.failed.push(test),
                _ => outcome.not_run.push(test),
            }
        }
        Trial { order, outcome, ending: self.ending(status) }
    }
}

/// The verdict of each test that began; none while it is in progress.
pub(super) type Results = FxHashMap<Test, Option<Verdict>>;

/// Calls `visit` on each line of a file.
pub(super) fn for_each_line(path: &Path, mut visit: impl FnMut(&str)) -> io::Result<()> {
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        visit(String::from_utf8_lossy(&line?).trim_end());
    }
    Ok(())
}

fn tail(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}
