//! Running a fix without its crutches, and under harder conditions.

use super::edit;
use crate::{
    estimate::{Rate, Sampling},
    program::Program,
    scenario::{Document, Error, Order, Runner, RunnerKey, Scenario, spell_names},
    sim::Seed,
};

/// A change that can make a suite pass while its flake remains.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Crutch {
    /// A key of `[runner]`.
    Setting {
        /// Its name.
        key: RunnerKey,
        /// Its value in the fix.
        value: String,
        /// Its value without the crutch.
        without: String,
    },
    /// A change to `parallel` on tests or groups.
    Marks,
    /// A new or longer `sleep` or `work`.
    Pause,
}

impl Crutch {
    /// The runner key, `marks` or `pause`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Setting { key, .. } => key.into(),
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
    /// Shuffling, threads, repeats and uneven load at once.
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

/// The changes to a fix for one trial.
#[derive(Default)]
pub struct Setup {
    assignments: Vec<String>,
    original_marks: bool,
    without_new_pauses: bool,
    uneven_load: bool,
}

impl Setup {
    pub fn without(crutches: &[Crutch]) -> Self {
        let mut setup = Self::default();
        for crutch in crutches {
            match crutch {
                Crutch::Setting { key, without, .. } => setup.set(*key, without),
                Crutch::Marks => setup.original_marks = true,
                Crutch::Pause => setup.without_new_pauses = true,
            }
        }
        setup
    }

    /// Makes the conditions harder than those of the original's `runner`.
    pub fn under(mut self, stress: Stress, runner: &Runner) -> Self {
        match stress {
            Stress::Shuffle if runner.order == Order::Flat => {}
            Stress::Shuffle => self.set(RunnerKey::Order, "shuffle"),
            Stress::Threads => self.set(RunnerKey::Threads, runner.threads.max(4)),
            Stress::Processes => self.set(RunnerKey::Processes, runner.processes.max(4)),
            Stress::Repeats => self.set(RunnerKey::Count, runner.count.max(3)),
            Stress::Load => match &runner.load {
                Some(load) => self.set(RunnerKey::Load, format!("10 * ({})", load.text)),
                None => self.set(RunnerKey::Load, 10),
            },
            Stress::UnevenLoad => self.uneven_load = true,
            Stress::Together => {
                let parts = [Stress::Shuffle, Stress::Threads, Stress::Repeats, Stress::UnevenLoad];
                return parts.into_iter().fold(self, |setup, part| setup.under(part, runner));
            }
        }
        self
    }

    fn replay_arguments(&self, seed: Seed) -> Vec<String> {
        let options = self.assignments.iter().map(|assignment| ["--set", assignment]);
        let seed = seed.to_string();
        options.chain([["--seed", &seed]]).flatten().map(str::to_owned).collect()
    }

    fn set(&mut self, key: RunnerKey, value: impl std::fmt::Display) {
        self.assignments.push(key.assign(value));
    }
}

pub struct Trials<'a> {
    pub fix: Document,
    pub original: &'a Scenario,
    pub sampling: Sampling,
}

impl Trials<'_> {
    fn scenario(&self, setup: &Setup) -> Result<Scenario, Error> {
        let mut document = self.fix.clone();
        for assignment in &setup.assignments {
            document.set_flag("--against", assignment)?;
        }
        let mut scenario = document.check()?;
        if setup.original_marks {
            edit::restore_marks(&mut scenario, self.original);
        }
        if setup.without_new_pauses {
            edit::remove_new_pauses(&mut scenario, self.original);
        }
        if setup.uneven_load {
            edit::load_unevenly(&mut scenario);
        }
        Ok(scenario)
    }

    /// None if every run passes.
    pub fn run(&self, setup: &Setup) -> Result<Option<Failure>, Error> {
        let program = Program::compile(self.scenario(setup)?);
        let estimate = self.sampling.estimate(&program)?;
        let tests = estimate.tests.iter().zip(&program.scenario().tests);
        let worst = tests.rev().max_by_key(|(found, _)| found.failures().hits());
        let (test, rate, seed) = match worst.filter(|(found, _)| found.fails()) {
            Some((found, test)) => (Some(test.name.clone()), found.rate(), found.first_seed),
            None => (None, estimate.suite.rate, estimate.suite.first_seed),
        };
        let is_edited = setup.original_marks || setup.without_new_pauses || setup.uneven_load;
        Ok(rate.zip(seed).map(|(rate, seed)| Failure {
            test,
            rate,
            replay: (!is_edited).then(|| setup.replay_arguments(seed)),
        }))
    }

    /// Everything in `fix` that could be hiding the flake.
    pub fn crutches(&self, fix: &Scenario) -> Result<Vec<Crutch>, Error> {
        let mut crutches = changed_settings(fix, self.original);
        // Putting the profile back can change further keys, through its defaults.
        let restored = self.scenario(&Setup::without(&crutches))?;
        crutches.extend(changed_settings(&restored, self.original));
        let mut copy = fix.clone();
        crutches.extend(edit::restore_marks(&mut copy, self.original).then_some(Crutch::Marks));
        crutches.extend(edit::remove_new_pauses(&mut copy, self.original).then_some(Crutch::Pause));
        Ok(crutches)
    }
}

fn changed_settings(fix: &Scenario, original: &Scenario) -> Vec<Crutch> {
    // Retries hide a flake even where the original has them too, and a detector hides none.
    let strict = Runner {
        retries: 0,
        race: original.runner.race || fix.runner.race,
        leaks: original.runner.leaks || fix.runner.leaks,
        ..original.runner.clone()
    };
    let wanted = settings(&strict, original, fix);
    let pairs = settings(&fix.runner, fix, fix).into_iter().zip(wanted);
    pairs
        .filter(|(own, wanted)| own != wanted)
        .map(|((key, value), (_, without))| Crutch::Setting { key, value, without })
        .collect()
}

/// The keys of `runner`, which belongs to `owner`, as values of `--set` on `fix`.
///
/// `timeout` is not among them, since a generous limit is a real fix. Nor is `only`: leaving a test
/// out is an objection of its own.
fn settings(runner: &Runner, owner: &Scenario, fix: &Scenario) -> Vec<(RunnerKey, String)> {
    use RunnerKey::*;
    let spell = |key| match (key, &runner.order) {
        (Order, self::Order::List(tests)) => {
            let kept: rustc_hash::FxHashSet<_> = fix.tests.iter().map(|test| &*test.name).collect();
            spell_names(tests.iter().map(|&test| &*owner[test].name).filter(|it| kept.contains(it)))
        }
        _ => runner.spell(key),
    };
    let keys = RunnerKey::ALL
        .iter()
        .filter(|key| !matches!(key, Timeout | ProcessTimeout | Only | FailFast));
    keys.map(|&key| (key, spell(key))).collect()
}
