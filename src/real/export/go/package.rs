//! One Go package: its variables, its tests and the helpers that they need.

use super::{format, function::Function, layout::KEYWORDS};
use crate::{
    real::export::{
        File,
        code::{Code, Operator},
        language::Language,
        names::{self, Namer},
        packaging::has_packages,
        scripts_in,
        variables::Variables,
    },
    scenario::{GroupId, ResourceId, Scenario, Scope},
};
use std::collections::{BTreeMap, BTreeSet};

const HELPERS: [(&str, &str); 9] = [
    ("arithmetic", include_str!("helpers/arithmetic_test.go")),
    ("draws", include_str!("helpers/draws_test.go")),
    ("files", include_str!("helpers/files_test.go")),
    ("queues", include_str!("helpers/queues_test.go")),
    ("signals", include_str!("helpers/signals_test.go")),
    ("shared", include_str!("helpers/shared_test.go")),
    ("tasks", include_str!("helpers/tasks_test.go")),
    ("waiting", include_str!("helpers/waiting_test.go")),
    ("work", include_str!("helpers/work_test.go")),
];

/// What Go predeclares, what the files import, and what the helpers define.
const RESERVED: &str = "any append bool byte cap clear close comparable complex copy delete error \
    false float64 imag init int int32 int64 iota len main make max min new nil panic print println real \
    recover rune string true atomic filepath fmt json math os rand runtime sync testing time t m \
    add await between chance changed changedMu compute exponential file forever guarded load \
    locked lognormal midnight mod must newFile newGuarded newTable newTaskGroup normal notify pareto \
    pick poll realMod scale table taskGroup tasks uniform within drain equalInAnyOrder hold \
    items log maps newQueue push queuesMu refill self signal slices tally task unbounded";

/// How a resource is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Variable,
    /// Behind a mutex, because it is `atomic`.
    Guarded,
    Table,
    Channel,
    /// In the folder that all packages of one `go test` share.
    File,
}

/// The resources whose values need a variable. The mutex of a single key is kept with its value.
fn with_values(uses: &Variables) -> impl Iterator<Item = ResourceId> {
    uses.values.union(&uses.key_mutexes).copied()
}

pub(super) struct Package<'a> {
    pub scenario: &'a Scenario,
    pub uses: Variables,
    pub helpers: BTreeSet<&'static str>,
    pub reads_clock: bool,
    pub works: bool,
    /// Of the package's variables.
    pub namer: Namer,
    names: BTreeMap<ResourceId, String>,
    mutexes: BTreeMap<ResourceId, String>,
    signals: BTreeMap<ResourceId, String>,
    imports: BTreeSet<&'static str>,
}

pub(super) fn files(scenario: &Scenario, unit: GroupId) -> Vec<File> {
    let mut package = Package::new(scenario, unit);
    let mut parts = Vec::new();
    if scenario.lineage(unit).any(|group| scenario[group].hooks.has_all_hooks()) {
        parts.push(Function::new(&mut package).test_main(unit));
    }
    for &member in &scenario[unit].members {
        parts.push(Function::new(&mut package).top_level(member));
    }
    let variables = package.variables();
    if !variables.is_empty() {
        parts.insert(0, variables);
    }

    let name = &scenario[unit].name;
    let imports: Vec<_> = package.imports.iter().map(|path| format!("\"{path}\"\n")).collect();
    let imports = match &imports[..] {
        [only] => format!("import {only}"),
        _ => format!("import (\n\t{})\n", imports.join("\t")),
    };
    // Not named after the package, since a name such as `x_windows` would be a build constraint.
    let tests =
        File::new("flake_test.go", format!("package {name}\n\n{imports}\n{}", parts.join("\n")));
    let used = HELPERS.iter().filter(|(file, _)| package.helpers.contains(file));
    let helpers = used.map(|(file, text)| {
        let text = text.replacen("package helpers", &format!("package {name}"), 1);
        File::new(format!("{file}_test.go"), text)
    });
    [tests].into_iter().chain(helpers).collect()
}

