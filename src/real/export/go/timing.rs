//! The steps that take time or start goroutines.

use super::{
    format::{alone, arguments},
    function::{Context, Function, Tasks},
};
use crate::{
    real::export::{code::Code, language::Language},
    scenario::{Expr, Step, analysis::Locals},
};

impl Function<'_, '_> {
    pub fn sleep(&mut self, duration: Code) {
        let function = match self.context {
            Context::Goroutine { cancellable: true, .. } => "tasks.Sleep",
            _ => self.package.import("time", "time.Sleep"),
        };
        self.out.line(alone(&Code::call(function, [duration])));
    }

    /// With unlimited cores, work delays nobody else. A sleep does that on any machine.
    pub fn work(&mut self, duration: &Expr) {
        let runner = &self.package.scenario.runner;
        let mut duration = self.expression(duration);
        self.package.works = true;
        if runner.load.is_some() {
            duration = self.helper("arithmetic", "scale", [duration, Code::atom("load")]);
        }
        if runner.cores.is_none()
            || matches!(self.context, Context::Goroutine { cancellable: true, .. })
        {
            return self.sleep(duration);
        }
        let call = self.helper("work", "compute", [duration]);
        self.out.line(alone(&call));
    }

    pub fn wait(&mut self, condition: &Expr, every: Option<&Expr>, timeout: Option<&Expr>) {
        self.package.helpers.insert("waiting");
        let limit = timeout.map_or(Code::atom("forever"), |timeout| self.expression(timeout));
        let call = match every {
            Some(every) => format!("poll({}", arguments(&[self.expression(every), limit])),
            None => format!("await({}", arguments(&[limit])),
        };
        let condition = self.text(condition);
        self.out
            .open(format!("{}{call}, func() bool {{", if timeout.is_some() { "if !" } else { "" }));
        self.out.line(format!("return {condition}"));
        if timeout.is_none() {
            return self.out.close("})");
        }
        self.out.close("}) {");
        self.out.depth += 1;
        self.fail(&format!("timed out waiting for {condition}"), None);
    }

    /// A task gets copies of the locals that it names.
    pub fn spawn(&mut self, body: &[Step]) {
        let (mut parameters, mut copied) = (Vec::new(), Vec::new());
        for local in Locals::of(body).all() {
            if self.locals[local].declared {
                let ty = self.type_name(self.locals[local].ty);
                parameters.push(format!("{} {ty}", self.locals[local].name));
                copied.push(self.locals[local].name.clone());
            }
        }
        let mut head = format!("go func({}) {{", parameters.join(", "));
        if self.tasks != Tasks::Untracked {
            self.out.line("tasks.Add(1)");
            head += &format!("\n{}defer tasks.Done()", "\t".repeat(self.out.depth + 1));
        }
        let context = Context::Goroutine { cancellable: self.tasks == Tasks::Group, nested: false };
        self.closure(head, context, body, &format!("}}({})", copied.join(", ")));
    }
}
