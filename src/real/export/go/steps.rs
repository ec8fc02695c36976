//! Steps as Go statements.

use super::{
    format::alone,
    function::{Context, Function},
    package::Storage,
};
use crate::{
    real::export::{
        calls::Call,
        code::{Code, Operator, quoted},
        language::{Language, whole_write},
        locals::{due_before_each, sets},
    },
    scenario::{
        Action, Change, Expr, ExprKind, Place, Step, Type, Until,
        analysis::{Locals, resource_read_by},
    },
};
use indexmap::IndexMap;

impl Function<'_, '_> {
    /// Writes steps, and declares each local in the innermost block that holds all its uses.
    pub fn block(&mut self, steps: &[Step]) {
        let read = Locals::of(steps).read;
        let due = due_before_each(steps, |local| self.locals[local].declared);
        let functions = self.functions.enter();
        for (step, due) in steps.iter().zip(&due) {
            for &local in due.iter().filter(|&&local| !sets(step, local)) {
                self.declare(local);
            }
            self.step(step);
            for &local in due.iter().filter(|local| !read.contains(local)) {
                self.out.line(format!("_ = {}", self.locals[local].name));
            }
        }
        due.iter().flatten().for_each(|&local| self.locals[local].declared = false);
        self.functions.leave(functions);
    }

    pub fn declare(&mut self, local: usize) {
        if !std::mem::replace(&mut self.locals[local].declared, true) {
            let ty = self.type_name(self.locals[local].ty);
            self.out.line(format!("var {} {ty}", self.locals[local].name));
        }
    }

    /// A statement that sets a local, and declares it if need be.
    pub fn assignment(&mut self, local: usize, value: &str) -> String {
        let variable = &mut self.locals[local];
        let sign = if std::mem::replace(&mut variable.declared, true) { "=" } else { ":=" };
        format!("{} {sign} {value}", variable.name)
    }

