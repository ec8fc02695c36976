//! The steps that wait: for a condition, a signal or a queue.

use super::{expression::string, file::TestFile, steps::awaited};
use crate::{
    real::export::{code::Code, language::Language},
    scenario::{Action, Expr, LocalId, Place, Step, Timeout, Until},
};

impl TestFile<'_> {
    pub fn wait(&mut self, until: &Until, timeout: Option<&Timeout>) {
        let limit = ("timeout", timeout.map(|it| self.text_of(&it.after)));
        let (subject, wait) = match until {
            Until::Holds { condition, every } => {
                let condition = self.text_of(condition);
                let mut arguments = vec![Code::Atom(format!("() => {condition}"))];
                arguments
                    .extend(options([("every", every.as_ref().map(|it| self.text_of(it))), limit]));
                (condition, self.helper("timing", "until", arguments))
            }
            Until::Notified(place) => {
                let key = ("key", place.key.as_ref().map(|it| self.text_of(it)));
                let signal = &self.signals[&place.resource];
                (
                    signal.clone(),
                    Code::atom(signal).method("next", Vec::from_iter(options([key, limit]))),
                )
            }
        };
        let Some(Timeout { message, .. }) = timeout else { return self.statement(awaited(wait)) };
        let usual = format!("timed out waiting for {subject}");
        let held = self.actual(awaited(wait), Some(message.as_deref().unwrap_or(&usual)));
        self.statement(held.method("toBe", [Code::atom(true)]));
    }

    pub fn send(&mut self, queue: &Place, value: &Expr, bounded: bool, timeout: Option<&Timeout>) {
        let (queue, mut arguments) = (self.holder(queue.resource), vec![self.expression(value)]);
        if !bounded {
            return self.statement(queue.method("push", arguments));
        }
        arguments.extend(self.limit(timeout));
        self.statement(awaited(queue.method("send", arguments)));
    }

    pub fn receive(&mut self, queue: &Place, local: Option<LocalId>, timeout: Option<&Timeout>) {
        let limit = Vec::from_iter(self.limit(timeout));
        let item = awaited(self.holder(queue.resource).method("receive", limit));
        match local {
            Some(local) => self.assign(local.0 as usize, &item.in_symbols(), false),
            None => self.statement(item),
        }
    }

    fn limit(&mut self, timeout: Option<&Timeout>) -> Option<Code> {
        let Timeout { after, message } = timeout?;
        options([
            ("timeout", Some(self.text_of(after))),
            ("message", message.as_deref().map(string)),
        ])
    }

    /// An `if` for each case, since a `switch` would catch a `break`.
    pub fn select(&mut self, cases: &[Step], after: Option<&Expr>, otherwise: &[Step]) {
        let offers = Vec::from_iter(cases.iter().map(|case| self.offer(case).in_symbols()));
        let mut arguments = vec![Code::Atom(format!("[{}]", offers.join(", ")))];
        arguments.extend(options([("after", after.map(|it| self.text_of(it)))]));
        let select = awaited(self.helper("queues", "select", arguments)).in_symbols();
        let name = self.unique("cases");
        self.out.line(format!("const {name} = {select};"));
        for (index, case) in cases.iter().enumerate() {
            let test = format!("if ({name}[{index}].taken) {{");
            let is_left = after.is_none() && index + 1 == cases.len();
            match (index, is_left) {
                (0, true) => self.out.open("{"),
                (0, false) => self.out.open(test),
                (_, true) => self.out.reopen("} else {"),
                (_, false) => self.out.reopen(format!("}} else {test}")),
            }
            let step = case.action.behaviour();
            let local = step.sets.map(|it| it.0 as usize);
            let own_local = local.filter(|&it| !self.locals[it].declared);
            if let Some(local) = local {
                self.assign(local, &format!("{name}[{index}].item"), false);
            }
            self.block(step.blocks[0]);
            if let Some(local) = own_local {
                self.locals[local].declared = false;
            }
        }
        if !otherwise.is_empty() {
            self.out.reopen("} else {");
            self.block(otherwise);
        }
        self.out.close("}");
    }

    fn offer(&mut self, case: &Step) -> Code {
        match &case.action {
            Action::Send { queue, value, .. } => {
                self.holder(queue.resource).method("sending", [self.expression(value)])
            }
            Action::Receive { queue, .. } => self.holder(queue.resource).method("receiving", []),
            _ => unreachable!("a case is a `send` or a `receive`"),
        }
    }
}

/// An object of those `fields` that have a value, if any has.
fn options<const N: usize>(fields: [(&str, Option<String>); N]) -> Option<Code> {
    let given = fields.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?)));
    let given = Vec::from_iter(given).join(", ");
    (!given.is_empty()).then(|| Code::Atom(format!("{{ {given} }}")))
}
