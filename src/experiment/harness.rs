//! The probers of one scenario, on one thread or on all cores.

use super::{Budget, Prober, Seeds, Setup, TestClasses, prober::CompiledSetup};
use crate::{
    estimate::{Progress, Sampling},
    scenario::Scenario,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::{
    cell::RefCell,
    rc::Rc,
    sync::{Arc, Mutex},
};

/// Hands out a [`Prober`] for each setup of a scenario. They all charge one budget.
pub(crate) struct Harness<'a> {
    pub scenario: &'a Scenario,
    pub classes: Arc<TestClasses<'a>>,
    pub seeds: Seeds,
    pub budget: Rc<Budget>,
    progress: &'a dyn Progress,
    /// Shared with the harnesses of other threads.
    compiled: Arc<Mutex<FxHashMap<Setup, Arc<CompiledSetup>>>>,
    probers: RefCell<FxHashMap<Setup, Rc<Prober>>>,
}

impl<'a> Harness<'a> {
    pub fn new(scenario: &'a Scenario, sampling: Sampling, progress: &'a dyn Progress) -> Self {
        let once = Setup::of(&scenario.runner).serial_once();
        let program = CompiledSetup::program(scenario, &once);
        let classes = TestClasses::new(scenario, &program);
        let compiled = CompiledSetup::new(&classes, &once, program).into();
        Self {
            scenario,
            classes: classes.into(),
            seeds: Seeds::new(sampling),
            budget: Budget::unlimited().into(),
            progress,
            compiled: Mutex::new([(once, compiled)].into_iter().collect()).into(),
            probers: RefCell::default(),
        }
    }

    /// A harness for another scenario, with the seeds and the budget of this one.
    pub fn over<'b>(&self, scenario: &'b Scenario) -> Harness<'b> {
        let (seeds, budget) = (self.seeds, self.budget.clone());
        Harness { seeds, budget, ..Harness::new(scenario, Sampling::default(), &()) }
    }

    pub fn prober(&self, setup: &Setup) -> Rc<Prober> {
        if let Some(prober) = self.probers.borrow().get(setup) {
            return prober.clone();
        }
        let mut all = self.compiled.lock().expect("compiling does not panic");
        let compile = || {
            CompiledSetup::new(&self.classes, setup, CompiledSetup::program(self.scenario, setup))
                .into()
        };
        let compiled = all.entry(setup.clone()).or_insert_with(compile).clone();
        let prober = Rc::new(Prober::new(compiled, self.seeds, self.budget.clone()));
        self.probers.borrow_mut().insert(setup.clone(), prober.clone());
        prober
    }

    /// Frees the memory that `setup` takes, which is about that of the scenario.
    pub fn forget(&self, setup: &Setup) {
        self.probers.borrow_mut().remove(setup);
        self.compiled.lock().expect("compiling does not panic").remove(setup);
    }

    /// Does `task` for each of `items` on all cores, with `work` to share among them. Progress is
    /// counted in items, under the name `unit`.
    ///
    /// The first half of the items get equal shares. So do the first half of the rest, of what is then
    /// left, and so on. No share therefore depends on the number of cores, and cheap items that are
    /// put first leave what they do not need to the costly.
    pub fn in_parallel<T: Sync, R: Send>(
        &self,
        items: &[T],
        unit: &'static str,
        mut work: u64,
        task: impl Fn(&Harness, &T) -> R + Sync,
    ) -> Vec<R> {
        let Self { scenario, seeds, progress, ref classes, ref compiled, .. } = *self;
        let for_thread = || Harness {
            scenario,
            classes: classes.clone(),
            seeds,
            budget: Budget::unlimited().into(),
            progress: &(),
            compiled: compiled.clone(),
            probers: RefCell::default(),
        };
        progress.begin(items.len() as u64, unit);
        let mut results = Vec::with_capacity(items.len());
        while results.len() < items.len() {
            let rest = &items[results.len()..];
            let share = work / rest.len() as u64;
            let batch = &rest[..rest.len().div_ceil(2)];
            let batch = batch.par_iter().with_min_len(batch.len() / 64 + 1).map_init(
                for_thread,
                |harness, item| {
                    harness.budget.allow(share);
                    let result = task(harness, item);
                    progress.advance(1);
                    (result, harness.budget.take_tally())
                },
            );
            for (result, tally) in batch.collect::<Vec<_>>() {
                work = work.saturating_sub(tally.spent);
                self.budget.add(tally);
                results.push(result);
            }
        }
        results
    }
}
