//! Finding the fact that decides a failure, by changing one thing in the runs that have it.
//!
//! A change leaves a seed's draws as they were, so a run that then passes does so through the change.

mod clock;
mod draws;
mod flip;
mod limits;
mod speed;
mod tasks;

pub(super) use clock::{NOON, starting_at};
pub(super) use flip::Flip;

use super::{Evidence, Fact, case::Case};
use crate::{
    experiment::{Plan, Setup},
    scenario::{
        Action, Hook, Owner, RunnerValue,
        edit::{Edit, Fault},
    },
    sim::{Cause, Seed},
};
pub(super) use limits::{Stuck, split};

/// A fact, with what a cure needs to know of it. Steps are those of the case's outline.
#[derive(Clone)]
pub(super) struct Shown {
    pub evidence: Evidence,
    /// The step that was changed.
    pub step: Option<usize>,
    /// The two steps that the change put in the right order.
    pub flip: Option<Flip>,
    /// The seeds at which it ended the failure.
    pub ended: Vec<Seed>,
}

/// A search for the changes that end a failure in enough runs of a case.
struct Search<'a, 'b> {
    case: &'b Case<'a>,
    needed: usize,
}

impl Search<'_, '_> {
    /// `fact`, without its explanation, if `setup` ends the failure. `change` says what that does.
    fn test(&self, fact: Fact, setup: Setup, change: String) -> Option<Shown> {
        let ended = self.case.ended_by(&setup, self.needed)?;
        let control = Plan { setup, seed: ended[0], order: self.case.plan.order.clone() };
        let evidence = Evidence {
            fact,
            explanation: String::new(),
            change,
            ended: Some((ended.len(), self.case.failing.len())),
            control: Some(control),
        };
        Some(Shown { evidence, step: None, flip: None, ended })
    }

    fn facts(&self, stuck: Stuck) -> Vec<Shown> {
        let case = self.case;
        if let Some(shown) = self.detector().or_else(|| self.early_teardown()) {
            return vec![shown];
        } else if stuck == Stuck::No && limits::has_limit(case) {
            let slow = self.too_slow();
            if slow.is_some() {
                let clock = clock::varies(case).then(|| self.clock()).flatten();
                return clock
                    .into_iter()
                    .chain(slow)
                    .chain(self.draws(|step| !case.outline.does(step).is_delay()))
                    .collect();
            }
        }
        let (mut overlap, mut speeds) = (self.tasks_in_turn(), self.speeds());
        if let Some(mut job) = self.background_job() {
            speeds.iter().take(1).for_each(|it| {
                job.evidence.explanation += &format!(" {}", it.evidence.explanation)
            });
            overlap = Some(job);
        }
        let in_order = overlap.take_if(|it| it.evidence.fact != Fact::Overlap);
        if speeds.is_empty() {
            speeds.extend(in_order);
        }
        let mut facts = Vec::new();
        if stuck == Stuck::Yes {
            let by_speed = speeds.first().or(overlap.as_ref());
            facts
                .extend(limits::hang(case).or_else(|| by_speed.map(|it| limits::missed(case, it))));
            facts.extend(facts.is_empty().then(|| limits::never(case)).flatten());
        }
        let mut clock = self.clock();
        facts.extend(clock.take_if(|_| clock::varies(case)));
        facts.extend(overlap);
        facts.extend(self.choice_of_select());
        // A draw that only sets how long something takes says less than what that is too late for.
        facts.extend(self.draws(|step| !draws::only_takes_time(case, step)));
        facts.extend(speeds);
        facts.extend(clock);
        if facts.is_empty() {
            facts.extend(self.draws(|_| true).or_else(|| self.repeated_draw()));
        }
        facts
    }

    /// What the race or the leak detector reports.
    fn detector(&self) -> Option<Shown> {
        let Case { plan, trace, .. } = self.case;
        let (fact, off, name, explanation) = match self.case.cause()? {
            Cause::Leak(_) => (
                Fact::Leak,
                RunnerValue::Leaks(false),
                "leak",
                "The test ends while a task that it started is still running.".to_owned(),
            ),
            Cause::Race { location, .. } => (
                Fact::Overlap,
                RunnerValue::Race(false),
                "race",
                format!(
                    "Two tasks use `{}`, at least one writes it, and no lock or join orders them.",
                    trace.scenario[location.resource].name
                ),
            ),
            _ => return None,
        };
        // Without the detector, the fault that it reports may still fail some runs.
        let some = Search { case: self.case, needed: 1 };
        let shown =
            some.test(fact, plan.setup.with(off), format!("without the {name} detector"))?;
        Some(Shown { ended: self.case.failing.clone(), ..shown.explained(explanation) })
    }

    /// A `defer` of a group that runs before the group's test.
    fn early_teardown(&self) -> Option<Shown> {
        let Case { outline, plan, .. } = self.case;
        outline.written().into_iter().find_map(|step| {
            let owner @ Owner::Hook(_, Hook::BeforeAll) = outline.sites[step].id.owner else {
                return None;
            };
            if !matches!(outline.step(step).action, Action::Defer(_)) || outline.task(step).is_some() {
                return None;
            }
            let owner = owner.name(self.case.scenario());
            let setup = plan.setup.with(Edit::Plant(outline.steps(&[step]), Fault::Drop));
            let shown = self.test(Fact::Setup, setup, format!("without the `defer` in {owner}"))?;
            let explanation = format!(
                "The `defer` in {owner} undoes the set-up before this test runs: a `defer` does not wait for parallel tests."
            );
            Some(Shown { step: Some(step), ..shown.explained(explanation) })
        })
    }
}

impl Shown {
    /// A fact that rests on no single change.
    pub fn stated(case: &Case, fact: Fact, explanation: String, change: &str) -> Self {
        let evidence =
            Evidence { fact, explanation, change: change.into(), ended: None, control: None };
        Self { evidence, step: None, flip: None, ended: case.failing.clone() }
    }

    fn explained(mut self, explanation: String) -> Self {
        self.evidence.explanation = explanation;
        self
    }
}

/// The facts that hold for `case`, best first. If no change ends all its failures, they are those of
/// a change that ends half, since one symptom can have two causes.
pub(super) fn of(case: &Case, stuck: Stuck) -> Vec<Shown> {
    let all = case.failing.len();
    let mut facts = Search { case, needed: all }.facts(stuck);
    let is_open = |facts: &[Shown]| facts.iter().all(|it| it.evidence.fact == Fact::Never);
    if is_open(&facts) && all >= 4 {
        let some = Search { case, needed: all.div_ceil(2) }.facts(stuck);
        if !is_open(&some) {
            facts = some;
        }
    }
    facts
}

/// What the time limits have to do with a failure that another test causes.
pub(super) fn of_limits(case: &Case, stuck: Stuck) -> Option<Shown> {
    match stuck {
        Stuck::Yes => limits::hang(case),
        Stuck::No if limits::has_limit(case) => {
            Search { case, needed: case.failing.len() }.too_slow()
        }
        Stuck::No => None,
    }
}
