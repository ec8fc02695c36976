//! The grammar of steps.

use super::{
    check_name,
    lexer::{Kind, Token},
    locals::LocalSet,
    parser::Parser,
    typing::unary,
};
use crate::scenario::{
    Action, Change, Expr, STEPS, Step, Type, Unary,
    error::{Checked, Problem, quote},
    suggest::unknown,
};
use std::sync::Arc;

impl<'a> Parser<'a> {
    /// The steps up to a `}` or the end of the text.
    pub fn steps(&mut self) -> Checked<Vec<Step>> {
        let mut steps = Vec::new();
        let mut separated = true;
        loop {
            match self.token.text {
                "" | "}" => break,
                ";" | "\n" => {
                    self.advance();
                    separated = true;
                }
                _ if separated => {
                    steps.push(self.step()?);
                    separated = self.text.contents[..self.end].ends_with('}');
                }
                _ => return Err(self.expected("`;` or a new line")),
            }
        }
        steps.shrink_to_fit();
        Ok(steps)
    }

    fn step(&mut self) -> Checked<Step> {
        let keyword = self.name("a step")?;
        let mut action = self.head(&keyword)?;
        let head = keyword.start..self.end;
        self.fill_blocks(&mut action)?;
        Ok(Step {
            action,
            text: self.text.contents[head.clone()].into(),
            span: self.text.span(head),
        })
    }

    /// A step as far as its first `{`, with its blocks still empty.
    fn head(&mut self, keyword: &Token) -> Checked<Action> {
        let word = keyword.text;
        Ok(match word {
            "write" => self.write()?,
            "read" => self.read()?,
            "wait" => self.wait()?,
            "reset" | "lock" => {
                let name = self.name("a resource")?;
                let (place, ..) = self.place(&name)?;
                match word {
                    "reset" => Action::Reset(place),
                    _ => Action::Lock { place, body: Vec::new() },
                }
            }
            "expect" => {
                Action::Expect { condition: self.typed(Type::Bool, word)?, message: self.message() }
            }
            "work" => Action::Work(self.at_least(0, Type::Duration, word)?),
            "sleep" => Action::Sleep(self.at_least(0, Type::Duration, word)?),
            "spawn" => Action::Spawn(Vec::new()),
            "join" => Action::Join,
            "cancel" => Action::Cancel,
            "defer" => Action::Defer(Vec::new()),
            "cleanup" => Action::Cleanup(Vec::new()),
            "if" => Action::If {
                condition: self.typed(Type::Bool, word)?,
                then: Vec::new(),
                otherwise: Vec::new(),
            },
            "repeat" => {
                Action::Repeat { times: self.at_least(0, Type::Integer, word)?, body: Vec::new() }
            }
            "while" => Action::While { condition: self.typed(Type::Bool, word)?, body: Vec::new() },
            "crash" => Action::Crash { message: self.message() },
            _ => return Err(self.unknown_step(keyword)),
        })
    }

    fn unknown_step(&self, keyword: &Token) -> Problem {
        let meant = match keyword.text {
            "assert" | "require" | "check" => Some("expect"),
            "set" => Some("write"),
            "let" | "var" => Some("read"),
            "go" | "async" => Some("spawn"),
            "await" | "poll" => Some("wait"),
            "panic" | "throw" | "raise" => Some("crash"),
            "for" | "loop" => Some("repeat"),
            _ if matches!(self.token.text, "=" | "+=" | "-=" | "[") => Some("write"),
            _ => None,
        };
        let known = STEPS.iter().copied().filter(|&step| meant.is_none_or(|meant| meant == step));
        unknown("step", keyword.text, known).at(self.text.span(keyword.bytes()))
    }

    fn fill_blocks(&mut self, action: &mut Action) -> Checked<()> {
        let (body, runs, surely_now) = match action {
            Action::If { condition, then, otherwise } => {
                let constant = condition.constant();
                let (set_by_then, set_by_else);
                (*then, set_by_then) = self.branch(constant != Some(0), Self::block)?;
                (*otherwise, set_by_else) = self.branch(constant != Some(1), Self::otherwise)?;
                self.locals.set.extend(set_by_then.intersection(&set_by_else));
                return Ok(());
            }
            Action::Lock { body, .. } => (body, true, true),
            Action::Repeat { times, body } => {
                (body, times.constant() != Some(0), times.constant() > Some(0))
            }
            Action::While { condition, body } => (body, condition.constant() != Some(0), false),
            Action::Spawn(body) | Action::Defer(body) | Action::Cleanup(body) => {
                (body, true, false)
            }
            Action::Write { .. }
            | Action::Reset(_)
            | Action::Read { .. }
            | Action::Expect { .. }
            | Action::Work(_)
            | Action::Sleep(_)
            | Action::Wait { .. }
            | Action::Join
            | Action::Cancel
            | Action::Crash { .. } => return Ok(()),
        };
        let set_inside;
        (*body, set_inside) = self.branch(runs, Self::block)?;
        if surely_now {
            self.locals.set.extend(set_inside);
        }
        Ok(())
    }

