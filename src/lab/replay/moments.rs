//! A run as moments to step through, and what the resources hold at each.

use super::{Replay, figure};
use crate::{
    render::{describe::Describe, figure::Figure},
    scenario::{ResourceId, Scope, Word},
    sim::{Event, EventKind, Input, Location},
};
use serde::Serialize;
use std::collections::{BTreeMap, VecDeque};

/// The most items of a queue that are listed.
const MOST_ITEMS: usize = 20;

/// One line of a run's story.
#[derive(Clone, Debug, Serialize)]
pub struct Moment {
    /// Its index in [`Trace::events`](crate::sim::Trace::events).
    pub event: usize,
    /// The simulated time, in words.
    pub time: String,
    /// The test, task or hook; empty for a process.
    pub who: String,
    /// What happens.
    pub text: String,
    /// The line of the file that does it, from 1, if one does.
    pub line: Option<usize>,
    /// Whether something fails here.
    pub fails: bool,
}

/// What a resource, or one key of it, holds at some moment.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Holding {
    /// The resource or its cell, as a step would name it.
    pub name: String,
    /// The value, as a step would write it.
    pub value: String,
    /// Who shares it.
    pub shared_by: &'static str,
    /// Whether this moment wrote it.
    pub written: bool,
}

impl Replay {
    /// The events that a reader needs, in order.
    pub fn moments(&self) -> impl Iterator<Item = Moment> {
        let scenario = &*self.trace.scenario;
        let describe = Describe(scenario);
        let events = self.trace.events.iter().enumerate();
        events.filter_map(move |(index, event)| {
            let who = match (&event.kind, event.actor) {
                (EventKind::ProcessStart | EventKind::ProcessExit, _) => return None,
                (&EventKind::Held(test), _) => scenario[test].name.clone(),
                (_, actor) => actor.map(|actor| describe.actor(actor)).unwrap_or_default(),
            };
            Some(Moment {
                event: index,
                time: describe.time(event.time),
                who,
                text: describe.event(event)?,
                line: event.step.as_ref().and_then(|step| scenario.sources.line_in_file(step.span)),
                fails: matches!(event.kind, EventKind::Fail(_) | EventKind::ProcessDied),
            })
        })
    }

    /// The timeline, with a cursor at the event with this index.
    pub fn figure_at(&self, event: usize) -> Figure {
        figure::timeline(&self.trace, &self.blames, self.shown.as_deref(), Some(event))
            .with_changes(&self.input.overrides.summary())
    }

    /// The resources just after the event with this index, as its test and its process see them.
    pub fn holdings_at(&self, event: usize) -> Vec<Holding> {
        let scenario = &*self.trace.scenario;
        let describe = Describe(scenario);
        let (past, now) = (&self.trace.events[..=event], &self.trace.events[event]);
        let mut holdings = Vec::new();
        for (id, resource) in (0..).map(ResourceId).zip(&scenario.resources) {
            let (owner, shared_by) = match (resource.scope, now.actor) {
                (Scope::Test, None) => continue,
                (Scope::Test, Some(actor)) => (actor.job, "this test"),
                (Scope::Process, _) => (now.process, "this process"),
                (Scope::Machine, _) => (0, "the machine"),
            };
            let whole = Location { resource: id, key: None, owner };
            if let Some(queue) = &resource.queue {
                let items = items(past, whole, &queue.items);
                let mut shown: Vec<_> = items
                    .iter()
                    .take(MOST_ITEMS)
                    .map(|&item| describe.value_at(whole, item))
                    .collect();
                if items.len() > MOST_ITEMS {
                    shown.push(format!("and {} more", items.len() - MOST_ITEMS));
                }
                let (name, value) = (resource.name.clone(), format!("[{}]", shown.join(", ")));
                holdings.push(Holding {
                    name,
                    value,
                    shared_by,
                    written: target(now) == Some(whole),
                });
                continue;
            }
            let changed = changes(past, whole);
            let start = resource.initial.constant().or_else(|| drawn(&self.trace.events, whole));
            let mut keys: Vec<_> = changed.keys().copied().filter(Option::is_some).collect();
            keys.push(None);
            for key in keys {
                let cell = Location { key, ..whole };
                let mut name = describe.location(cell);
                if resource.keyed && key.is_none() {
                    name += if changed.is_empty() { "[any key]" } else { "[any other]" };
                }
                let value = changed.get(&key).copied().or(start);
                holdings.push(Holding {
                    name,
                    value: value.map_or("drawn, and never read".into(), |value| {
                        describe.value_at(cell, value)
                    }),
                    shared_by,
                    written: target(now) == Some(cell),
                });
            }
        }
        holdings
    }
}

/// The cell or the queue that `event` changes.
fn target(event: &Event) -> Option<Location> {
    match event.kind {
        EventKind::Write { location, .. }
        | EventKind::Reset { location }
        | EventKind::Send { location, .. }
        | EventKind::Receive { location, .. } => Some(location),
        _ => None,
    }
}

