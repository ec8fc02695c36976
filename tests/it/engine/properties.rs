//! What holds for every scenario.

use super::arbitrary::for_scenarios;
use flakesim::{
    estimate::Sampling,
    lab::replay::Replay,
    program::Program,
    render::Output,
    scenario::Outcome,
    sim::{Doing, Results, Seed, Simulator, Trace},
};

fn run(simulator: &mut Simulator, seed: i128) -> (Results, i64) {
    let mut results = Results::default();
    let took = simulator.run(Seed(seed), &mut results).unwrap();
    (results, took)
}

#[test]
fn a_seed_gives_the_same_run_when_sampled_and_when_replayed() {
    for_scenarios(3000, |scenario| {
        let (optimised, plain) = (Program::compile(scenario.clone()), Program::plain(scenario));
        let mut reused = Simulator::new(&optimised);
        for seed in 0..8 {
            assert_eq!(
                run(&mut reused, seed),
                run(&mut Simulator::new(&plain), seed),
                "seed {seed}"
            );
        }
    });
}

#[test]
fn every_test_runs_once_a_pass_unless_the_run_is_cut_short() {
    for_scenarios(3000, |scenario| {
        let program = Program::compile(scenario.clone());
        let ((results, _), due) = (run(&mut Simulator::new(&program), 1), program.due_tests());
        assert!(results.executions.iter().all(|execution| execution.outcome != Outcome::NotRun));
        let cut_short =
            results.process_died || scenario.runner.fail_fast && !results.failed().is_empty();
        for test in scenario.test_ids() {
            let times =
                results.executions.iter().filter(|execution| execution.test == test).count() as u32;
            let passes = if due.contains(&test) { scenario.runner.count } else { 0 };
            assert!(
                times == passes || cut_short && times < passes,
                "{} ran {times} times",
                scenario[test].name
            );
        }
    });
}

#[test]
fn first_seeds_replay_and_threads_do_not_show() {
    let pools =
        [1, 2].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for_scenarios(400, |scenario| {
        let (program, sampling) =
            (Program::compile(scenario.clone()), Sampling { runs: 100, seed: Seed(7) });
        let [one, two] =
            pools.each_ref().map(|pool| pool.install(|| sampling.estimate(&program)).unwrap());
        assert_eq!(one, two);
        for (test, estimate) in scenario.test_ids().zip(&one.tests) {
            assert_eq!(estimate.first_seed.is_some(), estimate.fails());
            let replayed =
                estimate.first_seed.map(|seed| Trace::record(scenario.clone(), seed).unwrap());
            assert!(replayed.is_none_or(|trace| trace.results.failed().contains(&test)));
        }
    });
}

#[test]
fn a_batch_counts_what_its_runs_did() {
    for_scenarios(1500, |scenario| {
        let (program, sampling) =
            (Program::compile(scenario.clone()), Sampling { runs: 30, seed: Seed(-1) });
        let estimate = sampling.estimate(&program).unwrap();
        let plain = Program::plain(scenario.clone());
        let mut simulator = Simulator::new(&plain);
        let (runs, times): (Vec<_>, Vec<_>) = sampling
            .seeds(scenario.runner.profile, 0)
            .map(|seed| run(&mut simulator, seed.0))
            .unzip();
        let mean = times.iter().sum::<i64>() as f64 / 30.0 / 1e9;
        assert_eq!(estimate.suite.mean_seconds, Some(mean));
        for (test, counts) in scenario.test_ids().zip(&estimate.tests) {
            for outcome in runs.iter().map(|run| run.outcome(test)) {
                assert_eq!(
                    counts.rate_of(outcome).hits().unwrap(),
                    runs.iter().filter(|run| run.outcome(test) == outcome).count() as u64
                );
            }
            let failed = runs
                .iter()
                .flat_map(|run| &run.executions)
                .filter(|execution| execution.test == test && execution.outcome.is_failure());
            assert_eq!(counts.executions().unwrap().failed, failed.count() as u64);
        }
    });
}

#[test]
fn a_trace_explains_every_failure_and_keeps_to_its_threads_and_cores() {
    for_scenarios(3000, |scenario| {
        let replay = Replay::of_loaded(scenario.clone().into(), Seed(3), &[]).unwrap();
        let trace = &replay.trace;
        for test in trace.results.failed() {
            let explained = trace
                .failures
                .iter()
                .any(|failure| failure.victims.iter().any(|&(victim, _)| victim == test));
            assert!(explained, "{}", replay.text());
        }
        assert!(trace.events.is_sorted_by_key(|event| event.time));
        assert!(replay.text().contains("Seed 3") && replay.json().contains("\"3\""));

        let activities = trace.activities();
        for activity in &activities {
            let at_once = |kind: &dyn Fn(&flakesim::sim::Activity) -> bool| {
                activities
                    .iter()
                    .filter(|other| {
                        kind(other) && (other.start..other.end).contains(&activity.start)
                    })
                    .count() as u32
            };
            assert!(
                at_once(&|other| other.doing == Doing::Work)
                    <= scenario.runner.cores.unwrap_or(u32::MAX)
            );
            assert!(
                at_once(&|other| matches!(other.doing, Doing::Attempt(_))
                    && other.process == activity.process)
                    <= scenario.runner.threads
            );
        }
    });
}
