//! The steps that take time or start goroutines.

use super::{
    format::{alone, arguments},
    function::{Context, Function, Tasks},
};
use crate::{
    real::export::{
        code::{Code, quoted},
        language::Language,
    },
    scenario::{Expr, Step, TaskName, Timeout, analysis::Locals},
};

impl Function<'_, '_> {
    pub fn sleep(&mut self, duration: Code) {
        let function = if self.is_cancellable() {
            "self.Sleep"
        } else {
            self.package.import("time", "time.Sleep")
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
        if runner.cores.is_none() || self.is_cancellable() {
            return self.sleep(duration);
        }
        let call = self.helper("work", "compute", [duration]);
        self.out.line(alone(&call));
    }

    pub fn wait(&mut self, condition: &Expr, every: Option<&Expr>, timeout: Option<&Timeout>) {
        self.package.helpers.insert("waiting");
        let limit = timeout.map_or(Code::atom("forever"), |it| self.expression(&it.after));
        let call = match every {
            Some(every) => format!("poll({}", arguments(&[self.expression(every), limit])),
            None => format!("await({}", arguments(&[limit])),
        };
        let condition = self.text(condition);
        self.out
            .open(format!("{}{call}, func() bool {{", if timeout.is_some() { "if !" } else { "" }));
        self.out.line(format!("return {condition}"));
        let Some(Timeout { message, .. }) = timeout else { return self.out.close("})") };
        self.out.reopen("}) {");
        self.fail(
            message.as_deref().unwrap_or(&format!("timed out waiting for {condition}")),
            None,
        );
    }

    /// Calls `method` for the tasks with this name, or for all, but never for the caller.
    pub fn for_tasks(&mut self, method: &str, name: Option<TaskName>) {
        let has_self = matches!(self.context, Context::Goroutine { has_self: true, .. });
        let name = name.map(|it| quoted(&self.package.scenario.task_names[it.index()]));
        let receiver = if has_self { "self" } else { "tasks" };
        self.out.line(format!("{receiver}.{method}({})", name.unwrap_or_default()));
    }

    /// A task gets copies of the locals that it names.
    pub fn spawn(&mut self, name: Option<TaskName>, body: &[Step]) {
        let (mut parameters, mut copied) = (Vec::new(), Vec::new());
        for local in Locals::of(body).all() {
            if self.locals[local].declared {
                let ty = self.type_name(self.locals[local].ty);
                parameters.push(format!("{} {ty}", self.locals[local].name));
                copied.push(self.locals[local].name.clone());
            }
        }
        let has_self = self.tasks == Tasks::Group;
        if has_self {
            let name = name.map_or("", |it| &self.package.scenario.task_names[it.index()]);
            parameters.insert(0, "self *task".into());
            copied.insert(0, format!("tasks.Start({})", quoted(name)));
        }
        let mut head = format!("go func({}) {{", parameters.join(", "));
        let indent = "\t".repeat(self.out.depth + 1);
        match self.tasks {
            Tasks::Untracked => {}
            Tasks::WaitGroup => {
                self.out.line("tasks.Add(1)");
                head += &format!("\n{indent}defer tasks.Done()");
            }
            Tasks::Group => head += &format!("\n{indent}defer self.Done()"),
        }
        let cancellable = has_self && self.cancelled.iter().any(|it| it.is_none() || *it == name);
        let context = Context::Goroutine { has_self, cancellable, nested: false };
        self.closure(head, context, body, &format!("}}({})", copied.join(", ")));
    }
}
