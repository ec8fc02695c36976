//! `send`, `receive` and `select`.

use super::{
    Meaning, Names, QueueUse, Text, check_name,
    lexer::{Kind, Token, names_in, token_at},
    locals::LocalSet,
    parser::Parser,
};
use crate::scenario::{
    Action, Expr, Place, ResourceId, Span, Step, Type,
    error::{Checked, Problem, quote},
};

/// Gives each queue without a type that of the first `send` to it in `steps` that uses no local.
/// This comes before any steps are checked, as a `receive` may stand above every `send`.
pub fn infer_item_types(steps: &str, names: &mut Names) {
    let (mut token, mut value_start) = (token_at(steps, 0), None);
    while token.kind != Kind::End {
        let next = token_at(steps, token.bytes().end);
        if token.text == "send" {
            value_start = Some(next.start);
        } else if token.text == "to"
            && let Some(start) = value_start.take()
            && let Some(&Meaning::Resource { id, .. }) = names.meanings.get(next.text)
            && names.queues.get(&id).is_some_and(|queue| queue.ty.is_none())
        {
            let value = &steps[start..token.start];
            let is_shared = |name| {
                names.meanings.contains_key(name) || check_name(name, Span::default()).is_err()
            };
            if names_in(value).all(is_shared)
                && let Ok(value) = super::expression(Text::unplaced(value), names, None)
            {
                names.item_type(id, value.ty);
            }
        }
        token = next;
    }
}

impl Names {
    /// The type of a queue's items, which becomes `otherwise` if nothing has shown it yet.
    pub fn item_type(&mut self, queue: ResourceId, otherwise: Type) -> Type {
        *self.queues.get_mut(&queue).expect("it is a queue").ty.get_or_insert(otherwise)
    }
}

impl Parser<'_> {
    pub fn queue(&self, name: &Token) -> Checked<(ResourceId, QueueUse)> {
        let (id, ..) = self.resource(name)?;
        let queue = self.names.queues.get(&id).ok_or_else(|| {
            self.problem(name.bytes(), format!("{} is not a queue", quote(name.text)))
                .help("a queue starts as a list: `initial = []`")
        })?;
        Ok((id, *queue))
    }

    fn wrong_item(&self, problem: Problem, queue: &Token) -> Problem {
        let key = quote(&format!("{}.of = \"label\"", queue.text));
        problem.help(format!("a queue's items have one type, which a key such as {key} states"))
    }

    pub fn send(&mut self) -> Checked<Action> {
        let item = self.expression()?;
        self.expect("to")?;
        let name = self.name("a queue")?;
        let (resource, QueueUse { bounded, .. }) = self.queue(&name)?;
        let ty = self.names.item_type(resource, item.expr.ty);
        let value = self.convert(item, ty, name.text).map_err(|it| self.wrong_item(it, &name))?;
        let (queue, timeout) = (Place { resource, key: None }, self.timeout()?);
        Ok(Action::Send { queue, value, bounded, timeout, body: Vec::new() })
    }

    pub fn receive(&mut self) -> Checked<Action> {
        let next = self.peek();
        let after_next = token_at(self.text.contents, next.bytes().end);
        let is_named_from = next.text == "from" && after_next.kind == Kind::Name;
        let drops_it = self.token.text == "from" && !is_named_from;
        if !drops_it && next.text != "from" && self.token.kind == Kind::Name {
            self.advance();
            return Err(self.expected("`from`").help("write `receive x from inbox`"));
        }
        let local = (!drops_it).then(|| self.local_name()).transpose()?;
        self.expect("from")?;
        let name = self.name("a queue")?;
        let (resource, _) = self.queue(&name)?;
        let (queue, timeout) = (Place { resource, key: None }, self.timeout()?);
        let local = local.map(|local| {
            let own = self.locals.get(local.text).map(|(_, ty)| ty);
            let ty = self.names.item_type(resource, own.unwrap_or(Type::Integer));
            if let Some(own) = own.filter(|&own| own != ty) {
                let (own, item) = (own.with_article(), ty.with_article());
                let (local_name, name) = (quote(local.text), quote(name.text));
                let message = format!("{local_name} is {own}, but an item of {name} is {item}");
                return Err(self.problem(local.bytes(), message).help("use another local"));
            }
            Ok(self.locals.assign(local.text, ty))
        });
        Ok(Action::Receive { queue, local: local.transpose()?, timeout, body: Vec::new() })
    }

    /// The block of a `select`.
    pub fn cases(
        &mut self,
        cases: &mut Vec<Step>,
        after: &mut Option<Expr>,
        otherwise: &mut Vec<Step>,
    ) -> Checked<()> {
        self.skip_line_ends();
        let opening = self.token.bytes();
        self.expect("{")?;
        let mut set_by_all: Option<LocalSet> = None;
        loop {
            while self.eat(";") || self.eat("\n") {}
            let mut set;
            if !cases.is_empty() && self.eat("}") {
                break;
            } else if self.token.kind == Kind::End {
                return Err(self.problem(opening, "expected a `}` to close this `{`"));
            } else if after.is_some() {
                return Err(self.expected("`}`").help("`after` is the last case"));
            } else if matches!(self.token.text, "send" | "receive") {
                let case;
                (case, set) = self.branch(true, Self::case)?;
                cases.extend(case);
            } else if !cases.is_empty() && self.eat("after") {
                *after = Some(self.at_least(0, Type::Duration, "after")?);
                (*otherwise, set) = self.branch(true, Self::optional_block)?;
            } else {
                let wanted = if cases.is_empty() { "" } else { ", `after`" };
                let problem = self.expected(&format!("`receive`{wanted} or `send`"));
                return Err(problem.or_help(super::guesses::for_word(self.token.text)));
            }
            set.retain(|local| set_by_all.as_ref().is_none_or(|all| all.contains(local)));
            set_by_all = Some(set);
        }
        self.locals.set.extend(set_by_all.into_iter().flatten());
        Ok(())
    }

    fn case(&mut self) -> Checked<Vec<Step>> {
        let mut case = self.step()?;
        if let Action::Send { timeout, body, .. } | Action::Receive { timeout, body, .. } =
            &mut case.action
        {
            if timeout.is_some() {
                return Err(Problem::new(case.span, "a case of a `select` takes no `timeout`")
                    .help("end the `select` with `after 50ms { … }`"));
            }
            *body = self.optional_block()?;
        }
        Ok(vec![case])
    }

    fn optional_block(&mut self) -> Checked<Vec<Step>> {
        self.skip_line_ends();
        if self.token.text == "{" { self.block() } else { Ok(Vec::new()) }
    }
}
