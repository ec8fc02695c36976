//! The bad luck that failed the original, given to a fix that may have changed the odds of it, or may
//! draw again until it is lucky.

use super::{
    Condition, MOST_TRIALS,
    draws::{NEGLIGIBLE, draws_made, outcomes, value_draws},
};
use crate::{
    experiment::Setup,
    lab::judge::{
        hearing::Hearing,
        trial::{Failure, Trials},
        versions::{Side, is_alike},
    },
    program::ConstDistribution,
    scenario::{
        Distribution, Expr, ExprKind, Type, Word,
        edit::{Edit, Site, Value},
    },
    sim,
};

/// How many standard deviations out a continuous draw is tried: about the rarest flake that shows.
const FAR: f64 = 4.5;

/// One value of one draw, in both versions.
struct Luck<'a> {
    condition: Condition,
    in_original: Vec<Edit>,
    in_fix: Vec<Edit>,
    /// The original's step, if making its draw twice with this value would be a coincidence.
    once: Option<Site<'a>>,
}

impl Hearing<'_> {
    pub(super) fn repeat_bad_luck(&mut self, base: &Setup) {
        let original = self.original.scenario;
        let mut all = Vec::new();
        for &(old, new) in self.changed.iter().take(MOST_TRIALS) {
            let (old, new) = (Side::new(&self.original, old), Side::new(&self.fix, new));
            for luck in in_steps(&old, &new).into_iter().chain(in_start_values(&old, &new)) {
                let before = with(&Setup::of(&original.runner), &luck.in_original);
                let is_coincidence = |failure: &Failure| {
                    luck.once
                        .is_some_and(|it| draws_made(original, &before, &[it], failure.seed) > 1)
                };
                let failures = Trials::new(original, self.judge.sampling).short(&before);
                let struck = failures.into_iter().flatten().filter_map(|(subject, failure)| {
                    let subject = self.fix.subject(&self.original, subject)?;
                    let counts = self.pending.contains(&subject)
                        && self.is_worse(subject, &failure.rate)
                        && !is_coincidence(&failure);
                    counts.then_some(subject)
                });
                all.push((Vec::from_iter(struck), luck.condition, luck.in_fix));
            }
            if all.len() >= MOST_TRIALS {
                break;
            }
        }
        for (mut struck, condition, edits) in all {
            struck.retain(|subject| self.pending.contains(subject));
            if struck.is_empty() {
                continue;
            }
            let setup = with(&base.with(Edit::NoLimits), &edits);
            match self.trials.short(&setup) {
                Err(error) => self.give_up(struck, &condition, &setup, &error),
                Ok(failures) => {
                    for (subject, failure) in
                        failures.into_iter().filter(|it| struck.contains(&it.0))
                    {
                        self.settle(subject, &condition, &setup, failure, true);
                    }
                }
            }
        }
    }
}

fn with(setup: &Setup, edits: &[Edit]) -> Setup {
    edits.iter().fold(setup.clone(), |setup, edit| setup.with(edit.clone()))
}

/// Each extreme of each draw of `old`, wherever `new` makes that draw or has its step.
fn in_steps<'a>(old: &Side<'a>, new: &Side) -> Vec<Luck<'a>> {
    let (mut before, now, mut found) =
        (value_draws(&old.sites), value_draws(&new.sites), Vec::new());
    before.retain(|(site, ..)| !site.can_repeat_for_ever());
    for (position, &(site, _, draw)) in before.iter().enumerate() {
        if before[..position].iter().any(|it| it.2 == draw) {
            continue;
        }
        let olds: Vec<_> = before.iter().filter(|it| it.2 == draw).collect();
        // A narrower range rules a value out, while a smaller spread only makes it rarer.
        let rewritten = new.counterparts(old, &site);
        let news = now.iter().filter(|(site, index, own)| {
            let has_place = olds.iter().any(|old| old.1 == *index && is_alike(&old.0, site));
            let has_other_odds = rewritten.iter().any(|it| it.id == site.id)
                && matches!((&own.kind, &draw.kind), (ExprKind::Draw(a, _), ExprKind::Draw(b, _))
                    if a == b && !matches!(a, Distribution::Uniform | Distribution::Pick));
            *own == draw || own.ty == draw.ty && (has_place || has_other_odds)
        });
        let news: Vec<_> = news.collect();
        if news.is_empty() || olds.len() > 1 && draw.ty != Type::Bool {
            continue;
        }
        for word in extremes(draw) {
            let value = Value::of(old.scenario(), draw.ty, word);
            let pin = |it: &&(Site, usize, &Expr)| Edit::Pin(it.0.id.into(), it.1, value.clone());
            found.push(Luck {
                condition: Condition::OldDraw(site.step.text.clone(), value.clone()),
                in_original: olds.iter().map(pin).collect(),
                in_fix: news.iter().map(pin).collect(),
                once: (draw.ty != Type::Bool).then_some(site),
            });
        }
    }
    found
}

/// Each extreme of each start value that `old` draws and `new` has changed.
fn in_start_values<'a>(old: &Side<'a>, new: &Side) -> Vec<Luck<'a>> {
    let mut found = Vec::new();
    for id in old.version.footprint(old.test).reads {
        let Some(same) = new.version.resource(old.version, id) else { continue };
        let (before, now) = (&old.scenario()[id], &new.scenario()[same].initial);
        if before.initial == *now || before.initial.ty != now.ty {
            continue;
        }
        for word in extremes(&before.initial) {
            let value = Value::of(old.scenario(), now.ty, word);
            let place = format!("resources.{}", before.name).into();
            found.push(Luck {
                condition: Condition::OldDraw(place, value.clone()),
                in_original: vec![Edit::Start(id, value.clone())],
                in_fix: vec![Edit::Start(same, value)],
                once: None,
            });
        }
    }
    found
}

/// The most unusual values that a draw can be expected to give; none if `expr` is no draw.
fn extremes(expr: &Expr) -> Vec<Word> {
    let discrete = outcomes(expr);
    match ConstDistribution::of(expr).filter(|_| discrete.is_empty()) {
        Some(known) => [FAR, -FAR].map(|score| sim::at_score(&known, expr.ty, score)).into(),
        None => discrete.into_iter().filter(|it| it.1 >= NEGLIGIBLE).map(|it| it.0).collect(),
    }
}
