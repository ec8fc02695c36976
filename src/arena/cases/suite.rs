//! Cases from users' scenarios.

use super::{
    Case, Error, case_seeds, check_size,
    cost::typical,
    dependents::{Dependent, dependents, is_deterministic},
    truth::Truth,
};
use crate::{
    estimate::Sampling,
    program::Program,
    scenario::{Input, Order, Scenario, TestId},
    sim::{Results, RunError, Seed, Simulator},
};
use rayon::prelude::*;
use std::sync::Arc;

/// How many runs of each kind of order are tried for one in which the victim fails.
const MAX_ATTEMPTS: u64 = 10_000;

/// A scenario, with what its dependency graph says about it.
#[derive(Clone, Debug)]
pub struct Suite {
    pub(crate) program: Arc<Program>,
    /// The same with a grouped shuffle, then a flat one.
    shuffled: [Arc<Program>; 2],
    pub(crate) dependents: Arc<[Dependent]>,
    pub(crate) deterministic: bool,
    /// The seconds that a typical test takes.
    pub(crate) typical: f64,
}

/// The run that a case starts from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Start {
    /// The order that it needed, if the scenario's own did not do.
    pub order: Option<Order>,
    /// The seed that replays it.
    pub seed: Seed,
}

impl Suite {
    /// A suite for each of `inputs`.
    pub(crate) fn of_each(inputs: Vec<Input>) -> Result<Vec<Self>, Error> {
        let suite = |input: Input| Self::new(input.document()?.check()?);
        inputs.into_par_iter().map(suite).collect::<Vec<_>>().into_iter().collect()
    }

    /// Compiles `scenario`, and finds out which of its tests depend on which.
    pub fn new(scenario: Scenario) -> Result<Self, Error> {
        let program = Arc::new(Program::compile(scenario));
        let shuffled = [Order::Shuffle, Order::Flat].map(|order| {
            if program.scenario().runner.order == order {
                return program.clone();
            }
            let mut scenario = Scenario::clone(program.scenario());
            scenario.runner.order = order;
            Arc::new(Program::compile(scenario))
        });
        Ok(Self {
            dependents: dependents(program.scenario())?.into(),
            deterministic: is_deterministic(&program),
            typical: typical(&program, &Vec::from_iter(runnable(program.scenario()))),
            program,
            shuffled,
        })
    }

    /// The scenario.
    pub fn scenario(&self) -> &Scenario {
        self.program.scenario()
    }

    /// The tests whose result depends on other tests.
    pub fn order_dependent(&self) -> impl Iterator<Item = TestId> {
        self.dependents
            .iter()
            .filter(|dependent| !dependent.causes.is_empty())
            .map(|dependent| dependent.test)
    }

    /// A case that starts from the scenario's own order if `victim` fails there, and else from the
    /// first shuffle in which it does. `seed` is tried itself, and then the batch that it seeds.
    pub fn case(&self, victim: TestId, seed: Seed) -> Result<(Case, Start), Error> {
        let shuffled = self.shuffled.iter().filter(|program| !Arc::ptr_eq(program, &self.program));
        let found = self.search([&self.program].into_iter().chain(shuffled), victim, seed)?;
        let (start, results) = found.ok_or_else(|| {
            let name = self.scenario()[victim].name.escape_debug();
            Error::Request(format!("`{name}` never failed, in its own order or in {MAX_ATTEMPTS} shuffles of each kind, so there is nothing to bisect"))
        })?;
        Ok((
            Case::new(
                self.program.clone(),
                self.truth(victim),
                self.typical,
                victim,
                &results,
                seed.0 as u64,
            ),
            start,
        ))
    }

    fn truth(&self, victim: TestId) -> Arc<Truth> {
        let dependent = self.dependents.iter().find(|dependent| dependent.test == victim);
        // The graph has not seen it fail, so it may have missed why it does.
        let unseen = Dependent { test: victim, causes: Vec::new(), is_complete: false };
        Arc::new(Truth::Found {
            dependent: dependent.cloned().unwrap_or(unseen),
            deterministic: self.deterministic,
            judged: Default::default(),
        })
    }

