//! Running any list of tests under one setup.

use super::{Budget, Ending, Outcomes, Plan, Seeds, Setup, TestClasses};
use crate::{
    estimate::Rate,
    program::Program,
    scenario::{Order, Parallelism, RunnerValue, Scenario, Setting, TestId, limits},
    sim::{Choices, Observer, RunError, Sampled, Seed, Simulator, Stream, Trace},
};
use std::{
    cell::{Cell, OnceCell, RefCell},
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
    tests: Vec<Chance>,
}

/// What chance can do to a test.
#[derive(Clone, Copy)]
struct Chance {
    /// Whether a draw can reach it.
    draws: bool,
    /// Whether its draws at a seed are the same whatever other tests do.
    has_own_draws: bool,
    /// The longest that it takes, if chance decides nothing else while tests run one at a time.
    /// Otherwise infinite.
    steady_time: f64,
    /// Whether the runner holds it back, and may resume it in any order.
    is_held: bool,
}

impl CompiledSetup {
    pub fn program(scenario: &Scenario, setup: &Setup) -> Program {
        // Each run names its own order.
        Program::compile(setup.with(RunnerValue::Order(Order::Declared)).apply(scenario))
    }

    pub fn new(classes: &TestClasses, setup: &Setup, program: Program) -> Self {
        let (scenario, runner) = (classes.scenario, &setup.runner);
        let [load, clock] = [&runner.load, &runner.clock]
            .map(|setting| setting.as_ref().is_some_and(Setting::is_drawn));
        let keeps_times = setup.edits.is_empty()
            && (&runner.load, runner.timeout) == (&scenario.runner.load, scenario.runner.timeout);
        let chance = |test| Chance {
            draws: program.footprints(test).any(|footprint| {
                footprint.draws
                    || load && footprint.works
                    || clock && footprint.reads_clock
                    || (footprint.touches()).any(|id| scenario[id].initial.constant().is_none())
            }),
            has_own_draws: classes.has_own_draws(test),
            steady_time: classes.steady_time(test).filter(|_| keeps_times).unwrap_or(f64::INFINITY),
            is_held: runner.parallel == Parallelism::Marked && program.may_overlap(test),
        };
        let tests = scenario.test_ids().map(chance).collect();
        Self { setup: setup.clone(), tests, plain: OnceLock::new(), program: program.into() }
    }

