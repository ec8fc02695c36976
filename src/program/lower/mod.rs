//! Turns steps into instructions.

mod blocking;
mod exits;

use super::{
    Amount, Condition, Direction, EvenDraw, Layout, Op, Origin, Pc, Range, RangeCheck, ScaledDraw,
    ShortCuts, UNWIND, Write,
    prune::{Pruner, comparison_of, simple_comparison},
};
use crate::scenario::{
    Action, Change, Expr, ExprKind, GroupId, LocalId, Place, Scenario, Scope, Script, Step, TestId,
    Ties, Timers, Type, Unary, Until,
    analysis::{Dependency, Footprint, Footprints, sorted_set},
};
use exits::{Exit, ExitKind};
use std::sync::Arc;

pub(super) struct Lowering<'a> {
    scenario: &'a Scenario,
    layout: &'a Layout,
    footprints: &'a Footprints,
    short_cuts: ShortCuts,
    /// Whether any test has fake timers.
    fakes_timers: bool,
    /// Present when optimising.
    pruner: Option<Pruner>,
    code: Vec<Op>,
    origins: Vec<Option<Origin>>,
    each: Vec<EachHooks>,
    most_locals: u32,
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
    /// How many `lock` blocks are open.
    locks: u32,
    /// The open blocks that can be left early, outermost first.
    exits: Vec<Exit>,
}

