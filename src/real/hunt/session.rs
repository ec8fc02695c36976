//! Every run that is made of one suite, and what the runs teach about its tests.

use super::{Evidence, Hang, HuntError, RealSuite, Rules, Trial, through};
use crate::{
    detect::{Known, Outcome, Test, Verdict},
    real::import::LoggedRun,
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};

/// Until it is measured, a runner takes as long to start as a hundred quick tests do to run.
const LAUNCH: f64 = 100.0 * Known::INSTANT;
/// A test hangs once it has been silent for so many times as long as the slowest test has taken,
/// and for at least so many seconds. Its own time would not do, as another may have set up for it.
const SLOWER: f64 = 10.0;
const LEAST_SILENCE: f64 = 3.0;
/// The same for a test that has been seen to hang, against its own time.
const LEAST_SILENCE_AGAIN: f64 = 1.0;
/// The most failing orders of logs that are run again.
const MOST_LOGGED: usize = 8;
/// The silence after which a test that has never ended is taken to hang, where that has a limit.
pub(in crate::real) const FIRST_SILENCE: Duration = Duration::from_secs(60);

/// What a hunt and a scan both take from the user.
#[derive(Clone, Debug, Default)]
pub struct Setting {
    /// Runs that others have made, as evidence and as orders to try.
    pub logs: Vec<LoggedRun>,
    /// A shell command to run before each run.
    pub reset: Option<String>,
    /// The silence after which a test is taken to hang, in place of one that follows from the runs.
    pub hang_after: Option<Duration>,
}

/// One result of a test.
#[derive(Clone, Copy)]
pub(in crate::real) struct Turn<'a> {
    /// An index into the session's runs.
    pub run: usize,
    pub before: &'a [Test],
    pub failed: bool,
}

/// What is known of a test that has hung.
#[derive(Default)]
pub(in crate::real) struct Hangs {
    /// The runs in which it did.
    pub runs: Vec<usize>,
    /// The longest silence after which it was stopped.
    pub seconds: f64,
}

pub(in crate::real) struct Session<'a> {
    pub suite: &'a mut dyn RealSuite,
    setting: &'a Setting,
    /// Its runs are those from logs, and then its own.
    pub known: Known,
    pub logged: usize,
    pub deadline: Option<Instant>,
    /// The silence that a test gets if it has never been seen to end.
    pub first_silence: Option<Duration>,
    /// By test: the most seconds that it has taken.
    longest: Vec<Option<f64>>,
    has_timed_launch: bool,
    /// What each test said when it last failed.
    pub messages: FxHashMap<Test, String>,
    pub hangs: IndexMap<Test, Hangs>,
    /// By test: the runs that ended early because the process died under it.
    pub crashes: FxHashMap<Test, Vec<usize>>,
    pub test_executions: u64,
}

impl<'a> Session<'a> {
    pub fn new(suite: &'a mut dyn RealSuite, setting: &'a Setting) -> Result<Self, HuntError> {
        let mut numbers = IndexSet::new();
        let groups = suite.names().iter().map(|name| {
            let function = name.split('[').next().unwrap_or_default();
            numbers.insert_full(function.rsplit_once("::").map(|(group, _)| group)).0 as u32
        });
        let (groups, tests) = (groups.collect(), suite.names().len());
        let runs = logged_runs(&setting.logs, suite);
        if runs.is_empty() && !setting.logs.is_empty() {
            return Err(HuntError::Unusable("the logs name none of the suite's tests".into()));
        }
        let seconds = vec![0.0; tests];
        Ok(Self {
            suite,
            setting,
            logged: runs.len(),
            known: Known { launch: LAUNCH, seconds, groups, runs, ..Known::NOTHING.clone() },
            deadline: None,
            first_silence: None,
            longest: vec![None; tests],
            has_timed_launch: false,
            messages: FxHashMap::default(),
            hangs: IndexMap::new(),
            crashes: FxHashMap::default(),
            test_executions: 0,
        })
    }

    pub fn name(&self, test: Test) -> String {
        self.suite.names()[test.index()].clone()
    }

    pub fn names(&self, tests: &[Test]) -> Vec<String> {
        tests.iter().map(|&test| self.name(test)).collect()
    }

    pub fn tests(&self) -> Vec<Test> {
        Test::all(self.longest.len()).collect()
    }

    /// The suite, for runs that the session does not record. Each test gets its full time to end.
    pub fn ready_suite(&mut self) -> Result<&mut dyn RealSuite, HuntError> {
        self.send_rules(true)?;
        Ok(self.suite)
    }

