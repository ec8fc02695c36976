//! TOML values that own their text and know where they were written.

use crate::scenario::{
    Span,
    error::{Checked, Problem, quote},
    grouped,
    keys::{self, Key},
    limits,
    suggest::unknown,
};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use std::ops::Range;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};
use toml_parser::{Source, lexer::TokenKind};

/// Keys and their values, in file order.
pub type Table = IndexMap<Box<str>, Node, FxBuildHasher>;

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    /// Where the value was written.
    pub span: Span,
    /// Where its key was written; for an item of a list, the list's key.
    pub key: Span,
}

#[derive(Clone, Debug)]
pub enum Value {
    Text(Box<str>),
    Integer(i64),
    Number(f64),
    Bool(bool),
    List(Vec<Node>),
    Table(Box<Table>),
}

impl Node {
    /// Says that this value is not the `wanted` kind of thing.
    pub fn expected(&self, wanted: &str) -> Problem {
        let found = match &self.value {
            Value::Text(text) => format!("the string {}", quote(text)),
            Value::Integer(integer) => format!("the integer `{integer}`"),
            Value::Number(number) => format!("the number `{number:?}`"),
            Value::Bool(bool) => format!("`{bool}`"),
            Value::List(_) => "a list".to_owned(),
            Value::Table(_) => "a table".to_owned(),
        };
        Problem::new(self.span, format!("expected {wanted}, found {found}"))
    }

    pub fn as_table(&self) -> Option<&Table> {
        match &self.value {
            Value::Table(table) => Some(table),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn table(&self) -> Checked<&Table> {
        self.as_table().ok_or_else(|| self.expected("a table"))
    }

    pub fn text(&self) -> Checked<&str> {
        self.as_text().ok_or_else(|| self.expected("a string"))
    }

    /// Checks that `name`, this node's key, is one of `allowed`.
    pub fn require_key(&self, name: &str, allowed: &'static [Key]) -> Checked<()> {
        if keys::names(allowed).any(|known| known == name) {
            return Ok(());
        }
        Err(unknown("key", name, keys::names(allowed)).at(self.key))
    }

    /// A table whose only entry is this node, under `name`.
    pub fn under(self, name: &str) -> Self {
        let (span, key) = (self.span, self.key);
        let value = Value::Table(Box::new(Table::from_iter([(name.into(), self)])));
        Self { value, span, key }
    }
}

pub fn parse_table(source: u32, text: &str) -> Checked<Table> {
    let converter = Converter { source, offset: 0 };
    let mut tokens = Source::new(text).lex().filter(|token| token.kind() != TokenKind::Whitespace);
    // Each token has a byte at least, so only a long text needs counting.
    if text.len() > limits::TOML_TOKENS
        && let Some(excess) = tokens.nth(limits::TOML_TOKENS)
    {
        let (most, at) = (grouped(&limits::TOML_TOKENS.to_string()), excess.span().start());
        let message = format!("past the limit of {most} keys, values, signs and line ends");
        return Err(Problem::new(converter.span(at..at), message));
    }
    let table = DeTable::parse(text).map_err(|error| converter.syntax_problem(text, &error))?;
    converter.table(table.into_inner())
}

/// Reads `text`, which starts at `offset` in the same source as `key`, as one TOML value.
pub fn parse_value(key: Span, offset: usize, text: &str) -> Checked<Node> {
    let source = key.source;
    let converter = Converter { source, offset };
    let value = DeValue::parse(text).map_err(|error| converter.syntax_problem(text, &error))?;
    converter.node(key, value)
}

/// Converts the TOML library's values, which start at `offset` in `source`.
struct Converter {
    source: u32,
    offset: usize,
}

impl Converter {
    fn span(&self, bytes: Range<usize>) -> Span {
        Span::new(self.source, bytes.start + self.offset..bytes.end + self.offset)
    }

    fn syntax_problem(&self, text: &str, error: &toml::de::Error) -> Problem {
        let bytes = error.span().unwrap_or_default();
        let found = quote(text.get(bytes.clone()).unwrap_or_default());
        let line_start =
            text.get(..bytes.start).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        let span = self.span(bytes);
        let problem = match error.message() {
            "duplicate key" => Problem::new(span, format!("{found} is defined twice")),
            message if message.contains("recurs") => {
                Problem::new(span, "past the limit on the nesting of TOML values")
            }
            message if message.starts_with("invalid unquoted key") => {
                Problem::new(span, "invalid TOML: this key needs quotes")
                    .or_help(pasting_mishap(line))
                    .help("write a name with `::`, spaces or accents as `\"pkg::name\"`")
            }
            message => Problem::new(span, format!("invalid TOML: {message}")),
        };
        problem.or_help(pasting_mishap(line))
    }

    fn table(&self, entries: DeTable) -> Checked<Table> {
        let mut table = Table::with_capacity_and_hasher(entries.len(), FxBuildHasher);
        for (key, value) in entries {
            let node = self.node(self.span(key.span()), value)?;
            table.insert(key.into_inner().into(), node);
        }
        Ok(table)
    }

    fn node(&self, key: Span, value: Spanned<DeValue>) -> Checked<Node> {
        let span = self.span(value.span());
        let out_of_range = || Problem::new(span, "this number is past the limit of 64 bits");
        let value = match value.into_inner() {
            DeValue::String(text) => Value::Text(text.into()),
            DeValue::Integer(integer) => i64::from_str_radix(integer.as_str(), integer.radix())
                .map(Value::Integer)
                .map_err(|_| out_of_range())?,
            DeValue::Float(number) => match number.as_str().parse() {
                Ok(number) if f64::is_finite(number) => Value::Number(number),
                _ => return Err(Problem::new(span, "expected a finite number")),
            },
            DeValue::Boolean(bool) => Value::Bool(bool),
            DeValue::Datetime(_) => {
                return Err(Problem::new(span, "no key takes a date or a time of day")
                    .help("write a time as a duration since midnight, such as \"23h59m\""));
            }
            DeValue::Array(items) => {
                let items = items.into_iter().map(|item| self.node(key, item));
                Value::List(items.collect::<Checked<_>>()?)
            }
            DeValue::Table(entries) => Value::Table(Box::new(self.table(entries)?)),
        };
        Ok(Node { value, span, key })
    }
}

/// What copying from a page may have put in a `line` that is not TOML.
fn pasting_mishap(line: &str) -> Option<String> {
    if line.starts_with("```") {
        return Some("remove the Markdown fence around the file".to_owned());
    }
    let is_lookalike = |c: &char| c.is_whitespace() && !c.is_ascii() || "“”‘’\u{200b}".contains(*c);
    let code = line.chars().find(is_lookalike)? as u32;
    Some(format!("this line has U+{code:04X}; TOML takes only plain spaces and straight quotes"))
}
