//! The blocks that `break` and `return` can leave.

use super::{Frame, Lowering};
use crate::{
    program::{Op, Origin, Pc},
    scenario::{Step, walk},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ExitKind {
    Break,
    Return,
}

/// An open block, and the jumps that wait to learn where it ends.
pub(super) struct Exit {
    kind: ExitKind,
    /// How many `lock` blocks are open around it.
    locks: u32,
    jumps: Vec<Pc>,
}

impl Lowering<'_> {
    /// Lowers `steps`, which a `return` among them leaves.
    pub(super) fn returnable(&mut self, steps: &[Step], frame: &mut Frame) {
        frame.exits.push(Exit { kind: ExitKind::Return, locks: frame.locks, jumps: Vec::new() });
        self.block(steps, frame);
        self.close_exit(frame);
    }

    /// Lowers the block of a task or of teardown, and returns what follows.
    pub(super) fn own_block(
        &mut self,
        steps: &[Step],
        frame: &mut Frame,
        origin: Option<&Origin>,
    ) -> Pc {
        self.returnable(steps, frame);
        self.emit(Op::End, origin) + 1
    }

    /// Lowers the body of a loop, and returns what follows. `back` ends a turn, given how many steps
    /// that counts as: the loop's own, and all that are written in its body.
    pub(super) fn loop_body(
        &mut self,
        body: &[Step],
        frame: &mut Frame,
        back: impl FnOnce(u32) -> Op,
        origin: Option<&Origin>,
    ) -> Pc {
        frame.exits.push(Exit { kind: ExitKind::Break, locks: frame.locks, jumps: Vec::new() });
        self.block(body, frame);
        let mut steps = 1;
        walk(body, &mut |_| steps += 1);
        self.emit(back(steps), origin);
        self.close_exit(frame);
        self.here()
    }

    fn close_exit(&mut self, frame: &mut Frame) {
        for jump in frame.exits.pop().expect("a block is open").jumps {
            self.code[jump as usize] = Op::Jump(self.here());
        }
    }

    pub(super) fn leave(
        &mut self,
        kind: ExitKind,
        frame: &mut Frame,
        origin: Option<&Origin>,
    ) -> Op {
        let exit = frame.exits.iter_mut().rfind(|exit| exit.kind == kind);
        let exit = exit.expect("checking has found the block");
        for _ in exit.locks..frame.locks {
            self.emit(Op::Unlock, origin);
        }
        exit.jumps.push(self.emit(Op::End, origin));
        Op::Leave
    }
}
