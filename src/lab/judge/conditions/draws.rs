//! Unlucky draws: those that the fix still makes, and those that it has replaced by a constant.

use super::{Condition, MOST_TRIALS};
use crate::{
    experiment::Setup,
    lab::judge::{
        hearing::Hearing,
        versions::{Side, is_alike},
    },
    scenario::{
        Distribution, Expr, ExprKind, Owner, Scenario, TestId, Type, Word,
        edit::{Edit, Fault, Site, StepId, Value},
        to_number,
    },
    sim::{Event, EventKind, Seed, Subject, Trace},
};
use std::{mem::discriminant, sync::Arc};

/// A failure that takes worse luck than this is not held against a fix.
pub(super) const NEGLIGIBLE: f64 = 1e-9;

impl Hearing<'_> {
    /// Finds a flake that a fix has only made too rare to sample.
    pub(super) fn pin_draws(&mut self, base: &Setup, sites: &[Site]) {
        let fix = self.fix.scenario;
        let mut draws = value_draws(sites);
        // A loop that draws until it succeeds would never end.
        draws.retain(|(site, ..)| !site.can_repeat_for_ever());
        draws.truncate(MOST_TRIALS);
        let mut sets: Vec<_> = draws.iter().map(|&draw| vec![draw]).collect();
        // Two steps, or two copies of a test, that draw from one range can draw the same.
        for (position, &own) in draws.iter().enumerate().filter(|(_, it)| it.2.ty != Type::Bool) {
            let copy = in_next_copy(fix, own.0).map(|site| (site, own.1, own.2));
            let same = draws[position + 1..].iter().copied().filter(|it| it.2 == own.2);
            sets.extend(copy.into_iter().chain(same).map(|other| vec![own, other]));
        }
        let pins = sets.iter().flat_map(|set| {
            let (site, _, draw) = set[0];
            // A `chance` that is this small is left to the search for rare failures.
            let least = if draw.ty == Type::Bool { NEGLIGIBLE } else { 0.0 };
            let likely = outcomes(draw).into_iter().filter(move |it| it.1 >= least);
            likely.map(move |(word, chance)| (set, site, Value::of(fix, draw.ty, word), chance))
        });
        for (set, site, value, chance) in pins.take(2 * MOST_TRIALS) {
            let condition = Condition::Draw(site.step.text.clone(), value.clone());
            let setup = set.iter().fold(base.clone(), |setup, (site, index, _)| {
                setup.with(Edit::Pin(site.id.into(), *index, value.clone()))
            });
            let sites: Vec<_> = set.iter().map(|it| it.0).collect();
            for (subject, failure) in self.trials.short(&setup).unwrap_or_default() {
                if self.pending.contains(&subject) {
                    // The first draw may have any value; it takes luck for the others to match it.
                    let others = draws_made(fix, &setup, &sites, failure.seed).max(2) - 1;
                    let counts = chance.powi(others) >= NEGLIGIBLE;
                    self.settle(subject, &condition, &setup, failure, counts);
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

/// The same step in the next copy of its test, if there is one.
fn in_next_copy<'a>(scenario: &Scenario, site: Site<'a>) -> Option<Site<'a>> {
    let test = site.id.owner.test()?;
    let id = StepId { owner: Owner::Test(TestId(test.0 + 1)), ..site.id };
    let next = scenario.tests.get(test.index() + 1)?;
    Arc::ptr_eq(&next.script, &scenario[test].script).then_some(Site { id, ..site })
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
    // Odds that a param has changed are tried in `luck.rs`.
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

/// The draws at `sites` that are no part of a delay, each with its index in its step.
pub(super) fn value_draws<'a>(sites: &[Site<'a>]) -> Vec<(Site<'a>, usize, &'a Expr)> {
    let mut found = Vec::new();
    for site in sites.iter().filter(|site| site.delay().is_none()) {
        found.extend(site.draws().into_iter().enumerate().map(|(index, it)| (*site, index, it)));
    }
    found
}

/// How often the steps at `sites` run before the first failure of a run.
pub(super) fn draws_made(scenario: &Scenario, setup: &Setup, sites: &[Site], seed: Seed) -> i32 {
    let events =
        Trace::record(setup.apply(scenario), seed).map(|trace| trace.events).unwrap_or_default();
    let before = events.iter().take_while(|it| !matches!(it.kind, EventKind::Fail(_)));
    // A step has one event of these kinds, and may have others, such as its task resuming.
    use EventKind::{Branch, Expect, Read, Reset, Send, Write};
    let done = before.filter(|it| {
        matches!(
            it.kind,
            Read { .. } | Write { .. } | Reset { .. } | Send { .. } | Branch { .. } | Expect
        )
    });
    let is_at = |event: &Event, site: &Site| {
        // Copies of a test share their spans.
        let is_own = |test| event.actor.is_some_and(|it| it.subject == Subject::Test(test));
        event.step.as_ref().is_some_and(|step| step.span == site.step.span)
            && site.id.owner.test().is_none_or(is_own)
    };
    done.filter(|event| sites.iter().any(|site| is_at(event, site))).count() as i32
}