impl<'a> Package<'a> {
    fn new(scenario: &'a Scenario, unit: GroupId) -> Self {
        let uses = Variables::of(&scripts_in(scenario, unit));
        let mut namer = Namer::avoiding(&format!("{KEYWORDS} {RESERVED}"));
        let mut name = |id: ResourceId, suffix| {
            // A variable must not take the name of a test.
            let is_like_a_test = scenario[id].name.starts_with("Test");
            let name =
                names::camel(&scenario[id].name).replacen("Test", "test", is_like_a_test.into());
            (id, namer.unique(&(name + suffix)))
        };
        Self {
            scenario,
            names: with_values(&uses).map(|id| name(id, "")).collect(),
            mutexes: uses.mutexes.iter().map(|&id| name(id, "Mu")).collect(),
            signals: uses.signals.iter().map(|&id| name(id, "Signal")).collect(),
            uses,
            namer,
            helpers: BTreeSet::new(),
            imports: BTreeSet::from(["testing"]),
            reads_clock: false,
            works: false,
        }
    }

    /// Returns `name`, having noted that it needs the package at `path`.
    pub fn import(&mut self, path: &'static str, name: &'static str) -> &'static str {
        self.imports.insert(path);
        name
    }

    pub fn name_of(&self, resource: ResourceId) -> &str {
        &self.names[&resource]
    }

    pub fn mutex_of(&self, resource: ResourceId) -> &str {
        &self.mutexes[&resource]
    }

    pub fn signal_of(&self, resource: ResourceId) -> &str {
        &self.signals[&resource]
    }

    pub fn storage(&self, id: ResourceId) -> Storage {
        let resource = &self.scenario[id];
        match resource.scope {
            _ if resource.queue.is_some() => Storage::Channel,
            Scope::Machine if has_packages(self.scenario) => Storage::File,
            _ if resource.keyed => Storage::Table,
            // The race detector does not watch the machine's resources.
            Scope::Machine if self.scenario.runner.race => Storage::Guarded,
            _ if resource.atomic => Storage::Guarded,
            _ => Storage::Variable,
        }
    }

    /// The declarations at the top of the file.
    fn variables(&mut self) -> String {
        let runner = &self.scenario.runner;
        let (works, reads_clock) = (self.works, self.reads_clock);
        let uses = self.uses.clone();
        let mut top = Function::new(self);
        top.declare_resources(&uses, false);
        if let Some(load) = runner.load.as_ref().filter(|_| works) {
            let load = top.expression(&load.value);
            top.out.line(format!("var load float64 = {}", format::alone(&load)));
        }
        if reads_clock {
            let mut midnight = Code::call("time.Now", []);
            if let Some(clock) = &runner.clock {
                let back = Code::atom(0).infix(Operator::Sum('-'), top.expression(&clock.value));
                midnight = midnight.method("Add", [back]);
            }
            top.out.line(format!("var midnight = {}", format::alone(&midnight)));
        }
        top.out.text
    }
}

impl Function<'_, '_> {
    /// Declares the resources in `uses` that a test owns, or else those that it does not.
    pub fn declare_resources(&mut self, uses: &Variables, owned: bool) {
        let scenario = self.package.scenario;
        let wanted = |id: &ResourceId| (scenario[*id].scope == Scope::Test) == owned;
        for id in with_values(uses).filter(wanted) {
            let name = self.package.name_of(id).to_owned();
            let initial = self.expression(&scenario[id].initial);
            let storage = self.package.storage(id);
            let value = format::alone(&match storage {
                Storage::Variable => initial,
                Storage::Channel => self.channel(id),
                Storage::Guarded => self.helper("shared", "newGuarded", [initial]),
                Storage::Table => self.helper("shared", "newTable", [initial]),
                Storage::File => {
                    let path = format!("\"{}_{}\"", names::file_stem(&name), id.0);
                    self.helper("files", "newFile", [Code::Atom(path), initial])
                }
            });
            self.out.line(if owned {
                format!("{name} := {value}")
            } else {
                format!("var {name} = {value}")
            });
            if owned && storage == Storage::Variable && !uses.read.contains(&id) {
                self.out.line(format!("_ = {name}"));
            }
        }
        for id in uses.mutexes.iter().copied().filter(wanted) {
            let mutex = if uses.shared.contains(&id) { "sync.RWMutex" } else { "sync.Mutex" };
            let mutex = self.package.import("sync", mutex);
            self.out.line(format!("var {} {mutex}", self.package.mutex_of(id)));
        }
        for id in uses.signals.iter().copied().filter(wanted) {
            self.package.helpers.insert("signals");
            self.out.line(format!("var {} signal", self.package.signal_of(id)));
        }
    }
}
