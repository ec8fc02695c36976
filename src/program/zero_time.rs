//! The tests that the runner can run without a job, a task or a thread.

use super::{Cell, Layout, Op, Pc, Range, RangeCheck, Sharing, TestCode, UNWIND};
use crate::scenario::{Scope, Word};

/// All that a test does, if it takes no time, has no hooks or state of its own, and needs no
/// scheduling.
///
/// Once pruned, few do more than a check and two stores among the cells of their process. So every one
/// does just that, on spare cells where it has no need to: in a shuffled order, asking what each does
/// costs more than doing it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ZeroTimeTest {
    pub check: (u32, Range),
    pub stores: [(u32, Word); 2],
    /// Any further quick instructions, up to an [`Op::End`]; otherwise [`UNWIND`].
    pub rest: Pc,
}

impl ZeroTimeTest {
    /// They follow the cells of each process. One is only read and the other only written, so that no
    /// check waits for a store.
    pub const SPARE_CELLS: usize = 2;

    pub(super) fn of(test: &TestCode, code: &[Op], layout: &Layout) -> Option<Self> {
        let mut pc = test.entry as usize;
        if test.tracked.is_some()
            || !matches!(test.sharing, Sharing::Free | Sharing::Serial)
            || !matches!(code[pc..].iter().find(|op| !op.is_quick_and_shared())?, Op::End)
        {
            return None;
        }
        let spare = layout.start_of(Scope::Process).words.len() as u32;
        let (mut check, mut stores) = ((spare, Range::ALL), [(spare + 1, 0); 2]);
        if let Op::Check(RangeCheck { cell: Cell { slot, scope: Scope::Process }, range }) =
            code[pc]
        {
            (check, pc) = ((slot, range), pc + 1);
        }
        for store in &mut stores {
            if let Op::Set(Cell { slot, scope: Scope::Process }, value) = code[pc] {
                (*store, pc) = ((slot, value), pc + 1);
            }
        }
        let rest = if matches!(code[pc], Op::End) { UNWIND } else { pc as Pc };
        Some(Self { check, stores, rest })
    }
}
