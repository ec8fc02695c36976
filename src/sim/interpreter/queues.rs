//! `send`, `receive` and `select`, by the rules of Go's channels, and queues in expressions.

use super::{Control, Cursor};
use crate::{
    program::{Direction, NEVER, Op, Pc, QuickTransfer, Select, Transfer},
    scenario::{Expr, ExprKind, Queue, ResourceId, Type, Word, from_number, limits, to_number},
    sim::{
        Choices, EventKind, Fault, Input, Observer, Run, Seen,
        error::Result,
        kernel::{Progress, TaskId, Ticket, Waiter},
        memory::Address,
    },
};

/// How many items of a queue that is compared an observer hears of.
const MOST_SEEN: usize = 10;

impl<'a, C: Choices, O: Observer + ?Sized, const BARE: bool> Run<'a, C, O, BARE> {
    /// Makes a transfer if it need not wait, and no task waits for it. If not, nothing has changed.
    #[inline(always)]
    pub(super) fn transfer_quickly(&mut self, task: TaskId, transfer: &QuickTransfer) -> bool {
        if self.wants_events() || self.choices.steering().is_some() {
            return false;
        }
        let (queues, bases) = (&mut self.state.item_queues, &self.state.memory.bases);
        match *transfer {
            QuickTransfer::Send { cell, room, item } => {
                let queue = &mut queues[bases.of(cell)];
                let is_free = queue.items.len() < room as usize && queue.receivers.is_empty();
                is_free.then(|| queue.items.push_back(item)).is_some()
            }
            QuickTransfer::Receive { cell, local } => {
                let queue = &mut queues[bases.of(cell)];
                let item = queue.items.pop_front_if(|_| queue.senders.is_empty());
                if let (Some(item), Some(local)) = (item, local) {
                    *self.local(task, local) = item;
                }
                item.is_some()
            }
        }
    }

    /// A `send` or a `receive` outside any `select`.
    #[inline(always)]
    pub(super) fn transfer(&mut self, at: Cursor, transfer: &Transfer) -> Result<Control> {
        self.save(at);
        let (task, limit) = (at.task, transfer.limit.as_ref());
        let (address, mut value) = (self.state.memory.bases.of(transfer.cell), 0);
        if limit.is_none() || !self.has_expired(task) {
            value = self.offer(task, transfer)?;
            if self.is_left_out(task, transfer) {
                return Ok(Control::Next);
            } else if self.is_ready(address, transfer) {
                return self.complete(task, address, transfer, value).map(|()| Control::Next);
            }
        }
        self.note_length(task, transfer.queue);
        let Some(ticket) = self.begin_waiting(at, limit)? else {
            return Ok(self.give_up(task, limit));
        };
        self.enlist(transfer, Waiter { ticket, pc: at.pc, value });
        Ok(self.block(task))
    }

    pub(super) fn select(&mut self, at: Cursor, select: &Select) -> Result<Control> {
        let task = at.task;
        if std::mem::take(&mut self.state.tasks[task].progress) == Progress::Expired {
            return Ok(self.take_after(task, select));
        }
        self.state.offers.clear();
        let mut ready = 0;
        for &case in &select.cases {
            let value = self.offer(task, self.transfer_at(case))?;
            self.state.offers.push(value);
            ready += u64::from(self.is_case_ready(case));
        }
        if ready > 0 {
            let seen = std::mem::take(&mut self.state.seen);
            self.emit(task, || EventKind::Select { ready: ready as u32 });
            self.state.seen = seen;
            let stream = &mut self.state.tasks[task].stream;
            let choice = if ready > 1 { self.choices.up_to(stream, ready - 1) } else { 0 };
            let mut cases =
                select.cases.iter().enumerate().filter(|(_, it)| self.is_case_ready(**it));
            let (index, &case) = cases.nth(choice as usize).expect("so many were ready");
            let transfer = self.transfer_at(case);
            self.state.tasks[task].pc = case;
            let address = self.state.memory.bases.of(transfer.cell);
            if !self.is_left_out(task, transfer) {
                self.complete(task, address, transfer, self.state.offers[index])?;
            }
            return Ok(Control::Goto(case + 1));
        }
        select.cases.iter().for_each(|&case| self.note_length(task, self.transfer_at(case).queue));
        let Some(ticket) = self.begin_selecting(at, select)? else {
            return Ok(self.take_after(task, select));
        };
        self.emit(task, || EventKind::Wait);
        for (index, &pc) in select.cases.iter().enumerate() {
            let waiter = Waiter { ticket, pc, value: self.state.offers[index] };
            self.enlist(self.transfer_at(pc), waiter);
        }
        Ok(self.block(task))
    }

