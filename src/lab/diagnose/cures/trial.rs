//! Trying patches: each is loaded again, simulated where the test failed, and put to the judge.

use super::Proposal;
use crate::{
    estimate::{Progress, Sampling},
    experiment::{Excerpt, Harness, Plan},
    lab::{
        diagnose::{Cause, Cure, Finding, Refusal, Rejected, case::COMPILE_COST},
        graph::failures_of,
        judge::{Judge, Review, Verdict},
    },
    program::Program,
    scenario::{Scenario, TestId, TextEdit, analysis::sorted_set},
    sim::Failure,
};
use indexmap::IndexMap;
use std::{cell::OnceCell, sync::Arc};

/// The patches that are put to the judge for one test.
const MOST_REVIEWS: usize = 6;
/// The runs that the judge gets for each patch of a diagnosis.
const REVIEW_RUNS: u64 = 2_000;
/// The executions that the judge's batch of the whole suite may take, and its fewest runs.
const WORK_OF_A_BATCH: u64 = 1_000_000;
const FEWEST_RUNS: u64 = 200;
/// The executions that all trials may take, and the runs of one patch where its test failed.
const WORK: u64 = 60_000_000;
const WORK_OF_A_PATCH: u64 = 300_000;

/// Has the last word on a patch that the judge accepts, given its parts. None if it cannot be tried.
type Confirm<'c, 'f> =
    &'c mut dyn FnMut(&[&'f Proposal], &Arc<Reviewed>) -> Option<Result<Cure, Refusal>>;

/// Tries patches to a small suite, or to an excerpt of a large one.
pub(crate) struct Trials<'a> {
    excerpt: &'a Excerpt<'a>,
    sampling: Sampling,
    work_left: u64,
    review_runs: u64,
    /// The judge, and the time of a run before any patch.
    original: OnceCell<Option<(Judge, Option<f64>)>>,
    reviews: IndexMap<Vec<TextEdit>, Arc<Reviewed>>,
    /// Those that are the cure of a test.
    cures: Vec<Arc<Reviewed>>,
}

/// A patch that the judge has seen.
pub(crate) struct Reviewed {
    pub cure: Cure,
    review: Review,
}

/// The lines that differ, with one on each side, as in a unified diff.
pub(super) fn diff(old: &str, new: &str) -> String {
    let diff = similar::TextDiff::from_lines(old, new);
    diff.unified_diff().context_radius(1).missing_newline_hint(false).to_string()
}

/// Whether `test` no longer fails in the runs of `cause`, but for the symptoms of `all` others.
/// `harness` is that of `excerpt` with a patch, and its budget says how many seeds to try beyond the `fewest`.
pub(super) fn ends(
    harness: &Harness,
    excerpt: &Excerpt,
    test: TestId,
    cause: &Cause,
    all: &[&Cause],
    fewest: usize,
) -> Option<Result<(), Refusal>> {
    let (test, Plan { order, setup, .. }) =
        (excerpt.test_inside(test), excerpt.plan_inside(&cause.reproduce));
    let prober = harness.prober(&setup.moved(&excerpt.scenario.runner, &harness.scenario.runner));
    let step = |failure: Option<&Failure>| Some(failure?.event.step.as_ref()?.text.clone());
    let others = Vec::from_iter(
        all.iter()
            .map(|it| step(it.failure.as_ref()))
            .filter(|it| *it != step(cause.failure.as_ref())),
    );
    let mut seeds = cause.seeds.iter().copied().chain(harness.seeds.take(harness.seeds.runs));
    let (mut verdict, mut runs) = (Ok(()), 0);
    let has_work = |runs| runs < fewest || !harness.budget.is_spent();
    while verdict.is_ok() && has_work(runs) {
        let mut failed = None;
        let scan = prober.scan(&order, test, &mut seeds, |seed, ending, certain| {
            failed = ending.outcome.is_failure().then_some(seed);
            runs += 1;
            failed.is_none() && !certain && has_work(runs)
        });
        scan.ok()?;
        let Some(seed) = failed else { break };
        if others.is_empty()
            || !others.contains(&step(failures_of(&prober.trace(&order, seed).ok()?, test).next()))
        {
            verdict = Err(Refusal::StillFails);
        }
    }
    Some(verdict)
}

