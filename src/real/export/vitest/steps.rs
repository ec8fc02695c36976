//! Steps as TypeScript statements.

use super::{expression::string, file::TestFile};
use crate::{
    real::export::{
        calls::Call,
        code::{Code, Operator},
        language::{Language, whole_write},
        locals::{due_before_each, sets},
        names::{self, Namer},
    },
    scenario::{
        Action, Change, Expr, Place, Script, Step, TaskName, Type,
        analysis::{Locals, Runs},
        walk,
    },
};

/// A local of the script that is being written.
pub(super) struct Variable {
    pub name: String,
    ty: Type,
    pub declared: bool,
    /// Whether one step alone sets it, and declares it.
    is_constant: bool,
}

impl TestFile<'_> {
    pub fn name_locals(&mut self, script: &Script) {
        self.local_namer = Namer::default();
        let mut setters = vec![0; script.locals.len()];
        walk(&script.steps, &mut |step| {
            step.action.behaviour().sets.into_iter().for_each(|it| setters[it.0 as usize] += 1)
        });
        let variables = script.locals.iter().zip(setters).map(|(local, setters)| Variable {
            name: self.unique(&names::camel(&local.name)),
            ty: local.ty,
            declared: false,
            is_constant: setters == 1,
        });
        self.locals = variables.collect();
    }

    /// A name for a variable of the current script.
    pub fn unique(&mut self, wanted: &str) -> String {
        self.local_namer.unique_among(wanted, &self.namer)
    }

    /// Opens an arrow function for `body`, after `head`.
    pub fn open_function(&mut self, head: &str, parameters: &str, body: &[Step]) {
        let keyword = if awaits(body) { "async " } else { "" };
        self.out.open(format!("{head}{keyword}({parameters}) => {{"));
    }

    /// Writes steps, and declares each local in the innermost block that holds all its uses.
    pub fn block(&mut self, steps: &[Step]) {
        let due = due_before_each(steps, |local| self.locals[local].declared);
        let functions = self.functions.enter();
        for (step, due) in steps.iter().zip(&due) {
            for &local in due.iter().filter(|&&local| !sets(step, local)) {
                let variable = &mut self.locals[local];
                // TypeScript can tell that both branches set it, but not that a loop or a task does.
                let trust = if step.action.behaviour().runs == Runs::OneOfTwo { "" } else { "!" };
                self.out.line(format!("let {}{trust}: {};", variable.name, type_name(variable.ty)));
                (variable.declared, variable.is_constant) = (true, false);
            }
            self.step(step);
        }
        due.iter().flatten().for_each(|&local| self.locals[local].declared = false);
        self.functions.leave(functions);
    }

    fn braces(&mut self, head: String, body: &[Step]) {
        self.out.open(head);
        self.block(body);
        self.out.close("}");
    }

    fn callback(&mut self, function: &str, body: &[Step]) {
        self.open_function(&format!("{function}("), "", body);
        self.block(body);
        self.out.close("});");
    }

    pub fn statement(&mut self, code: Code) {
        self.out.line(code.in_symbols() + ";");
    }

    fn step(&mut self, step: &Step) {
        let scenario = self.scenario;
        match &step.action {
            Action::Write { place, change, value } => self.write(place, *change, value),
            Action::Reset(place) if !scenario[place.resource].is_one_value() => {
                let reset = self.holder(place.resource).method("reset", self.key(place));
                self.change(place, reset);
            }
            Action::Reset(place) => {
                self.write(place, Change::Set, &scenario[place.resource].initial)
            }
            Action::Read { local, value } => {
                let text = self.text_of(value);
                self.assign(local.0 as usize, &text, value.constant().is_some());
            }
            Action::Expect { condition, message } => self.expect(condition, message.as_deref()),
            Action::Work(duration) | Action::Sleep(duration) => {
                let mut duration = self.expression(duration);
                let works = matches!(step.action, Action::Work(_));
                if works && scenario.runner.load.is_some() {
                    duration = duration.infix(Operator::Product('*'), Code::atom("load"));
                }
                let sleep = self.helper("timing", if works { "work" } else { "sleep" }, [duration]);
                self.statement(awaited(sleep));
            }
            Action::Wait { until, timeout } => self.wait(until, timeout.as_ref()),
            Action::Notify(place) => {
                let notify =
                    Code::atom(&self.signals[&place.resource]).method("notify", self.key(place));
                self.statement(notify);
            }
            Action::Send { queue, value, bounded, timeout, .. } => {
                self.send(queue, value, *bounded, timeout.as_ref())
            }
            Action::Receive { queue, local, timeout, .. } => {
                self.receive(queue, *local, timeout.as_ref())
            }
            Action::Select { cases, after, otherwise } => {
                self.select(cases, after.as_ref(), otherwise)
            }
            Action::Advance(duration) => {
                let vi = Code::atom(self.import("vitest", "vi"));
                let advance = vi.method("advanceTimersByTimeAsync", [self.expression(duration)]);
                self.statement(awaited(advance));
            }
            Action::Spawn { name, body, .. } => self.spawn(*name, body),
            Action::Join(name) => self.out.line(format!("await tasks.join({});", self.task(*name))),
            Action::Cancel(name) => self.out.line(format!("tasks.cancel({});", self.task(*name))),
            Action::Call { name, arguments, body } => self.call(&Call::new(name, *arguments, body)),
            Action::Break => self.out.line("break;"),
            Action::Return => self.out.line("return;"),
            Action::Lock { place, shared, body } => {
                let lock = Code::atom(&self.locks[&place.resource]);
                let method = if *shared { "acquireShared" } else { "acquire" };
                let acquire = lock.method(method, self.key(place)).in_symbols();
                self.out.open("{");
                self.out.line(format!("using _held = await {acquire};"));
                self.block(body);
                self.out.close("}");
            }
            Action::Defer(body) => self.callback("deferred.defer", body),
            Action::Cleanup(body) if self.in_test => self.callback("onTestFinished", body),
            Action::Cleanup(body) => self.callback("cleanups.defer", body),
            Action::If { condition, then, otherwise } => {
                let head = format!("if ({}) {{", self.text_of(condition));
                self.out.open(head);
                self.block(then);
                if !otherwise.is_empty() {
                    self.out.reopen("} else {");
                    self.block(otherwise);
                }
                self.out.close("}");
            }
            Action::Repeat { times, body } => {
                // A user's names have no underscore in front.
                let times = self.text_of(times);
                self.braces(format!("for (let _left = {times}; _left > 0; _left--) {{"), body);
            }
            Action::While { condition, body } => {
                let head = format!("while ({}) {{", self.text_of(condition));
                self.braces(head, body);
            }
            Action::Crash { .. } => unreachable!("refused among the obstacles"),
        }
    }

    /// Without its type, a constant that is set to a literal could be compared with no other value.
    pub fn assign(&mut self, local: usize, value: &str, is_literal: bool) {
        let Variable { name, ty, declared, is_constant } = &mut self.locals[local];
        self.out.line(if std::mem::replace(declared, true) {
            format!("{name} = {value};")
        } else if !*is_constant {
            format!("let {name} = {value};")
        } else if is_literal {
            format!("const {name}: {} = {value};", type_name(*ty))
        } else {
            format!("const {name} = {value};")
        });
    }

    fn write(&mut self, place: &Place, change: Change, value: &Expr) {
        let (change, value) = whole_write(self.scenario[place.resource].initial.ty, change, value);
        let (holder, mut value) = (self.holder(place.resource), self.expression(&value));
        if place.key.is_none() {
            let write = format!("{} {change} {}", holder.in_symbols(), value.in_symbols());
            return self.change(place, Code::Atom(write));
        }
        if change == Change::Subtract {
            value = Code::atom(0).infix(Operator::Sum('-'), value);
        }
        let arguments = [self.key(place), vec![value]].concat();
        let method = if change == Change::Set { "set" } else { "add" };
        self.change(place, holder.method(method, arguments));
    }

    /// Writes a statement that changes `place`, and wakes whoever waits for that.
    fn change(&mut self, place: &Place, statement: Code) {
        self.statement(statement);
        if self.uses.footprint.watches.binary_search(&place.resource).is_ok() {
            let changed = self.helper("timing", "changed", []);
            self.statement(changed);
        }
    }

    /// A task gets copies of the locals that it names, unless they never change.
    fn spawn(&mut self, name: Option<TaskName>, body: &[Step]) {
        let named = Locals::of(body).all().into_iter().map(|local| &self.locals[local]);
        let copied = named.filter(|it| it.declared && !it.is_constant).map(|it| it.name.as_str());
        let copied = copied.collect::<Vec<_>>().join(", ");
        let tasks = if self.in_actor { "background" } else { "tasks" };
        let head = match name {
            Some(_) => format!("{tasks}.spawnAs({}, ", self.task(name)),
            None => format!("{tasks}.spawn("),
        };
        self.open_function(&head, &copied, body);
        self.block(body);
        self.out.close(if copied.is_empty() { "});".into() } else { format!("}}, {copied});") });
    }

    /// A task's name as an argument, or nothing.
    fn task(&self, name: Option<TaskName>) -> String {
        name.map(|it| string(&self.scenario.task_names[it.index()])).unwrap_or_default()
    }

    fn call(&mut self, call: &Call) {
        let function = self.functions.find(call, ()).unwrap_or_else(|| self.define(call));
        let arguments = Vec::from_iter(call.arguments.iter().map(|(_, it)| self.expression(it)));
        let code = Code::call(&function, arguments);
        self.statement(if awaits(call.body) { awaited(code) } else { code });
    }

    fn define(&mut self, call: &Call) -> String {
        let function = self.unique(&names::camel(call.name));
        let parameters = call.arguments.iter().map(|(local, value)| {
            let local = &mut self.locals[local.0 as usize];
            local.declared = true;
            format!("{}: {}", local.name, type_name(value.ty))
        });
        let parameters = Vec::from_iter(parameters).join(", ");
        self.open_function(&format!("const {function} = "), &parameters, call.body);
        self.block(call.body);
        self.out.close("};");
        self.functions.define(call, (), &function);
        function
    }
}

pub(super) fn awaited(promise: Code) -> Code {
    Code::Atom(format!("await {}", promise.in_symbols()))
}

/// Whether the function that holds `steps` has an `await` of its own.
fn awaits(steps: &[Step]) -> bool {
    steps.iter().map(|step| step.action.behaviour()).any(|step| {
        let is_inline = !step.spawns() && step.runs != Runs::AsCleanup;
        step.pause.is_some()
            || step.defers()
            || is_inline && step.blocks.iter().any(|block| awaits(block))
    })
}

pub(super) fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Integer | Type::Number | Type::Duration => "number",
        Type::Bool => "boolean",
        Type::Label => "string",
    }
}
