//! Test functions: `TestMain`, top-level tests and their subtests.

use super::{control::Loop, format, package::Package};
use crate::{
    real::export::{
        calls::Functions,
        code::Lines,
        has_action,
        language::Language,
        names::{self, Namer},
        split_actors, time_limit,
        variables::Variables,
    },
    scenario::{
        Action, GroupId, Member, Script, TaskName, TestId, Type,
        analysis::{Behaviour, Pause, any},
        walk,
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
    /// The tasks that some `cancel` names; `None` stands for all.
    pub cancelled: Vec<Option<TaskName>>,
    /// Whether there is a `t` to fail.
    pub has_test: bool,
    pub loops: Vec<Loop>,
    pub functions: Functions<Context>,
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
    /// On another goroutine.
    Goroutine {
        /// Whether `self` is its task in the test's group.
        has_self: bool,
        /// Whether a `cancel` can stop it.
        cancellable: bool,
        /// Whether it is inside a closure, which `return` would merely leave.
        nested: bool,
    },
}

impl Context {
    /// That of a closure that is called on the spot.
    pub fn nested(mut self) -> Self {
        if let Self::Goroutine { nested, .. } = &mut self {
            *nested = true;
        }
        self
    }
}

/// What keeps track of a test's goroutines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tasks {
    Untracked,
    WaitGroup,
    /// The helper that can also name, cancel and count them.
    Group,
}

impl<'p, 'a> Function<'p, 'a> {
    pub fn new(package: &'p mut Package<'a>) -> Self {
        let (out, locals, namer) = (Lines::new("\t"), Vec::new(), Namer::default());
        Self {
            package,
            out,
            locals,
            context: Context::Test,
            tasks: Tasks::Untracked,
            namer,
            cancelled: Vec::new(),
            has_test: true,
            loops: Vec::new(),
            functions: Functions::new(),
        }
    }

    /// A name for a variable or a label.
    pub fn unique(&mut self, wanted: &str) -> String {
        self.namer.unique_among(wanted, &self.package.namer)
    }

    pub fn test_main(mut self, unit: GroupId) -> String {
        let scenario = self.package.scenario;
        let hooks = [GroupId::ROOT, unit].map(|group| &scenario[group].hooks);
        (self.context, self.has_test) = (Context::Main, false);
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
        self.context = Context::Goroutine { has_self: false, cancellable: false, nested: false };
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
        let (actors, steps) = split_actors(&hooks.before_all);
        self.name_locals(&hooks.before_all);
        let tasks = std::mem::replace(&mut self.tasks, Tasks::Untracked);
        self.block(actors);
        self.tasks = tasks;
        self.block(steps);
    }

    /// Declares what `scripts` share: the resources of the test scope, and their tasks.
    fn prepare(&mut self, scripts: &[&Script], leak_check: bool) {
        self.declare_resources(&Variables::of(scripts), true);
        let has = |wanted: fn(&Behaviour) -> bool| scripts.iter().any(|it| any(&it.steps, wanted));
        let leak_check = leak_check && has(|step| step.spawns());
        self.cancelled.clear();
        for script in scripts {
            walk(&script.steps, &mut |step| {
                if let Action::Cancel(name) = step.action {
                    self.cancelled.push(name);
                }
            });
        }
        let joins_by_name = scripts
            .iter()
            .any(|it| has_action(&it.steps, |it| matches!(it, Action::Join(Some(_)))));
        self.tasks = if leak_check || joins_by_name || !self.cancelled.is_empty() {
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
