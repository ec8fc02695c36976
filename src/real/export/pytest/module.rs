//! The modules of a suite: state, fixtures and tests.

use super::steps::Body;
use crate::{
    real::export::{
        File,
        code::{Code, Lines},
        has_fake_timers,
        language::Language,
        names::{self, Namer},
        needs_tasks, time_limit,
    },
    scenario::{
        GroupId, Member, ResourceId, Scenario, Scope, Script, StrayFailure, TestId, Type,
        analysis::{Footprint, sorted_set},
    },
};
use std::collections::{BTreeMap, BTreeSet};

const HELPERS: [(&str, &str); 4] = [
    ("draws", include_str!("helpers/draws.py")),
    ("queues", include_str!("helpers/queues.py")),
    ("tables", include_str!("helpers/tables.py")),
    ("timing", include_str!("helpers/timing.py")),
];

/// Python's keywords, and the names that the modules use.
const RESERVED: &str = "False None True and as assert async await break class continue def del elif \
    else except finally for from global if import in is lambda nonlocal not or pass raise return try \
    while with yield abs bool float int max min range round str _ cls self request pytest state fresh \
    tasks deferred floor monotonic_ns ExitStack Iterator Fresh Table Tasks LOAD MIDNIGHT HOUR MINUTE SECOND MS US \
    NS between chance exponential lognormal normal pareto pick uniform locked sleep time_limit wait l O I \
    FakeClock Queue background clock clock_ns len notify select sorted wait_for work";

/// What all modules of a suite share.
pub(super) struct Project<'a> {
    pub scenario: &'a Scenario,
    /// Of each resource.
    pub names: Vec<String>,
    pub reserved: Namer,
    pub reads_clock: bool,
    pub fakes_timers: bool,
    helpers: BTreeSet<&'static str>,
}

/// A module that is being written.
pub(super) struct Module<'s, 'a> {
    pub project: &'s mut Project<'a>,
    pub out: Lines,
    /// The names taken from each module; none for the module itself.
    imports: BTreeMap<&'static str, BTreeSet<String>>,
}

/// The source of a scenario that [`plan`](super::plan) has arranged.
pub fn files(scenario: &Scenario) -> Vec<File> {
    let reserved = Namer::avoiding(RESERVED);
    let mut namer = reserved.clone();
    let names =
        scenario.resources.iter().map(|it| namer.unique(&names::variable(names::snake(&it.name))));
    let mut project = Project {
        scenario,
        names: names.collect(),
        reserved,
        reads_clock: false,
        fakes_timers: has_fake_timers(scenario),
        helpers: BTreeSet::new(),
    };
    let mut files = vec![File::new("pytest.ini", "[pytest]\npythonpath = .\n")];
    for unit in scenario[GroupId::ROOT].subgroups() {
        files.extend(Module::write(&mut project, &scenario[unit].name, |module| {
            module.group(unit, "module")
        }));
    }
    files.extend(Module::write(&mut project, "conftest.py", |module| module.conftest()));
    files.extend(Module::write(&mut project, "state.py", |module| module.state()));
    let helpers = HELPERS.iter().filter(|(name, _)| project.helpers.contains(name));
    files.extend(helpers.map(|(name, text)| File::new(format!("{name}.py"), *text)));
    files
}

impl<'s, 'a> Module<'s, 'a> {
    /// None if `fill` writes nothing.
    fn write(
        project: &'s mut Project<'a>,
        path: &str,
        fill: impl FnOnce(&mut Self),
    ) -> Option<File> {
        let mut module = Self { project, out: Lines::new("    "), imports: BTreeMap::new() };
        fill(&mut module);
        // The standard library, then pytest, then the suite's own modules.
        let mut sections = [const { Vec::new() }; 3];
        for (name, items) in &module.imports {
            let section = match *name {
                "pytest" => 1,
                "collections.abc" | "contextlib" | "math" | "time" => 0,
                _ => 2,
            };
            let mut items: Vec<_> = items.iter().map(String::as_str).collect();
            items.sort_by_key(|item| item.contains(char::is_lowercase));
            match items[..] {
                [] => sections[section].insert(0, format!("import {name}\n")),
                _ => sections[section].push(format!("from {name} import {}\n", items.join(", "))),
            }
        }
        let imports: Vec<_> =
            sections.iter().filter(|it| !it.is_empty()).map(|it| it.concat()).collect();
        let text = imports.join("\n") + &module.out.text;
        (!text.is_empty()).then(|| File::new(path, text.trim_start()))
    }

    /// Returns `name`, having noted that it comes from `module`, or is in it if it has a dot.
    pub fn import<'n>(&mut self, module: &'static str, name: &'n str) -> &'n str {
        let items = self.imports.entry(module).or_default();
        if !name.contains('.') {
            items.insert(name.into());
        }
        self.project.helpers.insert(module);
        name
    }

    /// An expression for a new set of tasks.
    pub fn new_tasks(&mut self, background: bool) -> String {
        let crash = self.project.scenario.runner.stray_failure == StrayFailure::Crashes;
        let options = [("strays_crash=True", crash), ("background=True", background)];
        let options = Vec::from_iter(options.iter().filter(|it| it.1).map(|it| it.0));
        format!("{}({})", self.import("timing", "Tasks"), options.join(", "))
    }

    fn gap(&mut self) {
        if self.out.depth == 0 {
            self.out.line("\n");
        } else if !self.out.text.ends_with(":\n") {
            self.out.line("");
        }
    }

