//! Steps as the body of a Python function.

use super::module::Module;
use crate::{
    real::export::{
        calls::{Call, Functions},
        code::{Code, Lines, Operator, quoted},
        language::{Language, whole_write},
        names::{self, Namer},
        needs_tasks, split_actors,
    },
    scenario::{
        Action, Expr, Local, LocalId, Nanos, Script, Step, TaskName, Timers, Type, analysis::any,
    },
};
use std::collections::BTreeSet;

/// A function that is being written. Its parameters are known only at the end.
pub(super) struct Body<'m, 's, 'a> {
    pub module: &'m mut Module<'s, 'a>,
    /// The fixtures that it asks for, with their types.
    pub fixtures: BTreeSet<(&'static str, &'static str)>,
    /// Those of the current script, under their Python names.
    pub locals: Vec<Local>,
    pub out: Lines,
    receiver: Option<&'static str>,
    /// Whether it runs once for each test, and so may ask for a test's fixtures.
    per_test: bool,
    /// The locals that have a value in the enclosing functions.
    pub assigned: BTreeSet<usize>,
    namer: Namer,
    pub functions: Functions,
    /// Whether the current steps belong to `[background]`.
    in_actor: bool,
}

impl<'m, 's, 'a> Body<'m, 's, 'a> {
    pub fn new(
        module: &'m mut Module<'s, 'a>,
        receiver: Option<&'static str>,
        per_test: bool,
    ) -> Self {
        let mut out = Lines::new("    ");
        out.depth = module.out.depth + 1;
        let (fixtures, assigned, namer) = Default::default();
        Self {
            module,
            fixtures,
            locals: Vec::new(),
            out,
            receiver,
            per_test,
            assigned,
            namer,
            functions: Functions::new(),
            in_actor: false,
        }
    }

    pub fn test(&mut self, script: &Script, limit: Option<Nanos>, timers: Timers) {
        if timers == Timers::Fake {
            self.out.line(format!("clock = {}()", self.module.import("timing", "FakeClock")));
            self.out.line("clock.install()");
            self.finalizer("clock.remove");
        }
        let mut contexts = Vec::new();
        if any(&script.steps, |step| step.defers()) {
            contexts
                .push(format!("{}() as deferred", self.module.import("contextlib", "ExitStack")));
        }
        if let Some(limit) = limit {
            let limit = self.constant(limit, Type::Duration);
            contexts.push(self.helper("timing", "time_limit", [limit]).in_words());
        }
        self.name_locals(script);
        if contexts.is_empty() {
            return self.block(&script.steps);
        }
        self.indented(format!("with {}:", contexts.join(", ")), &script.steps);
    }

    pub fn fixture(&mut self, before: &Script, after: &Script) {
        if !self.per_test && (needs_tasks(before) || needs_tasks(after)) {
            let tasks = self.module.new_tasks(false);
            self.out.line(format!("tasks = {tasks}"));
            self.finalizer("tasks.finish");
        }
        // A finalizer, unlike the code after a `yield`, also runs if the set-up fails.
        if !after.steps.is_empty() {
            self.name_locals(after);
            let name = self.nested("tear_down", &after.steps);
            self.finalizer(&name);
        }
        let (actors, steps) = split_actors(before);
        self.name_locals(before);
        if !actors.is_empty() {
            let tasks = self.module.new_tasks(true);
            self.out.line(format!("background = {tasks}"));
            self.in_actor = true;
            self.block(actors);
            self.in_actor = false;
        }
        if !steps.is_empty() {
            self.block(steps);
        }
    }

    /// Puts the function into its module.
    pub fn finish(mut self, name: &str) {
        let mut parameters = Vec::from_iter(self.receiver.map(String::from));
        let mut opening = None;
        for (fixture, ty) in std::mem::take(&mut self.fixtures) {
            match fixture {
                "request" => _ = self.module.import("pytest", ty),
                "tasks" if !self.per_test => continue,
                "tasks" => _ = self.module.import("timing", ty),
                _ => _ = self.module.import("state", "state.Fresh"),
            }
            match fixture {
                "fresh" if !self.per_test => opening = Some("fresh = state.Fresh()"),
                _ => parameters.push(format!("{fixture}: {ty}")),
            }
        }
        let out = &mut self.module.out;
        out.open(format!("def {name}({}) -> None:", parameters.join(", ")));
        opening.into_iter().for_each(|line| out.line(line));
        out.depth -= 1;
        out.text += &self.out.text;
    }

    fn name_locals(&mut self, script: &Script) {
        self.assigned.clear();
        let renamed = script.locals.iter().map(|local| Local {
            name: self.namer.unique_among(
                &names::variable(names::snake(&local.name)),
                &self.module.project.reserved,
            ),
            ty: local.ty,
        });
        self.locals = renamed.collect();
    }

    pub fn unique(&mut self, wanted: &str) -> String {
        self.namer.unique_among(wanted, &self.module.project.reserved)
    }

    pub fn assignment(&mut self, local: LocalId, value: &str) -> String {
        self.assigned.insert(local.0 as usize);
        format!("{} = {value}", self.local(local).in_words())
    }

    pub fn text(&mut self, expr: &Expr) -> String {
        self.expression(expr).in_words()
    }

