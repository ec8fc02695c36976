//! Overruling single moments of a run, to see what follows from them.

use super::{Actor, Choices, Location, Sampled, Stream};
use crate::{
    program::ConstDistribution,
    scenario::{Nanos, Type, Word},
};

/// Has the last word on what steps do. Unlike an edit of the scenario, it can tell one execution of a
/// step from another. All but draws need a [plain](crate::program::Program::plain) program.
#[allow(unused_variables)]
pub(crate) trait Steering {
    /// The value that `actor` gets from a cell that holds `value`.
    fn read(&mut self, actor: Actor, now: Nanos, location: Location, value: Word) -> Word {
        value
    }

    /// Whether a `write`, a `reset`, a `send` or a `receive` takes place. The last has the key 0.
    fn allows_write(&mut self, actor: Actor, location: Location) -> bool {
        true
    }

    /// Whether an `if` or a `while` enters its block, given whether its condition `holds`.
    fn branch(&mut self, holds: bool) -> bool {
        holds
    }

    /// Another value for the draw with this [number](crate::scenario::Unary::Numbered), or another
    /// index for a `pick`. The same `key` means that the same draw is being made again.
    fn draw(&mut self, number: u32, key: u64, known: &ConstDistribution, ty: Type) -> Option<Word> {
        None
    }
}

/// Samples every choice, under some steering. All kinds of steering share this copy of the engine.
pub(crate) struct Steered<'a>(pub &'a mut dyn Steering);

impl Choices for Steered<'_> {
    const CONTINUOUS: bool = true;

    fn up_to(&mut self, stream: &mut Stream, last: u64) -> u64 {
        Sampled.up_to(stream, last)
    }

    fn chance(&mut self, stream: &mut Stream, probability: f64) -> bool {
        Sampled.chance(stream, probability)
    }

    fn shuffle<T>(&mut self, stream: &mut Stream, items: &mut [T]) {
        Sampled.shuffle(stream, items);
    }

    #[inline]
    fn steering(&mut self) -> Option<&mut dyn Steering> {
        Some(self.0)
    }
}
