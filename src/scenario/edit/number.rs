//! Numbering a scenario's draws, so that a run can be steered draw by draw.

use super::{Edit, StepId, Value, site::replace};
use crate::scenario::{
    Action, Distribution, Expr, ExprKind, Owner, ResourceId, RunnerKey, RunnerValue, Scenario,
    Setting, Unary, Word,
};
use std::sync::Arc;

/// One draw in the text of a scenario. Each copy of a test has its own.
pub(crate) struct Draw {
    pub place: DrawPlace,
    /// The step or the key that it is in, as it is written.
    pub text: Arc<str>,
    /// The draw itself, without its number.
    pub expr: Expr,
    /// Whether it is all of a step's duration, a start value or a key.
    pub is_whole: bool,
}

/// Where a [`Draw`] stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum DrawPlace {
    /// In this step, with so many before it there.
    Step(StepId, usize),
    Start(ResourceId),
    Runner(RunnerKey),
}

/// The runner keys that can be drawn, and how to set each.
type DrawnKey = (RunnerKey, Option<Setting>, fn(Option<Setting>) -> RunnerValue);

impl Scenario {
    /// A copy in which each draw stands in a [`Unary::Numbered`], and the draws by that number.
    pub(crate) fn with_numbered_draws(&self) -> (Self, Vec<Draw>) {
        let (mut copy, mut draws) = (self.clone(), Vec::new());
        for owner in self.owners() {
            let (mut script, before) = (self.script(owner).clone(), draws.len());
            replace(&mut script.steps, &mut 0, &mut |mut step, index, out| {
                let (id, first) = (StepId { owner, index: index as u32 }, draws.len());
                let is_delay = matches!(step.action, Action::Work(_) | Action::Sleep(_));
                for expr in step.action.parts().expressions {
                    let place = |number| DrawPlace::Step(id, number - first);
                    number(expr, &step.text, is_delay, &place, &mut draws);
                }
                out.push(step);
            });
            match owner {
                _ if draws.len() == before => {}
                Owner::Test(test) => copy.tests[test.index()].script = script.into(),
                Owner::Hook(group, hook) => {
                    *copy.groups[group.index()].hooks.get_mut(hook) = script
                }
            }
        }
        for (id, resource) in (0..).map(ResourceId).zip(&mut copy.resources) {
            let text = format!("resources.{}", resource.name).into();
            number(&mut resource.initial, &text, true, &|_| DrawPlace::Start(id), &mut draws);
        }
        for (key, mut setting, value) in self.drawn_keys() {
            if let Some(setting) = &mut setting {
                let text = format!("runner.{key}").into();
                number(&mut setting.value, &text, true, &|_| DrawPlace::Runner(key), &mut draws);
            }
            copy.set(value(setting));
        }
        (copy, draws)
    }

    /// In a scenario with numbered draws: the start value of `resource`, if its draws give `values`.
    pub(crate) fn pinned_start(&self, resource: ResourceId, values: Values) -> Option<Edit> {
        let initial = &self[resource].initial;
        Some(Edit::Start(resource, Value::of(self, initial.ty, compute(initial, values)?)))
    }

    /// Likewise, the value of a runner key.
    pub(crate) fn pinned_key(&self, key: RunnerKey, values: Values) -> Option<RunnerValue> {
        let (_, setting, value) = self.drawn_keys().into_iter().find(|it| it.0 == key)?;
        let expr = setting?.value;
        let word = compute(&expr, values)?;
        let text = Value::Word(expr.ty, word).to_string();
        Some(value(Some(Setting::fixed(expr.ty, word, text))))
    }

    fn drawn_keys(&self) -> [DrawnKey; 4] {
        let runner = &self.runner;
        [
            (RunnerKey::Load, runner.load.clone(), RunnerValue::Load),
            (RunnerKey::Clock, runner.clock.clone(), RunnerValue::Clock),
            (RunnerKey::TimerDelay, runner.timer_delay.clone(), RunnerValue::TimerDelay),
            (RunnerKey::TimeSlice, runner.time_slice.clone(), RunnerValue::TimeSlice),
        ]
    }
}

impl Draw {
    /// Whether it is all of the duration of a `work` or a `sleep`.
    pub fn is_delay(&self) -> bool {
        self.is_whole && matches!(self.place, DrawPlace::Step(..))
    }

    /// Its kind, and its arguments.
    pub fn parts(&self) -> (Distribution, &[Expr]) {
        let ExprKind::Draw(distribution, arguments) = &self.expr.kind else {
            unreachable!("only draws are numbered")
        };
        (*distribution, arguments)
    }
}

/// The values of some draws, by their numbers.
type Values<'a> = &'a dyn Fn(u32) -> Option<Word>;

fn compute(expr: &Expr, values: Values) -> Option<Word> {
    let operand = |index: usize| compute(&expr.operands()[index], values);
    match expr.kind {
        ExprKind::Unary(Unary::Numbered(number), _) => values(number),
        ExprKind::Unary(operator, _) => operator.apply(operand(0)?).ok(),
        ExprKind::Binary(operator, _) => operator.apply(operand(0)?, operand(1)?).ok(),
        _ => expr.constant(),
    }
}

/// Numbers the draws in `expr`, in the order in which [`Edit::Pin`] counts them.
fn number(
    expr: &mut Expr,
    text: &Arc<str>,
    is_whole: bool,
    place: &dyn Fn(usize) -> DrawPlace,
    draws: &mut Vec<Draw>,
) {
    let own = matches!(expr.kind, ExprKind::Draw(..)).then_some(draws.len());
    if let Some(own) = own {
        draws.push(Draw { place: place(own), text: text.clone(), expr: expr.clone(), is_whole });
    }
    expr.operands_mut().iter_mut().for_each(|operand| number(operand, text, false, place, draws));
    if let Some(own) = own {
        expr.kind = ExprKind::Unary(Unary::Numbered(own as u32), expr.clone().into());
    }
}
