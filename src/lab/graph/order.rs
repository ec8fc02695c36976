//! Polluters, cleaners and setters: what tests leave for those that run after them.

use super::{
    EdgeKind, GapKind,
    cast::{Cast, Casting},
    chains::{Chain, Search},
    findings::{Entry, Findings},
    suite::{Family, Suite},
};
use crate::{
    experiment::{Arm, Bench, Contrast, Result, Verdict},
    scenario::TestId,
};
use std::rc::Rc;

/// The most sets of tests that are listed for one joint cause.
const MOST_SETS: usize = 256;
/// The numbers of passes at which a test is tried against itself, besides the scenario's.
const PASSES: [u32; 4] = [2, 3, 5, 10];

/// Searches before every test in the serial `bench`. Returns the casts, each with a test of its own.
pub(super) fn search(
    suite: &Suite,
    bench: &Bench,
    work: u64,
    findings: &mut Findings,
) -> Result<Vec<(TestId, Rc<Cast>)>> {
    let mut casting = Casting::new(suite);
    let exposed = (suite.families.iter())
        .filter(|family| family.flow.checks || family.flow.takes_time)
        .map(|family| (family, casting.view(family)));
    let mut exposed: Vec<_> = exposed.filter(|(_, view)| !view.is_empty()).collect();
    // Small searches go first, and leave what they do not need to the large.
    exposed.sort_by_cached_key(|(_, view)| casting.size(view));
    let mut casts = Vec::new();
    for (family, view) in bench.meter.share(work, exposed) {
        let Some(cast) = casting.cast(&view, &bench.meter) else {
            findings.gap(GapKind::Singles, &family.members);
            continue;
        };
        let mut inquiry = Inquiry { suite, bench, family, cast: &cast, findings };
        inquiry.run(work)?;
        casts.extend(family.members.iter().map(|&test| (test, cast.clone())));
    }
    Ok(casts)
}

/// The search for one family.
struct Inquiry<'a> {
    suite: &'a Suite<'a>,
    bench: &'a Bench,
    family: &'a Family,
    cast: &'a Cast,
    findings: &'a mut Findings,
}

