//! A piece of `[code]` as a local function, which is defined where it is first called.
//!
//! It cannot stand outside its test, whose resources, tasks and teardown it may use.

use crate::scenario::{Action, Expr, LocalId, Step, Type};

/// The parts of a `call`.
pub(super) struct Call<'a> {
    pub name: &'a str,
    pub arguments: Vec<(LocalId, &'a Expr)>,
    pub body: &'a [Step],
}

impl<'a> Call<'a> {
    pub fn new(name: &'a str, arguments: usize, body: &'a [Step]) -> Self {
        let (reads, body) = body.split_at(arguments);
        let arguments = reads.iter().map(|step| match &step.action {
            Action::Read { local, value } => (*local, value),
            _ => unreachable!("a call begins with a `read` for each argument"),
        });
        Self { name, arguments: arguments.collect(), body }
    }

    /// Two calls of one name have the same steps if their arguments have the same types.
    fn signature(&self) -> (String, Vec<Type>) {
        (self.name.into(), self.arguments.iter().map(|(_, value)| value.ty).collect())
    }
}

/// The functions that the blocks around a step have defined, each for use in some context.
pub(super) struct Functions<Context = ()>(Vec<((String, Vec<Type>), Context, String)>);

impl<Context: PartialEq> Functions<Context> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn find(&self, call: &Call, context: Context) -> Option<String> {
        let signature = call.signature();
        self.0.iter().find(|it| it.0 == signature && it.1 == context).map(|it| it.2.clone())
    }

    pub fn define(&mut self, call: &Call, context: Context, function: &str) {
        self.0.push((call.signature(), context, function.into()));
    }

    /// What to hand to [`leave`](Self::leave) at the end of a block.
    pub fn enter(&self) -> usize {
        self.0.len()
    }

    pub fn leave(&mut self, entered: usize) {
        self.0.truncate(entered);
    }
}
