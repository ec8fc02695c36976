//! Turns steps into instructions.

use super::{
    Amount, Condition, ConstDistribution, Layout, Op, Origin, Pc, RangeCheck, ShortCuts, UNWIND,
    Wait, Write,
    prune::{Pruner, simple_comparison},
};
use crate::scenario::{
    Action, Change, Expr, ExprKind, GroupId, Place, Scenario, Scope, Script, Setting, Step, TestId,
    Ties, Type, Unary,
    analysis::{Dependency, Footprint, Footprints, sorted_set},
    walk,
};
use std::sync::Arc;

pub(super) struct Lowering<'a> {
    scenario: &'a Scenario,
    layout: &'a Layout,
    footprints: &'a Footprints,
    short_cuts: ShortCuts,
    /// Present when optimising.
    pruner: Option<Pruner>,
    code: Vec<Op>,
    origins: Vec<Option<Origin>>,
    each: Vec<EachHooks>,
    /// The last test lowered, whose code its copies share.
    previous: Option<(TestId, Pc)>,
}

/// A group's `before_each` and `after_each`.
#[derive(Clone, Copy, Default)]
struct EachHooks {
    before: Option<Pc>,
    after: Option<Pc>,
    /// The locals taken by these and by the hooks around them.
    locals: u32,
}

/// The script being lowered, and its share of a task's locals.
struct Frame<'a> {
    script: &'a Script,
    first_local: u32,
    /// The counters of `repeat` steps follow the script's own locals.
    next_local: u32,
}

impl<'a> Lowering<'a> {
    pub fn new(
        scenario: &'a Scenario,
        layout: &'a Layout,
        footprints: &'a Footprints,
        short_cuts: ShortCuts,
    ) -> Self {
        let pruner = (short_cuts == ShortCuts::All).then(|| Pruner::new(scenario, footprints));
        let (code, origins) = (vec![Op::End], vec![None]);
        let mut lowering = Self {
            scenario,
            layout,
            footprints,
            short_cuts,
            pruner,
            code,
            origins,
            each: Vec::new(),
            previous: None,
        };
        for group in &scenario.groups {
            let mut locals = group.parent.map_or(0, |parent| lowering.each[parent.index()].locals);
            let before = lowering.routine(&group.hooks.before_each, &mut locals, Op::Return);
            let after = lowering.routine(&group.hooks.after_each, &mut locals, Op::End);
            lowering.each.push(EachHooks { before, after, locals });
        }
        lowering
    }

    pub fn finish(self) -> (Vec<Op>, Vec<Option<Origin>>) {
        (self.code, self.origins)
    }

    /// The entry of one attempt at `test`: its cells, the hooks around it and its body.
    pub fn test(&mut self, id: TestId) -> Pc {
        let (scenario, footprints) = (self.scenario, self.footprints);
        let test = &scenario[id];
        if let Some((previous, entry)) = self.previous
            && self.short_cuts != ShortCuts::None
            && Arc::ptr_eq(&scenario[previous].script, &test.script)
            && scenario[previous].group == test.group
        {
            return entry;
        }
        let mut entry = self.here();
        let hooked = |group: &GroupId| {
            self.each[group.index()].before.or(self.each[group.index()].after).is_some()
        };
        let groups: Vec<_> = scenario.lineage(test.group).filter(hooked).collect();
        self.begin(
            groups.iter().map(|&group| footprints.of_hooks(group)).chain([footprints.of_test(id)]),
        );
        for group in groups.iter().rev() {
            let EachHooks { before, after, .. } = self.each[group.index()];
            for op in [after.map(Op::After), before.map(Op::Call)].into_iter().flatten() {
                self.emit(op, None);
            }
        }
        self.script(&test.script, &mut { self.each[test.group.index()].locals });
        if self.here() == entry {
            entry = UNWIND;
        } else {
            self.emit(Op::End, None);
        }
        self.previous = Some((id, entry));
        entry
    }

    /// The entry of the job that runs `before_all` and, as its teardown, `after_all`.
    pub fn group(&mut self, id: GroupId) -> Option<Pc> {
        let hooks = &self.scenario[id].hooks;
        let mut locals = 0;
        let after = self.routine(&hooks.after_all, &mut locals, Op::End);
        if after.is_none() && hooks.before_all.steps.is_empty() {
            return None;
        }
        let entry = self.here();
        self.begin([self.footprints.of_hooks(id)].into_iter());
        if let Some(after) = after {
            self.emit(Op::After(after), None);
        }
        self.script(&hooks.before_all, &mut locals);
        self.emit(Op::End, None);
        Some(entry)
    }

