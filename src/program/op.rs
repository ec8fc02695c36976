//! The instruction set.

use super::{ConstDistribution, EvenDraw, Range, RangeCheck, ScaledDraw};
use crate::scenario::{
    Change, Expr, Nanos, Place, ResourceId, Scope, Span, TaskName, Timers, Word,
};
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
    /// One that `is_continuous` has a value for each nanosecond, which exact methods do not list.
    Even {
        is_continuous: bool,
        draw: EvenDraw,
    },
    /// Never negative.
    Drawn(ConstDistribution),
    Scaled(Box<ScaledDraw>),
    Computed(Box<Expr>),
    /// That of a timer, with `runner.timer_delay` on top unless it is zero.
    Late(Box<Amount>),
}

#[derive(Debug)]
pub(crate) struct Wait {
    pub condition: Condition,
    pub every: Option<Amount>,
    pub timeout: Option<Amount>,
    pub message: Option<Arc<str>>,
    /// The resources whose writes wake it, if it does not poll.
    pub watches: Vec<ResourceId>,
    /// Whether only a write can change the condition or the interval that is asked for.
    pub steady: bool,
    /// Whether it is steady, and each poll takes the same time too.
    pub regular: bool,
}

/// When a step that blocks gives up, and what it says then.
#[derive(Debug)]
pub(crate) struct Limit {
    pub after: Amount,
    pub message: Option<Arc<str>>,
}

/// A `send` or a `receive`, on its own or as a case of a `select`.
#[derive(Debug)]
pub(crate) struct Transfer {
    pub queue: ResourceId,
    pub cell: Cell,
    /// [`usize::MAX`] if it has no limit.
    pub capacity: usize,
    pub direction: Direction,
    pub limit: Option<Limit>,
}

#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Direction {
    Send(Expr),
    /// Into this local, which has this name.
    Receive(Option<(u32, Arc<str>)>),
}

/// A [`Transfer`] that computes nothing, has no time limit and wakes no `wait`. No race detector sees it.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum QuickTransfer {
    Send { cell: Cell, room: u32, item: Word },
    Receive { cell: Cell, local: Option<u32> },
}

#[derive(Debug)]
pub(crate) struct Select {
    /// Each is an [`Op::Transfer`] that never runs itself, followed by the block of its case.
    pub cases: Vec<Pc>,
    /// The time of `after` on a real clock and on a fake one, and its block.
    pub after: Option<(Amount, Amount, Pc)>,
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
    /// The same for a local.
    CheckLocal(u32, Range),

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
    SpawnNamed {
        end: Pc,
        head_start: bool,
        name: TaskName,
    },
    /// Starts an actor of `[background]`.
    Background {
        end: Pc,
        scope: Scope,
        name: TaskName,
    },
    Join(Option<TaskName>),
    Cancel(Option<TaskName>),
    Notify(Box<Place>),
    WaitFor(Box<(Place, Option<Limit>)>),
    Transfer(Box<Transfer>, Option<QuickTransfer>),
    Select(Box<Select>),
    /// Gives a job a fake clock, or takes that of the job before it away.
    Timers(Timers),
    /// A `sleep` in a scenario with fake timers: its time on a real clock and on a fake one.
    SleepOnOwnClock(Box<[Amount; 2]>),
    /// Keeps the time that it is to reach in the local `until`.
    Advance {
        until: u32,
        by: Box<Amount>,
    },
    /// Only tells an observer of a `call`.
    Enter,
    /// The same for a `break` or a `return`, whose unlocks and jump follow.
    Leave,
    Lock {
        place: Box<Place>,
        shared: bool,
    },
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
    /// Ends a turn of a `repeat`: a `Loop` and then a `Next`, where `to` is just past that `Next`.
    Again {
        counter: u32,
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
