//! Whether a fix changes the code under test, and whether it should have.

use super::{Objection, Reason, hearing::Hearing};
use crate::scenario::{Action, Expr, Scenario, Scope, Step, Type, Word, walk};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

/// A piece of code as it runs: each step's text, the sizes of its blocks, and the values of the params
/// in it. Those in a delay or a limit are left out, since they describe the world and not the code.
type Listing = Vec<(Arc<str>, [usize; 2], Vec<Word>)>;

/// Every form in which each entry of `[code]` and `[background]` runs, by its key in the file.
type Code = BTreeMap<String, BTreeSet<Listing>>;

impl Hearing<'_> {
    /// The entries of `[code]` that the exercise blames.
    pub fn code_at_fault(&self) -> &[String] {
        self.original.scenario.exercise.as_ref().map_or(&[], |exercise| &exercise.may_change)
    }

    /// Objects to each change that the exercise does not allow, and returns whether there is one
    /// that it does.
    pub fn check_code(&mut self) -> bool {
        let (before, now) = (code(self.original.scenario), code(self.fix.scenario));
        let mut is_mended = false;
        for (key, listings) in before {
            // Code that is no longer called is an objection to the test that called it.
            let is_changed = now
                .get(&key)
                .map_or(key.starts_with("background"), |now| !now.is_subset(&listings));
            let name = key.strip_prefix("code.");
            if self.code_at_fault().iter().any(|it| Some(&**it) == name) {
                is_mended |= is_changed;
            } else if is_changed {
                let has_exercise = self.original.scenario.exercise.is_some();
                let reason = Reason::ChangedCode { key, has_exercise };
                self.objections.push(Objection { test: None, reason, evidence: None });
            }
        }
        is_mended
    }

    /// Objects to each test that passes only by a change to itself, where the code is at fault.
    pub fn blame_code(&mut self) {
        if self.code_at_fault().is_empty() {
            return;
        }
        for subject in std::mem::take(&mut self.pending) {
            let reason = Reason::CodeAtFault(self.code_at_fault().to_vec());
            self.objections.push(Objection {
                test: self.fix.name(subject),
                reason,
                evidence: None,
            });
        }
    }
}

fn code(scenario: &Scenario) -> Code {
    let mut code = Code::new();
    for script in scenario.scripts() {
        walk(&script.steps, &mut |step| {
            let (key, steps) = match &step.action {
                Action::Call { name, arguments, body } => {
                    (format!("code.{name}"), &body[*arguments..])
                }
                Action::Spawn { name: Some(name), scope, body } if *scope != Scope::Test => {
                    (format!("background.{}", scenario.task_names[name.index()]), &body[..])
                }
                _ => return,
            };
            let mut listing = Listing::new();
            list(steps, &mut listing);
            code.entry(key).or_default().insert(listing);
        });
    }
    code
}

fn list(steps: &[Step], listing: &mut Listing) {
    for step in steps {
        let (does, mut values) = (step.action.behaviour(), Vec::new());
        // A label is an index, which moves when the file gains another.
        let mut add =
            |expr: &Expr| values.extend(expr.constant().filter(|_| expr.ty != Type::Label));
        if does.pause.is_none() {
            does.expressions().for_each(|expr| expr.walk(&mut add));
        }
        let blocks = if does.calls { [&[][..]; 2] } else { does.blocks };
        listing.push((
            step.text.split_whitespace().collect::<String>().into(),
            blocks.map(<[_]>::len),
            values,
        ));
        blocks.into_iter().for_each(|block| list(block, listing));
    }
}
