//! Pairs of tests that harm each other by running at the same time, or through a leaked task.

use super::{
    EdgeKind, GapKind,
    findings::{Entry, Findings},
    suite::{Channel, Family, Suite},
};
use crate::{
    experiment::{Arm, Bench, Contrast, Lab, Result, Setup, Verdict},
    scenario::{Distribute, GroupId, Isolate, Scope, TestId, analysis::Flow},
};
use rustc_hash::{FxHashMap, FxHashSet};

/// How two tests come to run at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meeting {
    /// One has ended, but a task of it runs on.
    Leak,
    Threads,
    Processes,
}

impl Meeting {
    /// Settings under which up to `width` tests meet in this way, unless the scenario's own let
    /// them; and whether they do. None if the runner cannot do it.
    pub fn setup(self, suite: &Suite, width: u32) -> Option<(Setup, bool)> {
        let runner = &suite.scenario.runner;
        let serial = Setup::of(runner).serial().passes(1);
        let threadless = !runner.profile.tool().has_threads;
        match self {
            Self::Leak | Self::Threads if runner.isolate == Isolate::Test => None,
            Self::Leak => Some((serial, true)),
            Self::Threads if runner.threads > 1 => {
                Some((Setup { threads: runner.threads, ..serial }, true))
            }
            Self::Threads => (!threadless).then_some((Setup { threads: width, ..serial }, false)),
            Self::Processes if runner.processes > 1 => {
                Some((Setup { processes: runner.processes, ..serial }, true))
            }
            Self::Processes => {
                let distribute = match runner.isolate {
                    Isolate::Unit => runner.distribute,
                    _ => Distribute::Test,
                };
                Some((Setup { processes: width, distribute, ..serial }, false))
            }
        }
    }
}

/// Who can harm whom in one kind of meeting.
pub(super) struct Rivals<'a> {
    suite: &'a Suite<'a>,
    meeting: Meeting,
    writers: FxHashMap<Channel, Vec<usize>>,
    readers: FxHashMap<Channel, Vec<usize>>,
    lockers: FxHashMap<Channel, Vec<usize>>,
    /// By process: those who harm a test without sharing anything, by a crash or by taking a core.
    bullies: FxHashMap<Option<GroupId>, Vec<usize>>,
    /// For each family, whether it can be the one that is harmed.
    exposed: Vec<bool>,
}

impl<'a> Rivals<'a> {
    pub fn new(suite: &'a Suite, lab: &Lab, meeting: Meeting) -> Self {
        let runner = &suite.scenario.runner;
        let overlaps = |family: &Family| {
            meeting != Meeting::Threads || lab.program.may_overlap(family.members[0])
        };
        let acts =
            |family: &Family| overlaps(family) && (meeting != Meeting::Leak || family.alone.leaks);
        let index = |resources: fn(&Flow) -> &[_]| {
            let mut index = suite.index(resources);
            index.retain(|channel, families| {
                families.retain(|&family| acts(&suite.families[family]));
                meeting != Meeting::Processes || suite.scenario[channel.0].scope == Scope::Machine
            });
            index
        };
        let mut bullies = FxHashMap::<_, Vec<_>>::default();
        for (position, family) in suite.families.iter().enumerate() {
            let Family { flow, alone, .. } = family;
            let abandoned = alone.leaks && flow.checks && !runner.timeout_stops;
            let crashes = flow.crashes && (alone.leaks || alone.can_fail()) || abandoned;
            let hogs = meeting == Meeting::Leak && flow.works && runner.cores.is_some();
            if meeting != Meeting::Processes && acts(family) && (crashes || hogs) {
                bullies.entry(suite.process(family)).or_default().push(position);
            }
        }
        let exposed = |family: &Family| {
            let timed = family.flow.takes_time || !family.flow.locks.is_empty() || runner.race;
            family.alone.can_pass() && overlaps(family) && (timed || meeting != Meeting::Leak)
        };
        Self {
            suite,
            meeting,
            writers: index(|flow| &flow.writes),
            readers: if runner.race { index(|flow| &flow.reads) } else { FxHashMap::default() },
            lockers: index(|flow| &flow.locks),
            bullies,
            exposed: suite.families.iter().map(exposed).collect(),
        }
    }

    /// Lists of the families that can harm `family`. One may be in several.
    fn lists(&self, family: &Family) -> Vec<&[usize]> {
        let (flow, race) = (&family.flow, self.suite.scenario.runner.race);
        let writes = if race { &flow.writes[..] } else { &[] };
        let reads = if race || flow.checks || flow.takes_time { &flow.reads[..] } else { &[] };
        let conflicts = [
            (reads, &self.writers),
            (writes, &self.writers),
            (writes, &self.readers),
            (&flow.locks, &self.lockers),
        ];
        let lists = conflicts.into_iter().flat_map(|(resources, index)| {
            (self.suite.channels(family, resources)).filter_map(|channel| index.get(&channel))
        });
        let bullies = self.bullies.get(&self.suite.process(family));
        let is_other = |&other: &usize| self.suite.families[other].members != family.members[..1];
        (lists.chain(bullies.filter(|_| flow.takes_time)))
            .filter(|list| list.iter().any(is_other))
            .map(Vec::as_slice)
            .collect()
    }

