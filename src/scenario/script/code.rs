//! `call`, which reads a piece of `[code]` anew each time, as a block of its caller.

use super::{
    Names, Text,
    lexer::Token,
    parser::{Parser, Within},
    typing::Term,
};
use crate::scenario::{
    Action, Step,
    error::{Checked, Problem, quote},
    limits,
    suggest::unknown,
};
use std::{mem::take, rc::Rc};

/// A piece of `[code]`.
pub struct Routine {
    source: Rc<Source>,
    state: State,
}

struct Source {
    takes: Vec<String>,
    contents: String,
    /// Where the contents stand in the file.
    places: Text<'static>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Uncalled,
    BeingRead,
    Sound,
    /// Its fault has been reported.
    Faulty,
}

impl Routine {
    /// Without `text`, its definition has a fault.
    pub fn new(takes: Vec<String>, text: Option<Text>) -> Self {
        let state = if text.is_some() { State::Uncalled } else { State::Faulty };
        let text = text.unwrap_or(Text::unplaced(""));
        let source = Source { takes, contents: text.contents.to_owned(), places: text.with("") };
        Self { source: source.into(), state }
    }
}

/// Checks the routine at `index` if no call has. One with arguments needs a call for their types.
pub fn check_uncalled(index: usize, names: &mut Names) -> Checked<()> {
    let routine = &names.code[index];
    if routine.state == State::Uncalled && routine.source.takes.is_empty() {
        Parser::new(Text::unplaced(""), names).expand(index, Vec::new())?;
    }
    Ok(())
}

impl Parser<'_> {
    /// The rest of a `call` step.
    pub fn call_code(&mut self) -> Checked<Action> {
        let name = self.name("the name of some `[code]`")?;
        let Some((index, _, routine)) = self.names.code.get_full(name.text) else {
            return Err(self.unknown_code(&name));
        };
        let source = routine.source.clone();
        match routine.state {
            State::Uncalled | State::Sound => {}
            State::Faulty => return Err(Problem::consequence()),
            State::BeingRead => {
                let message = format!("{} calls itself", quote(name.text));
                return Err(self.problem(name.bytes(), message).help("use `while` or `repeat`"));
            }
        }
        let takes: Vec<_> = source.takes.iter().map(String::as_str).collect();
        let arguments = if self.eat("(") {
            self.arguments(&name, &takes)?
        } else if takes.is_empty() {
            Vec::new()
        } else {
            return Err(self.wrong_arguments(&name, &takes));
        };
        self.check_depth(self.blocks + 1, "calls and blocks")?;
        self.names.called += source.contents.len();
        if self.names.called > limits::CALLED_BYTES {
            let most = limits::CALLED_BYTES >> 20;
            let message = format!("written out, the calls are past the limit of {most} MiB");
            return Err(self.problem(name.bytes(), message));
        }
        let body = self.expand(index, arguments)?;
        Ok(Action::Call { name: name.text.into(), arguments: takes.len(), body })
    }

    fn unknown_code(&self, name: &Token) -> Problem {
        unknown("code", name.text, self.names.code.keys().map(|name| &**name))
            .at(self.text.span(name.bytes()))
            .help("name its steps under `[code]`")
    }

    /// The steps of the routine at `index`, after a `read` for each argument.
    fn expand(&mut self, index: usize, arguments: Vec<Term>) -> Checked<Vec<Step>> {
        let source = self.names.code[index].source.clone();
        self.names.code[index].state = State::BeingRead;
        let mut inner = Parser::new(source.places.with(&source.contents), self.names);
        inner.locals.all = take(&mut self.locals.all);
        (inner.blocks, inner.unreachable) = (self.blocks + 1, self.unreachable);
        inner.within = Within { a_call: true, ..Within::default() };
        let mut body = Vec::new();
        for (name, Term { expr: value, bytes, .. }) in source.takes.iter().zip(arguments) {
            body.push(Step {
                action: Action::Read { local: inner.locals.assign(name, value.ty), value },
                text: format!("{name} = {}", &self.text.contents[bytes.clone()]).into(),
                span: self.text.span(bytes),
            });
        }
        let steps = inner.steps().and_then(|steps| inner.expect_end("a step").map(|()| steps));
        self.locals.all = inner.locals.all;
        self.names.code[index].state = if steps.is_ok() { State::Sound } else { State::Faulty };
        body.append(&mut steps?);
        Ok(body)
    }
}
