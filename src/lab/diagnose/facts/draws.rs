//! Pinning one draw.

use super::{Search, Shown};
use crate::{
    experiment::{Result, Setup},
    lab::diagnose::{Fact, case::Case, outline::reads},
    render::{describe::Describe, format::list},
    scenario::{
        Action, Distribution, Expr, ExprKind, ResourceId, Type, Word,
        analysis::{Dependency, Runs, sorted_set},
        edit::{Edit, Fault, Value},
        from_number, to_number,
    },
    sim::{Event, Input, Trace},
};
use indexmap::IndexSet;

/// A range is tried at this many steps.
const STEPS: i64 = 8;

/// A draw: the one with this index in a step, or the start value of a resource.
#[derive(Clone, Copy)]
enum Draw {
    InStep(usize, usize),
    Start(ResourceId),
}

/// Whether all that the draws of `step` can change is how long things take.
pub(super) fn only_takes_time(case: &Case, step: usize) -> bool {
    let (outline, does) = (&case.outline, case.outline.does(step));
    let sets_a_time = |user: usize| {
        let user = outline.does(user);
        let uses_local =
            |local| user.expressions().any(|it| it.depends_on(|on| on == Dependency::Local(local)));
        (user.is_delay()
            || matches!(user.runs, Runs::InLoop(_)) && user.contains(|it| it.is_delay()))
            && (does.sets.is_some_and(uses_local)
                || does
                    .writes
                    .is_some_and(|(place, _)| user.is_delay() && reads(&user, place.resource)))
    };
    outline.has(step, |it| it.is_delay()) || (0..outline.sites.len()).any(sets_a_time)
}