    /// The families that can be harmed, with their rivals.
    pub fn contests(&self) -> Vec<(&'a Family, Vec<&[usize]>)> {
        let families = &self.suite.families;
        if !self.suite.scenario.runner.race && !families.iter().any(|family| family.flow.takes_time)
        {
            return Vec::new();
        }
        let exposed = families.iter().zip(&self.exposed).filter(|(_, exposed)| **exposed);
        let contests = exposed.map(|(family, _)| (family, self.lists(family)));
        let mut contests: Vec<_> = contests.filter(|(_, lists)| !lists.is_empty()).collect();
        contests.sort_by_key(|(_, lists)| size(lists));
        contests
    }

    /// Tries every pair of rivals in `bench`, against the same pair in the `serial` one.
    pub fn search(
        &self,
        bench: &Bench,
        serial: &Bench,
        work: u64,
        findings: &mut Findings,
    ) -> Result<()> {
        let (meter, race) = (&bench.meter, self.suite.scenario.runner.race);
        for (family, lists) in meter.share(work, self.contests()) {
            // Each rival takes two orders of two tests.
            let runs = (meter.left() / (4 * size(&lists) as u64))
                .clamp(meter.runs.div_ceil(5), meter.runs);
            let mut seen = FxHashSet::default();
            let mut proved = Vec::new();
            for &index in lists.iter().copied().flatten().filter(|&&index| seen.insert(index)) {
                if meter.is_spent() {
                    findings.gap(GapKind::Races, &family.members);
                    break;
                }
                meter.charge(1);
                let (test, rivals) = (family.members[0], &self.suite.families[index]);
                let Some(&rival) = rivals.members.iter().find(|&&rival| rival != test) else {
                    continue;
                };
                if !(race || family.flow.takes_time || rivals.flow.takes_time) {
                    continue;
                }
                // The declared order goes first, because every real tool can run it.
                let declared = rival < test || self.meeting == Meeting::Leak;
                for rival_first in [declared, !declared] {
                    let pair = Pair { meeting: self.meeting, bench, serial, rival_first };
                    match pair.with(test, rival, |contrast| contrast.judge(runs))? {
                        Verdict::Holds(_) => proved.push((pair, rivals)),
                        Verdict::Unsure => findings.gap(GapKind::Races, &family.members),
                        Verdict::Fails if self.meeting != Meeting::Leak => continue,
                        Verdict::Fails => {}
                    }
                    break;
                }
            }
            meter.allow(work);
            for (pair, rivals) in proved {
                pair.enter(family, rivals, findings)?;
            }
        }
        Ok(())
    }
}

fn size(lists: &[&[usize]]) -> usize {
    lists.iter().map(|list| list.len()).sum()
}

/// A way to run two tests.
#[derive(Clone, Copy)]
struct Pair<'a> {
    meeting: Meeting,
    bench: &'a Bench,
    serial: &'a Bench,
    rival_first: bool,
}

impl Pair<'_> {
    /// Hands `judge` the claim that `rival` harms `test`.
    fn with<T>(self, test: TestId, rival: TestId, judge: impl FnOnce(Contrast) -> T) -> T {
        let (mut order, alone) = ([rival, test], [test]);
        order.rotate_left(usize::from(!self.rival_first));
        let swapped = [order[1], order[0]];
        // An overlap is to blame only for failures that neither serial order has.
        let without = match self.meeting {
            Meeting::Leak => &[Arm(self.serial, &alone)][..],
            _ => &[Arm(self.serial, &order), Arm(self.serial, &swapped)],
        };
        judge(Contrast { test, harms: true, with: Arm(self.bench, &order), without })
    }

    fn enter(self, family: &Family, rivals: &Family, findings: &mut Findings) -> Result<()> {
        let kind = match self.meeting {
            Meeting::Leak => EdgeKind::Pollutes,
            _ => EdgeKind::Races,
        };
        let mut entry = Entry::new(kind, &family.flow.reads);
        for &test in &family.members {
            for &rival in rivals.members.iter().filter(|&&rival| rival != test) {
                if findings.is_full() || self.bench.meter.is_spent() {
                    findings.gap(GapKind::Listing, &[test]);
                    break;
                }
                self.with(test, rival, |contrast| findings.verify(&mut entry, &[rival], contrast))?;
            }
        }
        Ok(())
    }
}
