//! From a checked expression to code, in any language.

use super::{
    code::{Code, Operator},
    variables::compared_with_nothing,
};
use crate::scenario::{
    Arithmetic, Binary, Builtin, Change, Distribution, Expr, ExprKind, LocalId, Place, Resource,
    ResourceId, Type, Unary, Word, to_number,
};
use std::borrow::Cow;

/// The parts of an expression that each language writes in its own way.
pub(super) trait Language {
    const MIN_AND_MAX: [&'static str; 2] = ["min", "max"];

    fn constant(&mut self, word: Word, ty: Type) -> Code;
    fn local(&mut self, local: LocalId) -> Code;
    fn load(&mut self, place: &Place) -> Code;
    fn count(&mut self, resource: ResourceId) -> Code;
    fn len(&mut self, queue: ResourceId) -> Code;
    fn items(&mut self, queue: ResourceId) -> Code;
    fn same_items(&mut self, lists: [Code; 2], any_order: bool) -> Code;
    fn builtin(&mut self, builtin: Builtin) -> Code;
    fn draw(&mut self, distribution: Distribution, ty: Type, arguments: Vec<Code>) -> Code;
    fn floor(&mut self, number: Code) -> Code;
    /// A duration times (`*`) or over (`/`) a number.
    fn scale(&mut self, duration: Code, sign: char, number: &Expr) -> Code;
    fn remainder(&mut self, dividend: Code, divisor: &Expr) -> Code;

    fn list(&mut self, items: Vec<Code>, _: Type) -> Code {
        Code::Atom(format!("[{}]", Vec::from_iter(items.iter().map(Code::in_words)).join(", ")))
    }

    fn to_number(&mut self, whole: Code) -> Code {
        whole
    }

    /// Makes the operands of a whole product agree in type.
    fn factor(&mut self, factor: &Expr, _product: Type) -> Code {
        self.expression(factor)
    }

    fn product(&mut self, left: Code, right: Code) -> Code {
        left.infix(Operator::Product('*'), right)
    }

    fn expression(&mut self, expr: &Expr) -> Code {
        let mut infix = |operator, [left, right]: &[Expr; 2]| {
            self.expression(left).infix(operator, self.expression(right))
        };
        match &expr.kind {
            ExprKind::And(pair) => infix(Operator::And, pair),
            ExprKind::Or(pair) => infix(Operator::Or, pair),
            ExprKind::Binary(binary, pair) => match *binary {
                Binary::CompareWhole(sign) | Binary::CompareReal(sign) => {
                    infix(Operator::Compare(sign), pair)
                }
                Binary::Divide => infix(Operator::Product('/'), &with_units(pair)),
                Binary::Scale | Binary::Shrink => {
                    let duration = self.expression(&pair[0]);
                    self.scale(duration, if *binary == Binary::Scale { '*' } else { '/' }, &pair[1])
                }
                Binary::Whole(arithmetic) | Binary::Real(arithmetic) => match arithmetic {
                    Arithmetic::Add => infix(Operator::Sum('+'), pair),
                    Arithmetic::Subtract => infix(Operator::Sum('-'), pair),
                    Arithmetic::Multiply => {
                        // The count goes before the unit.
                        let first = usize::from(pair[0].ty == Type::Duration);
                        let left = self.factor(&pair[first], expr.ty);
                        let right = self.factor(&pair[1 - first], expr.ty);
                        self.product(left, right)
                    }
                    Arithmetic::Remainder => {
                        let dividend = self.expression(&pair[0]);
                        self.remainder(dividend, &pair[1])
                    }
                    Arithmetic::Min => {
                        Code::call(Self::MIN_AND_MAX[0], self.expressions(&pair[..]))
                    }
                    Arithmetic::Max => {
                        Code::call(Self::MIN_AND_MAX[1], self.expressions(&pair[..]))
                    }
                },
            },
            ExprKind::Const(word) => self.constant(*word, expr.ty),
            ExprKind::Local(local) => self.local(*local),
            ExprKind::Resource(place) => self.load(place),
            ExprKind::Count(resource) => self.count(*resource),
            ExprKind::Len(queue) => self.len(*queue),
            ExprKind::Items(queue) => self.items(*queue),
            ExprKind::List(items) => {
                let items = self.expressions(items);
                self.list(items, expr.ty)
            }
            ExprKind::SameItems { lists, any_order } => match compared_with_nothing(lists) {
                Some(queue) => self.len(queue).equals(Code::atom(0)),
                None => {
                    let lists = lists.each_ref().map(|list| self.expression(list));
                    self.same_items(lists, *any_order)
                }
            },
            ExprKind::Builtin(builtin) => self.builtin(*builtin),
            ExprKind::Unary(unary, operand) => {
                let compares_lists = matches!(operand.kind, ExprKind::SameItems { .. });
                let operand = self.expression(operand);
                match unary {
                    Unary::Not if compares_lists => operand.negated(),
                    Unary::Not => Code::Not(operand.into()),
                    Unary::ToNumber => self.to_number(operand),
                    Unary::Floor => self.floor(operand),
                    Unary::Numbered(_) => operand,
                }
            }
            ExprKind::Draw(distribution, arguments) => {
                let arguments = self.expressions(arguments);
                self.draw(*distribution, expr.ty, arguments)
            }
        }
    }

    /// What a queue holds at first.
    fn start_items(&mut self, resource: &Resource) -> Vec<Code> {
        let items = resource.queue.iter().flat_map(|queue| &queue.items);
        items.map(|&item| self.constant(item, resource.ty())).collect()
    }

    fn expressions(&mut self, exprs: &[Expr]) -> Vec<Code> {
        exprs.iter().map(|expr| self.expression(expr)).collect()
    }
}

/// Constant folding leaves `elapsed / 1s` as a division by a bare number. This restores the unit.
fn with_units(pair: &[Expr; 2]) -> [Expr; 2] {
    let is_duration = |expr: &Expr| matches!(&expr.kind, ExprKind::Unary(Unary::ToNumber, it) if it.ty == Type::Duration);
    pair.each_ref().map(|expr| match expr.constant() {
        Some(nanos) if pair.iter().any(is_duration) => {
            let duration =
                Expr { kind: ExprKind::Const(to_number(nanos) as Word), ty: Type::Duration };
            Expr { kind: ExprKind::Unary(Unary::ToNumber, duration.into()), ty: Type::Number }
        }
        _ => expr.clone(),
    })
}

/// The same write with a value of the resource's own type: adding a fraction to an integer and
/// rounding down is adding its floor.
pub(super) fn whole_write(ty: Type, change: Change, value: &Expr) -> (Change, Cow<'_, Expr>) {
    if ty != Type::Integer || value.ty != Type::Number {
        return (change, Cow::Borrowed(value));
    }
    let mut signed = value.clone();
    if change == Change::Subtract {
        let operands = [Expr::known(Type::Number, 0), value.clone()];
        signed.kind = ExprKind::Binary(Binary::Real(Arithmetic::Subtract), operands.into());
    }
    (Change::Add, Cow::Owned(Expr { kind: ExprKind::Unary(Unary::Floor, signed.into()), ty }))
}
