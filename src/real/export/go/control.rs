//! Loops, locks and calls: the blocks that `break` and `return` can leave.

use super::{
    format::{alone, arguments},
    function::{Context, Function},
};
use crate::{
    real::export::{calls::Call, code::Code, language::Language, names},
    scenario::{
        Action, Place, Step,
        analysis::{Runs, any},
    },
};

/// A loop that is being written.
pub(super) struct Loop {
    /// It has one if a `break` stands in a `select`, which a plain one would merely end.
    label: Option<String>,
    /// The functions that free the locks that are held inside it.
    unlocks: Vec<String>,
}

impl Function<'_, '_> {
    pub fn repeat(&mut self, head: String, body: &[Step]) {
        let label = breaks_in_select(body, false).then(|| self.unique("loop"));
        if let Some(label) = &label {
            self.out.depth -= 1;
            self.out.open(format!("{label}:"));
        }
        self.loops.push(Loop { label, unlocks: Vec::new() });
        self.closure(head, self.context, body, "}");
        self.loops.pop();
    }

    pub fn leave_loop(&mut self) {
        let Loop { label, unlocks } = self.loops.last().expect("a `break` is in a loop");
        unlocks.iter().rev().for_each(|unlock| self.out.line(format!("{unlock}()")));
        self.out.line(label.as_ref().map_or("break".into(), |label| format!("break {label}")));
    }

    pub fn lock(&mut self, place: &Place, shared: bool, body: &[Step]) {
        self.package.helpers.insert("shared");
        let mutex = match (&place.key, shared) {
            (Some(_), _) => self.cell(place).method("Mutex", []),
            (None, true) => Code::atom(self.package.mutex_of(place.resource)),
            (None, false) => Code::Atom(format!("&{}", self.package.mutex_of(place.resource))),
        };
        let mutex = if shared { mutex.method("RLocker", []) } else { mutex };
        if !any(body, |step| step.leaves) {
            let head = format!("locked({}, func() {{", arguments(&[mutex]));
            return self.closure(head, self.context.nested(), body, "})");
        }
        // Neither `break` nor `return` could leave a closure.
        let unlock = self.unique("unlock");
        self.out.line(format!("{unlock} := {}", alone(&Code::call("hold", [mutex]))));
        self.out.line(format!("defer {unlock}()"));
        if let Some(around) = self.loops.last_mut() {
            around.unlocks.push(unlock.clone());
        }
        self.block(body);
        if let Some(around) = self.loops.last_mut() {
            around.unlocks.pop();
        }
        if !body.last().is_some_and(|step| step.action.behaviour().leaves) {
            self.out.line(format!("{unlock}()"));
        }
    }

    pub fn call(&mut self, call: &Call) {
        let context = self.context.nested();
        let function =
            self.functions.find(call, context).unwrap_or_else(|| self.define(call, context));
        let arguments = Vec::from_iter(call.arguments.iter().map(|(_, it)| self.expression(it)));
        self.out.line(alone(&Code::call(&function, arguments)));
    }

    fn define(&mut self, call: &Call, context: Context) -> String {
        let function = self.unique(&names::camel(call.name));
        let mut parameters = Vec::new();
        for (local, value) in &call.arguments {
            let ty = self.type_name(value.ty);
            let local = &mut self.locals[local.0 as usize];
            local.declared = true;
            parameters.push(format!("{} {ty}", local.name));
        }
        let head = format!("{function} := func({}) {{", parameters.join(", "));
        self.closure(head, context, call.body, "}");
        self.functions.define(call, context, &function);
        function
    }
}

/// Whether a `break` of the loop around `steps` stands in a `select`.
fn breaks_in_select(steps: &[Step], in_select: bool) -> bool {
    steps.iter().any(|step| {
        let in_select = in_select || matches!(step.action, Action::Select { .. });
        let behaviour = step.action.behaviour();
        step.action == Action::Break && in_select
            || !matches!(behaviour.runs, Runs::InLoop(_))
                && behaviour.blocks.iter().any(|block| breaks_in_select(block, in_select))
    })
}
