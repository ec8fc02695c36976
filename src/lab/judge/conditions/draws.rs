//! Unlucky draws: those that the fix still makes, and those that it has replaced by a constant.

use super::{Condition, MOST_TRIALS};
use crate::{
    experiment::Setup,
    lab::judge::{
        hearing::Hearing,
        versions::{Side, is_alike},
    },
    scenario::{
        Action, Distribution, Expr, ExprKind, Scenario, Type, Word,
        edit::{Edit, Fault, Site, Value},
        to_number,
    },
    sim::{EventKind, Seed, Trace},
};
use std::mem::discriminant;

/// A failure that takes worse luck than this is not held against a fix.
const NEGLIGIBLE: f64 = 1e-9;

impl Hearing<'_> {
    /// Finds a flake that a fix has only made too rare to sample.
    pub(super) fn pin_draws(&mut self, base: &Setup, sites: &[Site]) {
        let fix = self.fix.scenario;
        let mut pins = Vec::new();
        // A loop that draws until it succeeds would never end.
        for site in sites.iter().filter(|site| site.delay().is_none() && !site.context.in_while) {
            let repeats = matches!(site.step.action, Action::While { .. });
            for (index, draw) in site.draws().into_iter().enumerate().filter(|_| !repeats) {
                let likely = outcomes(draw).into_iter().filter(|&(_, chance)| chance >= NEGLIGIBLE);
                pins.extend(
                    likely
                        .map(|(word, chance)| (site, index, Value::of(fix, draw.ty, word), chance)),
                );
            }
        }
        for (site, index, value, chance) in pins.into_iter().take(MOST_TRIALS) {
            let condition = Condition::Draw(site.step.text.clone(), value.clone());
            let setup = base.with(Edit::Pin(site.id.into(), index, value));
            let Ok(failures) = self.trials.short(&setup) else { continue };
            for (subject, failure) in failures {
                // The first draw may have any value; it takes luck for the others to match it.
                let luck = || chance.powi(draws_made(fix, &setup, site, failure.seed).max(2) - 1);
                if self.pending.contains(&subject) && luck() >= NEGLIGIBLE {
                    self.settle(subject, &condition, &setup, failure, true);
                }
            }
        }
    }

    /// Finds a flake that a fix has ended by making a step's draw always come out well.
    pub(super) fn restore_draws(&mut self, base: &Setup) {
        let mut trials = Vec::new();
        for &(old, new) in self.changed.iter().take(MOST_TRIALS) {
            let (old, new) = (Side::new(&self.original, old), Side::new(&self.fix, new));
            for site in old.sites.iter().filter(|it| it.delay().is_none() && !it.context.in_while) {
                trials.extend(restorations(&old, site, &new));
            }
        }
        for (condition, edit) in trials.into_iter().take(MOST_TRIALS) {
            let setup = base.with(edit);
            for (subject, failure) in self.trials.short(&setup).unwrap_or_default() {
                if self.pending.contains(&subject) {
                    self.settle(subject, &condition, &setup, failure, true);
                }
            }
        }
    }
}

/// The edits that give the fix each extreme of the first draw at `site`, if it has fixed that draw.
fn restorations(old: &Side, site: &Site, new: &Side) -> Vec<(Condition, Edit)> {
    let Some(&draw) = site.draws().first() else { return Vec::new() };
    let is_certain = |expr: &Expr| {
        let mut possible = outcomes(expr).into_iter().filter(|&(_, chance)| chance > 0.0);
        let first = possible.next();
        expr.constant().is_some() || first.is_some_and(|first| possible.all(|it| it.0 == first.0))
    };
    let has_constant = |it: &Site| site.value() == Some(draw) && it.value().is_some_and(is_certain);
    // Odds that a param sets describe the world, which a fix may change.
    let has_sure_draw = |it: &&Site| {
        discriminant(&it.step.action) == discriminant(&site.step.action)
            && it.draws().first().is_some_and(|&now| now.ty == draw.ty && is_certain(now))
            && old.sites.iter().all(|old| !is_alike(old, it))
    };
    let constant = new.counterparts(old, site).into_iter().find(has_constant);
    let mut found = Vec::new();
    for (word, _) in outcomes(draw).into_iter().filter(|&(_, chance)| chance > 0.0) {
        let value = Value::of(old.scenario(), draw.ty, word);
        let edit = match (constant, new.sites.iter().find(has_sure_draw)) {
            (Some(now), _) => Edit::Plant(now.id.into(), Fault::ChangeTo(value.clone())),
            (None, Some(now)) => Edit::Pin(now.id.into(), 0, value.clone()),
            (None, None) => break,
        };
        found.push((Condition::OldDraw(site.step.text.clone(), value), edit));
    }
    found
}

/// The values of a discrete draw that are most likely to matter, each with its chance.
pub(in crate::lab::judge) fn outcomes(draw: &Expr) -> Vec<(Word, f64)> {
    let ExprKind::Draw(distribution, arguments) = &draw.kind else {
        return Vec::new();
    };
    let known: Option<Vec<_>> = arguments.iter().map(Expr::constant).collect();
    match (distribution, known.as_deref()) {
        (Distribution::Chance, Some(&[p])) => vec![(1, to_number(p)), (0, 1.0 - to_number(p))],
        (Distribution::Uniform, Some(&[low, high])) if draw.ty == Type::Integer => {
            [low, high].map(|end| (end, 1.0 / (high as f64 - low as f64 + 1.0))).into()
        }
        (Distribution::Pick, Some(all)) => {
            all.iter().map(|&it| (it, 1.0 / all.len() as f64)).collect()
        }
        _ => Vec::new(),
    }
}

/// How often the step at `site` runs before the first failure of a run.
fn draws_made(fix: &Scenario, setup: &Setup, site: &Site, seed: Seed) -> i32 {
    let events =
        Trace::record(setup.apply(fix), seed).map(|trace| trace.events).unwrap_or_default();
    let before = events.iter().take_while(|it| !matches!(it.kind, EventKind::Fail(_)));
    before.filter(|it| it.step.as_ref().is_some_and(|step| step.span == site.step.span)).count()
        as i32
}
