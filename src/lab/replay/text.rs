//! One run as a timeline, then the story of each failure.

use super::{
    blame::{Blame, MOST_FAILURES, branch_taken, concerns},
    trials::Shown,
};
use crate::{
    render::{
        describe::{self, Describe},
        format::{self, inert},
        text::{
            Align::{Left, Right},
            BAD, BOLD, Cell, DIM, Table, heading, say, style_of,
        },
    },
    runners,
    scenario::{Outcome, TestId},
    sim::{Cause, Event, EventKind, Failure, Stray, Subject, Trace},
};
use anstyle::Style;
use rustc_hash::FxHashSet;
use strum::VariantArray;

/// A longer timeline keeps only the tests that have to do with a failure.
const MOST_LINES: usize = 300;

/// The timeline and the failures, for the tests in `shown` or for all.
pub fn story(trace: &Trace, blames: &[Blame], shown: Option<&[TestId]>) -> String {
    let scenario = &*trace.scenario;
    let describe = Describe(scenario);
    let mut out = heading(scenario, &format!("Seed {}", trace.seed));
    let named: Option<FxHashSet<_>> = shown.map(|shown| shown.iter().copied().collect());
    let failures = failures_of(trace, shown);
    let explained =
        &failures[..failures.len().min(if shown.is_some() { usize::MAX } else { MOST_FAILURES })];

    let several_processes = trace.events.iter().any(|event| event.process > 0);
    let routine = |event: &Event| {
        matches!(event.kind, EventKind::ProcessStart | EventKind::ProcessExit) && !several_processes
    };
    let mut lines: Vec<_> = trace
        .events
        .iter()
        .filter(|event| !routine(event))
        .filter_map(|event| Some((event, describe.event(event)?)))
        .collect();
    let total = lines.len();
    let focus = named.or_else(|| {
        (total > MOST_LINES && !explained.is_empty()).then(|| involved(trace, explained, blames))
    });
    if let Some(focus) = &focus {
        let groups: FxHashSet<_> =
            focus.iter().flat_map(|&test| scenario.lineage(scenario[test].group)).collect();
        lines.retain(|(event, _)| match subject(event) {
            Some(Subject::Test(test)) => focus.contains(&test),
            Some(Subject::Group(group)) => groups.contains(&group),
            None => !matches!(event.kind, EventKind::ProcessStart | EventKind::ProcessExit),
        });
    }
    if shown.is_none() {
        lines.truncate(MOST_LINES);
    }
    out += &timeline(describe, &lines, several_processes).to_string();
    if shown.is_none() && lines.len() < total || trace.omitted > 0 {
        let hidden = format::plural((total - lines.len()) as u64 + trace.omitted, "more event");
        say!(
            out,
            "{DIM}({hidden}; --show TEST lists a test's own, among the first {}){DIM:#}",
            format::count(Trace::MOST_EVENTS as u64)
        );
    }

    for failure in explained {
        let blame = blames.iter().find(|it| std::ptr::eq(&trace.failures[it.failure], *failure));
        explain(&mut out, trace, failure, &blame.map(|it| it.shown.clone()).unwrap_or_default());
    }
    if explained.len() < failures.len() {
        say!(
            out,
            "\n{DIM}({}; --show TEST explains a test's own){DIM:#}",
            format::plural((failures.len() - explained.len()) as u64, "more failure")
        );
    }
    out + "\n" + &summary(trace)
}