    /// The ticket with which a `select` is to wait; none if its `after` is zero.
    fn begin_selecting(&mut self, at: Cursor, select: &Select) -> Result<Option<Ticket>> {
        let Some((real, fake, _)) = &select.after else {
            return Ok(Some(self.block_until(at.task, NEVER)));
        };
        let is_fake = self.has_fake_timers(at.task);
        Ok(match self.duration(at, if is_fake { fake } else { real })? {
            0 => None,
            duration if is_fake => {
                let ticket = self.block_until(at.task, NEVER);
                self.fake_clock(at.task)?.set_timer(duration, ticket);
                Some(ticket)
            }
            duration => Some(self.block_until(at.task, self.state.timers.after(duration))),
        })
    }

    fn take_after(&mut self, task: TaskId, select: &Select) -> Control {
        self.emit(task, || EventKind::After);
        Control::Goto(select.after.as_ref().expect("only `after` sets a deadline").2)
    }

    #[inline(always)]
    fn transfer_at(&self, pc: Pc) -> &'a Transfer {
        let Op::Transfer(transfer, _) = &self.program.code[pc as usize] else {
            unreachable!("a task waits at a queue only in a transfer")
        };
        transfer
    }

    /// The item that a `send` is to hand over.
    #[inline(always)]
    fn offer(&mut self, task: TaskId, transfer: &Transfer) -> Result<Word> {
        match &transfer.direction {
            Direction::Send(value) => self.eval(task, value),
            Direction::Receive(_) => Ok(0),
        }
    }

    /// Whether steering leaves a transfer out. A `receive`, which to steering changes the first item,
    /// then only looks at that item.
    #[inline(always)]
    fn is_left_out(&mut self, task: TaskId, transfer: &Transfer) -> bool {
        let Direction::Receive(local) = &transfer.direction else {
            return self.is_overruled(task, transfer.queue, None);
        };
        let is_left_out = self.is_overruled(task, transfer.queue, Some(0));
        if is_left_out && let Some((local, _)) = local {
            let items = &self.state.item_queues[self.address(task, transfer.queue)].items;
            *self.local(task, *local) = items.front().copied().unwrap_or(0);
        }
        is_left_out
    }

    fn is_case_ready(&mut self, case: Pc) -> bool {
        let transfer = self.transfer_at(case);
        self.is_ready(self.state.memory.bases.of(transfer.cell), transfer)
    }

    #[inline(always)]
    fn is_ready(&mut self, address: Address, transfer: &Transfer) -> bool {
        let (queue, tasks) = (&mut self.state.item_queues[address], &self.state.tasks);
        match transfer.direction {
            Direction::Send(_) => {
                queue.items.len() < transfer.capacity || queue.receivers.has_any(tasks)
            }
            Direction::Receive(_) => !queue.items.is_empty() || queue.senders.has_any(tasks),
        }
    }

    #[inline(always)]
    fn enlist(&mut self, transfer: &Transfer, waiter: Waiter) {
        let queue = &mut self.state.item_queues[self.state.memory.bases.of(transfer.cell)];
        match transfer.direction {
            Direction::Send(_) => queue.senders.push(waiter, &self.state.tasks),
            Direction::Receive(_) => queue.receivers.push(waiter, &self.state.tasks),
        }
    }

    /// Makes a transfer that is ready, and that of the first task which was waiting for it.
    #[inline(always)]
    fn complete(
        &mut self,
        task: TaskId,
        address: Address,
        transfer: &Transfer,
        value: Word,
    ) -> Result<()> {
        let (queue, tasks) = (&mut self.state.item_queues[address], &self.state.tasks);
        let sends = matches!(transfer.direction, Direction::Send(_));
        let other = if sends { queue.receivers.pop(tasks) } else { queue.senders.pop(tasks) };
        let other_goes_first = !sends && queue.items.is_empty();
        if !other_goes_first {
            self.move_item(task, address, transfer, value)?;
        }
        if let Some(other) = other {
            let seen = self.wants_events().then(|| std::mem::take(&mut self.state.seen));
            self.serve(address, other)?;
            if let Some(seen) = seen {
                self.state.seen = seen;
            }
            if other_goes_first {
                self.move_item(task, address, transfer, value)?;
            }
            if !BARE && let (Some(race), 0) = (&mut self.state.race, transfer.capacity) {
                let other = other.ticket.task();
                if sends { race.order(other, task) } else { race.order(task, other) }
            }
        }
        if self.state.watched {
            self.notify(address);
        }
        Ok(())
    }

    #[inline(always)]
    fn serve(&mut self, address: Address, waiter: Waiter) -> Result<()> {
        let task = waiter.ticket.task();
        self.state.tasks[task].pc = waiter.pc;
        self.move_item(task, address, self.transfer_at(waiter.pc), waiter.value)?;
        self.let_go_on(waiter);
        Ok(())
    }

    /// Adds `value` to the queue, or takes its first item.
    #[inline(always)]
    fn move_item(
        &mut self,
        task: TaskId,
        address: Address,
        transfer: &Transfer,
        mut value: Word,
    ) -> Result<()> {
        let items = &mut self.state.item_queues[address].items;
        match &transfer.direction {
            Direction::Send(_) if items.len() == limits::ITEMS as usize => {
                return Err(Fault::QueueItems.into());
            }
            Direction::Send(_) => items.push_back(value),
            Direction::Receive(local) => {
                value = items.pop_front().expect("the transfer was ready");
                if let Some((local, _)) = local {
                    *self.local(task, *local) = value;
                }
            }
        }
        if self.wants_events() || self.detects_races() {
            self.report_item(task, transfer, value);
        }
        Ok(())
    }

    #[cold]
    fn report_item(&mut self, task: TaskId, transfer: &Transfer, value: Word) {
        let location = self.location(task, transfer.queue, None);
        let sends = matches!(transfer.direction, Direction::Send(_));
        if let (Some(race), Some(queue)) =
            (&mut self.state.race, &self.program.scenario[transfer.queue].queue)
        {
            race.transfer(task, location, queue, sends);
        }
        self.touch_queue(task, transfer.queue, true);
        if let Direction::Receive(local) = &transfer.direction {
            self.note_seen_cell(task, transfer.queue, Some(0), value);
            self.emit(task, || EventKind::Receive { location, value, local: local.clone() });
        } else {
            self.emit(task, || EventKind::Send { location, value });
        }
    }

    /// A queue never races, but one that is atomic orders every use of it.
    fn touch_queue(&mut self, task: TaskId, queue: ResourceId, write: bool) {
        if self.program.scenario[queue].atomic {
            self.touch(task, queue, None, write);
        }
    }

    pub(super) fn reset_queue(
        &mut self,
        task: TaskId,
        id: ResourceId,
        start: &Queue,
    ) -> Result<()> {
        if self.is_overruled(task, id, None) {
            return Ok(());
        }
        let (address, location) = (self.address(task, id), self.location(task, id, None));
        self.state.item_queues[address].refill(&start.items);
        if let Some(race) = &mut self.state.race {
            race.reset_queue(location);
        }
        self.touch_queue(task, id, true);
        self.emit(task, || EventKind::Reset { location });
        loop {
            let (queue, tasks) = (&mut self.state.item_queues[address], &self.state.tasks);
            let has_room = start.capacity.is_none_or(|room| queue.items.len() < room as usize);
            let receiver = if queue.items.is_empty() { None } else { queue.receivers.pop(tasks) };
            let sender = || if has_room { queue.senders.pop(tasks) } else { None };
            let Some(waiter) = receiver.or_else(sender) else { break };
            self.serve(address, waiter)?;
        }
        self.notify(address);
        Ok(())
    }

    #[inline(always)]
    fn note_length(&mut self, task: TaskId, queue: ResourceId) {
        self.note_seen(|run| {
            let value = run.state.item_queues[run.address(task, queue)].items.len() as Word;
            Seen { input: Input::Count(run.location(task, queue, None)), ty: Type::Integer, value }
        });
    }

    pub(super) fn len(&mut self, task: TaskId, queue: ResourceId) -> Word {
        self.note_length(task, queue);
        self.touch_queue(task, queue, false);
        self.state.item_queues[self.address(task, queue)].items.len() as Word
    }

    /// Lists of different lengths are told apart without a look at a queue's items.
    #[inline(never)]
    pub(super) fn same_items(
        &mut self,
        task: TaskId,
        lists: &[Expr; 2],
        any_order: bool,
    ) -> Result<bool> {
        let (mut lengths, mut items) = ([0; 2], [Vec::new(), Vec::new()]);
        for (side, list) in lists.iter().enumerate() {
            for item in list.operands() {
                items[side].push(self.eval(task, item)?);
            }
            lengths[side] = items[side].len();
            if let ExprKind::Items(queue) = list.kind {
                lengths[side] = self.len(task, queue) as usize;
                let address = self.address(task, queue);
                for at in 0..if self.wants_events() { lengths[side].min(MOST_SEEN) } else { 0 } {
                    let item = self.state.item_queues[address].items[at];
                    self.note_seen_cell(task, queue, Some(at as Word), item);
                }
            }
        }
        if lengths[0] != lengths[1] {
            return Ok(false);
        }
        self.charge(task, lengths[0] as u32)?;
        for (items, list) in items.iter_mut().zip(lists) {
            if let ExprKind::Items(queue) = list.kind {
                items.extend(&self.state.item_queues[self.address(task, queue)].items);
            }
            if list.ty == Type::Number {
                // This turns -0.0 into 0.0, which it equals.
                items.iter_mut().for_each(|item| *item = from_number(to_number(*item) + 0.0));
            }
            if any_order {
                items.sort_unstable();
            }
        }
        Ok(items[0] == items[1])
    }
}
