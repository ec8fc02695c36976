//! The source order of each package, and the orders for which that is enough.
//!
//! Go shuffles by position, so a seed means an order only given all top-level tests in source order.

use super::sources;
use crate::{
    real::import::{
        Logs,
        logs::Run,
        names::{groups, path, unit},
        order::{Arrangement, LUCK},
    },
    render::format,
    runners::{GoKind, GoOrders},
    scenario::RealOrder,
};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::BTreeSet;

/// The units of logs that name no package which a command could take.
const NO_PACKAGES: [&str; 2] = ["command-line-arguments", super::UNNAMED_PACKAGE];

#[derive(Default)]
struct Package<'a> {
    /// The logged top-level tests by their own names, each with itself and its subtests.
    families: IndexMap<&'a str, Vec<u32>, FxBuildHasher>,
    /// Each run, fullest first, with the top-level tests that it started.
    runs: Vec<(&'a Run, Vec<&'a str>)>,
}

/// What is known of one package.
struct Finding {
    /// Its top-level tests in source order.
    declared: Vec<String>,
    /// The only orders that are known to be real; none if all are.
    only: Option<IndexSet<RealOrder>>,
    /// Whether some logged order is not what `declared` gives.
    differs: bool,
}

pub(super) fn arrange(logs: &mut Logs) -> Arrangement {
    let modules = sources::modules(&logs.project);
    let mut orders = GoOrders::new();
    let (mut listed, mut modules_without_dot) = (Vec::new(), BTreeSet::new());
    let (mut only, mut differing) = (None::<IndexSet<_>>, Vec::new());
    // A lone test has the same order whatever the seed, so it shows nothing and limits nothing.
    let (mut any_confirmed, mut logged_orders) = (false, IndexSet::new());
    for (name, package) in packages(logs) {
        let in_sources =
            sources::declared(&modules, name, |test| package.families.contains_key(test));
        let finding = package.find_order(in_sources, &mut orders);
        match finding.only {
            None => any_confirmed = true,
            Some(own) if finding.declared.len() == 1 => logged_orders.extend(own),
            Some(own) => only.get_or_insert_with(|| own.clone()).retain(|it| own.contains(it)),
        }
        if finding.differs {
            differing.push(name.to_owned());
        }
        if NO_PACKAGES.contains(&name) {
            only = Some(IndexSet::new());
        } else if let Some(first) = name.split('/').next().filter(|it| !it.contains('.')) {
            modules_without_dot.insert(first.to_owned());
        }
        listed.extend(finding.declared.iter().map(|test| match package.families.get(&**test) {
            Some(family) => Ok(family.clone()),
            None => Err(path([name, test])),
        }));
    }
    if !any_confirmed {
        only.get_or_insert(logged_orders);
    }
    if !differing.is_empty() {
        logs.notes.push(format!(
            "no one source order gives all the logged orders of {}: tests were left out, as by -run \
             or -skip, or have changed between runs",
            format::list(differing.into_iter(), "and")
        ));
    }
    if only.is_some() && modules.is_empty() {
        logs.notes.push(
            "Go's shuffle depends on tests that a log may lack; to have the test files read, \
             import in the module's folder"
                .into(),
        );
    }
    Arrangement {
        tests: with_unlogged(logs, listed),
        shuffled: logs.runs.iter().any(|run| run.seed.is_some()),
        packages: Vec::from_iter(modules_without_dot),
        real_orders: only.map(Vec::from_iter),
        seeds_replayed: true,
    }
}

/// Joins the logged families, and adds the tests that only the sources name.
fn with_unlogged(logs: &mut Logs, listed: Vec<Result<Vec<u32>, String>>) -> Vec<u32> {
    let unlogged: Vec<_> = listed.iter().filter_map(|it| it.clone().err()).collect();
    if !unlogged.is_empty() {
        let names = format::list(unlogged.into_iter(), "and");
        logs.notes.push(format!("`runner.only` leaves out the tests that no log holds: {names}"));
    }
    let mut tests = Vec::new();
    for family in listed {
        tests.extend(family.unwrap_or_else(|name| {
            let test = logs.test(&name);
            logs.tests[test as usize].unlogged = true;
            vec![test]
        }));
    }
    tests
}

