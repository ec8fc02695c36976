//! Values in TypeScript. Durations are milliseconds.

use super::file::TestFile;
use crate::{
    real::export::{
        code::{self, Code, Operator},
        language::Language,
    },
    scenario::{
        Arithmetic, Binary, Builtin, Distribution, Expr, ExprKind, LocalId, Nanos, Place,
        ResourceId, Type, Word, to_number,
    },
};

/// Words that Vitest and Vite look for in a file's raw text, strings included.
const DIRECTIVES: [&str; 5] =
    ["@vitest", "@jest", "@module-tag", "import.meta", "sourceMappingURL"];

/// A string literal that means `text`, to Vitest too.
pub(super) fn string(text: &str) -> String {
    let literal = code::quoted_with(text, |c| format!("\\u{{{:x}}}", c as u32));
    DIRECTIVES.iter().fold(literal, |literal, word| {
        literal.replace(word, &format!("\\x{:x}{}", word.as_bytes()[0], &word[1..]))
    })
}

fn milliseconds(nanos: Nanos) -> f64 {
    nanos as f64 / 1e6
}

/// As Vitest takes it, with 0 for none.
pub(super) fn time_limit(limit: Option<Nanos>) -> f64 {
    limit.map_or(0.0, milliseconds)
}

pub(super) fn multiplies(expr: &Expr) -> bool {
    use {Arithmetic::Multiply, Binary::*};
    matches!(
        expr.kind,
        ExprKind::Binary(Whole(Multiply) | Real(Multiply) | Divide | Scale | Shrink, _)
    ) || expr.operands().iter().any(multiplies)
}

/// JavaScript sorts numbers as text, which serves to compare two lists.
pub(super) fn sorted_if(any_order: bool, list: Code) -> Code {
    if any_order { list.method("toSorted", []) } else { list }
}

impl TestFile<'_> {
    pub fn text_of(&mut self, expr: &Expr) -> String {
        self.expression(expr).in_symbols()
    }

    /// A call of a function that is imported from `module`.
    pub fn helper(
        &mut self,
        module: &'static str,
        function: &str,
        arguments: impl Into<Vec<Code>>,
    ) -> Code {
        Code::call(self.import(module, function), arguments)
    }

    pub fn holder(&self, resource: ResourceId) -> Code {
        Code::atom(&self.names[&resource])
    }

    /// The arguments that name a place's cell: its key, if it has one.
    pub fn key(&mut self, place: &Place) -> Vec<Code> {
        place.key.iter().map(|key| self.expression(key)).collect()
    }
}

impl Language for TestFile<'_> {
    const MIN_AND_MAX: [&'static str; 2] = ["Math.min", "Math.max"];

    fn constant(&mut self, word: Word, ty: Type) -> Code {
        match ty {
            Type::Integer => Code::atom(word),
            Type::Number => Code::atom(to_number(word)),
            Type::Bool => Code::atom(word != 0),
            Type::Duration => Code::atom(milliseconds(word)),
            Type::Label => Code::Atom(string(&self.scenario.labels[word as usize])),
        }
    }

    fn local(&mut self, local: LocalId) -> Code {
        Code::atom(&self.locals[local.0 as usize].name)
    }

    fn load(&mut self, place: &Place) -> Code {
        match place.key {
            Some(_) => self.holder(place.resource).method("get", self.key(place)),
            None => self.holder(place.resource),
        }
    }

    fn count(&mut self, resource: ResourceId) -> Code {
        self.holder(resource).method("count", [])
    }

    fn len(&mut self, queue: ResourceId) -> Code {
        Code::Atom(format!("{}.items.length", self.names[&queue]))
    }

    fn items(&mut self, queue: ResourceId) -> Code {
        Code::Atom(format!("{}.items", self.names[&queue]))
    }

    fn list(&mut self, items: Vec<Code>, _: Type) -> Code {
        Code::Atom(format!("[{}]", Vec::from_iter(items.iter().map(Code::in_symbols)).join(", ")))
    }

    fn same_items(&mut self, lists: [Code; 2], any_order: bool) -> Code {
        self.helper("queues", "sameItems", lists.map(|list| sorted_if(any_order, list)))
    }

    /// The others are refused, or replaced by their values.
    fn builtin(&mut self, builtin: Builtin) -> Code {
        if builtin == Builtin::Attempt {
            let retries = Code::atom("(task.result?.retryCount ?? 0)");
            return retries.infix(Operator::Sum('+'), Code::atom(1));
        }
        Code::call("Date.now", []).infix(Operator::Sum('-'), Code::atom("midnight"))
    }

    fn draw(&mut self, distribution: Distribution, ty: Type, arguments: Vec<Code>) -> Code {
        match (distribution, ty) {
            (Distribution::Uniform, Type::Integer) => self.helper("numbers", "between", arguments),
            _ => self.helper("numbers", &distribution.to_string(), arguments),
        }
    }

    fn floor(&mut self, number: Code) -> Code {
        Code::call("Math.floor", [number])
    }

    fn scale(&mut self, duration: Code, sign: char, number: &Expr) -> Code {
        duration.infix(Operator::Product(sign), self.expression(number))
    }

    fn remainder(&mut self, dividend: Code, divisor: &Expr) -> Code {
        let divisor = self.expression(divisor);
        self.helper("numbers", "mod", [dividend, divisor])
    }

    /// `uniform(1, 7) * 1ms` needs no unit here.
    fn product(&mut self, left: Code, right: Code) -> Code {
        match right {
            Code::Atom(one) if one == "1" => left,
            right => left.infix(Operator::Product('*'), right),
        }
    }
}
