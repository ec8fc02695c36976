//! Values in Python.

use super::steps::Body;
use crate::{
    real::export::{
        code::{self, Code, Operator},
        language::Language,
    },
    scenario::{
        Builtin, Distribution, Expr, ExprKind, LocalId, Place, ResourceId, Scope, Type, Unary, Word,
    },
};

const UNITS: [&str; 6] = ["HOUR", "MINUTE", "SECOND", "MS", "US", "NS"];

impl Body<'_, '_, '_> {
    /// A call of a function that is imported from `module`.
    pub fn helper(
        &mut self,
        module: &'static str,
        function: &str,
        arguments: impl Into<Vec<Code>>,
    ) -> Code {
        Code::call(self.module.import(module, function), arguments)
    }

    /// The attribute that holds a resource.
    pub fn holder(&mut self, resource: ResourceId) -> String {
        let owner = if self.module.project.scenario[resource].scope == Scope::Test {
            self.fixtures.insert(("fresh", "state.Fresh"));
            "fresh."
        } else {
            self.module.import("state", "state.")
        };
        format!("{owner}{}", self.module.project.names[resource.index()])
    }
}

impl Language for Body<'_, '_, '_> {
    fn constant(&mut self, word: Word, ty: Type) -> Code {
        match ty {
            Type::Duration if word != 0 => {
                code::in_units(word, UNITS, |unit| self.module.import("timing", unit))
            }
            Type::Integer | Type::Duration => Code::atom(word),
            Type::Number => code::number(word),
            Type::Bool => Code::atom(if word == 0 { "False" } else { "True" }),
            Type::Label => {
                Code::Atom(code::quoted(&self.module.project.scenario.labels[word as usize]))
            }
        }
    }

    fn local(&mut self, local: LocalId) -> Code {
        Code::atom(&self.locals[local.0 as usize].name)
    }

    fn load(&mut self, place: &Place) -> Code {
        let key = place.key.as_ref().map(|key| format!("[{}]", self.expression(key).in_words()));
        Code::Atom(self.holder(place.resource) + &key.unwrap_or_default())
    }

    fn count(&mut self, resource: ResourceId) -> Code {
        Code::Atom(self.holder(resource)).method("count", [])
    }

    fn len(&mut self, queue: ResourceId) -> Code {
        Code::call("len", [self.items(queue)])
    }

    fn items(&mut self, queue: ResourceId) -> Code {
        Code::Atom(self.holder(queue) + ".items")
    }

    fn same_items(&mut self, lists: [Code; 2], any_order: bool) -> Code {
        let [left, right] = lists.map(|it| if any_order { Code::call("sorted", [it]) } else { it });
        left.equals(right)
    }

    /// It is `now`: the others are refused, or replaced by their values.
    fn builtin(&mut self, _: Builtin) -> Code {
        self.module.project.reads_clock = true;
        let midnight = Code::atom(self.module.import("state", "state.MIDNIGHT"));
        let now = if self.module.project.fakes_timers {
            self.helper("timing", "clock_ns", [])
        } else {
            self.helper("time", "monotonic_ns", [])
        };
        now.infix(Operator::Sum('-'), midnight)
    }

    fn draw(&mut self, distribution: Distribution, ty: Type, arguments: Vec<Code>) -> Code {
        match (distribution, ty) {
            (Distribution::Uniform, Type::Integer | Type::Duration) => {
                self.helper("draws", "between", arguments)
            }
            (Distribution::Pick, _) | (_, Type::Number | Type::Bool) => {
                self.helper("draws", &distribution.to_string(), arguments)
            }
            _ => Code::call("round", [self.helper("draws", &distribution.to_string(), arguments)]),
        }
    }

    fn floor(&mut self, number: Code) -> Code {
        self.helper("math", "floor", [number])
    }

    fn scale(&mut self, duration: Code, sign: char, number: &Expr) -> Code {
        let scaled = duration.infix(Operator::Product(sign), self.expression(number));
        let whole = sign == '*' && matches!(number.kind, ExprKind::Unary(Unary::ToNumber, _));
        if whole { scaled } else { Code::call("round", [scaled]) }
    }

    /// Python's remainder takes the sign of the divisor.
    fn remainder(&mut self, dividend: Code, divisor: &Expr) -> Code {
        let positive = divisor.constant().is_some_and(|word| word > 0);
        let divisor = self.expression(divisor);
        dividend.infix(
            Operator::Product('%'),
            if positive { divisor } else { Code::call("abs", [divisor]) },
        )
    }
}