    pub fn block(&mut self, steps: &[Step]) {
        if steps.is_empty() {
            self.out.line("pass");
        }
        let functions = self.functions.enter();
        steps.iter().for_each(|step| self.step(step));
        self.functions.leave(functions);
    }

    pub fn indented(&mut self, head: String, steps: &[Step]) {
        self.out.open(head);
        self.block(steps);
        self.out.depth -= 1;
    }

    fn step(&mut self, step: &Step) {
        let scenario = self.module.project.scenario;
        let line = match &step.action {
            Action::Write { place, change, value } => {
                let (change, value) =
                    whole_write(scenario[place.resource].initial.ty, *change, value);
                format!("{} {change} {}", self.load(place).in_words(), self.text(&value))
            }
            Action::Reset(place) => {
                match (&scenario[place.resource], self.load(place).in_words()) {
                    (resource, queue) if resource.queue.is_some() => format!("{queue}.reset()"),
                    (resource, cell) if !resource.keyed => {
                        format!("{cell} = {}", self.text(&resource.initial))
                    }
                    (_, cell) if place.key.is_some() => {
                        format!("{cell} = {}.initial", self.holder(place.resource))
                    }
                    (_, table) => format!("{table}.clear()"),
                }
            }
            Action::Read { local, value } => {
                let value = self.text(value);
                self.assignment(*local, &value)
            }
            Action::Expect { condition, message } => {
                let message = message.as_deref().map(|text| format!(", {}", quoted(text)));
                format!("assert {}{}", self.text(condition), message.unwrap_or_default())
            }
            Action::Work(duration) | Action::Sleep(duration) => {
                let mut duration = self.expression(duration);
                let works = matches!(step.action, Action::Work(_));
                if works && scenario.runner.load.is_some() {
                    let load = Code::atom(self.module.import("state", "state.LOAD"));
                    duration = duration.infix(Operator::Product('*'), load);
                }
                self.helper("timing", if works { "work" } else { "sleep" }, [duration]).in_words()
            }
            Action::Wait { until, timeout } => self.wait(until, timeout.as_ref()),
            Action::Notify(place) => {
                let arguments = self.identity(place);
                self.helper("timing", "notify", arguments).in_words()
            }
            Action::Send { queue, value, timeout, .. } => {
                self.on_queue(queue, "send", Some(value), timeout.as_ref())
            }
            Action::Receive { queue, local, timeout, .. } => {
                let item = self.on_queue(queue, "receive", None, timeout.as_ref());
                local.map_or(item.clone(), |local| self.assignment(local, &item))
            }
            Action::Select { cases, after, otherwise } => {
                return self.select(cases, after.as_ref(), otherwise);
            }
            Action::Advance(duration) => format!("clock.advance({})", self.text(duration)),
            Action::Spawn { name, body, .. } => {
                let name = name.map(|it| &*scenario.task_names[it.index()]);
                let mut arguments = self.task(name.unwrap_or("task"), body);
                arguments.extend(name.map(|name| format!(", {}", quoted(name))));
                format!("{}.spawn({arguments})", self.tasks())
            }
            Action::Join(name) => self.for_tasks("join", *name),
            Action::Cancel(name) => self.for_tasks("cancel", *name),
            Action::Call { name, arguments, body } => self.call(&Call::new(name, *arguments, body)),
            Action::Break => "break".into(),
            Action::Return => "return".into(),
            Action::Defer(body) => format!("deferred.callback({})", self.nested("undo", body)),
            Action::Cleanup(body) => {
                let name = self.nested("clean_up", body);
                return self.finalizer(&name);
            }
            Action::Crash { message } => {
                let exit = self.module.import("pytest", "pytest.exit");
                format!("{exit}({})", quoted(message.as_deref().unwrap_or("crash")))
            }
            Action::Lock { place, shared, body } => {
                let mut arguments = self.identity(place);
                if *shared {
                    arguments.push(Code::atom("shared=True"));
                }
                let head =
                    format!("with {}:", self.helper("timing", "locked", arguments).in_words());
                return self.indented(head, body);
            }
            Action::If { condition, then, otherwise } => {
                let head = format!("if {}:", self.text(condition));
                self.indented(head, then);
                if !otherwise.is_empty() {
                    self.indented("else:".into(), otherwise);
                }
                return;
            }
            Action::Repeat { times, body } => {
                let head = format!("for _ in range({}):", self.text(times));
                return self.indented(head, body);
            }
            Action::While { condition, body } => {
                let head = format!("while {}:", self.text(condition));
                return self.indented(head, body);
            }
        };
        self.out.line(line);
    }

    fn for_tasks(&mut self, method: &str, name: Option<TaskName>) -> String {
        let name = name.map(|it| quoted(&self.module.project.scenario.task_names[it.index()]));
        format!("{}.{method}({})", self.tasks(), name.unwrap_or_default())
    }

    fn tasks(&mut self) -> &'static str {
        if self.in_actor {
            return "background";
        }
        self.fixtures.insert(("tasks", "Tasks"));
        "tasks"
    }

    fn finalizer(&mut self, function: &str) {
        self.fixtures.insert(("request", "pytest.FixtureRequest"));
        self.out.line(format!("request.addfinalizer({function})"));
    }
}