    /// Starts the test-scoped resources in `footprints`.
    fn begin(&mut self, footprints: impl Iterator<Item = &'a Footprint>) {
        let scenario = self.scenario;
        let touched = footprints.flat_map(Footprint::touches);
        for id in sorted_set(touched.filter(|&id| scenario[id].scope == Scope::Test)) {
            match scenario[id].initial.constant() {
                Some(start) if !scenario[id].keyed => {
                    self.emit(Op::Set(self.layout.cell(id), start), None)
                }
                _ => self.emit(Op::Begin(id), None),
            };
        }
    }

    fn routine(&mut self, script: &Script, locals: &mut u32, last: Op) -> Option<Pc> {
        (!script.steps.is_empty()).then(|| {
            let entry = self.here();
            self.script(script, locals);
            self.emit(last, None);
            entry
        })
    }

    fn script(&mut self, script: &Script, locals: &mut u32) {
        let next_local = *locals + script.locals.len() as u32;
        let mut frame = Frame { script, first_local: *locals, next_local };
        self.block(&script.steps, &mut frame);
        *locals = frame.next_local;
    }

    fn block(&mut self, steps: &[Step], frame: &mut Frame) {
        for step in steps {
            if !self.pruner.as_ref().is_some_and(|pruner| pruner.is_needless(step)) {
                self.step(step, frame);
            }
        }
    }

    fn step(&mut self, step: &Step, frame: &mut Frame) {
        let origin =
            Origin { span: step.span, text: step.text.clone(), first_local: frame.first_local };
        let origin = Some(&origin);
        let [body, otherwise] = step.action.blocks();
        // A step with a block is filled in once the block's end is known.
        let at = self.emit(Op::End, origin);
        self.code[at as usize] = match &step.action {
            Action::Write { place, change, value } => {
                let write =
                    || Write { place: place.clone(), change: *change, value: value.clone() };
                self.quick_write(place, *change, value).unwrap_or_else(|| Op::Write(write().into()))
            }
            Action::Reset(place) => {
                let start = &self.scenario[place.resource].initial;
                self.quick_write(place, Change::Set, start)
                    .unwrap_or_else(|| Op::Reset(place.clone().into()))
            }
            Action::Read { local, value } => {
                let name = frame.script.locals[local.0 as usize].name.as_str().into();
                Op::Read { local: frame.first_local + local.0, name, value: value.clone().into() }
            }
            Action::Expect { condition, message } => match self.condition(condition) {
                Condition::Quick(range) => Op::Check(range),
                Condition::Computed(condition) => {
                    Op::Expect { condition, message: message.clone() }
                }
            },
            Action::Work(duration) => Op::Work(self.amount(duration)),
            Action::Sleep(duration) => Op::Sleep(self.timer(duration)),
            Action::Wait { condition, every, timeout } => {
                Op::Wait(Box::new(self.wait(condition, every.as_ref(), timeout.as_ref())))
            }
            Action::Join => Op::Join,
            Action::Cancel => Op::Cancel,
            Action::Crash { message } => Op::Crash(message.clone()),
            Action::Spawn(_) => Op::Spawn {
                head_start: self.can_start_early(body),
                end: self.closed_block(body, frame, Op::End, origin),
            },
            Action::Defer(_) => Op::Defer { end: self.closed_block(body, frame, Op::End, origin) },
            Action::Cleanup(_) => {
                Op::Cleanup { end: self.closed_block(body, frame, Op::End, origin) }
            }
            Action::Lock { place, .. } => {
                self.closed_block(body, frame, Op::Unlock, origin);
                Op::Lock(Box::new(place.clone()))
            }
            Action::If { condition, .. } => {
                self.block(body, frame);
                let skip = (!otherwise.is_empty()).then(|| self.emit(Op::End, origin));
                let to = self.here();
                self.block(otherwise, frame);
                if let Some(skip) = skip {
                    self.code[skip as usize] = Op::Jump(self.here());
                }
                Op::Unless { condition: self.condition(condition), to }
            }
            // This is a poll, and as one it need not go through the turns in which nothing can change.
            Action::While { condition, .. }
                if let Some(every) = fixed_sleep(body)
                    && !condition.is_volatile() =>
            {
                let kind = ExprKind::Unary(Unary::Not, condition.clone().into());
                Op::Wait(Box::new(self.wait(&Expr { kind, ty: condition.ty }, Some(every), None)))
            }
            Action::While { condition, .. } => {
                let to = self.closed_block(body, frame, loop_back(at, body), origin);
                Op::Unless { condition: self.condition(condition), to }
            }
            Action::Repeat { times, .. } => {
                let counter = frame.next_local;
                frame.next_local += 1;
                let next = self.emit(Op::End, origin);
                let end = self.closed_block(body, frame, loop_back(next, body), origin);
                self.code[next as usize] = Op::Next { counter, end };
                Op::Count { counter, times: Box::new(times.clone()) }
            }
        };
    }

