//! The diagnosis of each test that can fail.

use super::{
    Cause, Condition, Diagnosis, Experiment, Finding, Kind, LOAD, Mask, Mechanism, RETRIES, Tool,
};
use crate::{
    estimate::Rate,
    experiment::Plan,
    lab::graph::text::{basis, culprits, more_tests, through},
    render::{
        describe::Describe,
        format::{self, list},
        text::{
            Align::{Left, Right},
            BAD, BOLD, Cell, DIM, DOUBTFUL, GOOD, MOST_ROWS, Table, heading, say,
        },
    },
    scenario::{Loaded, Scenario, TestId},
    sim::{self, EventKind},
};

/// Each finding with its experiments, reproducers and cures.
pub fn diagnosis(input: &Loaded, diagnosis: &Diagnosis) -> String {
    let (scenario, findings) = (&**input, &diagnosis.findings);
    let noun =
        if diagnosis.examined < diagnosis.graph.tests.len() { "chosen test" } else { "test" };
    let tests = format::plural(diagnosis.examined as u64, noun);
    let mut lead = format!("{} of {tests} can fail", format::count(findings.len() as u64));
    if let untraced @ 1.. = diagnosis.graph.untraced() {
        lead += &format!(" for a known cause, and {} for none", format::count(untraced as u64));
    }
    let mut out = heading(scenario, &lead);
    for one in findings.iter().take(MOST_ROWS) {
        say!(out, "{}", finding(input, one));
    }
    if findings.len() > MOST_ROWS {
        say!(out, "{}\n", more_tests(findings.len() - MOST_ROWS));
    }
    out + &basis(scenario, &diagnosis.graph)
}

fn finding(input: &Loaded, finding: &Finding) -> String {
    let (scenario, test) = (&**input, finding.test);
    let kinds: Vec<_> = finding.kinds().iter().map(ToString::to_string).collect();
    let mut out = String::new();
    say!(
        out,
        "{BOLD}{}{BOLD:#}: {BAD}{}{BAD:#}",
        format::inert(&scenario[test].name),
        kinds.join(", ")
    );
    out += &table(scenario, &finding.experiments, &finding.causes[0].reproduce, test, "  ");
    for cause in &finding.causes {
        say!(out, "\n  {BOLD}{}{BOLD:#}", summary(scenario, cause, test));
        if let Some(failure) = &cause.failure {
            let event = &failure.event;
            let step = event.step.as_ref().map(|step| format!(" in `{}`", step.text));
            let what = match &event.kind {
                EventKind::Fail(sim::Cause::Expect(_) | sim::Cause::Crash(_)) => "fails".into(),
                EventKind::Fail(why) => Describe(scenario).cause(why),
                _ => String::new(),
            };
            say!(out, "    Symptom:   {}", format::inert(&(what + &step.unwrap_or_default())));
        }
        say!(out, "    Reproduce: {}", cause.reproduce.command(input));
        out += &tool(scenario, cause);
        if !cause.masked_by.is_empty() {
            say!(
                out,
                "    {DOUBTFUL}Masked{DOUBTFUL:#}:    here, by {}",
                masks(&cause.masked_by, "and")
            );
        }
        if !cause.hidden_by.is_empty() {
            say!(out, "    No cure:   {} would only hide it", masks(&cause.hidden_by, "or"));
        }
        say!(out, "    {GOOD}Cure{GOOD:#}:      {}", cure(cause));
        out += &table(scenario, &cause.experiments, &cause.reproduce, test, "      ");
    }
    out
}

fn summary(scenario: &Scenario, cause: &Cause, test: TestId) -> String {
    let who = culprits(scenario, cause.culprits.iter().map(Vec::as_slice), test);
    let what = match &cause.resources[..] {
        [] => String::new(),
        resources => format!(" Look at {}.", through(scenario, resources)),
    };
    let how = match cause.mechanism {
        Mechanism::Pollution | Mechanism::SelfPollution => format!("It is polluted by {who}"),
        Mechanism::EarlyTeardown => format!("It runs after a `defer` in {who}"),
        Mechanism::MissingSetup => format!("It relies on {who} to run first"),
        Mechanism::Interference if cause.kinds.contains(&Kind::Hang) => {
            format!("It hangs when it overlaps {who}")
        }
        Mechanism::Interference => format!("It fails when it overlaps {who}"),
        Mechanism::Starvation => format!("It is slowed or killed when it overlaps {who}"),
        Mechanism::StrayTask => format!("It is hit by a task left running by {who}"),
        Mechanism::LeftTask => "It ends with a task still running".into(),
        Mechanism::Unawaited => {
            "It counts on how far a task has got, without waiting for it".into()
        }
        Mechanism::TaskRace => "Its own tasks race".into(),
        Mechanism::Deadline => "It can be too slow for a time limit".into(),
        Mechanism::ProcessDeadline => format!("Its process runs out of time after {who}"),
        Mechanism::Draw => "It fails for some random values".into(),
        Mechanism::Clock => "It fails at some times of day".into(),
        Mechanism::Hang => "It can wait for something that never comes".into(),
        Mechanism::Broken => "It fails every time, whatever else runs".into(),
    };
    format!("{how}.{what}")
}

