//! Running a fix without its workarounds, and under harder conditions.

use super::edit;
use crate::{
    estimate::{Rate, Sampling},
    experiment::Setup,
    program::Program,
    scenario::{
        Error, Order, Runner, RunnerKey, RunnerValue, Scenario, Setting, Type,
        edit::{Edit, Pace, Steps},
        from_number,
    },
};
use rustc_hash::FxHashMap;

/// A change that can make a suite pass while its flake remains.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Workaround {
    /// A key of `[runner]`.
    Setting {
        /// Its value in the fix.
        value: String,
        /// Its value without the workaround.
        without: RunnerValue,
    },
    /// A change to `parallel` on tests or groups.
    Marks,
    /// A new or longer `sleep` or `work`.
    Pause,
}

impl Workaround {
    /// The runner key, `marks` or `pause`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Setting { without, .. } => without.key().into(),
            Self::Marks => "marks",
            Self::Pause => "pause",
        }
    }
}

/// Conditions under which a sound suite still passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Stress {
    /// A shuffled order.
    Shuffle,
    /// At least four threads.
    Threads,
    /// At least four processes.
    Processes,
    /// At least three passes.
    Repeats,
    /// Ten times the load.
    Load,
    /// Each `work`, and each `sleep` of a task, takes up to ten times as long.
    UnevenLoad,
    /// Shuffling, threads, repeats and uneven load at once, as far as the runner has them.
    Together,
}

impl Stress {
    pub(super) const ALL: [Self; 7] = [
        Self::Shuffle,
        Self::Threads,
        Self::Processes,
        Self::Repeats,
        Self::Load,
        Self::UnevenLoad,
        Self::Together,
    ];

    /// Whether the tool of the original's `runner` can bring it about.
    pub(super) fn is_possible(self, runner: &Runner) -> bool {
        match self {
            Self::Threads => runner.can_use_threads(),
            Self::Processes => runner.can_use_processes(),
            Self::Repeats => runner.can_repeat(),
            Self::Shuffle | Self::Load | Self::UnevenLoad | Self::Together => true,
        }
    }

    /// `setup`, with conditions that are harder than those of the original's `runner`.
    pub(super) fn on(self, setup: Setup, runner: &Runner) -> Setup {
        match self {
            _ if !self.is_possible(runner) => setup,
            Self::Shuffle if runner.order == Order::Flat => setup,
            Self::Shuffle => setup.with(RunnerValue::Order(Order::Shuffle)),
            Self::Threads => setup.with(RunnerValue::Threads(runner.threads.max(4))),
            Self::Processes => setup.with(RunnerValue::Processes(runner.processes.max(4))),
            Self::Repeats => setup.with(RunnerValue::Count(runner.count.max(3))),
            Self::Load => setup.with(RunnerValue::Load(Some(match &runner.load {
                Some(load) => load.times(10),
                None => Setting::fixed(Type::Number, from_number(10.0), "10".into()),
            }))),
            // One factor for all steps would keep them in step.
            Self::UnevenLoad => {
                setup.with(Edit::Stretch(Steps::Delays, Pace::any_of(&[1.0, 1.0, 3.0, 10.0])))
            }
            Self::Together => [Self::Shuffle, Self::Threads, Self::Repeats, Self::UnevenLoad]
                .into_iter()
                .fold(setup, |setup, part| part.on(setup, runner)),
        }
    }
}

/// How a suite failed in a trial.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The test that failed most; none if a process died outside any test.
    pub test: Option<String>,
    /// Its failure rate.
    pub rate: Rate,
    /// The arguments of `replay` that show it, unless the trial changed more than `--set` can.
    pub replay: Option<Vec<String>>,
}

pub struct Trials<'a> {
    pub fix: &'a Scenario,
    pub original: &'a Scenario,
    pub sampling: Sampling,
}

impl Trials<'_> {
    /// The fix with `workarounds` taken back.
    pub fn without(&self, workarounds: &[Workaround]) -> Setup {
        let mut setup = Setup::as_written(&self.fix.runner);
        for workaround in workarounds {
            match workaround {
                Workaround::Setting { without: RunnerValue::Profile(profile), .. } => {
                    let (runner, old) = (&self.fix.runner, self.fix.runner.profile.defaults());
                    for &key in
                        RunnerKey::ALL.iter().filter(|&&key| runner.get(key) == old.get(key))
                    {
                        setup = setup.with(profile.defaults().get(key));
                    }
                }
                Workaround::Setting { without, .. } => setup = setup.with(without.clone()),
                Workaround::Marks => {
                    setup.edits.extend(edit::original_marks(self.fix, self.original))
                }
                Workaround::Pause => {
                    setup.edits.extend(edit::without_new_pauses(self.fix, self.original))
                }
            }
        }
        setup
    }

    /// None if every run passes.
    pub fn run(&self, setup: &Setup) -> Result<Option<Failure>, Error> {
        let rates = self.sampling.estimate(&Program::compile(setup.apply(self.fix)))?;
        let tests = rates.tests.iter().zip(&self.fix.tests);
        let worst = tests.rev().max_by_key(|(found, _)| found.failures().hits());
        let (test, rate, seed) = match worst.filter(|(found, _)| found.fails()) {
            Some((found, test)) => (Some(test.name.clone()), found.rate(), found.first_seed),
            None => (None, rates.suite.rate, rates.suite.first_seed),
        };
        Ok(rate.zip(seed).map(|(rate, seed)| {
            let replay = Some(setup.arguments(&std::sync::Arc::new(self.fix.clone()).into(), seed));
            Failure { test, rate, replay }
        }))
    }

    /// Everything in the fix that could be hiding the flake.
    pub fn workarounds(&self) -> Vec<Workaround> {
        let mut found = self.changed_settings(&self.fix.runner);
        // Putting the profile back can change further keys, through its defaults.
        found.extend(self.changed_settings(&self.without(&found).runner));
        for edited in [Workaround::Marks, Workaround::Pause] {
            if !self.without(std::slice::from_ref(&edited)).edits.is_empty() {
                found.push(edited);
            }
        }
        found
    }

    /// The keys in which `runner` is milder than the original's, or just differs.
    ///
    /// `timeout` is not among them, since a generous limit is a real fix. Nor is `only`: leaving a test
    /// out is an objection of its own.
    fn changed_settings(&self, runner: &Runner) -> Vec<Workaround> {
        use RunnerKey::{FailFast, Only, ProcessTimeout, Timeout};
        let original = &self.original.runner;
        // Retries hide a flake even where the original has them too, and a detector hides none.
        let mut strict = Runner {
            retries: 0,
            race: original.race || runner.race,
            leaks: original.leaks || runner.leaks,
            ..original.clone()
        };
        if let Order::List(tests) = &mut strict.order {
            let ids: FxHashMap<_, _> =
                self.fix.test_ids().map(|id| (&self.fix[id].name, id)).collect();
            *tests =
                tests.iter().filter_map(|&id| ids.get(&self.original[id].name).copied()).collect();
        }
        let differs = |&&key: &&RunnerKey| match key {
            Timeout | ProcessTimeout | Only | FailFast => false,
            RunnerKey::Order => runner.order != strict.order,
            _ => runner.spell(key) != strict.spell(key),
        };
        let workaround =
            |&key| Workaround::Setting { value: runner.spell(key), without: strict.get(key) };
        RunnerKey::ALL.iter().filter(differs).map(workaround).collect()
    }
}
