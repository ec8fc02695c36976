//! The steps that wait: for a condition, a signal or a queue.

use super::steps::Body;
use crate::{
    real::export::{
        code::{Code, quoted},
        language::Language,
    },
    scenario::{Action, Expr, Place, Step, Timeout, Until},
};

impl Body<'_, '_, '_> {
    pub fn wait(&mut self, until: &Until, timeout: Option<&Timeout>) -> String {
        let (function, mut arguments) = match until {
            Until::Holds { condition, every } => {
                let mut arguments = vec![Code::Atom(format!("lambda: {}", self.text(condition)))];
                arguments.extend(every.as_ref().map(|it| self.keyword("every", it)));
                ("wait", arguments)
            }
            Until::Notified(place) => ("wait_for", self.identity(place)),
        };
        arguments.extend(timeout.map(|it| self.keyword("timeout", &it.after)));
        let wait = self.helper("timing", function, arguments).in_words();
        let Some(Timeout { message, .. }) = timeout else { return wait };
        format!("assert {wait}, {}", quoted(message.as_deref().unwrap_or("timed out")))
    }

    /// The arguments that tell a place's lock, or its signal, from all others.
    pub fn identity(&mut self, place: &Place) -> Vec<Code> {
        let holder = self.holder(place.resource);
        let (owner, name) = holder.split_once('.').unwrap_or_default();
        let mut arguments = vec![Code::atom(owner), Code::Atom(quoted(name))];
        arguments.extend(place.key.as_ref().map(|key| self.expression(key)));
        arguments
    }

    /// A call of a method of a queue, with `value` if it takes one.
    pub fn on_queue(
        &mut self,
        queue: &Place,
        method: &str,
        value: Option<&Expr>,
        timeout: Option<&Timeout>,
    ) -> String {
        let mut arguments = Vec::from_iter(value.map(|value| self.expression(value)));
        if let Some(Timeout { after, message }) = timeout {
            arguments.push(self.keyword("timeout", after));
            arguments
                .extend(message.as_deref().map(|it| Code::Atom(format!("message={}", quoted(it)))));
        }
        self.load(queue).method(method, arguments).in_words()
    }

    pub fn select(&mut self, cases: &[Step], after: Option<&Expr>, otherwise: &[Step]) {
        let offers = cases.iter().map(|case| match &case.action {
            Action::Send { queue, value, .. } => self.on_queue(queue, "sending", Some(value), None),
            Action::Receive { queue, .. } => self.on_queue(queue, "receiving", None, None),
            _ => unreachable!("a case is a `send` or a `receive`"),
        });
        let offers = Vec::from_iter(offers).join(", ") + if cases.len() == 1 { "," } else { "" };
        let name = self.unique("cases");
        self.out.line(format!("{name} = ({offers})"));
        let mut arguments = vec![Code::atom(&name)];
        arguments.extend(after.map(|it| self.keyword("after", it)));
        let select = self.helper("queues", "select", arguments);
        self.out.line(select.in_words());
        for (index, case) in cases.iter().enumerate() {
            self.out
                .open(format!("{} {name}[{index}].taken:", if index == 0 { "if" } else { "elif" }));
            let step = case.action.behaviour();
            if let Some(local) = step.sets {
                let assignment = self.assignment(local, &format!("{name}[{index}].item"));
                self.out.line(assignment);
            }
            if step.sets.is_none() || !step.blocks[0].is_empty() {
                self.block(step.blocks[0]);
            }
            self.out.depth -= 1;
        }
        if !otherwise.is_empty() {
            self.indented("else:".into(), otherwise);
        }
    }

    fn keyword(&mut self, name: &str, value: &Expr) -> Code {
        Code::Atom(format!("{name}={}", self.text(value)))
    }
}
