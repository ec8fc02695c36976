//! Which groups become packages and parent tests, and what everything is called.
//!
//! Go shuffles only top-level tests, so a group that needs no parent is dissolved into them.

use crate::{
    real::export::{
        may_overlap,
        names::{self, Namer},
        plan::{Plan, PlannedGroup, PlannedTest},
        survey::{self, any},
    },
    runners::Profile,
    scenario::{
        Action, Builtin, DEFAULT_TIMEOUT, Distribute, ExprKind, GroupId, Isolate, Member,
        Parallelism, Scenario, TestId, format_duration,
    },
};

pub(super) const KEYWORDS: &str = "break case chan const continue default defer else fallthrough for \
    func go goto if import interface map package range return select struct switch type var";

/// Folders that the go command treats specially, or that Windows forbids.
const SPECIAL_FOLDERS: &str = "main documentation testdata vendor aux con nul prn";

/// What gets a package, and with it a process, of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packaging {
    Suite,
    Unit,
    Test,
}

/// None if workers go from one job to the next and keep their state, which packages cannot do.
pub fn packaging(scenario: &Scenario) -> Option<Packaging> {
    let runner = &scenario.runner;
    let (units, processes) = (scenario[GroupId::ROOT].members.len(), runner.processes as usize);
    match (runner.isolate, runner.distribute) {
        (Isolate::Test, _) => Some(Packaging::Test),
        (Isolate::None, _) if processes == 1 => Some(Packaging::Suite),
        (Isolate::None, Distribute::Test) => {
            (scenario.tests.len() <= processes).then_some(Packaging::Test)
        }
        (Isolate::None, Distribute::Unit) if units > processes => None,
        _ if units > 1 => Some(Packaging::Unit),
        _ => Some(Packaging::Suite),
    }
}

/// Whether there are several packages.
pub fn has_packages(scenario: &Scenario) -> bool {
    packaging(scenario) != Some(Packaging::Suite)
}

/// Whether a group's `before_all` and `after_all` mean the same in `TestMain`.
pub fn fits_test_main(scenario: &Scenario, group: GroupId) -> bool {
    let hooks = &scenario[group].hooks;
    [&hooks.before_all, &hooks.after_all].into_iter().all(|script| {
        let mut needs_test = any(&script.steps, |action| {
            let nested = action.blocks()[0];
            let in_closure = matches!(action, Action::Spawn(_) | Action::Lock { .. });
            survey::can_fail(action)
                || survey::defers(action)
                || in_closure && any(nested, |it| matches!(it, Action::Cleanup(_)))
        });
        survey::expressions(&script.steps, |expr| {
            needs_test |= expr.kind == ExprKind::Builtin(Builtin::Failed)
        });
        !needs_test
    })
}

pub fn plan(scenario: &Scenario) -> Plan {
    let mut layout = Layout {
        scenario,
        groups: Vec::new(),
        tests: Vec::new(),
        namer: Namer::avoiding("suite::TestMain"),
    };
    let mut folders = Namer::avoiding(&format!("{KEYWORDS} {SPECIAL_FOLDERS}"));
    let alone = scenario[GroupId::ROOT].members.len() == 1;
    for unit in super::units(scenario) {
        let group = &scenario[unit];
        if !alone && !has_packages(scenario) {
            layout.place(Member::Group(unit), "suite", "", true);
            continue;
        }
        if packaging(scenario) == Some(Packaging::Test) {
            for test in group.tests.clone().map(TestId) {
                let package = folders.unique(&names::file_stem(&scenario[test].name));
                layout.namer.reserve(format!("{package}::TestMain"));
                layout.place(Member::Test(test), &package, "", true);
            }
            continue;
        }
        let package = match group.name.rsplit('/').next() {
            Some(name) if !name.is_empty() && !name.starts_with("Test") => {
                folders.unique(&names::file_stem(name))
            }
            _ => folders.unique("suite"),
        };
        layout.namer.reserve(format!("{package}::TestMain"));
        // TestMain runs once for all passes, and a group's hooks once in each.
        let repeats = scenario.runner.count > 1 && group.hooks.has_all_hooks();
        if fits_test_main(scenario, unit) && !repeats && !layout.is_marked(group.parallel) {
            layout.groups.push(PlannedGroup {
                source: unit,
                name: package.clone(),
                parallel: false,
            });
            group.members.iter().for_each(|&member| layout.place(member, &package, "", true));
        } else {
            layout.place(Member::Group(unit), &package, "", true);
        }
    }
    Plan {
        profile: Profile::Go,
        runner: runner_keys(scenario),
        groups: layout.groups,
        tests: layout.tests,
        inline_each_hooks: true,
    }
}

