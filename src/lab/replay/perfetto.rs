//! One run in Chrome's trace event format: a track for each thread and each spawned task, a slice
//! for each attempt and for what takes time in it, and an instant for each step.
//!
//! Much of a run takes no simulated time, and a viewer cannot show the order of what is simultaneous.
//! So each event stands at least a nanosecond after the one before.

use super::blame::Blame;
use crate::{
    render::{
        describe::{self, Describe},
        format,
    },
    scenario::{Nanos, to_seconds},
    sim::{Actor, Doing, EventKind, Trace},
};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// A row of a process in the viewer.
#[derive(PartialEq, Eq, Hash)]
enum Track {
    Runner,
    Thread(u32),
    Task { job: u32, task: u32 },
}

struct Writer<'a> {
    describe: Describe<'a>,
    /// The names of the tracks, by process.
    tracks: IndexMap<(u32, Track), String>,
    /// A viewer mistakes a track for a process of the same number, so these come after all those.
    first_track: usize,
    lines: Vec<String>,
}

pub(super) fn trace(trace: &Trace, blames: &[Blame]) -> String {
    let (events, describe) = (&trace.events, Describe(&trace.scenario));
    let first_track = events.iter().map(|event| event.process as usize + 2).max().unwrap_or(0);
    let mut writer = Writer { describe, first_track, tracks: IndexMap::new(), lines: Vec::new() };
    let mut times: Vec<Nanos> = Vec::new();
    for event in events {
        times.push(times.last().map_or(event.time, |last| event.time.max(last.saturating_add(1))));
    }

    // The threads that each job takes, in turn: a group's set-up and its teardown are one job.
    let mut threads: FxHashMap<u32, VecDeque<u32>> = FxHashMap::default();
    let mut timed = Vec::new();
    for activity in trace.activities() {
        let name = match activity.doing {
            Doing::Attempt(_) | Doing::Hook => {
                threads.entry(activity.actor.job).or_default().push_back(activity.thread);
                writer.track(activity.process, Some((activity.actor, activity.thread)));
                continue;
            }
            Doing::Held => continue,
            Doing::Work => "working",
            Doing::Sleep => "sleeping",
            Doing::Wait => "waiting",
            Doing::Queued => "waiting for a core",
        };
        timed.push((name, activity));
    }
    for (name, activity) in timed {
        let from = times[events.partition_point(|event| event.time <= activity.start) - 1];
        let to = times[events.partition_point(|event| event.time < activity.end)];
        let owner = Some((activity.actor, activity.thread));
        writer.slice(name, activity.process, owner, (from, to), json!({ "cat": "activity" }));
    }

    let arrows = arrows(blames);
    let mut thread_of = FxHashMap::default();
    // By process and job: the attempts and hooks that have begun, and when.
    let mut open: BTreeMap<(u32, u32), (Actor, u32, Nanos)> = BTreeMap::new();
    for (step, (event, &time)) in events.iter().zip(&times).enumerate() {
        let (process, job) = (event.process, event.actor.map_or(0, |actor| actor.job));
        if let (EventKind::Start { .. } | EventKind::HookStart { .. }, Some(actor)) =
            (&event.kind, event.actor)
        {
            let thread = threads.get_mut(&job).and_then(VecDeque::pop_front).unwrap_or(0);
            thread_of.insert(job, thread);
            open.insert((process, job), (actor, thread, time));
        }
        let ending = match event.kind {
            _ if step + 1 == events.len() => (0, 0)..=(u32::MAX, u32::MAX),
            EventKind::ProcessDied | EventKind::ProcessExit => (process, 0)..=(process, u32::MAX),
            EventKind::Finish { .. } | EventKind::HookEnd => (process, job)..=(process, job),
            // No job has the number 0.
            _ => (process, 0)..=(process, 0),
        };
        for ((process, _), (actor, thread, start)) in open.extract_if(ending, |_, _| true) {
            let outcome = match event.kind {
                EventKind::Finish { outcome, .. } if actor.job == job => Some(outcome),
                _ => None,
            };
            let mut name = describe.subject(actor.subject);
            if let Some(outcome) = outcome.filter(|outcome| outcome.is_failure()) {
                name += &format!(" ({})", describe::outcome(outcome));
            }
            let fields = json!({ "cat": "job", "args": { "outcome": outcome } });
            writer.slice(&name, process, Some((actor, thread)), (start, time), fields);
        }

        let Some(mut name) = describe.event(event) else { continue };
        let mut fields = json!({ "cat": "step", "args": { "seconds": to_seconds(event.time) } });
        match &event.kind {
            // The slice says as much.
            EventKind::Start { .. } | EventKind::Finish { .. } | EventKind::HookStart { .. } => {
                continue;
            }
            EventKind::Held(test) => name = format!("{} {name}", trace.scenario[*test].name),
            EventKind::Fail(cause) => {
                (fields["cat"], fields["args"]["message"]) =
                    ("failure".into(), describe.cause(cause).into());
            }
            _ => {}
        }
        if let Some(&first) = arrows.get(&step) {
            fields["bind_id"] = (first + 1).into();
            fields[if first == step { "flow_out" } else { "flow_in" }] = true.into();
        }
        let owner = event.actor.map(|actor| (actor, thread_of.get(&job).copied().unwrap_or(0)));
        writer.slice(&name, process, owner, (time, time), fields);
    }
    if let (1.., Some(&end)) = (trace.omitted, times.last()) {
        let name = format!("{} not recorded", format::plural(trace.omitted, "later event"));
        writer.slice(&name, 0, None, (end, end), json!({ "cat": "step" }));
    }
    writer.finish(trace)
}

