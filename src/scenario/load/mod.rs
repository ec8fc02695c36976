//! From a document's tables to a checked scenario, one section at a time.

mod claims;
mod code;
mod definitions;
mod exercise;
mod fields;
mod queues;
mod selection;
mod suite;
mod tree;

use super::{
    Error, GroupId, Runner, RunnerKey, Scenario, Sources,
    document::Table,
    error::{Problem, Problems},
    keys,
    script::Names,
    select::Directory,
};
use crate::runners::Profile;
use fields::Fields;
pub(super) use fields::Reader;
pub(super) use selection::{ORDERS, reselect};
pub(crate) use tree::separators;

/// Reads each section in turn. A faulty value is noted and replaced by a default, so that one
/// attempt reports all that it can.
struct Loader<'a> {
    reader: Reader<'a>,
    problems: Problems,
}

pub(super) fn scenario(root: &Table, sources: &Sources) -> Result<Scenario, Error> {
    let names = Names::default();
    let mut loader = Loader { reader: Reader { sources, names }, problems: Problems::default() };
    let scenario = loader.scenario(root);
    loader.problems.finish(scenario, sources)
}

impl Loader<'_> {
    fn scenario(&mut self, root: &Table) -> Option<Scenario> {
        let file = self.known_keys(root, keys::FILE);
        let [title, about] = ["title", "about"].map(|key| self.read(file, key, Reader::string));
        let exercise = self.exercise(file, root);
        let mut resources = self.definitions(file);
        let code = self.declare_code(file);
        if self.reader.names.queues.values().any(|queue| queue.ty.is_none()) {
            let sections = ["code", "background", "hooks", "groups", "tests"];
            sections.iter().filter_map(|key| file.get(key)).for_each(|it| self.infer_queues(it));
        }
        let runner_keys = self.fields(file.get("runner"), keys::RUNNER);
        let runner = self.runner(runner_keys);
        let (mut groups, tests) = self.suite(file, runner.timeout)?;
        self.background(file, &resources, &mut groups[GroupId::ROOT.index()].hooks.before_all);
        self.check_code();
        self.settle_queues(&mut resources);
        let mut scenario = Scenario {
            title,
            about,
            exercise,
            resources,
            groups,
            tests,
            labels: std::mem::take(&mut self.reader.names.labels).into_iter().collect(),
            code,
            task_names: self.reader.names.tasks.keys().cloned().collect(),
            background_actors: self.reader.names.actors,
            runner,
            claims: Vec::new(),
            sources: self.reader.sources.clone(),
        };
        self.check_timers(&scenario);
        let directory = Directory::new(&scenario);
        let claims = self.claims(file, &directory);
        let order = self.read(runner_keys, "order", |_, node| selection::order(node, &directory));
        let only = self.read(runner_keys, "only", |_, node| selection::only(node, &directory));
        scenario.claims = claims;
        scenario.runner.order = order.unwrap_or(scenario.runner.order);
        selection::apply(&mut scenario, only.flatten());
        Some(scenario)
    }

    /// `[runner]` over its profile's defaults, apart from the keys that name tests.
    fn runner(&mut self, fields: Fields) -> Runner {
        let profile = self.read(fields, "profile", Reader::choice).unwrap_or(Profile::Generic);
        let mut runner = profile.defaults();
        for &key in RunnerKey::ALL.iter().filter(|&&key| key != RunnerKey::Profile) {
            self.read(fields, key.into(), |reader, node| runner.read(key, reader, node));
        }
        if fields.get("ties").is_none() {
            runner.ties = profile.ties(runner.cores);
        }
        runner
    }

    fn report(&mut self, problem: impl FnOnce() -> Problem) {
        self.problems.attempt::<()>(|| Err(problem()));
    }
}
