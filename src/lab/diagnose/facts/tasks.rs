//! Running a test's tasks one at a time.

use super::{Search, Shown, limits::unlimited};
use crate::{
    lab::{
        diagnose::{Fact, case::Case},
        graph::involved,
    },
    render::format::list,
    scenario::edit::{Edit, Fault},
};

/// The tasks start at random in this many times the time that they need, so that few overlap.
const SPREAD: i64 = 50;

impl Search<'_, '_> {
    /// An actor of `[background]` without which the test passes.
    pub(super) fn background_job(&self) -> Option<Shown> {
        let Case { outline, plan, .. } = self.case;
        outline.spawns().into_iter().filter(|&step| outline.is_actor(step)).find_map(|actor| {
            let name = outline.task_name(actor)?;
            let setup = plan.setup.with(Edit::Plant(outline.steps(&[actor]), Fault::Drop));
            let shown = self.test(Fact::Overlap, setup, format!("without `{name}`"))?;
            let explanation =
                format!("The background job `{name}` can run in the middle of the test.");
            Some(Shown { step: Some(actor), ..shown.explained(explanation) })
        })
    }

    /// Whether the test passes with its tasks one at a time: in any order, or only in that of their
    /// starts, in which case one is too late for the next.
    pub(super) fn tasks_in_turn(&self) -> Option<Shown> {
        let case @ Case { outline, ample, .. } = self.case;
        let mut spawns = outline.spawns();
        spawns.retain(|&spawn| outline.tree(spawn).len() > 1 && !outline.is_actor(spawn));
        let mut base = unlimited(case);
        if spawns.is_empty()
            || outline.sites.iter().any(|site| site.context.in_poll) && !case.is_out_of_time()
        {
            return None;
        }
        // The body may have relied on the tasks' speed, so it gets to check after them all.
        if let Some(check) = case.check.filter(|&check| outline.task(check).is_none()) {
            base = base.with(case.hold(&[check], 2 * SPREAD * ample));
            if case.ended_by(&base, self.needed).is_some() {
                return None;
            }
        }
        let next = |&spawn: &usize| outline.siblings(spawn).into_iter().find(|&step| step > spawn);
        let held: Vec<_> = spawns.iter().copied().chain(spawns.iter().filter_map(next)).collect();
        let in_turn = base.with(case.hold(&held, *ample));
        let mut shown = self.test(Fact::Overlap, in_turn, "with the tasks one at a time".into())?;

        let starts: Vec<_> = spawns.iter().map(|spawn| spawn + 1).collect();
        let shuffled =
            base.with(Edit::Plant(outline.steps(&starts), Fault::Late(0, SPREAD * ample)));
        let seeds = case.harness.seeds.take(40);
        let passes = case.under(&shuffled, |prober| {
            seeds
                .map(|seed| Ok(usize::from(case.is_gone(prober, seed)?)))
                .sum::<crate::experiment::Result<usize>>()
        })?;
        if passes < 35 {
            shown.evidence.fact = Fact::TooLate;
            let explanation = "The test needs its tasks to take effect in the order in which they were started, but one can be overtaken by the next.";
            return Some(shown.explained(explanation.into()));
        }
        let names = involved(&case.trace, case.test).into_iter();
        let names = list(names.map(|id| format!("`{}`", case.scenario()[id].name)), "and");
        let on = if names.is_empty() { names } else { format!(" on {names}") };
        Some(shown.explained(format!(
            "The test's tasks get in each other's way when they work{on} at the same time. One after another, in any order, they pass."
        )))
    }
}
