//! Making edits.

use super::{Edit, Fault, Pace, Share, Site, Steps, Value, site::replace};
use crate::scenario::{
    Action, Arithmetic, Binary, Change, Distribution, Expr, ExprKind, Member, Owner, Place, SECOND,
    Scenario, Script, Step, Type, Unary, Word, analysis, from_number,
};
use std::{collections::BTreeSet, sync::Arc};

/// How many times as long a polling loop pauses when there are no limits.
const POLL_PATIENCE: f64 = 1000.0;

impl Scenario {
    /// Makes all `edits` at once, so that none moves the steps that another names.
    pub(crate) fn edit(&mut self, edits: &[Edit]) {
        let mut editor = Editor { edits, labels: self.labels.clone() };
        let scripts = editor.scripts(self);
        for (owner, script) in scripts {
            match owner {
                Owner::Test(test) => self.tests[test.index()].script = script,
                Owner::Hook(group, hook) => {
                    *self.groups[group.index()].hooks.get_mut(hook) = Arc::unwrap_or_clone(script)
                }
            }
        }
        for edit in edits {
            match edit {
                Edit::Mark(Member::Test(id), mark) => self.tests[id.index()].parallel = *mark,
                Edit::Mark(Member::Group(id), mark) => self.groups[id.index()].parallel = *mark,
                Edit::Start(id, value) => self.resources[id.index()].initial = editor.known(value),
                Edit::NoLimits => {
                    (self.runner.timeout, self.runner.process_timeout) = (None, None);
                    self.tests.iter_mut().for_each(|test| test.timeout = None);
                }
                Edit::Stretch(..) | Edit::Pin(..) | Edit::PinSome(..) | Edit::Plant(..) => {}
            }
        }
        self.labels = editor.labels;
    }
}

impl Edit {
    fn steps(&self) -> Option<&Steps> {
        match self {
            Self::Stretch(steps, _)
            | Self::Pin(steps, ..)
            | Self::PinSome(steps, ..)
            | Self::Plant(steps, _) => Some(steps),
            Self::Start(..) | Self::NoLimits | Self::Mark(..) => None,
        }
    }

    /// Whether it changes the step at `site`, if it names that step.
    pub(super) fn fits(&self, site: &Site) -> bool {
        match self {
            Self::Stretch(..) => site.delay().is_some(),
            Self::Pin(_, index, value) | Self::PinSome(_, index, value, _) => {
                site.draws().get(*index).is_some_and(|draw| draw.ty == value.ty())
            }
            Self::Plant(_, fault) => site.takes(fault),
            Self::Start(..) | Self::NoLimits | Self::Mark(..) => false,
        }
    }

    /// Whether it changes the step at `site`.
    pub(super) fn reaches(&self, site: &Site) -> bool {
        self.steps().is_some_and(|steps| steps.has(site)) && self.fits(site)
    }
}

struct Editor<'a> {
    edits: &'a [Edit],
    /// The scenario's labels, and those that edits add.
    labels: Vec<String>,
}

