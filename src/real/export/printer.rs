//! Checked steps as a scenario's text again.

use super::{
    calls::Call,
    code::{self, Code, Lines, Operator},
    language::Language,
    names::Namer,
    plan::PlannedTest,
    split_actors,
};
use crate::scenario::{
    Action, Builtin, Distribution, Expr, LocalId, Place, ResourceId, Scenario, Script, Step,
    TaskName, Timeout, Type, Until, Word, format_duration, walk,
};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use std::{
    iter::repeat_with,
    mem::{replace, take},
    sync::Arc,
};
use toml_writer::ToTomlValue;

/// Writes strings of steps, each of which may join several scripts, and collects the code they call.
pub(super) struct Printer<'a> {
    scenario: &'a Scenario,
    /// Whose steps are being written.
    pub test: Option<&'a PlannedTest>,
    pub out: Lines,
    /// The name in the export of each piece of code, by its own name and its entry in `[code]`. What
    /// is written into its steps, such as `copy`, can differ from call to call.
    pub code: IndexMap<(String, String), String>,
    code_namer: Namer,
    /// Keeps apart the locals of scripts that are joined into one.
    namer: Namer,
    /// Those of the current script, with the names that they have got so far.
    locals: Vec<(&'a str, Option<String>)>,
    /// The names that some `spawn` gives, once they are needed.
    spawned: Option<FxHashSet<TaskName>>,
}

