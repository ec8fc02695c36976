//! Expressions and indented lines, for any of the languages that an export writes.

use crate::scenario::{Comparison, Word, to_number};
use std::fmt::Write;

/// An expression in some language, which knows where it needs parentheses.
#[derive(Clone, Debug)]
pub(super) enum Code {
    Atom(String),
    /// A receiver, a function and its arguments.
    Call(Option<Box<Code>>, String, Vec<Code>),
    Not(Box<Code>),
    Infix(Operator, Box<[Code; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Or,
    And,
    Compare(Comparison),
    Sum(char),
    Product(char),
}

impl Operator {
    pub fn precedence(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::Compare(_) => 3,
            Self::Sum(_) => 4,
            Self::Product(_) => 5,
        }
    }

    /// Whether the operand on the left (0) or the right (1) needs parentheses.
    pub fn encloses(self, side: usize, operand: &Code) -> bool {
        match operand {
            // Comparisons do not chain.
            Code::Infix(Self::Compare(_), _) if matches!(self, Self::Compare(_)) => true,
            Code::Infix(inner, _) => inner.precedence() < self.precedence() + side as u8,
            Code::Atom(text) => side == 1 && self.precedence() > 3 && text.starts_with('-'),
            _ => false,
        }
    }
}

impl Code {
    pub fn atom(text: impl ToString) -> Self {
        Self::Atom(text.to_string())
    }

    pub fn call(function: &str, arguments: impl Into<Vec<Self>>) -> Self {
        Self::Call(None, function.into(), arguments.into())
    }

    pub fn method(self, name: &str, arguments: impl Into<Vec<Self>>) -> Self {
        Self::Call(Some(self.into()), name.into(), arguments.into())
    }

    pub fn infix(self, operator: Operator, right: Self) -> Self {
        Self::Infix(operator, [self, right].into())
    }

    pub fn equals(self, right: Self) -> Self {
        self.infix(Operator::Compare(Comparison::Equal), right)
    }

    /// The opposite condition, as a person would write it.
    pub fn negated(self) -> Self {
        use Comparison::*;
        match self {
            Self::Not(inner) => *inner,
            Self::Infix(Operator::Compare(comparison), pair) => {
                let opposite = match comparison {
                    Less => AtLeast,
                    AtLeast => Less,
                    Greater => AtMost,
                    AtMost => Greater,
                    Equal => Unequal,
                    Unequal => Equal,
                };
                Self::Infix(Operator::Compare(opposite), pair)
            }
            other => Self::Not(other.into()),
        }
    }

    /// As Python and scenarios write it.
    pub fn in_words(&self) -> String {
        self.spelled(&Spelling { or: "or", and: "and", not: "not ", equality: "" })
    }

    /// As TypeScript writes it.
    pub fn in_symbols(&self) -> String {
        self.spelled(&Spelling { or: "||", and: "&&", not: "!", equality: "=" })
    }

    fn spelled(&self, spelling: &Spelling) -> String {
        let plain = |code: &Self| code.spelled(spelling);
        let enclosed =
            |code: &Self, enclose| if enclose { format!("({})", plain(code)) } else { plain(code) };
        match self {
            Self::Atom(text) => text.clone(),
            Self::Call(receiver, name, arguments) => {
                let receiver = receiver.as_ref().map(|it| plain(it) + ".");
                let arguments: Vec<_> = arguments.iter().map(plain).collect();
                format!("{}{name}({})", receiver.unwrap_or_default(), arguments.join(", "))
            }
            Self::Not(inner) => {
                format!("{}{}", spelling.not, enclosed(inner, matches!(**inner, Self::Infix(..))))
            }
            Self::Infix(operator, pair) => {
                let [left, right] = [0, 1].map(|side| {
                    let loose_not = matches!(pair[side], Self::Not(_)) && operator.precedence() > 2;
                    enclosed(&pair[side], loose_not || operator.encloses(side, &pair[side]))
                });
                match operator {
                    Operator::Or => format!("{left} {} {right}", spelling.or),
                    Operator::And => format!("{left} {} {right}", spelling.and),
                    Operator::Compare(sign @ (Comparison::Equal | Comparison::Unequal)) => {
                        format!("{left} {sign}{} {right}", spelling.equality)
                    }
                    Operator::Compare(sign) => format!("{left} {sign} {right}"),
                    Operator::Sum(sign) | Operator::Product(sign) => {
                        format!("{left} {sign} {right}")
                    }
                }
            }
        }
    }
}

/// The operators that differ from one language to the next.
struct Spelling {
    or: &'static str,
    and: &'static str,
    not: &'static str,
    /// What follows `==` and `!=`.
    equality: &'static str,
}

/// A number with a decimal point, which keeps it from being read as an integer.
pub(super) fn number(word: Word) -> Code {
    let text = to_number(word).to_string();
    Code::Atom(if text.contains('.') { text } else { text + ".0" })
}

/// A duration as a multiple of the largest unit that fits. `names` holds those of an hour, a minute
/// and so on down to a nanosecond, and `import` is told which one is used.
pub(super) fn in_units(
    nanos: Word,
    names: [&'static str; 6],
    import: impl FnOnce(&'static str) -> &'static str,
) -> Code {
    let sizes = [3_600_000_000_000, 60_000_000_000, 1_000_000_000, 1_000_000, 1_000, 1];
    let index = sizes.iter().position(|size| nanos % size == 0).unwrap_or(5);
    match (nanos / sizes[index], Code::atom(import(names[index]))) {
        (1, unit) => unit,
        (count, unit) => Code::atom(count).infix(Operator::Product('*'), unit),
    }
}

/// A string literal that means `text` in both Go and Python.
pub(super) fn quoted(text: &str) -> String {
    quoted_with(text, |c| format!("\\U{:08x}", c as u32))
}

/// A string literal, in a language that writes a character past U+FFFF as `escape` does.
pub(super) fn quoted_with(text: &str, escape: fn(char) -> String) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' => write!(literal, "\\{c}"),
            ' '..='~' => write!(literal, "{c}"),
            '\n' => write!(literal, "\\n"),
            _ if c.is_alphanumeric() => write!(literal, "{c}"),
            ..='\u{ffff}' => write!(literal, "\\u{:04x}", c as u32),
            _ => write!(literal, "{}", escape(c)),
        };
    }
    literal + "\""
}

/// Source text that is written a line at a time.
#[derive(Debug)]
pub(super) struct Lines {
    pub text: String,
    pub depth: usize,
    indent: &'static str,
}

impl Lines {
    pub fn new(indent: &'static str) -> Self {
        Self { text: String::new(), depth: 0, indent }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        if !line.as_ref().is_empty() {
            self.text.extend(std::iter::repeat_n(self.indent, self.depth));
        }
        self.text += line.as_ref();
        self.text.push('\n');
    }

    /// Writes a line and indents those after it.
    pub fn open(&mut self, line: impl AsRef<str>) {
        self.line(line);
        self.depth += 1;
    }

    /// Ends an indented part with a line that begins the next.
    pub fn reopen(&mut self, line: impl AsRef<str>) {
        self.depth -= 1;
        self.open(line);
    }

    /// Ends an indented part with a line.
    pub fn close(&mut self, line: impl AsRef<str>) {
        self.depth -= 1;
        self.line(line);
    }
}
