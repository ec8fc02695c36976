//! The instruction set.

use super::{ConstDistribution, RangeCheck};
use crate::scenario::{Change, Expr, Nanos, Place, ResourceId, Scope, Span, Word};
use std::sync::Arc;

/// An index into the code.
pub(crate) type Pc = u32;

/// Every program's first instruction is an [`Op::End`], where a task goes to start unwinding.
pub(crate) const UNWIND: Pc = 0;

/// The step behind an instruction or an event.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// Where it was written.
    pub span: Span,
    /// What was written, without any block.
    pub text: Arc<str>,
    /// A task's locals hold those of several scripts; this script's start here.
    pub(crate) first_local: u32,
}

/// A cell's place among those of its scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell {
    pub slot: u32,
    pub scope: Scope,
}

#[derive(Debug)]
pub(crate) enum Condition {
    Quick(RangeCheck),
    Computed(Box<Expr>),
}

/// A duration to sleep or work.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Amount {
    Fixed(Nanos),
    Drawn(ConstDistribution),
    Computed(Box<Expr>),
    /// That of a timer, with `runner.timer_delay` on top unless it is zero.
    Late(Box<Amount>),
}

#[derive(Debug)]
pub(crate) struct Wait {
    pub condition: Condition,
    pub every: Option<Amount>,
    pub timeout: Option<Amount>,
    /// The resources whose writes wake it, if it does not poll.
    pub watches: Vec<ResourceId>,
    /// Whether only a write can change the condition or the interval that is asked for.
    pub steady: bool,
    /// Whether it is steady, and each poll takes the same time too.
    pub regular: bool,
}

#[derive(Debug)]
pub(crate) struct Write {
    pub place: Place,
    pub change: Change,
    pub value: Expr,
}

/// One instruction. Blocks follow the instruction that opens them, which knows their `end`.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Op {
    /// Goes on to the task's next teardown block, or ends the task.
    End,

    // The quick forms of `write` and `expect`, for a resource and a constant. No observer, waiter
    // or race detector sees them.
    Set(Cell, Word),
    Add(Cell, Word),
    Check(RangeCheck),

    /// Gives a test-scoped resource its start value, where a `Set` will not do.
    Begin(ResourceId),

    Write(Box<Write>),
    Reset(Box<Place>),
    Read {
        local: u32,
        name: Arc<str>,
        value: Box<Expr>,
    },
    Expect {
        condition: Box<Expr>,
        message: Option<Arc<str>>,
    },
    Work(Amount),
    Sleep(Amount),
    Wait(Box<Wait>),
    /// With `head_start`, the task begins with a delay that no other task can affect, so its timer
    /// can be set at once.
    Spawn {
        end: Pc,
        head_start: bool,
    },
    Join,
    Cancel,
    Lock(Box<Place>),
    Unlock,
    Defer {
        end: Pc,
    },
    Cleanup {
        end: Pc,
    },
    /// Registers an `after_each` or `after_all` hook.
    After(Pc),
    /// Runs a `before_each` hook.
    Call(Pc),
    Return,
    Jump(Pc),
    Unless {
        condition: Condition,
        to: Pc,
    },
    /// Starts a `repeat`.
    Count {
        counter: u32,
        times: Box<Expr>,
    },
    /// Takes one from `counter`, or leaves the loop at zero.
    Next {
        counter: u32,
        end: Pc,
    },
    /// Jumps back, and counts `steps` towards the limits.
    Loop {
        to: Pc,
        steps: u32,
    },
    Crash(Option<Arc<str>>),
}

impl Op {
    /// Whether it is quick, and needs only the process's and the machine's cells.
    pub fn is_quick_and_shared(&self) -> bool {
        matches!(self, Self::Set(cell, _) | Self::Add(cell, _) | Self::Check(RangeCheck { cell, .. }) if cell.scope != Scope::Test)
    }
}
