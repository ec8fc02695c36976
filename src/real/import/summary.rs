//! What the logs say about each test.

use super::{
    Fit, Suspect, draft,
    fit::Durations,
    logs::{Listing, Logs},
    names,
    order::{self, Arrangement},
    position::Positions,
};
use crate::{
    estimate::Rate,
    render::format,
    runners::Profile,
    scenario::{Outcome, RealOrder},
    sim::Seed,
};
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
    /// The only orders for which the scenario promises the real tool's command; none if it does
    /// for all.
    pub real_orders: Option<Vec<RealOrder>>,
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
    /// Those in which it failed or passed only on retry.
    pub troubled_runs: u32,
    /// Its attempts after a first one.
    pub retries: u32,
    /// Those that failed too.
    pub failed_retries: u32,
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
    /// The last runs, from 1, in which it had a result, in which an attempt failed, and in which
    /// it failed for good.
    last_runs: [u32; 3],
    /// Whether it failed a first pass or passed a later one.
    irregular: bool,
}

impl Import {
    pub(super) fn new(mut logs: Logs) -> Self {
        let (profile, arrangement) = arrange(&mut logs);
        let mut tests = tally(&logs, profile);
        add_suspects(&mut logs, &mut tests);
        let scenario = draft::write(&logs, profile, &arrangement, &tests);
        note_what_is_left_open(&mut logs, profile, arrangement.real_orders.as_deref(), &tests);
        let is_reported = |&test: &usize| {
            let traits = logs.tests[test];
            !traits.unlogged && (!traits.parent || tests[test].failed_runs > 0)
        };
        let order = arrangement.tests.iter().map(|&test| test as usize);
        let reported: Vec<_> = order.filter(is_reported).collect();
        Self {
            profile,
            runs: logs.runs.len(),
            seeds: unique(logs.runs.iter().filter_map(|run| run.seed)),
            real_orders: arrangement.real_orders,
            tests: reported.into_iter().map(|test| std::mem::take(&mut tests[test])).collect(),
            notes: unique(logs.notes),
            scenario,
            saved_as: None,
        }
    }
}

fn unique<T: Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    Vec::from_iter(IndexSet::<T>::from_iter(items))
}

fn arrange(logs: &mut Logs) -> (Profile, Arrangement) {
    let (profile, mut arrangement) = if let [only] = logs.reporters[..] {
        (only.profile, (only.arrange)(logs))
    } else {
        let note = "the logs come from several runners, so the scenario takes the generic profile";
        logs.notes.push(note.into());
        (Profile::Generic, order::as_listed(logs))
    };
    names::tell_tests_from_groups(logs);
    order::replay_seeds(logs, profile, &mut arrangement);
    if logs.has_inexact_names {
        arrangement.real_orders = Some(Vec::new());
    }
    (profile, arrangement)
}

fn note_what_is_left_open(
    logs: &mut Logs,
    profile: Profile,
    real_orders: Option<&[RealOrder]>,
    tests: &[ObservedTest],
) {
    let unordered = logs.runs.iter().filter(|run| run.listing != Listing::Executed).count();
    if unordered > 0 {
        logs.notes.push(format!(
            "the order of execution is unknown in {unordered} of {}, so positions in those are not compared",
            format::plural(logs.runs.len() as u64, "run")
        ));
    }
    if let Some(name) = logs.repeated_name().filter(|_| profile != Profile::Go) {
        logs.notes.push(format!(
            "cases of one name, such as {name}, count as passes of one test, which fails in a run if any does"
        ));
    }
    if let Some(orders) = real_orders.filter(|_| profile != Profile::Generic) {
        if orders.is_empty() {
            logs.notes.push(format!(
                "the logs do not show all that the order under {profile} depends on, so `run` and `replay` print no {profile} command"
            ));
        } else if !orders.contains(&RealOrder::Listed) {
            logs.notes.push(format!(
                "`run` and `replay` print a {profile} command only for the orders that the logs confirm: {}",
                format::list(orders.iter().map(ToString::to_string), "and")
            ));
        }
    }
    let parents = tests.iter().zip(logs.tests.values()).filter(|(_, traits)| traits.parent);
    let failed: Vec<_> =
        parents.filter(|(it, _)| it.failed_runs > 0).map(|(it, _)| it.name.clone()).collect();
    if !failed.is_empty() {
        logs.notes.push(format!(
            "a test with subtests is a group in the scenario, so `observed` lacks the own failures of {}",
            format::list(failed.into_iter(), "and")
        ));
    }
}

fn tally(logs: &Logs, profile: Profile) -> Vec<ObservedTest> {
    let named = |name: &str| ObservedTest { name: name.into(), ..ObservedTest::default() };
    let mut tests: Vec<_> = logs.tests.keys().map(|name| named(name)).collect();
    let mut scratch = vec![Scratch::default(); tests.len()];
    for (number, run) in (1..).zip(&logs.runs) {
        for execution in &run.executions {
            let (test, scratch) =
                (&mut tests[execution.test as usize], &mut scratch[execution.test as usize]);
            let outcome = execution.outcome;
            test.outcomes[outcome as usize] += 1;
            test.skipped += u32::from(execution.skipped);
            if outcome == Outcome::NotRun {
                continue;
            }
            scratch.irregular |= outcome.is_failure() == (execution.pass == 0);
            let mut is_first =
                |kind: usize| std::mem::replace(&mut scratch.last_runs[kind], number) != number;
            test.runs += u32::from(is_first(0));
            test.troubled_runs += u32::from(outcome > Outcome::Passed && is_first(1));
            if outcome.is_failure() && is_first(2) {
                test.failed_runs += 1;
                test.failing_seeds.extend(run.seed);
            }
            let retries = u32::from(execution.retries);
            test.retries += retries;
            test.failed_retries += retries.saturating_sub(u32::from(!outcome.is_failure()));
            // A test that was stopped shows its limit, not its duration.
            if let Some(seconds) = execution.seconds.filter(|_| outcome <= Outcome::Failed) {
                scratch.durations.add(seconds);
            }
        }
    }
    for (test, scratch) in tests.iter_mut().zip(scratch) {
        test.duration = scratch.durations.fit();
        // In a report, later passes may as well be other tests of the same name.
        test.fails_when_repeated =
            profile == Profile::Go && !scratch.irregular && test.failed_executions() >= 4;
        test.failing_seeds = unique(test.failing_seeds.drain(..));
    }
    tests
}

fn add_suspects(logs: &mut Logs, tests: &mut [ObservedTest]) {
    let contrast = |test: &u32| {
        let test = &tests[*test as usize];
        let troubled = test.failed_executions() + test.count(Outcome::PassedOnRetry);
        if test.runs > 1 { troubled.min(test.count(Outcome::Passed)) } else { 0 }
    };
    let mut victims: Vec<_> = (0..tests.len() as u32).filter(|test| contrast(test) > 0).collect();
    if victims.len() > MOST_VICTIMS && logs.executed().next().is_some() {
        logs.notes.push(format!(
            "positions are compared for only the {MOST_VICTIMS} flakiest of {} flaky tests",
            victims.len()
        ));
    }
    victims.sort_by_key(|test| std::cmp::Reverse(contrast(test)));
    victims.truncate(MOST_VICTIMS);
    let mut positions = Positions::new(logs, &victims);
    for victim in victims {
        tests[victim as usize].suspects = positions.suspects(victim);
    }
}