impl<'a> Trials<'a> {
    /// The judge gets up to `review_runs` runs.
    pub fn new(excerpt: &'a Excerpt<'a>, sampling: Sampling, review_runs: u64) -> Self {
        let affordable = (WORK_OF_A_BATCH / excerpt.scenario.tests.len() as u64).max(FEWEST_RUNS);
        let review_runs = review_runs.min(sampling.runs).min(affordable);
        let (original, reviews, cures) = Default::default();
        Self { excerpt, sampling, work_left: WORK, review_runs, original, reviews, cures }
    }

    pub fn for_diagnosis(excerpt: &'a Excerpt<'a>, sampling: Sampling) -> Self {
        Self::new(excerpt, sampling, REVIEW_RUNS)
    }

    pub(super) fn work_done(&self) -> u64 {
        WORK - self.work_left
    }

    /// Gives each of `findings` in a small suite its cure, and the patches that were none.
    pub fn cure_all(&mut self, findings: &mut [Finding], progress: &dyn Progress) {
        for finding in findings {
            let (test, causes) = (finding.test, finding.causes_to_cure());
            let has_proposals = causes.iter().any(|cause| !cause.proposals.is_empty());
            let mut cure = self.known_cure(test, &causes);
            if cure.is_none() {
                let mut accepted = None;
                (cure, finding.rejected) = self.search(finding, &mut |_, reviewed| {
                    Some(Ok(accepted.insert(reviewed.clone()).cure_of(test)))
                });
                self.cures.extend(accepted);
            }
            finding.is_cut_short = cure.is_none() && has_proposals && self.work_left == 0;
            finding.cure = cure.map(Arc::new);
            progress.advance(1);
        }
    }