impl<'a> Search<'a, '_> {
    /// The first draw, in a start value or a step that is `wanted`, with a value that passes.
    pub(super) fn draws(&self, wanted: impl Fn(usize) -> bool) -> Option<Shown> {
        let (case, outline) = (self.case, &self.case.outline);
        let in_steps =
            outline.written().into_iter().filter(|&step| wanted(step)).flat_map(|step| {
                let draws = outline.sites[step].draws().into_iter().enumerate();
                draws.map(move |(index, expr)| (Draw::InStep(step, index), expr))
            });
        let used = outline.written().into_iter().flat_map(|step| outline.does(step).expressions());
        let starts = sorted_set(used.flat_map(Expr::resources)).into_iter();
        let starts = starts.map(|id| (Draw::Start(id), &case.scenario()[id].initial));
        let starts = starts.filter(|(_, start)| start.constant().is_none());
        in_steps.chain(starts).find_map(|(draw, expr)| self.pin(draw, expr))
    }

    /// A draw in a loop that fails the passing runs too if it always gives the same.
    pub(super) fn repeated_draw(&self) -> Option<Shown> {
        let (case, outline) = (self.case, &self.case.outline);
        outline.written().into_iter().find_map(|step| {
            let (draw, expr) = (Draw::InStep(step, 0), *outline.sites[step].draws().first()?);
            let values = self.values(draw, expr);
            let fails_always = |&value: &Word| {
                let passes = case.under(&self.pinned(draw, expr.ty, value), |prober| {
                    case.passing.iter().map(|&seed| case.is_gone(prober, seed)).collect::<Result<Vec<_>>>()
                });
                passes.is_some_and(|passes| !passes.is_empty() && !passes.contains(&true))
            };
            if values.is_empty() || !values.iter().all(fails_always) {
                return None;
            }
            let explanation = format!(
                "Chance decides: {} draws several times, and the test fails when it gives the same value too often.",
                outline.quote(step)
            );
            let change = "With that draw always giving one value, the runs that passed fail too";
            Some(Shown { step: Some(step), ..Shown::stated(case, Fact::Draw, explanation, change) })
        })
    }

    fn pinned(&self, draw: Draw, ty: Type, value: Word) -> Setup {
        let value = Value::of(self.case.scenario(), ty, value);
        self.case.plan.setup.with(match draw {
            Draw::InStep(step, index) => Edit::Pin(self.case.outline.steps(&[step]), index, value),
            Draw::Start(resource) => Edit::Start(resource, value),
        })
    }

    fn pin(&self, draw: Draw, expr: &Expr) -> Option<Shown> {
        let (case, ty) = (self.case, expr.ty);
        let passes = |value| case.ended_by(&self.pinned(draw, ty, value), self.needed).is_some();
        let tried: Vec<_> =
            self.values(draw, expr).into_iter().map(|it| (it, passes(it))).collect();
        let (good, _) = *tried.iter().find(|(_, passes)| *passes)?;
        let show = |value: Word| case.scenario().show_value(ty, value);

        let (name, step) = match draw {
            Draw::InStep(step, _) if case.outline.sites[step].draws().len() == 1 => {
                (format!("the draw in {}", case.outline.quote(step)), Some(step))
            }
            Draw::InStep(step, index) => {
                (format!("draw {} in {}", index + 1, case.outline.quote(step)), Some(step))
            }
            Draw::Start(id) => (format!("the start value of `{}`", case.scenario()[id].name), None),
        };
        let is_ordered = !matches!(ty, Type::Bool | Type::Label)
            && !matches!(expr.kind, ExprKind::Draw(Distribution::Pick, _));
        let mut bad = Vec::new();
        for run in tried.chunk_by(|a, b| is_ordered && a.1 == b.1).filter(|run| !run[0].1) {
            let (low, high) = (run[0].0, run[run.len() - 1].0);
            let at = tried.iter().position(|it| it.0 == low)?;
            let edge = |inside, outside: Option<&(Word, bool)>| match outside {
                Some(&(outside, _)) if is_ordered => last_failing(ty, inside, outside, &passes),
                _ => inside,
            };
            let below = at.checked_sub(1).and_then(|at| tried.get(at));
            let (low, high) = (edge(low, below), edge(high, tried.get(at + run.len())));
            if ty == Type::Integer && high.abs_diff(low) < 3 {
                bad.extend((low..=high).map(show));
                continue;
            }
            bad.push(match ty {
                _ if low == high => show(low),
                Type::Integer => format!("from {low} to {high}"),
                _ => {
                    format!("from about {} to {}", show(rounded(ty, low)), show(rounded(ty, high)))
                }
            });
        }
        let values =
            if bad.is_empty() { "one of a few values".into() } else { list(bad.into_iter(), "or") };
        let seen = step.map_or_else(String::new, |step| self.seen_by(step));
        let change = format!("with {name} always {}", show(good));
        let shown = self.test(Fact::Draw, self.pinned(draw, ty, good), change)?;
        let explanation =
            format!("Chance decides: the test can fail when {name} is {values}.{seen}");
        Some(Shown { step, ..shown.explained(explanation) })
    }

    /// The resources that `step` reads beside its draw in the first failing run, as a further sentence.
    fn seen_by(&self, step: usize) -> String {
        let (Case { trace, outline, .. }, describe) = (self.case, Describe(self.case.scenario()));
        let is_own =
            |event: &&Event| event.step.as_ref().is_some_and(|it| it.span == outline.span(step));
        let seen = trace.events.iter().rfind(is_own).into_iter().flat_map(|event| &event.seen);
        let values = IndexSet::<_>::from_iter(seen.filter_map(|seen| match seen.input {
            Input::Resource(cell) => Some(format!(
                "`{}` is {}",
                describe.location(cell),
                describe.value_at(cell, seen.value)
            )),
            _ => None,
        }));
        if values.is_empty() {
            return String::new();
        }
        format!(
            " With seed {}, it comes to that draw when {}.",
            trace.seed,
            list(values.into_iter(), "and")
        )
    }

    /// A `select` that had another case ready, with which the test passes.
    pub(super) fn choice_of_select(&self) -> Option<Shown> {
        let case @ Case { outline, plan, .. } = self.case;
        outline.written().into_iter().find_map(|select| {
            let is_choice = matches!(&outline.step(select).action, Action::Select { cases, .. } if cases.len() > 1);
            let cases = is_choice.then(|| outline.siblings(select + 1))?;
            let is_at = |event: &Event, step: usize| event.step.as_ref().is_some_and(|it| it.span == outline.span(step));
            let last_choice = |trace: &Trace| {
                let taken = |event: &Event| Some((*cases.iter().find(|&&it| is_at(event, it))?, event.time));
                trace.events.iter().rev().find_map(taken)
            };
            let (taken, time) = last_choice(&case.trace)?;
            let setup = plan.setup.with(Edit::Plant(outline.steps(&[taken]), Fault::Drop));
            let shown = self.test(Fact::Draw, setup.clone(), format!("without the case {}", outline.quote(taken)))?;
            let changed = case.under(&setup, |prober| prober.trace(&plan.order, plan.seed))?;
            let (other, _) = last_choice(&changed).filter(|&(_, then)| then == time)?;
            let [taken, other] = [taken, other].map(|step| outline.quote(step));
            Some(Shown { step: Some(select), ..shown.explained(format!(
                "Chance decides: {taken} and {other} can both be ready, and `select` then takes either. The test fails when it takes the first."
            )) })
        })
    }

    /// The values to try, in order: some from all over its range, and those that it had in the case.
    fn values(&self, draw: Draw, expr: &Expr) -> Vec<Word> {
        let (ty, arguments) =
            (expr.ty, Vec::from_iter(expr.operands().iter().filter_map(Expr::constant)));
        let mut values = match (&expr.kind, &arguments[..]) {
            _ if ty == Type::Bool => return vec![0, 1],
            (ExprKind::Draw(Distribution::Pick, _), _) => return sorted_set(arguments),
            (ExprKind::Draw(Distribution::Uniform, _), &[low, high]) => {
                (0..=STEPS).map(|step| between(ty, low, high, step as f64 / STEPS as f64)).collect()
            }
            (ExprKind::Draw(distribution, _), &[usual, ..]) => {
                let factors = [0.1, 1.0, 3.0, 100.0]
                    .into_iter()
                    .skip(usize::from(*distribution == Distribution::Pareto));
                factors.map(|factor| between(ty, 0, usual, factor)).collect()
            }
            _ => Vec::new(),
        };
        let Case { plan, outline, failing, passing, .. } = self.case;
        if let Draw::InStep(step, _) = draw
            && outline.sites[step].draws().len() == 1
        {
            for &seed in failing.iter().take(4).chain(passing.iter().take(2)) {
                let trace = self.case.under(&plan.setup, |prober| prober.trace(&plan.order, seed));
                let events = trace.iter().flat_map(|trace| &trace.events);
                let own = events
                    .filter(|it| it.step.as_ref().is_some_and(|it| it.span == outline.span(step)));
                let drawn =
                    own.flat_map(|it| &it.seen).filter(|it| matches!(it.input, Input::Draw(_)));
                values.extend(drawn.map(|seen| seen.value).next_back());
            }
        }
        values.sort_by(|&a, &b| amount(ty, a).total_cmp(&amount(ty, b)));
        values.dedup();
        values
    }
}

fn amount(ty: Type, word: Word) -> f64 {
    if ty == Type::Number { to_number(word) } else { word as f64 }
}

fn word(ty: Type, amount: f64) -> Word {
    if ty == Type::Number { from_number(amount) } else { amount.round() as Word }
}

fn between(ty: Type, low: Word, high: Word, share: f64) -> Word {
    word(ty, amount(ty, low) * (1.0 - share) + amount(ty, high) * share)
}

/// To three digits.
fn rounded(ty: Type, value: Word) -> Word {
    word(ty, format!("{:.2e}", amount(ty, value)).parse().unwrap_or_default())
}

/// The failing value nearest to `passing`, by halving the range from `failing`.
pub(super) fn last_failing(
    ty: Type,
    mut failing: Word,
    mut passing: Word,
    passes: &dyn Fn(Word) -> bool,
) -> Word {
    for _ in 0..if ty == Type::Integer { 64 } else { 14 } {
        let middle = between(ty, failing, passing, 0.5);
        if middle == failing || middle == passing {
            break;
        }
        *(if passes(middle) { &mut passing } else { &mut failing }) = middle;
    }
    failing
}