    fn group(&mut self, id: GroupId, scope: &str) {
        let scenario = self.project.scenario;
        self.fixtures(id, scope);
        for &member in &scenario[id].members {
            self.gap();
            match member {
                Member::Test(test) => self.test(test),
                Member::Group(inner) => {
                    self.out.open(format!("class {}:", names::leaf(&scenario[inner].name)));
                    self.group(inner, "class");
                    self.out.depth -= 1;
                }
            }
        }
    }

    fn test(&mut self, id: TestId) {
        let scenario = self.project.scenario;
        let test = &scenario[id];
        if test.skip {
            let mark = self.import("pytest", "pytest.mark.skip");
            self.out.line(format!("@{mark}"));
        }
        let receiver = (self.out.depth > 0).then_some("self");
        let mut body = Body::new(self, receiver, true);
        body.test(&test.script, time_limit(scenario, test), test.timers);
        body.finish(names::leaf(&test.name));
    }

    /// A fixture hides one of the same name further out, so each is named after its depth.
    fn fixtures(&mut self, id: GroupId, scope: &str) {
        let scenario = self.project.scenario;
        let hooks = &scenario[id].hooks;
        let level = match scenario.lineage(id).count() {
            ..=3 => scope.to_owned(),
            depth => format!("inner_{scope}_{}", depth - 3),
        };
        let in_class = self.out.depth > 0;
        let mut fixture = |before: &Script, after: &Script, each: bool| {
            if before.steps.is_empty() && after.steps.is_empty() {
                return;
            }
            self.gap();
            let decorator = self.import("pytest", "pytest.fixture");
            let scope = if each { String::new() } else { format!(", scope=\"{scope}\"") };
            self.out.line(format!("@{decorator}(autouse=True{scope})"));
            if in_class && !each {
                self.out.line("@classmethod");
            }
            let mut body =
                Body::new(self, in_class.then_some(if each { "self" } else { "cls" }), each);
            body.fixture(before, after);
            body.finish(&if each {
                format!("around_each_test_in_{level}")
            } else {
                format!("around_{level}")
            });
        };
        fixture(&hooks.before_all, &hooks.after_all, false);
        fixture(&hooks.before_each, &hooks.after_each, true);
    }

    fn used(&self, owned: bool) -> Vec<ResourceId> {
        let scenario = self.project.scenario;
        let all = Footprint::of(scenario.scripts());
        sorted_set(all.names().filter(|&id| (scenario[id].scope == Scope::Test) == owned))
    }

    fn conftest(&mut self) {
        let scenario = self.project.scenario;
        if !self.used(true).is_empty() {
            self.gap();
            self.import("pytest", "pytest.fixture");
            self.import("state", "state.Fresh");
            self.out.line("@pytest.fixture\ndef fresh() -> state.Fresh:\n    return state.Fresh()");
        }
        if scenario.scripts().any(needs_tasks) {
            self.gap();
            self.import("pytest", "pytest.fixture");
            let tasks = self.new_tasks(false);
            self.import("collections.abc", "Iterator");
            let check = if scenario.runner.leaks { "forbid_leaks=True" } else { "" };
            self.out.line("@pytest.fixture(autouse=True)\ndef tasks() -> Iterator[Tasks]:");
            self.out
                .line(format!("    tasks = {tasks}\n    yield tasks\n    tasks.finish({check})"));
        }
        self.fixtures(GroupId::ROOT, "session");
    }

    fn state(&mut self) {
        let runner = &self.project.scenario.runner;
        let (shared, owned) = (self.used(false), self.used(true));
        let reads_clock = self.project.reads_clock;
        let mut body = Body::new(self, None, false);
        let mut lines = vec![String::new()];
        if let Some(load) = &runner.load {
            lines.push(format!("LOAD: float = {}", body.expression(&load.value).in_words()));
        }
        if reads_clock {
            let clock = runner
                .clock
                .as_ref()
                .map(|it| format!(" - ({})", body.expression(&it.value).in_words()));
            let now = body.module.import("time", "monotonic_ns");
            lines.push(format!("MIDNIGHT: int = {now}(){}", clock.unwrap_or_default()));
        }
        lines.extend(shared.iter().map(|&id| declaration(&mut body, id)));
        if !owned.is_empty() {
            lines.push(format!("{}\nclass Fresh:", if lines.len() > 1 { "\n" } else { "" }));
            lines.push(
                "    \"\"\"What each test has to itself.\"\"\"\n\n    def __init__(self) -> None:"
                    .into(),
            );
            lines.extend(
                owned.iter().map(|&id| format!("        self.{}", declaration(&mut body, id))),
            );
        }
        let text = lines.join("\n");
        if !text.is_empty() {
            self.out.line(text);
        }
    }
}

fn declaration(body: &mut Body, id: ResourceId) -> String {
    let resource = &body.module.project.scenario[id];
    let (ty, value) = (type_name(resource.ty()), body.expression(&resource.initial).in_words());
    let name = body.module.project.names[id.index()].clone();
    if let Some(queue) = &resource.queue {
        let items = body.start_items(resource);
        let mut arguments = vec![body.list(items, queue.ty)];
        arguments.extend(queue.capacity.map(|it| Code::Atom(format!("capacity={it}"))));
        // The queues take turns with the tasks.
        body.module.project.helpers.insert("timing");
        format!("{name}: Queue[{ty}] = {}", body.helper("queues", "Queue", arguments).in_words())
    } else if resource.keyed {
        format!("{name}: {}[{ty}] = Table({value})", body.module.import("tables", "Table"))
    } else {
        format!("{name}: {ty} = {value}")
    }
}

/// Durations are whole nanoseconds.
pub(super) fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Integer | Type::Duration => "int",
        Type::Number => "float",
        Type::Bool => "bool",
        Type::Label => "str",
    }
}