    /// The cure of `finding`, and the patches that were none.
    pub(super) fn search<'f>(
        &mut self,
        finding: &'f Finding,
        confirm: Confirm<'_, 'f>,
    ) -> (Option<Cure>, Vec<Rejected>) {
        let (test, causes) = (finding.test, finding.causes_to_cure());
        let (mut refused, mut rejected) = (Vec::<&Proposal>::new(), Vec::new());
        let mut cure = None;
        'reviews: for _ in 0..MOST_REVIEWS {
            let (mut patch, mut parts) = (Proposal::default(), Vec::new());
            for cause in &causes {
                if !parts.is_empty()
                    && self.ends(&patch.edits, test, cause, &causes) == Some(Ok(()))
                {
                    continue;
                }
                let found = cause.proposals.iter().find(|&proposal| {
                    if refused.contains(&proposal) {
                        return false;
                    }
                    let verdict = self.try_proposal(&patch, proposal, test, cause, &causes);
                    if verdict != Some(Ok(())) {
                        refused.push(proposal);
                    }
                    if let Some(Err(reason)) = &verdict {
                        rejected.push(Rejected {
                            summary: proposal.summary.clone(),
                            reason: reason.clone(),
                        });
                    }
                    verdict == Some(Ok(()))
                });
                let Some(proposal) = found else {
                    if !parts.is_empty() {
                        rejected
                            .push(Rejected { summary: patch.summary, reason: Refusal::OtherCause });
                    }
                    break 'reviews;
                };
                patch = patch.and(proposal);
                parts.push(proposal);
            }
            let Some(reviewed) = self.review(&patch) else { break };
            let verdict = match reviewed.objection(&self.excerpt.whole[test].name) {
                Some(objection) => Some(Err(Refusal::Judge(objection))),
                None => confirm(&parts, &reviewed),
            };
            match verdict {
                Some(Ok(confirmed)) => {
                    cure = Some(confirmed);
                    break;
                }
                Some(Err(reason)) => rejected.push(Rejected { summary: patch.summary, reason }),
                None => {}
            }
            refused.extend(parts);
        }
        rejected.retain(|it| cure.as_ref().is_none_or(|cure| cure.summary != it.summary));
        (cure, rejected)
    }

    /// The cure of an earlier test, if it is one for `test` too.
    fn known_cure(&mut self, test: TestId, causes: &[&Cause]) -> Option<Cure> {
        let by_judge = self.cures.iter().find(|it| it.cure.cured.contains(&test)).cloned();
        // The judge rules only on the tests that it has seen fail.
        let is_unseen = |it: &Arc<Reviewed>| it.objection(&self.excerpt.whole[test].name).is_none();
        let known = by_judge.or_else(|| self.cures.last().cloned().filter(is_unseen))?;
        let ends =
            |cause: &&Cause| self.ends(&known.cure.patch.edits, test, cause, &[]) == Some(Ok(()));
        (known.cure.cured.contains(&test) || causes.iter().all(ends)).then(|| known.cure_of(test))
    }

    /// Whether `proposal`, on top of `patch`, ends `cause`. None if it cannot be tried.
    fn try_proposal(
        &mut self,
        patch: &Proposal,
        proposal: &Proposal,
        test: TestId,
        cause: &Cause,
        all: &[&Cause],
    ) -> Option<Result<(), Refusal>> {
        let verdict = self.ends(&patch.and(proposal).edits, test, cause, all)?;
        Some(match &proposal.tighter {
            _ if verdict.is_err() => verdict,
            Some(tighter) => {
                let edits = [&patch.edits[..], tighter].concat();
                self.ends(&edits, test, cause, all)?.map_err(|_| Refusal::NoRoom)
            }
            None => verdict,
        })
    }

    /// The patched text and its scenario, if it is one and there is `work` left to try it.
    fn load(&mut self, edits: &[TextEdit], work: u64) -> Option<(String, Scenario)> {
        if self.work_left == 0 {
            return None;
        }
        let loading = 10 * COMPILE_COST * self.excerpt.scenario.tests.len() as u64;
        self.work_left = self.work_left.saturating_sub(work + loading);
        self.excerpt.patched(edits)
    }

    /// What [`ends`] says of `edits`.
    fn ends(
        &mut self,
        edits: &[TextEdit],
        test: TestId,
        cause: &Cause,
        all: &[&Cause],
    ) -> Option<Result<(), Refusal>> {
        let (_, patched) = self.load(edits, 0)?;
        let harness = Harness::new(&patched, self.sampling, &());
        harness.budget.allow(WORK_OF_A_PATCH);
        let verdict = ends(&harness, self.excerpt, test, cause, all, 0)?;
        self.work_left = self.work_left.saturating_sub(WORK_OF_A_PATCH - harness.budget.left());
        Some(verdict)
    }

    /// Puts `patch` to the judge. None if it cannot be tried.
    pub fn review(&mut self, patch: &Proposal) -> Option<Arc<Reviewed>> {
        if let Some(known) = self.reviews.get(&patch.edits) {
            return Some(known.clone());
        }
        let (input, sampling) =
            (&self.excerpt.scenario, Sampling { runs: self.review_runs, ..self.sampling });
        let (text, patched) =
            self.load(&patch.edits, 6 * sampling.runs * input.tests.len() as u64)?;
        // The same runs, however many the judge gets, so that `diagnose` and `fix` give one time.
        let timed = Sampling { runs: sampling.runs.min(REVIEW_RUNS), ..sampling };
        let seconds = |scenario: &Scenario| {
            timed.estimate(&Program::compile(scenario.clone())).ok()?.suite.mean_seconds
        };
        let original = || Some((Judge::new(input.clone(), sampling).ok()?, seconds(input)));
        let (judge, before) = self.original.get_or_init(original).as_ref()?;
        let review = judge.review(&patched).ok()?;
        let cure = Cure {
            summary: patch.summary.clone(),
            diff: diff(&self.excerpt.document.rewritten(&[])?, &text),
            text,
            cured: judge.flaky().filter(|&test| review.cures(&input[test].name)).collect(),
            seconds: before.zip(seconds(&patched)),
            notes: review.notes.iter().map(|note| note.sentence()).collect(),
            suite_runs: None,
            patch: patch.clone(),
        };
        let reviewed = Arc::new(Reviewed { cure, review });
        self.reviews.insert(patch.edits.clone(), reviewed.clone());
        Some(reviewed)
    }
}

impl Reviewed {
    fn cure_of(&self, test: TestId) -> Cure {
        let cured = sorted_set(self.cure.cured.iter().copied().chain([test]));
        Cure { cured, ..self.cure.clone() }
    }

    /// Why it is no cure for the test with this name. That other tests still flake is no reason.
    pub fn objection(&self, name: &str) -> Option<String> {
        let mut objections = self.review.objections.iter();
        let found = objections
            .find(|it| it.test.as_deref() == Some(name) || it.reason.verdict() <= Verdict::Breaks);
        found.map(|objection| objection.sentence())
    }
}
