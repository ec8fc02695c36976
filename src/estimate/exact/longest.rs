//! The longest that some steps can take, whatever is drawn.

use crate::{
    program::ConstDistribution,
    scenario::{
        Arithmetic, Binary, Distribution, Expr, ExprKind, Runner, Setting, Step, Type, Unary, Word,
        analysis::{Pause, Runs},
        from_number, to_number,
    },
    sim::greatest_draw,
};

/// The most by which a machine stretches steps.
#[derive(Clone, Copy)]
pub(crate) struct Slowness {
    /// The factor on `work`.
    pub load: f64,
    /// The nanoseconds by which a `sleep` ends late.
    pub timer_delay: f64,
}

impl Slowness {
    pub const NONE: Self = Self { load: 1.0, timer_delay: 0.0 };

    pub fn of(runner: &Runner) -> Self {
        let most = |setting: &Option<Setting>| setting.as_ref().map(|it| greatest(&it.value));
        let timer_delay = most(&runner.timer_delay).unwrap_or(0.0);
        Self { load: most(&runner.load).unwrap_or(1.0), timer_delay }
    }
}

/// An upper bound in nanoseconds on the time that `steps` take in a task that is on its own. It is
/// infinite if none is known.
pub(crate) fn longest(steps: &[Step], slowness: Slowness) -> f64 {
    let Slowness { load, timer_delay } = slowness;
    let time = |step: &Step| {
        let step = step.action.behaviour();
        let own = match step.pause {
            Some(Pause::Sleep(duration)) => greatest(duration) + timer_delay,
            // The nanosecond covers rounding, and keeps an unknown load from multiplying zero.
            Some(Pause::Work(duration)) => (greatest(duration) + 1.0) * load.max(1e-9) + 1.0,
            Some(Pause::Poll(_) | Pause::Watch(_) | Pause::Signal(_) | Pause::Queue) => {
                f64::INFINITY
            }
            // Locks are not re-entrant, so one inside another may wait for ever.
            Some(Pause::Lock(_)) if step.contains(|it| it.locks().is_some()) => f64::INFINITY,
            Some(Pause::Lock(_) | Pause::Join | Pause::Advance) | None => 0.0,
        };
        let [first, second] = step.blocks.map(|block| longest(block, slowness));
        own + match step.runs {
            Runs::InLoop(_) if first == 0.0 => 0.0,
            Runs::InLoop(times) => times.map_or(f64::INFINITY, greatest).max(1.0) * first,
            Runs::OneOfTwo => first.max(second),
            Runs::Once | Runs::InTask | Runs::AsDefer | Runs::AsCleanup => first + second,
        }
    };
    steps.iter().map(time).sum()
}

/// An upper bound on `expr`; infinite if none is known, or if it may be negative.
pub(crate) fn greatest(expr: &Expr) -> f64 {
    match range(expr) {
        Some([low, high]) if real(low, expr.ty) >= 0.0 => real(high, expr.ty),
        _ => f64::INFINITY,
    }
}

fn real(word: Word, ty: Type) -> f64 {
    match ty {
        Type::Number => to_number(word),
        _ => word as f64,
    }
}

/// The least and the greatest value of an expression of constants and draws.
fn range(expr: &Expr) -> Option<[Word; 2]> {
    let extremes = |values: Vec<Word>| {
        let by_size = |a: &Word, b: &Word| real(*a, expr.ty).total_cmp(&real(*b, expr.ty));
        let values = || values.iter().copied();
        Some([values().min_by(by_size)?, values().max_by(by_size)?])
    };
    let operands: Vec<_> = expr.operands().iter().map(range).collect::<Option<_>>()?;
    match &expr.kind {
        ExprKind::Const(word) => Some([*word; 2]),
        ExprKind::Unary(operator @ (Unary::ToNumber | Unary::Floor), _) => {
            let [low, high] = operands[0].map(|end| operator.apply(end).ok());
            Some([low?, high?])
        }
        // These are monotonic in each operand, so their extremes are at the corners.
        ExprKind::Binary(operator, _) if is_monotonic(*operator, operands[1]) => {
            let corners = operands[0].map(|a| operands[1].map(|b| operator.apply(a, b).ok()));
            extremes(corners.into_iter().flatten().collect::<Option<_>>()?)
        }
        ExprKind::Draw(Distribution::Pick | Distribution::Uniform, _) => {
            extremes(operands.concat())
        }
        ExprKind::Draw(..) => {
            let most = greatest_draw(ConstDistribution::of(expr)?);
            match expr.ty {
                Type::Number => most.is_finite().then(|| [0, from_number(most)]),
                _ => (most < Word::MAX as f64 / 2.0).then(|| [0, most.ceil() as Word]),
            }
        }
        _ => None,
    }
}

fn is_monotonic(operator: Binary, [least_right, _]: [Word; 2]) -> bool {
    match operator {
        Binary::Whole(arithmetic) | Binary::Real(arithmetic) => arithmetic != Arithmetic::Remainder,
        Binary::Scale => true,
        Binary::Divide | Binary::Shrink => to_number(least_right) > 0.0,
        Binary::CompareWhole(_) | Binary::CompareReal(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Scenario;

    fn milliseconds(steps: &str) -> f64 {
        let text = format!("resources.n = 1\ntests.t = '{steps}'");
        let scenario: Scenario = text.parse().unwrap();
        (longest(&scenario.tests[0].script.steps, Slowness { load: 2.0, ..Slowness::NONE }) / 1e6)
            .round()
    }

    #[test]
    fn bounds_follow_the_steps() {
        for (steps, bound) in [
            ("write n = 2", 0.0),
            ("sleep 3ms; work 2ms; defer { sleep 1ms }", 8.0),
            ("if n > 0 { sleep 3ms } else { sleep 5ms }", 5.0),
            ("repeat uniform(1, 4) { sleep pick(1ms, 5ms, 2ms) }", 20.0),
            ("sleep 9ms - uniform(1, 7) * 1ms", 8.0),
            ("sleep min(pareto(1ms, 3), 40ms) / 2", 20.0),
            ("sleep exponential(1ms)", 37.0),
            ("sleep 5ms - uniform(1, 7) * 1ms", f64::INFINITY),
            ("sleep n * 1ms", f64::INFINITY),
            ("while n > 0 { sleep 1ms }", f64::INFINITY),
            ("lock n { lock n { } }", f64::INFINITY),
        ] {
            assert_eq!(milliseconds(steps), bound, "{steps}");
        }
    }
}