fn runner_keys(scenario: &Scenario) -> Vec<(&'static str, String)> {
    let runner = &scenario.runner;
    let processes = if has_packages(scenario) { runner.processes } else { 1 };
    let mut keys =
        vec![("processes", processes.to_string()), ("threads", runner.threads.to_string())];
    keys.extend(runner.cores.map(|cores| ("cores", cores.to_string())));
    keys.extend((runner.count > 1).then(|| ("count", runner.count.to_string())));
    keys.extend(runner.race.then(|| ("race", "true".into())));
    let timeout = runner.process_timeout.filter(|&limit| limit != DEFAULT_TIMEOUT);
    keys.extend(
        timeout.map(|limit| ("process_timeout", format!("\"{}\"", format_duration(limit)))),
    );
    // Nothing can stop a goroutine from outside.
    let limited = scenario.tests.iter().any(|test| survey::time_limit(scenario, test).is_some());
    keys.extend(limited.then(|| ("timeout_stops", "false".into())));
    keys
}

struct Layout<'a> {
    scenario: &'a Scenario,
    groups: Vec<PlannedGroup>,
    tests: Vec<PlannedTest>,
    /// Of full names.
    namer: Namer,
}

impl Layout<'_> {
    /// Places a member in a package (`top`) or a parent test. `prefix` names the dissolved groups.
    fn place(&mut self, member: Member, parent: &str, prefix: &str, top: bool) {
        let scenario = self.scenario;
        let own = names::leaf(match member {
            Member::Test(test) => &scenario[test].name,
            Member::Group(group) => &scenario[group].name,
        });
        let word = match own.strip_prefix("Test") {
            _ if !top => names::snake(own),
            Some(rest) if names::is_plain(rest) && !rest.starts_with(char::is_lowercase) => {
                rest.into()
            }
            _ => names::pascal(own.strip_prefix("test_").unwrap_or(own).trim_end_matches(".py")),
        };
        let wanted = format!("{parent}::{}{prefix}{word}", if top { "Test" } else { "" });
        match member {
            Member::Test(source) => {
                let parallel =
                    self.is_marked(scenario[source].parallel) || self.is_threaded(source);
                self.tests.push(PlannedTest { source, name: self.namer.unique(&wanted), parallel });
            }
            Member::Group(source) if self.needs_parent(source) => {
                let group = &scenario[source];
                let parallel = self.is_marked(group.parallel)
                    || group.tests.clone().any(|test| self.is_threaded(TestId(test)));
                let name = self.namer.unique(&wanted);
                self.groups.push(PlannedGroup { source, name: name.clone(), parallel });
                group.members.iter().for_each(|&member| self.place(member, &name, "", false));
            }
            Member::Group(source) => {
                let prefix =
                    if own.is_empty() { prefix.into() } else { format!("{prefix}{word}_") };
                scenario[source]
                    .members
                    .iter()
                    .for_each(|&member| self.place(member, parent, &prefix, top));
            }
        }
    }

    fn needs_parent(&self, id: GroupId) -> bool {
        let (scenario, group) = (self.scenario, &self.scenario[id]);
        let holds_back = group.members.iter().any(|member| match *member {
            Member::Test(test) => self.is_marked(scenario[test].parallel),
            Member::Group(inner) => self.is_marked(scenario[inner].parallel),
        });
        let is_parent_test =
            scenario.runner.profile == Profile::Go && group.parent != Some(GroupId::ROOT);
        group.hooks.has_all_hooks()
            || self.is_marked(group.parallel)
            || holds_back
            || is_parent_test
    }

    fn is_marked(&self, parallel: Option<bool>) -> bool {
        self.scenario.runner.parallel == Parallelism::Marked && parallel == Some(true)
    }

    /// Whether a test overlaps others without being marked.
    fn is_threaded(&self, test: TestId) -> bool {
        self.scenario.runner.parallel == Parallelism::All && may_overlap(self.scenario, test)
    }
}
