//! Curing a large suite, where the judge cannot be asked about every test.
//!
//! One test leads: its patches are tried and judged in an [`Excerpt`] of the tests that bear on it. The
//! same kind of patch is then made for each test like it. That is tried in the whole suite, where each
//! test that is called cured must pass its own failing runs, and a batch of runs of all tests.

use super::{
    Proposal,
    trial::{Trials, diff, ends},
};
use crate::{
    estimate::{self, Progress, Rates, Sampling},
    experiment::{Excerpt, Harness, Ordered, Setup},
    lab::diagnose::{Cause, Cure, Finding, Refusal},
    program::Program,
    scenario::{Order, RunnerValue, Scenario, TestId, TextEdit, analysis::sorted_set},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{cell::OnceCell, sync::Arc};

/// The executions that all trials may take, for each test of the suite and at least.
const WORK_FOR_A_TEST: u64 = 10_000;
const LEAST_WORK: u64 = 30_000_000;
/// What loading and compiling cost for each test, and the judge for one lead, in executions.
const LOADING_COST: u64 = 150;
const JUDGE_COST: u64 = 300_000;
/// The executions of a batch of the whole suite, and its fewest and most runs.
const WORK_OF_A_BATCH: u64 = 1_000_000;
const RUNS_OF_A_BATCH: [u64; 2] = [100, 2_000];
/// The executions that the cured tests share for their own runs, and the fewest runs of each.
const WORK_OF_OWN_RUNS: u64 = 2_000_000;
const FEWEST_OWN_RUNS: usize = 100;
/// The tests of one kind that find no cure before the others are left untried.
const MOST_LEADS: usize = 2;
/// How often a patch is made again without the tests that it did not cure.
const MOST_ROUNDS: usize = 3;
/// The chance that a patch which breaks no test is said to.
const FALSE_ALARM: f64 = 0.001;

/// Tries patches to all of a large suite.
pub(crate) struct SuiteTrials<'a> {
    whole: &'a Excerpt<'a>,
    sampling: Sampling,
    batch: Sampling,
    work_left: u64,
    /// How the tests fare before any patch, and the time of a run.
    before: OnceCell<Option<(Rates, Option<f64>)>>,
}

/// A failing test, with the patches for it.
type Patched<'a> = (&'a Finding, Vec<&'a Proposal>);

impl<'a> SuiteTrials<'a> {
    pub fn new(whole: &'a Excerpt<'a>, sampling: Sampling) -> Self {
        let (tests, [fewest, most]) = (whole.scenario.tests.len() as u64, RUNS_OF_A_BATCH);
        let runs = (WORK_OF_A_BATCH / tests).clamp(fewest, most).min(sampling.runs);
        let work_left = (WORK_FOR_A_TEST * tests).max(LEAST_WORK);
        let batch = Sampling { runs, ..sampling };
        Self { whole, sampling, batch, work_left, before: OnceCell::new() }
    }

    /// Gives each of `findings` its cure, or the reason that it has none.
    pub fn cure_all(&mut self, findings: &mut [Finding], progress: &dyn Progress) {
        // The judge is surest of a test that fails often.
        let rate = |finding: &Finding| finding.causes[0].experiments[0].rate.value();
        let mut leads = Vec::from_iter(0..findings.len());
        leads.sort_by(|&a, &b| {
            let [a, b] = [&findings[a], &findings[b]];
            a.is_latent().cmp(&b.is_latent()).then(rate(b).total_cmp(&rate(a)))
        });
        let mut uncured = FxHashMap::<_, Vec<TestId>>::default();
        for lead in leads {
            progress.advance(1);
            let finding = &mut findings[lead];
            let causes = finding.causes_to_cure();
            if finding.cure.is_some() || causes.iter().all(|cause| cause.proposals.is_empty()) {
                continue;
            }
            let tried = uncured.entry((finding.outline, finding.kind_of_causes())).or_default();
            if tried.len() == MOST_LEADS {
                finding.untried_like = Some(self.whole.scenario[tried[0]].name.clone());
            } else if self.work_left == 0 || !self.lead(findings, lead) {
                findings[lead].is_cut_short = self.work_left == 0;
                tried.extend((self.work_left > 0).then_some(findings[lead].test));
            }
        }
    }

