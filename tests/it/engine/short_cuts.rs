//! The engine's short cuts change nothing: each program agrees with one that takes none.

use super::arbitrary::for_scenarios;
use flakesim::{
    estimate::{Rate, Sampling},
    program::Program,
    scenario::{Nanos, Outcome, Scenario},
    sim::{Cause, Event, EventKind, Observer, Results, Seed, Simulator},
};
use std::sync::Arc;

fn run(simulator: &mut Simulator, seed: i128) -> (Results, Nanos) {
    let mut results = Results::default();
    let took = simulator.run(Seed(seed), &mut results).unwrap();
    (results, took)
}

/// The events of a run, but for those that only tell of time passing or of a poll that failed.
struct Log(Vec<Event>);

impl Observer for Log {
    fn wants_events(&self) -> bool {
        true
    }

    fn event(&mut self, event: Event) {
        use EventKind::*;
        // Where `pc` stands in a task that is cancelled depends on whether it had a head start.
        if !matches!(
            event.kind,
            Resume | Sleep { .. } | Work { .. } | Queued | Cancelled | Fail(Cause::Race { .. })
        ) {
            self.0.push(event);
        }
    }
}

fn events(program: &Program, seed: i128) -> Vec<Event> {
    let mut log = Log(Vec::new());
    Simulator::with_ranked_ties(program).run(Seed(seed), &mut log).unwrap();
    log.0
}

fn assert_same_results(scenario: Arc<Scenario>) {
    let (optimised, literal) = (Program::compile(scenario.clone()), Program::literal(scenario));
    let mut reused = Simulator::with_ranked_ties(&optimised);
    for seed in 0..6 {
        let expected = run(&mut Simulator::with_ranked_ties(&literal), seed);
        assert_eq!(run(&mut reused, seed), expected, "seed {seed}");
    }
}

fn assert_same_events(scenario: Arc<Scenario>) {
    let (plain, literal) = (Program::plain(scenario.clone()), Program::literal(scenario));
    for seed in 0..2 {
        let (seen, expected) = (events(&plain, seed), events(&literal, seed));
        seen.iter()
            .zip(&expected)
            .for_each(|(seen, expected)| assert_eq!(seen, expected, "seed {seed}"));
        assert_eq!(seen.len(), expected.len(), "seed {seed}");
    }
}

#[test]
fn an_optimised_program_on_a_reused_simulator_has_the_same_results() {
    for_scenarios(3000, assert_same_results);
}

#[test]
fn a_plain_program_has_the_same_events() {
    for_scenarios(2000, assert_same_events);
}

/// Only sampling uses the copy of the engine that is compiled for bare programs.
#[test]
fn a_batch_has_the_same_rates() {
    for_scenarios(1500, |scenario| {
        let sampling = Sampling { runs: 12, seed: Seed(5) };
        let [optimised, literal] = [Program::compile(scenario.clone()), Program::literal(scenario)]
            .map(|program| {
                sampling.estimate_with(&program, Simulator::with_ranked_ties, &()).unwrap()
            });
        assert_eq!(optimised, literal);
    });
}

/// In a longer batch, runs follow one another on one engine, and take over each other's last job.
#[test]
fn a_batch_adds_up_its_single_runs() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for_scenarios(250, |scenario| {
        let (sampling, program) =
            (Sampling { runs: 96, seed: Seed(7) }, Program::compile(scenario));
        let (rates, scenario) = (pool.install(|| sampling.estimate(&program)), program.scenario());
        let seeds = sampling.seeds(scenario.runner.profile, 0);
        let runs: Vec<_> =
            seeds.map(|seed| (seed, run(&mut Simulator::new(&program), seed.0).0)).collect();
        for (test, rates) in scenario.test_ids().zip(&rates.unwrap().tests) {
            let with = |outcome| runs.iter().filter(move |(_, run)| run.outcome(test) == outcome);
            for outcome in
                [Outcome::Passed, Outcome::PassedOnRetry, Outcome::Failed, Outcome::TimedOut]
            {
                assert_eq!(rates.rate_of(outcome), Rate::sampled(with(outcome).count() as u64, 96));
            }
            let first = runs.iter().find(|(_, run)| run.outcome(test).is_failure());
            assert_eq!(rates.first_seed, first.map(|(seed, _)| *seed));
            let executions = runs.iter().flat_map(|(_, run)| &run.executions);
            let failed = executions.filter(|it| it.test == test && it.outcome.is_failure()).count();
            assert_eq!(rates.executions().unwrap().failed, failed as u64);
        }
    });
}

/// Cases that are too rare for the generator to meet in a short run.
#[test]
fn rare_cases_have_the_same_results_and_events() {
    for text in [
        // Which of two polls gives up first.
        "runner.threads = 2
        tests.t = { steps = 'wait n == 1 every 1ms timeout 150ms', copies = 2 }",
        // Which of two polls succeeds first.
        "runner = { threads = 3, ties = 'last' }
        tests.takes = { steps = 'wait n > 0 every 1ms timeout 1s; write n -= 1', copies = 2 }
        tests.gives = 'sleep uniform(100, 199) * 1ms + 500us; write n = 1'",
        // A poll that fails, but races.
        "runner = { race = true, threads = 8, ties = 'first' }
        tests.polls = 'spawn { wait n == 9 every 10ms }; sleep 49ms; cancel'
        tests.writes = 'sleep 21ms; write n = 1'
        tests.others = { steps = 'wait false every 1ms timeout 100ms', copies = 6 }",
        // A thread comes free while the teardown of a group holds up the next test.
        "runner.threads = 2
        groups.g = { after_all = 'sleep 9ms; write n = 1', parallel = false }
        tests.'g::a' = { steps = 'sleep 1ms', parallel = true }
        tests.b = 'sleep 5ms'
        tests.c = 'sleep 1ms; expect n == 1'",
        // A fault in a task that never gets to run.
        "tests.t = 'spawn { sleep uniform(-2, -1) * 1ms }; cancel'",
    ] {
        let scenario = Arc::<Scenario>::new(format!("resources.n = 0\n{text}").parse().unwrap());
        assert_same_results(scenario.clone());
        assert_same_events(scenario);
    }
}

/// The last four turn negative or overflow for some seeds, or are not evenly spaced.
#[test]
fn a_scaled_draw_has_the_same_values_and_faults() {
    for duration in [
        "uniform(1, 7) * 1ms",
        "9ms - 2ms * uniform(-3, 4)",
        "(uniform(0, 5) + 2) * 1us * 0",
        "uniform(1ms, 2ms) * 3 + 1s",
        "(uniform(0, 5) - 1) * 1ms",
        "uniform(0, 3) * 4611686018427387904 * 0ms",
        "uniform(0, 9) % 4 * 1ms",
        "min(uniform(0, 9), 4) * 1ms",
    ] {
        let scenario: Scenario = format!("tests.t = 'sleep {duration}'").parse().unwrap();
        let programs = [Program::compile(scenario.clone()), Program::literal(scenario)];
        for seed in 0..40 {
            let [quick, literal] = programs.each_ref().map(|program| {
                Simulator::new(program).run(Seed(seed), &mut ()).map_err(|error| error.fault)
            });
            assert_eq!(quick, literal, "{duration}, seed {seed}");
        }
    }
}
