//! Pairs of tests that harm each other by running at the same time, or through a leaked task.

use super::{
    EdgeKind, GapKind,
    findings::{EdgeDraft, Findings, or_fault_gap, too_many_to_list},
    rivals::{self, Overlap, RivalIndex, SimilarRivals},
    suite::MeasuredSuite,
    widths,
};
use crate::{
    experiment::{Arm, Contrast, Harness, IdenticalTests, Prober, Proof, Result, Verdict},
    scenario::{Distribute, Isolate, TestId},
};
use rustc_hash::{FxHashMap, FxHashSet};

/// Tries every pair of rivals: under the scenario's own settings, and then two wide under the others
/// that its runner has, whose edges go to `latent`.
pub(super) fn search(
    suite: &MeasuredSuite,
    harness: &Harness,
    work: u64,
    [findings, latent]: [&mut Findings; 2],
) -> Result<()> {
    let (runner, once) = (&suite.scenario.runner, &suite.once);
    let on_threads =
        widths::on_threads(suite, harness.prober(once).program(), once, runner.threads.max(2));
    let mut setups = Vec::new();
    if runner.isolate != Isolate::Test {
        setups.push((Overlap::Leak, once.clone(), true));
    }
    for setup in widths::in_processes(once, runner.processes.max(2)) {
        let is_own = runner.processes > 1 && setup.runner.distribute == runner.distribute;
        setups.push((Overlap::Processes, setup, is_own));
    }
    for setup in on_threads {
        let is_own = runner.threads > 1 && setup.runner.parallel == runner.parallel;
        setups.push((Overlap::Threads, setup, is_own));
    }
    setups.sort_by_key(|(.., is_own)| !is_own);

    let mut similar = FxHashMap::<_, usize>::default();
    for class in &suite.equivalent {
        *similar.entry(class.outline).or_default() += class.members.len();
    }
    for (overlap, setup, is_own) in setups {
        // Only the marks decide which tests may overlap, so most setups need no program for this.
        let marks =
            harness.prober(if setup.runner.parallel == runner.parallel { once } else { &setup });
        let index = RivalIndex::new(suite, marks.program(), overlap);
        let targets = suite.identical.iter().map(|tests| (tests, index.rivals(tests)));
        let mut targets: Vec<_> = targets.filter(|(_, lists)| !lists.is_empty()).collect();
        targets.sort_by_key(|(_, lists)| rivals::count(lists));
        let tests: usize = targets.iter().map(|(tests, _)| tests.members.len()).sum();
        let (known, work) = ([&*findings, &*latent], if is_own { work } else { work / 2 });
        let found = harness.in_parallel(
            &targets,
            "tests run beside others",
            work,
            |harness, (target, lists)| {
                let (prober, serial) = (&*harness.prober(&setup), &*harness.prober(once));
                let similar = similar[&suite.equivalent[target.class].outline];
                let search = PairSearch { suite, overlap, prober, serial, target, known };
                search.run(lists, similar, work / tests as u64)
            },
        );
        if is_own {
            findings.merge_all(found)?;
        } else {
            for (found, (target, _)) in found.into_iter().zip(&targets) {
                latent.merge(or_fault_gap(found, &target.members));
            }
        }
    }
    Ok(())
}

/// The search for what harms some identical tests, in one kind of overlap.
struct PairSearch<'a> {
    suite: &'a MeasuredSuite<'a>,
    overlap: Overlap,
    prober: &'a Prober,
    serial: &'a Prober,
    target: &'a IdenticalTests,
    known: [&'a Findings; 2],
}

