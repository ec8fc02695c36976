//! What the logs say about each test.

use super::{
    Fit, Suspect, draft,
    fit::Durations,
    logs::{Logs, Sequence},
    position,
};
use crate::{estimate::Rate, runners::Profile, scenario::Outcome, sim::Seed};
use indexmap::IndexSet;

/// Positions are compared for so many tests at most, since each takes a pass over all runs.
const MOST_VICTIMS: usize = 200;

/// Everything that was learnt from some logs.
#[derive(Clone, Debug)]
pub struct Import {
    /// The runner that wrote them; generic if it is unknown or there are several.
    pub profile: Profile,
    /// Go's processes and the reports' suites.
    pub runs: usize,
    /// The shuffle seeds that the logs hold, each once.
    pub seeds: Vec<Seed>,
    /// The tests in the scenario's order, and any Go parent that failed by itself.
    pub tests: Vec<ObservedTest>,
    /// What could not be read, and what the logs leave open.
    pub notes: Vec<String>,
    /// The text of a scenario with these tests and their durations.
    pub scenario: String,
    /// The file that holds it, once it is saved.
    pub saved_as: Option<String>,
}

/// One test's record.
#[derive(Clone, Debug, Default)]
pub struct ObservedTest {
    /// Its name in the scenario.
    pub name: String,
    /// The runs in which it had a result.
    pub runs: u32,
    /// Those in which it failed, timed out or crashed at least once.
    pub failed_runs: u32,
    /// How often it was skipped.
    pub skipped: u32,
    /// How long it takes, if that is measurable.
    pub duration: Option<Fit>,
    /// The seeds of the runs in which it failed, each once.
    pub failing_seeds: Vec<Seed>,
    /// The tests whose position goes with its failures.
    pub suspects: Vec<Suspect>,
    /// Whether it always passed a process's first pass, and failed all of several later ones.
    pub fails_when_repeated: bool,
    outcomes: [u32; 6],
}

impl ObservedTest {
    /// How many of its executions ended this way. Skipped ones are among those not run.
    pub fn count(&self, outcome: Outcome) -> u32 {
        self.outcomes[outcome as usize]
    }

    /// Its results, counting every pass of `-count`.
    pub fn executions(&self) -> u32 {
        self.outcomes[Outcome::Passed as usize..].iter().sum()
    }

    /// Those that were failures.
    pub fn failed_executions(&self) -> u32 {
        self.outcomes[Outcome::Failed as usize..].iter().sum()
    }

    /// The share of runs in which it failed; none if it never had a result.
    pub fn rate(&self) -> Option<Rate> {
        (self.runs > 0).then(|| Rate::sampled(self.failed_runs.into(), self.runs.into()))
    }

    /// The share of executions that failed. Its interval takes passes to be independent, which they
    /// are not if state carries over.
    pub fn execution_rate(&self) -> Option<Rate> {
        (self.runs > 0)
            .then(|| Rate::sampled(self.failed_executions().into(), self.executions().into()))
    }
}

/// What is needed of a test only while counting.
#[derive(Clone, Default)]
struct Scratch {
    durations: Durations,
    /// The last runs, from 1, in which it had a result and in which it failed.
    last_run: (u32, u32),
    /// Whether it failed a first pass or passed a later one.
    irregular: bool,
}

impl Import {
    pub(super) fn new(mut logs: Logs) -> Self {
        let mut tests = tally(&logs);
        let profile = match logs.profiles[..] {
            [only] => only,
            _ => {
                logs.notes.push(
                    "the logs come from several runners, so the scenario takes the generic profile"
                        .into(),
                );
                Profile::Generic
            }
        };
        let unordered = logs.runs.iter().filter(|run| run.sequence == Sequence::Unknown).count();
        if unordered > 0 {
            logs.notes.push(format!(
                "the order of execution is not in the reports of {unordered} of {} runs, so positions in those are not compared",
                logs.runs.len()
            ));
        }
        let (order, scenario) = draft::write(&mut logs, profile, &mut tests);
        add_suspects(&mut logs, &mut tests);
        Self {
            profile,
            runs: logs.runs.len(),
            seeds: Vec::from_iter(
                logs.runs.iter().filter_map(|run| run.seed).collect::<IndexSet<_>>(),
            ),
            tests: order
                .into_iter()
                .map(|test| std::mem::take(&mut tests[test as usize]))
                .collect(),
            notes: logs.notes.into_iter().collect::<IndexSet<_>>().into_iter().collect(),
            scenario,
            saved_as: None,
        }
    }
}

fn tally(logs: &Logs) -> Vec<ObservedTest> {
    let mut tests = vec![ObservedTest::default(); logs.tests.len()];
    let mut scratch = vec![Scratch::default(); tests.len()];
    for (number, run) in (1..).zip(&logs.runs) {
        for execution in &run.executions {
            let (test, scratch) =
                (&mut tests[execution.test as usize], &mut scratch[execution.test as usize]);
            test.outcomes[execution.outcome as usize] += 1;
            test.skipped += u32::from(execution.skipped);
            if execution.outcome == Outcome::NotRun {
                continue;
            }
            let failed = execution.outcome.is_failure();
            scratch.irregular |= failed == (execution.pass == 0);
            test.runs += u32::from(std::mem::replace(&mut scratch.last_run.0, number) != number);
            if failed && std::mem::replace(&mut scratch.last_run.1, number) != number {
                test.failed_runs += 1;
                test.failing_seeds.extend(run.seed);
            }
            // A test that was stopped shows its limit, not its duration.
            if let Some(seconds) =
                execution.seconds.filter(|_| execution.outcome <= Outcome::Failed)
            {
                scratch.durations.add(seconds);
            }
        }
    }
    for (test, scratch) in tests.iter_mut().zip(scratch) {
        test.duration = scratch.durations.fit();
        test.fails_when_repeated = !scratch.irregular && test.failed_executions() >= 4;
        test.failing_seeds = Vec::from_iter(test.failing_seeds.drain(..).collect::<IndexSet<_>>());
    }
    tests
}

fn add_suspects(logs: &mut Logs, tests: &mut [ObservedTest]) {
    let contrast = |test: &ObservedTest| {
        let troubled = test.failed_executions() + test.count(Outcome::PassedOnRetry);
        if test.runs > 1 { troubled.min(test.count(Outcome::Passed)) } else { 0 }
    };
    let mut victims: Vec<_> = (0..tests.len()).filter(|&test| contrast(&tests[test]) > 0).collect();
    if victims.len() > MOST_VICTIMS {
        logs.notes.push(format!(
            "positions are compared for only the {MOST_VICTIMS} flakiest of {} flaky tests",
            victims.len()
        ));
        victims.sort_by_key(|&test| std::cmp::Reverse(contrast(&tests[test])));
    }
    for victim in victims.into_iter().take(MOST_VICTIMS) {
        tests[victim].suspects =
            position::suspects(logs, victim as u32, |test| tests[test as usize].name.clone());
    }
}
