//! Whether it can matter how long a test's steps take.
//!
//! It cannot if the test has no tasks, does not read the clock, and stays within its time limits even
//! with the longest draws and the longest waits for cores and locks. Most tests are like that.

use crate::{
    estimate::{Slowness, greatest, longest},
    scenario::{
        DEFAULT_SLICE, Isolate, Runner, Scenario, TestId, Timers,
        analysis::{Pause, Runs},
        limits, walk,
    },
};

/// The most tests that experiments run at once, besides what the scenario itself asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Width {
    /// The threads, with the scenario's own processes; 1 if its runner has none.
    pub threads: u32,
    /// The processes, with the scenario's own threads.
    pub processes: u32,
}

impl Width {
    /// Up to 16 tests run all at once. More run 8 at once, or as the scenario has it, up to 16.
    pub(super) fn of(runner: &Runner, tests: usize) -> Self {
        let widest = |own: u32, other: u32| match tests {
            ..=16 => tests.max(1) as u32,
            _ => own.clamp(8_u32.div_ceil(other), 16),
        };
        let has_threads = runner.isolate != Isolate::Test
            && (runner.threads > 1 || runner.profile.tool().has_threads);
        Self {
            threads: if has_threads { widest(runner.threads, runner.processes) } else { 1 },
            processes: widest(runner.processes, runner.threads),
        }
    }
}

/// Upper bounds for a test with its hooks. Each is infinite if none is known.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bounds {
    /// Its time in nanoseconds, with no other test running.
    pub time: f64,
    /// Its time on a core, if each step ran once.
    pub work: f64,
    /// How often it pauses or starts a task, and how often that is for a lock or a task.
    pauses: f64,
    locks: f64,
    tasks: f64,
}

impl Bounds {
    pub(super) fn of(scenario: &Scenario, test: TestId) -> Self {
        let slowness = Slowness::of(&scenario.runner);
        let mut bounds = Self::default();
        for script in scenario.scripts_of(test) {
            bounds.time += longest(&script.steps, slowness);
            walk(&script.steps, &mut |step| {
                let step = step.action.behaviour();
                let count = |is_one: bool, is_inside: bool| match step.runs {
                    Runs::InLoop(_) if is_inside => f64::INFINITY,
                    _ => f64::from(is_one),
                };
                let pauses = step.contains(|it| it.pause.is_some() || it.spawns());
                bounds.pauses += count(step.pause.is_some() || step.spawns(), pauses);
                bounds.locks +=
                    count(step.locks().is_some(), step.contains(|it| it.locks().is_some()));
                bounds.tasks += count(step.spawns(), step.contains(|it| it.spawns()));
                if scenario[test].timers == Timers::Fake
                    && matches!(step.pause, Some(Pause::Sleep(_)))
                {
                    bounds.time = f64::INFINITY;
                }
                if let Some(Pause::Work(time)) = step.pause {
                    bounds.work += greatest(time);
                }
            });
        }
        bounds
    }
}

/// The worst that other tests can do to a test's time.
pub(super) struct Contention {
    /// The most tasks that are alive at once.
    tasks: f64,
    cores_are_limited: bool,
    longest_slice: f64,
    /// The longest that any test holds a lock.
    longest_hold: f64,
}

impl Contention {
    /// Among `tests` with these `bounds`, at any width up to the scenario's own or `width`.
    pub fn new(scenario: &Scenario, bounds: &[Bounds], width: Width, tests: usize) -> Self {
        let Runner { threads, processes, .. } = scenario.runner;
        let at_once = (width.threads.max(threads) * processes).max(threads * width.processes);
        let at_once = f64::from(at_once).min(tests as f64 * f64::from(scenario.runner.count));
        let tasks = at_once * (1.0 + bounds.iter().map(|it| it.tasks).fold(0.0, f64::max));
        let slice = scenario.runner.time_slice.as_ref();
        let mut new = Self {
            tasks,
            cores_are_limited: scenario.runner.cores.is_some(),
            longest_slice: slice.map_or(DEFAULT_SLICE as f64, |slice| greatest(&slice.value)),
            longest_hold: 0.0,
        };
        let holders = bounds.iter().filter(|it| it.locks > 0.0);
        new.longest_hold = holders.map(|it| new.with_cores(it)).fold(0.0, f64::max);
        new
    }

    /// Cores and locks are handed on in order of arrival, so each wait is for one turn of every task.
    pub fn longest_time(&self, bounds: &Bounds) -> f64 {
        let waits = bounds.locks > 0.0 && self.longest_hold > 0.0;
        self.with_cores(bounds)
            + if waits { bounds.locks * self.tasks * self.longest_hold } else { 0.0 }
    }

    fn with_cores(&self, bounds: &Bounds) -> f64 {
        if !self.cores_are_limited {
            return bounds.time;
        }
        (bounds.time + (bounds.pauses + 1.0) * self.longest_slice) * (self.tasks + 1.0)
    }
}

/// Whether `test` reaches a time limit if each pass takes `time`.
pub(super) fn reaches_limit(scenario: &Scenario, test: TestId, time: f64) -> bool {
    let runner = &scenario.runner;
    time >= scenario[test].timeout.unwrap_or(limits::TIME) as f64
        || time * f64::from(runner.count) >= runner.process_timeout.unwrap_or(limits::TIME) as f64
}
