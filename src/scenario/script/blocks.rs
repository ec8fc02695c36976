//! The blocks of steps, and which locals they are sure to set.

use super::{
    locals::LocalSet,
    parser::{Parser, Within},
};
use crate::scenario::{Action, Step, error::Checked};
use std::mem::replace;

impl Parser<'_> {
    /// Reads the blocks that follow the head of a step.
    pub fn fill_blocks(&mut self, action: &mut Action) -> Checked<()> {
        let in_loop = Within { a_loop: true, has_broken: false, ..self.within };
        let (body, within, runs, surely_now) = match action {
            Action::If { condition, then, otherwise } => {
                let constant = condition.constant();
                let (set_by_then, set_by_else);
                (*then, set_by_then) = self.branch(constant != Some(0), Self::block)?;
                (*otherwise, set_by_else) = self.branch(constant != Some(1), Self::otherwise)?;
                self.locals.set.extend(set_by_then.intersection(&set_by_else));
                return Ok(());
            }
            Action::Lock { body, .. } => {
                let set_inside;
                (*body, set_inside) = self.branch(true, Self::block)?;
                self.locals.set.extend(set_inside);
                return Ok(());
            }
            Action::Select { cases, after, otherwise } => {
                return self.cases(cases, after, otherwise);
            }
            Action::Repeat { times, body } => {
                (body, in_loop, times.constant() != Some(0), times.constant() > Some(0))
            }
            Action::While { condition, body } => {
                (body, in_loop, condition.constant() != Some(0), false)
            }
            Action::Spawn { body, .. } | Action::Defer(body) | Action::Cleanup(body) => {
                (body, Within::default(), true, false)
            }
            Action::Write { .. }
            | Action::Reset(_)
            | Action::Read { .. }
            | Action::Expect { .. }
            | Action::Work(_)
            | Action::Sleep(_)
            | Action::Wait { .. }
            | Action::Notify(_)
            | Action::Send { .. }
            | Action::Receive { .. }
            | Action::Advance(_)
            | Action::Join(_)
            | Action::Cancel(_)
            | Action::Call { .. }
            | Action::Break
            | Action::Return
            | Action::Crash { .. } => return Ok(()),
        };
        let outer = replace(&mut self.within, within);
        let set_inside;
        (*body, set_inside) = self.branch(runs, Self::block)?;
        if !replace(&mut self.within, outer).has_broken && surely_now {
            self.locals.set.extend(set_inside);
        }
        Ok(())
    }

    /// Steps that may not run, and the locals that they would set. Those that cannot run, say
    /// because of a param, are checked for names and types and then dropped.
    pub fn branch(
        &mut self,
        reachable: bool,
        read: fn(&mut Self) -> Checked<Vec<Step>>,
    ) -> Checked<(Vec<Step>, LocalSet)> {
        let (set_before, was_unreachable) = (self.locals.set.len(), self.unreachable);
        self.unreachable |= !reachable;
        self.blocks += 1;
        self.check_depth(self.blocks, "blocks")?;
        let steps = read(self)?;
        self.blocks -= 1;
        self.unreachable = was_unreachable;
        let steps = if reachable { steps } else { Vec::new() };
        Ok((steps, self.locals.set.split_off(set_before)))
    }

    pub fn block(&mut self) -> Checked<Vec<Step>> {
        self.skip_line_ends();
        let opening = self.token.bytes();
        self.expect("{")?;
        let steps = self.steps()?;
        if !self.eat("}") {
            return Err(self.problem(opening, "expected a `}` to close this `{`"));
        }
        Ok(steps)
    }

    /// What follows the first block of an `if`.
    fn otherwise(&mut self) -> Checked<Vec<Step>> {
        self.skip_line_ends();
        if !self.eat("else") {
            Ok(Vec::new())
        } else if self.token.text == "if" {
            Ok(vec![self.step()?])
        } else {
            self.block()
        }
    }
}
