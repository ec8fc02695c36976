//! Late timers and drawn time slices, against rates that are worked out on paper.

use flakesim::{estimate::Sampling, program::Program, scenario::Scenario};

const RUNS: u64 = 4000;

/// Asserts that the one test fails within four standard errors of `expected`.
fn assert_rate(runner: &str, steps: &str, expected: f64) {
    let text = format!("runner = {{ {runner} }}\nresources.done = false\ntests.t = '{steps}'");
    let program = Program::compile(text.parse::<Scenario>().unwrap());
    let rates = Sampling { runs: RUNS, ..Sampling::default() }.estimate(&program).unwrap();
    let rate = rates.tests[0].failures().value();
    let tolerance = 4.0 * (expected * (1.0 - expected) / RUNS as f64).sqrt();
    assert!((rate - expected).abs() <= tolerance, "{runner}; {steps}: {rate}, not {expected}");
}

#[test]
fn each_timer_is_late_by_a_draw_of_its_own() {
    let late = "timer_delay = 'uniform(0ms, 2ms)'";
    assert_rate(late, "sleep 1ms; expect now < 2500us", 0.25);
    // Two delays add up to more than 3 ms, or differ by more than 1 ms one way, in an eighth of runs.
    assert_rate(late, "sleep 1ms; sleep 1ms; expect now < 5ms", 0.125);
    assert_rate(late, "spawn { sleep 3ms; write done = true }; sleep 4ms; expect done", 0.125);
    assert_rate(late, "spawn { work 5ms; write done = true }; wait done timeout 4ms", 0.5);
    assert_rate(late, "work 1ms; sleep 0s; expect now == 1ms", 0.0);
}

#[test]
fn polls_are_late_too() {
    let steps = "spawn { work 5ms; write done = true }; wait done every 2ms; expect now == 8ms";
    assert_rate("timer_delay = '2ms'", steps, 0.0);
}

#[test]
fn a_task_keeps_its_core_for_a_drawn_slice() {
    let steps = "spawn { work 1ms; write done = true }; work uniform(4ms, 12ms); expect done";
    assert_rate("cores = 1", steps, 0.75);
    assert_rate("cores = 1, time_slice = '6ms'", steps, 0.25);
    // The work outlasts the slice in a triangle of area 2, out of 8 × 10.
    assert_rate("cores = 1, time_slice = 'uniform(10ms, 20ms)'", steps, 0.975);
}

#[test]
fn a_slice_must_be_positive() {
    let error = "runner.time_slice = '0s'\ntests.t = ''".parse::<Scenario>().unwrap_err();
    assert!(error.to_string().contains("a positive duration"), "{error}");
}
