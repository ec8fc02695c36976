//! Failures at a time limit: is the test slow, or does it wait for something that never comes?

use super::{Search, Shown};
use crate::{
    experiment::{Result, Setup},
    lab::{
        diagnose::{Fact, case::Case, outline::reads},
        graph::failures_of,
    },
    render::{describe::Describe, format},
    scenario::{Nanos, Outcome, ResourceId, SECOND, edit::Edit},
    sim::{Cause, Event, EventKind},
};

/// Whether a test never ends once its limits are removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stuck {
    Yes,
    No,
}

pub(super) fn unlimited(case: &Case) -> Setup {
    case.plan.setup.with(Edit::NoLimits)
}

/// Whether it fails at a time limit, which may be written as a check.
pub(super) fn has_limit(case: &Case) -> bool {
    let bounds_time = |step: usize| case.outline.sites[step].bounds_time(case.scenario());
    case.is_out_of_time() || case.check.is_some_and(bounds_time)
}

/// `case` in up to two parts: the runs that are stuck, and the others.
pub fn split<'a>(case: Case<'a>) -> Result<Vec<(Case<'a>, Stuck)>> {
    if !case.is_out_of_time() {
        return Ok(vec![(case, Stuck::No)]);
    }
    let stuck = case.under(&unlimited(&case), |prober| {
        let mut stuck = Vec::new();
        for (done, &seed) in case.failing.iter().enumerate() {
            match prober.ending(&case.plan.order, case.test, seed) {
                Ok((ending, _)) => {
                    stuck.extend((ending.outcome == Outcome::TimedOut).then_some(seed))
                }
                // A loop that never ends stops at the limit on steps, which takes long to reach.
                Err(_) => return Ok((stuck.into_iter().chain([seed]).collect(), done + 1)),
            }
        }
        Ok((stuck, case.failing.len()))
    });
    let (stuck, tried) = stuck.unwrap_or((Vec::new(), case.failing.len()));
    if stuck.is_empty() && tried == case.failing.len() {
        return Ok(vec![(case, Stuck::No)]);
    }
    let slow = case.failing[..tried].iter().copied().filter(|seed| !stuck.contains(seed));
    let slow: Vec<_> = slow.collect();
    let mut parts = [(stuck, Stuck::Yes), (slow, Stuck::No)];
    parts.sort_by_key(|(seeds, _)| !seeds.contains(&case.plan.seed));
    let parts = parts.into_iter().filter(|(seeds, _)| !seeds.is_empty());
    parts.map(|(seeds, stuck)| Ok((case.with_seeds(&seeds)?, stuck))).collect()
}

impl Search<'_, '_> {
    pub(super) fn too_slow(&self) -> Option<Shown> {
        let Case { outline, test, plan, .. } = self.case;
        let shown = self.test(Fact::TooSlow, unlimited(self.case), "with no time limit".into())?;
        let limit = match (self.case.cause()?, self.case.check) {
            (Cause::Timeout, _) => {
                format!("its time limit of {}", time(self.case.scenario()[*test].timeout?))
            }
            (Cause::ProcessTimeout, _) => {
                format!("the limit of {} on its process", time(plan.setup.runner.process_timeout?))
            }
            (_, check) => outline.quote(check?),
        };
        let mut explanation = format!("The test is not stuck, only too slow for {limit}.");
        let slowest = self.slowest_step();
        if let Some((_, margin)) = &slowest {
            explanation += margin;
        }
        Some(Shown { step: slowest.map(|(step, _)| step), ..shown.explained(explanation) })
    }
}

pub(super) fn time(nanos: Nanos) -> String {
    format::seconds(nanos as f64 / SECOND as f64)
}

/// The last thing that each task began, in the first run of `case` with no limits.
fn blocked(case: &Case) -> Vec<Event> {
    if case.cause().is_some_and(|cause| !matches!(cause, Cause::WaitTimeout { .. })) {
        return case.failure.blocked.clone();
    }
    let trace = case.under(&unlimited(case), |it| it.trace(&case.plan.order, case.plan.seed));
    let failure = trace.as_ref().and_then(|trace| failures_of(trace, case.test).next());
    failure.map_or_else(Vec::new, |failure| failure.blocked.clone())
}

