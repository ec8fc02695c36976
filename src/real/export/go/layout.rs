//! Which groups become packages and parent tests, and what everything is called.
//!
//! Go shuffles only top-level tests, so a group that needs no parent is dissolved into them.

use crate::{
    real::export::{
        has_time_limits, may_overlap,
        names::{self, Namer},
        packaging::{Packaging, has_packages, packaging},
        plan::{Plan, PlannedGroup, PlannedTest},
        split_actors,
    },
    runners::Profile,
    scenario::{
        Builtin, DEFAULT_TIMEOUT, GroupId, Member, Parallelism, Runner, Scenario, TestId,
        analysis::{Behaviour, Runs, any},
    },
};

pub(super) const KEYWORDS: &str = "break case chan const continue default defer else fallthrough for \
    func go goto if import interface map package range return select struct switch type var";

/// Folders that the go command treats specially, or that Windows forbids.
const SPECIAL_FOLDERS: &str = "main documentation testdata vendor aux con nul prn";

/// Whether a group's `before_all` and `after_all` mean the same in `TestMain`.
pub fn fits_test_main(scenario: &Scenario, group: GroupId) -> bool {
    let hooks = &scenario[group].hooks;
    let needs_test = |step: &Behaviour| {
        let is_closure = step.spawns() || step.calls || step.locks().is_some();
        step.checks
            || step.defers()
            || step.uses(Builtin::Failed)
            || is_closure && step.contains(|inner| inner.runs == Runs::AsCleanup)
    };
    !any(split_actors(&hooks.before_all).1, needs_test) && !any(&hooks.after_all.steps, needs_test)
}

pub fn plan(scenario: &Scenario) -> Plan {
    let namer = Namer::avoiding("suite::TestMain");
    let mut planner = Planner { scenario, groups: Vec::new(), tests: Vec::new(), namer };
    let mut folders = Namer::avoiding(&format!("{KEYWORDS} {SPECIAL_FOLDERS}"));
    let alone = scenario[GroupId::ROOT].members.len() == 1;
    for unit in scenario[GroupId::ROOT].subgroups() {
        let group = &scenario[unit];
        if !alone && !has_packages(scenario) {
            planner.place(Member::Group(unit), "suite", "", true);
            continue;
        }
        if packaging(scenario) == Some(Packaging::Test) {
            for test in group.tests.clone().map(TestId) {
                let package = folders.unique(&names::file_stem(&scenario[test].name));
                planner.namer.reserve(format!("{package}::TestMain"));
                planner.place(Member::Test(test), &package, "", true);
            }
            continue;
        }
        let package = match group.name.rsplit('/').next() {
            Some(name) if !name.is_empty() && !name.starts_with("Test") => {
                folders.unique(&names::file_stem(name))
            }
            _ => folders.unique("suite"),
        };
        planner.namer.reserve(format!("{package}::TestMain"));
        // TestMain runs once for all passes, and a group's hooks once in each.
        let repeats = scenario.runner.count > 1 && group.hooks.has_all_hooks();
        if fits_test_main(scenario, unit) && !repeats && !planner.is_marked(group.parallel) {
            let name = package.clone();
            planner.groups.push(PlannedGroup { source: unit, name, parallel: false });
            group.members.iter().for_each(|&member| planner.place(member, &package, "", true));
        } else {
            planner.place(Member::Group(unit), &package, "", true);
        }
    }
    let Planner { groups, tests, .. } = planner;
    Plan { runner: runner(scenario), groups, tests, inline_each_hooks: true }
}

fn runner(scenario: &Scenario) -> Runner {
    let own = &scenario.runner;
    Runner {
        processes: if has_packages(scenario) { own.processes } else { 1 },
        threads: own.threads,
        cores: own.cores,
        ties: Profile::Go.ties(own.cores),
        time_slice: own.time_slice.clone(),
        count: own.count,
        race: own.race,
        process_timeout: own.process_timeout.or(Some(DEFAULT_TIMEOUT)),
        // Nothing can stop a goroutine from outside.
        timeout_stops: !has_time_limits(scenario),
        ..Profile::Go.defaults()
    }
}

struct Planner<'a> {
    scenario: &'a Scenario,
    groups: Vec<PlannedGroup>,
    tests: Vec<PlannedTest>,
    /// Of full names.
    namer: Namer,
}

impl Planner<'_> {
    /// Places a member in a package (`top`) or a parent test. `prefix` names the dissolved groups.
    fn place(&mut self, member: Member, parent: &str, prefix: &str, top: bool) {
        let scenario = self.scenario;
        let own = names::leaf(scenario.name_of(member));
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
        let holds_back = group.members.iter().any(|&it| self.is_marked(scenario.mark_of(it)));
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
