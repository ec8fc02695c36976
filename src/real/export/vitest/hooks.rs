//! A group's hooks as Vitest's.

use super::file::{TestFile, has};
use crate::{
    real::export::{needs_tasks, split_actors, variables::Variables},
    scenario::{
        GroupId, Scope, Script,
        analysis::{Runs, any},
    },
};

impl TestFile<'_> {
    /// Vitest runs `afterAll` hooks last first, as the lab does with teardown.
    pub fn hooks(&mut self, groups: &[GroupId]) {
        let scenario = self.scenario;
        for hooks in groups.iter().map(|&group| &scenario[group].hooks) {
            let once = [&hooks.before_all, &hooks.after_all];
            let uses = Variables::of(&once);
            let has_variables = uses.footprint.names().any(|id| scenario[id].scope == Scope::Test)
                || once.into_iter().any(needs_tasks)
                || has(&once, |step| step.postpones());
            if has_variables {
                self.gap();
                self.out.open("{");
                self.declare_resources(&uses, true);
            }
            if self.declare_tasks(&once) {
                self.after_all("tasks.finish()");
            }
            // Those of `after_all` itself are registered too late for the stack below.
            if has(&once[1..], |step| step.runs == Runs::AsCleanup) {
                self.out.open("{");
                self.stack("cleanups");
                self.hook("afterAll", &hooks.after_all);
                self.out.close("}");
            } else {
                self.hook("afterAll", &hooks.after_all);
            }
            for (name, runs) in [("cleanups", Runs::AsCleanup), ("deferred", Runs::AsDefer)] {
                if has(&once[..1], |step| step.runs == runs) {
                    self.gap();
                    self.stack(name);
                }
            }
            self.hook("beforeAll", &hooks.before_all);
            if has_variables {
                self.out.close("}");
            }
            self.hook("beforeEach", &hooks.before_each);
            self.hook("afterEach", &hooks.after_each);
        }
    }

    fn stack(&mut self, name: &str) {
        self.out.line(format!("const {name} = new AsyncDisposableStack();"));
        self.after_all(&format!("{name}.disposeAsync()"));
    }

    fn after_all(&mut self, call: &str) {
        let hook = self.import("vitest", "afterAll");
        self.out.line(format!("{hook}(() => {call}, 0);"));
    }

    /// A group's hooks have no time limit.
    fn hook(&mut self, name: &str, script: &Script) {
        if script.steps.is_empty() {
            return;
        }
        self.gap();
        self.name_locals(script);
        let head = format!("{}(", self.import("vitest", name));
        self.open_function(&head, "", &script.steps);
        let (actors, steps) = split_actors(script);
        if !actors.is_empty() {
            let tasks = self.import("timing", "Tasks");
            self.out.line(format!("const background = {tasks}.background();"));
            self.in_actor = true;
            self.block(actors);
            self.in_actor = false;
        }
        self.block(steps);
        self.out.close(if any(steps, |step| step.pause.is_some()) { "}, 0);" } else { "});" });
    }
}
