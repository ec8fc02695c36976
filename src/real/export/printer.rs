//! Checked steps as a scenario's text again.

use super::{
    code::{self, Code, Lines, Operator},
    language::Language,
    names::Namer,
    plan::PlannedTest,
};
use crate::scenario::{
    Action, Builtin, Distribution, Expr, LocalId, Place, ResourceId, Scenario, Script, Step, Type,
    Until, Word, format_duration,
};
use toml_writer::ToTomlValue;

/// Writes one string of steps, which may join several scripts.
pub(super) struct Printer<'a> {
    scenario: &'a Scenario,
    test: Option<&'a PlannedTest>,
    pub out: Lines,
    /// Keeps apart the locals of scripts that are joined into one.
    namer: Namer,
    locals: Vec<String>,
}

impl<'a> Printer<'a> {
    pub fn new(scenario: &'a Scenario, test: Option<&'a PlannedTest>) -> Self {
        Self { scenario, test, out: Lines::new("  "), namer: Namer::default(), locals: Vec::new() }
    }

    pub fn finish(self) -> String {
        match self.out.text.trim_end() {
            line if !line.contains('\n') => line.to_toml_value(),
            _ => self.out.text.to_toml_value(),
        }
    }

    pub fn script(&mut self, script: &Script) {
        self.locals = script.locals.iter().map(|local| self.namer.unique(&local.name)).collect();
        self.block(&script.steps);
    }

    /// Steps after a `crash` are left out, since linters reject unreachable code.
    fn block(&mut self, steps: &[Step]) {
        let crash = steps.iter().position(|step| step.action.behaviour().crashes);
        steps[..crash.map_or(steps.len(), |last| last + 1)].iter().for_each(|step| self.step(step));
    }

    pub fn text(&mut self, expr: &Expr) -> String {
        self.expression(expr).in_words()
    }

    fn step(&mut self, step: &Step) {
        let message = |text: &Option<std::sync::Arc<str>>| {
            text.as_deref().map(|text| format!(" {}", string(text))).unwrap_or_default()
        };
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
                let timeout = &timeout.as_ref().map(|timeout| timeout.after.clone());
                let mut line = format!("wait {}", self.text(condition));
                for (word, duration) in [("every", every), ("timeout", timeout)] {
                    line.extend(duration.as_ref().map(|it| format!(" {word} {}", self.text(it))));
                }
                line
            }
            Action::Join(_) => "join".into(),
            Action::Cancel(_) => "cancel".into(),
            Action::Crash { message: text } => format!("crash{}", message(text)),
            Action::Wait { .. }
            | Action::Notify(_)
            | Action::Send { .. }
            | Action::Receive { .. }
            | Action::Select { .. }
            | Action::Advance(_)
            | Action::Call { .. }
            | Action::Break
            | Action::Return => unreachable!("`obstacles` refuses these"),
            Action::Spawn { .. } => "spawn {".into(),
            Action::Defer(_) => "defer {".into(),
            Action::Cleanup(_) => "cleanup {".into(),
            Action::Lock { place, .. } => format!("lock {} {{", self.load(place).in_words()),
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
            self.out.close("} else {");
            self.out.depth += 1;
            self.block(otherwise);
        }
        self.out.close("}");
    }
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
        Code::atom(&self.locals[local.0 as usize])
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