    /// Runs `order`, of which the tests after `victim` may be left out.
    pub fn trial(&mut self, order: &[Test], victim: Option<Test>) -> Result<Trial, HuntError> {
        self.send_rules(false)?;
        let start = Instant::now();
        let trial = self.suite.run(order, victim)?;
        let mut launch = start.elapsed().as_secs_f64();
        for &(test, seconds) in &trial.seconds {
            let (usual, longest) =
                (&mut self.known.seconds[test.index()], &mut self.longest[test.index()]);
            // A busy machine only ever adds time.
            *usual = if longest.is_some() { usual.min(seconds) } else { seconds };
            *longest = Some(longest.unwrap_or(0.0).max(seconds));
            launch -= seconds;
        }
        if !trial.seconds.is_empty() && trial.hung.is_empty() {
            let least = if self.has_timed_launch { self.known.launch } else { f64::MAX };
            self.known.launch = least.min(launch).max(Known::NOTHING.launch);
            self.has_timed_launch = true;
        }
        let run = self.known.runs.len();
        for &(test, silence) in &trial.hung {
            let hangs = self.hangs.entry(test).or_default();
            hangs.runs.push(run);
            hangs.seconds = hangs.seconds.max(silence);
        }
        if let Some(test) = trial.stopper().filter(|_| trial.hung.is_empty()) {
            self.crashes.entry(test).or_default().push(run);
        }
        self.messages.extend(trial.messages.iter().cloned());
        let unseen = if self.suite.reports_every_test() { trial.outcome.not_run.len() } else { 0 };
        self.test_executions += trial.order.len().saturating_sub(unseen) as u64;
        self.known.runs.push((trial.order.clone(), trial.outcome.clone()));
        Ok(trial)
    }

    /// Runs `before` and then `test`.
    pub fn probe(&mut self, before: &[Test], test: Test) -> Result<Verdict, HuntError> {
        Ok(self.trial(&[before, &[test]].concat(), Some(test))?.outcome.verdict(test))
    }

    fn send_rules(&mut self, is_patient: bool) -> Result<(), HuntError> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(HuntError::Spent);
        }
        let slowest = self.longest.iter().flatten().copied().fold(0.0, f64::max);
        let silence = |seconds: f64, least| Duration::from_secs_f64((SLOWER * seconds).max(least));
        let usual = silence(slowest, LEAST_SILENCE);
        let limits = (0..).map(Test).zip(&self.longest).map(|(test, own)| {
            self.setting.hang_after.or(match (own, self.hangs.contains_key(&test)) {
                (Some(own), true) if !is_patient => Some(silence(*own, LEAST_SILENCE_AGAIN)),
                (None, false) => self.first_silence.map(|first| first.max(usual)),
                _ => Some(usual),
            })
        });
        let (reset, hang_after) = (self.setting.reset.clone(), limits.collect());
        self.suite.set_rules(Rules { reset, deadline: self.deadline, hang_after });
        Ok(())
    }

    /// Some orders in which the logs saw `victim` fail, or any test.
    pub fn logged_failures(&self, victim: Option<Test>) -> Vec<Vec<Test>> {
        let runs = self.known.runs[..self.logged].iter().filter(|(_, outcome)| {
            outcome.failed.iter().any(|&test| victim.is_none_or(|victim| victim == test))
        });
        let orders: IndexSet<_> = runs.map(|(order, _)| through(order, victim)).collect();
        orders.into_iter().take(MOST_LOGGED).map(Vec::from).collect()
    }

    /// The results of `test` in the session's own runs, oldest first.
    pub fn turns(&self, test: Test) -> impl DoubleEndedIterator<Item = Turn<'_>> {
        let runs = self.known.runs.iter().enumerate().skip(self.logged);
        runs.filter_map(move |(run, (order, outcome))| {
            let before = &order[..order.iter().position(|&it| it == test)?];
            let verdict = outcome.verdict(test);
            let failed = verdict == Verdict::Failed;
            (verdict != Verdict::NotRun).then_some(Turn { run, before, failed })
        })
    }

    /// Those straight after `before`.
    pub fn evidence(&self, before: &[Test], test: Test) -> Evidence {
        Evidence::of(self.turns(test).filter(|turn| turn.before == before))
    }

    /// Goes on in fresh processes, without the runs so far. False if it was not forking.
    pub fn start_afresh(&mut self) -> bool {
        let was_forking = self.suite.set_forking(false);
        if was_forking {
            self.known.runs.truncate(self.logged);
            self.hangs.clear();
            self.crashes.clear();
            self.has_timed_launch = false;
        }
        was_forking
    }

    pub fn hang(&self, test: Test) -> Option<Hang> {
        Some(Hang { name: self.name(test), seconds: self.hangs.get(&test)?.seconds })
    }
}

impl Evidence {
    pub(in crate::real) fn of<'a>(turns: impl Iterator<Item = Turn<'a>>) -> Self {
        turns.fold(Self::default(), |sum, turn| Self {
            failed: sum.failed + u64::from(turn.failed),
            runs: sum.runs + 1,
        })
    }

    pub(in crate::real) fn passed(self) -> u64 {
        self.runs - self.failed
    }
}

/// The logs' runs, as far as they hold tests of `suite`.
fn logged_runs(logs: &[LoggedRun], suite: &dyn RealSuite) -> Vec<(Vec<Test>, Outcome)> {
    let mut found = FxHashMap::default();
    let runs = logs.iter().map(|run| {
        // A test that is named again, as by its subtests, has failed if any of them has.
        let mut results = IndexMap::<Test, bool>::new();
        for (name, failed) in &run.tests {
            if let Some(test) = *found.entry(name).or_insert_with(|| suite.find(name)) {
                *results.entry(test).or_default() |= failed;
            }
        }
        let failed = results.iter().filter(|it| *it.1).map(|it| *it.0).collect();
        (Vec::from_iter(results.into_keys()), Outcome { failed, not_run: Vec::new() })
    });
    runs.filter(|(order, _)| !order.is_empty()).collect()
}