    /// Looks for the cure of one of `findings`, and gives it to all that it cures.
    fn lead(&mut self, findings: &mut [Finding], lead: usize) -> bool {
        let (whole, finding) = (self.whole, &findings[lead]);
        let tests = finding.causes.iter().flat_map(|cause| cause.involved.iter().copied());
        let excerpt = whole.narrowed(&Vec::from_iter(tests));
        let mut trials = Trials::for_diagnosis(excerpt.as_ref().unwrap_or(whole), self.sampling);
        let (cure, rejected) = trials.search(finding, &mut |parts, reviewed| {
            let notes = reviewed.cure.notes.clone();
            Some(self.spread((finding, parts.to_vec()), findings)?.map(|it| Cure { notes, ..it }))
        });
        self.charge(JUDGE_COST + trials.work_done());
        findings[lead].rejected = rejected;
        let Some(cure) = cure.map(Arc::new) else { return false };
        for finding in findings.iter_mut().filter(|it| cure.cured.binary_search(&it.test).is_ok()) {
            (finding.is_cut_short, finding.untried_like) = (false, None);
            finding.rejected.retain(|it| !cure.summary.contains(&it.summary));
            finding.cure = Some(cure.clone());
        }
        true
    }

    /// The patches of `lead`, with those of the same kind for the other `findings` that they cure.
    fn spread(&mut self, lead: Patched, findings: &[Finding]) -> Option<Result<Cure, Refusal>> {
        let (test, outline, parts) = (lead.0.test, lead.0.outline, lead.1.clone());
        let edits: FxHashSet<_> = parts.iter().flat_map(|part| &part.edits).collect();
        let is_made = |proposal: &&Proposal| proposal.edits.iter().all(|it| edits.contains(it));
        let mut patched = vec![lead];
        for other in findings.iter().filter(|it| it.cure.is_none() && it.test != test) {
            let is_like = |it: &&Proposal| {
                other.outline == outline && parts.iter().any(|part| part.is_like(it))
            };
            let own =
                other.causes_to_cure().into_iter().filter_map(|Cause { proposals, .. }| {
                    proposals.iter().find(is_made).or_else(|| proposals.iter().find(is_like))
                });
            patched.extend(Some((other, Vec::from_iter(own))).filter(|it| !it.1.is_empty()));
        }

        let joined =
            |all: &[Patched]| Proposal::all(all.iter().flat_map(|it| it.1.iter().copied()));
        let mut patch = joined(&patched);
        for round in 1.. {
            let result = self.check(&patch, &Vec::from_iter(patched.iter().map(|it| it.0)));
            match &result {
                Some(Ok(cure)) if !cure.cured.contains(&test) => {
                    return Some(Err(Refusal::StillFails));
                }
                Some(Ok(cure)) => patched.retain(|it| cure.cured.binary_search(&it.0.test).is_ok()),
                // The patches for other tests may be what is wrong.
                Some(Err(_)) | None => patched.retain(|it| it.1.iter().all(is_made)),
            }
            let fewer = joined(&patched);
            if fewer.edits.len() == patch.edits.len() || round == MOST_ROUNDS {
                return result;
            }
            patch = fewer;
        }
        None
    }

    /// What `patch` does for `findings` in the whole suite. None if it cannot be tried.
    pub fn check(
        &mut self,
        patch: &Proposal,
        findings: &[&Finding],
    ) -> Option<Result<Cure, Refusal>> {
        let original = &*self.whole.scenario;
        let (text, patched) = self.load(&patch.edits)?;
        let mut cured = self.passing(&patched, findings);
        if let Some(tighter) = &patch.tighter {
            let (_, tighter) = self.load(tighter)?;
            cured = self.passing(&tighter, &cured);
        }
        let (after, seconds) = self.measure(&patched)?;
        let (before, seconds_before) =
            self.before.get_or_init(|| self.measure(original)).as_ref()?;
        if let Some(name) = first_worse(original, before, &after) {
            return Some(Err(Refusal::Breaks(name)));
        }
        let seconds = seconds_before.zip(seconds);

        let passes = |rates: &Rates, test: TestId| rates.tests[test.index()].first_seed.is_none();
        cured.retain(|finding| passes(&after, finding.test));
        let mut others = Ordered::<_, FxHashSet<_>>::default();
        for finding in &cured {
            for setup in revealing(original, finding) {
                others.entry(setup).or_default().insert(finding.test);
            }
        }
        for (setup, tests) in &others {
            let rates = self.rates(&patched, &setup.moved(&original.runner, &patched.runner))?;
            cured.retain(|it| !tests.contains(&it.test) || passes(&rates, it.test));
        }
        self.charge((1 + others.len() as u64) * self.batch.runs * original.tests.len() as u64);
        Some(Ok(Cure {
            summary: patch.summary.clone(),
            diff: diff(&self.whole.document.rewritten(&[])?, &text),
            text,
            cured: sorted_set(cured.iter().map(|finding| finding.test)),
            seconds,
            notes: Vec::new(),
            suite_runs: Some(self.batch.runs),
            patch: patch.clone(),
        }))
    }