impl Editor<'_> {
    /// The new scripts. Copies of a test go on sharing theirs, unless an edit names one of them.
    fn scripts(&mut self, scenario: &Scenario) -> Vec<(Owner, Arc<Script>)> {
        let (mut named, mut changes_all) = (BTreeSet::new(), false);
        for edit in self.edits {
            match edit.steps() {
                Some(Steps::Listed(steps)) => named.extend(steps.iter().map(|step| step.owner)),
                Some(Steps::Written(_) | Steps::Delays) => changes_all = true,
                None => changes_all |= *edit == Edit::NoLimits,
            }
        }
        let mut scripts = Vec::new();
        for &owner in &named {
            scripts.push((owner, self.script(scenario, owner)));
        }
        let mut latest: Option<(&Script, Arc<Script>)> = None;
        for owner in scenario.owners().filter(|owner| changes_all && !named.contains(owner)) {
            let old = scenario.script(owner);
            latest.take_if(|(script, _)| !std::ptr::eq(*script, old));
            let (_, new) = latest.get_or_insert_with(|| (old, self.script(scenario, owner)));
            scripts.push((owner, new.clone()));
        }
        scripts
    }

    fn script(&mut self, scenario: &Scenario, owner: Owner) -> Arc<Script> {
        let (mut script, sites) = (scenario.script(owner).clone(), scenario.sites(owner));
        replace(&mut script.steps, &mut 0, &mut |step, index, out| {
            self.step(scenario, &sites[index], step, out)
        });
        script.into()
    }

    /// Adds to `out` what the edits make of `step`.
    fn step(&mut self, scenario: &Scenario, site: &Site, mut step: Step, out: &mut Vec<Step>) {
        let edits = self.edits.iter().filter(|edit| edit.reaches(site));
        // A stretch adds draws, which no pin counts.
        let pins = edits.clone().filter_map(|edit| match edit {
            Edit::Pin(_, index, value) => Some((*index, self.known(value), None)),
            Edit::PinSome(_, index, value, share) => {
                Some((*index, self.known(value), Some(*share)))
            }
            _ => None,
        });
        let (pins, mut visited) = (Vec::from_iter(pins), 0);
        for expr in step.action.parts().expressions {
            pin(expr, &pins, &mut visited);
        }
        let (mut times, mut unlocks) = (1, false);
        for edit in edits {
            match edit {
                Edit::Stretch(_, pace) => pace.apply(&mut step.action),
                Edit::Plant(_, Fault::Drop) => times = 0,
                Edit::Plant(_, Fault::Double) => times *= 2,
                Edit::Plant(_, Fault::Unlock) => unlocks = true,
                Edit::Plant(_, Fault::Late(low, high)) => {
                    let time = draw(Distribution::Uniform, Type::Duration, &[*low, *high]);
                    let text = "(planted delay)".into();
                    // A sleep on a fake clock would last until the test moved it.
                    let is_fake = site.context.fake_timers;
                    let action = if is_fake { Action::Work(time) } else { Action::Sleep(time) };
                    out.push(Step { action, span: step.span, text });
                }
                Edit::Plant(_, Fault::FirstWrite { resource, key, value }) => {
                    let text = super::spell::write(scenario, *resource, *key, value);
                    let key = key.map(|key| Expr::known(Type::Integer, key).into());
                    let (place, value) = (Place { resource: *resource, key }, self.known(value));
                    let action = Action::Write { place, change: Change::Set, value };
                    out.push(Step {
                        action,
                        span: step.span,
                        text: format!("{text} (planted)").into(),
                    });
                }
                Edit::Plant(_, fault) => {
                    let value = step.action.value_mut();
                    *value = self.changed(value.clone(), fault);
                    step.text = format!("{} (changed)", step.text).into();
                }
                Edit::Pin(..)
                | Edit::PinSome(..)
                | Edit::Start(..)
                | Edit::NoLimits
                | Edit::Mark(..) => {}
            }
        }
        if self.edits.contains(&Edit::NoLimits) {
            if let Action::Wait { timeout, .. }
            | Action::Send { timeout, .. }
            | Action::Receive { timeout, .. } = &mut step.action
            {
                *timeout = None;
            } else if let Action::Select { after, otherwise, .. } = &mut step.action {
                // An `after` that fails its test is a timeout.
                if analysis::any(otherwise, |it| it.checks || it.crashes)
                    && after.as_ref().is_some_and(|it| it.constant() != Some(0))
                {
                    (*after, *otherwise) = (None, Vec::new());
                }
            } else if site.bounds_time(scenario) {
                times = 0;
            } else if site.context.in_poll && site.delay().is_some() {
                Pace::times(POLL_PATIENCE).apply(&mut step.action);
            }
        }
        match step.action {
            Action::Lock { body, .. } if unlocks => {
                out.extend(std::iter::repeat_n(body, times).flatten())
            }
            _ => out.extend(std::iter::repeat_n(step, times)),
        }
    }

    fn changed(&mut self, value: Expr, fault: &Fault) -> Expr {
        let (ty, sign) = (value.ty, if *fault == Fault::Lower { -1 } else { 1 });
        let shift = |by: Word| arithmetic(Arithmetic::Add, value.clone(), Expr::known(ty, by));
        match (fault, ty) {
            (Fault::ChangeTo(value), _) => self.known(value),
            (_, Type::Label) => self.known(&Value::Label("wrong".into())),
            (_, Type::Bool) => Expr { kind: ExprKind::Unary(Unary::Not, value.into()), ty },
            (_, Type::Integer) => shift(sign),
            (_, Type::Number) => shift(from_number(sign as f64)),
            (_, Type::Duration) => shift(sign * SECOND / 1000),
        }
    }

    fn known(&mut self, value: &Value) -> Expr {
        match value {
            Value::Word(ty, word) => Expr::known(*ty, *word),
            Value::Label(text) => {
                let index = self.labels.iter().position(|label| **label == **text);
                let index = index.unwrap_or_else(|| {
                    self.labels.push(text.to_string());
                    self.labels.len() - 1
                });
                Expr::known(Type::Label, index as Word)
            }
        }
    }
}