/// What `events` leave in one instance of a queue.
fn items(events: &[Event], queue: Location, start: &[Word]) -> VecDeque<Word> {
    let mut items = VecDeque::from(start.to_vec());
    for event in events.iter().filter(|event| target(event) == Some(queue)) {
        match event.kind {
            EventKind::Send { value, .. } => items.push_back(value),
            EventKind::Receive { .. } => _ = items.pop_front(),
            _ => items = start.to_vec().into(),
        }
    }
    items
}

/// The cells of one instance of a resource that `events` leave written, by key.
fn changes(events: &[Event], whole: Location) -> BTreeMap<Option<Word>, Word> {
    let mut cells = BTreeMap::new();
    events.iter().for_each(|event| apply(event, whole, &mut cells));
    cells
}

fn apply(event: &Event, whole: Location, cells: &mut BTreeMap<Option<Word>, Word>) {
    let Some(cell) = target(event).filter(|&cell| is_part(cell, whole)) else {
        return;
    };
    match (&event.kind, cell.key) {
        (&EventKind::Write { value, .. }, key) => _ = cells.insert(key, value),
        (_, None) => cells.clear(),
        (_, key) => _ = cells.remove(&key),
    }
}

fn is_part(cell: Location, whole: Location) -> bool {
    Location { key: None, ..cell } == whole
}

/// A start value that was drawn, which a trace holds only if some step read it.
fn drawn(events: &[Event], whole: Location) -> Option<Word> {
    let mut cells = BTreeMap::new();
    events.iter().find_map(|event| {
        let unwritten = event.seen.iter().find(|seen| {
            matches!(seen.input, Input::Resource(cell) if is_part(cell, whole) && !cells.contains_key(&cell.key))
        });
        apply(event, whole, &mut cells);
        unwritten.map(|seen| seen.value)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{scenario::LESSONS, sim::Seed};

    fn holdings(text: &str, step: &str) -> Vec<String> {
        let replay = Replay::of(text.parse().unwrap(), Seed(0), &[]).unwrap();
        let moment = replay.moments().find(|moment| moment.text.starts_with(step)).unwrap();
        let holdings = replay.holdings_at(moment.event).into_iter();
        holdings.map(|it| format!("{} = {}", it.name, it.value)).collect()
    }

    #[test]
    fn every_value_that_a_step_of_a_lesson_read_is_the_one_shown() {
        let mut checked = 0;
        for (lesson, seed) in LESSONS.iter().flat_map(|lesson| [(lesson, 1), (lesson, 2)]) {
            let replay = Replay::of(lesson.document().unwrap().into(), Seed(seed), &[]).unwrap();
            let describe = Describe(&replay.trace.scenario);
            let events = replay.trace.events.iter().enumerate().take(500);
            for (index, event) in events.filter(|(_, event)| target(event).is_none()) {
                for seen in &event.seen {
                    let Input::Resource(cell) = seen.input else { continue };
                    if replay.trace.scenario[cell.resource].queue.is_some() {
                        continue;
                    }
                    let name = describe.location(cell);
                    let others = describe.location(Location { key: None, ..cell }) + "[any";
                    let holdings = replay.holdings_at(index);
                    let mut holdings = holdings.iter();
                    let shown = holdings.find(|it| it.name == name || it.name.starts_with(&others));
                    let read = describe.value_at(cell, seen.value);
                    assert_eq!(shown.unwrap().value, read, "{name} in {}", lesson.name);
                    checked += 1;
                }
            }
        }
        assert!(checked > 100);
    }

    #[test]
    fn keys_are_listed_until_they_are_reset() {
        let text = "resources.rows = { initial = 0, keyed = true }
            tests.t = 'write rows[2] = 5; write rows[1] = 4; reset rows[2]; work 1ms; reset rows; sleep 1ms'";
        assert_eq!(
            holdings(text, "write rows[1]"),
            ["rows[1] = 4", "rows[2] = 5", "rows[any other] = 0"]
        );
        assert_eq!(holdings(text, "work"), ["rows[1] = 4", "rows[any other] = 0"]);
        assert_eq!(holdings(text, "sleep"), ["rows[any key] = 0"]);
    }

    #[test]
    fn a_queue_shows_its_items() {
        let text = "resources.q = [1]
            tests.t = 'send 2 to q; send 3 to q; receive from q; work 1ms; reset q; sleep 1ms'";
        assert_eq!(holdings(text, "work"), ["q = [2, 3]"]);
        assert_eq!(holdings(text, "sleep"), ["q = [1]"]);
    }

    #[test]
    fn a_drawn_start_is_shown_only_if_it_is_known() {
        let text = "resources = { a = 'uniform(7, 7)', b = 'uniform(1, 9)' }
            tests.t = 'work 1ms; write a = 1; reset a; expect a > 0'";
        assert_eq!(holdings(text, "work"), ["a = 7", "b = drawn, and never read"]);
    }

    #[test]
    fn a_moment_knows_its_line() {
        let input = "[tests]\nt = '''\nwork 1ms\nexpect false'''".parse().unwrap();
        let replay = Replay::of(input, Seed(0), &[]).unwrap();
        let lines: Vec<_> = replay.moments().map(|it| (it.line, it.fails)).collect();
        assert_eq!(lines, [(None, false), (Some(3), false), (Some(4), true), (None, false)]);
    }
}