/// Tasks that wait for each other in a circle.
pub(super) fn hang(case: &Case) -> Option<Shown> {
    let trace = case.under(&unlimited(case), |it| it.trace(&case.plan.order, case.plan.seed))?;
    let mut stuck: Vec<&Event> = Vec::new();
    for event in trace.failures.iter().flat_map(|failure| &failure.blocked) {
        if stuck.iter().all(|known| known.actor != event.actor) {
            stuck.push(event);
        }
    }
    // Whatever waits for nobody who is left is in no circle.
    while let Some(free) = stuck.iter().position(|a| !stuck.iter().any(|b| waits_for(case, a, b))) {
        stuck.remove(free);
    }
    stuck.retain(|event| event.kind != EventKind::Join);
    let describe = Describe(case.scenario());
    let who = Vec::from_iter(stuck.iter().take(3).map(|event| describe.blocked(event))).join("; ");
    let explanation = format!("It deadlocks: {who}. None of them can ever go on.");
    (!stuck.is_empty()).then(|| Shown::stated(case, Fact::Hang, explanation, STILL_STUCK))
}

const STILL_STUCK: &str = "With no time limit, it never ends";

/// Whether the task that is blocked at `waiter` needs the one that is blocked at `other` to go on.
fn waits_for(case: &Case, waiter: &Event, other: &Event) -> bool {
    let outline = &case.outline;
    let at = |event: &Event| outline.at(event.step.as_ref()?.span);
    match waiter.kind {
        EventKind::LockWait { holder, .. } => other.actor == Some(holder),
        _ if waiter.actor == other.actor => false,
        EventKind::Join => {
            waiter.actor.zip(other.actor).is_some_and(|(a, b)| a.job == b.job && b.task > 0)
        }
        _ => at(waiter).zip(at(other)).is_some_and(|(wait, blocked)| {
            let is_to_come = |&step: &usize| {
                outline.sites[step].id.owner == outline.sites[blocked].id.owner
                    && outline.task(step) == outline.task(blocked)
                    && (step > blocked || outline.sites[step].context.in_teardown)
            };
            let awaited = |id: ResourceId| outline.has(wait, |it| reads(it, id));
            let mut written = (0..outline.sites.len())
                .filter(is_to_come)
                .filter_map(|step| outline.does(step).writes);
            written.any(|(place, _)| awaited(place.resource))
        }),
    }
}

/// The step that waits in vain.
fn waiting(case: &Case) -> String {
    let blocked = blocked(case);
    let waits = blocked.iter().filter(|event| event.kind != EventKind::Join);
    let step = waits.filter_map(|event| case.outline.at(event.step.as_ref()?.span)).next();
    let is_pause = |&step: &usize| case.outline.does(step).is_delay();
    let step =
        step.and_then(|step| if is_pause(&step) { case.outline.in_loop(step) } else { Some(step) });
    case.check.or(step).map_or("The test".into(), |step| case.outline.quote(step))
}

/// It is stuck, but not at the speed that `speed` tried.
pub(super) fn missed(case: &Case, speed: &Shown) -> Shown {
    let mut missed = speed.clone();
    missed.evidence.fact = Fact::Missed;
    missed.explained(format!(
        "{} waits for something that it has missed, so a longer timeout does not help. {}",
        waiting(case),
        speed.evidence.explanation
    ))
}

/// It is stuck at every speed that was tried, if there was work left to try them.
pub(super) fn never(case: &Case) -> Option<Shown> {
    let explanation = format!(
        "{} waits for something that never happens in these runs, so a longer timeout does not help.",
        waiting(case)
    );
    let change = format!("{STILL_STUCK}, whichever step is made faster or slower");
    (!case.harness.budget.is_spent())
        .then(|| Shown::stated(case, Fact::Never, explanation, &change))
}
