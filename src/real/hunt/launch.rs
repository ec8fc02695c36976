//! Running a real runner once, and making an outcome of what it reported.

use super::{HuntError, Rules, Trial};
use crate::{
    detect::{Test, Verdict},
    os::{
        child::{Child, ChildError},
        orphans::Orphans,
    },
};
use rustc_hash::FxHashMap;
use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};
use tempfile::TempDir;

/// How much of a runner's last output an error quotes.
const TAIL_BYTES: u64 = 4000;
const TAIL_LINES: usize = 15;
/// The most characters kept of a failure's message.
const MESSAGE_LENGTH: usize = 200;
/// How often a run's limits are looked at.
const TICK: Duration = Duration::from_millis(100);

/// Runs commands within limits, and keeps the output of the last in a temporary folder.
#[derive(Debug)]
pub(super) struct Launcher {
    folder: TempDir,
    timeout: Duration,
    pub rules: Rules,
}

/// How a run ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    /// With this status, or by a signal.
    Exited(Option<i32>),
    TimedOut,
    /// It was stopped after so long a silence within a test.
    Hung(Duration),
}

/// What a runner has said of a test that began.
#[derive(Clone, Default)]
pub(super) struct Reported {
    /// None while it is in progress.
    pub verdict: Option<Verdict>,
    pub seconds: Option<f64>,
    pub message: String,
}

pub(super) type Results = FxHashMap<Test, Reported>;

/// The file to which a runner writes as tests begin and end, and how to read it.
#[derive(Clone, Copy)]
pub(super) struct Journal<'a> {
    pub path: &'a Path,
    pub read: &'a dyn Fn() -> io::Result<Results>,
}

impl Launcher {
    pub fn new(timeout: Duration) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("flakesim-hunt-").tempdir()?;
        Ok(Self { folder, timeout, rules: Rules::default() })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn output(&self) -> PathBuf {
        self.path("output")
    }

    /// Empties the output, and opens it. A runner that has it open already goes on at its start.
    pub fn clear_output(&self) -> io::Result<File> {
        fs::write(self.output(), "")?;
        File::options().append(true).open(self.output())
    }

    /// The limit on building or listing tests, which may take longer than a probe.
    pub fn time_to_prepare(&self) -> Duration {
        self.timeout.max(Duration::from_secs(600))
    }

    /// Runs a command that has to succeed.
    pub fn prepare(&self, command: &mut Command, failure: &str) -> Result<(), HuntError> {
        match self.run(command, self.time_to_prepare(), None)? {
            Ending::Exited(Some(0)) => Ok(()),
            ending => Err(HuntError::Unusable(format!("{failure}: {}", self.describe(ending)))),
        }
    }

    /// Runs the user's command for clearing up, if there is one.
    pub fn reset(&self) -> Result<(), HuntError> {
        let Some(line) = &self.rules.reset else {
            return Ok(());
        };
        let [shell, option] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
        self.prepare(Command::new(shell).args([option, line]), "the --reset command failed")
    }

    /// Runs tests in a fresh process.
    pub fn probe(
        &self,
        command: &mut Command,
        journal: Option<Journal>,
    ) -> Result<Ending, HuntError> {
        self.reset()?;
        // A daemon that the reset command starts is there for the tests; theirs go with them.
        let _orphans = Orphans::from_now();
        self.run(command, self.timeout, journal)
    }

    fn run(
        &self,
        command: &mut Command,
        timeout: Duration,
        journal: Option<Journal>,
    ) -> Result<Ending, HuntError> {
        let output = self.clear_output()?;
        command.stdin(Stdio::null()).stderr(output.try_clone()?).stdout(output);
        let mut child = Child::spawn(command).map_err(|error| failure(error, command))?;
        self.supervise(Some(timeout), journal, |tick| match child.poll(tick) {
            Ok(status) => Ok(status.map(|status| Ending::Exited(status.code()))),
            Err(error) => Err(failure(error, command)),
        })
    }