    /// The first run of `programs` in which `victim` fails.
    fn search<'a>(
        &self,
        programs: impl IntoIterator<Item = &'a Arc<Program>>,
        victim: TestId,
        seed: Seed,
    ) -> Result<Option<(Start, Results)>, RunError> {
        let mut results = Results::default();
        for program in programs {
            let runner = &program.scenario().runner;
            let varies = !self.deterministic || runner.order.is_shuffled();
            let batch = Sampling { runs: if varies { MAX_ATTEMPTS } else { 1 }, seed }
                .seeds(runner.profile, 0);
            let mut simulator = Simulator::new(program);
            for seed in runner.profile.check_seed(seed).map(|()| seed).into_iter().chain(batch) {
                results.clear();
                simulator.run(seed, &mut results)?;
                if results.outcome(victim).is_failure() {
                    let order =
                        (!Arc::ptr_eq(program, &self.program)).then(|| runner.order.clone());
                    return Ok(Some((Start { order, seed }, results)));
                }
            }
        }
        Ok(None)
    }
}

/// The tests that a run of the whole scenario would run, in declared order.
pub(crate) fn runnable(scenario: &Scenario) -> impl Iterator<Item = TestId> {
    scenario.test_ids().filter(|&test| scenario[test].is_due())
}

/// The flaky tests of some suites, from which any number of cases can be drawn.
#[derive(Clone, Debug)]
pub struct Victims {
    victims: Vec<(Suite, TestId, Arc<Truth>)>,
    /// The names of the flaky tests that were left out, because no shuffle made them fail.
    pub never_failed: Vec<String>,
}

impl Victims {
    /// Takes the tests that depend on others, and those that are flaky alone.
    pub fn of(suites: &[Suite]) -> Result<Self, Error> {
        let mut all = Self { victims: Vec::new(), never_failed: Vec::new() };
        for suite in suites {
            for &Dependent { test, .. } in &*suite.dependents {
                match suite.search(&suite.shuffled, test, Seed(0))? {
                    Some(_) => all.victims.push((suite.clone(), test, suite.truth(test))),
                    None => all.never_failed.push(suite.scenario()[test].name.clone()),
                }
            }
        }
        if all.victims.is_empty() {
            return Err(Error::Request(
                "no test in these scenarios is flaky under their runners, so there are no cases"
                    .into(),
            ));
        }
        Ok(all)
    }

    /// How many there are.
    pub fn count(&self) -> u64 {
        self.victims.len() as u64
    }

    /// Up to `each` cases for every victim: a seed that leads to no failing run gives none.
    pub fn cases(&self, each: u64, seed: Seed) -> Result<Vec<Case>, Error> {
        let tests: usize =
            self.victims.iter().map(|(suite, ..)| suite.scenario().tests.len()).sum();
        let count = self.count();
        check_size(each.saturating_mul(count), tests as u64 / count)?;
        // A seed's remainder picks its victim, so that the seed alone names a case.
        let seeds = case_seeds(each * count, seed).into_par_iter().enumerate();
        let cases: Vec<_> = seeds
            .map(|(index, seed)| self.case(seed - seed % count + index as u64 / each))
            .collect();
        let cases: Vec<_> =
            cases.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
        if cases.is_empty() {
            return Err(Error::Request("the victims fail too rarely to give a case".into()));
        }
        Ok(cases)
    }

    /// The case with this seed, which starts from a shuffle in which its victim failed.
    pub fn case(&self, seed: u64) -> Result<Option<Case>, Error> {
        let (suite, victim, truth) = &self.victims[(seed % self.count()) as usize];
        let found = suite.search(&suite.shuffled, *victim, Seed(seed.into()))?;
        Ok(found.map(|(_, results)| {
            Case::new(suite.program.clone(), truth.clone(), suite.typical, *victim, &results, seed)
        }))
    }
}
