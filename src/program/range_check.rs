//! A resource or a local compared with a constant.

use super::Cell;
use crate::scenario::{Comparison, Word};

#[derive(Clone, Copy, Debug)]
pub(crate) struct RangeCheck {
    pub cell: Cell,
    pub range: Range,
}

/// The values that pass: those from `low` up, wrapping around. Any comparison is one subtraction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    low: Word,
    span: u64,
}

impl Range {
    pub const ALL: Self = Self { low: 0, span: u64::MAX };

    /// None if no value passes.
    pub fn new(comparison: Comparison, value: Word) -> Option<Self> {
        let (low, high) = match comparison {
            Comparison::Less => (Word::MIN, value.checked_sub(1)?),
            Comparison::AtMost => (Word::MIN, value),
            Comparison::Equal => (value, value),
            Comparison::Unequal => (value.wrapping_add(1), value.wrapping_sub(1)),
            Comparison::AtLeast => (value, Word::MAX),
            Comparison::Greater => (value.checked_add(1)?, Word::MAX),
        };
        Some(Self { low, span: high.wrapping_sub(low) as u64 })
    }

    #[inline(always)]
    pub fn admits(&self, word: Word) -> bool {
        word.wrapping_sub(self.low) as u64 <= self.span
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Comparison::*;

    #[test]
    fn it_agrees_with_the_comparison_at_the_extremes() {
        let words = [Word::MIN, Word::MIN + 1, -1, 0, 1, Word::MAX - 1, Word::MAX];
        for (word, value) in words.iter().flat_map(|&word| words.map(|value| (word, value))) {
            for comparison in [Less, AtMost, Equal, Unequal, AtLeast, Greater] {
                let admits = Range::new(comparison, value).is_some_and(|it| it.admits(word));
                assert_eq!(admits, comparison.holds(word, value), "{word} {comparison} {value}");
            }
        }
    }
}
