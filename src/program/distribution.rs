//! A distribution whose arguments are known.

use crate::scenario::{Distribution, Expr, ExprKind, Type, Word, to_number};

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
