//! `expect` as one of Vitest's assertions.

use super::{
    expression::{sorted_if, string},
    file::TestFile,
};
use crate::{
    real::export::{
        code::{Code, Operator},
        language::Language,
    },
    scenario::{Comparison, Expr, ExprKind, Type},
};

impl TestFile<'_> {
    pub fn actual(&mut self, value: Code, message: Option<&str>) -> Code {
        let message = message.map(|text| Code::Atom(string(text)));
        self.helper("vitest", "expect", Vec::from_iter([value].into_iter().chain(message)))
    }

    /// A comparison gets its own matcher, so that a failure shows both values.
    pub fn expect(&mut self, condition: &Expr, message: Option<&str>) {
        if let ExprKind::SameItems { lists, any_order } = &condition.kind
            && !self.has_products
        {
            let [actual, expected] =
                lists.each_ref().map(|it| sorted_if(*any_order, self.expression(it)));
            let assertion = self.actual(actual, message).method("toEqual", [expected]);
            return self.statement(assertion);
        }
        let may_be_minus_zero = |it: &Expr| {
            !matches!(it.ty, Type::Bool | Type::Label) && it.constant().is_none_or(|word| word == 0)
        };
        let is_plain = !(self.has_products
            && matches!(condition.kind, ExprKind::Binary(..))
            && condition.operands().iter().all(may_be_minus_zero));
        let (actual, matcher, expected) = match self.expression(condition) {
            Code::Infix(Operator::Compare(comparison), pair)
                if is_plain || !matches!(comparison, Comparison::Equal | Comparison::Unequal) =>
            {
                let [actual, expected] = *pair;
                (actual, matcher(comparison), expected)
            }
            Code::Not(inner) => (*inner, "toBe", Code::atom(false)),
            other => (other, "toBe", Code::atom(true)),
        };
        let assertion = self.actual(actual, message).method(matcher, [expected]);
        self.statement(assertion);
    }
}

fn matcher(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "toBe",
        Comparison::Unequal => "not.toBe",
        Comparison::Less => "toBeLessThan",
        Comparison::AtMost => "toBeLessThanOrEqual",
        Comparison::Greater => "toBeGreaterThan",
        Comparison::AtLeast => "toBeGreaterThanOrEqual",
    }
}
