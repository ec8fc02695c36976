//! Some runs that fail in one way, to be made again with one thing changed.

use super::outline::Outline;
use crate::{
    experiment::{Harness, Plan, Prober, Result, Setup},
    lab::graph::{failures_of, involved},
    scenario::{
        Nanos, Outcome, ResourceId, SECOND, Scenario, Span, TestId,
        edit::{Edit, Fault},
    },
    sim::{Cause, EventKind, Failure, Seed, Trace},
};
use indexmap::IndexMap;
use std::mem::{Discriminant, discriminant};

/// The failing runs that a case keeps, and the passing ones.
const FAILING: usize = 24;
const PASSING: usize = 8;
/// The failures that are looked at for different symptoms, and the symptoms that are kept.
const MOST_FAILURES: usize = 500;
/// With less work than this for each of them, fewer are looked at.
const WORK_FOR_A_FAILURE: u64 = 250;
const MOST_SYMPTOMS: usize = 4;
/// What compiling costs for each test of the scenario, in executions.
pub(super) const COMPILE_COST: u64 = 4;

/// Where and how a test fails.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Symptom(Option<Span>, Option<Discriminant<Cause>>);

impl Symptom {
    fn of(failure: &Failure) -> Self {
        let span = failure.event.step.as_ref().map(|step| step.span);
        Self(span, cause_of(failure).map(discriminant))
    }
}

fn cause_of(failure: &Failure) -> Option<&Cause> {
    if let EventKind::Fail(cause) = &failure.event.kind { Some(cause) } else { None }
}

/// Runs of the same tests under one setup, in which one test fails with the same symptom.
pub(super) struct Case<'a> {
    pub harness: &'a Harness<'a>,
    pub test: TestId,
    /// The first of them, with its record and its failure.
    pub plan: Plan,
    pub trace: Trace,
    pub failure: Failure,
    pub failing: Vec<Seed>,
    /// Seeds at which the test passes.
    pub passing: Vec<Seed>,
    /// The symptoms that it has at other seeds.
    others: Vec<Symptom>,
    /// The steps of the test, and then of the others in the run.
    pub outline: Outline<'a>,
    /// The step that fails, if it is a step.
    pub check: Option<usize>,
    /// The most that the steps of one of these runs take, added up.
    pub longest: Nanos,
    /// A time in which every task gets done, unless it is stuck.
    pub ample: Nanos,
}

impl<'a> Case<'a> {
    /// A case for each symptom of `test` at any seed of `plan`, that of the plan's own seed first.
    /// Failures that involve an `excused` resource are left out. The search for seeds takes up to `work`,
    /// or more if it `must_seek_a_pass` and has found none.
    pub fn gather(
        harness: &'a Harness<'a>,
        plan: &Plan,
        test: TestId,
        excused: &[ResourceId],
        work: u64,
        must_seek_a_pass: bool,
    ) -> Result<Vec<Self>> {
        let (prober, Harness { seeds, budget, .. }) = (harness.prober(&plan.setup), harness);
        let (mut failing, mut passing) = (vec![plan.seed], Vec::new());
        let others = seeds.take(seeds.runs).filter(|&seed| seed != plan.seed);
        let (reserve, work) = (budget.left() / 4 * 3, work.min(budget.left() / 4));
        let usual_reserve = budget.left() - work;
        let enough =
            (work / WORK_FOR_A_FAILURE).clamp(FAILING as u64, MOST_FAILURES as u64) as usize;
        prober.scan(&plan.order, test, others, |seed, ending, certain| {
            if ending.outcome.is_failure() {
                failing.push(seed);
            } else if passing.len() < PASSING {
                passing.push(seed);
            }
            let (most, reserve) = if must_seek_a_pass && passing.is_empty() {
                (MOST_FAILURES, reserve)
            } else {
                (enough, usual_reserve)
            };
            !certain && failing.len() < most && budget.left() > reserve
        })?;
        failing.truncate(enough);

        let (mut alike, reserve) = (IndexMap::<_, Vec<_>>::new(), budget.left() / 3 * 2);
        for seed in failing {
            let trace = prober.trace(&plan.order, seed)?;
            let is_excused = || involved(&trace, test).iter().any(|id| excused.contains(id));
            if let Some(failure) = failures_of(&trace, test).next()
                && (excused.is_empty() || !is_excused())
            {
                alike.entry(Symptom::of(failure)).or_default().push(seed);
            }
            if budget.left() <= reserve {
                break;
            }
        }
        let case = |(symptom, seeds): (&Symptom, &Vec<Seed>)| {
            let others = alike.keys().copied().filter(|other| other != symptom).collect();
            Self::new(harness, plan, test, [seeds, &passing], others)
        };
        alike.iter().take(MOST_SYMPTOMS).map(case).collect()
    }