    fn charge(&mut self, work: u64) {
        self.work_left = self.work_left.saturating_sub(work);
    }

    fn load(&mut self, edits: &[TextEdit]) -> Option<(String, Scenario)> {
        if self.work_left == 0 {
            return None;
        }
        self.charge(LOADING_COST * self.whole.scenario.tests.len() as u64);
        self.whole.patched(edits)
    }

    /// Those of `findings` that pass the runs of their causes in `patched`.
    fn passing<'f>(&mut self, patched: &Scenario, findings: &[&'f Finding]) -> Vec<&'f Finding> {
        let (harness, whole) = (Harness::new(patched, self.sampling, &()), self.whole);
        let passes = harness.in_parallel(findings, "", WORK_OF_OWN_RUNS, |harness, finding| {
            let causes = finding.causes_to_cure();
            let share = harness.budget.left() / causes.len() as u64;
            causes.iter().all(|cause| {
                harness.budget.allow(share);
                ends(harness, whole, finding.test, cause, &[], cause.seeds.len() + FEWEST_OWN_RUNS)
                    == Some(Ok(()))
            })
        });
        self.charge(harness.budget.take_tally().spent);
        findings.iter().zip(passes).filter(|(_, passes)| *passes).map(|(it, _)| *it).collect()
    }

    /// A batch with retries off, and the time of a run as it is written.
    fn measure(&self, scenario: &Scenario) -> Option<(Rates, Option<f64>)> {
        let (plain, as_written) =
            (Setup::of(&scenario.runner), Setup::as_written(&scenario.runner));
        let rates = self.rates(scenario, &plain)?;
        let other = if plain == as_written { None } else { self.rates(scenario, &as_written) };
        let seconds = other.as_ref().unwrap_or(&rates).suite.mean_seconds;
        Some((rates, seconds))
    }

    fn rates(&self, scenario: &Scenario, setup: &Setup) -> Option<Rates> {
        self.batch.estimate(&Program::compile(setup.apply(scenario))).ok()
    }
}

/// The settings, besides the scenario's own, under which the whole suite would show `finding`.
fn revealing(scenario: &Scenario, finding: &Finding) -> Vec<Setup> {
    let own = Setup::of(&scenario.runner);
    let mut setups = vec![own.clone()];
    if finding.is_latent() {
        setups.extend(finding.causes.iter().map(|cause| cause.reproduce.setup.clone()));
    }
    if scenario.runner.can_shuffle() && !scenario.runner.order.is_shuffled() {
        setups = setups.iter().map(|it| it.with(RunnerValue::Order(Order::Shuffle))).collect();
    }
    setups.retain(|setup| *setup != own);
    setups
}

/// The first test that fails more often `after` a patch beyond chance, or else the run itself.
fn first_worse(scenario: &Scenario, before: &Rates, after: &Rates) -> Option<String> {
    let false_alarm = FALSE_ALARM / (scenario.tests.len() + 1) as f64;
    let is_worse = |old: &_, new: &_| estimate::compare(new, old, false_alarm).is_gt();
    let mut tests = scenario.tests.iter().zip(before.tests.iter().zip(&after.tests));
    match tests.find(|(_, (old, new))| is_worse(&old.failures(), &new.failures())) {
        Some((test, _)) => Some(format!("`{}`", test.name)),
        None => is_worse(&before.suite.unhandled, &after.suite.unhandled).then(|| "the run".into()),
    }
}
