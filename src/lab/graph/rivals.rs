//! Which tests may harm a test that runs at the same time, from their steps.

use super::{Alike, suite::MeasuredSuite};
use crate::{
    experiment::{Channel, IdenticalTests, Ordered},
    program::Program,
    scenario::{
        GroupId, Scope, Word,
        analysis::{Access, Guard, sorted_set},
    },
};
use rustc_hash::FxHashMap;

/// If more kinds of test than this want the cores, they are tried in crowds and not in pairs.
const FEW_WORKERS: usize = 32;

/// How two tests come to run at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overlap {
    /// One has ended, but a task of it runs on.
    Leak,
    Threads,
    Processes,
}

/// What rivals contend for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Contended {
    Writing(Channel, Keys),
    Reading(Channel, Keys),
    Lock(Channel),
    /// The life of a process.
    Process(Option<GroupId>),
    /// The cores, as far as a process's tests can reach them.
    Cores(Option<GroupId>),
}

/// The accesses to a keyed resource that a list holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Keys {
    All,
    /// Those with this key or, if none, with one that is not known.
    Only(Option<Word>),
}

/// Rivals whose steps differ only in durations and other numbers.
pub(super) struct SimilarRivals<'a> {
    pub rivals: Vec<&'a IdenticalTests>,
    pub tests: Alike,
    guard: Option<Guard>,
    /// How many rivals the entries before it in its list have.
    before: usize,
}

/// How many rivals `lists` have.
pub(super) fn count(lists: &[&[SimilarRivals]]) -> usize {
    let ends = lists.iter().filter_map(|list| list.first().zip(list.last()));
    ends.map(|(first, last)| last.before + last.rivals.len() - first.before).sum()
}

/// Who can harm whom in one kind of overlap.
pub(super) struct RivalIndex<'a> {
    suite: &'a MeasuredSuite<'a>,
    program: &'a Program,
    overlap: Overlap,
    /// Each list is sorted by guard.
    lists: FxHashMap<Contended, Vec<SimilarRivals<'a>>>,
}

impl<'a> RivalIndex<'a> {
    /// `program` says which tests may overlap.
    pub fn new(suite: &'a MeasuredSuite, program: &'a Program, overlap: Overlap) -> Self {
        let mut index = Self { suite, program, overlap, lists: FxHashMap::default() };
        let mut found = FxHashMap::<_, Ordered<_, Vec<&IdenticalTests>>>::default();
        let workers =
            suite.identical.iter().filter(|it| suite.equivalent[it.class].flow.works).count();
        let has_tasks = suite.equivalent.iter().any(|class| class.flow.spawns);
        let pairs_want_cores = suite.scenario.runner.cores.is_some_and(|cores| {
            overlap == Overlap::Leak || workers <= FEW_WORKERS && (cores == 1 || has_tasks)
        });
        for tests in &suite.identical {
            for (contended, guard) in index.threats(tests, pairs_want_cores) {
                let outline = suite.equivalent[tests.class].outline;
                let rivals =
                    found.entry(contended).or_default().entry((guard, outline)).or_default();
                if rivals.last().is_none_or(|last| !std::ptr::eq(*last, tests)) {
                    rivals.push(tests);
                }
            }
        }
        for (contended, mut similar) in found {
            similar.sort_keys();
            let mut before = 0;
            let list = similar.into_iter().map(|((guard, _), rivals)| {
                let tests = sorted_set(rivals.iter().flat_map(|it| &it.members).copied()).into();
                before += rivals.len();
                SimilarRivals { before: before - rivals.len(), rivals, tests, guard }
            });
            index.lists.insert(contended, list.collect());
        }
        index
    }