    /// Whether a task begins by letting time pass, in a way that no other task at that instant can
    /// change or notice. Where ties go by who was armed first, they would.
    fn can_start_early(&self, body: &[Step]) -> bool {
        let runner = &self.scenario.runner;
        let is_shared = |it: Dependency| !matches!(it, Dependency::Local(_) | Dependency::Draw);
        let first = body.first().map(|step| &step.action);
        self.short_cuts != ShortCuts::None
            && runner.ties == Ties::Random
            && runner.cores.is_none()
            && matches!(first, Some(Action::Sleep(duration) | Action::Work(duration)) if !duration.depends_on(is_shared))
    }

    /// Lowers `steps`, then `last`, and returns what follows.
    fn closed_block(
        &mut self,
        steps: &[Step],
        frame: &mut Frame,
        last: Op,
        origin: Option<&Origin>,
    ) -> Pc {
        self.block(steps, frame);
        self.emit(last, origin) + 1
    }

    fn quick_write(&self, place: &Place, change: Change, value: &Expr) -> Option<Op> {
        let resource = &self.scenario[place.resource];
        let plain = !self.pruner.as_ref()?.is_watched(place.resource) && !resource.keyed;
        let (cell, word) = (self.layout.cell(place.resource), value.constant().filter(|_| plain)?);
        match change {
            Change::Set => Some(Op::Set(cell, word)),
            _ if value.ty == Type::Number => None,
            Change::Add => Some(Op::Add(cell, word)),
            Change::Subtract => Some(Op::Add(cell, word.checked_neg()?)),
        }
    }

    fn condition(&self, condition: &Expr) -> Condition {
        let simple = simple_comparison(condition).filter(|_| self.pruner.is_some());
        let range =
            simple.and_then(|(id, sign, value)| RangeCheck::new(self.layout.cell(id), sign, value));
        range.map_or_else(|| Condition::Computed(Box::new(condition.clone())), Condition::Quick)
    }

    fn amount(&self, duration: &Expr) -> Amount {
        match (duration.constant(), ConstDistribution::of(duration)) {
            (Some(nanos @ 0..), _) => Amount::Fixed(nanos),
            (_, Some(drawn)) if self.pruner.is_some() => Amount::Drawn(drawn),
            _ => Amount::Computed(Box::new(duration.clone())),
        }
    }

    /// How long a timer that is set for `duration` takes to fire.
    fn timer(&self, duration: &Expr) -> Amount {
        let amount = self.amount(duration);
        match self.scenario.runner.timer_delay {
            Some(_) => Amount::Late(amount.into()),
            None => amount,
        }
    }

    fn wait(&self, condition: &Expr, every: Option<&Expr>, timeout: Option<&Expr>) -> Wait {
        let steady = !condition.is_volatile() && !every.is_some_and(Expr::is_volatile);
        Wait {
            condition: self.condition(condition),
            steady,
            regular: steady
                && !self.scenario.runner.timer_delay.as_ref().is_some_and(Setting::is_drawn),
            every: every.map(|every| self.timer(every)),
            timeout: timeout.map(|timeout| self.timer(timeout)),
            watches: condition.resources(),
        }
    }

    fn here(&self) -> Pc {
        self.code.len() as Pc
    }

    fn emit(&mut self, op: Op, origin: Option<&Origin>) -> Pc {
        self.code.push(op);
        self.origins.push(origin.cloned());
        self.here() - 1
    }
}

/// The length of `steps`, if they are one `sleep` of a fixed time that is not zero.
fn fixed_sleep(steps: &[Step]) -> Option<&Expr> {
    match steps {
        [Step { action: Action::Sleep(time), .. }] if time.constant() > Some(0) => Some(time),
        _ => None,
    }
}

/// The end of a loop. A turn counts as the loop's own step and all that are written in its `body`.
fn loop_back(to: Pc, body: &[Step]) -> Op {
    let mut steps = 1;
    walk(body, &mut |_| steps += 1);
    Op::Loop { to, steps }
}
