//! Computing expressions.

use super::Cursor;
use crate::{
    program::{Amount, Condition, ConstDistribution, EvenDraw, Pc},
    scenario::{
        Arithmetic, Binary, Builtin, Distribution, Expr, ExprKind, Nanos, Parallelism, Setting,
        Span, Type, Unary, Word,
    },
    sim::{
        Choices, Fault, Input, Observer, Run, Seen, Stream, Subject, draw::draw, error::Result,
        kernel::TaskId, state::RUNNER_TASK,
    },
};

impl<C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'_, C, O, BARE> {
    #[inline]
    pub(super) fn eval(&mut self, task: TaskId, expr: &Expr) -> Result<Word> {
        match expr.kind {
            ExprKind::Const(word) => Ok(word),
            _ => self.compute(task, expr),
        }
    }

    fn compute(&mut self, task: TaskId, expr: &Expr) -> Result<Word> {
        let (input, value) = match &expr.kind {
            ExprKind::Const(word) => return Ok(*word),
            ExprKind::Unary(Unary::Numbered(number), draw)
                if let ExprKind::Draw(distribution, arguments) = &draw.kind =>
            {
                return self.draw(task, Some(*number), *distribution, expr.ty, arguments);
            }
            ExprKind::Unary(operator, operand) => {
                return Ok(operator.apply(self.eval(task, operand)?)?);
            }
            ExprKind::Binary(operator, pair) => {
                return Ok(operator.apply(self.eval(task, &pair[0])?, self.eval(task, &pair[1])?)?);
            }
            ExprKind::And(pair) if self.eval(task, &pair[0])? == 0 => return Ok(0),
            ExprKind::Or(pair) if self.eval(task, &pair[0])? != 0 => return Ok(1),
            ExprKind::And(pair) | ExprKind::Or(pair) => return self.eval(task, &pair[1]),
            ExprKind::Resource(place) => return self.read(task, place),
            ExprKind::Count(resource) => return Ok(self.count(task, *resource)),
            ExprKind::Len(queue) => return Ok(self.len(task, *queue)),
            ExprKind::SameItems { lists, any_order } => {
                return self.same_items(task, lists, *any_order).map(Word::from);
            }
            ExprKind::Items(_) | ExprKind::List(_) => unreachable!("a list is only compared"),
            ExprKind::Local(local) => {
                let origin = &self.program.origins[self.state.tasks[task].pc as usize];
                let first = origin.as_ref().map_or(0, |origin| origin.first_local);
                (Input::Local(first + local.0), *self.local(task, first + local.0))
            }
            ExprKind::Builtin(builtin) => (Input::Builtin(*builtin), self.builtin(task, *builtin)?),
            ExprKind::Draw(distribution, arguments) => (
                Input::Draw(*distribution),
                self.draw(task, None, *distribution, expr.ty, arguments)?,
            ),
        };
        self.note_seen(|_| Seen { input, ty: expr.ty, value });
        Ok(value)
    }

    fn builtin(&self, task: TaskId, builtin: Builtin) -> Result<Word> {
        let job = &self.state.jobs[self.state.tasks[task].job];
        let test = match job.subject {
            Subject::Test(test) => Some(test),
            Subject::Group(_) => None,
        };
        let runner = &self.program.scenario.runner;
        Ok(match builtin {
            Builtin::Now => {
                let (since, elapsed) = match job.running_fake_clock() {
                    Some(clock) => (clock.started, clock.elapsed),
                    None => (self.state.timers.now, 0),
                };
                let add = |a, b| Binary::Whole(Arithmetic::Add).apply(a, b);
                add(add(self.state.clock, since)?, elapsed)?
            }
            Builtin::Worker => job.worker.into(),
            Builtin::Copy => test.map_or(1, |test| self.program.scenario[test].copy).into(),
            Builtin::Attempt => job.turn.attempt.into(),
            Builtin::Failed => self.has_failed(job).into(),
            Builtin::Parallel => {
                let marked = runner.parallel == Parallelism::Marked;
                let may_overlap = test.is_some_and(|test| self.program.may_overlap(test));
                (may_overlap && (marked || runner.threads > 1)).into()
            }
        })
    }

    fn draw(
        &mut self,
        task: TaskId,
        number: Option<u32>,
        distribution: Distribution,
        ty: Type,
        arguments: &[Expr],
    ) -> Result<Word> {
        if distribution == Distribution::Pick {
            let known = ConstDistribution::Between { low: 0, span: arguments.len() as u64 - 1 };
            let index = self.draw_known(task, number, &known, Type::Integer)?;
            return self.eval(task, &arguments[index as usize]);
        }
        let mut words = [0; 2];
        for (word, argument) in words.iter_mut().zip(arguments) {
            *word = self.eval(task, argument)?;
        }
        distribution.validate(ty, &words[..arguments.len()]).map_err(Fault::Invalid)?;
        let known =
            ConstDistribution::new(distribution, ty, words).expect("`pick` was handled above");
        self.draw_known(task, number, &known, ty)
    }

    /// The plain draw is made even if steering replaces it, so that later ones stay as they were.
    #[inline(always)]
    fn draw_known(
        &mut self,
        task: TaskId,
        number: Option<u32>,
        known: &ConstDistribution,
        ty: Type,
    ) -> Result<Word> {
        let stream = &mut self.state.tasks[task].stream;
        let plain = draw(known, ty, self.choices, stream)?;
        Ok(match (self.choices.steering(), number) {
            (Some(steering), Some(number)) => {
                steering.draw(number, { *stream }.word(), known, ty).unwrap_or(plain)
            }
            _ => plain,
        })
    }

    #[inline(always)]
    pub(super) fn holds(&mut self, at: Cursor, condition: &Condition) -> Result<bool> {
        match condition {
            Condition::Quick(range) => {
                Ok(range.holds(&mut self.state.memory.words, &self.state.memory.bases))
            }
            Condition::Computed(expr) => Ok(self.compute_at(at.task, at.pc, expr)? != 0),
        }
    }

    #[cold]
    fn compute_at(&mut self, task: TaskId, pc: Pc, expr: &Expr) -> Result<Word> {
        self.state.tasks[task].pc = pc;
        self.compute(task, expr)
    }

    /// A limit or an interval, which is nearly always fixed.
    #[inline(always)]
    pub(super) fn duration(&mut self, at: Cursor, amount: &Amount) -> Result<Nanos> {
        if let Amount::Fixed(duration) = amount {
            return Ok(*duration);
        }
        std::hint::cold_path();
        self.compute_duration(at, amount)
    }

    /// The time of a `work` or a `sleep`, which is as likely to be drawn.
    #[inline(always)]
    pub(super) fn draw_duration(&mut self, at: Cursor, amount: &Amount) -> Result<Nanos> {
        if let Amount::Fixed(duration) = amount {
            Ok(*duration)
        } else if let &Amount::Even { is_continuous, draw: EvenDraw { first, step, last } } = amount
        {
            if is_continuous && !C::CONTINUOUS {
                return Err(Fault::Continuous.into());
            }
            let place = self.choices.up_to(&mut self.state.tasks[at.task].stream, last);
            Ok(first + place as Nanos * step)
        } else if let Amount::Drawn(known) = amount {
            Ok(draw(known, Type::Duration, self.choices, &mut self.state.tasks[at.task].stream)?)
        } else {
            std::hint::cold_path();
            self.compute_duration(at, amount)
        }
    }

    #[inline(never)]
    fn compute_duration(&mut self, at: Cursor, amount: &Amount) -> Result<Nanos> {
        let duration = match amount {
            Amount::Fixed(_) | Amount::Even { .. } | Amount::Drawn(_) => {
                self.draw_duration(at, amount)?
            }
            Amount::Scaled(scaled) => {
                let stream = &mut self.state.tasks[at.task].stream;
                scaled.scale(draw(&scaled.distribution, scaled.ty, self.choices, stream)?)?
            }
            Amount::Computed(expr) => self.compute_at(at.task, at.pc, expr)?,
            Amount::Late(amount) => {
                let asked = self.duration(at, amount)?;
                match &self.program.scenario.runner.timer_delay {
                    Some(delay) if asked > 0 => {
                        asked.saturating_add(self.draw_for_machine(at.task, delay, asked)?)
                    }
                    _ => asked,
                }
            }
        };
        if duration < 0 {
            return Err(Fault::Invalid("this step got a negative duration").into());
        }
        Ok(duration)
    }

    /// A duration that the machine decides for `task` at this instant, and that leaves its own draws
    /// alone. Two such draws differ if their `topic` does.
    pub(in crate::sim) fn draw_for_machine(
        &mut self,
        task: TaskId,
        setting: &Setting,
        topic: Nanos,
    ) -> Result<Nanos> {
        let own = { self.state.tasks[task].stream }.word();
        let stream = Stream::new(own, !topic as u64, self.state.timers.now as u64);
        let seen = std::mem::take(&mut self.state.seen);
        let duration = self.eval_alone(&setting.value, setting.span, stream)?;
        self.state.seen = seen;
        if duration < 0 {
            return Err(Fault::Invalid("this duration is negative").at(Some(setting.span)));
        }
        Ok(duration)
    }

    /// Computes a start value or a runner key, which belong to no task.
    pub(in crate::sim) fn eval_alone(
        &mut self,
        expr: &Expr,
        span: Span,
        stream: Stream,
    ) -> Result<Word> {
        self.state.tasks[RUNNER_TASK].stream = stream;
        let value = self.eval(RUNNER_TASK, expr).map_err(|halt| halt.at(Some(span)));
        self.forget_seen();
        value
    }
}
