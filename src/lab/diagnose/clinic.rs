//! The benches that the experiments share.

use crate::{
    estimate::{Rate, Sampling},
    experiment::{Bench, Lab, Meter, Plan, Result, Setup},
    program::Program,
    scenario::{Action, Expr, Nanos, Scenario, Setting, Step, TestId, Type, analysis::Footprint},
    sim::{Cause, Event, EventKind, Observer, Seed, Trace},
};
use rustc_hash::FxHashMap;
use std::{cell::RefCell, rc::Rc, sync::Arc};

/// The fewest seeds behind a rate, however many tests fail.
pub(super) const LEAST_RUNS: u64 = 100;

/// A change to the scenario that is not one of a [`Setup`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Edit {
    None,
    LongerSleep,
    Clock(Nanos),
}

pub(super) struct Clinic<'a> {
    pub scenario: &'a Scenario,
    /// The scenario as it is.
    pub program: Program,
    pub meter: Rc<Meter>,
    benches: RefCell<FxHashMap<(Setup, Edit), Rc<Bench>>>,
}

impl<'a> Clinic<'a> {
    pub fn new(scenario: &'a Scenario, sampling: Sampling) -> Self {
        Self {
            scenario,
            program: Program::compile(scenario.clone()),
            meter: Meter::new(sampling),
            benches: RefCell::default(),
        }
    }

    pub fn bench(&self, setup: Setup, edit: Edit) -> Rc<Bench> {
        let lab = || match edit {
            Edit::None => Lab::new(self.scenario, setup),
            Edit::LongerSleep => Lab::new(&with_longer_sleeps(self.scenario), setup),
            Edit::Clock(start) => {
                let mut scenario = self.scenario.clone();
                scenario.runner.clock = Some(Setting::fixed(Type::Duration, start, String::new()));
                Lab::new(&scenario, setup)
            }
        };
        let mut benches = self.benches.borrow_mut();
        let bench = benches.entry((setup, edit)).or_insert_with(|| lab().bench(&self.meter).into());
        bench.clone()
    }

    /// Whether any of `tests`, or a hook around one, has steps that `has` accepts.
    pub fn any(&self, tests: &[TestId], has: impl Fn(&Footprint) -> bool) -> bool {
        tests.iter().any(|&test| self.program.footprints(test).any(&has))
    }

    pub fn trace(&self, plan: &Plan) -> Result<Trace> {
        self.bench(plan.setup, Edit::None).trace(&plan.order, plan.seed)
    }

    pub fn fails(&self, plan: &Plan, edit: Edit, test: TestId) -> Result<bool> {
        let trial = self.bench(plan.setup, edit).trial(&plan.order, test, plan.seed)?;
        Ok(trial.outcome.is_failure())
    }

    /// How often `test` fails in `order`, over as many seeds as `work` pays for.
    pub fn rate(&self, bench: &Bench, order: &[TestId], test: TestId, work: u64) -> Result<Rate> {
        self.share_of(work, |seed| {
            let trial = bench.trial(order, test, seed)?;
            Ok((trial.outcome.is_failure(), trial.certain))
        })
    }

    /// How often the race or the leak detector has something to say about `order`.
    pub fn alarms(&self, bench: &Bench, order: &[TestId], leaks: bool, work: u64) -> Result<Rate> {
        self.share_of(work, |seed| {
            let mut alarm = Alarm { leaks, raised: false };
            let certain = bench.run(order, seed, &mut alarm)?;
            Ok((alarm.raised, certain))
        })
    }

    /// The share of seeds for which `run` says yes. It also says whether all seeds agree.
    fn share_of(&self, work: u64, run: impl Fn(Seed) -> Result<(bool, bool)>) -> Result<Rate> {
        let meter = &self.meter;
        meter.allow(u64::MAX / 2);
        let before = meter.left();
        let (first, certain) = run(meter.seed(0))?;
        if certain {
            return Ok(Rate::certain(first));
        }
        // Round numbers read better, and the first run's cost fixes the count before any result does.
        let affordable = (work / (before - meter.left()).max(1)).max(LEAST_RUNS);
        let runs = (affordable / LEAST_RUNS * LEAST_RUNS).min(meter.runs);
        let hits = (1..runs).map(|index| Ok(u64::from(run(meter.seed(index))?.0)));
        Ok(Rate::sampled(u64::from(first) + hits.sum::<Result<u64>>()?, runs))
    }
}

struct Alarm {
    leaks: bool,
    raised: bool,
}

impl Observer for Alarm {
    fn wants_events(&self) -> bool {
        true
    }

    fn event(&mut self, event: Event) {
        self.raised |= match event.kind {
            EventKind::Fail(Cause::Leak(_)) => self.leaks,
            EventKind::Fail(Cause::Race { .. }) => !self.leaks,
            _ => false,
        };
    }
}

/// `scenario` with the sleeps in its tests' own bodies doubled, as someone would to quiet a flake.
fn with_longer_sleeps(scenario: &Scenario) -> Scenario {
    let is_sleep = |step: &Step| matches!(step.action, Action::Sleep(_));
    let mut scenario = scenario.clone();
    for copies in scenario.tests.chunk_by_mut(|a, b| Arc::ptr_eq(&a.script, &b.script)) {
        let mut script = copies[0].script.clone();
        if script.steps.iter().any(is_sleep) {
            for step in &mut Arc::make_mut(&mut script).steps {
                if let Action::Sleep(time) = &mut step.action {
                    time.multiply(Expr::known(Type::Integer, 2));
                }
            }
            copies.iter_mut().for_each(|test| test.script = script.clone());
        }
    }
    scenario
}
