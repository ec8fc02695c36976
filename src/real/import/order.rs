//! The order of the scenario's tests, and the orders that its real tool is known to take too.

use super::{
    draft,
    logs::{Listing, Logs, Run},
    names::unit,
};
use crate::{
    render::format,
    runners::{self, Profile},
    scenario::{RealOrder, Scenario},
};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The chance of agreeing by luck below which logged seeds confirm a shuffle.
pub(super) const LUCK: f64 = 0.01;

/// What the logs show of the order.
pub(super) struct Arrangement {
    /// Every test, in source order as far as that is known, and each unit's together.
    pub tests: Vec<u32>,
    pub shuffled: bool,
    /// The values of the runner keys of these names.
    pub packages: Vec<String>,
    pub real_orders: Option<Vec<RealOrder>>,
    /// Whether `real_orders` already rests on the logged seeds.
    pub seeds_replayed: bool,
}

impl Arrangement {
    /// Unshuffled, and with no promise.
    pub fn of(tests: Vec<u32>) -> Self {
        let real_orders = Some(Vec::new());
        Self { tests, shuffled: false, packages: Vec::new(), real_orders, seeds_replayed: false }
    }

    /// Promises the declared order if every run lists its tests in it.
    pub fn with_declared_if_logged(mut self, logs: &Logs) -> Self {
        let places = places(self.tests.iter().copied(), logs.tests.len());
        let follows = |run: &Run| run.listing != Listing::Unknown && run.follows(&places);
        if logs.runs.iter().all(follows) && logs.repeated_name().is_none() {
            self.real_orders = Some(vec![RealOrder::Declared]);
        }
        self
    }
}

/// The order of the fullest run, unshuffled if there is one, and then the tests that it lacks.
/// Units stand as they first appeared.
pub(super) fn as_listed(logs: &Logs) -> Arrangement {
    let mut runs: Vec<_> = logs.runs.iter().collect();
    runs.sort_by_cached_key(|run| run.rank());
    let mut order = IndexSet::<u32, FxBuildHasher>::default();
    for run in runs {
        if order.len() < logs.tests.len() {
            order.extend(run.executions.iter().map(|it| it.test));
        }
    }
    let all = 0..logs.tests.len() as u32;
    order.extend(all.clone());
    let units: IndexSet<_, FxBuildHasher> = all.map(|test| unit(logs.name(test))).collect();
    let mut tests = Vec::from_iter(order);
    tests.sort_by_cached_key(|&test| units.get_index_of(unit(logs.name(test))));
    let shuffled = logs.runs.iter().any(|run| run.seed.is_some()) || disagree(logs.executed());
    Arrangement { shuffled, ..Arrangement::of(tests) }
}

/// Whether two runs list some tests in opposite orders.
pub(super) fn disagree<'a>(runs: impl Iterator<Item = &'a Run>) -> bool {
    // For each test, the run in which it first appeared, and its place there.
    let mut first = FxHashMap::default();
    runs.enumerate().any(|(number, run)| {
        // The place of the latest test from each of those runs.
        let mut latest = FxHashMap::default();
        run.first_pass().enumerate().any(|(place, execution)| {
            let (origin, place) = *first.entry(execution.test).or_insert((number, place));
            latest.insert(origin, place).is_some_and(|before| before > place)
        })
    })
}

/// Where each of so many `tests` stands in `order`; last if it is absent.
fn places(order: impl Iterator<Item = u32>, tests: usize) -> Vec<u32> {
    let mut places = vec![u32::MAX; tests];
    (0..).zip(order).for_each(|(place, test)| places[test as usize] = place);
    places
}

/// Shuffles the scenario with each logged seed, and promises those if all give the logged order.
pub(super) fn replay_seeds(logs: &mut Logs, profile: Profile, arrangement: &mut Arrangement) {
    let mut seeded: Vec<_> = logs.executed().filter_map(|run| Some((run.seed?, run))).collect();
    if seeded.is_empty() || arrangement.seeds_replayed {
        return;
    }
    let Ok(scenario) = draft::outline(logs, profile, arrangement).parse::<Scenario>() else {
        return;
    };
    let Some(mut shuffle) = runners::shuffle(&scenario) else {
        return;
    };
    let logged = |test: &crate::scenario::Test| Some(logs.tests.get_index_of(&*test.name)? as u32);
    let tests: Vec<_> = scenario.tests.iter().map(logged).collect();
    seeded.sort_by_key(|&(seed, _)| seed);
    let (mut agreeing, mut differing, mut luck) = (Vec::new(), Vec::new(), 1.0);
    for runs in seeded.chunk_by(|a, b| a.0 == b.0) {
        let (seed, mut order) = (runs[0].0, Vec::new());
        shuffle.arrange(seed, &mut order);
        let places = places(order.iter().filter_map(|test| tests[test.index()]), logs.tests.len());
        if profile.check_seed(seed).is_ok() && runs.iter().all(|(_, run)| run.follows(&places)) {
            agreeing.push(RealOrder::Seed(seed));
            let longest = runs.iter().map(|(_, run)| run.first_pass().count()).max();
            luck /= longest.unwrap_or(1).max(1) as f64;
        } else {
            differing.push(seed.to_string());
        }
    }
    if !differing.is_empty() {
        let seeds = format::list(differing.into_iter(), "and");
        logs.notes.push(format!(
            "the scenario's shuffle does not give the logged order for seed {seeds}"
        ));
    } else if luck <= LUCK && logs.repeated_name().is_none() {
        arrangement.real_orders.iter_mut().for_each(|orders| orders.append(&mut agreeing));
    }
}
