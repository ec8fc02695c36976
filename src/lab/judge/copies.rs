//! Steps that a fix has copied into a hook or a test, where the copy hides a fault in the first one.

use super::{
    Bug, Evidence, Note, Reason,
    coverage::Caught,
    healthy::Healthy,
    hearing::Hearing,
    versions::{Side, is_alike},
};
use crate::scenario::{
    Owner,
    edit::{Edit, Fault, Site, Steps},
};

impl Hearing<'_> {
    /// Plants each fault that was `caught` in just the step that had it, and not in its new copies.
    ///
    /// Copying set-up is how a test comes to stand alone, so a fault that is missed then is a note.
    /// It is an objection if the copy does the job that the test's own step sometimes fails to do.
    pub(super) fn check_copies(
        &mut self,
        caught: &[Caught],
        (old, new): (&Side, &Side),
        now: &Healthy,
    ) -> Option<(Reason, Evidence)> {
        for (planting, allowed) in caught {
            let (Bug::InStep(step, fault), Some(site)) = (&planting.bug, planting.site) else {
                continue;
            };
            let (kept, copies) = self.kept_and_copied(&site, old, new);
            let (Some(first), Some(copy)) = (kept.first(), copies.first()) else { continue };
            let plant = |sites: &[Site], fault: &Fault| {
                let fitting = sites.iter().filter(|site| site.takes(fault));
                Edit::Plant(Steps::from_iter(fitting.map(|site| site.id)), fault.clone())
            };
            // A step of another test is that test's to check.
            let setter = first.id.owner.test().filter(|&test| test != new.test);
            let setter =
                setter.and_then(|test| Healthy::find(self.fix.scenario, test, self.judge.sampling));
            let (runs, edits) = (setter.as_ref().unwrap_or(now), [plant(&kept, fault)]);
            let seeds = runs.misses(&edits, *allowed);
            if !runs.exceeds(&seeds, *allowed) {
                continue;
            }
            let (bug, evidence) = (planting.bug.clone(), runs.evidence(&edits, seeds[0]));
            let is_flaky_without_copies = || {
                let setup = now.setup.with(Edit::NoLimits).with(plant(&copies, &Fault::Drop));
                self.trials.long(&setup).is_ok_and(|it| it.contains_key(&Some(new.test)))
            };
            if first.id.owner == Owner::Test(new.test)
                && self.pending.contains(&Some(new.test))
                && is_flaky_without_copies()
            {
                return Some((Reason::Misses { bug, catches_others: true }, evidence));
            }
            let [owner, copy] = [first, copy].map(|it| it.id.owner.name(self.fix.scenario));
            let is_known = |note: &Note| {
                matches!(note, Note::HiddenByCopy { owner: it, bug: Bug::InStep(known, _), .. }
                    if (it, known) == (&owner, step))
            };
            if !self.notes.iter().any(is_known) {
                let test = self.fix.scenario[runs.test].name.clone();
                self.notes.push(Note::HiddenByCopy { test, bug, owner, copy, evidence });
            }
        }
        None
    }

    /// The fix's steps like `site` in the test or hook that had it, and those that `new` has gained in
    /// others. A fault in `[code]` is in every call, so that has no copies.
    fn kept_and_copied<'s>(
        &self,
        site: &Site,
        old: &Side,
        new: &Side<'s>,
    ) -> (Vec<Site<'s>>, Vec<Site<'s>>) {
        let (original, fix) = (old.scenario(), new.scenario());
        let is_like =
            |it: &Site| !it.context.in_code && !it.context.in_teardown && is_alike(it, site);
        let had_it = |copy: &Site| {
            let name = copy.id.owner.name(fix);
            old.sites.iter().any(|it| is_like(it) && it.id.owner.name(original) == name)
        };
        if site.context.in_code {
            return Default::default();
        }
        let name = site.id.owner.name(original);
        let mut kept = match site.id.owner {
            Owner::Test(test) => self
                .fix
                .test(&self.original, test)
                .map_or(Vec::new(), |test| fix.sites(Owner::Test(test))),
            Owner::Hook(..) => new.sites.clone(),
        };
        kept.retain(|it| is_like(it) && it.id.owner.name(fix) == name);
        let copies = new.sites.iter().filter(|it| is_like(it) && !had_it(it));
        (kept, copies.copied().collect())
    }
}