    /// Steps that may not run, and the locals that they would set. Those that cannot run, say
    /// because of a param, are checked for names and types and then dropped.
    fn branch(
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

    fn block(&mut self) -> Checked<Vec<Step>> {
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

    fn write(&mut self) -> Checked<Action> {
        let name = self.name("a resource")?;
        let (place, ty, _) = self.cell(&name)?;
        let change = match self.token.text {
            "=" => Change::Set,
            "+=" => Change::Add,
            "-=" => Change::Subtract,
            _ => return Err(self.expected("`=`, `+=` or `-=`")),
        };
        if change != Change::Set && matches!(ty, Type::Bool | Type::Label) {
            return Err(self.expected(&format!(
                "`=`, as {} is {}",
                quote(name.text),
                ty.with_article()
            )));
        }
        self.advance();
        let term = self.expression()?;
        let value = match (ty, term.expr.ty, change) {
            (Type::Integer, Type::Number, Change::Set) => unary(Unary::Floor, term.expr, ty),
            (Type::Integer, Type::Number, _) => term.expr,
            _ => self.convert(term, ty, name.text)?,
        };
        Ok(Action::Write { place, change, value })
    }

    fn read(&mut self) -> Checked<Action> {
        let name: Token<'a> = self.name("a name for the local")?;
        check_name(name.text, self.text.span(name.bytes()))?;
        if self.names.meanings.contains_key(name.text) {
            let message = format!("{} is already a resource or a param", quote(name.text));
            return Err(self
                .problem(name.bytes(), message)
                .help("a local needs a name of its own: `read seen = …`"));
        }
        self.expect("=")?;
        let value = match self.locals.get(name.text) {
            Some((_, ty)) => self.typed(ty, name.text)?,
            None => self.expression()?.expr,
        };
        let local = self.locals.assign(name.text, value.ty);
        Ok(Action::Read { local, value })
    }

    fn wait(&mut self) -> Checked<Action> {
        let start = self.token.start;
        let condition = self.typed(Type::Bool, "wait")?;
        let bytes = start..self.end;
        let (mut every, mut timeout) = (None, None);
        loop {
            if every.is_none() && self.eat("every") {
                every = Some(self.at_least(1, Type::Duration, "every")?);
            } else if timeout.is_none() && self.eat("timeout") {
                timeout = Some(self.at_least(0, Type::Duration, "timeout")?);
            } else if self.token.kind == Kind::Name {
                return Err(self.expected("one `every`, one `timeout` or the end of the step"));
            } else {
                break;
            }
        }
        if every.is_none() && condition.is_volatile() {
            let message =
                format!("{} uses `now` or a draw, so `wait` needs `every`", self.quoted(&bytes));
            return Err(self
                .problem(bytes, message)
                .help("no write would wake it; poll with `every 1ms`"));
        }
        Ok(Action::Wait { condition, every, timeout })
    }

    /// An integer or a duration that, if it is constant, is at least `least`, which is 0 or 1.
    fn at_least(&mut self, least: i64, ty: Type, user: &str) -> Checked<Expr> {
        let start = self.token.start;
        let value = self.typed(ty, user)?;
        if !self.unreachable && value.constant().is_some_and(|word| word < least) {
            let (bytes, fault) =
                (start..self.end, if least == 0 { "negative" } else { "not positive" });
            let message = format!("`{user}` cannot take {}, which is {fault}", self.quoted(&bytes));
            return Err(self.problem(bytes, message));
        }
        Ok(value)
    }

    fn message(&mut self) -> Option<Arc<str>> {
        let Kind::Quoted(message) = &self.token.kind else {
            return None;
        };
        let message = message.as_str().into();
        self.advance();
        Some(message)
    }
}
