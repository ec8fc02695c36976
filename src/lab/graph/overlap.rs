//! Pairs of tests that harm each other by running at the same time, or through a leaked task.

use super::{
    EdgeKind, GapKind,
    findings::{EdgeDraft, Findings},
    suite::{Channel, EquivalentTests, IndexedSuite},
};
use crate::{
    experiment::{Arm, Contrast, Prober, Result, Setup, Verdict},
    program::Program,
    scenario::{Distribute, GroupId, Isolate, RunnerValue, Scope, TestId, analysis::Flow},
};
use rustc_hash::{FxHashMap, FxHashSet};

/// How two tests come to run at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overlap {
    /// One has ended, but a task of it runs on.
    Leak,
    Threads,
    Processes,
}

impl Overlap {
    /// Settings under which up to `width` tests overlap in this way, unless the scenario's own let
    /// them; and whether they do. None if the runner cannot do it.
    pub fn setup(self, suite: &IndexedSuite, width: u32) -> Option<(Setup, bool)> {
        let runner = &suite.scenario.runner;
        let serial = Setup::of(runner).serial_once();
        let threadless = !runner.profile.tool().has_threads;
        match self {
            Self::Leak | Self::Threads if runner.isolate == Isolate::Test => None,
            Self::Leak => Some((serial, true)),
            Self::Threads if runner.threads > 1 => {
                Some((serial.with(RunnerValue::Threads(runner.threads)), true))
            }
            Self::Threads => {
                (!threadless).then_some((serial.with(RunnerValue::Threads(width)), false))
            }
            Self::Processes if runner.processes > 1 => {
                Some((serial.with(RunnerValue::Processes(runner.processes)), true))
            }
            Self::Processes => {
                let distribute = match runner.isolate {
                    Isolate::Unit => runner.distribute,
                    _ => Distribute::Test,
                };
                let wider = serial.with(RunnerValue::Processes(width));
                Some((wider.with(RunnerValue::Distribute(distribute)), false))
            }
        }
    }
}

/// Who can harm whom in one kind of overlap.
pub(super) struct Rivals<'a> {
    suite: &'a IndexedSuite<'a>,
    overlap: Overlap,
    writers: FxHashMap<Channel, Vec<usize>>,
    readers: FxHashMap<Channel, Vec<usize>>,
    lockers: FxHashMap<Channel, Vec<usize>>,
    /// By process: those who harm a test without sharing anything, by a crash or by taking a core.
    crashers_and_hogs: FxHashMap<Option<GroupId>, Vec<usize>>,
    /// For each class, whether it can be the one that is harmed.
    exposed: Vec<bool>,
}

impl<'a> Rivals<'a> {
    pub fn new(suite: &'a IndexedSuite, program: &Program, overlap: Overlap) -> Self {
        let runner = &suite.scenario.runner;
        let overlaps = |class: &EquivalentTests| {
            overlap != Overlap::Threads || program.may_overlap(class.members[0])
        };
        let acts = |class: &EquivalentTests| {
            overlaps(class) && (overlap != Overlap::Leak || class.alone.leaks)
        };
        let index = |resources: fn(&Flow) -> &[_]| {
            let mut index = suite.index(resources);
            index.retain(|channel, classes| {
                classes.retain(|&class| acts(&suite.classes[class]));
                overlap != Overlap::Processes || suite.scenario[channel.0].scope == Scope::Machine
            });
            index
        };
        let mut crashers_and_hogs = FxHashMap::<_, Vec<_>>::default();
        for (position, class) in suite.classes.iter().enumerate() {
            let EquivalentTests { flow, alone, .. } = class;
            let abandoned = alone.leaks && flow.checks && !runner.timeout_stops;
            let crashes = flow.crashes && (alone.leaks || alone.can_fail()) || abandoned;
            let hogs = overlap == Overlap::Leak && flow.works && runner.cores.is_some();
            if overlap != Overlap::Processes && acts(class) && (crashes || hogs) {
                crashers_and_hogs.entry(suite.process(class)).or_default().push(position);
            }
        }
        let exposed = |class: &EquivalentTests| {
            let timed = class.flow.takes_time || !class.flow.locks.is_empty() || runner.race;
            class.alone.can_pass() && overlaps(class) && (timed || overlap != Overlap::Leak)
        };
        Self {
            suite,
            overlap,
            writers: index(|flow| &flow.writes),
            readers: if runner.race { index(|flow| &flow.reads) } else { FxHashMap::default() },
            lockers: index(|flow| &flow.locks),
            crashers_and_hogs,
            exposed: suite.classes.iter().map(exposed).collect(),
        }
    }