/// For both ends of each arrow between a failure and its cause, the end that comes first.
fn arrows(blames: &[Blame]) -> FxHashMap<usize, usize> {
    let mut arrows = FxHashMap::default();
    for [from, to] in blames.iter().flat_map(Blame::arrows) {
        let (first, last) = (from.min(to), from.max(to));
        // An event has room for one arrow's number.
        if !arrows.contains_key(&last) && *arrows.entry(first).or_insert(first) == first {
            arrows.insert(last, first);
        }
    }
    arrows
}

impl Writer<'_> {
    /// The number of the track of an actor whose job has this thread, or else of the runner.
    fn track(&mut self, process: u32, owner: Option<(Actor, u32)>) -> usize {
        let track = match owner {
            None => Track::Runner,
            Some((Actor { task: 0, .. }, thread)) => Track::Thread(thread),
            Some((Actor { job, task, .. }, _)) => Track::Task { job, task },
        };
        let entry = self.tracks.entry((process, track));
        let number = self.first_track + entry.index();
        entry.or_insert_with(|| match owner {
            None => "runner".into(),
            Some((Actor { task: 0, .. }, thread)) => format!("thread {thread}"),
            Some((actor, _)) => self.describe.actor(actor),
        });
        number
    }

    /// Adds a slice with some further `fields`. One that takes no time shows as an instant.
    fn slice(
        &mut self,
        name: &str,
        process: u32,
        owner: Option<(Actor, u32)>,
        (from, to): (Nanos, Nanos),
        mut fields: Value,
    ) {
        let micros = |nanos: Nanos| Value::from(nanos as f64 / 1000.0);
        (fields["name"], fields["ph"]) = (name.into(), "X".into());
        (fields["ts"], fields["dur"]) = (micros(from), micros(to - from));
        (fields["pid"], fields["tid"]) = ((process + 1).into(), self.track(process, owner).into());
        self.lines.push(fields.to_string());
    }

    fn finish(mut self, trace: &Trace) -> String {
        let mut name = |kind: &str, process: u32, track: usize, name: &str| {
            let event = json!({ "ph": "M", "name": kind, "pid": process + 1, "tid": track, "args": { "name": name } });
            self.lines.push(event.to_string());
        };
        let mut named = BTreeSet::new();
        for (track, (&(process, _), text)) in (self.first_track..).zip(&self.tracks) {
            if named.insert(process) {
                name("process_name", process, track, &format!("process {process}"));
            }
            name("thread_name", process, track, text);
        }
        let about =
            json!({ "seed": trace.seed, "conditions": format::conditions(&trace.scenario.runner) });
        let events = self.lines.join(",\n");
        format!(
            "{{\"displayTimeUnit\":\"ns\",\"otherData\":{about},\"traceEvents\":[\n{events}\n]}}\n"
        )
    }
}
