//! Values and the arithmetic on them, shared by constant folding and the interpreter.

use num_traits::AsPrimitive;

/// A value of any [`Type`]: an integer, nanoseconds, 0 or 1, a label's index or a float's bits.
pub type Word = i64;

/// A span of simulated time, or an instant since the start of a run, in nanoseconds.
pub type Nanos = i64;

/// Nanoseconds in a second.
pub const SECOND: Nanos = 1_000_000_000;

/// A number of nanoseconds, of any width, in seconds.
pub(crate) fn to_seconds(nanos: impl AsPrimitive<f64>) -> f64 {
    nanos.as_() / SECOND as f64
}

/// The type of an expression, a local or a resource.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    /// A signed 64-bit integer.
    Integer,
    /// A finite 64-bit float.
    Number,
    /// `true` or `false`.
    Bool,
    /// Whole nanoseconds.
    Duration,
    /// An index into [`Scenario::labels`](super::Scenario::labels).
    Label,
}

/// The word that holds a number.
#[inline]
pub fn from_number(number: f64) -> Word {
    number.to_bits() as Word
}

/// The number that a word holds.
#[inline]
pub fn to_number(word: Word) -> f64 {
    f64::from_bits(word as u64)
}

/// Why a calculation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArithmeticError {
    /// The result does not fit in 64 bits.
    #[error("overflow")]
    Overflow,
    /// The divisor is zero.
    #[error("division by zero")]
    DivisionByZero,
}

/// A comparison. Each discriminant has a bit for less, equal and greater, so none needs a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Comparison {
    #[strum(to_string = "<")]
    Less = 0b001,
    #[strum(to_string = "==")]
    Equal = 0b010,
    #[strum(to_string = "<=")]
    AtMost = 0b011,
    #[strum(to_string = ">")]
    Greater = 0b100,
    #[strum(to_string = "!=")]
    Unequal = 0b101,
    #[strum(to_string = ">=")]
    AtLeast = 0b110,
}

impl Comparison {
    /// Whether `left` and `right` compare this way.
    #[inline]
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        let bit = u8::from(left >= right) + u8::from(left > right);
        (self as u8 >> bit) & 1 == 1
    }
}

/// Arithmetic that integers, durations and numbers all have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    /// Never negative.
    Remainder,
    Min,
    Max,
}

/// An operator with two operands, resolved to their types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// On integers and durations.
    Whole(Arithmetic),
    /// On two numbers.
    Real(Arithmetic),
    /// Of integers, durations, bools or labels.
    CompareWhole(Comparison),
    /// Of two numbers.
    CompareReal(Comparison),
    /// A number by a number.
    Divide,
    /// A duration times a number, to the nearest nanosecond.
    Scale,
    /// A duration divided by a number, to the nearest nanosecond.
    Shrink,
}

impl Binary {
    /// Applies the operator.
    #[inline]
    pub fn apply(self, left: Word, right: Word) -> Result<Word, ArithmeticError> {
        let (x, y) = (to_number(left), to_number(right));
        match self {
            Self::Whole(arithmetic) => arithmetic.on_whole(left, right),
            Self::Real(arithmetic) => finite(arithmetic.on_real(x, y)?),
            Self::CompareWhole(comparison) => Ok(comparison.holds(left, right).into()),
            Self::CompareReal(comparison) => Ok(comparison.holds(x, y).into()),
            Self::Divide => finite(x / divisor(y)?),
            Self::Scale => whole((left as f64 * y).round()),
            Self::Shrink => whole((left as f64 / divisor(y)?).round()),
        }
    }
}

impl Arithmetic {
    #[inline]
    fn on_whole(self, left: Word, right: Word) -> Result<Word, ArithmeticError> {
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Remainder if right == 0 => return Err(ArithmeticError::DivisionByZero),
            Self::Remainder => left.checked_rem_euclid(right),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
        }
        .ok_or(ArithmeticError::Overflow)
    }

    fn on_real(self, left: f64, right: f64) -> Result<f64, ArithmeticError> {
        Ok(match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Remainder => left.rem_euclid(divisor(right)?),
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        })
    }
}

/// An operator with one operand. Negation is a subtraction from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Of a bool.
    Not,
    /// An integer, or a duration's nanoseconds, as a number.
    ToNumber,
    /// A number rounded down to an integer.
    Floor,
    /// Leaves a draw as it is, and gives it a number by which a run can be steered. No file has it.
    Numbered(u32),
}

impl Unary {
    /// Applies the operator.
    #[inline]
    pub fn apply(self, operand: Word) -> Result<Word, ArithmeticError> {
        match self {
            Self::Not => Ok((operand == 0).into()),
            Self::ToNumber => Ok(from_number(operand as f64)),
            Self::Floor => whole(to_number(operand).floor()),
            Self::Numbered(_) => Ok(operand),
        }
    }
}

fn divisor(number: f64) -> Result<f64, ArithmeticError> {
    (number != 0.0).then_some(number).ok_or(ArithmeticError::DivisionByZero)
}

fn finite(number: f64) -> Result<Word, ArithmeticError> {
    number.is_finite().then(|| from_number(number)).ok_or(ArithmeticError::Overflow)
}

fn whole(number: f64) -> Result<Word, ArithmeticError> {
    (number.abs() < Word::MAX as f64).then_some(number as Word).ok_or(ArithmeticError::Overflow)
}