    fn new(
        harness: &'a Harness<'a>,
        plan: &Plan,
        test: TestId,
        [failing, passing]: [&[Seed]; 2],
        others: Vec<Symptom>,
    ) -> Result<Self> {
        let failing = Vec::from(&failing[..failing.len().min(FAILING)]);
        let (plan, prober) =
            (Plan { seed: failing[0], ..plan.clone() }, harness.prober(&plan.setup));
        let trace = prober.trace(&plan.order, plan.seed)?;
        let failure = failures_of(&trace, test).next().expect("it failed at this seed").clone();
        let outline = Outline::of(harness.scenario, [test].into_iter().chain(plan.order.clone()));
        let check = failure.event.step.as_ref().and_then(|step| outline.at(step.span));

        let mut longest = SECOND / 1000;
        for &seed in &failing {
            let events = prober.trace(&plan.order, seed)?.events;
            let times = events.iter().filter_map(|event| match event.kind {
                EventKind::Work { duration } | EventKind::Sleep { duration } => {
                    let step = outline.at(event.step.as_ref()?.span)?;
                    (!outline.sites[step].context.in_poll).then_some(duration)
                }
                _ => None,
            });
            longest = longest.max(times.fold(0, Nanos::saturating_add));
        }
        let ample = 10_i64.pow((longest.min(3600 * SECOND) * 4).ilog10() + 1);
        let passing = passing.into();
        Ok(Self {
            harness,
            test,
            plan,
            trace,
            failure,
            failing,
            passing,
            others,
            outline,
            check,
            longest,
            ample,
        })
    }

    /// The same case with only these of its seeds, of which there is at least one.
    pub fn with_seeds(&self, failing: &[Seed]) -> Result<Self> {
        Self::new(
            self.harness,
            &self.plan,
            self.test,
            [failing, &self.passing],
            self.others.clone(),
        )
    }

    pub fn scenario(&self) -> &'a Scenario {
        self.harness.scenario
    }

    pub fn cause(&self) -> Option<&Cause> {
        cause_of(&self.failure)
    }

    /// Whether the test fails by running out of time.
    pub fn is_out_of_time(&self) -> bool {
        matches!(
            self.cause(),
            Some(
                Cause::Timeout
                    | Cause::ProcessTimeout
                    | Cause::WaitTimeout { .. }
                    | Cause::Deadlock
            )
        )
    }

    /// The edit that makes `steps` wait for `time` before they begin.
    pub fn hold(&self, steps: &[usize], time: Nanos) -> Edit {
        Edit::Plant(self.outline.steps(steps), Fault::Late(time, time))
    }

    /// Does `task` with a prober for `setup`, unless the work has run out. A fault under a changed
    /// setup is none of the scenario's, so it only leaves the question open.
    pub fn under<T>(&self, setup: &Setup, task: impl FnOnce(&Prober) -> Result<T>) -> Option<T> {
        if self.harness.budget.is_spent() {
            return None;
        }
        self.harness.budget.charge(COMPILE_COST * self.scenario().tests.len() as u64);
        let result = task(&self.harness.prober(setup));
        if *setup != self.plan.setup {
            self.harness.forget(setup);
        }
        result.ok()
    }

    /// Whether the failure is gone at `seed`: the test passes, or gets as far as another symptom.
    pub fn is_gone(&self, prober: &Prober, seed: Seed) -> Result<bool> {
        let outcome = prober.ending(&self.plan.order, self.test, seed)?.0.outcome;
        if !outcome.is_failure() || self.others.is_empty() {
            return Ok(outcome == Outcome::Passed);
        }
        let trace = prober.trace(&self.plan.order, seed)?;
        let first = failures_of(&trace, self.test).next();
        let place = |symptom: &Symptom| symptom.0.and_then(|span| self.outline.at(span));
        let is_later =
            |symptom: &Symptom| place(symptom).zip(self.check).is_none_or(|(it, own)| it > own);
        Ok(first.map(Symptom::of).is_some_and(|it| self.others.contains(&it) && is_later(&it)))
    }

    /// The failing seeds at which `setup` ends the failure, if there are at least `needed`.
    pub fn ended_by(&self, setup: &Setup, needed: usize) -> Option<Vec<Seed>> {
        let ended = self.under(setup, |prober| {
            let mut ended = Vec::new();
            for (done, &seed) in self.failing.iter().enumerate() {
                if ended.len() + self.failing.len() - done < needed {
                    break;
                } else if self.is_gone(prober, seed)? {
                    ended.push(seed);
                }
            }
            Ok(ended)
        });
        ended.filter(|ended| ended.len() >= needed)
    }

    /// Whether `setup` ends the failure at every seed.
    pub fn is_ended_by(&self, setup: &Setup) -> bool {
        self.ended_by(setup, self.failing.len()).is_some()
    }
}
