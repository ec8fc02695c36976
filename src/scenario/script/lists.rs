//! A queue in an expression: its length, and comparisons of its items.

use super::{
    Meaning,
    lexer::Kind,
    parser::Parser,
    typing::{Term, common_type},
};
use crate::scenario::{
    Expr, ExprKind, ResourceId, Type,
    error::{Checked, quote},
};

const USAGE: &str = "a queue is used as in `len(inbox) > 0` or `inbox == [1, 2]`";

/// One side of a comparison, before the type of the items is settled.
enum List {
    Queue(ResourceId),
    Written(Vec<Term>),
}

impl Parser<'_> {
    /// The rest of `len(…)`.
    pub fn len(&mut self) -> Checked<Term> {
        let name = self.name("a queue")?;
        let (queue, _) = self.queue(&name)?;
        self.expect(")")?;
        self.term(Expr { kind: ExprKind::Len(queue), ty: Type::Integer }, 0)
    }

    pub fn is_at_list(&self) -> bool {
        self.token.text == "[" || self.next_queue().is_some()
    }

    fn next_queue(&self) -> Option<ResourceId> {
        if self.names.queues.is_empty() || self.token.kind != Kind::Name {
            return None;
        }
        let &Meaning::Resource { id, .. } = self.names.meanings.get(self.token.text)? else {
            return None;
        };
        // A function may have the name of a queue.
        (self.names.queues.contains_key(&id) && self.peek().text != "(").then_some(id)
    }

    /// Two lists with `==` or `!=` between them, and perhaps `in any order`.
    pub fn list_comparison(&mut self) -> Checked<Term> {
        let start = self.token.start;
        let left = self.list()?;
        if !matches!(self.token.text, "==" | "!=") {
            return Err(self.expected("`==` or `!=`").help(USAGE));
        }
        let sign = self.advance().text;
        self.skip_line_ends();
        let lists = [left, self.list()?];
        let any_order = self.eat("in");
        if any_order && !(self.eat("any") && self.eat("order")) {
            return Err(self.expected("`in any order`"));
        }

        let written = || lists.iter().flat_map(List::terms);
        let depth = written().map(|term| term.depth).max().unwrap_or(0) + 2;
        let known = |list: &List| self.names.queues[&list.queue()?].ty;
        let shown = lists.iter().find_map(known);
        let shown = shown.or_else(|| written().next().map(|_| common_type(written())));
        let ty = shown.unwrap_or(Type::Integer);
        for queue in lists.iter().filter_map(List::queue).filter(|_| shown.is_some()) {
            if self.names.item_type(queue, ty) != ty {
                let bytes = start..self.end;
                let message = format!("the queues in {} hold different types", self.quoted(&bytes));
                return Err(self.problem(bytes, message));
            }
        }
        let [left, right] = lists.map(|list| {
            let kind = match list {
                List::Queue(queue) => ExprKind::Items(queue),
                List::Written(terms) => {
                    let items = terms.into_iter().map(|term| self.convert(term, ty, sign));
                    ExprKind::List(items.collect::<Checked<_>>()?)
                }
            };
            Checked::Ok(Expr { kind, ty })
        });
        let kind = ExprKind::SameItems { lists: Box::new([left?, right?]), any_order };
        let same = self.term(Expr { kind, ty: Type::Bool }, depth)?;
        if sign == "==" { Ok(same) } else { self.negate_bool(same) }
    }

    fn list(&mut self) -> Checked<List> {
        if let Some(queue) = self.next_queue() {
            self.advance();
            return Ok(List::Queue(queue));
        } else if !self.eat("[") {
            return Err(self.expected(&format!("a queue or a list such as {}", quote("[1, 2]"))));
        }
        self.terms_until("]").map(List::Written)
    }
}

impl List {
    fn queue(&self) -> Option<ResourceId> {
        if let Self::Queue(queue) = self { Some(*queue) } else { None }
    }

    fn terms(&self) -> &[Term] {
        if let Self::Written(terms) = self { terms } else { &[] }
    }
}
