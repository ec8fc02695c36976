//! A distribution whose arguments are known.

use crate::scenario::{
    Arithmetic, ArithmeticError, Binary, Distribution, Expr, ExprKind, Nanos, Type, Word, to_number,
};

/// A distribution with valid arguments. Durations are in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ConstDistribution {
    /// An integer or a duration from `low` to `low + span`.
    Between {
        low: Word,
        span: u64,
    },
    Chance(f64),
    Uniform {
        low: f64,
        high: f64,
    },
    Normal {
        mean: f64,
        deviation: f64,
    },
    Lognormal {
        median: f64,
        sigma: f64,
    },
    Exponential {
        mean: f64,
    },
    Pareto {
        minimum: f64,
        alpha: f64,
    },
}

impl ConstDistribution {
    /// That of `expr`, if it is a draw with constant arguments.
    pub fn of(expr: &Expr) -> Option<Self> {
        let ExprKind::Draw(kind, arguments) = &expr.kind else { return None };
        let second = arguments.get(1).map_or(Some(0), Expr::constant)?;
        Self::new(*kind, expr.ty, [arguments[0].constant()?, second])
    }

    /// For a draw of type `ty`; none for `pick`, whose arguments are computed lazily.
    #[inline]
    pub fn new(kind: Distribution, ty: Type, [first, second]: [Word; 2]) -> Option<Self> {
        let real = |word| {
            if ty == Type::Duration { word as f64 } else { to_number(word) }
        };
        Some(match kind {
            Distribution::Pick => return None,
            Distribution::Chance => Self::Chance(to_number(first)),
            Distribution::Uniform if ty == Type::Number => {
                Self::Uniform { low: real(first), high: real(second) }
            }
            Distribution::Uniform => Self::Between { low: first, span: second.abs_diff(first) },
            Distribution::Normal => Self::Normal { mean: real(first), deviation: real(second) },
            Distribution::Lognormal => {
                Self::Lognormal { median: real(first), sigma: to_number(second) }
            }
            Distribution::Exponential => Self::Exponential { mean: real(first) },
            Distribution::Pareto => Self::Pareto { minimum: real(first), alpha: to_number(second) },
        })
    }
}

/// A draw with constant arguments and then arithmetic with constants, as in `uniform(1, 7) * 1ms`.
#[derive(Debug)]
pub(crate) struct ScaledDraw {
    pub distribution: ConstDistribution,
    pub ty: Type,
    /// Innermost first, each with its constant on one side.
    operations: Vec<(Binary, [Option<Word>; 2])>,
}

impl ScaledDraw {
    pub fn of(expr: &Expr) -> Option<Self> {
        let ExprKind::Binary(operator, pair) = &expr.kind else {
            let distribution = ConstDistribution::of(expr)?;
            return Some(Self { distribution, ty: expr.ty, operations: Vec::new() });
        };
        let constants = pair.each_ref().map(Expr::constant);
        let mut scaled = match constants {
            [None, Some(_)] => Self::of(&pair[0]),
            [Some(_), None] => Self::of(&pair[1]),
            _ => None,
        }?;
        scaled.operations.push((*operator, constants));
        Some(scaled)
    }

    /// Its distribution, if it is the draw alone and of a kind that is never negative.
    pub fn as_plain_time(&self) -> Option<ConstDistribution> {
        let is_signed = matches!(self.distribution, ConstDistribution::Between { .. });
        (self.operations.is_empty() && !is_signed).then_some(self.distribution)
    }

    /// The expression's value when its draw gives `drawn`.
    #[inline]
    pub fn scale(&self, drawn: Word) -> Result<Word, ArithmeticError> {
        self.operations.iter().try_fold(drawn, |value, (operator, [left, right])| {
            operator.apply(left.unwrap_or(value), right.unwrap_or(value))
        })
    }
}

/// One of `last + 1` evenly spaced durations, as in `uniform(1, 7) * 1ms`. None is negative.
#[derive(Debug)]
pub(crate) struct EvenDraw {
    pub first: Nanos,
    pub step: Nanos,
    pub last: u64,
}

impl EvenDraw {
    pub fn of(scaled: &ScaledDraw) -> Option<Self> {
        use Arithmetic::{Add, Multiply, Subtract};
        let ConstDistribution::Between { low, span: last @ 1.. } = scaled.distribution else {
            return None;
        };
        let is_linear = |(it, _): &_| matches!(it, Binary::Whole(Add | Subtract | Multiply));
        // What is linear overflows, or turns negative, at one of its ends if anywhere.
        let at = |place| scaled.scale(low.wrapping_add_unsigned(place)).ok().filter(|&it| it >= 0);
        let (first, second, _) = (at(0)?, at(1)?, at(last)?);
        scaled.operations.iter().all(is_linear).then_some(Self {
            first,
            step: second - first,
            last,
        })
    }
}
