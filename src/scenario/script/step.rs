//! The grammar of steps.

use super::{
    check_name, guesses,
    lexer::{Kind, Token},
    parser::Parser,
    typing::unary,
};
use crate::scenario::{
    Action, Change, Expr, Place, STEPS, Scope, Step, TaskName, Timeout, Type, Unary, Until,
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

    pub fn step(&mut self) -> Checked<Step> {
        self.count_terms(1)?;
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
            "reset" => Action::Reset(self.named_place()?),
            "notify" => Action::Notify(self.named_place()?),
            "lock" => {
                let place = self.named_place()?;
                Action::Lock { place, shared: self.eat("shared"), body: Vec::new() }
            }
            "send" => self.send()?,
            "receive" => self.receive()?,
            "select" => Action::Select { cases: Vec::new(), after: None, otherwise: Vec::new() },
            "call" => self.call_code()?,
            "expect" => {
                Action::Expect { condition: self.typed(Type::Bool, word)?, message: self.message() }
            }
            "work" => Action::Work(self.at_least(0, Type::Duration, word)?),
            "sleep" => Action::Sleep(self.at_least(0, Type::Duration, word)?),
            "advance" => Action::Advance(self.at_least(0, Type::Duration, word)?),
            "spawn" => {
                Action::Spawn { name: self.task_name(true)?, scope: Scope::Test, body: Vec::new() }
            }
            "join" => Action::Join(self.task_name(false)?),
            "cancel" => Action::Cancel(self.task_name(false)?),
            "break" if !self.within.a_loop => {
                return Err(self
                    .problem(keyword.bytes(), "`break` needs a `repeat` or a `while` around it")
                    .help("`return` leaves a call, a task, a hook or a body"));
            }
            "break" => {
                self.within.has_broken = true;
                Action::Break
            }
            "return" if !matches!(self.token.text, "" | "\n" | ";" | "}") => {
                let problem = self.expected("`;` or a new line");
                return Err(problem.help("`return` takes no value; write a result to a resource"));
            }
            "return" => Action::Return,
            "defer" if self.within.a_call => {
                return Err(self
                    .problem(keyword.bytes(), "`defer` cannot stand directly in `[code]`")
                    .help("use `cleanup`, which runs when the test ends"));
            }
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

    pub fn unknown_step(&self, keyword: &Token) -> Problem {
        let word = keyword.text;
        let assigns = matches!(self.token.text, "=" | "+=" | "-=" | "[");
        let meant = guesses::step_for(word).or(assigns.then_some("write"));
        let advice = match meant {
            Some(_) => None,
            None if self.names.code.contains_key(word) => {
                Some(format!("run it with {}", quote(&format!("call {word}"))))
            }
            None => guesses::for_symbol(self.text.contents, self.token.start)
                .or_else(|| guesses::for_word(word)),
        };
        let problem = match advice {
            Some(advice) => Problem::unplaced(format!("unknown step {}", quote(word))).help(advice),
            None => {
                let known = STEPS.iter().copied();
                unknown("step", word, known.filter(|&it| meant.is_none_or(|meant| meant == it)))
            }
        };
        problem.at(self.text.span(keyword.bytes()))
    }

    /// The name of a task, if one comes next.
    fn task_name(&mut self, spawns: bool) -> Checked<Option<TaskName>> {
        if self.token.kind != Kind::Name {
            return Ok(None);
        }
        let name = self.advance();
        self.names.task(name.text, self.text.span(name.bytes()), spawns).map(Some)
    }

    fn named_place(&mut self) -> Checked<Place> {
        let name = self.name("a resource")?;
        Ok(self.place(&name)?.0)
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
        let name = self.local_name()?;
        self.expect("=")?;
        let value = match self.locals.get(name.text) {
            Some((_, ty)) => self.typed(ty, name.text)?,
            None => self.expression()?.expr,
        };
        let local = self.locals.assign(name.text, value.ty);
        Ok(Action::Read { local, value })
    }

    /// The name of a local that is about to be set.
    pub fn local_name(&mut self) -> Checked<Token<'a>> {
        let name = self.name("a name for the local")?;
        check_name(name.text, self.text.span(name.bytes()))?;
        if self.names.meanings.contains_key(name.text) {
            let message = format!("{} is already a resource or a param", quote(name.text));
            return Err(self
                .problem(name.bytes(), message)
                .help("a local needs a name of its own: `read seen = …`"));
        }
        Ok(name)
    }

    /// Whether the next word is the `for` of `wait for`, and not a value of that name.
    fn is_for(&self) -> bool {
        let is_value = self.names.meanings.contains_key("for") || self.locals.get("for").is_some();
        let next = self.peek();
        self.token.text == "for"
            && next.kind == Kind::Name
            && !(is_value && matches!(next.text, "and" | "or" | "every" | "timeout"))
    }

    fn wait(&mut self) -> Checked<Action> {
        if self.is_for() {
            self.advance();
            let until = Until::Notified(self.named_place()?);
            return Ok(Action::Wait { until, timeout: self.timeout()? });
        }
        let start = self.token.start;
        let condition = self.typed(Type::Bool, "wait")?;
        let bytes = start..self.end;
        let (mut every, mut after) = (None, None);
        loop {
            if every.is_none() && self.eat("every") {
                every = Some(self.at_least(1, Type::Duration, "every")?);
            } else if after.is_none() && self.eat("timeout") {
                after = Some(self.at_least(0, Type::Duration, "timeout")?);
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
        let until = Until::Holds { condition, every };
        Ok(Action::Wait { until, timeout: self.with_message(after)? })
    }

    /// Any `timeout`, with its message.
    pub fn timeout(&mut self) -> Checked<Option<Timeout>> {
        let after = self.eat("timeout").then(|| self.at_least(0, Type::Duration, "timeout"));
        self.with_message(after.transpose()?)
    }

    fn with_message(&mut self, after: Option<Expr>) -> Checked<Option<Timeout>> {
        if after.is_none() && matches!(self.token.kind, Kind::Quoted(_)) {
            return Err(self
                .problem(self.token.bytes(), "this step never gives up, so it takes no message")
                .help("put a limit before the message, as in `timeout 5s`"));
        }
        Ok(after.map(|after| Timeout { after, message: self.message() }))
    }

    /// An integer or a duration that, if it is constant, is at least `least`, which is 0 or 1.
    pub fn at_least(&mut self, least: i64, ty: Type, user: &str) -> Checked<Expr> {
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
