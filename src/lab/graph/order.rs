//! Polluters, cleaners and setters: what tests leave for those that run after them.

use super::{
    EdgeKind, GapKind,
    chains::{Chain, ChainSearch},
    findings::{EdgeDraft, Findings},
    suite::{EquivalentTests, IndexedSuite},
    writers::{WriterIndex, Writers},
};
use crate::{
    experiment::{Arm, Contrast, Harness, Prober, Result, Setup, Verdict},
    scenario::{RunnerValue, TestId},
};
use std::rc::Rc;

/// The most sets of tests that are listed for one joint cause.
const MOST_SETS: usize = 256;
/// The numbers of passes at which a test is tried against itself, besides the scenario's.
const PASSES: [u32; 4] = [2, 3, 5, 10];

/// Searches before every test, one test at a time. Returns the writers of those that have any.
pub(super) fn search(
    suite: &IndexedSuite,
    prober: &Prober,
    work: u64,
    findings: &mut Findings,
) -> Result<Vec<(TestId, Rc<Writers>)>> {
    let mut index = WriterIndex::new(suite);
    let exposed = (suite.classes.iter())
        .filter(|class| class.flow.checks || class.flow.takes_time)
        .map(|class| (class, index.shared_needs(class)));
    let mut exposed: Vec<_> = exposed.filter(|(_, needs)| !needs.is_empty()).collect();
    // Small searches go first, and leave what they do not need to the large.
    exposed.sort_by_cached_key(|(_, needs)| index.size(needs));
    let mut writers_of = Vec::new();
    for (class, needs) in prober.budget.share(work, exposed) {
        let Some(writers) = index.find(&needs, &prober.budget) else {
            findings.gap(GapKind::Singles, &class.members);
            continue;
        };
        let mut search = OrderSearch { suite, prober, class, writers: &writers, findings };
        search.run(work)?;
        writers_of.extend(class.members.iter().map(|&test| (test, writers.clone())));
    }
    Ok(writers_of)
}

/// The search for one class.
struct OrderSearch<'a> {
    suite: &'a IndexedSuite<'a>,
    prober: &'a Prober,
    class: &'a EquivalentTests,
    writers: &'a Writers,
    findings: &'a mut Findings,
}

impl OrderSearch<'_> {
    fn run(&mut self, work: u64) -> Result<()> {
        if self.writers.changing == 0 {
            return Ok(());
        }
        let mut found = Vec::new();
        if self.class.alone.can_fail() {
            let setters = self.chains(EdgeKind::SetsUp, &[], &[])?;
            let singles = singles(&setters);
            found.push((EdgeKind::SetsUp, Chain::new(), setters.clone()));
            // A test that cannot pass alone shows its polluters only once it has been set up.
            for setter in setters.into_iter().filter(|_| !self.class.alone.can_pass()) {
                let polluters = self.chains(EdgeKind::Pollutes, &setter, &singles)?;
                found.push((EdgeKind::Pollutes, setter, polluters));
            }
        }
        if self.class.alone.can_pass() {
            let polluters = self.chains(EdgeKind::Pollutes, &[], &[])?;
            let singles = singles(&polluters);
            found.push((EdgeKind::Pollutes, Chain::new(), polluters.clone()));
            for polluter in polluters {
                let cleaners = self.chains(EdgeKind::Cleans, &polluter, &singles)?;
                found.push((EdgeKind::Cleans, polluter, cleaners));
            }
        }
        // Listing what has been found is limited by its size, not by this class's share.
        self.prober.budget.allow(work);
        for (kind, after, chains) in &found {
            for chain in chains {
                self.enter(*kind, after, chain)?;
            }
        }
        Ok(())
    }

    fn chains(
        &mut self,
        kind: EdgeKind,
        after: &[usize],
        singles_only: &[usize],
    ) -> Result<Vec<Chain>> {
        let members = &self.class.members;
        let search = ChainSearch {
            suite: self.suite,
            prober: self.prober,
            writers: self.writers,
            test: members[0],
            harms: kind.harms(),
            after,
            singles_only,
        };
        let found = search.run()?;
        match kind {
            _ if found.all_singles && found.all_joint => {}
            EdgeKind::Cleans => self.findings.gap(GapKind::Cleaners, members),
            _ if found.all_singles => self.findings.gap(GapKind::Joint, members),
            _ => self.findings.gap(GapKind::Singles, members),
        }
        Ok(found.chains)
    }

    /// Adds an edge to each member of the class from each set of tests that `chain` stands for.
    fn enter(&mut self, kind: EdgeKind, after: &[usize], chain: &[usize]) -> Result<()> {
        let (writers, prober) = (self.writers, self.prober);
        let mut blame = None;
        for &test in &self.class.members {
            if self.findings.is_full() {
                self.findings.gap(GapKind::Listing, &[test]);
                continue;
            }
            let (sets, complete) = writers.all_picks(chain, &[test], MOST_SETS);
            if !complete {
                self.findings.gap(GapKind::Listing, &[test]);
            }
            for from in sets {
                if self.findings.is_full() {
                    self.findings.gap(GapKind::Listing, &[test]);
                    break;
                }
                let absent = [&from[..], &[test]].concat();
                let (polluters, _) = writers.all_picks(after, &absent, MOST_SETS);
                let Some(earlier) = polluters.first() else {
                    continue;
                };
                let contrast = Contrast {
                    test,
                    harms: kind.harms(),
                    with: Arm(prober, &[earlier, &absent[..]].concat()),
                    without: &[Arm(prober, &[earlier, &[test][..]].concat())],
                };
                let mut entry = EdgeDraft {
                    against: &if kind == EdgeKind::Cleans {
                        polluters.concat()
                    } else {
                        Vec::new()
                    },
                    blame: blame.take(),
                    ..EdgeDraft::new(kind, &writers.resources)
                };
                self.findings.verify(&mut entry, &from, contrast)?;
                blame = entry.blame;
            }
        }
        Ok(())
    }
}

