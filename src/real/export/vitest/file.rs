//! One test file: its variables, hooks, `describe` blocks and tests.

use super::{
    expression::{string, time_limit},
    steps::{Variable, type_name},
};
use crate::{
    real::export::{
        calls::Functions,
        code::{Code, Lines, Operator},
        language::Language,
        names::{self, Namer},
        needs_tasks, scripts_in,
        variables::Variables,
    },
    scenario::{
        Builtin, GroupId, Member, ResourceId, Scenario, Scope, Script, TestId, Timers,
        analysis::{Behaviour, Runs, any},
    },
};
use std::collections::{BTreeMap, BTreeSet};

/// JavaScript's reserved words, and the names that the files use.
const RESERVED: &str = "arguments async await break case catch class const continue debugger default \
    delete do else enum eval export extends false finally for function if implements import in \
    instanceof interface let new null package private protected public return static super switch this \
    throw true try typeof undefined using var void while with yield AsyncDisposableStack Date Infinity \
    Math NaN afterAll afterEach beforeAll beforeEach describe expect onTestFinished task test vi cleanups \
    deferred load midnight tasks Lock Table Tasks between chance changed exponential lognormal mod \
    normal pareto pick sleep uniform until Queue Signal background sameItems select work";

/// A file that is being written.
pub(super) struct TestFile<'a> {
    pub scenario: &'a Scenario,
    pub out: Lines,
    /// The names taken from Vitest and from each helper.
    pub imports: BTreeMap<&'static str, BTreeSet<String>>,
    /// Of all the file's steps.
    pub uses: Variables,
    pub names: BTreeMap<ResourceId, String>,
    pub locks: BTreeMap<ResourceId, String>,
    pub signals: BTreeMap<ResourceId, String>,
    pub functions: Functions,
    /// Whether the current steps belong to `[background]`.
    pub in_actor: bool,
    pub local_namer: Namer,
    /// Those of the current script.
    pub locals: Vec<Variable>,
    /// Of the file's variables.
    pub namer: Namer,
    /// Whether the current script is a test's, and not a group's.
    pub in_test: bool,
    /// Whether a product or a quotient could make `-0`, which `toBe` tells from `0`.
    pub has_products: bool,
}

