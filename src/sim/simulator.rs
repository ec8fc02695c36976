//! The way in to the engine.

use super::{
    Choices, Observer, Run, RunError, Sampled, Seed, order::Orderer, run::Purpose, state::State,
};
use crate::{
    program::Program,
    scenario::{Nanos, TestId},
};

/// Runs one program again and again, reusing its buffers. A run depends on its seed alone.
///
/// ```
/// use flakesim::{program::Program, scenario::{Outcome, Scenario, TestId}, sim::{Results, Seed,
/// Simulator}};
///
/// let scenario: Scenario = r#"
///     resources.dirty = false
///     tests = { victim = "expect not dirty", polluter = "write dirty = true" }
/// "#.parse()?;
/// let program = Program::compile(scenario);
/// let (victim, polluter) = (TestId(0), TestId(1));
///
/// let mut results = Results::default();
/// Simulator::new(&program).run_order(&[polluter, victim], Seed(0), &mut results)?;
/// assert_eq!(results.outcome(victim), Outcome::Failed);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Simulator<'p> {
    pub(super) program: &'p Program,
    orderer: Orderer<'p>,
    pub(super) state: State,
}

impl<'p> Simulator<'p> {
    /// A simulator for `program`.
    pub fn new(program: &'p Program) -> Self {
        Self { program, orderer: Orderer::new(program), state: State::new(program) }
    }

    /// A simulator that shuffles every level uniformly where the profile's own shuffle would apply.
    pub fn with_fair_shuffle(program: &'p Program) -> Self {
        let mut simulator = Self::new(program);
        simulator.orderer.shuffle_fairly();
        simulator
    }

    /// A simulator that settles a random tie by a rank that each task has at each instant, and not
    /// by a draw. One tie more or less then changes no other, which testing a short cut needs.
    pub fn with_ranked_ties(program: &'p Program) -> Self {
        let mut simulator = Self::new(program);
        simulator.state.ranks_ties = true;
        simulator
    }

    /// Runs the scenario in its own order, and returns the simulated time that it took.
    #[inline]
    pub fn run(&mut self, seed: Seed, observer: &mut impl Observer) -> Result<Nanos, RunError> {
        self.run_with(None, seed, &mut Sampled, observer)
    }

    /// Runs just `tests`, each named at most once, as `runner.order` with that list and no `only`
    /// or `shard` would. The cost does not depend on the tests left out.
    pub fn run_order(
        &mut self,
        tests: &[TestId],
        seed: Seed,
        observer: &mut impl Observer,
    ) -> Result<Nanos, RunError> {
        self.run_with(Some(tests), seed, &mut Sampled, observer)
    }

    /// The order in which the run with this seed hands out its tests.
    pub(crate) fn order(&mut self, seed: Seed) -> &[TestId] {
        self.state.set_seed(seed);
        arrange(&mut self.orderer, &mut self.state, None, seed, &mut Sampled);
        &self.state.dispatch.order
    }

    /// The steps that the last run took in loops and retries.
    pub(crate) fn looped_steps(&self) -> u64 {
        self.state.steps.saturating_sub(self.program.base_steps)
    }

    /// Runs `tests`, or else the scenario's own order, with these `choices`.
    pub(crate) fn run_with(
        &mut self,
        tests: Option<&[TestId]>,
        seed: Seed,
        choices: &mut impl Choices,
        observer: &mut dyn Observer,
    ) -> Result<Nanos, RunError> {
        let mut took = 0;
        self.run_seeds(tests, &mut std::iter::once(seed), choices, observer, &mut |time, _| {
            took = time
        })
        .map(|()| took)
    }

    /// The same for each seed, which is quicker than a call for each. `ended` gets the time of each run,
    /// and the steps that it took in loops and retries. All observers share this copy of the engine.
    #[inline(never)]
    pub(crate) fn run_seeds(
        &mut self,
        tests: Option<&[TestId]>,
        seeds: &mut dyn Iterator<Item = Seed>,
        choices: &mut impl Choices,
        observer: &mut dyn Observer,
        ended: &mut dyn FnMut(Nanos, u64),
    ) -> Result<(), RunError> {
        let base = self.program.base_steps;
        self.simulate::<_, false>(tests, seeds, choices, observer, |_, time, steps| {
            ended(time, steps.saturating_sub(base))
        })
    }

    /// Runs the scenario in its own order for each seed, and calls `ended` with the time of each.
    /// It is the quickest way, as it compiles the engine for `O` alone.
    pub(crate) fn run_each<O: Observer>(
        &mut self,
        seeds: impl IntoIterator<Item = Seed>,
        observer: &mut O,
        mut ended: impl FnMut(&mut O, Nanos),
    ) -> Result<(), RunError> {
        let ended = |observer: &mut O, time, _| ended(observer, time);
        if self.program.bare {
            self.simulate::<_, true>(None, seeds, &mut Sampled, observer, ended)
        } else {
            self.simulate::<_, false>(None, seeds, &mut Sampled, observer, ended)
        }
    }

    fn simulate<O: Observer + ?Sized, const BARE: bool>(
        &mut self,
        tests: Option<&[TestId]>,
        seeds: impl IntoIterator<Item = Seed>,
        choices: &mut impl Choices,
        observer: &mut O,
        ended: impl FnMut(&mut O, Nanos, u64),
    ) -> Result<(), RunError> {
        let (program, state) = (self.program, std::mem::take(&mut self.state));
        let wants_events = observer.wants_events();
        let mut run = Run::<_, _, BARE> { program, state, choices, observer, wants_events };
        let result = simulate_each(&mut run, &mut self.orderer, tests, seeds, ended);
        let fresh = || State { ranks_ties: run.state.ranks_ties, ..State::new(program) };
        self.state = if result.is_ok() { run.state } else { fresh() };
        result
    }
}

/// Never inlined: with the state in a local and not behind a pointer, the speed is erratic.
#[inline(never)]
fn simulate_each<O: Observer + ?Sized, const BARE: bool>(
    run: &mut Run<impl Choices, O, BARE>,
    orderer: &mut Orderer,
    tests: Option<&[TestId]>,
    seeds: impl IntoIterator<Item = Seed>,
    mut ended: impl FnMut(&mut O, Nanos, u64),
) -> Result<(), RunError> {
    let scenario = &*run.program.scenario;
    let (is_shuffled, mut is_first) = (scenario.runner.order.is_shuffled(), true);
    for seed in seeds {
        let locate = |halt: Box<_>| RunError::new(*halt, seed, scenario);
        run.state.set_seed(seed);
        if is_shuffled || is_first {
            if std::mem::take(&mut is_first) {
                run.check_size().map_err(locate)?;
            }
            arrange(orderer, &mut run.state, tests, seed, run.choices);
        }
        let took = run.simulate().map_err(locate)?;
        ended(run.observer, took, run.state.steps);
    }
    if BARE {
        run.free_last_job();
    }
    Ok(())
}

/// Gives the state its order.
fn arrange(
    orderer: &mut Orderer,
    state: &mut State,
    tests: Option<&[TestId]>,
    seed: Seed,
    choices: &mut impl Choices,
) {
    match tests {
        Some(tests) => orderer.follow(tests, &mut state.dispatch.order),
        None => {
            orderer.arrange(seed, choices, state.stream(Purpose::Order), &mut state.dispatch.order)
        }
    }
}