/// The classes that are chains by themselves.
fn singles(chains: &[Chain]) -> Vec<usize> {
    chains.iter().filter(|chain| chain.len() == 1).map(|chain| chain[0]).collect()
}

/// Finds the tests that fail on a later pass through what they left themselves. Those that need
/// more passes than the scenario has go to `latent`.
pub(super) fn repeat(
    suite: &IndexedSuite,
    harness: &Harness,
    work: u64,
    [findings, latent]: [&mut Findings; 2],
) -> Result<()> {
    let own = suite.scenario.runner.count;
    let once = &*harness.prober(&Setup::of(&suite.scenario.runner).serial_once());
    let mut suspects: Vec<_> = (suite.classes.iter())
        .filter(|EquivalentTests { flow, alone, .. }| {
            let feeds_back = flow.needs.iter().any(|id| flow.writes.binary_search(id).is_ok());
            // The leak detector fails the pass that leaks, so a later pass has nothing to add.
            let leaks = alone.leaks && !suite.scenario.runner.leaks;
            alone.can_pass() && (leaks || feeds_back && (flow.checks || flow.takes_time))
        })
        .collect();
    let mut passes = [&PASSES[..], &[own.max(2)]].concat();
    passes.sort_unstable();
    passes.dedup();
    for count in passes {
        if suspects.is_empty() {
            break;
        }
        let prober = harness.prober(&once.setup().with(RunnerValue::Count(count)));
        let findings = if count <= own { &mut *findings } else { &mut *latent };
        let tried = once.budget.share(work / 4, std::mem::take(&mut suspects));
        for class in tried {
            match against_itself(class, &prober, once, findings) {
                Ok(true) => {}
                Ok(false) => suspects.push(class),
                Err(_) if count > own => findings.gap(GapKind::Fault, &class.members),
                Err(error) => return Err(error),
            }
        }
    }
    Ok(())
}

/// Returns whether the matter is closed for `class`.
fn against_itself(
    class: &EquivalentTests,
    again: &Prober,
    once: &Prober,
    findings: &mut Findings,
) -> Result<bool> {
    let mut entry = EdgeDraft::new(EdgeKind::Pollutes, &[]);
    for (index, &test) in class.members.iter().enumerate() {
        let contrast = Contrast {
            test,
            harms: true,
            with: Arm(again, &[test]),
            without: &[Arm(once, &[test])],
        };
        if index > 0 {
            once.budget.allow(100 * once.seeds.runs);
            findings.verify(&mut entry, &[test], contrast)?;
            continue;
        }
        let verdict = if once.budget.is_spent() {
            Verdict::Unsure
        } else {
            contrast.judge(once.seeds.runs)?
        };
        match verdict {
            Verdict::Holds(proof) => findings.add(&mut entry, &[test], contrast, proof)?,
            Verdict::Fails => return Ok(false),
            Verdict::Unsure => {
                findings.gap(GapKind::Singles, &class.members);
                break;
            }
        }
    }
    Ok(true)
}