    /// Lists of the classes that can harm `class`. One may be in several.
    fn lists(&self, class: &EquivalentTests) -> Vec<&[usize]> {
        let (flow, race) = (&class.flow, self.suite.scenario.runner.race);
        let writes = if race { &flow.writes[..] } else { &[] };
        let reads = if race || flow.checks || flow.takes_time { &flow.reads[..] } else { &[] };
        let conflicts = [
            (reads, &self.writers),
            (writes, &self.writers),
            (writes, &self.readers),
            (&flow.locks, &self.lockers),
        ];
        let lists = conflicts.into_iter().flat_map(|(resources, index)| {
            (self.suite.channels(class, resources)).filter_map(|channel| index.get(&channel))
        });
        let crashers_and_hogs = self.crashers_and_hogs.get(&self.suite.process(class));
        let is_other = |&other: &usize| self.suite.classes[other].members != class.members[..1];
        (lists.chain(crashers_and_hogs.filter(|_| flow.takes_time)))
            .filter(|list| list.iter().any(is_other))
            .map(Vec::as_slice)
            .collect()
    }

    /// The classes that can be harmed, with their rivals.
    pub fn targets(&self) -> Vec<(&'a EquivalentTests, Vec<&[usize]>)> {
        let classes = &self.suite.classes;
        if !self.suite.scenario.runner.race && !classes.iter().any(|class| class.flow.takes_time) {
            return Vec::new();
        }
        let exposed = classes.iter().zip(&self.exposed).filter(|(_, exposed)| **exposed);
        let targets = exposed.map(|(class, _)| (class, self.lists(class)));
        let mut targets: Vec<_> = targets.filter(|(_, lists)| !lists.is_empty()).collect();
        targets.sort_by_key(|(_, lists)| size(lists));
        targets
    }

    /// Tries every pair of rivals in `prober`, against the same pair in the `serial` one.
    pub fn search(
        &self,
        prober: &Prober,
        serial: &Prober,
        work: u64,
        findings: &mut Findings,
    ) -> Result<()> {
        let (Prober { seeds, budget, .. }, race) = (prober, self.suite.scenario.runner.race);
        for (class, lists) in budget.share(work, self.targets()) {
            // Each rival takes two orders of two tests.
            let runs = (budget.left() / (4 * size(&lists) as u64))
                .clamp(seeds.runs.div_ceil(5), seeds.runs);
            let mut seen = FxHashSet::default();
            let mut proved = Vec::new();
            for &index in lists.iter().copied().flatten().filter(|&&index| seen.insert(index)) {
                if budget.is_spent() {
                    findings.gap(GapKind::Races, &class.members);
                    break;
                }
                budget.charge(1);
                let (test, rivals) = (class.members[0], &self.suite.classes[index]);
                let Some(&rival) = rivals.members.iter().find(|&&rival| rival != test) else {
                    continue;
                };
                if !(race || class.flow.takes_time || rivals.flow.takes_time) {
                    continue;
                }
                // The declared order goes first, because every real tool can run it.
                let declared = rival < test || self.overlap == Overlap::Leak;
                for rival_first in [declared, !declared] {
                    let pair = Pair { overlap: self.overlap, prober, serial, rival_first };
                    match pair.with(test, rival, |contrast| contrast.judge(runs))? {
                        Verdict::Holds(_) => proved.push((pair, rivals)),
                        Verdict::Unsure => findings.gap(GapKind::Races, &class.members),
                        Verdict::Fails if self.overlap != Overlap::Leak => continue,
                        Verdict::Fails => {}
                    }
                    break;
                }
            }
            budget.allow(work);
            for (pair, rivals) in proved {
                pair.enter(class, rivals, findings)?;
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
    overlap: Overlap,
    prober: &'a Prober,
    serial: &'a Prober,
    rival_first: bool,
}

impl Pair<'_> {
    /// Hands `judge` the claim that `rival` harms `test`.
    fn with<T>(self, test: TestId, rival: TestId, judge: impl FnOnce(Contrast) -> T) -> T {
        let (mut order, alone) = ([rival, test], [test]);
        order.rotate_left(usize::from(!self.rival_first));
        let swapped = [order[1], order[0]];
        // An overlap is to blame only for failures that neither serial order has.
        let without = match self.overlap {
            Overlap::Leak => &[Arm(self.serial, &alone)][..],
            _ => &[Arm(self.serial, &order), Arm(self.serial, &swapped)],
        };
        judge(Contrast { test, harms: true, with: Arm(self.prober, &order), without })
    }

    fn enter(
        self,
        class: &EquivalentTests,
        rivals: &EquivalentTests,
        findings: &mut Findings,
    ) -> Result<()> {
        let kind = match self.overlap {
            Overlap::Leak => EdgeKind::Pollutes,
            _ => EdgeKind::Races,
        };
        let mut entry = EdgeDraft::new(kind, &class.flow.reads);
        for &test in &class.members {
            for &rival in rivals.members.iter().filter(|&&rival| rival != test) {
                if findings.is_full() || self.prober.budget.is_spent() {
                    findings.gap(GapKind::Listing, &[test]);
                    break;
                }
                self.with(test, rival, |contrast| findings.verify(&mut entry, &[rival], contrast))?;
            }
        }
        Ok(())
    }
}