    fn step(&mut self, step: &Step) {
        match &step.action {
            Action::Write { place, change, value } => self.write(place, *change, value),
            Action::Reset(place) => match &self.package.scenario[place.resource] {
                resource if resource.keyed => {
                    let reset = self.cell(place).method("Reset", []);
                    self.changed(place, alone(&reset));
                }
                resource if resource.queue.is_some() => {
                    let arguments = [vec![self.cell(place)], self.start_items(resource)].concat();
                    let refill = self.helper("queues", "refill", arguments);
                    self.changed(place, alone(&refill));
                }
                resource => self.write(place, Change::Set, &resource.initial),
            },
            Action::Read { local, value } if value.kind == ExprKind::Local(*local) => {}
            Action::Read { local, value } => {
                let value = self.text(value);
                let assignment = self.assignment(local.0 as usize, &value);
                self.out.line(assignment);
            }
            Action::Expect { condition, message } => {
                let code = self.expression(condition);
                let message =
                    message.as_deref().map_or_else(|| format!("want {}", alone(&code)), Into::into);
                self.out.open(format!("if {} {{", alone(&code.negated())));
                self.fail(&message, Some(condition));
            }
            Action::Work(duration) => self.work(duration),
            Action::Sleep(duration) => {
                let duration = self.expression(duration);
                self.sleep(duration);
            }
            Action::Wait { until: Until::Holds { condition, every }, timeout } => {
                self.wait(condition, every.as_ref(), timeout.as_ref())
            }
            Action::Wait { until: Until::Notified(place), timeout } => {
                let operation = format!("<-{}", self.signal(place, "Next"));
                let doing = format!("waiting for {}", self.package.signal_of(place.resource));
                self.blocking(operation, timeout.as_ref(), &doing);
            }
            Action::Notify(place) => {
                let notify = self.signal(place, "Notify");
                self.out.line(notify);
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
            Action::Advance(_) => unreachable!("fake timers are refused among the obstacles"),
            Action::Spawn { name, body, .. } => self.spawn(*name, body),
            Action::Join(name) => self.for_tasks("Wait", *name),
            Action::Cancel(name) => self.for_tasks("Cancel", *name),
            Action::Call { name, arguments, body } => self.call(&Call::new(name, *arguments, body)),
            Action::Break => self.leave_loop(),
            Action::Return => self.out.line("return"),
            Action::Lock { place, shared, body } => self.lock(place, *shared, body),
            Action::Defer(body) => self.closure("defer func() {".into(), self.context, body, "}()"),
            Action::Cleanup(body) => self.cleanup(body),
            Action::If { condition, then, otherwise } => {
                let head = format!("if {} {{", self.text(condition));
                if otherwise.is_empty() {
                    return self.closure(head, self.context, then, "}");
                }
                self.closure(head, self.context, then, "} else {");
                self.out.depth += 1;
                self.block(otherwise);
                self.out.close("}");
            }
            Action::Repeat { times, body } => {
                let head = format!("for range {} {{", self.text(times));
                self.repeat(head, body);
            }
            Action::While { condition, body } if condition.constant() == Some(1) => {
                self.repeat("for {".into(), body)
            }
            Action::While { condition, body } => {
                let head = format!("for {} {{", self.text(condition));
                self.repeat(head, body);
            }
            Action::Crash { message } => {
                self.out.line(format!("panic({})", quoted(message.as_deref().unwrap_or("crash"))));
            }
        }
    }

    pub fn text(&mut self, expr: &Expr) -> String {
        alone(&self.expression(expr))
    }

    pub fn closure(&mut self, head: String, context: Context, body: &[Step], end: &str) {
        let outer = std::mem::replace(&mut self.context, context);
        self.out.open(head);
        self.block(body);
        self.out.close(end);
        self.context = outer;
    }

    pub fn cleanup(&mut self, body: &[Step]) {
        match self.context {
            Context::Main => self.closure("defer func() {".into(), Context::Main, body, "}()"),
            _ => self.closure("t.Cleanup(func() {".into(), Context::Test, body, "})"),
        }
    }

    fn write(&mut self, place: &Place, change: Change, value: &Expr) {
        let (change, value) =
            whole_write(self.package.scenario[place.resource].initial.ty, change, value);
        let (cell, value) = (self.cell(place), self.expression(&value));
        let line = match (self.package.storage(place.resource), change, alone(&value).as_str()) {
            // go vet rejects `x = x`.
            (Storage::Variable, Change::Set, same) if same == alone(&cell) => format!("_ = {same}"),
            (Storage::Variable, Change::Add, "1") => format!("{}++", alone(&cell)),
            (Storage::Variable, Change::Subtract, "1") => format!("{}--", alone(&cell)),
            (Storage::Variable, _, value) => {
                format!("{} {change} {value}", alone(&cell))
            }
            (_, Change::Set, _) => alone(&cell.method("Store", [value])),
            (_, Change::Add, _) => alone(&self.helper("shared", "add", [cell, value])),
            (_, Change::Subtract, _) => {
                let negated = Code::atom(0).infix(Operator::Sum('-'), value);
                alone(&self.helper("shared", "add", [cell, negated]))
            }
        };
        self.changed(place, line);
    }

    /// Writes a statement that changes `place`, and wakes whoever waits for that.
    fn changed(&mut self, place: &Place, statement: String) {
        self.out.line(statement);
        self.notify_watchers(place);
    }

    pub fn notify_watchers(&mut self, place: &Place) {
        if self.package.uses.footprint.watches.binary_search(&place.resource).is_ok() {
            self.out.line("notify()");
        }
    }

    /// Fails the test, showing the values that `condition` reads, and ends the open block.
    pub fn fail(&mut self, message: &str, condition: Option<&Expr>) {
        let mut values = IndexMap::new();
        if let Some(condition) = condition.filter(|it| !it.is_volatile()) {
            condition.walk(&mut |expr| {
                let named =
                    matches!(expr.kind, ExprKind::Local(_)) || resource_read_by(expr).is_some();
                if named && expr.ty != Type::Bool {
                    let code = self.expression(expr);
                    values
                        .insert(alone(&code).trim_end_matches(".Load()").replace('%', "%%"), code);
                }
            });
        }
        let method = match self.context {
            _ if !self.has_test => self.package.import("log", "log.Panic"),
            Context::Test => "t.Fatal",
            _ => "t.Error",
        };
        // go vet would take a percent sign or a last newline in a plain message for a mistake.
        let call = if values.is_empty() && !message.contains(['%', '\n']) {
            Code::call(method, [Code::Atom(quoted(message))])
        } else {
            let format = values
                .keys()
                .fold(message.replace('%', "%%"), |text, name| format!("{text}; {name} is %v"));
            let all = [Code::Atom(quoted(&format))].into_iter().chain(values.into_values());
            Code::call(&format!("{method}f"), all.collect::<Vec<_>>())
        };
        self.out.line(alone(&call));
        match self.context {
            _ if !self.has_test => {}
            Context::Goroutine { nested: true, .. } => {
                self.out.line(self.package.import("runtime", "runtime.Goexit()"))
            }
            Context::Goroutine { .. } => self.out.line("return"),
            _ => {}
        }
        self.out.close("}");
    }
}