    /// Calls `wait` until it gives the end of a run, or the run passes a limit: by default, a probe's.
    pub fn supervise(
        &self,
        timeout: Option<Duration>,
        journal: Option<Journal>,
        mut wait: impl FnMut(Duration) -> Result<Option<Ending>, HuntError>,
    ) -> Result<Ending, HuntError> {
        let (start, timeout) = (Instant::now(), timeout.unwrap_or(self.timeout));
        loop {
            if let Some(ending) = wait(TICK.min(timeout))? {
                return Ok(ending);
            }
            if self.rules.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(HuntError::Spent);
            }
            let is_late = start.elapsed() >= timeout;
            if let Some(journal) = journal {
                let modified = fs::metadata(journal.path)?.modified()?;
                let silence = modified.elapsed().unwrap_or_default().min(start.elapsed());
                // A run that had news lately was just slow.
                if (is_late && silence > timeout / 2) || self.is_hung(journal, silence)? {
                    return Ok(Ending::Hung(silence));
                }
            }
            if is_late {
                return Ok(Ending::TimedOut);
            }
        }
    }

    /// Whether some tests are in progress, and `silence` is past the limit of each.
    fn is_hung(&self, journal: Journal, silence: Duration) -> io::Result<bool> {
        let is_past = |limit: &Option<Duration>| limit.is_some_and(|limit| silence >= limit);
        if !self.rules.hang_after.iter().any(is_past) {
            return Ok(false);
        }
        let results = (journal.read)()?;
        let mut open = results.iter().filter(|(_, it)| it.verdict.is_none()).peekable();
        Ok(open.peek().is_some()
            && open.all(|(test, _)| self.rules.hang_after.get(test.index()).is_some_and(is_past)))
    }

    /// How the last command ended, and what it said last.
    pub fn describe(&self, ending: Ending) -> String {
        let how = match ending {
            Ending::Exited(Some(status)) => format!("it ended with exit status {status}"),
            Ending::Exited(None) => "it was ended by a signal".into(),
            Ending::TimedOut => "it ran out of time (see --timeout)".into(),
            Ending::Hung(_) => "a test hung (see --hang-after and --timeout)".into(),
        };
        let tail = tail(&self.output()).unwrap_or_default();
        let lines: Vec<_> = tail.trim_end().lines().rev().take(TAIL_LINES).collect();
        let lines = lines.iter().rev().map(|line| {
            format!("\n  {}", line.replace('\t', "    ").replace(char::is_control, ""))
        });
        how + &lines.collect::<String>()
    }

    /// Completes what a runner reported as it ran `order`. A test that was in progress when the
    /// runner died has crashed.
    pub fn trial(&self, order: Vec<Test>, mut results: Results, ending: Ending) -> Trial {
        let mut trial = Trial { ending: self.describe(ending), ..Trial::default() };
        for &test in &order {
            let Some(Reported { verdict, seconds, message }) = results.remove(&test) else {
                trial.outcome.not_run.push(test);
                continue;
            };
            trial.seconds.extend(seconds.map(|seconds| (test, seconds)));
            match (verdict, ending) {
                (Some(Verdict::Passed), _) => {}
                (Some(Verdict::NotRun), _) | (None, Ending::TimedOut) => {
                    trial.outcome.not_run.push(test)
                }
                (None, Ending::Hung(silence)) => {
                    trial.outcome.failed.push(test);
                    trial.hung.push((test, silence.as_secs_f64()));
                }
                (Some(Verdict::Failed), _) | (None, Ending::Exited(_)) => {
                    trial.outcome.failed.push(test);
                    match message.trim().lines().next() {
                        Some(line) => trial
                            .messages
                            .push((test, crate::scenario::shorten(line, MESSAGE_LENGTH))),
                        None if verdict.is_none() => {
                            trial.messages.push((test, "the process died".into()))
                        }
                        None => {}
                    }
                }
            }
        }
        Trial { order, ..trial }
    }
}

/// Why `command` could not be run, as a hunt says it.
pub(super) fn failure(error: ChildError, command: &Command) -> HuntError {
    let cause = match error {
        ChildError::Interrupted => return HuntError::Interrupted,
        ChildError::TimedOut => io::ErrorKind::TimedOut.into(),
        ChildError::Io(cause) => cause,
    };
    HuntError::Launch(command.get_program().display().to_string(), cause)
}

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
