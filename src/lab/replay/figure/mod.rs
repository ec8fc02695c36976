//! One run as a timeline, with an arrow from each guilty write to the failure that it caused.

mod lanes;

use super::blame::{Blame, concerns};
use crate::{
    render::{
        describe::Describe,
        figure::{Figure, Lane, LaneKind, Timeline},
        format,
    },
    scenario::{TestId, to_seconds},
    sim::{Activity, Actor, Doing, EventKind, Subject, Trace},
};
use indexmap::IndexSet;
use lanes::LaneBuilder;
use std::collections::BTreeMap;

/// A run with more attempts and hooks than this shows only those that have to do with a failure.
const MOST_JOBS: usize = 10;
const MOST_TASKS: usize = 5;
const MOST_FAILURES: usize = 3;

/// The timeline of the tests in `shown` and their culprits, or of all that are worth a lane.
/// `cursor` is the index of an event to point at.
pub fn timeline(
    trace: &Trace,
    blames: &[Blame],
    shown: Option<&[TestId]>,
    cursor: Option<usize>,
) -> Figure {
    let is_shown = |test: TestId| shown.is_none_or(|shown| shown.binary_search(&test).is_ok());
    let blames = &blames[..blames.len().min(MOST_FAILURES)];
    let involved: Vec<Actor> = blames.iter().flat_map(|blame| blame.actors(trace)).collect();
    let activities = trace.activities();
    // A group's set-up and its teardown are one job.
    let mut seen = IndexSet::new();
    let jobs: Vec<&Activity> = activities
        .iter()
        .filter(|activity| {
            matches!(activity.doing, Doing::Attempt(_) | Doing::Hook)
                && !Describe(&trace.scenario).only_starts_actors(activity.actor)
                && seen.insert(activity.actor.job)
        })
        .collect();

    let mut drawn: IndexSet<u32> = involved.iter().map(|actor| actor.job).collect();
    let victims: Vec<TestId> = blames
        .iter()
        .flat_map(|blame| &trace.failures[blame.failure].victims)
        .map(|victim| victim.0)
        .take(MOST_JOBS)
        .collect();
    let is_wanted = |job: &&&Activity| match job.actor.subject {
        Subject::Test(test) if shown.is_some() => is_shown(test),
        _ if shown.is_some() => false,
        _ if jobs.len() <= MOST_JOBS || blames.is_empty() => true,
        Subject::Test(test) => {
            victims.contains(&test)
                && matches!(job.doing, Doing::Attempt(outcome) if outcome.is_failure())
        }
        Subject::Group(_) => false,
    };
    let most = if shown.is_some() { 4 * MOST_JOBS } else { MOST_JOBS };
    drawn.extend(jobs.iter().filter(is_wanted).map(|job| job.actor.job).take(most));

    let starts = trace.events.iter().filter(|event| event.kind == EventKind::Background);
    let background: Vec<Actor> = (starts.filter_map(|event| event.actor).enumerate())
        .filter(|(index, actor)| {
            shown.is_none() && *index < MOST_TASKS || drawn.contains(&actor.job)
        })
        .map(|(_, actor)| actor)
        .collect();
    drawn.extend(background.iter().map(|actor| actor.job));

    let mut threads: BTreeMap<(u32, u32), Vec<&Activity>> = BTreeMap::new();
    jobs.iter().for_each(|job| threads.entry((job.process, job.thread)).or_default().push(job));
    let builder = LaneBuilder::new(trace, &activities, blames, &drawn);
    let mut timeline = Timeline {
        seconds: trace.events.iter().map(|event| to_seconds(event.time)).collect(),
        cursor,
        ..Timeline::default()
    };
    let mut owners: Vec<(Actor, usize)> = Vec::new();
    let mut elsewhere = 0;
    for ((process, thread), jobs) in threads {
        let is_drawn = |job: &&Activity| drawn.contains(&job.actor.job);
        if !jobs.iter().any(is_drawn) {
            elsewhere += jobs.len();
            continue;
        }
        timeline
            .lanes
            .push(remark(LaneKind::Heading, format!("Process {process}, thread {thread}")));
        for run in jobs.chunk_by(|a, b| !is_drawn(a) && !is_drawn(b)) {
            if !is_drawn(&run[0]) {
                timeline.lanes.push(left_out(run.len(), ""));
                continue;
            }
            let (actors, hidden) = builder.tasks(run[0].actor, &involved, MOST_TASKS);
            for actor in actors {
                owners.push((actor, timeline.lanes.len()));
                timeline.lanes.push(builder.lane(actor));
            }
            timeline.lanes.extend(
                (hidden > 0)
                    .then(|| remark(LaneKind::Gap, format::plural(hidden as u64, "more task"))),
            );
        }
    }
    timeline
        .lanes
        .extend((elsewhere > 0).then(|| left_out(elsewhere, " in other processes or threads")));

    if !background.is_empty() {
        timeline.lanes.push(remark(LaneKind::Heading, "Background".into()));
    }
    for actor in background {
        let tasks = builder.tasks(actor, &involved, MOST_TASKS).0;
        for actor in tasks {
            owners.push((actor, timeline.lanes.len()));
            timeline.lanes.push(builder.lane(actor));
        }
    }

    let place = |step: usize| {
        Some((owners.iter().find(|owner| Some(owner.0) == trace.events[step].actor)?.1, step))
    };
    timeline.arrows = blames
        .iter()
        .flat_map(Blame::arrows)
        .filter_map(|[from, to]| Some([place(from)?, place(to)?]))
        .collect();

    let title =
        match (blames.first(), trace.failures.iter().any(|failure| concerns(failure, shown))) {
            (Some(blame), _) => blame.finding(trace),
            (None, true) => "This run fails after the part that is recorded".into(),
            (None, false) if shown.is_some() => "None of these tests fails in this run".into(),
            (None, false) => "No test fails in this run".into(),
        };
    let cut = if trace.omitted > 0 {
        format!(" Only its first {} are drawn.", format::plural(trace.events.len() as u64, "event"))
    } else {
        String::new()
    };
    Figure::new(
        title,
        format!(
            "One run, seed {}; {}.{cut}",
            trace.seed,
            format::conditions(&trace.scenario.runner)
        ),
        timeline,
    )
}

fn remark(kind: LaneKind, name: String) -> Lane {
    Lane { kind, name, verdict: None, stretches: Vec::new(), marks: Vec::new() }
}

fn left_out(jobs: usize, place: &str) -> Lane {
    let what = if jobs == 1 { "test or hook" } else { "tests or hooks" };
    remark(LaneKind::Gap, format!("… {} more {what}{place}", format::count(jobs as u64)))
}
