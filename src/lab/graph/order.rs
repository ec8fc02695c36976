//! Polluters, cleaners and setters: what tests leave for those that run after them.

use super::{
    EdgeKind, GapKind,
    chains::{Chain, ChainSearch},
    findings::{EdgeDraft, Findings, too_many_to_list},
    suite::MeasuredSuite,
    writers::Writers,
};
use crate::{
    experiment::{Arm, Contrast, EquivalentTests, Harness, Ordered, Prober, Result, WriterIndex},
    scenario::TestId,
};
use std::sync::Arc;

/// The most sets of tests that are listed for one joint cause.
const MOST_SETS: usize = 256;

/// Searches before every test, one test at a time. Returns the writers of those that have any.
pub(super) fn search(
    suite: &MeasuredSuite,
    harness: &Harness,
    work: u64,
    findings: &mut Findings,
) -> Result<Vec<(TestId, Arc<Writers>)>> {
    let index = WriterIndex::new(suite, |class| {
        let alone = suite.alone_of(class);
        alone.leaks || !class.flow.spawns || alone.can_fail()
    });
    let mut by_needs = Ordered::<_, Vec<_>>::default();
    for class in suite.equivalent.iter().filter(|it| it.flow.checks || it.durations_matter) {
        by_needs.entry(index.shared_needs(class)).or_default().push(class);
    }
    by_needs.retain(|needs, _| !needs.is_empty());
    // Small searches go first, and leave what they do not need to the large.
    by_needs.sort_by_cached_key(|needs, _| index.size(needs));

    harness.budget.allow(work);
    let (mut targets, mut writers_of) = (Vec::new(), Vec::new());
    for (needs, classes) in by_needs {
        let tests: Vec<_> = classes.iter().flat_map(|class| &class.members).copied().collect();
        if harness.budget.is_spent() {
            findings.gap(GapKind::Singles, &tests);
            continue;
        }
        let (resources, found) = index.reach(&needs);
        harness.budget.charge(8 * found.len() as u64);
        let writers =
            Arc::new(Writers::new(suite, &harness.prober(&suite.once), resources, &found));
        targets.extend(classes.into_iter().map(|class| (class, writers.clone(), tests.len())));
        writers_of.extend(tests.into_iter().map(|test| (test, writers.clone())));
    }

    let listing_work = work / writers_of.len().max(1) as u64;
    let found = harness.in_parallel(
        &targets,
        "tests run after others",
        work,
        |harness, (class, writers, readers)| {
            let (prober, findings) = (&*harness.prober(&suite.once), Findings::default());
            OrderSearch { suite, prober, class, writers, readers: *readers, findings }
                .run(listing_work)
        },
    );
    findings.merge_all(found)?;
    Ok(writers_of)
}

/// The search for one class.
struct OrderSearch<'a> {
    suite: &'a MeasuredSuite<'a>,
    prober: &'a Prober,
    class: &'a EquivalentTests,
    writers: &'a Writers,
    /// How many tests have these writers.
    readers: usize,
    findings: Findings,
}

/// A chain that acts on the test if it runs after the first, which may be empty.
type Cause = (Chain, Chain);

