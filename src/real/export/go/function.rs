//! Test functions: `TestMain`, top-level tests and their subtests.

use super::{
    format,
    package::{Package, Variables},
};
use crate::{
    real::export::{
        code::Lines,
        language::Language,
        names::{self, Namer},
        time_limit,
    },
    scenario::{
        GroupId, Member, Script, TestId, Type,
        analysis::{Behaviour, Pause, any},
    },
};

/// A top-level function that is being written.
pub(super) struct Function<'p, 'a> {
    pub package: &'p mut Package<'a>,
    pub out: Lines,
    /// Those of the current script.
    pub locals: Vec<Local>,
    pub context: Context,
    pub tasks: Tasks,
    namer: Namer,
}

pub(super) struct Local {
    pub name: String,
    pub ty: Type,
    pub declared: bool,
}

/// Where a step stands, which decides how it fails and cleans up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Context {
    Main,
    /// On the test's own goroutine, where `t.Fatal` is allowed.
    Test,
    /// On another goroutine; `cancellable` if `cancel` stops it, `nested` if inside a closure.
    Goroutine {
        cancellable: bool,
        nested: bool,
    },
}

/// What keeps track of a test's goroutines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tasks {
    Untracked,
    WaitGroup,
    /// The helper that can also cancel and count them.
    Group,
}

impl<'p, 'a> Function<'p, 'a> {
    pub fn new(package: &'p mut Package<'a>) -> Self {
        let (out, locals, namer) = (Lines::new("\t"), Vec::new(), Namer::default());
        Self { package, out, locals, context: Context::Test, tasks: Tasks::Untracked, namer }
    }

    pub fn test_main(mut self, unit: GroupId) -> String {
        let scenario = self.package.scenario;
        let hooks = [GroupId::ROOT, unit].map(|group| &scenario[group].hooks);
        self.context = Context::Main;
        self.out.open("func TestMain(m *testing.M) {");
        self.prepare(&hooks.map(|it| [&it.before_all, &it.after_all]).concat(), false);
        [GroupId::ROOT, unit].into_iter().for_each(|group| self.hooks(group));
        self.out.line("m.Run()");
        self.out.close("}");
        self.out.text
    }

    pub fn top_level(mut self, member: Member) -> String {
        self.out.open(format!("func {}(t *testing.T) {{", self.name_of(member)));
        self.member(member);
        self.out.close("}");
        self.out.text
    }

    fn name_of(&self, member: Member) -> &'a str {
        names::leaf(self.package.scenario.name_of(member))
    }

    fn member(&mut self, member: Member) {
        let scenario = self.package.scenario;
        if matches!(member, Member::Test(test) if scenario[test].skip) {
            self.out.line("t.Skip(\"skipped in the scenario\")");
        }
        if scenario.mark_of(member) == Some(true) {
            self.out.line("t.Parallel()");
        }
        match member {
            Member::Test(test) => self.test(test),
            Member::Group(id) => {
                let group = &scenario[id];
                self.prepare(&[&group.hooks.before_all, &group.hooks.after_all], false);
                self.hooks(id);
                for &member in &group.members {
                    self.out
                        .open(format!("t.Run(\"{}\", func(t *testing.T) {{", self.name_of(member)));
                    let outer = self.namer.clone();
                    self.member(member);
                    self.namer = outer;
                    self.out.close("})");
                }
            }
        }
    }

    fn test(&mut self, id: TestId) {
        let scenario = self.package.scenario;
        let test = &scenario[id];
        self.prepare(&[&test.script], scenario.runner.leaks);
        let Some(limit) = time_limit(scenario, test) else {
            return self.script(&test.script);
        };
        let limit = self.constant(limit, Type::Duration);
        self.package.helpers.insert("waiting");
        self.out.open(format!("within(t, {}, func() {{", format::arguments(&[limit])));
        self.context = Context::Goroutine { cancellable: false, nested: false };
        self.script(&test.script);
        self.context = Context::Test;
        self.out.close("})");
    }

    fn hooks(&mut self, group: GroupId) {
        let hooks = &self.package.scenario[group].hooks;
        if !hooks.after_all.steps.is_empty() {
            self.name_locals(&hooks.after_all);
            self.cleanup(&hooks.after_all.steps);
        }
        self.script(&hooks.before_all);
    }

    /// Declares what `scripts` share: the resources of the test scope, and their tasks.
    fn prepare(&mut self, scripts: &[&Script], leak_check: bool) {
        self.declare_resources(&Variables::of(scripts), true);
        let has = |wanted: fn(&Behaviour) -> bool| scripts.iter().any(|it| any(&it.steps, wanted));
        let leak_check = leak_check && has(|step| step.spawns());
        self.tasks = if leak_check || has(|step| step.cancels) {
            self.package.helpers.insert("tasks");
            self.out.line("tasks := newTaskGroup()");
            Tasks::Group
        } else if has(|step| step.pause == Some(Pause::Join)) {
            let group = self.package.import("sync", "sync.WaitGroup");
            self.out.line(format!("var tasks {group}"));
            Tasks::WaitGroup
        } else {
            Tasks::Untracked
        };
        if leak_check {
            self.out.line("tasks.FailOnLeak(t)");
        }
    }

    fn script(&mut self, script: &Script) {
        self.name_locals(script);
        self.block(&script.steps);
    }

    fn name_locals(&mut self, script: &Script) {
        let variables = script.locals.iter().map(|local| Local {
            name: self.namer.unique_among(&names::camel(&local.name), &self.package.namer),
            ty: local.ty,
            declared: false,
        });
        self.locals = variables.collect();
    }
}
