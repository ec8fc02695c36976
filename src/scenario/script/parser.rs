//! The parser's state and its moves over tokens.

use super::{
    Names, Text, guesses,
    lexer::{Kind, Token, token_at},
    locals::Locals,
};
use crate::scenario::{
    error::{Checked, Problem, quote},
    grouped, limits,
};
use std::ops::Range;

pub struct Parser<'a> {
    pub text: Text<'a>,
    pub names: &'a mut Names,
    pub locals: Locals<'a>,
    /// The next token.
    pub token: Token<'a>,
    /// Where the token before it ends.
    pub end: usize,
    /// How many blocks are open.
    pub blocks: u32,
    /// How many expressions are open.
    pub expressions: u32,
    /// How many brackets are open. Inside one, a line's end is only a space.
    pub brackets: u32,
    /// Whether a constant condition rules out these steps, so that their values do not matter.
    pub unreachable: bool,
    pub within: Within,
}

/// What is around a step, as far out as its call, task or teardown block.
#[derive(Clone, Copy, Default)]
pub struct Within {
    pub a_call: bool,
    pub a_loop: bool,
    /// Whether the innermost loop has had a `break`.
    pub has_broken: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: Text<'a>, names: &'a mut Names) -> Self {
        Self {
            token: token_at(text.contents, 0),
            text,
            names,
            locals: Locals::default(),
            end: 0,
            blocks: 0,
            expressions: 0,
            brackets: 0,
            unreachable: false,
            within: Within::default(),
        }
    }

    pub fn advance(&mut self) -> Token<'a> {
        self.end = self.token.bytes().end;
        let passed = std::mem::replace(&mut self.token, token_at(self.text.contents, self.end));
        if self.brackets > 0 {
            self.skip_line_ends();
        }
        passed
    }

    pub fn count_terms(&mut self, added: usize) -> Checked<()> {
        self.names.terms += added;
        if self.names.terms > limits::TERMS {
            let most = grouped(&limits::TERMS.to_string());
            let message = format!("the scenario is past the limit of {most} steps and operands");
            let problem = self.problem(self.token.bytes(), message);
            return Err(problem.help("params and calls count in full wherever they are used"));
        }
        Ok(())
    }

    /// The token after the next.
    pub fn peek(&self) -> Token<'a> {
        token_at(self.text.contents, self.token.bytes().end)
    }

    pub fn skip_line_ends(&mut self) {
        while self.token.kind == Kind::LineEnd {
            self.token = token_at(self.text.contents, self.token.bytes().end);
        }
    }

    /// Passes the next token if it is this word or symbol.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.token.text == text;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, symbol: &str) -> Checked<()> {
        if self.eat(symbol) {
            return Ok(());
        }
        Err(self.expected(&quote(symbol)))
    }

    pub fn expect_end(&self, otherwise: &str) -> Checked<()> {
        match self.token.kind {
            Kind::End => Ok(()),
            _ => Err(self.expected(otherwise)),
        }
    }

    pub fn name(&mut self, wanted: &str) -> Checked<Token<'a>> {
        match self.token.kind {
            Kind::Name => Ok(self.advance()),
            _ => Err(self.expected(wanted)),
        }
    }

    /// Says that the next token is not the `wanted` thing.
    pub fn expected(&self, wanted: &str) -> Problem {
        let guess = guesses::for_symbol(self.text.contents, self.token.start);
        let found = match &self.token.kind {
            Kind::Invalid(reason) => {
                return self.problem(self.token.bytes(), reason).or_help(guess);
            }
            Kind::LineEnd | Kind::End => {
                return self.problem(self.end..self.end, format!("expected {wanted} after this"));
            }
            _ => quote(self.token.text),
        };
        let problem = self.problem(self.token.bytes(), format!("expected {wanted}, found {found}"));
        match self.token.text {
            "=" => problem.help("compare with `==`"),
            _ => problem.or_help(guess),
        }
    }

    pub fn problem(&self, bytes: Range<usize>, message: impl Into<String>) -> Problem {
        Problem::new(self.text.span(bytes), message)
    }

    /// The text of `bytes`, for a message.
    pub fn quoted(&self, bytes: &Range<usize>) -> String {
        quote(&self.text.contents[bytes.clone()])
    }

    /// Refuses `things` that are nested too deep for the recursive walks over them.
    pub fn check_depth(&self, depth: u32, things: &str) -> Checked<()> {
        if depth > limits::NESTING {
            let message = format!("{things} are nested past the limit of {}", limits::NESTING);
            return Err(self.problem(self.token.bytes(), message));
        }
        Ok(())
    }
}