impl<'a> Printer<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let (code, code_namer, namer, locals, spawned) = Default::default();
        Self {
            scenario,
            test: None,
            out: Lines::new("  "),
            code,
            code_namer,
            namer,
            locals,
            spawned,
        }
    }

    /// What has been written since the last time, as a TOML string.
    pub fn finish(&mut self) -> String {
        self.namer = Namer::default();
        let text = take(&mut self.out.text);
        match text.trim_end() {
            line if !line.contains('\n') => line.to_toml_value(),
            _ => text.to_toml_value(),
        }
    }

    /// Writes `steps`, which are some of those of `script`.
    pub fn script(&mut self, script: &'a Script, steps: &[Step]) {
        self.locals = script.locals.iter().map(|local| (&*local.name, None)).collect();
        self.block(steps);
    }

    /// Set-up may be written out in front of other steps, which its `return` must not skip.
    pub fn set_up(&mut self, script: &'a Script) {
        let steps = split_actors(script).1;
        if !returns(steps) {
            return self.script(script, steps);
        }
        self.script(script, &[]);
        let call = self.call(&Call::new("set_up", 0, steps));
        self.out.line(call);
    }

    /// Steps after a `crash` are left out, since linters reject unreachable code.
    fn block(&mut self, steps: &[Step]) {
        let crash = steps.iter().position(|step| step.action.behaviour().crashes);
        steps[..crash.map_or(steps.len(), |last| last + 1)].iter().for_each(|step| self.step(step));
    }

    fn call(&mut self, call: &Call) -> String {
        let values = Vec::from_iter(call.arguments.iter().map(|(_, value)| self.expression(value)));
        let caller = (replace(&mut self.out, Lines::new("  ")), take(&mut self.namer));
        let takes = call.arguments.iter().map(|(local, _)| self.local(*local).in_words());
        let takes = Vec::from_iter(takes);
        self.block(call.body);
        let mut entry = format!("steps = {}", self.finish());
        if !takes.is_empty() {
            entry = format!("takes = {}\n{entry}", takes.to_toml_value());
        }
        (self.out, self.namer) = caller;
        let name = self.code.entry((call.name.into(), entry));
        let name = name.or_insert_with(|| self.code_namer.unique(call.name));
        let call = if values.is_empty() { Code::atom(name) } else { Code::call(name, values) };
        format!("call {}", call.in_words())
    }

    /// A `spawn` that a param rules out is gone, and a scenario may name only tasks that it spawns.
    fn is_spawned(&mut self, name: TaskName) -> bool {
        let names = self.spawned.get_or_insert_with(|| {
            let mut names = FxHashSet::default();
            for script in self.scenario.scripts() {
                walk(&script.steps, &mut |step| {
                    if let Action::Spawn { name, .. } = step.action {
                        names.extend(name);
                    }
                });
            }
            names
        });
        names.contains(&name)
    }

    fn task(&self, name: Option<TaskName>) -> String {
        name.map(|it| format!(" {}", self.scenario.task_names[it.index()])).unwrap_or_default()
    }

    fn timeout(&mut self, timeout: &Option<Timeout>) -> String {
        let Some(timeout) = timeout else { return String::new() };
        format!(" timeout {}{}", self.text(&timeout.after), message(&timeout.message))
    }

    pub fn text(&mut self, expr: &Expr) -> String {
        self.expression(expr).in_words()
    }

    fn step(&mut self, step: &Step) {
        let head = match &step.action {
            Action::Write { place, change, value } => {
                format!("write {} {change} {}", self.load(place).in_words(), self.text(value))
            }
            Action::Reset(place) => format!("reset {}", self.load(place).in_words()),
            Action::Read { local, value } => {
                format!("read {} = {}", self.local(*local).in_words(), self.text(value))
            }
            Action::Expect { condition, message: text } => {
                format!("expect {}{}", self.text(condition), message(text))
            }
            Action::Work(duration) => format!("work {}", self.text(duration)),
            Action::Sleep(duration) => format!("sleep {}", self.text(duration)),
            Action::Wait { until: Until::Holds { condition, every }, timeout } => {
                let mut line = format!("wait {}", self.text(condition));
                line.extend(every.as_ref().map(|it| format!(" every {}", self.text(it))));
                line + &self.timeout(timeout)
            }
            Action::Wait { until: Until::Notified(place), timeout } => {
                format!("wait for {}{}", self.load(place).in_words(), self.timeout(timeout))
            }
            Action::Notify(place) => format!("notify {}", self.load(place).in_words()),
            Action::Send { queue, value, timeout, body, .. } => {
                let (value, queue) = (self.text(value), self.load(queue).in_words());
                format!("send {value} to {queue}{}{}", self.timeout(timeout), opening(body))
            }
            Action::Receive { queue, local, timeout, body } => {
                let local = local.map(|it| self.local(it).in_words() + " ").unwrap_or_default();
                let queue = self.load(queue).in_words();
                format!("receive {local}from {queue}{}{}", self.timeout(timeout), opening(body))
            }
            Action::Select { cases, after, otherwise } => {
                self.out.open("select {");
                self.block(cases);
                if let Some(after) = after {
                    let head = format!("after {} {{", self.text(after));
                    self.out.open(head);
                    self.block(otherwise);
                    self.out.close("}");
                }
                return self.out.close("}");
            }
            Action::Advance(duration) => format!("advance {}", self.text(duration)),
            Action::Join(Some(name)) | Action::Cancel(Some(name)) if !self.is_spawned(*name) => {
                return;
            }
            Action::Join(name) => format!("join{}", self.task(*name)),
            Action::Cancel(name) => format!("cancel{}", self.task(*name)),
            Action::Call { name, arguments, body } => self.call(&Call::new(name, *arguments, body)),
            Action::Break => "break".into(),
            Action::Return => "return".into(),
            Action::Crash { message: text } => format!("crash{}", message(text)),
            Action::Spawn { name, .. } => format!("spawn{} {{", self.task(*name)),
            Action::Defer(_) => "defer {".into(),
            Action::Cleanup(_) => "cleanup {".into(),
            Action::Lock { place, shared, .. } => {
                format!(
                    "lock {}{} {{",
                    self.load(place).in_words(),
                    if *shared { " shared" } else { "" }
                )
            }
            Action::If { condition, .. } => format!("if {} {{", self.text(condition)),
            Action::Repeat { times, .. } => format!("repeat {} {{", self.text(times)),
            Action::While { condition, .. } => format!("while {} {{", self.text(condition)),
        };
        if !head.ends_with('{') {
            return self.out.line(head);
        }
        let [body, otherwise] = step.action.blocks();
        self.out.open(head);
        self.block(body);
        if !otherwise.is_empty() {
            self.out.reopen("} else {");
            self.block(otherwise);
        }
        self.out.close("}");
    }
}

