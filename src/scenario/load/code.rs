//! `[code]` and `[background]`: the steps that are no part of a test.

use super::{
    Loader,
    fields::{Fields, Reader},
};
use crate::scenario::{
    Action, Builtin, Code, Hook, Owner, Resource, Scenario, Scope, Script, Step, TaskName, Timers,
    analysis::{Behaviour, Dependency, Pause, Runs, find},
    document::Node,
    error::{Checked, Problem, quote},
    keys,
    script::{self, Routine, check_name, check_uncalled},
};

impl Loader<'_> {
    /// Makes the names in `[code]` and `[background]` known, and returns the code.
    pub fn declare_code(&mut self, file: Fields) -> Vec<Code> {
        for (name, _) in self.section(file, "background") {
            self.reader.names.tasks.insert(name.to_owned(), None);
            self.reader.names.actors += 1;
        }
        let mut code = Vec::new();
        for (name, node) in self.section(file, "code") {
            self.problems.attempt(|| check_name(name, node.key));
            let fields = self.entry("code", node, keys::CODE);
            let takes = fields.get("takes").map(|_| self.read(fields, "takes", Reader::takes));
            let steps = self.required_steps(name, node, fields);
            let text = steps.and_then(|node| self.problems.attempt(|| self.reader.steps(node)));
            let text = text.filter(|_| takes != Some(None));
            let (name, takes) = (name.to_owned(), takes.flatten().unwrap_or_default());
            let steps = text.as_ref().map_or("", |text| text.contents).to_owned();
            self.reader.names.code.insert(name.as_str().into(), Routine::new(takes.clone(), text));
            code.push(Code { name, takes, steps });
        }
        code
    }

    fn required_steps<'a>(
        &mut self,
        name: &str,
        node: &Node,
        fields: Fields<'a>,
    ) -> Option<&'a Node> {
        let missing = || Problem::new(node.key, format!("{} needs `steps`", quote(name)));
        self.problems.attempt(|| fields.get("steps").ok_or_else(missing))
    }

    /// Puts a step that starts each background actor at the head of the root's `before_all`.
    pub fn background(&mut self, file: Fields, resources: &[Resource], before_all: &mut Script) {
        let mut starts = Vec::new();
        for ((name, node), id) in self.section(file, "background").into_iter().zip(0..) {
            let fields = self.entry("background", node, keys::ACTOR);
            let scope = self.read(fields, "scope", Reader::actor_scope).unwrap_or(Scope::Process);
            let Some(steps) = self.required_steps(name, node, fields) else { continue };
            let taken = std::mem::take(&mut before_all.locals);
            let script = self.problems.attempt(|| {
                let script =
                    script::script(self.reader.steps(steps)?, &mut self.reader.names, taken)?;
                check_actor(&script.steps, scope, resources).map(|()| script)
            });
            let Script { steps: body, locals } = script.unwrap_or_default();
            before_all.locals = locals;
            if !body.is_empty() {
                let action = Action::Spawn { name: Some(TaskName(id)), scope, body };
                starts.push(Step { action, span: node.key, text: name.into() });
            }
        }
        before_all.steps.splice(..0, starts);
    }

    /// The checks that need all steps to have been read.
    pub fn check_code(&mut self) {
        for index in 0..self.reader.names.code.len() {
            self.problems.attempt(|| check_uncalled(index, &mut self.reader.names));
        }
        // After a fault, some `spawn` may not have been read.
        if self.problems.is_empty() {
            self.problems.attempt(|| self.reader.names.check_tasks());
        }
    }

    /// Refuses an `advance` that could run with no fake clock.
    pub fn check_timers(&mut self, scenario: &Scenario) {
        let advance = |script: &Script| find(&script.steps, |it| it.pause == Some(Pause::Advance));
        let needs_fake = |span, test: &str| {
            Problem::new(span, format!("`advance` needs fake timers, which {} lacks", quote(test)))
                .help("give the test or its group `timers = \"fake\"`")
        };
        for test in scenario.copies().map(|copies| &copies[0]) {
            if let Some(span) = advance(&test.script).filter(|_| test.timers == Timers::Real) {
                self.report(|| needs_fake(span, &test.name));
            }
        }
        for (group, hook) in scenario.group_ids().flat_map(|id| Hook::ALL.map(|hook| (id, hook))) {
            let Some(span) = advance(scenario.script(Owner::Hook(group, hook))) else { continue };
            let mut tests = scenario[group].tests.clone().map(|id| &scenario.tests[id as usize]);
            if matches!(hook, Hook::BeforeAll | Hook::AfterAll) {
                self.report(|| {
                    Problem::new(span, "`advance` runs outside any test here")
                        .help("only an attempt at a test has a fake clock")
                });
            } else if let Some(test) = tests.find(|test| test.timers == Timers::Real) {
                self.report(|| needs_fake(span, &test.name));
            }
        }
    }
}

/// Refuses the steps that need a test or, in an actor of the machine, a process.
fn check_actor(steps: &[Step], scope: Scope, resources: &[Resource]) -> Checked<()> {
    let refuse = |wanted: &dyn Fn(&Behaviour) -> bool, message: &str, help: &str| {
        find(steps, wanted).map_or(Ok(()), |span| Err(Problem::new(span, message).help(help)))
    };
    refuse(
        &|step| step.runs == Runs::AsCleanup,
        "a background actor has no test, so its `cleanup` would never run",
        "`defer` runs when the actor ends",
    )?;
    if scope == Scope::Process {
        return Ok(());
    }
    refuse(
        &|step| step.checks || step.crashes,
        "an actor of the machine has no test or process to fail",
        "write what it finds to a resource, for a test to check",
    )?;
    let needs_a_process = |step: &Behaviour| {
        let own = step.writes.map(|(place, _)| place).into_iter().chain(step.locks());
        let mut used: Vec<_> = own.map(|place| place.resource).collect();
        step.each_dependency(|dependency| {
            if let Dependency::Resource(id, _) = dependency {
                used.push(id);
            }
        });
        // After a fault in a resource, the list is short of it.
        let mut used = used.iter().filter_map(|id| resources.get(id.index()));
        step.uses(Builtin::Worker) || used.any(|resource| resource.scope == Scope::Process)
    };
    refuse(
        &needs_a_process,
        "an actor of the machine cannot see into a process",
        "give what it shares with tests `scope = \"machine\"`",
    )
}

impl Reader<'_> {
    fn takes(&mut self, node: &Node) -> Checked<Vec<String>> {
        let mut names = indexmap::IndexSet::new();
        for item in self.list(node, "a list of names")? {
            let name = item.text()?;
            check_name(name, item.span)?;
            if self.names.meanings.contains_key(name) || !names.insert(name.to_owned()) {
                let message = format!("{} is already in use", quote(name));
                return Err(Problem::new(item.span, message)
                    .help("an argument is a local, and needs a name of its own"));
            }
        }
        Ok(names.into_iter().collect())
    }

    fn actor_scope(&mut self, node: &Node) -> Checked<Scope> {
        match self.choice(node) {
            Ok(Scope::Test) | Err(_) => Err(self.expected(node, "\"process\" or \"machine\"")),
            scope => scope,
        }
    }
}
