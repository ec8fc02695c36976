//! The state that tests leave for one another, followed through a run's events.

use crate::{
    experiment::{Prober, Result},
    scenario::{Outcome, ResourceId, Scenario, Scope, TestId, Word},
    sim::{Event, EventKind, Observer, Subject},
};
use siphasher::sip::SipHasher13;
use std::{
    collections::{BTreeMap, VecDeque},
    hash::{Hash, Hasher},
};

/// A hash that is too wide to collide in any search.
pub(super) fn digest(value: impl Hash) -> u64 {
    let mut hasher = SipHasher13::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What a step did to a cell or to a queue.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    Set(Word),
    Reset,
    Send(Word),
    Receive,
}

/// A change to a resource.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Write {
    pub resource: ResourceId,
    key: Option<Word>,
    change: Change,
    /// Whether a `before_all` or `after_all` made it.
    by_group: bool,
}

impl Write {
    /// What it overwrites; no key stands for all.
    pub fn cell(&self) -> (ResourceId, Option<Word>) {
        (self.resource, self.key)
    }

    fn of(event: &Event) -> Option<Self> {
        let (location, change) = match event.kind {
            EventKind::Write { location, value } => (location, Change::Set(value)),
            EventKind::Reset { location } => (location, Change::Reset),
            EventKind::Send { location, value } => (location, Change::Send(value)),
            EventKind::Receive { location, .. } => (location, Change::Receive),
            _ => return None,
        };
        Some(Self {
            resource: location.resource,
            key: location.key,
            change,
            by_group: matches!(event.actor?.subject, Subject::Group(_)),
        })
    }
}

/// The writes of a test and its hooks, in order.
pub(super) type Effect = Vec<Write>;

/// Collects an [`Effect`].
pub(super) struct EffectRecorder<'a>(&'a Scenario, Effect);

impl EffectRecorder<'_> {
    pub fn of(prober: &Prober, test: TestId) -> Result<Effect> {
        let mut recording = EffectRecorder(prober.program().scenario(), Effect::new());
        prober.run(&[test], prober.seeds.get(0), &mut recording)?;
        Ok(recording.1)
    }
}

impl Observer for EffectRecorder<'_> {
    fn wants_events(&self) -> bool {
        true
    }

    fn event(&mut self, event: Event) {
        let lasts = |write: &Write| self.0[write.resource].scope != Scope::Test;
        self.1.extend(Write::of(&event).filter(lasts));
    }
}

/// Whether a test with this effect leaves the state that it found.
pub(super) fn changes_nothing(scenario: &Scenario, effect: &[Write]) -> bool {
    let mut cells = Cells::default();
    let set_up = effect.iter().take_while(|write| write.by_group).count();
    (effect[..set_up].iter()).for_each(|write| cells.apply(scenario, write));
    let before = cells.digest(scenario);
    let own = effect[set_up..].iter().filter(|write| !write.by_group);
    own.for_each(|write| cells.apply(scenario, write));
    cells.digest(scenario) == before
}

/// The cells that differ from their start values.
#[derive(Default)]
struct Cells {
    values: BTreeMap<(ResourceId, Option<Word>), Word>,
    /// The exclusive or of their digests, which a write updates in constant time.
    digest: u64,
    /// The queues that have been used.
    queues: BTreeMap<ResourceId, VecDeque<Word>>,
}

impl Cells {
    fn digest(&self, scenario: &Scenario) -> u64 {
        let start = |id: ResourceId| scenario[id].queue.as_ref().map_or(&[][..], |it| &it.items);
        let changed = self.queues.iter().filter(|(id, items)| **items != start(**id));
        changed.fold(self.digest, |all, queue| all ^ digest(queue))
    }

    fn apply(&mut self, scenario: &Scenario, write: &Write) {
        let Write { resource, key, change, .. } = *write;
        if let Some(queue) = &scenario[resource].queue {
            let items = self.queues.entry(resource).or_insert_with(|| queue.items.clone().into());
            match change {
                Change::Send(item) => items.push_back(item),
                Change::Receive => _ = items.pop_front(),
                Change::Reset | Change::Set(_) => _ = self.queues.remove(&resource),
            }
            return;
        }
        let keys = (resource, key)..=(resource, key.or(Some(Word::MAX)));
        for old in self.values.extract_if(keys, |_, _| true) {
            self.digest ^= digest(old);
        }
        let start = scenario[resource].initial.constant();
        if let Change::Set(value) = change
            && Some(value) != start
        {
            self.values.insert((resource, key), value);
            self.digest ^= digest(((resource, key), value));
        }
    }

    fn end_process(&mut self, scenario: &Scenario) {
        self.queues.retain(|&id, _| scenario[id].scope != Scope::Process);
        let dies = |cell: &(ResourceId, _), _: &mut Word| scenario[cell.0].scope == Scope::Process;
        for old in self.values.extract_if(.., dies) {
            self.digest ^= digest(old);
        }
    }
}

/// Notes what the other tests in a serial run leave in some resources for the last one.
pub(super) struct StateLeft<'a> {
    scenario: &'a Scenario,
    resources: &'a [ResourceId],
    last: TestId,
    cells: Cells,
    /// The state as the test before it ended, the state as it began, and the units that crashed.
    pub summary: [u64; 3],
}

impl<'a> StateLeft<'a> {
    pub fn new(scenario: &'a Scenario, resources: &'a [ResourceId], last: TestId) -> Self {
        Self { scenario, resources, last, cells: Cells::default(), summary: [0; 3] }
    }
}

impl Observer for StateLeft<'_> {
    fn wants_events(&self) -> bool {
        true
    }

    fn started(&mut self, test: TestId) {
        if test == self.last {
            self.summary[1] = self.cells.digest(self.scenario);
        }
    }

    fn finished(&mut self, test: TestId, outcome: Outcome, _: i64) {
        if test != self.last {
            self.summary[0] = self.cells.digest(self.scenario);
            if outcome == Outcome::Crashed {
                self.summary[2] |= digest(self.scenario[test].unit);
            }
        }
    }

    fn event(&mut self, event: Event) {
        if event.kind == EventKind::ProcessStart {
            self.cells.end_process(self.scenario);
        } else if let Some(write) = Write::of(&event)
            && self.resources.binary_search(&write.resource).is_ok()
        {
            self.cells.apply(self.scenario, &write);
        }
    }
}
