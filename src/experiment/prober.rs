//! Running any list of tests under one setup.

use super::{Budget, Ending, Outcomes, Plan, Seeds, Setup};
use crate::{
    estimate::Rate,
    program::Program,
    scenario::{Order, RunnerValue, Scenario, Setting, TestId},
    sim::{Choices, Observer, RunError, Sampled, Seed, Simulator, Stream, Trace},
};
use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
    sync::{Arc, OnceLock},
};

/// A run that an experiment made, and that stopped on a fault in the scenario.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{error}")]
pub struct ProbeError {
    /// The fault.
    pub error: RunError,
    /// The run.
    pub plan: Plan,
}

pub(crate) type Result<T> = std::result::Result<T, Box<ProbeError>>;

/// What a run costs if its observer wants events, relative to one whose observer does not.
const EVENTS_COST: u64 = 8;
/// A rate rests on a multiple of this many seeds, since round numbers read better.
const ROUND_RUNS: u64 = 100;

/// The part of a [`Prober`] that threads can share.
pub(super) struct CompiledSetup {
    setup: Setup,
    program: Arc<Program>,
    plain: OnceLock<Arc<Program>>,
    /// For each test, whether a draw can reach it.
    draws: Vec<bool>,
}

impl CompiledSetup {
    pub fn new(scenario: &Scenario, setup: &Setup) -> Self {
        // Each run names its own order.
        let changed = setup.with(RunnerValue::Order(Order::Declared)).apply(scenario);
        let program = Arc::new(Program::compile(changed));
        let [load, clock] = [&setup.runner.load, &setup.runner.clock]
            .map(|setting| setting.as_ref().is_some_and(Setting::is_drawn));
        let draws = scenario.test_ids().map(|test| {
            program.footprints(test).any(|footprint| {
                footprint.draws
                    || load && footprint.works
                    || clock && footprint.reads_clock
                    || (footprint.touches()).any(|id| scenario[id].initial.constant().is_none())
            })
        });
        Self { setup: setup.clone(), draws: draws.collect(), plain: OnceLock::new(), program }
    }
}

self_cell::self_cell! {
    /// A simulator that keeps its program alive.
    struct OwnedSimulator {
        owner: Arc<Program>,
        #[not_covariant]
        dependent: Simulator,
    }
}

impl OwnedSimulator {
    fn of(program: &Arc<Program>) -> RefCell<Self> {
        RefCell::new(Self::new(program.clone(), |program| Simulator::new(program)))
    }
}

/// Runs tests under one setup, on one thread.
///
/// Each run also says whether it is *certain*: whether every seed gives the same outcomes.
pub(crate) struct Prober {
    pub seeds: Seeds,
    pub budget: Rc<Budget>,
    compiled: Arc<CompiledSetup>,
    fast: RefCell<OwnedSimulator>,
    with_events: OnceCell<RefCell<OwnedSimulator>>,
    outcomes: RefCell<Outcomes>,
}

impl Prober {
    pub(super) fn new(compiled: Arc<CompiledSetup>, seeds: Seeds, budget: Rc<Budget>) -> Self {
        let fast = OwnedSimulator::of(&compiled.program);
        let (with_events, outcomes) = Default::default();
        Self { seeds, budget, compiled, fast, with_events, outcomes }
    }

    pub fn setup(&self) -> &Setup {
        &self.compiled.setup
    }

    pub fn program(&self) -> &Program {
        &self.compiled.program
    }

    pub fn plan(&self, order: &[TestId], seed: Seed) -> Plan {
        Plan { order: order.to_vec(), setup: self.setup().clone(), seed }
    }

    /// Runs `order`, and returns whether that run is certain.
    pub fn run<O: Observer>(&self, order: &[TestId], seed: Seed, observer: &mut O) -> Result<bool> {
        let mut choices = NotedChoices { any: false };
        self.simulate(order, observer.wants_events(), |simulator| {
            simulator.run_with(Some(order), seed, &mut choices, observer)
        })?;
        Ok(!choices.any && !order.iter().any(|test| self.compiled.draws[test.index()]))
    }

