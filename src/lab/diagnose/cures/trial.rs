//! Trying patches: each is loaded again, simulated where the test failed, and put to the judge.

use super::Proposal;
use crate::{
    estimate::Sampling,
    experiment::{Harness, Setup},
    lab::{
        diagnose::{Cause, Cure, Finding, Refusal, Rejected, case::COMPILE_COST},
        graph::failures_of,
        judge::{Judge, Review, Verdict},
    },
    program::Program,
    scenario::{Document, Loaded, Scenario, TestId, TextEdit, analysis::sorted_set},
    sim::Failure,
};
use indexmap::IndexMap;
use std::{cell::OnceCell, sync::Arc};

/// The patches that are put to the judge for one test.
const MOST_REVIEWS: usize = 6;
/// The executions that the judge's batch of the whole suite may take, and its fewest runs.
const WORK_OF_A_BATCH: u64 = 1_000_000;
const FEWEST_RUNS: u64 = 200;
/// The executions that all trials may take, and the runs of one patch where its test failed.
const WORK: u64 = 60_000_000;
const WORK_OF_A_PATCH: u64 = 300_000;

/// Tries patches to one scenario.
pub(crate) struct Trials<'a> {
    input: &'a Loaded,
    document: &'a Document,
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
fn diff(old: &str, new: &str) -> String {
    let diff = similar::TextDiff::from_lines(old, new);
    diff.unified_diff().context_radius(1).missing_newline_hint(false).to_string()
}

impl<'a> Trials<'a> {
    /// For `input`, which is `document` once it is checked. The judge gets up to `review_runs` runs.
    pub fn new(
        input: &'a Loaded,
        document: &'a Document,
        sampling: Sampling,
        review_runs: u64,
    ) -> Self {
        let affordable = (WORK_OF_A_BATCH / input.tests.len() as u64).max(FEWEST_RUNS);
        let review_runs = review_runs.min(sampling.runs).min(affordable);
        let (original, reviews, cures) = Default::default();
        Self { input, document, sampling, work_left: WORK, review_runs, original, reviews, cures }
    }

    /// Gives `finding` its cure, and the patches that were none.
    pub fn cure(&mut self, finding: &mut Finding) {
        let (test, causes) = (finding.test, finding.causes_to_cure());
        if let Some(known) = self.known_cure(test, &causes) {
            finding.cure = Some(known);
            return;
        }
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
            let Some(objection) = reviewed.objection(&self.input[test].name) else {
                cure = Some(reviewed.cure_of(test));
                self.cures.push(reviewed);
                break;
            };
            rejected.push(Rejected { summary: patch.summary, reason: Refusal::Judge(objection) });
            refused.extend(parts);
        }
        rejected.retain(|it| cure.as_ref().is_none_or(|cure| cure.summary != it.summary));
        let has_proposals = causes.iter().any(|cause| !cause.proposals.is_empty());
        finding.is_cut_short |= cure.is_none() && has_proposals && self.work_left == 0;
        (finding.cure, finding.rejected) = (cure, rejected);
    }

    /// The cure of an earlier test, if it is one for `test` too.
    fn known_cure(&mut self, test: TestId, causes: &[&Cause]) -> Option<Cure> {
        let by_judge = self.cures.iter().find(|it| it.cure.cured.contains(&test)).cloned();
        // The judge rules only on the tests that it has seen fail.
        let is_unseen = |it: &Arc<Reviewed>| it.objection(&self.input[test].name).is_none();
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
        let loading = 10 * COMPILE_COST * self.input.tests.len() as u64;
        self.work_left = self.work_left.saturating_sub(work + loading);
        let text = self.document.rewritten(edits)?;
        let mut document = Document::parse(&self.input.name, &text).ok()?;
        document.remove_claims();
        let scenario = document.check().ok()?;
        let names = |scenario: &'_ Scenario| {
            Vec::from_iter(scenario.tests.iter().map(|it| it.name.clone()))
        };
        (names(&scenario) == names(self.input)).then_some((text, scenario))
    }

    /// Whether `test` no longer fails in the runs of `cause`, but for the symptoms of `all` others.
    fn ends(
        &mut self,
        edits: &[TextEdit],
        test: TestId,
        cause: &Cause,
        all: &[&Cause],
    ) -> Option<Result<(), Refusal>> {
        let (_, patched) = self.load(edits, 0)?;
        let (harness, plan) = (Harness::new(&patched, self.sampling, &()), &cause.reproduce);
        let changes = plan.setup.runner.changes_from(&self.input.runner).into_iter();
        let own = Setup { edits: plan.setup.edits.clone(), ..Setup::as_written(&patched.runner) };
        let prober = harness.prober(&changes.fold(own, |setup, value| setup.with(value)));
        harness.budget.allow(WORK_OF_A_PATCH);

        let step = |failure: Option<&Failure>| Some(failure?.event.step.as_ref()?.text.clone());
        let others = Vec::from_iter(
            all.iter()
                .map(|it| step(it.failure.as_ref()))
                .filter(|it| *it != step(cause.failure.as_ref())),
        );
        let mut seeds = cause.seeds.iter().copied().chain(harness.seeds.take(harness.seeds.runs));
        let mut verdict = Ok(());
        while verdict.is_ok() && !harness.budget.is_spent() {
            let mut failed = None;
            let scan = prober.scan(&plan.order, test, &mut seeds, |seed, ending, certain| {
                failed = ending.outcome.is_failure().then_some(seed);
                failed.is_none() && !certain && !harness.budget.is_spent()
            });
            scan.ok()?;
            let Some(seed) = failed else { break };
            if others.is_empty()
                || !others.contains(&step(
                    failures_of(&prober.trace(&plan.order, seed).ok()?, test).next(),
                ))
            {
                verdict = Err(Refusal::StillFails);
            }
        }
        self.work_left = self.work_left.saturating_sub(WORK_OF_A_PATCH - harness.budget.left());
        Some(verdict)
    }

    /// Puts `patch` to the judge. None if it cannot be tried.
    pub fn review(&mut self, patch: &Proposal) -> Option<Arc<Reviewed>> {
        if let Some(known) = self.reviews.get(&patch.edits) {
            return Some(known.clone());
        }
        let (input, sampling) = (self.input, Sampling { runs: self.review_runs, ..self.sampling });
        let (text, patched) =
            self.load(&patch.edits, 6 * sampling.runs * input.tests.len() as u64)?;
        let seconds = |scenario: &Scenario| {
            sampling.estimate(&Program::compile(scenario.clone())).ok()?.suite.mean_seconds
        };
        let original =
            || Some((Judge::new(input.scenario.clone(), sampling).ok()?, seconds(input)));
        let (judge, before) = self.original.get_or_init(original).as_ref()?;
        let review = judge.review(&patched).ok()?;
        let cure = Cure {
            summary: patch.summary.clone(),
            diff: diff(&self.document.rewritten(&[])?, &text),
            text,
            cured: judge.flaky().filter(|&test| review.cures(&input[test].name)).collect(),
            seconds: before.zip(seconds(&patched)),
            notes: review.notes.iter().map(|note| note.sentence()).collect(),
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