/// The usual cure for `cause`.
pub(crate) fn cure(cause: &Cause) -> &'static str {
    match cause.mechanism {
        Mechanism::Pollution => {
            "give each test its own state, or restore it in the polluter's teardown"
        }
        Mechanism::SelfPollution => {
            "create the state inside the test, or restore it in its teardown"
        }
        Mechanism::EarlyTeardown => {
            "use `cleanup`, which waits for parallel members, in place of `defer`"
        }
        Mechanism::MissingSetup => "move the set-up into a hook, or into the test itself",
        Mechanism::Interference if cause.kinds.contains(&Kind::Hang) => {
            "take locks in one order everywhere, or stop sharing them"
        }
        Mechanism::Interference => {
            "give each test its own copy, or have all its users hold one lock"
        }
        Mechanism::Starvation => {
            "wait for the event instead of the time, or run the heavy test by itself"
        }
        Mechanism::StrayTask | Mechanism::LeftTask => {
            "join or cancel the task before its test ends"
        }
        Mechanism::Unawaited => "wait for the condition, with a generous timeout, or join the task",
        Mechanism::TaskRace => "order the tasks with a lock, a wait or a join",
        Mechanism::Deadline => {
            "move slow work out from under the limit, or set the limit far beyond the slowest run"
        }
        Mechanism::ProcessDeadline => {
            "raise the process's time limit, or split its tests over several"
        }
        Mechanism::Draw => {
            "use fixed or sequential values, or check only what holds for every draw"
        }
        Mechanism::Clock => "read the clock once, or give the test a fixed one",
        Mechanism::Hang => {
            "make sure that every path signals the waiter, and take locks in one order"
        }
        Mechanism::Broken => "this is no flake: fix the test or the code that it checks",
    }
}

fn masks(masks: &[Mask], conjunction: &str) -> String {
    let name = |mask: &Mask| match mask {
        Mask::Retries => "retries",
        Mask::FixedOrder => "a fixed order",
        Mask::OneThread => "one thread",
        Mask::OneProcess => "one process",
        Mask::OnePass => "a single pass",
        Mask::IdleMachine => "an idle machine",
        Mask::LongerSleep => "a longer sleep",
    };
    list(masks.iter().map(name).map(String::from), conjunction)
}

fn tool(scenario: &Scenario, cause: &Cause) -> String {
    let (profile, mut out) = (scenario.runner.profile, String::new());
    let label = format!("{:11}", format!("{profile}:"));
    match &cause.tool {
        Tool::Command(words) => {
            say!(out, "    {label}{}", format::command(words));
            let busy = if cause.reproduce.setup.runner.load != scenario.runner.load {
                ", on a busy machine"
            } else {
                ""
            };
            if cause.experiments[0].rate.value() < 1.0 || !busy.is_empty() {
                say!(out, "               {DIM}repeat it until it fails{busy}{DIM:#}");
            }
        }
        Tool::NoSeed(0) => say!(out, "    {label}it cannot be told to take this order"),
        Tool::NoSeed(seeds) => say!(
            out,
            "    {label}its shuffle gave this order for none of {}",
            format::plural(*seeds, "seed")
        ),
        Tool::None => {}
    }
    out
}

fn table(
    scenario: &Scenario,
    experiments: &[Experiment],
    plan: &Plan,
    test: TestId,
    indent: &str,
) -> String {
    let mut table = Table::new([("", Left), ("", Left), ("", Right), ("", Left)]);
    for Experiment { condition, rate } in experiments {
        let verb = match condition {
            Condition::RaceDetector | Condition::LeakDetector => "reports",
            _ => "fails",
        };
        let (share, basis) = match *rate {
            Rate::Exact(_) => {
                (if rate.value() > 0.0 { "always" } else { "never" }.into(), String::new())
            }
            Rate::Sampled { runs, .. } => (
                format::percent(rate.value()),
                format!("{} in {}", format::interval(rate), format::plural(runs, "run")),
            ),
        };
        let name = label(scenario, *condition, plan, test);
        table.row([name.into(), verb.into(), share.into(), Cell::styled(basis, DIM)]);
    }
    table.to_string().lines().flat_map(|line| [indent, line, "\n"]).collect()
}

fn label(scenario: &Scenario, condition: Condition, plan: &Plan, test: TestId) -> String {
    let (Plan { order, setup, .. }, retries) = (plan, scenario.runner.retries);
    match condition {
        Condition::AsWritten => "the scenario as it is".into(),
        Condition::ManySeeds => "many shuffles".into(),
        Condition::OneSeed => "one failing shuffle, repeated".into(),
        Condition::Alone => "alone".into(),
        Condition::Reproducer => {
            let others: Vec<_> = order.iter().filter(|&&other| other != test).collect();
            let names = list(others.iter().map(|&&other| scenario[other].name.clone()), "and");
            let company = match () {
                _ if others.is_empty() => "alone".into(),
                _ if setup.is_parallel() => format!("beside {names}"),
                _ => format!("after {names}"),
            };
            let notes = [
                (setup.runner.count > 1)
                    .then(|| format!(", {}", format::plural(setup.runner.count.into(), "pass"))),
                (setup.runner.cores != scenario.runner.cores).then(|| ", one core".into()),
                (setup.runner.load != scenario.runner.load).then(|| format!(", load {LOAD}")),
                (setup.runner.clock != scenario.runner.clock)
                    .then(|| ", at any time of day".into()),
            ];
            company + &notes.into_iter().flatten().collect::<String>()
        }
        Condition::AfterSetter => "with the set-up".into(),
        Condition::OneAtATime => "one at a time".into(),
        Condition::OneCore => "on one core".into(),
        Condition::Loaded => format!("under load {LOAD}"),
        Condition::FixedClock => "starting at noon".into(),
        Condition::RaceDetector => "the race detector".into(),
        Condition::LeakDetector => "the leak detector".into(),
        Condition::Retries if retries == 1 => "with 1 retry".into(),
        Condition::Retries => {
            format!("with {} retries", if retries == 0 { RETRIES } else { retries })
        }
        Condition::LongerSleep => "sleeping twice as long".into(),
    }
}
