//! What a test asserts, and which of those assertions a fix has kept.

use super::{
    Loss,
    formula::{Formula, Translator},
};
use crate::scenario::{Action, Expr, Scenario, Script, Step, walk};
use indexmap::IndexSet;
use std::sync::Arc;

/// A condition that must hold for a test to pass. Each side of an `and` is one of its own.
pub struct Assertion {
    /// The condition, or else that one of the `if`s and `while`s around it is not entered.
    pub formula: Formula,
    role: Role,
    /// How often the constant `repeat`s around it check it.
    times: i64,
    text: Arc<str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Expect,
    /// A `wait` with a timeout.
    Deadline,
    /// Any other `wait`, or the end of a `while`: it can replace an assertion, but need not be kept.
    Wait,
}

pub fn assertions(scenario: &Scenario, script: &Script, labels: &IndexSet<&str>) -> Vec<Assertion> {
    let mut assigned: Vec<Vec<&Expr>> = vec![Vec::new(); script.locals.len()];
    walk(&script.steps, &mut |step| {
        if let Action::Read { local, value } = &step.action {
            assigned[local.0 as usize].push(value);
        }
    });
    let constant = |values: Vec<&Expr>| match values[..] {
        [only] if only.constant().is_some() => Some(only.clone()),
        _ => None,
    };
    let constants = assigned.into_iter().map(constant).collect();
    let translator = Translator { scenario, script, constants, labels };
    let mut found = Vec::new();
    collect(&translator, &script.steps, None, 1, &mut found);
    found
}

/// `bypass` is the condition under which `steps` are not reached.
fn collect(
    translator: &Translator,
    steps: &[Step],
    bypass: Option<&Formula>,
    times: i64,
    found: &mut Vec<Assertion>,
) {
    let or_bypass = |formula: Formula| match bypass {
        Some(bypass) => Formula::Or(Box::new([bypass.clone(), formula])),
        None => formula,
    };
    for step in steps {
        let asserted = match &step.action {
            Action::Expect { condition, .. } => Some((translator.formula(condition), Role::Expect)),
            Action::Wait { condition, timeout, .. } => {
                let role = if timeout.is_some() { Role::Deadline } else { Role::Wait };
                Some((translator.formula(condition), role))
            }
            Action::If { condition, then, otherwise } => {
                let entered = translator.formula(condition);
                collect(
                    translator,
                    then,
                    Some(&or_bypass(entered.clone().negated())),
                    times,
                    found,
                );
                collect(translator, otherwise, Some(&or_bypass(entered)), times, found);
                None
            }
            Action::While { condition, body } => {
                let over = translator.formula(condition).negated();
                collect(translator, body, Some(&or_bypass(over.clone())), times, found);
                Some((over, Role::Wait))
            }
            Action::Repeat { times: count, body } => {
                collect(
                    translator,
                    body,
                    bypass,
                    times.saturating_mul(count.constant().unwrap_or(1)),
                    found,
                );
                None
            }
            other => {
                other.blocks().iter().for_each(|it| collect(translator, it, bypass, times, found));
                None
            }
        };
        if let Some((condition, role)) = asserted {
            let text = || step.text.clone();
            let parts = conjuncts(condition).into_iter().map(or_bypass);
            found.extend(parts.map(|formula| Assertion { formula, role, times, text: text() }));
        }
    }
}

fn conjuncts(formula: Formula) -> Vec<Formula> {
    match formula {
        Formula::And(pair) => (*pair).into_iter().flat_map(conjuncts).collect(),
        single => vec![single],
    }
}

/// The first of `original` for which `fix` has nothing as strict.
pub fn first_lost(fix: &[Assertion], original: &[Assertion]) -> Option<Loss> {
    let mut unused: Vec<_> = fix.iter().collect();
    let mut missing: Vec<_> = original.iter().filter(|old| old.role != Role::Wait).collect();
    // Unchanged assertions pair off first, so that none is taken for another's replacement.
    let rules: [fn(&Formula, &Formula) -> bool; 2] = [Formula::eq, Formula::is_as_strict_as];
    for rule in rules {
        missing.retain(|old| {
            let replaces =
                |new: &Assertion| new.times >= old.times && rule(&new.formula, &old.formula);
            let replacement = unused.iter().position(|new| replaces(new));
            let is_kept = replacement.map(|index| unused.remove(index)).is_some();
            // Waiting once for what the original waited for twice loses nothing.
            !(is_kept || old.role == Role::Deadline && fix.iter().any(replaces))
        });
    }
    let lost = missing.first()?;
    let was = lost.text.to_string();
    Some(match unused.iter().find(|new| new.role != Role::Wait) {
        Some(new) => Loss::Weakened { was, now: new.text.to_string() },
        None => Loss::Dropped(was),
    })
}
