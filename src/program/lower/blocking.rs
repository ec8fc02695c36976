//! The steps that block until another task acts.

use super::{Frame, Lowering};
use crate::{
    program::{Amount, Direction, Limit, Op, QuickTransfer, Select, Transfer, Wait},
    scenario::{Expr, Place, Setting, Step, Timeout, limits},
};

impl Lowering<'_> {
    /// How long a timer that is set for `duration` takes to fire.
    pub(super) fn timer(&self, duration: &Expr) -> Amount {
        let amount = self.amount(duration);
        match self.scenario.runner.timer_delay {
            Some(_) => Amount::Late(amount.into()),
            None => amount,
        }
    }

    pub(super) fn wait(
        &self,
        condition: &Expr,
        every: Option<&Expr>,
        timeout: Option<&Timeout>,
    ) -> Wait {
        let steady = !condition.is_volatile() && !every.is_some_and(Expr::is_volatile);
        Wait {
            condition: self.condition(condition),
            steady,
            regular: steady
                && !self.scenario.runner.timer_delay.as_ref().is_some_and(Setting::is_drawn),
            every: every.map(|every| self.timer(every)),
            timeout: timeout.map(|timeout| self.timer(&timeout.after)),
            message: timeout.and_then(|timeout| timeout.message.clone()),
            watches: condition.resources(),
        }
    }

    pub(super) fn limit(&self, timeout: &Option<Timeout>) -> Option<Limit> {
        let Timeout { after, message } = timeout.as_ref()?;
        Some(Limit { after: self.timer(after), message: message.clone() })
    }

    pub(super) fn transfer(
        &self,
        queue: &Place,
        direction: Direction,
        timeout: &Option<Timeout>,
    ) -> Op {
        let capacity = self.scenario[queue.resource].queue.as_ref().and_then(|it| it.capacity);
        let cell = self.layout.cell(queue.resource);
        let is_quick = timeout.is_none()
            && self.pruner.as_ref().is_some_and(|pruner| !pruner.is_watched(queue.resource));
        let quick = match &direction {
            Direction::Send(value) => value.constant().map(|item| {
                let room = capacity.map_or(limits::ITEMS, |room| room.min(limits::ITEMS));
                QuickTransfer::Send { cell, room, item }
            }),
            Direction::Receive(local) => {
                Some(QuickTransfer::Receive { cell, local: local.as_ref().map(|it| it.0) })
            }
        };
        let capacity = capacity.map_or(usize::MAX, |capacity| capacity as usize);
        let limit = self.limit(timeout);
        let transfer = Transfer { queue: queue.resource, cell, capacity, direction, limit };
        Op::Transfer(transfer.into(), quick.filter(|_| is_quick))
    }

    pub(super) fn select(
        &mut self,
        cases: &[Step],
        after: Option<&Expr>,
        otherwise: &[Step],
        frame: &mut Frame,
    ) -> Op {
        let (mut entries, mut jumps) = (Vec::new(), Vec::new());
        for case in cases {
            entries.push(self.here());
            self.step(case, frame);
            jumps.push(self.emit(Op::End, None));
        }
        let after = after.map(|after| (self.timer(after), self.amount(after), self.here()));
        self.block(otherwise, frame);
        for jump in jumps {
            self.code[jump as usize] = Op::Jump(self.here());
        }
        Op::Select(Box::new(Select { cases: entries, after }))
    }
}