/// Clamps each draw in `expr` whose index is among `pins` to its value or, given a share, picks
/// between that value and the draw.
fn pin(expr: &mut Expr, pins: &[(usize, Expr, Option<Share>)], visited: &mut usize) {
    let index = matches!(expr.kind, ExprKind::Draw(..)).then_some(*visited);
    *visited += usize::from(index.is_some());
    expr.operands_mut().iter_mut().for_each(|operand| pin(operand, pins, visited));
    let Some((_, value, share)) = pins.iter().rfind(|pin| Some(pin.0) == index) else { return };
    if let Some(Share { times, of }) = *share {
        let options = [vec![value.clone(); times], vec![expr.clone(); of - times]].concat();
        expr.kind = ExprKind::Draw(Distribution::Pick, options);
    } else {
        let at_least = arithmetic(Arithmetic::Max, expr.clone(), value.clone());
        *expr = arithmetic(Arithmetic::Min, at_least, value.clone());
    }
}

impl Pace {
    /// Changes a `work` or a `sleep`.
    fn apply(&self, delay: &mut Action) {
        let time = delay.parts().expressions.pop().expect("a delay has a length");
        let factor = draw(Distribution::Pick, Type::Number, &self.factors);
        // A loop that only sleeps runs as a poll if its time stays a constant.
        let known = time.constant().zip(factor.constant());
        time.kind = match known.and_then(|(time, factor)| Binary::Scale.apply(time, factor).ok()) {
            Some(scaled) => ExprKind::Const(scaled),
            None => ExprKind::Binary(Binary::Scale, [time.clone(), factor].into()),
        };
        if self.extra != (0, 0) {
            let extra = draw(Distribution::Uniform, Type::Duration, &[self.extra.0, self.extra.1]);
            *time = arithmetic(Arithmetic::Add, time.clone(), extra);
        }
    }
}

/// A draw, or a constant if its arguments are all the same.
fn draw(distribution: Distribution, ty: Type, arguments: &[Word]) -> Expr {
    if arguments.iter().all(|&it| it == arguments[0]) {
        return Expr::known(ty, arguments[0]);
    }
    let arguments = arguments.iter().map(|&it| Expr::known(ty, it)).collect();
    Expr { kind: ExprKind::Draw(distribution, arguments), ty }
}

fn arithmetic(operator: Arithmetic, left: Expr, right: Expr) -> Expr {
    let ty = left.ty;
    let operator =
        if ty == Type::Number { Binary::Real(operator) } else { Binary::Whole(operator) };
    Expr { kind: ExprKind::Binary(operator, [left, right].into()), ty }
}
