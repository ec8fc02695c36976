//! A scenario rearranged for a target, and its text.
//!
//! The code of an export is generated from this text once it is parsed again, so the two cannot
//! drift apart.

use super::{code::Lines, printer::Printer, split_actors, takes_time, time_limit};
use crate::scenario::{
    Action, DEFAULT_TIMEOUT, Expr, Group, GroupId, Hook, Order, Queue, Resource, Runner, Scenario,
    Setting, TestId, Timers, Type, format_duration,
};
use toml_writer::{ToTomlKey, ToTomlValue};

/// Where the tests and hooks of a scenario stand in the target.
#[derive(Debug)]
pub(super) struct Plan {
    /// The target's defaults, with those of the scenario's keys that only this target honours.
    pub runner: Runner,
    pub groups: Vec<PlannedGroup>,
    /// In the order of the scenario's tests.
    pub tests: Vec<PlannedTest>,
    /// Whether `before_each` and `after_each` are written into each test.
    pub inline_each_hooks: bool,
}

#[derive(Debug)]
pub(super) struct PlannedGroup {
    pub source: GroupId,
    pub name: String,
    pub parallel: bool,
}

#[derive(Debug)]
pub(super) struct PlannedTest {
    pub source: TestId,
    pub name: String,
    pub parallel: bool,
}

impl Plan {
    /// The scenario file of the export. Params, copies and variants are resolved in it.
    pub fn text(&self, scenario: &Scenario) -> String {
        let mut out = Lines::new("");
        out.line("format = 1");
        if let Some(title) = &scenario.title {
            out.line(format!("title = {}", title.to_toml_value()));
        }
        out.line("\n[runner]");
        let runner = self.runner(scenario);

        out.line(format!("profile = \"{}\"", runner.profile));
        for change in runner.changes_from(&runner.profile.defaults()) {
            let (key, value) = (change.key(), runner.spell(change.key()));
            // `--set` takes a string without its quotes.
            let is_toml = toml::de::DeValue::parse(&value).is_ok();
            out.line(format!("{key} = {}", if is_toml { value } else { value.to_toml_value() }));
        }
        if !scenario.resources.is_empty() {
            out.line("\n[resources]");
        }
        for resource in &scenario.resources {
            out.line(format!(
                "{} = {{ {} }}",
                resource.name.to_toml_key(),
                keys(scenario, resource)
            ));
        }
        let mut printer = Printer::new(scenario);
        let before_all = &scenario[GroupId::ROOT].hooks.before_all;
        for actor in split_actors(before_all).0 {
            if let Action::Spawn { name: Some(name), scope, body } = &actor.action {
                printer.script(before_all, body);
                let keys =
                    vec![format!("scope = \"{scope}\""), format!("steps = {}", printer.finish())];
                table(
                    &mut out,
                    &format!("background.{}", scenario.task_names[name.index()].to_toml_key()),
                    keys,
                );
            }
        }
        table(&mut out, "hooks", self.hooks(&mut printer, &scenario[GroupId::ROOT]));
        for group in &self.groups {
            let mut keys = self.hooks(&mut printer, &scenario[group.source]);
            if group.parallel {
                keys.push("parallel = true".into());
            }
            table(&mut out, &format!("groups.{}", group.name.to_toml_key()), keys);
        }
        for test in &self.tests {
            self.test(&mut out, &mut printer, scenario, test);
        }
        for ((_, entry), name) in printer.code {
            table(&mut out, &format!("code.{}", name.to_toml_key()), vec![entry]);
        }
        out.text
    }

    /// The runner of the export, with the keys that every target honours.
    fn runner(&self, scenario: &Scenario) -> Runner {
        let own = &scenario.runner;
        let without_params =
            |it: &Setting| Setting { text: setting(scenario, &it.value), ..it.clone() };
        let mut runner = Runner {
            order: if own.order == Order::Declared { Order::Declared } else { Order::Shuffle },
            load: own.load.as_ref().map(without_params),
            clock: own.clock.as_ref().map(without_params),
            timer_delay: own.timer_delay.as_ref().map(without_params),
            fail_fast: own.fail_fast,
            leaks: own.leaks,
            ..self.runner.clone()
        };
        if scenario.tests.iter().any(|test| !test.selected) {
            let kept = self.tests.iter().filter(|test| scenario[test.source].selected);
            runner.only = kept.map(|test| test.name.clone()).collect();
        }
        runner
    }

