//! The tests that the runner can run without a job, a task or a thread.

use super::{Cell, Layout, Op, Pc, Range, RangeCheck, Sharing, TestCode, UNWIND};
use crate::scenario::{Scope, Word};

/// All that a test does, if it takes no time, has no hooks or state of its own, and needs no
/// scheduling.
///
/// Once pruned, few do more than a check and a store or two among the cells of their process. So every
/// one does just that, on spare cells where it has no need to: in a shuffled order, asking what each
/// does costs more than doing it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ZeroTimeTest {
    /// The slot that it checks, which is past every cell for a test that is not of this kind.
    pub checked: u32,
    pub range: Range,
    pub stored: [u32; 2],
    pub values: [Word; 2],
    /// Any further quick instructions, up to an [`Op::End`]; otherwise [`UNWIND`].
    pub rest: Pc,
}

impl ZeroTimeTest {
    /// They follow the cells of each process. One is only read and the other only written, so that no
    /// check waits for a store.
    pub const SPARE_CELLS: usize = 2;

    /// Stands for a test that needs a job.
    pub(super) const NONE: Self =
        Self { checked: u32::MAX, range: Range::ALL, stored: [0; 2], values: [0; 2], rest: UNWIND };

    #[inline]
    pub fn applies(&self) -> bool {
        self.checked != Self::NONE.checked
    }

    /// Whether it does more than a check and one store.
    pub fn is_long(&self, layout: &Layout) -> bool {
        self.applies() && (self.stored[1] < spare_slot(layout) || self.rest != UNWIND)
    }

    pub(super) fn of(test: &TestCode, code: &[Op], layout: &Layout) -> Option<Self> {
        let mut pc = test.entry as usize;
        if test.tracked.is_some()
            || !matches!(test.sharing, Sharing::Free | Sharing::Serial)
            || !matches!(code[pc..].iter().find(|op| !op.is_quick_and_shared())?, Op::End)
        {
            return None;
        }
        let spare = spare_slot(layout);
        let mut test = Self { checked: spare, stored: [spare + 1; 2], ..Self::NONE };
        if let Op::Check(RangeCheck { cell: Cell { slot, scope: Scope::Process }, range }) =
            code[pc]
        {
            (test.checked, test.range, pc) = (slot, range, pc + 1);
        }
        // A later store to a cell replaces an earlier one, as nothing runs between them.
        while let Op::Set(Cell { slot, scope: Scope::Process }, value) = code[pc]
            && let Some(store) = test.stored.iter().position(|&it| it == slot || it > spare)
        {
            (test.stored[store], test.values[store], pc) = (slot, value, pc + 1);
        }
        if !matches!(code[pc], Op::End) {
            test.rest = pc as Pc;
        }
        Some(test)
    }
}

fn spare_slot(layout: &Layout) -> u32 {
    layout.start_of(Scope::Process).words.len() as u32
}