impl Inquiry<'_> {
    fn run(&mut self, work: u64) -> Result<()> {
        if self.cast.openers == 0 {
            return Ok(());
        }
        let mut found = Vec::new();
        if self.family.alone.can_fail() {
            let setters = self.chains(EdgeKind::SetsUp, &[], &[])?;
            let singles = singles(&setters);
            found.push((EdgeKind::SetsUp, Chain::new(), setters.clone()));
            // A test that cannot pass alone shows its polluters only once it has been set up.
            for setter in setters.into_iter().filter(|_| !self.family.alone.can_pass()) {
                let polluters = self.chains(EdgeKind::Pollutes, &setter, &singles)?;
                found.push((EdgeKind::Pollutes, setter, polluters));
            }
        }
        if self.family.alone.can_pass() {
            let polluters = self.chains(EdgeKind::Pollutes, &[], &[])?;
            let singles = singles(&polluters);
            found.push((EdgeKind::Pollutes, Chain::new(), polluters.clone()));
            for polluter in polluters {
                let cleaners = self.chains(EdgeKind::Cleans, &polluter, &singles)?;
                found.push((EdgeKind::Cleans, polluter, cleaners));
            }
        }
        // Listing what has been found is limited by its size, not by this family's share.
        self.bench.meter.allow(work);
        for (kind, after, chains) in &found {
            for chain in chains {
                self.enter(*kind, after, chain)?;
            }
        }
        Ok(())
    }

    fn chains(&mut self, kind: EdgeKind, after: &[usize], loners: &[usize]) -> Result<Vec<Chain>> {
        let members = &self.family.members;
        let search = Search {
            suite: self.suite,
            bench: self.bench,
            cast: self.cast,
            test: members[0],
            harms: kind.harms(),
            after,
            loners,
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

    /// Adds an edge to each member of the family from each set of tests that can play `chain`.
    fn enter(&mut self, kind: EdgeKind, after: &[usize], chain: &[usize]) -> Result<()> {
        let (cast, bench) = (self.cast, self.bench);
        let mut blame = None;
        for &test in &self.family.members {
            if self.findings.is_full() {
                self.findings.gap(GapKind::Listing, &[test]);
                continue;
            }
            let (sets, complete) = cast.enactments(chain, &[test], MOST_SETS);
            if !complete {
                self.findings.gap(GapKind::Listing, &[test]);
            }
            for from in sets {
                if self.findings.is_full() {
                    self.findings.gap(GapKind::Listing, &[test]);
                    break;
                }
                let absent = [&from[..], &[test]].concat();
                let (polluters, _) = cast.enactments(after, &absent, MOST_SETS);
                let Some(earlier) = polluters.first() else {
                    continue;
                };
                let contrast = Contrast {
                    test,
                    harms: kind.harms(),
                    with: Arm(bench, &[earlier, &absent[..]].concat()),
                    without: &[Arm(bench, &[earlier, &[test][..]].concat())],
                };
                let mut entry = Entry {
                    against: &if kind == EdgeKind::Cleans {
                        polluters.concat()
                    } else {
                        Vec::new()
                    },
                    blame: blame.take(),
                    ..Entry::new(kind, &cast.resources)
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
    suite: &Suite,
    once: &Bench,
    work: u64,
    [findings, latent]: [&mut Findings; 2],
) -> Result<()> {
    let own = suite.scenario.runner.count;
    let mut suspects: Vec<_> = (suite.families.iter())
        .filter(|Family { flow, alone, .. }| {
            let feeds_back = flow.needs.iter().any(|id| flow.writes.binary_search(id).is_ok());
            // The leak detector fails the pass that leaks, so a later pass has nothing to add.
            let strays = alone.leaks && !suite.scenario.runner.leaks;
            alone.can_pass() && (strays || feeds_back && (flow.checks || flow.takes_time))
        })
        .collect();
    let mut passes = [&PASSES[..], &[own.max(2)]].concat();
    passes.sort_unstable();
    passes.dedup();
    for count in passes {
        if suspects.is_empty() {
            break;
        }
        let bench = once.under(suite.scenario, once.lab.setup.passes(count));
        let findings = if count <= own { &mut *findings } else { &mut *latent };
        let tried = once.meter.share(work / 4, std::mem::take(&mut suspects));
        for family in tried {
            match against_itself(family, &bench, once, findings) {
                Ok(true) => {}
                Ok(false) => suspects.push(family),
                Err(_) if count > own => findings.gap(GapKind::Fault, &family.members),
                Err(error) => return Err(error),
            }
        }
    }
    Ok(())
}

/// Returns whether the matter is closed for `family`.
fn against_itself(
    family: &Family,
    again: &Bench,
    once: &Bench,
    findings: &mut Findings,
) -> Result<bool> {
    let mut entry = Entry::new(EdgeKind::Pollutes, &[]);
    for (index, &test) in family.members.iter().enumerate() {
        let contrast = Contrast {
            test,
            harms: true,
            with: Arm(again, &[test]),
            without: &[Arm(once, &[test])],
        };
        if index > 0 {
            once.meter.allow(100 * once.meter.runs);
            findings.verify(&mut entry, &[test], contrast)?;
            continue;
        }
        let verdict = match once.meter.is_spent() {
            true => Verdict::Unsure,
            false => contrast.judge(once.meter.runs)?,
        };
        match verdict {
            Verdict::Holds(proof) => findings.add(&mut entry, &[test], contrast, proof)?,
            Verdict::Fails => return Ok(false),
            Verdict::Unsure => {
                findings.gap(GapKind::Singles, &family.members);
                break;
            }
        }
    }
    Ok(true)
}