impl OrderSearch<'_> {
    /// Listing the edges of each test may take `listing_work`, besides what the search leaves.
    fn run(mut self, listing_work: u64) -> Result<Findings> {
        if self.writers.changing == 0 {
            return Ok(self.findings);
        }
        let alone = self.suite.alone_of(self.class);
        let [mut setters, mut polluters, mut cleaners] = Default::default();
        if alone.can_fail() {
            setters = self.causes(EdgeKind::SetsUp, &[])?;
        }
        if alone.can_pass() {
            polluters = self.causes(EdgeKind::Pollutes, &[])?;
            if !polluters.is_empty() {
                cleaners = self.causes(EdgeKind::Cleans, &polluters)?;
            }
        } else if !setters.is_empty() {
            // A test that cannot pass alone shows its polluters only once it has been set up.
            polluters = self.causes(EdgeKind::Pollutes, &setters)?;
        }
        self.prober.budget.separately(listing_work * self.class.members.len() as u64, || {
            self.list(EdgeKind::SetsUp, setters)?;
            self.list(EdgeKind::Pollutes, polluters)?;
            self.list(EdgeKind::Cleans, cleaners)
        })?;
        Ok(self.findings)
    }

    /// The chains that act in this way from a fresh start or, if there are `earlier` causes, that undo
    /// one of those.
    fn causes(&mut self, kind: EdgeKind, earlier: &[Cause]) -> Result<Vec<Cause>> {
        let (writers, members) = (self.writers, &self.class.members);
        let singles_only: Vec<_> =
            earlier.iter().filter(|it| it.1.len() == 1).map(|it| it.1[0]).collect();
        let mut starts: Vec<_> = earlier.iter().map(|(_, chain)| &chain[..]).collect();
        if starts.is_empty() {
            starts.push(&[]);
        }
        let (mut causes, mut candidates) = (Vec::new(), Ordered::<_, Vec<_>>::default());
        let (mut all_singles, mut all_joint) = (true, true);
        for after in starts.into_iter().filter(|after| after.len() < writers.tests) {
            if self.prober.budget.is_spent() {
                all_singles = false;
                break;
            }
            // A cause that overwrites all that another wrote has its own effect, and undoes nothing.
            let cells = if let [only] = after { writers.classes[*only].cells } else { None };
            let candidates = candidates.entry(cells).or_insert_with(|| {
                self.prober.budget.charge(writers.classes.len() as u64 / 8);
                let overwrites = |class: &usize| {
                    cells.is_some()
                        && writers.classes[*class].cells == cells
                        && singles_only.binary_search(class).is_ok()
                };
                let count = if after.is_empty() { writers.changing } else { writers.classes.len() };
                (0..count).filter(|class| !overwrites(class)).collect()
            });
            let search = ChainSearch {
                suite: self.suite,
                prober: self.prober,
                writers,
                test: members[0],
                harms: kind.harms(),
                after,
                candidates,
                singles_only: &singles_only,
            };
            let found = search.run()?;
            if found.has_unconfirmed && kind == EdgeKind::Pollutes {
                self.findings.gap(GapKind::Unexplained, members);
            }
            (all_singles, all_joint) =
                (all_singles && found.all_singles, all_joint && found.all_joint);
            causes.extend(found.chains.into_iter().map(|chain| (after.to_vec(), chain)));
        }
        match kind {
            _ if all_singles && all_joint => {}
            EdgeKind::Cleans => self.findings.gap(GapKind::Cleaners, members),
            _ if all_singles => self.findings.gap(GapKind::Joint, members),
            _ => self.findings.gap(GapKind::Singles, members),
        }
        Ok(causes)
    }

    /// Turns `causes` into edges: one for each set of tests, or where that gives too many, one for
    /// all the single tests that act alike.
    fn list(&mut self, kind: EdgeKind, mut causes: Vec<Cause>) -> Result<()> {
        let writers = self.writers;
        let is_single = |(after, chain): &Cause| after.len() <= 1 && chain.len() == 1;
        let mut afters = Ordered::<_, Vec<_>>::default();
        for (after, chain) in causes.iter().filter(|cause| is_single(cause)) {
            afters.entry(chain[0]).or_default().extend(after);
        }
        let size = |class: &usize| writers.classes[*class].members.len();
        let most_after = afters.values().map(|after| after.iter().map(size).sum()).max();
        if too_many_to_list(&[self.readers, afters.keys().map(size).sum(), most_after.unwrap_or(0)])
        {
            causes.retain(|cause| !is_single(cause));
            let mut alike = Ordered::<_, Vec<_>>::default();
            for (class, after) in &afters {
                let undone = if kind == EdgeKind::Cleans { &after[..] } else { &[] };
                alike.entry((writers.classes[*class].route, undone)).or_default().push(*class);
            }
            for ((_, undone), classes) in alike {
                let mut draft = EdgeDraft::new(kind, &writers.resources);
                draft.alike = writers.alike(&classes);
                draft.against_alike = writers.alike(undone);
                let after = afters[&classes[0]].get(..1).unwrap_or_default();
                for &test in &self.class.members {
                    let mut orders = classes
                        .iter()
                        .map(|&class| writers.pick_tests(&[after, &[class]].concat(), test));
                    if let Some(order) = orders.find_map(|order| order) {
                        let (earlier, from) = order.split_at(after.len());
                        draft.against =
                            if kind == EdgeKind::Cleans { earlier.to_vec() } else { Vec::new() };
                        self.verify(&mut draft, earlier, from, test)?;
                    }
                }
            }
        }
        causes.iter().try_for_each(|(after, chain)| self.list_each(kind, after, chain))
    }

    /// Adds an edge to each member of the class from each set of tests that `chain` stands for.
    fn list_each(&mut self, kind: EdgeKind, after: &[usize], chain: &[usize]) -> Result<()> {
        let writers = self.writers;
        let mut draft = EdgeDraft::new(kind, &writers.resources);
        for &test in &self.class.members {
            // Whether a leaked task hits a test depends on its durations, so `overlap` tries each.
            if draft.is_leak() && self.class.flow.takes_time && (after.len(), chain.len()) == (0, 1)
            {
                break;
            }
            let is_spent = self.prober.budget.is_spent();
            if is_spent && !self.findings.links(test).is_empty() {
                self.findings.gap(GapKind::Listing, &[test]);
                continue;
            }
            let (sets, complete) = if is_spent {
                (Vec::from_iter(writers.pick_tests(chain, test)), false)
            } else {
                writers.all_picks(chain, &[test], MOST_SETS)
            };
            if !complete {
                self.findings.gap(GapKind::Listing, &[test]);
            }
            for from in sets {
                let (earlier, _) =
                    writers.all_picks(after, &[&from[..], &[test]].concat(), MOST_SETS);
                if kind == EdgeKind::Cleans {
                    draft.against = earlier.concat();
                }
                if let Some(earlier) = earlier.first()
                    && !self.verify(&mut draft, earlier, &from, test)?
                {
                    break;
                }
            }
        }
        Ok(())
    }

    fn verify(
        &mut self,
        draft: &mut EdgeDraft,
        earlier: &[TestId],
        from: &[TestId],
        test: TestId,
    ) -> Result<bool> {
        let contrast = Contrast {
            test,
            harms: draft.kind.harms(),
            with: Arm(self.prober, &[earlier, from, &[test]].concat()),
            without: &[Arm(self.prober, &[earlier, &[test]].concat())],
        };
        self.findings.verify(draft, from, contrast)
    }
}