/// Whether a `return` among `steps` ends them.
pub(super) fn returns(steps: &[Step]) -> bool {
    steps.iter().any(|step| {
        let inner = step.action.behaviour();
        let is_inline = !(inner.calls || inner.spawns() || inner.postpones());
        step.action == Action::Return || is_inline && inner.blocks.into_iter().any(returns)
    })
}

/// A case of a `select` needs braces only if it has steps.
fn opening(body: &[Step]) -> &'static str {
    if body.is_empty() { "" } else { " {" }
}

fn message(text: &Option<Arc<str>>) -> String {
    text.as_deref().map(|text| format!(" {}", string(text))).unwrap_or_default()
}

/// A label or a message in the quotes of steps.
fn string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

impl Language for Printer<'_> {
    fn constant(&mut self, word: Word, ty: Type) -> Code {
        match ty {
            Type::Integer => Code::atom(word),
            Type::Number => code::number(word),
            Type::Bool => Code::atom(word != 0),
            Type::Duration => Code::atom(format_duration(word)),
            Type::Label => Code::Atom(string(&self.scenario.labels[word as usize])),
        }
    }

    fn local(&mut self, local: LocalId) -> Code {
        let (wanted, name) = &mut self.locals[local.0 as usize];
        let resources = &self.scenario.resources;
        Code::atom(name.get_or_insert_with(|| {
            let mut names = repeat_with(|| self.namer.unique(wanted));
            let is_free =
                |name: &String| name == wanted || resources.iter().all(|it| it.name != *name);
            names.find(is_free).expect("the names never end")
        }))
    }

    fn load(&mut self, place: &Place) -> Code {
        let name = &self.scenario[place.resource].name;
        match &place.key {
            Some(key) => Code::Atom(format!("{name}[{}]", self.text(key))),
            None => Code::atom(name),
        }
    }

    fn count(&mut self, resource: ResourceId) -> Code {
        Code::call("count", [Code::atom(&self.scenario[resource].name)])
    }

    fn len(&mut self, queue: ResourceId) -> Code {
        Code::call("len", [self.items(queue)])
    }

    fn items(&mut self, queue: ResourceId) -> Code {
        Code::atom(&self.scenario[queue].name)
    }

    fn same_items(&mut self, [left, right]: [Code; 2], any_order: bool) -> Code {
        left.equals(if any_order { Code::Atom(right.in_words() + " in any order") } else { right })
    }

    /// An export that uses `worker` has one process, or one for each test.
    fn builtin(&mut self, builtin: Builtin) -> Code {
        match (builtin, self.test) {
            (Builtin::Attempt, Some(_)) if self.scenario.runner.retries > 0 => Code::atom(builtin),
            (Builtin::Attempt, _) => Code::atom(1),
            (Builtin::Worker, Some(test)) if self.scenario.runner.processes > 1 => {
                Code::atom(test.source.0)
            }
            (Builtin::Worker, _) => Code::atom(0),
            (Builtin::Copy, Some(test)) => Code::atom(self.scenario[test.source].copy),
            (Builtin::Parallel, Some(test)) => {
                Code::atom(super::may_overlap(self.scenario, test.source))
            }
            _ => Code::atom(builtin),
        }
    }

    fn draw(&mut self, distribution: Distribution, _: Type, arguments: Vec<Code>) -> Code {
        Code::call(&distribution.to_string(), arguments)
    }

    fn floor(&mut self, number: Code) -> Code {
        Code::call("floor", [number])
    }

    fn scale(&mut self, duration: Code, sign: char, number: &Expr) -> Code {
        duration.infix(Operator::Product(sign), self.expression(number))
    }

    fn remainder(&mut self, dividend: Code, divisor: &Expr) -> Code {
        dividend.infix(Operator::Product('%'), self.expression(divisor))
    }
}