    /// How `test` ends in a run of `order`, and whether that run is certain.
    pub fn ending(&self, order: &[TestId], test: TestId, seed: Seed) -> Result<(Ending, bool)> {
        let outcomes = &mut *self.outcomes.borrow_mut();
        outcomes.clear();
        let certain = self.run(order, seed, outcomes)?;
        Ok((outcomes.of(test), certain))
    }

    pub fn fails(&self, order: &[TestId], test: TestId, seed: Seed) -> Result<bool> {
        Ok(self.ending(order, test, seed)?.0.outcome.is_failure())
    }

    pub fn trace(&self, order: &[TestId], seed: Seed) -> Result<Trace> {
        self.simulate(order, true, |simulator| Trace::record_on(simulator, Some(order), seed))
    }

    /// How often `test` fails in `order`, over as many seeds as `work` pays for.
    pub fn rate(&self, order: &[TestId], test: TestId, work: u64) -> Result<Rate> {
        self.rate_of(work, |seed| {
            let (ending, certain) = self.ending(order, test, seed)?;
            Ok((ending.outcome.is_failure(), certain))
        })
    }

    /// The share of seeds for which `run` says yes. It also says whether the run was certain.
    pub fn rate_of(&self, work: u64, run: impl Fn(Seed) -> Result<(bool, bool)>) -> Result<Rate> {
        let Self { seeds, budget, .. } = self;
        budget.allow(u64::MAX / 2);
        let before = budget.left();
        let (first, certain) = run(seeds.get(0))?;
        if certain {
            return Ok(Rate::certain(first));
        }
        // The first run's cost fixes the number of runs, so that no result does.
        let affordable = (work / (before - budget.left()).max(1)).max(ROUND_RUNS);
        let runs = (affordable / ROUND_RUNS * ROUND_RUNS).min(seeds.runs);
        let hits = seeds.take(runs).skip(1).map(|seed| Ok(u64::from(run(seed)?.0)));
        Ok(Rate::sampled(u64::from(first) + hits.sum::<Result<u64>>()?, runs))
    }

    /// Makes a run of `order`, charges for it, and says which it was if it meets a fault.
    fn simulate<T>(
        &self,
        order: &[TestId],
        wants_events: bool,
        run: impl FnOnce(&mut Simulator) -> std::result::Result<T, RunError>,
    ) -> Result<T> {
        let CompiledSetup { plain, program, setup, .. } = &*self.compiled;
        let (simulator, cost) = if wants_events {
            let plain = plain.get_or_init(|| Program::plain(program.scenario().clone()).into());
            (self.with_events.get_or_init(|| OwnedSimulator::of(plain)), EVENTS_COST)
        } else {
            (&self.fast, 1)
        };
        let (result, steps) = (simulator.borrow_mut())
            .with_dependent_mut(|_, simulator| (run(simulator), simulator.looped_steps()));
        let executions = order.len() as u64 * u64::from(setup.runner.count);
        self.budget.charge(cost * (executions + steps / 8));
        result.map_err(|error| {
            let plan = self.plan(order, error.seed);
            Box::new(ProbeError { error, plan })
        })
    }
}

/// Samples, and notes whether there was anything to choose: a tie, or an order of held tests.
struct NotedChoices {
    any: bool,
}

impl Choices for NotedChoices {
    const CONTINUOUS: bool = true;

    #[inline]
    fn up_to(&mut self, stream: &mut Stream, last: u64) -> u64 {
        self.any |= last > 0;
        Sampled.up_to(stream, last)
    }

    #[inline]
    fn chance(&mut self, stream: &mut Stream, probability: f64) -> bool {
        self.any = true;
        Sampled.chance(stream, probability)
    }
}
