//! Running a few tests under some settings, and counting what that costs.

use super::{Plan, Setup};
use crate::{
    estimate::Sampling,
    program::Program,
    scenario::{Nanos, Outcome, Scenario, Setting, TestId},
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

/// What a run with a detailed observer costs, relative to one without.
const DETAIL_COST: u64 = 8;

/// A scenario compiled under one setup.
pub(crate) struct Lab {
    pub setup: Setup,
    pub program: Arc<Program>,
    plain: OnceLock<Arc<Program>>,
    /// For each test, whether a draw can reach it.
    draws: Vec<bool>,
}

impl Lab {
    pub fn new(scenario: &Scenario, setup: Setup) -> Arc<Self> {
        let program = Arc::new(Program::compile(setup.apply(scenario)));
        let runner = &program.scenario().runner;
        let (load, clock) = (is_drawn(&runner.load), is_drawn(&runner.clock));
        let draws = scenario.test_ids().map(|test| {
            program.footprints(test).any(|footprint| {
                footprint.draws
                    || load && footprint.works
                    || clock && footprint.reads_clock
                    || (footprint.touches()).any(|id| scenario[id].initial.constant().is_none())
            })
        });
        Arc::new(Self { setup, draws: draws.collect(), plain: OnceLock::new(), program })
    }

    pub fn bench(self: &Arc<Self>, meter: &Rc<Meter>) -> Bench {
        Bench {
            lab: self.clone(),
            meter: meter.clone(),
            fast: Engine::of(&self.program),
            detailed: OnceCell::new(),
        }
    }
}

pub(crate) fn is_drawn(setting: &Option<Setting>) -> bool {
    (setting.as_ref()).is_some_and(|setting| setting.value.constant().is_none())
}

/// The seeds of a search, and the work that it has done and may do, in executions of a test.
pub(crate) struct Meter {
    /// How many seeds to try before concluding that something does not happen.
    pub runs: u64,
    first_seed: i128,
    spent: Cell<u64>,
    limit: Cell<u64>,
    /// The fewest seeds behind any such conclusion; none while all are exact.
    pub least_runs: Cell<Option<u64>>,
    /// The comparisons that could have raised a false alarm.
    pub comparisons: Cell<u64>,
}

impl Meter {
    pub fn new(sampling: Sampling) -> Rc<Self> {
        // Seeds count up, which keeps those in witnesses short and within every real tool's range.
        let scattered = Stream::new(sampling.seed.0 as u64, 0, (sampling.seed.0 >> 64) as u64);
        let first_seed = match sampling.seed {
            Seed(0) => 0,
            _ => ({ scattered }.word() >> 34).into(),
        };
        Rc::new(Self {
            runs: sampling.runs.min(1 << 23),
            first_seed,
            spent: Cell::new(0),
            limit: Cell::new(u64::MAX),
            least_runs: Cell::new(None),
            comparisons: Cell::new(0),
        })
    }

    pub fn seed(&self, index: u64) -> Seed {
        Seed(self.first_seed + i128::from(index))
    }

    pub fn charge(&self, work: u64) {
        self.spent.set(self.spent.get() + work);
    }

    /// The work that may still be done.
    pub fn left(&self) -> u64 {
        self.limit.get().saturating_sub(self.spent.get())
    }

    pub fn is_spent(&self) -> bool {
        self.left() == 0
    }

    /// Allows `work` from now on.
    pub fn allow(&self, work: u64) {
        self.limit.set(self.spent.get().saturating_add(work));
    }

    /// Goes through `items`, allowing each an equal share of what the earlier ones left of `work`.
    pub fn share<T>(&self, work: u64, items: Vec<T>) -> impl Iterator<Item = T> {
        let (end, count) = (self.spent.get() + work, items.len());
        items.into_iter().enumerate().map(move |(index, item)| {
            self.allow((end.saturating_sub(self.spent.get())).div_ceil((count - index) as u64));
            item
        })
    }

    /// Notes that a conclusion rests on `runs` seeds.
    pub fn sampled(&self, runs: u64) {
        let least = self.least_runs.get().map_or(runs, |least| least.min(runs));
        self.least_runs.set(Some(least));
    }
}

/// How one test fared in one run.
#[derive(Clone, Copy)]
pub(crate) struct Trial {
    /// Its worst outcome.
    pub outcome: Outcome,
    /// Its outcome in the last pass that it began.
    pub last: Outcome,
    /// Whether it had passed when a teardown of its group failed.
    pub blamed: bool,
    pub took: Nanos,
    /// Whether every seed gives this run.
    pub certain: bool,
}

self_cell::self_cell! {
    /// A simulator that keeps its program alive.
    struct Engine {
        owner: Arc<Program>,
        #[not_covariant]
        dependent: Simulator,
    }
}

impl Engine {
    fn of(program: &Arc<Program>) -> RefCell<Self> {
        RefCell::new(Self::new(program.clone(), |program| Simulator::new(program)))
    }
}

/// A lab's simulators, for one thread.
pub(crate) struct Bench {
    pub lab: Arc<Lab>,
    pub meter: Rc<Meter>,
    fast: RefCell<Engine>,
    detailed: OnceCell<RefCell<Engine>>,
}

impl Bench {
    /// A bench with the same meter for `scenario`, which this one was made from, under `setup`.
    pub fn under(&self, scenario: &Scenario, setup: Setup) -> Self {
        match setup == self.lab.setup {
            true => self.lab.bench(&self.meter),
            false => Lab::new(scenario, setup).bench(&self.meter),
        }
    }

    pub fn plan(&self, order: &[TestId], seed: Seed) -> Plan {
        Plan { order: order.to_vec(), setup: self.lab.setup, seed }
    }

    /// Runs `order`, and returns whether every seed gives that run.
    pub fn run<O: Observer>(&self, order: &[TestId], seed: Seed, observer: &mut O) -> Result<bool> {
        let mut choices = Noted(false);
        self.simulate(order, observer.wants_events(), |simulator| {
            simulator.run_with(Some(order), seed, &mut choices, observer)
        })?;
        Ok(!choices.0 && !order.iter().any(|test| self.lab.draws[test.index()]))
    }

    pub fn trial(&self, order: &[TestId], test: TestId, seed: Seed) -> Result<Trial> {
        let mut watch = Watch(
            test,
            Trial {
                outcome: Outcome::NotRun,
                last: Outcome::NotRun,
                blamed: false,
                took: 0,
                certain: false,
            },
        );
        let certain = self.run(order, seed, &mut watch)?;
        Ok(Trial { certain, ..watch.1 })
    }

    pub fn trace(&self, order: &[TestId], seed: Seed) -> Result<Trace> {
        self.simulate(order, true, |simulator| Trace::record_on(simulator, Some(order), seed))
    }

    /// Makes a run of `order`, charges for it, and says which it was if it meets a fault.
    fn simulate<T>(
        &self,
        order: &[TestId],
        detailed: bool,
        run: impl FnOnce(&mut Simulator) -> std::result::Result<T, RunError>,
    ) -> Result<T> {
        let Lab { plain, program, setup, .. } = &*self.lab;
        let plain = || plain.get_or_init(|| Program::plain(program.scenario().clone()).into());
        let (engine, cost) = match detailed {
            true => (self.detailed.get_or_init(|| Engine::of(plain())), DETAIL_COST),
            false => (&self.fast, 1),
        };
        let (result, steps) = (engine.borrow_mut())
            .with_dependent_mut(|_, simulator| (run(simulator), simulator.looped_steps()));
        let executions = order.len() as u64 * u64::from(setup.count);
        self.meter.charge(cost * (executions + steps / 8));
        result.map_err(|error| {
            let plan = self.plan(order, error.seed);
            Box::new(ProbeError { error, plan })
        })
    }
}

struct Watch(TestId, Trial);

impl Observer for Watch {
    fn finished(&mut self, test: TestId, outcome: Outcome, took: Nanos) {
        if test == self.0 {
            (self.1.last, self.1.took) = (outcome, took);
            self.1.outcome = self.1.outcome.max(outcome);
        }
    }

    fn blamed(&mut self, test: TestId, outcome: Outcome) {
        self.1.blamed |= test == self.0 && !self.1.outcome.is_failure();
        self.finished(test, outcome.max(self.1.last), self.1.took);
    }
}

/// Samples, and notes whether there was anything to choose: a tie, or an order of held tests.
struct Noted(bool);

impl Choices for Noted {
    const CONTINUOUS: bool = true;

    #[inline]
    fn up_to(&mut self, stream: &mut Stream, last: u64) -> u64 {
        self.0 |= last > 0;
        Sampled.up_to(stream, last)
    }

    #[inline]
    fn chance(&mut self, stream: &mut Stream, probability: f64) -> bool {
        self.0 = true;
        Sampled.chance(stream, probability)
    }
}