    /// What `tests` can take from a test that they overlap.
    fn threats(
        &self,
        tests: &IdenticalTests,
        pairs_want_cores: bool,
    ) -> Vec<(Contended, Option<Guard>)> {
        let (suite, runner) = (self.suite, &self.suite.scenario.runner);
        let (class, mut threats) = (&suite.equivalent[tests.class], Vec::new());
        let (flow, alone) = (&class.flow, suite.alone_of(class));
        if !self.overlaps(tests) || self.overlap == Overlap::Leak && !alone.leaks {
            return threats;
        }
        for (channel, Access { key, writes, guard, .. }) in self.accesses(tests) {
            for keys in [Keys::All, Keys::Only(key)] {
                if writes {
                    threats.push((Contended::Writing(channel, keys), guard));
                } else if runner.race {
                    threats.push((Contended::Reading(channel, keys), guard));
                }
            }
        }
        let locks = suite.channels(class, &flow.locks).filter(|channel| self.reaches(*channel));
        threats.extend(locks.map(|channel| (Contended::Lock(channel), None)));
        let is_abandoned = alone.leaks && flow.checks && !runner.timeout_stops;
        let crashes = flow.crashes && (alone.leaks || alone.can_fail()) || is_abandoned;
        if crashes && self.overlap != Overlap::Processes {
            threats.push((Contended::Process(suite.process(class)), None));
        }
        if flow.works && pairs_want_cores {
            threats.push((self.cores(tests), None));
        }
        threats
    }

    /// Lists of the rivals of `tests`. One may be in several.
    pub fn rivals(&self, tests: &IdenticalTests) -> Vec<&[SimilarRivals<'a>]> {
        let (suite, race) = (self.suite, self.suite.scenario.runner.race);
        let (class, mut wanted) = (&suite.equivalent[tests.class], Vec::new());
        let flow = &class.flow;
        let lasts = flow.takes_time || !flow.locks.is_empty();
        if !suite.alone_of(class).can_pass()
            || !self.overlaps(tests)
            || self.overlap == Overlap::Leak && !(lasts || race)
        {
            return Vec::new();
        }
        for (channel, Access { key, writes, guard, .. }) in self.accesses(tests) {
            let keys =
                if key.is_some() { &[Keys::Only(key), Keys::Only(None)][..] } else { &[Keys::All] };
            for &keys in keys {
                if race || !writes && (flow.checks || class.durations_matter) {
                    wanted.push((Contended::Writing(channel, keys), guard));
                }
                if race && writes {
                    wanted.push((Contended::Reading(channel, keys), guard));
                }
            }
        }
        if class.durations_matter {
            wanted.extend(suite.channels(class, &flow.locks).map(|it| (Contended::Lock(it), None)));
            wanted.push((self.cores(tests), None));
        }
        if lasts {
            wanted.push((Contended::Process(suite.process(class)), None));
        }
        let mut lists = Vec::new();
        for (contended, guard) in wanted {
            let list = self.lists.get(&contended).map_or(&[][..], Vec::as_slice);
            // Those with the same guard act as if they ran before or after it, which has been tried.
            let start = list.partition_point(|it| it.guard < guard);
            let end =
                if guard.is_some() { list.partition_point(|it| it.guard <= guard) } else { start };
            lists.extend([&list[..start], &list[end..]]);
        }
        lists.retain(|list| list.iter().any(|it| *it.tests != tests.members[..1]));
        lists
    }

    fn overlaps(&self, tests: &IdenticalTests) -> bool {
        self.overlap != Overlap::Threads || self.program.may_overlap(tests.members[0])
    }

    fn reaches(&self, channel: Channel) -> bool {
        self.overlap != Overlap::Processes || self.suite.scenario[channel.0].scope == Scope::Machine
    }

    fn cores(&self, tests: &IdenticalTests) -> Contended {
        let process = self.suite.process(&self.suite.equivalent[tests.class]);
        Contended::Cores(process.filter(|_| self.overlap != Overlap::Processes))
    }

    /// The accesses of `tests` that this overlap lets others meet, with the guards that hold in it.
    fn accesses(&self, tests: &IdenticalTests) -> impl Iterator<Item = (Channel, Access)> {
        let class = &self.suite.equivalent[tests.class];
        let holds = |guard: &Guard| match *guard {
            _ if self.overlap == Overlap::Leak => false,
            Guard::NoPause => !self.suite.scenario.runner.race,
            Guard::Lock(lock, _) => self.reaches((lock, None)),
        };
        class.sharing.accesses.iter().filter_map(move |access| {
            let channel =
                self.suite.channel(class, access.resource).filter(|it| self.reaches(*it))?;
            Some((channel, Access { guard: access.guard.filter(holds), ..*access }))
        })
    }
}
