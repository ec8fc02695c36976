//! Queues and signals as channels.

use super::{
    format::alone,
    function::{Context, Function},
};
use crate::{
    real::export::{code::Code, language::Language},
    scenario::{Action, Expr, LocalId, Place, ResourceId, Step, Timeout, analysis::Locals},
};

impl Function<'_, '_> {
    /// A new channel for a queue.
    pub fn channel(&mut self, queue: ResourceId) -> Code {
        let resource = &self.package.scenario[queue];
        let capacity = resource.queue.as_ref().and_then(|queue| queue.capacity);
        if capacity.is_none() {
            self.package.helpers.insert("queues");
        }
        let capacity = capacity.map_or(Code::atom("unbounded"), Code::atom);
        let (ty, start) = (self.type_name(resource.ty()), self.start_items(resource));
        if start.is_empty() {
            return Code::call("make", [Code::Atom(format!("chan {ty}")), capacity]);
        }
        self.helper("queues", "newQueue", [vec![capacity], start].concat())
    }

    pub fn send(&mut self, queue: &Place, value: &Expr, bounded: bool, timeout: Option<&Timeout>) {
        let (channel, value) = (self.cell(queue), self.expression(value));
        let operation = format!("{} <- {}", alone(&channel), alone(&value));
        if bounded {
            self.blocking(operation, timeout, &format!("sending to {}", alone(&channel)));
        } else if self.package.uses.listed.contains(&queue.resource) {
            let push = self.helper("queues", "push", [channel, value]);
            self.out.line(alone(&push));
        } else {
            self.out.line(operation);
        }
        self.notify_watchers(queue);
    }

    pub fn receive(&mut self, queue: &Place, local: Option<LocalId>, timeout: Option<&Timeout>) {
        let channel = alone(&self.cell(queue));
        let mut operation = format!("<-{channel}");
        if let Some(local) = local.map(|it| it.0 as usize) {
            if timeout.is_some() || self.is_cancellable() {
                self.declare(local);
            }
            operation = self.assignment(local, &operation);
        }
        self.blocking(operation, timeout, &format!("receiving from {channel}"));
        self.notify_watchers(queue);
    }

    /// A call of `method` on the signal of `place`.
    pub fn signal(&mut self, place: &Place, method: &str) -> String {
        let key = Vec::from_iter(place.key.iter().map(|key| self.expression(key)));
        alone(&Code::atom(self.package.signal_of(place.resource)).method(method, key))
    }

    /// Writes an operation on a channel, in a `select` if it can give up or be cancelled.
    pub fn blocking(&mut self, operation: String, timeout: Option<&Timeout>, doing: &str) {
        if timeout.is_none() && !self.is_cancellable() {
            return self.out.line(operation);
        }
        self.out.line("select {");
        self.out.line(format!("case {operation}:"));
        self.case_for_cancel();
        if let Some(Timeout { after, message }) = timeout {
            self.open_timer_case(after);
            self.fail(message.as_deref().unwrap_or(&format!("timed out {doing}")), None);
        } else {
            self.out.line("}");
        }
    }

    pub fn select(&mut self, cases: &[Step], after: Option<&Expr>, otherwise: &[Step]) {
        self.out.line("select {");
        cases.iter().for_each(|case| self.case(case));
        self.case_for_cancel();
        if let Some(after) = after {
            self.open_timer_case(after);
            self.block(otherwise);
            self.out.depth -= 1;
        }
        self.out.line("}");
    }

    fn case(&mut self, case: &Step) {
        let mut own_local = None;
        let (queue, operation, body) = match &case.action {
            Action::Send { queue, value, body, .. } => {
                (queue, format!("{} <- {}", alone(&self.cell(queue)), self.text(value)), body)
            }
            Action::Receive { queue, local, body, .. } => {
                let mut operation = format!("<-{}", alone(&self.cell(queue)));
                let read = Locals::of(body).read;
                let local = local.map(|it| it.0 as usize);
                // Go rejects a variable that nothing reads.
                if let Some(local) =
                    local.filter(|&it| self.locals[it].declared || read.contains(&it))
                {
                    own_local = Some(local).filter(|&it| !self.locals[it].declared);
                    operation = self.assignment(local, &operation);
                }
                (queue, operation, body)
            }
            _ => unreachable!("a case is a `send` or a `receive`"),
        };
        self.out.open(format!("case {operation}:"));
        self.notify_watchers(queue);
        self.block(body);
        self.out.depth -= 1;
        if let Some(local) = own_local {
            self.locals[local].declared = false;
        }
    }

    fn open_timer_case(&mut self, after: &Expr) {
        if after.constant() == Some(0) {
            return self.out.open("default:");
        }
        let timer = Code::call(self.package.import("time", "time.After"), [self.expression(after)]);
        self.out.open(format!("case <-{}:", alone(&timer)));
    }

    fn case_for_cancel(&mut self) {
        if self.is_cancellable() {
            self.out.open("case <-self.stop:");
            self.out.line(self.package.import("runtime", "runtime.Goexit()"));
            self.out.depth -= 1;
        }
    }

    pub fn is_cancellable(&self) -> bool {
        matches!(self.context, Context::Goroutine { cancellable: true, .. })
    }
}
