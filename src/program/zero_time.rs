//! The tests that the runner can run without a job, a task or a thread.

use super::{Cell, Op, Pc, Sharing, TestCode};
use crate::scenario::{Scope, Word};

/// All that a test does, if it takes no time, has no hooks or state of its own, and needs no
/// scheduling. Once pruned, most do nothing or just one store, which needs no look at the code.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ZeroTimeTest {
    /// The parts of a [`Cell`], which pack more tightly here, and its value.
    Store(u32, Scope, Word),
    /// Quick instructions, up to an [`Op::End`]; none if this is [`UNWIND`](super::UNWIND).
    Steps(Pc),
}

impl ZeroTimeTest {
    pub(super) fn of(test: &TestCode, code: &[Op]) -> Option<Self> {
        if test.tracked.is_some() || !matches!(test.sharing, Sharing::Free | Sharing::Serial) {
            return None;
        }
        let ops = &code[test.entry as usize..];
        let (steps, rest) =
            ops.split_at(ops.iter().take_while(|op| op.is_quick_and_shared()).count());
        matches!(rest[0], Op::End).then_some(match *steps {
            [Op::Set(Cell { slot, scope }, value)] => Self::Store(slot, scope, value),
            _ => Self::Steps(test.entry),
        })
    }
}
