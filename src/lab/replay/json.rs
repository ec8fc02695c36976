//! One run.

use super::{Replay, blame::Blame};
use crate::{
    render::{describe::Describe, json::serialize_as},
    runners,
    scenario::{Outcome, Runner, Scenario, TestId, Type, Word, to_number, to_seconds},
    sim::{Event, EventKind, Evidence, Failure, Input, Seed, Subject, Trace},
};
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Serialize)]
struct Fields<'a> {
    seed: Seed,
    conditions: &'a Runner,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<Vec<String>>,
    command_tool: String,
    seconds: f64,
    order: Vec<&'a str>,
    failed: Vec<&'a str>,
    not_run: Vec<&'a str>,
    process_died: bool,
    unhandled_failure: bool,
    executions: Vec<Execution<'a>>,
    #[serde(flatten)]
    inside: Option<Inside<'a>>,
}

#[derive(Serialize)]
struct Execution<'a> {
    test: &'a str,
    outcome: Outcome,
    seconds: f64,
}

/// What a real runner could not tell.
#[derive(Serialize)]
struct Inside<'a> {
    failures: Vec<Value>,
    events: Vec<EventFields<'a>>,
    omitted_events: u64,
}

#[derive(Serialize)]
struct EventFields<'a> {
    seconds: f64,
    process: u32,
    worker: u32,
    test: Option<&'a str>,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    task_name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<Word>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Outcome>,
}

serialize_as!(Replay, fields);

/// `shown` narrows the events and failures, which `outcomes_only` leaves out.
fn fields(Replay { trace, shown, outcomes_only, blames, .. }: &Replay) -> Fields<'_> {
    let scenario = &*trace.scenario;
    let name = |test: TestId| scenario[test].name.as_str();
    let executions = &trace.results.executions;
    let ran: FxHashSet<_> = executions.iter().map(|run| run.test).collect();
    let shown: Option<FxHashSet<_>> =
        shown.as_ref().map(|shown| shown.iter().map(|&test| name(test)).collect());
    let is_shown = |test: Option<&str>| {
        shown.as_ref().is_none_or(|shown| test.is_some_and(|test| shown.contains(test)))
    };
    let inside = (!outcomes_only).then(|| {
        let failures = trace.failures.iter().enumerate().filter(|(_, failure)| {
            is_shown(None) || failure.victims.iter().any(|&(test, _)| is_shown(Some(name(test))))
        });
        let blame = |index| blames.iter().find(|blame| blame.failure == index);
        Inside {
            failures: failures.map(|(index, item)| failure(trace, item, blame(index))).collect(),
            events: trace
                .events
                .iter()
                .map(|item| event(scenario, item))
                .filter(|event| is_shown(event.test))
                .collect(),
            omitted_events: trace.omitted,
        }
    });
    Fields {
        seed: trace.seed,
        conditions: &scenario.runner,
        command: runners::command_line(scenario, trace.seed).ok(),
        command_tool: runners::command_tool(scenario),
        seconds: to_seconds(trace.took),
        order: executions.iter().map(|run| name(run.test)).collect(),
        failed: trace.results.failed().into_iter().map(name).collect(),
        not_run: scenario.test_ids().filter(|test| !ran.contains(test)).map(name).collect(),
        process_died: trace.results.process_died,
        unhandled_failure: trace.results.unhandled_failure,
        executions: executions
            .iter()
            .map(|run| Execution {
                test: name(run.test),
                outcome: run.outcome,
                seconds: to_seconds(run.took),
            })
            .collect(),
        inside,
    }
}

fn event<'a>(scenario: &'a Scenario, event: &'a Event) -> EventFields<'a> {
    use EventKind::*;
    let (mut test, group) = match event.actor.map(|actor| actor.subject) {
        Some(Subject::Test(test)) => (Some(test), None),
        Some(Subject::Group(group)) => (None, Some(scenario[group].name.as_str())),
        None => (None, None),
    };
    let first_read = event.seen.iter().find_map(|seen| match seen.input {
        Input::Resource(location) | Input::Count(location) | Input::Signal(location) => {
            Some(location)
        }
        _ => None,
    });
    let (mut location, mut shown, mut outcome) = (first_read, None, None);
    match event.kind {
        Held(held) => test = Some(held),
        HookFailed { test: failed, outcome: ended } => {
            (test, outcome) = (Some(failed), Some(ended))
        }
        Finish { outcome: ended, .. } => outcome = Some(ended),
        Write { location: at, value: word }
        | Send { location: at, value: word }
        | Receive { location: at, value: word, .. } => {
            (location, shown) = (Some(at), Some(value(scenario, scenario[at.resource].ty(), word)))
        }
        Reset { location: at }
        | Notify { location: at, .. }
        | Lock { location: at }
        | LockWait { location: at, .. }
        | Unlock { location: at } => location = Some(at),
        Read { ty, value: word, .. } => shown = Some(value(scenario, ty, word)),
        Branch { holds } => shown = Some(holds.into()),
        Work { duration } | Sleep { duration } | Advance { elapsed: duration, .. } => {
            shown = Some(to_seconds(duration).into())
        }
        _ => {}
    }
    EventFields {
        seconds: to_seconds(event.time),
        process: event.process,
        worker: event.worker,
        test: test.map(|test| scenario[test].name.as_str()),
        kind: (&event.kind).into(),
        group,
        task: event.actor.map(|actor| actor.task).filter(|&task| task > 0),
        task_name: event.actor.and_then(|actor| Some(&*scenario.task_names[actor.name?.index()])),
        step: event.step.as_ref().map(|step| &*step.text),
        resource: location.map(|location| scenario[location.resource].name.as_str()),
        key: location.and_then(|location| location.key),
        value: shown,
        outcome,
    }
}

fn failure(trace: &Trace, failure: &Failure, blame: Option<&Blame>) -> Value {
    let scenario = &*trace.scenario;
    let at = |step: &usize| event(scenario, &trace.events[*step]);
    let blame = blame.map(|Blame { shown, .. }| {
        json!({
            "writes": shown.writes.iter().rev().map(at).collect::<Vec<_>>(),
            "branch": shown.branch.as_ref().map(at),
            "late": shown.late.as_ref().map(at),
        })
    });
    let describe = Describe(scenario);
    let evidence = |evidence: &Evidence| {
        let [source, earlier, later] = [&evidence.source, &evidence.earlier, &evidence.later]
            .map(|change| change.as_ref().map(|change| event(scenario, change)));
        let value = value(scenario, evidence.seen.ty, evidence.seen.value);
        json!({ "text": describe.evidence(evidence), "value": value, "source": source, "earlier": earlier, "later": later })
    };
    json!({
        "tests": failure.victims.iter().map(|&(test, _)| &scenario[test].name).collect::<Vec<_>>(),
        "message": if let EventKind::Fail(cause) = &failure.event.kind { Some(describe.cause(cause)) } else { None },
        "place": failure.event.step.as_ref().map(|step| scenario.sources.locate(step.span)),
        "retried": failure.retried,
        "event": event(scenario, &failure.event),
        "saw": failure.evidence.iter().map(evidence).collect::<Vec<_>>(),
        "blame": blame,
        "blocked": failure.blocked.iter().map(|blocked| describe.blocked(blocked)).collect::<Vec<_>>(),
    })
}

fn value(scenario: &Scenario, ty: Type, word: Word) -> Value {
    match ty {
        Type::Integer => word.into(),
        Type::Number => to_number(word).into(),
        Type::Bool => (word != 0).into(),
        Type::Duration => to_seconds(word).into(),
        Type::Label => scenario.labels[word as usize].as_str().into(),
    }
}
