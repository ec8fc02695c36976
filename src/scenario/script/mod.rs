//! The language of steps and expressions, parsed and type-checked in one pass.

mod blocks;
mod calls;
mod code;
mod expression;
mod guesses;
mod lexer;
mod lists;
mod locals;
mod names;
mod parser;
mod queues;
mod step;
mod text;
mod typing;

pub(super) use calls::FUNCTIONS;
pub(super) use code::{Routine, check_uncalled};
pub(super) use lexer::names_in;
pub(crate) use lexer::tokens;
pub(super) use names::{KEYWORDS, Meaning, Names, QueueUse, check_name};
pub(super) use queues::infer_item_types;
pub(super) use text::Text;

use super::{Expr, Local, Script, Type, error::Checked};
use parser::Parser;

/// Reads a test's body, a hook or an actor, whose locals are numbered after those `taken`.
pub(super) fn script(text: Text, names: &mut Names, taken: Vec<Local>) -> Checked<Script> {
    let mut parser = Parser::new(text, names);
    parser.locals.all = taken;
    let steps = parser.steps()?;
    parser.expect_end("a step")?;
    Ok(Script { steps, locals: parser.locals.all })
}

/// Reads a string that holds one expression, of the `wanted` type for the named key if given.
pub(super) fn expression(
    text: Text,
    names: &mut Names,
    wanted: Option<(Type, &str)>,
) -> Checked<Expr> {
    let mut parser = Parser::new(text, names);
    let term = parser.enclosed()?;
    parser.expect_end("an operator")?;
    match wanted {
        Some((ty, key)) => parser.convert(term, ty, key),
        None => Ok(term.expr),
    }
}