impl<'a> TestFile<'a> {
    pub fn new(scenario: &'a Scenario, unit: GroupId) -> Self {
        let scripts = scripts_in(scenario, unit);
        let uses = Variables::of(&scripts);
        let mut namer = Namer::avoiding(RESERVED);
        let mut name = |id: ResourceId, suffix| {
            (id, namer.unique(&(names::camel(&scenario[id].name) + suffix)))
        };
        let mut file = Self {
            scenario,
            out: Lines::new("  "),
            imports: BTreeMap::new(),
            names: uses.values.iter().map(|&id| name(id, "")).collect(),
            locks: uses.footprint.locks.iter().map(|&id| name(id, "Lock")).collect(),
            signals: uses.signals.iter().map(|&id| name(id, "Signal")).collect(),
            uses,
            functions: Functions::new(),
            in_actor: false,
            local_namer: Namer::default(),
            locals: Vec::new(),
            namer,
            in_test: false,
            has_products: has(&scripts, |step| {
                step.expressions().any(super::expression::multiplies)
            }),
        };
        file.variables(has(&scripts, |step| step.uses(Builtin::Now)));
        file.hooks(&[GroupId::ROOT, unit]);
        file.members(unit);
        file
    }

    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        for (module, items) in &self.imports {
            let items = Vec::from_iter(items.iter().map(String::as_str)).join(", ");
            match *module {
                "vitest" => lines.insert(0, format!("import {{ {items} }} from \"vitest\";\n")),
                _ => lines.push(format!("import {{ {items} }} from \"./helpers/{module}.ts\";\n")),
            }
        }
        lines.concat() + "\n" + &self.out.text
    }

    /// Returns `name`, having noted that it comes from `module`.
    pub fn import<'n>(&mut self, module: &'static str, name: &'n str) -> &'n str {
        self.imports.entry(module).or_default().insert(name.into());
        name
    }

    pub fn gap(&mut self) {
        if !self.out.text.is_empty() && !self.out.text.ends_with("{\n") {
            self.out.line("");
        }
    }

    /// The declarations at the top of the file.
    fn variables(&mut self, reads_clock: bool) {
        let (runner, uses) = (&self.scenario.runner, self.uses.clone());
        if let Some(load) = runner.load.as_ref().filter(|_| uses.footprint.works) {
            let load = self.text_of(&load.value);
            self.out.line(format!("const load = {load};"));
        }
        if reads_clock {
            let mut midnight = Code::call("Date.now", []);
            if let Some(clock) = &runner.clock {
                midnight = midnight.infix(Operator::Sum('-'), self.expression(&clock.value));
            }
            self.out.line(format!("const midnight = {};", midnight.in_symbols()));
        }
        self.declare_resources(&uses, false);
    }

    /// Declares the resources in `uses` that a test owns, or else those that it does not.
    pub fn declare_resources(&mut self, uses: &Variables, owned: bool) {
        let scenario = self.scenario;
        let wanted = |id: &ResourceId| (scenario[*id].scope == Scope::Test) == owned;
        for id in uses.values.iter().copied().filter(wanted) {
            let (name, initial) = (self.names[&id].clone(), self.text_of(&scenario[id].initial));
            let line = if let Some(queue) = &scenario[id].queue {
                let items = self.start_items(&scenario[id]);
                let mut arguments = vec![self.list(items, queue.ty)];
                arguments.extend(queue.capacity.map(Code::atom));
                let class = format!("{}<{}>", self.import("queues", "Queue"), type_name(queue.ty));
                format!("const {name} = new {};", Code::call(&class, arguments).in_symbols())
            } else if scenario[id].keyed {
                format!("const {name} = new {}({initial});", self.import("tables", "Table"))
            } else {
                format!("let {name} = {initial};")
            };
            self.out.line(line);
        }
        for id in uses.footprint.locks.iter().copied().filter(wanted) {
            let lock = self.import("locks", "Lock");
            self.out.line(format!("const {} = new {lock}();", self.locks[&id]));
        }
        for id in uses.signals.iter().copied().filter(wanted) {
            let signal = self.import("signals", "Signal");
            self.out.line(format!("const {} = new {signal}();", self.signals[&id]));
        }
    }

    fn members(&mut self, id: GroupId) {
        let scenario = self.scenario;
        for &member in &scenario[id].members {
            self.gap();
            let name = string(names::own(scenario, id, member));
            match member {
                Member::Test(test) => self.test(test, &name),
                Member::Group(inner) => {
                    let describe = self.import("vitest", "describe");
                    self.out.open(format!("{describe}({name}, () => {{"));
                    self.hooks(&[inner]);
                    self.members(inner);
                    self.out.close("});");
                }
            }
        }
    }

    fn test(&mut self, id: TestId, name: &str) {
        let runner = &self.scenario.runner;
        let test = &self.scenario[id];
        let scripts = [&*test.script];
        let mut head = format!(
            "{}{}({name}, ",
            self.import("vitest", "test"),
            if test.skip { ".skip" } else { "" }
        );
        if test.timeout != runner.timeout {
            head += &format!("{{ timeout: {} }}, ", time_limit(test.timeout));
        }
        let mut context = Vec::new();
        let is_fake = test.timers == Timers::Fake;
        if is_fake
            || needs_tasks(&test.script)
            || has(&scripts, |step| step.runs == Runs::AsCleanup)
        {
            context.push("onTestFinished");
        }
        if has(&scripts, |step| step.uses(Builtin::Attempt)) {
            context.push("task");
        }
        let context = if context.is_empty() {
            String::new()
        } else {
            format!("{{ {} }}", context.join(", "))
        };
        self.in_test = true;
        self.name_locals(&test.script);
        self.open_function(&head, &context, &test.script.steps);
        if is_fake {
            let vi = self.import("vitest", "vi");
            self.out.line(format!("{vi}.useFakeTimers();"));
            self.out.line("onTestFinished(() => void vi.useRealTimers());");
        }
        self.declare_resources(&Variables::of(&scripts), true);
        if self.declare_tasks(&scripts) {
            let check = if runner.leaks { "{ forbidLeaks: true }" } else { "" };
            self.out.line(format!("onTestFinished(() => tasks.finish({check}));"));
        }
        if has(&scripts, |step| step.defers()) {
            self.out.line("await using deferred = new AsyncDisposableStack();");
        }
        self.block(&test.script.steps);
        self.out.close("});");
        self.in_test = false;
    }

    pub fn declare_tasks(&mut self, scripts: &[&Script]) -> bool {
        let is_needed = scripts.iter().any(|script| needs_tasks(script));
        if is_needed {
            let tasks = self.import("timing", "Tasks");
            self.out.line(format!("const tasks = new {tasks}();"));
        }
        is_needed
    }
}

pub(super) fn has(scripts: &[&Script], wanted: impl Fn(&Behaviour) -> bool) -> bool {
    scripts.iter().any(|script| any(&script.steps, &wanted))
}