/// Only what a real runner would print: the outcomes in order of starting, and the messages.
pub fn outcomes(trace: &Trace, shown: Option<&[TestId]>) -> String {
    let scenario = &*trace.scenario;
    let describe = Describe(scenario);
    let mut out =
        format!("Seed {}; {}\n\n", trace.seed, inert(&format::conditions(&scenario.runner)));
    let named: Option<FxHashSet<_>> = shown.map(|shown| shown.iter().copied().collect());
    let mut table = Table::new([("", Left), ("", Left), ("", Right)]);
    for run in trace
        .results
        .executions
        .iter()
        .filter(|run| named.as_ref().is_none_or(|named| named.contains(&run.test)))
    {
        let took = if trace.took > 0 { describe.time(run.took) } else { String::new() };
        table.row([
            Cell::styled(describe::outcome(run.outcome), style_of(run.outcome)),
            (&scenario[run.test].name).into(),
            took.into(),
        ]);
    }
    out += &table.to_string();
    for failure in failures_of(trace, shown) {
        let name = match (failure.victims.first(), failure.stray) {
            (Some(&(test, _)), _) => &scenario[test].name,
            (None, Some(Stray::FailsRun)) => "Unhandled error",
            (None, _) => continue,
        };
        if let EventKind::Fail(cause) = &failure.event.kind {
            say!(out, "\n{BAD}{}{BAD:#}: {}", inert(name), inert(&describe.cause(cause)));
        }
    }
    out + "\n" + &summary(trace)
}

fn subject(event: &Event) -> Option<Subject> {
    match event.kind {
        EventKind::Held(test) => Some(Subject::Test(test)),
        _ => event.actor.map(|actor| actor.subject),
    }
}

fn failures_of<'a>(trace: &'a Trace, tests: Option<&[TestId]>) -> Vec<&'a Failure> {
    trace.failures.iter().filter(|failure| concerns(failure, tests)).collect()
}

/// The tests that suffered or caused `failures`.
fn involved(trace: &Trace, failures: &[&Failure], blames: &[Blame]) -> FxHashSet<TestId> {
    let mut tests = FxHashSet::default();
    for actor in blames.iter().flat_map(|blame| blame.actors(trace)) {
        if let Subject::Test(test) = actor.subject {
            tests.insert(test);
        }
    }
    for failure in failures {
        let sources = failure.evidence.iter().flat_map(|evidence| {
            evidence
                .source
                .as_deref()
                .into_iter()
                .chain(evidence.earlier.iter().map(|event| &**event))
        });
        let rival = match &failure.event.kind {
            EventKind::Fail(Cause::Race { other, .. }) => Some(other.actor.subject),
            _ => None,
        };
        for subject in
            sources.chain([&failure.event]).chain(&failure.blocked).filter_map(subject).chain(rival)
        {
            if let Subject::Test(test) = subject {
                tests.insert(test);
            }
        }
        tests.extend(failure.victims.iter().map(|&(test, _)| test));
    }
    tests
}

fn timeline(describe: Describe, lines: &[(&Event, String)], several_processes: bool) -> Table {
    let mut table =
        Table::new([("time", Right), ("process", Right), ("test", Left), ("what happens", Left)]);
    let mut previous = None;
    for (event, text) in lines {
        let time = if previous.replace(event.time) == Some(event.time) {
            String::new()
        } else {
            describe.time(event.time)
        };
        let process = if several_processes { event.process.to_string() } else { String::new() };
        let who = event
            .actor
            .map(|actor| describe.actor(actor))
            .or_else(|| subject(event).map(|subject| describe.subject(subject)));
        let style = match event.kind {
            EventKind::Fail(_) | EventKind::ProcessDied => BAD,
            EventKind::Finish { outcome, .. } | EventKind::HookFailed { outcome, .. } => {
                style_of(outcome)
            }
            EventKind::Start { .. } => BOLD,
            _ => Style::new(),
        };
        let indent = if event.step.is_some() { "  " } else { "" };
        table.row([
            time.into(),
            process.into(),
            who.unwrap_or_default().into(),
            Cell::styled(format!("{indent}{text}"), style),
        ]);
    }
    table
}