impl Frame<'_> {
    /// The place of one of the script's locals among those of a task, and its name.
    fn local(&self, local: LocalId) -> (u32, Arc<str>) {
        (self.first_local + local.0, self.script.locals[local.0 as usize].name.as_str().into())
    }

    /// A local that only instructions use.
    fn spare_local(&mut self) -> u32 {
        self.next_local += 1;
        self.next_local - 1
    }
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
            fakes_timers: scenario.tests.iter().any(|test| test.timers == Timers::Fake),
            pruner,
            code,
            origins,
            each: Vec::new(),
            most_locals: 0,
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

    /// The code, its origins, and the most locals that a task can have.
    pub fn finish(self) -> (Vec<Op>, Vec<Option<Origin>>, u32) {
        (self.code, self.origins, self.most_locals)
    }

    /// The entry of one attempt at `test`: its cells, the hooks around it and its body.
    pub fn test(&mut self, id: TestId) -> Pc {
        let (scenario, footprints) = (self.scenario, self.footprints);
        let test = &scenario[id];
        if let Some((previous, entry)) = self.previous
            && self.short_cuts != ShortCuts::None
            && Arc::ptr_eq(&scenario[previous].script, &test.script)
            && (scenario[previous].group, scenario[previous].timers) == (test.group, test.timers)
        {
            return entry;
        }
        let mut entry = self.here();
        let hooked = |group: &GroupId| {
            self.each[group.index()].before.or(self.each[group.index()].after).is_some()
        };
        let groups: Vec<_> = scenario.lineage(test.group).filter(hooked).collect();
        self.begin(
            test.timers,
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
        self.begin(Timers::Real, [self.footprints.of_hooks(id)].into_iter());
        if let Some(after) = after {
            self.emit(Op::After(after), None);
        }
        self.script(&hooks.before_all, &mut locals);
        self.emit(Op::End, None);
        Some(entry)
    }

    /// Starts a job's clock, and the test-scoped resources in `footprints`.
    fn begin(&mut self, timers: Timers, footprints: impl Iterator<Item = &'a Footprint>) {
        if self.fakes_timers {
            self.emit(Op::Timers(timers), None);
        }
        self.begin_cells(footprints);
    }

    fn begin_cells<'f>(&mut self, footprints: impl Iterator<Item = &'f Footprint>) {
        let scenario = self.scenario;
        let touched = footprints.flat_map(Footprint::touches);
        for id in sorted_set(touched.filter(|&id| scenario[id].scope == Scope::Test)) {
            match scenario[id].initial.constant() {
                Some(start) if scenario[id].is_one_value() => {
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
        let mut frame =
            Frame { script, first_local: *locals, next_local, locks: 0, exits: Vec::new() };
        self.returnable(&script.steps, &mut frame);
        *locals = frame.next_local;
        self.most_locals = self.most_locals.max(*locals);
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
        if self.pruner.is_some() && step.action.behaviour().calls {
            return self.returnable(body, frame);
        }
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
                let (local, name) = frame.local(*local);
                Op::Read { local, name, value: value.clone().into() }
            }
            Action::Expect { condition, .. }
                if let Some(op) = self.quick_local_check(condition, frame) =>
            {
                op
            }
            Action::Expect { condition, message } => match self.condition(condition) {
                Condition::Quick(range) => Op::Check(range),
                Condition::Computed(condition) => {
                    Op::Expect { condition, message: message.clone() }
                }
            },
            Action::Work(duration) => Op::Work(self.amount(duration)),
            Action::Sleep(duration) if self.fakes_timers => {
                Op::SleepOnOwnClock(Box::new([self.timer(duration), self.amount(duration)]))
            }
            Action::Sleep(duration) => Op::Sleep(self.timer(duration)),
            Action::Advance(duration) => {
                Op::Advance { until: frame.spare_local(), by: self.amount(duration).into() }
            }
            Action::Wait { until: Until::Holds { condition, every }, timeout } => {
                Op::Wait(Box::new(self.wait(condition, every.as_ref(), timeout.as_ref())))
            }
            Action::Wait { until: Until::Notified(place), timeout } => {
                Op::WaitFor(Box::new((place.clone(), self.limit(timeout))))
            }
            Action::Notify(place) => Op::Notify(place.clone().into()),
            Action::Send { queue, value, timeout, .. } => {
                self.block(body, frame);
                self.transfer(queue, Direction::Send(value.clone()), timeout)
            }
            Action::Receive { queue, local, timeout, .. } => {
                self.block(body, frame);
                self.transfer(queue, Direction::Receive(local.map(|it| frame.local(it))), timeout)
            }
            Action::Select { after, .. } => self.select(body, after.as_ref(), otherwise, frame),
            Action::Join(name) => Op::Join(*name),
            Action::Cancel(name) => Op::Cancel(*name),
            Action::Call { .. } => {
                self.returnable(body, frame);
                Op::Enter
            }
            Action::Break => self.leave(ExitKind::Break, frame, origin),
            Action::Return => self.leave(ExitKind::Return, frame, origin),
            Action::Crash { message } => Op::Crash(message.clone()),
            &Action::Spawn { name: Some(name), scope, .. } if scope != Scope::Test => {
                self.begin_cells([&Footprint::of_blocks([body])].into_iter());
                Op::Background { end: self.own_block(body, frame, origin), scope, name }
            }
            Action::Spawn { name, .. } => {
                let (head_start, end) =
                    (self.can_start_early(body), self.own_block(body, frame, origin));
                match *name {
                    Some(name) => Op::SpawnNamed { end, head_start, name },
                    None => Op::Spawn { end, head_start },
                }
            }
            Action::Defer(_) => Op::Defer { end: self.own_block(body, frame, origin) },
            Action::Cleanup(_) => Op::Cleanup { end: self.own_block(body, frame, origin) },
            Action::Lock { place, shared, .. } => {
                frame.locks += 1;
                self.block(body, frame);
                frame.locks -= 1;
                self.emit(Op::Unlock, origin);
                Op::Lock { place: Box::new(place.clone()), shared: *shared }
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
                    && !(condition.is_volatile() || self.fakes_timers) =>
            {
                let kind = ExprKind::Unary(Unary::Not, condition.clone().into());
                Op::Wait(Box::new(self.wait(&Expr { kind, ty: condition.ty }, Some(every), None)))
            }
            Action::While { condition, .. } => {
                let to = self.loop_body(body, frame, |steps| Op::Loop { to: at, steps }, origin);
                Op::Unless { condition: self.condition(condition), to }
            }
            Action::Repeat { times, .. } => {
                let counter = frame.spare_local();
                let next = self.emit(Op::End, origin);
                let again = |steps| Op::Again { counter, to: next + 1, steps };
                let end = self.loop_body(body, frame, again, origin);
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

    fn quick_write(&self, place: &Place, change: Change, value: &Expr) -> Option<Op> {
        let resource = &self.scenario[place.resource];
        let plain = !self.pruner.as_ref()?.is_watched(place.resource) && resource.is_one_value();
        let (cell, word) = (self.layout.cell(place.resource), value.constant().filter(|_| plain)?);
        match change {
            Change::Set => Some(Op::Set(cell, word)),
            _ if value.ty == Type::Number => None,
            Change::Add => Some(Op::Add(cell, word)),
            Change::Subtract => Some(Op::Add(cell, word.checked_neg()?)),
        }
    }

    fn quick_local_check(&self, condition: &Expr, frame: &Frame) -> Option<Op> {
        let local = |expr: &Expr| if let ExprKind::Local(it) = expr.kind { Some(it) } else { None };
        let (local, sign, value) = self.pruner.as_ref().and(comparison_of(condition, local))?;
        Some(Op::CheckLocal(frame.first_local + local.0, Range::new(sign, value)?))
    }

    fn condition(&self, condition: &Expr) -> Condition {
        let simple = simple_comparison(condition).filter(|_| self.pruner.is_some());
        let range = simple.and_then(|(id, sign, value)| {
            Some(RangeCheck { cell: self.layout.cell(id), range: Range::new(sign, value)? })
        });
        range.map_or_else(|| Condition::Computed(Box::new(condition.clone())), Condition::Quick)
    }

    fn amount(&self, duration: &Expr) -> Amount {
        if let Some(nanos @ 0..) = duration.constant() {
            return Amount::Fixed(nanos);
        }
        let Some(scaled) = self.pruner.as_ref().and_then(|_| ScaledDraw::of(duration)) else {
            return Amount::Computed(Box::new(duration.clone()));
        };
        if let Some(draw) = EvenDraw::of(&scaled) {
            Amount::Even { draw, is_continuous: scaled.ty == Type::Duration }
        } else if let Some(distribution) = scaled.as_plain_time() {
            Amount::Drawn(distribution)
        } else {
            Amount::Scaled(scaled.into())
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
