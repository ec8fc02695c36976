//! A scenario rearranged for a target, and its text.
//!
//! The code of an export is generated from this text once it is parsed again, so the two cannot
//! drift apart.

use super::{code::Lines, printer::Printer, takes_time, time_limit};
use crate::scenario::{
    DEFAULT_TIMEOUT, Expr, GroupId, Hook, Order, Runner, Scenario, Setting, TestId, Type,
    format_duration,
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
            let mut keys = format!("initial = {}", setting(scenario, &resource.initial));
            keys += &format!(", scope = \"{}\"", resource.scope);
            keys += if resource.keyed { ", keyed = true" } else { "" };
            keys += if resource.atomic { ", atomic = true" } else { "" };
            out.line(format!("{} = {{ {keys} }}", resource.name.to_toml_key()));
        }
        table(&mut out, "hooks", self.hooks(scenario, GroupId::ROOT));
        for group in &self.groups {
            let mut keys = self.hooks(scenario, group.source);
            if group.parallel {
                keys.push("parallel = true".into());
            }
            table(&mut out, &format!("groups.{}", group.name.to_toml_key()), keys);
        }
        for test in &self.tests {
            self.test(&mut out, scenario, test);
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
    fn hooks(&self, scenario: &Scenario, group: GroupId) -> Vec<String> {
        let all = [Hook::BeforeAll, Hook::AfterAll, Hook::BeforeEach, Hook::AfterEach];
        let mut keys = Vec::new();
        for hook in all.into_iter().take(if self.inline_each_hooks { 2 } else { 4 }) {
            let mut printer = Printer::new(scenario, None);
            printer.script(scenario[group].hooks.get(hook));
            if !printer.out.text.is_empty() {
                keys.push(format!("{hook} = {}", printer.finish()));
            }
        }
        keys
    }

    fn test(&self, out: &mut Lines, scenario: &Scenario, planned: &PlannedTest) {
        let test = &scenario[planned.source];
        let mut printer = Printer::new(scenario, Some(planned));
        let around: Vec<_> =
            scenario.lineage(test.group).filter(|_| self.inline_each_hooks).collect();
        for hooks in around.iter().rev().map(|&group| &scenario[group].hooks) {
            if !hooks.after_each.steps.is_empty() {
                printer.out.open("cleanup {");
                printer.script(&hooks.after_each);
                printer.out.close("}");
            }
            printer.script(&hooks.before_each);
        }
        printer.script(&test.script);
        out.line(format!("\n[tests.{}]\nsteps = {}", planned.name.to_toml_key(), printer.finish()));
        let usual = self.runner.timeout.filter(|&limit| limit < DEFAULT_TIMEOUT);
        let limit = time_limit(scenario, test);
        if limit != usual && takes_time(scenario, test) {
            out.line(format!("timeout = \"{}\"", limit.map_or("none".into(), format_duration)));
        }
        for (key, on) in [("parallel", planned.parallel), ("skip", test.skip)] {
            if on {
                out.line(format!("{key} = true"));
            }
        }
    }
}

fn table(out: &mut Lines, header: &str, keys: Vec<String>) {
    if !keys.is_empty() {
        out.line(format!("\n[{header}]\n{}", keys.join("\n")));
    }
}

/// The TOML value for an expression that stands outside steps.
fn setting(scenario: &Scenario, expr: &Expr) -> String {
    let text = Printer::new(scenario, None).text(expr);
    match (expr.constant(), expr.ty) {
        (Some(_), Type::Integer | Type::Number | Type::Bool) => text,
        _ if text.starts_with('-') => format!("({text})").to_toml_value(),
        _ => text.to_toml_value(),
    }
}
