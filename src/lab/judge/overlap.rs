//! Whether a test still starts a task while an earlier one has yet to write what both use.

use super::{
    Lapse, Note,
    healthy::Healthy,
    hearing::Hearing,
    tasks::{Relation, Task, Tasks},
    versions::Side,
};
use std::collections::BTreeSet;

impl Hearing<'_> {
    /// Finds tasks that met over a resource, and that the test now keeps apart.
    ///
    /// That is a lapse if the original mostly ran one job twice at once, which is then what it tests.
    /// Otherwise one task may well be meant to follow the other, so it is a note.
    pub(super) fn check_overlap(
        &mut self,
        (old, new): (&Side, &Side),
        before: &Healthy,
        now: &Healthy,
    ) -> Option<Lapse> {
        let spawns = old.sites.iter().any(|site| site.step.action.behaviour().spawns());
        if !spawns || new.has_steps_of(old) || self.failed.contains(&Some(new.test)) {
            return None;
        }
        let passing = Tasks::in_runs(old, before, &before.seeds);
        let first = passing.iter().find(|run| run.count() > 1)?;
        // Tasks that seldom meet may do so only in the runs that fail.
        let seeds = before.failing_seeds(self.judge.sampling).unwrap_or_default();
        let failing = Tasks::in_runs(old, before, &seeds);
        let mut runs_now = Tasks::in_runs(new, now, &before.seeds);
        runs_now.extend(Tasks::in_runs(new, now, &seeds));
        let is_inlined =
            !first.any_in_code() && runs_now.iter().all(|run| run.count() < first.count());
        // A fake, such as a clock written out, may rightly take the tasks' place.
        let is_faked = is_inlined && new.version.has_stand_in(new.test, old.version);
        let mut apart = None;
        for id in BTreeSet::from_iter(passing.iter().flat_map(Tasks::writes)) {
            let Some(same) = new.version.resource(old.version, id) else { continue };
            let most_now =
                |related: Relation| runs_now.iter().map(|run| run.pairs(related, same)).max();
            // Tasks that no longer share it need not meet.
            if most_now(Task::shares)? == 0 && !is_inlined {
                continue;
            }
            let (meetings, name) = (most_now(Task::meets)?, old.scenario()[id].name.clone());
            let had_more = passing.iter().filter(|run| run.pairs(Task::races, id) > meetings);
            if 2 * had_more.count() > passing.len() && !is_faked {
                return Some(Lapse::Race(name));
            }
            let met = |run: &Tasks| run.pairs(Task::meets, id) > 0;
            if meetings == 0 && passing.iter().chain(&failing).any(met) {
                apart.get_or_insert(name);
            }
        }
        let (test, evidence) =
            (new.scenario()[new.test].name.clone(), now.evidence(&[], now.seeds[0]));
        self.notes.push(Note::KeptApart { test, resource: apart?, evidence });
        None
    }
}
