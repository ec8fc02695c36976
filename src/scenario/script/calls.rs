//! Functions and draws.

use super::{
    guesses,
    lexer::Token,
    parser::Parser,
    typing::{Operator, Term, common_type, unary},
};
use crate::scenario::{
    Arithmetic, Distribution, Expr, ExprKind, Type, Unary,
    error::{Checked, Problem, quote},
    suggest::unknown,
};
use strum::VariantNames;

pub const FUNCTIONS: [&str; 5] = ["min", "max", "floor", "count", "len"];

impl Parser<'_> {
    /// The rest of a call, after its `(`.
    pub fn call(&mut self, name: &Token) -> Checked<Term> {
        match (name.text, name.text.parse()) {
            (_, Ok(distribution)) => self.draw(name, distribution),
            ("min", _) => self.extreme(name, Arithmetic::Min),
            ("max", _) => self.extreme(name, Arithmetic::Max),
            ("floor", _) => self.floor(name),
            ("count", _) => self.count(),
            ("len", _) => self.len(),
            (word, _) if let Some(advice) = guesses::for_word(word) => {
                let message = format!("unknown function {}", quote(word));
                Err(self.problem(name.bytes(), message).help(advice))
            }
            _ => {
                let known = Distribution::VARIANTS.iter().copied().chain(FUNCTIONS);
                Err(unknown("function", name.text, known).at(self.text.span(name.bytes())))
            }
        }
    }

    /// Expressions with commas between them, up to and with the `closing` bracket.
    pub fn terms_until(&mut self, closing: &str) -> Checked<Vec<Term>> {
        let mut terms = Vec::new();
        self.skip_line_ends();
        while !self.eat(closing) {
            terms.push(self.enclosed()?);
            if !self.eat(",") && self.token.text != closing {
                return Err(self.expected(&format!("`,` or `{closing}`")));
            }
            self.skip_line_ends();
        }
        Ok(terms)
    }

    /// As many arguments as `parameters` names; a final `…` allows any number.
    pub fn arguments(&mut self, name: &Token, parameters: &[&str]) -> Checked<Vec<Term>> {
        let arguments = self.terms_until(")")?;
        let fits = match parameters {
            [required @ .., "…"] => arguments.len() >= required.len(),
            _ => arguments.len() == parameters.len(),
        };
        if fits { Ok(arguments) } else { Err(self.wrong_arguments(name, parameters)) }
    }

    pub fn wrong_arguments(&self, name: &Token, parameters: &[&str]) -> Problem {
        let usage = quote(&format!("{}({})", name.text, parameters.join(", ")));
        self.problem(name.start..self.end, format!("wrong number of arguments: expected {usage}"))
    }

    fn extreme(&mut self, name: &Token, which: Arithmetic) -> Checked<Term> {
        let mut arguments = self.arguments(name, &["a", "b", "…"])?;
        let first = arguments.remove(0);
        arguments.into_iter().try_fold(first, |best, next| {
            self.combine(Operator::Compute(which), name.text, best, next)
        })
    }

    fn floor(&mut self, name: &Token) -> Checked<Term> {
        let argument = self.arguments(name, &["number"])?.remove(0);
        if argument.expr.ty == Type::Integer {
            return Ok(argument);
        }
        let depth = argument.depth + 1;
        let number = self.convert(argument, Type::Number, name.text)?;
        self.term(unary(Unary::Floor, number, Type::Integer), depth)
    }

    fn count(&mut self) -> Checked<Term> {
        let name = self.name("a keyed resource")?;
        let (resource, _, keyed) = self.resource(&name)?;
        if !keyed {
            return Err(self.not_keyed(&name));
        }
        self.expect(")")?;
        self.term(Expr { kind: ExprKind::Count(resource), ty: Type::Integer }, 0)
    }

    fn draw(&mut self, name: &Token, distribution: Distribution) -> Checked<Term> {
        // The first `alike` arguments have the type of the result, and the others are numbers.
        let (parameters, alike): (&[&str], usize) = match distribution {
            Distribution::Uniform => (&["low", "high"], 2),
            Distribution::Pick => (&["a", "…"], usize::MAX),
            Distribution::Chance => (&["probability"], 0),
            Distribution::Normal => (&["mean", "sd"], 2),
            Distribution::Lognormal => (&["median", "sigma"], 1),
            Distribution::Exponential => (&["mean"], 1),
            Distribution::Pareto => (&["minimum", "alpha"], 1),
        };
        let terms = self.arguments(name, parameters)?;
        if distribution != Distribution::Pick {
            terms.iter().try_for_each(|term| self.require_amount(term, name.text))?;
        }
        let ty = match (distribution, common_type(terms.iter().take(alike))) {
            (Distribution::Chance, _) => Type::Bool,
            (Distribution::Uniform | Distribution::Pick, ty) | (_, ty @ Type::Duration) => ty,
            _ => Type::Number,
        };
        let depth = terms.iter().map(|term| term.depth + 1).max().unwrap_or(0);
        let convert = |(index, term)| {
            self.convert(term, if index < alike { ty } else { Type::Number }, name.text)
        };
        let arguments: Vec<_> =
            terms.into_iter().enumerate().map(convert).collect::<Checked<_>>()?;
        let constants: Option<Vec<_>> = arguments.iter().map(Expr::constant).collect();
        if let Some(constants) = constants.filter(|_| !self.unreachable) {
            let verdict = distribution.validate(ty, &constants);
            verdict.map_err(|rule| self.problem(name.start..self.end, rule))?;
        }
        self.term(Expr { kind: ExprKind::Draw(distribution, arguments), ty }, depth)
    }
}
