//! Expressions spaced as gofmt spaces them.

use crate::real::export::code::{Code, Operator};

/// An expression that stands alone, or as the only argument of a call.
pub(super) fn alone(code: &Code) -> String {
    nested(code, 1)
}

/// The arguments of a call that has several.
pub(super) fn arguments(codes: &[Code]) -> String {
    list(codes, 2)
}

fn list(codes: &[Code], depth: u32) -> String {
    codes.iter().map(|code| nested(code, depth)).collect::<Vec<_>>().join(", ")
}

/// gofmt drops the spaces around arithmetic that lies deep, or beside looser arithmetic.
fn nested(code: &Code, depth: u32) -> String {
    let enclosed = |code, depth: u32| format!("({})", nested(code, (depth - 1).max(1)));
    match code {
        Code::Atom(text) => text.clone(),
        Code::Call(receiver, name, arguments) => {
            let depth = depth + u32::from(arguments.len() > 1);
            let receiver = receiver.as_ref().map(|it| nested(it, depth) + ".");
            format!("{}{name}({})", receiver.unwrap_or_default(), list(arguments, depth))
        }
        Code::Not(inner) if matches!(**inner, Code::Infix(..)) => {
            format!("!{}", enclosed(inner, depth))
        }
        Code::Not(inner) => format!("!{}", nested(inner, depth)),
        Code::Infix(operator, pair) => {
            let [left, right] = [0, 1].map(|side| match &pair[side] {
                operand if operator.encloses(side, operand) => enclosed(operand, depth + 1),
                operand @ Code::Infix(inner, _) if inner.precedence() == operator.precedence() => {
                    nested(operand, depth)
                }
                operand => nested(operand, depth + 1),
            });
            match operator {
                Operator::Or => format!("{left} || {right}"),
                Operator::And => format!("{left} && {right}"),
                Operator::Compare(sign) => format!("{left} {sign} {right}"),
                Operator::Sum(sign) | Operator::Product(sign) if depth == 1 => {
                    format!("{left} {sign} {right}")
                }
                Operator::Sum(sign) | Operator::Product(sign) => format!("{left}{sign}{right}"),
            }
        }
    }
}
