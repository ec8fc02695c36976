//! The probers of one scenario.

use super::{Budget, Prober, Seeds, Setup, prober::CompiledSetup};
use crate::{estimate::Sampling, scenario::Scenario};
use rustc_hash::FxHashMap;
use std::{
    cell::RefCell,
    rc::Rc,
    sync::{Arc, Mutex},
};

/// Hands out a [`Prober`] for each setup of a scenario. They all charge one budget.
pub(crate) struct Harness<'a> {
    pub scenario: &'a Scenario,
    pub seeds: Seeds,
    pub budget: Rc<Budget>,
    /// Shared with the harnesses of other threads.
    compiled: Arc<Mutex<FxHashMap<Setup, Arc<CompiledSetup>>>>,
    probers: RefCell<FxHashMap<Setup, Rc<Prober>>>,
}

impl<'a> Harness<'a> {
    pub fn new(scenario: &'a Scenario, sampling: Sampling) -> Self {
        Self {
            scenario,
            seeds: Seeds::new(sampling),
            budget: Budget::unlimited().into(),
            compiled: Arc::default(),
            probers: RefCell::default(),
        }
    }

    /// Makes harnesses for other threads. Each has its own budget, and none compiles a setup again.
    pub fn spawner(&self) -> impl Fn() -> Self + Send + Sync + use<'a> {
        let (scenario, seeds, compiled) = (self.scenario, self.seeds, self.compiled.clone());
        move || Self {
            scenario,
            seeds,
            budget: Budget::unlimited().into(),
            compiled: compiled.clone(),
            probers: RefCell::default(),
        }
    }

    pub fn prober(&self, setup: &Setup) -> Rc<Prober> {
        if let Some(prober) = self.probers.borrow().get(setup) {
            return prober.clone();
        }
        let mut all = self.compiled.lock().expect("compiling does not panic");
        let compile = || CompiledSetup::new(self.scenario, setup).into();
        let compiled = all.entry(setup.clone()).or_insert_with(compile).clone();
        let prober = Rc::new(Prober::new(compiled, self.seeds, self.budget.clone()));
        self.probers.borrow_mut().insert(setup.clone(), prober.clone());
        prober
    }
}