fn packages(logs: &Logs) -> IndexMap<&str, Package<'_>> {
    let mut packages = IndexMap::<&str, Package>::new();
    // Each test's package, and its own name if it is a top-level test.
    let mut places = Vec::new();
    for (test, name) in (0..).zip(logs.tests.keys()) {
        let (package, top_level) = (unit(name), groups(name).nth(1));
        let own = top_level.unwrap_or(name).strip_prefix(package).unwrap_or_default();
        let own = own.strip_prefix("::").unwrap_or(own);
        let entry = packages.entry(package);
        places.push((entry.index(), Some(own).filter(|_| top_level.is_none())));
        entry.or_default().families.entry(own).or_default().push(test);
    }
    for run in &logs.runs {
        if let Some(first) = run.executions.first() {
            let started = run.executions.iter().filter(|it| it.pass == 0);
            let started = started.filter_map(|it| places[it.test as usize].1).collect();
            packages[places[first.test as usize].0].runs.push((run, started));
        }
    }
    packages.values_mut().for_each(|it| it.runs.sort_by_cached_key(|(run, _)| run.rank()));
    packages
}

impl Package<'_> {
    /// Takes the sources' order if it gives every logged one, and else undoes a logged shuffle.
    fn find_order(&self, in_sources: Option<Vec<String>>, orders: &mut GoOrders) -> Finding {
        if let Some(declared) = in_sources {
            let unique: IndexSet<_, FxBuildHasher> = declared.iter().map(String::as_str).collect();
            if unique.len() == declared.len()
                && self.families.keys().all(|name| unique.contains(name))
                && self.replay(&unique, orders).all(|agrees| agrees)
            {
                return Finding { declared, only: None, differs: false };
            }
        }
        let mut declared = self.unshuffled(orders);
        declared.extend(self.families.keys());
        let agreements: Vec<_> = self.replay(&declared, orders).collect();
        let differs = agreements.contains(&false);
        let (mut agreeing, mut luck) = (IndexSet::new(), 1.0);
        for ((run, started), agrees) in self.runs.iter().zip(agreements) {
            let order = run.seed.map_or(RealOrder::Declared, RealOrder::Seed);
            // The first order agrees because it was fitted. With one test hidden among n, another
            // still does with a chance of up to 1.8 / n, by simulation.
            if agrees
                && started.len() == declared.len()
                && agreeing.insert(order)
                && agreeing.len() > 1
            {
                let shuffled =
                    started.iter().filter(|name| GoKind::of(name) == GoKind::Test).count();
                luck *= (1.8 / shuffled as f64).min(1.0);
            }
        }
        let only = (differs || luck > LUCK).then_some(agreeing);
        Finding { declared: declared.into_iter().map(String::from).collect(), only, differs }
    }

    /// The tests of the fullest run, as they stood before its shuffle.
    fn unshuffled(&self, orders: &mut GoOrders) -> IndexSet<&str, FxBuildHasher> {
        let Some((run, started)) = self.runs.first() else {
            return IndexSet::default();
        };
        let (mut tests, others): (Vec<&str>, Vec<_>) =
            started.iter().partition(|name| GoKind::of(name) == GoKind::Test);
        if let Some(seed) = run.seed.filter(|_| run.complete) {
            let mut placed: Vec<_> =
                orders.of(seed.0 as i64, tests.len()).iter().zip(tests).collect();
            placed.sort_unstable();
            tests = placed.into_iter().map(|(_, name)| name).collect();
        }
        tests.into_iter().chain(others).collect()
    }

    /// Whether each run started its tests in the order that its seed makes of `declared`.
    fn replay<'s>(
        &'s self,
        declared: &'s IndexSet<&str, FxBuildHasher>,
        orders: &'s mut GoOrders,
    ) -> impl Iterator<Item = bool> {
        let tests = declared.iter().filter(|name| GoKind::of(name) == GoKind::Test);
        let positions: FxHashMap<&str, u32> = tests.copied().zip(0..).collect();
        self.runs.iter().map(move |(run, started)| {
            let mut logged = started.iter().filter_map(|name| positions.get(name));
            let Some(seed) = run.seed else {
                return logged.is_sorted();
            };
            let mut real = orders.of(seed.0 as i64, positions.len()).iter();
            logged.all(|position| real.any(|it| it == position))
        })
    }
}
