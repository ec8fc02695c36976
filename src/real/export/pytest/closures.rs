//! Blocks that become nested functions: tasks, teardown and code.

use super::{module::type_name, steps::Body};
use crate::{
    real::export::{calls::Call, code::Code, language::Language, names},
    scenario::{Local, Step, analysis::Locals},
};
use std::collections::BTreeSet;

impl Body<'_, '_, '_> {
    pub fn call(&mut self, call: &Call) -> String {
        let function = self.functions.find(call, ()).unwrap_or_else(|| {
            let takes = BTreeSet::from_iter(call.arguments.iter().map(|(it, _)| it.0 as usize));
            let parameters = takes.iter().map(|&local| {
                let Local { name, ty } = &self.locals[local];
                format!("{name}: {}", type_name(*ty))
            });
            let parameters = Vec::from_iter(parameters).join(", ");
            let name = self.function_name(call.name);
            let function = self.define(name, &parameters, takes, None, call.body);
            self.functions.define(call, (), &function);
            function
        });
        let arguments = Vec::from_iter(call.arguments.iter().map(|(_, it)| self.expression(it)));
        Code::call(&function, arguments).in_words()
    }

    fn function_name(&mut self, wanted: &str) -> String {
        self.unique(&names::variable(names::snake(wanted)))
    }

    /// Defines a function that gets copies of the locals that it reads, and returns its name.
    pub fn task(&mut self, name: &str, body: &[Step]) -> String {
        let copied = &Locals::of(body).read & &self.assigned;
        let parameters = copied.iter().map(|&local| {
            let Local { name, ty } = &self.locals[local];
            format!("{name}: {} = {name}", type_name(*ty))
        });
        let parameters = parameters.collect::<Vec<_>>().join(", ");
        let name = self.function_name(name);
        self.define(name, &parameters, copied, None, body)
    }

    /// Defines a function that shares the locals around it, and returns its name.
    pub fn nested(&mut self, name: &str, body: &[Step]) -> String {
        let set = Locals::of(body).set;
        let shared: Vec<_> =
            set.intersection(&self.assigned).map(|&it| &*self.locals[it].name).collect();
        let opening = (!shared.is_empty()).then(|| format!("nonlocal {}", shared.join(", ")));
        let name = self.function_name(name);
        self.define(name, "", self.assigned.clone(), opening, body)
    }

    fn define(
        &mut self,
        name: String,
        parameters: &str,
        assigned: BTreeSet<usize>,
        opening: Option<String>,
        body: &[Step],
    ) -> String {
        if !self.out.text.is_empty() && !self.out.text.ends_with(":\n") {
            self.out.line("");
        }
        self.out.open(format!("def {name}({parameters}) -> None:"));
        opening.into_iter().for_each(|line| self.out.line(line));
        let outer = std::mem::replace(&mut self.assigned, assigned);
        self.block(body);
        self.assigned = outer;
        self.out.close("");
        name
    }
}