fn explain(out: &mut String, trace: &Trace, failure: &Failure, shown: &Shown) {
    let (scenario, event) = (&*trace.scenario, &failure.event);
    let describe = Describe(scenario);
    let EventKind::Fail(cause) = &event.kind else {
        return;
    };
    let who = event
        .actor
        .map_or_else(|| format!("process {}", event.process), |actor| describe.actor(actor));
    let headline = match failure.victims[..] {
        [] => format!("{who} failed"),
        [(test, outcome)] => format!("{} {}", scenario[test].name, describe::outcome(outcome)),
        [(test, outcome), ref others @ ..] => format!(
            "{} and {} {}",
            scenario[test].name,
            format::plural(others.len() as u64, "other test"),
            describe::outcome(outcome)
        ),
    };
    let retried = if failure.retried { " and was retried" } else { "" };
    say!(
        out,
        "\n{BAD}{}{BAD:#} at {}{retried}: {}",
        inert(&headline),
        describe.time(event.time),
        inert(&describe.cause(cause))
    );
    let mut detail = |text: String| say!(out, "  {}", inert(&text));
    if let Some(step) = &event.step {
        detail(format!("{who} was at `{}` ({})", step.text, scenario.sources.locate(step.span)));
    }
    if let Some(effect) = failure.stray {
        detail(format!("its own test had ended, so {}", describe::stray(effect)));
    }
    for evidence in &failure.evidence {
        detail(describe.evidence(evidence));
        evidence
            .earlier
            .iter()
            .for_each(|earlier| detail(format!("  before that, {}", describe.deed(earlier))));
        evidence
            .later
            .iter()
            .filter(|later| shown.late.is_none_or(|late| trace.events[late] != ***later))
            .for_each(|later| detail(format!("  only afterwards, {}", describe.deed(later))));
    }
    failure.blocked.iter().for_each(|blocked| detail(describe.blocked(blocked)));
    trial_results(trace, shown).into_iter().for_each(detail);
}

/// What made the difference, and the trial that showed it.
fn trial_results(trace: &Trace, shown: &Shown) -> Vec<String> {
    let (describe, mut lines) = (Describe(&trace.scenario), Vec::new());
    if let Some(branch) = shown.branch.map(|step| &trace.events[step]) {
        let (taken, time) = (branch_taken(branch, ['`'; 2]), describe.time(branch.time));
        lines.push(format!(
            "the deciding branch: {taken} at {time}; the other way, the test passes"
        ));
    }
    let deed = |&step: &usize| describe.deed(&trace.events[step]);
    match shown.writes.iter().map(deed).collect::<Vec<_>>().as_slice() {
        [] => {}
        [only] => lines.push(format!("to blame: {only}; without that change, the test passes")),
        several => {
            lines.push("to blame together; without all of these changes, the test passes:".into());
            lines.extend(several.iter().rev().map(|deed| format!("  {deed}")));
        }
    }
    if let Some(late) = &shown.late {
        lines.push(format!("too late: {}; with that value in time, the test passes", deed(late)));
    }
    lines
}

fn summary(trace: &Trace) -> String {
    let mut worst = vec![Outcome::NotRun; trace.scenario.tests.len()];
    trace
        .results
        .executions
        .iter()
        .for_each(|run| worst[run.test.index()] = run.outcome.max(worst[run.test.index()]));
    let counts = Outcome::VARIANTS
        .iter()
        .rev()
        .map(|&outcome| (outcome, worst.iter().filter(|&&worst| worst == outcome).count() as u64));
    let counts: Vec<_> = counts
        .filter(|&(_, count)| count > 0)
        .map(|(outcome, count)| format!("{} {}", format::count(count), describe::outcome(outcome)))
        .collect();
    let died = if trace.results.process_died { "; a process died" } else { "" };
    let unhandled = if trace.results.unhandled_failure {
        "; the run fails with an unhandled error"
    } else {
        ""
    };
    let mut out = format!(
        "{} in {}{died}{unhandled}\n",
        counts.join(", "),
        Describe(&trace.scenario).time(trace.took)
    );
    if let Ok(words) = runners::command_line(&trace.scenario, trace.seed) {
        say!(
            out,
            "The same order under {}: {}",
            runners::command_tool(&trace.scenario),
            format::command(words)
        );
    }
    out
}
