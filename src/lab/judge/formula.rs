//! Conditions from two scenarios in common terms, and whether one is as strict as another.

use crate::scenario::{
    Binary, Expr, ExprKind, Scenario, Script, Type, Unary, Word, from_number, to_number,
};
use indexmap::IndexSet;

/// The most combinations of values on which two formulas are compared.
const VALUATIONS: usize = 4096;
/// The most readings of a formula's new variables that are tried.
const READINGS: usize = 512;

/// Something that a condition looks at, known by name. All cells of a keyed resource count as one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub name: String,
    ty: Type,
    is_local: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    Constant(Type, Word),
    Variable(Variable),
    Unary(Unary, Box<Formula>),
    Binary(Binary, Box<[Formula; 2]>),
    And(Box<[Formula; 2]>),
    Or(Box<[Formula; 2]>),
}

/// Translates the expressions of one script.
pub struct Translator<'a> {
    pub scenario: &'a Scenario,
    pub script: &'a Script,
    /// The value of each local that only ever holds one constant.
    pub constants: Vec<Option<Expr>>,
    /// The labels of both scenarios.
    pub labels: &'a IndexSet<&'a str>,
}

impl Translator<'_> {
    pub fn formula(&self, expr: &Expr) -> Formula {
        let ty = expr.ty;
        let variable = |name: String, is_local| Formula::Variable(Variable { name, ty, is_local });
        let both = |pair: &[Expr; 2]| Box::new(pair.each_ref().map(|side| self.formula(side)));
        match &expr.kind {
            &ExprKind::Const(label) if ty == Type::Label => {
                let shared = self.labels.get_index_of(&*self.scenario.labels[label as usize]);
                Formula::Constant(ty, shared.expect("all labels are shared") as Word)
            }
            &ExprKind::Const(word) => Formula::Constant(ty, word),
            ExprKind::Local(local) => match &self.constants[local.0 as usize] {
                Some(constant) => self.formula(constant),
                None => variable(self.script.locals[local.0 as usize].name.clone(), true),
            },
            ExprKind::Resource(place) => {
                variable(self.scenario[place.resource].name.clone(), false)
            }
            ExprKind::Count(resource) => variable(self.scenario[*resource].name.clone(), false),
            ExprKind::Builtin(builtin) => variable(builtin.to_string(), false),
            ExprKind::Draw(distribution, _) => variable(format!("{distribution}()"), false),
            ExprKind::Unary(operator, operand) => {
                Formula::Unary(*operator, Box::new(self.formula(operand)))
            }
            ExprKind::Binary(operator, pair) => Formula::Binary(*operator, both(pair)),
            ExprKind::And(pair) => Formula::And(both(pair)),
            ExprKind::Or(pair) => Formula::Or(both(pair)),
        }
    }
}

/// What a variable that only the new formula has may stand for.
#[derive(Clone, Copy)]
enum Reading {
    /// The old formula's variable at this index, under a new name.
    Renamed(usize),
    /// A starting point, such as `before` in `count == before + 1`.
    Baseline(Word),
    Anything,
}

impl Formula {
    pub fn negated(self) -> Self {
        Self::Unary(Unary::Not, Box::new(self))
    }

    fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Constant(..) | Self::Variable(_) => vec![self],
            Self::Unary(_, operand) => operand.leaves(),
            Self::Binary(_, pair) | Self::And(pair) | Self::Or(pair) => {
                pair.iter().flat_map(Self::leaves).collect()
            }
        }
    }

    pub fn variables(&self) -> IndexSet<&Variable> {
        let variables = self.leaves().into_iter().filter_map(|leaf| match leaf {
            Self::Variable(variable) => Some(variable),
            _ => None,
        });
        variables.collect()
    }

    fn value(&self, of: &impl Fn(&Variable) -> Word) -> Option<Word> {
        match self {
            Self::Constant(_, word) => Some(*word),
            Self::Variable(variable) => Some(of(variable)),
            Self::Unary(operator, operand) => operator.apply(operand.value(of)?).ok(),
            Self::Binary(operator, pair) => {
                operator.apply(pair[0].value(of)?, pair[1].value(of)?).ok()
            }
            Self::And(pair) => Some(pair[0].value(of)? & pair[1].value(of)?),
            Self::Or(pair) => Some(pair[0].value(of)? | pair[1].value(of)?),
        }
    }

    /// Whether `old` holds wherever this does, under some reading of the variables that are new
    /// here. It is judged on values at and around the constants of both.
    pub fn is_as_strict_as(&self, old: &Self) -> bool {
        let (own, mut all) = (self.variables(), old.variables());
        let old_count = all.len();
        all.extend(&own);
        let values: Vec<_> = all.iter().map(|variable| probes(variable.ty, [self, old])).collect();
        let readings_of = |new: usize| -> Vec<Reading> {
            let Variable { ty, is_local, .. } = *all[new];
            let renamed =
                (0..old_count).filter(|&gone| all[gone].ty == ty && !own.contains(all[gone]));
            let is_baseline = is_local && !matches!(ty, Type::Bool | Type::Label);
            let baselines = values[new].iter().copied().filter(|_| is_baseline);
            let known = renamed.map(Reading::Renamed).chain(baselines.map(Reading::Baseline));
            known.chain([Reading::Anything]).collect()
        };
        let readings: Vec<_> = (old_count..all.len()).map(readings_of).collect();
        combinations(&readings, READINGS).any(|reading| {
            let mut can_hold = false;
            let implies = combinations(&values, VALUATIONS).all(|valuation| {
                let of = |variable: &Variable| {
                    let index = all.get_index_of(variable).expect("all variables are listed");
                    match index.checked_sub(old_count).map(|new| reading[new]) {
                        Some(Reading::Renamed(old)) => valuation[old],
                        Some(Reading::Baseline(word)) => word,
                        _ => valuation[index],
                    }
                };
                let holds = self.value(&of) == Some(1);
                can_hold |= holds;
                !holds || old.value(&of) != Some(0)
            });
            implies && can_hold
        })
    }
}

/// The values of type `ty` at which `formulas` are most likely to differ.
fn probes(ty: Type, formulas: [&Formula; 2]) -> Vec<Word> {
    let leaves = formulas.into_iter().flat_map(Formula::leaves);
    let constants = leaves.filter_map(|leaf| match *leaf {
        Formula::Constant(own, word) if own == ty => Some(word),
        // An integer is compared with a number as a number.
        Formula::Constant(Type::Number, word) if ty == Type::Integer => {
            Some(to_number(word) as Word)
        }
        _ => None,
    });
    let around = constants.chain([0]).flat_map(|word| match ty {
        Type::Bool => vec![0, 1],
        Type::Number => {
            let number = to_number(word);
            [number, number.next_down(), number.next_up(), number * 2.0].map(from_number).into()
        }
        _ => vec![word, word.saturating_sub(1), word.saturating_add(1), word.saturating_mul(2)],
    });
    around.collect::<IndexSet<_>>().into_iter().collect()
}

/// Each way to take one item from every list or, if there are more than `most`, that many spread
/// over them.
fn combinations<T: Copy>(lists: &[Vec<T>], most: usize) -> impl Iterator<Item = Vec<T>> {
    let total = lists.iter().fold(1_usize, |total, list| total.saturating_mul(list.len()));
    (0..total.min(most) as u128).map(move |index| {
        // Multiplying by a large odd number scatters consecutive indices.
        let scatter = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
        let mut digits = if total > most { index.wrapping_mul(scatter) } else { index };
        let pick = |list: &Vec<T>| {
            let item = list[(digits % list.len() as u128) as usize];
            digits /= list.len() as u128;
            item
        };
        lists.iter().map(pick).collect()
    })
}
