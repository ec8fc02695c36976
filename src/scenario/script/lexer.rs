//! From the text of steps to tokens.

use crate::scenario::{Type, Word, duration::leading_duration, error::quote, from_number};
use std::ops::Range;
use unicode_ident::{is_xid_continue, is_xid_start};

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 22] = [
    "==", "!=", "<=", ">=", "+=", "-=", "=", "<", ">", "+", "-", "*", "/", "%", "(", ")", "[", "]",
    "{", "}", ",", ";",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Name,
    Symbol,
    /// A number or a duration.
    Literal(Type, Word),
    /// A label or a message, without its quotes.
    Quoted(String),
    LineEnd,
    End,
    /// Not a token, for the given reason.
    Invalid(String),
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn bytes(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// The first token of `text` at or after `from`.
pub fn token_at(text: &str, from: usize) -> Token<'_> {
    let mut rest = text[from..].trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
    if rest.starts_with('#') {
        rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
    }
    let (kind, length) = match rest.chars().next() {
        None => (Kind::End, 0),
        Some('\n') => (Kind::LineEnd, 1),
        Some(mark @ ('"' | '\'')) => quoted(rest, mark),
        Some(_) if starts_with_digit(rest.strip_prefix('.').unwrap_or(rest)) => literal(rest),
        Some(first) if starts_name(first) => (Kind::Name, name_length(rest)),
        Some(first) => match SYMBOLS.iter().find(|&&symbol| rest.starts_with(symbol)) {
            Some(symbol) => (Kind::Symbol, symbol.len()),
            None => (Kind::Invalid(stray(first)), first.len_utf8()),
        },
    };
    Token { kind, text: &rest[..length], start: text.len() - rest.len() }
}

/// Where each token of `text` from byte `from` on starts, and its text.
pub fn tokens(text: &str, from: usize) -> impl Iterator<Item = (usize, &str)> {
    let next = |token: &Token| Some(token_at(text, token.bytes().end));
    std::iter::successors(Some(token_at(text, from)), next)
        .take_while(|token| token.kind != Kind::End)
        .map(|token| (token.start, token.text))
}

/// The names in `text`, apart from those of functions.
pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let next = |token: &Token| token_at(text, token.bytes().end);
    std::iter::successors(Some(token_at(text, 0)), move |token| Some(next(token)))
        .take_while(|token| !matches!(token.kind, Kind::End | Kind::Invalid(_)))
        .filter(move |token| token.kind == Kind::Name && next(token).text != "(")
        .map(|token| token.text)
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && name_length(text) == text.len()
}

fn starts_name(character: char) -> bool {
    character == '_' || is_xid_start(character)
}

fn name_length(text: &str) -> usize {
    text.find(|c| !is_xid_continue(c)).unwrap_or(text.len())
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn stray(character: char) -> String {
    let advice = match character {
        '&' => "; write `and`",
        '|' => "; write `or`",
        '!' => "; write `not`",
        '“' | '”' | '‘' | '’' | '„' | '`' => "; write straight quotes",
        ':' => "; a block goes between `{` and `}`",
        _ => "",
    };
    let code = match character {
        ' '..='~' => String::new(),
        _ => format!(" (U+{:04X})", character as u32),
    };
    format!("unexpected {}{code}{advice}", quote(&character.to_string()))
}

/// A backslash is plain text, except before the closing mark or another backslash.
fn quoted(text: &str, mark: char) -> (Kind, usize) {
    let mut contents = String::new();
    let mut characters = text.char_indices().skip(1).peekable();
    while let Some((at, character)) = characters.next_if(|&(_, c)| c != '\n') {
        if character == mark {
            return (Kind::Quoted(contents), at + 1);
        }
        let escaped =
            characters.next_if(|&(_, next)| character == '\\' && (next == mark || next == '\\'));
        contents.push(escaped.map_or(character, |(_, next)| next));
    }
    let reason = format!("expected a closing `{mark}` on the same line");
    (Kind::Invalid(reason), 1)
}

fn literal(text: &str) -> (Kind, usize) {
    let length = number_length(text);
    let (digits, after) = (text[..length].replace('_', ""), &text[length..]);
    let invalid = |reason: &str| {
        let length = length + name_length(after);
        (Kind::Invalid(format!("cannot read {}: {reason}", quote(&text[..length]))), length)
    };
    match leading_duration(text) {
        Ok(Some((nanos, rest))) => {
            return (Kind::Literal(Type::Duration, nanos), text.len() - rest.len());
        }
        Err(reason) => return invalid(reason),
        Ok(None) if name_length(after) > 0 => {
            return invalid("the units are `ns`, `us`, `ms`, `s`, `m` and `h`");
        }
        Ok(None) => {}
    }
    let percent = percent_length(after);
    if percent == 0 && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return match digits.parse() {
            Ok(integer) => (Kind::Literal(Type::Integer, integer), length),
            Err(_) => invalid("it is past the limit of 64 bits"),
        };
    }
    // Shifting the exponent, unlike dividing, makes `0.7%` the same number as `0.007`.
    let shift = if percent > 0 { "e-2" } else { "" };
    match (digits + shift).parse() {
        Ok(number) if f64::is_finite(number) => {
            (Kind::Literal(Type::Number, from_number(number)), length + percent)
        }
        _ => invalid("expected a number such as `3`, `0.4` or `5%`"),
    }
}

fn number_length(text: &str) -> usize {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '_');
    let exponent = rest.strip_prefix(['e', 'E']);
    let exponent = exponent.map(|signed| signed.strip_prefix(['+', '-']).unwrap_or(signed));
    let rest = match exponent.filter(|digits| starts_with_digit(digits)) {
        Some(digits) => digits.trim_start_matches(|c: char| c.is_ascii_digit()),
        None => rest,
    };
    text.len() - rest.len()
}

/// The length of the percent sign that follows a number, or 0 if `%` is the remainder there.
fn percent_length(after: &str) -> usize {
    let Some(rest) = after.trim_start().strip_prefix('%') else {
        return 0;
    };
    let is_percent = if after.starts_with('%') {
        !rest.starts_with(|c| c == '(' || is_xid_continue(c))
    } else {
        rest.trim_start().chars().next().is_none_or(|c| c == ')' || c == ',')
    };
    if is_percent { after.len() - rest.len() } else { 0 }
}
