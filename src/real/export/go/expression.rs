//! Values in Go.

use super::{format::alone, function::Function, package::Storage};
use crate::{
    real::export::{
        code::{self, Code, Operator},
        language::Language,
    },
    scenario::{
        Builtin, Distribution, Expr, ExprKind, LocalId, Place, ResourceId, Type, Unary, Word,
    },
};

const UNITS: [&str; 6] = [
    "time.Hour",
    "time.Minute",
    "time.Second",
    "time.Millisecond",
    "time.Microsecond",
    "time.Nanosecond",
];

impl Function<'_, '_> {
    pub fn type_name(&mut self, ty: Type) -> &'static str {
        match ty {
            Type::Integer => "int",
            Type::Number => "float64",
            Type::Bool => "bool",
            Type::Label => "string",
            Type::Duration => self.package.import("time", "time.Duration"),
        }
    }

    /// The variable, or the cell of a table, that holds a place.
    pub fn cell(&mut self, place: &Place) -> Code {
        let name = Code::atom(self.package.name_of(place.resource));
        match &place.key {
            Some(key) => name.method("At", [self.expression(key)]),
            None => name,
        }
    }

    /// A call of a function from one of the helper files.
    pub fn helper(
        &mut self,
        file: &'static str,
        function: &str,
        arguments: impl Into<Vec<Code>>,
    ) -> Code {
        self.package.helpers.insert(file);
        Code::call(function, arguments)
    }

    fn as_duration(&mut self, integer: &Expr) -> Code {
        let code = self.expression(integer);
        match integer.constant() {
            Some(_) => code,
            None => Code::call(self.type_name(Type::Duration), [code]),
        }
    }
}

impl Language for Function<'_, '_> {
    fn constant(&mut self, word: Word, ty: Type) -> Code {
        match ty {
            Type::Integer => Code::atom(word),
            Type::Number => code::number(word),
            Type::Bool => Code::atom(word != 0),
            Type::Label => Code::Atom(code::quoted(&self.package.scenario.labels[word as usize])),
            Type::Duration if word == 0 => Code::call(self.type_name(ty), [Code::atom(0)]),
            Type::Duration => code::in_units(word, UNITS, |unit| self.package.import("time", unit)),
        }
    }

    fn local(&mut self, local: LocalId) -> Code {
        Code::atom(&self.locals[local.0 as usize].name)
    }

    fn load(&mut self, place: &Place) -> Code {
        match self.package.storage(place.resource) {
            Storage::Variable => self.cell(place),
            _ => self.cell(place).method("Load", []),
        }
    }

    fn count(&mut self, resource: ResourceId) -> Code {
        Code::atom(self.package.name_of(resource)).method("Count", [])
    }

    fn len(&mut self, queue: ResourceId) -> Code {
        Code::call("len", [Code::atom(self.package.name_of(queue))])
    }

    fn items(&mut self, queue: ResourceId) -> Code {
        self.helper("queues", "items", [Code::atom(self.package.name_of(queue))])
    }

    fn list(&mut self, items: Vec<Code>, ty: Type) -> Code {
        let items = Vec::from_iter(items.iter().map(alone)).join(", ");
        Code::Atom(format!("[]{}{{{items}}}", self.type_name(ty)))
    }

    fn same_items(&mut self, lists: [Code; 2], any_order: bool) -> Code {
        if any_order {
            return self.helper("queues", "equalInAnyOrder", lists);
        }
        Code::call(self.package.import("slices", "slices.Equal"), lists)
    }

    /// The plan has replaced the others by their values.
    fn builtin(&mut self, builtin: Builtin) -> Code {
        if builtin == Builtin::Failed {
            return Code::call("t.Failed", []);
        }
        self.package.reads_clock = true;
        Code::call(self.package.import("time", "time.Since"), [Code::atom("midnight")])
    }

    fn draw(&mut self, distribution: Distribution, ty: Type, arguments: Vec<Code>) -> Code {
        match (distribution, ty) {
            (Distribution::Uniform, Type::Integer) => self.helper("draws", "between", arguments),
            _ => self.helper("draws", &distribution.to_string(), arguments),
        }
    }

    fn floor(&mut self, number: Code) -> Code {
        Code::call("int", [Code::call(self.package.import("math", "math.Floor"), [number])])
    }

    fn scale(&mut self, duration: Code, sign: char, number: &Expr) -> Code {
        if let (ExprKind::Unary(Unary::ToNumber, integer), '*') = (&number.kind, sign) {
            return self.as_duration(integer).infix(Operator::Product('*'), duration);
        }
        let number = self.expression(number);
        let factor =
            if sign == '*' { number } else { Code::atom(1).infix(Operator::Product('/'), number) };
        self.helper("arithmetic", "scale", [duration, factor])
    }

    fn remainder(&mut self, dividend: Code, divisor: &Expr) -> Code {
        let function = if divisor.ty == Type::Number { "realMod" } else { "mod" };
        let divisor = self.expression(divisor);
        self.helper("arithmetic", function, [dividend, divisor])
    }

    fn to_number(&mut self, whole: Code) -> Code {
        Code::call("float64", [whole])
    }

    fn factor(&mut self, factor: &Expr, product: Type) -> Code {
        if factor.ty == product { self.expression(factor) } else { self.as_duration(factor) }
    }
}
