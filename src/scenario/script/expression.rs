//! The grammar of expressions, and the meaning of the names in them.

use super::{
    Meaning, guesses,
    lexer::{Kind, Token},
    parser::Parser,
    typing::{Operator, Term},
};
use crate::scenario::{
    Arithmetic, Builtin, Comparison, Expr, ExprKind, Place, ResourceId, Type,
    error::{Checked, Problem, quote},
    suggest::did_you_mean,
};
use strum::VariantNames;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Whole,
    Or,
    And,
    Comparison,
    Sum,
    Product,
}

fn operator(text: &str) -> Option<(Operator, Binding)> {
    let compare = |comparison| (Operator::Compare(comparison), Binding::Comparison);
    Some(match text {
        "or" => (Operator::Or, Binding::Or),
        "and" => (Operator::And, Binding::And),
        "==" => compare(Comparison::Equal),
        "!=" => compare(Comparison::Unequal),
        "<" => compare(Comparison::Less),
        "<=" => compare(Comparison::AtMost),
        ">" => compare(Comparison::Greater),
        ">=" => compare(Comparison::AtLeast),
        "+" => (Operator::Compute(Arithmetic::Add), Binding::Sum),
        "-" => (Operator::Compute(Arithmetic::Subtract), Binding::Sum),
        "*" => (Operator::Compute(Arithmetic::Multiply), Binding::Product),
        "%" => (Operator::Compute(Arithmetic::Remainder), Binding::Product),
        "/" => (Operator::Divide, Binding::Product),
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Checked<Term> {
        let term = self.tighter_than(Binding::Whole)?;
        // A mistyped operator would otherwise show as a wrong type of the part before it.
        if self.token.text == "=" || matches!(self.token.kind, Kind::Invalid(_)) {
            return Err(self.expected("an operator"));
        }
        Ok(term)
    }

    /// An expression of type `ty`, which `user` needs.
    pub fn typed(&mut self, ty: Type, user: &str) -> Checked<Expr> {
        let term = self.expression()?;
        self.convert(term, ty, user)
    }

    /// An expression that may run over several lines, because a bracket will end it.
    pub fn enclosed(&mut self) -> Checked<Term> {
        self.brackets += 1;
        self.skip_line_ends();
        let term = self.nested(Self::expression);
        self.brackets -= 1;
        term
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Checked<Term>) -> Checked<Term> {
        self.expressions += 1;
        self.check_depth(self.expressions, "expressions")?;
        let term = read(self);
        self.expressions -= 1;
        term
    }

    fn tighter_than(&mut self, outer: Binding) -> Checked<Term> {
        let mut left = self.operand()?;
        let mut previous = outer;
        while let Some((operator, binding)) =
            operator(self.token.text).filter(|&(_, binding)| binding > outer)
        {
            if binding == Binding::Comparison && previous == binding {
                let problem = self.problem(self.token.bytes(), "comparisons cannot be chained");
                return Err(problem.help("join them with `and`"));
            }
            previous = binding;
            let symbol = self.advance().text;
            self.skip_line_ends();
            let right = self.tighter_than(binding)?;
            left = self.combine(operator, symbol, left, right)?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Checked<Term> {
        self.count_terms(1)?;
        let start = self.token.start;
        let mut term = if self.eat("not") {
            let operand = self.nested(|parser| parser.tighter_than(Binding::And))?;
            self.negate_bool(operand)?
        } else if self.eat("-") {
            let operand = self.nested(Self::operand)?;
            self.negate_amount(operand)?
        } else if self.eat("(") {
            let inner = self.enclosed()?;
            self.expect(")")?;
            inner
        } else if self.is_at_list() {
            self.list_comparison()?
        } else {
            self.atom()?
        };
        term.bytes = start..self.end;
        Ok(term)
    }

    fn atom(&mut self) -> Checked<Term> {
        let value = match &self.token.kind {
            &Kind::Literal(ty, word) => Expr::known(ty, word),
            Kind::Quoted(label) => self.names.label(label),
            Kind::Name if matches!(self.token.text, "true" | "false") => {
                Expr::known(Type::Bool, (self.token.text == "true").into())
            }
            Kind::Name if operator(self.token.text).is_none() => {
                let name = self.advance();
                return if self.eat("(") { self.call(&name) } else { self.variable(&name) };
            }
            _ => return Err(self.expected("a value")),
        };
        self.advance();
        self.term(value, 0)
    }

    fn variable(&mut self, name: &Token) -> Checked<Term> {
        if let Some((local, ty)) = self.locals.get(name.text) {
            if !self.locals.set.contains(&local) {
                let message = format!("{} may not be set here", quote(name.text));
                return Err(self
                    .problem(name.bytes(), message)
                    .help("`read` it before the block that sets it"));
            }
            return self.term(Expr { kind: ExprKind::Local(local), ty }, 0);
        }
        if let Ok(builtin) = name.text.parse() {
            let ty = match builtin {
                Builtin::Now => Type::Duration,
                Builtin::Worker | Builtin::Copy | Builtin::Attempt => Type::Integer,
                Builtin::Failed | Builtin::Parallel => Type::Bool,
            };
            return self.term(Expr { kind: ExprKind::Builtin(builtin), ty }, 0);
        }
        match self.names.meanings.get(name.text) {
            Some(Meaning::Param { value, terms, depth }) => {
                let (value, terms, depth) = (value.clone(), *terms, *depth);
                self.count_terms(terms - 1)?;
                self.term(value, depth)
            }
            Some(_) => {
                let (place, ty, depth) = self.cell(name)?;
                self.term(Expr { kind: ExprKind::Resource(place), ty }, depth)
            }
            None => Err(self.unknown_name(name)),
        }
    }

    fn unknown_name(&self, name: &Token) -> Problem {
        let shared = self.names.meanings.keys().map(|name| &**name);
        let built_in = Builtin::VARIANTS.iter().copied().chain(["true", "false"]);
        let known = self.locals.names().chain(shared).chain(built_in);
        let label = if name.text == self.text.contents { "\"'text'\"" } else { "'text'" };
        self.problem(name.bytes(), format!("unknown name {}", quote(name.text)))
            .or_help(did_you_mean(name.text, known))
            .or_help(guesses::for_word(name.text).filter(|_| name.text == "await"))
            .help(format!("expected a resource, a param or a local; a label is written {label}"))
    }

    /// The resource called `name` with any key after it; also its type and the key's depth.
    pub fn place(&mut self, name: &Token) -> Checked<(Place, Type, u32)> {
        let (resource, ty, keyed) = self.resource(name)?;
        if !self.eat("[") {
            return Ok((Place { resource, key: None }, ty, 0));
        }
        if !keyed {
            return Err(self.not_keyed(name));
        }
        let key = self.enclosed()?;
        self.expect("]")?;
        let depth = key.depth + 1;
        let key = Some(Box::new(self.convert(key, Type::Integer, name.text)?));
        Ok((Place { resource, key }, ty, depth))
    }

    /// Like [`place`](Self::place), where only one value will do.
    pub fn cell(&mut self, name: &Token) -> Checked<(Place, Type, u32)> {
        let (id, _, keyed) = self.resource(name)?;
        if self.names.queues.contains_key(&id) {
            return Err(self
                .problem(name.bytes(), format!("{} is a queue", quote(name.text)))
                .help("change it with `send`, `receive` or `reset`"));
        }
        if keyed && self.token.text != "[" {
            let message = format!("{} is keyed, so it needs a key", quote(name.text));
            let example = quote(&format!("{}[1]", name.text));
            return Err(self.problem(name.bytes(), message).help(format!("for example {example}")));
        }
        self.place(name)
    }

    pub fn not_keyed(&self, name: &Token) -> Problem {
        let is_queue = self.queue(name).is_ok();
        self.problem(name.bytes(), format!("{} has no keys", quote(name.text)))
            .or_help(is_queue.then(|| "count a queue's items with `len(…)`".to_owned()))
            .help("declare it with `keyed = true`")
    }

    /// The id and type of the resource called `name`, and whether it is keyed.
    pub fn resource(&self, name: &Token) -> Checked<(ResourceId, Type, bool)> {
        let problem =
            |fault: &str| self.problem(name.bytes(), format!("{} {fault}", quote(name.text)));
        match self.names.meanings.get(name.text) {
            Some(&Meaning::Resource { id, ty, keyed }) => Ok((id, ty, keyed)),
            Some(Meaning::Faulty) => Err(Problem::consequence()),
            Some(Meaning::Param { .. }) => Err(problem("is a param, not a resource")),
            None if self.locals.get(name.text).is_some() => {
                Err(problem("is a local, not a resource").help("change a local with `read`"))
            }
            None => {
                let resources = (self.names.meanings.iter())
                    .filter(|(_, meaning)| matches!(meaning, Meaning::Resource { .. }));
                Err(problem("is not a resource")
                    .or_help(did_you_mean(name.text, resources.map(|(name, _)| &**name)))
                    .help("declare it under `[resources]`"))
            }
        }
    }
}