    /// The keys for those hooks of `group` that are not written into its tests.
    fn hooks<'a>(&self, printer: &mut Printer<'a>, group: &'a Group) -> Vec<String> {
        let all = [Hook::BeforeAll, Hook::AfterAll, Hook::BeforeEach, Hook::AfterEach];
        let mut keys = Vec::new();
        for hook in all.into_iter().take(if self.inline_each_hooks { 2 } else { 4 }) {
            match (hook, group.hooks.get(hook)) {
                (Hook::BeforeAll, script) => printer.set_up(script),
                (_, script) => printer.script(script, &script.steps),
            }
            if !printer.out.text.is_empty() {
                keys.push(format!("{hook} = {}", printer.finish()));
            }
        }
        keys
    }

    fn test<'a>(
        &self,
        out: &mut Lines,
        printer: &mut Printer<'a>,
        scenario: &'a Scenario,
        planned: &'a PlannedTest,
    ) {
        let test = &scenario[planned.source];
        printer.test = Some(planned);
        let around: Vec<_> =
            scenario.lineage(test.group).filter(|_| self.inline_each_hooks).collect();
        for hooks in around.iter().rev().map(|&group| &scenario[group].hooks) {
            if !hooks.after_each.steps.is_empty() {
                printer.out.open("cleanup {");
                printer.script(&hooks.after_each, &hooks.after_each.steps);
                printer.out.close("}");
            }
            printer.set_up(&hooks.before_each);
        }
        printer.script(&test.script, &test.script.steps);
        out.line(format!("\n[tests.{}]\nsteps = {}", planned.name.to_toml_key(), printer.finish()));
        let usual = self.runner.timeout.filter(|&limit| limit < DEFAULT_TIMEOUT);
        let limit = time_limit(scenario, test);
        if limit != usual && takes_time(scenario, test) {
            out.line(format!("timeout = \"{}\"", limit.map_or("none".into(), format_duration)));
        }
        if test.timers == Timers::Fake {
            out.line("timers = \"fake\"");
        }
        for (key, on) in [("parallel", planned.parallel), ("skip", test.skip)] {
            if on {
                out.line(format!("{key} = true"));
            }
        }
    }
}

fn keys(scenario: &Scenario, resource: &Resource) -> String {
    let mut keys = match &resource.queue {
        None => format!("initial = {}", setting(scenario, &resource.initial)),
        Some(Queue { ty, items, capacity }) => {
            let items = items.iter().map(|&item| setting(scenario, &Expr::known(*ty, item)));
            let capacity = capacity.map(|it| format!(", capacity = {it}")).unwrap_or_default();
            format!("initial = [{}], of = \"{ty}\"{capacity}", Vec::from_iter(items).join(", "))
        }
    };
    keys += &format!(", scope = \"{}\"", resource.scope);
    keys += if resource.keyed { ", keyed = true" } else { "" };
    keys + if resource.atomic { ", atomic = true" } else { "" }
}

fn table(out: &mut Lines, header: &str, keys: Vec<String>) {
    if !keys.is_empty() {
        out.line(format!("\n[{header}]\n{}", keys.join("\n")));
    }
}

/// The TOML value for an expression that stands outside steps.
fn setting(scenario: &Scenario, expr: &Expr) -> String {
    let text = Printer::new(scenario).text(expr);
    match (expr.constant(), expr.ty) {
        (Some(_), Type::Integer | Type::Number | Type::Bool) => text,
        _ if text.starts_with('-') => format!("({text})").to_toml_value(),
        _ => text.to_toml_value(),
    }
}
