//! The two steps whose order decides a run, from its record and that of a changed run that passes.

use crate::{
    experiment::Setup,
    lab::diagnose::{case::Case, outline::read_by},
    scenario::{ResourceId, Word, analysis::Pause},
    sim::{Actor, Cause, Event, EventKind, Input, Seed, Trace},
};
use rustc_hash::FxHashMap;

/// The accesses of each run that are compared.
const MOST_ACCESSES: usize = 400;

/// Two steps of different tasks that use one resource. The test passes with them in this order.
#[derive(Clone, Copy)]
pub struct Flip {
    pub first: usize,
    pub second: usize,
}

/// A task, a step, and how often the task has run that step before.
type Turn = (u32, u32, usize, usize);

#[derive(Clone, Copy, PartialEq)]
enum Shared {
    Resource(ResourceId),
    FakeClock,
}

struct Access<'a> {
    turn: Turn,
    event: &'a Event,
    reads: Vec<Shared>,
    writes: Option<Shared>,
}

impl Access<'_> {
    fn step(&self) -> usize {
        self.turn.2
    }

    fn values(&self) -> Vec<Word> {
        let of_state = self
            .event
            .seen
            .iter()
            .filter(|it| matches!(it.input, Input::Resource(_) | Input::Count(_)));
        of_state.map(|seen| seen.value).collect()
    }

    fn affects(&self, reader: &Self) -> bool {
        self.writes.is_some_and(|id| reader.reads.contains(&id))
    }
}

fn accesses<'a>(case: &Case, trace: &'a Trace) -> Vec<Access<'a>> {
    let mut counts = FxHashMap::<_, usize>::default();
    let access = |event: &'a Event| {
        let (Actor { job, task, .. }, step) =
            (event.actor?, case.outline.at(event.step.as_ref()?.span)?);
        let does = case.outline.does(step);
        let mut reads = Vec::from_iter(read_by(&does).into_iter().map(Shared::Resource));
        let mut writes = does.writes.map(|(place, _)| Shared::Resource(place.resource));
        let sets_timer = matches!(does.pause, Some(Pause::Sleep(_)))
            && case.outline.sites[step].delay().is_none();
        if sets_timer {
            reads.push(Shared::FakeClock);
        } else if does.pause == Some(Pause::Advance) {
            writes = Some(Shared::FakeClock);
        }
        // These name the step that a task is about to take.
        let is_pending =
            matches!(event.kind, EventKind::Resume | EventKind::Queued | EventKind::Cancelled);
        if is_pending || reads.is_empty() && writes.is_none() {
            return None;
        }
        let count = counts.entry((job, task, step)).or_default();
        *count += 1;
        Some(Access { turn: (job, task, step, *count), event, reads, writes })
    };
    trace.events.iter().filter_map(access).take(MOST_ACCESSES).collect()
}

impl Flip {
    /// What `setup` reorders in the run of `case` at `seed`.
    pub fn find(case: &Case, setup: &Setup, seed: Seed) -> Option<Self> {
        let trace = |setup| case.under(setup, |prober| prober.trace(&case.plan.order, seed));
        let (failing, passing) = (trace(&case.plan.setup)?, trace(setup)?);
        let cancelled = passing.events.iter().filter(|it| it.kind == EventKind::Cancelled);
        let cancelled: Vec<_> = cancelled.map(|event| event.actor).collect();
        let cancel = (0..case.outline.sites.len()).find(|&step| case.outline.does(step).cancels);
        let (failing, passing) = (accesses(case, &failing), accesses(case, &passing));
        let [in_failing, in_passing] = [&failing, &passing]
            .map(|run| FxHashMap::from_iter(run.iter().map(|it| it.turn).zip(0_usize..)));
        let sees_otherwise = |access: &Access| {
            // A trace has no value for a signal or for the time at which a timer is set.
            let is_signal = matches!(
                case.outline.does(access.step()).pause,
                Some(Pause::Signal(_) | Pause::Sleep(_))
            );
            let both = in_failing.get(&access.turn).zip(in_passing.get(&access.turn));
            is_signal || both.is_none_or(|(&a, &b)| failing[a].values() != passing[b].values())
        };
        let check = case.check.filter(|_| matches!(case.cause(), Some(Cause::Expect(_))));

        let firsts = passing.iter().enumerate();
        let pairs = firsts
            .flat_map(|(at, first)| failing.iter().enumerate().map(move |it| (at, first, it)));
        let ranked = pairs.filter_map(|(first_passing, first, (second_failing, second))| {
            let (was, is) = (in_failing.get(&first.turn), in_passing.get(&second.turn));
            let is_flipped = was.is_none_or(|&it| it > second_failing)
                && is.is_none_or(|&it| it > first_passing);
            if !is_flipped || first.event.actor == second.event.actor || was.or(is).is_none() {
                return None;
            }
            let changes_a_value = first.affects(second) && sees_otherwise(second)
                || second.affects(first) && sees_otherwise(first);
            let overwrites = first.writes.is_some() && first.writes == second.writes;
            let is_check = check.is_some_and(|it| [first.step(), second.step()].contains(&it));
            // A step that one run lacks may only be the result of an earlier flip.
            let is_timer = second.writes == Some(Shared::FakeClock);
            let rank =
                (was.and(is).is_none(), !changes_a_value, !is_timer, !is_check, second_failing);
            let is_stopped = is.is_none()
                && cancelled.contains(&second.event.actor)
                && case.outline.in_loop(second.step()).is_none();
            let flip = Self {
                first: cancel
                    .filter(|&cancel| is_stopped && cancel < first.step())
                    .unwrap_or(first.step()),
                second: second.step(),
            };
            (changes_a_value || overwrites).then_some((rank, flip))
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, flip)| flip)
    }
}