impl PairSearch<'_> {
    /// Tries the rivals in `lists`. If they are many and so are the tests that are `similar` to the
    /// target, one that does harm stands for those that are similar to it.
    fn run(
        &self,
        lists: &[&[SimilarRivals]],
        similar: usize,
        listing_work: u64,
    ) -> Result<Findings> {
        let (Prober { seeds, budget, .. }, test) = (self.prober, self.target.members[0]);
        let links = self.known.iter().flat_map(|findings| findings.links(test));
        let raced: FxHashSet<_> = links
            .filter(|it| it.kind == EdgeKind::Races && it.from.len() == 1)
            .map(|it| it.from[0])
            .collect();
        let (mut findings, mut seen, mut harmful) =
            (Findings::default(), FxHashSet::default(), Vec::new());
        let mut left = rivals::count(lists);
        'lists: for group in lists.iter().copied().flatten() {
            let stands_for_all = too_many_to_list(&[similar, group.tests.len()]);
            for rivals in &group.rivals {
                let Some(&rival) = rivals.members.iter().find(|&&rival| rival != test) else {
                    continue;
                };
                if budget.is_spent() {
                    findings.gap(GapKind::Races, &self.target.members);
                    break 'lists;
                }
                budget.charge(1);
                left -= 1;
                let is_new = seen.insert(rival) && !raced.contains(&rival);
                // Each rival takes two orders of two tests.
                let runs = budget.runs_for(*seeds, left + 1, 4);
                match if is_new { self.judge(rival, runs)? } else { (Verdict::Fails, false) } {
                    (Verdict::Holds(proof), rival_first) => harmful.push((
                        *rivals,
                        rival,
                        rival_first,
                        proof,
                        stands_for_all.then_some(group),
                    )),
                    (verdict, _) => findings.note_race(&verdict, &self.target.members),
                }
                let is_harmful = || {
                    raced.contains(&rival)
                        || harmful.iter().any(|it| it.1 == rival)
                        || self.is_polluted_by(rival)
                };
                if stands_for_all && is_harmful() {
                    break;
                }
            }
        }
        budget.separately(listing_work * self.target.members.len() as u64, || {
            harmful.into_iter().try_for_each(|(rivals, rival, rival_first, proof, group)| {
                self.list(&mut findings, rivals, group, (rival, rival_first, proof))
            })
        })?;
        Ok(findings)
    }

    fn is_polluted_by(&self, rival: TestId) -> bool {
        let mut links = self.known[0].links_of(self.target.members[0], EdgeKind::Pollutes);
        links.any(|link| {
            link.from == [rival]
                || link.alike.as_ref().is_some_and(|it| it.binary_search(&rival).is_ok())
        })
    }

    /// Whether `rival` harms the target, and whether it then starts first.
    fn judge(&self, rival: TestId, runs: u64) -> Result<(Verdict, bool)> {
        let (suite, runner, test) =
            (self.suite, &self.prober.setup().runner, self.target.members[0]);
        let [class, other] = [test, rival].map(|it| suite.class(it));
        let can_meet = match self.overlap {
            Overlap::Processes => {
                runner.distribute == Distribute::Test
                    || suite.scenario[test].unit != suite.scenario[rival].unit
            }
            Overlap::Leak | Overlap::Threads => suite.process(class) == suite.process(other),
        };
        let mut result = (Verdict::Fails, false);
        if can_meet && (runner.race || class.flow.takes_time || other.flow.takes_time) {
            // The declared order goes first, because every real tool can run it.
            let orders = if self.overlap == Overlap::Leak {
                &[true][..]
            } else {
                &[rival < test, rival > test]
            };
            for &rival_first in orders {
                match self.claim(test, rival, rival_first, |contrast| contrast.judge(runs))? {
                    Verdict::Holds(proof) => return Ok((Verdict::Holds(proof), rival_first)),
                    Verdict::Fails => {}
                    _ if matches!(result.0, Verdict::Unconfirmed) => {}
                    verdict => result.0 = verdict,
                }
            }
        }
        Ok(result)
    }

    /// Hands `judge` the claim that `rival` harms `test`.
    fn claim<T>(
        &self,
        test: TestId,
        rival: TestId,
        rival_first: bool,
        judge: impl FnOnce(Contrast) -> T,
    ) -> T {
        let (order, alone) = (if rival_first { [rival, test] } else { [test, rival] }, [test]);
        let swapped = [order[1], order[0]];
        // An overlap is to blame only for failures that neither serial order has.
        let without = match self.overlap {
            Overlap::Leak => &[Arm(self.serial, &alone)][..],
            Overlap::Threads | Overlap::Processes => {
                &[Arm(self.serial, &order), Arm(self.serial, &swapped)]
            }
        };
        judge(Contrast { test, harms: true, with: Arm(self.prober, &order), without })
    }

    /// Adds the edge that is proved, and those between the tests that are identical to its ends.
    fn list(
        &self,
        findings: &mut Findings,
        rivals: &IdenticalTests,
        stands_for: Option<&SimilarRivals>,
        (first, rival_first, proof): (TestId, bool, Proof),
    ) -> Result<()> {
        let kind = if self.overlap == Overlap::Leak { EdgeKind::Pollutes } else { EdgeKind::Races };
        let target = self.target.members[0];
        let mut draft = EdgeDraft::new(kind, &self.suite.class(target).flow.reads);
        draft.alike = stands_for.map(|group| group.tests.clone());
        self.claim(target, first, rival_first, |contrast| {
            findings.add(&mut draft, &[first], contrast, proof)
        })?;
        for &test in &self.target.members {
            let others = rivals.members.iter().filter(|&&rival| rival != test);
            for &rival in others.take(if stands_for.is_some() { 1 } else { usize::MAX }) {
                let verify = |contrast: Contrast| findings.verify(&mut draft, &[rival], contrast);
                if (test, rival) != (target, first)
                    && !self.claim(test, rival, rival_first, verify)?
                {
                    break;
                }
            }
        }
        Ok(())
    }
}