    /// Whether the draws in a run of `order` decide only how long it takes.
    fn is_steady(&self, order: &[TestId]) -> bool {
        let runner = &self.setup.runner;
        let tests = || order.iter().map(|test| &self.tests[test.index()]);
        let in_turn = order.len() == 1 && runner.count == 1
            || !self.setup.is_parallel() && tests().filter(|test| test.is_held).nth(1).is_none();
        let time = || tests().map(|test| test.steady_time).sum::<f64>() * f64::from(runner.count);
        in_turn && time() < runner.process_timeout.unwrap_or(limits::TIME) as f64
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

    pub(super) fn has_own_draws(&self, test: TestId) -> bool {
        self.compiled.tests[test.index()].has_own_draws
    }

    pub fn plan(&self, order: &[TestId], seed: Seed) -> Plan {
        Plan { order: order.to_vec(), setup: self.setup().clone(), seed }
    }

    /// Runs `order`, and returns whether that run is certain.
    pub fn run(&self, order: &[TestId], seed: Seed, observer: &mut dyn Observer) -> Result<bool> {
        let mut certain = false;
        self.run_while(order, &mut std::iter::once(seed), observer, &mut |_, is_certain| {
            certain = is_certain;
            false
        })?;
        Ok(certain)
    }

    /// Runs `order` at each of `seeds`, for as long as `go_on` says so. That gets the seed, how `test`
    /// ended, and whether the run is certain. It may not use this prober.
    pub fn scan(
        &self,
        order: &[TestId],
        test: TestId,
        mut seeds: impl Iterator<Item = Seed>,
        mut go_on: impl FnMut(Seed, Ending, bool) -> bool,
    ) -> Result<()> {
        self.outcomes.borrow_mut().clear();
        self.run_while(order, &mut seeds, &mut &self.outcomes, &mut |seed, certain| {
            let ending = self.outcomes.borrow().of(test);
            self.outcomes.borrow_mut().clear();
            go_on(seed, ending, certain)
        })
    }

    /// How `test` ends in a run of `order`, and whether that run is certain.
    pub fn ending(&self, order: &[TestId], test: TestId, seed: Seed) -> Result<(Ending, bool)> {
        let mut found = None;
        self.scan(order, test, std::iter::once(seed), |_, ending, certain| {
            found.replace((ending, certain)).is_some()
        })?;
        Ok(found.expect("a run ends or has a fault"))
    }

    pub fn fails(&self, order: &[TestId], test: TestId, seed: Seed) -> Result<bool> {
        Ok(self.ending(order, test, seed)?.0.outcome.is_failure())
    }

    pub fn trace(&self, order: &[TestId], seed: Seed) -> Result<Trace> {
        let trace =
            self.simulate(order, true, |simulator| Trace::record_on(simulator, Some(order), seed))?;
        self.budget.charge(EVENTS_COST * order.len() as u64 + trace.events.len() as u64);
        Ok(trace)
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

    fn run_while(
        &self,
        order: &[TestId],
        seeds: &mut dyn Iterator<Item = Seed>,
        observer: &mut dyn Observer,
        go_on: &mut dyn FnMut(Seed, bool) -> bool,
    ) -> Result<()> {
        let draws = order.iter().any(|test| self.compiled.tests[test.index()].draws);
        let is_steady = self.compiled.is_steady(order);
        let executions = order.len() as u64 * u64::from(self.setup().runner.count);
        let (wants_events, chose) = (observer.wants_events(), Cell::new(false));
        let cost = if wants_events { EVENTS_COST } else { 1 };

        let (seed, goes_on) = (Cell::new(Seed(0)), Cell::new(true));
        let mut seeds = seeds.take_while(|_| goes_on.get()).inspect(|next| seed.set(*next));
        let mut ended = |_, looped_steps: u64| {
            self.budget.charge(cost * (executions + looped_steps / 8));
            goes_on.set(go_on(seed.get(), !(chose.take() || draws) || is_steady));
        };
        self.simulate(order, wants_events, |simulator| {
            simulator.run_seeds(
                Some(order),
                &mut seeds,
                &mut NotedChoices(&chose),
                observer,
                &mut ended,
            )
        })
    }

    /// Makes runs of `order`, and says which it was if one meets a fault.
    fn simulate<T>(
        &self,
        order: &[TestId],
        wants_events: bool,
        run: impl FnOnce(&mut Simulator) -> std::result::Result<T, RunError>,
    ) -> Result<T> {
        let CompiledSetup { plain, program, .. } = &*self.compiled;
        let simulator = if wants_events {
            let plain = plain.get_or_init(|| Program::plain(program.scenario().clone()).into());
            self.with_events.get_or_init(|| OwnedSimulator::of(plain))
        } else {
            &self.fast
        };
        simulator.borrow_mut().with_dependent_mut(|_, simulator| run(simulator)).map_err(|error| {
            let plan = self.plan(order, error.seed);
            Box::new(ProbeError { error, plan })
        })
    }
}

/// Samples, and notes whether there was anything to choose: a tie, or an order of held tests.
struct NotedChoices<'a>(&'a Cell<bool>);

impl Choices for NotedChoices<'_> {
    const CONTINUOUS: bool = true;

    #[inline]
    fn up_to(&mut self, stream: &mut Stream, last: u64) -> u64 {
        self.0.update(|chose| chose || last > 0);
        Sampled.up_to(stream, last)
    }

    #[inline]
    fn chance(&mut self, stream: &mut Stream, probability: f64) -> bool {
        self.0.set(true);
        Sampled.chance(stream, probability)
    }
}
