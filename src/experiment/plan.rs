//! One run, as a difference from the scenario's own settings.

use crate::{
    scenario::{
        Distribute, Order, Runner, RunnerKey, Scenario, Setting, TestId, Type, from_number,
    },
    sim::Seed,
};

/// A run that can be replayed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The tests to run.
    pub order: Vec<TestId>,
    /// How to run them.
    pub setup: Setup,
    /// The seed.
    pub seed: Seed,
}

/// The runner's keys that experiments vary. `fail_fast` is off in all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Setup {
    pub processes: u32,
    pub distribute: Distribute,
    pub threads: u32,
    pub cores: Option<u32>,
    /// A fixed load in place of the scenario's.
    pub load: Option<u32>,
    pub count: u32,
    pub retries: u32,
    pub race: bool,
    pub leaks: bool,
}

impl Setup {
    /// The scenario's own settings, with retries off.
    pub fn of(runner: &Runner) -> Self {
        Self {
            processes: runner.processes,
            distribute: runner.distribute,
            threads: runner.threads,
            cores: runner.cores,
            load: None,
            count: runner.count,
            retries: 0,
            race: runner.race,
            leaks: runner.leaks,
        }
    }

    /// The same, one test at a time.
    pub(crate) fn serial(self) -> Self {
        Self { processes: 1, threads: 1, ..self }
    }

    /// The same, with this many passes.
    pub(crate) fn passes(self, count: u32) -> Self {
        Self { count, ..self }
    }

    /// Whether tests can overlap.
    pub(crate) fn is_parallel(self) -> bool {
        self.threads > 1 || self.processes > 1
    }

    /// A copy of `scenario` with these settings, in declared order.
    pub fn apply(self, scenario: &Scenario) -> Scenario {
        let runner = Runner { order: Order::Declared, ..self.runner(&scenario.runner) };
        Scenario { runner, ..scenario.clone() }
    }

    /// The keys of `runner` that these settings change, with their values for `--set`.
    pub fn changes(self, runner: &Runner) -> Vec<(RunnerKey, String)> {
        self.runner(runner).changes_from(runner)
    }

    fn runner(self, base: &Runner) -> Runner {
        let Self { processes, distribute, threads, cores, load, count, retries, race, leaks } =
            self;
        let fixed =
            |load: u32| Setting::fixed(Type::Number, from_number(load.into()), load.to_string());
        let load = load.map(fixed).or(base.load.clone());
        Runner {
            processes,
            distribute,
            threads,
            cores,
            load,
            count,
            retries,
            race,
            leaks,
            fail_fast: false,
            ..base.clone()
        }
    }
}
